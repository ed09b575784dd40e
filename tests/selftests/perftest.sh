#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
#
# Debian's own programs, unmodified, over IPv6 and IPv4.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

device_is_described() {
	local info
	assert_match "$(ibv_devices)" 'mrc0.*mrc1|mrc1.*mrc0'
	info=$(on_host 0 ibv_devinfo -v -d mrc0)
	assert_match "$info" 'state:\s+PORT_ACTIVE'
	assert_match "$info" 'active_mtu:\s+4096'
	assert_match "$info" 'link_layer:\s+Ethernet'
	assert_match "$info" "GID\[ +$MRC_GID_0\]:\s+(::ffff:)?$MRC_ADDR_0, RoCE v2"
}

# write_bw PACKETS_FORTH PACKETS_BACK RESULT_PATTERN OPTION...
write_bw() {
	local output
	mark_counters rx_data_packets
	output=$(perftest ib_write_bw "${@:4}")
	assert_match "$output" $'\n'" *$3 +[0-9]"
	assert_grown mrc1.rx_data_packets "$1"
	assert_grown mrc0.rx_data_packets "$2"
}

on_mrc_qp() { MRC_QP_TYPE=mrc "$@"; }

write_lat() {
	local output
	mark_counters rx_data_packets
	output=$(perftest ib_write_lat -n 50 -s 8)
	assert_match "$output" $'\n *8 +50 +[0-9]'
	assert_grown mrc0.rx_data_packets 50
	assert_grown mrc1.rx_data_packets 50
}

# The post itself must fail: nothing is sent, and no time-out is waited for.
is_refused() {
	local output
	mark_counters tx_data_packets
	! output=$(perftest "$1" -n 5 2>&1) || fail "$1 worked"
	assert_match "$output" "Couldn't post send"
	read_counters tx_data_packets
	assert "grown[mrc0.tx_data_packets] == 0"
}

# To the driver, the other cases are the same as these and the verbs tests.
if is_debug_kernel; then
	ensure_fabric
	check "ibv_devices and ibv_devinfo -v" device_is_described
	check "ib_write_bw -b -q 4" write_bw 320 320 '65536 +20' -n 5 -b -q 4
	finish
	exit
fi

for family in IPv6 IPv4; do
	if [ $family = IPv6 ]; then ensure_fabric; else ensure_fabric --ipv4; fi
	check "$family: ibv_devices and ibv_devinfo -v" device_is_described
	check "$family: ib_write_bw" write_bw 320 0 '65536 +20' -n 20
	check "$family: ib_write_bw -b" write_bw 320 320 '65536 +20' -n 20 -b
	check "$family: ib_write_bw -q 4" write_bw 320 0 '65536 +20' -n 5 -q 4
	check "$family: ib_write_lat" write_lat
	check "$family: ib_write_bw -a" write_bw 20480 0 '8388608 +5' -n 5 -a
done
check "ib_write_bw on an MRC QP" on_mrc_qp write_bw 320 0 '65536 +20' -n 20
check "ib_send_bw fails at once on an MRC QP" on_mrc_qp is_refused ib_send_bw
check "ib_read_bw fails at once on an MRC QP" on_mrc_qp is_refused ib_read_bw
finish
