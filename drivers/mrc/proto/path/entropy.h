/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pseudo-random numbers that a seed replays, and the choice of paths from them. */
#ifndef MRC_PROTO_PATH_ENTROPY_H
#define MRC_PROTO_PATH_ENTROPY_H

#include <linux/bitops.h>

#include "../wire/wire.h"

#define MRC_ALL_PLANES ((2U << MRC_MAX_PLANES) - 2)

#define MRC_PORT_BASE 0xc000
#define MRC_PORT_MASK 0x3fff
/* Labels stay below every port, so that no EV is another with its halves swapped. */
#define MRC_LABEL_MASK 0x7fff

/* SplitMix64, which takes any seed. */
static inline u32 mrc_random(u64 *state)
{
	u64 value = *state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value >> 32;
}

static inline u32 mrc_random_below(u64 *state, u32 limit)
{
	return (u64)mrc_random(state) * limit >> 32;
}

/* An EV from any 32 bits. Its label is never 0, which would mean that it has none. */
static inline u32 mrc_entropy_from(u32 bits, bool flow_label)
{
	u32 label = flow_label ? (bits >> 16 & MRC_LABEL_MASK) | 1 : 0;

	return label << 16 | MRC_PORT_BASE | (bits & MRC_PORT_MASK);
}

/* The member of @planes, which is not empty, that follows @plane in a circle. */
static inline u8 mrc_plane_after(u32 planes, u8 plane)
{
	u32 later = planes & ~((2U << plane) - 1);

	return __ffs(later ? later : planes);
}

#endif /* MRC_PROTO_PATH_ENTROPY_H */
