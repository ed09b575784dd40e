#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock own-fabric never-6.1
#
# A few of others' programs from each family, unmodified, on a Clos that loses and reorders.
# `make test-programs` runs all the cases of programs/.

# shellcheck source=tests/selftests/programs/lib.sh
. "$(dirname "$0")/programs/lib.sh"

wire_lossy --ipv4
check_families verbs libfabric mpi
wire_lossy
check_families rdma_cm ucx
finish
