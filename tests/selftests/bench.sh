#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric never-6.1 never-newest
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

# Whether QPs die is for the benchmark to judge, but its queue must be in their way.
fills_the_short_qdisc() {
	"$lab/bench" --in-guest short-qdisc | tee "$scratch/rows"
	jq -se '.[1] | .errors == [] and [.figures[].below] == [1, 0.05]' "$scratch/rows"
	tc -n h0 -json -statistics qdisc show dev p1 | jq -e '.[0].overlimits > 0'
}

# rxe works only in the initial namespace, so this host is its own peer.
measures_between_hosts() {
	local text command=("$lab/bench-hosts" 10.12.0.1 --login 'sh -c' --runs 1 --seconds 0.05)
	modprobe rdma_rxe
	ip link add name own0 up type veth peer name own1
	ip link set dev own1 up
	ip address add 10.12.0.1/24 dev own0
	rdma link add mrc0 type mrc netdev own0
	wait_until grep -qrs :0a0c:0001 /sys/class/infiniband/mrc0/ports/1/gids
	! text=$("${command[@]}" 2>&1) || fail "it ran without rxe"
	assert_match "$text" 'no rxe device has the address 10.12.0.1.*rdma link add'
	rdma link add rxe0 type rxe netdev own0
	wait_until grep -qrs :0a0c:0001 /sys/class/infiniband/rxe0/ports/1/gids
	text=$("${command[@]}")
	assert_match "$text" '1 MiB writes over TCP, offloads on \| [0-9].*64 B READs over rxe \| [0-9]'
	rdma link delete rxe0
	ip link delete dev own0
	rmmod rdma_rxe
}

has_the_fast_crc() { grep -q crc32-pclmul /proc/crypto; }

wire --fabric none
check "mrc, rxe, siw and TCP all carry the load at MTU 1500" every_contender_sends
check "SEND, READ and atomics give every ratio, on mrc and rxe" gives_ratios 11 operations
check "NVMe gives its ratios to rxe and TCP" gives_ratios 4 nvme-read-4k nvme-write-128k
check "bench-hosts gives its table, or says which device is missing" measures_between_hosts
check "512 QPs give their figures behind a short qdisc" fills_the_short_qdisc
check "they have the CRC of a real x86 kernel" has_the_fast_crc
finish
