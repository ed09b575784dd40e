#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native
#
# usage: like_rxe.sh [FIRST_SEED COUNT]
#
# Random verbs programs see the same on RC and UD QPs of mrc as on rxe, whatever the links do.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"

first=${1-1} count=${2-60}

agrees() {
	local seen outcome
	seen=$("$here/../../build/tests/fixtures/verbs_compare" rxe2 rxe3 "$1" "$count") ||
		fail "$seen"
	for outcome in success 'Work Request Flushed' 'local protection' 'remote access' \
		'remote invalid request' 'transport retry' 'RNR retry' notification 'modify refused' \
		'post refused' 'remote operation' datagram 'last WQE' 'opcode '{0,1,2,3,4,128,129}'\.'; do
		assert_match "$seen" "seen [1-9][0-9]*: $outcome"
	done
}

agrees_on_bad_links() {
	mark_counters
	mrc-fabric degrade all --loss 5 --duplicate 2 --delay 1ms --jitter 1ms
	agrees $((first + count))
	mrc-fabric restore all
	assert_grown mrc0.tx_resent
	assert_grown mrc1.rx_held
}

link_to_self rxe
check "$count programs agree on clean links" agrees "$first"
check "$count more agree on links that lose, repeat and reorder" agrees_on_bad_links
unlink_from_self
finish
