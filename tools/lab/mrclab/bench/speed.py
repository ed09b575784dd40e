# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Raw speed: the same load on mrc and on its peers, in turn."""
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from . import Row, contenders, loads, nvme, shell, wait_until
from .contenders import CONTENDERS, MTU, Contender
from .loads import Load, Perftest, Stream

MRC = ("rc", "mrc")
RDMA = ("rxe", "siw", *MRC)
# The library that connects mrcperf over siw makes only one connection.
WITHOUT_SIW = ("rxe", *MRC)


def doorbells() -> int:
    """The only system calls that the provider makes while it posts and polls."""
    return int(Path("/sys/class/infiniband/mrc0/ports/1/hw_counters/doorbells").read_text())


def shares(contender: Contender) -> Row:
    """What the least served QP has sent over the mean, once all have had time for a few turns."""
    start = contender.bytes_sent()
    wait_until(lambda: contender.bytes_sent() > start + (2 << 30), "2 GiB of traffic")
    sent = [qp["tx_bytes"] for qp in json.loads(shell("mrcctl -j qp show mrc0"))]
    return {"least_share": min(sent) * len(sent) / sum(sent)}


def link_rate(qps: int) -> Callable[[Contender], Row]:
    """Processes start far apart under emulation, so their own figures cannot be added up."""
    def all_are_sending() -> bool:
        shown = json.loads(shell("mrcctl -j qp show mrc0"))
        return sum(bool(qp.get("tx_bytes")) for qp in shown) == qps

    def watch(contender: Contender) -> Row:
        wait_until(all_are_sending, "traffic")
        start, sent = time.monotonic(), contender.bytes_sent()
        time.sleep(2)
        return {"gbps": (contender.bytes_sent() - sent) * 8e-9 / (time.monotonic() - start)}
    return watch


@dataclass(frozen=True)
class Trial:
    load: Load | nvme.Fio
    contenders: tuple[str, ...]
    netem: str = ""
    mtu: int = MTU
    # Looks on while the load runs, which ends when it has seen enough.
    watch: Callable[[Contender], Row] | None = None
    # Another trial that this one is judged against.
    baseline: str | None = None
    # One load runs on each of these CPUs. With None, it may use any.
    cpus: tuple[int | None, ...] = (None,)
    rps: int = 0

    @property
    def kernel(self) -> str:
        """The native kernel has one CPU, which a load that polls would take from the driver."""
        needs_two = isinstance(self.load, Perftest) or self.rps or self.cpus != (None,)
        return "stock" if needs_two else "native"


BULK = Stream(size=1 << 20, depth=8)
# System calls cost the native kernel far more than hardware, so a deep window makes few.
SMALL = Stream(size=64, depth=1024)
ENDLESS = replace(BULK, seconds=60)
MANY_QPS = Stream(size=32 << 10, depth=16, qps=1024, warm_up=True, patience=60)
# Samples are taken in this order, which puts each next to those that it is compared with.
OPERATIONS = {
    "send": Trial(replace(BULK, op="send"), ("rxe", "rc"), baseline="write"),
    "write": Trial(BULK, ("rc",)),
    "read": Trial(replace(BULK, op="read"), ("rc", "rxe"), baseline="write"),
    "send-lossy": Trial(replace(BULK, op="send"), ("rxe", "rc"), "loss 1%"),
    "read-lossy": Trial(replace(BULK, op="read"), ("rxe", "rc"), "loss 1%"),
    "send-small": Trial(replace(SMALL, op="send"), ("rxe", "rc"), baseline="write-small"),
    "write-small": Trial(SMALL, ("rc",)),
    "read-small": Trial(replace(SMALL, op="read"), ("rc", "rxe"), baseline="write-small"),
    "fetch-add": Trial(replace(SMALL, op="fetch-add", size=8), ("rxe", "rc")),
}
STORAGE = {
    f"nvme-{op}-{kib}k{suffix}": Trial(nvme.Fio(op, kib << 10), ("rxe", "rc", "tso"), netem)
    for suffix, netem in (("", ""), ("-lossy", "loss 1%"))
    for kib in (4, 128) for op in ("read", "write")}
TRIALS = {
    "bulk": Trial(BULK, (*CONTENDERS,)),
    "netem": Trial(BULK, MRC, "loss 0%"),
    "lossy": Trial(BULK, (*CONTENDERS,), "loss 1%", baseline="netem"),
    "delayed": Trial(BULK, MRC, "delay 300us"),
    # rxe hardly advances here, and is not waited for.
    "reordered": Trial(replace(BULK, patience=2.5), (*CONTENDERS,), "delay 300us 200us",
                       baseline="delayed"),
    "bulk-1500": Trial(BULK, (*CONTENDERS,), mtu=1500),
    "small": Trial(SMALL, RDMA),
    "one-qp": Trial(Stream(size=32 << 10, depth=128), WITHOUT_SIW),
    "many-qps": Trial(MANY_QPS, WITHOUT_SIW, baseline="one-qp"),
    # Looking on would take CPU time from many-qps, so this has a run of its own.
    "fairness": Trial(replace(MANY_QPS, seconds=60), MRC, watch=shares),
    **OPERATIONS,
    **STORAGE,
    "latency": Trial(Perftest("ib_write_lat -s 8 -n 2000"), RDMA),
    "one-cpu": Trial(ENDLESS, MRC, watch=link_rate(1), cpus=(0,)),
    "spread": Trial(ENDLESS, MRC, watch=link_rate(1), baseline="one-cpu", rps=0b11),
    "two-cpus": Trial(ENDLESS, MRC, watch=link_rate(2), baseline="one-cpu", cpus=(0, 1)),
    "system-calls": Trial(Perftest("ib_write_bw -s 64 -D 2"), MRC),
}


def sample(trial: Trial, contender: Contender) -> Row | None:
    rung = doorbells()
    with contenders.prepared(contender, trial.mtu, trial.netem, trial.rps):
        result = (trial.load.run(contender) if isinstance(trial.load, nvme.Fio)
                  else loads.run(trial.load, contender, trial.watch, trial.cpus))
    if result and contender.driver == "mrc":
        result["doorbells"] = doorbells() - rung
    return result


def take_rounds(samples: dict[str, dict[str, list[Row | None]]], runs: int,
                take: Callable[[str, str], Row | None]) -> None:
    """A machine's speed drifts, so each round runs everything once, and every other backwards."""
    order = [(name, who) for name in samples for who in samples[name]]
    for run in range(runs):
        for name, who in reversed(order) if run % 2 else order:
            result = take(name, who)
            samples[name][who].append(result)
            figures = (f"{key} {value:.4g}" for key, value in (result or {}).items())
            print(f"bench: round {run + 1} of {runs}, {name}, {who}:",
                  ", ".join(figures) or "failed", file=sys.stderr, flush=True)


def measure(names: list[str], runs: int, only: set[str], siw_module: Path | None) -> Iterator[Row]:
    contenders.set_up(siw_module)
    if storage := STORAGE.keys() & names:
        nvme.set_up()
    samples: dict[str, dict[str, list[Row | None]]] = {
        name: {who: [] for who in TRIALS[name].contenders if who in only} for name in names}
    take_rounds(samples, runs, lambda name, who: sample(TRIALS[name], CONTENDERS[who]))
    if storage:
        nvme.tear_down()
    contenders.tear_down()
    for name in names:
        trial = TRIALS[name]
        yield {"name": name, "kernel": trial.kernel, "load": asdict(trial.load), "mtu": trial.mtu,
               "netem": trial.netem, "samples": samples[name]}
