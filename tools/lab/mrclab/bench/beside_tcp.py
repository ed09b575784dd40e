# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One mrc flow and one TCP flow through the same bottleneck."""
import json
import subprocess
import time
from dataclasses import dataclass

from .. import LabError
from . import is_listening, shell, wait_until
from .experiments import OVERHEAD
from .fabric import Flow
from .figure import Figure

RATE = 40_000_000
RTT_MS = 20
BDP_BYTES = RATE // 8 * RTT_MS // 1000
# More than the deepest queue holds, so that only congestion control limits the flow.
MESSAGES = ["--size", "64K", "--depth", "128"]
TCP_PORT = 5201
# Ordinary Ethernet's MTU, and the path MTU that fits it.
MTU, PAYLOAD = 1500, 1024
# A full segment's frame, and its Ethernet, IPv4 and TCP headers with timestamps.
TCP_FRAME, TCP_OVERHEAD = MTU + 14, 14 + 20 + 32
# Each order of starting has a sender, the host after it and a bottleneck to itself.
MRC_FIRST, TCP_FIRST = 0, 2


class TcpFlow:
    """iperf3 with cubic, until it is stopped. The server is ready before start()."""

    def __init__(self, sender: int) -> None:
        self.sender = sender
        self.server = subprocess.Popen(
            ["ip", "netns", "exec", f"h{sender + 1}", "iperf3", "-s", "-1", "-p", str(TCP_PORT),
             "-J", "-i", "0.1"], stdout=subprocess.PIPE)
        wait_until(lambda: is_listening(self.server.pid, TCP_PORT), "iperf3")

    def start(self) -> None:
        self.client = subprocess.Popen(
            ["ip", "netns", "exec", f"h{self.sender}", "iperf3", "-c", f"10.1.0.{self.sender + 2}",
             "-p", str(TCP_PORT), "-C", "cubic", "-t", "600"],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def stop(self, seconds: float) -> float:
        """The rate at which the server read in the last so many seconds."""
        if self.client.poll() is not None:
            raise LabError("iperf3 has failed")
        self.server.terminate()
        report, _ = json.JSONDecoder().raw_decode(self.server.communicate()[0].decode())
        self.client.kill()
        self.client.wait()
        samples = [interval["sum"] for interval in report["intervals"]]
        recent = [sample for sample in samples if sample["start"] >= samples[-1]["end"] - seconds]
        return float(8 * sum(sample["bytes"] for sample in recent) / seconds)


@dataclass(frozen=True)
class Contest:
    qdisc: str
    at_sender: bool = False
    least_mrc: float | None = None
    least_tcp: float | None = None
    # The first flow runs alone for a quarter of this. The second then gets half of it to settle.
    seconds: int = 16

    def wire(self) -> None:
        """All hosts are on one switch, which adds the delay. The other ports never fill."""
        shell(f"""
            mrc-fabric wire --ipv4 --planes 1 --leaves 1 --spines 1 --hosts 4 \\
                --mtu {MTU} --rate 10gbit --queue 10000
            mrc-fabric degrade p1l0 --delay {RTT_MS // 2}ms""")
        for sender in (MRC_FIRST, TCP_FIRST):
            node, dev, parent = ((f"h{sender}", "p1", "root") if self.at_sender
                                 else ("p1l0", f"h{sender + 1}", "parent 1:"))
            shell(f"""
                tc -n {node} qdisc replace dev {dev} {parent} handle 4: \\
                    tbf rate {RATE}bit burst {2 * TCP_FRAME + RATE // 8000} limit 1
                tc -n {node} qdisc replace dev {dev} parent 4: {self.qdisc}""")

    def __call__(self) -> list[Figure]:
        def start_mrc(sender: int) -> Flow:
            return Flow("mrc", sender, sender + 1, 14, MESSAGES)

        self.wire()
        tcp = {sender: TcpFlow(sender) for sender in (MRC_FIRST, TCP_FIRST)}
        mrc = {MRC_FIRST: start_mrc(MRC_FIRST)}
        tcp[TCP_FIRST].start()
        time.sleep(self.seconds / 4)
        mrc[TCP_FIRST] = start_mrc(TCP_FIRST)
        tcp[MRC_FIRST].start()
        time.sleep(self.seconds / 2 + self.seconds)

        end = time.time()
        tcp_bps = {sender: flow.stop(self.seconds) for sender, flow in tcp.items()}
        for flow in mrc.values():
            flow.stop()
        figures = []
        for sender, order in ((MRC_FIRST, "mrc first"), (TCP_FIRST, "TCP first")):
            bps, error = mrc[sender].result(end - self.seconds, end)
            figures += [
                Figure(f"{order}: mrc", bps / RATE * (PAYLOAD + OVERHEAD) / PAYLOAD,
                       least=self.least_mrc),
                Figure(f"{order}: TCP",
                       tcp_bps[sender] / RATE * TCP_FRAME / (TCP_FRAME - TCP_OVERHEAD),
                       least=self.least_tcp)]
            if error:
                raise LabError(f"{order}: {error}")
        return figures


def tail_drop(bdps: int, seconds: int = Contest.seconds) -> Contest:
    return Contest(f"bfifo limit {bdps * BDP_BYTES}", least_mrc=0.2, least_tcp=0.2, seconds=seconds)
