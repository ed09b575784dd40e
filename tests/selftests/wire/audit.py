# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks the captures of a transfer of WRITEs against what was posted and what really arrived."""
from collections import Counter, namedtuple

import codec as c
import strict
from tap import has, same

Message = namedtuple("Message", "va data imm")
Expected = namedtuple("Expected", "opcode msn rqmsn va dmalen imm payload")
# An RC QP places this many held packets, and then answers before it goes on.
PLACEMENT_BUDGET = 64


def cut_into_packets(messages, pmtu):
    packets, rqmsn = [], 0
    for msn, (va, data, imm) in enumerate(messages, start=1):
        has_imm = imm is not None
        rqmsn += has_imm
        for offset in range(0, len(data) or 1, pmtu):
            last = offset + pmtu >= len(data)
            if last:
                opcode = (c.LAST if offset else c.ONLY) + has_imm
            else:
                opcode = c.MIDDLE if offset else c.FIRST
            packets.append(Expected(opcode, msn, rqmsn * has_imm, va + offset, len(data),
                                    imm if last else None, data[offset:offset + pmtu]))
    return packets


class Audit:
    """Takes each host's packets in the order of its capture. seen counts what they showed."""

    def __init__(self, messages, pmtu, first_psn, rkey, requester_qpn, responder_qpn, ordered):
        self.expected = cut_into_packets(messages, pmtu)
        self.pmtu, self.first_psn, self.rkey = pmtu, first_psn, rkey
        self.qpns = dict(spdcid=requester_qpn & 0xFFFF, dpdcid=responder_qpn & 0xFFFF)
        self.requester_qpn, self.responder_qpn = requester_qpn, responder_qpn
        self.seen = Counter()
        self.sent = set()
        # At the responder: the nominal size by index, and what an answer may echo.
        self.delivered, self.triggers, self.trims = {}, set(), set()
        self.reported = {-1}
        self.ordered = ordered
        # The last cumulative PSN that had passed all that it could.
        self.caught_up = -1
        self.requests = set()

    def index(self, psn):
        return c.psn_distance(psn, self.first_psn)

    def leaving(self, host, packet):
        strict.check_pure(packet)
        strict.check(packet, self.pmtu)
        strict.check_class(packet, trimmable=True)
        if packet.eeth:
            assert (host, packet.psn, packet.eeth.op) in self.requests, "nobody asked for this"
            self.seen["endpoint responses"] += 1
        elif packet.erth:
            self.seen["port status updates"] += packet.erth.op == c.PORT_STATUS
        elif host == "requester":
            has(packet.bth, dqp=self.responder_qpn)
            (self.write_leaves if packet.meth else self.probe_leaves)(packet)
        else:
            has(packet.bth, dqp=self.requester_qpn)
            {c.SACK: self.sack_leaves, c.NACK: self.nack_leaves,
             c.ACK: self.ack_leaves}[packet.opcode](packet)

    def arriving(self, host, packet):
        marked = packet.ip.ecn == c.CE
        if packet.erth:
            self.requests.add((host, packet.psn, packet.erth.op))
        elif packet.peth:
            self.triggers.add((1, c.signed16(packet.peth.probe_id), packet.ev, packet.bth.rtx,
                               marked))
        elif packet.meth and packet.ip.dscp in strict.TRIM_REASONS:
            self.trims.add((packet.psn, packet.ev, packet.bth.rtx, packet.udp.length,
                            strict.TRIM_REASONS[packet.ip.dscp]))
        elif packet.meth:
            self.delivered[self.index(packet.psn)] = packet.nominal_size
            self.triggers.add((0, self.index(packet.psn), packet.ev, packet.bth.rtx, marked))

    def write_leaves(self, write):
        index = self.index(write.psn)
        assert 0 <= index < len(self.expected), "a PSN that no message has"
        same(Expected(write.opcode, write.meth.msn, write.meth.rqmsn, write.reth.va,
                      write.reth.dmalen, write.immdt and write.immdt.value, write.payload),
             self.expected[index], "the WRITE")
        has(write.reth, rkey=self.rkey)
        has(write.bth, rtx=int(index in self.sent))
        self.sent.add(index)
        self.seen["resends" if write.bth.rtx else "writes"] += 1

    def probe_leaves(self, probe):
        has(probe.peth, **self.qpns)
        self.seen["probes"] += 1

    def sack_leaves(self, sack):
        seth = sack.seth
        has(seth, mpr=0, grown_mpr=0, **self.qpns)
        cack = self.index(seth.cack_psn)
        trigger = seth.ack_offset if seth.pr else cack + seth.ack_offset
        assert (seth.pr, trigger, seth.entropy, sack.bth.rtx, bool(seth.m)) in self.triggers, \
            "no such packet has arrived"

        bitmap = {self.index(psn): is_set for psn, is_set in sack.bitmap().items()}
        self.reported |= {*range(cack + 1), *(index for index in bitmap if bitmap[index]),
                          *[trigger] * (not seth.pr)}
        same(self.reported - self.delivered.keys(), {-1}, "the set of false reports")
        if cack + 1 in self.reported:
            assert self.ordered and cack - self.caught_up >= PLACEMENT_BUDGET, \
                "the cumulative PSN lags"
            self.seen["pauses in placing"] += 1
        else:
            self.caught_up = cack
        same(bitmap, {index: index in self.reported for index in bitmap}, "the bitmap")
        self.seen["probe answers"] += seth.pr
        self.seen["ECN echoes"] += bool(seth.m)

        # Another CPU may have captured a packet that it has yet to hand to the responder.
        count = cack + 1 + sack.ccstate.ooo_count
        assert len(self.reported) - 1 <= count <= len(self.delivered), "a wrong ooo_count"
        if count == len(self.delivered):
            same(bitmap, {index: index in self.delivered or index < 0 for index in bitmap},
                 "the bitmap")
            has(sack.ccstate, rcvd_bytes=-(-sum(self.delivered.values()) // 256))
            self.seen["exact bitmaps with holes"] += bool(sack.ccstate.ooo_count)

    def nack_leaves(self, nack):
        has(nack.neth, **self.qpns)
        assert (nack.psn, nack.neth.entropy, nack.bth.rtx, nack.udp.length,
                nack.neth.reason) in self.trims, "no such packet was trimmed"
        self.seen["trim NACKs" if nack.neth.reason == c.TRIMMED else "last-hop trim NACKs"] += 1

    def ack_leaves(self, ack):
        covered = self.expected[:self.index(ack.psn) + 1]
        assert all(index in self.delivered for index in range(len(covered))), "a false ACK"
        has(ack.aeth, syndrome=c.ACKED, msn=sum(packet.opcode >= c.LAST for packet in covered))
        self.seen["ACKs"] += 1
