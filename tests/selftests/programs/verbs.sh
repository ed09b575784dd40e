# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# ibverbs-utils and perftest.

# pingpong KIND OPTION...
pingpong() {
	local command=("ibv_$1_pingpong" --chk --iters 50 "${@:2}")
	serve tcp 18515 "${command[@]}" -g "$MRC_GID_1" -- \
		"${command[@]}" -g "$MRC_GID_0" "$MRC_MGMT_1"
}

measure() { perftest "$@" -n 50; }

measure_by_cm() {
	serve cm 18515 "$@" -R -F -n 50 -- "$@" -R -F -n 50 "$MRC_ADDR_1"
}

verbs_cases() {
	always "ibv_rc_pingpong" 'mrc0.rx_send_packets=200 mrc1.rx_send_packets=200' \
		pingpong rc --size 16384
	in_full "ibv_rc_pingpong, sleeping for events" mrc1.rx_send_packets=50 pingpong rc --events
	in_full "ibv_rc_pingpong, posting by ibv_wr_send()" mrc1.rx_send_packets=50 \
		pingpong rc --new_send
	in_full "ibv_srq_pingpong" mrc1.rx_send_packets=50 pingpong srq
	always "ibv_ud_pingpong" 'mrc0.rx_datagrams=50 mrc1.rx_datagrams=50' pingpong ud
	in_full "ib_send_bw" mrc1.rx_send_packets=800 measure ib_send_bw
	always "ib_send_bw with an SRQ" mrc1.rx_send_packets=800 measure ib_send_bw --use-srq
	in_full "ib_send_lat on UD" mrc1.rx_datagrams=50 measure ib_send_lat -c UD
	always "ib_read_bw" mrc0.rx_response_packets=800 measure ib_read_bw
	in_full "ib_read_lat" mrc1.rx_read_requests=50 measure ib_read_lat
	always "ib_atomic_bw" mrc1.rx_atomic_requests=50 measure ib_atomic_bw
	in_full "ib_atomic_lat, comparing and swapping" mrc1.rx_atomic_requests=50 \
		measure ib_atomic_lat -A CMP_AND_SWAP
	# This release of perftest gives rdma_cm only IPv4 addresses.
	is_ipv4 || return 0
	in_full "ib_send_bw -R" mrc1.rx_send_packets=800 measure_by_cm ib_send_bw
}
