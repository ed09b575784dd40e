# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# ucx_perftest. Unless a case says otherwise, UCX is told neither a device nor a transport.

ucx_is_newest=

# ucp TEST SIZE
ucp() {
	serve tcp 13337 ucx_perftest -- ucx_perftest "$MRC_MGMT_1" -t "$1" -s "$2" -n 20 -w 2
}

on_ud() { UCX_TLS=ud_v "$@"; }

# UCP, the upper layer, leaves atomics to the target's CPU. Only UCT's tests reach the device's.
uct_atomic() {
	serve tcp 13337 ucx_perftest -d mrc1:1 -x rc_verbs -- \
		ucx_perftest "$MRC_MGMT_1" -d mrc0:1 -x rc_verbs -t "$1" -s 8 -n 20 -w 2
}

ucx_cases() {
	in_full "UCX: small messages" mrc1.rx_send_packets=20 ucp tag_lat 8
	always "UCX: large messages" mrc1.rx_bytes=$((20 << 20)) ucp tag_bw $((1 << 20))
	in_full "UCX: streams" mrc1.rx_send_packets=320 ucp stream_bw 65536
	in_full "UCX: puts that the target polls" mrc1.rx_data_packets=80 ucp ucp_put_lat 16384
	in_full "UCX: a stream of puts, and its fence" mrc1.rx_data_packets=320 ucp ucp_put_bw 65536
	in_full "UCX: gets" mrc0.rx_response_packets=320 ucp ucp_get 65536
	in_full "UCX: messages on UD alone" mrc1.rx_datagrams=320 on_ud ucp tag_bw 65536
	in_full "UCX: fetch-and-add by the target's CPU" mrc1.rx_send_packets=20 ucp ucp_fadd 8
	# The server of 1.13 insists on the name of the client's device, which no other host has here.
	[ -n "$ucx_is_newest" ] || return 0
	in_full "UCX: fetch-and-add by the device" mrc1.rx_atomic_requests=20 uct_atomic fadd
	in_full "UCX: compare-and-swap by the device" mrc1.rx_atomic_requests=20 uct_atomic cswap
}
