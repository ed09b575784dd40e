#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
#
# The PSN window grows on a path with a long round trip, and shrinks when the QP is idle.
# Small packets fill it at a rate that an emulated guest can reach.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# start_long_stream CLIENT_OPTION...: sets `client` to mrcperf's own process.
start_long_stream() {
	mark_counters
	start_transfer 0 1 --mtu 256 --size 64K --depth 32 --seconds $((deadline * 5)) \
		--peer-timeout $((deadline * 5)) --timeout 20 "$@"
	wait_until has_grown mrc0.tx_data_packets
	client=$(pgrep -P "${transfer_clients[0]}")
}

# mpr_is OPERATOR NUMBER: of the window that h0's QP sends its requests into.
mpr_is() {
	[[ $(on_host 0 mrcctl qp show mrc0) =~ \ mpr\ ([0-9]+) ]] && test "${BASH_REMATCH[1]}" "$@"
}

has_none_in_flight() { [[ $(on_host 0 mrcctl qp show mrc0) =~ \ inflight\ 0 ]]; }

both_grow() {
	wait_until has_grown mrc0.window_grown
	wait_until has_grown mrc1.window_grown
}

# The kernel lists each area that it has mapped, with the function that asked for it.
rings_are_freed() { ! grep -qE '(allocate_rings|resize_[a-z_]+).* \[mrc\]' /proc/vmallocinfo; }

# grows_and_shrinks RECEIVING_HOST CLIENT_OPTION...
grows_and_shrinks() {
	local host=$1 client
	shift
	start_long_stream "$@"
	both_grow
	((host == 0)) || wait_until mpr_is -gt 8
	delivers "$host" 2048
	! rings_are_freed || fail "no larger rings are mapped"

	# On a slow machine the window can shrink and grow again while the queue drains.
	kill -STOP "$client"
	wait_until has_none_in_flight
	wait_until rings_are_freed
	assert_grown mrc0.window_shrunk
	assert_grown mrc1.window_shrunk
	mpr_is -eq 8

	mark_counters 'window_*'
	kill -CONT "$client"
	both_grow
	stop_streams
	wait_until rings_are_freed
}

with_loss() {
	mrc-fabric degrade all --loss 0.1
	grows_and_shrinks "$@"
	assert_grown mrc1.rx_held
	mrc-fabric restore all
}

dynamic_mpr_stays() {
	local client
	start_long_stream --qp mrc --dynamic-mpr
	delivers 1 8192
	mpr_is -eq 8
	stop_streams
	read_counters 'window_*'
	assert "grown[mrc0.window_wanted] + grown[mrc1.window_wanted] == 0"
}

wire --fabric pair --planes 2 --delay "$(by_kernel 150ms 500ms)"
check "an RC QP's window grows and shrinks, with loss" with_loss 1 --qp rc
check "so does that of READ responses" grows_and_shrinks 0 --op read
is_debug_kernel || check "and an MRC QP's" grows_and_shrinks 1 --qp mrc
is_debug_kernel || check "with dynamic MPR it stays" dynamic_mpr_stays
finish
