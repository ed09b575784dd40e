// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The EV pool, path health, EV profiles and endpoint operations.
#include <set>

#include <map>

#include "bench.h"

extern "C" {
#include "proto/path/health.h"
}

namespace sim {
namespace {

constexpr Time pto = 50 * us;
const u16 first_ev = mrc_ev_id(1, 0);

class Paths : public testing::Test {
protected:
	Paths() : storage_(mrc_ev_size(0))
	{
		const mrc_connection conn = QpConfig().connection(events, 1, 2);

		mrc_ev_init(&pool, storage_.data(), &conn, 0, &shares);
		mrc_health_init(&health, &pool);
		mrc_health_set_local(&health, now, first_planes(2));
	}

	unsigned state(u16 id = first_ev)
	{
		return mrc_ev_find(&pool, id)->state;
	}

	void lose(u16 id = first_ev)
	{
		now++;
		mrc_health_lost(&health, now, id, now, MRC_EVENT_EV_BAD_LOSS);
	}

	u16 next_probe()
	{
		bool new_return;

		return mrc_health_next_probe(&health, now, pto, &new_return);
	}

	// Returns how many there were.
	unsigned answer_probes(mrc_mark mark = MRC_MARK_NONE)
	{
		unsigned count = 0;

		for (u16 id = next_probe(); id != MRC_NO_EV; id = next_probe(), count++)
			mrc_health_answered(&health, now, id, mark);
		return count;
	}

	void await_slow_probe()
	{
		now = mrc_health_deadline(&health, pto);
	}

	std::multiset<u16> pick(unsigned count)
	{
		std::multiset<u16> ids;

		while (count--)
			ids.insert(mrc_ev_pick(&pool, MRC_NO_EV));
		return ids;
	}

	Events events;
	mrc_shares shares{};
	mrc_ev_pool pool{};
	mrc_health health{};
	Time now = second;

private:
	std::vector<u8> storage_;
};

TEST_F(Paths, EachEvHasOneTurnPerRoundAndAValueOfItsOwn)
{
	std::set<u32> ports;

	for (const u16 id : pick(128)) {
		const u32 entropy = mrc_ev_entropy(&pool, id);

		ports.insert(entropy & 0xffff);
		EXPECT_GE(entropy & 0xffff, 0xc000);
		EXPECT_LT(entropy >> 16, 0xc000);
		EXPECT_TRUE(mrc_ev_echoes(&pool, id, entropy << 16 | entropy >> 16));
	}
	EXPECT_EQ(ports.size(), 128);
}

TEST_F(Paths, APlaneThatLosesAllDataRestsAndIsStillProbed)
{
	const auto carried_by_second = [this](unsigned packets, bool loses) {
		unsigned carried = 0;

		while (packets--) {
			const u8 plane = mrc_ev_plane(mrc_ev_pick_for_data(&pool, MRC_NO_EV));

			mrc_shares_sent(&shares, plane);
			now += 10 * us;
			mrc_shares_landed(&shares, now, plane, now - 10 * us,
					  loses && plane == 2 ? MRC_LOST : MRC_ARRIVED,
					  mrc_ev_data_planes(&pool));
			mrc_shares_left(&shares, plane);
			carried += plane == 2;
		}
		return carried;
	};

	EXPECT_EQ(carried_by_second(1000, false), 500);
	carried_by_second(2000, true);
	EXPECT_EQ(carried_by_second(10250, true), 10);
	EXPECT_NE(mrc_ev_plane(mrc_ev_pick(&pool, MRC_NO_EV)),
		  mrc_ev_plane(mrc_ev_pick(&pool, MRC_NO_EV)));
	carried_by_second(1100, false);
	EXPECT_EQ(carried_by_second(1000, false), 500);
}

TEST_F(Paths, TheOrderOfTurnsIsShuffled)
{
	std::set<std::vector<u16>> orders;

	for (int round = 0; round < 8; round++) {
		std::vector<u16> order(128);

		for (u16 &id : order)
			id = mrc_ev_pick(&pool, MRC_NO_EV);
		orders.insert(order);
	}
	EXPECT_EQ(orders.size(), 8);
}

TEST_F(Paths, MarksAndTrimsCostTurns)
{
	mrc_health_echoed(&health, now, first_ev, MRC_MARK_SKIP_ONCE);
	mrc_ev_congested(&pool, first_ev + 1, MRC_EVENT_EV_SKIP_TRIM);
	EXPECT_EQ(state(), MRC_EV_SKIP);
	EXPECT_EQ(state(first_ev + 1), MRC_EV_SKIP);
	size_t turns = 0;

	for (int round = 0; round < 1000; round++) {
		mrc_health_echoed(&health, now, first_ev, MRC_MARK_SKIP_ONCE);
		turns += pick(128).count(first_ev);
	}
	EXPECT_LT(turns, 250);
	pick(100000);
	EXPECT_EQ(state(), MRC_EV_GOOD);
}

TEST_F(Paths, EveryMarkTakesAnEighthOfTheTurnsForAWhile)
{
	for (u16 index = 0; index < 32; index++)
		for (int marks = 0; marks < 5; marks++)
			mrc_health_echoed(&health, now, first_ev + index, MRC_MARK_SKIP_ONCE);

	// Five marks leave about half. In 16 rounds, no EV is spared and none is shut out.
	const std::multiset<u16> ids = pick(16 * 100);

	for (u16 index = 0; index < 32; index++)
		EXPECT_NEAR(ids.count(first_ev + index), 9, 3) << index;
	pick(100000);
	EXPECT_NEAR(pick(128 * 100).count(first_ev), 100, 1);
}

TEST_F(Paths, ASpareOfTheSamePlaneStandsInUntilTheProbeIsAnswered)
{
	const u16 spare = mrc_ev_id(1, 64);

	lose();
	mrc_health_echoed(&health, now, first_ev, MRC_MARK_SKIP_ONCE);
	EXPECT_EQ(state(), MRC_EV_ASSUMED_BAD);
	const auto picks = pick(256);

	EXPECT_EQ(picks.count(first_ev), 0);
	EXPECT_EQ(picks.count(spare), 2);
	EXPECT_EQ(answer_probes(MRC_MARK_SKIP_ONCE), 1);
	EXPECT_EQ(state(), MRC_EV_SKIP);
	EXPECT_EQ(pick(256).count(spare), 0);
	EXPECT_EQ(mrc_health_deadline(&health, pto), MRC_NEVER);
}

TEST_F(Paths, AMissedProbeCostsThreeAnswersAndNoMore)
{
	lose();
	EXPECT_EQ(next_probe(), first_ev);
	await_slow_probe();
	EXPECT_EQ(answer_probes(), 3);
	EXPECT_EQ(state(), MRC_EV_GOOD);
}

TEST_F(Paths, AlwaysSkipRetiresAnEvAndKeepsItOut)
{
	mrc_health_echoed(&health, now, first_ev, MRC_MARK_ALWAYS_SKIP);
	await_slow_probe();
	EXPECT_EQ(answer_probes(MRC_MARK_ALWAYS_SKIP), 1);
	EXPECT_EQ(state(), MRC_EV_ASSUMED_BAD);
}

TEST_F(Paths, AfterLossesByChanceItTakesTwoInARow)
{
	for (u16 index = 1; index < 5; index++) {
		lose(mrc_ev_id(2, index));
		answer_probes();
	}
	lose();
	EXPECT_EQ(state(), MRC_EV_GOOD);
	lose();
	EXPECT_EQ(state(), MRC_EV_ASSUMED_BAD);
}

TEST_F(Paths, AnIdleQpSoonStopsProbing)
{
	unsigned probes = 0;

	lose();
	for (; now != MRC_NEVER && probes < 100; await_slow_probe())
		probes += next_probe() != MRC_NO_EV;
	EXPECT_EQ(probes, 9);
}

TEST_F(Paths, ASilentPlaneAndOneReportedDownComeBackWithAnAnswer)
{
	for (u16 index = 0; index < 8; index++)
		lose(mrc_ev_id(1, index));
	EXPECT_EQ(pool.usable, plane_bit(2));
	answer_probes();
	EXPECT_EQ(pool.usable, first_planes(2));
	EXPECT_EQ(pool.bad, 0);

	mrc_health_set_peer(&health, now, plane_bit(1));
	EXPECT_EQ(pool.usable, plane_bit(1));
	await_slow_probe();
	answer_probes();
	EXPECT_EQ(pool.usable, first_planes(2));
}

TEST_F(Paths, NewPlanesLeaveTheOthersTheirStates)
{
	const u16 id = mrc_ev_id(2, 3);
	const u32 entropy = mrc_ev_entropy(&pool, id);

	lose(id);
	mrc_health_set_local(&health, now, first_planes(16));
	EXPECT_EQ(state(id), MRC_EV_ASSUMED_BAD);
	EXPECT_EQ(mrc_ev_entropy(&pool, id), entropy);
	EXPECT_EQ(mrc_ev_active(&pool), 256);
}

TEST_F(Paths, AReplacedSetKeepsTheStatesOfWhatStays)
{
	const mrc_ev_choice before[] = {
		{ 10, false }, { 11, false }, { 20, false }, { 21, true }
	};
	const mrc_ev_choice after[] = {
		{ 99, false }, { 11, true }, { 12, false }, { 20, false }, { 21, false }
	};
	const mrc_ev_set first{ before, { 0, 2 }, { 2, 2 }, 1 },
		next{ after, { 0, 3 }, { 3, 2 }, 0 };

	mrc_ev_use_set(&pool, &first);
	for (const u16 id : { mrc_ev_id(1, 0), mrc_ev_id(2, 0), mrc_ev_id(2, 1), mrc_ev_id(1, 1) })
		lose(id);
	EXPECT_EQ(state(mrc_ev_id(2, 1)), MRC_EV_DENIED);
	EXPECT_EQ(pick(4).count(mrc_ev_id(1, 1)), 4) << "the last active EV must stay";

	mrc_ev_use_set(&pool, &next);
	EXPECT_EQ(state(mrc_ev_id(1, 0)), MRC_EV_GOOD);
	EXPECT_EQ(state(mrc_ev_id(1, 1)), MRC_EV_DENIED);
	EXPECT_EQ(state(mrc_ev_id(2, 0)), MRC_EV_ASSUMED_BAD);
	EXPECT_EQ(state(mrc_ev_id(2, 1)), MRC_EV_GOOD);
	EXPECT_EQ(mrc_ev_active(&pool), 3);
}

TEST_F(Paths, WithEveryEvBadOneIsRevivedButNeverADeniedOne)
{
	const mrc_ev_choice evs[] = { { 1, false }, { 2, true } };
	const mrc_ev_set set{ evs, { 0, 1 }, { 1, 1 }, 0 };

	mrc_ev_use_set(&pool, &set);
	lose();
	EXPECT_EQ(pick(3).count(first_ev), 3);
	EXPECT_EQ(events[MRC_EVENT_EV_GOOD_REVIVED], 1);
}

TEST(Profile, BothHalvesUseOnlyAllowedEvs)
{
	const mrc_ev_choice evs[] = { { 0, false }, { 5, true }, { 7, true } };
	const mrc_ev_set set{ evs, { 0, 2 }, { 2, 1 }, 0 }, none{ evs, { 1 }, { 1 }, 0 };
	Bench bench;
	Numbers listed;
	mrc_req_ev ev;

	mrc_req_set_evs(bench.sender.req, &set);
	mrc_rsp_set_evs(bench.receiver.rsp, &set);
	for (u32 id = 0; mrc_req_ev_from(bench.sender.req, id, &ev); id = ev.id + 1)
		listed.insert(listed.end(), { ev.plane, ev.entropy, ev.active });
	EXPECT_EQ(listed, (Numbers{ 1, 0, true, 1, 5, false, 2, 7, false }));

	bench.post(8);
	mrc_packet write = bench.send()[0];

	EXPECT_EQ(write.path.entropy, 0);
	write.path.plane = 2;
	const mrc_path back = only(bench.deliver({ write }), MRC_OP_SACK).path;

	EXPECT_EQ(back.plane, 1);
	EXPECT_EQ(back.entropy, 0);
	mrc_rsp_set_evs(bench.receiver.rsp, &none);
	EXPECT_EQ(opcodes(bench.deliver({ write })), Numbers{});
}

TEST(EvSet, SendersThatShareItStartOnDifferentEvs)
{
	std::array<mrc_ev_choice, 32> choices{};
	const mrc_ev_set set{ choices.data(), {}, { choices.size() }, 0 };
	std::map<u32, unsigned> first_packets;

	for (u32 i = 0; i < choices.size(); i++)
		choices[i].entropy = 0xc000 + i;
	for (u64 seed = 0; seed < 64; seed++) {
		Halves sender({ .seed = seed, .ev_count = choices.size(), .evs = &set }, 1, 2,
			      second);
		const mrc_message message = make_message(MRC_WRITE, 1);
		std::array<mrc_segment, 1> burst;

		mrc_req_post(sender.req, &message);
		ASSERT_EQ(sender.burst(second, burst), 1U);
		EXPECT_LE(++first_packets[burst[0].pkt.path.entropy], 8U);
	}
}

TEST(Endpoint, AnswersAnEvProbeAndNoUnknownOperation)
{
	const mrc_path path{ 0x1232c002, 0, 2, MRC_CLASS_NO_TRIM, false };
	mrc_packet probe, response;

	mrc_endpoint_probe(&path, 0x2a, &probe);
	probe.timestamp = { 0x4700, true, false };
	probe = Frame(probe).decode();
	ASSERT_TRUE(mrc_endpoint_answer(&probe, 256, &response));
	response = Frame(response).decode();
	EXPECT_EQ(response.psn, 0x2a);
	EXPECT_EQ(response.endpoint.op, MRC_ENDPOINT_EV_PROBE);
	EXPECT_EQ(response.endpoint.timestamp, 0x4702);
	EXPECT_EQ(response.path.plane, 2);
	probe.endpoint.op = 2;
	EXPECT_FALSE(mrc_endpoint_answer(&probe, 0, &response));
}

class PortStatus : public testing::Test {
protected:
	PortStatus()
	{
		mrc_port_status_init(&here, 1, now, all, all);
		mrc_port_status_init(&there, 2, now, all, all);
	}

	Packets updates()
	{
		Packets packets;

		now = mrc_port_status_deadline(&here);
		for (mrc_packet update; mrc_port_status_next(&here, now, &update);)
			packets.push_back(Frame(update).decode());
		return packets;
	}

	bool carry(const mrc_packet &update)
	{
		mrc_packet response;

		mrc_endpoint_answer(&update, 0, &response);
		mrc_port_status_receive(&here, now, &response);
		return mrc_port_status_receive(&there, now, &update);
	}

	const u32 all = first_planes(3);
	Time now = second;
	mrc_port_status here, there;
};

TEST_F(PortStatus, IsRepeatedWhileAPlaneIsDownAndAnOvertakenOneIsIgnored)
{
	EXPECT_EQ(mrc_port_status_deadline(&here), MRC_NEVER);
	mrc_port_status_set(&here, now, all, all & ~plane_bit(2));
	const Packets down = updates();

	EXPECT_EQ(down.size(), 2);
	EXPECT_TRUE(carry(down[0]));
	EXPECT_EQ(mrc_port_status_peer(&there), 0b1010);
	EXPECT_FALSE(carry(updates().at(0)));
	EXPECT_EQ(mrc_port_status_deadline(&here), now + 250 * ms);

	mrc_port_status_set(&here, now, all, all);
	EXPECT_TRUE(carry(updates().at(0)));
	EXPECT_FALSE(carry(down[1]));
	EXPECT_EQ(mrc_port_status_peer(&there), all);
	EXPECT_EQ(mrc_port_status_deadline(&here), MRC_NEVER);
}

TEST_F(PortStatus, GivesUpOnAPeerThatNeverAnswers)
{
	unsigned rounds = 0;

	mrc_port_status_set(&here, now, first_planes(2), first_planes(2));
	for (; mrc_port_status_deadline(&here) != MRC_NEVER && rounds < 100; rounds++)
		updates();
	EXPECT_EQ(rounds, 24);
}

} // namespace
} // namespace sim
