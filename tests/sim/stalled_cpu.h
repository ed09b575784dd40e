// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Hosts that spread their packets over two CPUs, of which one now and then stalls.
#pragma once

#include "figures.h"

namespace sim {

Report stalled_cpu(u64 seed);

} // namespace sim
