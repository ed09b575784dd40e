// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completion queues, their channels and the extended interface.
#include <atomic>
#include <thread>

#include "fixture.h"

namespace {

// Immediates from a complete on a CQ of 8 entries, which has a channel.
class Channels : public QpPair {
protected:
	Channels()
	{
		connect(a, receiver);
		receiver.post_receives(16);
	}

	// The receive has completed, and any event been raised, before the send completes.
	void send_immediate(unsigned int flags = 0)
	{
		EXPECT_EQ(a.run({ .imm = 0, .flags = IBV_SEND_SIGNALED | flags }), IBV_WC_SUCCESS);
	}

	unsigned int take_events(bool acknowledge = true)
	{
		unsigned int count = 0;

		for (; is_readable(channel->fd); count++) {
			ibv_cq *from = nullptr;
			void *cookie = nullptr;

			must(ibv_get_cq_event(channel.get(), &from, &cookie) ? errno : 0);
			EXPECT_EQ(from, cq.get());
			EXPECT_EQ(cookie, this);
			ibv_ack_cq_events(from, acknowledge);
		}
		return count;
	}

	Owned<ibv_comp_channel> channel =
		own(ibv_create_comp_channel(h1.context.get()), ibv_destroy_comp_channel);
	Owned<ibv_cq> cq =
		own(ibv_create_cq(h1.context.get(), 8, this, channel.get(), 0), ibv_destroy_cq);
	Endpoint receiver{ h1, type, { .recv_cq = cq.get() } };
};
ON_BOTH_QP_TYPES(Channels);

TEST_P(Channels, EachArmingGivesOneEvent)
{
	send_immediate();
	EXPECT_EQ(take_events(), 0U);
	must(ibv_req_notify_cq(cq.get(), 0));
	EXPECT_EQ(take_events(), 0U);
	send_immediate();
	send_immediate();
	EXPECT_EQ(take_events(), 1U);
	must(ibv_req_notify_cq(cq.get(), 0));
	send_immediate();
	EXPECT_EQ(take_events(), 1U);
}

TEST_P(Channels, SolicitedArmingWaitsForTheFlagOrAnError)
{
	must(ibv_req_notify_cq(cq.get(), 1));
	send_immediate();
	EXPECT_EQ(take_events(), 0U);
	send_immediate(IBV_SEND_SOLICITED);
	EXPECT_EQ(take_events(), 1U);

	// Leaves 2 receives to be flushed.
	for (int i = 0; i < 14; i++) {
		receiver.wait_receive();
		if (i < 12)
			send_immediate();
	}
	must(ibv_req_notify_cq(cq.get(), 1));
	receiver.move_to(IBV_QPS_ERR);
	EXPECT_EQ(take_events(), 1U);
}

TEST_P(Channels, ArmingForAllIsNotNarrowedLater)
{
	must(ibv_req_notify_cq(cq.get(), 0));
	must(ibv_req_notify_cq(cq.get(), 1));
	send_immediate();
	EXPECT_EQ(take_events(), 1U);
}

TEST_P(Channels, ACompletionThatRacesWithArmingIsPolledOrAnnounced)
{
	for (size_t round = by_kernel(300, 30); round; round--) {
		a.post({ .imm = 0 });
		must(ibv_req_notify_cq(cq.get(), 0));
		if (!poll_one(cq.get())) {
			wait_until([&] { return is_readable(channel->fd); });
			ASSERT_TRUE(poll_one(cq.get()));
		}
		expect_completion(a.wait_send(), 0);
		take_events();
		receiver.post_receives(1);
	}
}

TEST_P(Channels, DestroyingWaitsForTheQpAndForAcknowledgements)
{
	std::atomic<bool> acknowledged = false;
	ibv_cq *doomed = cq.get();

	must(ibv_req_notify_cq(doomed, 0));
	send_immediate();
	ASSERT_EQ(take_events(false), 1U);
	EXPECT_EQ(ibv_destroy_cq(doomed), EBUSY);
	receiver.qp.reset();

	// The pause only gives a wrong provider its chance to return early.
	const std::jthread late([&] {
		usleep(50000);
		acknowledged = true;
		ibv_ack_cq_events(doomed, 1);
	});
	EXPECT_EQ(ibv_destroy_cq(cq.release()), 0);
	EXPECT_TRUE(acknowledged);
}

TEST_P(Channels, OverflowIsAnnouncedAndSparesEarlierEntries)
{
	const Growth overflows(h1, "cq_overflows");

	ASSERT_EQ(cq->cqe, 8);
	for (int i = 0; i < 8; i++)
		send_immediate();
	EXPECT_FALSE(h1.has_event());
	EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);

	const ibv_async_event event = h1.wait_event();
	EXPECT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
	EXPECT_EQ(event.element.cq, cq.get());
	expect_qp_event(receiver, IBV_EVENT_QP_FATAL);
	EXPECT_EQ(overflows(), 1U);
	for (uint64_t id = 0; id < 8; id++)
		expect_completion(receiver.wait_receive(), id);
	EXPECT_FALSE(poll_one(cq.get()));
}

using Cqs = QpPair;
ON_BOTH_QP_TYPES(Cqs);

TEST_P(Cqs, ASendCqOverflowsLikewise)
{
	const auto cq =
		own(ibv_create_cq(h0.context.get(), 1, nullptr, nullptr, 0), ibv_destroy_cq);
	Endpoint sender(h0, type, { .send_cq = cq.get() });

	connect(sender, b);
	must(sender.try_post({ { .id = 1 }, { .id = 2 } }));
	EXPECT_EQ(h0.wait_event().event_type, IBV_EVENT_CQ_ERR);
	expect_qp_event(sender, IBV_EVENT_QP_FATAL);
	expect_completion(sender.wait_send(), 1);
	EXPECT_FALSE(poll_one(cq.get()));
}

TEST_P(Cqs, OneServesBothQueuesOfTwoQps)
{
	const auto cq =
		own(ibv_create_cq(h0.context.get(), 3, nullptr, nullptr, 0), ibv_destroy_cq);
	const Shape shape = { .send_cq = cq.get(), .recv_cq = cq.get() };
	Endpoint one(h0, type, shape), other(h0, type, shape);
	ibv_wc wc[4];

	connect(one, other);
	for (uint64_t round = 0; round < 5; round++) {
		EXPECT_EQ(ibv_poll_cq(cq.get(), 4, wc), 0);
		must(other.try_receive(round));
		one.post({ .id = round, .imm = 0 });
		EXPECT_EQ(ibv_poll_cq(cq.get(), 0, wc), 0);
		EXPECT_EQ(wait_one(cq.get()).qp_num, other.qp->qp_num);
		EXPECT_EQ(wait_one(cq.get()).qp_num, one.qp->qp_num);
	}
}

ibv_cq *create_extended(const Host &host, uint64_t wc_flags, uint32_t flags)
{
	ibv_cq_init_attr_ex init = {};

	init.cqe = 3;
	init.wc_flags = wc_flags;
	init.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS;
	init.flags = flags;
	return ibv_cq_ex_to_cq(ibv_create_cq_ex(host.context.get(), &init));
}

void expect_current(ibv_cq_ex *cq, uint32_t number, const Endpoint &from, const Endpoint &to)
{
	EXPECT_EQ(cq->wr_id, number);
	EXPECT_EQ(cq->status, IBV_WC_SUCCESS);
	EXPECT_EQ(ibv_wc_read_opcode(cq), IBV_WC_RECV_RDMA_WITH_IMM);
	EXPECT_EQ(ibv_wc_read_wc_flags(cq), IBV_WC_WITH_IMM);
	EXPECT_EQ(ibv_wc_read_imm_data(cq), 100 + number);
	EXPECT_EQ(ibv_wc_read_byte_len(cq), 10 + number);
	EXPECT_EQ(ibv_wc_read_qp_num(cq), to.qp->qp_num);
	EXPECT_EQ(ibv_wc_read_src_qp(cq), from.qp->qp_num);
	EXPECT_EQ(ibv_wc_read_vendor_err(cq) | ibv_wc_read_slid(cq) | ibv_wc_read_sl(cq), 0U);
}

TEST_P(Cqs, TheExtendedInterfaceReadsEveryField)
{
	for (const uint32_t flags : { 0U, uint32_t{ IBV_CREATE_CQ_ATTR_SINGLE_THREADED } }) {
		const auto plain =
			own(create_extended(h1, IBV_WC_STANDARD_FLAGS, flags), ibv_destroy_cq);
		auto *cq = reinterpret_cast<ibv_cq_ex *>(plain.get());
		Endpoint sender(h0, type), receiver(h1, type, { .recv_cq = plain.get() });
		ibv_poll_cq_attr attr = {};

		connect(sender, receiver);
		receiver.post_receives(3);
		EXPECT_EQ(ibv_start_poll(cq, &attr), ENOENT);
		for (uint32_t i = 0; i < 3; i++)
			sender.run({ .from = { source.sge(0, 10 + i) },
				     .to = target.at(),
				     .imm = 100 + i });

		ASSERT_EQ(ibv_start_poll(cq, &attr), 0);
		expect_current(cq, 0, sender, receiver);
		ibv_end_poll(cq);
		expect_completion(receiver.wait_receive(), 1);
		ASSERT_EQ(ibv_start_poll(cq, &attr), 0);
		expect_current(cq, 2, sender, receiver);
		EXPECT_EQ(ibv_next_poll(cq), ENOENT);

		must(receiver.try_receive(3));
		receiver.move_to(IBV_QPS_ERR);
		EXPECT_EQ(ibv_next_poll(cq), 0);
		EXPECT_EQ(cq->wr_id, 3U);
		EXPECT_EQ(cq->status, IBV_WC_WR_FLUSH_ERR);
		ibv_end_poll(cq);
	}
}

using ExtendedCqs = TwoHosts;

TEST_F(ExtendedCqs, TimestampsAndIgnoringOverrunsAreRefused)
{
	EXPECT_EQ(refusal(create_extended(h0, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP, 0),
			  ibv_destroy_cq),
		  EOPNOTSUPP);
	EXPECT_EQ(
		refusal(create_extended(h0, 0, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN), ibv_destroy_cq),
		EOPNOTSUPP);
}

} // namespace
