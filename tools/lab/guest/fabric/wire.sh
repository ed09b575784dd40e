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
# This makes the nodes and the cables. Each node is then set up by its generated script.

# Each link is "PLANE LOWER_PORT UPPER_PORT"; a cut takes the upper port down.
links=()
nodes=()
# For each port, the node at its other end.
declare -A far=()
root_batch=
wirings=0

add_host() {
	local owner setup text
	set_owner "${1#h}"
	set_setup "$1"
	[ -n "$owner" ] || root_batch+="netns set $1 $((wirings * 1000 + ${1#h}))"$'\n'
	root_batch+="link add link mgmt-net name ${owner}mgmt netns $1 type macvlan mode bridge"$'\n'
	add_ip "$1" "link set dev ${owner}mgmt addrgenmode none
		address add 192.168.77.$((${1#h} + 1))/24 dev ${owner}mgmt scope link
		link set dev ${owner}mgmt up"
	if [ -z "$owner" ]; then
		add_script "$1" ". $setup"
	else
		# Routes that share a namespace need different metrics.
		read -r -d '' text <"$setup" || true
		add_script "$1" "${text//metric 10/metric 1${1#h}}"
	fi
}

add_switch() {
	local setup sys=$state/sys/$1 seed=/proc/sys/net/ipv4/fib_multipath_hash_seed
	set_setup "$1"
	add_script "$1" ". $setup"
	if [[ $1 =~ ^p([0-9]+)l([0-9]+) ]]; then
		# So that runs can be repeated. Linux 6.1 has no seed to set.
		add_script "$1" \
			"[ ! -e $seed ] || echo $((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] + 1)) >$seed"
	else
		# Its sysfs is mounted here, so that reading its counters takes no process.
		add_script "$1" "exec $state/busybox sh -c 'mkdir -p $sys && mount -t sysfs sys $sys'"
	fi
}

add_port() {
	local node=${1%/*}
	far[$1]=${2%/*}
	shape_port "$1"
	[[ " ${nodes[*]} " != *" $node "* ]] || return 0
	nodes+=("$node")
	add_ip "$node" "link set dev lo up"
	if [[ $node == h* ]]; then add_host "$node"; else add_switch "$node"; fi
}

# add_link PLANE LOWER_PORT UPPER_PORT
add_link() {
	local mac
	printf -v mac '02:00:00:%02x:%02x' $((${#links[@]} >> 8)) $((${#links[@]} & 255))
	links+=("$*")
	add_port "$3" "$2"
	add_port "$2" "$3"
	root_batch+="link add name ${2#*/} netns ${2%/*} address $mac:01 mtu ${opt[mtu]} type veth \
		peer name ${3#*/} netns ${3%/*} address $mac:02 mtu ${opt[mtu]}"$'\n'
}

plan_fabric() {
	local plane lower lower_port upper upper_port _
	root_batch=$'link add name mgmt-net up type dummy\n'
	{
		read -r _
		while IFS=, read -r plane lower lower_port upper upper_port _; do
			add_link "$plane" "$lower/$lower_port" "$upper/$upper_port"
		done
	} <"$generated/cabling.csv"
}

create_nodes() {
	local folder node batch=
	# All namespaces share one neighbour table.
	for folder in /proc/sys/net/ipv{4,6}/neigh/default; do
		echo 16384 >"$folder/gc_thresh3"
		echo 8192 >"$folder/gc_thresh2"
	done
	for node in "${nodes[@]}"; do
		if [[ $node == h* ]] && ((${node#h} < opt[initial])); then
			batch+="netns attach $node 1"$'\n'
		else
			batch+="netns add $node"$'\n'
		fi
	done
	ip -batch - <<<"$batch"
}

# Hosts share the names of RDMA devices, so each is mrcN whatever a fabric file says.
add_devices() {
	local n line
	for ((n = 0; n < opt[hosts]; n++)); do
		while IFS= read -r line; do
			echo "${line/- dev: */- dev: mrc$n}"
		done <"$generated/hosts/h$n/mrc.yaml" >"$state/mrc$n.yaml"
		add_script "h$n" "exec mrcctl apply $state/mrc$n.yaml >/dev/null"
	done
	run_batches
}

# Set gid to the index of a host's address, which ib_core enters in its own time.
find_gid() {
	local value deadline=$((SECONDS + 60))
	while ((SECONDS < deadline)); do
		for gid in 0 1 2 3; do
			read -r value <"/sys/class/infiniband/mrc$1/ports/1/gids/$gid" || continue
			[[ $value == fe80:* || $value != *[1-9a-f]* ]] || return 0
		done
		sleep 0.05
	done
	die "the address of h$1 did not become a GID of mrc$1"
}

# The first that its script gives.
find_address() {
	local object _
	while read -r object _ address _ && [ "$object" != address ]; do :; done \
		<"$generated/hosts/h$1/setup.sh"
	address=${address%/*}
}

print_environment() {
	local n address gid
	# shellcheck disable=SC2016 # for the shell that reads this, which may be any POSIX one
	printf '%s\n' 'while [ "${MRC_HOSTS:-0}" -gt 0 ]; do' '	MRC_HOSTS=$((MRC_HOSTS - 1))' \
		'	unset "MRC_ADDR_$MRC_HOSTS" "MRC_GID_$MRC_HOSTS" "MRC_MGMT_$MRC_HOSTS"' 'done'
	echo "export MRC_HOSTS=${opt[hosts]} MRC_PLANES=${opt[planes]} MRC_FABRIC='$*'"
	for ((n = 0; n < opt[hosts]; n++)); do
		find_address "$n"
		echo "export MRC_ADDR_$n=$address MRC_MGMT_$n=192.168.77.$((n + 1))"
		[ -z "${opt[bare]}" ] || continue
		find_gid "$n"
		echo "export MRC_GID_$n=$gid"
	done
}

# Do a network manager's job: give a host's plane its routes again when it comes back up.
watch_planes() {
	local line port port_setup pattern='^\[nsid [0-9]+([0-9]{3})\][0-9]+: ([^ @]+)@[^ ]* <([^>]*)>'
	local -A down=()
	while read -r line; do
		[[ $line =~ $pattern ]] || continue
		port=h$((10#${BASH_REMATCH[1]}))/${BASH_REMATCH[2]}
		if [[ ,${BASH_REMATCH[3]}, != *,UP,* ]]; then
			down[$port]=yes
		elif [[ -v down[$port] && -v far[$port] ]]; then
			unset "down[$port]"
			set_port_setup "$port"
			in_node "${port%/*}" /bin/ip -batch - <<<"$port_setup" || true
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
	for path in "$state"/{changed,cut,mtu,swapped}.*; do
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
	write_design
	tear_down
	if [ "${opt[fabric]}" = none ]; then
		opt[hosts]=0 opt[planes]=0
	else
		# A deleted namespace keeps its id until the kernel frees it, so none is used twice.
		[ ! -s "$state/wirings" ] || read -r wirings <"$state/wirings"
		wirings=$((wirings + 1))
		echo "$wirings" >"$state/wirings"
		plan_fabric
		create_nodes
		ip -batch - <<<"$root_batch"
		run_batches
		watch_planes </dev/null &>/dev/null &
		[ -n "${opt[bare]}" ] || add_devices
	fi
	set_shape
	# shellcheck disable=SC2034 # for faults.sh
	wired_shape=$shape wired_mtu=${opt[mtu]}
	declare -p opt links nodes far wired_shape wired_mtu >"$state/fabric"
	print_environment "$@" >"$state/env"
}
