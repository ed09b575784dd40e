/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The two sides of a random program, and a record of all that it can observe on them.
#pragma once

#include <random>

#include <fmt/core.h>

#include "program.h"

constexpr size_t buffer_size = 12288;
constexpr uint32_t depth = 15;
constexpr uint64_t receive_bit = 1ULL << 32;

using Random = std::mt19937_64;

// An RC QP, a UD QP, and a region for each way in which a key can be right or wrong.
struct Side {
	Side(const Host &home, char label, Random &random);

	const Host &host;
	const char name;
	const bool is_rxe = std::string_view(host.context->device->name).starts_with("rxe");
	Owned<ibv_pd> other_pd;
	Owned<ibv_comp_channel> channel;
	Owned<ibv_cq> cq;
	Owned<ibv_srq> srq; // or none
	// The peer names the target. Receives fill the mailbox, and READs and atomics the results.
	Buffer source, target, mailbox, results, local_only, foreign, stale;
	Endpoint end, datagrams;

	bool failed = false;
	bool abandoned =
		false; // the peer has given up a request that is waiting for a receive here
	bool last_wqe_reached = false;
	uint64_t sends_posted = 0, last_send_done = 0, receives_posted = 0, receives_done = 0;
	uint64_t bad_source = 0; // the request that may fail for it
	std::vector<ibv_wc> completions;
};

class Observer {
protected:
	Observer(uint64_t seed, const Host &a, const Host &b, Tally &tally)
		: random_(seed), tally_(tally), a_(a, 'a', random_), b_(b, 'b', random_)
	{
	}

	Side &peer_of(const Side &side)
	{
		return &side == &a_ ? b_ : a_;
	}

	template <typename... Args>
	void note(fmt::format_string<Args...> format, Args &&...args)
	{
		trace_.push_back(fmt::format(format, std::forward<Args>(args)...));
	}

	void note_result(const Side &side, const char *call, int error);
	void note_memory(const Side &side);
	void note_datagram(Side &side);
	// Waits until nothing is in flight, so that what it then notes does not depend on timing.
	void settle();

	Random random_;
	Tally &tally_;
	Side a_, b_;
	Trace trace_;

private:
	void note_completions(Side &side);
	void note_events(Side &side);
	void collect(Side &side);
};
