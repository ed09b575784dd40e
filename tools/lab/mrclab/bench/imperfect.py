# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Experiments on ordinary networks: shared with TCP, uneven, or with short queues."""
import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

from .. import LabError
from . import Row, ipv4_gid, shell
from .beside_tcp import Contest, tail_drop
from .experiments import OVERHEAD, PAYLOAD, WARM_UP_SECONDS
from .fabric import Flow
from .figure import Figure, count


def run_mrcperf(command: str) -> Row:
    """The report of a client on h0, whose server is on h1."""
    def on(host: int, words: str) -> list[str]:
        return ["ip", "netns", "exec", f"h{host}", "mrcperf", *words.split(), "-d", f"mrc{host}",
                "-x", str(ipv4_gid(f"mrc{host}")), "--quiet", "--json"]

    with subprocess.Popen(on(1, "server"), stdout=subprocess.DEVNULL) as server:
        client = subprocess.run(on(0, f"{command} 192.168.77.2 --timeout 14"),
                                stdout=subprocess.PIPE)
        server.kill()
    report: Row = json.loads(client.stdout)
    return report


def read_counters(device: str) -> dict[str, int]:
    counters: dict[str, int] = json.loads(shell(f"rdma -j statistic show link {device}/1"))[0]
    return counters


def resent(counters: dict[str, int], below: float) -> Figure:
    return Figure("resent", counters["tx_resent"] / counters["tx_data_packets"], "{:.2%}",
                  below=below)


def unequal_planes() -> list[Figure]:
    shell("mrc-fabric wire --ipv4 --rate 20mbit --delay 2ms; mrc-fabric degrade p2 --rate 5mbit")
    flow = Flow("mrc", 0, 1, 14)
    time.sleep(WARM_UP_SECONDS)
    start = time.time()
    time.sleep(8)
    end = time.time()
    flow.stop()
    bps, error = flow.result(start, end)
    if error:
        raise LabError(error)
    return [Figure("of their sum", bps / 25e6 * (PAYLOAD + OVERHEAD) / PAYLOAD, least=0.92)]


def short_qdisc() -> list[Figure]:
    shell("""
        mrc-fabric wire --ipv4 --fabric pair --planes 1
        tc -n h0 qdisc add dev p1 root handle 1: tbf rate 100mbit burst 20k limit 1
        tc -n h0 qdisc add dev p1 parent 1: pfifo limit 100""")
    report = run_mrcperf("client --no-verify --qps 512 --size 16K --depth 2 --count 2048")
    counters = read_counters("mrc0")
    if report["error"] and not counters["qp_errors"]:
        raise LabError(report["error"])
    return [count("QPs that die", counters["qp_errors"], below=1), resent(counters, 0.05)]


def least_rtt_us() -> float:
    paths = json.loads(shell("ip netns exec h0 mrcctl -j probe mrc0 10.1.0.2 count 5"))
    return float(min(path["rtt_min"] for path in paths) / 1000)


def tail_latency() -> list[Figure]:
    figures = []
    for delay_us, exchanges in ((100, 15000), (500, 6000)):
        shell(f"mrc-fabric wire --ipv4 --fabric pair --loss 1 --delay {delay_us}us")
        rtt_us = least_rtt_us()
        figures.append(Figure(f"least RTT, links of {delay_us} us", rtt_us, "{:.0f} us"))
        for op in ("write", "send"):
            report = run_mrcperf(
                f"lat --qp rc --op {op} --size 4K --count {exchanges} --wait sleep")
            if report["error"]:
                raise LabError(report["error"])
            # mrcperf reports half of each exchange.
            median, tail = (2e6 * report["results"][0]["latency_seconds"][key]
                            for key in ("median", "p999"))
            figures += [Figure(f"{op.upper()}: median", median, "{:.0f} us"),
                        Figure(f"{op.upper()}: 99.9%", tail, "{:.0f} us", below=8 * rtt_us + 200)]
    return figures


def spread_over_cpus() -> list[Figure]:
    """The links have no qdisc, so the sender leaves each packet's hash to the receiver."""
    shell("""
        mrc-fabric wire --ipv4 --fabric pair --planes 1
        for host in h0 h1; do
            ip netns exec $host sh -c 'echo 3 >/sys/class/net/p1/queues/rx-0/rps_cpus'
        done""")
    report = run_mrcperf("client --no-verify --size 1M --depth 8 --seconds 4")
    if report["error"]:
        raise LabError(report["error"])
    counters = read_counters("mrc0")
    early = read_counters("mrc1")["rx_out_of_order"]
    return [Figure("arrived out of order", early / counters["tx_data_packets"], least=0.01),
            resent(counters, 0.001), count("paths judged bad", counters["ev_bad_loss"]),
            count("planes judged bad", counters["ev_plane_silent"], below=1)]


@dataclass(frozen=True)
class Case:
    title: str
    run: Callable[[], list[Figure]]
    kernel: str = "native"


CASES = {
    "tcp-1": Case("Beside TCP, tail drop at 1 BDP", tail_drop(1)),
    "tcp-4": Case("Beside TCP, tail drop at 4 BDPs", tail_drop(4)),
    # A full queue makes the round trip 0.8 s.
    "tcp-40": Case("Beside TCP, tail drop at 40 BDPs", tail_drop(40, seconds=28)),
    "tcp-fq-host": Case("Beside TCP, the sender's fq_codel",
                        Contest("fq_codel", at_sender=True, least_tcp=0.3)),
    "tcp-fq-switch": Case("Beside TCP, a switch's fq_codel", Contest("fq_codel")),
    "unequal-planes": Case("Planes of 20 and 5 Mb/s", unequal_planes),
    "short-qdisc": Case("512 QPs, a qdisc of 100 packets", short_qdisc),
    "tail-latency": Case("4 KiB request and response, 1% loss", tail_latency),
    "rps": Case("RPS over two CPUs, under QEMU", spread_over_cpus, "stock"),
}


def measure(name: str) -> Row:
    try:
        return {"name": name, "figures": [*map(asdict, CASES[name].run())], "errors": []}
    except LabError as error:
        print(f"bench: {error}", file=sys.stderr)
        return {"name": name, "figures": [], "errors": [str(error)]}
