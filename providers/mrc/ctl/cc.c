// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Congestion control profiles. The API's floats are fixed-point numbers in the kernel. */
#include <stdlib.h>
#include <string.h>

#include "ctl.h"

#define KNOWN \
	(MRCC_STATES | MRC_CTL_CC_PROFILE_ALGORITHM | MRC_CTL_CC_PROFILE_CONFIG | MRCC_VENDOR_CFG)

const char *mrcc_algorithms[] = {
	[MRC_CC_KIND_ADAPTIVE] = "mrc-adaptive-nscc",
	[MRC_CC_KIND_NSCC] = "uet-1.0-nscc",
	[MRC_CC_KIND_NONE] = NULL,
};

/* Returns its state. */
static int load_cc(struct mrcc_call *call, uint64_t id, struct mrcnl_cc *cc)
{
	int err;

	if (!id) {
		*cc = (struct mrcnl_cc){ .algorithm = MRC_CC_KIND_ADAPTIVE };
		return MRC_CTL_PROFILE_ONLINE;
	}
	err = mrcnl_get_cc(call->nl, call->dev, id, cc);
	cc->id = id;
	return mrcc_state_found(err, cc->state);
}

static int take_algorithm(struct mrcc_call *call, struct mrcnl_cc *cc, const char *name)
{
	for (cc->algorithm = 0; mrcc_algorithms[cc->algorithm]; cc->algorithm++)
		if (name && !strcmp(name, mrcc_algorithms[cc->algorithm]))
			return 0;
	return name ? mrcc_invalid(call, "unknown congestion control algorithm") : 0;
}

/* False for what is negative, too large or no number. Only 0 becomes 0, which means "derive". */
static bool take_float(uint32_t *result, float value, uint32_t one)
{
	double scaled = (double)value * one + 0.5;

	if (!(value >= 0 && scaled <= UINT32_MAX))
		return false;
	*result = value > 0 && scaled < 1 ? 1 : (uint32_t)scaled;
	return true;
}

static int take_config(struct mrcc_call *call, struct mrcnl_cc *cc,
		       const struct mrc_ctl_cc_nscc_cfg *config)
{
	if (!config)
		return mrcc_invalid(call, "NSCC's cc_config is NULL");
	if (!take_float(&cc->eta, config->eta, 1) || !take_float(&cc->fi, config->fi, 1) ||
	    !take_float(&cc->fi_scale, config->fi_scale, MRCNL_RATIO_ONE) ||
	    !take_float(&cc->gamma, config->gamma, MRCNL_RATIO_ONE) ||
	    !take_float(&cc->max_md_jump, config->max_md_jump, MRCNL_RATIO_ONE))
		return mrcc_invalid(call, "one of NSCC's floats is out of range");

	cc->disable_qa = !!config->disable_qa;
	cc->adjust_bytes = config->adjust_bytes_threshold;
	cc->adjust_period = config->adjust_period_threshold;
	cc->base_rtt = config->base_rtt;
	cc->max_cwnd = config->max_cwnd;
	cc->qa_gate = config->qa_gate;
	cc->qa_threshold = config->qa_threshold;
	cc->target_delay = config->target_delay;
	return 0;
}

static int modify_cc(struct mrcc_call *call, uint64_t id,
		     const struct mrc_ctl_cc_profile_attr *attr, int mask)
{
	struct mrcnl_cc cc;
	int from, to, err = 0;

	from = load_cc(call, id, &cc);
	to = mrcc_state_after(call, id, from, mask, attr->profile_state, attr->cur_profile_state);
	if (to < 0)
		return to;
	if (to == MRC_CTL_PROFILE_INIT)
		return from == to ? 0 : mrcnl_del_cc(call->nl, call->dev, id);

	if (mask & MRC_CTL_CC_PROFILE_ALGORITHM)
		err = take_algorithm(call, &cc, attr->algorithm);
	else if (from == MRC_CTL_PROFILE_INIT)
		err = mrcc_invalid(call, "a new CC profile needs an algorithm");
	if (!err && (mask & MRC_CTL_CC_PROFILE_CONFIG) && cc.algorithm == MRC_CC_KIND_NSCC)
		err = take_config(call, &cc, attr->cc_config);
	if (err)
		return err;

	cc.state = mrcc_kernel_state(to);
	return mrcc_set_result(mrcnl_set_cc(call->nl, call->dev, &cc, MRCNL_ALL), to);
}

int mrc_ctl_modify_cc_profile(struct mrc_context *context, uint64_t id,
			      struct mrc_ctl_cc_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? modify_cc(&call, id, attr, mask) : err);
}

static void fill_config(struct mrc_ctl_cc_nscc_cfg *config, const struct mrcnl_cc *cc)
{
	config->disable_qa = cc->disable_qa;
	config->adjust_bytes_threshold = cc->adjust_bytes;
	config->adjust_period_threshold = cc->adjust_period;
	config->base_rtt = cc->base_rtt;
	config->eta = (float)cc->eta;
	config->fi = (float)cc->fi;
	config->fi_scale = (float)cc->fi_scale / MRCNL_RATIO_ONE;
	config->gamma = (float)cc->gamma / MRCNL_RATIO_ONE;
	config->max_md_jump = (float)cc->max_md_jump / MRCNL_RATIO_ONE;
	config->max_cwnd = cc->max_cwnd;
	config->qa_gate = cc->qa_gate;
	config->qa_threshold = cc->qa_threshold;
	config->target_delay = cc->target_delay;
}

/* Returns the context's copy, or NULL. */
static const void *keep_config(struct mrc_context *context, const struct mrcnl_cc *cc)
{
	struct mrc_ctl_cc_nscc_cfg *config;

	pthread_mutex_lock(&context->lock);
	if (!context->cc_config)
		context->cc_config = calloc(1, sizeof(*config));
	config = context->cc_config;
	if (config)
		fill_config(config, cc);
	pthread_mutex_unlock(&context->lock);
	return config;
}

static int query_cc(struct mrcc_call *call, struct mrc_context *context, uint64_t id,
		    struct mrc_ctl_cc_profile_attr *attr, int mask)
{
	struct mrcnl_cc cc;
	int state = mrcc_state_report(call, load_cc(call, id, &cc), mask, &attr->profile_state,
				      &attr->cur_profile_state, attr->vendor_cfg);

	if (state < 0)
		return state;
	if (cc.algorithm >= COUNT_OF(mrcc_algorithms))
		return mrcc_refuse(call, -EIO,
				   "the profile's algorithm is newer than this library");
	if (mask & MRC_CTL_CC_PROFILE_ALGORITHM)
		attr->algorithm = mrcc_algorithms[cc.algorithm];
	if (!(mask & MRC_CTL_CC_PROFILE_CONFIG))
		return 0;

	attr->cc_config = NULL;
	if (cc.algorithm != MRC_CC_KIND_NSCC)
		return 0;
	attr->cc_config = keep_config(context, &cc);
	return attr->cc_config ? 0 : mrcc_refuse(call, -ENOMEM, "out of memory");
}

int mrc_ctl_query_cc_profile(struct mrc_context *context, uint64_t id,
			     struct mrc_ctl_cc_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? query_cc(&call, context, id, attr, mask) : err);
}
