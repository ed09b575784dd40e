#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# An all-reduce over 8 hosts keeps giving exact sums while a spine fails. Neighbours in the ring
# are on different leaves, so every step crosses the spines. Each rank checks every iteration.

# shellcheck source=tests/selftests/mrcperf/lib.sh
. "$(dirname "$0")/mrcperf/lib.sh"

hosts=8
size=$((256 << 10))
# What a rank receives in one iteration.
packets=$((2 * (hosts - 1) * size / hosts / 4096))

# Wait until every host has received so many iterations' worth more.
runs_on() {
	local host
	mark_counters rx_data_packets
	for ((host = 0; host < hosts; host++)); do
		wait_until has_grown "mrc$host.rx_data_packets" $(($1 * packets))
	done
}

spine_fails() {
	local host
	mark_counters rx_data_packets
	start_ranks $hosts allreduce --json --size $size --warmup 0 --seconds $((deadline * 2))
	wait_until has_grown mrc0.rx_data_packets $packets

	mark_counters tx_resent
	mrc-fabric blackhole p1s0
	runs_on 5
	kill -TERM "${pids[0]}"
	expect_exits 0
	expect_json 0 ".ok and .ranks == $hosts and .results[0].iterations >= 3"

	read_queues p1s0
	read_counters tx_resent
	note "the spine lost ${queues[lost]} packets"
	assert "queues[lost] > 0" "the spine lost packets"
	for ((host = 0; host < hosts; host++)); do
		assert "${grown[mrc$host.tx_resent]} > 0" "host $host had to resend"
	done
}

ensure_fabric --hosts $hosts
check "$hosts hosts get exact sums while a spine silently drops everything" spine_fails
finish
