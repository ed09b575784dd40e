#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric never-6.1
#
# The benchmarks' load runs on every contender. How fast is not judged here.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

lab=$(dirname "$0")/../../tools/lab

every_contender_sends() {
	"$lab/bench" --in-guest --runs 1 bulk-1500 | tee "$scratch/rows"
	jq -se '.[1].samples | keys == ["mrc", "rc", "rxe", "siw", "tcp", "tso"] and
		all(.[0].gbps > 0) and all(.mrc, .rc, .rxe; .[0].path_mtu == 1024)' "$scratch/rows"
}

# gives_ratios COUNT PART...
# A target whose figure is missing cannot be missed, so each must come out of the rows.
gives_ratios() {
	"$lab/bench" --in-guest --runs 1 "${@:2}" | tee "$scratch/rows"
	PYTHONPATH=$lab python3 -B - "$scratch/rows" "$1" <<-'END'
		import json, sys
		from mrclab.bench.speed_report import NVME_TARGETS, OPERATION_TARGETS, values
		rows = [*map(json.loads, open(sys.argv[1]))][1:]
		found = [t.title for t in OPERATION_TARGETS + NVME_TARGETS if values(t.figure, "rc", rows)]
		sys.exit(0 if len(found) == int(sys.argv[2]) else f"there are only {found}")
	END
}

has_the_fast_crc() { grep -q crc32-pclmul /proc/crypto; }

wire --fabric none
check "mrc, rxe, siw and TCP all carry the load at MTU 1500" every_contender_sends
check "SEND, READ and atomics give every ratio, on mrc and rxe" gives_ratios 9 operations
check "NVMe gives its ratios to rxe and TCP" gives_ratios 4 nvme-read-4k nvme-write-128k
check "they have the CRC of a real x86 kernel" has_the_fast_crc
finish
