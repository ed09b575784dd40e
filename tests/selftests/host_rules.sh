#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,stock,debug own-fabric
#
# The hosts' firewalls and IPsec policies bind MRC as they bind any UDP traffic. Each case that
# blocks ends with a transfer that works, so that a broken fabric cannot pass for a safe one.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

key=0x000102030405060708090a0b0c0d0e0f10111213

works() {
	mark_counters rx_data_packets
	transfer --size 1,64K --count "$(by_kernel 8 2)"
	assert_grown mrc1.rx_data_packets
}

# The sender must give up, and no data may have reached the receiving device.
is_blocked() {
	mark_counters
	! transfer --size 4K --count 2 --timeout 10 --retry 1 || fail "the transfer worked"
	read_counters
	assert "grown[mrc0.tx_data_packets] > 0 && grown[mrc1.rx_data_packets] == 0"
}

# add_chain HOST HOOK PRIORITY RULES
add_chain() { on_host "$1" nft "table inet t { chain $2 { type filter hook $2 priority $3; $4; }; }"; }

no_rules() {
	local n
	for n in 0 1; do
		on_host $n sh -c 'nft flush ruleset; ip xfrm policy flush; ip xfrm state flush'
	done
}

# In and out, on both hosts and in both families.
ip_layer_bytes() {
	local n
	for n in 0 1; do
		on_host $n nstat -asz '*InOctets' '*OutOctets'
	done | awk '{ sum += $2 } END { print sum }'
}

# What is left is the TCP connection on which the programs meet.
skips_the_ip_layer() {
	local before
	before=$(ip_layer_bytes)
	works
	assert "$(ip_layer_bytes) - $before < 64 * 1024"
}

# drops_in HOST:HOOK...
drops_in() {
	local place
	for place; do
		add_chain "${place%:*}" "${place#*:}" 0 'udp dport 4791 drop'
		is_blocked
		[ "${place%:*}" = 1 ] || assert "grown[mrc0.drop_firewall] > 0"
		no_rules
	done
	works
}

# The priority is that of AppArmor's hook, which alone does not count as a rule.
drops_beside_apparmor() {
	add_chain 0 postrouting -225 'udp dport 4791 drop'
	is_blocked
	no_rules
}

# This priority is later than that of the device's own hook.
has_the_last_word() {
	add_chain 1 input 2147483647 'udp dport 4791 drop'
	is_blocked
	no_rules
}

stateful_firewalls() {
	local n hook
	for n in 0 1; do
		for hook in input output; do
			add_chain $n $hook 0 'policy drop; ct state invalid drop
				ct state established accept; meta l4proto { tcp, icmpv6 } accept
				udp dport 4791 counter accept'
		done
	done
}

# The table also has the TCP connection on which the programs met.
tracks_no_ev() {
	local n
	for n in 0 1; do
		assert "$(on_host $n cat /proc/sys/net/netfilter/nf_conntrack_count) < 8"
	done
}

passes_an_open_port() {
	stateful_firewalls
	works
	tracks_no_ev
	assert_match "$(on_host 1 nft list chain inet t input)" 'counter packets [1-9]'
	no_rules
}

ignores_rp_filter() {
	works
	on_host 1 sysctl -q net.ipv4.conf.all.rp_filter=1
	add_chain 1 input 0 'udp dport 4791 accept'
	# It still applies to ARP, so the neighbours have to stay as they are.
	ip -n h0 neigh change 169.254.0.1 dev p2 nud permanent
	ip -n h1 neigh change 169.254.0.2 dev p2 nud permanent
	on_host 0 mrcctl probe mrc0 "$MRC_ADDR_1" plane 2 count 1 timeout ${deadline}s
	on_host 1 sysctl -q net.ipv4.conf.all.rp_filter=0
	no_rules
}

# Such a rule makes Linux route the packet again, by the one best route.
sprays_after_marking() {
	local n before
	before=$(mrcctl -j plane show mrc1 | jq -c 'map(.rx_packets)')
	on_host 0 nft 'table inet t { chain c { type route hook output priority mangle
		udp dport 4791 meta mark set 7; }; }'
	works
	for n in 0 1; do
		assert "$(mrcctl -j plane show mrc1 | jq ".[$n].rx_packets - ${before}[$n]") > 10"
	done
	no_rules
}

# require_esp HOST DIRECTION [MODE]
require_esp() {
	local here=MRC_ADDR_$1 there=MRC_ADDR_$((1 - $1)) ends
	[ "$2" = out ] && ends="src ${!here} dst ${!there}" || ends="src ${!there} dst ${!here}"
	# shellcheck disable=SC2086 # several words
	ip -n "h$1" xfrm policy add $ends proto udp dport 4791 dir "$2" \
		tmpl $ends proto esp mode "${3-transport}"
}

needs_a_key() {
	require_esp 0 out
	is_blocked
	assert "grown[mrc0.drop_ipsec] > 0 && grown[mrc1.rx_packets] == 0"
	no_rules
	require_esp 1 in
	is_blocked
	assert "grown[mrc1.drop_ipsec] > 0"
	no_rules
	works
}

# The receiver's policy takes nothing in clear, and neither does the rule that sees the wire.
is_carried_in_esp() {
	local n from
	for n in 0 1; do
		for from in "0 src $MRC_ADDR_0 dst $MRC_ADDR_1" "1 src $MRC_ADDR_1 dst $MRC_ADDR_0"; do
			# shellcheck disable=SC2086 # several words
			ip -n h$n xfrm state add ${from#* } proto esp spi "100${from%% *}" mode "$1" \
				aead 'rfc4106(gcm(aes))' $key 128
		done
		require_esp $n in "$1"
		require_esp $n out "$1"
		add_chain $n prerouting 0 'ct state invalid drop
			udp dport 4791 meta ipsec missing drop'
	done
	assert_match "$(mrcctl dev show mrc0)" 'mtu 2048 '
	mark_counters
	works
	read_counters
	assert "grown[mrc0.drop_ipsec] + grown[mrc1.drop_ipsec] + grown[mrc0.drop_mtu] == 0"
	assert_match "$(ip -n h1 -s xfrm state)" '[1-9][0-9]+\(packets\)'
	tracks_no_ev
	no_rules
}

ignores_other_policies() {
	ip -n h0 xfrm policy add src 192.0.2.0/24 dst 198.51.100.0/24 dir out \
		tmpl proto esp mode transport
	works
	no_rules
}

# use_srv6 HOST: a direct link has no switch, so any address that is routed will do as the path.
use_srv6() {
	local peer=MRC_ADDR_$((1 - $1))
	mrcctl format set "mrc$1" 1 mode udp slots 16
	mrcctl profile set "mrc$1" 1 mode explicit format 1 ev 1/0xc001 2/0xc002
	mrcctl route set "mrc$1" "${!peer}" profile 1 template fd00:1::77
}

unwraps_only_once_set_up() {
	use_srv6 1
	# A probe that names its own path may be answered by one.
	mrcctl probe mrc0 "$MRC_ADDR_1" plane 1 path fd00:1::77 count 1 timeout ${deadline}s
	mrcctl route delete mrc1 "$MRC_ADDR_0"

	use_srv6 0
	is_blocked
	assert "grown[mrc1.drop_srv6] > 0"
	use_srv6 1
	works
}

keeps_outer_sources() {
	mrcctl route set mrc0 "$MRC_ADDR_1" source fd00:9::1
	is_blocked
	mrcctl route set mrc1 "$MRC_ADDR_0" source fd00:9::2
	works
}

srv6_is_never_in_clear() {
	needs_a_key
	ip -n h0 xfrm policy add dst fd00:1::77 dir out action block
	is_blocked
	no_rules

	# This policy applies only once a chain has marked the packet.
	on_host 0 nft 'table inet t { chain c { type route hook output priority mangle
		udp dport 4791 meta mark set 7; }; }'
	works
	ip -n h0 xfrm state add src "$MRC_ADDR_0" dst "$MRC_ADDR_1" proto esp spi 1 mark 7 \
		aead 'rfc4106(gcm(aes))' $key 128
	ip -n h0 xfrm policy add dst "$MRC_ADDR_1" dir out mark 7 tmpl proto esp
	is_blocked
	no_rules
}

check_family() {
	check "$1: without rules, packets skip the IP layer" skips_the_ip_layer
	check "$1: drops in output and input stop it" drops_in 0:output 1:input
	check "$1: a stateful firewall passes its port, and tracks no EV" passes_an_open_port
	check "$1: a rule that marks packets leaves them on their planes" sprays_after_marking
	check "$1: without a key, nothing leaves or is taken in clear" needs_a_key
	check "$1: ESP carries it in transport mode" is_carried_in_esp transport
	is_debug_kernel || check "$1: ESP carries it in tunnel mode" is_carried_in_esp tunnel
}

# Debian's kernel has AppArmor, whose hook is always there. The native kernel runs every case.
if [ "$MRC_LAB_KERNEL" = stock ]; then
	for family in IPv4 IPv6; do
		if [ $family = IPv4 ]; then wire --fabric pair --ipv4; else wire --fabric pair; fi
		check "$family: without rules, packets skip the IP layer" skips_the_ip_layer
	done
	check "drops in postrouting and prerouting stop it" drops_in 0:postrouting 1:prerouting
	check "a chain is not taken for AppArmor" drops_beside_apparmor
	finish
	exit
fi

wire --fabric pair --ipv4 --mtu 4300
check_family IPv4
if ! is_debug_kernel; then
	check "a firewall does not make rp_filter apply" ignores_rp_filter
	check "a policy for other addresses is no hindrance" ignores_other_policies
fi

wire --fabric pair --mtu 4300
if ! is_debug_kernel; then
	check_family IPv6
	check "drops in postrouting and prerouting stop it" drops_in 0:postrouting 1:prerouting
	check "a chain is not taken for AppArmor" drops_beside_apparmor
	check "a chain of the very last priority stops it" has_the_last_word
fi
check "SRv6: only a device that is set up for it unwraps" unwraps_only_once_set_up
check "SRv6: the IP layer's chains see the inner packet" drops_in 0:output 1:input
if ! is_debug_kernel; then
	check "SRv6: a stateful firewall passes its port" passes_an_open_port
	check "SRv6: where IPsec is required, nothing leaves or is taken" srv6_is_never_in_clear
	check "SRv6: outer sources work where both ends have one" keeps_outer_sources
fi
finish
