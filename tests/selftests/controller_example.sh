#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: stock-only
#
# The example controller, run as docs/controller.md says, against a silent spine.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"

has_said() { grep -q "$1" "$scratch/said"; }
# Prints the EVs in a state, in the example's words.
evs_that_are() { mrcctl ev show mrc0 1 | sed -nE "s/.* ev ([^ ]+) .*state $1( .*|$)/$1 \1/p"; }

# A few packets are the switches' own.
avoids_the_spine() {
	count_spines
	delivers 1 500
	count_spines
	((spine_packets[p1s0] < 8 && spine_packets[p1s1] > 50))
}

# A path that is bad has yet to be denied, and one that is neither would carry data.
has_settled() { [ -z "$(evs_that_are bad)" ] && avoids_the_spine && [ -z "$(evs_that_are bad)" ]; }
says_what_it_did() { [ "$(evs_that_are denied | sort)" = "$(grep denied "$scratch/said" | sort -u)" ]; }

denies_a_silent_spine() {
	"$here/../../build/examples/deny_bad_paths" mrc0 "$MRC_ADDR_1" >"$scratch/said" &
	wait_until has_said 'profile 1 is online'
	mrcctl route set mrc0 "$MRC_ADDR_1" profile 1
	start_stream 0 1 --qp mrc
	! avoids_the_spine || fail "no path leads through the spine"

	mrc-fabric blackhole p1s0
	wait_until has_said '^denied 1/'
	wait_until has_settled
	wait_until says_what_it_did
	note "$(grep -c denied "$scratch/said") denials"

	# A QP alone would go back to the spine now.
	mrc-fabric restore p1s0
	wait_until avoids_the_spine
	stop_streams
}

check "the example denies the paths of a silent spine, and the data is exact" denies_a_silent_spine
mrcctl route delete mrc0 "$MRC_ADDR_1"
mrcctl profile delete mrc0 1
mrcctl format delete mrc0 1
finish
