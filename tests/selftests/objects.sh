#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock
#
# mrcctl's formats, profiles, EVs and routes at rest: text, JSON, refusals and privilege; and
# the other programs that read the same things. Later cases use what earlier ones made.
#
# The native kernel pads 64-bit netlink attributes, which the ynl client of Linux 6.12 cannot read.

here=$(dirname "$0")
build=$here/../../build
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"
# shellcheck source=tests/selftests/control/lib.sh
. "$here/control/lib.sh"

formats() {
	mrcctl format set mrc0 2 mode srv6 slots 32,16,16,16
	mrcctl format set mrc0 0x1 mode STEV slots 8,12,12
	prints "dev mrc0 format 1 state online mode stev slots 8,12,12 users 0
dev mrc0 format 2 state online mode srv6 slots 32,16,16,16 users 0" mrcctl format
	refused 1 'cannot change while it is online' mrcctl format set mrc0 1 slots 16
	refused 1 'this mode at most 16' mrcctl format set mrc0 3 mode udp slots 16,1
	refused 1 'the device has no format 3' mrcctl format show mrc0 3
	prints '[{"dev":"mrc0","format":1,"state":"online","mode":"stev","slots":[8,12,12],"users":0}]' \
		mrcctl -j format show mrc0 1
}

# The first two expansions are worked out by hand from the controller API's rules.
profiles() {
	mrcctl profile set mrc0 1 mode explicit format 1 field width 8 init 0x50 mask 7 \
		field width 12 init 0x8f0 mask 0x30f field width 5 mask 0x1f ev 1/0x2cdb 2/0 2/0
	mrcctl profile set mrc0 1 min-active 2 events bad
	prints "dev mrc0 profile 1 state online mode explicit format 1 count 3 min-active 2 seed 0 events bad
    size 3 users 0
    field width 8 init 0x50 mask 0x7 min 0 max 0
    field width 12 init 0x8f0 mask 0x30f min 0 max 0
    field width 5 init 0x0 mask 0x1f min 0 max 0" mrcctl profile
	assert_match "$(mrcctl ev)" \
		'^dev mrc0 profile 1 ev 1/0x2cdb plane 1 state good expanded 0x55af601b entropy 0x55af601b bad-qps 0'

	mrcctl profile set mrc0 2 mode generated format 2 count 64 field width 32 init 0xfcbbbb00 \
		field width 16 init 0x100 mask 0x3f min 5 max 5 \
		field width 16 init 0xe000 mask 0x3ff min 668 max 668
	assert_json 'map([.ev, .expanded]) ==
		[["1/0x169c", "fcbb:bb00:105:e29c::"], ["2/0x169c", "fcbb:bb00:105:e29c::"]]' ev show mrc0 2
	assert_json '.[0] | .count == 64 and .size == 2 and .events == ["good", "bad"] and
		.fields[1] == {width: 16, init: 256, mask: 63, min: 5, max: 5}' profile show mrc0 2

	refused 1 'cannot change while online' mrcctl profile set mrc0 2 count 8
	refused 1 'wider than its slot' mrcctl profile set mrc0 1 field width 9
	refused 1 'format 9 does not exist' mrcctl profile set mrc0 3 mode explicit format 9 count 1
	refused 1 'in use' mrcctl format delete mrc0 1
	refused 2 'from 0 to 16383, not "0x4000"' mrcctl profile set mrc0 1 ev 1/0x4000
}

evs() {
	mrcctl ev deny mrc0 1 2/0
	refused 1 'no such EV on plane 2' mrcctl ev deny mrc0 1 1/0x2cdb 2/1
	assert_json 'map(.state) == ["good", "denied", "denied"]' ev show mrc0 1
	mrcctl ev replace mrc0 1 2/0 with 1/7
	mrcctl ev allow mrc0 1 2/0
	assert_json 'map(.ev + .state) == ["1/0x2cdbgood", "1/0x7good", "2/0x0good"]' ev show mrc0 1
	refused 1 'only the EVs of an explicit profile' mrcctl ev replace mrc0 2 1/0x169c with 1/0

	mrcctl profile set mrc0 3 state offline mode explicit format 2 count 2
	refused 1 'EV number 1 needs a plane' mrcctl profile set mrc0 3 state online
	mrcctl ev replace mrc0 3 empty with 2/fcbb:bb00:1:: all
	prints "dev mrc0 profile 3 ev 2/fcbb:bb00:1:: plane 2 state offline
dev mrc0 profile 3 ev 2/fcbb:bb00:1:: plane 2 state offline" mrcctl ev show mrc0 3
}

cc_profiles() {
	mrcctl cc set mrc0 1 algorithm nscc base-rtt 12us max-cwnd 0.25M gamma 80%
	mrcctl cc set mrc0 1 target-delay 1.5ms qa-threshold 2s adjust-period 7ns adjust-bytes 0x2000 \
		'fi' 1000 eta 2K fi-scale 0.25 max-md-jump 0.5 qa-gate 3 disable-qa on
	prints "dev mrc0 cc 1 state online algorithm nscc users 0
    base-rtt 12us max-cwnd 256KiB target-delay 1500us qa-threshold 2s
    adjust-period 7ns adjust-bytes 8KiB fi 1000 eta 2KiB
    fi-scale 0.25 gamma 0.8 max-md-jump 0.5 qa-gate 3 disable-qa on" mrcctl cc
	assert_json '.[0] | .base_rtt == 12000 and .max_cwnd == 262144 and .gamma == 0.8' cc show mrc0 1
	refused 1 'algorithm cannot change' mrcctl cc set mrc0 1 algorithm none
	refused 1 'needs a base RTT' mrcctl cc set mrc0 2 algorithm nscc
	refused 2 'base-rtt must be a time such as 12us' mrcctl cc set mrc0 1 base-rtt 12
}

routes() {
	mrcctl format set mrc0 3 mode udp slots 16
	mrcctl profile set mrc0 4 mode explicit format 3 ev 1/0xc003 2/0xc004
	mrcctl route set mrc0 192.0.2.0/24 cc 1
	mrcctl route set mrc0 2001:db8::/32 profile 4 template fcbb:bb00::,fd00::1 \
		patch from plane width 4 offset 36 add -1 patch from ev width 8 offset 40 \
		patch from peer shift 64 width 16 offset 48
	mrcctl route set mrc0 2001:db8::/32 cc 1
	prints "dev mrc0 route 2001:db8::/32 profile 4 cc 1 template fcbb:bb00::,fd00::1 source ::
    patch from plane shift 0 width 4 offset 36 add -1
    patch from ev shift 0 width 8 offset 40 add 0
    patch from peer shift 64 width 16 offset 48 add 0
    ev 1/0xc003 path fcbb:bb00:3:77::,fd00::1
    ev 2/0xc004 path fcbb:bb00:104:77::,fd00::1" mrcctl route get mrc0 2001:db8:0:77::1
	prints 'dev mrc0 route none profile 0 cc 0 template none source ::' mrcctl route get mrc0 192.0.3.1

	mrcctl route set mrc0 2001:db8::/32 patch none
	assert_json 'map([.route, .patches, .template]) ==
		[["192.0.2.0/24", [], []], ["2001:db8::/32", [], ["fcbb:bb00::", "fd00::1"]]]' route
	refused 1 'patches need a template' mrcctl route set mrc0 192.0.2.0/24 patch from ev width 1
	refused 1 'EV profile 3 is not online' mrcctl route set mrc0 ::/0 profile 3
	refused 1 'in use' mrcctl profile delete mrc0 4
	refused 1 'no route for that prefix' mrcctl route delete mrc0 192.0.2.0/25
}

needs_privilege_to_change() {
	local command
	for command in format profile ev cc route qp 'route get mrc0 2001:db8::1'; do
		# shellcheck disable=SC2086 # several words
		prints "$(mrcctl $command)" "${as_nobody[@]}" mrcctl $command
	done
	for command in 'plane deny mrc0 1' {format,profile,cc}' '{set,delete}' mrc0 3' \
		'ev deny mrc0 1 1/7' 'ev replace mrc0 1 1/7 with 1/8' \
		route' '{set,delete}' mrc0 192.0.2.0/24' "probe mrc0 $MRC_ADDR_1"; do
		# shellcheck disable=SC2086 # several words
		refused 1 'need CAP_NET_ADMIN' "${as_nobody[@]}" mrcctl $command
	done
}

# completes LINE WORDS: with the cursor at the end of LINE.
completes() {
	local COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY before=${1% *}
	_mrcctl mrcctl "${1##* }" "${before##* }"
	[ "${COMPREPLY[*]}" = "$2" ] || fail "'$1' gave '${COMPREPLY[*]}', not '$2'"
}

completion() {
	# shellcheck source=tools/mrcctl/completion.bash
	. "$here/../../tools/mrcctl/completion.bash"
	completes 'mrcctl -j pro' 'profile probe'
	completes 'mrcctl ev ' 'show deny allow replace help'
	completes 'mrcctl monitor ' 'mrc0 mrc1'
	completes 'mrcctl stats show --pro' --prometheus
	completes 'mrcctl cc set mrc0 1 algorithm ' 'adaptive nscc none'
	completes 'mrcctl route set mrc0 fd00::/8 cc 1 t' template
	completes 'mrcctl route set mrc0 fd00::/8 cc ' ''
	completes 'mrcctl plane add mrc0 3 netdev l' lo
}

deletes() {
	local command
	for command in 'route delete mrc0 '{192.0.2.0/24,2001:db8::/32} 'cc delete mrc0 1' \
		'profile delete mrc0 '{1..4} 'format delete mrc0 '{1..3}; do
		# shellcheck disable=SC2086 # several words
		mrcctl $command
	done
	prints '' mrcctl format
}

metrics() {
	mrcctl stats --prometheus >"$scratch/metrics"
	"$build/lab/promtool/promtool" check metrics <"$scratch/metrics"
	read_counters tx_packets
	assert_match "$(<"$scratch/metrics")" "# TYPE mrc_tx_packets_total counter
mrc_tx_packets_total\{dev=\"mrc0\"\} ${now[mrc0.tx_packets]}
mrc_tx_packets_total\{dev=\"mrc1\"\} .*mrc_plane_up\{dev=\"mrc1\",plane=\"2\"\} 1"
	assert_match "$(<"$scratch/metrics")" '# HELP mrc_drop_icrc_total Counts packets that were corrupt\.'
	! grep 'newer than this mrcctl' "$scratch/metrics" || fail "a counter is not explained"
}

alert_rules() {
	"$build/lab/promtool/promtool" test rules "$here/../../tools/mrcctl/tests/rules_test.yml"
}

rules_name_real_metrics() {
	local name
	while read -r name; do
		grep -q "^$name{" "$scratch/metrics" || fail "there is no $name"
	done < <(grep -oP 'mrc_\w+\b(?!:)' "$here/../../tools/mrcctl/prometheus/mrc.rules.yml")
}

check "formats are set, shown and checked" formats
check "profiles keep what a change leaves out, and expand their EVs" profiles
check "EVs are denied, allowed and replaced, all or none" evs
check "CC profiles take units and show every parameter" cc_profiles
check "routes give each EV its SRv6 path to an address" routes
check "anyone can read these, and nobody else can change them or probe" needs_privilege_to_change
check "bash completes objects, verbs, devices, settings and values" completion
check "everything can be deleted" deletes
check "promtool accepts the metrics" metrics
check "each alert fires for its own trouble, and for no other" alert_rules
check "the rules use only metrics that exist" rules_name_real_metrics
check "the kernel's ynl client drives every operation from the spec" \
	/usr/bin/python3 "$here/control/ynl_client.py"
finish
