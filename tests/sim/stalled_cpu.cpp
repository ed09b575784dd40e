// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stalled_cpu.h"

namespace sim {
namespace {

// A packet's entropy chooses its CPU, as with RPS. Those of a stalled CPU wait in their order.
class Backlogs {
public:
	explicit Backlogs(World &world) : world_(world)
	{
		world.fabric.filter = [this](Frame &frame) {
			if (stalled_ != static_cast<int>(Random::mix(frame.path.entropy) % 2))
				return true;
			waiting_.push_back(frame);
			return false;
		};
	}

	void stall(int cpu, Time duration)
	{
		stalled_ = cpu;
		world_.clock.run_for(duration);
		stalled_ = none;
		for (const Frame &frame : std::exchange(waiting_, {}))
			world_.fabric.send(frame);
	}

private:
	static constexpr int none = -1;

	World &world_;
	std::vector<Frame> waiting_;
	int stalled_ = none;
};

// 1 Gb/s on each plane, with an RTT of about 250 us.
Scenario direct_links(u64 seed, unsigned planes)
{
	Scenario scenario;

	scenario.seed = seed;
	scenario.topology = { .planes = planes,
			      .pair = true,
			      .link = { .rate = 1e9, .delay = 100 * us },
			      .queue = 1000 };
	scenario.warmup = 10 * ms;
	return scenario;
}

// Some 80 stalls in 4 s, of 1 to 64 RTTs. The short ones are the most common.
void stall_often(World &world, Backlogs &backlogs)
{
	const Time rtt = world.fabric.topology.rtt(), end = world.clock.now() + 4 * second;
	Random &random = world.random;

	while (world.clock.now() < end) {
		const Time longest = rtt << random.between(1, 6);
		const auto cpu = static_cast<int>(random.between(0, 1));

		backlogs.stall(cpu, random.between(longest / 2, longest));
		world.clock.run_for(random.between(0, 100 * ms));
	}
}

} // namespace

Report stalled_cpu(u64 seed)
{
	Report report;

	for (const unsigned planes : { 1, 2 }) {
		const std::string name = planes == 1 ? "one plane" : "two planes";
		const Scenario scenario = direct_links(seed, planes);
		Trial trial(scenario);
		Backlogs backlogs(trial.world);
		const Ledger &ledger = trial.qps[0]->ledger;

		stall_often(trial.world, backlogs);

		const Events events = trial.world.events();

		report.figures.push_back(below(
			name + ": resent", ratio(ledger.packets_resent, ledger.packets_sent), 0.1));
		report.figures.push_back({ name + ": planes judged bad",
					   static_cast<double>(events[MRC_EVENT_EV_PLANE_SILENT]),
					   "", Figure::Goal::below, 1 });
		report.figures.push_back({ name + ": paths judged bad",
					   static_cast<double>(events[MRC_EVENT_EV_BAD_LOSS]),
					   "" });

		// What the stalls have taught must not slow the repair of real loss for long.
		trial.world.fabric.host_port(1, 0).link.loss = 0.01;
		report.figures.push_back(at_least(name + ": the next 0.5 s, at 1% loss",
						  trial.measure(500 * ms).total(), 98));
	}
	return report;
}

} // namespace sim
