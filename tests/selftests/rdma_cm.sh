#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug,6.1 own-fabric
#
# rdma_cm wants the route to a peer to leave by the GID's netdev, and takes its path MTU from
# that. The netdev of type mrc gives it both, and must cost the host none of its ordinary IP.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
parts=$(dirname "$0")/rdma_cm
# shellcheck source=tests/selftests/rdma_cm/netdev.sh
. "$parts/netdev.sh"
# shellcheck source=tests/selftests/rdma_cm/connections.sh
. "$parts/connections.sh"

# check_family NAME
check_family() {
	check "$1: TCP and fragments pass, over both planes" passes_ip_on
	check "$1: the firewall sees a packet once, by ep" is_seen_once_by_the_firewall
	check "$1: TCP leaves a silent plane" tcp_leaves_a_silent_plane
	check "$1: IP avoids a dead next hop and a denied plane" avoids_planes_that_do_not_work
	check "$1: TCP learns the MTU of a plane's route" keeps_to_the_planes_routes
	check "$1: a client that binds no source connects, at the planes' MTU" connects 4096
	check "$1: so does one that binds, and several to any address" connects_in_other_ways
	check "$1: connections are made while plane 1 is silent" connects_despite blackhole
	check "$1: ... and while it has no carrier" connects_despite cut
	check "$1: doctor finds and mends a better route by a plane" doctor_finds_a_route_by_a_plane
}

check_fabrics() {
	wire --ipv4
	check "rp_filter takes any plane for the way back by ep" is_spared_by_rp_filter
	check_family IPv4
	check "doctor finds a low MTU, a foreign source, no route and no rdma_ucm" \
		doctor_finds_the_rest
	check "connections are made while plane 1 is set down" connects_with_plane_1_set_down

	wire
	check_family IPv6
	check "the path MTU leaves room for IPsec" connects_with_room_for_ipsec
	check "the netdev cannot be a plane, or carry another netdev" refuses_to_be_a_link
	check "ordinary IP outlives the device" works_without_a_device
	check "apply loads the module and makes the netdev, or takes it back" apply_makes_the_netdev

	wire --mode stev
	check "Structured EV: a client connects" connects 4096
	check "Structured EV: ... also while plane 1 is silent" connects_despite blackhole
	wire --mode srv6 --mtu 4200
	check "SRv6: a client connects, with room for the outer header" connects 2048
	check "SRv6: ... also while plane 1 is silent" connects_despite blackhole
	check "SRv6: ordinary IP takes another network, if there is one" goes_around_the_planes
	check "SRv6: ... or a plane's route that encapsulates" is_encapsulated_by_a_plane

	wire --fabric pair --bare
	check "a device on one NIC needs nothing more" one_nic_needs_nothing_more
	check "a device on a dummy still carries writes, and doctor says why no more" \
		a_dummy_carries_writes
}

# The other kernels are emulated, and get only what reaches more of the driver.
[ "$MRC_LAB_KERNEL" != native ] || check_fabrics
wire --fabric pair
check "ordinary IP passes" traffic tcp 2 100000
check "the netdev's MTU follows the planes and IPsec" follows_the_planes_mtu
check "a device is deleted under live connections" \
	ends_live_connections mrc0 rdma link delete mrc0
check "it takes connections again when it returns" device_returns
check "a netdev is deleted under live connections" \
	ends_live_connections mrc1 ip -n h1 link delete dev ep
finish
