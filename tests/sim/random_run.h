// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A run in which the seed chooses the fabric, the QPs, the messages and the faults.
#pragma once

#include <set>

#include "model/fabric.h"

namespace sim {

struct RandomRun {
	u64 packets = 0; // of data, resends aside
	u64 voided = 0; // packets of READ responses whose memory was gone
	std::set<Fault> failures; // those that ended a connection
	Events events;
	PortCounters faults;
};

constexpr u64 least_random_packets = 2000;

// Throws a Violation.
RandomRun run_random(u64 seed, bool only_writes = false);

} // namespace sim
