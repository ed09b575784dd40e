# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fabric experiments, described once for the lab and for the simulator."""
import json
import subprocess
from dataclasses import dataclass

from .. import BUILD
from . import Row

PLANES = 2
MESSAGES = ["--size", "64K", "--depth", "32"]
WARM_UP_SECONDS = 2
# A full packet, and its Ethernet, IPv4, UDP, BTH, METH, TSETH, RETH and ICRC bytes.
PAYLOAD = 4096
OVERHEAD = 14 + 20 + 8 + 12 + 4 + 4 + 16 + 4


@dataclass(frozen=True)
class Experiment:
    title: str
    scenario: str = "flow"  # the simulator's name for it
    topology: str = "clos"
    megabits: int = 25  # of each link
    delay_us: int = 2000  # of each link
    options: tuple[str, ...] = ()  # that the lab and the simulator share
    sim_options: tuple[str, ...] = ()
    senders: int = 1
    fault: str = ""  # an mrc-fabric command, given as the warm-up ends
    seconds: int = 5
    least_share: float = 0
    least_jain: float = 0

    @property
    def fabric(self) -> list[str]:
        return ["--fabric", self.topology, "--ipv4", "--planes", str(PLANES),
                "--hosts", str(self.senders + 1), "--rate", f"{self.megabits}mbit",
                "--delay", f"{self.delay_us}us", *self.options]

    @property
    def flows(self) -> list[tuple[int, int]]:
        return [(0, 1)] if self.senders == 1 else [(n + 1, 0) for n in range(self.senders)]

    @property
    def ceiling_bps(self) -> float:
        return PLANES * self.megabits * 1e6 * PAYLOAD / (PAYLOAD + OVERHEAD)

    @property
    def rtt_seconds(self) -> float:
        return (8 if self.topology == "clos" else 2) * self.delay_us / 1e6

    @property
    def qp_timeout(self) -> int:
        """perftest's 67 ms, unless the round trip or a queue comes too close to that for rxe."""
        return 14 if self.rtt_seconds < 0.03 and self.senders == 1 else 17

    def simulate(self) -> Row:
        command = [str(BUILD / "bin/mrc-sim"), self.scenario, *self.fabric, *self.sim_options,
                   *MESSAGES, "--qp", "mrc", "--warmup", f"{WARM_UP_SECONDS}s",
                   "--duration", f"{self.seconds}s", "--json"]
        result: Row = json.loads(subprocess.check_output(command))
        return result


THREE_SENDERS = ("--senders", "3")
EXPERIMENTS = {
    "flow": Experiment("One flow"),
    "fill-fast": Experiment("200 Mb/s, 2 ms RTT", topology="pair", megabits=100, delay_us=1000,
                            least_share=0.85),
    "fill-slow": Experiment("20 Mb/s, 60 ms RTT", megabits=10, delay_us=7500, seconds=10,
                            least_share=0.85),
    # A path has four links.
    "loss-0.1": Experiment("0.1% loss", options=("--loss", "0.025")),
    "loss-1": Experiment("1% loss", options=("--loss", "0.25")),
    "incast": Experiment("3:1 incast", "incast", senders=3, sim_options=THREE_SENDERS,
                         least_jain=0.95),
    "incast-trim": Experiment("3:1 incast, trimming", "incast", senders=3, options=("--trim",),
                              sim_options=THREE_SENDERS, least_jain=0.95),
    "spine": Experiment("A spine goes silent", "silent-spine", fault="blackhole p1s0"),
    "plane-sender": Experiment("Sender's plane down", "plane-down", fault="cut h0-p1l0"),
    "plane-receiver": Experiment("Receiver's plane down", "plane-down", fault="cut h1-p1l1",
                                 sim_options=("--end", "receiver")),
}
