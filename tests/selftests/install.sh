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

programs_can_be_built() {
	local -x LD_LIBRARY_PATH='' PKG_CONFIG_PATH=$prefix/lib/pkgconfig
	local name
	assert_match "$(pkg-config --cflags --libs libmrc)" \
		"-I$prefix/include .*-L$prefix/lib -lmrc -libverbs"
	for name in libmrc lib_mrc libnv_mrc; do
		assert_match "$(LD_PRELOAD=$prefix/lib/$name.so cat /proc/self/maps)" \
			"$prefix/lib/libmrc\.so\.1"
	done
	diff -r "$root/providers/mrc/include" $prefix/include
}

every_function_has_a_page() {
	local name page line
	while read -r name; do
		page=$prefix/share/man/man3/$name.3
		read -r line <"$page"
		[[ $line != .so* ]] || page=$prefix/share/man/${line#.so }
		[[ $(<"$page") == *"$name("* ]] || fail "$page does not declare $name"
	done < <(sed -n 's/^\t\t\(mrc[a-z_]*\);$/\1/p' "$root/providers/mrc/libmrc.map")
	assert_match "$page" man3
	test -s $prefix/share/man/man7/libmrc.7
}

uninstalls() {
	"$root/scripts/install" uninstall "$stage" $prefix
	assert_match "$(find "$stage" ! -type d)" '^$'
	! "$root/scripts/install" uninstall "$stage" $prefix || fail "uninstalled twice"
}

check "install honours DESTDIR and PREFIX" installs
check "the installed provider and tools work" installed_files_work
check "pkg-config, the headers and the library's three names are there" programs_can_be_built
check "every exported function has a manual page" every_function_has_a_page
check "uninstall leaves no file" uninstalls
finish
