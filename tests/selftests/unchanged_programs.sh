#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock
#
# The verbs example, and perftest behind a library that turns its verbs into libmrc's calls.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

build=$(readlink -f "$(dirname "$0")/../../build")

example_writes() {
	mark_counters rx_data_packets
	assert_match "$("$build/examples/write_imm" mrc0 "$MRC_GID_0" mrc1 "$MRC_GID_1")" \
		'^received 1048576 bytes with immediate 42$'
	assert_grown mrc1.rx_data_packets 256
}

wrong_gid_index() {
	local output
	! output=$("$build/examples/write_imm" mrc0 40 mrc1 "$MRC_GID_1" 2>&1) || fail "it ran"
	assert_match "$output" "mrc0 has no GID at index 40; use index $MRC_GID_0 \($MRC_ADDR_0\)"
	! output=$("$build/examples/write_imm" mrc0 0 mrc1 0 2>&1) || fail "it ran"
	assert_match "$output" "mrc0 has no route from GID index 0 .*; use index $MRC_GID_0 "
}

behind_a_shim() {
	local output
	mark_counters rx_data_packets
	output=$(perftest env LD_PRELOAD="$build/tests/libverbs_shim.so" VMRC_LIBMRC_SO=libmrc.so \
		VMRC_LIBIBVERBS_SO=libibverbs.so.1 ib_write_bw -q 4 --ipv6 -s 8192 -n 10 -u 20 2>&1) ||
		fail "$output"
	assert_match "$output" $'\n *8192 +40 +[0-9]'
	assert_match "$output" 'shim: 4 QPs made 40 posts'
	assert_grown mrc1.rx_data_packets 80
}

check "the verbs example writes a megabyte" example_writes
check "an empty GID index is answered with the right one" wrong_gid_index
check "ib_write_bw runs on libmrc behind a preloaded shim" behind_a_shim
finish
