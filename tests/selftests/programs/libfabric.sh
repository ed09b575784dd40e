# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# fi_pingpong, which checks its data.

fabric_pingpong() { serve tcp 47592 fi_pingpong -c "$@" -- fi_pingpong -c "$@" "$MRC_MGMT_1"; }

# The client succeeds only once the server has checked everything. See "Traps" in docs/programs.md.
by_rxm() {
	local server
	start_server tcp 47592 fi_pingpong -c "$@"
	run_on h0 fi_pingpong -c "$@" "$MRC_MGMT_1"
	end_process "$server"
}

# libfabric sends datagrams from GID 0, which is link-local, unless it is told another.
by_datagrams() { FI_VERBS_GID_IDX=$MRC_GID_0 fabric_pingpong "$@"; }

libfabric_cases() {
	always "libfabric: the provider of its own choice" mrc1.rx_response_packets=640 \
		by_rxm -e rdm -S 262144
	in_full "libfabric: ofi_rxm, small tagged messages" mrc1.rx_send_packets=10 \
		by_rxm -p 'verbs;ofi_rxm' -e rdm -m tagged -S 64 -I 10
	in_full "libfabric: connected endpoints" mrc1.rx_send_packets=160 \
		fabric_pingpong -p verbs -e msg -S 65536 -I 10
	in_full "libfabric: datagrams" mrc1.rx_datagrams=10 \
		by_datagrams -p verbs -e dgram -S 1024 -I 10
	in_full "libfabric: ofi_rxd" mrc1.rx_datagrams=160 \
		by_datagrams -p 'verbs;ofi_rxd' -e rdm -S 65536 -I 10
}
