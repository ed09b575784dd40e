# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # lib.sh holds the parts together
# Open MPI and MPICH, with a rank on each host. tools/lab/mpi has the program.

# Debian turns UCX and libfabric off, and Open MPI keeps UCX for the devices that it knows.
over_ucx=(--mca pml ucx --mca osc ucx --mca opal_common_ucx_tls any
	--mca opal_common_ucx_devices any)
over_libfabric=(--mca pml cm --mca mtl ofi --mca osc pt2pt)

# UCX 1.18 would add TCP lanes to the ports' IPv4 addresses, which are the same on every host.
open_mpi() { UCX_TLS=^tcp run_on h0 mpirun.openmpi --host h0,h1 "$@"; }
mpich() { run_on h0 mpirun.mpich -hosts h0,h1 "$@"; }

is_exact() { assert_match "$("$@")" '2 ranks: every result was exact'; }

netpipe() {
	local output
	output=$(open_mpi "${over_ucx[@]}" NPopenmpi -i -n 2 -u 262144 -o "$scratch/netpipe" 2>&1)
	assert_match "$output" '196609 bytes[^:]*Integrity check passed'
	[[ $output != *failed* ]] || fail "$output"
}

mpi_cases() {
	local reads='mrc0.rx_response_packets=512 mrc1.rx_response_packets=512'
	always "Open MPI over UCX" "$reads" is_exact open_mpi "${over_ucx[@]}" mpi_exact
	in_full "Open MPI over libfabric" "$reads" \
		is_exact open_mpi "${over_libfabric[@]}" mpi_exact
	in_full "MPICH" "$reads" is_exact mpich mpich_exact
	in_full "NetPIPE's check of integrity" mrc1.rx_bytes=1000000 netpipe
}
