// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bench.h"

extern "C" {
#include "proto/cc/cc.h"
}

namespace sim {
namespace {

constexpr Time base = 12 * us, target = 9 * us;

// The reference path of the specification, with a window of 100,000 bytes.
class Nscc : public testing::Test {
protected:
	Nscc()
	{
		nscc.params.base_rtt = base;
		nscc.params.max_cwnd = 225000;
		mrc_nscc_derive(&nscc.params, 4096, true);
		nscc.observer = &events;
		nscc.cwnd = 100000;
		nscc.adjust_time = now;
	}

	void sack(Time delay, bool marked, u32 acked = 16384, u8 penalty = 0, bool restore = false)
	{
		const mrc_feedback feedback{
			base + delay, 0,       4096,   acked, nscc.cwnd - acked,
			penalty,      restore, marked, true,  1
		};

		mrc_nscc_sack(&nscc, now, &feedback);
	}

	u32 growth_at(Time delay)
	{
		nscc.params.adjust_bytes = 0;
		sack(delay, false);
		return nscc.cwnd - 100000;
	}

	u32 cwnd_after_a_mark_at(Time average)
	{
		nscc.average_delay = average;
		mrc_feedback feedback{ base + average, 0, 4096, 0, 0, 0, false, true, true, 1 };

		mrc_nscc_sack(&nscc, now, &feedback);
		return nscc.cwnd;
	}

	Events events;
	mrc_nscc nscc{};
	Time now = second;
};

TEST_F(Nscc, DerivesTheDefaults)
{
	EXPECT_EQ(nscc.params.target_delay, target);
	EXPECT_EQ(nscc.params.proportional, 12288);
	EXPECT_EQ(nscc.params.fi, 20480);
	EXPECT_EQ(nscc.params.eta, 614);
	EXPECT_EQ(nscc.params.fi_scale, 16384);
	EXPECT_EQ(nscc.params.gamma, 52429);
	EXPECT_EQ(nscc.params.qa_limit, 28125);
	EXPECT_EQ(nscc.params.qa_threshold, 36 * us);
}

TEST_F(Nscc, ProportionalIncrease)
{
	EXPECT_EQ(growth_at(3 * us), 1342);
}

TEST_F(Nscc, FairIncrease)
{
	EXPECT_EQ(growth_at(target), 3355);
}

TEST_F(Nscc, AMarkWithoutDelayChangesNothing)
{
	EXPECT_EQ(cwnd_after_a_mark_at(target - 1), 100000);
}

TEST_F(Nscc, DecreasesOncePerRoundTrip)
{
	EXPECT_NEAR(cwnd_after_a_mark_at(18 * us), 60000, 1);
	EXPECT_NEAR(cwnd_after_a_mark_at(18 * us), 60000, 1);
}

TEST_F(Nscc, ADecreaseHalvesAtMost)
{
	EXPECT_EQ(cwnd_after_a_mark_at(90 * us), 50000);
}

TEST_F(Nscc, FastIncreaseBeginsAfterAWindowWithoutDelay)
{
	nscc.params.adjust_bytes = ~0U;
	sack(0, false, 100000);
	EXPECT_EQ(nscc.cwnd, 100000);
	sack(0, false, 4000);
	EXPECT_EQ(nscc.cwnd, 101000);
}

TEST_F(Nscc, QuickAdaptFallsToWhatWasDeliveredAfterATrim)
{
	sack(target, false);
	sack(target, false, 8192);
	now += base + target;
	mrc_nscc_trimmed(&nscc, now, 4096, 50000);
	EXPECT_EQ(nscc.cwnd, 8192);

	// Trims of what was in flight by then are old news.
	mrc_nscc_trimmed(&nscc, now, 4096, 45904);
	EXPECT_EQ(nscc.cwnd, 8192);
}

TEST_F(Nscc, AStallAloneDoesNotCallForQuickAdapt)
{
	sack(0, false);
	now += 30 * ms;
	sack(30 * ms, false);
	EXPECT_GE(nscc.cwnd, 100000);
}

TEST_F(Nscc, APenaltyOf64HalvesTheWindowUntilItIsRestored)
{
	for (int i = 0; i < 10; i++)
		sack(0, false, 10000, 64);
	EXPECT_EQ(nscc.cwnd, 50000);
	sack(0, true, 0, 0, true);
	EXPECT_EQ(nscc.cwnd, 100000);
}

size_t first_window(mrc_cc_algorithm algorithm, u32 max_cwnd)
{
	mrc_cc_profile profile{ algorithm, {} };
	Bench bench;

	profile.params.base_rtt = 2 * trip;
	profile.params.max_cwnd = max_cwnd;
	mrc_req_set_cc(bench.sender.req, &profile);
	bench.post(3000 * pmtu);
	const Packets writes = bench.send();

	bench.answer(bench.deliver(writes));
	bench.exchange();
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_OK });
	return writes.size();
}

// Every SACK is then a marked one.
TEST(Adaptive, GrowsWhileAnEighthOfThePacketsAreMarked)
{
	constexpr u32 mtu = 4096, first = 200 * mtu;
	Time now = second;
	Events events;
	mrc_cc cc{};

	const auto sack = [&](Time rtt, u32 packets, bool marked) {
		const mrc_feedback feedback{ rtt, 0,	 mtu,	 packets * mtu, 0,
					     0,	  false, marked, true,		1 };

		mrc_cc_sack(&cc, now += rtt / 50, &feedback);
	};

	mrc_cc_init(&cc, mtu, true);
	cc.nscc.observer = &events;
	cc.limit = 1024 * mtu;
	sack(base, 1, false);
	cc.adaptive.ssthresh = 0;
	cc.nscc.cwnd = first;
	cc.nscc.params.max_cwnd = 2 * first;
	for (int count = 0; count < 500; count++)
		sack(base + base / 2, 8, true);
	EXPECT_GT(cc.nscc.cwnd, first + first / 10);
}

// It would never grow again from nothing.
TEST(Allowance, SingleLossesLeaveAPacedWindowAlone)
{
	const mrc_load load{ .rtt = 2 * second, .mtu = 256, .cwnd = 4, .floor = 0 };
	mrc_allowance allowance{};
	mrc_loss loss{};

	allowance.bytes = 4;
	allowance.crowded = 1;
	loss.size = loss.inflight = load.mtu;
	mrc_allowance_lose(&allowance, 10 * second, &loss, &load);
	ASSERT_EQ(allowance.bytes, 4);
	mrc_allowance_raise(&allowance, 12 * second, &load);
	EXPECT_GT(allowance.bytes, 4);
}

TEST(Profile, SetsTheFirstWindow)
{
	EXPECT_EQ(first_window(MRC_CC_ADAPTIVE, 0), 16);
	EXPECT_EQ(first_window(MRC_CC_NSCC, 100 * (pmtu + 84)), 100);
	EXPECT_EQ(first_window(MRC_CC_NSCC, 1), 1);
	EXPECT_EQ(first_window(MRC_CC_NSCC, 1 << 30), 1024);
	EXPECT_EQ(first_window(MRC_CC_NONE, 0), 1024);
}

} // namespace
} // namespace sim
