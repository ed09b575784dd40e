// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The default congestion control: NSCC with measured parameters.
 *
 * NSCC expects to be told the path's RTT and rate. Here the least RTT seen is
 * the base, and a slow start doubles the window until a queue builds. Each
 * round trip then sets the greatest window: from the rate achieved (pipe.h), which
 * keeps queues short where nothing marks, and from the losses (allowance.h).
 */
#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "cc.h"

/* A base RTT that no packet has come near for this long is measured again. */
#define BASE_LIFETIME (10 * NSEC_PER_SEC)
#define DRAIN_ROUNDS 2

/* Half the specification's: the share of marks is noisy, and deep cuts scatter the shares. */
#define GAMMA (2 * MRC_NSCC_ONE / 5)
#define OVERFLOW_CUT (MRC_NSCC_ONE / 8)
#define OVERFLOW_LOSS_RATE (MRC_NSCC_ONE / 10)
/* Longer than the time between two trims of a flow that has its fair share. */
#define OVERFLOW_ROUNDS 16

/* The share of marks is taken over this many packets, so that it is as noisy for every flow. */
#define MARK_RATE_PACKETS 128
#define STEADY_MARK_RATE (MRC_NSCC_ONE / 16)
/* No fabric that was built for MRC has a base RTT as long as this. */
#define FABRIC_RTT (500 * NSEC_PER_USEC)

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

/* A short packet only stands in until a full one has been timed. */
void mrc_cc_sample_base(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	const struct mrc_nscc_params *params = &cc->nscc.params;
	bool full = mrc_feedback_is_full(feedback, params->mtu);

	if (!full && cc->adaptive.base_is_full)
		return;
	if (!params->base_rtt || feedback->rtt < params->base_rtt ||
	    full != cc->adaptive.base_is_full)
		set_base(cc, feedback->rtt);
	if (feedback->rtt <= params->base_rtt + params->no_delay)
		cc->adaptive.base_time = now;
	cc->adaptive.base_is_full = full;
}

static struct mrc_load describe_load(const struct mrc_cc *cc)
{
	const struct mrc_pipe *pipe = &cc->adaptive.pipe;

	return (struct mrc_load){
		.rtt = pipe->rtt,
		.mtu = mrc_cc_mtu(cc),
		.cwnd = cc->nscc.cwnd,
		.floor = pipe->rtt ? mrc_pipe_floor(pipe, &cc->nscc, cc->limit) : 0,
	};
}

static void keep_to_allowance(struct mrc_cc *cc, u32 cwnd)
{
	cc->nscc.params.max_cwnd = min(cc->nscc.params.max_cwnd, cc->adaptive.allowance.bytes);
	mrc_nscc_set_cwnd(&cc->nscc, cwnd);
}

/* Either the path has become longer or a queue never empties; only emptying it can tell. */
static void start_drain(struct mrc_cc *cc)
{
	struct mrc_nscc *nscc = &cc->nscc;
	u64 held = mrc_pipe_delivers(&cc->adaptive.pipe, nscc, nscc->params.base_rtt);

	cc->adaptive.draining = DRAIN_ROUNDS;
	cc->adaptive.drain_rtt = MRC_NEVER;
	cc->adaptive.steady_rtt = 0;
	cc->adaptive.ssthresh = nscc->cwnd;
	mrc_nscc_set_cwnd(nscc, max_t(u64, held * 3 / 4, MRC_FAIR_PACKETS * nscc->params.mtu));
	nscc->params.max_cwnd = nscc->cwnd;
}

static void continue_drain(struct mrc_cc *cc, u64 now)
{
	struct mrc_adaptive *adaptive = &cc->adaptive;

	adaptive->drain_rtt = min(adaptive->drain_rtt, adaptive->pipe.rtt);
	if (--adaptive->draining)
		return;
	set_base(cc, adaptive->drain_rtt);
	adaptive->base_time = now;
	cc->nscc.params.max_cwnd = min(adaptive->last_ceiling, adaptive->allowance.bytes);
}

/* Whether the RTT is just as it was, or is rising in a queue far longer than we would keep. */
static bool rtt_has_held(const struct mrc_cc *cc)
{
	u64 rtt = cc->adaptive.pipe.rtt, steady = cc->adaptive.steady_rtt;
	u64 base = cc->nscc.params.base_rtt;

	if (rtt + steady / 32 < steady || rtt < base + cc->nscc.params.no_delay)
		return false;
	return rtt <= steady + steady / 32 ||
	       (steady && rtt > base + max_t(u64, base * 3 / 4, 2 * MRC_SLACK_TIME));
}

/*
 * A queue of our own shortens as the window shrinks. A delay that does not is the
 * path's, or that of a queue which TCP fills, and shrinking on would only lose the rate.
 */
static bool delay_ignores_window(struct mrc_cc *cc)
{
	struct mrc_adaptive *adaptive = &cc->adaptive;
	u32 cwnd = cc->nscc.cwnd;

	if (!rtt_has_held(cc) || adaptive->overflowed || adaptive->mark_rate > STEADY_MARK_RATE) {
		adaptive->steady_rtt = adaptive->pipe.rtt;
		adaptive->steady_cwnd = cwnd;
	}
	return cwnd < adaptive->steady_cwnd - adaptive->steady_cwnd / 6;
}

static void set_ceiling(struct mrc_cc *cc, u64 now)
{
	struct mrc_adaptive *adaptive = &cc->adaptive;
	struct mrc_nscc *nscc = &cc->nscc;
	const struct mrc_load load = describe_load(cc);
	u32 ceiling = mrc_pipe_ceiling(&adaptive->pipe, nscc, cc->limit);
	u32 growth = mrc_allowance_raise(&adaptive->allowance, now, &load);

	/* It takes two rounds to lower the ceiling, since a stall spoils one. */
	nscc->params.max_cwnd = max3(ceiling, adaptive->last_ceiling, nscc->saved_cwnd);
	adaptive->last_ceiling = ceiling;
	/* In a long queue NSCC's own steps are too small to keep up with TCP. */
	keep_to_allowance(cc, nscc->cwnd + (adaptive->mark_rate > STEADY_MARK_RATE ? 0 : growth));
}

static void end_cc_round(struct mrc_cc *cc, u64 now)
{
	struct mrc_nscc *nscc = &cc->nscc;

	mrc_pipe_end_round(&cc->adaptive.pipe, now, nscc->cwnd, cc->limited);
	if (cc->adaptive.draining) {
		continue_drain(cc, now);
	} else if (!cc->limited) {
		/* A window that is not used has not been tested, and must not grow. */
		nscc->params.max_cwnd = max(nscc->cwnd, nscc->saved_cwnd);
	} else if (now > cc->adaptive.base_time + BASE_LIFETIME || delay_ignores_window(cc)) {
		start_drain(cc);
	} else {
		set_ceiling(cc, now);
	}

	cc->adaptive.overflowed -= !!cc->adaptive.overflowed;
	cc->limited = false;
}

static void slow_start(struct mrc_cc *cc, const struct mrc_feedback *feedback)
{
	struct mrc_nscc *nscc = &cc->nscc;
	/* A later slow start follows a drain, and only regains the window from before it. */
	bool first = cc->adaptive.ssthresh == U32_MAX;

	if (nscc->cwnd >= min(cc->adaptive.ssthresh, cc->limit) || feedback->penalty) {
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
 * The share of marks that stands for the target delay. A fabric marks half the packets there,
 * and some on a few of its many paths well before. Other switches start to mark far later.
 */
static u32 target_mark_rate(const struct mrc_nscc_params *params)
{
	return params->base_rtt < FABRIC_RTT ? MRC_NSCC_ONE / 2 : MRC_NSCC_ONE / 8;
}

/*
 * Flows that meet in a queue have measured different bases, and the one with
 * the longest would take the link. They all see the same share of marks, so
 * that sets a floor under the delay.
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
	       div_u64(params->target_delay * cc->adaptive.mark_rate, target_mark_rate(params));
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

static u64 rtt_to_judge(struct mrc_cc *cc, const struct mrc_feedback *feedback)
{
	u64 implied = rtt_implied_by_marks(cc, feedback), rtt = feedback->rtt;

	/* Steady marks are the same for all flows in a queue, so they count for more than delay. */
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
 * highest rate to the shortest path; so it is weighted by the base's share of the RTT.
 */
static void credit_unmarked(struct mrc_nscc *nscc, const struct mrc_feedback *feedback, u64 judged)
{
	u64 base = nscc->params.base_rtt, rtt = max(feedback->rtt, base);
	u64 bytes = feedback->acked - min(feedback->acked, feedback->size);

	mrc_nscc_increase(nscc, judged - base, div64_u64(2 * bytes * base, rtt));
}

static void take_rtt(struct mrc_cc *cc, u64 now, struct mrc_feedback *feedback)
{
	u64 judged;

	mrc_cc_sample_base(cc, now, feedback);
	judged = rtt_to_judge(cc, feedback);
	if (feedback->marked && !feedback->penalty)
		credit_unmarked(&cc->nscc, feedback, judged);
	if (feedback->sent >= cc->adaptive.pipe.round_start)
		end_cc_round(cc, now);
	follow_window(&cc->nscc, feedback->rtt);
	feedback->rtt = judged;
}

static void adaptive_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *sack)
{
	struct mrc_feedback feedback = *sack;
	u64 base = cc->nscc.params.base_rtt;

	/* A larger window may queue behind itself. */
	mrc_allowance_deliver(&cc->adaptive.allowance, sack->acked, mrc_cc_mtu(cc),
			      sack->rtt > base + base / 32 && cc->nscc.cwnd < 2 * mrc_cc_mtu(cc));
	mrc_pipe_sample(&cc->adaptive.pipe, &feedback, mrc_cc_mtu(cc));
	if (feedback.rtt)
		take_rtt(cc, now, &feedback);
	mrc_nscc_sack(&cc->nscc, now, &feedback);
	if (cc->adaptive.ssthresh)
		slow_start(cc, &feedback);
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

/* A rare loss with no queue behind it is taken for a bad link, and costs only its own size. */
static bool shows_overflow(const struct mrc_cc *cc, const struct mrc_loss *loss)
{
	if (loss->trimmed)
		return loss->last_hop;
	return loss->unsent || loss->stopped ||
	       cc->nscc.average_delay > cc->nscc.params.target_delay ||
	       cc->adaptive.allowance.loss_rate > OVERFLOW_LOSS_RATE;
}

static void adaptive_lost(struct mrc_cc *cc, u64 now, const struct mrc_loss *loss)
{
	struct mrc_nscc *nscc = &cc->nscc;
	const struct mrc_load load = describe_load(cc);

	/* A drain has made the window smaller than any cut would. */
	if (!cc->adaptive.draining) {
		mrc_allowance_lose(&cc->adaptive.allowance, now, loss, &load);
		keep_to_allowance(cc, nscc->cwnd);
	}
	if (loss->trimmed) {
		cc->adaptive.ssthresh = 0;
		mrc_nscc_trimmed(nscc, now, loss->size, loss->inflight);
	} else {
		mrc_nscc_lost(nscc, loss->size);
	}
	if (loss->last_hop)
		cc->adaptive.overflowed = OVERFLOW_ROUNDS;
	if (shows_overflow(cc, loss))
		yield_to_overflow(cc, now);
}

const struct mrc_cc_ops mrc_cc_adaptive = {
	.sack = adaptive_sack,
	.lost = adaptive_lost,
};
