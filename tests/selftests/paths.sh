#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# One QP spreads over the whole fabric, and goes round the parts of it that fail.
# The switches' own counters say where the packets went.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

sample=$(by_kernel 1000 300)

# Count where the stream's next packets go: the total, and each plane's part.
sample_paths() {
	count_spines
	delivers 1 "$sample"
	count_spines
	plane=(0 $((spine_packets[p1s0] + spine_packets[p1s1]))
		$((spine_packets[p2s0] + spine_packets[p2s1])))
	total=$((plane[1] + plane[2]))
}

# Each of these holds once the sender has reacted, so they are waited for.
spine_is_avoided() { sample_paths && ((spine_packets[$1] * 100 < total)); }
spine_is_used() { sample_paths && ((spine_packets[$1] * 10 > total)); }
plane_is_avoided() { sample_paths && ((plane[$1] * 100 < total)); }
plane_is_used() { sample_paths && ((plane[$1] * 3 > total)); }

sprays_evenly() {
	local spine
	count_spines
	transfer --qp "$1" --size 1M --count 16
	count_spines
	for spine in p1s0 p1s1 p2s0 p2s1; do
		note "$spine carried ${spine_packets[$spine]}"
		assert "spine_packets[$spine] > 50" "$spine carried data"
	done
	local first=$((spine_packets[p1s0] + spine_packets[p1s1]))
	local second=$((spine_packets[p2s0] + spine_packets[p2s1]))
	assert "$first * 9 <= $second * 11 && $second * 9 <= $first * 11" "within 10% of a half"
}

silent_spine() {
	start_stream 0 1 --qp mrc
	mark_counters
	mrc-fabric blackhole p1s0
	wait_until spine_is_avoided p1s0
	assert_grown mrc0.ev_bad_loss
	mrc-fabric restore p1s0
	wait_until spine_is_used p1s0
	assert_grown mrc0.ev_good_probe
	stop_streams
}

# plane_fails_and_returns cut|blackhole TARGET, where TARGET is in plane 2
plane_fails_and_returns() {
	start_stream 0 1 --qp rc
	mrc-fabric "$@"
	wait_until plane_is_avoided 2
	mrc-fabric restore "$2"
	wait_until plane_is_used 2
	stop_streams
}

# h0's own link stays up, so it can only know from h1's port status update.
peer_reports_its_plane() {
	start_stream 0 1 --qp mrc
	mark_counters
	ip -n h1 link set dev p2 down
	wait_until has_grown mrc0.peer_plane_changes 1
	wait_until plane_is_avoided 2
	ip -n h1 link set dev p2 up
	wait_until has_grown mrc0.peer_plane_changes 2
	wait_until plane_is_used 2
	stop_streams
}

plane_is_removed_and_added() {
	start_stream 0 1 --qp mrc
	on_host "$1" mrcctl plane delete "mrc$1" 1
	wait_until plane_is_avoided 1
	on_host "$1" mrcctl plane add "mrc$1" 1 netdev p1
	wait_until plane_is_used 1
	stop_streams
}

port_is() { [[ $(</sys/class/infiniband/mrc0/ports/1/state) == *"$1" ]]; }

port_follows_the_planes() {
	mrc-fabric cut h0-p1l0
	port_is ACTIVE
	transfer --size 64K --count 4
	mrc-fabric cut h0-p2l0
	wait_until port_is DOWN
	mrc-fabric restore all
	wait_until port_is ACTIVE
	transfer --size 64K --count 4
}

check "the receiver reports that its plane failed and returned" peer_reports_its_plane
check "the sender removes and adds a plane" plane_is_removed_and_added 0
# On the debug kernel steering.sh has a silent spine, and the verbs tests a port that goes down.
if ! is_debug_kernel; then
	check "the receiver removes and adds a plane" plane_is_removed_and_added 1
	check "an MRC QP uses every spine, and the planes evenly" sprays_evenly mrc
	check "an RC QP does too" sprays_evenly rc
	check "a silent spine is avoided, and used again once repaired" silent_spine
	check "the sender's plane fails and returns" plane_fails_and_returns cut h0-p2l0
	check "a whole plane goes silent and returns" plane_fails_and_returns blackhole p2
	check "the port is active while any plane is up" port_follows_the_planes
fi
finish
