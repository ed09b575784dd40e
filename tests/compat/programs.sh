#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# usage: programs.sh ipv4|ipv6 [FAMILY...]   every case of tests/selftests/programs
#        programs.sh newest-ucx FOLDER       UCX's cases, on the release in FOLDER
#        programs.sh faults                  MPI on 8 hosts while a spine and a plane fail

# shellcheck source=tests/selftests/programs/lib.sh
. "$(dirname "$0")/../selftests/programs/lib.sh"

families=(verbs rdma_cm ucx libfabric mpi)
full=yes

# uses_ucx_in FOLDER
uses_ucx_in() {
	local info
	info=$(run_on h0 ucx_info -v)
	note "${info%%$'\n'*}"
	assert_match "$info" "$1/.*libucs"
	assert_match "$(LD_TRACE_LOADED_OBJECTS=1 ucx_perftest)" "=> $1/.*libucp"
}

# It brings a libibverbs of its own, which does not read the .driver files in /etc.
newest_ucx() {
	local ipv4
	ucx_is_newest=yes
	export RDMAV_DRIVERS=$LD_LIBRARY_PATH/libmrc PATH=$1/bin:$PATH
	for ipv4 in --ipv4 ''; do
		wire_lossy $ipv4
		check "the hosts' programs are that release's" uses_ucx_in "$1"
		check_families ucx
	done
}

hosts=8
# The least that a rank receives: 32 KiB from each other one, and the sums of 256 KiB.
round_bytes=$((((hosts - 1) * 32 + 256) * 1024))
rounds=$scratch/rounds

has_rounds() { (($(grep -c "exact on $hosts ranks" "$rounds") >= $1)) || ! kill -0 "$job"; }

# The first round to end may have begun before the fault.
goes_on() {
	local host wanted=$(($(wc -l <"$rounds") + 4))
	mark_counters rx_bytes
	wait_until has_rounds $wanted
	kill -0 "$job"
	for ((host = 0; host < hosts; host++)); do
		assert_grown "mrc$host.rx_bytes" $((2 * round_bytes))
	done
}

# spines_carry PATTERN: those that match get packets from h0's leaf, and no others do.
spines_carry() {
	local spine
	count_spines
	goes_on
	count_spines
	for spine in "${!spine_packets[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		if [[ $spine == $1 ]]; then
			assert "${spine_packets[$spine]} > 0" "$spine is in use"
		else
			assert "${spine_packets[$spine]} == 0" "$spine is cut off"
		fi
	done
}

survives_faults() {
	local job host names
	names=$(seq -s , -f h%g 0 $((hosts - 1)))
	mark_counters qp_errors
	deadline=900 start_on h0 mpirun.openmpi --host "$names" "${over_ucx[@]}" \
		mpi_exact --until "$scratch/stop" >"$rounds"
	job=$!
	deadline=400
	spines_carry '*'

	mark_counters tx_resent
	mrc-fabric blackhole p1s0
	goes_on
	read_queues p1s0
	note "the silent spine lost ${queues[lost]} packets"
	assert "queues[lost] > 0" "the spine lost packets"
	for ((host = 0; host < hosts; host++)); do
		assert_grown "mrc$host.tx_resent"
	done

	# One spine of the four is left.
	mrc-fabric cut p2
	spines_carry 'p1*'
	mrc-fabric restore all
	goes_on

	touch "$scratch/stop"
	wait $job
	note "$(tail -n 1 "$rounds")"
	read_counters qp_errors
	for ((host = 0; host < hosts; host++)); do
		assert "${grown[mrc$host.qp_errors]} == 0" "no QP of h$host failed"
	done
}

case $1 in
ipv4 | ipv6)
	if [ "$1" = ipv4 ]; then wire_lossy --ipv4; else wire_lossy; fi
	(($# == 1)) || families=("${@:2}")
	check_families "${families[@]}"
	;;
newest-ucx) newest_ucx "$2" ;;
faults)
	wire --hosts $hosts --ipv4
	check "Open MPI on $hosts hosts is exact while a spine goes silent and a plane is cut" \
		survives_faults
	;;
esac
finish
