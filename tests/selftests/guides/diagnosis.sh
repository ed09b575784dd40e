# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# The pages about finding faults, on a fabric that has carried traffic.

counters_and_tracepoints() {
	local event=/sys/kernel/tracing/events/mrc/mrc_resend counts
	read_counters tx_data_packets
	counts=$(run - read | grep -cE "tx_data_packets[ :]+${now[mrc0.tx_data_packets]}\b")
	assert "$counts == 3 && ${now[mrc0.tx_data_packets]} > 0"

	start - trace >"$scratch/said"
	wait_until grep -qx 1 $event/enable
	mrc-fabric blackhole all
	! transfer --size 1 --count 1 --timeout 10 --retry 2 || fail "a write crossed a black hole"
	mrc-fabric restore all
	wait_until has_said 'mrc_resend: dev=mrc0 reason=resend_timeout'
	echo 0 >$event/enable
	echo 0 >$event/filter
}

captured_resends() {
	local text
	mrc-fabric degrade all --loss 10
	start_stream 0 1
	text=$(text_of capture)
	start_text h0 "${text//eth1/p1}"
	wait $!
	stop_streams
	mrc-fabric restore all
	text=$(text_of read)
	assert_match "$(HOME=/ "${as_nobody[@]}" bash -ec "$text")" ' MRC '
}

faults_are_shown() {
	local control=/sys/kernel/debug/dynamic_debug/control counters
	assert_match "$(run h0 first-steps)" 'a route to the peer.*plane 2 .* received 3 '
	counters=$(run - counters)
	assert_match "$counters" 'tx_packets +[1-9]'
	[[ $counters != *drop_pkey* ]] || fail "it lists a counter that is 0"

	ip -n h0 route flush table all dev p2
	prints_like h0 no-route sent 1

	run - debug
	ip -n h0 route flush table all dev p1
	! transfer --count 1 || fail "it connected with no route"
	assert_match "$(run - debug)" "cannot connect $MRC_ADDR_0 to $MRC_ADDR_1 .* -ENETUNREACH"
	echo module mrc -p >$control
}
