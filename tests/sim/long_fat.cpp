// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One QP on a path that holds several times the default window.
#include "imperfect.h"

namespace sim {
namespace {

// What the driver lets a QP hold once its window has grown. A buffer takes about twice its packet.
constexpr u64 held_bytes = 96 << 20;

// 10 Gb/s over two planes, with an RTT of 10 ms. That is 12.5 MB, and a message completes only
// after all before it, so the program keeps enough posted for the round trips that repairs take.
Scenario wide_area(u64 seed, u16 pmtu = 4096)
{
	Scenario scenario;

	scenario.seed = seed;
	scenario.topology.planes = 2;
	scenario.topology.link = { .rate = 5e9, .delay = 10 * ms / 8 };
	scenario.topology.frame = pmtu + 104;
	scenario.qp.pmtu = pmtu;
	scenario.message_size = 4 << 20;
	scenario.depth = 16;
	scenario.warmup = 500 * ms;
	scenario.duration = 1 * second;
	return scenario;
}

// Then the program stops, and leaves its QP alone for five seconds.
void add_run(Report &report, const std::string &name, Scenario scenario, double loss, double target)
{
	scenario.setup = [=](World &world) { set_path_loss(world, loss); };

	const Time warmup = std::exchange(scenario.warmup, 0);
	Trial trial(scenario);
	Qp &near = *trial.qps[0], &far = near.far_end();

	near.hold_budget = far.hold_budget = held_bytes / (2 * scenario.qp.pmtu);
	trial.measure(warmup);

	const Outcome outcome = trial.measure(scenario.duration);
	const auto kib = [&] {
		return static_cast<double>(near.window_memory() + far.window_memory()) / 1024;
	};

	report.figures.push_back(target ? at_least(name, outcome.total(), target) :
					  share_of(name, outcome.total()));
	report.figures.push_back({ name + ": larger rings, at both ends", kib(), " KiB" });
	near.on_completion = far.on_completion = nullptr;
	trial.world.clock.run_for(5 * second);
	report.figures.push_back({ name + ": once idle", kib(), " KiB", Figure::Goal::below, 1 });
	report.figures.push_back(no_errors(name, outcome.errors));
}

} // namespace

Report long_fat(u64 seed)
{
	Scenario scenario = wide_area(seed);
	Report report;

	add_run(report, "MRC QP", scenario, 0, 90);
	add_run(report, "MRC QP, 0.1% loss", scenario, 0.001, 90);
	scenario.qp.ordered = true;
	add_run(report, "RC QP, 0.1% loss", scenario, 0.001, 90);
	scenario.op = MRC_READ;
	add_run(report, "READs", scenario, 0, 90);
	add_run(report, "READs, 0.1% loss", scenario, 0.001, 90);

	add_run(report, "PMTU 1,024", wide_area(seed, 1024), 0, 90);
	add_run(report, "PMTU 1,024, 0.1% loss", wide_area(seed, 1024), 0.001, 0);

	scenario = wide_area(seed);
	scenario.qp.grows = false;
	report.figures.push_back(share_of("a fixed MPR of 8", run_scenario(scenario).total()));
	return report;
}

} // namespace sim
