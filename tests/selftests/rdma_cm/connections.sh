# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../rdma_cm.sh holds the parts together
# Debian's rdma_cm programs between h0 and h1. No client binds a source unless it is told to.

cm_listens() { [[ $(on_host 1 rdma resource show cm_id) == *LISTEN* ]]; }

# serve COMMAND...: on h1, as $server.
serve() {
	timeout "$deadline" ip netns exec h1 "$@" &
	server=$!
	wait_until cm_listens
}

ask() { timeout "$deadline" ip netns exec h0 "$@"; }

# rping_to ADDRESS [CLIENT_OPTION...]: each round is a READ and a WRITE of 32 KiB, and four SENDs.
rping_to() {
	mark_counters 'rx_*'
	serve rping -s -a "$1" -C 3 -S 32768 -V
	ask rping -c -a "$1" -C 3 -S 32768 -V "${@:2}"
	wait $server
	assert_grown mrc1.rx_datagrams 2
	assert_grown mrc1.rx_send_packets 6
	assert_grown mrc0.rx_read_requests 3
}

# connects PATH_MTU [ADDRESS]
connects() {
	local address=${2-$MRC_ADDR_1} packets=$((3 * 32768 / $1))
	rping_to "$address"
	assert_grown mrc1.rx_response_packets $packets
	assert "${grown[mrc1.rx_response_packets]} < 2 * $packets" "the path MTU is $1"
	assert_match "$(doctor "$address")" '^ok '
}

connects_in_other_ways() {
	local any=::
	[[ $MRC_FABRIC != *ipv4* ]] || any=0.0.0.0
	rping_to "$MRC_ADDR_1" -I "$MRC_ADDR_0"
	mark_counters rx_send_packets
	serve ucmatose -b $any -c 4 -C 2
	ask ucmatose -s "$MRC_ADDR_1" -c 4 -C 2
	wait $server
	assert_grown mrc1.rx_send_packets 8
}

# connects_despite cut|blackhole
connects_despite() {
	local round
	mrc-fabric "$1" p1
	for round in 1 2 3; do
		echo "round $round"
		rping_to "$MRC_ADDR_1"
	done
	if [ "$1" = blackhole ]; then
		read_queues p1
		assert "${queues[lost]} > 0" "something went into plane 1"
	fi
	mrc-fabric restore p1
}

connects_with_plane_1_set_down() {
	ip -n h0 link set dev p1 down
	ip -n h1 link set dev p1 down
	rping_to "$MRC_ADDR_1"
}

connects_with_room_for_ipsec() {
	ipsec_policy add
	wait_until mtu_is 4191
	connects 2048
	ipsec_policy delete
	wait_until mtu_is 4200
}

# Prints the status of the check, what it found and the remedy, on a line for each finding.
doctor() {
	{ on_host 0 mrcctl -j doctor mrc0 ${1:+peer "$1"} || true; } |
		jq -r '.[] | select(.check == "rdma-cm") | "\(.status) \(.found); mend \(.mend)"'
}

is_refused() { ! ask rping -c -a "$1" -C 1 || fail "it connected"; }

# doctor_mends FINDING [ADDRESS]: carries the remedy out, up to its first comma.
doctor_mends() {
	local address=${2-$MRC_ADDR_1}
	assert_match "$(doctor "$address")" "^warning .*$1.*; mend ([^,]*)"
	on_host 0 sh -c "${BASH_REMATCH[1]}"
	assert_match "$(doctor "$address")" '^ok '
	rping_to "$address"
}

doctor_finds_a_route_by_a_plane() {
	ip -n h0 route add "$MRC_ADDR_1" via "$(gateway_of 0 1)" dev p1 onlink metric 5
	is_refused "$MRC_ADDR_1"
	doctor_mends 'best route to be by ep, and it is by p1'
	ip -n h0 route flush exact "$MRC_ADDR_1"
}

doctor_finds_the_rest() {
	assert_match "$(doctor)" '^ok '
	ip -n h0 link set dev ep mtu 1500
	doctor_mends 'path MTU of 1024 from ep, and the device.s is 4096'
	ip -n h0 link set dev ep mtu 4200

	ip -n h0 route add "$MRC_ADDR_1" dev ep src "$MRC_MGMT_0"
	assert_match "$(doctor "$MRC_ADDR_1")" "^warning .*only if the program binds an address"
	ip -n h0 route flush dev ep
	assert_match "$(doctor)" '^warning .*no route is by ep'
	ip -n h0 link set dev ep down
	doctor_mends 'it is down'

	assert_match "$(on_host 0 unshare --mount sh -c \
		'mount -t tmpfs none /sys/class/misc && mrcctl doctor mrc0')" 'mend modprobe rdma_ucm'
}

# As a host was set up before there was a netdev of type mrc.
a_dummy_carries_writes() {
	local n
	for n in 0 1; do
		ip -n h$n -batch - <<-END
		link delete dev ep
		link add name old up type dummy
		address add fd00:1::1$n dev old
		END
		on_host $n mrcctl apply - <<-END
		version: 1
		devices:
		  - {dev: mrc$n, netdev: old, planes: [{plane: 1, netdev: p1}, {plane: 2, netdev: p2}]}
		END
		wait_until use_address $n fd00:1::1$n
	done
	transfer --size 64K --count 4
	assert_match "$(doctor fd00:1::11)" '^warning .*neither a plane nor of type mrc'
}

one_nic_needs_nothing_more() {
	local n
	join_by_one_nic
	for n in 0 1; do
		wait_until use_address $n 10.2.0.$((n + 1))
		wait_until use_address $n fd00:2::$((n + 1))
	done
	connects 1024 10.2.0.2
	connects 1024 fd00:2::2

	# Only a netdev of type mrc makes room for IPsec by itself.
	ip -n h0 link set dev eth0 mtu 2200
	ip -n h1 link set dev eth0 mtu 2200
	ipsec_policy add
	doctor_mends 'cannot connect: it takes a path MTU of 2048' 10.2.0.2
	ipsec_policy delete
	rdma link delete mrc0
	rdma link delete mrc1
}

is_gone() { [ ! -e "/sys/class/infiniband/$1" ]; }

# ends_live_connections DEVICE COMMAND...
# rping does not always notice, so both ends are killed, with whatever they still hold.
ends_live_connections() {
	local pids=()
	mark_counters rx_read_requests
	ip netns exec h1 rping -s -P -a "$MRC_ADDR_1" -S 32768 -C 1000000 &
	pids+=("$!")
	wait_until cm_listens
	for _ in 1 2; do
		ip netns exec h0 rping -c -a "$MRC_ADDR_1" -S 32768 -C 1000000 &
		pids+=("$!")
	done
	wait_until has_connections 2
	wait_until has_grown mrc0.rx_read_requests 8
	timeout "$deadline" "${@:2}"
	wait_until is_gone "$1"
	kill -KILL "${pids[@]}" || true
	wait "${pids[@]}" || true
}

has_connections() { (($(on_host 0 rdma resource show cm_id | grep -c ' CONNECT ') >= $1)); }

device_returns() {
	on_host 0 rdma link add mrc0 type mrc netdev ep
	mrcctl apply /run/mrc-lab/mrc0.yaml
	wait_until use_address 0 "$MRC_ADDR_0"
	rping_to "$MRC_ADDR_1"
}
