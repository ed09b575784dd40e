# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# How the switches forward. Each mode has two functions:
#
#   MODE_leaf PLANE LEAF        joins a leaf to the spines
#   MODE_host PLANE LEAF HOST   leads down to a host

# What the hosts reach through their planes.
set_prefix() {
	if [ "${opt[mode]}" = srv6 ]; then
		set_block
		prefix=$block::/${opt[block]}
	elif [ -n "${opt[ipv4]}" ]; then
		prefix=10.1.0.0/24
	else
		prefix=fd00:1::/64
	fi
}

ecmp_leaf() {
	local leaf=p$1l$2 spine next_hops=
	for ((spine = 0; spine < opt[spines]; spine++)); do
		next_hops+=" nexthop via ${gateways[$leaf/p$1s$spine]} dev p$1s$spine onlink"
	done
	# shellcheck disable=SC2034,SC2004 # an associative array of plan_fabric
	uplink_routes[$leaf]="route add $prefix$next_hops"
	# Linux 6.1 has no seed to set.
	add_script "$leaf" "cd /proc/sys/net
		[ ! -e ipv4/fib_multipath_hash_seed ] ||
			echo $(($1 * 100 + $2 + 1)) >ipv4/fib_multipath_hash_seed
		echo 0x0037 >ipv4/fib_multipath_hash_fields
		echo 0x003f >ipv6/fib_multipath_hash_fields
		echo 3 >ipv4/fib_multipath_hash_policy
		echo 3 >ipv6/fib_multipath_hash_policy"
}

ecmp_host() {
	local spine address
	set_address "$3"
	add_route "p$1l$2/h$3" "$address"
	for ((spine = 0; spine < opt[spines]; spine++)); do
		add_route "p$1s$spine/p$1l$2" "$address"
	done
}

# The EV's first field picks a table with one uplink. The rules come after the
# main table, which has the leaf's own hosts; what names no uplink is dropped.
stev_leaf() {
	local leaf=p$1l$2 spine table port rules='' marks=''
	for ((spine = 0; spine < opt[spines]; spine++)); do
		table=$((100 + spine))
		add_route "$leaf/p$1s$spine" "$prefix" "table $table"
		if [ -n "${opt[ipv4]}" ]; then
			port=$((0xc000 | spine << 10))
			add_ip "$leaf" "rule add priority 40000 ipproto 17 \
				sport $port-$((port + 1023 < 65535 ? port + 1023 : 65534)) table $table"
		else
			# A rule cannot match the flow label, so nftables turns it into a mark.
			marks+="@nh,16,8 $spine meta mark set $table; "
			rules+="rule add priority 40000 fwmark $table table $table"$'\n'
		fi
	done
	[ -n "${opt[ipv4]}" ] || add_script "$leaf" "echo '$rules' | /bin/ip -6 -batch -
		exec /usr/sbin/nft 'table ip6 stev { chain uplink {
			type filter hook prerouting priority 0; $marks }; }'"
}

stev_host() { ecmp_host "$@"; }

set_block() { ((opt[block] == 16)) && block=fcbb || block=fcbb:bb00; }

# set_usid VARIABLE leaf|spine|host PLANE NUMBER
# In hexadecimal a uSID reads: role, plane (16 is 0), and two digits of number.
set_usid() {
	local -A roles=([leaf]=1 [spine]=2 [host]=3)
	printf -v "$1" '%x%x%02x' "${roles[$2]}" $(($3 % 16)) "$4"
}

# add_behaviour NODE USID ACTION: the switch takes this uSID off the address.
add_behaviour() {
	add_ip "$1" "route add $block:$2::/$((opt[block] + 16)) encap seg6local action $3 \
		flavors next-csid lblen ${opt[block]} nflen 16 dev sid"
}

# The behaviours hang on a netdev that no fault takes down.
srv6_switch() {
	add_ip "$1" "link add name sid mtu ${opt[mtu]} type dummy
		link set dev sid addrgenmode none
		link set dev sid up"
	[ "${opt[usid]}" = ua ] || add_behaviour "$1" "$2" End
}

# srv6_port PORT USID_OF_THE_OTHER_END
srv6_port() {
	if [ "${opt[usid]}" = un ]; then
		add_route "$1" "$block:$2::/$((opt[block] + 16))"
	else
		# End.X takes an address to look up, and no netdev.
		add_route "$1" "fd00:2::$2"
		add_behaviour "${1%/*}" "$2" "End.X nh6 fd00:2::$2"
	fi
}

srv6_leaf() {
	local leaf=p$1l$2 spine leaf_usid spine_usid
	set_usid leaf_usid leaf "$1" "$2"
	srv6_switch "$leaf" "$leaf_usid"
	for ((spine = 0; spine < opt[spines]; spine++)); do
		set_usid spine_usid spine "$1" "$spine"
		(($2)) || srv6_switch "p$1s$spine" "$spine_usid"
		srv6_port "$leaf/p$1s$spine" "$spine_usid"
		srv6_port "p$1s$spine/$leaf" "$leaf_usid"
	done
}

# A plain route: Linux drops a packet whose last uSID is a behaviour.
srv6_host() {
	local usid
	set_usid usid host "$1" "$3"
	add_route "p$1l$2/h$3" "$block:$usid::/$((opt[block] + 16))"
}
