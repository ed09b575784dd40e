// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>
#include <linux/time64.h>

#include "rtt.h"

/* Until the RTT is known, a probe that comes too early costs less than one that comes late. */
#define FIRST_PATIENCE (2 * NSEC_PER_MSEC)
#define MAX_PATIENCE_IN_RTTS 16
#define MAX_MARGIN_IN_RTTS 4
#define SAMPLES_PER_DECAY 64

void mrc_rtt_sample(struct mrc_rtt *rtt, u64 sample)
{
	if (!rtt->smoothed) {
		rtt->smoothed = sample;
		rtt->reorder = 2 * sample;
	}
	rtt->smoothed = rtt->smoothed - rtt->smoothed / 8 + sample / 8;
	rtt->peak = max(sample, rtt->peak - rtt->peak / 32);
	if (++rtt->samples % SAMPLES_PER_DECAY == 0)
		rtt->reorder = mrc_rtt_margin(rtt) - mrc_rtt_margin(rtt) / 16;
}

void mrc_rtt_overtaken(struct mrc_rtt *rtt, u64 lead)
{
	rtt->reorder = max(rtt->reorder, lead + lead / 2);
}

/* One cause misleads about many packets at a time, so they count once. */
void mrc_rtt_misjudged(struct mrc_rtt *rtt, u64 now)
{
	if (now < rtt->widened + rtt->smoothed)
		return;
	rtt->widened = now;
	rtt->reorder = 2 * mrc_rtt_margin(rtt);
}

u64 mrc_rtt_margin(const struct mrc_rtt *rtt)
{
	return clamp(rtt->reorder, rtt->smoothed / 2, MAX_MARGIN_IN_RTTS * rtt->smoothed);
}

u64 mrc_rtt_patience(const struct mrc_rtt *rtt)
{
	if (!rtt->smoothed)
		return FIRST_PATIENCE;
	return clamp(rtt->peak + rtt->peak / 4, rtt->smoothed + mrc_rtt_margin(rtt),
		     MAX_PATIENCE_IN_RTTS * rtt->smoothed);
}
