#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric boot=ipv6.disable=1
#
# A kernel booted without IPv6 still gives every device a link-local GID.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

has_gid() { grep -q ':ffff:' "/sys/class/infiniband/$1/ports/1/gids/1"; }

create_devices() {
	local n
	[ ! -e /proc/sys/net/ipv6 ] || fail "IPv6 is on"
	ip link add name eth0 type veth peer name eth1
	for n in 0 1; do
		echo 1 >/proc/sys/net/ipv4/conf/eth$n/accept_local
		ip address add 10.2.0.$((n + 1))/24 dev eth$n
		ip link set dev eth$n up
		rdma link add mrc$n type mrc netdev eth$n
		wait_until has_gid mrc$n
	done
}

# transfer_with GID
transfer_with() {
	local server status=0
	mrcperf server -q -d mrc1 -x "$1" &
	server=$!
	mrcperf client 127.0.0.1 -q -d mrc0 -x "$1" --size 64K --count 4 || status=$?
	wait $server && return $status
}

refuses_link_local() {
	local text
	! text=$(transfer_with 0 2>&1) || fail "the transfer succeeded"
	assert_match "$text" "unreachable|no route"
}

check "devices can be made" create_devices
check "a QP on the link-local GID is refused" refuses_link_local
check "IPv4 works" transfer_with 1
ip link delete dev eth0
finish
