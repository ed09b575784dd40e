# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# Batches of commands for each node, and the queues of a port.
#
# A node is a namespace, and a port is NODE/NETDEV. What a port sends passes
#   netem (loss, delay) -> tbf (rate) -> sch_labq (priority, ECN, trimming)
# of which an unshaped port has none, and one without a rate only the first.

declare -A ip_batch=() tc_batch=() script=()

add_ip() { ip_batch[$1]+=$2$'\n'; }
add_tc() { tc_batch[$1]+=$2$'\n'; }
add_script() { script[$1]+=$2$'\n'; }

# Unlike `ip netns exec`, this mounts nothing.
in_node() {
	"$state/busybox" nsenter -F -n"/run/netns/$1" "${@:2}"
}

run_node() {
	local node=$1
	[ -z "${ip_batch[$node]-}" ] || in_node "$node" /bin/ip -batch - <<<"${ip_batch[$node]}"
	[ -z "${tc_batch[$node]-}" ] || in_node "$node" /sbin/tc -batch - <<<"${tc_batch[$node]}"
	[ -z "${script[$node]-}" ] || in_node "$node" /bin/sh -ec "${script[$node]}"
}

run_batches() {
	local node job failed=
	local -A jobs=()
	for node in "${!ip_batch[@]}" "${!tc_batch[@]}" "${!script[@]}"; do
		[[ -v jobs[$node] ]] && continue
		run_node "$node" &
		jobs[$node]=$!
	done
	for node in "${!jobs[@]}"; do
		job=${jobs[$node]}
		wait "$job" || failed+=" $node"
	done
	ip_batch=() tc_batch=() script=()
	[ -z "$failed" ] || die "could not configure$failed"
}

# Set shape to the lowest qdisc that the link options in opt call for.
set_shape() {
	shape=none
	[ "${opt[delay]}${opt[loss]}${opt[duplicate]}${opt[corrupt]}" = 0000 ] || shape=netem
	[ "${opt[rate]}" = 0 ] || shape=labq
}

# One plane's bandwidth-delay product in packets, unless --queue says otherwise.
set_queue_depth() {
	local hops=4
	[ "${opt[fabric]}" = clos ] || hops=1
	depth=$((opt[rate] * 2 * hops * opt[delay] / 8000000 / opt[mtu] + 2 * hops))
	depth=$((opt[queue] ? opt[queue] : depth < 16 ? 16 : depth > max_queue ? max_queue : depth))
}

# Give a port the link options in opt. Packets that it already holds stay.
shape_port() {
	local node=${1%/*} dev=${1#*/} queue=labq_drop depth shape
	set_shape
	[ "$shape" != none ] || return 0
	add_tc "$node" "qdisc replace dev $dev root handle 1: netem limit 100000 \
		delay ${opt[delay]}us ${opt[jitter]}us loss ${opt[loss]}% \
		duplicate ${opt[duplicate]}% corrupt ${opt[corrupt]}%"
	[ "$shape" = labq ] || return 0

	if [[ -n ${opt[trim]} && $node != h* ]]; then
		[[ ${far[$1]} == h* ]] && queue=labq_trim_last || queue=labq_trim
	fi
	set_queue_depth
	add_ip "$node" "link set dev $dev txqueuelen $depth"
	# The burst makes up for a timer that fires late, as an emulated one does.
	add_tc "$node" "qdisc replace dev $dev parent 1: handle 2: tbf rate ${opt[rate]}bit \
		burst $((2 * (opt[mtu] + 14) + opt[rate] / 8000)) limit 1"
	add_tc "$node" "qdisc replace dev $dev parent 2: handle 3: $queue"
}
