#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: own-fabric
#
# The cases of safety/. They make hundreds of devices, and ib_core copies each one's
# files into every network namespace, so they get the smallest fabric.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

wire --fabric pair
mrc-safety "$@"
