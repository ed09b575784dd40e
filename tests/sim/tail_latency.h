// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Requests and responses of one packet each, so that every loss is that of a tail.
#pragma once

#include "figures.h"

namespace sim {

Report tail_latency(u64 seed);

} // namespace sim
