#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# mrcctl doctor on servers as people have them. Each fault is made and found, and the advice is
# carried out: the fault must go, and the host's other traffic must keep its routes.
#
#   h0: eth1 -- br1 -- eth1 :h1
#       eth2 -- br2 -- eth2
#       office           office     with the default routes

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/diagnosis/lib.sh
. "$(dirname "$0")/diagnosis/lib.sh"

modprobe -a bridge 8021q vrf

two_subnets() {
	cable_hosts
	on_both 'address add 10.0.1.@/24 dev eth1' 'address add 10.0.2.@/24 dev eth2'
	make_devices eth1 eth2
}

# With nexthop_compat_mode=0, a dump of such a route names no netdev.
sees_through_nexthop_groups() {
	cable_hosts
	on_host 0 sysctl -q net.ipv4.nexthop_compat_mode=0
	on_both 'address add fd00:1::@/128 dev eth1 nodad' 'address add fe80::@/64 dev eth1 nodad' \
		'address add fe80::@/64 dev eth2 nodad'
	ip -n h0 -batch - <<-END
	nexthop add id 1 via fe80::2 dev eth1
	nexthop add id 2 via fe80::2 dev eth2
	nexthop add id 3 group 1/2
	nexthop add id 4 group 1
	route add fd00:1::/64 nhid 3
	END
	make_devices eth1 eth2
	passes routes
	passes routes peer fd00:1::2
	ip -n h0 route replace fd00:1::/64 nhid 4
	diagnoses fault routes 'plane 2 \(eth2\) has no route' "${doctor[@]}"
}

follows_source_rules() {
	cable_hosts
	on_both 'address add 10.0.@.1/32 dev eth1' 'route add 10.0.0.0/16 dev eth1 table 101'
	make_devices eth1
	# No rule leads to the table yet.
	diagnoses fault routes 'plane 1 \(eth1\) has no route' "${doctor[@]}"
	on_both 'rule add from 10.0.@.1 table 101'
	passes routes
	passes routes peer 10.0.2.1
	wait_until is_answered 10.0.2.1
	diagnoses warning rdma-cm 'only if the program binds an address' "${doctor[@]}" peer 10.0.2.1
}

follows_vlans_and_vrfs() {
	cable_hosts
	on_both 'link add link eth1 name v10 up type vlan id 10' 'link add name red up type vrf table 9' \
		'link set dev v10 master red' 'address add 10.10.0.@/24 dev v10'
	make_devices eth1
	passes routes
	passes routes peer 10.10.0.2
	wait_until is_answered 10.10.0.2
}

# h1 then seems another implementation: it answers probes, and sends no endpoint request of its own.
drop_hellos() {
	on_host 1 nft 'table inet pure { chain c { type filter hook output priority 0
		udp dport 4791 @th,64,8 0xd8 drop; }; }'
}

# advises_a_harmless_route PREFIX LENGTH FAR_ADDRESS OTHER_ADDRESS
# The hosts' addresses are PREFIX1 and PREFIX2, and their second ports have none.
advises_a_harmless_route() {
	local others="${1}2 ${1}9 $4" way="SWITCH=inet6 fe80::2" flags=
	[[ $1 != *:* ]] || flags=nodad
	cable_hosts
	on_both "address add $1@/$2 dev eth1 $flags" 'address add fe80::@/64 dev eth2 nodad'
	ip -n h1 route add "${1}0/$2" via inet6 fe80::1 dev eth2 metric 1002
	make_devices eth1 eth2

	diagnoses fault routes "plane 2 \(eth2\) has no route to ${1}2" "${doctor[@]}" peer "${1}2"
	mend_in_place "$others" "$way"
	passes 'routes|peer' peer "${1}2"

	# Now the host's best route to the peer is none of the planes'.
	ip -n h0 route add "${1}2" dev office
	diagnoses fault routes "plane 1 .* does not send to ${1}2" "${doctor[@]}" peer "${1}2"
	mend_in_place "$others" "via SWITCH="
	wait_until is_answered "${1}2" plane 1

	# Or it is the default one.
	diagnoses fault routes "plane 2 \(eth2\) has no route to $3" "${doctor[@]}" peer "$3"
	mend_in_place "$others $3" "$way"
	assert_match "$(on_host 0 mrcctl probe mrc0 "$3" plane 2 count 1 timeout 1ms || true)" 'loss 100%$'
}

# is_sound PEER: doctor has nothing to say, and each plane reaches the peer's of the same number.
is_sound() {
	local text
	text=$("${doctor[@]}" peer "$1") || true
	[[ $text != *"status "[^o]* ]] || fail "$text" || return
	assert_match "$text" 'plane 1 reaches its plane 1 at .*, plane 2 reaches its plane 2 at .*
.*full-size probes reach the peer on 2 of 2 planes'
}

names_the_ports_that_answer() {
	two_subnets
	diagnoses skipped routes 'only a hello' on_host 0 "${as_nobody[@]}" mrcctl doctor mrc0 peer 10.0.1.2
	wait_until is_sound 10.0.1.2

	ip -n sw link set dev h1-2 mtu 1500
	diagnoses warning mtu 'plane 2 \(eth2\) has an MTU of 150[04] on the way' "${doctor[@]}" peer 10.0.1.2
	ip -n sw link set dev h1-2 mtu 4200

	on_host 1 mrcctl plane delete mrc1 2
	diagnoses fault routes 'plane 2 .* the peer has no other plane' "${doctor[@]}" peer 10.0.1.2
	on_host 1 sh -c "$(advice DEV=mrc1 PORT=eth2 'mrc1 2=mrc1 7')"
	assert_match "$("${doctor[@]}" peer 10.0.1.2)" 'plane 2 reaches its plane 7 at 10.0.2.2'
}

finds_a_port_without_an_address_or_a_cable() {
	two_subnets
	ip -n h0 address flush dev eth2
	diagnoses fault routes 'plane 2 \(eth2\) has no IPv4 address' "${doctor[@]}" peer 10.0.1.2
	ip -n sw link set dev h1-2 nomaster
	mend_in_place '10.0.1.2 192.0.2.1' ADDRESS/LENGTH=10.0.2.1/24
	diagnoses fault routes 'plane 2 .* 10.0.2.2 does not answer ARP' "${doctor[@]}" peer 10.0.1.2
	ip -n sw link set dev h1-2 master br2
	wait_until is_sound 10.0.1.2
}

finds_a_port_without_a_route() {
	cable_hosts
	on_both 'address add 10.0.1.@/24 dev eth1' 'address add 10.@.2.1/24 dev eth2'
	on_host 1 ip route add 10.1.2.0/24 via 10.2.2.254
	printf 'address add 10.%s.2.254/24 dev br2\n' 1 2 | ip -n sw -batch -
	ip netns exec sw sysctl -q net.ipv4.ip_forward=1 net.ipv4.conf.{all,br2}.send_redirects=0
	make_devices eth1 eth2
	diagnoses fault routes "no route to the address of the peer's plane 2" "${doctor[@]}" peer 10.0.1.2
	mend_in_place '10.0.1.2 10.2.2.1 192.0.2.1' SWITCH=10.1.2.254
	wait_until is_sound 10.0.1.2
}

finds_a_peer_without_hello() {
	two_subnets
	drop_hellos
	diagnoses fault routes 'plane 2 .* has no route to 10.0.1.2.* no hello' "${doctor[@]}" peer 10.0.1.2
	mend_in_place '10.0.1.2 10.0.2.2 192.0.2.1' SWITCH=10.0.2.2
	diagnoses warning peer 'plane 2 .* though another plane does' "${doctor[@]}" peer 10.0.1.2
	ip -n h1 route add 10.0.1.0/24 via 10.0.2.1 metric 1002
	wait_until passes 'routes|peer' peer 10.0.1.2

	diagnoses fault peer 'plane 1 .* 10.0.1.9 does not answer ARP' "${doctor[@]}" peer 10.0.1.9
}

one_subnet() {
	cable_hosts
	ip -n sw -batch - <<<$'link set dev h0-2 master br1\nlink set dev h1-2 master br1'
	on_both 'address add 10.0.0.@/24 dev eth1' 'address add 10.0.0.1@/24 dev eth2'
	make_devices eth1 eth2
}

# Prints how many of h0's ports answer when h1 asks for this address.
arp_answers() {
	on_host 1 python3 - "$1" <<-'END'
	import socket, sys
	link = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(0x806))
	link.bind(("eth1", 0x806))
	head = bytes.fromhex("0001080006040001") + link.getsockname()[4] + bytes([10, 0, 0, 2])
	# One CPU keeps the order, so the answer to the second question comes last.
	for address in sys.argv[1], "10.0.0.1":
	    link.sendto(head + bytes(6) + socket.inet_aton(address), ("eth1", 0x806, 0, 0, b"\xff" * 6))
	link.settimeout(60)
	answers = 0
	while (packet := link.recv(64))[7] != 2 or packet[14:18] != bytes([10, 0, 0, 1]):
	    answers += packet[7] == 2 and packet[14:18] == socket.inet_aton(sys.argv[1])
	print(answers)
	END
}

finds_arp_flux() {
	one_subnet
	assert "$(arp_answers 10.0.0.11) == 2" "both ports answer"
	diagnoses warning arp-flux 'eth1 and eth2 are in one subnet' "${doctor[@]}"
	mend_in_place '10.0.0.2 10.0.0.12 192.0.2.1'
	assert "$(arp_answers 10.0.0.11) == 1"
	passes 'arp-flux|rp-filter'

	# Alone, that would leave eth2 answering nobody.
	on_host 0 sysctl -q net.ipv4.conf.eth{1,2}.arp_ignore=0 net.ipv4.conf.all.rp_filter=1
	diagnoses warning rp-filter 'strict rp_filter .* plane 2' "${doctor[@]}"
	diagnoses warning arp-flux 'eth1 and eth2' "${doctor[@]}"
	mend
	assert "$(arp_answers 10.0.0.11) == 1"
	passes 'arp-flux|rp-filter'

	# A port that is no plane takes the packets out of MRC's reach.
	ip -n h0 link add name eth3 up type veth peer name h0-3 netns sw
	ip -n h0 address add 10.0.0.21/24 dev eth3
	diagnoses warning arp-flux 'eth1, eth2 and eth3' "${doctor[@]}"
}

finds_the_peers_arp_flux() {
	local port
	one_subnet
	on_host 0 sysctl -q net.ipv4.conf.all.{arp_ignore=1,arp_announce=2}
	diagnoses warning peer "of the peer's plane [12], and its plane [12] takes the packets" \
		"${doctor[@]}" peer 10.0.0.2
	for port in eth1 eth2; do
		on_host 1 sh -c "$(advice PORT=$port)"
		ip -n h0 neigh flush dev $port
	done
	wait_until is_sound 10.0.0.2

	on_host 1 mrcctl plane delete mrc1 2
	diagnoses warning peer "plane 1 .* plane 2 .* both reach the peer's plane 1" \
		"${doctor[@]}" peer 10.0.0.2
	on_host 1 sh -c "$(advice DEV=mrc1 ' N = 2 ' PORT=eth2)"
	wait_until is_sound 10.0.0.2
}

accepts_sound_arp_settings() {
	one_subnet
	on_host 0 sysctl -q net.ipv4.conf.all.{arp_filter,rp_filter}=1
	ip -n h0 -batch - <<<$'route add 10.0.0.0/24 dev eth2 table 2\nrule add from 10.0.0.11 table 2'
	assert "$(arp_answers 10.0.0.11) == 1"
	passes 'arp-flux|rp-filter'

	two_subnets
	on_host 0 sysctl -q net.ipv4.conf.all.{arp_ignore,rp_filter}=1
	passes 'arp-flux|rp-filter'
}

lowers_no_other_netdevs_filter() {
	ip -n h0 address flush dev eth2
	ip -n h0 route add 10.0.1.0/24 dev eth2 metric 1002
	on_host 0 sysctl -q net.ipv4.conf.{office,default}.{arp_ignore,rp_filter}=0
	diagnoses warning rp-filter 'rp_filter .* plane 2 \(eth2\), which has no address' "${doctor[@]}"
	mend
	diagnoses warning rp-filter 'arp_ignore .* plane 2' "${doctor[@]}"
	mend
	passes rp-filter
	assert_match "$(on_host 0 sysctl -n net.ipv4.conf.{office,default,eth1}.{arp_ignore,rp_filter} |
		xargs)" '^1 1 1 1 1 1$'
}

# with_card DRIVER GID_TYPE COMMAND...: /sys shows an RDMA card whose netdev is eth1.
with_card() {
	local card=$scratch/card/infiniband/hca_0 slot=$scratch/card/0000:3b:00.1
	rm -rf "$scratch/card"
	mkdir -p "$card"/ports/1/gid_attrs/{types,ndevs} "$slot"
	ln -s "$(realpath /sys/class/infiniband/mrc0)" "$scratch/card/infiniband/mrc0"
	ln -s "$slot" "$card/device"
	ln -s "/sys/bus/pci/drivers/$1" "$slot/driver"
	ln -s /sys/bus/pci "$slot/subsystem"
	echo "$2" >"$card/ports/1/gid_attrs/types/1"
	echo eth1 >"$card/ports/1/gid_attrs/ndevs/1"
	# shellcheck disable=SC2016 # for the inner shell
	on_host 0 sh -c 'mount --bind "$0" /sys/class/infiniband && exec "$@"' \
		"$scratch/card/infiniband" "${@:3}"
}

finds_a_roce_card() {
	local mlx5=(with_card mlx5_core 'RoCE v2' mrcctl doctor mrc0)
	two_subnets
	diagnoses fault roce 'plane 1 \(eth1\) has RoCE on, as hca_0, and keeps UDP port 4791' "${mlx5[@]}"
	assert_match "$remedy" 'devlink dev param set pci/0000:3b:00.1 name enable_roce value false'
	diagnoses warning roce 'may keep' with_card bnxt_en 'RoCE v2' mrcctl doctor mrc0
	assert_match "$(with_card mlx5_core 'IB/RoCE v1' mrcctl doctor mrc0)" 'status ok check roce'

	# This takes the packets as the card would.
	on_host 0 nft 'table netdev card { chain c { type filter hook ingress device eth1 priority 0
		udp dport 4791 drop; }; }'
	! is_answered 10.0.1.2 plane 1 || fail "the port is not taken"
	mend_in_place 10.0.1.2
	on_host 1 sh -c "$(advice mrc0=mrc1)"
	wait_until is_answered 10.0.1.2 plane 1
	assert_match "$("${mlx5[@]}")" 'status ok check roce'
}

finds_a_bridges_port() {
	two_subnets
	ip -n h0 -batch - <<-END
	address flush dev eth2
	link add name br0 mtu 4200 up type bridge
	link set dev eth2 master br0
	address add 10.0.2.1/24 dev br0
	END
	diagnoses fault routes 'plane 2 \(eth2\) has no route' "${doctor[@]}"
	remedy=$("${doctor[@]}" -j | jq -r '.[] | select(.check == "links").mend') || true
	mend_in_place 10.0.2.2
	wait_until planes_are_up 0
	passes 'links|routes'
}

wire --fabric none
check "a route by a nexthop group counts for each of its planes" sees_through_nexthop_groups
check "a route counts only if a rule leads to its table" follows_source_rules
check "a route by a VLAN above the plane, in a VRF, counts" follows_vlans_and_vrfs
check "IPv4: the route that it advises takes no other traffic" \
	advises_a_harmless_route 10.0.1. 24 10.7.0.1 192.0.2.1
check "IPv6: the route that it advises takes no other traffic" \
	advises_a_harmless_route fd00:1:: 64 fd00:7::1 2001:db8::1
check "it names the peer's ports that answer, and measures each plane's MTU" \
	names_the_ports_that_answer
check "it finds a port without an address, or a cable" finds_a_port_without_an_address_or_a_cable
check "it finds a port without a route to the peer's" finds_a_port_without_a_route
check "it finds a peer that says no hello, and one that is not there" finds_a_peer_without_hello
check "it finds ARP's defaults with several ports in one subnet" finds_arp_flux
check "it finds the peer's ARP flux, and two planes that reach one port" finds_the_peers_arp_flux
check "it accepts the settings that are right for such hosts" accepts_sound_arp_settings
check "its advice leaves the other netdevs their filters" lowers_no_other_netdevs_filter
check "it finds a card that keeps UDP port 4791 for RoCE" finds_a_roce_card
check "it finds a plane that is a port of a bridge" finds_a_bridges_port
uncable_hosts
finish
