# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2034,SC2154 # cache, suite and other_suites are provision's
#
# The part of provision that takes things from other Debian suites than the machine's.
# A kernel's headers need that suite's compiler, which needs that suite's C library.

make_patchelf() { take_program "$1" patchelf usr/bin/patchelf; }

# relink_programs TOOLCHAIN FOLDER...: have their programs use the toolchain's libraries.
relink_programs() {
	local path=$1/usr/lib/x86_64-linux-gnu:$1/lib/x86_64-linux-gnu loader program
	loader=$(find "$1" -type f -name ld-linux-x86-64.so.2)
	while read -r program; do
		"$patchelf" --print-interpreter "$program" &>/dev/null || continue
		# Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
		"$patchelf" --force-rpath --set-rpath "$path" "$program"
		"$patchelf" --set-interpreter "$loader" "$program"
	done < <(find "${@:2}" -type f -executable ! -name '*.so*')
}

# add_toolchain FOLDER: give the kernel there the compiler that its headers ask for.
add_toolchain() {
	local tools=$1/toolchain headers wanted packages
	headers=$(basename "$(readlink "$1/build")")
	mapfile -t wanted < <(dependencies "$headers" | grep -E '^(gcc|linux-compiler|linux-kbuild)-')
	mapfile -t packages < <(private_apt apt-get install --simulate --no-install-recommends \
		-o Dir::State::status=/dev/null "${wanted[@]}" |
		sed -n '/^Inst linux-/d; s/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p')
	((${#packages[@]})) || die "apt offers no compiler for $headers"
	unpack "$tools" "${packages[@]}"
	relink_programs "$tools" "$tools"/usr/{bin,lib*/gcc} "$1"/usr/lib/linux-kbuild-*
	# gcc looks for the assembler beside its own parts, and then takes the machine's.
	ln -s "$tools/usr/bin/x86_64-linux-gnu-as" "$(find "$tools" -type f -name cc1 -printf %h)/as"
	cat >>"$1/build/.kernelvariables" <<-END
	override CROSS_COMPILE = $tools/usr/bin/x86_64-linux-gnu-
	override PAHOLE = $tools/usr/bin/pahole
	END
}

# unpack_foreign_kernel FOLDER METAPACKAGE SUITE...: the first suite has it, and the rest add to that.
unpack_foreign_kernel() {
	local patchelf
	patchelf=$(provide patchelf)/patchelf
	local cache=$1 other_suites=${*:3}
	unpack_kernel "$1" "$2/$3"
	add_toolchain "$1"
	rm -r "$1/apt"
}

# Print "VERSION SUITE" for each offer of a package, the newest first.
offers() { private_apt apt-cache madison "$1" | awk '{ sub("/.*", "", $6); print $3, $6 }'; }

# newest_suites FOLDER METAPACKAGE: print the suite with its newest version, and the one below that.
newest_suites() {
	local cache=$1 other_suites='stable-backports unstable experimental' version name
	update_lists
	read -r version name < <(offers "$2") || die "no Debian suite has $2"
	say "downloading Debian's Linux $version from $name, its headers and its compiler"
	case $name in
	stable-backports) echo "$name stable" ;;
	experimental) echo "$name unstable" ;;
	*) echo "$name" ;;
	esac
}

unpack_newest() {
	local suites
	suites=$(newest_suites "$@")
	# shellcheck disable=SC2086 # one or two words
	unpack_foreign_kernel "$@" $suites
}

# Each release of clang-format lays some code out differently, so all machines use Debian 12's.
make_clang-format() {
	local dir=$1
	if [ "$suite" = bookworm ]; then
		ln -s /usr/bin/clang-format "$dir"
		return
	fi
	say "downloading Debian 12's clang-format"
	local cache=$dir other_suites=bookworm
	unpack_with_dependencies "$dir" clang-format-14
	rm -r "$dir/apt"
	cat >"$dir/clang-format" <<-END
	#!/bin/sh
	export LD_LIBRARY_PATH='$dir/usr/lib/x86_64-linux-gnu:$dir/usr/lib/llvm-14/lib'
	exec '$dir/usr/lib/llvm-14/bin/clang-format' "\$@"
	END
	chmod +x "$dir/clang-format"
}

make_newest() { unpack_newest "$1" linux-image-amd64; }
make_newest-rt() { unpack_newest "$1" linux-image-rt-amd64; }
