// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pairing.h"

#define MAX_MISSED 5

/* The parts of a pair's rank above its affinity, from the least. */
#define RANK_POSSIBLE BIT(8)
#define RANK_UNSHARED BIT(9)
#define RANK_UP BIT(10)

void mrc_pairing_answered(struct mrc_pairing *pairing, u8 ours, u8 theirs, bool open)
{
	pairing->proven[ours] |= BIT(theirs);
	if (open)
		pairing->open[ours] |= BIT(theirs);
	else
		pairing->open[ours] &= ~BIT(theirs);
	if (theirs == pairing->partner[ours])
		pairing->missed[ours] = 0;
}

void mrc_pairing_forget(struct mrc_pairing *pairing, u32 ours, u32 theirs)
{
	for (; ours; ours &= ours - 1) {
		pairing->proven[__ffs(ours)] &= ~theirs;
		pairing->open[__ffs(ours)] &= ~theirs;
	}
}

void mrc_pairing_check(struct mrc_pairing *pairing, u32 ours)
{
	for (; ours; ours &= ours - 1) {
		u8 plane = __ffs(ours);

		if (pairing->partner[plane] && ++pairing->missed[plane] > MAX_MISSED)
			mrc_pairing_forget(pairing, BIT(plane), BIT(pairing->partner[plane]));
	}
}

struct ranked_pair {
	u32 rank;
	u8 ours;
	u8 theirs;
};

static struct ranked_pair best_pair_of(u8 ours, u32 candidates, u32 up, u32 taken,
				       const struct mrc_affinity *affinity)
{
	struct ranked_pair best = { .ours = ours };

	for (; candidates; candidates &= candidates - 1) {
		u8 theirs = __ffs(candidates);
		u32 rank = RANK_POSSIBLE | affinity->of[ours][theirs] |
			   (taken & BIT(theirs) ? 0 : RANK_UNSHARED) |
			   (up & BIT(theirs) ? RANK_UP : 0);

		if (rank > best.rank) {
			best.rank = rank;
			best.theirs = theirs;
		}
	}
	return best;
}

/*
 * The best pairs are made first. A plane that is left over shares a port, which may be the
 * faster. One that is down, or reaches only ports that are, gets a partner for its probes.
 */
void mrc_pairing_match(struct mrc_pairing *pairing, u32 ours_up, u32 theirs_up,
		       const struct mrc_affinity *affinity)
{
	u32 single = MRC_ALL_PLANES, taken = 0, left;

	pairing->sharing = 0;
	while (single) {
		struct ranked_pair best = { .ours = __ffs(single) };

		for (left = single; left; left &= left - 1) {
			u8 ours = __ffs(left);
			struct ranked_pair pair =
				best_pair_of(ours, pairing->open[ours],
					     ours_up & BIT(ours) ? theirs_up : 0, taken, affinity);

			if (pair.rank > best.rank)
				best = pair;
		}
		if (pairing->partner[best.ours] != best.theirs)
			pairing->missed[best.ours] = 0;
		pairing->partner[best.ours] = best.theirs;
		if (best.theirs && taken & BIT(best.theirs))
			pairing->sharing |= BIT(best.ours);
		taken |= BIT(best.theirs);
		single &= ~BIT(best.ours);
	}
}

bool mrc_pairing_is_content(const struct mrc_pairing *pairing, u8 ours)
{
	return pairing->partner[ours] && !(pairing->sharing & BIT(ours)) &&
	       pairing->missed[ours] <= 1;
}

u32 mrc_pairing_proven(const struct mrc_pairing *pairing)
{
	u32 proven = 0;
	u8 ours;

	for (ours = 1; ours <= MRC_MAX_PLANES; ours++)
		proven |= pairing->proven[ours];
	return proven;
}

bool mrc_pairing_waits(const struct mrc_pairing *pairing)
{
	u8 ours;

	for (ours = 1; ours <= MRC_MAX_PLANES; ours++)
		if (pairing->proven[ours] != pairing->open[ours])
			return true;
	return false;
}
