// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A requester and a responder with no network: each test carries the packets between them.
#pragma once

#include <set>

#include <gtest/gtest.h>

#include "model/proto.h"

namespace sim {

using Packets = std::vector<mrc_packet>;
using Numbers = std::vector<u32>;
using Statuses = std::vector<mrc_status>;

constexpr u32 pmtu = 1024, first_psn = 0x100;
constexpr Time trip = 10 * us; // one way

class Bench {
public:
	// A PMTU of 1,024 and two planes, changed by `adjust`.
	explicit Bench(void (*adjust)(QpConfig &) = nullptr, int responder_ordered = -1);
	~Bench();

	void post(u32 length, bool has_imm = false, unsigned count = 1, bool fenced = false);

	// All that the requester will send now, less its probes, which go to `probes`.
	Packets send();

	// These let a trip's time pass first. A batch's replies are collected as late as they may be.
	Packets deliver(const Packets &requests, bool as_batch = false);
	Packets deliver_batch(const Packets &requests);
	void answer(const Packets &replies);

	// Works off the responder's tasks, and returns its replies.
	Packets serve();

	// Carries everything both ways, with no loss, until the requester is silent.
	void exchange();

	// Goes to the requester's deadline, and returns the WRITEs that follow.
	Packets expire();
	Statuses completions();

	QpConfig config;
	Time now = second;
	Halves sender, receiver;
	Packets probes;

	bool may_hold = true;
	mrc_task_result place_result = MRC_TASK_DONE, deliver_result = MRC_TASK_DONE;
	std::set<u32> denied; // packets that fail, whatever place_result says
	Numbers placed, discarded, immediates; // the first two are PSNs less the first

private:
	void run_tasks();

	u32 posted_ = 0;
};

Numbers opcodes(const Packets &packets);

// PSNs less the first.
Numbers indexes(const Packets &packets);

// The one packet with this opcode.
mrc_packet only(const Packets &packets, u8 opcode);

mrc_packet trimmed(mrc_packet packet, mrc_class how = MRC_CLASS_TRIMMED);

} // namespace sim
