#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
#
# A device on an ordinary netdev, set up as on a real machine: addresses on the
# link itself, ARP and neighbour discovery, and no mrcctl.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

create_devices() {
	join_by_one_nic
	on_host 0 mrcctl -j plane show mrc0 | jq -e 'map([.plane, .netdev]) == [[1, "eth0"]]'
	wait_until grep -q ACTIVE /sys/class/infiniband/mrc0/ports/1/state
	assert_match "$(ibv_devinfo -d mrc0)" 'active_mtu:\s+1024'
}

carries_data() {
	wait_until use_address 0 "${1}1"
	wait_until use_address 1 "${1}2"
	mark_counters rx_data_packets
	transfer --size 1,1025,64K --count 5
	assert_grown mrc1.rx_data_packets $(((1 + 2 + 64) * 5))
}

loops_back() {
	wait_until use_address 0 fd00:2::1
	mark_counters rx_data_packets
	start_transfer 0 0 --size 64K --count 5
	wait_for_transfers
	assert_grown mrc0.rx_data_packets $((64 * 5))
}

# write_bw_between KIND PORT: in this namespace, from KIND2 to KIND3.
write_bw_between() {
	local server port=$2
	ib_write_bw -F -d "${1}3" -x 1 -n 200 -p "$port" &
	server=$!
	wait_until is_listening $server "$port"
	timeout $deadline ib_write_bw -F -d "${1}2" -x 1 -n 200 -p "$port" 127.0.0.1
	wait $server
}

shares_a_netdev_with_rxe() {
	local rxe
	link_to_self rxe mrc
	mark_counters rx_data_packets
	write_bw_between rxe 18515 &
	rxe=$!
	write_bw_between mrc 18516
	wait $rxe
	assert_grown mrc3.rx_data_packets 3200
	assert "$(</sys/class/infiniband/rxe3/ports/1/hw_counters/rcvd_pkts) >= 3200"
	# Unloading removes every device of our driver id, which must be no other's.
	rmmod mrc
	write_bw_between rxe 18515
	modprobe mrc
	unlink_from_self
}

wire --fabric pair --planes 1 --bare
check "the device's netdev becomes plane 1" create_devices
check "it carries IPv4 between namespaces" carries_data 10.2.0.
check "it carries IPv6 between namespaces" carries_data fd00:2::
check "two QPs of one device reach each other" loops_back
# The debug kernel has no rxe.
is_debug_kernel || check "mrc and rxe share a netdev and a UDP port" shares_a_netdev_with_rxe
finish
