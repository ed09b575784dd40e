# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Runs others' programs between h0, the client, and h1. Each family's file has a function
# FAMILY_cases. Its `always` cases are part of `make test`, and its `in_full` ones are not.

programs=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tests/selftests/lib.sh
. "$programs/../lib.sh"

# shellcheck source=tests/selftests/programs/verbs.sh
. "$programs/verbs.sh"
# shellcheck source=tests/selftests/programs/rdma_cm.sh
. "$programs/rdma_cm.sh"
# shellcheck source=tests/selftests/programs/ucx.sh
. "$programs/ucx.sh"
# shellcheck source=tests/selftests/programs/libfabric.sh
. "$programs/libfabric.sh"
# shellcheck source=tests/selftests/programs/mpi.sh
. "$programs/mpi.sh"
full=
# It stands before the name of each case.
label=

# Each path has four links, so it loses about 1%.
wire_lossy() {
	wire --loss 0.25 --delay 200us --jitter 150us "$@"
	[[ $MRC_ADDR_0 == *:* ]] && label=IPv6 || label=IPv4
}

is_ipv4() { [[ $MRC_ADDR_0 != *:* ]]; }

# start_on HOST COMMAND...: in the background.
start_on() {
	local command=(timeout --kill-after 5 "$deadline" "${@:2}")
	# Without a terminal, Debian 13's ucx_perftest takes itself for an MPI job.
	mrc-ssh "$1" "${command[*]@Q}" </dev/ptmx &
}

run_on() {
	start_on "$@"
	wait $!
}

# listens_by_KIND PID PORT
listens_by_tcp() { is_listening "$@"; }
listens_by_cm() { [[ $(on_host 1 rdma resource show cm_id link mrc1) == *LISTEN*":$2 "* ]]; }

# is_ready PID tcp|cm PORT
is_ready() { "listens_by_$2" "$1" "$3" || ! kill -0 "$1"; }

# start_server tcp|cm PORT COMMAND...: sets server.
start_server() {
	start_on h1 "${@:3}"
	server=$!
	wait_until is_ready "$server" "$1" "$2"
	kill -0 "$server"
}

# serve tcp|cm PORT SERVER_COMMAND... -- CLIENT_COMMAND...: both must succeed.
serve() {
	local server words=()
	while [ "$1" != -- ]; do
		words+=("$1")
		shift
	done
	start_server "${words[@]}"
	run_on h0 "${@:2}"
	wait "$server"
}

# Most of these programs fall back to TCP without a word, so success alone shows nothing.
# carries 'DEVICE.COUNTER=AT_LEAST...' COMMAND...
carries() {
	local claim
	for claim in $1; do
		claim=${claim#*.}
		mark_counters "${claim%=*}"
	done
	"${@:2}"
	for claim in $1; do
		assert_grown "${claim%=*}" "${claim#*=}"
	done
}

# always NAME CLAIMS COMMAND...
always() { check "$label: $1" carries "${@:2}"; }
in_full() { [ -z "$full" ] || always "$@"; }

met_faults() {
	assert_grown mrc0.tx_resent
	assert_grown mrc1.rx_out_of_order
}

check_families() {
	local family
	mark_counters
	for family; do
		"${family}_cases"
	done
	check "$label: packets were lost and reordered on the way" met_faults
}
