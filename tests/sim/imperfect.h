// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The experiments on networks that are uneven, that change, or that do not mark.
#pragma once

#include "figures.h"

namespace sim {

Report unequal_planes(u64 seed);
Report bad_plane(u64 seed);
Report longer_rtt(u64 seed);
Report unmarked_incast(u64 seed);
Report heavy_loss(u64 seed);
Report eight_lossy_planes(u64 seed);
Report long_fat(u64 seed);
Report sweep(u64 seed);

// Frames longer than Ethernet's usual MTU vanish on the planes of this mask.
void pass_only_small_frames(World &world, u32 planes);

} // namespace sim
