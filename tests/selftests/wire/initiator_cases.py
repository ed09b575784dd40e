# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver as the initiator of SENDs, READs and atomics, by the rules of docs/extension.md."""
import codec as c
from host import FULL_RC, Event, Opcode, State, Status
from peer import EV, index_of, psn
from refusal_cases import FULL
from requester_cases import FLUSHED, OK, RKEY, VA, first_copies, grows, resend_of, sizes
from responder_cases import PMTU, pattern
from strict import DSCP
from tap import Suite, has, same, wait_until
from target_cases import WORD, word

suite = Suite()


def post_read(host, length=4, offset=0, **options):
    host.post(Opcode.READ, offset, length, VA, RKEY, **options)


def post_add(host, offset=0):
    host.post(Opcode.FETCH_ADD, offset, 8, VA, RKEY, compare_add=1)


POSTS = {"SEND": lambda host: host.post_send(0, 4), "READ": post_read, "atomic": post_add}


def replies(peer, *packets):
    """Sends packets of the response channel, and returns the replies on it."""
    return [packet for packet in peer.exchange(*packets) if packet.bth.rsp]


def has_left(peer, index):
    """Whether a request has left by now."""
    return any(packet.meth and packet.psn == psn(index)
               for packet in peer.exchange() + peer.exchange())


@suite.each(6, 4)
def request_format(peer, version):
    """IPv{0}: SENDs, READs and atomics are cut and numbered, together with WRITEs"""
    host = peer.connect(version, **FULL_RC)
    data = host.memory[:600] = pattern(600)
    host.post_send(0, 2 * PMTU + 1, solicited=True)
    post_read(host, 100000)
    host.post_write(0, 4, VA, RKEY, imm=1)
    host.post(Opcode.CMP_SWAP, 0, 8, VA, RKEY, compare_add=WORD, swap=2**63 + 1)
    host.post(Opcode.FETCH_ADD, 0, 8, VA, RKEY, compare_add=WORD, swap=5)
    host.post_send(0, 0, imm=0xDEADBEEF)
    packets, arrived = [], {}
    while len(packets) < 8:
        packets.append(peer.receive(lambda packet: packet.meth and not packet.bth.rtx))
        arrived |= sizes(packets[-1])
        peer.send(peer.sack(packets[-1], arrived))

    def reth(length):
        return c.RETH(va=VA, rkey=RKEY, dmalen=length)

    same([index_of(packet.psn) for packet in packets], list(range(8)), "the order of packets")
    same([(p.opcode, p.bth.se, p.meth.msn, p.meth.rqmsn, *p.headers[4:], p.payload)
          for p in packets],
         [(c.SEND_FIRST, 0, 1, 1, c.OETH(offset=0, length=513), data[:256]),
          (c.SEND_MIDDLE, 0, 1, 1, c.OETH(offset=256, length=513), data[256:512]),
          (c.SEND_LAST, 1, 1, 1, c.OETH(offset=512, length=513), data[512:513]),
          (c.READ_REQUEST, 0, 2, 0, reth(100000), b""),
          (c.ONLY_IMM, 0, 3, 2, reth(4), c.ImmDt(value=1), data[:4]),
          (c.CMP_SWAP, 0, 4, 0, reth(8), c.Operands(swap_add=2**63 + 1, compare=WORD), b""),
          (c.FETCH_ADD, 0, 5, 0, reth(8), c.Operands(swap_add=WORD), b""),
          (c.SEND_ONLY_IMM, 0, 6, 3, c.OETH(), c.ImmDt(value=0xDEADBEEF), b"")])


@suite.each(6, 4)
def responses_complete(peer, version):
    """IPv{0}: an ACK completes no READ or atomic, nor what follows; their responses do"""
    host = peer.connect(version, **FULL_RC)
    data = pattern(2 * PMTU + 3)
    post_read(host, len(data), 1)
    host.post_send(0, 0)
    post_add(host, 1000)
    post_read(host, 0)
    first_copies(peer, 4)
    peer.exchange(peer.ack(3, 4))
    *start, last = peer.read_response(0, data)
    peer.exchange(*start)
    host.expect(State.RTS)
    stamp = c.TSETH(timestamp=1, ftype=1)
    for index, raw, done in ((2, last, 2), (3, peer.atomic_response(3, WORD, stamp=stamp), 3),
                             (4, peer.read_response(4, b"")[0], 4)):
        sack, ack = replies(peer, raw)
        has(sack.seth, cack_psn=psn(index), mpr=0)
        same((ack.psn, ack.aeth.syndrome, ack.aeth.msn), (psn(index), c.ACKED, index - 1))
        host.expect(State.RTS, [OK] * done)
    peer.memory_is({1: data, 1000: word(WORD)})


@suite.case
def response_acknowledges(peer):
    """a response stands for the lost ACKs of its request and earlier ones, and not of later ones"""
    host = peer.connect(**FULL_RC)
    for name in ("SEND", "READ", "SEND"):
        POSTS[name](host)
    first_copies(peer, 3)
    peer.exchange(*peer.read_response(0))
    host.expect(State.RTS, [OK, OK])


@suite.case
def responses_in_reverse(peer):
    """responses that come backwards and twice are SACKed, and placed once in their turn"""
    host = peer.connect(**FULL_RC)
    data = pattern(PMTU + 4)
    post_read(host, len(data))
    post_add(host, 1000)
    first_copies(peer, 2)
    first, last = peer.read_response(0, data)
    with peer.counting(rx_response_packets=6, rx_held=2, drop_duplicate=3):
        for index, raw in ((2, peer.atomic_response(2, WORD)), (1, last)):
            sack, = replies(peer, raw)
            has(sack.seth, cack_psn=psn(-1), ack_offset=index + 1)
        peer.exchange(peer.atomic_response(2, 5, rtx=1))
        peer.memory_is({})
        has(replies(peer, first)[-1].aeth, msn=2)
        for raw in peer.read_response(0, bytes(len(data)), rtx=1):
            has(replies(peer, raw)[-1].aeth, syndrome=c.ACKED, msn=2)
    host.expect(State.RTS, [OK, OK])
    peer.memory_is({0: data, 1000: word(WORD)})


@suite.case
def response_channel_replies(peer):
    """the response channel has trim NACKs, ECN echoes, answers to probes, and a window of 1,024"""
    host = peer.connect(**FULL_RC, mpr=1)
    post_read(host)
    first_copies(peer, 1)
    raw, = peer.read_response(0)
    nack, = replies(peer, c.trim(raw, c.UDP.size + c.BTH.size, DSCP.trimmed))
    has(nack.neth, reason=c.TRIMMED, nack_psn=psn(0), entropy=EV)
    sack, = replies(peer, peer.probe(7, rsp=1))
    has(sack.seth, pr=1, ack_offset=7, cack_psn=psn(-1))
    has(replies(peer, *peer.read_response(1023))[0].seth, ack_offset=1024)
    with peer.counting(drop_outside_window=1):
        same(replies(peer, *peer.read_response(1024)), [])
    host.expect(State.RTS)
    has(replies(peer, c.rewrite(raw, ecn=c.CE))[0].seth, m=c.SKIP_ONCE, cack_psn=psn(0))
    host.expect(State.RTS, [OK])


@suite.each(*POSTS)
def trimmed_request(peer, name):
    """a {0} that was trimmed is resent the same, on another EV"""
    host = peer.connect(**FULL_RC)
    POSTS[name](host)
    request, = first_copies(peer, 1)
    peer.send(peer.nack(request, c.TRIMMED))
    again = resend_of(peer, request)
    same((again.opcode, again.headers[3:], again.payload),
         (request.opcode, request.headers[3:], request.payload))
    assert again.ev != request.ev


@suite.each(("max_rd_atomic", dict(rd_atomic=1), False), ("a fence", {}, True))
def waits_for_response(peer, _, settings, fence):
    """{0} holds a READ back until an earlier one has its response, and an ACK will not do"""
    host = peer.connect(**FULL_RC | settings)
    post_read(host)
    post_read(host, fence=fence)
    first_copies(peer, 1)
    peer.send(peer.ack(0, 1))
    assert not has_left(peer, 1)
    peer.send(*peer.read_response(0))
    peer.receive(lambda packet: packet.meth and packet.psn == psn(1))


@suite.each(("the next ACK completes it", 1, State.RTS, OK),
            ("the next NACK gives RNR_RETRY_EXC_ERR", 0, State.ERR, Status.RNR_RETRY_EXC_ERR))
def receiver_not_ready(peer, _, ready, state, status):
    """a stalled SEND with one RNR retry has only its first packet resent; {0}"""
    host = peer.connect(**FULL_RC, rnr_retry=1)
    host.post_send(0, PMTU + 4)
    first, last = first_copies(peer, 2)
    nack = peer.nack(first, c.NO_RESOURCE, vendor=c.RNR_TAG | 2)
    peer.exchange(peer.sack(last, {1: last.nominal_size}, bitmap=0b111))
    counted = grows(host, "resend_rnr")
    peer.send(nack)
    has(peer.receive(lambda packet: packet.meth).bth, opcode=c.SEND_FIRST, rtx=1)
    counted()
    host.expect(State.RTS)
    if ready:
        peer.send(peer.ack(1, 1))
    else:
        # A NACK that comes during the wait does not count, so they go on coming.
        wait_until(lambda: peer.send(nack) or host.poll() == State.ERR, "the QP to fail")
    host.expect(state, [status])


@suite.each(*POSTS)
def pure_peer(peer, name):
    """a peer with only MRC 1.0 NAKs a {0}, which gives REM_INV_REQ_ERR"""
    host = peer.connect(**FULL_RC)
    host.post_write(0, 4, VA, RKEY)
    POSTS[name](host)
    host.post_write(0, 4, VA, RKEY)
    first_copies(peer, 3)
    peer.send(peer.ack(1, 1, c.NAK_INVALID))
    host.expect(State.ERR, [OK, Status.REM_INV_REQ_ERR, FLUSHED])


# The request, its wrong answer, and the NAK that this draws if any.
BAD_RESPONSES = {
    "a short response": ("READ", lambda peer: peer.read_response(0, b"dat")[0], None),
    "a long response": ("READ", lambda peer: peer.read_response(0, pattern(1000))[0], None),
    "an Atomic Response": ("READ", lambda peer: peer.atomic_response(0), None),
    "a READ response": ("atomic", lambda peer: peer.read_response(0, b"8 bytes!")[0], None),
    "an Error Response": ("atomic", lambda peer: peer.data(c.ERROR_RESPONSE, 0), c.NAK_ACCESS),
    "a response above its length": (
        "READ", lambda peer: peer.piece(c.READ_ONLY, 0, FULL, length=4), c.NAK_INVALID),
    "a response at an offset": (
        "READ", lambda peer: peer.piece(c.READ_ONLY, 0, offset=PMTU, length=4), c.NAK_INVALID),
    "a Last with no First": (
        "READ", lambda peer: peer.piece(c.READ_LAST, 0, offset=PMTU), c.NAK_INVALID),
    "a WRITE on the response channel": ("READ", lambda peer: peer.write(0, rsp=1), c.NAK_INVALID),
    "a response with no value": (
        "atomic", lambda peer: peer.data(c.ATOMIC_RESPONSE, 0), c.NAK_INVALID),
}


def naks(packets):
    return [(index_of(packet.psn), packet.aeth.syndrome, packet.bth.rsp) for packet in packets
            if packet.aeth and packet.aeth.syndrome != c.ACKED]


@suite.each(*((name, *row) for name, row in BAD_RESPONSES.items()))
def bad_response(peer, _, request, make, syndrome):
    """{0} gives the {1} BAD_RESP_ERR, and places nothing"""
    host = peer.connect(**FULL_RC)
    POSTS[request](host)
    post_read(host)
    first_copies(peer, 2)
    same(naks(peer.exchange(make(peer))), [(0, syndrome, 1)] if syndrome else [], "the NAKs")
    host.expect(State.ERR, [Status.BAD_RESP_ERR, FLUSHED])
    peer.memory_is({})


@suite.each(("a SEND", [Status.BAD_RESP_ERR], []), ("nothing", [], [Event.QP_FATAL]))
def unsolicited_response(peer, _, statuses, events):
    """a response that no request waits for fails the QP, while {0} is outstanding"""
    host = peer.connect(**FULL_RC)
    post_read(host)
    first_copies(peer, 1)
    peer.exchange(*peer.read_response(0))
    if statuses:
        host.post_send(0, 4)
    same(naks(peer.exchange(*peer.read_response(1, b"evil"))), [], "the NAKs")
    host.expect(State.ERR, [OK, *statuses], events)
    peer.memory_is({0: b"data"})


@suite.case
def response_before_any_read(peer):
    """a QP that has never read takes a response for a request, and sends NAK Invalid Request"""
    host = peer.connect(**FULL_RC)
    same(naks(peer.exchange(*peer.read_response(0))), [(0, c.NAK_INVALID, 0)], "the NAKs")
    host.expect(State.ERR, [], [Event.QP_REQ_ERR])


@suite.case
def error_response(peer):
    """an Error Response gives REM_ACCESS_ERR and draws a NAK, unless it is a duplicate"""
    host = peer.connect(**FULL_RC)
    for length in (4, 2 * PMTU, 4):
        post_read(host, length)
    first_copies(peer, 3)
    peer.exchange(*peer.read_response(0), peer.read_response(1, FULL + FULL)[0])
    for index in (0, 1):
        has(replies(peer, peer.data(c.ERROR_RESPONSE, index, rtx=1))[-1].aeth, syndrome=c.ACKED)
    host.expect(State.RTS, [OK])
    same(naks(peer.exchange(peer.data(c.ERROR_RESPONSE, 2))), [(2, c.NAK_ACCESS, 1)], "the NAKs")
    host.expect(State.ERR, [OK, Status.REM_ACCESS_ERR, FLUSHED])


@suite.case
def local_memory_gone(peer):
    """a READ whose own region has gone gives LOC_PROT_ERR, and sends no NAK"""
    host = peer.connect(**FULL_RC)
    post_read(host, lkey=host.new_key())
    first_copies(peer, 1)
    host.new_key()
    same(naks(peer.exchange(*peer.read_response(0))), [], "the NAKs")
    host.expect(State.ERR, [Status.LOC_PROT_ERR])
    peer.memory_is({})


@suite.each(("after its ACK", 0), ("within its response", 1))
def silent_target(peer, _, packets):
    """a READ whose target falls silent {0} gives RETRY_EXC_ERR"""
    host = peer.connect(**FULL_RC, timeout=16, retry_linear=7)
    # Made beforehand, so that they are there well within the timeout.
    answers = [peer.ack(0, 1), *peer.read_response(0, FULL + FULL)[:packets]]
    with peer.counting(drop_qp_state=0, drop_invalid_reply=0):
        post_read(host, 2 * PMTU)
        peer.receive(lambda packet: packet.meth)
        peer.exchange(*answers)
    host.expect(State.ERR, [Status.RETRY_EXC_ERR])
    peer.memory_is({0: FULL[:packets * PMTU]})


@suite.case
def parting_acks(peer):
    """a QP that is reset after a READ repeats its ACK of the response three times"""
    host = peer.connect(**FULL_RC)
    post_read(host)
    first_copies(peer, 1)
    peer.exchange(*peer.read_response(0))
    peer.send(peer.probe(rsp=1))
    host.ask("state", state=State.RESET)
    same([(packet.psn, packet.aeth.msn, packet.bth.rsp) for packet in peer.exchange()
          if packet.aeth], [(psn(0), 1, 1)] * 3, "the list of ACKs")
