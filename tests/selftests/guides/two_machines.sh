# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# The pages that start from two machines with nothing set up: two namespaces, and two cables.

on_two_machines() {
	mrc-fabric wire --fabric none
	ip -batch - <<-END
		netns add h0
		netns add h1
		link add name eth1 netns h0 type veth peer name eth1 netns h1
		link add name eth2 netns h0 type veth peer name eth2 netns h1
	END
	"$@"
}

# raise_ports [IP_COMMAND...]: on both. In the commands, N is the host's number from 1.
raise_ports() {
	local n
	for n in 1 2; do
		printf '%s\n' 'link set dev eth'{1,2}' up mtu 4200' "${@//N/$n}" |
			ip -n h$((n - 1)) -batch -
	done
}

# The namespaces share a kernel, so the second machine's device needs another name.
start_on_b() {
	local text
	text=$(text_of "$@")
	start_text h1 "${text//mrc0/mrc1}"
}

run_on_b() {
	start_on_b "$@"
	wait $!
}

b_listens() { [[ $(ss -N h1 -Hltn) == *:18515\ * ]]; }

# Linux tells of a carrier up to a second late.
ports_are_up() { [[ $(ip -n h0 -o link; ip -n h1 -o link) =~ (eth[12]@[^\\]*"state UP".*){4} ]]; }

first_spray() {
	local server
	run h0 names-on-a ports
	run_on_b names-on-b ports
	wait_until ports_are_up
	# B has no device yet, so no plane can answer.
	! run h0 names-on-a device >/dev/null || fail "doctor is content with a silent peer"
	run_on_b names-on-b device >"$scratch/doctor"
	! grep -A2 '^status [^o]' "$scratch/doctor" || fail "doctor is not content"
	prints_like h0 probe 'rtt-[a-z]+'

	# Cables have a rate. Without one, all would be over before the hosts have said hello.
	modprobe sch_tbf
	tc -n h0 qdisc add dev eth1 root tbf rate 100mbit burst 20k limit 400k
	tc -n h0 qdisc add dev eth2 root tbf rate 100mbit burst 20k limit 400k
	start_on_b server
	server=$!
	wait_until b_listens
	assert_match "$(run h0 client)" $'\n *65536 +1000 +[0-9]'
	wait $server

	prints_like h0 planes '[rt]x-[a-z]+|sent|share|rtt|resent|bad-evs'
	mrcctl -j plane show mrc0 | jq -e 'map(.tx_packets) | add >= 16000 and min > 0.4 * add'
}

one_address() {
	run h0 names-on-a one-address
	run_on_b names-on-b one-address
	wait_until ports_are_up
	mrcctl probe mrc0 10.1.0.2 count 1 timeout 60s
	on_host 0 mrcctl doctor mrc0 peer 10.1.0.2 >"$scratch/doctor"
	! grep -A2 '^status [^o]' "$scratch/doctor" || fail "doctor is not content"
	on_host 0 /run/mrc-lab/busybox ping -c 1 -W "$deadline" 10.1.0.2
}

shortest_set_up() {
	raise_ports 'address add 10.1.0.N/24 dev eth1' 'address add 10.2.0.N/24 dev eth2'
	wait_until ports_are_up
	run h0 device
	run_on_b device
	mrcctl probe mrc0 10.1.0.2 count 1 timeout 60s
}

mrcctl_session() {
	local name
	raise_ports
	wait_until ports_are_up
	run h0 device
	for name in dev plane profile route; do
		prints h0 $name
	done
	run h0 cc
	assert_match "$(mrcctl cc)" 'algorithm nscc.*base-rtt 12us max-cwnd 256KiB'
}

file_is_applied() {
	raise_ports
	text_of file >mrc.yaml
	prints h0 apply
}
