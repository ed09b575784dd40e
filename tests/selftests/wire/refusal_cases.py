# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Bad requests: those that are fatal to the responder, and those that it drops in silence."""
import contextlib
from ipaddress import ip_address

import codec as c
from host import IOVA, Event, State, Status
from peer import HOST_ADDRESS, MEMORY_SIZE, PEER_ADDRESS, USID, psn
from responder_cases import ONE_SEGMENT, PMTU, accepted, pattern
from tap import Suite, has, same, wait_until

suite = Suite()

FULL = pattern(PMTU)
FLUSHED = Status.WR_FLUSH_ERR


def refused(peer, raw, index, syndrome, msn):
    naks = [packet for packet in peer.exchange(raw) if packet.aeth]
    same([(nak.aeth.syndrome, nak.psn, nak.aeth.msn) for nak in naks],
         [(syndrome, psn(index), msn)], "the list of (syndrome, PSN, MSN)")


def is_fatal(peer, make, syndrome, event, **settings):
    """After a good message, a bad one must fail the QP, flush it and change no memory."""
    host = peer.connect(**settings)
    host.post_receives(2)
    accepted(peer, peer.write(0, b"good", 4096))
    with peer.counting(qp_errors=1):
        refused(peer, make(peer), 1, syndrome, 1)
        host.expect(State.ERR, [FLUSHED] * 2, [event])
    peer.exchange(peer.write(1), peer.write(2))
    peer.memory_is({4096: b"good"})


INVALID = {
    "a SEND": lambda peer: peer.write(1, opcode=c.SEND_ONLY),
    "a READ": lambda peer: peer.write(1, b"", opcode=c.READ_REQUEST),
    "a SEND with Invalidate": lambda peer: peer.write(1, opcode=c.SEND_ONLY_INV),
    "opcode 0xDF, bare": lambda peer: peer.packet(0xDF, psn=psn(1)),
    "a short First": lambda peer: peer.write(1, FULL[4:], opcode=c.FIRST, dmalen=1000),
    "a long Middle": lambda peer: peer.write(1, FULL + b"more", opcode=c.MIDDLE, dmalen=1000),
    "an empty Last": lambda peer: peer.write(1, b"", opcode=c.LAST, dmalen=2 * PMTU),
    "an Only above the MTU": lambda peer: peer.write(1, FULL + b"!"),
    "an Only above its DMA length": lambda peer: peer.write(1, dmalen=3),
    "an Only below its DMA length": lambda peer: peer.write(1, dmalen=5),
    "a First above its DMA length": lambda peer: peer.write(1, FULL, opcode=c.FIRST, dmalen=8),
    "a Last that misses its DMA length": lambda peer: peer.write(1, opcode=c.LAST, dmalen=PMTU + 8),
    "a message above 2 GiB": lambda peer: peer.write(1, FULL, opcode=c.FIRST, dmalen=2**31 + 1),
}

FORBIDDEN = {
    "an unknown key": lambda peer: peer.write(1, rkey=peer.host.keys["good"] ^ 1),
    "a deregistered key": lambda peer: peer.write(1, rkey=peer.host.keys["stale"]),
    "another PD's key": lambda peer: peer.write(1, rkey=peer.host.keys["foreign"]),
    "a key without remote access": lambda peer: peer.write(1, rkey=peer.host.keys["local"]),
    "a byte before the region": lambda peer: peer.write(1, offset=-1),
    "a byte after the region": lambda peer: peer.write(1, offset=MEMORY_SIZE - 3),
    "a range that wraps": lambda peer: peer.write(1, offset=-IOVA - 2),
}


@suite.each(*INVALID)
def invalid_request(peer, name):
    """{0} draws NAK Invalid Request and QP_REQ_ERR"""
    is_fatal(peer, INVALID[name], c.NAK_INVALID, Event.QP_REQ_ERR)


@suite.each(*FORBIDDEN)
def access_error(peer, name):
    """{0} draws NAK Remote Access Error and QP_ACCESS_ERR"""
    is_fatal(peer, FORBIDDEN[name], c.NAK_ACCESS, Event.QP_ACCESS_ERR)


@suite.case
def unwritable_qp(peer):
    """a QP without remote access draws NAK Remote Access Error and QP_ACCESS_ERR"""
    host = peer.connect(writable=False)
    refused(peer, peer.write(0), 0, c.NAK_ACCESS, 0)
    host.expect(State.ERR, [], [Event.QP_ACCESS_ERR])
    peer.memory_is({})


@suite.case
def held_packet_fails(peer):
    """on an RC QP an early packet with a bad key fails in its turn"""
    host = peer.connect(rc=True)
    peer.answers(peer.write(2, offset=8), c.SACK)
    peer.answers(peer.write(1, rkey=host.keys["stale"]), c.SACK)
    answers = peer.exchange(peer.write(0))
    same([(packet.psn, packet.aeth.syndrome, packet.aeth.msn) for packet in answers
          if packet.aeth and packet.psn != psn(0)], [(psn(1), c.NAK_ACCESS, 1)])
    host.expect(State.ERR, [], [Event.QP_ACCESS_ERR])
    peer.memory_is({0: b"data"})


@suite.case
def stash_full(peer):
    """one immediate more than the stash holds draws NAK Invalid Request and QP_REQ_ERR"""
    host = peer.connect(max_wimm=2)
    host.post_receives(4)
    for index in (1, 2):
        peer.answers(peer.write(index, imm=index), c.SACK)
    refused(peer, peer.write(3, imm=3), 3, c.NAK_INVALID, 0)
    host.expect(State.ERR, [FLUSHED] * 4, [Event.QP_REQ_ERR])


@suite.case
def no_receive(peer):
    """an immediate with no receive draws NAK Remote Operational Error and QP_FATAL"""
    host = peer.connect()
    host.post_receives(1)
    accepted(peer, peer.write(0, imm=0))
    refused(peer, peer.write(1, imm=1), 1, c.NAK_OPERATION, 1)
    host.expect(State.ERR, [Status.SUCCESS], [Event.QP_FATAL])


@suite.case
def cq_overflow(peer):
    """an immediate that overflows the CQ draws NAK Remote Operational Error and both events"""
    host = peer.connect(cq_depth=2)
    depth = host.cq_depth
    host.post_receives(depth + 1)
    for index in range(depth):
        accepted(peer, peer.write(index, imm=index), index)
    with peer.counting(cq_overflows=1):
        refused(peer, peer.write(depth, imm=depth), depth, c.NAK_OPERATION, depth)
    host.expect(State.ERR, [Status.SUCCESS] * depth, [Event.CQ_ERR, Event.QP_FATAL])


@suite.case
def nak_is_repeated(peer):
    """a responder that has failed repeats its NAK"""
    peer.connect()
    refused(peer, peer.write(3, dmalen=9), 3, c.NAK_INVALID, 0)
    # Its repeats are rate-limited, so it may take a few requests.
    again = peer.write(0, rtx=1)
    nak, = wait_until(lambda: peer.exchange(again), "the NAK to come again")
    has(nak.bth, psn=psn(3))
    has(nak.aeth, syndrome=c.NAK_INVALID)


def flipped(raw, offset):
    changed = bytearray(raw)
    changed[offset] ^= 1
    return bytes(changed)


STRANGER = {6: ip_address("2001:db8::3"), 4: ip_address("192.0.2.3")}
GROUP = {6: ip_address("ff02::1"), 4: ip_address("255.255.255.255")}

# The counter of each, and how to make it.
DROPPED = {
    "a flipped payload bit": ("drop_icrc", lambda peer: flipped(peer.write(0), -5)),
    "a flipped ICRC bit": ("drop_icrc", lambda peer: flipped(peer.write(0), -1)),
    "a changed source port": ("drop_icrc", lambda peer: flipped(peer.write(0), -48)),
    "a corrupt probe": ("drop_icrc", lambda peer: flipped(peer.probe(), -10)),
    "header version 1": ("drop_version", lambda peer: peer.write(0, tver=1)),
    "another P_Key": ("drop_pkey", lambda peer: peer.write(0, pkey=0x8001)),
    "an unknown QP": ("drop_unknown_qp", lambda peer: peer.write(0, dqp=peer.host.qpn ^ 0x800000)),
    "a WRITE to the endpoint": ("drop_unknown_qp", lambda peer: peer.write(0, dqp=2)),
    "another source": ("drop_source", lambda peer: peer.write(0, source=STRANGER[peer.version])),
    "an EV probe from a group": ("drop_source", lambda peer: peer.endpoint_request(
        1, c.ERTH(op=c.EV_PROBE), source=GROUP[peer.version])),
    "the first PSN past the window": ("drop_outside_window", lambda peer: peer.write(128)),
    "a PSN half the space away": ("drop_outside_window", lambda peer: peer.write(2**23)),
    "a bad opcode past the window": ("drop_outside_window",
                                     lambda peer: peer.write(128, opcode=0xC4)),
    "a short UDP length": ("drop_length", lambda peer: peer.write(0, udp=dict(length=20))),
    "an ACK for nothing": ("drop_invalid_reply", lambda peer: peer.ack(0, 1)),
    "a NAK for nothing": ("drop_invalid_reply", lambda peer: peer.ack(0, 0, c.NAK_ACCESS)),
}


def unharmed(peer):
    peer.memory_is({})
    accepted(peer, peer.write(0))
    peer.host.expect(State.RTS)


@suite.each(*DROPPED)
def silent_drop(peer, name):
    """{0} is dropped in silence, and counted"""
    counter, make = DROPPED[name]
    for version in (6, 4):
        host = peer.connect(version, mpr=1)
        before = host.counter(counter)
        peer.answers(make(peer))
        # Replies are handed to the requester, which may look at them a little later.
        wait_until(lambda: host.counter(counter) > before, f"{counter} to grow")
        same(host.counter(counter), before + 1, counter)
        unharmed(peer)


@suite.case
def window_edge(peer):
    """the last PSN of the window is accepted"""
    peer.connect(mpr=1)
    has(peer.answers(peer.write(127), c.SACK)[0].seth, cack_psn=psn(-1), ack_offset=128)
    peer.memory_is({0: b"data"})


@suite.each(*((state.name, state) for state in (State.RESET, State.INIT, State.ERR)))
def wrong_state(peer, _, state):
    """a QP in {0} drops requests and replies in silence"""
    host = peer.connect(state=State.INIT if state == State.INIT else State.RTS)
    if state != State.INIT:
        host.ask("state", state=state)
    with peer.counting(drop_qp_state=3):
        same(peer.exchange(peer.write(0), peer.probe(), peer.ack(0, 1)), [])
    peer.memory_is({})
    host.expect(state)


@suite.case
def rtr_responds(peer):
    """a QP in RTR accepts requests"""
    host = peer.connect(state=State.RTR)
    accepted(peer, peer.write(0))
    host.expect(State.RTR)


@suite.case
def not_ours(peer):
    """RoCE opcodes, other ports and other addresses are left to the stack"""
    peer.connect()
    with peer.counting(rx_packets=1, drop_icrc=0):
        same(peer.exchange(peer.write(0, opcode=0x0A), peer.write(0, udp=dict(dport=4792)),
                           c.rewrite(peer.write(0), dst=STRANGER[6].packed)), [])
    unharmed(peer)


def is_unwrapped(peer, source, destination):
    """Of a probe, which changes nothing. One that is not unwrapped must be counted."""
    before = peer.host.counter("drop_srv6")
    answers = peer.exchange(c.encapsulate(peer.probe(), ip_address(source).packed,
                                          ip_address(destination).packed))
    same(peer.host.counter("drop_srv6") - before + len(answers), 1, "drops and answers")
    return bool(answers)


@suite.case
def no_unwrapping_without_srv6(peer):
    """a device that is not set up for SRv6 unwraps nothing"""
    peer.connect()
    for destination in (USID, HOST_ADDRESS[6]):
        assert not is_unwrapped(peer, PEER_ADDRESS[6], destination), destination


@suite.case
def outer_addresses(peer):
    """SRv6 is unwrapped only from the peer's own address, to the block or to the host"""
    with peer.srv6_route():
        peer.connect()
    for destination in ("fc00:0:7::", "fc00:7::", HOST_ADDRESS[6]):
        assert is_unwrapped(peer, PEER_ADDRESS[6], destination), destination
    for destination in ("fc01:0:2::", "fc00:7::7", STRANGER[6]):
        assert not is_unwrapped(peer, PEER_ADDRESS[6], destination), destination
    for source in (STRANGER[6], USID):
        assert not is_unwrapped(peer, source, USID), source


@suite.case
def outer_sources(peer):
    """a route with a source of its own lets others of that block be unwrapped too"""
    with peer.srv6_route("source fd00:9:1::1"):
        peer.connect()
    assert is_unwrapped(peer, "fd00:9:2::2", USID) and is_unwrapped(peer, PEER_ADDRESS[6], USID)
    assert not is_unwrapped(peer, "fd00:8::2", USID)


def every_kind(peer):
    stamp = c.TSETH(timestamp=1, ftype=1)
    return [peer.write(0, b"hello", imm=1, stamp=stamp), peer.probe(), peer.ack(0, 1),
            peer.packet(c.SACK, c.SETH(), c.CCState()), peer.packet(c.NACK, c.NETH(reason=1)),
            peer.endpoint_request(1, c.ERTH(op=c.EV_PROBE)),
            peer.packet(c.ENDPOINT_RESPONSE, c.EETH(), dqp=c.ENDPOINT_QPN)]


def cut_to(raw, size):
    """A packet of so many bytes from the UDP header on, whose lengths say so."""
    udp = c.ip_size(raw)
    return c.rewrite(raw[:udp + 4] + size.to_bytes(2, "big") + raw[udp + 6:udp + size], length=None)


MALFORMED = ("drop_truncated", "drop_length", "drop_icrc")


@suite.each(6, 4)
def truncations(peer, version):
    """IPv{0}: every truncation of every kind of packet is dropped in silence, and counted"""
    host = peer.connect(version)
    for raw in every_kind(peer):
        # Until its opcode, a packet is not known to be MRC.
        cuts = [cut_to(raw, size) for size in range(c.UDP.size + 1, len(raw) - c.ip_size(raw))]
        before = host.counter(*MALFORMED)
        same(peer.exchange(*cuts), [], "the list of answers")
        same(host.counter(*MALFORMED) - before, len(cuts), "the number of drops")
    unharmed(peer)


@suite.each(6, 4)
def short_with_good_icrc(peer, version):
    """IPv{0}: a packet with a good ICRC and too few bytes for its headers is dropped"""
    host = peer.connect(version)
    for raw in every_kind(peer):
        packet = c.Decoded(raw)
        headers = sum(header.size for header in packet.headers[1:])
        cuts = [cut_to(raw, size + c.ICRC_SIZE)[:-c.ICRC_SIZE] for size in range(20, headers, 4)]
        before = host.counter(*MALFORMED[:2])
        same(peer.exchange(*(cut + c.icrc(cut) for cut in cuts)), [], "the list of answers")
        same(host.counter(*MALFORMED[:2]) - before, len(cuts), "the number of drops")
    with peer.counting(rx_data_packets=0):
        peer.answers(peer.write(0, b"", pad=3))
    unharmed(peer)


@suite.each(("IPv6", 6, False), ("IPv4", 4, False), ("SRv6", 6, True))
def cut_frames(peer, _, version, wrap):
    """{0}: a frame that is cut anywhere, with its lengths unchanged, places nothing"""
    with peer.srv6_route() if wrap else contextlib.nullcontext():
        peer.connect(version)
    raw = peer.write(0, b"hello")
    if wrap:
        raw = c.encapsulate(raw, PEER_ADDRESS[6].packed, USID.packed, ONE_SEGMENT)
    answers = peer.exchange(*(raw[:size] for size in range(len(raw))))
    # Those that keep their BTH look just like trims.
    assert all(packet.neth and packet.neth.reason == c.TRIMMED for packet in answers)
    unharmed(peer)
