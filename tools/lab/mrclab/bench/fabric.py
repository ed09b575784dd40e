# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run a fabric experiment in the guest, with mrcperf on mrc and then on rxe."""
import json
import subprocess
import time
from pathlib import Path

from . import NOT_DRAINED, Row, ipv4_gid, shell, wait_until
from .experiments import EXPERIMENTS, MESSAGES, WARM_UP_SECONDS, Experiment

# It must not be one of the addresses that the lab gives a host's links.
GATEWAY = "169.254.1.1"
DRAIN_SECONDS = 5
# rxe has no congestion control and expects a lossless fabric, so its queues get room for this.
RXE_WINDOW = 128


class Flow:
    """A verified transfer that runs until it is stopped."""

    def __init__(self, driver: str, sender: int, receiver: int, timeout: int,
                 messages: list[str] = MESSAGES) -> None:
        def mrcperf(host: int, *words: str) -> list[str]:
            device = f"{driver}{host}"
            return ["ip", "netns", "exec", f"h{host}", "mrcperf", *words, "-d", device,
                    "-x", str(ipv4_gid(device)), "-p", str(19000 + sender),
                    "--quiet", "--json", "--interval", "0.02"]

        self.server = subprocess.Popen(mrcperf(receiver, "server"), stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL)
        self.client = subprocess.Popen(
            mrcperf(sender, "client", f"192.168.77.{receiver + 1}", *messages, "--seconds", "600",
                    "--qp", "mrc" if driver == "mrc" else "rc", "--timeout", str(timeout)),
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.counter = Path(f"/sys/class/infiniband/{driver}{sender}/ports/1/hw_counters",
                            "tx_data_packets" if driver == "mrc" else "sent_pkts")

    def has_started(self) -> bool:
        return int(self.counter.read_text()) > 0

    def stop(self) -> None:
        self.client.terminate()
        self.deadline = time.time() + DRAIN_SECONDS

    def error(self) -> str | None:
        try:
            output = self.client.communicate(timeout=max(self.deadline - time.time(), 1))[0]
        except subprocess.TimeoutExpired:
            self.client.kill()
            self.client.wait()
            return NOT_DRAINED
        error: str | None = json.loads(output)["error"]
        return error

    def result(self, start: float, end: float) -> tuple[float, str | None]:
        """The rate at which the server verified bytes between two times, and what went wrong."""
        error = self.error()
        report = json.loads(self.server.communicate()[0])
        verified = sum(sample["bytes"] for stream in report["results"]
                       for sample in stream["intervals"]
                       if start <= stream["unix_time"] + sample["start"] < end)
        return 8 * verified / (end - start), error or report["error"]


def attach_rxe(host: int) -> None:
    """rxe works only in the initial namespace, so its host becomes a router to plane 1."""
    address, netdev, node = f"10.1.0.{host + 1}", f"rxe-v{host}", f"h{host}"
    near, far = f"02:01:00:00:{host:02x}:01", f"02:01:00:00:{host:02x}:02"
    shell(f"""
        ip -batch - <<<'link add name {netdev} address {near} mtu 4200 type veth \\
                peer name rxe address {far} mtu 4200 netns {node}
            address add {address}/32 dev {netdev}
            link set dev {netdev} up
            neigh add {GATEWAY} lladdr {far} dev {netdev}
            route add 10.1.0.0/24 via {GATEWAY} dev {netdev} onlink metric {host + 1}'
        echo 1 >/proc/sys/net/ipv4/conf/{netdev}/accept_local
        ip netns exec {node} sysctl -q net.ipv4.ip_forward=1
        ip -n {node} -batch - <<<'link delete dev ep
            link set dev rxe up
            neigh add {GATEWAY} lladdr {near} dev rxe
            route add {address} via {GATEWAY} dev rxe onlink'
        rdma link add rxe{host} type rxe netdev {netdev}""")


def spine_counts() -> dict[str, int]:
    return {name: int(count) for name, count in
            map(str.split, shell("mrc-fabric spines h0").splitlines())}


def share_of_spine(spine: str, seconds: float) -> float:
    before = spine_counts()
    time.sleep(seconds)
    sent = {name: count - before[name] for name, count in spine_counts().items()}
    return sent[spine] / max(sum(sent.values()), 1)


def watch_silent_spine(experiment: Experiment, end: float) -> Row:
    spine = experiment.fault.split()[1]
    time.sleep(20 * experiment.rtt_seconds)
    silent = share_of_spine(spine, end - time.time())
    shell(f"mrc-fabric restore {spine}")
    time.sleep(3)
    return {"spine_share_silent": silent, "spine_share_repaired": share_of_spine(spine, 1)}


def resent_fraction(experiment: Experiment) -> float:
    def total(counter: str) -> int:
        return sum(int(Path(f"/sys/class/infiniband/mrc{sender}/ports/1/hw_counters",
                            counter).read_text()) for sender, _ in experiment.flows)

    return total("tx_resent") / total("tx_data_packets")


def run_flows(experiment: Experiment, driver: str) -> Row:
    flows = [Flow(driver, *ends, experiment.qp_timeout) for ends in experiment.flows]
    wait_until(lambda: all(flow.has_started() for flow in flows), f"traffic on {driver}")
    time.sleep(WARM_UP_SECONDS)
    if experiment.fault:
        shell(f"mrc-fabric {experiment.fault}")
    start = time.time()
    end = start + experiment.seconds
    row: Row = {}
    if experiment.scenario == "silent-spine" and driver == "mrc":
        row = watch_silent_spine(experiment, end)
    time.sleep(max(end - time.time(), 0))
    for flow in flows:
        flow.stop()

    rates, errors = zip(*(flow.result(start, end) for flow in flows))
    return row | {
        "goodput_bps": sum(rates), "share": sum(rates) / experiment.ceiling_bps,
        "flows": [rate / experiment.ceiling_bps for rate in rates],
        "jain": sum(rates) ** 2 / (len(rates) * sum(rate ** 2 for rate in rates) or 1),
        "errors": [error for error in errors if error]}


def measure(name: str, with_rxe: bool) -> Row:
    experiment = EXPERIMENTS[name]
    wire = f"mrc-fabric wire {' '.join(experiment.fabric)}"
    shell(wire)
    row: Row = {"name": name, "fabric": experiment.fabric, "mrc": run_flows(experiment, "mrc")}
    row["mrc"]["resent"] = resent_fraction(experiment)
    row["mrc"]["queues"] = {key: int(count) for key, count in
                            map(str.split, shell("mrc-fabric queues").splitlines())}
    if with_rxe:
        hosts = range(experiment.senders + 1)
        shell(f"{wire} --bare --queue {RXE_WINDOW}; modprobe rdma_rxe")
        for host in hosts:
            attach_rxe(host)
        row["rxe"] = run_flows(experiment, "rxe")
        for host in hosts:
            shell(f"rdma link delete rxe{host}; ip link delete dev rxe-v{host}")
    return row
