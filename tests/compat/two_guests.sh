#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# usage: two_guests.sh A|B
#
# What each guest of two-guests runs. The two go through the same cases, one as the
# client and one as the server, and share nothing but the links.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"
# shellcheck source=tests/selftests/control/lib.sh
. "$(dirname "$0")/../selftests/control/lib.sh"

side=$1
deadline=60
if [ "$side" = A ]; then me=1 peer=2; else me=2 peer=1; fi
# For a line that the machine acts on, from within a case.
exec {machine}>&1

has_gid() { grep -qs "^$1.*$me\$" /sys/class/infiniband/mrc0/ports/1/gids/[0-7]; }

# The one-address set-up of docs/getting-started.md, and its like for IPv6.
sets_up() {
	local plane
	modprobe virtio_net
	ip link add name ep up type dummy
	ip address add 10.1.0.$me dev ep
	ip address add fd00:1::$me dev ep
	rdma link add mrc0 type mrc netdev ep
	for plane in 1 2; do
		ip link set dev eth$((plane - 1)) name p$plane
		ip link set dev p$plane up mtu 9000
		ip route add 10.1.0.$peer dev p$plane src 10.1.0.$me metric $plane
		ip address add fe80::$me/64 dev p$plane nodad
		ip route add fd00:1::$peer via fe80::$peer dev p$plane metric $plane
		mrcctl plane add mrc0 $plane netdev p$plane
	done
	wait_until has_gid fd00
	wait_until has_gid 0000
	note "Linux $(uname -r)"
}

# The last two make GRO merge UDP, which it otherwise does only for sockets that ask.
has_offloads() {
	local plane feature features
	for plane in p1 p2; do
		assert_match "$(ethtool -i $plane)" '^driver: virtio_net'
		ethtool -K $plane rx-gro-list on rx-udp-gro-forwarding on
		features=$(ethtool -k $plane | sed -n 's/^\s*\(.*\): on.*/\1/p' | xargs)
		note "$plane has on: $features"
		for feature in rx-checksumming tx-checksumming scatter-gather tcp-segmentation-offload \
			generic-receive-offload rx-gro-hw rx-gro-list rx-udp-gro-forwarding; do
			assert_match " $features " " $feature "
		done
	done
}

reaches_peer() { /run/mrc-lab/busybox ping -c 1 -W 1 10.1.0.$peer >/dev/null; }

is_healthy() {
	wait_until reaches_peer
	wait_until mrcctl doctor mrc0 peer 10.1.0.$peer
	mrcctl doctor mrc0 peer fd00:1::$peer
}

# gid_index IPv4|IPv6
gid_index() {
	local prefix=fd00 file
	[ "$1" = IPv6 ] || prefix=0000:0000:0000:0000:0000:ffff
	file=$(grep -ls "^$prefix" /sys/class/infiniband/mrc0/ports/1/gids/[0-7] || true)
	echo "${file##*/}"
}

# start_mrcperf CLIENT FAMILY CLIENT_OPTION...: this guest's end, in the background.
start_mrcperf() {
	local common=(-q -d mrc0 -x "$(gid_index "$2")" -p $((19000 + cases)) --peer-timeout "$deadline")
	if [ "$side" = "$1" ]; then
		mrcperf client 10.1.0.$peer "${common[@]}" "${@:3}" &
	else
		mrcperf server "${common[@]}" &
	fi
}

has_ended() { ! kill -0 "$1" 2>/dev/null; }

# ends_well PID
ends_well() {
	wait_until has_ended "$1" && wait "$1" && return
	mrcctl qp
	mrcctl plane
	mrcctl stats | grep -v ' 0$'
	return 1
}

planes_have_received() { mrcctl -j plane show mrc0 | jq -r 'map(.rx_bytes) | join(" ")'; }

# transfers CLIENT FAMILY CLIENT_OPTION...
transfers() {
	local before after counter
	read -r -a before < <(planes_have_received)
	start_mrcperf "$@" --size 0,1,61,255,4096,4097,65537,1M --count 8
	ends_well $!
	read -r -a after < <(planes_have_received)
	[ "$side" = "$1" ] ||
		assert "${after[0]} - ${before[0]} > 500000 && ${after[1]} - ${before[1]} > 500000" \
			"both planes carried data"
	# A resend would hide a packet that an offload had spoilt.
	read_counters 'drop_*'
	for counter in truncated length version icrc mtu; do
		assert "${now[mrc0.drop_$counter]} == 0" "drop_$counter"
	done
}

# Its client does not wait for the server.
has_run_client() {
	"$@" 10.1.0.$peer &>"$scratch/client" || ! grep -q "Couldn't connect" "$scratch/client"
}

write_bw() {
	local command=(timeout "$deadline" ib_write_bw -F -d mrc0 -x "$(gid_index "$1")" -n 100
		-p $((19000 + cases)))
	if [ "$side" = A ]; then
		wait_until has_run_client "${command[@]}"
		assert_match "$(<"$scratch/client")" $'\n *65536 +100 +[0-9]'
	else
		"${command[@]}"
	fi
}

has_sent_anew() {
	read_counters 'tx_*'
	((${grown[mrc0.tx_data_packets]} - ${grown[mrc0.tx_resent]} >= $1))
}

# Four times what can be in flight, so the peer has acknowledged most of it.
goes_on() {
	mark_counters 'tx_*'
	wait_until has_sent_anew 1024
}

# The TCP connection takes plane 1, whose route has the lower metric.
survives_a_cut() {
	local end
	start_mrcperf A "$@" --size 256K --depth 4 --seconds 600
	end=$!
	if [ "$side" = A ]; then
		goes_on
		mark_counters 'ev_plane_*'
		echo "@@ link2 down" >&$machine
		wait_until has_grown mrc0.ev_plane_silent
		goes_on
		mark_counters 'ev_plane_*'
		echo "@@ link2 up" >&$machine
		wait_until has_grown mrc0.ev_plane_answered
		goes_on
		kill $end
	fi
	ends_well $end
}

# After a failure the two guests would be out of step.
step() { ((failures)) || check "$@"; }

step "the device is set up" sets_up
step "the cards have their offloads on" has_offloads
step "mrcctl doctor finds no fault" is_healthy
for family in IPv6 IPv4; do
	step "$family, rc: exact data from A to B" transfers A $family --qp rc
	step "$family, mrc: exact data from B to A" transfers B $family --qp mrc
	step "$family: ib_write_bw" write_bw $family
done
step "IPv6, rc: exact data from B to A, in packets of 1,024 bytes" transfers B IPv6 --qp rc --mtu 1024
step "IPv4, mrc: exact data from A to B, in packets of 256 bytes" transfers A IPv4 --qp mrc --mtu 256
step "IPv6, mrc: a link is cut and mended in mid-transfer" survives_a_cut IPv6 --qp mrc
step "IPv4, rc: a link is cut and mended in mid-transfer" survives_a_cut IPv4 --qp rc
step "the module unloads" rmmod mrc
finish
