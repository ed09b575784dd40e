# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# Break and mend parts of a wired fabric, and read its counters.

# Set what a target stands for:
#   uppers   the ports to take down to cut it
#   senders  the ports that misbehave when it does
#   members  all the ports that belong to it
select_target() {
	local target=${1-} link plane lower upper port
	[ -n "$target" ] || die "name a target; try 'mrc-fabric help'"
	uppers=() senders=() members=()
	for link in "${links[@]}"; do
		plane=${link%% *} upper=${link##* } lower=${link#* } lower=${lower% *}
		case $target in
		all | "p$plane")
			members+=("$lower" "$upper")
			for port in "$lower" "$upper"; do
				[[ $port != h* ]] || senders+=("$port")
			done
			;;
		"${lower%/*}") senders+=("$lower") members+=("$lower") ;;
		"${upper%/*}") senders+=("$upper") members+=("$upper") ;;
		"${lower%/*}-${upper%/*}" | "${upper%/*}-${lower%/*}")
			senders+=("$lower" "$upper") members+=("$lower" "$upper")
			;;
		*) continue ;;
		esac
		uppers+=("$upper")
	done
	((${#uppers[@]})) || die "the fabric has no '$target'; see 'mrc-fabric links'"
}

select_only_target() {
	(($# < 2)) || die "unexpected argument '$2'"
	select_target "$@"
}

# Each port that has been reshaped has a file here, which names its lowest qdisc.
set_mark() { mark=$state/changed.${1/\//.}; }

# Change a port's queues to the link options in opt.
reshape_port() {
	local node=${1%/*} dev=${1#*/} mark before=$wired_shape shape
	set_mark "$1"
	[ ! -s "$mark" ] || read -r before <"$mark"
	set_shape
	case $before-$shape in
	labq-none | netem-none) add_tc "$node" "qdisc delete dev $dev root" ;;
	labq-netem) add_tc "$node" "qdisc delete dev $dev parent 1: handle 2:" ;;
	esac
	shape_port "$1"
	echo "$shape" >"$mark"

	mark=$state/mtu.${1/\//.}
	[[ ${opt[mtu]} = "$wired_mtu" && ! -s $mark ]] || add_ip "$node" "link set dev $dev mtu ${opt[mtu]}"
	: >"$mark"
	[ "${opt[mtu]}" = "$wired_mtu" ] || echo changed >"$mark"
}

raise_port() {
	local port_setup
	set_port_setup "$1"
	add_ip "${1%/*}" "link set dev ${1#*/} up"$'\n'"$port_setup"
}

# exchange_ports PORT PORT: each veth takes the other's place, name, address and routes.
exchange_ports() {
	local port
	in_node "${1%/*}" /bin/ip -batch - <<-END
	link set dev ${1#*/} down
	link set dev ${1#*/} name swap1
	link set dev swap1 netns ${2%/*}
	END
	in_node "${2%/*}" /bin/ip -batch - <<-END
	link set dev ${2#*/} down
	link set dev ${2#*/} name swap2
	link set dev swap1 name ${2#*/}
	link set dev swap2 netns ${1%/*}
	END
	add_ip "${1%/*}" "link set dev swap2 name ${1#*/}"
	for port; do
		add_ip "${port%/*}" "link set dev ${port#*/} addrgenmode none"
		raise_port "$port"
		shape_port "$port"
	done
	run_batches
}

do_swap() {
	local link ports=()
	(($# == 2)) || die "swap needs two links"
	for link; do
		select_target "$link"
		[[ $link == *-* ]] || die "'$link' is no link; see 'mrc-fabric links'"
		ports+=("${uppers[0]}")
	done
	[ "${ports[0]}" != "${ports[1]}" ] || die "swap needs two different links"
	do_restore "$1"
	do_restore "$2"
	exchange_ports "${ports[@]}"
	echo "${ports[1]}" >"$state/swapped.${ports[0]/\//.}"
	echo "${ports[0]}" >"$state/swapped.${ports[1]/\//.}"
}

do_cut() {
	local port
	select_only_target "$@"
	for port in "${uppers[@]}"; do
		add_ip "${port%/*}" "link set dev ${port#*/} down"
		echo cut >"$state/cut.${port/\//.}"
	done
	run_batches
}

do_degrade() {
	local port
	select_target "$@"
	(($# > 1)) || die "degrade needs a link option, such as --loss 5"
	parse_options set_fault_option "${@:2}"
	for port in "${senders[@]}"; do
		reshape_port "$port"
	done
	run_batches
}

do_blackhole() {
	select_only_target "$@"
	do_degrade "$1" --loss 100
}

do_restore() {
	local port mark other
	select_only_target "$@"
	for port in "${uppers[@]}"; do
		mark=$state/cut.${port/\//.}
		[ ! -s "$mark" ] || raise_port "$port"
		: >"$mark"
	done
	for port in "${members[@]}"; do
		set_mark "$port"
		[ ! -s "$mark" ] || reshape_port "$port"
		: >"$mark"
	done
	run_batches
	for port in "${uppers[@]}"; do
		mark=$state/swapped.${port/\//.}
		[ -s "$mark" ] || continue
		read -r other <"$mark"
		exchange_ports "$port" "$other"
		: >"$mark"
		: >"$state/swapped.${other/\//.}"
	done
}

do_links() {
	local link plane lower upper
	for link in "${links[@]}"; do
		read -r plane lower upper <<<"$link"
		echo "${lower%/*}-${upper%/*} plane $plane"
	done
}

do_spines() {
	local node port packets total leaves=
	if (($#)); then
		[[ $# = 1 && $1 == h* && " ${nodes[*]} " == *" $1 "* ]] ||
			die "the fabric has no host '$*'"
		for port in "${!far[@]}"; do
			[[ $port != "$1"/* ]] || leaves+=" ${far[$port]} "
		done
	fi
	for node in "${nodes[@]}"; do
		[[ $node == p*s* ]] || continue
		total=0
		for port in "${!far[@]}"; do
			[[ $port == "$node"/* && ($# = 0 || $leaves == *" ${far[$port]} "*) ]] || continue
			read -r packets <"$state/sys/$node/class/net/${port#*/}/statistics/rx_packets"
			total=$((total + packets))
		done
		echo "$node $total"
	done
}

# netem's drops include those of the queue below it. sch_labq reports its trims
# as overlimits and its marks as requeues.
do_queues() {
	local port node
	local -A wanted=()
	select_only_target "${@:-all}"
	for port in "${members[@]}"; do
		wanted[${port%/*}]+=" ${port#*/} "
	done
	for node in "${!wanted[@]}"; do
		echo "ports ${wanted[$node]}"
		in_node "$node" /sbin/tc -statistics qdisc show
	done | awk '
		$1 == "ports" { ports = $0 " " }
		$1 == "qdisc" { kind = index(ports, " " $5 " ") ? $2 : "" }
		$1 == "Sent" && kind == "netem" { sent += $4; dropped += $7 }
		$1 == "Sent" && kind ~ /^labq/ { overflowed += $7; trimmed += $9; marked += $11 }
		END { printf "sent %d\nlost %d\noverflowed %d\ntrimmed %d\nmarked %d\n",
			sent, dropped - overflowed, overflowed, trimmed, marked }'
}
