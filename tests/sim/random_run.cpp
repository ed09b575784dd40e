// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "random_run.h"

#include <cmath>

#include "model/host.h"

namespace sim {
namespace {

// Faults begin within this many RTTs, and last for up to as many.
constexpr u64 fault_rtts = 100;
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
	topology.ecn = random.chance(0.7);
	topology.host_ecn = random.chance(0.5);
	topology.trim = random.chance(0.5);
	return topology;
}

class Run {
public:
	explicit Run(u64 seed)
		: random_(seed), world_(random_topology(random_), seed),
		  shape_(world_.fabric.topology), rtt_(shape_.rtt())
	{
	}

	RandomRun run();

private:
	QpConfig random_config();
	void connect();
	u32 random_length(u32 pmtu);
	void post_bursts(Qp &qp, u64 packets);
	void ration_receives(Qp &qp);

	void for_a_while(const std::function<void(bool)> &fault);
	void break_ports(const std::vector<Port *> &ports);
	void cut_plane(unsigned plane, unsigned host);
	void cut_everything(unsigned host);
	void trouble_responder(Qp &qp);
	void start_fault();

	bool finished() const;
	bool any_lacks_rtt() const;
	u64 steps() const;

	Random random_;
	World world_;
	const Topology &shape_;
	Time rtt_;
	std::vector<Qp *> qps_;
	unsigned posting_ = 0;
};

QpConfig Run::random_config()
{
	QpConfig config;

	config.first_psn = random_.chance(0.5) ? MRC_PSN_MASK - random_.between(0, 1000) :
						 random_.between(0, MRC_PSN_MASK);
	config.pmtu = shape_.frame - 104;
	config.mpr = random_.one_of({ 1, 1, 3, 8, 32 });
	config.max_wimm = random_.one_of({ 1, 4, 128 });
	config.max_messages = random_.one_of({ 4, 16, 128 });
	config.ev_count = random_.one_of({ 0, 0, 0, 256, 4096 });
	// With few EVs, all of them might hash to a spine that is never repaired.
	if (shape_.pair && random_.chance(0.3))
		config.ev_count = random_.between(1, 20);
	config.sack_threshold = random_.one_of({ 0, 0, 0, 1, 4096 });
	config.timeout = std::min(std::ilogb(static_cast<double>(rtt_) / 1024) +
					  static_cast<int>(random_.between(1, 10)),
				  MRC_MAX_TIMEOUT);
	config.retry_linear = random_.between(0, MRC_MAX_RETRY_LINEAR);
	config.retry_exp = MRC_RETRY_FOREVER;
	// Two steps of the code double the time, and code 1 is 10 us: this is up to 10 RTTs.
	config.rnr_timer =
		random_.between(1, std::max(2 * std::ilogb(static_cast<double>(rtt_) / us), 1));
	config.ordered = random_.chance(0.5);
	config.flow_label = random_.chance(0.5);
	config.dynamic_mpr = random_.chance(0.5);
	config.trim_nack = random_.chance(0.8);
	config.service_time = random_.chance(0.5);
	config.timestamps = random_.chance(0.3);
	return config;
}

u32 Run::random_length(u32 pmtu)
{
	if (random_.chance(0.3))
		return random_.between(0, 3);
	if (random_.chance(0.5))
		return random_.between(1, 3) * pmtu + random_.between(0, 2) - 1;
	return random_.between(0, u64{ pmtu } * random_.one_of({ 2, 20, 300 }));
}

void Run::post_bursts(Qp &qp, u64 packets)
{
	const double imm_share = random_.one_of({ 0., 0.3, 1. });

	for (u64 burst = random_.between(1, 100); burst && packets; burst--) {
		const u32 length = random_length(qp.config.pmtu);

		qp.post(length, random_.chance(imm_share), random_.chance(0.5));
		packets -= std::min<u64>(packets, std::max(length / qp.config.pmtu, 1U));
	}
	qp.ring();
	if (packets)
		world_.clock.after(random_.between(0, 20 * rtt_),
				   [this, &qp, packets] { post_bursts(qp, packets); });
	else
		posting_--;
}

void Run::ration_receives(Qp &qp)
{
	qp.post_receives(random_.between(0, 30));
	if (!finished())
		world_.clock.after(random_.between(0, 40 * rtt_),
				   [this, &qp] { ration_receives(qp); });
}

void Run::connect()
{
	const u64 connections = random_.between(1, 3);

	for (u64 i = 0; i < connections; i++) {
		Qp &qp = world_.connect(random_.between(1, shape_.hosts - 1), 0, random_config(),
					random_.chance(0.5));
		const bool both_ways = random_.chance(0.3);

		qps_.insert(qps_.end(), { &qp, qp.peer });
		posting_ += 1 + both_ways;
		if (random_.chance(0.1))
			for_a_while([&qp](bool begins) { qp.peer->ready = !begins; });
		post_bursts(qp, least_random_packets / connections + 1);
		if (both_ways)
			post_bursts(*qp.peer, random_.between(1, 500));
	}
	for (Qp *qp : qps_) {
		qp->hold_budget = random_.one_of<u64>({ Qp::unlimited, Qp::unlimited, 32, 0 });
		if (qp->config.ordered && random_.chance(0.3)) {
			qp->receives = 0;
			ration_receives(*qp);
		}
	}
}

void Run::for_a_while(const std::function<void(bool)> &fault)
{
	fault(true);
	world_.clock.after(random_.between(1, fault_rtts * rtt_), [fault] { fault(false); });
}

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
	for_a_while([=, this](bool begins) {
		for (size_t i = one_way; i < ports.size(); i += 1 + one_way)
			ports[i]->link = begins ? broken : shape_.link;
	});
}

void Run::cut_plane(unsigned plane, unsigned host)
{
	for_a_while([=, this](bool begins) { world_.hosts[host].set_plane(plane, !begins); });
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

	for_a_while([this, &qp, reason, pressure](bool begins) {
		mrc_rsp_set_pressure(qp.rsp, begins ? pressure : 0);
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
		trouble_responder(*qps_[random_.between(0, qps_.size() - 1)]);
}

bool Run::finished() const
{
	if (posting_)
		return false;
	for (const Qp *qp : qps_)
		if (!qp->finished())
			return false;
	return true;
}

bool Run::any_lacks_rtt() const
{
	for (const Qp *qp : qps_)
		if (!qp->finished() && !qp->info().smoothed_rtt)
			return true;
	return false;
}

u64 Run::steps() const
{
	u64 sum = 0;

	for (const Qp *qp : qps_)
		sum += qp->ledger.steps;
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
	connect();
	for (u64 faults = random_.between(0, 8); faults; faults--)
		clock.after(random_.between(0, fault_rtts * rtt_), [this] { start_fault(); });

	while (!finished()) {
		const u64 before = steps();
		const Time limit = progress_rtts * rtt_ + (any_lacks_rtt() ? first_contact : 0);

		require(clock.run_until([&] { return steps() != before || finished(); }, limit),
			"there is progress while a path exists");
	}
	clock.run_until([left = most_idle_events]() mutable { return !left--; }, MRC_NEVER / 2);
	require(clock.idle(), "idle QPs stop their timers");
	require(!world_.fabric.frames_in_use(), "every buffer comes back");

	for (const Qp *qp : qps_) {
		require(!qp->ledger.failures, "no message fails");
		result.packets += qp->ledger.packets_sent - qp->ledger.packets_resent;
	}
	require(result.packets >= least_random_packets, "the run is long enough");
	result.events = world_.events();
	result.faults = world_.fabric.totals();
	return result;
}

} // namespace

RandomRun run_random(u64 seed)
{
	return Run(seed).run();
}

} // namespace sim
