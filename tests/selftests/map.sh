#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# mrcctl map on an SRv6 fabric. A uSID reads: role, plane and number, so the
# spine p2s1 is 2201 and the leaf p1l0 is 1100.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Set faults to the lines of map that name one, and check its exit status.
run_map() {
	local output status=0
	output=$(mrcctl map mrc0 "$@") || status=$?
	echo "$output"
	faults=$(grep -E 'state (dead|lossy)' <<<"$output" || true)
	assert "status == (${#faults} > 0)"
}

is_healthy() {
	assert "$(mrcctl -j map mrc0 count 5 timeout ${deadline}s | jq 'map(select(
		.state == "ok" and .received == 5 and .loss == 0)) | length') == 12"
}

# names FAULT_COMMAND TARGET FINDING
names() {
	local json
	mrc-fabric "$1" "$2"
	run_map count 5
	json=$(mrcctl -j map mrc0 count 1 timeout 100ms) || true
	mrc-fabric restore "$2"
	# A neighbour request that the fault swallowed is repeated only a second later. Until then
	# the host would drop the next case's probes.
	wait_until mrcctl map mrc0 count 1 >/dev/null
	jq -e 'map(.loss) | max == 1' <<<"$json"
	assert_match "$faults" "^dev mrc0 $3 state dead loss 100% sent 5 received 0${4:+ $4}\$"
}

# The estimate has a standard deviation of under 1%.
names_a_lossy_link() {
	mrc-fabric degrade p2l0-p2s1 --loss 10
	run_map count 500
	mrc-fabric restore p2l0-p2s1
	note "$faults"
	assert_match "$faults" '^dev mrc0 plane 2 link leaf:1200-spine:2201 state lossy '\
'loss ([0-9]+)[.0-9]*% sent 2500 received [0-9]+ rtt [.0-9a-z]+$'
	assert "${BASH_REMATCH[1]} >= 4 && ${BASH_REMATCH[1]} <= 16"
}

start_watch() {
	# The job below may open the file only after it has first been read.
	: >"$scratch/watch"
	mrcctl map mrc0 count 3 timeout 500ms interval 20ms --watch >"$scratch/watch" &
	watcher=$!
	has_said 'state ok'
}

said() { [[ $(<"$scratch/watch") =~ $1 ]]; }
has_said() { wait_until said "$1" || fail "$(<"$scratch/watch")"; }

stop_watch() {
	kill "$watcher"
	wait "$watcher"
}

# denied_are EVS PLANES: what the device has, whoever denied it.
denied_are() {
	assert_match "$(mrcctl -j ev show mrc0 1 | jq -r 'map(select(.state == "denied").ev) | join(" ")')" "^$1\$"
	assert_match "$(mrcctl -j plane show mrc0 | jq -r 'map(select(.denied).plane) | join(" ")')" "^$2\$"
}

watch_denies_and_allows() {
	start_watch
	mrc-fabric blackhole p1l1-p1s1
	# A link that dies in the middle of a round is first denied as lossy.
	has_said 'spine:2101-leaf:1101 state dead'
	has_said 'ev (1/0x[4-7]..) action deny'
	denied_are "${BASH_REMATCH[1]}" ''
	mrc-fabric blackhole h0-p2l0
	has_said 'plane 2 action deny'
	transfer --size 64K --count 2
	assert_match "$(mrcctl apply /run/mrc-lab/mrc0.yaml)" '^nothing to change$'
	mrc-fabric restore p2
	has_said 'plane 2 action allow'
	mrc-fabric restore p1
	has_said 'ev 1/0x... action allow'
	denied_are '' ''
	stop_watch
}

# The administrator denies one EV beforehand, and another once the watcher has denied it too.
administrator_has_the_last_word() {
	local evs
	mapfile -t evs < <(mrcctl ev show mrc0 1 | grep -oE '[0-9]+/0x[0-9a-f]+')
	mrcctl ev deny mrc0 1 "${evs[0]}"
	start_watch
	mrc-fabric blackhole p1s0
	mrc-fabric blackhole p2s0
	mrc-fabric blackhole p1s1
	has_said "ev ${evs[1]} action deny"
	has_said "ev ${evs[2]} action deny"
	mrcctl ev deny mrc0 1 "${evs[1]}"
	mrc-fabric restore all
	has_said "ev ${evs[2]} action allow"

	mrc-fabric cut h0-p1l0
	has_said 'plane 1 action deny'
	mrcctl plane deny mrc0 1
	stop_watch
	mrc-fabric restore all
	denied_are "${evs[0]} ${evs[1]}" 1
	mrcctl apply /run/mrc-lab/mrc0.yaml
}

watch_leaves_a_way() {
	start_watch
	mrc-fabric blackhole h0-p1l0
	has_said 'plane 1 action deny'
	mrc-fabric blackhole h0-p2l0
	has_said 'plane 1 action allow'
	denied_are '' ''
	mrc-fabric restore p1
	has_said 'plane 2 action deny'
	stop_watch
	denied_are '' ''
	mrc-fabric restore all
}

# explains MESSAGE
explains() {
	local output
	! output=$(mrcctl map mrc0 2>&1) || fail "it worked"
	assert_match "$output" "$1"
}

needs_routes() {
	mrcctl route delete mrc0 "$MRC_ADDR_0"
	explains 'no SRv6 route covers an address of the device'
	mrcctl route delete mrc0 "$MRC_ADDR_1"
	explains 'no SRv6 route, and only a source-routed probe'
}

wire --mode srv6
check "a healthy fabric has twelve good links" is_healthy
check "--watch denies an EV and a plane, and allows them again" watch_denies_and_allows
if ! is_debug_kernel; then
	check "a cut link is named" names cut p1l0-p1s1 'plane 1 link leaf:1100-spine:2101'
	check "a cut link of another leaf is named" names cut p2l1-p2s0 'plane 2 link spine:2200-leaf:1201'
	check "so is that of another host" names cut p1l1-h1 'plane 1 link leaf:1101-host:3101' \
		"peer $MRC_ADDR_1"
	check "a silent spine is named" names blackhole p2s0 'plane 2 switch spine:2200'
	check "the host's own link is named" names cut h0-p1l0 'plane 1 link host:3100-leaf:1100' \
		'or-switch leaf:1100'
	check "a link with 10% loss is named" names_a_lossy_link
	check "--watch never undoes an administrator's denial" administrator_has_the_last_word
	check "--watch keeps a plane in use, and tidies up when stopped" watch_leaves_a_way
fi
check "without SRv6 routes it says why it cannot work" needs_routes
finish
