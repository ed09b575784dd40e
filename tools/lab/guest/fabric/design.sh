# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# Fills $generated with the cabling list and the hosts' and switches' files. Those of a Clos are
# what `mrcctl fabric generate` makes of a fabric file.

set_address() {
	if [ -n "${opt[ipv4]}" ]; then
		address=10.1.0.$(($1 + 1))
	else
		printf -v address 'fd00:1::%x' $(($1 + 1))
	fi
}

# set_owner HOST: hosts in the initial namespace put their own names before their netdevs'.
set_owner() {
	owner=
	(($1 >= opt[initial])) || owner=h$1
}

print_hosts() {
	local n plane address owner ports
	echo 'hosts:'
	for ((n = 0; n < opt[hosts]; n++)); do
		set_address $n
		set_owner $n
		ports=
		for ((plane = 1; plane <= opt[planes]; plane++)); do
			ports+="${ports:+, }${owner}p$plane"
		done
		echo "  - {address: \"$address\", leaf: $((n % opt[leaves])), downlink: $n," \
			"netdev: ${owner}ep, ports: [$ports]}"
	done
}

# In hexadecimal a uSID then reads: role, plane (16 is 0), and two digits of number.
print_srv6() {
	local block=fcbb:bb00
	((opt[block] == 32)) || block=fcbb
	printf '%s\n' 'srv6:' "  block: $block::/${opt[block]}" "  behaviour: ${opt[usid]}" \
		"  srh: ${opt[srh]}" "  paths: ${opt[paths]}" \
		'  usids: {leaf: 0x1000, spine: 0x2000, downlink: 0x3000, plane-shift: 8}'
}

print_fabric_file() {
	local key
	echo 'version: 1'
	for key in mode planes leaves spines mtu; do
		echo "$key: ${opt[$key]}"
	done
	printf '%s\n' "hosts-per-leaf: ${opt[hosts]}" 'names: {device: "mrc{n}"}' \
		'ports: {switch: "{peer}"}'
	[ -z "${opt[ipv4]}" ] || echo 'addresses: 10.1.0.0/24'
	[ "${opt[mode]}" != srv6 ] || print_srv6
	print_hosts
}

# A pair has no switch, so no fabric file describes it. Each host is the other's gateway.
write_pair_host() {
	local folder=$generated/hosts/h$1 address owner plane planes='' commands=''
	local link=fe80:: own='/64 nodad' prefix=fd00:1::/64
	[ -z "${opt[ipv4]}" ] || link=169.254.0. own='/32 scope link' prefix=10.1.0.0/24
	set_address "$1"
	set_owner "$1"
	for ((plane = 1; plane <= opt[planes]; plane++)); do
		planes+="{plane: $plane, netdev: ${owner}p$plane}, "
		commands+="link set dev ${owner}p$plane addrgenmode none
link set dev ${owner}p$plane up
address replace $link$((2 - $1))${own/ / dev ${owner}p$plane }
route replace $prefix via $link$((1 + $1)) dev ${owner}p$plane onlink metric $((1000 + plane))
"
	done
	printf '%s\n' 'version: 1' 'devices:' "  - dev: mrc$1" "    netdev: ${owner}ep" \
		'    make-netdev: on' "    planes: [${planes%, }]" >"$folder/mrc.yaml"
	printf '%s\n' "ip -batch - <<'END'" "link add name ${owner}ep mtu ${opt[mtu]} type mrc" \
		"link set dev ${owner}ep addrgenmode none" "link set dev ${owner}ep up" \
		"address replace $address/${prefix#*/} dev ${owner}ep" "${commands}END" >"$folder/setup.sh"
}

write_pair() {
	local plane owner
	"$state/busybox" mkdir -p "$generated"/hosts/h{0,1}
	write_pair_host 0
	write_pair_host 1
	set_owner 0
	{
		echo heading
		for ((plane = 1; plane <= opt[planes]; plane++)); do
			echo "$plane,h0,${owner}p$plane,h1,p$plane"
		done
	} >"$generated/cabling.csv"
}

# Into a folder of its own at first, so that a file that is refused leaves the old fabric whole.
generate_clos() {
	local plane lower lower_port upper _ hosts=0
	if [ -n "${opt[file]}" ]; then
		"$state/busybox" cp "${opt[file]}" "$state/next.yaml" || exit 2
	else
		print_fabric_file >"$state/next.yaml"
	fi
	mrcctl fabric generate "$state/next.yaml" "$state/next" >/dev/null || exit 2
	[ -n "${opt[file]}" ] || return 0

	while IFS=, read -r plane lower lower_port upper _; do
		[ "$plane" != plane ] || continue
		[[ $plane != 1 || $lower != "h$hosts" ]] || hosts=$((hosts + 1))
		opt[planes]=$plane
		[[ $lower-$upper =~ ^(h[0-9]+-p${plane}l|p${plane}l[0-9]+-p${plane}s)[0-9]+$ &&
			-n $lower_port ]] || hosts=-1
		((hosts >= 0)) || break
	done <"$state/next/cabling.csv"
	if ((hosts < 1 || hosts > 64)); then
		"$state/busybox" rm -r "$state/next"
		die "the lab takes up to 64 hosts, and only the default names of hosts and switches"
	fi
	opt[hosts]=$hosts
	[[ $(<"$state/next/hosts/h0/setup.sh") =~ \ mtu\ ([0-9]+) ]] && opt[mtu]=${BASH_REMATCH[1]}
}

write_design() {
	[ "${opt[fabric]}" != clos ] || generate_clos
	[ ! -e "$generated" ] || "$state/busybox" rm -rf "$generated" "$state/fabric.yaml"
	case ${opt[fabric]} in
	pair) write_pair ;;
	clos)
		"$state/busybox" sh -c "cd $state && mv next.yaml fabric.yaml && mv next $generated"
		;;
	esac
}

# set_setup NODE: the path of its script.
set_setup() {
	setup=$generated/switches/$1/setup.sh
	[[ $1 != h* ]] || setup=$generated/hosts/$1/setup.sh
}

# set_port_setup PORT: the commands of that script for the address and the routes of one netdev,
# which Linux forgets when it goes down.
set_port_setup() {
	local line setup
	port_setup=
	set_setup "${1%/*}"
	while read -r line; do
		[[ "$line " != @(address|route)*" dev ${1#*/} "* ]] || port_setup+=$line$'\n'
	done <"$setup"
}
