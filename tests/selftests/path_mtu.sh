#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
# A plane that passes only small packets: monitor and doctor name it and its MTU until it is mended.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# The monitors run in h0's namespace, where they are the only members of a generic netlink group.
are_subscribed() { (($(grep -cE '^\S+ +16 +[0-9]+ +0*[1-9a-f]' "/proc/$1/net/netlink") == 2)); }

start_monitors() {
	ip netns exec h0 mrcctl -j monitor mrc0 >"$scratch/json" &
	ip netns exec h0 mrcctl monitor mrc0 >"$scratch/text" &
	wait_until are_subscribed $!
}

reported() { grep -qE "event path-mtu dev mrc0 $1\$" "$scratch/text"; }
reported_small() { reported "state bad plane 2 peer $MRC_ADDR_1 needed $needed mtu $1 own-port $2"; }
reported_mended() { reported "state good plane 2 peer $MRC_ADDR_1 needed $needed"; }

# events_are JSON: the MTU of each event so far, or null for a repair.
events_are() {
	[ "$(grep path-mtu "$scratch/json" | jq -cs 'map(.mtu)')" = "$1" ]
}

# mtu_findings [peer ADDRESS]
mtu_findings() {
	on_host 0 mrcctl -j doctor mrc0 "$@" |
		jq -r '.[] | select(.check == "mtu") | "\(.status): \(.found); \(.mend)"'
}

# doctor_says REGEX [peer ADDRESS]
doctor_says() { [[ $(mtu_findings "${@:2}") =~ $1 ]]; }

small_path() {
	echo "^warning: plane 2 \(p2\) has an MTU of $1 on the way to $MRC_ADDR_1, and full packets" \
		"need $needed; ip link set dev PORT mtu 9000, on the switch or the peer [^:]*\$"
}

arrived_on_plane_2() { mrcctl -j plane show mrc1 | jq '.[1].rx_bytes'; }
has_arrived() { (($(arrived_on_plane_2) > $1)); }

# No number of probes adds up to this.
plane_2_is_used() { wait_until has_arrived $(($(arrived_on_plane_2) + 4000000)); }

# set_mtu NAMESPACE PORT [MTU]
set_mtu() { ip -n "$1" link set dev "$2" mtu "${3:-$ample}"; }

own_port() {
	start_monitors
	start_stream 0 1
	set_mtu h0 p2 1500
	wait_until reported_small 1500 on
	assert_match "$(mtu_findings)" "warning: plane 2 \(p2\) has an MTU of 1500, and the QPs to \
$MRC_ADDR_1 need $needed; ip link set dev p2 mtu 9000"
	assert_match "$(mrcctl probe mrc0 "$MRC_ADDR_1" plane 2 size 1504 || true)" 'error too-big$'

	set_mtu h0 p2
	assert_match "$(mtu_findings)" '^ok: '
	wait_until reported_mended
	plane_2_is_used
	stop_streams
	wait_until events_are '[1500,null]'
}

switch_on_the_way() {
	start_monitors
	start_stream 0 1
	start_stream 0 1 --qp mrc
	set_mtu p2l1 h1 1500
	wait_until reported_small 1500 off
	assert_match "$(mtu_findings)" "$(small_path 1500)"
	set_mtu p2l1 h1 4000
	wait_until reported_small 4000 off

	set_mtu p2l1 h1
	wait_until reported_mended
	assert_match "$(mtu_findings)" '^ok: '
	plane_2_is_used
	stop_streams
	wait_until events_are '[1500,4000,null]'
}

# A veth takes four bytes more than its MTU, which is room for a VLAN tag.
peers_port() {
	start_monitors
	start_stream 0 1
	set_mtu h1 p2 2000
	wait_until reported_small 2004 off
	set_mtu h1 p2
	wait_until reported_mended
	stop_streams
}

# Each message ends in a small packet, which crosses the plane, so it seldom looks silent.
mixed_sizes() {
	start_monitors
	start_transfer 0 1 --size 4200 --depth 32 --seconds $((deadline * 5))
	delivers 1 64
	set_mtu p2l1 h1 1500
	wait_until reported_small 1500 off
	set_mtu p2l1 h1
	wait_until reported_mended
	stop_streams
}

# The sender is stopped, so its QP stays and sends nothing.
mended_while_idle() {
	local sender
	start_monitors
	start_stream 0 1
	set_mtu p2l1 h1 1500
	wait_until reported_small 1500 off
	read -r sender <"/proc/${transfer_clients[0]}/task/${transfer_clients[0]}/children" || true
	kill -STOP "$sender"
	wait_until falls_quiet
	set_mtu p2l1 h1
	wait_until doctor_says '^ok: '
	wait_until reported_mended
	kill -CONT "$sender"
	stop_streams
}

falls_quiet() {
	mark_counters tx_packets
	pause 3
	! has_grown mrc0.tx_packets
}

# A search follows losses that one plane has alone, and the return of a dead plane.
other_faults() {
	start_monitors
	start_stream 0 1
	mark_counters
	mrc-fabric degrade p2 --loss 50
	wait_until has_grown mrc0.mtu_searches
	assert_match "$(mtu_findings peer "$MRC_ADDR_1")" '^ok: '
	mrc-fabric restore p2
	plane_2_is_used

	mark_counters ev_plane_silent
	mrc-fabric blackhole p2
	wait_until has_grown mrc0.ev_plane_silent
	delivers 1 2000
	assert_match "$(mtu_findings peer "$MRC_ADDR_1")" '^ok: .* on 1 of 2 planes'
	mark_counters mtu_searches
	mrc-fabric restore p2
	wait_until has_grown mrc0.mtu_searches
	stop_streams
	! has_grown mrc0.peer_mtu_changes || fail "$(grep path-mtu "$scratch/text")"
}

# The rule makes h1 a peer that drops endpoint requests (opcode 0xd8) of over 1,000 bytes.
peer_without_long_probes() {
	local plane
	for plane in p1 p2; do
		on_host 1 nft "table netdev strict { chain $plane {
			type filter hook ingress device $plane priority 0
			udp dport 4791 udp length > 1000 @th,64,8 0xd8 drop; }; }"
	done
	start_stream 0 1
	mark_counters
	set_mtu p2l1 h1 1500
	wait_until has_grown mrc0.mtu_searches
	assert_match "$(mtu_findings)" '^ok: '
	set_mtu p2l1 h1
	on_host 1 nft flush ruleset
	stop_streams
	! has_grown mrc0.peer_mtu_changes || fail "it drew a conclusion"
}

probes_without_a_qp() {
	local probe=(mrcctl probe mrc0 "$MRC_ADDR_1" plane 2 count 1)
	set_mtu p2l0 p2s0 1500
	set_mtu p2l0 p2s1 1500
	"${probe[@]}" size 1503 timeout 60s
	! "${probe[@]}" size 1504 || fail "a probe above the MTU passed"
	assert_match "$(mtu_findings)" '^ok: '
	wait_until doctor_says "$(small_path 1500)" peer "$MRC_ADDR_1"
	set_mtu p2l0 p2s0
	set_mtu p2l0 p2s1
	wait_until doctor_says '^ok: .* on 2 of 2 planes' peer "$MRC_ADDR_1"
	assert_match "$("${probe[@]}" size 4353 2>&1 || true)" 'size .*4352'
}

# shellcheck disable=SC2119 # the default fabric
ensure_fabric
ample=4200 needed=4184
check "a switch on the way: one event for two QPs, a change, and the repair" switch_on_the_way
check "the sender's own port is named, and used again once mended" own_port
if ! is_debug_kernel; then
	check "the peer's port is found" peers_port
	check "it is found though half of the packets are small" mixed_sizes
	check "an idle peer gets no probes, and doctor still sees the repair" mended_while_idle
	check "a dead plane and a lossy one raise no event" other_faults
	check "nothing is concluded of a peer that drops long probes" peer_without_long_probes
	check "probe and doctor find the MTU without a QP" probes_without_a_qp

	wire --ipv4
	needed=4164
	check "IPv4: a switch on the way" switch_on_the_way
	check "IPv4: probe and doctor" probes_without_a_qp

	wire --mode srv6 --srh copy
	ample=4264 needed=4248
	check "SRv6: a switch on the way" switch_on_the_way
	check "SRv6: probe and doctor" probes_without_a_qp
fi
finish
