#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# usage: libibverbs.sh FOLDER...
#
# One build of the provider, under the rdma-core in each FOLDER, whose name ends in its version.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/../selftests/lib.sh"

oldest_supported=36
verbs=$here/../../build/tests/guest/verbs
# Together these reach every operation that the provider gives to libibverbs.
verbs_cases=(
	'*Channels.EachArmingGivesOneEvent/*' '*Cqs.TheExtendedInterfaceReadsEveryField/*'
	'*Batches.EverySetterWorksBehindOneDoorbell/*' '*States.QueryReturnsWhatWasSet/*'
	'*Memory.AReregisteredRegionKeepsItsKeyAndTakesEachChange/*'
	'Srqs.TheLimitIsAnnouncedOnceForEachArming' 'CqEntries.SurviveGrowingAndShrinking'
	'Datagrams.LoopBackThroughTheExtendedInterfacesIntoAnSrq'
	'Clean/Operations.AllAreMixedBothWaysThroughBothInterfaces/*'
	'Reads.AnAtomicWriteStoresAnAlignedWord'
	'Contexts.ClosingLeavesNoDescriptorOrMapping'
)

# under COMMAND...: with the release's libraries in place of Debian's.
# They read their own .driver files, and not those in /etc.
under() {
	export RDMAV_DRIVERS=$LD_LIBRARY_PATH/libmrc
	export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$folder/lib
	"$@"
}

is_in_use() {
	local program
	for program in "$(type -P mrcperf)" "$(type -P ib_write_bw)" "$verbs"; do
		assert_match "$(LD_TRACE_LOADED_OBJECTS=1 "$program")" "=> $folder/lib/libibverbs\.so\.1 "
	done
}

is_described() {
	assert_match "$(on_host 0 "$folder/bin/ibv_devinfo" -d "$1")" \
		"hca_id:\s+$1.*PORT_ACTIVE.*active_mtu:\s+4096"
}

lists_the_device() {
	local status=0
	is_in_use
	is_described mrc0
	rdma dev set mrc0 name other0
	is_described other0 || status=$?
	rdma dev set other0 name mrc0
	return $status
}

transfers() {
	local qp
	for qp in rc mrc libmrc; do
		transfer --qp $qp --size 1,4097,256K --count 4
	done
}

runs_perftest() { assert_match "$(perftest ib_write_bw -n 20)" $'\n *65536 +20 +[0-9]'; }

passes_verbs_cases() {
	local output pattern
	output=$(IFS=: && "$verbs" --gtest_filter="${verbs_cases[*]}") || fail "$output"
	for pattern in "${verbs_cases[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		[[ $output == *$pattern* ]] || fail "no case matches $pattern"
	done
}

# is_told COMMAND...: it fails as it would without a device, and libmrc says why.
is_told() {
	local output status=0
	output=$(on_host 0 "$@" 2>&1) || status=$?
	note "${1##*/}: ${output//$'\n'/ | }"
	assert "$status == 1 || $status == 255" "it failed, and did not crash"
	assert_match "$output" 'libmrc: cannot use this libibverbs \(ABI [1-9][0-9]*\).* is supported'
}

is_refused() {
	is_told "$folder/bin/ibv_devinfo" -d mrc0
	is_told mrcctl doctor mrc0
}

for folder; do
	version=${folder##*-}
	if ((${version%.*} < oldest_supported)); then
		check "$version: it is refused, with the reason" under is_refused
		continue
	fi
	check "$version: ibv_devinfo lists the device, also once renamed" under lists_the_device
	check "$version: exact data on RC, MRC and libmrc's QPs" under transfers
	check "$version: ib_write_bw" under runs_perftest
	check "$version: every operation, events, extended queues, SRQs and address handles" \
		under passes_verbs_cases
done
finish
