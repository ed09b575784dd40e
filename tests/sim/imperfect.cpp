// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "imperfect.h"

namespace sim {
namespace {

using std::string;

// Two planes that mark and do not trim, at 100 Gb/s and 12 us or at 20 Mb/s and 23 ms.
Scenario two_planes(u64 seed, bool fast)
{
	Scenario scenario = datacentre(seed);

	scenario.topology.planes = 2;
	scenario.topology.trim = false;
	if (!fast)
		scenario.topology.link = { .rate = 20e6, .delay = 2 * ms };
	scenario.warmup = 100 * scenario.topology.rtt();
	scenario.duration = 300 * scenario.topology.rtt();
	return scenario;
}

Link &second_plane(World &world)
{
	return world.fabric.host_port(2, 0).link;
}

string speed_name(bool fast)
{
	return fast ? "100 Gb/s" : "20 Mb/s";
}

// The plane that was bad is all that is left, and only single packets are sent to find that out.
u64 change_places(const Scenario &scenario)
{
	World world(scenario.topology, scenario.seed);
	Qp &qp = world.connect(0, 1, scenario.qp);
	const auto write = [&](u32 length) {
		qp.post(length);
		qp.ring();
		require(world.clock.run_until([&] { return qp.finished(); }, 10 * second),
			"a write ends");
	};

	pass_only_small_frames(world, plane_bit(2));
	write(16 << 20);
	world.fabric.filter = nullptr;
	silence(world.fabric.host_link(1, 1));
	for (int i = 0; i < 20; i++)
		write(qp.config.pmtu);
	return qp.ledger.failures;
}

// The long plane stands by, with no carrier, until the short one loses its own.
double fail_over(u64 seed, unsigned times)
{
	Scenario scenario = two_planes(seed, true);
	const Time rtt = scenario.topology.rtt();

	scenario.setup = [=](World &world) {
		lengthen(world.fabric.host_link(2, 0), (times - 1) * rtt / 2);
		world.hosts[0].set_plane(2, false);
	};
	scenario.fault = [](World &world) {
		world.hosts[0].set_plane(2, true);
		world.hosts[0].set_plane(1, false);
	};

	Trial trial(scenario);

	trial.measure(20 * rtt * times);
	return 2 * trial.measure(10 * rtt * times).total();
}

} // namespace

void pass_only_small_frames(World &world, u32 planes)
{
	world.fabric.filter = [planes](Frame &frame) {
		return !(planes & plane_bit(frame.path.plane)) || frame.length < 1450;
	};
}

Report unequal_planes(u64 seed)
{
	Report report;

	for (const bool fast : { false, true }) {
		for (const unsigned times : { 2, 4, 20 }) {
			const string name = speed_name(fast) + ", 1:" + std::to_string(times);
			const double sum = (1 + 1.0 / times) / 2;
			Scenario scenario = two_planes(seed, fast);

			scenario.setup = [=](World &world) { second_plane(world).rate /= times; };
			report.figures.push_back(
				at_least(name, run_scenario(scenario).total() / sum, 92));
			std::swap(scenario.setup, scenario.fault);
			report.figures.push_back(at_least(name + ", from the moment that it slows",
							  run_scenario(scenario).total() / sum,
							  92));
		}

		Scenario scenario = two_planes(seed, fast);

		scenario.setup = [](World &world) { second_plane(world).rate /= 10; };
		scenario.fault = [](World &world) { second_plane(world).rate *= 10; };
		report.figures.push_back(at_least(speed_name(fast) + ", from the moment of repair",
						  run_scenario(scenario).total(), 92));
	}
	return report;
}

// Shares are of the good plane alone.
Report bad_plane(u64 seed)
{
	const std::vector<std::pair<string, std::function<void(World &)>>> faults{
		{ "a thousandth of the rate", [](World &w) { second_plane(w).rate /= 1000; } },
		{ "400 times the delay", [](World &w) { second_plane(w).delay *= 400; } },
		{ "30% loss", [](World &w) { second_plane(w).loss = 0.3; } },
		{ "small frames only", [](World &w) { pass_only_small_frames(w, plane_bit(2)); } },
	};
	Scenario scenario = two_planes(seed, true);
	Report report;

	for (const auto &[name, fault] : faults) {
		scenario.setup = fault;

		const Outcome outcome = run_scenario(scenario);

		report.figures.push_back(at_least(name, 2 * outcome.total(), 95));
		report.figures.push_back(no_errors(name, outcome.errors));
	}

	Trial trial(scenario);

	trial.world.fabric.filter = nullptr;
	trial.measure(100 * scenario.topology.rtt());
	report.figures.push_back(at_least("small frames only: both planes, 100 RTTs after repair",
					  trial.measure(scenario.duration).total(), 95));
	report.figures.push_back(no_errors("the planes change places", change_places(scenario)));
	return report;
}

Report longer_rtt(u64 seed)
{
	Report report;

	for (const unsigned times : { 2, 3, 6 }) {
		Scenario scenario = datacentre(seed);
		const Time rtt = scenario.topology.rtt();

		scenario.fault = [=](World &world) {
			for (unsigned plane = 1; plane <= world.fabric.topology.planes; plane++)
				lengthen(world.fabric.host_link(plane, 0), (times - 1) * rtt / 2);
		};

		Trial trial(scenario);

		trial.measure(20 * rtt * times);
		report.figures.push_back(
			at_least(std::to_string(times) + " times as long: in new RTTs 20 to 30",
				 trial.measure(10 * rtt * times).total(), 90));
		report.figures.push_back(at_least("failover to a plane " + std::to_string(times) +
							  " times as long: in its RTTs 20 to 30",
						  fail_over(seed, times), 90));
	}
	return report;
}

Report unmarked_incast(u64 seed)
{
	Scenario scenario = datacentre(seed, 8, 1);

	scenario.topology.spines = 8;
	scenario.topology.last_hop_ecn = false;
	scenario.flows = incast(7);
	scenario.warmup = 5 * ms;
	scenario.duration = 5 * ms;

	const Outcome outcome = run_scenario(scenario);

	return { { { "Jain index", outcome.jain(), "", Figure::Goal::at_least, 0.95 },
		   at_least("sum of the 7", outcome.total(), 95),
		   share_of("resent", outcome.resent) },
		 {} };
}

// No queue is to blame, so backing off mends nothing.
Report heavy_loss(u64 seed)
{
	Scenario scenario = two_planes(seed, false);
	Report report;

	for (const auto &[percent, target] :
	     { std::pair{ 5, 85. }, { 10, 50. }, { 20, 10. }, { 30, 1. } }) {
		const string name = std::to_string(percent) + "% each way";

		scenario.setup = [loss = percent / 100.](World &world) {
			set_path_loss(world, loss);
		};

		const Outcome outcome = run_scenario(scenario);

		report.figures.push_back(at_least(name, outcome.total(), target));
		report.figures.push_back(no_errors(name, outcome.errors));
	}
	return report;
}

Report eight_lossy_planes(u64 seed)
{
	Scenario scenario = datacentre(seed);
	const auto rate_at = [&scenario](double loss) {
		scenario.setup = [=](World &world) { set_path_loss(world, loss); };
		return run_scenario(scenario).total();
	};

	scenario.topology.planes = 8;
	scenario.topology.trim = false;
	scenario.warmup = 1 * ms;
	scenario.duration = 3 * ms;

	Report report;

	for (const bool grows : { true, false }) {
		const string peer = grows ? "" : ", with a window that cannot grow";

		scenario.qp.grows = grows;
		report.figures.push_back(at_least("0.1% loss" + peer, rate_at(0.001), 97));
		report.figures.push_back(at_least("1% loss" + peer, rate_at(0.01), 90));
	}
	return report;
}

} // namespace sim
