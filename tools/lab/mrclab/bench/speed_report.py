# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Turn the speed trials' samples into figures, and hold those against their targets."""
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from . import Row
from .contenders import CONTENDERS

QP_TYPES = ("rc", "mrc")
# One round's results, by trial and contender. What failed or was not run is missing.
Round = dict[str, dict[str, Row]]
Figure = Callable[[Round, str], float]


def measured(trial: str, key: str, scale: float = 1) -> Figure:
    return lambda results, who: float(results[trial][who][key] * scale)


def over(figure: Figure, other: Figure) -> Figure:
    return lambda results, who: figure(results, who) / other(results, who)


def over_peers(figure: Figure, *peers: str, best: Callable[[list[float]], float] = max) -> Figure:
    return over(figure, lambda results, _: best([figure(results, peer) for peer in peers]))


BULK, SMALL = measured("bulk", "gbps"), measured("small", "per_second", 1e-3)
MEDIAN, TAIL = measured("latency", "median_us"), measured("latency", "p99_us")
BULK_1500 = measured("bulk-1500", "gbps")
LOSSY, REORDERED = measured("lossy", "gbps"), measured("reordered", "gbps")
NETEM, DELAYED = measured("netem", "gbps"), measured("delayed", "gbps")
ONE_CPU, SPREAD, TWO_CPUS = (measured(trial, "gbps") for trial in ("one-cpu", "spread", "two-cpus"))
ONE_QP, MANY_QPS = measured("one-qp", "gbps"), measured("many-qps", "gbps")
WRITE, SEND, READ = measured("write", "gbps"), measured("send", "gbps"), measured("read", "gbps")
SEND_LOSSY, READ_LOSSY = measured("send-lossy", "gbps"), measured("read-lossy", "gbps")
SEND_SMALL, READ_SMALL, FETCH_ADD = (measured(trial, "per_second", 1e-3)
                                     for trial in ("send-small", "read-small", "fetch-add"))
WRITE_SMALL = measured("write-small", "per_second", 1e-3)

FIGURES = {
    "1 MiB writes, Gb/s": BULK,
    "1 MiB writes at MTU 1500, Gb/s": BULK_1500,
    "64 B writes, 1000/s": SMALL,
    "1 MiB through netem, Gb/s": NETEM,
    "1 MiB at 1% loss, Gb/s": LOSSY,
    "1 MiB delayed, Gb/s": DELAYED,
    "1 MiB reordered, Gb/s": REORDERED,
    "32 KiB, one QP, Gb/s": ONE_QP,
    "32 KiB, 1,024 QPs, Gb/s": MANY_QPS,
    "One QP on one CPU under QEMU, Gb/s": ONE_CPU,
    "8 B latency under QEMU, median, us": MEDIAN,
    "8 B latency under QEMU, 99%, us": TAIL,
}
OPERATION_FIGURES = {
    "1 MiB writes, Gb/s": WRITE,
    "1 MiB SENDs, Gb/s": SEND,
    "1 MiB READs, Gb/s": READ,
    "1 MiB SENDs at 1% loss, Gb/s": SEND_LOSSY,
    "1 MiB READs at 1% loss, Gb/s": READ_LOSSY,
    "64 B writes, 1000/s": WRITE_SMALL,
    "64 B SENDs, 1000/s": SEND_SMALL,
    "64 B READs, 1000/s": READ_SMALL,
    "Fetch-and-adds, 1000/s": FETCH_ADD,
}
# Each with its unit, and the least that it must be of rxe's.
NVME = [(f"{kib} KiB {op}s{where}", unit, measured(f"nvme-{op}-{kib}k{suffix}", key, scale), least)
        for suffix, where, least in (("", "", 1.3), ("-lossy", " at 1% loss", 5))
        for kib, unit, key, scale in ((4, "1000/s", "per_second", 1e-3), (128, "Gb/s", "gbps", 1))
        for op in ("read", "write")]
NVME_FIGURES = {f"{title}, {unit}": figure for title, unit, figure, _ in NVME}


@dataclass(frozen=True)
class Target:
    title: str
    figure: Figure
    least: float | None = None
    most: float | None = None

    def is_met(self, value: float) -> bool:
        return ((self.least is None or value >= self.least)
                and (self.most is None or value <= self.most))

    def __str__(self) -> str:
        if self.least is not None:
            return f"{self.least:g} or more"
        return "" if self.most is None else f"{self.most:g} or less"


TARGETS = [
    Target("1 MiB writes over rxe", over_peers(BULK, "rxe"), least=2),
    Target("1 MiB writes over siw", over_peers(BULK, "siw"), least=2),
    Target("1 MiB writes over TCP, offloads off", over_peers(BULK, "tcp")),
    Target("1 MiB writes over TCP, offloads on", over_peers(BULK, "tso")),
    Target("1 MiB writes at MTU 1500 over rxe", over_peers(BULK_1500, "rxe"), least=2.5),
    Target("64 B writes over rxe", over_peers(SMALL, "rxe"), least=5),
    Target("64 B writes over siw", over_peers(SMALL, "siw"), least=3),
    Target("1% loss over netem that loses nothing", over(LOSSY, NETEM), least=0.9),
    Target("1% loss over rxe", over_peers(LOSSY, "rxe"), least=6),
    Target("Reordered over netem that only delays", over(REORDERED, DELAYED), least=0.8),
    Target("1,024 QPs over one", over(MANY_QPS, ONE_QP), least=0.85),
    Target("The least served of 1,024 QPs over the mean", measured("fairness", "least_share"),
           least=0.25),
    Target("One QP spread over two CPUs under QEMU, over one CPU", over(SPREAD, ONE_CPU),
           least=1.2),
    Target("Two QPs on two CPUs under QEMU, over one", over(TWO_CPUS, ONE_CPU), least=1.7),
    Target("Median latency under QEMU over the better of rxe and siw",
           over_peers(MEDIAN, "rxe", "siw", best=min), most=1),
    Target("99% latency under QEMU over the better of rxe and siw",
           over_peers(TAIL, "rxe", "siw", best=min), most=1),
    Target("System calls per 100 polled 64 B writes, under QEMU",
           over(measured("system-calls", "doorbells", 100), measured("system-calls", "messages")),
           most=1),
]
OPERATION_TARGETS = [
    Target("1 MiB SENDs over writes", over(SEND, WRITE), least=0.9),
    Target("1 MiB READs over writes", over(READ, WRITE), least=0.9),
    Target("64 B SENDs over writes", over(SEND_SMALL, WRITE_SMALL), least=0.9),
    Target("64 B READs over writes", over(READ_SMALL, WRITE_SMALL), least=0.9),
    Target("1 MiB SENDs over rxe", over_peers(SEND, "rxe"), least=1),
    Target("1 MiB READs over rxe", over_peers(READ, "rxe"), least=1),
    Target("1 MiB SENDs at 1% loss over rxe", over_peers(SEND_LOSSY, "rxe"), least=5),
    Target("1 MiB READs at 1% loss over rxe", over_peers(READ_LOSSY, "rxe"), least=5),
    Target("64 B SENDs over rxe", over_peers(SEND_SMALL, "rxe")),
    Target("64 B READs over rxe", over_peers(READ_SMALL, "rxe")),
    Target("Fetch-and-adds over rxe", over_peers(FETCH_ADD, "rxe")),
]
NVME_TARGETS = [
    *(Target(f"NVMe {title} over rxe", over_peers(figure, "rxe"), least)
      for title, _, figure, least in NVME),
    *(Target(f"NVMe {title} over TCP", over_peers(figure, "tso")) for title, _, figure, _ in NVME),
]


@dataclass(frozen=True)
class Section:
    title: str
    contenders: tuple[str, ...]
    figures: dict[str, Figure]
    targets: list[Target]


SECTIONS = [Section("Speed", (*CONTENDERS,), FIGURES, TARGETS),
            Section("SEND, READ and atomics", ("rxe", "rc"), OPERATION_FIGURES, OPERATION_TARGETS),
            Section("NVMe", ("rxe", "tso", "rc"), NVME_FIGURES, NVME_TARGETS)]


def rounds(rows: list[Row]) -> list[Round]:
    count = len(next(iter(rows[0]["samples"].values())))
    return [{row["name"]: {who: taken[n] for who, taken in row["samples"].items() if taken[n]}
             for row in rows} for n in range(count)]


def values(figure: Figure, who: str, rows: list[Row]) -> list[float]:
    found = []
    for results in rounds(rows):
        try:
            found.append(figure(results, who))
        except (KeyError, ZeroDivisionError):
            pass
    return found


def number(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def spread(found: list[float], target: Target | None = None) -> str:
    """The median, in bold if it misses the target, and the range."""
    if not found:
        return ""
    bold = "**" if target and not target.is_met(median(found)) else ""
    return f"{bold}{number(median(found))}{bold} ({number(min(found))}-{number(max(found))})"


def tables(section: Section, rows: list[Row]) -> list[list[list[str]]]:
    """The figures and the ratios, each with its header, and without lines that are empty."""
    figures = [["", *(CONTENDERS[who].title for who in section.contenders)]]
    for title, figure in section.figures.items():
        if any(cells := [spread(values(figure, who, rows)) for who in section.contenders]):
            figures.append([title, *cells])
    qp_types = [who for who in QP_TYPES if who in section.contenders]
    ratios = [["", *(f"{who.upper()} QP" for who in qp_types), "Target"]]
    for target in section.targets:
        if any(cells := [spread(values(target.figure, who, rows), target) for who in qp_types]):
            ratios.append([target.title, *cells, str(target)])
    return [figures, ratios]


def failures(rows: list[Row], among: set[str]) -> list[str]:
    return [f"{row['name']}: {CONTENDERS[who].title} failed {taken.count(None)} of {len(taken)}"
            for row in rows for who, taken in row["samples"].items()
            if who in among and None in taken]


def misses(rows: list[Row]) -> list[str]:
    return failures(rows, {*QP_TYPES}) + [
        f"{target.title}, {who.upper()} QP: {number(median(found))}, not {target}"
        for section in SECTIONS for target in section.targets for who in QP_TYPES
        if (found := values(target.figure, who, rows)) and not target.is_met(median(found))]
