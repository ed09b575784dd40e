# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The options of a fabric. Parsed rates are in bit/s and times in microseconds.

declare -A opt=(
	[fabric]=clos [planes]=2 [hosts]=2 [leaves]=2 [spines]=2 [mode]=ecmp [mtu]=0
	[usid]='' [block]='' [srh]='' [paths]='' [file]=''
	[ipv4]='' [bare]='' [trim]='' [queue]=0 [initial]=0
	[rate]=0 [delay]=0 [jitter]=0 [loss]=0 [duplicate]=0 [corrupt]=0
)
# The longest txqueuelen that Linux takes.
max_queue=32767

describe_options() {
	cat <<-END
	fabric options:
	  --fabric none|pair|clos  pair joins two hosts by one link per plane (clos)
	  --file FILE              a clos from this fabric file, in place of the next five lines
	  --planes N, --hosts N    hosts go to the leaves in turn (2 and 2)
	  --leaves N, --spines N   in each plane (2 and 2)
	  --mode ecmp|stev|srv6    how a packet finds its spine (ecmp)
	  --ipv4                   in place of IPv6
	  --mtu BYTES              of every link (4200, and 4264 with SRv6)
	  --bare                   make no RDMA device
	  --initial N              the first N hosts are in the initial namespace, as NVMe needs (0)
	  --queue PACKETS          depth of a queue that has a rate (one bandwidth-delay product)
	  --trim                   a full switch queue trims, in place of dropping

	with --mode srv6:
	  --usid un|ua             a uSID names a switch, or a link (un)
	  --block 32|16            bits before the uSIDs: F3216 or F1616 (32)
	  --srh none|copy|extend   an SRH repeats the path, or holds its end (none)
	  --paths template|list    the hosts compute their paths, or list them (template)

	link options, for each direction of each link:
	  --rate RATE              such as 50mbit; brings ECN marking and a priority queue
	  --delay TIME             such as 250us or 2ms
	  --jitter TIME            varies the delay by up to this much, which reorders packets
	  --loss PERCENT, --duplicate PERCENT, --corrupt PERCENT
	END
}

# set_count NAME VALUE LEAST MOST
set_count() {
	if ! [[ $2 =~ ^[0-9]{1,9}$ ]] || ((10#$2 < $3 || 10#$2 > $4)); then
		die "--$1 takes a whole number from $3 to $4, not '$2'"
	fi
	opt[$1]=$((10#$2))
}

# set_quantity NAME VALUE EXAMPLE UNIT=FACTOR...
set_quantity() {
	local name=$1 value=$2 example=$3 unit thousandths
	shift 3
	if [ "$value" = 0 ]; then
		opt[$name]=0
		return
	fi
	if [[ ${value,,} =~ ^([0-9]{1,6})(\.([0-9]{1,3}))?([a-z]+)$ ]]; then
		thousandths=${BASH_REMATCH[3]}000
		thousandths=$((10#${BASH_REMATCH[1]}${thousandths:0:3}))
		for unit; do
			[ "${unit%=*}" = "${BASH_REMATCH[4]}" ] || continue
			opt[$name]=$((thousandths * ${unit#*=} / 1000))
			return
		done
	fi
	die "--$name takes a number and a unit (${*%=*}), such as $example, not '$value'"
}

# set_choice NAME VALUE CHOICES
set_choice() {
	[[ $2 =~ ^($3)$ ]] || die "--$1 takes ${3//|/ or }, not '$2'"
	opt[$1]=$2
}

set_link_option() {
	case $1 in
	rate) set_quantity "$1" "$2" 50mbit kbit=1000 mbit=1000000 gbit=1000000000 ;;
	delay | jitter) set_quantity "$1" "$2" 2ms us=1 ms=1000 s=1000000 ;;
	loss | duplicate | corrupt)
		[[ $2 =~ ^(100|[0-9]{1,2}(\.[0-9]+)?)%?$ ]] ||
			die "--$1 takes a percentage from 0 to 100, not '$2'"
		opt[$1]=${2%\%}
		;;
	*) die "unknown option '--$1'" ;;
	esac
}

set_fault_option() {
	if [ "$1" = mtu ]; then set_count "$@" 1280 65535; else set_link_option "$@"; fi
}

set_fabric_option() {
	[[ $1 != @(fabric|planes|hosts|leaves|spines|mode|ipv4|mtu|initial|usid|block|srh|paths) ]] ||
		shaping_option=$1
	case $1 in
	file)
		[ -r "$2" ] || die "--file cannot read '$2'"
		opt[file]=$2
		;;
	fabric) set_choice "$@" 'none|pair|clos' ;;
	mode) set_choice "$@" 'ecmp|stev|srv6' ;;
	usid) set_choice "$@" 'un|ua' ;;
	block) set_choice "$@" '32|16' ;;
	srh) set_choice "$@" 'none|copy|extend' ;;
	paths) set_choice "$@" 'template|list' ;;
	planes | leaves | spines) set_count "$1" "$2" 1 16 ;;
	hosts) set_count "$1" "$2" 1 64 ;;
	initial) set_count "$1" "$2" 0 64 ;;
	mtu) set_count "$1" "$2" 1280 65535 ;;
	queue) set_count "$1" "$2" 1 $max_queue ;;
	ipv4 | bare | trim) opt[$1]=yes ;;
	*) set_link_option "$@" ;;
	esac
}

# parse_options SETTER WORD...
parse_options() {
	local setter=$1 name
	shift
	while (($#)); do
		name=${1#--}
		case $1 in
		--ipv4 | --bare | --trim) "$setter" "$name" ;;
		--ipv4=* | --bare=* | --trim=*) die "${1%%=*} takes no value" ;;
		--?*=*) "$setter" "${name%%=*}" "${name#*=}" ;;
		--?*)
			[[ -v opt[$name] ]] || die "unknown option '$1'"
			(($# > 1)) || die "$1 needs a value"
			"$setter" "$name" "$2"
			shift
			;;
		*) die "unexpected argument '$1'" ;;
		esac
		shift
	done
	((opt[jitter] <= opt[delay])) || die "--jitter needs a --delay that is at least as long"
}

complete_mode() {
	[[ ${opt[mode]} = ecmp || ${opt[fabric]} = clos ]] ||
		die "--mode ${opt[mode]} needs the switches of a clos"
	if [ "${opt[mode]}" = srv6 ]; then
		[ -z "${opt[ipv4]}" ] || die "--mode srv6 needs IPv6"
		: "${opt[usid]:=un}" "${opt[block]:=32}" "${opt[srh]:=none}" "${opt[paths]:=template}"
		((opt[mtu])) || opt[mtu]=4264
	else
		[ -z "${opt[usid]}${opt[block]}${opt[srh]}${opt[paths]}" ] ||
			die "--usid, --block, --srh and --paths need --mode srv6"
		((opt[mtu])) || opt[mtu]=4200
	fi
}

parse_fabric_options() {
	local shaping_option=
	parse_options set_fabric_option "$@"
	[[ -z ${opt[file]} || -z $shaping_option ]] || die "--$shaping_option cannot go with --file"
	complete_mode
	[[ ${opt[fabric]} != pair || ${opt[hosts]} = 2 ]] || die "a pair has two hosts"
	((opt[initial] <= opt[hosts])) || die "--initial is more than --hosts"
	((opt[initial] < 2)) || [[ -n ${opt[ipv4]} && ${opt[fabric]} = clos ]] ||
		die "hosts that share a namespace need --ipv4, and the switches of a clos"
	[[ -z ${opt[trim]} || ${opt[fabric]} = clos ]] || die "--trim needs the switches of a clos"
	[[ -z ${opt[trim]} || ${opt[rate]} != 0 ]] || die "--trim needs --rate, or no queue fills"
}
