# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# The pages about programs, on a fabric of three hosts.

# c_program HEADER FUNCTION_HEAD PREPARATION NAME ENDING: a function around a block.
c_program() {
	local text
	text=$(text_of "$4")
	printf '%s\n' "#include <$1>" "$2" '{' "$3" "$text" "$5" '}' >program.c
}

verbs_programs() {
	local gids
	in_the_lab '' example | diff -u "$blocks/$page/example.output" -
	gids=$(run h0 gids)
	assert_match "$gids" "GID\[ +$MRC_GID_0\]:\s+$MRC_ADDR_0.*GID index $MRC_GID_0 "
	c_program infiniband/mrcdv.h \
		'int step(struct ibv_qp *qp, struct ibv_qp_attr rtr_attr, int rtr_mask)' \
		'' attributes 'return err;'
	cc -fsyntax-only -Wall -Werror -Iproviders/mrc/include program.c
}

# The QP is its own peer. The page polls one completion, and the ending the other.
libmrc_connection() {
	c_program mrc.h 'int main(void)' "
		struct ibv_context *verbs = ibv_open_device(ibv_get_device_list(NULL)[0]);
		struct ibv_pd *pd = ibv_alloc_pd(verbs);
		struct ibv_send_wr write = { .opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
					     .send_flags = IBV_SEND_SIGNALED, .imm_data = 42 };
		struct ibv_recv_wr receive = {};
		union ibv_gid peer_gid;
		struct ibv_wc wc, other;
		uint8_t gid_index = $MRC_GID_0;
		uint32_t qpn;
		#define peer_qpn qpn
		ibv_query_gid(verbs, 1, gid_index, &peer_gid);" connection "
		while (!mrc_poll_cq(cq, 1, &other))
			;
		return wc.status || other.status || wc.imm_data + other.imm_data != 42;"
	run - compile
	timeout "$deadline" ./a.out
}

# In place of Open MPI's: mpirun --host HOST,... COMMAND...
mpirun() {
	local hosts rank pids=()
	IFS=, read -ra hosts <<<"$2"
	for rank in "${!hosts[@]}"; do
		OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=${#hosts[@]} \
			ip netns exec "${hosts[rank]}" "${@:3}" &
		pids+=("$!")
	done
	for rank in "${!pids[@]}"; do
		wait "${pids[rank]}"
	done
}
export -f mpirun

# served NAME: run it on h0, with a server on h1.
served() {
	local server
	start_text h1 'mrcperf server -q >&2'
	server=$!
	run h0 "$1"
	wait $server
}

# `ip netns exec` puts these in place of /etc/hosts.
name_the_hosts() {
	local n
	mkdir -p /etc/netns/h{0,1,2}
	for n in 0 1 2; do
		printf '%s\n' "$MRC_MGMT_0 h0" "$MRC_MGMT_1 h1" "$MRC_MGMT_2 h2" >/etc/netns/h$n/hosts
	done
}

mrcperf_commands() {
	name_the_hosts
	assert_match "$(together pair h0 h1)" $'\n +65536 +[0-9]+ +100 '
	assert_match "$(together ranks h0 h1 h2)" 'allreduce of 3 ranks.*Every result was exact'
	assert_match "$(run - launcher)" 'alltoall of 3 ranks.*Every result was exact'
	assert_match "$(served operations)" $'rc QP.*, read\n.*\n +65536 +[0-9]+ +100 '
	served series | jq -e '.ok and (.results[0].intervals | length) >= 8'
	assert_match "$(served json)" $'^0[.0]*\t[0-9]'
	rm -r /etc/netns/h{0,1,2}
}

# start_by_ssh HOST NAME: on a terminal, as a user would.
start_by_ssh() {
	local text
	text=$(text_of "$2")
	mrc-ssh "$1" timeout "$deadline" bash -ec "${text@Q}" </dev/ptmx &
}

# sends BYTES NAME: h0 does, as the page's counter shows.
sends() {
	local before
	before=$(run - counter)
	start_by_ssh h0 "$2"
	wait $!
	assert "$(run - counter) - $before >= $1" "$2 used the device"
}

# serves BYTES NAME READY_COMMAND...
serves() {
	local server
	start_by_ssh h1 "$2.h1"
	server=$!
	wait_until "${@:3}"
	sends "$1" "$2.h0"
	wait $server
}

h1_listens_on() { [ -n "$(ss -N h1 -Hltn sport "$1")" ]; }
h1_listens_by_cm() { [[ $(on_host 1 rdma resource show cm_id link mrc1) == *LISTEN* ]]; }

others_programs() {
	local server
	# Every host's ports have the same address, so the page's trap of TCP lanes applies.
	local -x UCX_TLS=^tcp
	echo 0 >/sys/class/infiniband/mrc0/ports/1/hw_counters/lifespan
	sends $((2 << 20)) open-mpi
	serves $((20 * 262144)) ucx h1_listens_on 13337
	# This server can miss its client's last message, as the page's traps say.
	start_by_ssh h1 libfabric.h1
	server=$!
	wait_until h1_listens_on 47592
	sends $((10 * 65536)) libfabric.h0
	end_process $server
	serves 640 rdma-cm h1_listens_by_cm
}

has_said() { grep -q "$1" "$scratch/said"; }
# Prints the EVs in a state, in the example's words.
evs_that_are() { mrcctl ev show mrc0 1 | sed -nE "s/.* ev ([^ ]+) .*state $1( .*|$)/$1 \1/p"; }

avoids_the_spine() {
	count_spines
	delivers 1 500
	count_spines
	((spine_packets[p1s0] <= chatter && spine_packets[p1s1] > 50))
}

# A path that is bad has yet to be denied, and one that is neither would carry data.
has_settled() { [ -z "$(evs_that_are bad)" ] && avoids_the_spine && [ -z "$(evs_that_are bad)" ]; }
says_what_it_did() { [ "$(evs_that_are denied | sort)" = "$(grep denied "$scratch/said" | sort -u)" ]; }

# These blocks leave jobs behind, so they run in this shell.
type_in() {
	local text
	text=$(text_of "$1")
	eval "$text"
}

example_controller() {
	local client
	type_in start >"$scratch/said"
	wait_until has_said 'profile 1 is online'
	type_in traffic
	client=$!
	! avoids_the_spine || fail "no path leads through the spine"

	type_in fault
	wait_until has_said '^denied 1/'
	wait_until has_settled
	wait_until says_what_it_did
	note "$(grep -c denied "$scratch/said") denials"

	# A QP alone would go back to the spine now.
	mrc-fabric restore p1s0
	wait_until avoids_the_spine
	kill $client
	wait $client
	mrcctl route delete mrc0 "$MRC_ADDR_1"
}
