# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Those who compete for speed: their links, and one run of perftest or iperf3 on each."""
import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from .. import LabError
from . import Row, ipv4_gid, shell, wait_until

MTU = 4200
# A new one for each run, since a server that was killed may be slow to free its own.
PORTS = itertools.count(18515)
RUN_TIMEOUT = 120
SUBNETS = {"rxe": 8, "mrc": 9, "siw": 10, "tcp": 11}
IN_TCP_NAMESPACE = ["ip", "netns", "exec", "tcp"]


@dataclass(frozen=True)
class Contender:
    title: str
    driver: str
    qp_type: str = "rc"

    @property
    def netdev(self) -> str:
        """The one that its data leaves by. The stack takes siw's local TCP over lo."""
        return "lo" if self.driver == "siw" else f"{self.driver}-v0"

    @property
    def server_address(self) -> str:
        return f"10.{SUBNETS[self.driver]}.0.2"


CONTENDERS = {
    "rxe": Contender("rxe", "rxe"), "siw": Contender("siw", "siw"), "tcp": Contender("TCP", "tcp"),
    "rc": Contender("mrc, RC QP", "mrc"), "mrc": Contender("mrc, MRC QP", "mrc", "mrc"),
}


def set_up(siw_module: Path) -> None:
    """rxe and siw work only in the initial namespace, so both ends of each RDMA link are there."""
    shell(f"""
        mrc-fabric wire --fabric none
        modprobe -a rdma_rxe rdma_ucm libcrc32c
        insmod {siw_module}
        echo "driver siw" >/etc/libibverbs.d/siw.driver
        ip link set dev lo mtu {MTU}
        ip netns add tcp
        ip link add name tcp-v0 mtu {MTU} up type veth peer name tcp-v1 mtu {MTU} netns tcp
        ip address add 10.{SUBNETS["tcp"]}.0.1/24 dev tcp-v0
        ip -n tcp address add 10.{SUBNETS["tcp"]}.0.2/24 dev tcp-v1
        ip -n tcp link set dev tcp-v1 up
        ethtool -K tcp-v0 tso off gso off""")
    for driver in ("rxe", "siw", "mrc"):
        shell(f"""
            ip link add name {driver}-v0 mtu {MTU} type veth peer name {driver}-v1 mtu {MTU}
            for end in 0 1; do
                echo 1 >/proc/sys/net/ipv4/conf/{driver}-v$end/accept_local
                ip address add 10.{SUBNETS[driver]}.0.$((end + 1))/24 dev {driver}-v$end
                ip link set dev {driver}-v$end up
                rdma link add {driver}$end type {driver} netdev {driver}-v$end
            done""")


def tear_down() -> None:
    for driver in ("rxe", "siw", "mrc"):
        shell(f"rdma link delete {driver}0; rdma link delete {driver}1; "
              f"ip link delete dev {driver}-v0")
    shell("ip netns delete tcp")


@contextmanager
def impaired(contender: Contender, netem: str) -> Iterator[None]:
    """Puts netem on both directions of the contender's link, unless it is empty."""
    ends = [f"tc qdisc {{}} dev {contender.netdev} root"]
    if contender.driver != "siw":
        namespace = "-n tcp" if contender.driver == "tcp" else ""
        ends.append(f"tc {namespace} qdisc {{}} dev {contender.driver}-v1 root")
    if netem:
        shell(";".join(f"{end.format('add')} netem limit 100000 {netem}" for end in ends))
    yield
    if netem:
        shell(";".join(end.format("delete") for end in ends))


def bytes_sent(contender: Contender) -> int:
    return int(Path(f"/sys/class/net/{contender.netdev}/statistics/tx_bytes").read_text())


def cpu_seconds() -> tuple[float, float]:
    """What all CPUs have spent in the kernel, and in the kernel and in programs together."""
    user, nice, system, _, _, irq, softirq = (
        int(ticks) / os.sysconf("SC_CLK_TCK")
        for ticks in Path("/proc/stat").read_text().split(maxsplit=8)[1:8])
    return system + irq + softirq, user + nice + system + irq + softirq


def await_traffic(contender: Contender, amount: int) -> None:
    start = bytes_sent(contender)
    wait_until(lambda: bytes_sent(contender) > start + amount, f"{contender.title} to send")


def cpu_cost(contender: Contender) -> Row:
    """Nanoseconds for each byte on the link, over one second in the middle of a run."""
    await_traffic(contender, 8 << 20)
    sent, spent = bytes_sent(contender), cpu_seconds()
    time.sleep(1)
    sent = bytes_sent(contender) - sent
    kernel, total = ((now - then) * 1e9 / sent for now, then in zip(cpu_seconds(), spent))
    return {"kernel_ns_per_byte": kernel, "cpu_ns_per_byte": total}


def is_listening(server: int, port: int) -> bool:
    tables = "".join(Path(f"/proc/{server}/net/{name}").read_text() for name in ("tcp", "tcp6"))
    return bool(re.search(rf":{port:04X} \w+:0000 0A", tables))


def commands(contender: Contender, perftest: list[str], port: int) -> tuple[list[str], list[str]]:
    """The client's and the server's."""
    if contender.driver == "tcp":
        seconds = perftest[perftest.index("-D") + 1]
        return (["iperf3", "-p", str(port), "-c", contender.server_address, "-t", seconds, "-J"],
                [*IN_TCP_NAMESPACE, "iperf3", "-p", str(port), "-s", "-1"])
    client, server = ([*perftest, "-p", str(port), "-d", f"{contender.driver}{end}"]
                      for end in (0, 1))
    if contender.driver == "siw":
        return [*client, "-R", contender.server_address], [*server, "-R"]
    return ([*client, "-x", str(ipv4_gid(client[-1])), "127.0.0.1"],
            [*server, "-x", str(ipv4_gid(server[-1]))])


@contextmanager
def started(command: list[str], contender: Contender,
            output: IO[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, env=os.environ | {"MRC_QP_TYPE": contender.qp_type},
                          stdout=output) as process:
        try:
            yield process
        finally:
            process.kill()


def run(contender: Contender, perftest: list[str], watch: Callable[[Contender], Row]) -> Row | None:
    """What was measured and seen, or None if it failed. TCP runs iperf3 for as long instead."""
    port = next(PORTS)
    client, server = commands(contender, perftest, port)
    # With many QPs perftest says more than a pipe holds, before it sends anything.
    with TemporaryFile("w+") as output, open(os.devnull, "w") as nowhere:
        try:
            with started(server, contender, nowhere) as far:
                wait_until(lambda: is_listening(far.pid, port), "the server")
                with started(client, contender, output) as near:
                    seen = watch(contender)
                    near.wait(RUN_TIMEOUT)
        except (LabError, subprocess.TimeoutExpired) as error:
            print(f"bench: {error}", file=sys.stderr)
            return None
        output.seek(0)
        result = parse(output.read())
    return result and result | seen


def parse(output: str) -> Row | None:
    if output.startswith("{"):
        received = json.loads(output)["end"].get("sum_received")
        return {"gbps": received["bits_per_second"] / 1e9} if received else None
    if not (line := re.search(r"^ *\d+ +\d+ +[\d.]+\s.*", output, re.MULTILINE)):
        return None
    size, iterations, *rest = map(float, line[0].split())
    if "t_typical" in output:
        return {"median_us": rest[2], "p99_us": rest[5]}
    # The bandwidth is in MiB/s. --report_gbits would leave it only two digits.
    return {"gbps": rest[1] * 1048576 * 8 / 1e9, "per_second": rest[1] * 1048576 / size,
            "messages": iterations}
