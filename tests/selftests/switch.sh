#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock,6.1 own-fabric
#
# The generated files that need more than the native kernel has: a switch's queues, and a host's
# files for systemd-networkd.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# sent_by QDISC: the packets that it has sent to h1.
sent_by() { tc -n p1l0 -s -j qdisc show dev swp2 | jq ".[] | select(.kind == \"$1\").packets"; }

control_passes_the_data_queue() {
	local before
	ip netns exec p1l0 /run/mrc-lab/generated/switches/p1l0/queues.sh
	assert_match "$(tc -n p1l0 qdisc show dev swp2)" 'red .* min 30000b max 120000b ecn'
	transfer --size 64K --count 2
	before=$(sent_by red)
	assert "$before >= 32"
	mrcctl probe mrc0 "$MRC_ADDR_1" dscp 48 count 20 interval 0 timeout ${deadline}s
	assert "$(sent_by red) <= before + chatter && $(sent_by prio) >= before + 20"
}

# It takes a read-only /sys to mean that there is no udev to wait for.
networkd_sets_a_host_up() {
	local networkd
	rdma link delete mrc0
	ip -n h0 -batch - <<<'link delete dev ep
		address flush dev eth1
		link set dev eth1 down mtu 1500'
	mkdir -p /run/systemd/network
	cp /run/mrc-lab/generated/hosts/h0/*.network /run/systemd/network
	ip netns exec h0 sh -c 'mount -o remount,bind,ro /sys && exec /lib/systemd/systemd-networkd' &
	networkd=$!
	on_host 0 mrcctl apply /run/mrc-lab/generated/hosts/h0/mrc.yaml
	wait_until on_host 0 mrcctl probe mrc0 "$MRC_ADDR_1" count 1
	use_address 0 "$MRC_ADDR_0"
	transfer --size 64K --count 2
	assert_match "$(mrcctl dev show mrc0)" ' mtu 4096 '
	end_process $networkd
	rm -r /run/systemd
}

# check_switch NAME LINE...
check_switch() {
	printf '%s\n' 'version: 1' {planes,leaves,spines}': 1' 'hosts-per-leaf: 2' \
		'ecn: {min: 30KB, max: 120KB}' "${@:2}" >"$scratch/fabric.yaml"
	wire --file "$scratch/fabric.yaml"
	check "$1: control packets pass a switch's data queue" control_passes_the_data_queue
	[ "$MRC_LAB_KERNEL" = 6.1 ] ||
		check "$1: systemd-networkd sets a host up" networkd_sets_a_host_up
}

check_switch SRv6 'mode: srv6'
[ "$MRC_LAB_KERNEL" = 6.1 ] || check_switch IPv4 'mode: ecmp' 'addresses: 10.8.0.0/16'
finish
