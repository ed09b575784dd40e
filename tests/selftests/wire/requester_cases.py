# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver as requester: what it sends, and what it makes of each kind of reply.

It probes and resends early whenever this script is slow, so the cases pass over
packets that they are not about, and ask the counters why something was resent.
"""
import contextlib
import time

import codec as c
from host import State, Status
from network import ip_batch, shell
from peer import DEVICE, index_of, plane_routes, psn
from responder_cases import PMTU, pattern
from tap import Suite, has, same, wait_until

suite = Suite()

VA, RKEY = 0x123456789ABC, 0xABCD01
OK, FLUSHED = Status.SUCCESS, Status.WR_FLUSH_ERR


def post(host, *lengths, **options):
    for length in lengths:
        host.post_write(0, length, VA, RKEY, **options)


def first_copies(peer, count):
    """The first transmissions of the first packets, which leave without any reply."""
    writes = [peer.receive(lambda packet: packet.meth and not packet.bth.rtx) for _ in range(count)]
    same([index_of(write.psn) for write in writes], list(range(count)), "the order of packets")
    return writes


def resend_of(peer, write):
    return peer.receive(lambda packet: packet.meth and packet.bth.rtx and packet.psn == write.psn)


def sizes(*writes):
    return {index_of(write.psn): write.nominal_size for write in writes}


def grows(host, counter):
    """Returns a function that waits for a counter to pass its present value."""
    before = host.counter(counter)
    return lambda: wait_until(lambda: host.counter(counter) > before, f"{counter} to grow")


@suite.each(6, 4)
def write_format(peer, version):
    """IPv{0}: messages are cut, numbered and addressed as MRC says"""
    host = peer.connect(version)
    data = host.memory[:600] = pattern(600)
    post(host, 5)
    post(host, 2 * PMTU + 1, imm=0xDEADBEEF, solicited=True)
    post(host, 0, imm=2)
    writes, arrived = [], {}
    while len(writes) < 5:
        writes.append(peer.receive(lambda packet: packet.meth and not packet.bth.rtx))
        arrived |= sizes(writes[-1])
        peer.send(peer.sack(writes[-1], arrived))
    same([(w.opcode, index_of(w.psn), w.meth.msn, w.meth.rqmsn, w.reth.va - VA, w.reth.dmalen,
           w.bth.se, w.immdt and w.immdt.value, w.payload) for w in writes],
         [(c.ONLY, 0, 1, 0, 0, 5, 0, None, data[:5]),
          (c.FIRST, 1, 2, 1, 0, 513, 0, None, data[:256]),
          (c.MIDDLE, 2, 2, 1, 256, 513, 0, None, data[256:512]),
          (c.LAST_IMM, 3, 2, 1, 512, 513, 1, 0xDEADBEEF, data[512:513]),
          (c.ONLY_IMM, 4, 3, 2, 0, 0, 0, 2, b"")])
    same({write.reth.rkey for write in writes}, {RKEY})
    same(len({write.ev for write in writes}), 5, "the number of EVs")
    has(writes[-1].bth, ar=1)
    peer.send(peer.ack(4, 3))
    host.expect(State.RTS, [OK] * 3)


@suite.case
def untrimmable(peer):
    """data for a peer that does not NACK trims is not trimmable"""
    post(peer.connect(trim_nack=False), 4)
    has(first_copies(peer, 1)[0].ip, dscp=0)


@suite.case
def only_acks_complete(peer):
    """a SACK completes nothing, and a resend asks for the ACK that does"""
    host = peer.connect(timeout=16, retry_exp=25)
    counted = grows(host, "resend_for_ack")
    post(host, 4)
    write, = first_copies(peer, 1)
    peer.send(peer.sack(write, sizes(write)))
    counted()
    resend_of(peer, write)
    host.expect(State.RTS)
    peer.send(peer.ack(0, 1))
    host.expect(State.RTS, [OK])


@suite.case
def ack_inside_message(peer):
    """an ACK completes only the messages that it covers to their end"""
    host = peer.connect()
    post(host, 4, PMTU + 4)
    first_copies(peer, 3)
    peer.exchange(peer.ack(1, 1))
    host.expect(State.RTS, [OK])
    counted = grows(host, "drop_stale_reply")
    peer.send(peer.ack(2, 2), peer.ack(0, 1))
    counted()
    host.expect(State.RTS, [OK, OK])


@suite.each("ACK", "SACK", "NAK", "NACK")
def reply_from_the_future(peer, kind):
    """{0}s for PSNs that were never sent are dropped"""
    host = peer.connect()
    post(host, 4)
    write, = first_copies(peer, 1)
    counted = grows(host, "drop_invalid_reply")
    peer.send({"ACK": peer.ack(1, 2), "SACK": peer.sack(write, {0: 92, 1: 92}),
               "NAK": peer.ack(1, 0, c.NAK_ACCESS),
               "NACK": peer.packet(c.NACK, c.NETH(reason=c.UNEXP_EVENT, nack_psn=psn(1)),
                                   psn=psn(1))}[kind])
    counted()
    host.expect(State.RTS)


@suite.case
def hole_is_resent(peer):
    """a hole in the bitmap is resent, and what was SACKed is not"""
    host = peer.connect()
    counted = grows(host, "resend_fast")
    post(host, 3 * PMTU)
    first, lost, last = first_copies(peer, 3)
    arrived = sizes(first, last)
    peer.exchange(peer.sack(last, arrived))
    while (packet := peer.receive()).peth:
        peer.send(peer.sack(packet, arrived))
    same((packet.psn, packet.bth.rtx, packet.payload), (lost.psn, 1, lost.payload))
    counted()
    peer.send(peer.ack(2, 1))
    host.expect(State.RTS, [OK])


@suite.each(("Invalid Request", c.NAK_INVALID, Status.REM_INV_REQ_ERR),
            ("Remote Access Error", c.NAK_ACCESS, Status.REM_ACCESS_ERR),
            ("Remote Operational Error", c.NAK_OPERATION, Status.REM_OP_ERR),
            ("PSN Sequence Error, which MRC lacks,", 0x60, Status.BAD_RESP_ERR),
            ("RNR, which MRC lacks,", 0x21, Status.BAD_RESP_ERR),
            ("with a reserved code", 0x7F, Status.BAD_RESP_ERR))
def nak(peer, _, syndrome, status):
    """NAK {0} gives {2.name}, and flushes what follows"""
    host = peer.connect()
    post(host, 4, 4, 4)
    first_copies(peer, 3)
    peer.send(peer.ack(0, 1), peer.ack(1, 1, syndrome))
    host.expect(State.ERR, [OK, status, FLUSHED])


@suite.case
def nak_overtakes(peer):
    """a NAK reports success only for the messages that it counts, and the next gets its error"""
    host = peer.connect()
    post(host, 4, 4, 4)
    first_copies(peer, 3)
    peer.send(peer.ack(2, 1, c.NAK_ACCESS))
    host.expect(State.ERR, [OK, Status.REM_ACCESS_ERR, FLUSHED])


@suite.each(("TRIMMED", "resend_trimmed"), ("TRIMMED_LASTHOP", "resend_trimmed"),
            ("NO_BITMAP", "resend_nack"), ("NO_PKT_BUFFER", "resend_nack"),
            ("NO_RESOURCE", "resend_nack"), ("PSN_OOR_WINDOW", "resend_nack"))
def nack(peer, reason, counter):
    """NACK {0} has its packet resent on another EV"""
    host = peer.connect()
    host.memory[:PMTU] = pattern(PMTU)
    with peer.counting(**{counter: 1}, ev_skip_trim=int(reason == "TRIMMED")):
        post(host, PMTU)
        write, = first_copies(peer, 1)
        peer.send(peer.nack(write, getattr(c, reason)))
        again = resend_of(peer, write)
    same((again.meth, again.reth, again.payload), (write.meth, write.reth, write.payload))
    assert again.ev != write.ev
    peer.send(peer.ack(0, 1))
    host.expect(State.RTS, [OK])


@suite.case
def unexpected_event(peer):
    """NACK UNEXP_EVENT gives REM_OP_ERR, and flushes what follows"""
    host = peer.connect()
    post(host, 4, 4)
    peer.send(peer.nack(first_copies(peer, 2)[0], c.UNEXP_EVENT))
    host.expect(State.ERR, [Status.REM_OP_ERR, FLUSHED])


@suite.case
def stale_unexpected_event(peer):
    """NACK UNEXP_EVENT for a PSN before the first is dropped"""
    host = peer.connect()
    post(host, 4)
    first_copies(peer, 1)
    with peer.counting(drop_stale_reply=1):
        peer.exchange(peer.packet(c.NACK, c.NETH(reason=c.UNEXP_EVENT, nack_psn=psn(-4096))))
    host.expect(State.RTS)


@suite.case
def reserved_nack(peer):
    """a NACK with a reserved reason is ignored"""
    host = peer.connect()
    post(host, 4)
    with peer.counting(resend_nack=0, drop_invalid_reply=1):
        peer.exchange(peer.nack(first_copies(peer, 1)[0], 0x55))
        peer.send(peer.ack(0, 1))
        host.expect(State.RTS, [OK])


def refuse_often(peer, write, reason, times):
    """Returns the copy that follows the last NACK."""
    for _ in range(times):
        peer.send(peer.nack(write, reason))
        write = resend_of(peer, write)
    return write


@suite.each("TRIMMED", "NO_RESOURCE")
def nacks_within_a_timeout(peer, reason):
    """a QP with one retry outlasts three quick NACKs {0}"""
    host = peer.connect(retry_linear=1, retry_exp=0)
    post(host, 4, imm=1)
    refuse_often(peer, first_copies(peer, 1)[0], getattr(c, reason), 3)
    peer.send(peer.ack(0, 1))
    host.expect(State.RTS, [OK])


@suite.case
def nacks_use_up_rnr_retries(peer):
    """with two RNR retries, the third NO_RESOURCE for a SACKed packet gives RNR_RETRY_EXC_ERR"""
    host = peer.connect(rc=True, retry_linear=0, rnr_retry=2)
    post(host, 4, imm=1)
    write, = first_copies(peer, 1)
    peer.send(peer.sack(write, {}, bitmap=0b11))
    for _ in range(2):
        counted = grows(host, "resend_rnr")
        peer.send(peer.nack(write, c.NO_RESOURCE))
        counted()
        host.expect(State.RTS)
    peer.send(peer.nack(write, c.NO_RESOURCE))
    host.expect(State.ERR, [Status.RNR_RETRY_EXC_ERR])


@suite.case
def shortage_is_not_rnr(peer):
    """an RC QP with no RNR retry outlasts NO_RESOURCE for a WriteIMM that was dropped"""
    host = peer.connect(rc=True, rnr_retry=0)
    post(host, 4, imm=1)
    refuse_often(peer, first_copies(peer, 1)[0], c.NO_RESOURCE, 3)
    peer.send(peer.ack(0, 1))
    host.expect(State.RTS, [OK])


@suite.case
def longer_replies(peer):
    """replies may have bytes after their headers, and a SACK may lack CC_STATE"""
    host = peer.connect()
    post(host, 4)
    write, = first_copies(peer, 1)
    neth = c.NETH(reason=c.NO_BITMAP, nack_psn=write.psn, entropy=write.ev, cc_type=9)
    with peer.counting(resend_nack=1, rx_sacks=2, drop_length=0, drop_truncated=0):
        peer.send(peer.packet(c.NACK, neth, payload=bytes(12), psn=write.psn))
        resend_of(peer, write)
        peer.exchange(peer.packet(c.SACK, c.SETH(cack_psn=psn(0), cc_type=7)),
                      peer.packet(c.SACK, c.SETH(cack_psn=psn(0)), c.CCState(), payload=bytes(4)),
                      peer.ack(0, 1, payload=bytes(40)))
    host.expect(State.RTS, [OK])


@suite.case
def silence_uses_up_retries(peer):
    """silence gives RETRY_EXC_ERR, no sooner than the linear and exponential waits allow"""
    host = peer.connect(timeout=14, retry_linear=2, retry_exp=2)
    counted = grows(host, "resend_timeout")
    start = time.monotonic_ns()
    post(host, 4, 4)
    host.expect(State.ERR, [Status.RETRY_EXC_ERR, FLUSHED])
    assert time.monotonic_ns() - start >= (1 + 1 + 1 + 2 + 4) * (1024 << 14)
    counted()


@suite.case
def bad_lkey(peer):
    """a bad local key gives LOC_PROT_ERR, and nothing is sent"""
    host = peer.connect()
    post(host, 4, lkey=host.keys["stale"])
    post(host, 4)
    host.expect(State.ERR, [Status.LOC_PROT_ERR, FLUSHED])
    same(peer.exchange(), [], "the list of packets")


@suite.case
def wimm_limit(peer):
    """immediates beyond the peer's limit wait for an ACK, and a SACK will not do"""
    host = peer.connect(max_wimm=2)
    post(host, 4, 4, 4, imm=1)
    writes = first_copies(peer, 2)
    later = peer.exchange(peer.sack(writes[1], sizes(*writes))) + peer.exchange()
    assert not any(packet.meth and packet.psn == psn(2) for packet in later)
    peer.send(peer.ack(0, 1))
    peer.receive(lambda packet: packet.meth and packet.psn == psn(2))


def serve(peer, arrived, until, hole=None, **seth):
    """Plays a responder that never gets one packet, and yields each WRITE, until told to stop."""
    while not until():
        packet = peer.receive()
        if packet.meth:
            yield packet
            if index_of(packet.psn) == hole:
                continue
            arrived |= sizes(packet)
        # An answer to a probe on plane 2 would overrule a report that it is down.
        if packet.bth.ar or packet.peth and packet.plane == 1:
            peer.send(peer.sack(packet, arrived, **seth))


@suite.each(("a fixed MPR", dict(mpr=1), 2), ("a dynamic MPR", dict(mpr=2, dynamic_mpr=True), 1))
def window(peer, _, settings, advertised):
    """{0} stops the requester 128 packets after a hole, until that is filled"""
    host = peer.connect(**settings, retry_exp=25, service_time=False)
    post(host, 140 * PMTU)
    arrived, hole = {}, 1
    for write in serve(peer, arrived, lambda: len(arrived) == 128, hole, mpr=advertised):
        assert index_of(write.psn) <= 128
    later = peer.exchange(peer.sack(write, arrived, mpr=advertised)) + peer.exchange()
    assert all(index_of(packet.psn) <= 128 for packet in later if packet.meth)
    arrived[hole] = arrived[0]
    peer.send(peer.sack(write, arrived, mpr=advertised))
    list(serve(peer, arrived, lambda: len(arrived) == 140, mpr=advertised))
    peer.send(peer.ack(139, 1))
    host.expect(State.RTS, [OK])


@contextlib.contextmanager
def second_plane():
    shell(f"mrcctl plane add {DEVICE} 2 netdev p2")
    try:
        yield
    finally:
        shell(f"mrcctl plane delete {DEVICE} 2")
        ip_batch(plane_routes(2))


def planes_used(peer, arrived, count):
    """Has so many more packets sent and acknowledged, and returns the planes that they took."""
    post(peer.host, count * PMTU)
    total = len(arrived) + count
    planes = {write.plane for write in serve(peer, arrived, lambda: len(arrived) == total)
              if index_of(write.psn) >= total - count}
    peer.exchange(peer.ack(total - 1, peer.host.posted))
    peer.host.expect(State.RTS, [OK] * peer.host.posted)
    return planes


@suite.case
def port_status(peer):
    """a plane that fails is announced, and one that the peer reports as down is avoided"""
    with second_plane():
        host = peer.connect()
        arrived = {}
        same(planes_used(peer, arrived, 12), {1, 2}, "the set of planes")
        with peer.counting(peer_plane_changes=1):
            peer.exchange(peer.endpoint_request(1, c.ERTH(op=c.PORT_STATUS, ports=1 << 1)))
        same(planes_used(peer, arrived, 12), {1}, "the set of planes")

        ip_batch("link set dev p2 down")
        update = peer.receive(lambda packet: packet.erth and packet.erth.ports == 1 << 1)
        same((update.erth.op, update.plane), (c.PORT_STATUS, 1))
        ip_batch(plane_routes(2))
        peer.receive(lambda packet: packet.erth and packet.erth.ports == 1 << 1 | 1 << 2)
        host.expect(State.RTS, [OK] * 2)
