# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hold results against their targets, and lay them out as the Markdown tables of the manual."""
from . import NOT_DRAINED, Row, speed_report
from .experiments import EXPERIMENTS
from .figure import Figure
from .imperfect import CASES

SIMULATOR_MARGIN = 0.10


def fabric_misses(row: Row) -> list[str]:
    lab, experiment = row["mrc"], EXPERIMENTS[row["name"]]
    checks = {
        "over 10 points from the simulator":
            abs(lab["share"] - row["simulator"]["share"]) > SIMULATOR_MARGIN,
        f"under {experiment.least_share:.0%} of the ceiling": lab["share"] < experiment.least_share,
        f"Jain's index is under {experiment.least_jain}": lab["jain"] < experiment.least_jain,
        "the repaired spine stayed unused": lab.get("spine_share_repaired", 1) < 0.01,
    }
    found = [*lab["errors"], *(text for text, missed in checks.items() if missed)]
    return [f"{row['name']}: {text}" for text in found]


def rxe_cell(rxe: Row) -> str:
    return "fails" if {*rxe["errors"]} - {NOT_DRAINED} else f"{rxe['share']:.1%}"


def fabric_cells(row: Row) -> list[str]:
    lab = row["mrc"]
    notes = [f"{lab['resent']:.1%} resent"]
    if EXPERIMENTS[row["name"]].senders > 1:
        notes.append(f"Jain {lab['jain']:.3f}")
    if "spine_share_silent" in lab:
        notes.append(f"spine takes {lab['spine_share_silent']:.1%}, "
                     f"{lab['spine_share_repaired']:.0%} once repaired")
    return [EXPERIMENTS[row["name"]].title, f"{lab['goodput_bps'] / 1e6:.1f}",
            f"{lab['share']:.1%}", f"{row['simulator']['share']:.1%}",
            rxe_cell(row["rxe"]) if "rxe" in row else "-", "; ".join(notes)]


def imperfect_lines(row: Row) -> list[list[str]]:
    figures = [Figure(**fields) for fields in row["figures"]]
    return [["" if n else CASES[row["name"]].title, figure.title,
             str(figure) if figure.is_met else f"**{figure}**", figure.target]
            for n, figure in enumerate(figures)]


def imperfect_misses(row: Row) -> list[str]:
    figures = [Figure(**fields) for fields in row["figures"]]
    found = [f"{figure.title} {figure}, not {figure.target}"
             for figure in figures if not figure.is_met]
    return [f"{row['name']}: {text}" for text in row["errors"] + found]


def protocol_line(row: Row) -> str:
    return (f"proto/ alone, on the host: at most {row['worst_ns']:.0f} ns per packet sent and "
            f"acknowledged; the slowest set-up takes {row['spread']:.2f} times the fastest")


def table(lines: list[list[str]]) -> str:
    lines = [lines[0], ["---"] * len(lines[0]), *lines[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def render(rows: list[Row]) -> tuple[str, list[str]]:
    """The report, and the targets that were missed."""
    sections, missed = [], []
    if speed := [row for row in rows if "samples" in row]:
        for section in speed_report.SECTIONS:
            headings = (f"{section.title} over one veth: median (range)",
                        "Ratios, taken within each round")
            sections += [f"{heading}\n\n{table(lines)}" for heading, lines
                         in zip(headings, speed_report.tables(section, speed)) if lines[1:]]
        sections += speed_report.failures(speed, {"rxe", "siw", "tcp", "tso"})
        missed += speed_report.misses(speed)
    for row in (row for row in rows if row["name"] == "protocol"):
        sections.append(protocol_line(row))
        missed += [] if row["met"] else [f"protocol: over {row['target_ns']} ns, or not flat"]
    if fabric := [row for row in rows if row["name"] in EXPERIMENTS]:
        sections.append("Verified goodput, as a share of two healthy planes; rxe can use one\n\n"
                        + table([["", "Mb/s", "Lab", "Simulator", "rxe", "Notes"],
                                 *map(fabric_cells, fabric)]))
        missed += [miss for row in fabric for miss in fabric_misses(row)]
    if imperfect := [row for row in rows if row["name"] in CASES]:
        sections.append("Imperfect networks\n\n" + table(
            [["", "Figure", "Measured", "Target"],
             *(line for row in imperfect for line in imperfect_lines(row))]))
        missed += [miss for row in imperfect for miss in imperfect_misses(row)]
    return "\n\n".join(sections), missed
