# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the tests of mrcctl doctor share: reading a finding, and doing as it says.

# shellcheck disable=SC2034 # for the tests
doctor=(on_host 0 mrcctl doctor mrc0)

# diagnoses STATUS CHECK TEXT COMMAND...: sets $remedy to the advice that goes with the finding.
diagnoses() {
	local text status=0 line=$'[^\n]*'
	text=$("${@:4}") || status=$?
	assert_match "$text" "status $1 check $2$line
    found $line${3//.\*/$line}$line
    mend ($line)"
	remedy=${BASH_REMATCH[1]}
	[ "$1" != fault ] || assert "$status == 1" "the exit status"
	[ "$1" != warning ] || assert "$status == 0" "the exit status"
}

# passes CHECK_REGEX DOCTOR_ARGUMENT...: those checks run on h0, and find nothing.
passes() {
	local json
	json=$("${doctor[@]}" -j "${@:2}") || true
	jq -e --arg checks "^($1)\$" 'map(select(.check | test($checks)).status) | unique == ["ok"]' \
		<<<"$json" >/dev/null || fail "$(jq 'map(select(.status != "ok"))' <<<"$json")"
}

# advice WORD=VALUE...: prints the advice up to its first comma, with those words replaced.
advice() {
	local command=${remedy%%,*} pair
	for pair; do
		command=${command//${pair%=*}/${pair#*=}}
	done
	echo "$command"
}

mend() { on_host 0 sh -c "$(advice "$@")"; }

routes_to() {
	local address
	for address; do
		ip -n h0 route get "$address" 2>&1 || true
	done
}

# mend_in_place 'ADDRESS...' WORD=VALUE...: the host's other traffic to those must go as before.
# shellcheck disable=SC2086 # a list of addresses
mend_in_place() {
	local before after
	before=$(routes_to $1)
	mend "${@:2}"
	after=$(routes_to $1)
	[ "$after" = "$before" ] || fail "'$remedy' has changed"$'\n'"$before"$'\n'"to"$'\n'"$after"
}

uncable_hosts() {
	local n
	for n in 0 1; do
		[ ! -e "/sys/class/infiniband/mrc$n" ] || rdma link delete "mrc$n"
	done
	for n in h0 h1 sw; do
		[ ! -e "/run/netns/$n" ] || ip netns delete $n
	done
}

# Makes h0 and h1 anew, with the ports eth1 and eth2 on the bridges br1 and br2 of the switch sw.
# The ports have no address. Each host's default route is by its netdev "office".
cable_hosts() {
	local n port
	uncable_hosts
	ip -batch - <<<$'netns add h0\nnetns add h1\nnetns add sw'
	ip -n sw -batch - <<-END
	link add name br1 up type bridge mcast_snooping 0
	link add name br2 up type bridge mcast_snooping 0
	END
	for n in 0 1; do
		for port in 1 2; do
			echo "link add name h$n-$port mtu 4200 master br$port up type veth" \
				"peer name eth$port mtu 4200 netns h$n"
		done | ip -n sw -batch -
		on_host $n sysctl -qw net.ipv{6.conf.eth{1,2}.accept_dad,4.conf.{all,eth1,eth2}.rp_filter}=0
		ip -n h$n -batch - <<-END
		link set dev lo up
		link set dev eth1 up
		link set dev eth2 up
		link add name office up type dummy
		address add 172.16.0.$((n + 1))/24 dev office
		address add fd00:99::$((n + 1))/64 dev office nodad
		route add default via 172.16.0.254
		route add default via fd00:99::fe
		END
	done
}

# on_both IP_COMMAND...: in each, @ stands for 1 on h0 and for 2 on h1.
on_both() {
	local n
	for n in 0 1; do
		printf '%s\n' "${@//@/$((n + 1))}" | ip -n h$n -batch -
	done
}

planes_are_up() { [[ $(mrcctl plane show "mrc$1") != *"state down"* ]]; }

# make_devices NETDEV [NETDEV_OF_PLANE_2]
make_devices() {
	local n
	for n in 0 1; do
		on_host $n rdma link add mrc$n type mrc netdev "$1"
		[ $# = 1 ] || on_host $n mrcctl plane add mrc$n 2 netdev "$2"
		wait_until planes_are_up $n
		wait_until gid_is_there $n
	done
}

gid_is_there() { grep -qs -v '^fe80\|^0000:0000:0000:0000:0000:0000:' /sys/class/infiniband/mrc"$1"/ports/1/gids/[1-3]; }

# is_answered ADDRESS [PROBE_SETTING...]
is_answered() { on_host 0 mrcctl probe mrc0 "$@" count 1 timeout 500ms; }
