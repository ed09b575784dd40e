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
# shellcheck disable=SC2034 # for the tests
as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# end_case STATUS LAST_COMMAND
end_case() {
	(($1 == 0)) || echo "status $1 from '$2' in: ${FUNCNAME[*]:1}"
	# shellcheck disable=SC2046 # a list of numbers
	kill $(jobs -p) 2>/dev/null || true
}

# check NAME COMMAND...
# COMMAND runs in a subshell under `set -e`. Its output is shown if it fails.
check() {
	local name=$1 start=$SECONDS status line
	shift
	: >"$scratch/notes"
	(
		set -e
		shopt -s inherit_errexit
		trap 'end_case $? "$BASH_COMMAND"' EXIT
		"$@"
	) &>"$scratch/output"
	status=$?
	cases=$((cases + 1))
	if ((status)); then
		failures=$((failures + 1))
		sed 's/^/# /' "$scratch/output"
		# A failure must not spread to the cases that follow.
		[ "$MRC_HOSTS" = 0 ] || mrc-fabric restore all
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

# sleep(1) without a process, which costs more than the pause under emulation.
mkfifo "$scratch/silence"
pause() { read -r -t "$1" <>"$scratch/silence" || true; }

# Poll a command until it succeeds.
wait_until() {
	local end=$((SECONDS + deadline))
	until "$@"; do
		((SECONDS < end)) || fail "gave up waiting for: $*" || return
		pause 0.05
	done
}

# end_process PID: of a job that may have ended by itself.
end_process() {
	kill "$1" 2>/dev/null || true
	wait "$1" || true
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

# gateway_of HOST PLANE: its leaf's address on that link.
gateway_of() {
	[[ $(<"/run/mrc-lab/generated/hosts/h$1/setup.sh") =~ via\ ([^ ]+)\ dev\ p$2\  ]] &&
		echo "${BASH_REMATCH[1]}"
}

ensure_fabric() { [ "$MRC_FABRIC" = "$*" ] || wire "$@"; }

# Read the counters that match a pattern, or all, of every device:
# now[mrc0.tx_packets] is a value, and grown[mrc0.tx_packets] its growth since mark_counters.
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
		# shellcheck disable=SC2053 # a pattern
		[[ ${key#*.} != ${1:-*} ]] || marked[$key]=${now[$key]}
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

# use_address N ADDRESS: make start_transfer use the GID that holds ADDRESS.
use_address() {
	local pattern="GID\[ *([0-9]+)\]:\s+(::ffff:)?$2,"
	[[ $(ibv_devinfo -v -d "mrc$1") =~ $pattern ]] && export "MRC_GID_$1=${BASH_REMATCH[1]}"
}

# rxe works only in the initial namespace, so both ends of this link are there.
# link_to_self KIND...: eth2 and eth3, each with a device of every kind, such as rxe2.
link_to_self() {
	local n kind
	modprobe rdma_rxe
	ip link add name eth2 mtu 4200 type veth peer name eth3 mtu 4200
	for n in 2 3; do
		echo 1 >/proc/sys/net/ipv4/conf/eth$n/accept_local
		echo 1 >/proc/sys/net/ipv6/conf/eth$n/disable_ipv6
		ip address add 10.3.0.$n/24 dev eth$n
		ip link set dev eth$n up
		for kind; do
			rdma link add "$kind$n" type "$kind" netdev eth$n
			wait_until grep -q :ffff: "/sys/class/infiniband/$kind$n/ports/1/gids/1"
		done
	done
}

# rxe holds the UDP port for as long as it is loaded.
unlink_from_self() {
	ip link delete dev eth2
	rmmod rdma_rxe
}

# start_transfer FROM TO CLIENT_OPTION...
# Start a verified transfer between two hosts, in the background.
transfer_pids=()
transfer_clients=()
start_transfer() {
	local from=$1 to=$2 port=$((19000 + ${#transfer_clients[@]}))
	local from_gid=MRC_GID_$from to_gid=MRC_GID_$to server=MRC_MGMT_$to
	local limit=(timeout --foreground --signal KILL $((deadline * 5)))
	shift 2
	"${limit[@]}" ip netns exec "h$to" mrcperf server -d "mrc$to" -x "${!to_gid}" -p $port -q &
	transfer_pids+=("$!")
	"${limit[@]}" ip netns exec "h$from" mrcperf client "${!server}" -d "mrc$from" \
		-x "${!from_gid}" -p $port -q "$@" &
	transfer_pids+=("$!")
	transfer_clients+=("$!")
}

# Fails unless both ends of every transfer found every byte and completion right.
wait_for_transfers() {
	local pid status=0
	for pid in "${transfer_pids[@]}"; do
		wait "$pid" || status=$?
	done
	transfer_pids=() transfer_clients=()
	return $status
}

transfer() {
	start_transfer 0 1 "$@"
	wait_for_transfers
}

# start_stream FROM TO CLIENT_OPTION...: a transfer that runs until stop_streams.
start_stream() {
	mark_counters '[rt]x_data_packets'
	start_transfer "$@" --size 256K --depth 4 --seconds $((deadline * 5))
	# The receiver's count alone could be another stream's doing.
	wait_until has_grown "mrc$1.tx_data_packets" 64
	wait_until has_grown "mrc$2.rx_data_packets" 64
}

stop_streams() {
	kill "${transfer_clients[@]}"
	wait_for_transfers
}

# delivers HOST PACKETS: wait until this many more packets have arrived.
delivers() {
	mark_counters rx_data_packets
	wait_until has_grown "mrc$1.rx_data_packets" "$2"
}

# Set spine_packets[SPINE] to what h0's leaf has sent to it since the last call.
declare -A spine_packets=() spine_totals=()
# So many of those may be the leaf's own, for neighbour discovery.
# shellcheck disable=SC2034 # for the tests
chatter=8
count_spines() {
	local spine
	local -A totals=()
	read_table totals mrc-fabric spines h0
	for spine in "${!totals[@]}"; do
		# shellcheck disable=SC2034 # for the tests
		spine_packets[$spine]=$((${totals[$spine]} - ${spine_totals[$spine]-0}))
		spine_totals[$spine]=${totals[$spine]}
	done
}

# is_listening PID PORT
is_listening() {
	local port tables
	printf -v port %04X "$2"
	tables=$(<"/proc/$1/net/tcp")$(<"/proc/$1/net/tcp6")
	[[ $tables == *":$port "*":0000 0A "* ]]
}

# perftest PROGRAM OPTION...: run it between h0 and h1, and print what the client says.
perftest() {
	local server status=0
	ip netns exec h1 "$@" -F -d mrc1 -x "$MRC_GID_1" >&2 &
	server=$!
	wait_until is_listening $server 18515
	timeout $deadline ip netns exec h0 "$@" -F -d mrc0 -x "$MRC_GID_0" "$MRC_MGMT_1" || status=$?
	((status == 0)) || kill $server
	wait $server && return $status
}

# Gives bare h0 and h1 a link with addresses of both families, and a device on each end of it.
join_by_one_nic() {
	local n
	ip link add name eth0 netns h0 type veth peer name eth0 netns h1
	for n in 0 1; do
		ip -n h$n -batch - <<-END
		address add 10.2.0.$((n + 1))/24 dev eth0
		address add fd00:2::$((n + 1))/64 dev eth0 nodad
		link set dev eth0 up
		END
		on_host $n rdma link add mrc$n type mrc netdev eth0
	done
}
