# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Raw speed: the same perftest commands on mrc and on its peers, in turn."""
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from . import Row, contenders, shell
from .contenders import CONTENDERS, Contender

RDMA = ("rxe", "siw", "rc", "mrc")
# With many QPs, perftest fails to make its rdma_cm connections, which siw needs.
WITHOUT_SIW = ("rxe", "rc", "mrc")
MANY_QPS = 1024


def doorbells() -> int:
    """The only system calls that the provider makes while it posts and polls."""
    return int(Path("/sys/class/infiniband/mrc0/ports/1/hw_counters/doorbells").read_text())


def shares(contender: Contender) -> Row:
    """What the least served QP has sent over the mean, once all have had time for a few turns."""
    if contender.driver != "mrc":
        return {}
    contenders.await_traffic(contender, 8 << 20)
    time.sleep(3)
    sent = [qp["tx_bytes"] for qp in json.loads(shell("mrcctl -j qp show mrc0"))]
    return {"least_share": min(sent) * len(sent) / sum(sent)}


@dataclass(frozen=True)
class Trial:
    command: str
    contenders: tuple[str, ...]
    netem: str = ""
    # Looks on while the command runs.
    watch: Callable[[Contender], Row] = lambda contender: {}
    # Another trial that this one is judged against.
    baseline: str | None = None


BULK = "ib_write_bw -F -s 1048576 -D 3"
TRIALS = {
    "bulk": Trial(BULK, (*CONTENDERS,), watch=contenders.cpu_cost),
    "small": Trial("ib_write_bw -F -s 64 -D 2", RDMA),
    "latency": Trial("ib_write_lat -F -s 8 -n 5000", RDMA),
    "netem": Trial(BULK, ("rc", "mrc"), "loss 0%", baseline="bulk"),
    "lossy": Trial(BULK, (*CONTENDERS,), "loss 1%", baseline="bulk"),
    "reordered": Trial(BULK, (*CONTENDERS,), "delay 300us 200us", baseline="bulk"),
    "one-qp": Trial("ib_write_bw -F -s 32768 -D 3", WITHOUT_SIW),
    "many-qps": Trial(f"ib_write_bw -F -s 32768 -D 8 -q {MANY_QPS} -t 4", WITHOUT_SIW,
                      watch=shares, baseline="one-qp"),
}


def sample(trial: Trial, contender: Contender) -> Row | None:
    rung = doorbells()
    with contenders.impaired(contender, trial.netem):
        result = contenders.run(contender, trial.command.split(), trial.watch)
    if result and contender.driver == "mrc":
        result["doorbells"] = doorbells() - rung
    return result


def measure(names: list[str], runs: int, only: set[str], siw_module: Path) -> Iterator[Row]:
    """Each round runs everything once, so that the figures of a round can be compared."""
    contenders.set_up(siw_module)
    samples: dict[str, dict[str, list[Row | None]]] = {
        name: {who: [] for who in TRIALS[name].contenders if who in only} for name in names}
    for run in range(runs):
        for name in names:
            for who, taken in samples[name].items():
                taken.append(sample(TRIALS[name], CONTENDERS[who]))
                figures = (f"{key} {value:.3g}" for key, value in (taken[-1] or {}).items())
                print(f"bench: round {run + 1} of {runs}, {name}, {who}:",
                      ", ".join(figures) or "failed", file=sys.stderr, flush=True)
    contenders.tear_down()
    for name in names:
        yield {"name": name, "command": TRIALS[name].command, "netem": TRIALS[name].netem,
               "samples": samples[name]}
