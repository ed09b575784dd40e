#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug
#
# What mrcctl sets takes effect on verified traffic, and what it shows of that traffic is true.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"
# shellcheck source=tests/selftests/control/lib.sh
. "$here/control/lib.sh"

mrcctl format set mrc0 1 mode udp slots 16

# steered COMMAND...: runs it while h0 reaches h1 by the profiles numbered 1.
steered() {
	mrcctl cc set mrc0 1 algorithm nscc base-rtt 1ms max-cwnd 256K
	mrcctl route set mrc0 "$MRC_ADDR_1" profile 1 cc 1
	"$@"
	mrcctl route delete mrc0 "$MRC_ADDR_1"
	mrcctl profile delete mrc0 1
	mrcctl cc delete mrc0 1
}

listed() {
	mrcctl profile set mrc0 1 mode explicit format 1 ev 1/50001 1/50002 2/50003
	steered "$@"
}

automatic() {
	mrcctl profile set mrc0 1 count 32
	steered "$@"
}

# plane_1_uses PORT...: the next data packets on it have these source ports, and no other.
plane_1_uses() {
	local packets
	packets=$(on_host 0 timeout "$deadline" tcpdump -nqt -s 96 -c 100 -i p1 greater 1000 2>/dev/null)
	prints "$*" xargs < <(sed -E 's/.*\.([0-9]+) > .*/\1/' <<<"$packets" | sort -u)
}

follows_its_profile() {
	start_stream 0 1 --qp mrc
	mrcctl ev deny mrc0 1 1/50001
	is_debug_kernel || plane_1_uses 50002
	mrcctl ev replace mrc0 1 1/50002 with 1/50004
	mrcctl ev allow mrc0 1 1/50001
	is_debug_kernel || plane_1_uses 50001 50004
	mrcctl profile set mrc0 1 field width 16 init 0xf000 mask 0xff ev 1/5 2/6 2/7
	is_debug_kernel || plane_1_uses $((0xf005))
	mrcctl ev deny mrc0 1 2/7
	mrcctl cc set mrc0 1 max-cwnd 16K
	delivers 1 100

	assert_match "$(mrcctl qp show mrc0)" "^dev mrc0 qpn ($number) type mrc state rts \
local $MRC_ADDR_0 remote $MRC_ADDR_1 remote-qpn $number
    profile 1 cc 1 planes [12,]+ active-evs $number bad-evs $number
    cwnd ($number) inflight $number mpr $number rtt [0-9.]+[um]?s base-rtt [0-9.]+[um]?s
    tx-packets [1-9][0-9]+ tx-bytes $number tx-resent $number rx-packets 0 rx-bytes 0$"
	assert "${BASH_REMATCH[2]} <= 16384" "the window follows the CC profile down"
	assert_json 'map([.ev, .entropy, .state == "denied"]) ==
		[["1/0x5", 61445, false], ["2/0x6", 61446, false], ["2/0x7", 61447, true]]' \
		qp evs mrc0 "${BASH_REMATCH[1]}"
	mrcctl cc set mrc0 1 max-cwnd 1M base-rtt 100ms
	wait_until json_is '.[0].cwnd > 16384' qp show mrc0
	stop_streams
}

# Prints the bytes that h0 has sent on plane 2 beyond 200 a packet, which only data reaches.
excess_on_plane_2() { mrcctl -j plane show mrc0 | jq '.[1] | .tx_bytes - 200 * .tx_packets'; }

denied_plane() {
	local before
	mrcctl plane deny mrc0 2
	assert_match "$(mrcctl plane show mrc0)" 'plane 2 netdev p2 state down .* denied on'
	before=$(excess_on_plane_2)
	transfer --size 256K --count 4
	assert "$(excess_on_plane_2) <= $before" "the denied plane carried no data"
	mrcctl plane allow mrc0 2
	transfer --size 256K --count 4
	assert "$(excess_on_plane_2) > $before + 4096" "the allowed plane carried data"
}

# The monitor runs in h0's namespace, where it is the only member of a generic netlink group.
is_subscribed() { grep -qE '^\S+ +16 +[0-9]+ +0*[1-9a-f]' "/proc/$1/net/netlink"; }
reported() { grep -qE "$1" "$scratch/events"; }

monitors() {
	local monitor ev
	ip netns exec h0 "${as_nobody[@]}" mrcctl monitor mrc0 >"$scratch/events" &
	monitor=$!
	wait_until is_subscribed $monitor
	start_stream 0 1 --qp mrc

	mrc-fabric blackhole p1s0
	wait_until reported 'event ev dev mrc0 state bad plane 1 '
	assert_match "$(<"$scratch/events")" "time 2[-0-9]+T[0-9:.]+Z event ev dev mrc0 state bad plane 1 \
ev (1/0x[0-9a-f]+) entropy 0x[0-9a-f]+ profile 1 qpn $number peer $MRC_ADDR_1 reason ev_bad_"
	ev=${BASH_REMATCH[1]}
	wait_until json_is 'any(.plane == 1 and .state == "bad" and .bad_qps == 1)' ev show mrc0 1
	mrc-fabric restore p1s0
	wait_until reported "state good plane 1 ev $ev .* reason ev_good_"
	stop_streams || fail "the transfer ended with status $?"

	mrcctl plane deny mrc1 1
	mrcctl plane allow mrc1 1
	mrcctl plane deny mrc0 2
	mrcctl plane allow mrc0 2
	wait_until reported 'event plane dev mrc0 state up plane 2 netdev p2 denied off$'
	kill $monitor
	wait $monitor || fail "monitor ended with status $?"
	assert_match "$(<"$scratch/events")" 'event plane dev mrc0 state down plane 2 netdev p2 denied on'
	! reported 'dev mrc1' || fail "it reported on another device"
}

probes() {
	local status=0 text
	assert_json 'map(.ev) == ["1/0xc351", "1/0xc352", "2/0xc353"] and all(.sent == 2 and .loss == 0
		and 0 < .rtt_min and .rtt_min <= .rtt_avg and .rtt_avg <= .rtt_max)' \
		probe mrc0 "$MRC_ADDR_1" count 2 timeout 60s
	is_debug_kernel && return

	mrc-fabric blackhole p2
	text=$(mrcctl probe mrc0 "$MRC_ADDR_1" ev 2/50003 timeout 100ms) || status=$?
	assert "$status == 1"
	prints 'plane 2 entropy 0xc353 ev 2/0xc353 sent 3 received 0 loss 100%' echo "$text"
	assert_match "$(mrcctl probe mrc0 "$MRC_ADDR_1" plane 1 entropy 0x1d000 timeout 60s)" \
		'^plane 1 entropy 0x1d000 sent 3 received 3 loss 0% rtt-min [0-9.]+[um]?s rtt-avg '
	mrc-fabric restore p2

	# An outer destination is IPv6 whatever its bits, so an IPv4 route does not serve it.
	ip -n h0 route add 192.0.2.1 dev p1
	text=$(mrcctl probe mrc0 "$MRC_ADDR_1" plane 1 path ::ffff:192.0.2.1) || true
	ip -n h0 route delete 192.0.2.1 dev p1
	assert_match "$text" 'received 0 loss 100% error no-route$'
	refused 2 'timeout cannot be 0' mrcctl probe mrc0 "$MRC_ADDR_1" timeout 0
	refused 1 'has no such EV' mrcctl probe mrc0 "$MRC_ADDR_1" ev 2/1
	refused 1 'no such plane' mrcctl probe mrc0 "$MRC_ADDR_1" plane 3 entropy 1
}

set_switches() {
	local dev
	for dev in mrc0 mrc1; do
		mrcctl dev set $dev port-high "$1" sender-first "$1" bitmap-msb-first "$1" \
			msn-from-zero "$1" check-control-pkey "$1"
	done
}

other_readings() {
	set_switches on
	assert_match "$(mrcctl dev show mrc1)" \
		'port-high on sender-first on bitmap-msb-first on msn-from-zero on check-control-pkey on'
	mrc-fabric degrade all --loss 1
	mark_counters resend_fast
	transfer --qp mrc --size 256K --count 16
	assert_grown mrc0.resend_fast
	mrc-fabric restore all
	set_switches off
}

# Four planes, as one has at most 1,024 EVs; and values that fill all 32 bytes.
largest_profile() {
	local evs=({1..4}'/fcbb::1,fd00::'{1000..2023})
	mrcctl format set mrc0 2 mode srv6 slots 128,128
	mrcctl profile set mrc0 2 mode explicit format 2 ev "${evs[@]}"
	mrcctl ev deny mrc0 2 "${evs[@]}"
	mrcctl ev show mrc0 2 >"$scratch/evs"
	printf '%s denied\n' "${evs[@]}" | cmp - <(cut -d ' ' -f 6,10 "$scratch/evs")
	mrcctl profile delete mrc0 2
	mrcctl format delete mrc0 2
}

many_qps() {
	local qpns input holder
	coproc on_host 0 "$here/../../build/tests/fixtures/many_qps" mrc0 4096
	holder=$! input=${COPROC[1]}
	read -r -t "$deadline" -u "${COPROC[0]}" qpns
	mrcctl qp | cut -d ' ' -f 4 >"$scratch/qps"
	tr , '\n' <<<"$qpns" | sort -n | cmp - "$scratch/qps"
	assert "$(wc -l <"$scratch/qps") == 4096"
	exec {input}>&-
	wait "$holder"
}

check "a running QP follows changes to its EV and CC profiles" listed follows_its_profile
check "monitor reports a path going bad and coming back" automatic monitors
check "probe measures every EV of a profile, or one path" listed probes
if ! is_debug_kernel; then
	check "a denied plane carries no data" denied_plane
	check "with every interoperability switch on, data is exact under loss" other_readings
	check "the largest profile is set in one request, and dumped whole" largest_profile
	check "a dump of 4,096 QPs is complete" many_qps
fi
mrcctl format delete mrc0 1
finish
