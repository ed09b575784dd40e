// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "random_traffic.h"

#include <cmath>

namespace sim {

QpConfig RandomTraffic::random_config()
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
	// A run has few packets, so here the small windows may grow too.
	config.grows = random_.chance(0.8);
	return config;
}

u32 RandomTraffic::random_length(u32 pmtu)
{
	if (random_.chance(0.3))
		return random_.between(0, 3);
	if (random_.chance(0.5))
		return random_.between(1, 3) * pmtu + random_.between(0, 2) - 1;
	return random_.between(0, u64{ pmtu } * random_.one_of({ 2, 20, 300 }));
}

// `ops` has a bit for each operation that may be chosen.
Request RandomTraffic::random_request(const Qp &qp, double imm_share, u32 ops)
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
	request.invalidates = random_.chance(0.3);
	return request.normalized(true);
}

// A program whose window has grown often rests until about when one end or the other shrinks it.
Time RandomTraffic::random_pause(const Qp &qp)
{
	const Time pause = random_.between(0, 20 * rtt_), now = world_.clock.now();
	const Time review = (random_.chance(0.5) ? qp : qp.far_end()).review_time();

	// Rationed receives would take too many steps to get through the rest.
	if (review == MRC_NEVER || !rationed_.empty() || random_.chance(0.5))
		return pause;
	return std::max(review + pause, now + 10 * rtt_) - 10 * rtt_ - now;
}

void RandomTraffic::post_bursts(Qp &qp, u64 packets)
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
		world_.clock.after(random_pause(qp),
				   [this, &qp, packets] { post_bursts(qp, packets); });
	else
		posting_--;
}

// A program that posts receives only `after_responses` hangs if a stalled SEND can hold one up.
void RandomTraffic::ration_receives(Qp &qp, bool after_responses)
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

Qp &RandomTraffic::connect(const QpConfig &config, bool peer_ordered)
{
	Qp &qp = world_.connect(random_.between(1, shape_.hosts - 1), 0, config, peer_ordered);

	qps.insert(qps.end(), { &qp, &qp.far_end() });
	return qp;
}

// The two limits need not agree: a target with the lower one makes requests wait.
Qp &RandomTraffic::connect_rc(u8 rnr_retry)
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

void RandomTraffic::start_programs()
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
	for (Qp *qp : qps) {
		const bool mixing = mixing_.contains(qp);

		qp->hold_budget = random_.one_of<u64>({ Qp::unlimited, Qp::unlimited, 32, 0 });
		qp->resize_time = random_.between(1, 5 * rtt_);
		if (random_.chance(0.2))
			for_a_while([qp](bool begins) { qp->has_ring_memory = !begins; });
		if (qp->config.ordered && qp->config.rnr_retry &&
		    random_.chance(mixing ? 0.6 : 0.3)) {
			qp->receives = 0;
			rationed_.insert(qp);
			ration_receives(*qp, mixing && random_.chance(0.5));
		}
	}
}

// One request among a few is to fail. Its program then tells the peer's, which gives up too.
void RandomTraffic::start_doomed_program()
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

void RandomTraffic::start()
{
	start_programs();
	for (u64 left = extended_ ? random_.between(0, 3) : 0; left; left--)
		start_doomed_program();
}

void RandomTraffic::for_a_while(const std::function<void(bool)> &fault)
{
	fault(true);
	world_.clock.after(random_.between(1, fault_rtts * rtt_), [fault] { fault(false); });
}

bool RandomTraffic::all_completed() const
{
	for (const Qp *qp : qps)
		if (!qp->finished())
			return false;
	return true;
}

bool RandomTraffic::finished() const
{
	return !posting_ && all_completed();
}

bool RandomTraffic::resting() const
{
	return posting_ && all_completed();
}

void RandomTraffic::check_outcome(const Qp &qp, RandomRun &result) const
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
		require(!qp.window_memory(), "an idle QP gives its larger rings back");
		require(rationed_.contains(qp.peer) || !qp.events[MRC_EVENT_RESEND_RNR],
			"a program that has posted its receives never sees RNR");
		require(!qp.responses || !qp.responses->ledger.outstanding(),
			"every response is retired");
	}
	result.packets += ledger.packets_sent - ledger.packets_resent;
	if (qp.responses)
		result.packets +=
			qp.responses->ledger.packets_sent - qp.responses->ledger.packets_resent;
	result.voided += qp.voided;
}

} // namespace sim
