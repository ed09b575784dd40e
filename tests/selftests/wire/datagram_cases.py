# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver's datagrams, with their ACKs and duplicates, by the rules of docs/extension.md."""
import contextlib
import itertools
from pathlib import Path

import codec as c
from host import State
from peer import HOST_ADDRESS, PEER_ADDRESS, QKEY, QPN
from refusal_cases import GROUP, MALFORMED, STRANGER, cut_to
from requester_cases import OK, grows, second_plane
from responder_cases import pattern
from tap import Suite, has, same

suite = Suite()

GRH_SIZE = 40
WINDOW = 2048
# The device remembers the script's ids from case to case, so each starts far from the last.
FIRST_IDS = itertools.count(2**40, 2**40)


def connect(peer, version=6):
    return peer.connect(version, ud=True, qkey=QKEY)


@contextlib.contextmanager
def traced(event):
    """Yields the file of a trace that has only this event."""
    instance = Path("/sys/kernel/tracing/instances/wire")
    instance.mkdir()
    try:
        (instance / "events/mrc" / event / "enable").write_text("1")
        yield instance / "trace"
    finally:
        instance.rmdir()


def first_copy(peer):
    return peer.receive(lambda packet: packet.deth and not packet.bth.rtx)


def acknowledged(peer, raw):
    sent = c.Decoded(raw)
    ack, = peer.answers(raw, c.DATAGRAM_ACK)
    same((ack.acked.id, ack.bth.rtx), (sent.deth.id, sent.bth.rtx), "the ACK's (id, rtx)")


@suite.case
def resent_until_given_up(peer):
    """a datagram with no ACK completes at once, is resent on the planes in turn, and is given up"""
    with second_plane():
        host = connect(peer)
        host.memory[:4] = b"data"
        given_up = grows(host, "datagram_given_up")
        before = host.counter("datagram_resent")
        host.post_send(0, 4, rkey=QKEY)
        host.expect(State.RTS, [OK])
        host.memory[:4] = b"next"
        given_up()
        resends = host.counter("datagram_resent") - before
        copies = [peer.receive(lambda packet: packet.deth) for _ in range(1 + resends)]
        assert not any(packet.deth for packet in peer.exchange())
    # The waits double from 1 ms at every second try, so no more fit in a second.
    assert 1 <= resends <= 18, f"{resends} resends"
    same(sum(copy.bth.rtx for copy in copies), resends, "the number with rtx")
    same({(bytes(copy.deth), copy.payload) for copy in copies}, {(bytes(copies[0].deth), b"data")})
    assert abs(sum(1 if copy.plane == 1 else -1 for copy in copies)) <= 1
    assert len({copy.ev for copy in copies}) > 1


@suite.each(6, 4)
def datagram_format(peer, version):
    """IPv{0}: a datagram names its QPs in the DETH, and its id counts across the device's QPs"""
    ids = []
    for size, imm, qkey, sent_qkey in ((0, None, 5, 5), (4095, 0xDEADBEEF, 2**31, QKEY)):
        host = connect(peer, version)
        data = host.memory[:size] = pattern(size)
        host.post_send(0, size, imm, rkey=qkey, solicited=bool(imm))
        packet = first_copy(peer)
        peer.exchange(peer.datagram_ack(packet.deth.id))
        has(packet.deth, qkey=sent_qkey, sqp=host.qpn, dqp=QPN)
        same((packet.immdt and packet.immdt.value, packet.bth.se, packet.payload),
             (imm, int(bool(imm)), data))
        ids.append(packet.deth.id)
    same(ids[1], (ids[0] + 1) % 2**64, "the second id")


@suite.case
def above_the_mtu(peer):
    """a datagram above the port's MTU completes, is not sent, and is counted and traced"""
    host = connect(peer)
    with peer.counting(drop_mtu=1, tx_datagrams=0), traced("mrc_drop") as trace:
        host.post_send(0, 4097, rkey=QKEY)
        host.expect(State.RTS, [OK])
        same(trace.read_text().count("drop_mtu"), 1, "the number of trace events")


@suite.case
def ack_ends_resends(peer):
    """only an ACK with its id, from the address that it went to, ends a datagram's resends"""
    host = connect(peer)
    given_up = host.counter("datagram_given_up")
    host.post_send(0, 4, rkey=QKEY)
    number = first_copy(peer).deth.id
    with peer.counting(drop_stale_reply=2):
        peer.exchange(peer.datagram_ack((number + WINDOW) % 2**64),
                      peer.datagram_ack(number, source=STRANGER[6]))
    stale = host.counter("drop_stale_reply")
    peer.exchange(peer.datagram_ack(number))
    # The ACK is stale only if this script took so long that the datagram was given up.
    same(host.counter("drop_stale_reply") - stale, host.counter("datagram_given_up") - given_up)
    with peer.counting(drop_stale_reply=1, datagram_resent=0):
        peer.answers(peer.datagram_ack(number))


@suite.each(6, 4)
def delivery(peer, version):
    """IPv{0}: a datagram is acknowledged, and placed after its IP header"""
    host = connect(peer, version)
    first = next(FIRST_IDS)
    for number, (data, imm) in enumerate(((b"", None), (pattern(1001), 0xDEADBEEF))):
        host.post_receive(2000 * number, GRH_SIZE + len(data))
        acknowledged(peer, peer.datagram(first + number, data, imm))
        host.expect(State.RTS, [OK] * (number + 1))
        has(host.completions[-1], length=GRH_SIZE + len(data), imm=imm, source=QPN)
        received = host.memory[2000 * number:][:GRH_SIZE + len(data)]
        ip = c.IPv6(received[:GRH_SIZE]) if version == 6 else c.IPv4(received[20:GRH_SIZE])
        has(ip, version=version, src=PEER_ADDRESS[version].packed, dst=HOST_ADDRESS[version].packed)
        same(received[GRH_SIZE:], data, "the payload")


@suite.each(("ids", lambda: next(FIRST_IDS)), ("ids that wrap", lambda: 2**64 - 2))
def duplicates(peer, _, first_id):
    """of {0} in any order each is delivered once and always acknowledged, unless it is too old"""
    host = connect(peer)
    for _ in range(8):
        host.post_receive(0, 100)
    first = first_id()
    # Each id, counted from the first, and whether it is new. The last is of a device made anew.
    steps = [(3, True), (0, True), (3, False), (0, False), (WINDOW + 1, True), (2, True),
             (3, False), (1, False), (-2**31, False), (-2**33, True)]
    packets = [peer.datagram(first + step, imm=number, rtx=int(not new))
               for number, (step, new) in enumerate(steps)]
    with peer.counting(rx_datagrams=len(steps), drop_duplicate=5):
        acks = peer.exchange(*packets)
    same([(ack.acked.id, ack.bth.rtx) for ack in acks],
         [((first + step) % 2**64, int(not new)) for step, new in steps], "the list of ACKs")
    host.expect(State.RTS, [OK] * 5)
    same([done.imm for done in host.completions],
         [number for number, (_, new) in enumerate(steps) if new], "the list of those delivered")


@suite.case
def order_is_restored(peer):
    """a datagram waits for the one that it follows, and later ones wait behind it"""
    host = connect(peer)
    for _ in range(4):
        host.post_receive(0, 100)
    first = next(FIRST_IDS)
    # Each id, counted from the first, and how far back the one is that it follows.
    steps = [(5, 3), (2, 2), (6, 0), (0, 0)]
    peer.exchange(*[peer.datagram(first + step, imm=step, psn=back) for step, back in steps])
    host.expect(State.RTS, [OK] * 4)
    same([done.imm for done in host.completions], [0, 2, 5, 6], "the order of delivery")


@suite.case
def predecessor_never_comes(peer):
    """a datagram is delivered in the end, although the one that it follows never comes"""
    host = connect(peer)
    host.post_receive(0, 100)
    acknowledged(peer, peer.datagram(next(FIRST_IDS), psn=1))
    host.expect(State.RTS, [OK])


UNDELIVERABLE = {
    "the wrong Q_Key": ("drop_qkey", lambda host: dict(qkey=QKEY + 1)),
    "no such QP": ("drop_unknown_qp", lambda host: dict(qpn=host.qpn ^ 0x800000)),
    "too many bytes": ("drop_length", lambda host: dict(data=b"hello")),
}


@suite.each(*UNDELIVERABLE)
def undeliverable(peer, name):
    """a datagram with {0} is acknowledged, dropped and counted, and its receive serves the next"""
    counter, fields = UNDELIVERABLE[name]
    host = connect(peer)
    host.post_receive(0, GRH_SIZE + 4)
    with peer.counting(**{counter: 1}):
        acknowledged(peer, peer.datagram(next(FIRST_IDS), **fields(host)))
    peer.memory_is({})
    acknowledged(peer, peer.datagram(next(FIRST_IDS)))
    host.expect(State.RTS, [OK])


@suite.case
def no_receive(peer):
    """a datagram that finds no receive is acknowledged, dropped and counted"""
    host = connect(peer)
    with peer.counting(drop_no_receive=1):
        acknowledged(peer, peer.datagram(next(FIRST_IDS)))
    host.post_receive(0, 100)
    host.expect(State.RTS)


@suite.case
def qp_types_stay_apart(peer):
    """a datagram reaches no connected QP, and a SEND no UD QP"""
    for settings in (dict(rc=True), dict(ud=True)):
        host = peer.connect(qkey=QKEY, **settings)
        host.post_receive(0, 100)
        with peer.counting(drop_unknown_qp=1):
            peer.exchange(peer.datagram(next(FIRST_IDS)) if "rc" in settings else
                          peer.send_message(0)[0])
        host.expect(State.RTS)


@suite.case
def not_acknowledged(peer):
    """a datagram that is cut short, of another partition or from a group is dropped in silence"""
    host = connect(peer)
    host.post_receive(0, 100)
    number = next(FIRST_IDS)
    cuts = [cut_to(raw, size + c.ICRC_SIZE)[:-c.ICRC_SIZE]
            for raw, end in ((peer.datagram(number, imm=1), 44), (peer.datagram_ack(number), 28))
            for size in range(20, end, 4)]
    before = host.counter(*MALFORMED[:2])
    with peer.counting(drop_pkey=1, drop_source=1):
        same(peer.exchange(*(cut + c.icrc(cut) for cut in cuts), peer.datagram(number, pkey=0x8001),
                           peer.datagram(number, source=GROUP[6])), [], "the list of answers")
    same(host.counter(*MALFORMED[:2]) - before, len(cuts), "the number of drops")
    acknowledged(peer, peer.datagram(number))
    host.expect(State.RTS, [OK])
