#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# Fabrics that are set up from a fabric file's output alone, with its default names, addresses and
# uSIDs; and the faults that `mrcctl map` then finds under an all-reduce.

# shellcheck source=tests/selftests/mrcperf/lib.sh
. "$(dirname "$0")/mrcperf/lib.sh"

file=$scratch/fabric.yaml

# wire_file MODE [LINE] [LINK_OPTION...]: eight hosts. h0 and h1 are on leaf 0, h6 and h7 on leaf 3.
wire_file() {
	printf '%s\n' 'version: 1' "mode: $1" 'planes: 2' 'leaves: 4' 'spines: 2' \
		'hosts-per-leaf: 2' "${2-}" >"$file"
	wire --file "$file" "${@:3}"
}

carries_traffic() {
	local spine
	count_spines
	start_transfer 0 7 --size 1,4097,256K --count 4
	start_transfer 1 0 --size 64K --count 2
	wait_for_transfers
	count_spines
	for spine in p{1,2}s{0,1}; do
		assert "spine_packets[$spine] > 20" "$spine carried data"
	done
	assert_match "$(mrcctl dev show mrc0)" ' mtu 4096 '
}

# Set faults to the lines of map that name one, and check its exit status.
run_map() {
	local output status=0
	output=$(mrcctl map mrc0 fabric "$file" "$@") || status=$?
	echo "$output"
	faults=$(grep ^dev <<<"$output" || true)
	summary=${output##*$'\n'}
	assert "status == (${#faults} > 0)"
}

names_nothing() {
	run_map count 20
	assert_match "$faults$summary" "^$1 ok, 0 faulty, 0 hidden by those\$"
}

# names 'FAULT COMMAND' FINDING...: these, and nothing else.
names() {
	local finding expected=
	# shellcheck disable=SC2086 # several words
	mrc-fabric $1
	run_map count "${count-20}"
	mrc-fabric restore all
	note "$faults"
	for finding in "${@:2}"; do
		expected+=$'\n'"dev mrc0 ${finding}[^"$'\n'"]*"
	done
	assert_match $'\n'"$faults" "^$expected\$"
}

# A loop crosses the link twice, so 400 probes lose none once in 10^17 runs.
names_a_lossy_link() {
	count=400 names 'degrade p2l2-p2s0 --loss 5' 'plane 2 link p2s0-p2l2 state lossy loss [1-9][.%]'
}

allreduce_runs() {
	mark_counters rx_data_packets
	wait_until has_grown mrc0.rx_data_packets 20
	wait_until has_grown mrc7.rx_data_packets 20
}

# under_allreduce COMMAND...: whose sums stay exact.
under_allreduce() {
	start_ranks 8 allreduce --json --size 64K --warmup 0 --seconds $((deadline * 2))
	allreduce_runs
	"$@"
	allreduce_runs
	kill -TERM "${pids[0]}"
	expect_exits 0
	expect_json 0 '.ok and .ranks == 8'
}

five_faults() {
	names_nothing 'links: 32'
	names 'blackhole p1l3-h7' 'plane 1 link p1l3-h7 state dead loss 100% .* ends p1l3:swp2,h7:eth1'
	names_a_lossy_link
	names 'degrade p1l2-p1s1 --rate 2mbit' 'plane 1 link p1s1-p1l2 state slow rate [12][.0-9]*mbit'
	names 'degrade p2l0-p2s1 --mtu 1500' 'plane 2 link p2l0-p2s1 state small-mtu mtu 1500'
	names 'swap p1l1-p1s0 p1l1-p1s1' \
		'plane 1 link p1s0-p1l1 state miscabled port p1l1:swp3 leads-to p1s1' \
		'plane 1 link p1s1-p1l1 state miscabled port p1l1:swp4 leads-to p1s0'
}

host_cables_are_traced() {
	names 'swap h0-p1l0 h0-p2l0' \
		'plane 1 link h0-p1l0 state miscabled port h0:eth1 leads-to p2l0:swp1' \
		'plane 2 link h0-p2l0 state miscabled port h0:eth2 leads-to p1l0:swp1'
	names 'swap h4-p2l2 h7-p2l3' \
		'plane 2 link p2l2-h4 state miscabled port p2l2:swp1 leads-to h7:eth2' \
		'plane 2 link p2l3-h7 state miscabled port p2l3:swp2 leads-to h4:eth2'
	names 'swap h5-p1l2 h5-p2l2' \
		'plane 1 link p1l2-h5 state miscabled port p1l2:swp2 leads-to h5' \
		'plane 2 link p2l2-h5 state miscabled port p2l2:swp2 leads-to h5'
}

admits_what_it_cannot_see() {
	local output
	mrc-fabric cut p1l3-p1s0
	output=$(mrcctl map mrc0 count 3)
	mrc-fabric restore all
	assert_match "$output" 'plane 1 link spine:\*-leaf:\* state untested peers fd00:1::/64'
	assert_match "$output" 'plane 2 link leaf:\*-host:\* state untested peers fd00:1::/112,fd00:1::/64'
}

# explains MESSAGE SED_SCRIPT
explains() {
	local output
	! output=$(sed "$2" "$file" | mrcctl map mrc0 fabric - 2>&1) || fail "it worked"
	assert_match "$output" "$1"
}

sees_through_reordering() {
	names 'degrade p1l1-p1s0 --delay 2ms --jitter 2ms --rate 5mbit' 'plane 1 link p1s0-p1l1 state slow'
}

needs_the_right_file() {
	explains 'the fabric has a plane 3, and mrc0 has not' 's/planes: 2/planes: 3/'
	explains 'no host of the fabric has an address of mrc0' '1a addresses: fd00:2::/64'
	explains 'line 4: leaves must be' 's/leaves: 4/leaves: many/'
}

# Half of the paths to a leaf cross the spine, on the way there or back.
names_plane_and_peers() {
	names_nothing 'ways to peers: 14'
	names 'degrade p2s1-p2l3 --loss 100' 'plane 2 peer fd00:1::3:1 host h6 state dead .* paths 16 bad-paths ([1-9]|1[0-5])\b' \
		'plane 2 peer fd00:1::3:2 host h7 state dead'
	count=400 names 'degrade p1l2-p1s0 --loss 5' 'plane 1 peer fd00:1::2:1 host h4 state lossy' \
		'plane 1 peer fd00:1::2:2 host h5 state lossy'
	names 'degrade h2-p1l1 --mtu 2000' 'plane 1 peer fd00:1::1:1 host h2 state small-mtu mtu 2000'
}

names_the_peers_of_qps() {
	local output
	start_stream 0 7
	mrc-fabric cut h7-p2l3
	! output=$(mrcctl map mrc0 count 20) || fail "it found nothing"
	mrc-fabric restore all
	stop_streams
	assert_match "$output" '^dev mrc0 plane 1 peer fd00:1::3:2 state ok .*
dev mrc0 plane 2 peer fd00:1::3:2 state dead .* paths 16 bad-paths 16$'
}

top_shows() { mrcctl -j top mrc0 count 1 interval 300ms | jq -e "$1"; }

# h2 is on leaf 1, so its paths avoid the link.
counters_tell_plane_and_peer() {
	local metrics
	start_stream 0 7
	start_stream 0 2
	mrc-fabric blackhole p2l3-p2s1
	wait_until top_shows '.planes[0].bad_evs == 0 and .planes[1].bad_evs > 0 and
		(.peers | length == 4 and all(.rtt > 0 and .sent_per_second > 0 and .share > 0) and
			(map(select(.bad_evs > 0) | [.peer, .plane]) == [["fd00:1::3:2", 2]]))'
	mrcctl -j peer show mrc0 | jq -e 'map(select(.qps > 0)) | max_by(.resent) |
		.peer == "fd00:1::3:2" and .plane == 2'
	metrics=$(mrcctl stats show mrc0 --prometheus)
	mrc-fabric restore all
	stop_streams
	assert_match "$metrics" 'mrc_plane_resent_total\{dev="mrc0",plane="2"\} [1-9]'
	assert_match "$metrics" 'mrc_plane_rtt_seconds_count\{dev="mrc0",plane="1"\} [1-9]'
	read_counters tx_data_packets
	mrcctl -j plane show mrc0 | jq -e "((map(.sent) | add) / ${now[mrc0.tx_data_packets]} |
		. > 0.95 and . <= 1) and (map(.share) | add - 1 | fabs) < 0.002 and all(.bad_evs == 0)"
}

# refuses MESSAGE FILE FOLDER
refuses() {
	local output
	! output=$(mrcctl fabric generate "$2" "$3" 2>&1) || fail "it worked"
	assert_match "$output" "$1"
}

generate_loses_nothing() {
	local folder=$scratch/small
	mkdir "$folder"
	mount -t tmpfs -o size=64k small "$folder"
	refuses 'cannot write .*No space left' "$file" "$folder"
	refuses 'cannot write .*No space left' "$file" "$folder/new"
	refuses 'the file is empty' /dev/null "$folder/new"
	[ -z "$(ls -A "$folder")" ]
	echo mine >"$folder/notes"
	refuses 'is not an empty folder' "$file" "$folder"
	[ "$(ls -A "$folder")" = notes ]
	umount "$folder"
	assert_match "$("${as_nobody[@]}" mrcctl -j fabric generate - /dev/shm/fabric <"$file")" \
		'^\[\{"hosts":8,"switches":12,"cables":32\}\]$'
	diff -r /dev/shm/fabric /run/mrc-lab/generated
	/usr/bin/python3 -c 'import xml.dom.minidom as d; d.parse("/dev/shm/fabric/fabric.svg")'
	rm -r /dev/shm/fabric
}

# What a script leaves must not change when it is run again.
scripts_can_be_repeated() {
	local node folder before
	for folder in /run/mrc-lab/generated/{hosts/h0,switches/p1l0,switches/p1s0}; do
		node=${folder##*/}
		before=$(list_routes "$node")
		ip netns exec "$node" "$folder/setup.sh"
		diff <(echo "$before") <(list_routes "$node")
	done
}

# As on a switch with a management port and systemd's defaults.
leaves_have_default_routes() {
	local leaf
	for leaf in p{1,2}l{0,3}; do
		ip -n "$leaf" -batch - <<<'link add name oob up type dummy
			route add 0.0.0.0/0 dev oob
			route add ::/0 dev oob'
		ip netns exec "$leaf" sysctl -q net.ipv4.conf.{all,swp3,swp4}.rp_filter=1
		ip netns exec "$leaf" "/run/mrc-lab/generated/switches/$leaf/setup.sh"
	done
	carries_traffic
}

list_routes() {
	ip -n "$1" -batch - <<<$'route show table all\nrule show' | sort
	ip -n "$1" -6 rule show
}

check_mode() {
	check "$1: the least file carries traffic over every spine" carries_traffic
	check "$1: the scripts can be run again" scripts_can_be_repeated
}

wire_file ecmp
check_mode ECMP
check "ECMP: top, JSON and metrics tell which plane and peer suffer" counters_tell_plane_and_peer
check "ECMP: map names the plane and the peers that suffer" names_plane_and_peers
check "ECMP: without the file, it probes the peers of QPs" names_the_peers_of_qps
check "generate needs no privilege, and a failure leaves all as it was" generate_loses_nothing
wire_file stev
check_mode "Structured EV"
check "Structured EV: a leaf may have a default route" leaves_have_default_routes
wire_file stev 'addresses: 10.8.0.0/16'
check_mode "Structured EV on IPv4"
check "IPv4: and rp_filter" leaves_have_default_routes
wire_file srv6 'srv6: {behaviour: uA}'
check_mode "SRv6 with uA"
check "SRv6 with uA: cables that are swapped at a spine are traced" names 'swap p2l0-p2s1 p2l2-p2s1' \
	'plane 2 link p2l0-p2s1 state miscabled port p2s1:swp1 leads-to p2l2' \
	'plane 2 link p2s1-p2l2 state miscabled port p2s1:swp3 leads-to p2l0'
wire_file srv6
check_mode SRv6
check "hosts' cables are traced" host_cables_are_traced
check "a slow link is found though it reorders" sees_through_reordering
check "without the file, map says which links it has not tested" admits_what_it_cannot_see
check "map says why a file is not this fabric's" needs_the_right_file
wire_file srv6 '' --rate 10mbit
check "under an all-reduce, map names each of five faults, and else nothing" under_allreduce five_faults
finish
