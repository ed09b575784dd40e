#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native never-6.1
#
# mrcperf's SENDs, READs, atomics and datagrams, on mrc and on rxe.
# verbs/mrcperf_test.cpp shows that it notices when they go wrong.

# shellcheck source=tests/selftests/mrcperf/lib.sh
. "$(dirname "$0")/mrcperf/lib.sh"

# verified COUNTER EXPECTED OPTION...: EXPECTED is the QP type, the operation and the sizes.
verified() {
	local is_right=".ok and [.connection.qp, .connection.op, .results[].size] == [$2]"
	mark_counters
	sweep bw --json --count 40 --depth 7 "${@:3}"
	expect_json 0 "$is_right and all(.results[]; .messages == 40)"
	expect_json 1 '.ok'
	assert_grown "mrc1.rx_$1" 40
	sweep lat --json --count 5 --warmup 2 --wait sleep "${@:3}"
	expect_json 0 "$is_right and all(.results[]; .messages == 5 and .latency_seconds.min > 0)"
}

# on_bad_links COMMAND...: until they have lost something that had to be sent again.
on_bad_links() {
	local resent=mrc0.tx_resent end=$((SECONDS + deadline))
	[ "$2" != datagrams ] || resent=mrc0.datagram_resent
	mrc-fabric degrade all --loss 2 --duplicate 2 --delay 500us --jitter 500us
	"$@"
	until has_grown $resent; do
		assert "$SECONDS < $end" "nothing was resent"
		"$@"
	done
	mrc-fabric restore all
}

# unverified OP COUNTER: a SEND of 8 bytes is one packet.
unverified() {
	mark_counters
	sweep bw --json --op "$1" --no-verify --size 8 --qps 2 --depth 5 --count 203
	expect_json 0 '.ok and .verified == false and .messages == 203'
	expect_json 1 '.ok and .bytes == 0'
	assert_grown "mrc1.rx_$2" 203
}

# It crosses a link each way. A delay is a lower bound however slow the machine is.
a_fetch_is_a_round_trip() {
	mrc-fabric degrade all --delay 2ms
	sweep lat --json --op read --size 8 --count 3 --warmup 0 --wait sleep
	mrc-fabric restore all
	expect_json 0 '.results[0].latency_seconds.min >= 0.004'
}

as_text() {
	sweep client --op read --no-verify --count 3
	assert_match "$(<"$scratch/out0")" \
		$'rc QP, MTU 4096, read\n.* completed .*\n +65536 +64 +3 '
}

a_lost_datagram() {
	mrc-fabric blackhole all
	start 1 server
	start 0 "$1" "$MRC_MGMT_1" --qp ud --wait sleep --timeout 14 --retry 1
	expect_exits 1 'a datagram has not arrived within 0.134 s'
	mrc-fabric restore all
}

a_long_datagram() {
	start 1 server
	start 0 bw "$MRC_MGMT_1" --qp ud --size 8..8K
	expect_exits 1 'a datagram holds at most the MTU, 4096 bytes'
}

mistakes() {
	mistake '--op send: an MRC QP can only write' client --op send --qp mrc
	mistake '--op read: an MRC QP can only write' lat --op read --qp libmrc
	mistake '--op write: a UD QP can only send' bw --op write --qp ud
	mistake '--size: an atomic always has 8 bytes' bw --op fetch-add --size 8,16
	mistake '--no-verify: a datagram completes whether' bw --qp ud --no-verify
	mistake '--dynamic-mpr: a UD QP has no PSN window' bw --qp ud --dynamic-mpr
	mistake '--qp: .*ud not in' allreduce --rank 0 --ranks 2 --qp ud
}

# on_rxe COMMAND OPTION...
on_rxe() {
	mrcperf server -q -d rxe3 -x 1 &
	mrcperf "$@" 127.0.0.1 -q -d rxe2 -x 1 --wait sleep --count 20 --json >"$scratch/out0"
	wait $!
	expect_json 0 '.ok and .results != [] and all(.results[]; .messages == 20)'
}

everything_on_rxe() {
	local command op
	for command in client lat; do
		for op in send read cmp-swap fetch-add; do
			on_rxe $command --op $op
		done
		on_rxe $command --qp ud
	done
	on_rxe client --op send --no-verify
	on_rxe client --op read --no-verify
}

sizes=0,1,70001,3
check "SENDs of sizes that grow and shrink, on bad links" \
	on_bad_links verified send_packets "\"rc\", \"send\", $sizes" --op send --size $sizes
check "READs" on_bad_links verified read_requests "\"rc\", \"read\", $sizes" --op read --size $sizes
check "compare-and-swap" on_bad_links verified atomic_requests '"rc", "cmp-swap", 8' --op cmp-swap
check "fetch-and-add" on_bad_links verified atomic_requests '"rc", "fetch-add", 8' --op fetch-add
check "datagrams" on_bad_links verified datagrams '"ud", "send", 0, 4096, 3' --qp ud --size 0,4K,3
check "unverified SENDs outlast the server's first receives" unverified send send_packets
check "unverified READs" unverified read read_requests
check "unverified atomics" unverified cmp-swap atomic_requests
check "the latency of a READ is a whole round trip" a_fetch_is_a_round_trip
check "text names the operation" as_text
check "a lost datagram fails a stream" a_lost_datagram client
check "and lat" a_lost_datagram lat
check "a datagram must fit the MTU" a_long_datagram
check "what cannot be combined is explained" mistakes
link_to_self rxe
check "every operation runs on rxe, with its default sizes" everything_on_rxe
unlink_from_self
finish
