#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# Ordinary servers: an address on each port, live ARP and ND, and the README's two commands.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/cabling/lib.sh
. "$(dirname "$0")/cabling/lib.sh"

two_subnets() {
	cable 2
	address_ports "$@"
	make_devices
	fills_both_ports
}

link_local_addresses() {
	cable 2
	address_ports fe80::1:@/64 fe80::2:@/64
	make_devices
	fills_both_ports
}

one_subnet() {
	cable 1
	on_both sysctl -qw net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2
	address_ports 10.0.0.@/24 10.0.0.1@/24
	make_devices
	fills_both_ports
}

default_routes() {
	routed_ports
	each_port ip route add default via 10.%.@.254 dev eth% metric %
	make_devices
	fills_both_ports
}

source_rules() {
	routed_ports
	each_port ip route add default via 10.%.@.254 dev eth% table 10%
	each_port ip rule add from 10.%.@.1 table 10%
	make_devices
	fills_both_ports
}

nexthop_groups() {
	routed_ports
	on_both sysctl -qw net.ipv4.nexthop_compat_mode=0
	each_port ip nexthop add id % via 10.%.@.254 dev eth%
	on_both ip nexthop add id 3 group 1/2
	on_both ip route add 10.0.0.0/8 nhid 3
	make_devices
	fills_both_ports
}

# vrfs NUMBER_OF_PORT_2S_VRF ADDRESS ADDRESS
vrfs() {
	modprobe vrf
	cable 2
	each_port ip link add name vrf% up type vrf table 10%
	on_both ip link set dev eth1 master vrf1
	on_both ip link set dev eth2 master "vrf$1"
	address_ports "${@:2}"
	make_devices
	fills_both_ports
}

behind_a_firewall() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	on_both nft 'table inet guard { chain in { type filter hook input priority 0
		iifname "eth*" udp dport != 4791 drop; }; }'
	make_devices
	fills_both_ports
}

# way HOST PLANE KEY
way() { mrcctl -j peer show "mrc$1" | jq -r ".[] | select(.qps > 0 and .plane == $2).$3"; }
way_is() { [ "$(way "${@:1:3}")" = "$4" ]; }

# To h1, the second network is plane 7.
other_numbers() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	make_devices
	on_host 1 sh -ec 'mrcctl plane delete mrc1 2; mrcctl plane add mrc1 7 netdev eth2'
	start_stream 0 1
	wait_until uses_both_ports
	way_is 0 2 peer_plane 7
	on_host 1 mrcctl plane deny mrc1 7
	wait_until way_is 0 2 state down
	way_is 0 1 state up
	on_host 1 mrcctl plane allow mrc1 7
	wait_until uses_both_ports
	stop_streams
}

# outlives_first_port ADDRESS ADDRESS NAMESPACE NETDEV
outlives_first_port() {
	cable 2
	address_ports "$1" "$2"
	make_devices
	start_stream 0 1
	wait_until uses_both_ports
	ip -n "$3" link set dev "$4" down
	delivers 1 1000
	ip -n "$3" link set dev "$4" up
	# IPv6 addresses go with the link.
	ip -n h0 address replace "${1/@/1}" dev eth1
	wait_until uses_both_ports
	ip -n h0 link set dev eth2 down
	delivers 1 1000
	stop_streams
}

addresses_come_and_go() {
	cable 2
	address_ports 10.0.1.@/24
	make_devices
	start_stream 0 1
	way_is 0 2 state down
	on_both ip address add 10.0.2.@/24 dev eth2
	wait_until uses_both_ports
	ip -n h1 address delete 10.0.2.2/24 dev eth2
	wait_until way_is 0 2 state down
	ip -n h1 address add 10.0.2.9/24 dev eth2
	wait_until way_is 0 2 remote 10.0.2.9
	wait_until uses_both_ports
	stop_streams
}

# The peer has one port, which both of ours reach.
two_ports_to_one() {
	one_subnet
	on_host 1 mrcctl plane delete mrc1 2
	start_stream 0 1
	wait_until way_is 0 2 peer_plane 1
	wait_until way_is 1 1 hello settled
	ip -n h0 link set dev eth1 down
	delivers 1 1000
	stop_streams
}

# Only the first ports have routes between the GIDs, which are on mrc netdevs.
gids_on_no_port() {
	local n
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	for n in 0 1; do
		ip -n h$n -batch - <<-END
		link add name gid0 up type mrc
		address add 10.9.0.$((n + 1))/24 dev gid0
		route add 10.9.0.0/24 via 10.0.1.$((2 - n)) metric 1001
		END
		on_host $n sh -ec "rdma link add mrc$n type mrc netdev gid0
			mrcctl plane add mrc$n 1 netdev eth1; mrcctl plane add mrc$n 2 netdev eth2"
		wait_until use_address $n 10.9.0.$((n + 1))
	done
	fills_both_ports
	on_both ip link delete dev gid0
}

# Without its offers, h1 is as any other implementation. A hello has the operation 3.
pure_peer() {
	local request='udp dport 4791 @th,64,8 0xd8'
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	make_devices
	on_host 1 mrcctl plane delete mrc1 2
	on_host 1 nft "table inet t { chain out { type filter hook output priority 0
		$request @th,168,8 3 drop; }; chain in { type filter hook input priority 0
		$request @th,168,8 3 counter; $request @th,184,8 0x48 counter; }; }"
	start_stream 0 1
	wait_until way_is 0 1 hello none
	delivers 1 3000
	stop_streams
	assert_match "$(on_host 1 nft list chain inet t in)" 'counter packets 0 .*counter packets [1-7] '
}

probes_need_no_qp() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	make_devices
	on_host 0 mrcctl -j probe mrc0 10.0.1.2 | jq -e 'map(.received > 0) == [true, true]'
	on_host 0 mrcctl -j peer greet mrc0 10.0.1.2 |
		jq -e 'map([.hello, .remote, .arrival_plane]) ==
			[["settled", "10.0.1.2", 1], ["settled", "10.0.2.2", 2]]'
}

# The peer's second port is on another network. On ours, a stranger has the same address.
strangers_address() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	ip -n switch link set dev h1p2 nomaster
	ip -n switch address add 10.0.2.2/24 dev br2
	make_devices
	# It may get endpoint requests, and nothing else.
	ip netns exec switch nft 'table inet t { chain c { type filter hook input priority -500
		udp dport 4791 @th,64,8 != 0xd8 counter; }; }'
	mark_counters drop_hello
	ip netns exec switch python3 -B "$(dirname "$0")/wire/impostor.py" br2 $((deadline * 2)) &
	start_stream 0 1
	wait_until has_grown mrc0.drop_hello 3
	wait_until way_is 0 1 hello settled
	delivers 1 500
	way_is 0 2 state down
	stop_streams
	assert_match "$(ip netns exec switch nft list table inet t)" 'counter packets 0 '
}

# A policy names the GIDs alone, so the second ports' addresses would carry the data in clear.
keeps_to_ipsec() {
	local n key=0x0102030405060708090a0b0c0d0e0f1011121314
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	for n in 1 2; do
		on_both ip xfrm state add src 10.0.1.$n dst 10.0.1.$((3 - n)) proto esp spi 0x10$n \
			aead 'rfc4106(gcm(aes))' $key 128
	done
	make_devices
	start_stream 0 1 --mtu 1024
	wait_until uses_both_ports
	on_both ip xfrm policy add src 10.0.1.@ dst 10.0.1.0/24 dir out tmpl proto esp
	mark_ports
	delivers 1 1000
	assert "$(port_packets 0 2 tx) < 20" "only packets that were on their way"
	# h1 gets the answers between the GIDs in ESP, and so trusts no others.
	ip -n h1 xfrm policy flush
	wait_until way_is 1 2 hello settled
	way_is 1 2 state down
	stop_streams
}

has_stopped() {
	mark_counters rx_data_packets
	pause 0.3
	! has_grown mrc1.rx_data_packets
}

keeps_to_a_blackhole() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	make_devices
	start_stream 0 1 --timeout 0
	wait_until uses_both_ports
	ip -n h0 route add blackhole 10.0.1.2
	wait_until has_stopped
	ip -n h0 link set dev eth1 down
	wait_until way_is 0 2 hello settled
	has_stopped
	ip -n h0 link set dev eth1 up
	ip -n h0 route delete blackhole 10.0.1.2
	wait_until uses_both_ports
	stop_streams
}

# The first port's route goes with its link, and a broader one by another network is left.
returns_without_its_route() {
	routed_ports
	each_port ip route add 10.%.0.0/16 via 10.%.@.254
	ip -n h0 link add name eth3 up type dummy
	ip -n h0 route add 10.0.0.0/8 dev eth3
	make_devices
	start_stream 0 1
	wait_until uses_both_ports
	ip -n h0 link set dev eth1 down
	ip -n h0 link set dev eth1 up
	wait_until way_is 0 2 hello settled
	delivers 1 1000
	stop_streams
	ip -n h0 link delete dev eth3
}

# Each port has a device, and each device both ports. A packet must reach the device of its GID.
two_devices_on_a_host() {
	cable 2
	address_ports 10.0.1.@/24 10.0.2.@/24
	make_devices
	on_host 1 sh -ec 'rdma link add other type mrc netdev eth2
		mrcctl plane add other 2 netdev eth1'
	on_host 0 mrcctl probe mrc0 10.0.1.2 plane 1 count 1
	on_host 0 mrcctl -j peer greet mrc0 10.0.1.2 | jq -e '.[1].state == "down"'
	transfer --size 64K --count 16
	rdma link delete other
	fills_both_ports
}

wire --fabric pair --planes 1 --bare
check "IPv6: a QP outlives the port of its GID" \
	outlives_first_port fd00:1::@/64 fd00:2::@/64 h0 eth1
check "probes use each port's address, with no QP" probes_need_no_qp
if ! is_debug_kernel; then
	check "two subnets" two_subnets 10.0.1.@/24 10.0.2.@/24
	check "addresses that come and go" addresses_come_and_go
	check "two subnets of IPv6" two_subnets fd00:1::@/64 fd00:2::@/64
	check "link-local addresses" link_local_addresses
	check "one switch and subnet" one_subnet
	check "a default route on each port" default_routes
	check "a source rule for each port" source_rules
	check "a nexthop group" nexthop_groups
	check "both ports in a VRF" vrfs 1 10.0.1.@/24 10.0.2.@/24
	check "IPv6: each port in a VRF of its own" vrfs 2 fd00:1::@/64 fd00:2::@/64
	check "a firewall that opens only the port" behind_a_firewall
	check "hosts that number their planes differently" other_numbers
	check "a QP outlives the port of its GID" \
		outlives_first_port 10.0.1.@/24 10.0.2.@/24 h0 eth1
	check "a QP outlives the cable of the peer's GID" \
		outlives_first_port 10.0.1.@/24 10.0.2.@/24 switch h1p1
	check "a QP outlives that port's return without its route" returns_without_its_route
	check "two ports reach a peer's one" two_ports_to_one
	check "GIDs that are on no port" gids_on_no_port
	check "a pure MRC peer gets a few marked probes, and no hello" pure_peer
	check "a stranger at the peer's address gets no data, whatever it answers" strangers_address
	check "IPsec between the GIDs is not bypassed" keeps_to_ipsec
	check "nor is a blackhole" keeps_to_a_blackhole
	check "two devices that share ports keep to their GIDs" two_devices_on_a_host
fi
uncable
finish
