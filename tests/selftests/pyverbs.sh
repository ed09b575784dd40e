#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native
#
# rdma-core's own tests, as Debian ships them with pyverbs, on mrc0.

here=$(dirname "$0")
pyverbs=$here/../../build/lab/pyverbs
if [ ! -d "$pyverbs/tests" ]; then
	echo "Bail out! pyverbs is missing: make test-tools"
	exit 1
fi
PYTHONPATH=$pyverbs exec ip netns exec h0 python3 -B "$here/pyverbs/run_suite.py" \
	--dev mrc0 --gid "$MRC_GID_0"
