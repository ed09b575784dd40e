// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What arrives: sizes, scatter lists, inline data, immediates and unusual peers.
#include <thread>

#include "fixture.h"

namespace {

using Writes = Connected;
ON_BOTH_QP_TYPES(Writes);
using Peers = QpPair;
ON_BOTH_QP_TYPES(Peers);

TEST_P(Peers, SizesAroundMultiplesOfEveryMtuArriveWhole)
{
	for (const ibv_mtu code :
	     { IBV_MTU_256, IBV_MTU_512, IBV_MTU_1024, IBV_MTU_2048, IBV_MTU_4096 }) {
		const size_t n = 128 << code;

		connect(a, b, { .mtu = code });
		for (const size_t size :
		     { 0UL, 1UL, 2UL, 3UL, n - 1, n, n + 1, 2 * n - 1, 2 * n, 2 * n + 1, 3 * n }) {
			SCOPED_TRACE(testing::Message() << "MTU " << n << ", size " << size);
			target.clear();
			b.post_receives(1);
			a.post({ .from = { source.sge(5, size) }, .to = target.at(3), .imm = 1 });
			ASSERT_EQ(b.wait_receive().byte_len, size);
			ASSERT_TRUE(target.holds_only(source.bytes(5, size), 3));
			ASSERT_EQ(a.wait_send().status, IBV_WC_SUCCESS);
		}
		a.move_to(IBV_QPS_RESET);
		b.move_to(IBV_QPS_RESET);
	}
}

TEST_P(Peers, AMessageLongerThanThePsnWindowArrivesWhole)
{
	Buffer from(h0, by_kernel(2000, 300) * 256), to(h1, from.bytes().size());
	Path path = { .mtu = IBV_MTU_256 };

	path.mrc.comp_mask = MRCDV_QP_MPR | MRCDV_QP_MPR_DEST;
	path.mrc.mpr = path.mrc.mpr_dest = 1;
	connect(a, b, path);
	EXPECT_EQ(a.run({ .from = { from.fill().whole() }, .to = to.at() }), IBV_WC_SUCCESS);
	EXPECT_TRUE(to.holds_only(from.bytes()));
}

TEST_P(Writes, CompletionsDescribeTheirRequests)
{
	Buffer untouched(h1, 100);
	ibv_sge sge = untouched.whole();
	ibv_recv_wr receive = { .wr_id = ~1ULL, .next = nullptr, .sg_list = &sge, .num_sge = 1 };
	ibv_recv_wr *bad;

	must(ibv_post_recv(b.qp.get(), &receive, &bad));
	a.post({ .id = ~2ULL,
		 .from = { source.sge(0, 5000) },
		 .to = target.at(),
		 .imm = 0x01020304 });

	const ibv_wc received = b.wait_receive(), sent = a.wait_send();
	expect_completion(received, ~1ULL);
	EXPECT_EQ(received.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	EXPECT_EQ(received.wc_flags, IBV_WC_WITH_IMM);
	EXPECT_EQ(received.imm_data, 0x01020304U);
	EXPECT_EQ(received.byte_len, 5000U);
	EXPECT_EQ(received.qp_num, b.qp->qp_num);
	EXPECT_EQ(received.src_qp, a.qp->qp_num);
	EXPECT_TRUE(untouched.is_blank());
	expect_completion(sent, ~2ULL);
	EXPECT_EQ(sent.opcode, IBV_WC_RDMA_WRITE);
	EXPECT_EQ(sent.qp_num, a.qp->qp_num);
}

TEST_P(Writes, APlainWriteTakesNoReceive)
{
	b.post_receives(1);
	EXPECT_EQ(a.run(small_write()), IBV_WC_SUCCESS);
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
}

TEST_P(Writes, AnEmptyWriteNeedsNoKeys)
{
	b.post_receives(1);
	EXPECT_EQ(a.run({}), IBV_WC_SUCCESS);
	EXPECT_EQ(a.run({ .from = { ibv_sge{} }, .imm = 9 }), IBV_WC_SUCCESS);
	EXPECT_EQ(b.wait_receive().imm_data, 9U);
}

TEST_P(Writes, OnlySignaledRequestsComplete)
{
	for (size_t i = 0; i < 8; i++)
		a.post({ .id = i,
			 .from = { source.sge(i * mtu, mtu) },
			 .to = target.at(i * mtu),
			 .flags = i % 4 == 3 ? IBV_SEND_SIGNALED | IBV_SEND_FENCE : 0U });
	expect_completion(a.wait_send(), 3);
	expect_completion(a.wait_send(), 7);
	EXPECT_FALSE(poll_one(a.qp->send_cq));
	EXPECT_TRUE(target.holds_only(source.bytes(0, 8 * mtu)));
}

TEST_P(Writes, ALoneUnsignaledWriteArrivesWithNoFurtherCall)
{
	a.post({ .from = { source.sge(0, 3 * mtu) }, .to = target.at(), .flags = 0 });
	wait_until([&] { return target.holds_only(source.bytes(0, 3 * mtu)); });
}

TEST_P(Peers, SignalAllOverridesTheFlag)
{
	Endpoint sender(h0, type, { .signal_all = true });

	connect(sender, b);
	EXPECT_EQ(sender.run({ .flags = 0 }), IBV_WC_SUCCESS);
}

TEST_P(Peers, TheLongestScatterListIsGatheredInOrder)
{
	Endpoint sender(h0, type, { .cap = { 1, 0, 32, 0, 0 } });
	Buffer second(h0, buffer_size);
	Write write = { .to = target.at() };
	std::vector<uint8_t> expected;

	second.fill();
	for (size_t i = 0; i < 32; i++) {
		const size_t lengths[] = { 1, 0, mtu, 7, mtu + 500, 300 }, length = lengths[i % 6];
		const Buffer &from = i % 2 ? source : second;
		const auto bytes = from.bytes((32 - i) * 1001, length);

		write.from.push_back(from.sge((32 - i) * 1001, length));
		expected.insert(expected.end(), bytes.begin(), bytes.end());
	}
	connect(sender, b);
	EXPECT_EQ(sender.run(write), IBV_WC_SUCCESS);
	EXPECT_TRUE(target.holds_only(expected));
	write.from.push_back(source.sge(0, 1));
	EXPECT_EQ(sender.try_post({ write }), EINVAL);
}

TEST_P(Peers, InlineDataIsCopiedAtThePost)
{
	Endpoint sender(h0, type, { .cap = { 1, 0, 1, 0, 1024 } });
	std::vector<uint8_t> data(source.bytes().begin(), source.bytes().begin() + 1025);
	const auto start = reinterpret_cast<uintptr_t>(data.data());
	Write write = { .from = { { start, 1000, 0 }, { start + 1000, 25, 0 } },
			.to = target.at(),
			.flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE };

	// The peer starts late, so that what arrives is a resend.
	sender.advance(IBV_QPS_RTS, b, { .mtu = IBV_MTU_256, .timeout = 0 });
	EXPECT_EQ(sender.try_post({ write }), EINVAL);
	write.from[1].length--;
	sender.post(write);
	data.assign(data.size(), 0);
	b.advance(IBV_QPS_RTR, sender, { .mtu = IBV_MTU_256 });
	EXPECT_EQ(sender.wait_send().status, IBV_WC_SUCCESS);
	EXPECT_TRUE(target.holds_only(source.bytes(0, 1024)));
}

TEST_P(Peers, ImmediatesBeyondTheLimitWaitTheirTurn)
{
	const uint32_t count = 200;
	Endpoint sender(h0, type, { .cap = { count, 0, 1, 0, 0 } });
	Endpoint receiver(h1, type, { .cap = { 0, count, 0, 0, 0 } });
	std::vector<Write> writes;

	connect(sender, receiver);
	receiver.post_receives(count);
	for (uint32_t i = 0; i < count; i++)
		writes.push_back({ .id = i, .imm = i });
	must(sender.try_post(writes));
	for (uint32_t i = 0; i < count; i++) {
		ASSERT_EQ(receiver.wait_receive().imm_data, i);
		expect_completion(sender.wait_send(), i);
	}
}

TEST_P(Peers, APeerStillInInitIsWaitedFor)
{
	const Growth dropped(h1, "drop_qp_state");

	b.advance(IBV_QPS_INIT, a);
	a.advance(IBV_QPS_RTS, b, { .timeout = 0 });
	a.post({ .from = { source.sge(0, 8) }, .to = target.at(), .flags = 0 });
	dropped.wait();
	EXPECT_TRUE(target.is_blank());
	b.advance(IBV_QPS_RTR, a);
	wait_until([&] { return target.holds_only(source.bytes(0, 8)); });
	expect_transfer(a, b);
}

TEST_P(Peers, TheOtherTypeIsUnderstood)
{
	Endpoint other(h1, type == IBV_QPT_RC ? IBV_QPT_MRC : IBV_QPT_RC);

	connect(a, other);
	expect_transfer(a, other);
	other.post_receives(1);
	EXPECT_EQ(a.run({ .imm = 5 }), IBV_WC_SUCCESS);
	EXPECT_EQ(other.wait_receive().imm_data, 5U);
}

TEST_P(Peers, TwoQpsOfOneDeviceLoopBack)
{
	const Growth at_the_other_host(h1, "rx_data_packets");
	Endpoint neighbour(h0, type);

	connect(a, neighbour);
	expect_transfer(a, neighbour);
	expect_transfer(neighbour, a);
	EXPECT_EQ(at_the_other_host(), 0U);
}

TEST_P(Peers, AQpReachesItself)
{
	a.advance(IBV_QPS_RTS, a);
	expect_transfer(a, a);
	a.post_receives(1);
	EXPECT_EQ(a.run({ .imm = 5 }), IBV_WC_SUCCESS);
	EXPECT_EQ(a.wait_receive().imm_data, 5U);
}

TEST_P(Writes, BothDirectionsRunAtOnce)
{
	Buffer back_source(h1, buffer_size), back_target(h0, buffer_size);

	a.post({ .from = { source.whole() }, .to = target.at() });
	b.post({ .from = { back_source.fill().whole() }, .to = back_target.at() });
	expect_completion(a.wait_send(), 0);
	expect_completion(b.wait_send(), 0);
	EXPECT_TRUE(target.holds_only(source.bytes()));
	EXPECT_TRUE(back_target.holds_only(back_source.bytes()));
}

TEST_P(Peers, ThreadsShareAQpAndItsCq)
{
	const uint32_t each = by_kernel(500, 50);
	Endpoint sender(h0, type, { .cap = { 2 * each, 0, 1, 0, 0 } });
	std::vector<uint64_t> ids[2];
	const auto work = [&](uint64_t thread) {
		for (uint64_t id = thread * each; id < (thread + 1) * each; id++)
			sender.post(
				{ .id = id, .from = { source.sge(id, 1) }, .to = target.at(id) });
		while (ids[thread].size() < each)
			ids[thread].push_back(sender.wait_send().wr_id);
	};

	connect(sender, b);
	{
		const std::jthread other([&] { EXPECT_NO_THROW(work(1)); });
		work(0);
	}
	std::set<uint64_t> distinct(ids[0].begin(), ids[0].end());
	distinct.insert(ids[1].begin(), ids[1].end());
	EXPECT_EQ(distinct.size(), 2 * each);
	EXPECT_TRUE(target.holds_only(source.bytes(0, 2UL * each)));
}

} // namespace
