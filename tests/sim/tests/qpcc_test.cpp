// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// QPs that share a congestion window, and a host whose own queue is full.
#include "bench.h"
#include "imperfect.h"

namespace sim {
namespace {

// One plane of 1 Gb/s, with an RTT of 300 us.
class SharedWindow : public testing::Test {
protected:
	std::vector<Qp *> connect(unsigned count, bool ready = true)
	{
		std::vector<Qp *> qps;

		while (count--) {
			qps.push_back(&world.connect(0, 1));
			qps.back()->far_end().ready = ready;
		}
		return qps;
	}

	static void write(const std::vector<Qp *> &qps, u32 length)
	{
		for (Qp *qp : qps) {
			qp->post(length);
			qp->ring();
		}
	}

	// How long it takes until all have completed everything.
	Time finish(const std::vector<Qp *> &qps)
	{
		const Time start = world.clock.now();

		for (const Qp *qp : qps)
			require(world.clock.run_until([&] { return qp->finished(); }, 60 * second),
				"a QP finishes");
		return world.clock.now() - start;
	}

	static size_t count(const std::vector<Qp *> &qps, mrc_status first_error)
	{
		return std::ranges::count(qps, first_error,
					  [](const Qp *qp) { return qp->ledger.first_error; });
	}

	double share_of_link(const Qp &qp, Time duration)
	{
		const u64 before = qp.ledger.bytes_placed;

		world.clock.run_for(duration);
		return 8e9 * ratio(qp.ledger.bytes_placed - before, duration) /
		       world.fabric.topology.ceiling(qp.config.pmtu);
	}

	World world{ { .planes = 1, .link = { .rate = 1e9, .delay = 20 * us } } };
};

TEST_F(SharedWindow, ManyQpsStartWithTheWindowOfOne)
{
	write(connect(100), 1 << 20);
	EXPECT_EQ(world.fabric.totals().requests, 16);
}

TEST_F(SharedWindow, QpsTakeEqualTurns)
{
	const std::vector<Qp *> qps = connect(50);
	Outcome outcome;

	for (Qp *qp : qps)
		qp->stream(MRC_WRITE, 1 << 20, 2);
	world.clock.run_for(second / 2);
	for (const Qp *qp : qps)
		outcome.shares.push_back(static_cast<double>(qp->ledger.bytes_placed));
	EXPECT_GT(outcome.jain(), 0.99);
	EXPECT_GT(outcome.total(), 0.97 * world.fabric.topology.ceiling(4096) / 16);
	// Turns of a packet or two would each cost a SACK and an ACK.
	EXPECT_LT(world.fabric.totals().replies, world.fabric.totals().requests / 2);
}

TEST_F(SharedWindow, ASmallMessageWaitsOneTurnBehindAStream)
{
	const std::vector<Qp *> small = connect(1);
	Qp &bulk = *connect(1)[0];

	bulk.stream(MRC_WRITE, 1 << 20, 8);
	world.clock.run_for(50 * ms);
	write(small, 8);
	EXPECT_LT(finish(small), bulk.info().smoothed_rtt * 3 / 2);
}

TEST_F(SharedWindow, QpsWhoseFarEndsHaveGoneFailAndHoldUpNoOther)
{
	const std::vector<Qp *> orphans = connect(100, false);
	Qp &healthy = *connect(1)[0];

	healthy.stream(MRC_WRITE, 1 << 20, 8);
	world.clock.run_for(20 * ms);
	write(orphans, 1 << 20);
	EXPECT_GT(share_of_link(healthy, second), 0.75);
	EXPECT_LT(finish(orphans), second);
	EXPECT_EQ(count(orphans, MRC_STATUS_RETRY_EXCEEDED), orphans.size());
	EXPECT_GT(share_of_link(healthy, 20 * ms), 0.99);
	EXPECT_EQ(healthy.ledger.failures, 0);
}

TEST_F(SharedWindow, AFirstQpThatIsNotAnsweredHoldsUpNoOther)
{
	const std::vector<Qp *> healthy = connect(1);

	write(connect(1, false), 1 << 20);
	write(healthy, 64 << 10);
	EXPECT_LT(finish(healthy), 20 * ms);
	EXPECT_EQ(healthy[0]->ledger.successes, 1);
}

TEST_F(SharedWindow, AQpThatStopsLeavesItsRoomAtOnce)
{
	const std::vector<Qp *> first = connect(1, false), later = connect(1);

	write(first, 1 << 20);
	write(later, 8);
	first[0]->stop();
	EXPECT_LT(finish(later), 2 * ms);
}

TEST_F(SharedWindow, ADeadPeerIsReportedToThoseThatWaitToo)
{
	const std::vector<Qp *> qps = connect(1000);

	silence(world.fabric.host_link(1, 1));
	write(qps, 1 << 20);
	EXPECT_LT(finish(qps), 2500 * ms);
	EXPECT_EQ(count(qps, MRC_STATUS_RETRY_EXCEEDED), qps.size());
	EXPECT_LT(world.fabric.totals().requests, 1000);
}

TEST_F(SharedWindow, DataThatNeverPassesFailsThoughProbesAreAnswered)
{
	const std::vector<Qp *> qps = connect(20);

	pass_only_small_frames(world, plane_bit(1));
	write(qps, 1 << 20);
	EXPECT_LT(finish({ qps[0] }), 3 * second);
	EXPECT_LT(finish(qps), 30 * second);
	EXPECT_EQ(count(qps, MRC_STATUS_RETRY_EXCEEDED), qps.size());
}

TEST(SharedProfile, OneThatWidensTheWindowWakesThoseThatWait)
{
	static const Qpcc shared = std::make_shared<std::vector<u8>>();
	const auto share = [](QpConfig &config) { config.qpcc = shared; };
	// Its window is what the QPs that are busy at the time can hold.
	const mrc_cc_profile fixed{ .algorithm = MRC_CC_NONE, .params = {} };
	Bench sending(share), waiting(share);
	bool woken = false;

	waiting.sender.events.on_wake = [&] { woken = true; };
	mrc_req_set_cc(sending.sender.req, &fixed);
	for (Bench *bench : { &sending, &waiting }) {
		bench->post(64 << 20);
		bench->send();
	}
	ASSERT_TRUE(mrc_req_blocked(waiting.sender.req));
	mrc_req_set_cc(sending.sender.req, &fixed);
	EXPECT_TRUE(woken);
	EXPECT_FALSE(mrc_req_blocked(waiting.sender.req));
}

TEST(OwnQueue, APacketThatDidNotFitLeavesAgainAsNewAndIsNoLoss)
{
	Bench bench;

	bench.post(4 * pmtu);

	Packets sent = bench.send();

	mrc_req_unsent(bench.sender.req, bench.now, sent.back().psn);
	sent.pop_back();
	EXPECT_TRUE(bench.send().empty());

	const Packets again = bench.expire();

	ASSERT_EQ(indexes(again), Numbers{ 3 });
	EXPECT_FALSE(again[0].retransmit);
	sent.push_back(again[0]);
	bench.answer(bench.deliver(sent));
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_OK });
	for (const mrc_event_id id :
	     { MRC_EVENT_EV_BAD_LOSS, MRC_EVENT_RESEND_FAST, MRC_EVENT_RETRY_TIMEOUT })
		EXPECT_EQ(bench.sender.events[id], 0);
}

TEST(OwnQueue, WhatLeavesAfterAWaitHasAWholeTimeout)
{
	Bench bench([](QpConfig &config) { config.timeout = 1; });

	bench.post(pmtu);
	bench.exchange();
	bench.post(2 * pmtu);

	const Packets sent = bench.send();

	mrc_req_unsent(bench.sender.req, bench.now, sent[0].psn);
	// Each refusal makes the next hold longer.
	for (int refusals = 0; refusals < 12; refusals++) {
		bench.now += 5 * ms;
		bench.send();
		mrc_req_unsent(bench.sender.req, bench.now, sent[0].psn);
	}
	bench.now += ms / 2;
	bench.answer(bench.deliver({ trimmed(sent[1]) }));
	ASSERT_TRUE(bench.send().empty());
	bench.now += 5 * ms;
	ASSERT_FALSE(bench.send().empty());
	EXPECT_GT(mrc_req_deadline(bench.sender.req), bench.now);
}

TEST(OwnQueue, OneThatNeverTakesAPacketIsWaitedForLongerThanAPeerAndNotForEver)
{
	Bench bench;
	const Time start = bench.now;

	bench.post(pmtu);
	for (Packets sent = bench.send(); !mrc_req_status(bench.sender.req);
	     sent = bench.expire()) {
		for (const mrc_packet &packet : sent)
			mrc_req_unsent(bench.sender.req, bench.now, packet.psn);
		ASSERT_TRUE(bench.send().empty());
	}
	EXPECT_GT(bench.now - start, 5 * second);
	EXPECT_LT(bench.now - start, 12 * second);
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_RETRY_EXCEEDED });
}

} // namespace
} // namespace sim
