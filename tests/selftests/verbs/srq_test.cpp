// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Shared receive queues and their events.
#include <atomic>
#include <thread>

#include "fixture.h"

namespace {

Owned<ibv_srq> create_srq(ibv_pd *pd, uint32_t depth)
{
	ibv_srq_init_attr init = { .srq_context = nullptr, .attr = { depth, 2, 0 } };

	return own(ibv_create_srq(pd, &init), ibv_destroy_srq);
}

// Two senders on h0, whose peers on h1 share an SRQ of 12 entries and a CQ.
struct Sharing {
	static constexpr uint32_t depth = 12;

	Sharing(const Host &from, const Host &to)
		: srq(create_srq(to.pd.get(), depth)),
		  cq(own(ibv_create_cq(to.context.get(), 64, nullptr, nullptr, 0), ibv_destroy_cq)),
		  senders{ { from, IBV_QPT_RC }, { from, IBV_QPT_RC } }, receivers{
			  { to, IBV_QPT_RC, { .recv_cq = cq.get(), .srq = srq.get() } },
			  { to, IBV_QPT_RC, { .recv_cq = cq.get(), .srq = srq.get() } }
		  }
	{
		connect(senders[0], receivers[0]);
		connect(senders[1], receivers[1]);
	}

	Owned<ibv_srq> srq;
	Owned<ibv_cq> cq;
	Endpoint senders[2];
	Endpoint receivers[2];
};

class Srqs : public TwoHosts, protected Sharing {
protected:
	Srqs() : Sharing(Host::shared(0), Host::shared(1))
	{
	}

	void post_receives(uint64_t count)
	{
		for (uint64_t id = 0; id < count; id++)
			must(post_receive(srq.get(), id, {}));
	}

	void send(size_t sender = 0)
	{
		EXPECT_EQ(senders[sender].run(Send{}), IBV_WC_SUCCESS);
	}

	int modify(uint32_t value, int mask = IBV_SRQ_LIMIT)
	{
		ibv_srq_attr attr = { .max_wr = value, .max_sge = 0, .srq_limit = value };

		return ibv_modify_srq(srq.get(), &attr, mask);
	}

	ibv_srq_attr query() const
	{
		ibv_srq_attr attr;

		must(ibv_query_srq(srq.get(), &attr));
		return attr;
	}
};

TEST_F(Srqs, HoldExactlyTheirDepthAndACompletionMakesRoom)
{
	EXPECT_EQ(query().max_wr, depth);
	EXPECT_EQ(query().max_sge, 2U);
	EXPECT_EQ(post_receive(srq.get(), 0, std::vector<ibv_sge>(3)), EINVAL);
	post_receives(depth);
	for (uint64_t id = 0; id < 3 * depth; id++) {
		ASSERT_EQ(post_receive(srq.get(), 0, {}), ENOMEM);
		senders[id % 2].post(id % 3 ? Work(Send{}) : Work(Write{ .imm = 0 }));

		const ibv_wc wc = wait_one(cq.get());
		expect_completion(wc, id);
		EXPECT_EQ(wc.qp_num, receivers[id % 2].qp->qp_num);
		ASSERT_EQ(post_receive(srq.get(), id + depth, {}), 0);
	}
}

TEST_F(Srqs, AnEmptyOneMakesTheSenderWait)
{
	const Growth retries(h0, "resend_rnr");

	senders[0].post(Send{});
	retries.wait();
	post_receives(1);
	expect_completion(senders[0].wait_send(), 0);
	expect_completion(wait_one(cq.get()), 0);
}

TEST_F(Srqs, TheLimitIsAnnouncedOnceForEachArming)
{
	EXPECT_EQ(modify(depth + 1), EINVAL);
	EXPECT_NE(modify(2 * depth, IBV_SRQ_MAX_WR), 0);
	post_receives(8);
	for (const uint32_t limit : { 6, 2 }) {
		must(modify(limit));
		EXPECT_EQ(query().srq_limit, limit);
		// These leave exactly the limit.
		send(0);
		send(1);
		EXPECT_FALSE(h1.has_event());
		send();

		const ibv_async_event event = h1.wait_event();
		EXPECT_EQ(event.event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
		EXPECT_EQ(event.element.srq, srq.get());
		EXPECT_EQ(query().srq_limit, 0U);
		send();
	}
}

TEST_F(Srqs, AQpInErrorSaysOnceThatItIsDoneAndLeavesTheReceives)
{
	post_receives(2);
	receivers[0].move_to(IBV_QPS_ERR);
	expect_qp_event(receivers[0], IBV_EVENT_QP_LAST_WQE_REACHED);
	receivers[0].move_to(IBV_QPS_ERR);
	EXPECT_FALSE(poll_one(cq.get()));
	send(1);
	expect_completion(wait_one(cq.get()), 0);

	receivers[0].move_to(IBV_QPS_RESET);
	receivers[0].advance(IBV_QPS_INIT, senders[0]);
	receivers[0].move_to(IBV_QPS_ERR);
	expect_qp_event(receivers[0], IBV_EVENT_QP_LAST_WQE_REACHED);
}

TEST_F(Srqs, AFailureCompletesTheReceiveBeforeTheLastWqeEvent)
{
	const Buffer source(h0, 8);

	post_receives(2);
	EXPECT_EQ(senders[0].run(Send{ .from = { source.whole() } }), IBV_WC_REM_INV_REQ_ERR);
	expect_qp_event(receivers[0], IBV_EVENT_QP_LAST_WQE_REACHED);
	expect_completion(poll_one(cq.get()).value(), 0, IBV_WC_LOC_LEN_ERR);
	send(1);
	expect_completion(wait_one(cq.get()), 1);
}

TEST_F(Srqs, AQpWithOneHasNoQueueOfItsOwn)
{
	const Endpoint vast(
		h1, IBV_QPT_RC,
		{ .cap = { 1, ~0U, 1, ~0U, 0 }, .recv_cq = cq.get(), .srq = srq.get() });
	ibv_qp_init_attr init;
	ibv_qp_attr attr;

	EXPECT_EQ(vast.granted.max_recv_wr, 0U);
	EXPECT_EQ(receivers[0].try_receive(), EINVAL);
	must(ibv_query_qp(vast.qp.get(), &attr, IBV_QP_CAP, &init));
	EXPECT_EQ(init.srq, srq.get());

	init.qp_type = IBV_QPT_MRC;
	EXPECT_EQ(refusal(ibv_create_qp(h1.pd.get(), &init), ibv_destroy_qp), EOPNOTSUPP);
}

TEST_F(Srqs, KeysAreThoseOfTheSrqsOwnPd)
{
	const auto pd = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	const auto apart = create_srq(pd.get(), 2);
	Buffer source(h0, 8), inside(h1, 8, { .pd = pd.get() }), outside(h1, 8);
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC, { .srq = apart.get() });

	connect(a, b);
	b.receive(0, { inside.whole() });
	b.receive(1, { outside.whole() });
	EXPECT_EQ(a.run(Send{ .from = { source.fill().whole() } }), IBV_WC_SUCCESS);
	EXPECT_TRUE(inside.holds_only(source.bytes()));
	EXPECT_EQ(a.run(Send{ .from = { source.whole() } }), IBV_WC_REM_OP_ERR);
	EXPECT_TRUE(outside.is_blank());
	expect_qp_event(b, IBV_EVENT_QP_LAST_WQE_REACHED);
}

TEST_F(Srqs, DestroyingWaitsForTheQpsAndForAcknowledgements)
{
	std::atomic<bool> acknowledged = false;
	ibv_async_event event;

	post_receives(1);
	must(modify(1));
	send();
	wait_until([&] { return h1.has_event(); });
	must(ibv_get_async_event(h1.context.get(), &event) ? errno : 0);
	for (Endpoint &receiver : receivers) {
		EXPECT_EQ(ibv_destroy_srq(srq.get()), EBUSY);
		receiver.qp.reset();
	}

	// The pause only gives a wrong provider its chance to return early.
	const std::jthread late([&] {
		usleep(50000);
		acknowledged = true;
		ibv_ack_async_event(&event);
	});
	EXPECT_EQ(ibv_destroy_srq(srq.release()), 0);
	EXPECT_TRUE(acknowledged);
}

} // namespace

TEST_P(Operations, MessagesOfTwoQpsShareAnSrqWithoutMixing)
{
	constexpr size_t size = 4 * mtu + 1, count = Sharing::depth;
	Sharing sharing(h0, h1);

	repeat(by_kernel(4, 1), [&] {
		uint32_t next[] = { 0, 1 };

		near.fill();
		for (uint32_t i = 0; i < count; i++)
			must(post_receive(
				sharing.srq.get(), i,
				{ far.sge(i * size, 100), far.sge(i * size + 100, size - 100) }));
		for (uint32_t i = 0; i < count; i++)
			sharing.senders[i % 2].post(
				Send{ .id = i, .from = { near.sge(i * size, size) }, .imm = i });
		for (uint32_t i = 0; i < count; i++) {
			const ibv_wc wc = wait_one(sharing.cq.get());
			uint32_t &expected = next[wc.qp_num == sharing.receivers[1].qp->qp_num];

			ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
			ASSERT_EQ(wc.imm_data, expected);
			ASSERT_TRUE(same(far.bytes(wc.wr_id * size, size),
					 near.bytes(expected * size, size)));
			expected += 2;
		}
		for (uint32_t i = 0; i < count; i++)
			expect_completion(sharing.senders[i % 2].wait_send(), i);
	});
}
