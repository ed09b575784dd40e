#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=6.1,newest own-fabric
#
# On the oldest and the newest kernel: the basic transfers, each thing that drivers/mrc/compat
# stands in for, and each change in the kernel's behaviour that the compiler does not show.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"
# shellcheck source=tests/selftests/control/lib.sh
. "$here/control/lib.sh"

survives_loss() {
	mrc-fabric degrade all --loss 5
	mark_counters tx_resent
	transfer --qp "$1" --size 0,1,4097,1M --count 8
	assert_grown mrc0.tx_resent
	mrc-fabric restore all
}

runs_perftest() { assert_match "$(perftest ib_write_bw -n 20)" $'\n *65536 +20 +[0-9]'; }

# The dump takes many buffers, and the profile's id needs all 8 bytes of a uint.
keeps_a_large_profile() {
	local id=$((1 << 40)) evs=({1,2}'/fcbb::'{1000..1255})
	mrcctl format set mrc0 1 mode srv6 slots 128
	mrcctl profile set mrc0 $id mode explicit format 1 ev "${evs[@]}"
	mrcctl ev show mrc0 $id | cut -d ' ' -f 4,6 | cmp - <(printf "$id %s\n" "${evs[@]}")
}

gives_reasons() {
	refused 1 'p1 is already plane 1' mrcctl plane add mrc0 3 netdev p1
	refused 1 'the device has no EV profile 7' mrcctl ev show mrc0 7
	refused 1 'no such MRC device' mrcctl plane show mrc9
	/usr/bin/python3 -IS "$here/netlink.py"
}

has_reported() {
	ip -n h0 link set dev p2 down
	ip -n h0 link set dev p2 up
	grep -q 'plane 2' "$scratch/events"
}

reports_events() {
	mrcctl monitor mrc0 >"$scratch/events" &
	wait_until has_reported
}

traces_drops() {
	local tracing=/sys/kernel/tracing
	echo 1 >$tracing/events/mrc/mrc_drop/enable
	mrc-fabric degrade all --duplicate 50
	transfer --size 256K --count 2
	mrc-fabric restore all
	echo 0 >$tracing/events/mrc/mrc_drop/enable
	grep -q 'dev=mrc1 reason=drop_duplicate ' $tracing/trace
}

# A device's packets to itself go through BH work of their own.
loops_back() {
	start_transfer 0 0 --size 1M --count 4
	wait_for_transfers
}

has_speed() { [ "$(mrcctl -j dev show "$1" | jq '.[0].speed')" = "$2" ]; }

# Like mlx5 and bnxt, a dummy holds its own lock while it calls notifiers, and ethtool wants that.
follows_locked_netdevs() {
	ip link add name holder type dummy
	ip link add name locked type dummy
	ip link add name fast type veth peer name far
	rdma link add mrc9 type mrc netdev holder
	mrcctl plane add mrc9 1 netdev locked
	mrcctl plane add mrc9 2 netdev fast
	printf 'link set dev %s up\n' holder locked fast far | ip -batch -
	wait_until has_speed mrc9 10000
	mrcctl plane delete mrc9 2
	ip link delete dev fast
}

port_follows_only_planes() {
	stdbuf -oL ibv_asyncwatch -d mrc9 >"$scratch/async" &
	wait_until grep -qs 'event FD' "$scratch/async"
	printf 'link set dev %s\n' 'holder down' 'locked down' 'locked up' | ip -batch -
	wait_until grep -q PORT_ACTIVE "$scratch/async"
	assert_match "$(grep -o 'PORT_[A-Z]*' "$scratch/async" | xargs)" '^PORT_ERR PORT_ACTIVE$'
	kill $!
	rdma link delete mrc9
	printf 'link delete dev %s\n' holder locked | ip -batch -
}

# /proc/modules has the latest first.
loads_uverbs_first() {
	modprobe -r rdma_rxe rdma_ucm ib_uverbs
	modprobe mrc
	assert_match "$(grep -oE '^(mrc|ib_uverbs) ' /proc/modules | xargs)" '^mrc ib_uverbs$'
}

is_the_named_kernel() {
	case $MRC_LAB_KERNEL in
	6.1) assert_match "$(uname -r)" '^6\.1\.' ;;
	newest-rt) assert_match "$(uname -v)" PREEMPT_RT ;;
	*) printf '%s\n' 6.13 "$(uname -r)" | sort --check --version-sort ;;
	esac
}

unloads_under_traffic() {
	local status=0
	start_stream 0 1 --qp rc
	rmmod mrc
	wait_for_transfers || status=$?
	assert "$status > 0 && $status < 124" "mrcperf reported an error, and was not killed"
	[ ! -d /sys/module/mrc ]
}

[ -z "$MRC_FABRIC" ] || wire --fabric clos
check "this is the kernel that was asked for" is_the_named_kernel
check "rc: data is exact at 5% loss" survives_loss rc
check "mrc: data is exact at 5% loss" survives_loss mrc
check "ib_write_bw" runs_perftest
check "a device writes to itself" loops_back
check "tracepoints name the device and the reason" traces_drops
check "a large profile is set and dumped whole" keeps_a_large_profile
check "requests and dumps that are refused give the reason" gives_reasons
check "mrcctl monitor hears of a plane's change" reports_events
check "planes come up under their netdevs' locks, and give their speed" follows_locked_netdevs
check "the port's events follow the planes, and not the GIDs' netdev" port_follows_only_planes
check "rmmod under traffic ends the transfer" unloads_under_traffic
check "modprobe mrc loads ib_uverbs first" loads_uverbs_first
wire --fabric none
finish
