// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "scenario.h"

#include <algorithm>
#include <numeric>

namespace sim {
namespace {

struct Tally {
	u64 sent = 0, resent = 0, frames = 0;
	std::vector<u64> bytes;

	explicit Tally(const Trial &trial)
	{
		const PortCounters totals = trial.world.fabric.totals();

		frames = totals.requests + totals.replies;
		for (const Qp *qp : trial.qps) {
			const Ledger &data = qp->responses ? qp->responses->ledger : qp->ledger;

			sent += data.packets_sent;
			resent += data.packets_resent;
			bytes.push_back(data.bytes_placed);
		}
	}
};

// What a token bucket has saved up comes on top of its rate, and must not show in a short run.
Topology with_small_buckets(const Scenario &scenario)
{
	const double carried =
		scenario.topology.link.rate * static_cast<double>(scenario.duration) / 8e9;
	Topology topology = scenario.topology;

	topology.burst = static_cast<unsigned>(std::min<double>(topology.burst, carried / 1000));
	return topology;
}

} // namespace

double Outcome::total() const
{
	return std::accumulate(shares.begin(), shares.end(), 0.0);
}

double Outcome::least() const
{
	return *std::min_element(shares.begin(), shares.end());
}

double Outcome::jain() const
{
	const double squares =
		std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);

	return squares ? total() * total() / squares / static_cast<double>(shares.size()) : 0;
}

QpConfig Trial::with_evs(QpConfig config)
{
	const Topology &topology = world.fabric.topology;

	if (!topology.names_spines)
		return config;
	for (unsigned plane = 0; plane < topology.planes; plane++) {
		evs_.first[plane] = choices_.size();
		evs_.count[plane] = topology.spines;
		for (u32 spine = 0; spine < topology.spines; spine++)
			choices_.push_back(
				{ 0xc000 | plane * MRC_MAX_EVS_PER_PLANE | spine, false });
	}
	evs_.evs = choices_.data();
	config.evs = &evs_;
	config.ev_count = choices_.size();
	return config;
}

Trial::Trial(const Scenario &scenario)
	: world(with_small_buckets(scenario), scenario.seed),
	  ceiling_(scenario.topology.ceiling(scenario.qp.pmtu))
{
	const QpConfig config = with_evs(scenario.qp);

	if (scenario.setup)
		scenario.setup(world);
	for (unsigned host = 0; scenario.stall && host < scenario.topology.hosts; host++)
		world.add_stalls(host, 10 * scenario.stall, scenario.stall);
	for (const Flow &flow : scenario.flows) {
		Qp &qp = world.connect(flow.from, flow.to, config);
		Qp &initiator = scenario.op == MRC_READ ? qp.far_end() : qp;

		world.clock.after(qps.size() * scenario.stagger,
				  [&initiator, op = scenario.op, size = scenario.message_size,
				   depth = scenario.depth] { initiator.stream(op, size, depth); });
		qps.push_back(&qp);
	}
	world.clock.run_for(scenario.warmup);
	if (scenario.fault)
		scenario.fault(world);
}

Outcome Trial::measure(Time duration)
{
	const Tally before(*this);
	Outcome outcome;

	world.clock.run_for(duration);

	const Tally after(*this);
	const auto sent = static_cast<double>(std::max(after.sent - before.sent, 1ULL));

	for (size_t i = 0; i < qps.size(); i++) {
		outcome.shares.push_back(static_cast<double>(after.bytes[i] - before.bytes[i]) *
					 8e9 / static_cast<double>(duration) / ceiling_);
		outcome.errors += qps[i]->ledger.failures + qps[i]->peer->ledger.failures;
	}
	outcome.resent = static_cast<double>(after.resent - before.resent) / sent;
	outcome.control = static_cast<double>(after.frames - before.frames) / sent - 1;
	return outcome;
}

Outcome run_scenario(const Scenario &scenario)
{
	return Trial(scenario).measure(scenario.duration);
}

std::vector<Flow> incast(unsigned senders)
{
	std::vector<Flow> flows;

	for (unsigned host = 1; host <= senders; host++)
		flows.push_back({ host, 0 });
	return flows;
}

std::vector<Flow> ring(unsigned hosts, u64 seed)
{
	std::vector<unsigned> order(hosts);
	std::vector<Flow> flows;
	Random random(seed);

	std::iota(order.begin(), order.end(), 0);
	for (unsigned i = 1; i < hosts; i++)
		std::swap(order[i], order[random.between(0, i)]);
	for (unsigned i = 0; i < hosts; i++)
		flows.push_back({ order[i], order[(i + 1) % hosts] });
	return flows;
}

void silence(const std::vector<Port *> &ports, bool silent)
{
	for (Port *port : ports)
		port->link.silent = silent;
}

void lengthen(const std::vector<Port *> &ports, Time extra)
{
	for (Port *port : ports)
		port->link.delay += extra;
}

void set_path_loss(World &world, double loss)
{
	const Topology &topology = world.fabric.topology;

	for (unsigned plane = 1; plane <= topology.planes; plane++)
		for (unsigned leaf = 0; leaf < topology.leaves; leaf++)
			for (unsigned spine = 0; spine < topology.spines; spine++)
				world.fabric.uplink(plane, leaf, spine).link.loss = loss;
}

} // namespace sim
