# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# A clean Debian 12 root in the cache, and copies of it to work in. The caller sets checkout.
# shellcheck disable=SC2154

cache=${MRC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mrc}

as_root() {
	if ((EUID)); then sudo "$@"; else "$@"; fi
}

remove_root() { as_root rm -rf --one-file-system "$@"; }

# Make FOLDER a new installation with systemd, Linux 6.12, its headers, and a user who may sudo.
bootstrap() {
	local folder=$1
	echo "# Making a clean Debian 12 root in $folder, once: about 2 minutes"
	remove_root "$folder.new"
	# The initramfs need only mount a virtio disk, and an emulated CPU unpacks it slowly.
	# shellcheck disable=SC2016 # mmdebstrap gives each hook the root as $1
	"$checkout/tools/lab/provision" mirrors | grep -v backports |
		as_root mmdebstrap --quiet --mode=root --variant=important --skip=cleanup/apt/lists \
			--include=sudo,dbus,zstd,linux-image-6.12-amd64,linux-headers-6.12-amd64 \
			--essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" &&
				echo MODULES=list >"$1/etc/initramfs-tools/conf.d/guest" &&
				printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic \
					>"$1/etc/initramfs-tools/modules"' \
			--customize-hook='chroot "$1" useradd -m -s /bin/bash user &&
				echo "user ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/user" &&
				echo "Defaults !fqdn" >>"$1/etc/sudoers.d/user" &&
				echo localhost >"$1/etc/hostname"' \
			bookworm "$folder.new" -
	as_root mv "$folder.new" "$folder"
}

provide_clean_root() (
	mkdir -p "$cache"
	exec 9>"$cache/debian-root.lock"
	flock 9
	[ -d "$cache/debian-root" ] || bootstrap "$cache/debian-root"
)

# new_root FOLDER
new_root() {
	remove_root "$1"
	as_root cp -a --reflink=auto "$cache/debian-root" "$1"
}

# in_root FOLDER USER COMMAND: run a shell command in a login of that user.
# The mounts and processes are private, and end with it.
in_root() {
	# shellcheck disable=SC2016 # for the inner shell
	as_root env -i LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
		unshare --mount --pid --fork --kill-child bash -ec '
			mount --bind "$1" "$1"
			mount -t proc proc "$1/proc"
			mount --rbind /dev "$1/dev"
			cp --remove-destination /etc/resolv.conf /etc/hosts "$1/etc"
			chroot "$1" runuser --login "$2" -c "set -e; $3"' - "$@" </dev/null
}
