# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A scripted MRC endpoint, joined to a real device in a network namespace of its own.

    device "wire" on the dummy "ep"            this script
                        plane 1: p1 ---- far1: packet socket
                        plane 2: p2 ---- far2: packet socket, in the cases that add it

Packets are numbered by index from FIRST_PSN, on every channel, so every case
that has three of them crosses the PSN wrap.
"""
import contextlib
import os
import select
import socket
import time
from collections import deque
from ipaddress import ip_address

import codec as c
import strict
from host import IOVA, Host, State
from network import ETHERTYPE, enter_new_namespace, ip_batch, mrc_packet_of, packet_socket, shell
from strict import DSCP
from tap import DEADLINE, same

DEVICE = "wire"
MEMORY_SIZE = 128 << 10
FIRST_PSN = c.PSN_SPACE - 2
QPN = 0x123456
EV = 0x1234C001
FENCE_ID = 0xFE9C
QKEY = 0x11223344
# Each by IP version.
HOST_ADDRESS = {6: ip_address("2001:db8::1"), 4: ip_address("192.0.2.1")}
PEER_ADDRESS = {6: ip_address("2001:db8::2"), 4: ip_address("192.0.2.2")}
USID = ip_address("fc00:0:2::")
# Nobody has the peer's MAC address, so the kernel ignores what is sent to it.
HOST_MAC, PEER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"


def psn(index):
    return (FIRST_PSN + index) % c.PSN_SPACE


def index_of(number):
    return c.psn_distance(number, FIRST_PSN)


def plane_routes(plane):
    return f"link set dev p{plane} up\n" + "".join(
        f"neigh replace {address} lladdr {PEER_MAC} dev p{plane} nud permanent\n"
        f"route replace {address} dev p{plane} metric {plane}\n"
        for address in PEER_ADDRESS.values())


def plane_link(plane):
    return f"""link add name p{plane} address {HOST_MAC} mtu 4300 type veth \
            peer name far{plane} mtu 4300
        link set dev p{plane} addrgenmode none
        link set dev far{plane} addrgenmode none
        link set dev far{plane} up
        {plane_routes(plane)}"""


class Peer:
    def __init__(self):
        enter_new_namespace()
        ip_batch(f"""link add name ep mtu 4300 type dummy
            link set dev ep addrgenmode none
            link set dev ep up
            address add {HOST_ADDRESS[6]} dev ep
            address add {HOST_ADDRESS[4]} dev ep
            {plane_link(1)}{plane_link(2)}""")
        shell(f"rdma link add {DEVICE} type mrc netdev ep; mrcctl plane add {DEVICE} 1 netdev p1")
        ip_batch(f"route add {USID}/32 via {PEER_ADDRESS[6]} dev p1 onlink")
        shell(f"""mrcctl format set {DEVICE} 1 mode udp slots 16
            mrcctl profile set {DEVICE} 1 mode explicit format 1 ev 1/0xc001""")
        self.ports = {plane: packet_socket(f"far{plane}") for plane in (1, 2)}
        # Packets that are sent from one CPU are received in order. The puppet inherits this.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        self.host = Host(DEVICE, MEMORY_SIZE)
        self.gids = {version: self.host.gid_index(HOST_ADDRESS[version]) for version in (6, 4)}
        self.log = deque(maxlen=16)
        self.fences = {}

    def close(self):
        self.host.close()
        shell(f"rdma link delete {DEVICE}")

    def explain(self):
        """The last packets either way."""
        for direction, raw in self.log:
            try:
                yield f"{direction} {c.Decoded(raw)}"
            except (ValueError, IndexError):
                yield f"{direction} {raw.hex()}"

    def connect(self, version=6, state=State.RTS, **settings):
        """Starts a case, with a new QP and zeroed memory."""
        self.version = version
        self.host.create_qp(**settings)
        self.host.memory[:] = bytes(MEMORY_SIZE)
        for port in self.ports.values():
            with contextlib.suppress(BlockingIOError):
                while port.recv(1, socket.MSG_DONTWAIT):
                    pass
        self.log.clear()
        self.host.connect(self.gids[version], PEER_ADDRESS[version], QPN, FIRST_PSN, state)
        return self.host

    @contextlib.contextmanager
    def counting(self, **growth):
        """Asserts by how much counters grow in a block."""
        before = {name: self.host.counter(name) for name in growth}
        yield
        same({name: self.host.counter(name) - before[name] for name in growth}, growth, "growth")

    @contextlib.contextmanager
    def srv6_route(self, options=""):
        """The QPs that connect in this block answer by SRv6."""
        shell(f"mrcctl route set {DEVICE} {PEER_ADDRESS[6]} profile 1 template {USID} {options}")
        try:
            yield
        finally:
            shell(f"mrcctl route delete {DEVICE} {PEER_ADDRESS[6]}")

    def memory_is(self, contents):
        """Asserts that there are these bytes at these offsets, and zeros elsewhere."""
        expected = bytearray(MEMORY_SIZE)
        for offset, data in contents.items():
            expected[offset:offset + len(data)] = data
        assert self.host.memory[:] == expected, "the memory is not as expected"

    # Making packets.

    def packet(self, opcode, *headers, payload=b"", ev=EV, dscp=DSCP.control, ecn=c.NOT_ECT,
               source=None, udp=None, **bth):
        ends = dict(src=(source or PEER_ADDRESS[self.version]).packed,
                    dst=HOST_ADDRESS[self.version].packed, dscp=dscp, ecn=ecn)
        ip = c.IPv6(label=ev >> 16, **ends) if self.version == 6 else c.IPv4(**ends)
        return c.encode(ip, c.UDP(sport=ev & 0xFFFF, **udp or {}),
                        c.BTH(opcode=opcode, **{"dqp": self.host.qpn} | bth), *headers,
                        payload=payload)

    def data(self, opcode, index, *headers, payload=b"", imm=None, stamp=None, meth=None,
             **options):
        """A packet that takes a PSN; unless told otherwise, it asks for an answer."""
        headers = [meth or c.METH(msn=(index + 1) % 0x10000), *[stamp] * bool(stamp), *headers]
        if imm is not None:
            headers.append(c.ImmDt(value=imm))
        defaults = dict(psn=psn(index), ar=1, ts=int(bool(stamp)), dscp=DSCP.trimmable, ecn=c.ECT0,
                        rsp=int(opcode in c.RESPONSES))
        return self.packet(opcode, *headers, payload=payload, **defaults | options)

    def write(self, index, data=b"data", offset=0, opcode=None, imm=None, dmalen=None, rkey=None,
              **options):
        """A WRITE packet; unless told otherwise, a whole message."""
        reth = c.RETH(va=(IOVA + offset) % 2**64, rkey=rkey or self.host.keys["good"],
                      dmalen=len(data) if dmalen is None else dmalen)
        return self.data(opcode or (c.ONLY if imm is None else c.ONLY_IMM), index, reth,
                         payload=data, imm=imm, **options)

    def piece(self, opcode, index, data=b"data", offset=0, length=None, **options):
        """A packet of a SEND or a READ response; unless told otherwise, its message ends there."""
        oeth = c.OETH(offset=offset, length=offset + len(data) if length is None else length)
        return self.data(opcode, index, oeth, payload=data, **options)

    def _pieces(self, opcodes, index, data, imm=None, **options):
        first, middle, last, only = opcodes
        pmtu = self.host.settings["pmtu"]
        *offsets, tail = range(0, len(data) or 1, pmtu)
        return [*(self.piece(middle if offset else first, index + offset // pmtu,
                             data[offset:offset + pmtu], offset, len(data), **options)
                  for offset in offsets),
                self.piece((last if tail else only) + (imm is not None), index + len(offsets),
                           data[tail:], tail, imm=imm, **options)]

    def send_message(self, index, data=b"data", **options):
        """The packets of a SEND."""
        return self._pieces((c.SEND_FIRST, c.SEND_MIDDLE, c.SEND_LAST, c.SEND_ONLY), index, data,
                            **options)

    def read_response(self, index, data=b"data", **options):
        """Its packets."""
        return self._pieces(c.READ_RESPONSES, index, data, **options)

    def read(self, index, length=4, offset=0, rkey=None, **options):
        reth = c.RETH(va=IOVA + offset, rkey=rkey or self.host.keys["full"], dmalen=length)
        return self.data(c.READ_REQUEST, index, reth, **options)

    def atomic(self, index, swap_add=1, compare=None, offset=0, rkey=None, dmalen=8, **options):
        """A Fetch and Add, unless it has something to compare with."""
        reth = c.RETH(va=IOVA + offset, rkey=rkey or self.host.keys["full"], dmalen=dmalen)
        return self.data(c.FETCH_ADD if compare is None else c.CMP_SWAP, index, reth,
                         c.Operands(swap_add=swap_add, compare=compare or 0), **options)

    def atomic_response(self, index, original=1, **options):
        return self.data(c.ATOMIC_RESPONSE, index, c.Original(value=original), **options)

    def datagram(self, number, data=b"data", imm=None, qkey=QKEY, qpn=None, **options):
        headers = [c.DETH(qkey=qkey, sqp=QPN, dqp=qpn or self.host.qpn, id=number % 2**64),
                   *[c.ImmDt(value=imm)] * (imm is not None)]
        return self.packet(c.DATAGRAM + (imm is not None), *headers, payload=data,
                           **dict(dqp=c.DATAGRAM_QPN, dscp=DSCP.no_trim) | options)

    def datagram_ack(self, number, **options):
        return self.packet(c.DATAGRAM_ACK, c.Acked(id=number), **dict(dqp=c.DATAGRAM_QPN) | options)

    def probe(self, probe_id=1, stamp=None, vendor=0, **options):
        peth = c.PETH(probe_id=probe_id, spdcid=QPN & 0xFFFF, dpdcid=self.host.qpn & 0xFFFF,
                      vendor=vendor, **stamp.fields if stamp else {})
        return self.packet(c.PROBE, peth, **dict(dscp=DSCP.trimmable, ecn=c.ECT0) | options)

    def endpoint_request(self, request_id, erth, **options):
        return self.packet(c.ENDPOINT_REQUEST, erth, dqp=c.ENDPOINT_QPN, psn=request_id, **options)

    def ack(self, index, msn, syndrome=c.ACKED, **options):
        return self.packet(c.ACK, c.AETH(syndrome=syndrome, msn=msn), psn=psn(index), **options)

    def _echo(self, request):
        return dict(entropy=request.ev, spdcid=self.host.qpn & 0xFFFF, dpdcid=QPN & 0xFFFF)

    def sack(self, trigger, arrived, **seth):
        """Answers data or a probe. arrived maps the index of each packet to its nominal size."""
        cack = next(index for index in range(len(arrived) + 1) if index not in arrived) - 1
        base = max(cack, max(arrived, default=0) - 63) if trigger.meth else cack
        offset = index_of(trigger.psn) - cack if trigger.meth else trigger.peth.probe_id
        bitmap = sum(1 << bit for bit in range(64) if base + bit in arrived or base + bit == cack)
        header = c.SETH(**dict(pr=int(not trigger.meth), ack_offset=c.signed16(offset),
                               cack_psn=psn(cack), sack_offset=base - cack, bitmap=bitmap)
                        | self._echo(trigger) | seth)
        state = c.CCState(timestamp=trigger.stamp.timestamp if trigger.stamp else 0,
                          ooo_count=len(arrived) - cack - 1,
                          rcvd_bytes=-(-sum(arrived.values()) // 256))
        return self.packet(c.SACK, header, state, psn=0 if header.pr else psn(cack),
                           rtx=trigger.bth.rtx, rsp=trigger.bth.rsp)

    def nack(self, data, reason, **neth):
        header = c.NETH(reason=reason, nack_psn=data.psn, **self._echo(data), **neth,
                        timestamp=data.stamp.timestamp if data.stamp else 0)
        length = data.udp.length if reason in (c.TRIMMED, c.TRIMMED_LASTHOP) else None
        return self.packet(c.NACK, header, psn=data.psn, rtx=data.bth.rtx, rsp=data.bth.rsp,
                           udp=dict(length=length))

    # Sending and receiving them.

    def send(self, *packets, plane=1):
        macs = bytes.fromhex((HOST_MAC + PEER_MAC).replace(":", ""))
        for raw in packets:
            self.log.append(("sent", raw))
            self.ports[plane].send(macs + ETHERTYPE[self.version] + raw)

    def _read(self, end):
        """The next MRC packet's plane and bytes."""
        while True:
            ready, _, _ = select.select(self.ports.values(), [], [], max(end - time.monotonic(), 0))
            assert ready and time.monotonic() < end, "gave up waiting for a packet"
            plane = 1 if self.ports[1] in ready else 2
            frame = self.ports[plane].recv(8192)
            if frame[12:14] == ETHERTYPE[6] and frame[20] == c.PROTO_IPV6:
                frame = frame[:14] + frame[14 + c.IPv6.size:]
            raw = mrc_packet_of(frame)
            # The last case's QP may have used the other IP version.
            if raw and raw[0] >> 4 == self.version:
                return plane, raw

    def _decode(self, plane, raw):
        self.log.append(("got ", raw))
        packet = c.Decoded(raw)
        packet.plane = plane
        strict.check(packet, self.host.settings["pmtu"])
        strict.check_class(packet, self.host.settings["trim_nack"])
        same(packet.ip.src, HOST_ADDRESS[self.version].packed, "the source address")
        if not self.host.settings["rc"] and not self.host.settings["ud"]:
            strict.check_pure(packet)
        if self.host.settings["mpr"]:
            assert not (packet.peth and packet.peth.vendor), "a window that was set is to grow"
            assert not (packet.seth and packet.seth.grown_mpr), "a window that was set has grown"
        if not (packet.erth or packet.eeth or packet.deth or packet.acked):
            same(packet.bth.dqp, QPN, "the destination QP")
        return packet

    def receive(self, wanted=lambda packet: not packet.erth):
        """Waits for a packet, passing over others. All of them get the strict check."""
        end = time.monotonic() + DEADLINE
        while not wanted(packet := self._decode(*self._read(end))):
            pass
        return packet

    def exchange(self, *packets):
        """Sends packets, and returns all that come until the driver has dealt with them.

        An EV probe follows them as a fence, so silence is proved without a wait.
        """
        if self.version not in self.fences:
            self.fences[self.version] = self.endpoint_request(FENCE_ID, c.ERTH(op=c.EV_PROBE))
        self.send(*packets, self.fences[self.version])
        self.log.pop()
        answers, end = [], time.monotonic() + DEADLINE
        while True:
            plane, raw = self._read(end)
            bth = raw[c.ip_size(raw) + c.UDP.size:][:c.BTH.size]
            if bth[0] == c.ENDPOINT_RESPONSE and int.from_bytes(bth[9:], "big") == FENCE_ID:
                return answers
            if not (packet := self._decode(plane, raw)).erth:
                answers.append(packet)

    def answers(self, raw, *opcodes):
        """Sends a packet that must draw exactly these, and returns them in this order."""
        answers = self.exchange(raw)
        same(sorted(hex(packet.opcode) for packet in answers), sorted(map(hex, opcodes)),
             "the list of answers")
        return sorted(answers, key=lambda packet: opcodes.index(packet.opcode))
