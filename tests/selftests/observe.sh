#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug
#
# What the kernel's usual windows show of the driver: rdma(8) and tracepoints.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

tracing=/sys/kernel/tracing

# The PD, the CQ and the QP that stay are the kernel's, for the CM.
resources_are_listed() {
	local qps peers
	start_stream 0 1 --qp mrc
	qps=$(rdma -j -dd resource show qp link mrc0/1 type RC)
	peers=$(rdma -j resource show qp link mrc1/1 type RC)
	jq -e --argjson peer "$peers" --arg address "$MRC_ADDR_1" 'length == 1 and (.[0] |
		.state == "RTS" and .comm == "mrcperf" and .drv_transport == "mrc" and
		.drv_peer == $address and .rqpn == $peer[0].lqpn and .lqpn == $peer[0].rqpn)' \
		<<<"$qps" || fail "$qps"
	assert_match "$(rdma resource show mrc0)" 'pd 2 cq [2-9] qp 2 cm_id 0 mr [1-9] ctx 1'
	stop_streams
	assert_match "$(rdma resource show mrc0)" 'pd 1 cq 1 qp 1 cm_id 0 mr 0 ctx 0'
}

statistic() { rdma -j statistic show link "$1/1" | jq -e ".[0].$2"; }

statistics_count_traffic() {
	local before after
	mark_counters
	before=$(statistic mrc0 tx_data_packets)
	transfer --size 64K --count 10
	after=$(statistic mrc0 tx_data_packets)
	read_counters
	assert "$after - $before == grown[mrc0.tx_data_packets]" "rdma and sysfs agree"
	assert "$after - $before - grown[mrc0.tx_resent] >= 160" "10 messages of 16 packets"
}

is_quiet() {
	mark_counters rx_packets
	pause 0.2
	! has_grown mrc0.rx_packets && ! has_grown mrc1.rx_packets
}

# Count the trace's lines by "DEVICE.REASON", where the event is the right one for the reason.
summarise_trace() {
	awk 'match($0, /mrc_(drop|resend|ev)[a-z_]*: dev=[^ ]+ reason=[^ ]+/) {
			split(substr($0, RSTART, RLENGTH), word, /[ =]/)
			split(word[1], event, /[_:]/)
			if (index(word[5], event[2] "_") == 1) count[word[3] "." word[5]]++
		}
		END { for (key in count) print key, count[key] }' $tracing/trace
}

every_event_is_traced() {
	local key
	local -A traced=()
	wait_until is_quiet
	echo 1 >$tracing/events/mrc/enable
	: >$tracing/trace
	mark_counters
	mrc-fabric degrade all --corrupt 3 --duplicate 3
	mrc-fabric blackhole p1s0
	start_transfer 0 1 --qp mrc --size 256K --depth 4 --seconds $deadline
	for key in mrc0.ev_bad_loss mrc0.resend_fast mrc1.drop_icrc mrc1.drop_duplicate; do
		wait_until has_grown $key
	done
	mrc-fabric restore all
	stop_streams
	wait_until is_quiet
	read_counters
	echo 0 >$tracing/events/mrc/enable
	read_table traced summarise_trace
	for key in "${!grown[@]}"; do
		[[ $key =~ \.(drop|resend|ev)_ ]] || continue
		assert "${traced[$key]-0} == ${grown[$key]}" "as many events as $key counted"
	done
}

check "rdma resource lists a transfer's objects, and none after it" resources_are_listed
is_debug_kernel || check "rdma statistic counts the traffic" statistics_count_traffic
check "each drop, resend and EV change has a tracepoint with its reason" every_event_is_traced
finish
