# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Sets storage up by the commands of docs/storage.md, on a Clos that loses and reorders.
#
# h1 is the server. NVMe works only in the initial namespace, so h1 is there with its client, h0.
# NFS cannot choose its source address, so its client is h2, in a namespace of its own.

selftests=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck source=tests/selftests/lib.sh
. "$selftests/lib.sh"
# shellcheck source=tests/selftests/guides/blocks.sh
. "$selftests/guides/blocks.sh"

page=storage
export nvme_mount=/mnt/disk1 nfs_mount=/mnt/share

# Does what installing their packages would.
install_programs() {
	local tree=$selftests/../../build/lab/storage
	local libraries=$tree/usr/lib/x86_64-linux-gnu
	if [ ! -x "$tree/usr/bin/fio" ]; then
		echo "Bail out! fio is missing: make test-tools"
		exit 1
	fi
	PATH+=:$tree/usr/bin:$tree/usr/sbin
	LD_LIBRARY_PATH+=:$libraries:$libraries/ceph:$tree/lib/x86_64-linux-gnu
	# The package's own is setuid, to whoever unpacked it.
	install "$(find "$tree/" -name mount.nfs)" /sbin/
	cp "$tree/etc/services" /etc/
	mkdir -p /var/lib/nfs /etc/nvme
	cat /proc/sys/kernel/random/uuid >/etc/nvme/hostid
	touch /var/lib/nfs/{etab,rmtab} /etc/nfs.conf
	modprobe -a configfs nfsd
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	extract_blocks "$selftests/../.."
}

# Each path has four links, so it loses about 1%.
wire_for_storage() { wire --loss 0.25 --delay 200us --jitter 150us "$@"; }

# follow HOST BLOCK...: unlike `ip netns exec`, this keeps the mounts that they make.
follow() {
	local text
	text=$(text_of "${@:2}")
	timeout "$deadline" nsenter --net="/run/netns/$1" bash -e -o pipefail -c "$text"
}

# make_disk MIB: the server's, with all its memory taken at once.
make_disk() {
	modprobe brd rd_nr=1 rd_size=$(($1 * 1024))
	dd if=/dev/zero of=/dev/ram0 bs=1M count="$1" oflag=direct
	ln -sf ram0 /dev/sdb
}

has_remote_disk() {
	local model
	for model in /sys/block/nvme*n1/device/model; do
		[[ -e $model && $(<"$model") == remote-disk1* ]] || continue
		remote=${model#/sys/block/}
		remote=/dev/${remote%%/*}
		[ ! -b "$remote" ] || return 0
	done
	return 1
}

connect_disk() {
	follow h0 names connect
	wait_until has_remote_disk
}

withdraw_disk() {
	local top=/sys/kernel/config/nvmet
	rm $top/ports/1/subsystems/* $top/subsystems/*/allowed_hosts/*
	rmdir $top/ports/1 $top/subsystems/*/namespaces/1 $top/subsystems/* $top/hosts/*
	rm /dev/sdb
	rmmod brd
}

# What Debian's unit does, without NFS version 3 and with the shortest grace period.
systemctl() {
	[ "$*" = 'restart nfs-server' ]
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -r
	rpc.mountd --foreground --no-nfs-version 3 &>/dev/null &
	echo $! >/run/mountd.pid
	rpc.nfsd --no-nfs-version 3 --grace-time 10
}
export -f systemctl

# The guest's root cannot be exported, not even as the way to a folder, so the server gets another.
export_share() {
	mount --mkdir -t tmpfs -o mode=755 root /run/server
	mkdir /run/server/srv
	mount --bind /run/server/srv /srv
	nfsconf --set exports rootdir /run/server
	mkdir -m 1777 /srv/share
	follow h1 export
}

withdraw_share() {
	rpc.nfsd 0
	exportfs -auf
	kill "$(</run/mountd.pid)"
	: >/etc/exports
	umount --lazy /srv /run/server
	umount /proc/fs/nfsd
}

# bring_back HOST...: after `rdma link delete` or rmmod, with the rest of the fabric as it was.
bring_back() {
	local n ep address
	for n; do
		ep=ep address=MRC_ADDR_$n
		((n > 1)) || ep=h${n}ep
		if ! ip -n "h$n" link show dev "$ep" &>/dev/null; then
			ip -n "h$n" link add name "$ep" mtu 4200 up type mrc
			ip -n "h$n" address add "${!address}/24" dev "$ep"
		fi
		on_host "$n" rdma link add "mrc$n" type mrc netdev "$ep"
		on_host "$n" mrcctl apply "/run/mrc-lab/mrc$n.yaml"
	done
}

# fio_job NAME FILE OPTION...: random writes of 4 KiB to 1 MiB, each of which is read back.
fio_job() {
	fio --name="$1" --filename="$2" --ioengine=libaio --iodepth=8 --rw=randwrite \
		--bsrange=4k-1m --verify=crc32c --verify_fatal=1 --verify_state_save=0 "${@:3}"
}

# A QP that fails or is replaced shows here, whatever its user makes of that.
connections() {
	local n
	for n in 0 1 2; do
		on_host $n rdma resource show qp link mrc$n type RC | awk '{ print $2, $4, $10 }'
	done | sort
}

# sends_on HOST PLANE: wait until the host has used that plane again.
sends_on() {
	local before
	before=$(plane_packets "$@")
	wait_until has_sent_more "$@" $((before + 200))
}

plane_packets() {
	on_host "$1" mrcctl -j plane show "mrc$1" | jq ".[] | select(.plane == $2) | .tx_packets"
}

has_sent_more() { (($(plane_packets "$1" "$2") > $3)); }

# upset_planes SECONDS: plane 1 is cut for that long, and then plane 2 is silent.
upset_planes() {
	mrc-fabric cut p1
	pause "$1"
	mrc-fabric restore p1
	sends_on 1 1
	mrc-fabric blackhole p2
	pause "$1"
	mrc-fabric restore p2
	sends_on 1 2
}

# undisturbed COMMAND...: it runs on the connections that there are, and on a lossy fabric.
undisturbed() {
	local before
	before=$(connections)
	assert_match "$before" RTS
	mark_counters
	"$@"
	diff <(echo "$before") <(connections)
	read_counters
	assert "${grown[mrc0.qp_errors]} + ${grown[mrc1.qp_errors]} + ${grown[mrc2.qp_errors]} == 0"
	assert_grown mrc1.tx_resent
	assert_grown mrc1.rx_out_of_order
}
