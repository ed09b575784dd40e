#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug
# mrcctl and the netlink family under it, on the default fabric.

here=$(dirname "$0")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"
# shellcheck source=tests/selftests/control/lib.sh
. "$here/control/lib.sh"

dev_text="dev mrc0 netdev ep state up mtu 4096 speed 20000 planes 1,2
    udp-port 4791 dscp-no-trim 0 dscp-trimmable 26 dscp-retransmit 27
    dscp-trimmed 49 dscp-trimmed-lasthop 50 dscp-control 48
    port-high off sender-first off bitmap-msb-first off msn-from-zero off check-control-pkey off
    max-wimm 32"

unchanged() { prints "$dev_text" mrcctl dev show mrc0; }

shows_devices() {
	local json='[{"dev":"mrc0","netdev":"ep","state":"up","mtu":4096,"speed":20000,"planes":[1,2],'
	json+='"udp_port":4791,"dscp_no_trim":0,"dscp_trimmable":26,"dscp_retransmit":27,'
	json+='"dscp_trimmed":49,"dscp_trimmed_lasthop":50,"dscp_control":48,"port_high":false,'
	json+='"sender_first":false,"bitmap_msb_first":false,"msn_from_zero":false,'
	json+='"check_control_pkey":false,"max_wimm":32}]'
	prints "$dev_text"$'\n'"${dev_text/mrc0/mrc1}" mrcctl dev
	prints "$json" mrcctl -j dev show mrc0
	assert_match "$(mrcctl dev show mrc0 -jp)" $'^\\[\n    \\{\n        "dev": "mrc0",\n'
}

shows_traffic() {
	local json text name value packets=0 bytes=0
	transfer --size 64K --count 4
	json=$(mrcctl -j plane show mrc0)
	for name in 1 2; do
		assert_match "$json" "\{\"dev\":\"mrc0\",\"plane\":$name,\"netdev\":\"p$name\",\
\"state\":\"up\",\"mtu\":4200,\"speed\":10000,\"denied\":false,\
\"tx_packets\":($number),\"tx_bytes\":($number),\
\"rx_packets\":$number,\"rx_bytes\":$number,"
		packets=$((packets + BASH_REMATCH[1])) bytes=$((bytes + BASH_REMATCH[2]))
	done
	assert "$packets >= 64 && $bytes > 4 * 65536"
	assert_match "$(mrcctl plane)" "dev mrc1 plane 2 netdev p2 state up mtu 4200 speed 10000 denied off
    tx-packets $number tx-bytes $number rx-packets [1-9][0-9]* rx-bytes $number
    sent $number share [.0-9]+% rtt [.0-9a-z]+ marked 0 trimmed 0 resent $number bad-evs 0$"

	# With no QP left, the counters stand still.
	text=$(mrcctl stats show mrc0) json=
	read_counters
	while read -r name value; do
		assert "$value == ${now[mrc0.$name]}" "$name, beside sysfs"
		json+=",\"$name\":$value"
	done <<<"${text#$'dev mrc0\n'}"
	prints "[{\"dev\":\"mrc0\",\"counters\":{${json#,}}}]" mrcctl -j stats show mrc0
	assert "${now[mrc0.tx_data_packets]} >= 64"
}

everything_is_documented() {
	local manual name path names=()
	manual=$(<"$here/../../docs/counters.md")
	for path in /sys/class/infiniband/mrc0/ports/1/hw_counters/* /sys/kernel/tracing/events/mrc/mrc_*; do
		[[ $path == */lifespan ]] || names+=("${path##*/}")
	done
	for name in "${names[@]}"; do
		[[ $manual == *$'\n'"| \`$name\` | "* ]] || fail "docs/counters.md lacks $name"
	done
	for path in /sys/class/infiniband/mrc0/{,ports/1/counters/}*; do
		names+=("${path##*/}")
	done
	while IFS='`' read -r path name _; do
		[[ $path != '| ' || " ${names[*]} " == *" $name "* ]] || fail "there is no $name"
	done <<<"$manual"
}

gives_help() {
	assert_match "$(mrcctl help)" 'Usage: mrcctl.* dev .* plane .* stats .*--json'
	assert_match "$(mrcctl plane help)" 'plane show.*plane add.*plane delete'
	assert_match "$(mrcctl dev set --help)" '^mrcctl dev set .*dscp-control'
	assert_match "$(mrcctl -V)" '^mrcctl [0-9]+\.[0-9]+\.[0-9]+$'
}

refuses_bad_usage() {
	refused 2 'OBJECT is missing' mrcctl
	refused 2 'unknown option "-x"' mrcctl -jx dev
	refused 2 'unknown object "link"' mrcctl link
	refused 2 $'unknown verb "mrc0"\nTry "mrcctl plane help".' mrcctl plane mrc0
	refused 2 'unexpected argument "mrc1"' mrcctl stats show mrc0 mrc1
	refused 2 'DEV is longer than 63' mrcctl dev show "$(printf %064d 0)"
	refused 2 'SETTING is missing' mrcctl dev set mrc0
	refused 2 'unknown setting "port"' mrcctl dev set mrc0 udp-port 1 port 1
	refused 2 'the value of udp-port is missing' mrcctl dev set mrc0 udp-port
	refused 2 'udp-port is given twice' mrcctl dev set mrc0 udp-port 1 udp-port 2
	refused 2 'from 1 to 65535, not "4294972087"' mrcctl dev set mrc0 udp-port 4294972087
	refused 2 'from 0 to 63, not "-1"' mrcctl dev set mrc0 dscp-control -1
	refused 2 'from 1 to 16, not "17"' mrcctl plane add mrc0 17 netdev mgmt
	refused 2 'from 1 to 16, not "1x"' mrcctl plane delete mrc0 1x
	refused 2 'expected "netdev", not "mgmt"' mrcctl plane add mrc0 3 mgmt
	unchanged
}

gives_the_kernels_reason() {
	refused 1 'mrcctl: dev show mrc9: no such MRC device' mrcctl -j dev show mrc9
	refused 1 'no such MRC device' mrcctl stats show mrc9
	refused 1 'no such MRC device' mrcctl plane delete mrc9 1
	refused 1 "no such netdev in the device's namespace" mrcctl plane add mrc0 3 netdev mgmt-net
	refused 1 'p1 is already plane 1' mrcctl plane add mrc0 3 netdev p1
	refused 1 'p2 is already plane 2' mrcctl plane add mrc0 2 netdev mgmt
	refused 1 'lo is not an Ethernet device' mrcctl plane add mrc0 3 netdev lo
	refused 1 'the device has no plane 3' mrcctl plane delete mrc0 3
	refused 1 'DSCP 49 cannot mean both' mrcctl dev set mrc0 udp-port 5000 dscp-control 49
	refused 1 'No space left on device' sh -c 'mrcctl dev >/dev/full'
	unchanged
}

refuses_bad_requests() {
	/usr/bin/python3 -IS "$here/netlink.py"
	unchanged
}

needs_privilege_to_change() {
	local reason="changes need CAP_NET_ADMIN over the device's namespace"
	prints "$dev_text" "${as_nobody[@]}" mrcctl dev show mrc0
	assert_match "$("${as_nobody[@]}" mrcctl plane)" 'dev mrc1 plane 2'
	assert_match "$("${as_nobody[@]}" mrcctl stats)" 'dev mrc1.* tx_packets '
	refused 1 "$reason" "${as_nobody[@]}" mrcctl dev set mrc0 udp-port 5000
	refused 1 "$reason" "${as_nobody[@]}" mrcctl plane add mrc0 3 netdev mgmt
	refused 1 "$reason" "${as_nobody[@]}" mrcctl plane delete mrc0 1
	# Root of another user namespace is not enough.
	refused 1 "$reason" unshare --map-root-user --net mrcctl plane delete mrc0 1
	unchanged
}

changes_settings() {
	mrcctl dev set mrc0 dscp-no-trim 1 dscp-trimmable 2 dscp-retransmit 3 dscp-trimmed 4 \
		dscp-trimmed-lasthop 5 dscp-control 0x3f
	assert_match "$(mrcctl dev show mrc0)" "udp-port 4791 dscp-no-trim 1 dscp-trimmable 2 \
dscp-retransmit 3
    dscp-trimmed 4 dscp-trimmed-lasthop 5 dscp-control 63
"
	mrcctl dev set mrc0 dscp-no-trim 0 dscp-trimmable 26 dscp-retransmit 27 dscp-trimmed 49 \
		dscp-trimmed-lasthop 50 dscp-control 48
	unchanged
}

# Only if both ends send to the new port and listen on it does it carry traffic.
changes_the_port() {
	mrcctl dev set mrc0 udp-port 4971
	mark_counters '[rt]x_data_packets'
	if transfer --size 1 --count 1 --timeout 10 --retry 1; then
		fail "devices with different ports could talk"
	fi
	read_counters '[rt]x_data_packets'
	assert "${grown[mrc0.tx_data_packets]} > 0 && ${grown[mrc1.rx_data_packets]} == 0"
	mrcctl dev set mrc1 udp-port 4971
	transfer --size 64K --count 4
	mrcctl dev set mrc0 udp-port 4791
	mrcctl dev set mrc1 udp-port 4791
}

# These dumps outgrow netlink's first buffer, so the kernel has to resume them. On the
# debug kernel, where each command is slow, only that of the counters does.
dumps_are_complete() {
	local dev plane batch=$'link add name ep type dummy\n' expected='' planes
	read -ra planes <<<"$(by_kernel "$(echo {1..16})" '1 2 16')"
	for plane in "${planes[@]}"; do
		batch+="link add name n$plane up type dummy"$'\n'
	done
	for dev in many0 many1; do
		ip netns add $dev
		ip -n $dev -batch - <<<"$batch"
		ip netns exec $dev rdma link add $dev type mrc netdev ep
		assert_match "$(mrcctl dev show $dev)" 'state down .* planes none'
		for plane in "${planes[@]}"; do
			mrcctl plane add $dev "$plane" netdev "n$plane"
			expected+="dev $dev plane $plane netdev n$plane "
		done
	done
	assert_match "$(mrcctl plane | grep -o '^dev many.* netdev n[0-9]* ' | tr -d '\n')" "^$expected$"
	prints $'dev many0\ndev many1\ndev mrc0\ndev mrc1' grep ^dev <(mrcctl stats)

	mrcctl plane delete many0 1
	ip -n many0 link set dev n16 down
	assert_match "$(mrcctl plane show many0)" '^dev many0 plane 2 .* netdev n16 state down'
	rdma dev set many0 name renamed
	assert_match "$(mrcctl dev show renamed)" 'state up .* planes 2,.*16'
	rdma -b - <<<$'link delete renamed\nlink delete many1'
	ip -batch - <<<$'netns delete many0\nnetns delete many1'
}

check "devices are shown as text and as JSON" shows_devices
check "the manual lists exactly the counters and tracepoints" everything_is_documented
if ! is_debug_kernel; then
	check "every level has help" gives_help
	check "a wrong command line is explained" refuses_bad_usage
	check "planes and counters show a transfer, and agree with sysfs" shows_traffic
	check "anyone can read, and changes need privilege" needs_privilege_to_change
	check "a changed UDP port carries traffic" changes_the_port
fi
check "a refusal gives the kernel's reason and changes nothing" gives_the_kernels_reason
check "requests that mrcctl never makes are answered, or refused with a reason" refuses_bad_requests
check "DSCPs can be changed" changes_settings
check "long dumps are complete, and follow changes" dumps_are_complete
finish
