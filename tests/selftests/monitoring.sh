#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native
#
# What monitoring reads of any RDMA device: its standard sysfs files, port counters and GUID.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

exporter=$(dirname "$0")/../../build/lab/node-exporter/prometheus-node-exporter
devices=/sys/class/infiniband

port_counter() { cat "$devices/$1/ports/1/counters/$2"; }

is_quiet() {
	mark_counters '[rt]x_packets'
	pause 0.2
	! has_grown mrc0.rx_packets && ! has_grown mrc1.rx_packets
}

counters_follow_traffic() {
	local errors sent
	errors=$(port_counter mrc1 port_rcv_errors) sent=$(port_counter mrc0 port_xmit_data)
	mrc-fabric degrade all --corrupt 10
	transfer --size 256K --count 4
	mrc-fabric restore all
	wait_until is_quiet
	read_counters
	assert "($(port_counter mrc0 port_xmit_data) - $sent) * 4 > 1 << 20" "it counts words"
	assert "$(port_counter mrc0 port_xmit_data) == now[mrc0.tx_bytes] / 4"
	assert "$(port_counter mrc1 port_rcv_data) == now[mrc1.rx_bytes] / 4"
	assert "$(port_counter mrc0 port_xmit_packets) == now[mrc0.tx_packets]"
	assert "$(port_counter mrc1 port_rcv_packets) == now[mrc1.rx_packets]"
	assert "$(port_counter mrc1 port_rcv_errors) > $errors" "corrupt packets are errors"
}

port_is() { [[ $(<"$devices/mrc0/ports/1/state") == *"$1" ]]; }

link_downed_counts_the_last_plane() {
	local before
	before=$(port_counter mrc0 link_downed)
	mrc-fabric cut h0
	wait_until port_is DOWN
	mrc-fabric restore all
	wait_until port_is ACTIVE
	assert "$(port_counter mrc0 link_downed) == $before + 1" "two planes failed, and one port"
}

discards_are_counted() {
	local before
	before=$(port_counter mrc0 port_xmit_discards)
	mark_counters
	on_host 0 nft 'add table inet t; add chain inet t c { type filter hook output priority 0; };
		add rule inet t c udp dport 4791 drop'
	! on_host 0 mrcctl probe mrc0 "$MRC_ADDR_1" count 1 timeout 100ms || fail "a probe got through"
	on_host 0 nft delete table inet t
	assert_grown mrc0.drop_firewall
	assert "$(port_counter mrc0 port_xmit_discards) >= $before + grown[mrc0.drop_firewall]"
}

# The collector reads a folder of our making, with a mock card beside the real devices.
exporter_reads_every_card() {
	local class=$scratch/sys/class/infiniband file metrics pid least
	mkdir -p "$class/card0/ports/1/counters"
	for file in fw_ver:1.0 board_id:mock ports/1/{'state:4: ACTIVE','phys_state:5: LinkUp'} \
		ports/1/{'rate:100 Gb/sec (4X EDR)',counters/port_rcv_packets:7}; do
		echo "${file#*:}" >"$class/card0/${file%%:*}"
	done
	ln -s $devices/mrc[01] "$class"
	least=$(port_counter mrc0 port_xmit_data)

	"$exporter" --path.sysfs="$scratch/sys" --web.listen-address=127.0.0.1:19100 \
		--web.disable-exporter-metrics --collector.disable-defaults --collector.infiniband &
	pid=$!
	wait_until is_listening $pid 19100
	metrics=$(/run/mrc-lab/busybox wget -q -O - http://127.0.0.1:19100/metrics)
	kill $pid
	wait $pid || true

	assert_match "$metrics" 'node_scrape_collector_success\{collector="infiniband"\} 1'
	assert_match "$metrics" 'port_packets_received_total\{device="card0",port="1"\} 7'
	assert_match "$metrics" 'info\{board_id="software",device="mrc1",firmware_version="[0-9.]+"'
	assert_match "$metrics" 'port_data_transmitted_bytes_total\{device="mrc0",port="1"\} ([0-9.e+]+)'
	jq -en "${BASH_REMATCH[1]} >= 4 * $least and $least > 0"
}

firmware_is_the_release() {
	local release
	release=$(mrcctl --version)
	release=${release##* }
	assert_match "$(<$devices/mrc0/fw_ver)" "^$release$"
	assert_match "$(ibv_devinfo -d mrc0)" "fw_ver:\s+$release\s"
}

description_is_writable() {
	local file=$devices/mrc0/node_desc before
	before=$(<$file)
	printf '%070d' 0 >$file
	assert_match "$(<$file)" '^0{64}$'
	echo "rack7 mrc0" >$file
	assert_match "$(<$file) $(wc -l <$file)" '^rack7 mrc0 1$'
	assert_match "$(<$devices/mrc1/node_desc)" "^$before$"
	echo "$before" >$file
}

guids() { cat $devices/*/node_guid; }

guids_are_unique_and_stable() {
	local first
	modprobe rdma_rxe
	ip -batch - <<-END
	link add name eth2 address 02:00:00:00:00:17 type veth peer name eth3
	link add name twin address 02:00:00:00:00:17 type dummy
	link add name triplet address 02:00:00:00:00:17 type mrc
	END
	rdma link add soft type rxe netdev eth2
	rdma link add one type mrc netdev eth2
	first=$(<$devices/one/node_guid)
	rdma link add two type mrc netdev twin
	# The same address and the same name, while the first is still in use.
	rdma dev set one name renamed
	rdma link add one type mrc netdev triplet
	assert "$(guids | sort -u | wc -l) == 6" "$(guids)"

	rdma link delete one
	rdma link delete renamed
	rdma link add one type mrc netdev eth2
	assert_match "$(<$devices/one/node_guid)" "^$first$"
	printf 'link delete %s\n' one two soft | rdma -b -
	printf 'link delete dev %s\n' eth2 twin triplet | ip -batch -
	rmmod rdma_rxe
}

check "the port's counters follow the traffic and its errors" counters_follow_traffic
check "node_desc can be written" description_is_writable
check "node_exporter reports mrc devices, and the card beside them" exporter_reads_every_card
check "fw_ver is the release" firmware_is_the_release
check "port_xmit_discards counts packets that cannot leave" discards_are_counted
check "link_downed counts the port's failures" link_downed_counts_the_last_plane
check "devices that share a MAC address have GUIDs of their own, which last" \
	guids_are_unique_and_stable
finish
