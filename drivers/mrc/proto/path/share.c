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

		/* A lone packet says nothing of how long a queue has to be. */
		if (share->limit != 1 || !(shares->limited & BIT(__ffs(planes))))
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
		keep = min(keep, share->round_rtt ? packets * 3 / 4 : packets / 4);
	return keep;
}

static void set_share_limit(struct mrc_shares *shares, u8 plane, u32 limit)
{
	shares->planes[plane - 1].limit = max(limit, 1U);
	shares->planes[plane - 1].slack_rounds = 0;
	shares->limited |= BIT(plane);
	mrc_shares_update_full(shares, plane);
}

/* A plane that loses even a lone packet rests, for twice as long each time. */
static void hold_back(struct mrc_shares *shares, u8 plane, u32 keep)
{
	struct mrc_share *share = &shares->planes[plane - 1];

	if (!keep && !share->round_rtt) {
		share->rest = FIRST_REST << share->rests;
		share->rests += share->rests < MAX_REST_DOUBLINGS;
	}
	set_share_limit(shares, plane, keep);
}

void mrc_shares_end_round(struct mrc_shares *shares, u64 now, u8 plane, u32 planes)
{
	struct mrc_share *share = &shares->planes[plane - 1];
	bool limited = shares->limited & BIT(plane);
	struct best_plane best;
	u32 keep;

	if (share->round_rtt) {
		measure_queue(share, limited);
		shares->tallies[plane - 1].rtt_sum += (u64)share->round_rtt << MRC_SHARE_TIME_SHIFT;
		shares->tallies[plane - 1].rtt_samples++;
	}
	best = find_best(shares, planes | BIT(plane));
	best.queue = min(best.queue, share->queue);
	keep = packets_to_keep(share, limited ? max(share->limit, share->flying) : share->flying,
			       best);

	if (keep != U32_MAX) {
		/* One bad round may be a stalled CPU, or a burst that has passed. */
		if (share->suspect)
			hold_back(shares, plane, keep);
	} else if (share->filled) {
		share->limit += 1 + share->limit / 8;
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

		if ((share->flying + 1ULL) * best->limit < (best->flying + 1ULL) * share->limit)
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

u32 mrc_shares_quickest(const struct mrc_shares *shares, u32 planes)
{
	u32 most_loss = 2 * find_best(shares, planes).loss_rate + LOSS_MARGIN;
	u32 least = U32_MAX, quick = 0, left;

	for (left = planes; left; left &= left - 1) {
		const struct mrc_share *share = &shares->planes[__ffs(left) - 1];

		if (share->base_rtt && share->loss_rate <= most_loss)
			least = min(least, share->base_rtt + share->queue);
		else
			planes &= ~BIT(__ffs(left));
	}
	for (left = planes; left; left &= left - 1) {
		const struct mrc_share *share = &shares->planes[__ffs(left) - 1];

		if ((share->base_rtt + share->queue) / 2 <= least)
			quick |= BIT(__ffs(left));
	}
	return quick;
}

void mrc_shares_spare_slow(struct mrc_shares *shares, u32 planes)
{
	u32 quick = mrc_shares_quickest(shares, planes);

	for (planes = quick ? planes & ~quick : 0; planes; planes &= planes - 1) {
		const struct mrc_share *share = &shares->planes[__ffs(planes) - 1];
		bool limited = shares->limited & BIT(__ffs(planes));

		set_share_limit(shares, __ffs(planes),
				(limited ? share->limit : share->flying) / 4);
	}
}

void mrc_shares_set_planes(struct mrc_shares *shares, u64 now, u32 up)
{
	u32 gained = up & ~shares->up;

	shares->up = up;
	shares->limited &= ~gained;
	shares->full &= ~gained;
	for (; gained; gained &= gained - 1) {
		struct mrc_share *share = &shares->planes[__ffs(gained) - 1];

		*share = (struct mrc_share){ .round_start = mrc_share_time(now),
					     .flying = share->flying };
	}
}
