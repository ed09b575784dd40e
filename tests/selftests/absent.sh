#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# Netdevs that go and return, as when a card's driver is reloaded, or that come late at boot.
# Two hosts have two cables, and each device is on eth1, which is so its plane 1.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# add_cable N: as a driver that is loaded at both ends, and the network configuration after it.
add_cable() {
	local host
	ip link add name "eth$1" netns h0 mtu 4200 type veth peer name "eth$1" netns h1 mtu 4200
	for host in 0 1; do
		configure_port $host "$1"
	done
}

# configure_port HOST N
configure_port() {
	local way="route add 10.2.0.0/24 dev eth$2 metric $2"
	(($2 > 1)) || way="address add 10.2.0.$(($1 + 1))/24 dev eth1"
	printf '%s\n' "link set dev eth$2 up" "$way" | ip -n "h$1" -batch -
}

planes_are() {
	[ "$(mrcctl -j plane show "${2-mrc0}" |
		jq -r 'map(if .absent then "absent" else .state end) | join(" ")')" = "$1" ]
}

has_addresses() { use_address 0 10.2.0.1 && use_address 1 10.2.0.2; }
is_gone() { [ ! -e "/sys/class/infiniband/$1" ]; }
sent_on() { mrcctl -j plane show mrc0 | jq ".[$1 - 1].tx_packets"; }
has_sent() { (($(sent_on "$1") >= $2)); }
carries() { wait_until has_sent "$1" $(($(sent_on "$1") + 100)); }

# refuses MESSAGE COMMAND...
refuses() {
	local output
	! output=$("${@:2}" 2>&1) || fail "accepted: ${*:2}"
	assert_match "$output" "$1"
}

set_up() {
	local n
	add_cable 1
	add_cable 2
	for n in 0 1; do
		on_host $n rdma link add mrc$n type mrc netdev eth1
		mrcctl plane add mrc$n 2 netdev eth2
	done
	wait_until planes_are 'up up'
}

# Only h0 loses the netdev, and h1 learns of it twice: by its carrier, and from h0.
plane_returns_under_traffic() {
	local before
	wait_until has_addresses
	start_stream 0 1 --qp rc
	mark_counters peer_plane_changes
	before=$(sent_on 2)
	ip -n h0 link set dev eth2 netns h1 name away
	planes_are 'up absent'
	has_sent 2 "$before"
	wait_until has_grown mrc1.peer_plane_changes
	carries 1
	ip -n h1 link set dev away netns h0 name eth2
	configure_port 0 2
	carries 2
	stop_streams
}

card_is_reloaded_under_traffic() {
	wait_until has_addresses
	start_stream 0 1 --qp rc --timeout 0
	ip -n h0 link delete dev eth2
	ip -n h0 link delete dev eth1
	planes_are 'absent absent'
	assert_match "$(mrcctl dev show mrc0)" 'netdev eth1 state down mtu 4096 .*absent on'
	add_cable 1
	add_cable 2
	carries 1
	carries 2
	stop_streams
	wait_until has_addresses
	assert_match "$(on_host 0 rdma link show mrc0/1)" 'ACTIVE.*netdev eth1'
	transfer --size 64K --count 4
}

# With an address of its own, plane 2 needs neither the GIDs nor a route to them.
carries_on_without_its_own_netdev() {
	local n
	for n in 0 1; do
		ip -n h$n route flush dev eth2
		ip -n h$n address add 10.3.0.$((n + 1))/24 dev eth2
	done
	wait_until has_addresses
	start_stream 0 1 --qp rc --timeout 0
	carries 2
	ip -n h0 link delete dev eth1
	planes_are 'absent up'
	delivers 1 500
	add_cable 1
	carries 1
	stop_streams
}

keeps_mtu_and_denial() {
	ip -n h0 link set dev eth2 mtu 1500
	mrcctl plane deny mrc0 2
	ip -n h0 link delete dev eth2
	assert_match "$(mrcctl dev show mrc0)" 'mtu 1024 .*planes 1,2'
	assert_match "$(mrcctl save dev mrc0)" 'plane: 2, netdev: eth2, denied: on'
	add_cable 2
	assert_match "$(mrcctl plane show mrc0)" 'netdev eth2 state down mtu 4200 speed 0 denied on'$'\n'
	mrcctl plane allow mrc0 2
	wait_until planes_are 'up up'
}

tools_explain() {
	ip -n h0 link delete dev eth2
	assert_match "$(on_host 0 mrcctl doctor mrc0 peer 10.2.0.2)" \
		'warning check netdevs.*plane 2 \(eth2\) is down until.*mrcctl plane delete mrc0 2'
	refuses 'plane 2 .*error no-route' mrcctl probe mrc0 10.2.0.2 count 1
	ip -n h0 link delete dev eth1
	refuses 'no address until its netdev eth1 returns' on_host 0 mrcctl doctor mrc0
	mrcctl save dev mrc0 | on_host 0 mrcctl apply - | grep 'nothing to change'
	ip -n h0 link add name eth1 type dummy
	refuses 'File exists' on_host 0 rdma link add other type mrc netdev eth1
	ip -n h0 link delete dev eth1
	add_cable 1
	add_cable 2
}

waits_only_when_asked() {
	refuses 'no such netdev' mrcctl plane add mrc0 3 netdev late
	refuses 'no netdev can have that name' mrcctl plane add mrc0 3 netdev a/b wait
	mrcctl plane add mrc0 3 netdev late wait
	refuses 'late is already plane 3' mrcctl plane add mrc0 4 netdev late wait
	assert_match "$(mrcctl dev show mrc0)" 'mtu 4096 '

	# Neither one that bears the name in passing will do, nor one that cannot be a plane.
	ip -n h0 -batch - <<-END
	link add name late type dummy
	link set dev late up name renamed
	link add name late up type mrc
	link delete dev late
	END
	wait_until planes_are 'up up absent'
	ip -n h0 link set dev renamed down
	ip -n h0 link set dev renamed up name late
	wait_until planes_are 'up up up'
	ip -n h0 link delete dev late
	mrcctl plane delete mrc0 3
}

apply_makes_what_it_can() {
	local file=$scratch/boot.yaml
	cat >"$file" <<-'END'
	version: 1
	devices:
	  - {dev: late0, netdev: late1, planes: [{plane: 1, netdev: late1}]}
	  - dev: early0
	    netdev: early
	    make-netdev: on
	    planes: [{plane: 1, netdev: eth1}, {plane: 2, netdev: late2}]
	END
	refuses 'line 7: early0: plane 2 is down until' on_host 0 mrcctl apply "$file" --dry-run
	refuses 'line 3: late0: there is no netdev late1.*line 7: early0: plane 2 is down until' \
		on_host 0 mrcctl apply "$file"
	planes_are 'up absent' early0
	is_gone late0

	ip -n h0 link add name late1 up type veth peer name late2
	ip -n h0 link set dev late2 up
	wait_until planes_are 'up up' early0
	on_host 0 mrcctl apply "$file"
	planes_are up late0
	refuses 'add plane 2: no such netdev.*nothing was changed' \
		on_host 0 mrcctl apply <(sed s/late2/typo/ "$file")

	# These have nothing to carry on with.
	ip -n h0 link delete dev late1
	wait_until is_gone late0
	ip -n h0 link delete dev early
	wait_until is_gone early0
}

# h0's device has no netdev left by then, and h1's has one.
goes_with_its_namespace() {
	ip -n h0 link delete dev eth1
	ip -n h0 link set dev eth2 netns h1 name away
	planes_are 'absent absent'
	ip netns delete h0
	wait_until is_gone mrc0
	ip netns delete h1
	wait_until is_gone mrc1
}

# ib_core finds a VLAN's addresses only by way of the port under it, whose own must stay out.
works_on_a_vlan() {
	local n
	modprobe 8021q
	for n in 0 1; do
		ip -n h$n address add 10.9.0.$((n + 1))/24 dev p1
		add_vlan $n
		on_host $n rdma link add mrc$n type mrc netdev v10
		mrcctl plane add mrc$n 2 netdev p2
	done
	carries_on_the_vlan
	ip -n h0 link delete dev v10
	add_vlan 0
	carries_on_the_vlan
}

add_vlan() {
	ip -n "h$1" -batch - <<-END
	link add link p1 name v10 up type vlan id 10
	address add 10.2.0.$(($1 + 1))/24 dev v10
	END
}

cm_listens() { [[ $(on_host 1 rdma resource show cm_id) == *LISTEN* ]]; }

carries_on_the_vlan() {
	wait_until has_addresses
	! use_address 0 10.9.0.1 || fail "the port's own address is a GID"
	transfer --size 64K --count 4
	timeout $deadline ip netns exec h1 rping -s -a 10.2.0.2 -C 1 &
	wait_until cm_listens
	timeout $deadline ip netns exec h0 rping -c -a 10.2.0.2 -C 1
	wait $!
}

wire --fabric pair --planes 1 --bare
check "each device has two planes" set_up
is_debug_kernel || check "a running QP uses a plane again when its netdev returns" plane_returns_under_traffic
check "a device and its QP outlive all its netdevs" card_is_reloaded_under_traffic
is_debug_kernel || check "a QP goes on without the device's netdev" carries_on_without_its_own_netdev
is_debug_kernel || check "an absent plane keeps its MTU and its denial" keeps_mtu_and_denial
is_debug_kernel || check "doctor, probe, save and apply know what is absent" tools_explain
check "a plane waits for a new netdev only when asked, and until that is up" waits_only_when_asked
is_debug_kernel || check "apply makes all that it can" apply_makes_what_it_can
check "a device without netdevs goes with its namespace" goes_with_its_namespace
wire --fabric pair --bare
check "a device on a VLAN works, also after the VLAN is made anew" works_on_a_vlan
finish
