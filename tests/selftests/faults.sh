#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock own-fabric
#
# Data is exact whatever the links do to it. mrcperf checks every byte and
# completion; each case also proves that its fault happened. The debug kernel
# meets the same faults in the verbs tests and in observe.sh.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

near_wrap=$(((1 << 24) - 100))
small_sizes=0,1,255,256,4095,4096,4097,8192,65537
faults=(--loss 5 --duplicate 5 --corrupt 5 --delay 300us --jitter 200us)

assert_all_faults() {
	read_queues
	assert "queues[lost] > 0" "the links lost packets"
	assert_grown mrc0.tx_resent
	assert_grown mrc1.drop_duplicate
	assert_grown mrc1.drop_icrc
	assert_grown mrc1.rx_out_of_order
}

# survives QP CLIENT_OPTION...
survives() {
	mrc-fabric degrade all "${faults[@]}"
	mark_counters
	transfer --psn $near_wrap --qp "$@"
	assert_all_faults
	if [ "$1" = rc ]; then
		assert_grown mrc1.rx_held
	else
		read_counters rx_held
		assert "grown[mrc1.rx_held] == 0" "an MRC QP places on arrival"
	fi
	mrc-fabric restore all
}

# survives_one COUNTER LINK_OPTION...
survives_one() {
	mrc-fabric degrade all "${@:2}"
	mark_counters
	transfer --qp mrc --size 256K --count 8
	assert_grown "$1"
	mrc-fabric restore all
}

resends_only_what_is_lost() {
	local sent resent
	mrc-fabric degrade all --loss 1
	mark_counters
	transfer --qp "$1" --size 1M --count 64
	read_counters
	read_queues h0
	sent=${grown[mrc0.tx_data_packets]} resent=${grown[mrc0.tx_resent]}
	note "sent $sent, lost ${queues[lost]}, resent $resent"
	assert "queues[lost] * 250 > $sent" "about 1% was lost"
	assert "$resent * 50 < $sent" "under 2% was resent"
	mrc-fabric restore all
}

# Switches would add nothing here but time.
wire --fabric pair
for qp in mrc rc; do
	check "$qp: small sizes across the PSN wrap, with 5% of every fault" \
		survives $qp --size $small_sizes --count 50
	check "$qp: a message of 256M across the PSN wrap, with 5% of every fault" \
		survives $qp --size 256M --count 1 --depth 1
	check "$qp: at 1% loss, under 2% is resent" resends_only_what_is_lost $qp
done
check "loss alone" survives_one mrc0.resend_fast --loss 5
check "duplication alone" survives_one mrc1.drop_duplicate --duplicate 5
check "corruption alone" survives_one mrc1.drop_icrc --corrupt 5
check "reordering alone" survives_one mrc1.rx_out_of_order --delay 3ms --jitter 3ms
finish
