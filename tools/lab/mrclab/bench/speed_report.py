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
LOSSY, REORDERED = measured("lossy", "gbps"), measured("reordered", "gbps")
ONE_QP, MANY_QPS = measured("one-qp", "gbps"), measured("many-qps", "gbps")

FIGURES = {
    "1 MiB writes, Gb/s": BULK,
    "... kernel time, ns/byte": measured("bulk", "kernel_ns_per_byte"),
    "... all CPU time, ns/byte": measured("bulk", "cpu_ns_per_byte"),
    "64 B writes, 1000/s": SMALL,
    "8 B latency, median, us": MEDIAN,
    "8 B latency, 99%, us": TAIL,
    "1 MiB at 1% loss, Gb/s": LOSSY,
    "1 MiB reordered, Gb/s": REORDERED,
    "32 KiB, one QP, Gb/s": ONE_QP,
    "32 KiB, 1,024 QPs, Gb/s": MANY_QPS,
}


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
        return "-" if self.most is None else f"{self.most:g} or less"


TARGETS = [
    Target("1 MiB writes over the faster of rxe and siw", over_peers(BULK, "rxe", "siw"), least=2),
    Target("1 MiB writes over TCP", over_peers(BULK, "tcp")),
    Target("64 B writes over the faster", over_peers(SMALL, "rxe", "siw"), least=3),
    Target("Median latency over the better", over_peers(MEDIAN, "rxe", "siw", best=min), most=1),
    Target("99% latency over the better", over_peers(TAIL, "rxe", "siw", best=min), most=1),
    Target("1% loss over clean", over(LOSSY, BULK), least=0.85),
    Target("1% loss over netem that loses nothing", over(LOSSY, measured("netem", "gbps"))),
    Target("1% loss over rxe", over_peers(LOSSY, "rxe"), least=6),
    Target("Reordered over clean", over(REORDERED, BULK), least=0.7),
    Target("1,024 QPs over one", over(MANY_QPS, ONE_QP), least=0.8),
    Target("The least served of them over the mean", measured("many-qps", "least_share"),
           least=0.25),
    Target("System calls per 100 64 B writes",
           over(measured("small", "doorbells", 100), measured("small", "messages")), most=1),
]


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
    return f"{value:.0f}" if value >= 10 else f"{value:.2f}"


def spread(found: list[float]) -> str:
    if not found:
        return "-"
    return f"{number(median(found))} ({number(min(found))}-{number(max(found))})"


def tables(rows: list[Row]) -> list[list[list[str]]]:
    """The figures and the ratios, each with its header, and without lines that are empty."""
    def lines(figure: Figure, title: str, among: tuple[str, ...], *rest: str) -> list[list[str]]:
        found = [values(figure, who, rows) for who in among]
        return [[title, *map(spread, found), *rest]] if any(found) else []

    figures = [line for title, figure in FIGURES.items()
               for line in lines(figure, title, (*CONTENDERS,))]
    ratios = [line for target in TARGETS
              for line in lines(target.figure, target.title, QP_TYPES, str(target))]
    return [[["", *(contender.title for contender in CONTENDERS.values())], *figures],
            [["", "RC QP", "MRC QP", "Target"], *ratios]]


def failures(rows: list[Row], among: set[str]) -> list[str]:
    return [f"{row['name']}: {CONTENDERS[who].title} failed {taken.count(None)} of {len(taken)}"
            for row in rows for who, taken in row["samples"].items()
            if who in among and None in taken]


def misses(rows: list[Row]) -> list[str]:
    return failures(rows, {*QP_TYPES}) + [
        f"{target.title}, {who.upper()} QP: {number(median(found))}, not {target}"
        for target in TARGETS for who in QP_TYPES
        if (found := values(target.figure, who, rows)) and not target.is_met(median(found))]
