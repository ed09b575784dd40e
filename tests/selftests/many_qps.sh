#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# QPs to one peer share a congestion window, and the host's own qdisc pushes back.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# shape QDISC...: h0's port sends at 20 Mb/s, from this queue.
shape() {
	on_host 0 tc qdisc del dev p1 root 2>/dev/null || true
	on_host 0 tc qdisc add dev p1 root handle 1: tbf rate 20mbit burst 10k limit 1
	on_host 0 tc qdisc add dev p1 parent 1: handle 2: "$@"
}

# many_qps CLIENT_OPTION...
many_qps() {
	local qps
	qps=$(by_kernel 512 32)
	shape pfifo limit 100
	mark_counters
	transfer --no-verify --qps "$qps" --size 8K --depth 2 --count $((2 * qps)) "$@"
	read_counters
	assert "grown[mrc0.qp_errors] + grown[mrc1.qp_errors] == 0"
	assert "20 * grown[mrc0.tx_resent] < grown[mrc0.tx_data_packets]" "under 5% is resent"
}

full_queue_is_no_loss() {
	shape pfifo limit 4
	mark_counters
	transfer --qp mrc --size 256K --count "$(by_kernel 4 1)" --timeout 20
	read_counters
	assert_grown mrc0.drop_tx_queue
	assert "grown[mrc0.resend_fast] + grown[mrc0.ev_bad_loss] == 0"
}

# Replies have queues of their own, but this end sends none.
is_one_flow() {
	local most=0 flows samples
	shape fq_codel
	start_stream 0 1 --qp mrc
	for ((samples = 0; samples < 20; samples++)); do
		delivers 1 8
		flows=$(on_host 0 tc class show dev p1 | grep -c fq_codel) || true
		most=$((flows > most ? flows : most))
	done
	stop_streams
	assert "most >= 1 && most <= 3" "fq_codel has one queue for the 64 EVs"
}

wire --fabric pair --planes 1 --ipv4
check "many QPs write through a qdisc of 100 packets" many_qps --qp mrc
check "so do RC QPs that send" many_qps --qp rc --op send
check "a packet that the qdisc refuses is not taken for lost" full_queue_is_no_loss
is_debug_kernel || check "fq_codel takes a peer's data for one flow" is_one_flow
finish
