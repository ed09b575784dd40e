// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "share.h"

/* A few losses in a row must not make a plane look lossy. */
#define LOSS_MARGIN (3 * MRC_SHARE_LOSS_ONE / MRC_SHARE_LOSS_PACKETS)

/* A limit is lifted when it has not been reached for so long. Traffic comes in bursts. */
#define SLACK_ROUNDS 32
/* In packets: a plane that loses everything ends up with one in 1,024. */
#define FIRST_REST 16
#define MAX_REST_DOUBLINGS 6

struct best_plane {
	u32 queue;
	u32 loss_rate;
};

/* The least of each figure. A plane is among those that it is compared with. */
static struct best_plane find_best(const struct mrc_shares *shares, u32 planes)
{
	struct best_plane best = { U32_MAX, U32_MAX };

	for (; planes; planes &= planes - 1) {
		const struct mrc_share *share = &shares->planes[__ffs(planes) - 1];

		best.queue = min(best.queue, share->queue);
		best.loss_rate = min_t(u32, best.loss_rate, share->loss_rate);
	}
	return best;
}

static void measure_queue(struct mrc_share *share, bool limited)
{
	/* A lone packet waits behind none of ours, so the path itself has grown longer. */
	if (!share->base_rtt || share->round_rtt < share->base_rtt ||
	    (limited && share->limit == 1))
		share->base_rtt = share->round_rtt;
	share->queue = share->round_rtt - share->base_rtt;
}

/* How many of its @packets in flight the plane should keep; U32_MAX if it could take more. */
static u32 packets_to_keep(const struct mrc_share *share, u32 packets, struct best_plane best)
{
	u64 fair_rtt = share->base_rtt + (u64)best.queue * 5 / 4;
	u32 keep = U32_MAX;

	if (share->round_rtt > fair_rtt + share->base_rtt / 2)
		keep = div_u64(packets * (fair_rtt + share->base_rtt / 2), share->round_rtt);
	if (share->lost && share->loss_rate > 2 * best.loss_rate + LOSS_MARGIN)
		keep = min(keep, packets * 3 / 4);
	return keep;
}

/* A plane that loses even a lone packet rests, for twice as long each time. */
static void hold_back(struct mrc_shares *shares, u8 plane, u32 keep)
{
	struct mrc_share *share = &shares->planes[plane - 1];

	share->was_dead = !share->round_rtt;
	if (!keep && share->was_dead) {
		share->rest = FIRST_REST << share->rests;
		share->rests += share->rests < MAX_REST_DOUBLINGS;
	}
	share->limit = max(keep, 1U);
	shares->limited |= BIT(plane);
}

void mrc_shares_end_round(struct mrc_shares *shares, u64 now, u8 plane, u32 planes)
{
	struct mrc_share *share = &shares->planes[plane - 1];
	bool limited = shares->limited & BIT(plane);
	struct best_plane best;
	u32 keep;

	if (share->round_rtt)
		measure_queue(share, limited);
	best = find_best(shares, planes | BIT(plane));
	keep = packets_to_keep(share, limited ? share->limit : share->flying, best);

	if (keep != U32_MAX) {
		/* One bad round may be a stalled CPU, or a burst that has passed. */
		if (share->suspect)
			hold_back(shares, plane, keep);
	} else if (share->filled) {
		share->limit += share->was_dead ? share->limit : 1 + share->limit / 8;
		share->rests -= !!share->rests;
	} else if (limited && ++share->slack_rounds == SLACK_ROUNDS) {
		shares->limited &= ~BIT(plane);
		shares->full &= ~BIT(plane);
	}
	share->suspect = keep != U32_MAX;
	if (share->filled || keep != U32_MAX)
		share->slack_rounds = 0;
	share->filled = false;
	share->lost = false;
	share->round_start = mrc_share_time(now);
	share->round_rtt = 0;
}

/* The plane that is least over its limit, in proportion. */
static u8 least_full(const struct mrc_shares *shares, u32 planes)
{
	const struct mrc_share *best = &shares->planes[__ffs(planes) - 1];

	for (; planes; planes &= planes - 1) {
		const struct mrc_share *share = &shares->planes[__ffs(planes) - 1];

		if ((share->flying + 1) * best->limit < (best->flying + 1) * share->limit)
			best = share;
	}
	return best - shares->planes + 1;
}

u32 mrc_shares_choose(struct mrc_shares *shares, u32 planes)
{
	u32 left;

	for (left = shares->limited; left; left &= left - 1) {
		struct mrc_share *share = &shares->planes[__ffs(left) - 1];

		if (share->rest) {
			share->rest--;
			planes = planes & ~BIT(__ffs(left)) ?: planes;
		}
	}
	return planes & ~shares->full ?: BIT(least_full(shares, planes));
}

void mrc_shares_reset(struct mrc_shares *shares, u64 now, u8 plane)
{
	struct mrc_share *share = &shares->planes[plane - 1];

	*share = (struct mrc_share){ .round_start = mrc_share_time(now), .flying = share->flying };
	shares->limited &= ~BIT(plane);
	shares->full &= ~BIT(plane);
}
