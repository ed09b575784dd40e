#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
#
# Devices come and go, also in the middle of a transfer, which must then end
# with an error instead of hanging.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

is_gone() { [ ! -e "/sys/class/infiniband/$1" ]; }

declare -A arrivals=([write]=mrc1.rx_data_packets [send]=mrc1.rx_send_packets
	[read]=mrc0.rx_response_packets)

# ends_the_transfer OPERATION DEVICE COMMAND...
ends_the_transfer() {
	local status=0
	mark_counters 'rx_*_packets'
	start_transfer 0 1 --qp rc --op "$1" --size 256K --depth 4 --seconds $((deadline * 5))
	wait_until has_grown "${arrivals[$1]}" 64
	"${@:3}"
	wait_until is_gone "$2"
	wait_for_transfers || status=$?
	assert "$status > 0 && $status < 124" "mrcperf reported an error, and was not killed"
}

# A namespace dies with its last process, so that of the sender can only go after it.
namespace_is_deleted() {
	start_stream 0 1 --qp rc
	ip netns delete h0
	delivers 1 100
	kill -KILL "$(pgrep -P "${transfer_clients[0]}")"
	wait_until is_gone mrc0
	! wait_for_transfers || fail "the server took a cut transfer for a whole one"
}

plane_netdev_is_deleted() {
	start_stream 0 1 --qp mrc
	ip -n h0 link delete dev p1
	delivers 1 500
	stop_streams
}

has_gid() { grep -q ^fd00 "/sys/class/infiniband/mrc0/ports/1/gids/$MRC_GID_0"; }

link_returns() {
	on_host 0 rdma link add mrc0 type mrc netdev ep
	mrcctl plane add mrc0 2 netdev p2
	wait_until has_gid
}

# `rdma link add` loads the module by its alias.
reloads() {
	[ ! -d /sys/module/mrc ]
	wire "${pair[@]}"
	transfer --size 64K --count 4
}

# Packets wait in the links' queues when the device goes.
pair=(--fabric pair --delay 5ms --loss 1)
wire "${pair[@]}"
check "a plane's netdev is deleted, and the transfer goes on" plane_netdev_is_deleted
check "the reader's link is deleted" ends_the_transfer read mrc0 rdma link delete mrc0
check "it can be added again" link_returns
check "rmmod under traffic ends the transfer" ends_the_transfer write mrc0 rmmod mrc
check "the module loads again and works" reloads
check "the receiver's netdev is deleted" ends_the_transfer send mrc1 ip -n h1 link delete dev ep
wire "${pair[@]}"
check "the link that is read from is deleted" ends_the_transfer read mrc1 rdma link delete mrc1
wire "${pair[@]}"
check "the sender's namespace is deleted" namespace_is_deleted
finish
