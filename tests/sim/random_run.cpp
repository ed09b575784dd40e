// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "random_run.h"

#include "random_traffic.h"

namespace sim {
namespace {

// With a path open, something must be placed or completed this often, also in RTTs.
constexpr u64 progress_rtts = 1000;
// To that comes the time that a requester waits when it has yet to learn the RTT.
constexpr Time first_contact = 300 * ms;
// After the last completion, packets, probes and repairs may cause this many more events.
constexpr u64 most_idle_events = 100000;

Topology random_topology(Random &random)
{
	Topology topology;

	topology.planes = random.one_of({ 1, 2, 2, 3, 4, 8, 16 });
	topology.pair = random.chance(0.3);
	topology.hosts = topology.pair ? 2 : random.between(2, 4);
	topology.spines = random.between(1, 4);
	topology.frame = random.one_of({ 256, 1024, 4096 }) + 104;
	topology.link.delay = random.one_of({ 1 * us, 20 * us, 500 * us, 7 * ms });
	if (!random.chance(0.2)) {
		const auto in_flight = static_cast<double>(random.one_of({ 2, 8, 32, 128 }));

		topology.link.rate = in_flight * topology.frame * 8e9 /
				     static_cast<double>(2 * topology.link.delay * topology.hops());
	} else {
		topology.link.rate = 0;
	}
	topology.link.jitter = topology.link.delay * random.one_of({ 0, 0, 1, 4 }) / 4;
	topology.link.loss = random.one_of({ 0., 0., 0.001, 0.01, 0.05 }) / topology.hops();
	topology.link.duplication = random.one_of({ 0., 0., 0.01, 0.05 }) / topology.hops();
	topology.queue = random.one_of({ 0, 0, 2, 8 });
	topology.host_queue = random.one_of({ 1000, 1000, 20, 4 });
	topology.ecn = random.chance(0.7);
	topology.host_ecn = random.chance(0.5);
	topology.trim = random.chance(0.5);
	return topology;
}

class Run {
public:
	Run(u64 seed, bool only_writes)
		: random_(seed), world_(random_topology(random_), seed),
		  shape_(world_.fabric.topology), rtt_(shape_.rtt()),
		  traffic_(random_, world_, !only_writes && random_.chance(0.7))
	{
	}

	RandomRun run();

private:
	void break_ports(const std::vector<Port *> &ports);
	void cut_plane(unsigned plane, unsigned host);
	void cut_everything(unsigned host);
	void trouble_responder(Qp &qp);
	void start_fault();

	bool any_lacks_rtt() const;
	u64 steps() const;

	Random random_;
	World world_;
	const Topology &shape_;
	Time rtt_;
	RandomTraffic traffic_;
};

void Run::break_ports(const std::vector<Port *> &ports)
{
	Link broken = shape_.link;
	const bool one_way = random_.chance(0.3);

	if (random_.chance(0.6))
		broken.silent = true;
	else if (random_.chance(0.5))
		broken.loss = 0.2;
	else if (random_.chance(0.5))
		broken.delay *= 10;
	else
		broken.rate /= 10;
	traffic_.for_a_while([=, this](bool begins) {
		for (size_t i = one_way; i < ports.size(); i += 1 + one_way)
			ports[i]->link = begins ? broken : shape_.link;
	});
}

void Run::cut_plane(unsigned plane, unsigned host)
{
	traffic_.for_a_while(
		[=, this](bool begins) { world_.hosts[host].set_plane(plane, !begins); });
}

void Run::cut_everything(unsigned host)
{
	for (unsigned plane = 1; plane <= shape_.planes; plane++)
		cut_plane(plane, host);
}

void Run::trouble_responder(Qp &qp)
{
	const u8 reason = random_.one_of({ MRC_NACK_NO_BITMAP, MRC_NACK_NO_PKT_BUFFER,
					   MRC_NACK_NO_RESOURCE, MRC_NACK_PSN_OOR_WINDOW });
	const u8 pressure = random_.between(0, 127);

	traffic_.for_a_while([this, &qp, reason, pressure](bool begins) {
		mrc_rsp_set_pressure(qp.rsp, begins ? pressure : 0);
		if (qp.responses)
			mrc_rsp_set_pressure(qp.responses->rsp, begins ? pressure : 0);
		qp.refusal = [this, reason, begins](const mrc_packet &) -> u8 {
			return begins && random_.chance(0.1) ? reason : 0;
		};
	});
}

// All but a total cut spare the first spine of plane 1, so that a path stays open.
void Run::start_fault()
{
	const unsigned host = random_.between(0, shape_.hosts - 1);
	const unsigned plane = random_.between(1, shape_.planes);
	const unsigned spine = random_.between(0, shape_.spines - 1);
	const u64 kind = random_.between(0, 9);

	if (kind < 3 && !shape_.pair && (plane > 1 || spine))
		break_ports(world_.fabric.spine_links(plane, spine));
	else if (kind < 5 && plane > 1)
		break_ports(world_.fabric.host_link(plane, host));
	else if (kind < 7 && plane > 1)
		cut_plane(plane, host);
	else if (kind == 7)
		cut_everything(host);
	else if (kind == 8)
		world_.hosts[host].stall(random_.between(0, 50 * rtt_));
	else
		trouble_responder(*traffic_.qps[random_.between(0, traffic_.qps.size() - 1)]);
}

bool Run::any_lacks_rtt() const
{
	const auto lacks_rtt = [](const Channels &channels) {
		return channels.ledger.outstanding() && !channels.info().smoothed_rtt;
	};

	for (const Qp *qp : traffic_.qps)
		if (lacks_rtt(*qp) || (qp->responses && lacks_rtt(*qp->responses)))
			return true;
	return false;
}

u64 Run::steps() const
{
	u64 sum = 0;

	for (const Qp *qp : traffic_.qps)
		sum += qp->ledger.steps + (qp->responses ? qp->responses->ledger.steps : 0);
	return sum;
}

RandomRun Run::run()
{
	RandomRun result;
	Clock &clock = world_.clock;

	// A plane that comes only after the QPs makes them share out their EVs again.
	if (shape_.planes > 1 && random_.chance(0.2))
		cut_plane(shape_.planes, 1);
	// This one is never repaired.
	if (!shape_.pair && shape_.spines > 1 && random_.chance(0.2))
		for (Port *port : world_.fabric.spine_links(1, 1))
			port->link.silent = true;
	traffic_.start();
	for (u64 faults = random_.between(0, 8); faults; faults--)
		clock.after(random_.between(0, fault_rtts * rtt_), [this] { start_fault(); });

	while (!traffic_.finished()) {
		clock.run_until([&] { return !traffic_.resting(); }, MRC_NEVER / 2);

		const u64 before = steps();
		const Time limit = progress_rtts * rtt_ + (any_lacks_rtt() ? first_contact : 0);

		require(clock.run_until([&] { return steps() != before || traffic_.finished(); },
					limit),
			"there is progress while a path exists");
	}
	clock.run_until([left = most_idle_events]() mutable { return !left--; }, MRC_NEVER / 2);
	require(clock.idle(), "idle QPs stop their timers");
	require(!world_.fabric.frames_in_use(), "every buffer comes back");

	for (const Qp *qp : traffic_.qps)
		traffic_.check_outcome(*qp, result);
	require(result.packets >= least_random_packets, "the run is long enough");
	result.events = world_.events();
	result.faults = world_.fabric.totals();
	return result;
}

} // namespace

RandomRun run_random(u64 seed, bool only_writes)
{
	return Run(seed, only_writes).run();
}

} // namespace sim
