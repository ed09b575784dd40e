# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Keys that come and go while packets are late, by the rules of docs/extension.md.

The keys are a window's. A fast region's are looked up and invalidated by the same code.
"""
import codec as c
from host import FULL_RC, Event, Opcode, State, Status
from initiator_cases import has_left, post_read
from peer import psn
from requester_cases import OK, RKEY, first_copies
from responder_cases import PMTU, accepted, pattern
from tap import Suite, has, same
from target_cases import acked, response

suite = Suite()

RECEIVED = 4096


def invalidation(peer, index, key, **options):
    return peer.data(c.SEND_ONLY_INV, index, c.OETH(length=4), c.IETH(rkey=key), payload=b"done",
                     **options)


@suite.each(*((ender, *fate) for ender in ("the peer", "its owner")
              for fate in (("stays invalid", None), ("is bound anew", 2),
                           ("gets the same key again", 1))))
def late_duplicates(peer, ender, _, new_low_key):
    """when {0} ends a key and the window {1}, late duplicates change and fail nothing"""
    host = peer.connect(**FULL_RC)
    key = host.bind_window(1)
    packets = [peer.write(0, b"old!", rkey=key), peer.atomic(1, offset=8, rkey=key),
               peer.read(2, rkey=key)]
    peer.send(*packets)
    response(peer, 0)
    response(peer, 1)
    peer.exchange(peer.ack(1, 2, rsp=1))
    if ender == "the peer":
        host.post_receive(RECEIVED, 100)
        packets.append(invalidation(peer, 3, key))
        peer.exchange(packets[-1])
    else:
        host.post(Opcode.LOCAL_INV, 0, 0, rkey=key)
    host.expect(State.RTS, [OK, OK])
    new_key = new_low_key and host.bind_window(new_low_key)
    host.memory[:] = bytes(len(host.memory))

    with peer.counting(drop_duplicate=len(packets), qp_errors=0):
        acks = [packet.aeth for packet in peer.exchange(*packets)
                if packet.aeth and not packet.bth.rsp]
    same({(ack.syndrome, ack.msn) for ack in acks}, {(c.ACKED, len(packets))}, "the ACKs")
    peer.memory_is({})

    peer.exchange(peer.write(len(packets), b"new!", rkey=new_key))
    host.expect(State.RTS, [OK] * host.posted)
    peer.memory_is({0: b"new!"})


@suite.case
def in_its_turn(peer):
    """an invalidation that overtakes a write waits for it, and a write after it is refused"""
    host = peer.connect(**FULL_RC)
    key = host.bind_window(1)
    host.post_receive(RECEIVED, 1000)
    data = pattern(PMTU + 4)
    peer.exchange(peer.write(3, b"late", 100, rkey=key),
                  peer.data(c.SEND_LAST_INV, 2, c.OETH(offset=PMTU, length=len(data)),
                            c.IETH(rkey=key), payload=data[PMTU:]),
                  peer.send_message(1, data)[0])
    host.expect(State.RTS, [OK])
    peer.send(peer.write(0, rkey=key))
    has(acked(peer, 3).aeth, syndrome=c.NAK_ACCESS, msn=2)
    host.expect(State.ERR, [OK, OK], [Event.QP_ACCESS_ERR])
    same(host.completions[1][2:4] + host.completions[1][5:], (len(data), None, key))
    peer.memory_is({0: b"data", RECEIVED: data})


@suite.each(("a region's key", lambda host, _: host.keys["full"]),
            ("a window's key with other low bits", lambda _, key: key ^ 1),
            ("a deregistered key", lambda host, _: host.keys["stale"]))
def refused_invalidation(peer, _, choose):
    """to invalidate {0} draws NAK Remote Access Error"""
    host = peer.connect(**FULL_RC)
    key = host.bind_window(1)
    host.post_receive(RECEIVED, 100)
    accepted(peer, peer.write(0, rkey=key))
    peer.send(invalidation(peer, 1, choose(host, key)))
    has(acked(peer, 1).aeth, syndrome=c.NAK_ACCESS, msn=1)
    host.expect(State.ERR, [OK, Status.REM_ACCESS_ERR], [Event.QP_ACCESS_ERR])


@suite.case
def format_and_numbers(peer):
    """a SEND bears its IETH in its last packet, and a bind takes no PSN and no MSN"""
    host = peer.connect(**FULL_RC)
    host.bind_window(1)
    host.post(Opcode.SEND_INV, 0, PMTU + 1, rkey=0x01020304, solicited=True)
    host.post(Opcode.SEND_INV, 0, 0, rkey=RKEY)
    same([(p.opcode, p.psn, p.bth.se, p.meth.msn, p.meth.rqmsn, p.ieth and p.ieth.rkey)
          for p in first_copies(peer, 3)],
         [(c.SEND_FIRST, psn(0), 0, 1, 1, None), (c.SEND_LAST_INV, psn(1), 1, 1, 1, 0x01020304),
          (c.SEND_ONLY_INV, psn(2), 0, 2, 2, RKEY)])
    peer.exchange(peer.ack(2, 1, c.NAK_ACCESS))
    host.expect(State.ERR, [OK, OK, Status.REM_ACCESS_ERR])


@suite.case
def after_its_reads(peer):
    """a SEND waits for the response to a READ of the key that it invalidates, and of no other"""
    host = peer.connect(**FULL_RC)
    post_read(host)
    host.post(Opcode.SEND_INV, 0, 0, rkey=RKEY + 1)
    host.post(Opcode.SEND_INV, 0, 0, rkey=RKEY)
    first_copies(peer, 2)
    peer.send(peer.ack(1, 2))
    assert not has_left(peer, 2)
    peer.send(*peer.read_response(0))
    has(peer.receive(lambda packet: packet.ieth and packet.psn == psn(2)).ieth, rkey=RKEY)
