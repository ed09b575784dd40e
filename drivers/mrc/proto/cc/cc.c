// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The choice of algorithm, and the two whose parameters are given: NSCC and a fixed window. */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "cc.h"

static void fixed_configure(struct mrc_cc *cc, const struct mrc_cc_profile *profile, bool first)
{
	cc->nscc.params.max_cwnd = cc->limit;
	cc->nscc.cwnd = cc->limit;
}

/* The window never moves, but loss detection still needs the base RTT. */
static void fixed_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	if (feedback->rtt)
		mrc_cc_sample_base(cc, now, feedback);
}

static const struct mrc_cc_ops fixed_ops = {
	.configure = fixed_configure,
	.sack = fixed_sack,
};

static void nscc_configure(struct mrc_cc *cc, const struct mrc_cc_profile *profile, bool first)
{
	struct mrc_nscc_params *params = &cc->nscc.params;
	u32 mtu = params->mtu;

	*params = profile->params;
	params->base_rtt = max(params->base_rtt, 1ULL);
	mrc_nscc_derive(params, mtu, cc->trimming);
	params->max_cwnd = min(params->max_cwnd, cc->limit);
	cc->least_base = params->base_rtt - params->base_rtt / 2;
	mrc_nscc_set_cwnd(&cc->nscc, first ? params->max_cwnd : cc->nscc.cwnd);
}

static void nscc_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	struct mrc_nscc_params *params = &cc->nscc.params;

	/* One lucky short packet must not make every full one look late. */
	if (feedback->rtt)
		params->base_rtt = clamp(feedback->rtt, cc->least_base, params->base_rtt);
	mrc_nscc_sack(&cc->nscc, now, feedback);
}

static void nscc_lost(struct mrc_cc *cc, u64 now, const struct mrc_loss *loss)
{
	if (loss->trimmed)
		mrc_nscc_trimmed(&cc->nscc, now, loss->size, loss->inflight);
	else
		mrc_nscc_lost(&cc->nscc, loss->size);
}

static const struct mrc_cc_ops nscc_ops = {
	.configure = nscc_configure,
	.sack = nscc_sack,
	.lost = nscc_lost,
};

static const struct mrc_cc_ops *const cc_algorithms[] = {
	[MRC_CC_ADAPTIVE] = &mrc_cc_adaptive,
	[MRC_CC_NSCC] = &nscc_ops,
	[MRC_CC_NONE] = &fixed_ops,
};

void mrc_cc_init(struct mrc_cc *cc, u32 mtu, bool trimming)
{
	cc->ops = &mrc_cc_adaptive;
	cc->nscc.params.mtu = mtu;
	cc->nscc.params.max_cwnd = 2 * MRC_INITIAL_PACKETS * mtu;
	cc->nscc.cwnd = MRC_INITIAL_PACKETS * mtu;
	cc->adaptive.ssthresh = U32_MAX;
	cc->adaptive.allowance.bytes = MRC_NO_ALLOWANCE;
	cc->trimming = trimming;
}

void mrc_cc_set_profile(struct mrc_cc *cc, const struct mrc_cc_profile *profile)
{
	const struct mrc_cc_ops *before = cc->ops;

	cc->ops = cc_algorithms[profile->algorithm];
	if (cc->ops->configure)
		cc->ops->configure(cc, profile, cc->ops != before);
}

void mrc_cc_lost(struct mrc_cc *cc, u64 now, const struct mrc_loss *loss)
{
	if (cc->ops->lost)
		cc->ops->lost(cc, now, loss);
}

void mrc_cc_undo_loss(struct mrc_cc *cc, u32 size)
{
	mrc_nscc_set_cwnd(&cc->nscc, cc->nscc.cwnd + size);
}

void mrc_cc_restart(struct mrc_cc *cc)
{
	cc->nscc.qa_end = 0;
	cc->nscc.qa_armed = false;
	cc->nscc.ignore = 0;
}
