// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the peer of an RC QP achieves with SENDs, READs, atomics and responses that break the rules.
#include "rigged.h"

namespace {

constexpr uint8_t nak_invalid_request = 0x61, nak_remote_access = 0x62;

class RcPeer : public Rigged {
protected:
	RcPeer()
	{
		reconnect();
	}

	void reconnect(const Path &path = full_rc)
	{
		end.move_to(IBV_QPS_RESET);
		while (host.has_event())
			host.wait_event();
		rig.drain();
		connect_to_peer(end, ipv6_link, path);
	}

	// Packet @number of a message of three, as the PSN @after the first.
	Bytes segment(Opcode opcode, uint32_t number, uint32_t after) const
	{
		Bytes bytes = headers(opcode, end.qp->qp_num, first_psn + after,
				      is_send(opcode) ? 0 : flag_response);

		set_oeth(bytes, number * mtu, 3 * mtu);
		add_payload(bytes, Bytes(mtu, 0x55));
		return bytes;
	}

	// That the request draws this NAK, and that no response leaves.
	void expect_refusal(Opcode opcode, Remote of, uint8_t syndrome, const Path &path = full_rc)
	{
		const Growth responses(host, "tx_response_packets");

		reconnect(path);
		send(request_to(end, first_psn, opcode, of));
		EXPECT_EQ(rig.wait_for(ack)[bth_size], syndrome);
		EXPECT_EQ(end.state(), IBV_QPS_ERR);
		EXPECT_EQ(responses(), 0U);
	}

	Buffer memory{ host, 3 * mtu, { .access = all_rights } };
	Endpoint end{ host, IBV_QPT_RC };
};

TEST_F(RcPeer, ReadsAndChangesOnlyWhatBothTheRegionAndTheQpAllow)
{
	const Host other = rig.open();
	Buffer foreign(other, page, { .access = all_rights }),
		stale(host, page, { .access = all_rights });
	const Remote kernel = { kernel_address, kernel_key() };

	stale.deregister();
	for (const Opcode opcode : { read_request, cmp_swap, fetch_add }) {
		const int others =
			all_rights & ~(opcode == read_request ? IBV_ACCESS_REMOTE_READ :
								IBV_ACCESS_REMOTE_ATOMIC);
		const Buffer closed(host, page, { .access = others });
		const Remote good = memory.at();

		SCOPED_TRACE(int{ opcode });
		for (const Remote bad :
		     { closed.at(), foreign.at(), stale.at(), kernel, memory.at(-8),
		       memory.at(3 * mtu), Remote{ good.addr, good.rkey ^ 1 },
		       Remote{ UINT64_MAX - 7, good.rkey } })
			expect_refusal(opcode, bad, nak_remote_access);
		expect_refusal(opcode, good, nak_invalid_request,
			       { .access = static_cast<unsigned int>(others), .complete = true });
		EXPECT_TRUE(closed.is_blank() && foreign.is_blank() && stale.is_blank() &&
			    memory.is_blank());
	}

	// With nothing wrong, the same packets work.
	reconnect();
	send(request_to(end, first_psn, fetch_add, memory.at()));
	rig.wait_for(atomic_response);
	EXPECT_EQ(memory.word(), 1U);
	send(request_to(end, first_psn + 1, read_request, memory.at()));
	EXPECT_EQ(rig.wait_for(read_response_only)[header_size(read_response_only, 0)], 1);
}

TEST_F(RcPeer, GetsNoResendOfMemoryThatHasBeenDeregistered)
{
	send(request_to(end, first_psn, read_request, memory.fill().at()));
	rig.wait_for(read_response_only);
	memory.deregister();
	rig.drain();

	Bytes missed = headers(nack, end.qp->qp_num, first_psn, flag_response);
	missed[bth_size + 2] = 0x01;
	set_field(missed, bth_size + 8, 4, peer_qpn << 16 | (end.qp->qp_num & 0xffff));
	set_field(missed, bth_size + 13, 3, first_psn);
	send(missed);
	EXPECT_EQ(rig.wait_for(error_response).size(), header_size(error_response, 0) + icrc_size);
}

TEST_F(RcPeer, ThatAcknowledgesNothingHasOnlySoManyAtomicsExecuted)
{
	constexpr uint32_t allowed = full_rc.max_dest_rd_atomic, sent = 4 * allowed;
	const Growth arrived(host, "rx_atomic_requests");

	for (uint32_t i = 0; i < sent; i++)
		send(request_to(end, first_psn + i, fetch_add, memory.at()));
	arrived.wait(sent);
	wait_until([&] { return memory.word() >= allowed; });
	EXPECT_EQ(end.state(), IBV_QPS_RTS);
	end.move_to(IBV_QPS_RESET);
	EXPECT_LE(memory.word(), 2 * allowed);
}

// The gap would pass for the peer's data, and a kernel user might give it back to the peer.
TEST_F(RcPeer, CannotLeaveAGapInASend)
{
	end.receive(0, { memory.whole() });
	send(segment(send_first, 0, 0));
	send(segment(send_last, 2, 1));
	EXPECT_EQ(end.wait_receive().status, IBV_WC_WR_FLUSH_ERR);

	reconnect();
	end.receive(0, { memory.whole() });
	for (const Bytes &part :
	     { segment(send_first, 0, 0), segment(send_last, 2, 2), segment(send_middle, 1, 1) })
		send(part);
	EXPECT_EQ(end.wait_receive().status, IBV_WC_SUCCESS);
}

TEST_F(RcPeer, CannotLeaveAGapInAResponse)
{
	for (const bool whole : { false, true }) {
		reconnect();
		end.post(Read{ .to = { memory.whole() } });
		rig.wait_for(read_request);
		send(segment(read_response_first, 0, 0));
		if (whole)
			send(segment(read_response_middle, 1, 1));
		send(segment(read_response_last, 2, 1 + whole));
		EXPECT_EQ(end.wait_send().status, whole ? IBV_WC_SUCCESS : IBV_WC_BAD_RESP_ERR);
	}
}

TEST_F(RcPeer, CannotAnswerWithMoreThanWasAskedFor)
{
	for (const Work &request : { Work(Read{ .to = { memory.sge(0, mtu) } }),
				     Work(Atomic{ .result = { memory.whole() } }) }) {
		reconnect();
		end.post(request);
		rig.wait_for(request.wr.opcode == IBV_WR_RDMA_READ ? read_request : fetch_add);
		send(segment(read_response_first, 0, 0));
		EXPECT_EQ(end.wait_send().status, IBV_WC_BAD_RESP_ERR);
		EXPECT_TRUE(memory.is_blank());
	}
}

} // namespace
