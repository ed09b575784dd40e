#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock
#
# mrcperf's sweeps and collectives: their results, and what they say when something is wrong.
# Ranks take turns at the two hosts, so some pairs of them share a device.

# shellcheck source=tests/selftests/mrcperf/lib.sh
. "$(dirname "$0")/mrcperf/lib.sh"

flip_bit=$(readlink -f "$(dirname "$0")/../../build/tests/libflip_bit.so")

# faulty WRITE COMMAND...: what COMMAND starts sends that write with a wrong bit.
faulty() { FLIP_WRITE=$1 LD_PRELOAD=$flip_bit "${@:2}"; }

bandwidth() {
	sweep bw --json --size 0..4,3K..16K --count 10 --dynamic-mpr
	expect_json 0 '.ok and .command == "bw" and .connection.qp == "libmrc" and
		[.results[].size] == [0, 1, 2, 4, 3072, 6144, 12288, 16384] and
		all(.results[]; .messages == 10) and .bytes == 378950'
	expect_json 1 '.ok and .connection.qp == "libmrc" and .bytes == 378950'
}

# The server takes no part, so the device's own count shows that every write arrived.
unverified() {
	mark_counters rx_data_packets
	sweep bw --json --no-verify --size 0,8K --depth 5 --count 23
	expect_json 0 '.ok and .verified == false and [.results[].messages] == [23, 23] and
		.bytes == 23 * 8192'
	expect_json 1 '.ok and .bytes == 0'
	assert_grown mrc1.rx_data_packets $((23 + 23 * 2))
}

qps_have_all_sent() {
	mrcctl -j qp show mrc0 | jq -e 'length == 3 and all(.tx_bytes > 65536)'
}

unverified_on_several_qps() {
	start 1 server
	start 0 client "$MRC_MGMT_1" --no-verify --qps 3 --depth 1 --seconds $((deadline * 2))
	wait_until qps_have_all_sent
	kill -TERM "${pids[0]}"
	expect_exits 0
	assert_match "$(<"$scratch/out0")" $'messages +written .*\n +65536 +1 +[1-9]'
}

# waits sleep|spin STATE: no write can complete, so the client has nothing to do but wait.
waits() {
	local states='' state n
	mrc-fabric blackhole all
	mark_counters tx_data_packets
	start 1 server
	start 0 client "$MRC_MGMT_1" --no-verify --wait "$1" --count 2 --timeout 0
	wait_until has_grown mrc0.tx_data_packets
	for ((n = 0; n < 20; n++)); do
		pause 0.02
		read -r _ _ state _ <"/proc/${pids[0]}/stat"
		[ "$state" != "$2" ] || states+=$state
	done
	mrc-fabric restore all
	expect_exits 0
	assert "${#states} > 10" "of 20 looks found it in state $2"
}

# A delay is a lower bound however slow the machine is.
latency() {
	mrc-fabric degrade all --delay 5ms
	sweep lat --json --size 0,9001 --count 5 --warmup 2
	mrc-fabric restore all
	expect_json 0 '.ok and [.results[] | .size, .messages] == [0, 5, 9001, 5] and
		all(.results[].latency_seconds; .min >= 0.005 and .min <= .median and
			.median <= .p99 and .p99 == .max and .p999 == .max and
			.min <= .mean and .mean <= .max)'
	expect_json 1 '[.results[].messages] == [7, 7]'
}

latency_as_text() {
	sweep lat --size 8..16 --seconds 0.05 --wait sleep --qp rc
	assert_match "$(<"$scratch/out0")" \
		$'rc QP.*\n +size +messages +min us .* max us\n +8 +[1-9][0-9]*( +[0-9.]+){5}\n +16 '
}

# collective COMMAND RANKS BUS_FACTOR SIZES SIZES_USED
collective() {
	start_ranks "$2" "$1" --json --size "$4" --count 3 --warmup 1
	expect_exits 0
	expect_json 0 ".ok and .command == \"$1\" and .ranks == $2 and [.results[].size] == [$5] and
		all(.results[]; .iterations == 3 and .elements * 8 == .size) and
		all(.results[] | select(.size > 0); . as \$r | .algorithm_bytes_per_second |
			near(\$r.size / \$r.seconds_per_iteration) and
			near(\$r.bus_bytes_per_second / ($3))) and
		(([.results[].bus_bytes_per_second] | add / length) /
			.mean_bus_bytes_per_second | near(1))"
	assert_match "$(<"$scratch/out1")" '^$'
}

# Each rank receives 2 * 1/2 of the size, 16 packets, in each of 4 iterations.
two_ranks_from_a_launcher() {
	local rank
	mark_counters rx_data_packets
	for rank in 0 1; do
		OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 \
			start $rank allreduce "$MRC_MGMT_0" --size 64K --count 4 --warmup 0
	done
	expect_exits 0
	assert_match "$(<"$scratch/out0")" \
		$'of 2 ranks.*busbw GB/s\n +65536 +8192 +4( +[0-9.]+){3}\nEvery result was exact'
	assert_grown mrc0.rx_data_packets 64
	assert_grown mrc1.rx_data_packets 64
}

# wrong_result COMMAND WRITE ERROR: rank 1 of 3 gets that write wrong.
wrong_result() {
	local options=("$1" --json --size 240 --count 3 --warmup 0)
	start_rank 0 3 "${options[@]}"
	faulty "$2" start_rank 1 3 "${options[@]}"
	start_rank 2 3 "${options[@]}"
	expect_exits 1 "$3"
	expect_json 0 "(.ok | not) and (.error | test(\"$3\")) and .results == []"
}

wrong_echo() {
	faulty 2 start 1 server
	start 0 lat "$MRC_MGMT_1" --size 100 --wait sleep
	expect_exits 1 'wrong data in message 2 of 100 bytes: byte 99 is'
}

missing_ranks() {
	start_rank 0 3 allreduce --peer-timeout 2
	expect_exits 1 '^mrcperf: ranks 1, 2 did not join within 2 s$'
}

# disagreement ERROR RANK RANKS COMMAND: against rank 0 of an all-reduce of 3.
disagreement() {
	start_rank 0 3 allreduce
	start_rank "${@:2}"
	expect_exits 1 "$1"
}

a_rank_twice() {
	start_rank 0 3 allreduce
	start_rank 1 3 allreduce
	start 2 allreduce "$MRC_MGMT_0" --rank 1 --ranks 3
	expect_exits 1 '^mrcperf: two processes claim to be rank 1$'
}

start_long_job() {
	mark_counters rx_data_packets
	start_ranks 3 "$@" --size 3K --warmup 0 --seconds $((deadline * 2))
	wait_until has_grown mrc1.rx_data_packets 40
}

# dies RANK
dies() {
	start_long_job alltoall
	kill -KILL "${pids[$1]}"
	wait "${pids[$1]}" || true
	unset "pids[$1]"
	expect_exits 1 "^mrcperf: rank $1 has gone"
}

is_interrupted() {
	start_long_job allreduce --json
	kill -TERM "${pids[2]}"
	expect_exits 0
	expect_json 0 '.ok and .interrupted and .results[0].iterations > 0'
}

fabric_fails() {
	mrc-fabric blackhole all
	start_ranks 2 allreduce --timeout 10 --retry 1
	expect_exits 1 'rank [01]: error completion: transport retry counter exceeded'
	mrc-fabric restore all
}

mistakes() {
	mistake "'4K..1K' runs backwards" bw --size 4K..1K
	mistake "'64KB' is not a size" bw --size 64KB
	mistake "'1.5M' is not a size" bw --size 1.5M
	mistake '--qps requires --no-verify' bw --qps 2
	mistake '2 ranks are numbered 0 to 1' allreduce --rank 2 --ranks 2
	mistake '--ranks is required' alltoall --rank 0
}

check "bw runs each size of a range, on libmrc" bandwidth
check "unverified writes all arrive, in chains that do not divide the count" unverified
check "unverified writes are shared by several QPs, as text" unverified_on_several_qps
check "a stream sleeps for its completions" waits sleep S
check "or spins for them" waits spin R
check "lat includes the links' delay, and leaves out the warm-up" latency
check "lat as text, sleeping, on verbs" latency_as_text
check "allreduce: fewer elements than ranks, uneven chunks, and slices" \
	collective allreduce 3 4/3 0,8,1001,600008 0,8,1000,600008
check "alltoall: sizes round down to whole blocks" \
	collective alltoall 4 3/4 8,32,100000 0,32,100000
check "two ranks, numbered by a launcher, as text" two_ranks_from_a_launcher
check "one wrong bit in a term fails an allreduce" \
	wrong_result allreduce 4 'wrong sum in iteration 1 of 240 bytes: element 19 is'
check "one wrong bit in the last copy of a sum does too" \
	wrong_result allreduce 11 'wrong sum in iteration 2 of 240 bytes: element 19 is'
check "one wrong bit fails an alltoall" \
	wrong_result alltoall 2 'wrong block from rank 1 in iteration 1 of 240 bytes: element 9 is'
check "one wrong bit in an echo fails lat" wrong_echo
check "missing ranks are named" missing_ranks
check "ranks must run one collective" \
	disagreement 'rank 1 runs alltoall, but rank 0 runs allreduce' 1 3 alltoall
check "ranks must agree on their number" \
	disagreement 'rank 3 counts 4 ranks, but rank 0 counts 3' 3 4 allreduce
check "a rank cannot be taken twice" a_rank_twice
check "a rank that dies is named by the others" dies 2
check "so is rank 0" dies 0
check "a signal to one rank ends the job in good order" is_interrupted
check "a dead fabric fails the job" fabric_fails
check "mistakes are explained" mistakes
finish
