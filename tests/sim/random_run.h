// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A run in which the seed chooses the fabric, the QPs, the messages and the faults.
#pragma once

#include "model/fabric.h"

namespace sim {

struct RandomRun {
	u64 packets = 0; // WRITEs, resends aside
	Events events;
	PortCounters faults;
};

constexpr u64 least_random_packets = 2000;

// Throws a Violation.
RandomRun run_random(u64 seed);

} // namespace sim
