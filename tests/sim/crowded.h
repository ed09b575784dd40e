// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Experiments in which many senders, or TCP, have too little to share.
#pragma once

#include "figures.h"

namespace sim {

Report many_qps(u64 seed);
Report most_qps(u64 seed);
Report wide_incast(u64 seed);
Report uneven_incast(u64 seed);
Report tail_drop(u64 seed);
Report all_to_all(u64 seed);
Report beside_tcp(u64 seed);

} // namespace sim
