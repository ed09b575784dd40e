#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock
#
# Stage an installation and use it. The guest's copy of the tree is thrown away.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(readlink -f "$(dirname "$0")/../..")
modules=$root/build/lab/$MRC_LAB_KERNEL
stage=$scratch/stage
prefix=/opt/mrc

installs() {
	mkdir -p "$stage/opt"
	"$root/scripts/install" install "$stage" $prefix "$modules"
	modinfo "$stage/lib/modules/$(uname -r)/updates/mrc.ko"
	grep -x "ExecReload=$prefix/bin/mrcctl apply .*" "$stage$prefix/lib/systemd/system/mrc.service"
	cmp "$root/tools/wireshark/mrc.lua" "$stage"/usr/lib/*/wireshark/plugins/mrc.lua
}

spares_the_files_of_others() {
	local output other=$scratch/other
	install -D /dev/null "$other/etc/libibverbs.d/mrc.driver"
	! output=$("$root/scripts/install" install "$other" $prefix "$modules" 2>&1) ||
		fail "it installed"
	assert_match "$output" 'mrc.driver belongs to a package'
	assert_match "$(find "$other" ! -type d -printf '%P %s')" '^etc/libibverbs.d/mrc.driver 0$'
}

# refuses_kernel RELEASE MESSAGE
refuses_kernel() {
	local output
	printf '#!/bin/sh\necho %s\n' "$1" | install -D /dev/stdin "$scratch/bin/uname"
	! output=$(PATH=$scratch/bin:$PATH make -C "$root" install 2>&1) || fail "it installed"
	assert_match "$output" "$2"
}

needs_a_kernel_that_can_load_it() {
	refuses_kernel 6.1.0-0-none 'apt-get install linux-headers-6.1.0-0-none'
	refuses_kernel 6.8.0-0-none 'apt-get install linux-headers-6.8.0-0-none'
	refuses_kernel 6.0.19 'needs Linux 6.1 or later, and this machine runs 6.0.19'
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

# has_words TEXT WHAT WORD...: the roff in TEXT has each word in bold or in the font of code.
has_words() {
	local text=${1//\\-/-} word
	(($# > 2)) || fail "found no word to look for in $2"
	for word in "${@:3}"; do
		[[ $text =~ \\f(B|C|\(C[BR])([^\\]*[][\ |])?${word}[][\\\ ,|] ]] || fail "$2 lacks '$word'"
	done
}

# shellcheck disable=SC2046 # lists of words
pages_have_every_command() {
	local man=$prefix/share/man help object objects settings
	local options='(?<=[ ,])--?[a-zA-Z][a-z-]*'
	help=$(mrcctl help)
	has_words "$(<$man/man8/mrcctl.8)" mrcctl.8 $(grep -oP "$options" <<<"$help")
	mapfile -t objects < <(grep -oP '^  \K[a-z]+' <<<"$help")
	assert "${#objects[@]} > 10"
	for object in "${objects[@]}"; do
		help=$(mrcctl "$object" help)
		settings=$(grep -oP '^ {6}\K[a-z-]+' <<<"$help" || true)
		# shellcheck disable=SC2086
		has_words "$(sed -n "/^$object\$/,/^.S[SH]/p" $man/man8/mrcctl.8)" \
			"mrcctl.8, under $object," $settings \
			$(grep -oP '^mrcctl \K.*' <<<"$help" | grep -oP '(?<![A-Z])[a-z-][a-z-]+')
		# shellcheck disable=SC2086
		[[ $object != @(dev|format|profile|cc|route) ]] ||
			has_words "$(<$man/man5/mrc.yaml.5)" mrc.yaml.5 $settings
	done
	has_words "$(<$man/man5/mrc.yaml.5)" mrc.yaml.5 $(mrcctl save | grep -oP '[a-z-]+(?=:)')

	help=$(mrcperf --help)
	mapfile -t objects < <(grep -oP '^  \K[a-z]+' <<<"$help")
	assert "${#objects[@]} > 5"
	for object in "${objects[@]}"; do
		help+=$(mrcperf "$object" --help)
	done
	has_words "$(<$man/man1/mrcperf.1)" mrcperf.1 "${objects[@]}" \
		$(grep -oP "$options" <<<"$help" | sort -u)
}

uninstalls() {
	"$root/scripts/install" uninstall "$stage" $prefix
	assert_match "$(find "$stage" -mindepth 1 -printf '%P ')" '^opt $'
	! "$root/scripts/install" uninstall "$stage" $prefix || fail "uninstalled twice"
}

check "install honours DESTDIR and PREFIX" installs
check "a second run replaces the first" installs
check "it overwrites no file of another installation" spares_the_files_of_others
check "it refuses a kernel with no headers, or no support" needs_a_kernel_that_can_load_it
check "the installed provider and tools work" installed_files_work
check "pkg-config, the headers and the library's three names are there" programs_can_be_built
check "every exported function has a manual page" every_function_has_a_page
check "the manuals have every command, option and key" pages_have_every_command
check "uninstall leaves no file, and no folder of its own" uninstalls
finish
