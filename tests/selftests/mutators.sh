#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# A short batch of each mutator of tests/fuzz/guest, with fixed seeds.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# survives MUTATOR STOCK_ROUNDS DEBUG_ROUNDS
survives() {
	local counts
	counts=$(mrc-mutate "$(by_kernel 100 1)" "$(by_kernel "$2" "$3")" 0 "$1")
	note "$counts"
}

check "spoiled packets with a valid ICRC" survives packets 8 4
check "rings that are rewritten under traffic" survives rings 4 2
check "spoiled uverbs requests" survives uverbs 2 1
check "spoiled netlink requests" survives netlink 3 1
finish
