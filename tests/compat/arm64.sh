#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The transfers of `make test-arm64`.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

sizes=0,1,61,4095,4096,4097,16385,65537,1M

is_the_right_machine() {
	local page=4096
	[ "$MRC_LAB_KERNEL" != arm64-16k ] || page=16384
	assert_match "$(uname -m) $(getconf PAGESIZE)" "^aarch64 $page$"
}

# survives COUNTER CLIENT_OPTION...
survives() {
	mrc-fabric degrade all --loss 3 --duplicate 3 --corrupt 3 --delay 300us --jitter 200us
	mark_counters
	transfer "${@:2}"
	mrc-fabric restore all
	assert_grown "$1"
	assert_grown mrc0.tx_resent
	assert_grown mrc1.drop_icrc
}

runs_perftest() {
	assert_match "$(perftest ib_write_bw -n 50)" $'\n 65536 +50 '
}

check "the guest is arm64, with the pages that its name says" is_the_right_machine
check "exact writes on an MRC QP over bad links" \
	survives mrc1.rx_out_of_order --qp mrc --size $sizes --count 8
check "exact writes on an RC QP" survives mrc1.rx_held --qp rc --size $sizes --count 8
check "exact SENDs" survives mrc1.rx_held --qp rc --op send --size $sizes --count 8
check "exact READs" survives mrc0.rx_held --qp rc --op read --size 1,4097,65537 --count 200
check "Debian's ib_write_bw" runs_perftest
finish
