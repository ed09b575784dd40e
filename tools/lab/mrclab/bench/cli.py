# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of bench, which boots guests and runs itself in them."""
import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from .. import BUILD, LAB, ROOT, provision
from ..cli import positive
from . import Row, fabric, imperfect, report, speed
from .contenders import CONTENDERS
from .experiments import EXPERIMENTS

KERNELS = {name: trial.kernel for name, trial in speed.TRIALS.items()}
GROUPS = {"speed": [*speed.TRIALS, "protocol"], "fabric": [*EXPERIMENTS],
          "operations": [*speed.OPERATIONS], "storage": [*speed.STORAGE],
          "imperfect": [*imperfect.CASES],
          "sleeping": [name for name in KERNELS if KERNELS[name] == "native"],
          "polling": [name for name in KERNELS if KERNELS[name] == "stock"]}
KERNELS |= dict.fromkeys(EXPERIMENTS, "native")
KERNELS |= {name: case.kernel for name, case in imperfect.CASES.items()}
HOW = {"native": "as a process, on one real CPU", "kvm": "in QEMU with KVM, on two CPUs",
       "tcg": "in QEMU, on two emulated CPUs, whose figures are not those of hardware"}
NAMES = [*GROUPS["speed"], *GROUPS["fabric"], *GROUPS["imperfect"]]
RESULTS = BUILD / "bench.json"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench", description="Measure the driver in the lab, beside its peers. "
        f"Writes {RESULTS.relative_to(ROOT)}, and exits with 1 if a target is missed.")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help=f"all by default, or some of: {', '.join([*GROUPS, *NAMES])}")
    parser.add_argument("--runs", type=positive, default=5, help="of each speed row (5)")
    parser.add_argument("--no-peers", action="store_true", help="leave out rxe, siw and TCP")
    parser.add_argument("--in-guest", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--siw", type=Path, help=argparse.SUPPRESS)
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
        for row in speed.measure(trials, args.runs, among, args.siw):
            print(json.dumps(row), flush=True)
    for name in args.parts:
        if name in EXPERIMENTS or name in imperfect.CASES:
            print(f"bench: {name}", file=sys.stderr, flush=True)
            row = (fabric.measure(name, not args.no_peers) if name in EXPERIMENTS
                   else imperfect.measure(name))
            print(json.dumps(row), flush=True)


def collect(kernel: str, parts: list[str], args: argparse.Namespace) -> tuple[list[Row], bool]:
    """What one guest printed, and whether it ended well."""
    needs_siw = kernel == "stock" and speed.TRIALS.keys() & parts
    command = [str(LAB / "mrc-lab"), "run", "--kernel", kernel, "--fabric", "none", "--timeout",
               "7200", "--", str(LAB / "bench"), "--in-guest", *parts, "--runs", str(args.runs),
               *(["--no-peers"] if args.no_peers else []),
               *(["--siw", str(provision("siw") / "siw.ko")] if needs_siw else [])]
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
    if {*EXPERIMENTS, "protocol"} & {*args.parts} and subprocess.run(["make", "mrc-sim"],
                                                                     cwd=ROOT).returncode:
        return 1
    if speed.STORAGE.keys() & args.parts and subprocess.run(["make", "test-tools"],
                                                            cwd=ROOT).returncode:
        return 1
    guests: list[Row] = []
    rows: list[Row] = []
    failed = []
    for kernel in ("native", "stock"):
        if parts := [name for name in args.parts if KERNELS.get(name) == kernel]:
            lines, completed = collect(kernel, parts, args)
            guests += lines[:1]
            rows += lines[1:]
            failed += [] if completed else [f"the rest, because the {kernel} guest failed"]
    for row in rows:
        if row["name"] in EXPERIMENTS:
            row["simulator"] = EXPERIMENTS[row["name"]].simulate()
    if "protocol" in args.parts:
        rows.append(measure_protocol())
    text, missed = report.render(rows)
    missed += failed
    RESULTS.write_text(json.dumps({"guests": guests, "results": rows, "missed": missed}, indent=1))
    print("", *(f"Linux {guest['kernel']} {HOW[guest['accelerator']]}" for guest in guests),
          f"\n{text}\n", sep="\n")
    print("\n".join(f"MISSED {miss}" for miss in missed) or "Every target was met.")
    return int(bool(missed))
