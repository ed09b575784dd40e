// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CC profiles. */

#include "family.h"

MRC_NL_SAME(MRC_CC_KIND_ADAPTIVE, MRC_CC_ADAPTIVE);
MRC_NL_SAME(MRC_CC_KIND_NSCC, MRC_CC_NSCC);
MRC_NL_SAME(MRC_CC_KIND_NONE, MRC_CC_NONE);

static int fill_params(struct sk_buff *skb, const struct mrc_nscc_params *params)
{
	if (nla_put_uint(skb, MRC_A_CC_BASE_RTT, params->base_rtt) ||
	    nla_put_uint(skb, MRC_A_CC_TARGET_DELAY, params->target_delay) ||
	    nla_put_uint(skb, MRC_A_CC_QA_THRESHOLD, params->qa_threshold) ||
	    nla_put_uint(skb, MRC_A_CC_ADJUST_PERIOD, params->adjust_period) ||
	    nla_put_u32(skb, MRC_A_CC_MAX_CWND, params->max_cwnd) ||
	    nla_put_u32(skb, MRC_A_CC_ADJUST_BYTES, params->adjust_bytes) ||
	    nla_put_u32(skb, MRC_A_CC_FI, params->fi) ||
	    nla_put_u32(skb, MRC_A_CC_ETA, params->eta) ||
	    nla_put_u32(skb, MRC_A_CC_FI_SCALE, params->fi_scale) ||
	    nla_put_u32(skb, MRC_A_CC_GAMMA, params->gamma) ||
	    nla_put_u32(skb, MRC_A_CC_MAX_MD_JUMP, params->max_md_jump) ||
	    nla_put_u32(skb, MRC_A_CC_QA_GATE, params->qa_gate) ||
	    nla_put_u32(skb, MRC_A_CC_DISABLE_QA, params->disable_qa))
		return -EMSGSIZE;
	return 0;
}

static int fill_cc(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic, u64 *key)
{
	struct mrc_cc_attr cc;

	if (!mrc_nic_cc_from(nic, *key, &cc))
		return -ENOENT;
	*key = cc.id;

	if (nla_put_uint(skb, MRC_A_CC_ID, cc.id) || nla_put_u32(skb, MRC_A_CC_STATE, cc.online) ||
	    nla_put_u32(skb, MRC_A_CC_ALGORITHM, cc.profile.algorithm) ||
	    nla_put_u32(skb, MRC_A_CC_USERS, cc.users))
		return -EMSGSIZE;
	return fill_params(skb, &cc.profile.params);
}

static const struct mrc_nl_object cc_object = {
	.name = "CC profile",
	.fill = fill_cc,
};

int mrc_nl_cc_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &cc_object, MRC_A_CC_ID);
}

int mrc_nl_cc_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &cc_object);
}

int mrc_nl_cc_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	if (mrc_nl_missing(info, info->extack, MRC_A_CC_ID, cc_object.name))
		return -EINVAL;
	return mrc_nic_del_cc(mrc_nl_nic(info), nla_get_uint(info->attrs[MRC_A_CC_ID]),
			      info->extack);
}

static void update_params(struct mrc_nscc_params *params, struct nlattr **attrs)
{
	params->base_rtt = mrc_nl_number(attrs[MRC_A_CC_BASE_RTT], params->base_rtt);
	params->target_delay = mrc_nl_number(attrs[MRC_A_CC_TARGET_DELAY], params->target_delay);
	params->qa_threshold = mrc_nl_number(attrs[MRC_A_CC_QA_THRESHOLD], params->qa_threshold);
	params->adjust_period = mrc_nl_number(attrs[MRC_A_CC_ADJUST_PERIOD], params->adjust_period);
	params->max_cwnd = mrc_nl_number(attrs[MRC_A_CC_MAX_CWND], params->max_cwnd);
	params->adjust_bytes = mrc_nl_number(attrs[MRC_A_CC_ADJUST_BYTES], params->adjust_bytes);
	params->fi = mrc_nl_number(attrs[MRC_A_CC_FI], params->fi);
	params->eta = mrc_nl_number(attrs[MRC_A_CC_ETA], params->eta);
	params->fi_scale = mrc_nl_number(attrs[MRC_A_CC_FI_SCALE], params->fi_scale);
	params->gamma = mrc_nl_number(attrs[MRC_A_CC_GAMMA], params->gamma);
	params->max_md_jump = mrc_nl_number(attrs[MRC_A_CC_MAX_MD_JUMP], params->max_md_jump);
	params->qa_gate = mrc_nl_number(attrs[MRC_A_CC_QA_GATE], params->qa_gate);
	params->disable_qa = mrc_nl_number(attrs[MRC_A_CC_DISABLE_QA], params->disable_qa);
}

int mrc_nl_cc_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_cc_attr cc;
	u64 id;

	if (mrc_nl_missing(info, info->extack, MRC_A_CC_ID, cc_object.name))
		return -EINVAL;

	id = nla_get_uint(info->attrs[MRC_A_CC_ID]);
	if (!mrc_nic_cc_from(nic, id, &cc) || cc.id != id)
		cc = (struct mrc_cc_attr){ .id = id, .online = true };

	cc.online = mrc_nl_number(info->attrs[MRC_A_CC_STATE], cc.online);
	cc.profile.algorithm = mrc_nl_number(info->attrs[MRC_A_CC_ALGORITHM], cc.profile.algorithm);
	update_params(&cc.profile.params, info->attrs);
	return mrc_nic_set_cc(nic, &cc, info->extack);
}
