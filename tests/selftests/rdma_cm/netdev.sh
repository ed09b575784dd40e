# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../rdma_cm.sh holds the parts together
# The netdev of type mrc: its MTU, and the ordinary IP that it passes on.

# traffic tcp|udp FLOWS BYTES
traffic() { timeout "$deadline" python3 "$parts/ip_traffic.py" "$1" "$MRC_ADDR_1" "${@:2}"; }

pings() { on_host 0 /run/mrc-lab/busybox ping -c 1 -W 1 "$MRC_ADDR_1"; }
sent_by() { ip -n h0 -json -statistics link show dev "$1" | jq '.[0].stats64.tx.bytes'; }
mtu_is() { [[ $(ip -n h0 link show dev ep) == *" mtu $1 "* ]]; }

# Until a plane's next hop is known, the packets take one whose next hop is.
knows_next_hops() {
	traffic udp 32 8
	[[ $(ip -n h0 neigh show) =~ (dev\ p[12]\ lladdr.*){2} ]] &&
		[[ $(ip -n p1l1 neigh show; ip -n p2l1 neigh show) =~ (dev\ h1\ lladdr.*){2} ]]
}

# All 32 flows take one plane once in 2^31 runs.
passes_ip_on() {
	local on_1 on_2
	assert_match "$(ip -n h0 route get "$MRC_ADDR_1")" " dev ep .*src $MRC_ADDR_0 "
	wait_until knows_next_hops
	on_1=$(sent_by p1) on_2=$(sent_by p2)
	traffic tcp 32 100000
	assert "$(sent_by p1) > $on_1 + 100000 && $(sent_by p2) > $on_2 + 100000"
	traffic udp 4 20000
}

# A packet that is longer than a plane's route allows is fragmented, or its sender is told.
keeps_to_the_planes_routes() {
	local plane prefix=fd00:1::/64
	[[ $MRC_FABRIC != *ipv4* ]] || prefix=10.1.0.0/24
	for plane in 1 2; do
		ip -n h0 route add $prefix via "$(gateway_of 0 $plane)" dev p$plane onlink \
			metric 50$plane mtu 1400
		ip netns exec "p${plane}l0" nft 'table netdev t { chain c {
			type filter hook ingress device h0 priority 0; meta length > 1400 drop; }; }'
		# That also has the kernel cut TCP's bursts up and write their checksums.
		ip -n h0 link set dev p$plane gso_max_segs 1
	done
	traffic tcp 2 100000
	for plane in 1 2; do
		ip -n h0 route delete $prefix dev p$plane metric 50$plane
		ip netns exec "p${plane}l0" nft delete table netdev t
		ip -n h0 link set dev p$plane gso_max_segs 65535
	done
}

# Each timeout is a toss of a coin, so they are made short enough for about twenty.
tcp_leaves_a_silent_plane() {
	on_host 0 sysctl -q net.ipv4.tcp_rto_min_us=1000 net.ipv4.tcp_thin_linear_timeouts=1
	ip netns exec p1l0 nft 'table netdev t { chain c {
		type filter hook ingress device h0 priority 0; tcp flags psh counter drop; }; }'
	traffic tcp 24 100
	assert_match "$(ip netns exec p1l0 nft list table netdev t)" 'counter packets [1-9]'
	ip netns exec p1l0 nft delete table netdev t
}

avoids_planes_that_do_not_work() {
	mrc-fabric blackhole p1
	ip -n h0 neigh flush dev p1
	traffic udp 16 8
	mrc-fabric restore p1

	mrcctl plane deny mrc0 2
	wait_until knows_next_hops
	ip netns exec p2l0 nft 'table netdev t { chain c {
		type filter hook ingress device h0 priority 0; policy drop; }; }'
	traffic udp 16 8
	ip netns exec p2l0 nft delete table netdev t
	mrcctl plane allow mrc0 2
}

is_seen_once_by_the_firewall() {
	on_host 0 nft 'table inet t { chain c { type filter hook postrouting priority 0
		udp length 108 oifname ep counter accept; udp length 108 drop; }; }'
	traffic udp 5 100
	assert_match "$(on_host 0 nft list table inet t)" 'counter packets 5 '
	on_host 0 nft delete table inet t
}

# ARP is still filtered, so the leaves must know the host beforehand.
is_spared_by_rp_filter() {
	local status=0 plane
	wait_until knows_next_hops
	for plane in 1 2; do
		ip -n p${plane}l1 neigh change dev h1 nud permanent \
			"$(ip -n p${plane}l1 -j route show "$MRC_ADDR_1" | jq -r '.[0].gateway')"
	done
	on_host 1 sysctl -q net.ipv4.conf.all.rp_filter=1
	traffic udp 16 8
	ip -n h1 route add "$MRC_ADDR_0" dev mgmt
	pings || status=$?
	assert "$status == 1" "a source whose route is by another netdev is still refused"
	assert_match "$(on_host 1 nstat -asz TcpExtIPReversePathFilter)" 'Filter +1 '
	ip -n h1 route delete "$MRC_ADDR_0" dev mgmt
	on_host 1 sysctl -q net.ipv4.conf.all.rp_filter=0
}

is_unreachable() {
	local output
	! output=$(traffic tcp 1 1 2>&1) || fail "it connected"
	assert_match "$output" 'No route to host'
}

# Under SRv6 the planes have no route to the peer.
goes_around_the_planes() {
	local n
	is_unreachable
	for n in 0 1; do
		ip -n h$n -batch - <<-END
		address add fe80::$((n + 1))/64 dev mgmt nodad
		route add default via fe80::$((2 - n)) dev mgmt
		END
	done
	traffic tcp 2 100000
	ip -n h0 route add blackhole fd00::/16
	is_unreachable
	ip -n h0 route delete blackhole fd00::/16
}

# The kernel's own SRv6, in a route by a plane.
is_encapsulated_by_a_plane() {
	local n before
	for n in 0 1; do
		on_host $n sysctl -q net.ipv6.conf.{all,p1}.seg6_enabled=1
		ip -n h$n -batch - <<-END
		address add fcbb:bb00:310$n:: dev lo
		route add fd00:1::/64 dev p1 metric 2000 encap seg6 mode encap \
			segs fcbb:bb00:110$n:2100:110$((1 - n)):310$((1 - n))::
		END
	done
	before=$(sent_by p1)
	traffic tcp 2 100000
	assert "$(sent_by p1) > $before + 200000"
}

ipsec_policy() { ip -n h0 xfrm policy "$1" dst 10.99.0.1 dir out; }

follows_the_planes_mtu() {
	mtu_is 4200
	ip -n h0 link set dev p2 mtu 1500
	mtu_is 1500
	! ip -n h0 link set dev ep mtu 1501 || fail "the planes' MTU was exceeded"
	# Below 1280 it would lose its IPv6 addresses.
	ip -n h0 link add name small mtu 1000 type dummy
	mrcctl plane add mrc0 3 netdev small
	mtu_is 1280
	ip -n h0 link delete dev small
	mrcctl plane delete mrc0 3
	mtu_is 1500
	ip -n h0 link set dev p2 mtu 4200
	mtu_is 4200

	# 4191 is the most from which rdma_cm takes 2048.
	ipsec_policy add
	wait_until mtu_is 4191
	ipsec_policy delete
	wait_until mtu_is 4200
}

refuses_to_be_a_link() {
	assert_match "$(mrcctl plane add mrc0 3 netdev ep 2>&1 || true)" 'ep is an mrc netdev'
	! ip -n h0 link add link ep name above type macvlan || fail "it took a macvlan"
	! ip -n h0 link add name other address 01:00:00:00:00:01 type mrc || fail "it is multicast"
}

works_without_a_device() {
	rdma link delete mrc0
	traffic tcp 2 100000
}

apply_makes_the_netdev() {
	local file=$scratch/saved.yaml
	mrcctl save "$file" dev mrc1
	grep -q 'make-netdev: on' "$file"
	rmmod mrc
	! ip -n h1 link show dev ep || fail "it outlived the module"

	assert_match "$(on_host 1 mrcctl apply <(sed s/p2/lo/ "$file") 2>&1 || true)" \
		'nothing was changed'
	! ip -n h1 link show dev ep || fail "it outlived the refusal"
	assert_match "$(on_host 1 mrcctl apply <(sed /make-netdev/d "$file") 2>&1 || true)" \
		'there is no netdev ep'

	assert_match "$(on_host 1 mrcctl apply "$file")" '^dev mrc1 action add object netdev name ep'
	assert_match "$(ip -n h1 -details link show dev ep)" ',UP.* mtu 4200 .*    mrc '
	assert_match "$(on_host 1 mrcctl apply "$file")" '^nothing to change$'
}
