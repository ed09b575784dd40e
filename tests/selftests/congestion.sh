#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# Two senders overload the switch port that faces a third host.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# incast COUNTER...: run until each counter has grown.
incast() {
	local counter
	mark_counters
	start_stream 1 0 --qp mrc
	start_stream 2 0 --qp rc
	for counter; do
		wait_until has_grown "$counter"
	done
	delivers 0 300
	stop_streams
	read_counters
	read_queues p1l0
	note "sent ${queues[sent]}, marked ${queues[marked]}, trimmed ${queues[trimmed]}"
}

# plane_total DEVICE KEY: it outlasts the QPs.
plane_total() { mrcctl -j plane show "$1" | jq "map(.$2) | add"; }

ecn_is_heeded() {
	incast mrc0.rx_ecn_marked mrc1.ev_skip_ecn
	assert "queues[marked] > 0 && queues[trimmed] == 0"
	assert "$(plane_total mrc1 marked) > 0 && $(plane_total mrc1 trimmed) == 0"
	assert "$(plane_total mrc1 marked) + $(plane_total mrc2 marked) <= grown[mrc0.rx_ecn_marked]"
}

trims_are_resent() {
	incast mrc0.drop_trimmed_lasthop mrc0.tx_nacks mrc1.resend_trimmed mrc2.resend_trimmed
	assert "queues[trimmed] > 0"
	assert "grown[mrc0.drop_trimmed_lasthop] == queues[trimmed]" "every trim was seen as one"
	assert "grown[mrc0.drop_icrc] + grown[mrc0.drop_length] + grown[mrc0.drop_truncated] == 0"
	assert "$(plane_total mrc1 trimmed) >= grown[mrc1.resend_trimmed]"
	assert "$(plane_total mrc1 trimmed) + $(plane_total mrc2 trimmed) <= queues[trimmed]"
}

trims_in_the_middle() {
	mrc-fabric degrade p1s0 --rate "$(by_kernel 5mbit 500kbit)"
	mark_counters
	transfer --qp mrc --size 256K --count "$(by_kernel 4 1)"
	read_counters
	read_queues p1s0
	assert "queues[trimmed] > 0 && grown[mrc1.drop_trimmed] == queues[trimmed]"
	assert_grown mrc0.resend_trimmed
}

one_switch=(--planes 1 --hosts 3 --leaves 1 --spines 1 --rate 20mbit)
# Wiring is slow on the debug kernel, where the last case stands for all three.
if ! is_debug_kernel; then
	wire "${one_switch[@]}"
	check "ECN marks reach the senders" ecn_is_heeded
	wire "${one_switch[@]}" --queue 2 --trim
	check "IPv6: packets trimmed at the last hop are resent" trims_are_resent
fi
wire --planes 1 --spines 1 --rate 1gbit --queue 2 --trim --ipv4
check "IPv4: packets trimmed by a spine are resent" trims_in_the_middle
finish
