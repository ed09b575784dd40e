/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Measures, round trip by round trip, how much the path holds, and so what window suits it. */
#ifndef MRC_PROTO_CC_PIPE_H
#define MRC_PROTO_CC_PIPE_H

#include <linux/time64.h>

#include "nscc.h"

/* Every flow may queue this many more, which moves flows that share a queue to equal rates. */
#define MRC_FAIR_PACKETS 4
/*
 * Hosts without an MRC NIC work in batches and are not always running, so a path with a
 * short RTT needs more in its queues than the target delay allows. It may keep
 * this many packets there, if they do not wait longer than this.
 */
#define MRC_SLACK_PACKETS 64
#define MRC_SLACK_TIME (5 * NSEC_PER_MSEC)

/**
 * struct mrc_pipe - all 0 at first. RTTs are as they would be on the shortest plane.
 * @plane_bases: the least RTT of a full packet on each plane, by its number less one; or 0
 * @shortest: the least of those
 * @mean_detour: by how much the planes that packets lately took were longer than that
 * @round_start: the round ends when a packet sent after this is acknowledged
 * @round_rtt: the least RTT of the round, or 0
 * @round_bytes: acknowledged in the round
 * @rtt: the least RTT of the round before. Unlike the mean it has no jitter in it.
 * @in_use: the most bytes that recent rounds have kept moving, with some to spare
 */
struct mrc_pipe {
	u64 plane_bases[MRC_MAX_PLANES];
	u64 shortest;
	u64 mean_detour;
	u64 round_start;
	u64 round_rtt;
	u64 round_bytes;
	u64 rtt;
	u32 in_use;
};

/* On slow links a short packet is much quicker than a full one. */
static inline bool mrc_feedback_is_full(const struct mrc_feedback *feedback, u32 mtu)
{
	return feedback->size > mtu - mtu / 8;
}

/* Counts a SACK in, and takes its plane's extra length off its RTT, since that is no queue. */
void mrc_pipe_sample(struct mrc_pipe *pipe, struct mrc_feedback *feedback, u32 mtu);

/* If the sender was not @limited by @cwnd, the round says nothing against those before it. */
void mrc_pipe_end_round(struct mrc_pipe *pipe, u64 now, u32 cwnd, bool limited);

/* The rest need a round to have ended. These are the bytes that the window delivers in @time. */
u64 mrc_pipe_delivers(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u64 time);

/* The least window that keeps the path busy, and the most that is of use; both within @limit. */
u32 mrc_pipe_floor(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u32 limit);
u32 mrc_pipe_ceiling(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u32 limit);

#endif /* MRC_PROTO_CC_PIPE_H */
