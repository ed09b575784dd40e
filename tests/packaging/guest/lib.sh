# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the steps on the machine, in a chroot and in the guest share.

set -euo pipefail
shopt -s inherit_errexit

# step NAME COMMAND...
# Each step builds on those before it, so the first that fails shows its output and ends the script.
step() {
	local name=$1 output status
	shift
	output=$(mktemp)
	set +e
	(
		set -eE
		trap 'echo "status $? from: $BASH_COMMAND"' ERR
		"$@"
	) &>"$output"
	status=$?
	set -e
	((status == 0)) || tail -n 100 "$output" | sed 's/^/# /'
	rm "$output"
	if ((status)); then
		echo "not ok - $name"
		exit 1
	fi
	echo "ok - $name"
}

fail() {
	echo "$*" >&2
	return 1
}

# assert_match TEXT REGEX
assert_match() { [[ $1 =~ $2 ]] || fail "no match for '$2' in:"$'\n'"$1"; }

wait_until() {
	local end=$((SECONDS + 300))
	until "$@"; do
		((SECONDS < end)) || fail "gave up waiting for: $*" || return
		sleep 1
	done
}

as_user() { runuser --login user -c "$*"; }

# Every file and folder, but for logs, caches, and what the system writes for its own ends.
# mok.* is the key that DKMS signs all modules with.
list_files() {
	find / -xdev -regextype posix-extended \( -regex '/(home|run|tmp|var/(backups|cache|log|tmp))' \
		-o -regex '/var/lib/(apt|logrotate|sudo|systemd/timers|dkms/mok\..*)' \
		-o -regex '/(etc/apt/sources.list.d/.*|var/lib/dpkg/.*-old)' \) -prune -o -print | sort
}

remember_files() { list_files >/var/tmp/files-before; }

nothing_is_left() {
	list_files | diff /var/tmp/files-before -
	! grep -w mrc /lib/modules/*/modules.{alias,dep} || fail "depmod still knows the module"
	[[ $(ldconfig -p) != *mrc* ]] || fail "ldconfig still knows the library"
}

# shellcheck disable=SC2034 # for the callers
packages=(mrc-dkms libmrc1 libmrc-dev mrc-tools)

install_packages() {
	DEBIAN_FRONTEND=noninteractive apt-get -y install --no-install-recommends /srv/debs/*.deb
}
