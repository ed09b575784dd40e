# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# The pages about fabrics. The recipes set up one host and its leaf on plane 1, whose other ports
# only count what they are given.

on_one_leaf() {
	local port
	mrc-fabric wire --fabric none
	ip -batch - <<-END
		netns add h0
		netns add p1l0
		link add name eth1 netns h0 type veth peer name down0 netns p1l0
	END
	{
		for port in up0 up1 down5 sid; do
			echo "link add name $port type dummy"
			echo "link set dev $port addrgenmode none multicast off"
			echo "link set dev $port up"
		done
		echo "link set dev lo up"
		echo "link set dev down0 address 02:00:00:00:00:01 up"
		echo "route add 10.1.0.1 dev down0"
	} | ip -n p1l0 -batch -
	ip netns exec p1l0 sysctl -q net.ipv6.conf.all.forwarding=1 net.ipv4.ip_forward=1
	run p1l0 leaf-addresses
	run h0 address
	ip -n h0 -batch - <<-END
		link add name eth2 up type dummy
		link set dev eth1 up
		address add 10.1.0.1 dev ep
		neigh add fe80::1 lladdr 02:00:00:00:00:01 dev eth1
		neigh add 169.254.0.1 lladdr 02:00:00:00:00:01 dev eth1
		route add 10.1.0.0/24 via 169.254.0.1 dev eth1 onlink
	END
	on_host 0 rdma link add mrc0 type mrc netdev ep
	"$@"
}

apply() { text_of "$1" | mrcctl apply -; }

# The block is the end of a file.
apply_ending() { text_of ecmp-host "$1" | mrcctl apply -; }

# read_leaf ARRAY: enter the packets that each of the leaf's ports has sent.
read_leaf() {
	local -n sent=$1
	local columns
	while read -ra columns; do
		# shellcheck disable=SC2034 # the caller's associative array
		sent[${columns[0]%:}]=${columns[10]-}
	done <<<"$(/run/mrc-lab/busybox nsenter -n/run/netns/p1l0 /bin/cat /proc/net/dev)"
}

# probes_leave_by CONDITION PEER SETTING...: on $up0, $up1 and $down5, the probes that each took.
probes_leave_by() {
	local up0 up1 down5 status=0
	local -A before after
	read_leaf before
	mrcctl probe mrc0 "${@:2}" plane 1 count 1 timeout 1ms >/dev/null || status=$?
	assert "$status == 1" "nobody answers"
	read_leaf after
	up0=$((after[up0] - before[up0])) up1=$((after[up1] - before[up1]))
	down5=$((after[down5] - before[down5]))
	assert "$1" "up0 took $up0, up1 $up1 and down5 $down5"
}

# Whatever the seed of the leaf's hash, 64 probes all take one way once in 2^63 runs.
ecmp_recipe() {
	run h0 plane-routes
	apply ecmp-host
	run p1l0 ecmp-leaf
	mrcctl profile set mrc0 1 mode auto count 128
	probes_leave_by 'up0 && up1 && up0 + up1 == 64' fd00:1::205 profile 1
}

# The page gives the rules of uplink 1, so the EV of uplink 0 leads nowhere.
stev_recipe() {
	run h0 plane-routes
	apply stev-host
	run p1l0 stev-leaf stev-ipv4-leaf
	probes_leave_by 'up0 == 0 && up1 == 1' fd00:1::205
	apply_ending stev-ipv4-host
	probes_leave_by 'up0 == 0 && up1 == 1' 10.1.0.2
}

srv6_recipe() {
	run h0 block-routes
	run p1l0 un-leaf
	apply srv6-host
	assert_match "$(mrcctl route get mrc0 fd00:1::205)" ' path fcbb:bb00:1100:2101:1102:3105::'
	probes_leave_by 'up1 == 1 && down5 == 0' fd00:1::205
	probes_leave_by 'up1 == 0 && down5 == 2' fd00:1::5
	apply_ending srv6-list
	probes_leave_by 'up1 == 1 && down5 == 0' fd00:1::205

	ip -n p1l0 -batch - <<<'route delete fcbb:bb00:1100::/48
		route delete fcbb:bb00:2101::/48'
	run p1l0 ua-leaf
	probes_leave_by 'up1 == 1' fd00:1::205 path fcbb:bb00:2101:1102:3105::
}

fabric_is_generated() {
	text_of file >fabric.yaml
	prints - generate
	mrcctl apply --check out/hosts/h1023/mrc.yaml
	rm -r out
}

fabric_is_checked() {
	assert_match "$(text_of file | mrcctl fabric check -)" '^hosts 30 switches 48 cables 248$'
}

faults_are_mapped() {
	cp /run/mrc-lab/fabric.yaml .
	mrc-fabric swap p1l1-p1s0 p1l1-p1s1
	mrc-fabric degrade p2l1-h1 --mtu 1500
	prints_like - map rtt 1
}
