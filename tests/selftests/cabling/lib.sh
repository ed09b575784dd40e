# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# Gives the bare hosts h0 and h1 two ports each, eth1 and eth2, on a switch.
# In a command, @ stands for the host, as 1 or 2, and % for the port.

modprobe -a bridge sch_tbf

on_both() {
	local n
	for n in 0 1; do on_host $n "${@//@/$((n + 1))}"; done
}

each_port() {
	local port
	for port in 1 2; do on_both "${@//%/$port}"; done
}

uncable() {
	local n
	[ -e /run/netns/switch ] || return 0
	for n in 0 1; do
		rdma link delete mrc$n 2>/dev/null || true
		on_host $n sh -c 'nft flush ruleset; ip xfrm policy flush; ip xfrm state flush
			ip nexthop flush; ip rule delete table 101; ip rule delete table 102
			printf "link delete dev %s\n" eth1 eth2 vrf1 vrf2 | ip -force -batch -' &>/dev/null ||
			true
	done
	on_both sysctl -qw net.ipv4.conf.all.arp_ignore=0 net.ipv4.conf.all.arp_announce=0
	ip netns delete switch
}

# cable BRIDGE_OF_PORT_2; with 0 the switch's ports are on no bridge.
cable() {
	local n port bridge
	uncable
	ip netns add switch
	for bridge in 1 2; do ip -n switch link add name br$bridge up type bridge mcast_snooping 0; done
	for n in 0 1; do
		for port in 1 2; do
			ip -n h$n link add name eth$port mtu 4200 up type veth \
				peer name h${n}p$port mtu 4200 netns switch
			ip -n switch link set dev h${n}p$port up
			(($1 == 0)) || ip -n switch link set dev h${n}p$port master br$((port == 1 ? 1 : $1))
			tc -n h$n qdisc add dev eth$port root tbf rate 50mbit burst 20k limit 400k
		done
	done
}

# address_ports ADDRESS_OF_PORT_1 [ADDRESS_OF_PORT_2]
address_ports() {
	local port=0 address
	gid=${1%/*}
	for address; do
		port=$((port + 1))
		if [[ $address == *:* ]]; then
			on_both ip address add "$address" dev eth$port nodad
		else
			on_both ip address add "$address" dev eth$port
		fi
	done
}

# Each cable is a subnet of its own, and the switch a router that checks sources.
routed_ports() {
	local n port
	cable 0
	ip netns exec switch sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.rp_filter=1
	for n in 0 1; do
		for port in 1 2; do
			ip -n switch address add 10.$port.$((n + 1)).254/24 dev h${n}p$port
		done
	done
	address_ports 10.1.@.1/24 10.2.@.1/24
}

make_devices() {
	local n
	for n in 0 1; do
		on_host $n rdma link add mrc$n type mrc netdev eth1
		on_host $n mrcctl plane add mrc$n 2 netdev eth2
		wait_until use_address $n "${gid/@/$((n + 1))}"
	done
}

declare -A port_marks=()
# port_packets HOST PORT rx|tx: since mark_ports.
port_packets() {
	echo $(($(on_host "$1" cat "/sys/class/net/eth$2/statistics/$3_packets") - ${port_marks[$*]-0}))
}

mark_ports() {
	local key
	port_marks=()
	for key in '0 1 tx' '0 2 tx' '1 1 rx' '1 2 rx'; do
		# shellcheck disable=SC2086 # three words
		port_marks[$key]=$(port_packets $key)
	done
}

# Whether each port of either host has a third or more of the stream's next packets.
uses_both_ports() {
	local end first second
	mark_ports
	delivers 1 600
	for end in '0 tx' '1 rx'; do
		first=$(port_packets "${end% *}" 1 "${end#* }")
		second=$(port_packets "${end% *}" 2 "${end#* }")
		((2 * first >= second && 2 * second >= first)) || return
	done
}

fills_both_ports() {
	start_stream 0 1
	wait_until uses_both_ports
	stop_streams
}
