# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the shell selftests share. A test sources this, calls `check` for each
# case, and ends with `finish`.

set -u -o pipefail

if [ ! -e /run/mrc-lab/env ]; then
	echo "Bail out! Run this in the lab: tools/lab/mrc-lab run -- $0"
	exit 1
fi
# shellcheck source=/dev/null
. /run/mrc-lab/env

cases=0
failures=0
scratch=$(mktemp -d)
# Seconds. Only a test that is about to fail waits this long.
deadline=120

# check NAME COMMAND...
# COMMAND runs in a subshell under `set -e`. Its output is shown if it fails.
check() {
	local name=$1 start=$SECONDS status line
	shift
	: >"$scratch/notes"
	(
		set -e
		shopt -s inherit_errexit
		# shellcheck disable=SC2046 # a list of numbers
		trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
		"$@"
	) &>"$scratch/output"
	status=$?
	cases=$((cases + 1))
	if ((status)); then
		failures=$((failures + 1))
		sed 's/^/# /' "$scratch/output"
		echo -n "not "
	fi
	echo "ok $cases - $name"
	while read -r line; do echo "#   $line"; done <"$scratch/notes"
	((SECONDS - start < 5)) || echo "#   took $((SECONDS - start)) s"
}

finish() {
	echo "1..$cases"
	rm -r "$scratch"
	((failures == 0))
}

fail() {
	echo "$*" >&2
	return 1
}

# A line that is shown even if the case passes.
note() { echo "$*" >>"$scratch/notes"; }

# assert ARITHMETIC [WHAT IT MEANS]
assert() { (($1)) || fail "not true: $1${2:+ ($2)}"; }

# assert_match TEXT REGEX
assert_match() { [[ $1 =~ $2 ]] || fail "no match for '$2' in:"$'\n'"$1"; }

# Poll a command until it succeeds.
wait_until() {
	local end=$((SECONDS + deadline))
	until "$@"; do
		((SECONDS < end)) || fail "gave up waiting for: $*" || return
		sleep 0.1
	done
}

is_debug_kernel() { [ "$MRC_LAB_KERNEL" = debug ]; }

# by_kernel STOCK_VALUE DEBUG_VALUE
by_kernel() { if is_debug_kernel; then echo "$2"; else echo "$1"; fi; }

# on_host N COMMAND...
on_host() { ip netns exec "h$1" "${@:2}"; }

# Replace the fabric. A test that calls this has the line "# lab: own-fabric".
wire() {
	if ! mrc-fabric wire "$@"; then
		echo "Bail out! Could not wire: $*"
		exit 1
	fi
	# shellcheck source=/dev/null
	. /run/mrc-lab/env
}

# Read every counter of every device: now[mrc0.tx_packets] is its value, and
# grown[mrc0.tx_packets] its growth since mark_counters.
declare -A now=() marked=() grown=()
read_counters() {
	local folder file device value
	for folder in /sys/class/infiniband/mrc*/ports/1/hw_counters; do
		device=${folder#/sys/class/infiniband/}
		device=${device%%/*}
		echo 0 >"$folder/lifespan"
		for file in "$folder"/${1:-*}; do
			read -r value <"$file"
			now[$device.${file##*/}]=$value
			# shellcheck disable=SC2034 # for the tests
			grown[$device.${file##*/}]=$((value - ${marked[$device.${file##*/}]-0}))
		done
	done
}

mark_counters() {
	local key
	read_counters "$@"
	for key in "${!now[@]}"; do
		marked[$key]=${now[$key]}
	done
}

# has_grown DEVICE.COUNTER [AT_LEAST]
has_grown() {
	read_counters "${1#*.}"
	((${grown[$1]} >= ${2:-1}))
}

assert_grown() { has_grown "$@" || fail "$1 grew by ${grown[$1]}, not by ${2:-1} or more"; }

# read_table ARRAY COMMAND...: enter each line "KEY VALUE" that COMMAND prints.
read_table() {
	local -n table=$1
	local text key value
	text=$("${@:2}")
	while read -r key value; do
		# shellcheck disable=SC2034,SC2004 # the caller's associative array
		table[$key]=$value
	done <<<"$text"
}

# shellcheck disable=SC2034 # for the tests
declare -A queues=()
read_queues() { read_table queues mrc-fabric queues "$@"; }
