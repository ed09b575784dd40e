/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The ranks of a collective, each joined to rank 0 by TCP.
#pragma once

#include <deque>
#include <list>

#include "control.h"

namespace mrcperf {

// Throws when any rank fails, hangs up or falls silent, so that no wait outlives it.
class Group final : public Waiter {
public:
	explicit Group(const Options &options);

	// Rank 0 waits for all the others, and returns what they said of themselves.
	std::vector<Join> assemble(const Greeting &greeting);
	// Any other rank.
	void join(const Join &self);

	// Rank 0 can talk to any rank, and the others only to rank 0.
	void send(uint32_t rank, const Message &message);
	void broadcast(const Message &message);
	Message receive(uint32_t rank);

	template <typename Kind>
	Kind as(uint32_t rank, const Message &message) const
	{
		return by_rank_[rank]->control.as<Kind>(message);
	}

	template <typename Kind>
	Kind expect(uint32_t rank)
	{
		return as<Kind>(rank, receive(rank));
	}

	// Does not block, and seldom costs anything. Call it at least once a second.
	void tend();
	void wait(Time deadline, int other_fd = -1) override;
	// Tells every rank why the job has failed, by way of rank 0.
	void report_failure(const std::exception &error);

private:
	struct Member {
		Member(int fd, std::string name, double timeout);

		Control control;
		std::deque<Message> inbox;
	};

	std::optional<Join> hear_newcomer();
	void admit(const Join &join);
	[[noreturn]] void name_the_missing() const;

	const Options &options_;
	std::list<Member> newcomers_; // connected, but yet to say who they are
	std::list<Member> members_;
	std::vector<Member *> by_rank_;
	Time next_tending_;
};

} // namespace mrcperf
