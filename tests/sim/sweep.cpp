// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Random networks between two hosts, each compared with the best that it allows.
#include <cmath>

#include "imperfect.h"

namespace sim {
namespace {

constexpr unsigned networks = 400;
// The time to simulate a network grows with the packets that it holds.
constexpr double most_in_flight = 1000;

double log_between(Random &random, double least, double most)
{
	return least * std::pow(most / least, static_cast<double>(random.between(0, 1000)) / 1000);
}

struct Network {
	Scenario scenario;
	double best = 0; // a share of the ceiling that it would have if all planes were the first
	double first_plane = 0; // likewise
};

Topology draw_topology(Random &random)
{
	Topology topology;

	topology.planes = random.between(1, 8);
	do {
		topology.link.rate = log_between(random, 1e6, 800e9) / topology.planes;
		topology.link.delay = static_cast<Time>(log_between(random, 2 * us, 100 * ms)) / 8;
	} while (topology.depth() * topology.planes > most_in_flight);
	topology.ecn = random.chance(0.5);
	topology.trim = random.chance(0.3);
	return topology;
}

// Plane 1 is the fastest and the shortest, and passes full frames.
Network draw_network(u64 seed)
{
	Random random(seed);
	Network network;
	Scenario &scenario = network.scenario;
	std::vector<Link> links;
	u32 small_mtu = 0;

	scenario.seed = seed;
	scenario.topology = draw_topology(random);
	for (unsigned plane = 1; plane <= scenario.topology.planes; plane++) {
		Link &link = links.emplace_back(scenario.topology.link);

		if (plane > 1 && random.chance(0.4))
			link.rate /= log_between(random, 1, 20);
		if (plane > 1 && random.chance(0.3))
			link.delay *= random.between(2, 20);
		if (random.chance(0.3))
			link.loss = log_between(random, 1e-4, 0.03);
		if (plane > 1 && random.chance(0.1))
			small_mtu |= plane_bit(plane);
		else
			network.best += link.rate * (1 - link.loss) / scenario.topology.link.rate /
					scenario.topology.planes;
	}
	network.first_plane = (1 - links[0].loss) / scenario.topology.planes;
	scenario.setup = [=](World &world) {
		for (unsigned plane = 1; plane <= links.size(); plane++)
			for (Port *port : world.fabric.host_link(plane, 1))
				port->link = links[plane - 1];
		pass_only_small_frames(world, small_mtu);
	};
	scenario.flows.assign(random.one_of({ 1, 1, 1, 2, 10, 100, 1000 }), { 0, 1 });
	scenario.message_size = scenario.flows.size() > 10 ? 64 << 10 : 1 << 20;
	scenario.warmup = scenario.duration = 200 * scenario.topology.rtt();
	return network;
}

double percentile(std::vector<double> shares, unsigned percent)
{
	std::sort(shares.begin(), shares.end());
	return shares[shares.size() * percent / 100];
}

} // namespace

Report sweep(u64 seed)
{
	std::vector<double> all, few, many;
	u64 failed = 0, worse = 0;

	for (unsigned i = 0; i < networks; i++) {
		const Network network = draw_network(seed * networks + i);
		const Outcome outcome = run_scenario(network.scenario);

		all.push_back(outcome.total() / network.best);
		(network.scenario.flows.size() > 10 ? many : few).push_back(all.back());
		failed += outcome.errors > 0;
		worse += outcome.total() < 0.95 * network.first_plane;
	}
	return { { at_least("median", percentile(all, 50), 90),
		   share_of("worst percentile", percentile(all, 1)),
		   share_of("up to 10 QPs: median", percentile(few, 50)),
		   share_of("up to 10 QPs: worst tenth", percentile(few, 10)),
		   share_of("100 or 1,000 QPs: median", percentile(many, 50)),
		   { "networks below 95% of their best plane", static_cast<double>(worse), "" },
		   { "networks on which a QP failed", static_cast<double>(failed), "",
		     Figure::Goal::below, 1 } },
		 {} };
}

} // namespace sim
