// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The default congestion control: NSCC with measured parameters.
 *
 * NSCC expects to be told the path's RTT and rate. Here the least RTT seen is
 * the base, and a slow start doubles the window until a queue builds. Each
 * round trip then sets the greatest window from the rate achieved, which keeps
 * queues short where nothing marks, as at the sender's own port.
 */
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "cc.h"

/*
 * Hosts without an MRC NIC work in batches and are not always running, so a path with a
 * short RTT needs more in its queues than the target delay allows. It may keep
 * this many packets there, if they do not wait longer than this.
 */
#define SLACK_PACKETS 64
#define SLACK_TIME (5 * NSEC_PER_MSEC)
/* Every flow may queue this many more, which moves flows that share a queue to equal rates. */
#define FAIR_PACKETS 4

/* A base RTT that no packet has come near for this long is measured again. */
#define BASE_LIFETIME (10 * NSEC_PER_SEC)
#define DRAIN_ROUNDS 2

/* Half the specification's: the share of marks is noisy, and deep cuts scatter the shares. */
#define GAMMA (2 * MRC_NSCC_ONE / 5)
#define OVERFLOW_CUT (MRC_NSCC_ONE / 8)
/* Longer than the time between two trims of a flow that has its fair share. */
#define OVERFLOW_ROUNDS 16

/* The share of marks is taken over this many packets, so that it is as noisy for every flow. */
#define MARK_RATE_PACKETS 128
#define TARGET_MARK_RATE (MRC_NSCC_ONE / 2)
#define STEADY_MARK_RATE (MRC_NSCC_ONE / 16)

/*
 * The gains are those of the reference path, whatever the rate. A flow knows
 * only its own share of a link, and gains in proportion to that would keep
 * unequal shares unequal.
 */
static void set_base(struct mrc_cc *cc, u64 base_rtt)
{
	struct mrc_nscc_params *params = &cc->nscc.params;
	u32 max_cwnd = params->max_cwnd, mtu = params->mtu;

	/* A stalled CPU also makes a long delay, so only trims call for quick adapt. */
	*params = (struct mrc_nscc_params){ .base_rtt = base_rtt,
					    .max_cwnd = MRC_NSCC_REFERENCE_CWND,
					    .gamma = GAMMA,
					    .qa_threshold = MRC_NEVER };
	/* Decreases aim at the longer target, as the ceiling holds a lone flow below it. */
	mrc_nscc_derive(params, mtu, false);
	params->max_cwnd = max_cwnd;
}

/* On slow links a short packet is much quicker than a full one, so it only stands in. */
void mrc_cc_sample_base(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	const struct mrc_nscc_params *params = &cc->nscc.params;
	bool full = feedback->size > params->mtu - params->mtu / 8;

	if (!full && cc->adaptive.base_is_full)
		return;
	if (!params->base_rtt || feedback->rtt < params->base_rtt ||
	    full != cc->adaptive.base_is_full)
		set_base(cc, feedback->rtt);
	if (feedback->rtt <= params->base_rtt + params->no_delay)
		cc->adaptive.base_time = now;
	cc->adaptive.base_is_full = full;
}

/*
 * The bytes that the window delivers in @time. Going by the least RTT of the
 * round counts only a queue that stands, and not jitter.
 */
static u64 delivered_in(const struct mrc_cc *cc, u64 time)
{
	return div64_u64(cc->nscc.cwnd * time,
			 max(cc->adaptive.round_rtt, cc->nscc.params.base_rtt));
}

static u32 measure_ceiling(const struct mrc_cc *cc)
{
	const struct mrc_nscc_params *params = &cc->nscc.params;
	u64 slack = min_t(u64, delivered_in(cc, SLACK_TIME), SLACK_PACKETS * params->mtu);
	u64 pipe = delivered_in(cc, params->base_rtt);
	/* All that is sent while a hole is mended has to fit in the peer's window. */
	u64 room = max_t(u64, cc->limit / MRC_RTTS_TO_MEND, pipe + pipe / 8) - pipe;
	u64 queued = max(min(pipe * 3 / 4, room), slack);

	return min_t(u64, pipe + queued + FAIR_PACKETS * params->mtu, cc->limit);
}

/* Either the path has become longer or a queue never empties; only emptying it can tell. */
static void start_drain(struct mrc_cc *cc)
{
	struct mrc_nscc *nscc = &cc->nscc;

	cc->adaptive.draining = DRAIN_ROUNDS;
	cc->adaptive.drain_rtt = MRC_NEVER;
	cc->adaptive.steady_rtt = 0;
	cc->adaptive.ssthresh = nscc->cwnd;
	mrc_nscc_set_cwnd(nscc, max_t(u64, delivered_in(cc, nscc->params.base_rtt) * 3 / 4,
				      FAIR_PACKETS * nscc->params.mtu));
	nscc->params.max_cwnd = nscc->cwnd;
}

static void continue_drain(struct mrc_cc *cc, u64 now)
{
	cc->adaptive.drain_rtt = min(cc->adaptive.drain_rtt, cc->adaptive.round_rtt);
	if (--cc->adaptive.draining)
		return;
	/* The window of the shorter path says nothing about this one. */
	if (cc->adaptive.drain_rtt > cc->nscc.params.base_rtt * 3 / 2) {
		cc->adaptive.ssthresh = cc->limit;
		cc->nscc.average_delay = 0;
	}
	set_base(cc, cc->adaptive.drain_rtt);
	cc->adaptive.base_time = now;
	cc->nscc.params.max_cwnd = cc->adaptive.last_ceiling;
}

/*
 * A queue of our own shortens as the window shrinks. A delay that stays just as it
 * was is the path's, and shrinking on would only lose the rate.
 */
static bool delay_ignores_window(struct mrc_cc *cc)
{
	struct mrc_adaptive *adaptive = &cc->adaptive;
	u64 rtt = adaptive->round_rtt, margin = adaptive->steady_rtt / 32;
	u32 cwnd = cc->nscc.cwnd;

	if (rtt + margin < adaptive->steady_rtt || rtt > adaptive->steady_rtt + margin ||
	    rtt < cc->nscc.params.base_rtt + cc->nscc.params.no_delay || adaptive->overflowed ||
	    adaptive->mark_rate > STEADY_MARK_RATE) {
		adaptive->steady_rtt = rtt;
		adaptive->steady_cwnd = cwnd;
	}
	return cwnd < adaptive->steady_cwnd - adaptive->steady_cwnd / 6;
}

static void end_cc_round(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;

	if (cc->adaptive.draining) {
		continue_drain(cc, now);
	} else if (!cc->limited) {
		/* A window that is not used has not been tested, and must not grow. */
		nscc->params.max_cwnd = max(nscc->cwnd, nscc->saved_cwnd);
	} else if (now > cc->adaptive.base_time + BASE_LIFETIME || delay_ignores_window(cc)) {
		start_drain(cc);
	} else {
		/* It takes two rounds to lower the ceiling, since a stall spoils one. */
		u32 ceiling = measure_ceiling(cc);

		nscc->params.max_cwnd = max3(ceiling, cc->adaptive.last_ceiling, nscc->saved_cwnd);
		cc->adaptive.last_ceiling = ceiling;
		mrc_nscc_set_cwnd(nscc, nscc->cwnd);
	}

	cc->adaptive.overflowed -= !!cc->adaptive.overflowed;
	cc->adaptive.round_start = now;
	cc->adaptive.round_rtt = MRC_NEVER;
	cc->limited = false;
}

static void slow_start(struct mrc_cc *cc, const struct mrc_feedback *feedback)
{
	struct mrc_nscc *nscc = &cc->nscc;
	/* A later slow start follows a drain, and only regains the window from before it. */
	bool first = cc->adaptive.ssthresh == cc->limit;

	if (nscc->cwnd >= cc->adaptive.ssthresh || feedback->penalty) {
		cc->adaptive.ssthresh = 0;
	} else if (first && nscc->average_delay > nscc->params.target_delay / 2) {
		/* The window has grown for a round trip since it caused that delay. */
		cc->adaptive.ssthresh = 0;
		mrc_nscc_set_cwnd(nscc,
				  max(nscc->cwnd / 8 * 5,
				      min(nscc->cwnd, MRC_INITIAL_PACKETS * nscc->params.mtu)));
	} else if (!feedback->marked) {
		mrc_nscc_set_cwnd(nscc, min(nscc->cwnd + feedback->acked, cc->adaptive.ssthresh));
	}
}

/*
 * Flows that meet in a queue have measured different bases, and the one with
 * the longest would take the link. They all see the same share of marks, so
 * that sets a floor under the delay, which is the target at TARGET_MARK_RATE.
 */
static u64 rtt_implied_by_marks(struct mrc_cc *cc, const struct mrc_feedback *feedback)
{
	const struct mrc_nscc_params *params = &cc->nscc.params;
	u32 span = MARK_RATE_PACKETS * params->mtu;
	u32 acked = min(feedback->acked, span);
	u64 sum = (u64)cc->adaptive.mark_rate * (span - acked);

	/* Each marked packet draws a SACK of its own. */
	if (feedback->marked)
		sum += (u64)MRC_NSCC_ONE * min(feedback->size, acked);
	cc->adaptive.mark_rate = div_u64(sum, span);
	return params->base_rtt +
	       div_u64(params->target_delay * cc->adaptive.mark_rate, TARGET_MARK_RATE);
}

static void follow_window(struct mrc_nscc *nscc, u64 rtt)
{
	struct mrc_nscc_params *params = &nscc->params;

	/* This term fades as the queue nears its target, so it may follow the window. */
	params->proportional = max(nscc->cwnd / 8, 4 * params->mtu);
	/* A decrease takes the whole round trip to show, queue included. */
	params->decrease_period = rtt;
	params->qa_period = max(rtt, params->base_rtt + params->target_delay);
	params->qa_limit = nscc->cwnd / 4;
}

/*
 * Steady marks are the better guide, so the delay then counts half. It would
 * make a flow that crosses two queues, or has a short base, yield alone.
 */
static u64 rtt_to_judge(struct mrc_cc *cc, const struct mrc_feedback *feedback)
{
	u64 implied = rtt_implied_by_marks(cc, feedback), rtt = feedback->rtt;

	if (cc->adaptive.mark_rate > STEADY_MARK_RATE && !cc->adaptive.ssthresh)
		rtt = (rtt + cc->nscc.params.base_rtt) / 2;
	/* A flow whose base includes the queue would see no delay, and grow the fastest. */
	if (cc->adaptive.overflowed)
		implied = max(implied, cc->nscc.params.base_rtt + cc->nscc.params.target_delay);
	return max(rtt, implied);
}

/*
 * A marked SACK also acknowledges the unmarked packets before its own. Under
 * steady marks those are nearly all there are, so a flow could not regain its
 * share if they earned nothing. Equal growth would give equal windows, and the
 * highest rate to the shortest path; so it is weighted by the base's share of
 * the RTT, which is a half at the target.
 */
static void credit_unmarked(struct mrc_nscc *nscc, const struct mrc_feedback *feedback, u64 judged)
{
	u64 base = nscc->params.base_rtt;
	u64 bytes = feedback->acked - min(feedback->acked, feedback->size);

	mrc_nscc_increase(nscc, judged - base,
			  div64_u64(2 * bytes * base, max(feedback->rtt, base)));
}

static void adaptive_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	struct mrc_feedback judged = *feedback;

	if (feedback->rtt) {
		mrc_cc_sample_base(cc, now, feedback);
		judged.rtt = rtt_to_judge(cc, feedback);
		if (feedback->marked && !feedback->penalty)
			credit_unmarked(&cc->nscc, feedback, judged.rtt);

		cc->adaptive.round_rtt = min(cc->adaptive.round_rtt, feedback->rtt);
		if (feedback->sent >= cc->adaptive.round_start)
			end_cc_round(cc, now);
		follow_window(&cc->nscc, feedback->rtt);
	}
	mrc_nscc_sack(&cc->nscc, now, &judged);
	if (cc->adaptive.ssthresh)
		slow_start(cc, feedback);
}

/*
 * At a full queue that does not mark, each flow loses just what it has added,
 * whatever its share. Only a cut in proportion brings the shares together.
 */
static void yield_to_overflow(struct mrc_cc *cc, u64 now)
{
	cc->adaptive.ssthresh = 0;
	mrc_nscc_cut(&cc->nscc, now, OVERFLOW_CUT);
}

static void adaptive_trimmed(struct mrc_cc *cc, u64 now, u32 size, u32 inflight, bool last_hop)
{
	cc->adaptive.ssthresh = 0;
	mrc_nscc_trimmed(&cc->nscc, now, size, inflight);
	if (!last_hop)
		return;
	cc->adaptive.overflowed = OVERFLOW_ROUNDS;
	yield_to_overflow(cc, now);
}

static void adaptive_lost(struct mrc_cc *cc, u64 now, u32 size, bool heavy)
{
	mrc_nscc_lost(&cc->nscc, size);
	/* A loss with no queue behind it is taken for a bad link, and costs only its own size. */
	if (heavy || cc->nscc.average_delay > cc->nscc.params.target_delay)
		yield_to_overflow(cc, now);
}

const struct mrc_cc_ops mrc_cc_adaptive = {
	.sack = adaptive_sack,
	.trimmed = adaptive_trimmed,
	.lost = adaptive_lost,
};
