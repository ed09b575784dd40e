# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# rdmacm-utils. A client that binds no source leaves the choice of the device to the routes.

# ping_by_rdma SIZE CLIENT_OPTION...: the server READs each text, and WRITEs it back.
ping_by_rdma() {
	local command=(rping -a "$MRC_ADDR_1" -p 7174 -C 10 -V -S "$1")
	serve cm 7174 "${command[@]}" -s -- "${command[@]}" -c "${@:2}"
}

# bound PORT COMMAND...
bound() {
	serve cm "$1" "${@:2}" -b "$MRC_ADDR_1" -- "${@:2}" -b "$MRC_ADDR_0" -s "$MRC_ADDR_1"
}

# unbound PORT COMMAND...
unbound() { serve cm "$1" "${@:2}" -b "$MRC_ADDR_1" -- "${@:2}" -s "$MRC_ADDR_1"; }

# Its server runs until it is stopped, which the end of the case does.
many_connections() {
	start_server cm 7471 cmtime -b "$MRC_ADDR_1"
	run_on h0 cmtime -b "$MRC_ADDR_0" -s "$MRC_ADDR_1" -c 16
	kill "$server"
	wait "$server" || true
}

rdma_cm_cases() {
	local stream=(-T verify -S 65536 -C 10 -I 1)
	always "rping" 'mrc0.rx_read_requests=10 mrc1.rx_response_packets=150' ping_by_rdma 61440
	in_full "rping from a bound source, on a QP of its own" mrc0.rx_read_requests=10 \
		ping_by_rdma 100 -q -I "$MRC_ADDR_0"
	in_full "ucmatose" mrc1.rx_send_packets=40 bound 7471 ucmatose -c 4 -C 10
	in_full "udaddy" 'mrc0.rx_datagrams=20 mrc1.rx_datagrams=20' bound 7174 udaddy -C 20
	in_full "cmtime" mrc1.rx_datagrams=32 many_connections
	always "rstream" mrc1.rx_data_packets=160 unbound 7471 rstream "${stream[@]}"
	in_full "riostream" mrc1.rx_data_packets=160 unbound 7471 riostream "${stream[@]}"
}
