# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # provision sets cache
#
# The parts of tools/lab/provision that make an arm64 guest.

# What the guest runs, and what the cross-build links.
arm64_packages=(
	bash busybox-static coreutils dash diffutils ethtool findutils grep hostname ibverbs-providers
	ibverbs-utils iproute2 jq kmod libc-bin mawk mount perftest procps rdmacm-utils sed util-linux
	libc6-dev libcli11-dev libfmt-dev libgmock-dev libgtest-dev libibverbs-dev libnl-genl-3-dev
	librdmacm-dev libstdc++-12-dev libyaml-cpp-dev nlohmann-json3-dev
)

# From here on, apt sees an arm64 machine with nothing installed. Call it in a subshell.
become_arm64() {
	cache+=/arm64-apt
	mkdir -p "$cache"
	export APT_CONFIG=$cache/apt.conf
	: >"$cache/status"
	cat >"$APT_CONFIG" <<-END
	APT::Architecture "arm64";
	APT::Architectures { "arm64"; };
	Dir::State::status "$cache/status";
	END
}

# unpack_arm64_kernel FOLDER METAPACKAGE
unpack_arm64_kernel() {
	local dir=$1
	say "downloading Debian's $2 and its headers"
	(become_arm64 && unpack_kernel "$@")
	# Kbuild's own programs run on this machine.
	update_lists
	rm -r "$dir"/usr/lib/linux-kbuild-*/*
	unpack "$dir" "$(basename "$dir"/usr/lib/linux-kbuild-*)"
}

make_arm64() { unpack_arm64_kernel "$1" linux-image-6.12-arm64; }
make_arm64-16k() { unpack_arm64_kernel "$1" linux-image-6.12-arm64-16k; }

make_arm64-root() {
	local dir=$1 top link
	say "downloading Debian's programs and libraries for arm64"
	(become_arm64 && unpack_with_dependencies "$dir" "${arm64_packages[@]}")
	for top in bin sbin lib; do
		cp -al "$dir/$top" "$dir/usr"
		rm -r "${dir:?}/$top"
		ln -s "usr/$top" "$dir/$top"
	done
	# The linker would follow an absolute link out of the tree.
	find "$dir/usr/lib" -lname '/*' | while read -r link; do
		ln -sfnr "$dir$(readlink "$link")" "$link"
	done
	ln -s mawk "$dir/usr/bin/awk"
}

make_arm64-qemu() { unpack_qemu "$1" arm aarch64; }
