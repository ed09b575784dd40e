# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver as the target of SENDs, READs and atomics, by the rules of docs/extension.md.

It probes and resends its responses whenever this script is slow, so the cases pick
out the packets that they are about.
"""
import sys

import codec as c
from host import FULL_RC, Event, State, Status
from peer import MEMORY_SIZE, index_of, psn
from refusal_cases import FLUSHED, FULL, is_fatal, refused
from requester_cases import OK, first_copies, grows, resend_of, sizes
from responder_cases import PMTU, accepted, pattern
from strict import DSCP, ENDING, STARTING
from tap import Suite, has, same

suite = Suite()

WORD = 0x0102030405060708


def word(value):
    return (value % 2**64).to_bytes(8, sys.byteorder)


def response(peer, index):
    """The first copy of a packet of the response channel."""
    packet = peer.receive(lambda packet: packet.opcode in c.RESPONSES and not packet.bth.rtx)
    same(index_of(packet.psn), index, "the response's index")
    return packet


def replies(packets):
    """Those about the request channel."""
    return [packet for packet in packets if not packet.bth.rsp]


def acked(peer, index):
    return peer.receive(lambda packet: packet.aeth and packet.psn == psn(index))


@suite.each(6, 4)
def sends(peer, version):
    """IPv{0}: SENDs of every shape fill their receives in turn, with their immediates"""
    host = peer.connect(version, **FULL_RC)
    shapes = [(0, None), (1, 0), (PMTU, None), (PMTU + 2, 0xDEADBEEF), (3 * PMTU + 3, None)]
    contents, index = {}, 0
    for number, (size, imm) in enumerate(shapes):
        data = contents[1001 * number] = pattern(size, number)
        host.post_receive(1001 * number, 1000)
        stamp = c.TSETH(timestamp=1, ftype=1) if number % 2 else None
        packets = peer.send_message(index, data, imm=imm, stamp=stamp)
        index += len(packets)
        ack = peer.exchange(*packets)[-1]
        same((ack.psn, ack.aeth.syndrome, ack.aeth.msn), (psn(index - 1), c.ACKED, number + 1))
    host.expect(State.RTS, [OK] * len(shapes))
    same([(done.length, done.imm) for done in host.completions], shapes)
    peer.memory_is(contents)


@suite.each(6, 4)
def icrc_of_each_length(peer, version):
    """IPv{0}: the ICRC is right both ways, wherever a payload ends in the CPU's vectors"""
    host = peer.connect(version, **FULL_RC | dict(pmtu=4096))
    for index, size in enumerate((*range(100, 520, 31), 4095, 4096)):
        data = pattern(size, index)
        peer.send(peer.write(2 * index, data, index), peer.read(2 * index + 1, size, index))
        same(response(peer, index).payload, data)
        peer.send(peer.ack(index, index + 1, rsp=1))
    host.expect(State.RTS)


@suite.case
def sends_in_reverse(peer):
    """SENDs that come backwards and twice are SACKed, and take one receive each in their turn"""
    host = peer.connect(**FULL_RC)
    for offset in (0, 1000, 2000):
        host.post_receive(offset, 1000)
    data = pattern(2 * PMTU + 1)
    first, *rest = peer.send_message(0, data) + peer.send_message(3, b"next", imm=1)
    with peer.counting(rx_send_packets=8, rx_held=3, drop_duplicate=4):
        for index, raw in zip((3, 2, 1), reversed(rest)):
            has(peer.answers(raw, c.SACK)[0].seth, cack_psn=psn(-1), ack_offset=index + 1)
        peer.exchange(*rest)
        peer.memory_is({})
        has(peer.answers(first, c.SACK, c.ACK)[1].aeth, msn=2)
        has(peer.answers(first, c.SACK, c.ACK)[1].aeth, msn=2)
    host.expect(State.RTS, [OK, OK])
    peer.memory_is({0: data, 1000: b"next"})


@suite.each("a duplicate", "a probe")
def receiver_not_ready(peer, retry):
    """a SEND with no receive stalls at its first packet, until {0} finds one"""
    host = peer.connect(**FULL_RC)
    data = pattern(PMTU + 4)
    first, last = peer.send_message(0, data)
    again = peer.probe(ar=1) if retry == "a probe" else peer.send_message(0, data, rtx=1)[0]
    for raw in (first, again):
        sack, *_, nack = peer.exchange(raw)
        has(sack.seth, cack_psn=psn(-1))
        assert sack.bitmap()[psn(0)]
        has(nack.neth, reason=c.NO_RESOURCE, nack_psn=psn(0), vendor=c.RNR_TAG | 1)
    host.post_receive(0, 1000)
    for raw in (last, peer.write(2, offset=2000)):
        has(peer.answers(raw, c.SACK)[0].seth, cack_psn=psn(-1))
    peer.memory_is({})
    peer.send(again)
    has(acked(peer, 2).aeth, msn=2)
    host.expect(State.RTS, [OK])
    peer.memory_is({0: data, 2000: b"data"})


@suite.each((6, State.RTS), (4, State.RTR))
def reads(peer, version, state):
    """IPv{0}, in {1.name}: READs are answered on a channel with its own PSNs and MSNs"""
    host = peer.connect(version, state, **FULL_RC)
    data = host.memory[:600] = pattern(600)
    accepted(peer, peer.write(0, offset=4096))
    peer.send(peer.read(1, 2 * PMTU + 1, 3), peer.read(2, 0, rkey=host.keys["stale"]),
              peer.read(3, 5))
    packets = [response(peer, index) for index in range(5)]
    same([(p.opcode, p.meth.msn, p.oeth.offset, p.oeth.length, p.payload) for p in packets],
         [(c.READ_FIRST, 1, 0, 513, data[3:259]), (c.READ_MIDDLE, 1, 256, 513, data[259:515]),
          (c.READ_LAST, 1, 512, 513, data[515:516]), (c.READ_ONLY, 2, 0, 0, b""),
          (c.READ_ONLY, 3, 0, 5, data[:5])])
    same(len({packet.ev for packet in packets}), 5, "the number of EVs")
    has(packets[-1].bth, ar=1)
    host.expect(state)


@suite.case
def read_in_its_turn(peer):
    """a READ that overtakes a WRITE sees its data, and a duplicate is not answered again"""
    peer.connect(**FULL_RC)
    peer.answers(peer.read(1), c.SACK)
    peer.send(peer.write(0))
    same(response(peer, 0).payload, b"data")
    has(replies(peer.exchange(peer.read(1, rtx=1)))[-1].aeth, msn=2)
    peer.send(peer.read(2, 2))
    same(response(peer, 1).payload, b"da")


@suite.case
def atomics(peer):
    """atomics work on the host's own integers, and return what they found"""
    host = peer.connect(**FULL_RC)
    host.memory[8:16] = word(WORD)
    steps = [(dict(swap_add=0xFF), WORD + 0xFF), (dict(swap_add=1, compare=WORD), WORD + 0xFF),
             (dict(swap_add=2**64 - 2, compare=WORD + 0xFF), 2**64 - 2), (dict(swap_add=5), 3)]
    before = WORD
    with peer.counting(rx_atomic_requests=4):
        for index, (operands, after) in enumerate(steps):
            peer.send(peer.atomic(index, offset=8, **operands))
            packet = response(peer, index)
            same((packet.original.value, packet.meth.msn), (before, index + 1))
            peer.memory_is({8: word(after)})
            before = after


@suite.case
def atomic_executes_once(peer):
    """an atomic executes once, however often it comes and its response is resent"""
    peer.connect(**FULL_RC)
    peer.send(peer.atomic(1, 10), peer.atomic(1, 10, rtx=1), peer.atomic(0, 1),
              peer.atomic(0, 1, rtx=1))
    first, second = response(peer, 0), response(peer, 1)
    same((first.original.value, second.original.value), (0, 1))
    peer.send(peer.atomic(0, 1, rtx=1), peer.nack(first, c.TRIMMED))
    has(resend_of(peer, first).original, value=0)
    peer.send(peer.ack(1, 2, rsp=1), peer.atomic(1, 10, rtx=1), peer.atomic(2, 100))
    has(response(peer, 2).original, value=11)
    peer.memory_is({0: word(111)})


REQUESTS = {
    "SEND": lambda peer, **options: peer.send_message(0, **options)[0],
    "READ": lambda peer, **options: peer.read(0, **options),
    "atomic": lambda peer, **options: peer.atomic(0, **options),
}


@suite.each(*REQUESTS)
def trimmed_request(peer, name):
    """a trimmed {0} is NACKed and does nothing, and its resend is executed"""
    host = peer.connect(**FULL_RC)
    host.post_receive(0, 4)
    raw = REQUESTS[name](peer)
    nack, = peer.answers(c.trim(raw, c.UDP.size + c.BTH.size, DSCP.trimmed), c.NACK)
    same((nack.neth.reason, nack.psn, nack.bth.rsp, nack.udp.length),
         (c.TRIMMED, psn(0), 0, c.Decoded(raw).udp.length))
    peer.memory_is({})
    peer.send(REQUESTS[name](peer, rtx=1))
    has(acked(peer, 0).aeth, syndrome=c.ACKED, msn=1)


@suite.case
def lost_response(peer):
    """a hole in a response is resent, and the packets that were SACKed are not"""
    host = peer.connect(**FULL_RC)
    host.memory[:3 * PMTU] = pattern(3 * PMTU)
    peer.send(peer.read(0, 3 * PMTU))
    first, lost, last = (response(peer, index) for index in range(3))
    arrived = sizes(first, last)
    peer.exchange(peer.sack(last, arrived))
    while (packet := peer.receive()).peth:
        has(packet.bth, rsp=1)
        peer.send(peer.sack(packet, arrived))
    same((packet.psn, packet.bth.rtx, packet.oeth, packet.payload),
         (lost.psn, 1, lost.oeth, lost.payload))


@suite.case
def response_room(peer):
    """a request beyond the room for responses waits for an ACK of the response channel"""
    host = peer.connect(**FULL_RC | dict(rd_atomic=1))
    peer.send(*(peer.atomic(index) for index in range(3)), peer.write(3, offset=8))
    packets = [response(peer, index) for index in range(2)]
    with peer.counting(drop_invalid_reply=1):
        peer.exchange(peer.sack(packets[1], sizes(*packets)), peer.ack(0, 1))
    peer.memory_is({0: word(2)})
    peer.send(peer.ack(0, 1, rsp=1))
    has(response(peer, 2).original, value=2)
    peer.exchange()
    peer.memory_is({0: word(3), 8: b"data"})
    host.expect(State.RTS)


@suite.case
def stalled_send_blocks_no_response(peer):
    """responses leave while a SEND in each direction waits for a receive"""
    host = peer.connect(**FULL_RC)
    counted = grows(host, "resend_rnr")
    host.post_send(0, 4)
    send, = first_copies(peer, 1)
    peer.send(peer.sack(send, {}, bitmap=0b11), peer.nack(send, c.NO_RESOURCE))
    counted()
    with peer.counting(rx_no_receive=1):
        peer.send(peer.nack(send, c.NO_RESOURCE), peer.read(0), *peer.send_message(1))
        response(peer, 0)
        peer.exchange()
    host.expect(State.RTS)


@suite.each(("an ACK leaves the QP working", c.ACKED, State.RTS, []),
            ("a NAK gives QP_ACCESS_ERR", c.NAK_ACCESS, State.ERR, [Event.QP_ACCESS_ERR]))
def error_response(peer, _, syndrome, state, events):
    """a response whose region has gone is resent as an Error Response; {0}"""
    host = peer.connect(**FULL_RC)
    peer.send(peer.read(0, rkey=host.new_key()))
    response(peer, 0)
    host.new_key()
    has(peer.receive(lambda packet: packet.opcode == c.ERROR_RESPONSE).bth, psn=psn(0), rtx=1)
    peer.exchange(peer.ack(0, int(syndrome == c.ACKED), syndrome, rsp=1))
    host.expect(state, [], events)


INVALID = {
    "a SEND with Invalidate and no IETH": lambda peer: peer.piece(c.SEND_ONLY_INV, 1, b""),
    "a response among requests": lambda peer: peer.read_response(1, rsp=0)[0],
    "a datagram to a connected QP": lambda peer: peer.datagram(1, dqp=peer.host.qpn, psn=psn(1)),
    "a SEND with no OETH": lambda peer: peer.data(c.SEND_ONLY, 1),
    "a SEND Only at an offset": lambda peer: peer.piece(c.SEND_ONLY, 1, offset=PMTU, length=4),
    "a SEND Only below its length": lambda peer: peer.piece(c.SEND_ONLY, 1, length=5),
    "a SEND Only above the MTU": lambda peer: peer.piece(c.SEND_ONLY, 1, FULL + b"!"),
    "a short SEND First": lambda peer: peer.piece(c.SEND_FIRST, 1, length=1000),
    "a SEND above 2 GiB": lambda peer: peer.piece(c.SEND_FIRST, 1, FULL, length=2**31 + 1),
    "a SEND Middle with no First": lambda peer: peer.piece(c.SEND_MIDDLE, 1, FULL, PMTU, 1000),
    "a SEND Last with no First": lambda peer: peer.piece(c.SEND_LAST, 1, offset=PMTU),
    "a READ with a payload": lambda peer: peer.read(1, payload=b"data"),
    "a READ above 2 GiB": lambda peer: peer.read(1, 2**31 + 1),
    "an atomic with no operands": lambda peer: peer.write(1, b"", opcode=c.FETCH_ADD, dmalen=8),
    "an atomic of 4 bytes": lambda peer: peer.atomic(1, dmalen=4),
    "a misaligned atomic": lambda peer: peer.atomic(1, offset=4),
}

FORBIDDEN = {
    "a READ with a key for writing": lambda peer: peer.read(1, rkey=peer.host.keys["good"]),
    "a READ with a deregistered key": lambda peer: peer.read(1, rkey=peer.host.keys["stale"]),
    "a READ with another PD's key": lambda peer: peer.read(1, rkey=peer.host.keys["foreign"]),
    "a READ that ends after the region": lambda peer: peer.read(1, 1000, MEMORY_SIZE - 999),
    "an atomic with a key for writing": lambda peer: peer.atomic(1, rkey=peer.host.keys["good"]),
    "an atomic after the region": lambda peer: peer.atomic(1, offset=MEMORY_SIZE),
}


def fails_the_target(peer, make, syndrome, event, **settings):
    """A READ or an atomic may wait for its channel to open, so the NAK may follow a fence."""
    host = peer.connect(**FULL_RC | settings)
    host.post_receive(0, 1000)
    accepted(peer, peer.write(0, b"good", 4096))
    with peer.counting(qp_errors=1, tx_response_packets=0):
        peer.send(make(peer))
        has(acked(peer, 1).aeth, syndrome=syndrome, msn=1)
        host.expect(State.ERR, [FLUSHED], [event])
    peer.memory_is({4096: b"good"})


@suite.each(*INVALID)
def invalid_request(peer, name):
    """on an RC QP {0} draws NAK Invalid Request and QP_REQ_ERR"""
    fails_the_target(peer, INVALID[name], c.NAK_INVALID, Event.QP_REQ_ERR)


@suite.each(*FORBIDDEN)
def access_error(peer, name):
    """{0} draws NAK Remote Access Error and QP_ACCESS_ERR, and no response"""
    fails_the_target(peer, FORBIDDEN[name], c.NAK_ACCESS, Event.QP_ACCESS_ERR)


@suite.each(("without the access flags", dict(readable=False)),
            ("with max_dest_rd_atomic 0", dict(rd_atomic=0)))
def not_offered(peer, _, settings):
    """a QP {0} answers a READ or an atomic with NAK Invalid Request"""
    for make in (lambda peer: peer.read(1), lambda peer: peer.atomic(1)):
        fails_the_target(peer, make, c.NAK_INVALID, Event.QP_REQ_ERR, **settings)


WITHIN_A_SEND = {
    "a WRITE": lambda peer: peer.write(1, offset=2000),
    "an atomic": lambda peer: peer.atomic(1, offset=2000),
    "another SEND": lambda peer: peer.piece(c.SEND_ONLY, 1),
    "a Middle at an odd offset": lambda peer: peer.piece(c.SEND_MIDDLE, 1, FULL, PMTU + 4, 1000),
    "a Middle past the end": lambda peer: peer.piece(c.SEND_MIDDLE, 1, FULL, 2**32 - PMTU, 1000),
}


@suite.each(*WITHIN_A_SEND)
def out_of_sequence(peer, name):
    """{0} after a SEND First draws NAK Invalid Request, and the receive is flushed"""
    host = peer.connect(**FULL_RC)
    host.post_receive(0, 1000)
    peer.exchange(peer.piece(c.SEND_FIRST, 0, FULL, length=1000))
    refused(peer, WITHIN_A_SEND[name](peer), 1, c.NAK_INVALID, 0)
    host.expect(State.ERR, [FLUSHED], [Event.QP_REQ_ERR])
    peer.memory_is({0: FULL})


@suite.each(("too short", 3, "good", c.NAK_INVALID, Status.LOC_LEN_ERR),
            ("in no region", 4, "stale", c.NAK_OPERATION, Status.LOC_PROT_ERR))
def bad_receive(peer, _, length, key, syndrome, status):
    """a receive that is {0} gets {4.name}, and its SEND a NAK"""
    host = peer.connect(**FULL_RC)
    host.post_receive(0, length, host.keys[key])
    host.post_receive(0, 4)
    refused(peer, peer.send_message(0)[0], 0, syndrome, 0)
    host.expect(State.ERR, [status, FLUSHED])
    peer.memory_is({})


@suite.case
def malformed_and_early(peer):
    """a malformed SEND that comes early is NACKed, and draws the NAK in its turn"""
    host = peer.connect(**FULL_RC)
    bad = peer.piece(c.SEND_ONLY, 1, length=5)
    has(peer.answers(bad, c.NACK)[0].neth, reason=c.NO_PKT_BUFFER, nack_psn=psn(1))
    accepted(peer, peer.write(0))
    refused(peer, bad, 1, c.NAK_INVALID, 1)
    host.expect(State.ERR, [], [Event.QP_REQ_ERR])


@suite.case
def malformed_before_an_ack(peer):
    """a malformed SEND is NACKed until the responses to earlier requests have been acknowledged"""
    host = peer.connect(**FULL_RC)
    peer.send(peer.read(0))
    response(peer, 0)
    bad = peer.piece(c.SEND_ONLY, 1, length=5)
    has(replies(peer.exchange(bad))[-1].neth, reason=c.NO_PKT_BUFFER, nack_psn=psn(1))
    peer.send(peer.ack(0, 1, rsp=1))
    refused(peer, bad, 1, c.NAK_INVALID, 1)
    host.expect(State.ERR, [], [Event.QP_REQ_ERR])


@suite.case
def nak_waits_for_responses(peer):
    """a NAK waits until the responses to earlier requests have been acknowledged"""
    host = peer.connect(**FULL_RC)
    peer.send(peer.read(0))
    response(peer, 0)
    answers = peer.exchange(peer.read(1, rkey=host.keys["stale"]), peer.write(2))
    assert all(packet.aeth.syndrome == c.ACKED for packet in answers if packet.aeth)
    host.expect(State.RTS)
    refused(peer, peer.ack(0, 1, rsp=1), 1, c.NAK_ACCESS, 1)
    host.expect(State.ERR, [], [Event.QP_ACCESS_ERR])
    peer.memory_is({})


def well_formed(peer, opcode):
    """A packet with this opcode and the index 1, addressed to the QP."""
    imm = 1 if opcode in c.WITH_IMM else None
    if opcode in c.DATAGRAMS:
        return peer.datagram(1, imm=imm, dqp=peer.host.qpn, psn=psn(1))
    if opcode == c.DATAGRAM_ACK:
        return peer.datagram_ack(1, dqp=peer.host.qpn, psn=psn(1))
    if opcode in (*c.SENDS, *c.READ_RESPONSES):
        offset = 0 if opcode in STARTING else PMTU
        return peer.piece(opcode, 1, FULL, offset, None if opcode in ENDING else 1000, imm=imm)
    if opcode in c.ATOMICS:
        return peer.atomic(1, compare=0 if opcode == c.CMP_SWAP else None)
    if opcode == c.READ_REQUEST:
        return peer.read(1)
    return peer.atomic_response(1) if opcode == c.ATOMIC_RESPONSE else peer.data(opcode, 1)


@suite.each(*c.EXTENSION)
def mrc_qp_refuses(peer, opcode):
    """an MRC QP answers the extension's opcode {0:#x} with NAK Invalid Request"""
    is_fatal(peer, lambda peer: well_formed(peer, opcode), c.NAK_INVALID, Event.QP_REQ_ERR)


@suite.each(("an MRC QP", False), ("an RC QP that only writes", True))
def response_bit_is_reserved(peer, _, rc):
    """{0} ignores the bit of the response channel, as MRC says, and does not echo it"""
    host = peer.connect(rc=rc)
    has(accepted(peer, peer.write(0, rsp=1)).bth, rsp=0)
    host.post_write(0, 4, 0, 0)
    first_copies(peer, 1)
    peer.send(peer.ack(0, 1, rsp=1))
    host.expect(State.RTS, [OK])


@suite.each("destroyed", "reset", "put in error")
def parting_acks(peer, how):
    """an RC QP that is {0} repeats its last ACK three times, and an MRC QP does not"""
    for rc in (True, False):
        host = peer.connect(rc=rc)
        accepted(peer, peer.write(0))
        # Only a QP that has just had a packet does so, and this one draws no ACK.
        peer.send(peer.probe())
        if how == "destroyed":
            host.create_qp(rc=rc)
        else:
            host.ask("state", state=State.RESET if how == "reset" else State.ERR)
        same([(packet.psn, packet.aeth.syndrome, packet.aeth.msn) for packet in peer.exchange()
              if packet.aeth], [(psn(0), c.ACKED, 1)] * 3 * rc, "the list of ACKs")
