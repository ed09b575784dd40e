// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

#include "family.h"

static_assert(IB_DEVICE_NAME_MAX == 64);
static_assert(MRC_EV_BYTES == 32);
static_assert(MRC_NSCC_ONE == 65536);
static_assert(MRC_MAX_PLANES == 16);
static_assert(MRC_MAX_EV_FIELDS == 16);
static_assert(MRC_MAX_PATCHES == 16);
static_assert(MRC_MAX_PROFILE_EVS == 4096);
static_assert(MRC_MAX_EVS_PER_PLANE == 1024);
static_assert(MRC_MAX_PROFILES == 256);
static_assert(MRC_MAX_ROUTES == 4096);
static_assert(MRC_MAX_PROBE_SIZE == 4352);

int mrc_nl_put_dev_settings(struct sk_buff *skb, const struct mrc_wire_settings *item)
{
	if (nla_put_u32(skb, MRC_A_DEV_UDP_PORT, item->udp_port))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_NO_TRIM, item->dscp[MRC_CLASS_NO_TRIM]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_TRIMMABLE, item->dscp[MRC_CLASS_TRIMMABLE]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_RETRANSMIT, item->dscp[MRC_CLASS_RETRANSMIT]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_TRIMMED, item->dscp[MRC_CLASS_TRIMMED]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_TRIMMED_LASTHOP, item->dscp[MRC_CLASS_TRIMMED_LASTHOP]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_DSCP_CONTROL, item->dscp[MRC_CLASS_CONTROL]))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_DEV_MAX_WIMM, item->max_wimm))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_dev_settings(struct nlattr **attrs, struct mrc_wire_settings *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_DEV_UDP_PORT])
		item->udp_port = nla_get_u32(attrs[MRC_A_DEV_UDP_PORT]);
	if (attrs[MRC_A_DEV_DSCP_NO_TRIM])
		item->dscp[MRC_CLASS_NO_TRIM] = nla_get_u32(attrs[MRC_A_DEV_DSCP_NO_TRIM]);
	if (attrs[MRC_A_DEV_DSCP_TRIMMABLE])
		item->dscp[MRC_CLASS_TRIMMABLE] = nla_get_u32(attrs[MRC_A_DEV_DSCP_TRIMMABLE]);
	if (attrs[MRC_A_DEV_DSCP_RETRANSMIT])
		item->dscp[MRC_CLASS_RETRANSMIT] = nla_get_u32(attrs[MRC_A_DEV_DSCP_RETRANSMIT]);
	if (attrs[MRC_A_DEV_DSCP_TRIMMED])
		item->dscp[MRC_CLASS_TRIMMED] = nla_get_u32(attrs[MRC_A_DEV_DSCP_TRIMMED]);
	if (attrs[MRC_A_DEV_DSCP_TRIMMED_LASTHOP])
		item->dscp[MRC_CLASS_TRIMMED_LASTHOP] = nla_get_u32(attrs[MRC_A_DEV_DSCP_TRIMMED_LASTHOP]);
	if (attrs[MRC_A_DEV_DSCP_CONTROL])
		item->dscp[MRC_CLASS_CONTROL] = nla_get_u32(attrs[MRC_A_DEV_DSCP_CONTROL]);
	if (attrs[MRC_A_DEV_MAX_WIMM])
		item->max_wimm = nla_get_u32(attrs[MRC_A_DEV_MAX_WIMM]);
	return 0;
}

void mrc_nl_set_dev_defaults(struct mrc_wire_settings *item)
{
	item->udp_port = 4791;
	item->dscp[MRC_CLASS_TRIMMABLE] = 26;
	item->dscp[MRC_CLASS_RETRANSMIT] = 27;
	item->dscp[MRC_CLASS_TRIMMED] = 49;
	item->dscp[MRC_CLASS_TRIMMED_LASTHOP] = 50;
	item->dscp[MRC_CLASS_CONTROL] = 48;
	item->max_wimm = 32;
}

int mrc_nl_put_format_settings(struct sk_buff *skb, const struct mrc_format_attr *item)
{
	if (nla_put_u32(skb, MRC_A_FORMAT_STATE, item->online))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_FORMAT_MODE, item->mode))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_format_settings(struct nlattr **attrs, struct mrc_format_attr *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_FORMAT_STATE])
		item->online = nla_get_u32(attrs[MRC_A_FORMAT_STATE]);
	if (attrs[MRC_A_FORMAT_MODE])
		item->mode = nla_get_u32(attrs[MRC_A_FORMAT_MODE]);
	return 0;
}

void mrc_nl_set_format_defaults(struct mrc_format_attr *item)
{
	item->online = MRC_PROFILE_STATE_ONLINE;
}

int mrc_nl_put_field_settings(struct sk_buff *skb, const struct mrc_ev_field *item)
{
	if (nla_put_u32(skb, MRC_A_FIELD_WIDTH, item->width))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_FIELD_INIT, item->init))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_FIELD_MASK, item->mask))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_FIELD_MIN_VAL, item->min))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_FIELD_MAX_VAL, item->max))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_field_settings(struct nlattr **attrs, struct mrc_ev_field *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_FIELD_WIDTH])
		item->width = nla_get_u32(attrs[MRC_A_FIELD_WIDTH]);
	if (attrs[MRC_A_FIELD_INIT])
		item->init = nla_get_u32(attrs[MRC_A_FIELD_INIT]);
	if (attrs[MRC_A_FIELD_MASK])
		item->mask = nla_get_u32(attrs[MRC_A_FIELD_MASK]);
	if (attrs[MRC_A_FIELD_MIN_VAL])
		item->min = nla_get_u32(attrs[MRC_A_FIELD_MIN_VAL]);
	if (attrs[MRC_A_FIELD_MAX_VAL])
		item->max = nla_get_u32(attrs[MRC_A_FIELD_MAX_VAL]);
	return 0;
}

int mrc_nl_put_profile_settings(struct sk_buff *skb, const struct mrc_ev_profile_attr *item)
{
	if (nla_put_u32(skb, MRC_A_PROFILE_STATE, item->online))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PROFILE_MODE, item->mode))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_PROFILE_FORMAT, item->format))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PROFILE_COUNT, item->count))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PROFILE_MIN_ACTIVE, item->min_active))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_PROFILE_SEED, item->seed))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PROFILE_EVENTS, item->events))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_profile_settings(struct nlattr **attrs, struct mrc_ev_profile_attr *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_PROFILE_STATE])
		item->online = nla_get_u32(attrs[MRC_A_PROFILE_STATE]);
	if (attrs[MRC_A_PROFILE_MODE])
		item->mode = nla_get_u32(attrs[MRC_A_PROFILE_MODE]);
	if (attrs[MRC_A_PROFILE_FORMAT])
		item->format = nla_get_uint(attrs[MRC_A_PROFILE_FORMAT]);
	if (attrs[MRC_A_PROFILE_COUNT])
		item->count = nla_get_u32(attrs[MRC_A_PROFILE_COUNT]);
	if (attrs[MRC_A_PROFILE_MIN_ACTIVE])
		item->min_active = nla_get_u32(attrs[MRC_A_PROFILE_MIN_ACTIVE]);
	if (attrs[MRC_A_PROFILE_SEED])
		item->seed = nla_get_uint(attrs[MRC_A_PROFILE_SEED]);
	if (attrs[MRC_A_PROFILE_EVENTS])
		item->events = nla_get_u32(attrs[MRC_A_PROFILE_EVENTS]);
	return 0;
}

void mrc_nl_set_profile_defaults(struct mrc_ev_profile_attr *item)
{
	item->online = MRC_PROFILE_STATE_ONLINE;
	item->events = MRC_EV_EVENT_MASK_GOOD | MRC_EV_EVENT_MASK_BAD;
}

int mrc_nl_put_cc_settings(struct sk_buff *skb, const struct mrc_cc_attr *item)
{
	if (nla_put_u32(skb, MRC_A_CC_STATE, item->online))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_ALGORITHM, item->profile.algorithm))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_CC_BASE_RTT, item->profile.params.base_rtt))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_MAX_CWND, item->profile.params.max_cwnd))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_CC_TARGET_DELAY, item->profile.params.target_delay))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_CC_QA_THRESHOLD, item->profile.params.qa_threshold))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_CC_ADJUST_PERIOD, item->profile.params.adjust_period))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_ADJUST_BYTES, item->profile.params.adjust_bytes))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_FI, item->profile.params.fi))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_ETA, item->profile.params.eta))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_FI_SCALE, item->profile.params.fi_scale))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_GAMMA, item->profile.params.gamma))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_MAX_MD_JUMP, item->profile.params.max_md_jump))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_QA_GATE, item->profile.params.qa_gate))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_CC_DISABLE_QA, item->profile.params.disable_qa))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_cc_settings(struct nlattr **attrs, struct mrc_cc_attr *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_CC_STATE])
		item->online = nla_get_u32(attrs[MRC_A_CC_STATE]);
	if (attrs[MRC_A_CC_ALGORITHM])
		item->profile.algorithm = nla_get_u32(attrs[MRC_A_CC_ALGORITHM]);
	if (mrc_nl_above(attrs[MRC_A_CC_BASE_RTT], 4294967295U, "base-rtt", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_BASE_RTT])
		item->profile.params.base_rtt = nla_get_uint(attrs[MRC_A_CC_BASE_RTT]);
	if (mrc_nl_above(attrs[MRC_A_CC_MAX_CWND], 1073741824U, "max-cwnd", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_MAX_CWND])
		item->profile.params.max_cwnd = nla_get_u32(attrs[MRC_A_CC_MAX_CWND]);
	if (mrc_nl_above(attrs[MRC_A_CC_TARGET_DELAY], 4294967295U, "target-delay", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_TARGET_DELAY])
		item->profile.params.target_delay = nla_get_uint(attrs[MRC_A_CC_TARGET_DELAY]);
	if (mrc_nl_above(attrs[MRC_A_CC_QA_THRESHOLD], 4294967295U, "qa-threshold", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_QA_THRESHOLD])
		item->profile.params.qa_threshold = nla_get_uint(attrs[MRC_A_CC_QA_THRESHOLD]);
	if (mrc_nl_above(attrs[MRC_A_CC_ADJUST_PERIOD], 4294967295U, "adjust-period", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_ADJUST_PERIOD])
		item->profile.params.adjust_period = nla_get_uint(attrs[MRC_A_CC_ADJUST_PERIOD]);
	if (attrs[MRC_A_CC_ADJUST_BYTES])
		item->profile.params.adjust_bytes = nla_get_u32(attrs[MRC_A_CC_ADJUST_BYTES]);
	if (mrc_nl_above(attrs[MRC_A_CC_FI], 1073741824U, "fi", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_FI])
		item->profile.params.fi = nla_get_u32(attrs[MRC_A_CC_FI]);
	if (mrc_nl_above(attrs[MRC_A_CC_ETA], 1073741824U, "eta", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_ETA])
		item->profile.params.eta = nla_get_u32(attrs[MRC_A_CC_ETA]);
	if (mrc_nl_above(attrs[MRC_A_CC_FI_SCALE], 1048576U, "fi-scale", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_FI_SCALE])
		item->profile.params.fi_scale = nla_get_u32(attrs[MRC_A_CC_FI_SCALE]);
	if (mrc_nl_above(attrs[MRC_A_CC_GAMMA], 65536U, "gamma", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_GAMMA])
		item->profile.params.gamma = nla_get_u32(attrs[MRC_A_CC_GAMMA]);
	if (mrc_nl_above(attrs[MRC_A_CC_MAX_MD_JUMP], 65536U, "max-md-jump", extack))
		return -EINVAL;
	if (attrs[MRC_A_CC_MAX_MD_JUMP])
		item->profile.params.max_md_jump = nla_get_u32(attrs[MRC_A_CC_MAX_MD_JUMP]);
	if (attrs[MRC_A_CC_QA_GATE])
		item->profile.params.qa_gate = nla_get_u32(attrs[MRC_A_CC_QA_GATE]);
	if (attrs[MRC_A_CC_DISABLE_QA])
		item->profile.params.disable_qa = nla_get_u32(attrs[MRC_A_CC_DISABLE_QA]);
	return 0;
}

void mrc_nl_set_cc_defaults(struct mrc_cc_attr *item)
{
	item->online = MRC_PROFILE_STATE_ONLINE;
}

int mrc_nl_put_patch_settings(struct sk_buff *skb, const struct mrc_patch *item)
{
	if (nla_put_u32(skb, MRC_A_PATCH_FROM, item->source))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PATCH_SHIFT, item->shift))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PATCH_WIDTH, item->width))
		return -EMSGSIZE;
	if (nla_put_u32(skb, MRC_A_PATCH_OFFSET, item->offset))
		return -EMSGSIZE;
	if (nla_put_s32(skb, MRC_A_PATCH_ADD, item->add))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_patch_settings(struct nlattr **attrs, struct mrc_patch *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_PATCH_FROM])
		item->source = nla_get_u32(attrs[MRC_A_PATCH_FROM]);
	if (attrs[MRC_A_PATCH_SHIFT])
		item->shift = nla_get_u32(attrs[MRC_A_PATCH_SHIFT]);
	if (attrs[MRC_A_PATCH_WIDTH])
		item->width = nla_get_u32(attrs[MRC_A_PATCH_WIDTH]);
	if (attrs[MRC_A_PATCH_OFFSET])
		item->offset = nla_get_u32(attrs[MRC_A_PATCH_OFFSET]);
	if (attrs[MRC_A_PATCH_ADD])
		item->add = nla_get_s32(attrs[MRC_A_PATCH_ADD]);
	return 0;
}

int mrc_nl_put_route_settings(struct sk_buff *skb, const struct mrc_route_attr *item)
{
	if (nla_put_uint(skb, MRC_A_ROUTE_PROFILE, item->ev_profile))
		return -EMSGSIZE;
	if (nla_put_uint(skb, MRC_A_ROUTE_CC, item->cc_profile))
		return -EMSGSIZE;
	if (nla_put_in6_addr(skb, MRC_A_ROUTE_SOURCE, &item->source))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_get_route_settings(struct nlattr **attrs, struct mrc_route_attr *item, struct netlink_ext_ack *extack)
{
	if (attrs[MRC_A_ROUTE_PROFILE])
		item->ev_profile = nla_get_uint(attrs[MRC_A_ROUTE_PROFILE]);
	if (attrs[MRC_A_ROUTE_CC])
		item->cc_profile = nla_get_uint(attrs[MRC_A_ROUTE_CC]);
	if (attrs[MRC_A_ROUTE_SOURCE])
		item->source = nla_get_in6_addr(attrs[MRC_A_ROUTE_SOURCE]);
	return 0;
}

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply(info, &mrc_nl_dev_object, 0);
}

int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_dev_object);
}

int mrc_nl_plane_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &mrc_nl_plane_object, MRC_A_PLANE_NUMBER);
}

int mrc_nl_plane_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_plane_object);
}

int mrc_nl_stats_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply(info, &mrc_nl_stats_object, 0);
}

int mrc_nl_stats_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_stats_object);
}

int mrc_nl_format_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &mrc_nl_format_object, MRC_A_FORMAT_ID);
}

int mrc_nl_format_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_format_object);
}

int mrc_nl_format_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_delete(info, &mrc_nl_format_object, MRC_A_FORMAT_ID);
}

int mrc_nl_profile_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &mrc_nl_profile_object, MRC_A_PROFILE_ID);
}

int mrc_nl_profile_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_profile_object);
}

int mrc_nl_profile_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_delete(info, &mrc_nl_profile_object, MRC_A_PROFILE_ID);
}

int mrc_nl_cc_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &mrc_nl_cc_object, MRC_A_CC_ID);
}

int mrc_nl_cc_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_cc_object);
}

int mrc_nl_cc_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_delete(info, &mrc_nl_cc_object, MRC_A_CC_ID);
}

int mrc_nl_route_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_route_object);
}

int mrc_nl_qp_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply_by(info, &mrc_nl_qp_object, MRC_A_QP_QPN);
}

int mrc_nl_qp_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_qp_object);
}

int mrc_nl_path_mtu_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_path_mtu_object);
}

int mrc_nl_peer_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_peer_object);
}

int mrc_nl_plane_tally_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_plane_tally_object);
}

int mrc_nl_peer_tally_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mrc_nl_dump(skb, cb, &mrc_nl_peer_tally_object);
}
