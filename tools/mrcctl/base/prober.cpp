// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "prober.h"

#include <deque>
#include <random>
#include <stdexcept>

#include "interrupt.h"

namespace mrcctl {
namespace {

// A device forgets a probe after 8,192 more, some of which may be another program's.
constexpr size_t max_unsettled = 4096;

class Prober {
public:
	Prober(Kernel &kernel, const char *dev, std::span<const mrcnl_probe> paths,
	       const ProbePlan &plan)
		: kernel_(kernel), dev_(dev), paths_(paths), plan_(plan), results_(paths.size())
	{
		std::random_device random;

		first_cookie_ = uint64_t{ random() } << 32 | random();
	}

	std::vector<ProbeResult> run();

private:
	struct Pending {
		Clock::time_point deadline;
		bool awaited;
	};

	bool may_send() const;
	Clock::time_point send_time() const;
	Clock::time_point deadline() const;
	void send();
	void take_answers();
	void take(const mrcnl_probe &answer);
	void settle(Clock::time_point now);

	Kernel &kernel_;
	const char *dev_;
	std::span<const mrcnl_probe> paths_;
	ProbePlan plan_;
	std::vector<ProbeResult> results_;

	// Probes are numbered from 0. `pending_` has those from `settled_` to `sent_`.
	uint64_t first_cookie_;
	uint64_t settled_ = 0;
	uint64_t sent_ = 0;
	// One past the latest that was answered.
	uint64_t answered_ = 0;
	std::deque<Pending> pending_;
	Clock::time_point next_send_;
	Clock::time_point round_start_;
	Clock::time_point last_answer_;
};

bool Prober::may_send() const
{
	return sent_ < plan_.rounds * paths_.size() && pending_.size() < max_unsettled;
}

Clock::time_point Prober::send_time() const
{
	if (!plan_.window || sent_ < std::max(answered_, settled_) + plan_.window)
		return next_send_;
	return std::max(next_send_, pending_[pending_.size() - plan_.window].deadline -
					    plan_.timeout + plan_.patience);
}

// Of the oldest probe that is awaited.
Clock::time_point Prober::deadline() const
{
	if (!plan_.quiet.count() || !answered_)
		return pending_.front().deadline;
	return std::min(pending_.front().deadline,
			std::max(last_answer_, next_send_) + plan_.quiet);
}

void Prober::send()
{
	size_t place = sent_ % paths_.size();
	mrcnl_probe probe = paths_[place];
	Clock::time_point start = Clock::now();

	probe.cookie = first_cookie_ + sent_++;
	results_[place].departure = std::chrono::nanoseconds(start.time_since_epoch()).count();

	uint32_t attrs = MRCNL_EV_PROBE | (probe.size ? MRCNL_ATTR(MRC_A_PROBE_SIZE) : 0);
	int result = mrcnl_send_probe(kernel_.handle(), dev_, &probe, attrs);

	if (result == -ENETUNREACH || result == -EMSGSIZE) {
		results_[place].unroutable |= result == -ENETUNREACH;
		results_[place].too_big |= result == -EMSGSIZE;
		results_[place].sent++;
	} else {
		kernel_.check(result);
	}
	pending_.push_back({ Clock::now() + plan_.timeout, result == 0 });

	if (place == 0)
		round_start_ = start;
	next_send_ = start + plan_.gap;
	if (place + 1 == paths_.size())
		next_send_ = std::max(next_send_, round_start_ + plan_.interval);
}

void Prober::take(const mrcnl_probe &answer)
{
	uint64_t number = answer.cookie - first_cookie_;

	if (number < settled_ || number >= sent_ || !pending_[number - settled_].awaited)
		return;

	ProbeResult &result = results_[number % paths_.size()];

	pending_[number - settled_].awaited = false;
	answered_ = std::max(answered_, number + 1);
	last_answer_ = Clock::now();
	result.sent++;
	if (std::chrono::nanoseconds(answer.rtt + answer.service_time) > plan_.timeout)
		return;
	result.min_rtt = result.received++ ? std::min(result.min_rtt, answer.rtt) : answer.rtt;
	result.max_rtt = std::max(result.max_rtt, answer.rtt);
	result.total_rtt += answer.rtt;
}

void Prober::take_answers()
{
	mrcnl_event event;

	while (int result = mrcnl_next_event(kernel_.handle(), &event)) {
		// What this host dropped must not be blamed on a path.
		if (result == -ENOBUFS && sent_)
			throw std::runtime_error("answers came faster than they could be read");
		if (result != -ENOBUFS && kernel_.check(result) &&
		    event.command == MRC_CMD_PROBE_NTF)
			take(event.probe);
	}
}

void Prober::settle(Clock::time_point now)
{
	for (; !pending_.empty(); pending_.pop_front(), settled_++) {
		if (!pending_.front().awaited)
			continue;

		bool overtaken = plan_.window && pending_.size() == max_unsettled &&
				 answered_ > settled_ + max_unsettled / 2;

		if (now < deadline() && !overtaken)
			break;
		results_[settled_ % paths_.size()].sent++;
	}
}

std::vector<ProbeResult> Prober::run()
{
	int fd = kernel_.call(mrcnl_subscribe, MRC_MCGRP_PROBES);

	for (;;) {
		// Read first, so that a process that was kept waiting does not see losses.
		Clock::time_point now = Clock::now();

		take_answers();
		settle(now);
		if (interrupted() || (!may_send() && pending_.empty()))
			return results_;

		Clock::time_point wake = may_send() ? send_time() : Clock::time_point::max();

		if (wake <= now)
			send();
		else
			wait_until(pending_.empty() ? wake : std::min(wake, deadline()), fd);
	}
}

} // namespace

std::vector<ProbeResult> probe_paths(Kernel &kernel, const char *dev,
				     std::span<const mrcnl_probe> paths, const ProbePlan &plan)
{
	return Prober(kernel, dev, paths, plan).run();
}

} // namespace mrcctl
