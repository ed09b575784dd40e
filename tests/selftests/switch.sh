#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock,6.1 own-fabric
#
# A generated switch on Debian's kernels, which have the qdiscs that its queues.sh asks for.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# sent_by QDISC: the packets that it has sent to h1.
sent_by() { tc -n p1l0 -s -j qdisc show dev swp2 | jq ".[] | select(.kind == \"$1\").packets"; }

control_passes_the_data_queue() {
	local before
	ip netns exec p1l0 /run/mrc-lab/generated/switches/p1l0/queues.sh
	assert_match "$(tc -n p1l0 qdisc show dev swp2)" 'red .* min 30000b max 120000b ecn'
	transfer --size 64K --count 2
	before=$(sent_by red)
	assert "$before >= 32"
	mrcctl probe mrc0 "$MRC_ADDR_1" dscp 48 count 20 interval 0 timeout ${deadline}s
	assert "$(sent_by red) <= before + chatter && $(sent_by prio) >= before + 20"
}

printf '%s\n' 'version: 1' 'mode: srv6' {planes,leaves,spines}': 1' 'hosts-per-leaf: 2' \
	'ecn: {min: 30KB, max: 120KB}' >"$scratch/fabric.yaml"
wire --file "$scratch/fabric.yaml"
check "an SRv6 switch forwards, and control packets pass its data queue" control_passes_the_data_queue
finish
