#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug own-fabric
#
# In ib_core's exclusive mode a device belongs to one namespace, which must be its maker's.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

in_pod() { ip netns exec pod "$@"; }
has_no_device() { [ -z "$("$@" rdma dev)" ]; }

# The mode changes only while there is one namespace, and deleted ones take a moment to go.
set_mode() { wait_until rdma system set netns "$1" 2>/dev/null; }

cat >"$scratch/pod.yaml" <<-'END'
version: 1
devices:
  - dev: pod0
    netdev: eth1
    planes: [{plane: 1, netdev: eth1}, {plane: 2, netdev: eth2}]
END

refusal_leaves_nothing() {
	local text
	! text=$(in_pod mrcctl apply <(sed s/eth2/lo/ "$scratch/pod.yaml") 2>&1) || fail "it worked"
	assert_match "$text" 'nothing was changed'
	has_no_device in_pod && has_no_device
}

apply_makes_it_here() {
	in_pod mrcctl apply "$scratch/pod.yaml"
	assert_match "$(in_pod mrcctl dev)" '^dev pod0 netdev eth1 .*planes 1,2'
	assert_match "$(in_pod ibv_devinfo)" 'hca_id:\s+pod0'
	has_no_device
}

rdma_link_makes_it_here() {
	in_pod rdma link delete pod0
	in_pod rdma link add pod1 type mrc netdev eth1
	assert_match "$(in_pod rdma dev)" pod1
	has_no_device
}

goes_with_the_namespace() {
	ip netns delete pod
	set_mode shared
	wait_until has_no_device
}

wire --fabric none
set_mode exclusive
ip netns add pod
ip -n pod link add name eth1 up type veth peer name eth2
check "a refused apply leaves no device anywhere" refusal_leaves_nothing
check "apply makes the device in the caller's namespace" apply_makes_it_here
check "so does rdma link add" rdma_link_makes_it_here
check "the device goes with its namespace" goes_with_the_namespace
finish
