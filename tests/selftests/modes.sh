#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# Structured EV and SRv6, through stock Linux switches. The lab sets the devices
# up with `mrcctl apply` alone, as it does for ECMP in perftest.sh and paths.sh.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

carries_traffic() {
	mark_counters rx_data_packets
	assert_match "$(perftest ib_write_bw -n 10)" $'Mtu +: 4096.*\n *65536 +10 +[0-9]'
	assert_grown mrc1.rx_data_packets 160
	transfer --qp mrc --size 1,4097,256K --count 2
}

spine_is_avoided() {
	local total=0 packets
	count_spines
	delivers 1 200
	count_spines
	for packets in "${spine_packets[@]}"; do
		total=$((total + packets))
	done
	((spine_packets[$1] * 100 < total))
}

survives_a_silent_spine() {
	start_stream 0 1 --qp rc
	mark_counters ev_bad_loss
	mrc-fabric blackhole p1s0
	wait_until has_grown mrc0.ev_bad_loss
	wait_until spine_is_avoided p1s0
	stop_streams
	mrc-fabric restore p1s0
}

# evs_take_their_paths BITS: the spine is named by what is above so many bits of an EV.
evs_take_their_paths() {
	local ev spine named evs
	mapfile -t evs < <(mrcctl ev show mrc0 1 | grep -oE '[0-9]+/0x[0-9a-f]+')
	assert "${#evs[@]} == 2 * MRC_PLANES"
	mrcctl ev deny mrc0 1 "${evs[@]}"
	for ev in "${evs[@]}"; do
		named=p${ev%/*}s$((${ev#*/} >> $1))
		mrcctl ev allow mrc0 1 "$ev"
		count_spines
		transfer --size 64K --count 2
		count_spines
		mrcctl ev deny mrc0 1 "$ev"
		assert "spine_packets[$named] >= 32" "$ev names $named"
		for spine in "${!spine_packets[@]}"; do
			[ "$spine" = "$named" ] || assert "spine_packets[$spine] <= chatter" "$ev names $named"
		done
	done
	mrcctl ev allow mrc0 1 "${evs[@]}"
}

switches_know_no_host() {
	local node
	for node in p1l0 p1s0; do
		! ip -n $node route get "$MRC_ADDR_1" || fail "$node has a route"
	done
}

# carries_srv6 OUTER_HEADER: what tcpdump is to say of a packet that leaves h0.
carries_srv6() {
	local capture
	: >"$scratch/capture"
	ip netns exec h0 tcpdump --immediate-mode -Q out -nv -c 1 -i p1 greater 4096 \
		>"$scratch/packet" 2>"$scratch/capture" &
	capture=$!
	wait_until grep -q listening "$scratch/capture"
	count_spines
	transfer --size 1,4097,256K --count 2
	count_spines
	assert "spine_packets[p1s0] > 10 && spine_packets[p1s1] > 10"
	wait $capture
	assert_match "$(<"$scratch/packet")" "$1"
	assert "$(mrcctl map mrc0 count 3 timeout ${deadline}s | grep -c 'state ok') == 4 + MRC_HOSTS"
}

reaches_its_own_leaf() {
	count_spines
	start_transfer 0 2 --size 64K --count 2
	wait_for_transfers
	count_spines
	assert "spine_packets[p1s0] + spine_packets[p1s1] <= 2 * chatter"
}

is_trimmed() {
	mark_counters
	mrc-fabric degrade p1l1 --rate 10mbit
	start_stream 0 1 --qp mrc
	wait_until has_grown mrc1.drop_trimmed_lasthop
	stop_streams
	mrc-fabric restore p1l1
}

# check_mode NAME EV_BITS
check_mode() {
	check "$1: ib_write_bw and verified data" carries_traffic
	check "$1: each EV crosses the spine that it names" evs_take_their_paths "$2"
	check "$1: a silent spine is survived" survives_a_silent_spine
}

wire --mode stev
check_mode "Structured EV" 14
wire --mode stev --ipv4 --planes 1
check "Structured EV on IPv4: each EV crosses the spine that it names" evs_take_their_paths 10
wire --mode srv6
check_mode SRv6 10
check "SRv6: the switches have no route to a host's address" switches_know_no_host

wire --mode srv6 --planes 1 --usid ua --block 16 --srh copy
check "SRv6: uA, F1616, an SRH with a copy" carries_srv6 \
	'> (fcbb:80.:c01:3101::): RT6 .*segleft=0.*\[0\]fcbb:80.:c01:3101::'
wire --mode srv6 --planes 1 --block 16 --srh extend --rate 100gbit --queue 4 --trim
check "SRv6: uN, F1616, an SRH that extends the path" carries_srv6 \
	'> fcbb:1100:210.:1101::: RT6 .*segleft=1.*\[0\]fcbb:3101::'
check "SRv6: trimmed packets arrive, and the data stays exact" is_trimmed
wire --mode srv6 --planes 1 --hosts 3 --usid ua --srh extend --paths list
check "SRv6: uA, F3216, listed paths with an SRH" carries_srv6 \
	'> fcbb:bb00:80.:c01::: RT6 .*segleft=1.*\[0\]fcbb:bb00:3101::'
check "SRv6: a host on the same leaf is reached without a spine" reaches_its_own_leaf
finish
