// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The search for a plane's MTU, against a network that is only a rule for which probes pass.
#include <functional>
#include <random>

#include "bench.h"

extern "C" {
#include "proto/path/mtu.h"
}

namespace sim {
namespace {

constexpr u16 plain = 80, full = 4184;

class Mtu : public testing::Test {
protected:
	Mtu()
	{
		mrc_mtu_init(&mtu, 1);
	}

	void observe(mrc_event_id id, u8 plane)
	{
		const mrc_event event = { id, 0, 0, plane };

		mrc_mtu_observe(&mtu, now, &event);
	}

	// Runs until no timer is left, and returns the number of probes.
	unsigned run()
	{
		unsigned sent = 0;

		while (mrc_mtu_deadline(&mtu) != MRC_NEVER && sent < 10000) {
			mrc_mtu_probe probes[MRC_MTU_PROBES];

			now = std::max<u64>(now, mrc_mtu_deadline(&mtu));

			const unsigned count = mrc_mtu_advance(&mtu, now, &limits, probes);

			for (unsigned i = 0; i < count; i++)
				if (passes(probes[i]))
					mrc_mtu_answered(&mtu, probes[i].id);
			sent += count;
		}
		EXPECT_LT(sent, 500U);
		return sent;
	}

	unsigned search()
	{
		observe(MRC_EVENT_EV_PLANE_SILENT, 2);
		observe(MRC_EVENT_EV_PLANE_ANSWERED, 2);
		return run();
	}

	void limit_plane_2(u16 size, double loss = 0)
	{
		passes = [=, this](const mrc_mtu_probe &probe) {
			return probe.plane != 2 || (probe.size <= size && !chance(loss));
		};
	}

	bool chance(double share)
	{
		return std::bernoulli_distribution(share)(random);
	}

	mrc_mtu mtu;
	mrc_mtu_limits limits = { 0b110, plain, full, { 4200, 4200 } };
	std::function<bool(const mrc_mtu_probe &)> passes;
	std::mt19937 random{ 1 };
	u64 now = 0;
};

TEST_F(Mtu, EverySizeIsFoundToTheStep)
{
	for (u16 size = plain + MRC_MTU_STEP; size < full; size++) {
		mrc_mtu_init(&mtu, size);
		limit_plane_2(size);
		search();
		ASSERT_EQ(mtu.found[1], size / MRC_MTU_STEP * MRC_MTU_STEP);
		ASSERT_EQ(mtu.changed, 0b100U);
	}
}

TEST_F(Mtu, LossMayHideTheMtuButNeverFalsifiesIt)
{
	unsigned found = 0;

	limit_plane_2(1500, 0.2);
	for (unsigned seed = 0; seed < 1000; seed++) {
		mrc_mtu_init(&mtu, seed);
		search();
		ASSERT_TRUE(!mtu.small || mtu.found[1] == 1500) << mtu.found[1];
		found += mtu.small != 0;
	}
	EXPECT_GT(found, 950U);
}

TEST_F(Mtu, DeadLossyAndCongestedPlanesAreNotSmall)
{
	for (double loss : { 0.1, 0.5, 0.9, 1.0 }) {
		limit_plane_2(full, loss);
		for (unsigned i = 0; i < 1000; i++)
			ASSERT_GT(search(), 0U);
	}
	// A queue that counts bytes is the likelier to drop a packet, the larger that is.
	passes = [&](const mrc_mtu_probe &probe) {
		return probe.plane != 2 || !chance(0.95 * probe.size / full);
	};
	for (unsigned i = 0; i < 1000; i++)
		search();
	EXPECT_EQ(mtu.changed, 0U);
}

TEST_F(Mtu, APeerThatDropsLongProbesProvesNothing)
{
	for (u16 longest : { plain, u16{ 2048 } }) {
		passes = [=](const mrc_mtu_probe &probe) { return probe.size <= longest; };
		EXPECT_EQ(search(), 18U);
	}
	EXPECT_EQ(mtu.changed, 0U);
}

TEST_F(Mtu, OnlyLossesThatSingleAPlaneOutStartASearch)
{
	limit_plane_2(1500);
	for (unsigned i = 0; i < 10000; i++)
		observe(MRC_EVENT_EV_BAD_LOSS, 1 + chance(0.5));
	observe(MRC_EVENT_EV_PLANE_ANSWERED, 2);
	observe(MRC_EVENT_EV_PLANE_SILENT, 2);
	EXPECT_EQ(mrc_mtu_deadline(&mtu), MRC_NEVER);

	for (unsigned i = 0; i < 32; i++)
		observe(MRC_EVENT_EV_BAD_LOSS, 2);
	run();
	EXPECT_EQ(mtu.found[1], 1500);
}

TEST_F(Mtu, AKnownFaultCostsOneProbeForEachRecheck)
{
	limit_plane_2(1500);
	search();
	mtu.changed = 0;
	EXPECT_EQ(search(), 0U);
	mrc_mtu_want_recheck(&mtu);
	EXPECT_EQ(run(), 1U);
	EXPECT_EQ(mtu.changed, 0U);

	limit_plane_2(full);
	mrc_mtu_want_recheck(&mtu);
	run();
	EXPECT_EQ(mtu.changed, 0b100U);
	EXPECT_EQ(mtu.small, 0U);
}

TEST_F(Mtu, TheOwnPortNeedsNoProbe)
{
	limits.ports[1] = 1499;
	EXPECT_EQ(search(), 0U);
	EXPECT_EQ(mtu.found[1], 1499);
	EXPECT_EQ(mtu.own_port, 0b100U);

	limits.ports[1] = full;
	mrc_mtu_want_recheck(&mtu);
	EXPECT_EQ(run(), 0U);
	EXPECT_EQ(mtu.small, 0U);
}

} // namespace
} // namespace sim
