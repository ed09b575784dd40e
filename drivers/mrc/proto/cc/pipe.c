// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/minmax.h>

#include "pipe.h"

/* The means and peaks here forget this part of themselves at each step. */
#define MEMORY 16

static u64 plane_detour(struct mrc_pipe *pipe, const struct mrc_feedback *feedback, u32 mtu)
{
	u64 *base = &pipe->plane_bases[feedback->plane - 1];

	if (mrc_feedback_is_full(feedback, mtu) && (!*base || feedback->rtt < *base)) {
		*base = feedback->rtt;
		pipe->shortest = min(pipe->shortest ?: *base, *base);
	}
	/* A smaller difference may be a queue that the plane has not been seen without. */
	if (*base <= pipe->shortest + pipe->shortest / 2)
		return 0;
	return min(*base, max(feedback->rtt, pipe->shortest)) - pipe->shortest;
}

void mrc_pipe_sample(struct mrc_pipe *pipe, struct mrc_feedback *feedback, u32 mtu)
{
	u64 detour;

	pipe->round_bytes += feedback->acked;
	if (!feedback->rtt)
		return;
	detour = plane_detour(pipe, feedback, mtu);
	pipe->mean_detour += detour / MEMORY - pipe->mean_detour / MEMORY;
	feedback->rtt -= detour;
	pipe->round_rtt = min(pipe->round_rtt ?: feedback->rtt, feedback->rtt);
}

/*
 * A sender that often stops, as for a hole, sends in bursts whose first packets meet no
 * queue. Going by its window alone, that would grow without end, and the bursts with it.
 */
void mrc_pipe_end_round(struct mrc_pipe *pipe, u64 now, u32 cwnd, bool limited)
{
	u64 moving = cwnd;

	pipe->rtt = pipe->round_rtt;
	if (pipe->round_start && now > pipe->round_start)
		moving = div64_u64(min_t(u64, pipe->round_bytes, 2 * cwnd) *
					   (pipe->rtt + pipe->mean_detour),
				   now - pipe->round_start);
	if (limited)
		pipe->in_use -= pipe->in_use / MEMORY;
	pipe->in_use = max_t(u64, pipe->in_use, min_t(u64, moving + moving / 2, 2 * cwnd));
	pipe->round_start = now;
	pipe->round_rtt = 0;
	pipe->round_bytes = 0;
}

u64 mrc_pipe_delivers(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u64 time)
{
	return div64_u64(min(nscc->cwnd, pipe->in_use) * time,
			 max(pipe->rtt, nscc->params.base_rtt));
}

u32 mrc_pipe_floor(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u32 limit)
{
	u64 slack = min_t(u64, mrc_pipe_delivers(pipe, nscc, MRC_SLACK_TIME),
			  MRC_SLACK_PACKETS * nscc->params.mtu);
	u64 held = mrc_pipe_delivers(pipe, nscc, nscc->params.base_rtt);

	return min_t(u64, held + max(held / 8, slack), limit);
}

u32 mrc_pipe_ceiling(const struct mrc_pipe *pipe, const struct mrc_nscc *nscc, u32 limit)
{
	u64 wanted = mrc_pipe_delivers(pipe, nscc, nscc->params.base_rtt) * 7 / 4;

	wanted = max_t(u64, wanted, mrc_pipe_floor(pipe, nscc, limit));
	return min_t(u64, wanted + MRC_FAIR_PACKETS * nscc->params.mtu, limit);
}
