#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock own-fabric
# mrcctl doctor on bonds and ipvlans, which the native kernel lacks. Each fault must be real.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/diagnosis/lib.sh
. "$(dirname "$0")/diagnosis/lib.sh"

modprobe -a bridge ipvlan 8021q
modprobe bonding max_bonds=0

sent_by_ports() { ip -n h0 -j -s link show master bond0 | jq -r 'map(.stats64.tx.bytes) | @sh'; }

# Prints how many of the bond's ports carry doctor's probes, which have many source ports.
ports_in_use() {
	local before after
	read -ra before < <(sent_by_ports)
	"${doctor[@]}" peer 10.0.1.2 >/dev/null
	read -ra after < <(sent_by_ports)
	echo $(((after[0] - before[0] > 4000) + (after[1] - before[1] > 4000)))
}

finds_a_bond_that_hashes_on_macs() {
	cable_hosts
	on_both 'link add name bond0 mtu 4200 up type bond mode balance-xor' \
		'link set dev eth'{1,2}' down' 'link set dev eth'{1,2}' master bond0' \
		'link add link bond0 name v10 up type vlan id 10' 'address add 10.0.1.@/24 dev v10'
	make_devices bond0
	diagnoses warning links 'bond bond0 hashes only on MAC addresses' "${doctor[@]}"
	assert "$(ports_in_use) == 1"
	mend_in_place '10.0.1.2 192.0.2.1'
	assert "$(ports_in_use) == 2"
	passes links
}

finds_ipvlan_l3s() {
	cable_hosts
	ip -n h1 address add 10.0.1.2/24 dev eth1
	on_host 1 rdma link add mrc1 type mrc netdev eth1
	# The parent is in another namespace, as a pod's is.
	ip -n sw -batch - <<-END
	link set dev h1-1 nomaster
	link add link h1-1 name pod netns h0 type ipvlan mode l3s
	address add 10.0.1.254/24 dev h1-1
	END
	ip -n h0 -batch - <<<$'address add 10.0.1.1/24 dev pod\nlink set dev pod up'
	ip -n h1 route add 10.0.1.1 via 10.0.1.254
	on_host 0 rdma link add mrc0 type mrc netdev pod
	wait_until gid_is_there 0

	mark_counters rx_packets
	diagnoses fault links 'plane 1 \(pod\) is an ipvlan in mode l3s' "${doctor[@]}" peer 10.0.1.2
	assert_grown mrc1.rx_packets
	! has_grown mrc0.rx_packets || fail "it receives in that mode"
	mend_in_place '10.0.1.2 192.0.2.1'
	wait_until is_answered 10.0.1.2
	passes links
}

wire --fabric none
check "it finds a bond that hashes on MAC addresses" finds_a_bond_that_hashes_on_macs
check "it finds an ipvlan in mode l3s" finds_ipvlan_l3s
uncable_hosts
rmmod bonding
finish
