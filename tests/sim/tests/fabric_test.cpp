// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whole connections over the simulated fabric.
#include <algorithm>

#include <gtest/gtest.h>

#include "experiments.h"
#include "random_run.h"
#include "scenario.h"

namespace sim {
namespace {

Scenario small_fabric(double rate, Time rtt)
{
	Scenario scenario;

	scenario.topology.planes = scenario.topology.spines = 2;
	scenario.topology.link = { .rate = rate / 2, .delay = rtt / 8 };
	scenario.warmup = 0;
	return scenario;
}

TEST(Clock, KeepsTheOrderOfEventsNearAndFar)
{
	std::vector<std::pair<Time, unsigned>> fired;
	Random random(1);
	Clock clock;

	for (unsigned number = 0; number < 5000; number++) {
		const Time delay = 64 * random.between(0, 80), due = clock.now() + delay;

		clock.after(delay, [&, due, number] {
			EXPECT_EQ(clock.now(), due);
			fired.emplace_back(due, number);
		});
		clock.run_for(32 * random.between(0, 1));
	}
	clock.run_for(ms);
	EXPECT_EQ(fired.size(), 5000);
	EXPECT_TRUE(std::is_sorted(fired.begin(), fired.end()));
}

TEST(Fabric, RandomRunsKeepTheRulesAndMeetEveryFault)
{
	std::set<Fault> failures;
	u64 voided = 0;
	Events events;

	for (u64 seed = 1; seed <= 300; seed++) {
		RandomRun run;

		ASSERT_NO_THROW(run = run_random(seed)) << "mrc-sim random --first " << seed;
		events.add(run.events);
		failures.merge(run.failures);
		voided += run.voided;
	}
	// In these a quick reply to a resend looks like a packet that a stalled CPU held back.
	for (const u64 seed : { 449, 6027 })
		EXPECT_NO_THROW(run_random(seed)) << "mrc-sim random --first " << seed;
	EXPECT_EQ(failures.size(), static_cast<size_t>(Fault::sink_lost));
	EXPECT_GT(voided, 0);
	for (size_t id = 0; id < event_names.size(); id++) {
		// Only a peer that misbehaves or is another implementation causes these.
		const bool foreign = id == MRC_EVENT_DROP_OUTSIDE_WINDOW ||
				     id == MRC_EVENT_DROP_INVALID_REPLY ||
				     id == MRC_EVENT_EV_BAD_PEER || id == MRC_EVENT_RX_ZERO_MPR;

		EXPECT_EQ(events.counts[id] == 0, foreign) << event_names[id];
	}
}

TEST(Fabric, ASeedReplaysItsRun)
{
	EXPECT_EQ(run_random(7).events.counts, run_random(7).events.counts);
	EXPECT_NE(run_random(7).events.counts, run_random(8).events.counts);
}

// The RTT is long and unknown at first. These seeds stall if probes do not back off meanwhile.
TEST(Fabric, ProbesBackOffUntilTheRttIsKnown)
{
	for (u64 seed : { 1142, 2674 })
		EXPECT_NO_THROW(run_random(seed, true))
			<< "mrc-sim random --only-writes --first " << seed;
}

TEST(Fabric, TheQuickExperimentsMeetTheirTargets)
{
	for (const Experiment &experiment : experiments())
		for (const Figure &figure :
		     experiment.quick ? experiment.run(1).figures : Report().figures)
			EXPECT_TRUE(figure.met())
				<< experiment.name << ", " << figure.name << ": " << figure.value;
}

TEST(Fabric, ATokenBucketCarriesNoMoreThanItsRate)
{
	Scenario scenario;

	scenario.topology.link = { .rate = 1e9, .delay = 10 * us };
	scenario.topology.burst = 133400;
	scenario.warmup = 0;
	scenario.duration = 10 * ms;

	const double share = run_scenario(scenario).total();

	EXPECT_GT(share, 0.9);
	EXPECT_LE(share, 1);
}

TEST(Fabric, UniformLossLeavesThePlanesEvenAndCostsFewProbes)
{
	for (const double loss : { 0.01, 0.05 }) {
		Scenario scenario = small_fabric(1e9, 1 * ms);

		scenario.setup = [=](World &world) { set_path_loss(world, loss); };
		Trial trial(scenario);
		const Outcome outcome = trial.measure(second);
		Fabric &fabric = trial.world.fabric;
		const auto requests = static_cast<double>(fabric.totals().requests);

		for (const unsigned plane : { 1, 2 })
			for (const unsigned spine : { 0, 1 })
				EXPECT_GT(fabric.uplink(plane, 0, spine).counters.requests /
						  requests,
					  0.15);
		EXPECT_NEAR(fabric.host_port(1, 0).counters.requests / requests, 0.5, 0.01);
		EXPECT_NEAR(outcome.resent, loss, loss / 4);
		EXPECT_LT(requests / trial.qps[0]->ledger.packets_sent, 1 + loss);
		EXPECT_GT(outcome.total(), 0.85);
	}
}

TEST(Fabric, SendsAndReadsKeepUpWithWrites)
{
	for (const double loss : { 0., 0.01 }) {
		Scenario scenario = small_fabric(1e9, 1 * ms);

		scenario.setup = [=](World &world) { set_path_loss(world, loss); };
		scenario.qp.ordered = true;
		scenario.warmup = 50 * ms;
		scenario.duration = 300 * ms;
		const double writes = run_scenario(scenario).total();

		for (const mrc_operation op : { MRC_SEND, MRC_READ }) {
			scenario.op = op;
			EXPECT_GT(run_scenario(scenario).total(), 0.97 * writes)
				<< op << " at " << loss;
		}
	}
}

// A response takes another path than its request's SACK, and often comes first.
TEST(Fabric, ResponsesThatOvertakeSacksCostNoProbes)
{
	Scenario scenario = small_fabric(100e9, 1 * ms);

	scenario.topology.link.jitter = 20 * us;
	scenario.qp.ordered = true;
	scenario.op = MRC_READ;
	scenario.message_size = 8;
	scenario.depth = 1;
	Trial trial(scenario);

	trial.measure(second);
	EXPECT_EQ(trial.world.events()[MRC_EVENT_EV_RETURN_CHANGED], 0);
}

TEST(Fabric, ReturnPathsLeaveASilentSpine)
{
	for (u64 seed = 1; seed <= 8; seed++) {
		Scenario scenario = small_fabric(1e9, 1 * ms);

		scenario.seed = seed;
		Trial trial(scenario);
		Port &back = trial.world.fabric.uplink(1, 1, 0);

		back.link.silent = true;
		trial.measure(100 * ms);
		const u64 lost = back.counters.lost;

		EXPECT_GT(trial.measure(100 * ms).total(), 0.95);
		EXPECT_EQ(back.counters.lost, lost);
	}
}

TEST(Fabric, TheUsualTimeoutHoldsOnASlowLossyCrowdedPath)
{
	Scenario scenario = small_fabric(20e6, 60 * ms);

	scenario.topology.hosts = 4;
	scenario.topology.link.loss = 0.01;
	scenario.topology.ecn = false;
	scenario.flows = incast(3);
	scenario.stall = 50 * ms;
	scenario.duration = 100 * second;
	for (const mrc_operation op : { MRC_WRITE, MRC_READ })
		for (const u32 size : { 1, 1 << 20 }) {
			scenario.op = op;
			scenario.qp.ordered = op == MRC_READ;
			scenario.message_size = size;
			EXPECT_EQ(run_scenario(scenario).errors, 0)
				<< op << ", " << size << " bytes";
		}
}

TEST(Fabric, ATimeoutShorterThanTheRttHoldsForReadsAsForWrites)
{
	Scenario scenario = small_fabric(200e6, 1 * ms);

	scenario.topology.link.loss = 0.01;
	scenario.qp.ordered = true;
	scenario.qp.timeout = 8; // 262 us
	scenario.message_size = 8;
	scenario.depth = 1;
	scenario.duration = second;
	scenario.fault = [](World &world) { silence(world.fabric.spine_links(1, 0)); };
	for (const mrc_operation op : { MRC_WRITE, MRC_READ }) {
		scenario.op = op;
		EXPECT_EQ(run_scenario(scenario).errors, 0) << op;
	}
}

// Trims overtake the queue, so a packet can be trimmed many times while one other is sent.
TEST(Fabric, NoQpDiesOfAShallowQueueThatTrims)
{
	Scenario scenario;

	scenario.topology.planes = scenario.topology.leaves = scenario.topology.spines = 1;
	scenario.topology.link = { .rate = 20e6, .delay = 20 * us, .jitter = 10 * us };
	scenario.topology.burst = 3 * scenario.topology.frame;
	scenario.topology.queue = 2;
	scenario.topology.trim = true;
	scenario.qp.timeout = 20; // 1 s, as mrcperf has it
	scenario.warmup = 0;
	scenario.duration = 60 * second;
	for (const unsigned senders : { 2, 4, 8 }) {
		scenario.topology.hosts = senders + 1;
		scenario.flows = incast(senders);
		EXPECT_EQ(run_scenario(scenario).errors, 0) << senders << " senders";
	}
}

// The lab's incast: host 2 is on the receiver's leaf, so its round trip is half as long.
TEST(Fabric, FlowsWithUnequalRttsShareAMarkingPort)
{
	Scenario scenario = small_fabric(50e6, 16 * ms);

	scenario.topology.hosts = 4;
	scenario.topology.burst = 3 * scenario.topology.frame;
	scenario.topology.host_ecn = true;
	scenario.flows = incast(3);
	scenario.warmup = 2 * second;
	scenario.duration = 10 * second;

	const Outcome outcome = run_scenario(scenario);

	EXPECT_GT(outcome.jain(), 0.95);
	EXPECT_GT(outcome.total(), 0.99);
}

TEST(Fabric, AFirstPacketWaitsForAPeerThatIsNotReady)
{
	World world(small_fabric(1e9, 1 * ms).topology);
	Qp &qp = world.connect(0, 1);

	qp.far_end().ready = false;
	qp.post(100000, true);
	qp.ring();
	world.clock.run_for(400 * ms);
	qp.far_end().ready = true;
	world.clock.run_for(100 * ms);
	EXPECT_EQ(qp.ledger.successes, 1);
}

TEST(Fabric, TheWindowFollowsAPathThatGrowsLonger)
{
	Scenario scenario = small_fabric(400e6, 1 * ms);

	scenario.topology.queue = 128;
	Trial trial(scenario);

	trial.measure(100 * ms);
	for (const unsigned plane : { 1, 2 })
		for (Port *port : trial.world.fabric.host_link(plane, 0))
			port->link.delay = 10 * ms;
	trial.measure(11 * second);
	EXPECT_GT(trial.measure(second).total(), 0.95);
}

} // namespace
} // namespace sim
