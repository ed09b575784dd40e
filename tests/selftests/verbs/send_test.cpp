// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// SEND on RC QPs: what arrives where, and what happens without a fitting receive.
#include "fixture.h"

TEST_P(Operations, SendsOfEachLengthArriveWhole)
{
	const size_t lengths[] = { 0, 1, mtu - 1, mtu, mtu + 1, 2 * mtu, 20 * mtu + 3 };
	const Growth packets(h1, "rx_send_packets");

	repeat(1, [&] {
		for (const size_t length : lengths)
			for (const auto imm :
			     { std::optional<uint32_t>(), { 0xfeed0000 + length } }) {
				SCOPED_TRACE(length);
				far.clear();
				b.receive(length, { far.sge(3, buffer_size - 3) });
				a.post(Send{ .id = 7,
					     .from = { near.fill().sge(1, length) },
					     .imm = imm });

				const ibv_wc received = b.wait_receive();
				EXPECT_TRUE(far.holds_only(near.bytes(1, length), 3));
				expect_completion(received, length);
				EXPECT_EQ(received.opcode, IBV_WC_RECV);
				EXPECT_EQ(received.byte_len, length);
				EXPECT_EQ(received.qp_num, b.qp->qp_num);
				EXPECT_EQ(received.wc_flags, imm ? unsigned{ IBV_WC_WITH_IMM } : 0);
				EXPECT_EQ(received.imm_data, imm.value_or(0));

				const ibv_wc sent = a.wait_send();
				expect_completion(sent, 7);
				EXPECT_EQ(sent.opcode, IBV_WC_SEND);
			}
	});
	EXPECT_GT(packets(), 0U);
}

// The pieces are out of order in memory, and their edges are not the packets'.
TEST_P(Operations, ASendIsGatheredAndScattered)
{
	repeat(2, [&] {
		far.clear();
		near.fill();
		b.receive(0,
			  { far.sge(9000, 1), { 0, 0, 0 }, far.sge(5000, 2500), far.sge(0, 4000) });
		EXPECT_EQ(a.run(Send{ .from = { near.sge(0, 1500), near.sge(1500, 0),
						near.sge(1500, 1001), near.sge(20000, 3000) } }),
			  IBV_WC_SUCCESS);
		EXPECT_EQ(b.wait_receive().byte_len, 5501U);
		EXPECT_TRUE(same(far.bytes(9000, 1), near.bytes(0, 1)));
		EXPECT_TRUE(same(far.bytes(5000, 2500), near.bytes(1, 2500)));
		EXPECT_TRUE(same(far.bytes(0, 3000), near.bytes(20000, 3000)));
		EXPECT_TRUE(same(far.bytes(3000, 2000), std::vector<uint8_t>(2000)));
	});
}

TEST_P(Operations, SendsAndImmediatesTakeOneReceiveEachInOrder)
{
	constexpr size_t slot = 2 * mtu, count = buffer_size / slot;

	repeat(by_kernel(4, 1), [&] {
		std::vector<Work> requests;

		far.clear();
		near.fill();
		for (uint32_t i = 0; i < count; i++) {
			b.receive(i, { far.sge(i * slot, slot) });
			if (i % 3)
				requests.emplace_back(Send{ .from = { near.sge(i * slot, i * 60) },
							    .imm = i,
							    .flags = 0 });
			else
				requests.emplace_back(Write{ .imm = i, .flags = 0 });
		}
		requests.emplace_back(Write{ .id = 99 });
		a.post_all(requests);
		for (uint32_t i = 0; i < count; i++) {
			const ibv_wc wc = b.wait_receive();

			expect_completion(wc, i);
			ASSERT_EQ(wc.imm_data, i);
			ASSERT_EQ(wc.opcode, i % 3 ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
			ASSERT_EQ(wc.byte_len, i % 3 ? i * 60 : 0);
			ASSERT_TRUE(same(far.bytes(i * slot, wc.byte_len),
					 near.bytes(i * slot, wc.byte_len)));
		}
		expect_completion(a.wait_send(), 99);
		EXPECT_FALSE(poll_one(b.qp->recv_cq));
	});
}

TEST_P(Operations, ASendWaitsForItsReceiveAndHoldsBackLaterWork)
{
	const Growth retries(h0, "resend_rnr");
	Buffer later(h1, 8);

	near.fill();
	a.post_all({ Send{ .id = 1, .from = { near.sge(0, 5 * mtu) } },
		     Write{ .id = 2, .from = { near.sge(0, 8) }, .to = later.at() } });
	// More than any count that a QP can be given.
	retries.wait(10);
	EXPECT_FALSE(poll_one(a.qp->send_cq));
	EXPECT_TRUE(later.is_blank());

	b.receive(0, { far.whole() });
	b.receive(1, { far.whole() });
	expect_completion(a.wait_send(), 1);
	expect_completion(a.wait_send(), 2);
	expect_completion(b.wait_receive(), 0);
	EXPECT_TRUE(far.holds_only(near.bytes(0, 5 * mtu)));
	EXPECT_TRUE(later.holds_only(near.bytes(0, 8)));
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
}

TEST_P(Operations, ASendUsesUpItsRnrRetries)
{
	for (const uint8_t count : { 0, 3 }) {
		reconnect({ .rnr_retry = count });
		a.post_all({ Send{ .id = 1, .from = { near.sge(0, 3 * mtu) } }, Send{ .id = 2 } });
		expect_completion(a.wait_send(), 1, IBV_WC_RNR_RETRY_EXC_ERR);
		expect_completion(a.wait_send(), 2, IBV_WC_WR_FLUSH_ERR);
		EXPECT_EQ(b.state(), IBV_QPS_RTS);
	}
}

TEST_P(Operations, PostedReceivesNeedNoRnrRetry)
{
	constexpr size_t count = 32;

	reconnect({ .rnr_retry = 0 });
	repeat(by_kernel(4, 1), [&] {
		for (size_t i = 0; i < count; i++)
			b.receive(i, { far.whole() });
		a.post_all(std::vector<Work>(count, Send{ .from = { near.sge(0, mtu + 1) } }));
		for (size_t i = 0; i < count; i++) {
			expect_completion(a.wait_send(), 0);
			expect_completion(b.wait_receive(), i);
		}
	});
}

TEST_P(Operations, ASendOneByteTooLongFailsAtBothEnds)
{
	for (const size_t room : { size_t{ 0 }, size_t{ 100 }, 3 * mtu }) {
		const Buffer exact(h1, room + 1);

		reconnect(full_rc);
		b.receive(1, { exact.sge(0, room) });
		b.receive(2, { far.whole() });
		EXPECT_EQ(a.run(Send{ .from = { near.fill().sge(0, room + 1) } }),
			  IBV_WC_REM_INV_REQ_ERR);
		expect_completion(b.wait_receive(), 1, IBV_WC_LOC_LEN_ERR);
		expect_completion(b.wait_receive(), 2, IBV_WC_WR_FLUSH_ERR);
		EXPECT_EQ(b.state(), IBV_QPS_ERR);
		EXPECT_EQ(exact.bytes()[room], 0);
	}
}

// Two suites, so that the links change only once.
INSTANTIATE_TEST_SUITE_P(Clean, Operations, testing::Values(Links::clean));
INSTANTIATE_TEST_SUITE_P(Bad, Operations, testing::Values(Links::bad));

namespace {

using Sends = RcPair;

TEST_F(Sends, AReceiveThatMayNotBeWrittenFailsAtBothEnds)
{
	const auto pd = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	const Buffer read_only(h1, page, { .access = 0 }), foreign(h1, page, { .pd = pd.get() });
	Buffer stale(h1, page);

	stale.deregister();
	near.fill();
	for (const ibv_sge &into :
	     { read_only.whole(), foreign.whole(), stale.whole(), far.sge(buffer_size - 7, 8) }) {
		reconnect(full_rc);
		b.receive(1, { into });
		EXPECT_EQ(a.run(Send{ .from = { near.sge(0, 8) } }), IBV_WC_REM_OP_ERR);
		expect_completion(b.wait_receive(), 1, IBV_WC_LOC_PROT_ERR);
		EXPECT_EQ(b.state(), IBV_QPS_ERR);
	}
	EXPECT_TRUE(read_only.is_blank() && foreign.is_blank() && stale.is_blank() &&
		    far.is_blank());
}

TEST_F(Sends, NeedNoRemoteRightsAndInlineDataNoKey)
{
	std::vector<uint8_t> bytes(a.granted.max_inline_data, 0x5a);
	const Buffer local(h1, page, { .access = IBV_ACCESS_LOCAL_WRITE });

	reconnect({ .access = 0 });
	a.post(Send{ .from = { { reinterpret_cast<uintptr_t>(bytes.data()),
				 a.granted.max_inline_data, 0 } },
		     .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE });
	// The receive comes late, so the bytes are sent again after they have changed.
	std::ranges::fill(bytes, 0);
	b.receive(0, { local.whole() });
	expect_completion(a.wait_send(), 0);
	EXPECT_TRUE(local.holds_only(std::vector<uint8_t>(bytes.size(), 0x5a)));
}

TEST_F(Sends, OnlyASolicitedOneWakesACqThatIsArmedForThose)
{
	const auto channel =
		own(ibv_create_comp_channel(h1.context.get()), ibv_destroy_comp_channel);
	const auto cq =
		own(ibv_create_cq(h1.context.get(), 8, nullptr, channel.get(), 0), ibv_destroy_cq);
	Endpoint sender(h0, IBV_QPT_RC), receiver(h1, IBV_QPT_RC, { .recv_cq = cq.get() });

	connect(sender, receiver);
	must(ibv_req_notify_cq(cq.get(), 1));
	for (const unsigned int flag : { 0U, unsigned{ IBV_SEND_SOLICITED } }) {
		EXPECT_FALSE(is_readable(channel->fd));
		receiver.receive(0, { far.whole() });
		EXPECT_EQ(sender.run(Send{ .from = { near.sge(0, 3 * mtu) },
					   .flags = IBV_SEND_SIGNALED | flag }),
			  IBV_WC_SUCCESS);
		expect_transfer(sender, receiver);
	}
	wait_until([&] { return is_readable(channel->fd); });
}

TEST_F(Sends, TheFirstToReachAQpInRtrIsAnnounced)
{
	for (const uint32_t psn : { 100000, 200000 }) {
		a.move_to(IBV_QPS_RESET);
		b.move_to(IBV_QPS_RESET);
		a.advance(IBV_QPS_RTS, b, { .psn = psn });
		b.advance(IBV_QPS_RTR, a, { .psn = psn });
		b.post_receives(3);
		EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_SUCCESS);
		EXPECT_FALSE(h1.has_event()) << "programs that only write expect none";
		EXPECT_EQ(a.run(Send{}), IBV_WC_SUCCESS);

		const ibv_async_event event = h1.wait_event();
		EXPECT_EQ(event.event_type, IBV_EVENT_COMM_EST);
		EXPECT_EQ(event.element.qp, b.qp.get());
		EXPECT_EQ(a.run(Send{}), IBV_WC_SUCCESS);
	}
}

TEST_F(Sends, OneOfAnEarlierConnectionIsNotAnnounced)
{
	a.move_to(IBV_QPS_RESET);
	b.move_to(IBV_QPS_RESET);
	a.advance(IBV_QPS_RTS, b, { .psn = 900000, .timeout = 10, .retry = 1 });
	b.advance(IBV_QPS_RTR, a, { .psn = 100000 });

	const Growth dropped(h1, "drop_outside_window");

	EXPECT_EQ(a.run(Send{}), IBV_WC_RETRY_EXC_ERR);
	dropped.wait();
	EXPECT_FALSE(h1.has_event());
}

TEST_F(Sends, AnMrcQpRefusesAllButWrites)
{
	for (const Work &request :
	     { Work(Send{ .from = { near.fill().sge(0, 8) } }),
	       Work(Read{ .from = far.at(), .to = { near.sge(0, 8) } }),
	       Work(Atomic{ .word = far.at(), .result = { near.sge(0, 8) } }) }) {
		Endpoint rc(h0, IBV_QPT_RC), mrc(h1, IBV_QPT_MRC);

		connect(rc, mrc, full_rc);
		mrc.receive(0, { far.whole() });
		EXPECT_EQ(rc.run(request), IBV_WC_REM_INV_REQ_ERR);
		expect_qp_event(mrc, IBV_EVENT_QP_REQ_ERR);
	}
	EXPECT_TRUE(far.is_blank());
}

} // namespace
