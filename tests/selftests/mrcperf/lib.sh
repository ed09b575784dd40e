# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Runs several mrcperf processes, and keeps each one's output and status.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

pids=() statuses=()

# start NUMBER COMMAND OPTION...: on host NUMBER modulo the number of hosts.
start() {
	ip netns exec "h$(($1 % MRC_HOSTS))" mrcperf "${@:2}" -q -d "mrc$(($1 % MRC_HOSTS))" \
		>"$scratch/out$1" 2>"$scratch/err$1" &
	pids[$1]=$!
}

# start_rank RANK RANKS COMMAND OPTION...
start_rank() { start "$1" "${@:3}" "$MRC_MGMT_0" --rank "$1" --ranks "$2"; }

# start_ranks RANKS COMMAND OPTION...
start_ranks() {
	local rank
	for ((rank = 0; rank < $1; rank++)); do
		start_rank $rank "$@"
	done
}

# expect_exits STATUS [REGEX]: of every process that was started. REGEX is for its errors.
expect_exits() {
	local number
	for number in "${!pids[@]}"; do
		statuses[number]=0
		wait "${pids[number]}" || statuses[number]=$?
	done
	for number in "${!pids[@]}"; do
		assert "${statuses[number]} == $1" "process $number said: $(<"$scratch/err$number")"
		assert_match "$(<"$scratch/err$number")" "${2-^$}"
	done
	pids=()
}

# expect_json NUMBER FILTER: FILTER is true of what that process printed.
expect_json() {
	jq -en "def near(\$other): (. / \$other - 1 | fabs) < 1e-9; input | $2" "$scratch/out$1" ||
		fail "not true: $2"$'\n'"of: $(<"$scratch/out$1")"
}

# sweep COMMAND OPTION...
sweep() {
	start 1 server --json
	start 0 "$@" "$MRC_MGMT_1"
	expect_exits 0
}

# mistake ERROR OPTION...
mistake() {
	start 0 "${@:2}" h
	expect_exits 2 "$1"
}
