# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of bench, which boots a guest and runs itself there."""
import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from .. import BUILD, LAB, ROOT, provision
from ..cli import positive
from . import Row, fabric, report, speed
from .contenders import CONTENDERS
from .experiments import EXPERIMENTS

GROUPS = {"speed": [*speed.TRIALS, "protocol"], "fabric": [*EXPERIMENTS]}
NAMES = [*GROUPS["speed"], *GROUPS["fabric"]]
RESULTS = BUILD / "bench.json"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description="Measure the driver in the lab, beside its peers. "
        f"Writes {RESULTS.relative_to(ROOT)}, and exits with 1 if a target is missed.")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"all by default, or some of: {', '.join([*GROUPS, *NAMES])}")
    parser.add_argument("--runs", type=positive, default=5, help="of each speed row (5)")
    parser.add_argument("--no-peers", action="store_true", help="leave out rxe, siw and TCP")
    parser.add_argument("--in-guest", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    chosen = {name for part in args.parts or NAMES for name in GROUPS.get(part, [part])}
    if unknown := chosen - {*NAMES}:
        parser.error(f"no part is called '{unknown.pop()}'; see --help")
    baselines = {trial.baseline for name, trial in speed.TRIALS.items() if name in chosen}
    args.parts = [name for name in NAMES if name in chosen or name in baselines]
    return args


def measure(args: argparse.Namespace) -> None:
    """In the guest: print a line of JSON about the machine, and then one for each row."""
    print(json.dumps({"kernel": os.uname().release, "cpus": os.cpu_count(),
                      "accelerator": os.environ["MRC_LAB_ACCELERATOR"]}), flush=True)
    if trials := [name for name in args.parts if name in speed.TRIALS]:
        among = {"rc", "mrc"} if args.no_peers else {*CONTENDERS}
        for row in speed.measure(trials, args.runs, among, args.in_guest):
            print(json.dumps(row), flush=True)
    for name in args.parts:
        if name in EXPERIMENTS:
            print(f"bench: {name}", file=sys.stderr, flush=True)
            print(json.dumps(fabric.measure(name, not args.no_peers)), flush=True)


def collect() -> tuple[list[Row], bool]:
    """What the guest printed, and whether it ended well."""
    command = [str(LAB / "mrc-lab"), "run", "--fabric", "none", "--timeout", "7200", "--",
               str(LAB / "bench"), *sys.argv[1:], "--in-guest", str(provision("siw") / "siw.ko")]
    guest = subprocess.run(command, stdout=subprocess.PIPE)
    return [json.loads(line) for line in guest.stdout.splitlines()], not guest.returncode


def measure_protocol() -> Row:
    run = subprocess.run([BUILD / "bin/mrc-proto-bench", "--json"], stdout=subprocess.PIPE)
    return {"name": "protocol", **json.loads(run.stdout)}


def main() -> int:
    args = parse_arguments()
    if args.in_guest:
        measure(args)
        return 0
    if {*args.parts} - {*speed.TRIALS} and subprocess.run(["make", "mrc-sim"], cwd=ROOT).returncode:
        return 1
    lines, completed = collect()
    if not lines:
        return 1
    guest, *rows = lines
    for row in rows:
        if row["name"] in EXPERIMENTS:
            row["simulator"] = EXPERIMENTS[row["name"]].simulate()
    if "protocol" in args.parts:
        rows.append(measure_protocol())
    text, missed = report.render(rows)
    if not completed:
        missed.append("the rest, because the guest failed")
    RESULTS.write_text(json.dumps({"guest": guest, "results": rows, "missed": missed}, indent=1))
    how = "emulated, so these are not hardware figures" if guest["accelerator"] == "tcg" else "KVM"
    print(f"\nLinux {guest['kernel']} in QEMU, {guest['cpus']} CPUs ({how})\n\n{text}\n")
    print("\n".join(f"MISSED {miss}" for miss in missed) or "Every target was met.")
    return int(bool(missed))
