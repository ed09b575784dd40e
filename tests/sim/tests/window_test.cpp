// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// PSN windows that grow and shrink.
#include <algorithm>
#include <numeric>

#include "bench.h"
#include "scenario.h"

namespace sim {
namespace {

constexpr u32 window = MRC_MPR_UNIT;
constexpr u8 ask_for_4 = MRC_WINDOW_TAG | 2, ask_for_most = MRC_WINDOW_TAG | MRC_MAX_WINDOW_ORDER;

// The smallest window, so that few packets fill it. Its PSNs wrap on the way.
void small(QpConfig &config)
{
	config.mpr = 1;
	config.grows = true;
	config.pmtu = 4096;
	config.max_messages = 2048;
	config.first_psn = MRC_PSN_MASK - 200;
}

void small_rc(QpConfig &config)
{
	small(config);
	config.ordered = true;
}

// A whole window of empty writes fits in the first congestion window.
Packets fill(Bench &bench, unsigned count, bool has_imm = false)
{
	bench.post(0, has_imm, count);
	return bench.send();
}

Packets slice(const Packets &packets, size_t first, size_t end)
{
	return { packets.begin() + first, packets.begin() + end };
}

Packets all_but_first(const Packets &packets)
{
	return slice(packets, 1, packets.size());
}

Packets asks(Bench &bench)
{
	Packets probes = std::exchange(bench.probes, {});

	std::erase_if(probes, [](const mrc_packet &probe) { return !probe.probe.vendor_info; });
	return probes;
}

mrc_packet probe_with(u8 vendor_info)
{
	mrc_packet probe{};

	mrc_packet_start(&probe, MRC_OP_PROBE, 0x222, 0);
	probe.path.plane = 1;
	probe.probe.id = 0x1234;
	probe.probe.vendor_info = vendor_info;
	mrc_wire_set_length(&probe);
	return probe;
}

mrc_packet latest_sack(Bench &bench)
{
	return only(bench.deliver({ probe_with(0) }), MRC_OP_SACK);
}

void grant(Bench &bench)
{
	bench.deliver(asks(bench));
	bench.receiver.resize(bench.now);
	bench.answer({ latest_sack(bench) });
	bench.sender.resize(bench.now);
}

// Both ends get MPR 4, and nothing is left in flight.
void grow(Bench &bench)
{
	bench.answer(bench.deliver(fill(bench, 2 * window)));
	grant(bench);
	bench.exchange();
	ASSERT_EQ(bench.completions(), Statuses(2 * window, MRC_STATUS_OK));
	ASSERT_EQ(bench.sender.info().mpr, 4);
	ASSERT_EQ(mrc_rsp_mpr(bench.receiver.rsp), 4);
}

void review(Bench &bench, Halves &end, unsigned times)
{
	for (; times && end.review_time() != MRC_NEVER; times--) {
		bench.now = std::max(bench.now, end.review_time());
		end.resize(bench.now);
	}
}

// Repairs whatever was lost, and checks that `count` more messages succeed and land once.
void expect_all_land(Bench &bench, unsigned count)
{
	Statuses statuses;

	for (unsigned round = 0; round < 100; round++) {
		bench.exchange();
		for (const mrc_status status : bench.completions())
			statuses.push_back(status);
		if (statuses.size() == count)
			break;
		bench.answer(bench.deliver(bench.expire()));
	}
	EXPECT_EQ(statuses, Statuses(count, MRC_STATUS_OK));

	Numbers placed = bench.placed, each(placed.size());

	if (!bench.config.ordered)
		std::sort(placed.begin(), placed.end());
	std::iota(each.begin(), each.end(), 0);
	EXPECT_EQ(placed, each);
}

TEST(Window, IsAskedForWhenAThirdIsOutstandingAndMoreWaits)
{
	Bench bench(small);

	fill(bench, window / 4);
	EXPECT_TRUE(bench.probes.empty());
	EXPECT_EQ(fill(bench, window).size(), window - window / 4);
	EXPECT_EQ(only(bench.probes, MRC_OP_PROBE).probe.vendor_info, ask_for_4);
}

TEST(Window, OneThatAProgramHasSetStays)
{
	for (const auto adjust : { +[](QpConfig &config) { config.mpr = 1; },
				   +[](QpConfig &config) {
					   small(config);
					   config.dynamic_mpr = true;
				   } }) {
		Bench bench(adjust);

		bench.post(bench.config.pmtu * 16 * window);
		for (int round = 0; round < 10; round++)
			bench.answer(bench.deliver(bench.send()));
		EXPECT_GT(bench.placed.size(), 4 * window);
		EXPECT_TRUE(asks(bench).empty());

		mrc_packet sack = only(bench.deliver({ probe_with(ask_for_4) }), MRC_OP_SACK);

		EXPECT_FALSE(bench.receiver.wants_rings());
		sack.sack.grown_mpr = 4;
		bench.answer({ sack });
		EXPECT_FALSE(bench.sender.wants_rings());
	}
}

// Some NICs fill in the mpr field even without dynamic MPR.
TEST(Window, APlainPeerIsAskedEverMoreRarelyAndGrantsNothing)
{
	Bench bench(small);
	size_t asked = 0;

	for (int round = 0; round < 1000; round++) {
		Packets replies = bench.deliver(fill(bench, window + !round));

		asked += asks(bench).size();
		for (mrc_packet &reply : replies)
			if (reply.opcode == MRC_OP_SACK)
				reply.sack.mpr = MRC_MAX_MPR;
		bench.answer(replies);
		bench.completions();
	}
	EXPECT_GE(asked, 2);
	EXPECT_LE(asked, 10);
	EXPECT_FALSE(bench.sender.wants_rings());
	EXPECT_EQ(bench.sender.info().mpr, 1);
}

TEST(Window, GrowsPastAHoleAndKeepsWhatWaitsBehindIt)
{
	for (const auto adjust : { small, small_rc }) {
		Bench bench(adjust);
		Numbers immediates(20);

		bench.post(0, true, immediates.size());

		const Packets writes = fill(bench, 3 * window - immediates.size());

		bench.answer(bench.deliver(all_but_first(writes)));
		EXPECT_TRUE(bench.send().empty());
		grant(bench);

		const Packets more = bench.send();

		EXPECT_EQ(more.size(), 2 * window);
		bench.answer(bench.deliver(more));
		EXPECT_TRUE(bench.immediates.empty());
		expect_all_land(bench, 3 * window);
		std::iota(immediates.begin(), immediates.end(), 0);
		EXPECT_EQ(bench.immediates, immediates);
		EXPECT_EQ(bench.receiver.events[MRC_EVENT_DROP_DUPLICATE], 0);
	}
}

TEST(Window, IsEarnedByTrafficAndGrantedAStepAtATime)
{
	Bench bench(small);
	const Packets writes = fill(bench, window);

	bench.deliver({ writes.back(), probe_with(ask_for_most) });
	EXPECT_FALSE(bench.receiver.wants_rings());
	bench.deliver(slice(writes, 0, window / 4));
	bench.deliver({ probe_with(MRC_MAX_WINDOW_ORDER), probe_with(MRC_WINDOW_TAG) });
	EXPECT_FALSE(bench.receiver.wants_rings());

	for (int i = 0; i < 3; i++) {
		bench.deliver({ probe_with(ask_for_most) });
		bench.receiver.resize(bench.now);
		EXPECT_EQ(latest_sack(bench).sack.grown_mpr, 4);
	}
	EXPECT_EQ(latest_sack(bench).sack.mpr, 0);
}

TEST(Window, ASenderTakesNoMoreThanItAskedFor)
{
	Bench bench(small);
	mrc_packet generous = latest_sack(bench);

	generous.sack.grown_mpr = MRC_MAX_GROWN_MPR;
	bench.answer({ generous });
	EXPECT_FALSE(bench.sender.wants_rings());
	fill(bench, window);
	bench.answer({ generous });
	bench.sender.resize(bench.now);
	EXPECT_EQ(bench.sender.info().mpr, 4);
}

TEST(Window, StaysWhileEitherEndLacksMemory)
{
	for (const bool at_sender : { false, true }) {
		Bench bench(small);
		const auto run = [&](bool has_memory) {
			for (int round = 0; round < 100; round++) {
				bench.answer(bench.deliver(fill(bench, window + !round)));
				bench.deliver(asks(bench));
				bench.sender.resize(bench.now, has_memory || !at_sender);
				bench.receiver.resize(bench.now, has_memory || at_sender);
				bench.completions();
			}
		};

		run(false);
		EXPECT_EQ(bench.placed.size(), 100 * window);
		EXPECT_EQ(bench.sender.info().mpr, 1);
		EXPECT_LT(
			(at_sender ? bench.sender : bench.receiver).events[MRC_EVENT_WINDOW_WANTED],
			10);
		run(true);
		EXPECT_EQ(bench.sender.info().mpr, 4);
	}
}

TEST(Window, TheSenderShrinksFirstAndBothCanGrowAgain)
{
	Bench bench(small_rc);

	for (int i = 0; i < 3; i++) {
		grow(bench);
		review(bench, bench.sender, 2);
		EXPECT_EQ(bench.sender.grown_bytes(), 0);
		EXPECT_EQ(bench.sender.info().mpr, 1);
		bench.receiver.resize(bench.now);
		EXPECT_EQ(latest_sack(bench).sack.grown_mpr, 4);
		review(bench, bench.receiver, 2);
		EXPECT_EQ(bench.receiver.grown_bytes(), 0);
		EXPECT_EQ(latest_sack(bench).sack.grown_mpr, 0);
		EXPECT_EQ(std::min(bench.sender.review_time(), bench.receiver.review_time()),
			  MRC_NEVER);
	}
}

TEST(Window, TrafficKeepsItAndProbesDoNot)
{
	Bench bench(small);

	grow(bench);
	for (int period = 0; period < 10; period++) {
		bench.answer(bench.deliver(fill(bench, window)));
		bench.completions();
		review(bench, bench.sender, 1);
		bench.receiver.resize(bench.now);
		EXPECT_EQ(bench.sender.info().mpr, 4);
	}
	EXPECT_EQ(bench.receiver.events[MRC_EVENT_WINDOW_SHRUNK], 0);
	for (int period = 0; period < 2; period++) {
		bench.deliver({ probe_with(ask_for_4) });
		review(bench, bench.receiver, 1);
	}
	EXPECT_EQ(bench.receiver.grown_bytes(), 0);
}

TEST(Window, ShrinksAroundPacketsOnlyIfTheyFit)
{
	for (const u32 count : { window, window + 1 }) {
		Bench bench(small_rc);

		grow(bench);
		bench.answer(bench.deliver(all_but_first(fill(bench, count))));
		review(bench, bench.sender, 3);
		review(bench, bench.receiver, 3);
		EXPECT_EQ(bench.sender.grown_bytes() == 0, count == window);
		EXPECT_EQ(bench.receiver.grown_bytes() == 0, count == window);
		expect_all_land(bench, count);
	}
}

// Its own timer is late, and then so is an old SACK that still has the grant.
TEST(Window, ASenderThatOverrunsAShrunkenWindowIsCorrected)
{
	Bench bench(small_rc);

	grow(bench);

	const mrc_packet old = latest_sack(bench);

	review(bench, bench.receiver, 2);
	bench.answer(bench.deliver(all_but_first(fill(bench, 3 * window))));
	EXPECT_EQ(bench.receiver.events[MRC_EVENT_DROP_OUTSIDE_WINDOW], 2 * window);
	expect_all_land(bench, 3 * window);
	bench.answer({ old });
	EXPECT_EQ(bench.sender.info().mpr, 1);
}

TEST(Window, APeerThatLacksAReceiveIsNotAsked)
{
	Bench bench(small_rc);

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.answer(bench.deliver(fill(bench, 1, true)));
	bench.post(0, false, 2 * window);
	EXPECT_EQ(bench.expire().size(), window);
	EXPECT_TRUE(asks(bench).empty());
}

// Every offset and count in a SACK reaches its limit, and each end's ring comes round.
TEST(Window, ReachesTheLargestSizeOnALossyPath)
{
	for (const mrc_operation op : { MRC_WRITE, MRC_READ }) {
		Scenario scenario;

		scenario.topology.planes = 2;
		scenario.topology.link = { .rate = 0, .delay = 1 * ms };
		scenario.qp.pmtu = 256;
		scenario.qp.ordered = op == MRC_READ;
		scenario.op = op;
		scenario.depth = 16;
		scenario.setup = [](World &world) { set_path_loss(world, 0.001); };

		Trial trial(scenario);
		Qp &qp = *trial.qps[0];

		EXPECT_EQ(trial.measure(400 * ms).errors, 0);
		EXPECT_EQ((op == MRC_READ ? qp.responses->info() : qp.info()).mpr,
			  MRC_MAX_GROWN_MPR);
		qp.on_completion = qp.far_end().on_completion = nullptr;
		trial.world.clock.run_for(5 * second);
		EXPECT_TRUE(qp.finished() && qp.far_end().finished());
		EXPECT_EQ(qp.window_memory() + qp.peer->window_memory(), 0);
		EXPECT_EQ(trial.world.events()[MRC_EVENT_DROP_OUTSIDE_WINDOW], 0);
	}
}

} // namespace
} // namespace sim
