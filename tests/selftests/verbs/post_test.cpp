// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Posting: refusals, the edges of the queues, ibv_wr_ batches, and when the doorbell rings.
#include "fixture.h"

namespace {

using Posts = QpPair;
ON_BOTH_QP_TYPES(Posts);

TEST_P(Posts, WhatTheTypeLacksIsRefusedAndTheQpLivesOn)
{
	std::vector lacking = { IBV_WR_TSO };

	if (type == IBV_QPT_MRC)
		lacking.insert(lacking.end(),
			       { IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_READ,
				 IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD,
				 IBV_WR_SEND_WITH_INV, IBV_WR_LOCAL_INV, IBV_WR_BIND_MW });
	connect(a, b);
	for (const ibv_wr_opcode opcode : lacking) {
		ibv_send_wr wr = Write{}.request(), *bad = nullptr;

		wr.opcode = opcode;
		EXPECT_EQ(ibv_post_send(a.qp.get(), &wr, &bad), EOPNOTSUPP) << opcode;
		EXPECT_EQ(bad, &wr);
	}
	expect_transfer(a, b);
}

TEST_P(Posts, AChainIsPostedUpToItsBadRequest)
{
	size_t refused = 0;

	connect(a, b);
	EXPECT_EQ(a.try_post({ { .id = 1 }, { .id = 2, .flags = IBV_SEND_IP_CSUM }, { .id = 3 } },
			     &refused),
		  EINVAL);
	EXPECT_EQ(refused, 1U);
	a.post({ .id = 4 });
	expect_completion(a.wait_send(), 1);
	expect_completion(a.wait_send(), 4);
}

TEST_P(Posts, ReceivesWaitForInitAndSendsForRts)
{
	EXPECT_EQ(a.try_receive(), EINVAL);
	EXPECT_EQ(a.try_post({ Write{} }), EINVAL);
	for (const ibv_qp_state state : { IBV_QPS_INIT, IBV_QPS_RTR }) {
		a.advance(state, b);
		EXPECT_EQ(a.try_receive(), 0);
		EXPECT_EQ(a.try_post({ Write{} }), EINVAL);
	}
}

TEST_P(Posts, AReceiveWithTooManySgesIsRefused)
{
	ibv_sge sges[2] = {};
	ibv_recv_wr wr = { .wr_id = 0, .next = nullptr, .sg_list = sges, .num_sge = 2 }, *bad = {};

	a.advance(IBV_QPS_INIT, b);
	EXPECT_EQ(ibv_post_recv(a.qp.get(), &wr, &bad), EINVAL);
	EXPECT_EQ(bad, &wr);
}

TEST_P(Posts, ExactlyTheDepthFits)
{
	for (const uint32_t depth : { 0, 1, 2, 3, 100 }) {
		Endpoint alone(h0, type, { .cap = { depth, depth, 1, 1, 0 } });
		size_t refused = 0;

		SCOPED_TRACE(depth);
		EXPECT_EQ(alone.granted.max_send_wr, depth);
		EXPECT_EQ(alone.granted.max_recv_wr, depth);
		alone.advance(IBV_QPS_RTS, b);
		EXPECT_EQ(alone.try_post(std::vector<Write>(depth + 1), &refused), ENOMEM);
		EXPECT_EQ(refused, depth);
		alone.post_receives(depth);
		EXPECT_EQ(alone.try_receive(), ENOMEM);
	}
}

TEST_P(Posts, ACompletionMakesRoomAtOnce)
{
	for (const uint32_t depth : { 1, 3 }) {
		const Shape shape = { .cap = { depth, depth, 1, 1, 0 } };
		Endpoint sender(h0, type, shape), receiver(h1, type, shape);

		connect(sender, receiver);
		for (uint32_t i = 0; i < 24 + depth; i++) {
			if (i >= depth) {
				expect_completion(receiver.wait_receive(), i - depth);
				expect_completion(sender.wait_send(), i - depth);
			}
			if (i < 24) {
				ASSERT_EQ(receiver.try_receive(i), 0);
				ASSERT_EQ(sender.try_post({ { .id = i, .imm = i } }), 0);
			}
		}
	}
}

TEST_P(Posts, AChainRingsOnceAndReceivesAndPollsNever)
{
	const Growth at_sender(h0, "doorbells"), at_receiver(h1, "doorbells");

	connect(a, b);
	b.post_receives(32);
	must(a.try_post(std::vector<Write>(32, { .imm = 0 })));
	for (uint64_t i = 0; i < 32; i++) {
		expect_completion(a.wait_send(), 0);
		expect_completion(b.wait_receive(), i);
	}
	EXPECT_EQ(at_sender(), 1U);
	EXPECT_EQ(at_receiver(), 0U);
}

TEST_P(Posts, ABusyQpNeedsNoDoorbell)
{
	// More packets than the window holds, to a peer that does not answer yet.
	Path path = { .mtu = IBV_MTU_256, .timeout = 0 };

	path.mrc.comp_mask = MRCDV_QP_MPR;
	path.mrc.mpr = 1;
	a.advance(IBV_QPS_RTS, b, path);
	a.post({ .from = { source.whole() }, .to = target.at() });

	const Growth doorbells(h0, "doorbells");
	for (uint64_t id = 1; id < 32; id++)
		a.post(small_write(id));
	EXPECT_EQ(doorbells(), 0U);

	b.advance(IBV_QPS_RTR, a, path);
	for (uint64_t id = 0; id < 32; id++)
		expect_completion(a.wait_send(), id);
}

// Each post races with the NIC going idle after the completion before it.
TEST_P(Posts, NoPostIsMissed)
{
	connect(a, b);
	for (uint64_t id = by_kernel(1000, 60); id; id--) {
		a.post({ .id = id });
		spin_until([&] { return poll_one(a.qp->send_cq).has_value(); });
	}
	EXPECT_EQ(a.query().sq_psn, (Path().psn + by_kernel(1000, 60)) & 0xffffff);
}

class Batches : public QpPair {
protected:
	Batches()
	{
		connect(sender, b);
	}

	void begin_write(uint64_t id, size_t offset = 0)
	{
		qp->wr_id = id;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, target.at().rkey, target.at(offset).addr);
	}

	// One good write and then @rest must fail with @error, and post nothing.
	void expect_refusal(int error, const std::function<void()> &rest)
	{
		ibv_wr_start(qp);
		begin_write(1);
		ibv_wr_set_inline_data(qp, source.bytes().data(), 8);
		rest();
		EXPECT_EQ(ibv_wr_complete(qp), error);
		expect_nothing_posted();
	}

	void expect_nothing_posted()
	{
		sender.post({ .id = 2 });
		expect_completion(sender.wait_send(), 2);
		EXPECT_TRUE(target.is_blank());
	}

	Endpoint sender{ h0, type, { .cap = { 8, 0, 2, 0, 32 }, .extended = true } };
	ibv_qp_ex *qp = ibv_qp_to_qp_ex(sender.qp.get());
};
ON_BOTH_QP_TYPES(Batches);

TEST_P(Batches, EverySetterWorksBehindOneDoorbell)
{
	const ibv_sge one = source.sge(0, 2000),
		      two[] = { source.sge(2000, 1), source.sge(2001, 99) };
	const ibv_data_buf pieces[] = { { &source.bytes()[2110], 3 },
					{ &source.bytes()[2113], 17 } };
	const Growth doorbells(h0, "doorbells");

	ASSERT_NE(qp, nullptr);
	EXPECT_EQ(ibv_qp_to_qp_ex(a.qp.get()), nullptr);
	b.post_receives(1);
	ibv_wr_start(qp);
	begin_write(0);
	ibv_wr_set_sge(qp, one.lkey, one.addr, one.length);
	begin_write(1, 2000);
	ibv_wr_set_sge_list(qp, 2, two);
	begin_write(2, 2100);
	ibv_wr_set_inline_data(qp, &source.bytes()[2100], 10);
	begin_write(3, 2110);
	ibv_wr_set_inline_data_list(qp, 2, pieces);
	qp->wr_id = 4;
	ibv_wr_rdma_write_imm(qp, 0, 0, 0xabcd);
	ASSERT_EQ(ibv_wr_complete(qp), 0);

	EXPECT_EQ(b.wait_receive().imm_data, 0xabcdU);
	EXPECT_TRUE(target.holds_only(source.bytes(0, 2130)));
	for (uint64_t id = 0; id < 5; id++)
		expect_completion(sender.wait_send(), id);
	EXPECT_EQ(doorbells(), 1U);
}

TEST_P(Batches, AnAbortedOnePostsNothing)
{
	ibv_wr_start(qp);
	begin_write(1);
	ibv_wr_set_inline_data(qp, source.bytes().data(), 8);
	ibv_wr_abort(qp);
	expect_nothing_posted();
}

TEST_P(Batches, OneBadRequestUndoesAll)
{
	const ibv_sge sges[3] = {};

	if (type == IBV_QPT_MRC) {
		expect_refusal(EOPNOTSUPP, [&] { ibv_wr_send(qp); });
		expect_refusal(EOPNOTSUPP, [&] { ibv_wr_rdma_read(qp, 0, 0); });
		expect_refusal(EOPNOTSUPP, [&] { ibv_wr_atomic_fetch_add(qp, 0, 0, 1); });
		expect_refusal(EOPNOTSUPP, [&] { ibv_wr_send_inv(qp, 0); });
		expect_refusal(EOPNOTSUPP, [&] { ibv_wr_local_inv(qp, 0); });
	} else {
		expect_refusal(EINVAL, [&] {
			ibv_wr_rdma_read(qp, 0, 0);
			ibv_wr_set_inline_data(qp, source.bytes().data(), 8);
		});
		// Its operands leave room for one SGE.
		expect_refusal(EINVAL, [&] {
			ibv_wr_atomic_fetch_add(qp, 0, 0, 1);
			ibv_wr_set_sge_list(qp, 2, sges);
		});
	}
	expect_refusal(EINVAL, [&] { ibv_wr_set_sge_list(qp, 1, sges); });
	expect_refusal(EINVAL, [&] {
		begin_write(1);
		ibv_wr_set_sge_list(qp, 3, sges);
	});
	expect_refusal(EINVAL, [&] {
		begin_write(1);
		ibv_wr_set_inline_data(qp, source.bytes().data(), 33);
	});
	expect_refusal(ENOMEM, [&] {
		for (int i = 0; i < 8; i++)
			begin_write(1);
	});
}

} // namespace
