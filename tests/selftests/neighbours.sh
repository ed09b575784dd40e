#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# A lost ARP or ND request silences a path until it is repeated, which is longer than the
# 0.54 s that timeout 14 with 7 retries comes to.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

in_node() { ip netns exec "$@"; }

# A request from the other end would teach the node its address, and it would then not ask. An entry
# that is confirmed sends none for at least 15 s.
confirm_neighbours() {
	local address _
	ip -n "${1%/*}" neigh show dev "${1#*/}" | while read -r address _; do
		ip -n "${1%/*}" neigh change "$address" dev "${1#*/}" nud reachable
	done
}

# outlasts NODE/PORT FAR_NODE/FAR_PORT MILLISECONDS: the node's next request is lost.
outlasts() {
	local node=${1%/*} port=${1#*/} far=${2%/*} request='arp operation request quota until 50'
	[[ $MRC_FABRIC == *ipv4* ]] || request='icmpv6 type nd-neighbor-solicit quota until 100'
	transfer --size 1 --count 1
	in_node "$node" sysctl -q "net.ipv"{4,6}".neigh.$port.retrans_time_ms=$3"
	in_node "$far" nft "table netdev t { chain c { type filter hook ingress device ${2#*/} priority 0
		$request bytes counter drop; }; }"
	confirm_neighbours "$2"
	ip -n "$node" neigh flush dev "$port"
	transfer --size 64K --count 2 --timeout 14 --retry 7
	assert_match "$(in_node "$far" nft list table netdev t)" 'counter packets 1 '
	in_node "$far" nft delete table netdev t
}

is_live() {
	transfer --size 1 --count 1
	assert_match "$(ip -n h0 neigh show dev p1)" 'lladdr [0-9a-f:]+ (router )?(REACH|STALE|DELAY|PROBE)'
}

# Where the sender cannot see the loss, the wait is shortened to leave a margin for a busy machine.
check_family() {
	check "$1: the lab's hosts resolve their next hops" is_live
	check "$1: a QP outlasts a request that its own host loses" outlasts h0/p1 p1l0/h0 1000
	check "$1: ... that the peer loses" outlasts h1/p1 p1l1/h1 650
	check "$1: ... that the last switch loses" outlasts p1l1/h1 h1/p1 650
}

wire --planes 1 --spines 1 --ipv4
check_family ARP
wire --planes 1 --spines 1
check_family ND
finish
