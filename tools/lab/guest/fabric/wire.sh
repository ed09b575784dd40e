# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# Build a fabric from namespaces and veth pairs. Plane 1 of the default Clos:
#
#          p1s0     p1s1        a switch names each port after the node
#           |  \   /  |         at its other end
#           |    X    |
#           |  /   \  |
#          p1l0     p1l1
#           |         |
#        h0 p1     h1 p1
#
# A host's links have link-local addresses, and run ARP or ND like any others.
# Between switches a routing protocol would keep the next hops resolved. A made-up
# gateway with a permanent entry stands in for that, and sends nothing.

# Each link is "PLANE LOWER_PORT UPPER_PORT"; a cut takes the upper port down.
links=()
nodes=()
# The commands that give a port its address and routes, which Linux forgets when it goes down.
declare -A port_setup=()
declare -A gateways=()
root_batch=
wirings=0

set_address() {
	if [ -n "${opt[ipv4]}" ]; then
		address=10.1.0.$(($1 + 1))
	else
		printf -v address 'fd00:1::%x' $(($1 + 1))
	fi
}

# set_netdev VARIABLE HOST NAME: hosts in the initial namespace put their own names first.
set_netdev() {
	local owner=
	(($2 >= opt[initial])) || owner=h$2
	printf -v "$1" %s "$owner$3"
}

add_node() {
	nodes+=("$1")
	add_ip "$1" "link set dev lo up"
}

# add_port PORT PEER_MAC [OWN_NUMBER PEER_NUMBER]: the numbers are those of link-local addresses.
add_port() {
	local dev=${1#*/} setup
	add_ip "${1%/*}" "link set dev $dev addrgenmode none"
	gateways[$1]=$link_local${4-3}
	if (($# == 2)); then
		setup="neigh replace ${gateways[$1]} lladdr $2 dev $dev nud permanent"
	elif [ -n "${opt[ipv4]}" ]; then
		setup="address replace $link_local$3/32 dev $dev scope link"
	else
		setup="address replace $link_local$3/64 dev $dev nodad"
	fi
	port_setup[$1]="link set dev $dev up"$'\n'$setup$'\n'
}

# add_link PLANE LOWER_PORT UPPER_PORT
add_link() {
	local mac
	printf -v mac '02:00:00:%02x:%02x' $((${#links[@]} >> 8)) $((${#links[@]} & 255))
	links+=("$*")
	root_batch+="link add name ${2#*/} netns ${2%/*} address $mac:01 mtu ${opt[mtu]} type veth \
		peer name ${3#*/} netns ${3%/*} address $mac:02 mtu ${opt[mtu]}"$'\n'
	if [[ $2 == h* ]]; then
		add_port "$2" "$mac:02" 2 1
		add_port "$3" "$mac:01" 1 2
	else
		add_port "$2" "$mac:02"
		add_port "$3" "$mac:01"
	fi
}

# add_route PORT DESTINATION [ATTRIBUTES]
add_route() {
	port_setup[$1]+="route replace $2 via ${gateways[$1]} dev ${1#*/} onlink ${3-}"$'\n'
}

add_host() {
	local host=h$1 address length=64 mgmt ep
	[ -z "${opt[ipv4]}" ] || length=24
	set_address "$1"
	set_netdev mgmt "$1" mgmt
	set_netdev ep "$1" ep
	add_node "$host"
	(($1 < opt[initial])) || root_batch+="netns set $host $((wirings * 1000 + $1))"$'\n'
	root_batch+="link add link mgmt-net name $mgmt netns $host type macvlan mode bridge"$'\n'
	add_ip "$host" "link set dev $mgmt addrgenmode none
		address add 192.168.77.$(($1 + 1))/24 dev $mgmt scope link
		link set dev $mgmt up
		link add name $ep mtu ${opt[mtu]} type mrc
		link set dev $ep addrgenmode none
		link set dev $ep up
		address add $address/$length dev $ep"
}

add_leaf() {
	local plane=$1 leaf=p$1l$2 spine
	add_node "$leaf"
	for ((spine = 0; spine < opt[spines]; spine++)); do
		add_link "$plane" "$leaf/p${plane}s$spine" "p${plane}s$spine/$leaf"
	done
	"${opt[mode]}_leaf" "$@"
}

# Its sysfs is mounted here, so that reading its counters takes no process.
add_spine() {
	local sys=$state/sys/$1
	add_node "$1"
	add_script "$1" "exec $state/busybox sh -c 'mkdir -p $sys && mount -t sysfs sys $sys'"
}

add_clos_plane() {
	local plane=$1 n leaf dev
	for ((n = 0; n < opt[spines]; n++)); do
		add_spine "p${plane}s$n"
	done
	for ((n = 0; n < opt[leaves]; n++)); do
		add_leaf "$plane" "$n"
	done
	for ((n = 0; n < opt[hosts]; n++)); do
		leaf=p${plane}l$((n % opt[leaves]))
		set_netdev dev "$n" "p$plane"
		add_link "$plane" "h$n/$dev" "$leaf/h$n"
		"${opt[mode]}_host" "$plane" $((n % opt[leaves])) "$n"
	done
}

plan_fabric() {
	# shellcheck disable=SC2034 # for the modes
	local link_local=fe80:: prefix block plane n port node dev metric
	local -A uplink_routes=()
	[ -z "${opt[ipv4]}" ] || link_local=169.254.0.
	set_prefix

	root_batch=$'link add name mgmt-net up type dummy\n'
	for ((n = 0; n < opt[hosts]; n++)); do
		add_host "$n"
	done
	for ((plane = 1; plane <= opt[planes]; plane++)); do
		if [ "${opt[fabric]}" = clos ]; then
			add_clos_plane "$plane"
		else
			set_netdev dev 0 "p$plane"
			add_link "$plane" "h0/$dev" "h1/p$plane"
		fi
		for ((n = 0; n < opt[hosts]; n++)); do
			# The route that comes with ep's address is to be the best; IPv6 gives it 256.
			metric=$((1000 + plane + (n < opt[initial] ? 100 * n : 0)))
			set_netdev dev "$n" "p$plane"
			add_route "h$n/$dev" "$prefix" "metric $metric"
		done
	done
	for port in "${!port_setup[@]}"; do
		add_ip "${port%/*}" "${port_setup[$port]}"
		shape_port "$port"
	done
	for node in "${!uplink_routes[@]}"; do
		add_ip "$node" "${uplink_routes[$node]}"
	done
}

# create_nodes PREFIX IS_SWITCH
# A new namespace inherits these settings, which spares a process in each.
create_nodes() {
	local folder node batch=
	echo 1 >/proc/sys/net/core/devconf_inherit_init_net
	# All namespaces share one neighbour table.
	for folder in /proc/sys/net/ipv{4,6}/neigh/default; do
		echo 16384 >"$folder/gc_thresh3"
		echo 8192 >"$folder/gc_thresh2"
	done
	for folder in /proc/sys/net/ipv{4,6}/conf/{all,default}; do
		echo "$2" >"$folder/forwarding"
		# Linux 6.1 takes only one byte of this, and then refuses the newline.
		echo -n "$2" >"$folder/ignore_routes_with_linkdown"
	done
	# IPv6 forwards by "all" alone. A port's own setting only makes it join the routers' group,
	# and its MLD reports, sent at random times, would show in the links' counters.
	echo 0 >/proc/sys/net/ipv6/conf/default/forwarding
	for node in "${nodes[@]}"; do
		if [[ $node == h* && $1 = h ]] && ((${node#h} < opt[initial])); then
			batch+="netns attach $node 1"$'\n'
		elif [[ $node == "$1"* ]]; then
			batch+="netns add $node"$'\n'
		fi
	done
	[ -z "$batch" ] || ip -batch - <<<"$batch"
}

add_devices() {
	local n ep
	for ((n = 0; n < opt[hosts]; n++)); do
		set_netdev ep "$n" ep
		print_configuration "$n" >"$state/mrc$n.yaml"
		add_script "h$n" "rdma link add mrc$n type mrc netdev $ep
			exec mrcctl apply $state/mrc$n.yaml >/dev/null"
	done
	run_batches
}

# Set gid to the index of a host's address, which ib_core enters in its own time.
find_gid() {
	local wanted value deadline=$((SECONDS + 60))
	printf -v wanted 'fd00:0001:0000:0000:0000:0000:0000:%04x' $(($1 + 1))
	[ -z "${opt[ipv4]}" ] || printf -v wanted '0000:0000:0000:0000:0000:ffff:0a01:%04x' $(($1 + 1))
	while ((SECONDS < deadline)); do
		for gid in 0 1 2 3; do
			read -r value <"/sys/class/infiniband/mrc$1/ports/1/gids/$gid" || continue
			[ "$value" != "$wanted" ] || return 0
		done
		sleep 0.05
	done
	die "the address of h$1 did not become a GID of mrc$1"
}

print_environment() {
	local n address gid
	# shellcheck disable=SC2016 # for the shell that reads this, which may be any POSIX one
	printf '%s\n' 'while [ "${MRC_HOSTS:-0}" -gt 0 ]; do' '	MRC_HOSTS=$((MRC_HOSTS - 1))' \
		'	unset "MRC_ADDR_$MRC_HOSTS" "MRC_GID_$MRC_HOSTS" "MRC_MGMT_$MRC_HOSTS"' 'done'
	echo "export MRC_HOSTS=${opt[hosts]} MRC_PLANES=${opt[planes]} MRC_FABRIC='$*'"
	for ((n = 0; n < opt[hosts]; n++)); do
		set_address "$n"
		echo "export MRC_ADDR_$n=$address MRC_MGMT_$n=192.168.77.$((n + 1))"
		[ -z "${opt[bare]}" ] || continue
		find_gid "$n"
		echo "export MRC_GID_$n=$gid"
	done
}

# Do a network manager's job: give a host's plane its routes again when it comes back up.
watch_planes() {
	local line port pattern='^\[nsid [0-9]+([0-9]{3})\][0-9]+: (p[0-9]+)@[^ ]* <([^>]*)>'
	local -A down=()
	while read -r line; do
		[[ $line =~ $pattern ]] || continue
		port=h$((10#${BASH_REMATCH[1]}))/${BASH_REMATCH[2]}
		if [[ ,${BASH_REMATCH[3]}, != *,UP,* ]]; then
			down[$port]=yes
		elif [[ -v down[$port] && -v port_setup[$port] ]]; then
			unset "down[$port]"
			in_node "${port%/*}" /bin/ip -batch - <<<"${port_setup[$port]#*$'\n'}" || true
		fi
	done < <(echo "$BASHPID" >"$state/watcher" && exec ip -oneline monitor link all-nsid)
}

tear_down() {
	local path pid
	if [ -s "$state/watcher" ]; then
		read -r pid <"$state/watcher"
		kill "$pid" 2>/dev/null || true
		: >"$state/watcher"
	fi
	for path in "$state"/{changed,cut}.*; do
		[ ! -s "$path" ] || : >"$path"
	done
	local -a mounted=("$state"/sys/*/class)
	[ ! -e "${mounted[0]}" ] || "$state/busybox" umount "${mounted[@]%/class}"
	for path in /sys/class/infiniband/mrc*; do
		[ ! -e "$path" ] || echo "link delete ${path##*/}"
	done >"$state/batch"
	[ ! -s "$state/batch" ] || rdma -b "$state/batch"
	{
		for path in /sys/class/net/{h[0-9]*,mgmt-net}; do
			[ ! -e "$path" ] || echo "link delete dev ${path##*/}"
		done
		for path in /run/netns/{h[0-9]*,p[0-9]*[ls][0-9]*}; do
			[ ! -e "$path" ] || echo "netns delete ${path##*/}"
		done
	} >"$state/batch"
	[ ! -s "$state/batch" ] || ip -batch "$state/batch"
}

do_wire() {
	parse_fabric_options "$@"
	tear_down
	if [ "${opt[fabric]}" = none ]; then
		opt[hosts]=0 opt[planes]=0
	else
		# A deleted namespace keeps its id until the kernel frees it, so none is used twice.
		[ ! -s "$state/wirings" ] || read -r wirings <"$state/wirings"
		wirings=$((wirings + 1))
		echo "$wirings" >"$state/wirings"
		plan_fabric
		create_nodes p 1
		create_nodes h 0
		ip -batch - <<<"$root_batch"
		run_batches
		watch_planes </dev/null &>/dev/null &
		[ -n "${opt[bare]}" ] || add_devices
	fi
	set_shape
	# shellcheck disable=SC2034 # for faults.sh
	wired_shape=$shape
	declare -p opt links nodes port_setup wired_shape >"$state/fabric"
	print_environment "$@" >"$state/env"
}
