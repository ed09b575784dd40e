// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rtt.h"

#define SAMPLES_PER_DECAY 64
/* Stalls vary widely, and too long a guess slows only one repair. */
#define STALL_MARGIN 4
/* Within the usual QP timeout, 67 ms. */
#define MAX_STALL (50 * NSEC_PER_MSEC)

void mrc_rtt_sample(struct mrc_rtt *rtt, u64 sample)
{
	if (!rtt->smoothed) {
		rtt->smoothed = sample;
		/* Paths may differ widely, so the window starts wide and then decays. */
		rtt->reorder = 2 * sample;
	}
	rtt->smoothed = rtt->smoothed - rtt->smoothed / 8 + sample / 8;
	rtt->peak = max(sample, rtt->peak - rtt->peak / 32);
	if (++rtt->samples % SAMPLES_PER_DECAY == 0)
		rtt->reorder = mrc_rtt_reorder_window(rtt) - mrc_rtt_reorder_window(rtt) / 16;
}

/*
 * A host that spreads packets over its CPUs holds some back while one CPU is busy. That
 * is rare and has nothing to do with the RTT, so the reordering window neither covers nor
 * remembers it. This wait does not decay, and lasts until a packet is lost.
 */
void mrc_rtt_stalled(struct mrc_rtt *rtt, u64 time)
{
	rtt->stall = max(rtt->stall, min_t(u64, STALL_MARGIN * time, MAX_STALL));
}

void mrc_rtt_overtaken(struct mrc_rtt *rtt, u64 lead)
{
	rtt->reorder = max(rtt->reorder, lead + lead / 2);
	if (rtt->stall)
		mrc_rtt_stalled(rtt, lead);
}
