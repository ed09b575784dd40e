# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver as responder: placement, acknowledgements, trims, probes and encapsulation."""
import contextlib
import random
import time

import codec as c
from host import State, Status
from peer import EV, HOST_ADDRESS, MEMORY_SIZE, PEER_ADDRESS, QPN, USID, index_of, psn
from network import firewall
from strict import DSCP, TRIM_REASONS
from tap import Suite, has, same, wait_until

suite = Suite()

PMTU = 256
TICK_NS = 128


def pattern(size, seed=0):
    return random.Random(seed).randbytes(size)


def echo_of(peer, ev=EV):
    return ev if peer.version == 6 else ev & 0xFFFF


def accepted(peer, raw, index=0):
    """Sends the next packet in order, a whole message, and returns its SACK."""
    sack, ack = peer.answers(raw, c.SACK, c.ACK)
    has(sack.seth, cack_psn=psn(index), ack_offset=0)
    has(ack.bth, psn=psn(index))
    has(ack.aeth, syndrome=c.ACKED, msn=index + 1)
    return sack


@suite.each(6, 4)
def plain_writes(peer, version):
    """IPv{0}: writes of every padding are placed and draw a SACK and an ACK"""
    host = peer.connect(version)
    contents, total = {}, 0
    for index, size in enumerate((0, 1, 2, 3, 4, PMTU - 1, PMTU)):
        offset = MEMORY_SIZE - size if size == PMTU else index * 1001
        contents[offset] = pattern(size, index)
        raw = peer.write(index, contents[offset], offset, ev=EV + index * 0x10001)
        total += c.Decoded(raw).nominal_size
        sack = accepted(peer, raw, index)
        has(sack.seth, entropy=echo_of(peer, EV + index * 0x10001), m=0, pr=0, mpr=0,
            spdcid=QPN & 0xFFFF, dpdcid=host.qpn & 0xFFFF)
        has(sack.ccstate, ooo_count=0, penalty=0, rcvd_bytes=-(-total // 256))
    peer.memory_is(contents)
    host.expect(State.RTS)


@suite.each(6, 4)
def large_packet(peer, version):
    """IPv{0}: a packet that spans pages, and one with bytes after its IP length, are placed"""
    peer.connect(version, pmtu=4096)
    accepted(peer, peer.write(0, pattern(4096), 4000))
    accepted(peer, peer.write(1, b"data") + b"trailer", 1)
    peer.memory_is({0: b"data", 4000: pattern(4096)})


@suite.case
def bitmap_is_exact(peer):
    """each SACK is exact for packets that come in any order"""
    peer.connect(mpr=2)
    order = [*range(12), 63, 64, 65, 127, 128, 190, 254, 255]
    random.Random(1).shuffle(order)
    arrived = {-1}
    for index in order:
        sack = next(p for p in peer.exchange(peer.write(index, offset=4 * index)) if p.seth)
        arrived.add(index)
        cack = min(number for number in arrived if number + 1 not in arrived)
        has(sack.seth, cack_psn=psn(cack), ack_offset=index - cack)
        has(sack.ccstate, ooo_count=len(arrived) - cack - 2)
        assert sack.seth.sack_offset <= 256 - 64
        for number, is_set in sack.bitmap().items():
            same(is_set, index_of(number) in arrived, f"the bit of packet {index_of(number)}")
        peer.memory_is({4 * number: b"data" for number in arrived - {-1}})


@suite.case
def overtaken_ack_request(peer):
    """a request for an ACK that overtook a packet is answered again when that one comes"""
    peer.connect()
    data = pattern(PMTU + 8)
    sack, = peer.answers(peer.write(1, data[PMTU:], PMTU, c.LAST, dmalen=len(data)), c.SACK)
    has(sack.seth, cack_psn=psn(-1), ack_offset=2)
    sack, ack = peer.answers(peer.write(0, data[:PMTU], 0, c.FIRST, dmalen=len(data), ar=0),
                             c.SACK, c.ACK)
    has(sack.seth, cack_psn=psn(1), ack_offset=-1)
    has(ack.aeth, msn=1)
    peer.memory_is({0: data})


@suite.case
def ack_inside_message(peer):
    """a packet inside a message that asks draws a SACK, and then a transport ACK"""
    peer.connect()
    answers = peer.exchange(peer.write(0, pattern(PMTU), 0, c.FIRST, dmalen=4 * PMTU))
    same([(packet.opcode, packet.psn) for packet in answers], [(c.SACK, psn(0)), (c.ACK, psn(0))])
    has(answers[1].aeth, msn=0)


@suite.case
def duplicate_asks(peer):
    """a duplicate that asks from behind a hole is acknowledged when the hole fills"""
    peer.connect()
    peer.exchange(peer.write(1, ar=0), peer.write(1, rtx=1))
    _, ack = peer.answers(peer.write(0, ar=0), c.SACK, c.ACK)
    has(ack.bth, psn=psn(1))


@suite.case
def immediates_in_order(peer):
    """immediates that come early complete in order, after all earlier data"""
    host = peer.connect()
    host.post_receives(3)
    peer.exchange(peer.write(3, b"", imm=0xA1B2C3D4),
                  peer.write(2, b"tail", 1000 + PMTU, c.LAST_IMM, imm=7, dmalen=PMTU + 4),
                  peer.write(1, pattern(PMTU), 1000, c.FIRST, dmalen=PMTU + 4))
    host.expect(State.RTS)
    peer.memory_is({1000: pattern(PMTU) + b"tail"})
    _, ack = peer.answers(peer.write(0), c.SACK, c.ACK)
    has(ack.aeth, msn=3)
    host.expect(State.RTS, [Status.SUCCESS] * 2)
    same([(done.imm, done.length) for done in host.completions], [(7, PMTU + 4), (0xA1B2C3D4, 0)])


@suite.case
def rc_holds(peer):
    """an RC QP SACKs an early packet, and places it only in its turn"""
    peer.connect(rc=True)
    with peer.counting(rx_held=1):
        sack, = peer.answers(peer.write(1, b"flag", 2), c.SACK)
    has(sack.seth, cack_psn=psn(-1), ack_offset=2)
    peer.memory_is({})
    peer.answers(peer.write(0, b"data"), c.SACK, c.ACK)
    peer.memory_is({0: b"daflag"})


@suite.case
def rc_places_a_long_run(peer):
    """an RC QP places, in order and unprompted, more held packets than one softirq takes"""
    count = 150
    peer.connect(rc=True)
    with peer.counting(rx_held=count):
        for first in range(1, count, 50):
            peer.exchange(*(peer.write(index, bytes([index, index]), index)
                            for index in range(first, first + 50)))
    peer.memory_is({})
    peer.send(peer.write(0, b"\xff\xff"))
    has(peer.receive(lambda packet: packet.aeth and packet.psn == psn(count)).aeth, msn=count + 1)
    peer.memory_is({0: bytes([0xff, *range(1, count + 1), count])})


@suite.case
def rc_waits_for_receive(peer):
    """an RC QP with no receive says NO_RESOURCE, and places nothing until a retry finds one"""
    host = peer.connect(rc=True)
    answers = peer.exchange(peer.write(0, imm=5))
    same([(packet.neth.reason, packet.neth.vendor) for packet in answers if packet.neth],
         [(c.NO_RESOURCE, c.RNR_TAG | 1)])
    assert all(packet.psn == psn(-1) for packet in answers if not packet.neth)
    host.post_receives(1)
    peer.memory_is({})
    peer.send(peer.write(0, imm=5, rtx=1))
    has(peer.receive(lambda packet: packet.aeth and packet.psn == psn(0)).aeth, msn=1)
    host.expect(State.RTS, [Status.SUCCESS])
    peer.memory_is({0: b"data"})


@suite.each(("an MRC", False), ("an RC", True))
def duplicates(peer, _, rc):
    """duplicates on {0} QP are acknowledged, overwrite nothing and complete nothing"""
    host = peer.connect(rc=rc)
    host.post_receives(3)
    peer.exchange(peer.write(0, b"zero", imm=0))
    before, = peer.answers(peer.write(2, b"two!", 8, imm=2), c.SACK)
    for index in (0, 2):
        with peer.counting(drop_duplicate=1):
            sack, ack = peer.answers(peer.write(index, b"evil", 4 * index, imm=9, rtx=1), c.SACK,
                                     c.ACK)
        has(sack.bth, rtx=1)
        has(sack.seth, cack_psn=psn(0), ack_offset=index)
        has(sack.ccstate, rcvd_bytes=before.ccstate.rcvd_bytes, ooo_count=1)
        has(ack.bth, psn=psn(0))
    # This one is too old for a SACK's offset to name it.
    sack, ack = peer.answers(peer.write(-40000, b"evil"), c.SACK, c.ACK)
    same((sack.seth.ack_offset, ack.psn), (0, psn(0)))
    peer.exchange(peer.write(1, b"one!", 4))
    peer.memory_is({0: b"zeroone!two!"})
    host.expect(State.RTS, [Status.SUCCESS] * 2)
    same([done.imm for done in host.completions], [0, 2])


@suite.each(6, 4)
def changed_on_the_way(peer, version):
    """IPv{0}: what switches may change passes the ICRC, and a CE mark draws SKIP_ONCE"""
    peer.connect(version)
    changes = [dict(hops=1), dict(dscp=10), *[dict(label=0xF4321)] * (version == 6)]
    for index, change in enumerate(changes):
        sack = accepted(peer, c.rewrite(peer.write(index), **change), index)
        has(sack.seth, m=0, entropy=0x4321C001 if "label" in change else echo_of(peer))
    with peer.counting(rx_ecn_marked=1):
        marked = c.rewrite(peer.write(len(changes), ar=0), ecn=c.CE)
        has(accepted(peer, marked, len(changes)).seth, m=c.SKIP_ONCE)


@suite.case
def tolerated(peer):
    """reserved bits, a UDP checksum and any MSN are ignored"""
    host = peer.connect()
    host.post_receives(1)
    accepted(peer, peer.write(0, migreq=1, reserved_masked=0xFF, reserved1=1, reserved2=0xF))
    accepted(peer, peer.write(1, udp=dict(checksum=0x1234)), 1)
    accepted(peer, peer.write(2, imm=1, meth=c.METH(msn=0x9999, rqmsn=0x7777)), 2)
    accepted(peer, peer.write(3, pkey=0x7FFF), 3)
    host.expect(State.RTS, [Status.SUCCESS])


@suite.case
def longer_requests(peer):
    """probes of both kinds may have bytes after their headers"""
    peer.connect()
    peer.answers(peer.probe(payload=bytes(range(20))), c.SACK)
    peer.answers(peer.endpoint_request(1, c.ERTH(op=c.EV_PROBE), payload=bytes(8)),
                 c.ENDPOINT_RESPONSE)


@suite.each(6, 4)
def trims_through_firewall(peer, version):
    """IPv{0}: trimmed packets pass a firewall that opens only the port"""
    with firewall():
        trims(peer, version)


@suite.each(6, 4)
def trims(peer, version):
    """IPv{0}: a trimmed packet draws a NACK with its UDP length, wherever it was cut"""
    peer.connect(version)
    stamp = c.TSETH(timestamp=0x4500, tsr=1, ftype=1)
    whole = peer.write(0, pattern(PMTU), stamp=stamp, rtx=1, dscp=DSCP.retransmit)
    length = c.Decoded(whole).udp.length
    for dscp, counter in (DSCP.trimmed, "drop_trimmed"), (DSCP.trimmed_lasthop,
                                                          "drop_trimmed_lasthop"):
        for keep in (20, 27, 28, 44, 100, length):
            with peer.counting(**{counter: 1}):
                nack, = peer.answers(c.trim(whole, keep, dscp), c.NACK)
            same((nack.size, nack.udp.length), (44, length), "the true and the stated length")
            has(nack.bth, psn=psn(0), rtx=1)
            has(nack.neth, reason=TRIM_REASONS[dscp], entropy=echo_of(peer))
            if keep >= 28:
                has(nack.neth, timestamp=0x4500)
    # Switches may leave the IP length alone, or lose the DSCP with an outer header.
    for raw in (c.rewrite(whole, dscp=DSCP.trimmed)[:100], c.trim(whole, 28, DSCP.retransmit)):
        has(peer.answers(raw, c.NACK)[0].neth, reason=c.TRIMMED)
    peer.memory_is({})
    has(accepted(peer, whole).ccstate, rcvd_bytes=-(-(length + 40) // 256))


@suite.case
def needless_trims(peer):
    """a trimmed packet that has arrived before, or is outside the window, draws nothing"""
    peer.connect(mpr=1)
    peer.exchange(peer.write(0), peer.write(2))
    for index in (0, 2, 129):
        peer.answers(c.trim(peer.write(index), 24, DSCP.trimmed))


def timed(peer, raw, opcode):
    """An answer's timestamp, and the most ticks that the driver can have taken."""
    start = time.monotonic_ns()
    answer = next(packet for packet in peer.exchange(raw) if packet.opcode == opcode)
    return ((answer.ccstate or answer.neth or answer.eeth).timestamp,
            (time.monotonic_ns() - start) // TICK_NS)


REQUESTS = {
    "WRITE": (c.SACK, lambda peer, index, stamp: peer.write(index, stamp=stamp)),
    "trimmed WRITE": (c.NACK, lambda peer, index, stamp:
                      c.trim(peer.write(index, stamp=stamp), 28, DSCP.trimmed)),
    "probe": (c.SACK, lambda peer, index, stamp: peer.probe(index, stamp)),
    "EV probe": (c.ENDPOINT_RESPONSE, lambda peer, index, stamp: peer.endpoint_request(
        index, c.ERTH(op=c.EV_PROBE, **stamp.fields if stamp else {}))),
}


@suite.each(*REQUESTS)
def service_time(peer, name):
    """{0}: the answer echoes a private timestamp, and adds its service time to others"""
    peer.connect()
    opcode, make = REQUESTS[name]
    private = c.TSETH(timestamp=0xBEEF, tsr=1, ftype=1)
    same(timed(peer, make(peer, 0, private), opcode)[0], 0xBEEF, "the echo")
    for index, start in (1, 0xFFFF), (2, 0):
        stamp = c.TSETH(timestamp=start, ftype=1) if start else None
        value, most = timed(peer, make(peer, index, stamp), opcode)
        delay = (value - start) % 0x10000
        assert 0 < delay <= most, f"a service time of {delay} ticks in {most}"


@suite.case
def no_service_time(peer):
    """a peer that lacks service time gets its timestamps back unchanged"""
    peer.connect(service_time=False)
    has(accepted(peer, peer.write(0, stamp=c.TSETH(timestamp=0x4567, ftype=1))).ccstate,
        timestamp=0x4567)
    has(accepted(peer, peer.write(1), 1).ccstate, timestamp=0)


@suite.each(6, 4)
def reliability_probe(peer, version):
    """IPv{0}: a probe draws a full SACK with its id and EV, and changes nothing"""
    peer.connect(version)
    peer.exchange(peer.write(0))
    before, = peer.answers(peer.write(2), c.SACK)
    for probe_id, ecn, mark in (0x8007, c.ECT0, 0), (3, c.CE, c.SKIP_ONCE):
        sack, = peer.answers(peer.probe(probe_id, ev=0x4321D00D, ecn=ecn, psn=psn(1)), c.SACK)
        has(sack.seth, pr=1, ack_offset=c.signed16(probe_id), cack_psn=psn(0), m=mark,
            entropy=echo_of(peer, 0x4321D00D))
        has(sack.ccstate, ooo_count=1, rcvd_bytes=before.ccstate.rcvd_bytes)
        same([index_of(number) for number, is_set in sack.bitmap().items()
              if is_set and number != psn(0)], [2], "the bitmap")


@suite.each(6, 4)
def endpoint_requests(peer, version):
    """IPv{0}: EV probes and port status updates are answered, with no QP"""
    peer.connect(version, State.INIT)
    for request_id, erth in (0x2A, c.ERTH(op=c.EV_PROBE)), (0xFFFF, c.ERTH(ports=0b10)):
        response, = peer.answers(peer.endpoint_request(request_id, erth), c.ENDPOINT_RESPONSE)
        has(response.ip, dst=PEER_ADDRESS[version].packed)
        has(response.bth, psn=request_id)
        has(response.eeth, op=erth.op)
    with peer.counting(drop_endpoint_op=1):
        peer.answers(peer.endpoint_request(1, c.ERTH(op=3)))


@suite.case
def dynamic_mpr(peer):
    """with dynamic MPR every SACK gives the window"""
    peer.connect(dynamic_mpr=True, mpr=4)
    has(accepted(peer, peer.write(0)).seth, mpr=4)
    has(peer.answers(peer.probe(), c.SACK)[0].seth, mpr=4)


def ask_for_window(peer):
    """Earns a larger window by using a quarter of the default one, and asks for the largest."""
    for first in range(0, 256, 32):
        peer.exchange(*(peer.write(index, ar=0) for index in range(first, first + 32)))
    has(peer.answers(peer.probe(vendor=c.WINDOW_TAG | 8), c.SACK)[0].seth, cack_psn=psn(255))


@suite.case
def window_grows(peer):
    """a marked probe widens a default window that is in use, until the QP is idle"""
    host = peer.connect(mpr=0)
    with peer.counting(window_wanted=0):
        peer.answers(peer.probe(vendor=c.WINDOW_TAG | 8), c.SACK)
    shrunk = host.counter("window_shrunk")
    with peer.counting(window_wanted=1, window_grown=1):
        ask_for_window(peer)
        wait_until(lambda: host.counter("window_shrunk") > shrunk, "the window to shrink")
    has(peer.answers(peer.probe(), c.SACK)[0].seth, grown_mpr=0)
    peer.answers(peer.write(256 + 1024))


@suite.case
def set_window_stays(peer):
    """a window that the program has set does not grow"""
    peer.connect(mpr=8)
    with peer.counting(window_wanted=0):
        ask_for_window(peer)


ONE_SEGMENT = bytes(c.SRH(segment=USID.packed))
# Longer than all the other headers together.
MANY_SEGMENTS = bytes(c.SRH(segment=USID.packed, length=40, last_entry=19)) + USID.packed * 19


@suite.each(("without an SRH", b"", False), ("with an SRH", ONE_SEGMENT, False),
            ("with an SRH of 20 segments", MANY_SEGMENTS, False),
            ("through a firewall", ONE_SEGMENT, True))
def srv6(peer, _, srh, filtered):
    """SRv6 {0}: a packet is accepted, and its outer header's marks and trims count"""
    with peer.srv6_route():
        peer.connect()
    with firewall() if filtered else contextlib.nullcontext():
        take_wrapped(peer, srh)


def take_wrapped(peer, srh):
    def wrapped(index, destination=USID.packed):
        return c.encapsulate(peer.write(index, pattern(PMTU, index), index * PMTU),
                             PEER_ADDRESS[6].packed, destination, srh)

    has(accepted(peer, wrapped(0)).seth, entropy=EV, m=0)
    marked = c.rewrite(wrapped(1, HOST_ADDRESS[6].packed), ecn=c.CE, label=0x777)
    has(accepted(peer, marked, 1).seth, entropy=EV, m=c.SKIP_ONCE)
    keep = len(srh) + c.IPv6.size + 28
    nack, = peer.answers(c.trim(wrapped(2), keep, DSCP.trimmed_lasthop), c.NACK)
    has(nack.neth, reason=c.TRIMMED_LASTHOP, nack_psn=psn(2))
    has(nack.udp, length=44 + PMTU)
    peer.memory_is({0: pattern(PMTU, 0) + pattern(PMTU, 1)})
