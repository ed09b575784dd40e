// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rtt.h"

#define SAMPLES_PER_DECAY 64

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

void mrc_rtt_overtaken(struct mrc_rtt *rtt, u64 lead)
{
	rtt->reorder = max(rtt->reorder, lead + lead / 2);
}

/* One cause misleads about many packets at a time, so they count once. */
void mrc_rtt_spurious_loss(struct mrc_rtt *rtt, u64 now)
{
	if (now < rtt->widened + rtt->smoothed)
		return;
	rtt->widened = now;
	rtt->reorder = 2 * mrc_rtt_reorder_window(rtt);
}
