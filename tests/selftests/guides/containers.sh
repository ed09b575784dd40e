# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# Pods on two machines, each of which has a device of its own on the same ports.

# The second machine's pod has other names, and the next address.
run_for_other_pod() {
	local text
	text=$(text_of "$1")
	text=${text//pod/pod-b}
	start_text h1 "${text//0.11/0.12}"
	wait $!
}

pod_has_gid() { [[ $(ip netns exec "$1" ibv_devinfo -v -d "mrc-$1") == *::ffff:10.1.0.1?,* ]]; }
pod_listens() { [[ $(ip netns exec pod-b rdma resource show cm_id) == *LISTEN* ]]; }
pod_was_logged() { [[ $(dmesg) == *'net1 is in another namespace'*'rdma link add'* ]]; }
pods_devices_are_gone() { [[ $(rdma dev) != *mrc-pod* ]]; }

# "ip netns exec" has mounts of its own, so a namespace that it adds would get no lasting name.
add_pod_network() {
	local text
	text=$(text_of network)
	text=${text//pod/$2}
	nsenter --net="/run/netns/$1" bash -e -c "${text//0.11/0.$3}"
}

pods_exchange_data() {
	local n server
	raise_ports 'address add 10.1.0.N/24 dev eth1'
	wait_until ports_are_up
	for n in 0 1; do
		on_host $n rdma link add mrc$n type mrc netdev eth1
	done
	add_pod_network h0 pod 11
	add_pod_network h1 pod-b 12
	prints_like - doctor none 1
	wait_until pod_was_logged

	run h0 device
	run_for_other_pod device
	wait_until pod_has_gid pod
	wait_until pod_has_gid pod-b
	[[ $(on_host 0 ibv_devinfo -v -d mrc0) != *10.1.0.11* ]] || fail "the host has the pod's GID"
	[[ $(ip netns exec pod mrcctl doctor || true) != *'check container'* ]] || fail "doctor asks for more"

	start_text pod-b 'mrcperf server -d mrc-pod-b'
	server=$!
	run - use
	wait $server
	ip netns exec pod mrcctl -j plane show mrc-pod | jq -e 'map(.tx_packets) | length == 2 and min > 100'

	start_text pod-b 'rping -s -a 10.1.0.12 -C 3'
	server=$!
	wait_until pod_listens
	run - rping
	wait $server
}

delete_pods() {
	ip netns delete pod
	ip netns delete pod-b
	wait_until pods_devices_are_gone
}

pods_in_shared_mode() {
	on_two_machines pods_exchange_data
	delete_pods
}

# The mode changes only while there is one namespace, and deleted ones take a moment to go.
pods_in_exclusive_mode() {
	mrc-fabric wire --fabric none
	wait_until run - exclusive
	on_two_machines pods_exchange_data
	[[ $(on_host 0 rdma dev) != *mrc-pod* && $(ip netns exec pod rdma dev) != *mrc0* ]]
	delete_pods
	mrc-fabric wire --fabric none
	wait_until rdma system set netns shared
}
