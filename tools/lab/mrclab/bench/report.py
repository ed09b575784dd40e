# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hold results against their targets, and lay them out as tables."""
from statistics import median

from . import NOT_DRAINED, Row
from .experiments import EXPERIMENTS

QP_TYPES = ("rc", "mrc")
SIMULATOR_MARGIN = 0.10


def ratio_to_rxe(row: Row, qp: str) -> float:
    return float(median(row["gbps"][qp]) / median(row["gbps"]["rxe"]))


def misses(row: Row) -> list[str]:
    if "gbps" in row:
        return [f"the {qp.upper()} QP is under {row['target_ratio']} times rxe"
                for qp in QP_TYPES if ratio_to_rxe(row, qp) < row["target_ratio"]]
    lab, least = row["mrc"], EXPERIMENTS[row["name"]].least_share
    checks = {
        "over 10 points from the simulator":
            abs(lab["share"] - row["simulator"]["share"]) > SIMULATOR_MARGIN,
        f"under {least:.0%} of the ceiling": lab["share"] < least,
        "the repaired spine stayed unused": lab.get("spine_share_repaired", 1) < 0.01,
    }
    return [*lab["errors"], *(text for text, missed in checks.items() if missed)]


def speed_cells(row: Row) -> list[str]:
    def rate(samples: list[float]) -> str:
        return f"{median(samples):.2f} ({min(samples):.2f}-{max(samples):.2f})"

    return [f"{row['loss_percent']}% loss" if row["loss_percent"] else "Clean link",
            *(rate(row["gbps"][name]) for name in ("rxe", *QP_TYPES)),
            ", ".join(f"{ratio_to_rxe(row, qp):.1f}" for qp in QP_TYPES), str(row["target_ratio"])]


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


def table(header: list[str], body: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *body)]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def render(rows: list[Row]) -> str:
    sections = []
    if speed := [speed_cells(row) for row in rows if "gbps" in row]:
        sections.append("1 MiB writes over one veth, in Gb/s: median (range)\n" + table(
            ["", "rxe", "mrc, RC QP", "mrc, MRC QP", "Times rxe", "Target"], speed))
    if fabric := [fabric_cells(row) for row in rows if "mrc" in row]:
        sections.append("Verified goodput, as a share of two healthy planes; rxe can use one\n"
                        + table(["", "Mb/s", "Lab", "Simulator", "rxe", "Notes"], fabric))
    missed = [f"MISSED {row['name']}: {miss}" for row in rows for miss in row["misses"]]
    return "\n\n".join([*sections, "\n".join(missed) or "Every target was met."])
