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
	Run(u64 seed, bool only_writes)
		: random_(seed), world_(random_topology(random_), seed),
		  shape_(world_.fabric.topology), rtt_(shape_.rtt()),
		  extended_(!only_writes && random_.chance(0.7))
	{
	}

	RandomRun run();

private:
	QpConfig random_config();
	Qp &connect(const QpConfig &config, bool peer_ordered);
	Qp &connect_rc(u8 rnr_retry);
	void start_traffic();
	void start_doomed_traffic();
	u32 random_length(u32 pmtu);
	Request random_request(const Qp &qp, double imm_share, u32 ops);
	void post_bursts(Qp &qp, u64 packets);
	void ration_receives(Qp &qp, bool after_responses);

	void for_a_while(const std::function<void(bool)> &fault);
	void break_ports(const std::vector<Port *> &ports);
	void cut_plane(unsigned plane, unsigned host);
	void cut_everything(unsigned host);
	void trouble_responder(Qp &qp);
	void start_fault();

	bool finished() const;
	bool any_lacks_rtt() const;
	u64 steps() const;
	void check_outcome(const Qp &qp, RandomRun &result) const;

	Random random_;
	World world_;
	const Topology &shape_;
	Time rtt_;
	const bool extended_; // or else it only writes, and nothing is to fail
	std::vector<Qp *> qps_;
	std::set<const Engine *> mixing_; // those that post every operation
	std::map<const Engine *, Fault> doomed_;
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

// `ops` has a bit for each operation that may be chosen.
Request Run::random_request(const Qp &qp, double imm_share, u32 ops)
{
	Request request{ MRC_WRITE, random_length(qp.config.pmtu) };

	request.signaled = random_.chance(0.5);
	request.has_imm = random_.chance(imm_share);
	if (!mixing_.contains(&qp))
		return request;
	do
		request.op = random_.one_of(
			{ MRC_WRITE, MRC_SEND, MRC_READ, MRC_CMP_SWAP, MRC_FETCH_ADD });
	while (!(ops >> request.op & 1));
	request.fenced = random_.chance(0.05);
	return request.normalized(true);
}

void Run::post_bursts(Qp &qp, u64 packets)
{
	const double imm_share = random_.one_of({ 0., 0.3, 1. });
	const u32 ops = mixing_.contains(&qp) && random_.chance(0.5) ? random_.between(1, 31) : 31;

	for (u64 burst = random_.between(1, 100); burst && packets; burst--) {
		const Request request = random_request(qp, imm_share, ops);

		qp.post(request);
		packets -= std::min<u64>(packets, std::max(request.length / qp.config.pmtu, 1U));
	}
	qp.ring();
	if (packets)
		world_.clock.after(random_.between(0, 20 * rtt_),
				   [this, &qp, packets] { post_bursts(qp, packets); });
	else
		posting_--;
}

// A program that posts receives only `after_responses` hangs if a stalled SEND can hold one up.
void Run::ration_receives(Qp &qp, bool after_responses)
{
	const auto awaits_response = [](const Ledger &ledger) {
		return ledger.executed != ledger.answered;
	};

	if (!after_responses || (!awaits_response(qp.ledger) && !awaits_response(qp.peer->ledger)))
		qp.post_receives(random_.between(0, 30));
	if (!finished())
		world_.clock.after(random_.between(0, 40 * rtt_),
				   [=, this, &qp] { ration_receives(qp, after_responses); });
}

Qp &Run::connect(const QpConfig &config, bool peer_ordered)
{
	Qp &qp = world_.connect(random_.between(1, shape_.hosts - 1), 0, config, peer_ordered);

	qps_.insert(qps_.end(), { &qp, &qp.far_end() });
	return qp;
}

// The two limits need not agree: a target with the lower one makes requests wait.
Qp &Run::connect_rc(u8 rnr_retry)
{
	QpConfig config = random_config();

	config.ordered = true;
	config.rnr_retry = rnr_retry;
	config.max_rd_atomic = random_.one_of({ 0, 1, 2, 3, 16, MRC_MAX_RD_ATOMIC });
	config.max_dest_rd_atomic = random_.chance(0.2) ? 1 : std::max<u8>(config.max_rd_atomic, 1);

	Qp &qp = connect(config, true);

	qp.far_end().opening_time = qp.opening_time = random_.between(0, 5 * rtt_);
	mixing_.insert({ &qp, qp.peer });
	return qp;
}

void Run::start_traffic()
{
	const u64 connections = random_.between(1, 3);

	for (u64 i = 0; i < connections; i++) {
		const bool mixing = extended_ && random_.chance(0.8);
		const bool peer_ordered = random_.chance(0.5);
		// With no retries, a single RNR fails a program that has posted its receives.
		Qp &qp = mixing ? connect_rc(random_.one_of({ 0, MRC_RNR_FOREVER })) :
				  connect(random_config(), peer_ordered);
		const bool both_ways = random_.chance(mixing ? 0.8 : 0.3);

		posting_ += 1 + both_ways;
		if (random_.chance(0.1))
			for_a_while([&qp](bool begins) { qp.far_end().ready = !begins; });
		post_bursts(qp, least_random_packets / connections + 1);
		if (both_ways)
			post_bursts(qp.far_end(), random_.between(1, 500));
	}
	for (Qp *qp : qps_) {
		const bool mixing = mixing_.contains(qp);

		qp->hold_budget = random_.one_of<u64>({ Qp::unlimited, Qp::unlimited, 32, 0 });
		if (qp->config.ordered && qp->config.rnr_retry &&
		    random_.chance(mixing ? 0.6 : 0.3)) {
			qp->receives = 0;
			ration_receives(*qp, mixing && random_.chance(0.5));
		}
	}
}

// One request among a few is to fail. Its program then tells the peer's, which gives up too.
void Run::start_doomed_traffic()
{
	Qp &qp = connect_rc(random_.between(0, 3));
	const u64 count = random_.between(1, 16), victim = random_.between(0, count - 1);
	const auto fault =
		static_cast<Fault>(random_.between(1, static_cast<u64>(Fault::sink_lost)));

	doomed_[&qp] = fault;
	for (u64 i = 0; i < count; i++) {
		Request request;

		do {
			request = random_request(qp, 0.3, 31);
			request.length = std::min(request.length, 20U * qp.config.pmtu);
			request.fault = i == victim ? fault : Fault::none;
		} while (request.normalized(true).fault != request.fault);
		qp.post(request);
	}
	qp.on_completion = [this, &qp](mrc_status) {
		if (qp.finished())
			world_.clock.after(random_.between(0, 20 * rtt_), [&peer = qp.far_end()] {
				peer.stop();
				peer.ring();
			});
	};
	qp.far_end().hold_budget = random_.one_of<u64>({ Qp::unlimited, 0 });
	posting_++;
	world_.clock.after(random_.between(0, fault_rtts * rtt_), [this, &qp] {
		qp.ring();
		post_bursts(qp.far_end(), random_.between(0, 20));
	});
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
	const auto lacks_rtt = [](const Channels &channels) {
		return channels.ledger.outstanding() && !channels.info().smoothed_rtt;
	};

	for (const Qp *qp : qps_)
		if (lacks_rtt(*qp) || (qp->responses && lacks_rtt(*qp->responses)))
			return true;
	return false;
}

u64 Run::steps() const
{
	u64 sum = 0;

	for (const Qp *qp : qps_)
		sum += qp->ledger.steps + (qp->responses ? qp->responses->ledger.steps : 0);
	return sum;
}

void Run::check_outcome(const Qp &qp, RandomRun &result) const
{
	const Ledger &ledger = qp.ledger;

	if (doomed_.contains(&qp)) {
		require(ledger.blamed_rightly, "an error falls on the request that caused it");
		result.failures.insert(doomed_.at(&qp));
	} else if (doomed_.contains(qp.peer)) {
		require(!ledger.failures || ledger.first_error == MRC_STATUS_FLUSHED,
			"the peer's errors only flush a QP's own requests");
	} else {
		require(!ledger.failures, "no message fails");
		require(!qp.responses || !qp.responses->ledger.outstanding(),
			"every response is retired");
	}
	result.packets += ledger.packets_sent - ledger.packets_resent;
	if (qp.responses)
		result.packets +=
			qp.responses->ledger.packets_sent - qp.responses->ledger.packets_resent;
	result.voided += qp.voided;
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
	start_traffic();
	for (u64 left = extended_ ? random_.between(0, 3) : 0; left; left--)
		start_doomed_traffic();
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

	for (const Qp *qp : qps_)
		check_outcome(*qp, result);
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
