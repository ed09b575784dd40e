/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <chrono>
#include <span>

#include "kernel.h"

namespace mrcctl {

// What became of the probes of one path. Times are in nanoseconds.
struct ProbeResult {
	uint32_t sent = 0;
	uint32_t received = 0;
	uint64_t min_rtt = 0;
	uint64_t max_rtt = 0;
	uint64_t total_rtt = 0;
	// When the last one left, on a clock of no fixed start.
	uint64_t departure = 0;
	// The plane had no route for some, which count as sent and lost.
	bool unroutable = false;
	// Likewise, some did not fit the plane's own MTU.
	bool too_big = false;
};

struct ProbePlan {
	// Each round probes every path once.
	uint32_t rounds = 3;
	// The least time from the start of one round to that of the next.
	std::chrono::nanoseconds interval{};
	// The least time between any two probes. A device answers 10,000 a second from hosts that
	// have no QP on it; that limit does not apply to probes that loop back.
	std::chrono::nanoseconds gap = std::chrono::microseconds(200);
	// An answer that takes longer is a loss.
	std::chrono::nanoseconds timeout = std::chrono::seconds(1);
	// If not 0: no more are sent than this beyond the latest that was answered, unless they have
	// waited for `patience`. So they do not overflow the queue of a slow link. And one that
	// thousands have overtaken is lost, and holds up no others.
	uint32_t window = 0;
	std::chrono::nanoseconds patience{};
	// If not 0: all take one path, so once answers have stopped for this long the rest are lost.
	std::chrono::nanoseconds quiet{};
};

// Returns a result for each of `paths`, whose cookies do not matter, as soon as all is answered
// or overdue. After catch_interrupts(), a signal ends it early, and probes still on their way
// count as not sent. It takes all of `kernel`'s events, so listen to others with another.
std::vector<ProbeResult> probe_paths(Kernel &kernel, const char *dev,
				     std::span<const mrcnl_probe> paths, const ProbePlan &plan);

} // namespace mrcctl
