// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "nscc.h"

#define REFERENCE_DELAY (12 * NSEC_PER_USEC)
#define PENALTY_SHIFT 7

/* A stalled CPU makes delays of any length, which must not swamp the average. */
#define MAX_DELAY_IN_TARGETS 8
#define MIN_WEIGHT (MRC_NSCC_ONE / 64)
#define MAX_WEIGHT (MRC_NSCC_ONE / 2)

static void derive_times(struct mrc_nscc_params *params, bool trimming)
{
	u64 rtt = params->base_rtt;

	params->target_delay = params->target_delay ?: trimming ? rtt - rtt / 4 : rtt;
	params->qa_threshold = params->qa_threshold ?: 4 * params->target_delay;
	params->adjust_period = params->adjust_period ?: rtt;
	params->no_delay = params->target_delay / 4;
	params->qa_period = rtt + params->target_delay;
	params->decrease_period = rtt;
}

void mrc_nscc_derive(struct mrc_nscc_params *params, u32 mtu, bool trimming)
{
	u64 scaled_mtu = div_u64((u64)params->max_cwnd * mtu, MRC_NSCC_REFERENCE_CWND);
	u64 fi_scale = div_u64((u64)params->max_cwnd * (MRC_NSCC_ONE / 4), MRC_NSCC_REFERENCE_CWND);

	derive_times(params, trimming);
	params->mtu = mtu;
	params->adjust_bytes = params->adjust_bytes ?: 8 * mtu;
	params->proportional =
		div_u64(4 * scaled_mtu * min_t(u64, params->target_delay, REFERENCE_DELAY),
			REFERENCE_DELAY);
	params->fi = params->fi ?: 5 * scaled_mtu;
	params->eta = params->eta ?: div_u64(15 * scaled_mtu, 100);
	params->fi_scale =
		params->fi_scale ?: clamp_t(u64, fi_scale, MRC_NSCC_ONE / 4, MRC_NSCC_ONE);
	params->gamma = params->gamma ?: (4 * MRC_NSCC_ONE + 1) / 5;
	params->max_md_jump = params->max_md_jump ?: MRC_NSCC_ONE / 2;
	params->qa_gate = params->qa_gate ?: 3;
	params->qa_limit = params->max_cwnd >> params->qa_gate;
}

static u64 scale_by_ratio(u64 value, u32 ratio)
{
	return value * ratio / MRC_NSCC_ONE;
}

void mrc_nscc_set_cwnd(struct mrc_nscc *nscc, s64 cwnd)
{
	nscc->cwnd = max_t(s64, min_t(s64, cwnd, nscc->params.max_cwnd), nscc->params.mtu);
}

/* A sample weighs as much as its share of the window. */
static void average_in(struct mrc_nscc *nscc, u64 delay, u32 bytes)
{
	u32 weight = clamp_t(u64, div_u64((u64)bytes * MRC_NSCC_ONE, nscc->cwnd), MIN_WEIGHT,
			     MAX_WEIGHT);

	delay = min(delay, MAX_DELAY_IN_TARGETS * nscc->params.target_delay);
	nscc->average_delay =
		(nscc->average_delay * (MRC_NSCC_ONE - weight) + delay * weight) / MRC_NSCC_ONE;
}

static void count_ignored(struct mrc_nscc *nscc, u32 bytes)
{
	nscc->ignore -= min(nscc->ignore, bytes);
}

/*
 * Delay alone does not call for it, although the specification lets it: a CPU
 * that stalls also makes a long delay and delivers little.
 */
static bool close_qa_period(struct mrc_nscc *nscc, u64 now, u64 delay, u32 inflight)
{
	const struct mrc_nscc_params *params = &nscc->params;
	bool wanted = nscc->qa_armed || (nscc->congested && delay > params->qa_threshold);
	bool fire = nscc->qa_end && wanted && nscc->achieved < params->qa_limit;

	if (fire) {
		mrc_notify(nscc->observer, MRC_EVENT_CWND_QUICK_ADAPT, 0, 0, 0);
		mrc_nscc_set_cwnd(nscc, nscc->achieved);
		nscc->ignore = inflight;
	}
	/* A trim from before the first period is still to be acted on. */
	nscc->qa_armed &= !nscc->qa_end;
	nscc->congested = false;
	nscc->achieved = 0;
	nscc->qa_end = now + params->qa_period;
	return fire;
}

/* True if the feedback needs no other response. */
static bool quick_adapt(struct mrc_nscc *nscc, u64 now, u64 delay, bool marked, u32 inflight)
{
	if (nscc->params.disable_qa)
		return false;
	if (!(marked && nscc->ignore) &&
	    (now < nscc->qa_end || !close_qa_period(nscc, now, delay, inflight)))
		return false;
	nscc->growth = 0;
	nscc->batch = 0;
	return true;
}

static void apply_penalty(struct mrc_nscc *nscc, const struct mrc_feedback *feedback)
{
	if (feedback->penalty) {
		s64 cut = (u64)feedback->penalty * feedback->acked >> PENALTY_SHIFT;

		if (!nscc->saved_cwnd)
			nscc->saved_cwnd = nscc->cwnd;
		mrc_nscc_set_cwnd(nscc,
				  min(nscc->cwnd, feedback->inflight + feedback->acked) - cut);
	} else if (nscc->saved_cwnd) {
		if (feedback->restore)
			mrc_nscc_set_cwnd(nscc, nscc->saved_cwnd);
		nscc->saved_cwnd = 0;
	}
}

static void stop_fast_increase(struct mrc_nscc *nscc)
{
	nscc->fast = false;
	nscc->fast_bytes = 0;
}

static bool fast_increase(struct mrc_nscc *nscc, u64 delay, u32 acked)
{
	if (delay > nscc->params.no_delay) {
		stop_fast_increase(nscc);
		return false;
	}
	nscc->fast_bytes += acked;
	nscc->fast |= nscc->fast_bytes > nscc->cwnd;
	if (nscc->fast)
		mrc_nscc_set_cwnd(nscc, nscc->cwnd + scale_by_ratio(acked, nscc->params.fi_scale));
	return nscc->fast;
}

void mrc_nscc_increase(struct mrc_nscc *nscc, u64 delay, u32 acked)
{
	const struct mrc_nscc_params *params = &nscc->params;

	if (delay >= params->target_delay)
		nscc->growth += (u64)params->fi * acked;
	else
		nscc->growth +=
			acked * div64_u64(params->proportional * (params->target_delay - delay),
					  params->target_delay);
}

void mrc_nscc_cut(struct mrc_nscc *nscc, u64 now, u32 cut)
{
	const struct mrc_nscc_params *params = &nscc->params;

	stop_fast_increase(nscc);
	if (!cut || now <= nscc->decrease_time + params->decrease_period)
		return;
	mrc_nscc_set_cwnd(nscc,
			  scale_by_ratio(nscc->cwnd, max(MRC_NSCC_ONE - cut, params->max_md_jump)));
	nscc->decrease_time = now;
	mrc_notify(nscc->observer, MRC_EVENT_CWND_DECREASE, 0, 0, 0);
}

static void multiplicative_decrease(struct mrc_nscc *nscc, u64 now)
{
	u64 target = nscc->params.target_delay, average = max(nscc->average_delay, target);

	mrc_nscc_cut(nscc, now,
		     div64_u64(nscc->params.gamma * (average - target) + average / 2, average));
}

static void apply_growth(struct mrc_nscc *nscc, u64 now)
{
	bool periodic = now >= nscc->adjust_time + nscc->params.adjust_period;
	u32 remainder;
	u64 step;

	if (!periodic && nscc->batch <= nscc->params.adjust_bytes)
		return;
	step = div_u64_rem(nscc->growth, nscc->cwnd, &remainder);
	if (periodic) {
		step += nscc->params.eta;
		nscc->adjust_time = now;
	}
	mrc_nscc_set_cwnd(nscc, nscc->cwnd + step);
	nscc->growth = remainder;
	nscc->batch = 0;
}

void mrc_nscc_sack(struct mrc_nscc *nscc, u64 now, const struct mrc_feedback *feedback)
{
	u64 delay = feedback->rtt - min(feedback->rtt, nscc->params.base_rtt);

	nscc->batch += feedback->acked;
	nscc->achieved += feedback->acked;
	nscc->congested |= feedback->marked;
	count_ignored(nscc, feedback->acked);
	if (feedback->newest)
		apply_penalty(nscc, feedback);
	if (!feedback->rtt)
		return;

	average_in(nscc, delay, feedback->acked);
	if (quick_adapt(nscc, now, delay, feedback->marked, feedback->inflight))
		return;
	if (feedback->marked && delay >= nscc->params.target_delay)
		multiplicative_decrease(nscc, now);
	else if (!feedback->marked && !feedback->penalty &&
		 !fast_increase(nscc, delay, feedback->acked))
		mrc_nscc_increase(nscc, delay, feedback->acked);
	apply_growth(nscc, now);
}

void mrc_nscc_trimmed(struct mrc_nscc *nscc, u64 now, u32 size, u32 inflight)
{
	average_in(nscc, nscc->params.base_rtt, size);
	count_ignored(nscc, size);
	nscc->qa_armed = true;
	if (!quick_adapt(nscc, now, 0, true, inflight))
		mrc_nscc_set_cwnd(nscc, (s64)nscc->cwnd - size);
}

void mrc_nscc_lost(struct mrc_nscc *nscc, u32 size)
{
	nscc->congested = true;
	count_ignored(nscc, size);
	mrc_nscc_set_cwnd(nscc, (s64)nscc->cwnd - size);
}
