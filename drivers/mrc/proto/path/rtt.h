/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How long replies take, and how far packets overtake each other. */
#ifndef MRC_PROTO_PATH_RTT_H
#define MRC_PROTO_PATH_RTT_H

#include <linux/minmax.h>
#include <linux/time64.h>
#include <linux/types.h>

/* Until the RTT is known, a probe that comes too early costs less than one that comes late. */
#define MRC_INITIAL_PTO (2 * NSEC_PER_MSEC)
#define MRC_MAX_PTO_IN_RTTS 16
#define MRC_MAX_REORDER_IN_RTTS 4

/**
 * struct mrc_rtt - estimates, all 0 before the first sample
 * @smoothed: the mean RTT
 * @peak: the longest recent RTT
 * @reorder: the longest time by which a packet was lately overtaken, with room to spare
 * @stall: how long a missing packet may be waiting for a CPU; 0 since the last loss
 * @samples: since @reorder last decayed
 */
struct mrc_rtt {
	u64 smoothed;
	u64 peak;
	u64 reorder;
	u64 stall;
	u32 samples;
};

void mrc_rtt_sample(struct mrc_rtt *rtt, u64 sample);

/* A packet arrived after one that was sent @lead later. */
void mrc_rtt_overtaken(struct mrc_rtt *rtt, u64 lead);

/* A packet that was resent has arrived after @time, though later ones on its plane were on time. */
void mrc_rtt_stalled(struct mrc_rtt *rtt, u64 time);

/* A packet is taken for lost. Unless that proves false, the next is not waited for so long. */
static inline void mrc_rtt_loss(struct mrc_rtt *rtt)
{
	rtt->stall = 0;
}

/* RACK's reordering window: how far the paths let one packet overtake another. */
static inline u64 mrc_rtt_reorder_window(const struct mrc_rtt *rtt)
{
	return clamp(rtt->reorder, rtt->smoothed / 2, MRC_MAX_REORDER_IN_RTTS * rtt->smoothed);
}

/* The probe timeout: a reply is overdue after this long. */
static inline u64 mrc_rtt_pto(const struct mrc_rtt *rtt)
{
	if (!rtt->smoothed)
		return MRC_INITIAL_PTO;
	return clamp(rtt->peak + rtt->peak / 4, rtt->smoothed + mrc_rtt_reorder_window(rtt),
		     MRC_MAX_PTO_IN_RTTS * rtt->smoothed);
}

#endif /* MRC_PROTO_PATH_RTT_H */
