#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=stock,debug,6.1 own-fabric
#
# NVMe over Fabrics and NFS, unmodified. `make test-storage` has the long runs.

# shellcheck source=tests/selftests/storage/lib.sh
. "$(dirname "$0")/storage/lib.sh"

# copies HOST FILE SERVERS_FILE SIZE COUNT: by direct I/O, and checked at both ends.
copies() {
	local bytes=$(($4 * $5))
	mark_counters '[rt]x_bytes'
	head -c $bytes /dev/urandom >"$scratch/data"
	dd if="$scratch/data" of="$2" bs="$4" oflag=direct conv=notrunc
	dd if="$3" bs="$4" count="$5" iflag=direct | cmp - "$scratch/data"
	dd if="$2" bs="$4" count="$5" iflag=direct | cmp - "$scratch/data"
	assert_grown "mrc$1.tx_bytes" $bytes
	assert_grown "mrc$1.rx_bytes" $bytes
}

disk_copies() { has_remote_disk && copies 0 "$remote" /dev/ram0 "$@"; }

share_copies() {
	mark_counters '[rt]x_bytes'
	head -c $(($1 * $2)) /dev/urandom >"$scratch/data"
	dd if="$scratch/data" of=$nfs_mount/file bs="$1" oflag=direct
	cmp "$scratch/data" /srv/share/file
	dd if=$nfs_mount/file bs="$1" iflag=direct | cmp - "$scratch/data"
	assert_grown "mrc$nfs_client.tx_bytes" $(($1 * $2))
	assert_grown "mrc$nfs_client.rx_bytes" $(($1 * $2))
}

disk_appears() {
	make_disk 64
	follow h1 names target
	connect_disk
}

controller_is_reset() {
	echo 1 | tee /sys/class/nvme/nvme*/reset_controller
	disk_copies 65536 8
}

irq_polls() { awk -v cpu="$1" '$1 == "IRQ_POLL:" { print $(cpu + 2) }' /proc/softirqs; }

# Queue N has vector N, which is CPU N, and its packets arrive on the other. The block layer
# chooses which CPU submits to it.
completions_follow_their_vectors() {
	local cpu submitter here there
	has_remote_disk
	for cpu in 0 1; do
		echo $((2 >> cpu)) | tee /sys/class/net/h0p?/queues/rx-0/rps_cpus
		submitter=$(cat /sys/class/nvme/nvme*/nvme*n1/mq/$cpu/cpu_list)
		here=$(irq_polls $cpu) there=$(irq_polls $((1 - cpu)))
		taskset -c "$submitter" dd if="$remote" of=/dev/null bs=4k count=50 iflag=direct
		assert "$(irq_polls $cpu) - $here >= 50 && $(irq_polls $((1 - cpu))) - $there < 10"
	done
	echo 0 | tee /sys/class/net/h0p?/queues/rx-0/rps_cpus
}

# While every packet buffer that the pools lack is refused, the reserve has to do.
needs_no_new_buffers() {
	local knobs=/sys/kernel/debug/fail_page_alloc status=0
	mark_counters tx_from_reserve
	echo 1 >$knobs/min-order
	echo Y >$knobs/ignore-gfp-wait
	echo 0 >$knobs/verbose
	echo -1 >$knobs/times
	echo 100 >$knobs/probability
	disk_copies 1048576 1 &
	wait $! || status=$?
	echo 0 >$knobs/probability
	assert "$status == 0"
	assert_grown mrc0.tx_from_reserve 100
	assert_grown mrc1.tx_from_reserve 100
}

# The debug kernel has the smaller ext2.
disk_is_mounted() {
	if is_debug_kernel; then
		has_remote_disk
		mkfs.ext2 "$remote"
		mount --mkdir "$remote" $nvme_mount
	else
		follow h0 format
	fi
	keep_a_file $nvme_mount
}

keep_a_file() {
	head -c 300000 /dev/urandom >"$scratch/kept"
	dd if="$scratch/kept" of="$1/kept" bs=1M conv=fsync
	# On ext2, a file's fsync leaves its name in memory, for writeback to find 30 s later.
	sync "$1"
}

has_the_file() { dd if="$1/kept" bs=1M iflag=direct | cmp - "$scratch/kept"; }

share_is_mounted() {
	follow h2 mount
	# Newer kernels do not wait for a network that is missing from a container, which h2 is.
	if [[ $(findmnt -no OPTIONS $nfs_mount) = *fatal_neterrors=ENET* ]]; then
		umount $nfs_mount
		nsenter --net=/run/netns/h2 mount -t nfs -o vers=4.2,proto=rdma,fatal_neterrors=none \
			"$MRC_ADDR_1:/srv/share" $nfs_mount
	fi
	assert_match "$(findmnt -no OPTIONS $nfs_mount)" proto=rdma
}

fio_outlives_the_planes() {
	local job jobs=()
	for job in $nvme_mount $nfs_mount; do
		fio_job "${job##*/}" "$job/fio" --direct=1 --size=16m --verify_backlog=16 \
			--time_based --runtime=$((deadline * 5)) &
		jobs+=("$!")
	done
	wait_until has_grown mrc0.tx_response_packets 200
	wait_until has_grown mrc2.tx_response_packets 200
	upset_planes 2
	for job in "${jobs[@]}"; do
		pkill -P "$job" -x fio
		# fio ends with 128 if it was stopped, and had no error.
		wait "$job" || assert "$? == 128"
	done
}

# start_writing FOLDER: in the background, until "$scratch/enough" exists.
start_writing() {
	rm -f "$scratch/enough"
	mountpoint "$1"
	rm -f "$1/busy"
	until [ -e "$scratch/enough" ]; do
		dd if="$scratch/kept" of="$1/busy" bs=1M oflag=direct conv=fsync status=none
	done &
	wait_until test -s "$1/busy"
}

# rides_out 'FOLDER...' 'HOST...' COMMAND...: which removes those hosts' devices.
rides_out() {
	local folder writers=() status=0
	for folder in $1; do
		start_writing "$folder"
		writers+=("$!")
	done
	"${@:3}" || status=$?
	# shellcheck disable=SC2086 # a list
	bring_back $2
	touch "$scratch/enough"
	for folder in $1; do
		wait "${writers[0]}"
		writers=("${writers[@]:1}")
		has_the_file "$folder"
	done
	return $status
}

server_returns() {
	cp "$scratch/kept" $nfs_mount/kept
	echo 1 | tee /sys/class/nvme/nvme*/reconnect_delay
	rides_out "$nvme_mount $nfs_mount" 1 rdma link delete mrc1
}

# The CM would go on asking for 70 s.
leave_while_connecting() {
	mark_counters datagram_given_up
	rdma link delete mrc1
	wait_until has_grown mrc2.datagram_given_up
	timeout 45 rdma link delete mrc2
}

# Linux deletes the controllers of a device that leaves, so the disk is connected anew.
module_returns() {
	local writer
	start_writing $nvme_mount
	writer=$!
	rides_out $nfs_mount '0 1 2' timeout "$deadline" rmmod mrc
	wait $writer || true
	umount $nvme_mount
	connect_disk
	mount "$remote" $nvme_mount
	has_the_file $nvme_mount
}

all_is_let_go() {
	follow h0 names disconnect
	umount $nfs_mount
	withdraw_disk
	wait_until has_no_connections
}

has_no_connections() { [ -z "$(connections)" ]; }

share_by_ipv6() {
	local nfs_client=1
	exportfs -o rw,no_subtree_check '[fd00:1::]/64:/srv/share'
	nsenter --net=/run/netns/h1 mount -t nfs -o vers=4.2,proto=rdma6 "[$MRC_ADDR_0]:/srv/share" \
		$nfs_mount
	share_copies 1048576 2
	umount $nfs_mount
}

is_stock_kernel() { [ "$MRC_LAB_KERNEL" = stock ]; }

nfs_client=2
# What survives must not depend on whether periodic writeback had its turn.
writeback=$(</proc/sys/vm/dirty_writeback_centisecs)
echo 0 >/proc/sys/vm/dirty_writeback_centisecs
install_programs
# Earlier suites have filled the module's pools of buffers, and one case needs them empty.
if is_debug_kernel; then
	rmmod mrc
	modprobe mrc
fi
wire_for_storage --hosts 3 --initial 2 --ipv4
# Its grace period passes during the cases of NVMe.
check "a share is exported" export_share
check "a disk is offered and connected" disk_appears
# This comes first, while the pools of buffers are small.
! is_debug_kernel || check "I/O goes on when no buffer can be allocated" needs_no_new_buffers
check "NVMe: 4 KiB, which travel in the command" disk_copies 4096 "$(by_kernel 64 16)"
check "NVMe: 1 MiB, which the server reads" disk_copies 1048576 "$(by_kernel 8 2)"
check "NVMe: sizes that end within a page" disk_copies 20992 8
check "NVMe: the controller is reset" controller_is_reset
# The debug kernel has no RPS, and a KUnit case in place of this.
is_debug_kernel || check "NVMe: each queue completes on its vector's CPU" completions_follow_their_vectors
check "the disk is formatted and mounted" disk_is_mounted
check "the share is mounted" share_is_mounted
check "NFS: odd sizes" share_copies 1001 "$(by_kernel 50 10)"
check "NFS: odd sizes that need registering" share_copies 70001 4
check "NFS: 1 MiB" share_copies 1048576 "$(by_kernel 8 2)"
! is_stock_kernel ||
	check "fio notices neither a cut plane nor a silent one" undisturbed fio_outlives_the_planes
check "both reconnect when the server's device returns" server_returns
! is_stock_kernel || check "NFS lets its device go while it connects, and waits for its return" \
	rides_out $nfs_mount '1 2' leave_while_connecting
check "the module is removed under both, and they work again when it returns" module_returns
check "the disk and the share are let go" all_is_let_go
if is_stock_kernel; then
	check "every block of the page was used" none_is_left "^$page/"
	wire_for_storage --initial 1
	check "NFS over IPv6" share_by_ipv6
fi
check "the server stops" withdraw_share
echo "$writeback" >/proc/sys/vm/dirty_writeback_centisecs
wire --fabric none
finish
