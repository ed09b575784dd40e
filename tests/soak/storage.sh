#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# usage: storage.sh direct|dirty SECONDS
#
# fio verifies NVMe and NFS side by side, while planes are cut, fall silent and return.
# With "dirty" it writes through the page cache, and its files are larger than the free memory.

# shellcheck source=tests/selftests/storage/lib.sh
. "$(dirname "$0")/../selftests/storage/lib.sh"

part=$1 seconds=$2 file_mib=300

# The server shares the guest's memory, and must need no more of it to take a write.
set_up() {
	export_share
	dd if=/dev/zero of=/srv/share/fio bs=1M count=$file_mib
	chmod a+w /srv/share/fio
	make_disk $((file_mib + 50))
	follow h1 names target
	connect_disk
	# Or mkfs would give the RAM disk's pages back.
	echo 0 | tee /sys/block/nvme*n1/queue/discard_max_bytes
	follow h0 format
	follow h2 mount
}

# Prints the percentage of the memory that reclaim can have which is dirty, every second.
watch_dirty_pages() {
	while :; do
		awk '/^(MemFree|Active\(file\)|Inactive\(file\)):/ { all += $2 }
		     /^(Dirty|Writeback):/ { dirty += $2 }
		     END { print int(100 * dirty / all) }' /proc/meminfo
		pause 1
	done
}

# The NVMe target allocates a buffer for each command, from the same memory. If none of that
# were clean or free, it would wait for the very writes that it is to take, on any transport.
allow_dirty_pages() {
	sysctl vm.dirty_ratio=88 vm.dirty_background_ratio=80 vm.dirty_expire_centisecs=60000 \
		vm.watermark_scale_factor=200
	echo 8 | tee /sys/block/nvme*c*n1/queue/nr_requests
}

reclaimed() { awk '/^pgsteal_(kswapd|direct) / { sum += $2 } END { print sum }' /proc/vmstat; }

fio_runs() {
	local folder job jobs=() options=(--direct=1 --verify_backlog=64 --time_based)
	local end=$((SECONDS + seconds)) rounds=0 before
	if [ "$part" = dirty ]; then
		allow_dirty_pages
		# Each loop writes the file, drops it from the cache and reads it back.
		options=(--ioengine=psync --iodepth=1 --loops=1000)
		watch_dirty_pages >"$scratch/dirty" &
	fi
	before=$(reclaimed)
	for folder in $nvme_mount $nfs_mount; do
		fio_job "${folder##*/}" "$folder/fio" --size=${file_mib}m --runtime="$seconds" \
			"${options[@]}" --output-format=json --output="$scratch/${folder##*/}.json" &
		jobs+=("$!")
	done
	while ((SECONDS + 60 <= end)); do
		pause 10
		upset_planes 15
		rounds=$((rounds + 1))
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done

	note "$rounds times a plane was cut and another silent"
	for job in disk1 share; do
		note "$(jq -r '.jobs[0] | "\(.jobname): \(.write.io_kbytes / 1024 | floor) MiB written, " +
			"\(.read.io_kbytes / 1024 | floor) MiB verified"' "$scratch/$job.json")"
		jq -e '.jobs[0] | .error == 0 and .read.io_kbytes > 0' "$scratch/$job.json"
	done
	[ "$part" = dirty ] || return 0
	before=$((($(reclaimed) - before) / 256))
	note "$before MiB reclaimed; up to $(sort -n "$scratch/dirty" | tail -n 1)% was dirty"
	assert "$before > $file_mib && $(sort -n "$scratch/dirty" | tail -n 1) >= 70"
}

kernel_is_quiet() {
	! dmesg | grep -Ei 'I/O error|error recovery|timeout|reconnect|resetting|not responding|oom'
}

install_programs
wire_for_storage --hosts 3 --initial 2 --ipv4
check "the disk and the share are mounted" set_up
dmesg --clear
check "$part: no error, no wrong byte, and no connection replaced" undisturbed fio_runs
check "the kernel has logged no time-out, reset or reconnect" kernel_is_quiet
finish
