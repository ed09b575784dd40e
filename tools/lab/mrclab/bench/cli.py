# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of bench, which boots a guest and runs itself there."""
import argparse
import json
import os
import subprocess
import sys

from .. import BUILD, LAB, ROOT
from ..cli import positive
from . import Row, fabric, report, speed
from .experiments import EXPERIMENTS

GROUPS = {"speed": [*speed.LINKS], "fabric": [*EXPERIMENTS]}
NAMES = [*speed.LINKS, *EXPERIMENTS]
RESULTS = BUILD / "bench.json"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description="Measure the driver in the lab, beside rxe and the simulator. "
        f"Writes {RESULTS.relative_to(ROOT)}, and exits with 1 if a target is missed.")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"all by default, or some of: {', '.join([*GROUPS, *NAMES])}")
    parser.add_argument("--runs", type=positive, default=5, help="of each speed row (5)")
    parser.add_argument("--no-rxe", action="store_true", help="in the fabric experiments")
    parser.add_argument("--in-guest", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    chosen = {name for part in args.parts or NAMES for name in GROUPS.get(part, [part])}
    if unknown := chosen - {*NAMES}:
        parser.error(f"no part is called '{unknown.pop()}'; see --help")
    args.parts = [name for name in NAMES if name in chosen]
    return args


def measure(args: argparse.Namespace) -> None:
    """In the guest: print a line of JSON about the machine, and then one for each row."""
    print(json.dumps({"kernel": os.uname().release, "cpus": os.cpu_count(),
                      "accelerator": os.environ["MRC_LAB_ACCELERATOR"]}), flush=True)
    if links := [name for name in args.parts if name in speed.LINKS]:
        for row in speed.measure(links, args.runs):
            print(json.dumps(row), flush=True)
    for name in args.parts:
        if name in EXPERIMENTS:
            print(json.dumps(fabric.measure(name, not args.no_rxe)), flush=True)


def collect(count: int) -> tuple[list[Row], bool]:
    """What the guest printed, and whether it ended well."""
    command = [str(LAB / "mrc-lab"), "run", "--fabric", "none", "--timeout", "3600", "--",
               str(LAB / "bench"), *sys.argv[1:], "--in-guest"]
    lines: list[Row] = []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as guest:
        for line in map(json.loads, guest.stdout or ()):
            if lines:
                print(f"bench: measured {line['name']} ({len(lines)} of {count})", file=sys.stderr)
            lines.append(line)
    return lines, not guest.returncode


def main() -> int:
    args = parse_arguments()
    if args.in_guest:
        measure(args)
        return 0
    if {*args.parts} & {*EXPERIMENTS} and subprocess.run(["make", "mrc-sim"], cwd=ROOT).returncode:
        return 1
    lines, completed = collect(len(args.parts))
    if len(lines) < 2:
        return 1
    guest, *rows = lines
    for row in rows:
        if row["name"] in EXPERIMENTS:
            row["simulator"] = EXPERIMENTS[row["name"]].simulate()
        row["misses"] = report.misses(row)
    RESULTS.write_text(json.dumps({"guest": guest, "results": rows}, indent=1) + "\n")
    how = "emulated, so these are not hardware figures" if guest["accelerator"] == "tcg" else "KVM"
    print(f"\nLinux {guest['kernel']} in QEMU, {guest['cpus']} CPUs ({how})\n")
    print(report.render(rows))
    if not completed:
        print("The guest failed, so the results are incomplete.")
    return int(not completed or any(row["misses"] for row in rows))
