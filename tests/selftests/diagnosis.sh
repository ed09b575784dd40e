#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
# mrcctl top, and mrcctl doctor: each fault is made, found, and mended as the doctor says.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/diagnosis/lib.sh
. "$(dirname "$0")/diagnosis/lib.sh"

healthy() {
	local text
	text=$("${doctor[@]}" peer "$MRC_ADDR_1")
	[[ $text != *"status "[^o]* ]] || fail "$text"
}

finds_nothing_wrong() {
	local json
	json=$("${doctor[@]}" -j)
	assert_match "$(jq -r 'map("\(.check)=\(.status)") | join(" ")' <<<"$json")" \
		'^module=ok memlock=ok provider=ok netdevs=ok gid=ok planes=ok mtu=ok routes=ok links=ok roce=ok rp-filter=ok arp-flux=ok firewall=ok rdma-cm=ok$'
	assert_match "$json" "GID index $MRC_GID_0 \($MRC_ADDR_0\)"
	diagnoses skipped routes "another network namespace" on_host 1 mrcctl doctor mrc0
}

finds_what_a_user_lacks() {
	diagnoses fault provider "no provider took it" on_host 0 env -u RDMAV_DRIVERS \
		unshare --mount sh -c 'mount -t tmpfs none /etc/libibverbs.d && mrcctl doctor mrc0'
	diagnoses warning memlock "only 64KiB" prlimit --memlock=65536 "${as_nobody[@]}" mrcctl doctor
	diagnoses fault gid "no address of the peer's family" "${doctor[@]}" peer fd00::1
}

finds_plane_faults() {
	mrcctl plane deny mrc0 2
	diagnoses warning planes "plane 2 \(p2\) is denied" "${doctor[@]}"
	mend
	ip -n h0 link set dev p2 mtu 1500
	diagnoses warning mtu "plane 2 \(p2\), 1500, holds the path MTU down to 1024" "${doctor[@]}"
	mend
	healthy
}

finds_missing_routes() {
	diagnoses fault routes "plane 1 \(p1\) has no route to 10.9.0.1" "${doctor[@]}" peer 10.9.0.1
	ip -n h0 route flush dev p2
	diagnoses fault routes "plane 2 \(p2\) has no route" "${doctor[@]}"
	diagnoses fault routes "no route to $MRC_ADDR_1" "${doctor[@]}" peer "$MRC_ADDR_1"
	mend_in_place "$MRC_ADDR_1 10.1.0.9" "SWITCH=$(gateway_of 0 2) onlink"
	healthy
	transfer --size 64K --count 4
}

finds_a_bad_spine() {
	mrc-fabric blackhole p1s0
	diagnoses warning peer "plane 1 .* no answer on [0-9]+ of the 32 paths" "${doctor[@]}" peer "$MRC_ADDR_1"
	! mend || fail "the path that it names is answered"
	mrc-fabric restore p1s0
	ip -n p2l0 link set dev p2s0 mtu 1500
	diagnoses warning mtu "plane 2 .* on only some of its paths" "${doctor[@]}" peer "$MRC_ADDR_1"
	ip -n p2l0 link set dev p2s0 mtu 4200
	healthy
}

finds_filters() {
	# As where a port has only a /32.
	ip -n h0 -batch - <<-END
	address add 169.254.0.2/32 dev p1 scope link
	address add 169.254.0.2/32 dev p2 scope link
	address flush dev p1 to 169.254.2.0/24
	address flush dev p2 to 169.254.2.0/24
	END
	ip -n p1l0 route replace 10.1.0.1 via 169.254.0.2 dev h0 onlink
	ip -n p2l0 route replace 10.1.0.1 via 169.254.0.2 dev h0 onlink
	on_host 0 sysctl -q net.ipv4.conf.all.rp_filter=1
	diagnoses warning rp-filter "strict rp_filter .* plane 1" "${doctor[@]}"
	mend
	assert "$(on_host 0 sysctl -n net.ipv4.conf.default.rp_filter) == 1" "others keep theirs"
	# The host has no route to its gateway, so even the loose filter drops that one's ARP.
	on_host 0 sysctl -q net.ipv4.conf.p2.rp_filter=2
	diagnoses warning rp-filter "loose rp_filter .* plane 2" "${doctor[@]}"
	mend
	on_host 0 sysctl -q net.ipv4.conf.p2.arp_ignore=1
	diagnoses warning rp-filter "arp_ignore .* plane 2" "${doctor[@]}"
	mend
	ip -n p1l0 neigh flush dev h0
	ip -n p2l0 neigh flush dev h0
	healthy
}

answers() { on_host 0 mrcctl probe mrc0 "$MRC_ADDR_1" plane 1 count 1 timeout "$1"; }

# The doctor's verdict must be the kernel's, and its remedy must work.
finds_block() {
	! answers 300ms || fail "it does not block"
	diagnoses fault firewall "blocks UDP port 4791" "${doctor[@]}" peer "$MRC_ADDR_1"
	mend
	finds_no_block
}

finds_no_block() {
	wait_until answers 1s
	healthy
	on_host 0 nft flush ruleset
}

# chain FAMILY HOOK RULES [OTHER_OBJECTS]
chain() {
	on_host 0 nft "table $1 guard { ${4-}
		chain c { type filter hook $2 priority 0; $3; }; }"
}

finds_firewalls() {
	local rules
	for rules in 'udp dport 4791 drop' 'udp dport { 53, 4000-5000 } counter reject' \
		'policy drop; ct state established,related accept; ct state new udp dport 4791 accept' \
		"iifname \"p*\" ip saddr $MRC_ADDR_1/24 udp dport != 22 drop"; do
		chain inet input "$rules"
		finds_block
	done
	chain ip output 'meta l4proto vmap { tcp : accept, udp : jump datagrams }' \
		'chain datagrams { udp dport < 1024 return; drop; }'
	finds_block
	chain netdev 'ingress device p1' 'policy drop; ether type arp accept'
	finds_block

	for rules in 'policy drop; udp dport { 4791, 4971 } accept' 'udp dport 4792-5000 drop' \
		'ct state invalid drop; iifname mgmt drop; tcp dport 4791 drop; ip6 hoplimit 1 drop'; do
		chain inet input "$rules"
		finds_no_block
	done
	chain inet input 'policy drop' 'flags dormant'
	finds_no_block

	chain inet input "policy drop; ip saddr $MRC_ADDR_1 accept"
	diagnoses warning firewall "chain c of table guard may block" "${doctor[@]}"
	finds_no_block
}

finds_iptables() {
	local iptables=(on_host 0 iptables-nft)
	"${iptables[@]}" -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
	"${iptables[@]}" -A INPUT -p udp -m multiport --dports 53,5000:6000 -j ACCEPT
	"${iptables[@]}" -A INPUT -m addrtype --dst-type LOCAL -m comment --comment rest -j REJECT
	finds_block
	"${iptables[@]}" -P INPUT DROP
	"${iptables[@]}" -A INPUT -p udp -m multiport --dports 53,4000:5000 \
		-m conntrack --ctstate NEW,UNTRACKED -j ACCEPT
	finds_no_block
}

top_shows_bad_evs() {
	[[ $(mrcctl -j top mrc0 count 1 interval 100ms | jq -r '.planes[0].evs') == *X* ]]
}

top_shows_traffic_and_health() {
	local rate='[0-9.]+ [kMG]b/s'
	start_stream 0 1 --qp mrc
	wait_until sh -c "mrcctl -j top mrc0 count 1 interval 300ms |
		jq -e '.qps[0].qp == .ev_qp and all(.planes[], .qps[0]; .tx_bps > 0)'"
	assert_match "$(mrcctl top mrc0 count 1)" "^mrc0: tx $rate, .*
 +2 up +$rate .* [0-9]+% +[0-9.]+[um]s .* p2

PLANE +PACKETS +SHARE +RTT +MARKS +TRIMS +RESENT +BAD +PEER
 +[12] +[0-9]+ +[0-9]+% .* $MRC_ADDR_1
.* $MRC_ADDR_1

EVs of QP [0-9]+: .*
    1 [osX.]+
    2 [osX.]+$"
	mrc-fabric blackhole p1s0
	wait_until top_shows_bad_evs
	mrc-fabric restore p1s0
	stop_streams
}

top_takes_the_terminal_and_gives_it_back() {
	assert_match "$(timeout $deadline script -qec 'mrcctl top' /dev/null < <(
		echo -n q
		exec sleep $deadline 2>&-
	))" $'\e\\[\\?1049h.*mrc0: .*mrc1: .*\e\\[\\?1049l$'
}

finds_what_is_not_there() {
	mrcctl plane delete mrc0 1
	mrcctl plane delete mrc0 2
	diagnoses fault planes "no plane" "${doctor[@]}"
	rdma link delete mrc0
	rdma link delete mrc1
	diagnoses fault device "no MRC device" mrcctl doctor
	rmmod mrc
	diagnoses fault module "not loaded" mrcctl doctor
	mend
	diagnoses fault device "no MRC device" mrcctl doctor
}

wire --ipv4
check "top shows throughput by plane and QP, and EVs going bad" top_shows_traffic_and_health
check "top takes the terminal, and gives it back at q" top_takes_the_terminal_and_gives_it_back
check "doctor finds nothing wrong in the lab, and names the GID index" finds_nothing_wrong
check "doctor finds no provider, little memlock, and the wrong family" finds_what_a_user_lacks
check "doctor finds a denied plane and a small MTU" finds_plane_faults
check "doctor finds a plane without a route" finds_missing_routes
check "doctor finds a spine that is silent, or has a small MTU" finds_a_bad_spine
check "doctor finds rp_filter and arp_ignore" finds_filters
check "doctor tells the firewalls that block from those that do not, and opens them" finds_firewalls
check "doctor reads the rules of iptables too" finds_iptables
check "doctor finds no plane, no device and no module" finds_what_is_not_there
finish
