#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# The lab itself, without the driver: every other result rests on its links
# doing what was asked. Load can only make a link slower, so rates and delays
# are checked from one side; `make bench` measures them.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

reaches() { on_host 0 /run/mrc-lab/busybox ping -q -c 1 -W "${1:-$deadline}" "$MRC_ADDR_1"; }
unreachable() { ! reaches 1 || fail "h1 answered"; }

# burst DSCP:COUNT...: send 4 KiB datagrams from h0 to h1 and describe what arrives.
burst() {
	on_host 1 /usr/bin/python3 -I -S "$(dirname "$0")/burst.py" "$MRC_ADDR_1" "$@" \
		>"$scratch/arrivals"
	cat "$scratch/arrivals"
}

arrivals() { grep -cE "$1" "$scratch/arrivals" || true; }

finds_its_neighbours() {
	reaches
	assert_match "$(ip -n p1l0 neigh show dev p1s0)" 'lladdr .* (REACHABLE|STALE|DELAY|PROBE)'
	assert "$(ip -all netns exec ip neigh show nud permanent | grep -c lladdr) == 0"
}

swapped_cables_return() {
	mrc-fabric swap h0-p1l0 h1-p1l1
	assert_match "$(ip -n h0 link show dev p1)" 'link-netns p1l1'
	unreachable
	mrc-fabric restore h1
	assert_match "$(tc -n p1l0 qdisc show dev h0)" labq_trim_last
	wait_until reaches 1
}

full_queue_trims() {
	mrc-fabric degrade p1l1 --rate 1mbit
	burst 26:40 48:1
	read_queues p1l1
	local whole
	whole=$(arrivals 'dscp 26 .* frame 41.. ip 41.. udp 4104 valid')
	assert "queues[trimmed] > 0 && $whole > 10 && whole + queues[trimmed] == 40"
	assert "$(arrivals 'dscp 50 .* frame 256 ip 242 udp 4104 valid') == queues[trimmed]"
	assert "queues[marked] > 0 && $(arrivals 'ecn 3') == queues[marked]"
	assert_match "$(tail -n 1 "$scratch/arrivals")" 'dscp 26 ecn 2' # control overtook it
	assert "$(awk 'END { print $2 }' "$scratch/arrivals") >= (whole - 3) * 33" "1 Mb/s"
	mrc-fabric restore p1l1
}

only_trimmable_packets_are_trimmed() {
	mrc-fabric degrade p1l0 --rate 1mbit
	burst 0:90 27:1
	read_queues p1l0
	assert "queues[overflowed] > 0 && $(arrivals 'dscp 0 ') + queues[overflowed] == 90"
	assert "$(arrivals 'dscp 0 ') >= 50" "five times the depth"
	assert "$(arrivals 'dscp 49 ') == 1 && queues[trimmed] == 1"
	mrc-fabric restore p1l0
}

delays_add_up() {
	mrc-fabric degrade p1l0-p1s0 --delay 20ms
	mrc-fabric degrade h1 --delay 0.01s
	assert_match "$(reaches)" 'max = ([0-9]+)'
	assert "${BASH_REMATCH[1]} >= 50" "a link both ways, and a host once"
	mrc-fabric restore all
}

qdiscs() { tc -n h0 qdisc show dev p1 | cut -d ' ' -f 2 | xargs; }

shaping_comes_and_goes() {
	mrc-fabric degrade h0 --rate 0 --loss 1
	assert_match "$(qdiscs)" '^netem$'
	mrc-fabric restore h0
	mrc-fabric degrade h0 --rate 0
	assert_match "$(qdiscs)" '^noqueue$'
	mrc-fabric restore h0
	assert_match "$(qdiscs)" '^netem tbf labq_drop$'
}

# fails_and_returns cut|blackhole TARGET
fails_and_returns() {
	mrc-fabric "$@"
	unreachable
	mrc-fabric restore "$2"
	reaches
}

routes_return() {
	ip -n h0 link set dev p1 down
	unreachable
	ip -n h0 link set dev p1 up
	wait_until reaches 1
}

# refuses MESSAGE WORD...
refuses() {
	local output
	! output=$(mrc-fabric "${@:2}" 2>&1) || fail "accepted: ${*:2}"
	assert_match "$output" "$1"
}

bad_input_is_refused() {
	refuses 'ecmp or stev or srv6' wire --mode rip
	refuses 'needs IPv6' wire --mode srv6 --ipv4
	refuses 'need --mode srv6' wire --srh copy
	refuses 'from 1 to 16' wire --planes 17
	refuses 'number and a unit' wire --rate 50
	refuses 'needs --rate' wire --trim
	refuses 'percentage' degrade all --loss 101
	refuses 'needs a --delay' degrade all --jitter 5ms
	refuses 'unknown option' degrade all --planes 2
	refuses "no 'p1s7'" cut p1s7
	refuses "'p1l0' is no link" swap p1l0 h0-p1l0
	echo 'version: 1' >"$scratch/file"
	refuses 'cannot go with --file' wire --file "$scratch/file" --hosts 3
	refuses 'needs "mode"' wire --file "$scratch/file"
	printf '%s\n' 'mode: ecmp' {planes,leaves,spines,hosts-per-leaf}': 1' 'hosts: [a]' >>"$scratch/file"
	refuses 'only the default names' wire --file "$scratch/file"
	reaches
}

home_is_private() { assert_match "$(stat --file-system --format %T "$HOME")" '^tmpfs$'; }

rewires_beside_an_old_host() {
	mrc-fabric wire --fabric pair
	mrc-fabric wire --fabric pair 9</run/netns/h0
	assert_match "$(rdma link show mrc0/1)" 'state ACTIVE'
}

check "programs find no settings of the machine's in their home" home_is_private
for family in "" --ipv4; do
	name=${family:+IPv4}
	name=${name:-IPv6}
	wire --bare --planes 1 --spines 1 --rate 100gbit --queue 10 --trim $family
	check "$name: the switches find their neighbours" finds_its_neighbours
	check "$name: a full queue marks and trims, and control goes first" full_queue_trims
	check "$name: a cut spine returns" fails_and_returns cut p1s0
	check "$name: a host's routes return with its link" routes_return
done
check "only trimmable packets are trimmed" only_trimmable_packets_are_trimmed
check "a port's rate can be lifted and restored" shaping_comes_and_goes
check "delays add up" delays_add_up
check "a black-holed link returns" fails_and_returns blackhole p1l0-p1s0
check "swapped cables return" swapped_cables_return
check "bad input is refused and changes nothing" bad_input_is_refused
check "a fabric is wired while a host of the last one lingers" rewires_beside_an_old_host
finish
