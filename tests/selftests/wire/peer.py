# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A scripted MRC endpoint, joined to a real device in a network namespace of its own.

    device "wire" on the dummy "ep"            this script
                        plane 1: p1 ---- far1: packet socket
                        plane 2: p2 ---- far2: packet socket, in the cases that add it

Packets are numbered by index from FIRST_PSN, in both directions, so every case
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
                yield f"{direction} {c.Datagram(raw)}"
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

    def write(self, index, data=b"data", offset=0, opcode=None, imm=None, dmalen=None, rkey=None,
              stamp=None, meth=None, **options):
        """A WRITE packet; unless told otherwise, a whole message that asks for an answer."""
        headers = [meth or c.METH(msn=(index + 1) % 0x10000), *[stamp] * bool(stamp),
                   c.RETH(va=(IOVA + offset) % 2**64, rkey=rkey or self.host.keys["good"],
                          dmalen=len(data) if dmalen is None else dmalen)]
        if imm is not None:
            headers.append(c.ImmDt(value=imm))
        defaults = dict(psn=psn(index), ar=1, ts=int(bool(stamp)), dscp=DSCP.trimmable, ecn=c.ECT0)
        return self.packet(opcode or (c.ONLY if imm is None else c.ONLY_IMM), *headers,
                           payload=data, **defaults | options)

    def probe(self, probe_id=1, stamp=None, **options):
        peth = c.PETH(probe_id=probe_id, spdcid=QPN & 0xFFFF, dpdcid=self.host.qpn & 0xFFFF,
                      **stamp.fields if stamp else {})
        return self.packet(c.PROBE, peth, **dict(dscp=DSCP.trimmable, ecn=c.ECT0) | options)

    def endpoint_request(self, request_id, erth, **options):
        return self.packet(c.ENDPOINT_REQUEST, erth, dqp=c.ENDPOINT_QPN, psn=request_id, **options)

    def ack(self, index, msn, syndrome=c.ACKED, **options):
        return self.packet(c.ACK, c.AETH(syndrome=syndrome, msn=msn), psn=psn(index), **options)

    def _echo(self, request):
        return dict(entropy=request.ev, spdcid=self.host.qpn & 0xFFFF, dpdcid=QPN & 0xFFFF)

    def sack(self, trigger, arrived, **seth):
        """Answers a WRITE or probe. arrived maps the index of each packet to its nominal size."""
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
                           rtx=trigger.bth.rtx)

    def nack(self, write, reason):
        neth = c.NETH(reason=reason, nack_psn=write.psn, **self._echo(write),
                      timestamp=write.stamp.timestamp if write.stamp else 0)
        length = write.udp.length if reason in (c.TRIMMED, c.TRIMMED_LASTHOP) else None
        return self.packet(c.NACK, neth, psn=write.psn, rtx=write.bth.rtx, udp=dict(length=length))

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
        packet = c.Datagram(raw)
        packet.plane = plane
        strict.check(packet, self.host.settings["pmtu"])
        strict.check_class(packet, self.host.settings["trim_nack"])
        same(packet.ip.src, HOST_ADDRESS[self.version].packed, "the source address")
        if not packet.erth and not packet.eeth:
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
