#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# Packets leave only by the networks, and from the addresses, that the host would use.
#
#   h0: p1 ---------- p1 :h1     untagged, with a default route
#        \-- v10 -- v10 --/      VLAN 10
#       p2 ---------- p2         plane 2, with a default route too

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

modprobe 8021q

make_hosts() {
	local n plane
	for n in 0 1; do
		ip -n h$n -batch - <<-END
		link add link p1 name v10 up type vlan id 10
		address add 10.10.0.$((n + 1))/24 dev v10
		address add fd00:10::$((n + 1))/64 dev v10 nodad
		address add 10.$((20 + n)).0.1/32 dev p1
		address add fd00:$((20 + n))::1/128 dev p1 nodad
		link add name tunnel up type dummy
		END
		for plane in 1 2; do
			ip -n h$n -batch - <<-END
			route add 0.0.0.0/0 via inet6 fe80::$((n + 1)) dev p$plane metric $plane
			route add ::/0 via fe80::$((n + 1)) dev p$plane metric $plane
			END
		done
		on_host $n sh -ec "rdma link add mrc$n type mrc netdev p1
			mrcctl plane add mrc$n 2 netdev p2"
	done
}

use_addresses() {
	wait_until use_address 0 "$1"
	wait_until use_address 1 "$2"
}

sent_on_plane() { mrcctl -j plane show mrc0 | jq ".[$1 - 1].tx_packets"; }

goes_by_the_vlan() {
	local n on_2
	on_2=$(sent_on_plane 2)
	use_addresses "${1}1" "${1}2"
	# Only tagged frames get through.
	for n in 0 1; do
		on_host $n nft 'table netdev t { chain c { type filter hook ingress device p1 priority 0
			ether type != vlan udp dport 4791 counter drop; }; }'
	done
	transfer --size 1,64K --count 4
	assert "$(sent_on_plane 2) == $on_2" "plane 2 has only a default route"
	for n in 0 1; do
		assert_match "$(on_host $n nft list table netdev t)" 'counter packets 0 '
		on_host $n nft delete table netdev t
	done
	assert_match "$(on_host 0 mrcctl doctor mrc0 peer "${1}2" || true)" \
		"GID index $MRC_GID_0 \(${1}1\)"$'\n'
}

# is_refused [DEVICE]
is_refused() {
	local output
	mark_counters tx_packets
	! output=$(transfer --size 4K --count 1 2>&1) || fail "the transfer worked"
	assert_match "$output" "${1-mrc0} has no route from GID index"
	! has_grown mrc0.tx_packets && ! has_grown mrc1.tx_packets
}

keeps_an_address_on_its_network() {
	use_addresses 10.10.0.1 10.21.0.1
	is_refused mrc1
	use_addresses 10.20.0.1 10.10.0.2
	is_refused 'mrc[01]'
}

# yields_to_better_routes ADDRESS_0 ADDRESS_1
yields_to_better_routes() {
	local route family=-4 text
	[[ $1 != *:* ]] || family=-6
	use_addresses "$1" "$2"
	for route in "$2 dev tunnel" "blackhole $2"; do
		# shellcheck disable=SC2086 # several words
		ip -n h0 route add $route
		is_refused
		! text=$(on_host 0 mrcctl doctor mrc0 peer "$2") || fail "doctor is content"
		assert_match "$text" "the host does not send to $2"
		# shellcheck disable=SC2086
		ip -n h0 route delete $route
	done
	ip -n h0 $family route add default dev tunnel table 77
	ip -n h0 $family rule add from "$1" table 77
	is_refused
	ip -n h0 $family rule delete table 77
	ip -n h0 $family rule add ipproto udp dport 4791 table 77
	is_refused
	ip -n h0 $family rule delete table 77
	transfer --size 64K --count 2
}

keeps_to_a_routes_mtu() {
	use_addresses 10.20.0.1 10.21.0.1
	ip -n h0 route add 10.21.0.1 via inet6 fe80::1 dev p1 mtu 1500
	! transfer --size 64K --count 2 --mtu 4096 || fail "the route's MTU was exceeded"
	transfer --size 64K --count 2 --mtu 1024
	ip -n h0 route delete 10.21.0.1
}

# A socket in a VRF reaches the host's own addresses without the loopback netdev.
takes_nothing_from_a_local_socket() {
	modprobe vrf
	ip -n h1 -batch - <<-END
	link add name red up type vrf table 9
	link set dev p1 master red
	address add fd00:22::1/128 dev p1 nodad
	END
	wait_until use_address 1 fd00:22::1
	mark_counters rx_packets
	on_host 1 python3 - <<-END
	import socket
	with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as udp:
	    udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"red")
	    udp.bind(("::", 4791))
	    udp.settimeout($deadline)
	    probe = b"\xde" + bytes(31)
	    udp.sendto(probe, ("fd00:22::1", 4791))
	    assert udp.recv(64) == probe
	END
	! has_grown mrc1.rx_packets
}

has_stopped_sending() {
	mark_counters rx_data_packets
	pause 0.3
	! has_grown mrc1.rx_data_packets
}

# stops_after COMMAND UNDOING
stops_after() {
	mark_counters drop_no_route
	use_addresses fd00:20::1 fd00:21::1
	start_stream 0 1 --timeout 0
	ip -n h0 -batch - <<<"$1"
	wait_until has_stopped_sending
	wait_until has_grown mrc0.drop_no_route
	ip -n h0 -batch - <<<"$2"
	delivers 1 100
	stop_streams
}

wire --fabric pair --bare
make_hosts
check "IPv4: an address on a VLAN above the plane goes by that VLAN" goes_by_the_vlan 10.10.0.
check "IPv4: a tunnel, a blackhole or a source rule overrules a default route" \
	yields_to_better_routes 10.20.0.1 10.21.0.1
check "a running QP stops using an address that the host gives up" stops_after \
	'address delete fd00:20::1/128 dev p1' 'address add fd00:20::1/128 dev p1 nodad'
if ! is_debug_kernel; then
	check "IPv6: an address on a VLAN above the plane goes by that VLAN" goes_by_the_vlan fd00:10::
	check "IPv6: a tunnel, a blackhole or a source rule overrules a default route" \
		yields_to_better_routes fd00:20::1 fd00:21::1
	check "nothing crosses between a VLAN and the untagged network" keeps_an_address_on_its_network
	check "a running QP yields to a better route" stops_after \
		'route add fd00:21::/64 dev tunnel' 'route delete fd00:21::/64 dev tunnel'
	check "a route's own MTU limits the path MTU" keeps_to_a_routes_mtu
	check "in a VRF, a local socket cannot pose as the network" takes_nothing_from_a_local_socket
fi
finish
