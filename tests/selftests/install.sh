#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: stock-only
#
# Stage an installation and use it. The guest's copy of the tree is thrown away.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(readlink -f "$(dirname "$0")/../..")
stage=$scratch/stage
prefix=/opt/mrc

installs() {
	"$root/scripts/install" install "$stage" $prefix "$root/build/lab/stock"
	modinfo "$stage/lib/modules/$(uname -r)/updates/mrc.ko"
}

# Only what was installed is on any path.
installed_files_work() {
	local -x LD_LIBRARY_PATH='' PATH=$prefix/bin:/usr/sbin:/usr/bin
	mkdir -p /opt
	cp -a "$stage$prefix" /opt
	assert_match "$(unshare --mount sh -c \
		"mount --bind $stage/etc/libibverbs.d /etc/libibverbs.d && ibv_devices")" mrc0
	assert_match "$(on_host 0 mrcctl plane show mrc0)" p1
	mrcperf --version
}

uninstalls() {
	"$root/scripts/install" uninstall "$stage" $prefix
	assert_match "$(find "$stage" ! -type d)" '^$'
	! "$root/scripts/install" uninstall "$stage" $prefix || fail "uninstalled twice"
}

check "install honours DESTDIR and PREFIX" installs
check "the installed provider and tools work" installed_files_work
check "uninstall leaves no file" uninstalls
finish
