#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
"""Captures transfers between two real devices at both hosts, and audits every packet.

Only switches are impaired, so a host's capture has all that it sent, in that order.
The audited programs only write, so their captures must hold nothing of the extension.
"""
import contextlib
import json
import random
import socket
import subprocess
from collections import Counter
from ipaddress import ip_address

import codec as c
import strict
import tap
from audit import PLACEMENT_BUDGET, Audit, Message
from host import FULL_RC, IOVA, Host, Opcode, State, Status
from network import frames_missed, inside, ip_batch, mrc_packet_of, packet_socket, shell
from tap import same, wait_until

PMTU = 1024
MEMORY_SIZE = 512 << 10
FIRST_PSN = c.PSN_SPACE - 20
ODD_SIZES = (0, 1, 2, 3, PMTU - 1, PMTU, PMTU + 1, 2 * PMTU, 5 * PMTU + 2)
LEAVES = ("p1l0", "p2l0")
SPINES = ("p1s0", "p1s1", "p2s0", "p2s1")
QKEY = 0x11223344

suite = tap.Suite()
last_audited = []


def fabric(*commands):
    shell("\n".join(f"mrc-fabric {command}" for command in commands))


def lab_setting(name):
    with open("/run/mrc-lab/env") as file:
        return dict(word.split("=", 1) for word in file.read().split() if "=" in word)[name]


def pin_next_hops():
    """A packet that waits for a lost ARP or ND reply would be captured after its own resend."""
    for plane, leaf in enumerate(LEAVES, start=1):
        addresses = json.loads(subprocess.check_output(["ip", "-n", leaf, "-json", "address"]))
        for port in addresses:
            if port["ifname"] in ("h0", "h1"):
                with inside(port["ifname"]):
                    ip_batch(f"neigh replace {port['addr_info'][0]['local']} "
                             f"lladdr {port['address']} dev p{plane} nud permanent")


def captured(port):
    """Yields each MRC packet, and whether it was leaving."""
    same(frames_missed(port), 0, "the number of frames that the capture missed")
    with contextlib.suppress(BlockingIOError):
        while True:
            frame, (_, _, direction, *_) = port.recvfrom(8192, socket.MSG_DONTWAIT)
            if raw := mrc_packet_of(frame):
                yield c.Decoded(raw), direction == socket.PACKET_OUTGOING


class Pair(contextlib.ExitStack):
    """A QP from host 0 to host 1, and a capture at each."""

    def __init__(self, **settings):
        super().__init__()
        self.hosts, self.ports = [], []
        for number in (0, 1):
            with inside(f"h{number}"):
                self.ports.append(self.enter_context(packet_socket()))
                self.hosts.append(Host(f"mrc{number}", MEMORY_SIZE))
            self.callback(self.hosts[-1].close)
            self.hosts[-1].create_qp(pmtu=PMTU, timeout=16, retry_exp=25, **settings)
        for own, other in (0, 1), (1, 0):
            self.hosts[own].connect(int(lab_setting(f"MRC_GID_{own}")),
                                    ip_address(lab_setting(f"MRC_ADDR_{other}")),
                                    self.hosts[other].qpn, FIRST_PSN)
        self.requester, self.responder = self.hosts
        self.requester.memory[:] = random.Random(0).randbytes(MEMORY_SIZE)


class Transfer(Pair):
    """Of WRITEs alone."""

    def __init__(self, **settings):
        super().__init__(**settings)
        self.messages, self.used, self.rc = [], 0, settings.get("rc", False)
        self.responder.post_receives(32)

    def post(self, *sizes):
        """Every other message has an immediate."""
        for size in sizes:
            imm = 0xC0DE0000 + len(self.messages) if len(self.messages) % 2 else None
            data = self.requester.memory[self.used:self.used + size]
            self.messages.append(Message(IOVA + self.used, data, imm))
            self.requester.post_write(self.used, size, IOVA + self.used,
                                      self.responder.keys["good"], imm)
            self.used += size

    def finish(self):
        immediates = [message.imm for message in self.messages if message.imm is not None]
        self.requester.expect(State.RTS, [Status.SUCCESS] * len(self.messages))
        self.responder.expect(State.RTS, [Status.SUCCESS] * len(immediates))
        same([done.imm for done in self.responder.completions], immediates)
        assert self.responder.memory[:] == \
            self.requester.memory[:self.used].ljust(MEMORY_SIZE, b"\0"), "the data differs"

    def audit(self, *must_show):
        self.finish()
        # Or their probes and port status updates would go on filling the captures.
        for host in self.hosts:
            host.close()
        audit = Audit(self.messages, PMTU, FIRST_PSN, self.responder.keys["good"],
                      self.requester.qpn, self.responder.qpn, self.rc)
        for host, port in zip(("requester", "responder"), self.ports):
            for packet, leaving in captured(port):
                last_audited[:] = [packet]
                (audit.leaving if leaving else audit.arriving)(host, packet)
        print("#", ", ".join(f"{count} {what}" for what, count in audit.seen.items() if count))
        same(audit.seen["writes"], len(audit.expected), "the number of first transmissions")
        for what in ("ACKs", "resends", *must_show):
            assert audit.seen[what], f"the capture has no {what}"


@suite.each(("IPv6, MRC QP", "", False), ("IPv4, RC QP", "--ipv4", True))
def lossy(_, name, family, rc):
    """{0}: every packet is pure MRC, and right through loss, silence and a plane's failure"""
    impair = [f"degrade {leaf} --loss 15 --duplicate 5 --delay 2ms --jitter 2ms" for leaf in LEAVES]
    fabric(f"wire --leaves 1 --spines 1 {family}", *impair)
    pin_next_hops()
    with Transfer(rc=rc) as transfer:
        transfer.post(*ODD_SIZES, 100 * PMTU + 7)
        transfer.finish()

        # With nothing answered the requester has to probe.
        fabric(*(f"blackhole {leaf}" for leaf in LEAVES))
        probes = transfer.requester.counter("tx_probes")
        transfer.post(3 * PMTU)
        wait_until(lambda: transfer.requester.counter("tx_probes") > probes, "a probe")
        fabric(impair[0], "cut h1-p2l0")
        wait_until(lambda: transfer.requester.counter("peer_plane_changes"), "a port status update")
        wait_until(lambda: transfer.responder.counter("rx_endpoint"), "its response")
        transfer.post(20 * PMTU)
        transfer.audit("exact bitmaps with holes", "probes", "port status updates",
                       "endpoint responses")


@suite.case
def long_wait(_):
    """an RC QP's SACKs are right while it places all that has waited behind one hole"""
    fabric("wire --planes 1 --leaves 1 --spines 1")
    with Transfer(rc=True) as transfer:
        # The PSN is the last 24 bits of the BTH, which follows the UDP header.
        shell("ip netns exec p1l0 nft 'table inet hole { chain c { type filter hook forward "
              f"priority 0; udp dport 4791 @th,136,24 {FIRST_PSN} drop; }}; }}'")
        transfer.post(3 * PLACEMENT_BUDGET * PMTU)
        wait_until(lambda: transfer.responder.counter("rx_held") > 2 * PLACEMENT_BUDGET,
                   "packets behind the hole")
        shell("ip netns exec p1l0 nft delete table inet hole")
        transfer.audit("pauses in placing")


@suite.each(("IPv6, trimming by a spine", "", "p1s0", "trim NACKs"),
            ("IPv4, trimming by the last switch", "--ipv4", "p1l1", "last-hop trim NACKs"))
def trimming(_, name, family, switch, nacks):
    """{0}: every packet is right through trims and ECN marks"""
    fabric(f"wire --planes 1 --spines 1 --rate 10gbit --queue 2 --trim {family}",
           f"degrade {switch} --rate 500kbit")
    with Transfer() as transfer:
        transfer.post(40 * PMTU + 1, 20 * PMTU)
        transfer.audit(nacks, "ECN echoes")


def send_and_read(pair, size):
    """Has host 0 send its first bytes, and read them back to the place after them."""
    requester, responder = pair.hosts
    responder.post_receive(0, size)
    requester.post_send(0, size)
    requester.post(Opcode.READ, size, size, IOVA, responder.keys["full"])
    requester.expect(State.RTS, [Status.SUCCESS] * 2)
    responder.expect(State.RTS, [Status.SUCCESS])
    assert requester.memory[:size] == responder.memory[:size] == requester.memory[size:2 * size]


def send_datagrams(pair, count):
    """Each has its number as its immediate."""
    for number in range(count):
        pair.responder.post_receive(0, 100)
        pair.requester.post_send(0, 4, number, rkey=QKEY)
    for host in pair.hosts:
        host.expect(State.RTS, [Status.SUCCESS] * count)
    same(sorted(done.imm for done in pair.responder.completions), list(range(count)))


def checked_departures(pair):
    """Ends the QPs, and returns all that the hosts sent, after the strict check."""
    for host in pair.hosts:
        host.close()
    packets = [packet for port in pair.ports for packet, leaving in captured(port) if leaving]
    for packet in packets:
        last_audited[:] = [packet]
        strict.check(packet, PMTU)
        strict.check_class(packet, trimmable=True)
    return packets


@suite.each(("IPv6", ""), ("IPv4", "--ipv4"))
def spraying(_, name, family):
    """{0}: a SEND, a READ's response and datagrams each cross every spine of every plane"""
    fabric(f"wire {family}")
    with contextlib.ExitStack() as stack:
        ports = {}
        for spine in SPINES:
            with inside(spine):
                ports[spine] = stack.enter_context(packet_socket())
        with Pair(**FULL_RC) as pair:
            send_and_read(pair, 128 * PMTU)
            checked_departures(pair)
        with Pair(ud=True, qkey=QKEY) as pair:
            send_datagrams(pair, 64)
            checked_departures(pair)
        crossed = {spine: Counter(packet.opcode for packet, leaving in captured(port)
                                  if not leaving and not packet.bth.rtx)
                   for spine, port in ports.items()}
    for what, opcodes in (("SEND", c.SENDS), ("response", c.RESPONSES), ("datagram", c.DATAGRAMS)):
        counts = {spine: sum(crossed[spine][opcode] for opcode in opcodes) for spine in SPINES}
        print(f"# {what} packets: {counts}")
        assert all(counts.values()), f"a spine carried no {what} packet"


@suite.case
def trimmed_extension(_):
    """a SEND and a READ's response are trimmed, NACKed on their own channels, and resent"""
    fabric("wire --planes 1 --spines 1 --rate 10gbit --queue 2 --trim",
           "degrade p1s0 --rate 1mbit")
    with Pair(**FULL_RC) as pair:
        send_and_read(pair, 30 * PMTU + 1)
        packets = checked_departures(pair)
    for channel in (0, 1):
        nacked = {packet.psn for packet in packets if packet.bth.rsp == channel and packet.neth
                  and packet.neth.reason == c.TRIMMED}
        resent = {packet.psn for packet in packets if packet.bth.rsp == channel and packet.meth
                  and packet.bth.rtx}
        assert nacked and nacked <= resent, f"channel {channel}: NACKed {nacked}, resent {resent}"


tap.require_lab()
tap.run([suite], None, lambda: map(repr, last_audited))
