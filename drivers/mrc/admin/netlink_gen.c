// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	drivers/mrc/admin/mrc.yaml */
/* YNL-GEN kernel source */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <linux/mrc_netlink.h>

/* Integer value ranges */
static const struct netlink_range_validation mrc_a_dev_udp_port_range = {
	.min	= 1ULL,
	.max	= 65535ULL,
};

/* Common nested types */
const struct nla_policy mrc_ev_nl_policy[MRC_A_EV_PROVISIONAL + 1] = {
	[MRC_A_EV_PLANE] = NLA_POLICY_MAX(NLA_U32, 16),
	[MRC_A_EV_VALUE] = { .type = NLA_BINARY, },
	[MRC_A_EV_DENIED] = { .type = NLA_FLAG, },
	[MRC_A_EV_PROVISIONAL] = { .type = NLA_FLAG, },
};

const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_MAX_VAL + 1] = {
	[MRC_A_FIELD_WIDTH] = NLA_POLICY_MAX(NLA_U32, 32),
	[MRC_A_FIELD_INIT] = { .type = NLA_U32, },
	[MRC_A_FIELD_MASK] = { .type = NLA_U32, },
	[MRC_A_FIELD_MIN_VAL] = { .type = NLA_U32, },
	[MRC_A_FIELD_MAX_VAL] = { .type = NLA_U32, },
};

const struct nla_policy mrc_fields_nl_policy[MRC_A_FIELDS_FIELD + 1] = {
	[MRC_A_FIELDS_FIELD] = NLA_POLICY_NESTED(mrc_field_nl_policy),
};

const struct nla_policy mrc_patch_nl_policy[MRC_A_PATCH_ADD + 1] = {
	[MRC_A_PATCH_FROM] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_PATCH_SHIFT] = NLA_POLICY_MAX(NLA_U32, 127),
	[MRC_A_PATCH_WIDTH] = NLA_POLICY_MAX(NLA_U32, 32),
	[MRC_A_PATCH_OFFSET] = NLA_POLICY_MAX(NLA_U32, 255),
	[MRC_A_PATCH_ADD] = { .type = NLA_S32, },
};

const struct nla_policy mrc_patches_nl_policy[MRC_A_PATCHES_PATCH + 1] = {
	[MRC_A_PATCHES_PATCH] = NLA_POLICY_NESTED(mrc_patch_nl_policy),
};

/* MRC_CMD_DEV_GET - do */
static const struct nla_policy mrc_dev_get_do_nl_policy[MRC_A_DEV_NAME + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_DEV_GET - dump */
static const struct nla_policy mrc_dev_get_dump_nl_policy[MRC_A_DEV_NAME + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_DEV_SET - do */
static const struct nla_policy mrc_dev_set_nl_policy[MRC_A_DEV_MAX_WIMM + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_dev_udp_port_range),
	[MRC_A_DEV_DSCP_NO_TRIM] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMABLE] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_RETRANSMIT] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMED] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMED_LASTHOP] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_CONTROL] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_PORT_HIGH] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_DEV_SENDER_FIRST] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_DEV_BITMAP_MSB_FIRST] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_DEV_MSN_FROM_ZERO] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_DEV_CHECK_CONTROL_PKEY] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_DEV_MAX_WIMM] = NLA_POLICY_RANGE(NLA_U32, 1, 1024),
};

/* MRC_CMD_PLANE_GET - do */
static const struct nla_policy mrc_plane_get_do_nl_policy[MRC_A_PLANE_NUMBER + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NUMBER] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
};

/* MRC_CMD_PLANE_GET - dump */
static const struct nla_policy mrc_plane_get_dump_nl_policy[MRC_A_PLANE_DEV + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PLANE_ADD - do */
static const struct nla_policy mrc_plane_add_nl_policy[MRC_A_PLANE_WAIT + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NUMBER] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
	[MRC_A_PLANE_NETDEV] = { .type = NLA_NUL_STRING, .len = 127, },
	[MRC_A_PLANE_WAIT] = { .type = NLA_FLAG, },
};

/* MRC_CMD_PLANE_DEL - do */
static const struct nla_policy mrc_plane_del_nl_policy[MRC_A_PLANE_NUMBER + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NUMBER] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
};

/* MRC_CMD_STATS_GET - do */
static const struct nla_policy mrc_stats_get_do_nl_policy[MRC_A_STATS_DEV + 1] = {
	[MRC_A_STATS_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_STATS_GET - dump */
static const struct nla_policy mrc_stats_get_dump_nl_policy[MRC_A_STATS_DEV + 1] = {
	[MRC_A_STATS_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PLANE_SET - do */
static const struct nla_policy mrc_plane_set_nl_policy[MRC_A_PLANE_PROVISIONAL + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NUMBER] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
	[MRC_A_PLANE_DENIED] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_PLANE_PROVISIONAL] = NLA_POLICY_MAX(NLA_U32, 1),
};

/* MRC_CMD_FORMAT_GET - do */
static const struct nla_policy mrc_format_get_do_nl_policy[MRC_A_FORMAT_ID + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_FORMAT_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_FORMAT_GET - dump */
static const struct nla_policy mrc_format_get_dump_nl_policy[MRC_A_FORMAT_DEV + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_FORMAT_SET - do */
static const struct nla_policy mrc_format_set_nl_policy[MRC_A_FORMAT_SLOTS + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_FORMAT_ID] = { .type = NLA_UINT, },
	[MRC_A_FORMAT_STATE] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_FORMAT_MODE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_FORMAT_SLOTS] = { .type = NLA_BINARY, },
};

/* MRC_CMD_FORMAT_DEL - do */
static const struct nla_policy mrc_format_del_nl_policy[MRC_A_FORMAT_ID + 1] = {
	[MRC_A_FORMAT_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_FORMAT_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_PROFILE_GET - do */
static const struct nla_policy mrc_profile_get_do_nl_policy[MRC_A_PROFILE_ID + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROFILE_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_PROFILE_GET - dump */
static const struct nla_policy mrc_profile_get_dump_nl_policy[MRC_A_PROFILE_DEV + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PROFILE_SET - do */
static const struct nla_policy mrc_profile_set_nl_policy[MRC_A_PROFILE_EV + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROFILE_ID] = { .type = NLA_UINT, },
	[MRC_A_PROFILE_STATE] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_PROFILE_MODE] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_PROFILE_FORMAT] = { .type = NLA_UINT, },
	[MRC_A_PROFILE_COUNT] = { .type = NLA_U32, },
	[MRC_A_PROFILE_MIN_ACTIVE] = { .type = NLA_U32, },
	[MRC_A_PROFILE_SEED] = { .type = NLA_UINT, },
	[MRC_A_PROFILE_EVENTS] = NLA_POLICY_MASK(NLA_U32, 0x3),
	[MRC_A_PROFILE_FIELDS] = NLA_POLICY_NESTED(mrc_fields_nl_policy),
	[MRC_A_PROFILE_EV] = NLA_POLICY_NESTED(mrc_ev_nl_policy),
};

/* MRC_CMD_PROFILE_DEL - do */
static const struct nla_policy mrc_profile_del_nl_policy[MRC_A_PROFILE_ID + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROFILE_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_EV_GET - dump */
static const struct nla_policy mrc_ev_get_nl_policy[MRC_A_EV_INFO_PROFILE + 1] = {
	[MRC_A_EV_INFO_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_EV_INFO_PROFILE] = { .type = NLA_UINT, },
};

/* MRC_CMD_EV_SET - do */
static const struct nla_policy mrc_ev_set_nl_policy[MRC_A_PROFILE_EV + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROFILE_ID] = { .type = NLA_UINT, },
	[MRC_A_PROFILE_EV] = NLA_POLICY_NESTED(mrc_ev_nl_policy),
};

/* MRC_CMD_EV_REPLACE - do */
static const struct nla_policy mrc_ev_replace_nl_policy[MRC_A_PROFILE_ALL_COPIES + 1] = {
	[MRC_A_PROFILE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROFILE_ID] = { .type = NLA_UINT, },
	[MRC_A_PROFILE_EV] = NLA_POLICY_NESTED(mrc_ev_nl_policy),
	[MRC_A_PROFILE_NEW_EV] = NLA_POLICY_NESTED(mrc_ev_nl_policy),
	[MRC_A_PROFILE_ALL_COPIES] = { .type = NLA_FLAG, },
};

/* MRC_CMD_CC_GET - do */
static const struct nla_policy mrc_cc_get_do_nl_policy[MRC_A_CC_ID + 1] = {
	[MRC_A_CC_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_CC_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_CC_GET - dump */
static const struct nla_policy mrc_cc_get_dump_nl_policy[MRC_A_CC_DEV + 1] = {
	[MRC_A_CC_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_CC_SET - do */
static const struct nla_policy mrc_cc_set_nl_policy[MRC_A_CC_DISABLE_QA + 1] = {
	[MRC_A_CC_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_CC_ID] = { .type = NLA_UINT, },
	[MRC_A_CC_STATE] = NLA_POLICY_MAX(NLA_U32, 1),
	[MRC_A_CC_ALGORITHM] = NLA_POLICY_MAX(NLA_U32, 2),
	[MRC_A_CC_BASE_RTT] = { .type = NLA_UINT, },
	[MRC_A_CC_MAX_CWND] = { .type = NLA_U32, },
	[MRC_A_CC_TARGET_DELAY] = { .type = NLA_UINT, },
	[MRC_A_CC_QA_THRESHOLD] = { .type = NLA_UINT, },
	[MRC_A_CC_ADJUST_PERIOD] = { .type = NLA_UINT, },
	[MRC_A_CC_ADJUST_BYTES] = { .type = NLA_U32, },
	[MRC_A_CC_FI] = { .type = NLA_U32, },
	[MRC_A_CC_ETA] = { .type = NLA_U32, },
	[MRC_A_CC_FI_SCALE] = { .type = NLA_U32, },
	[MRC_A_CC_GAMMA] = { .type = NLA_U32, },
	[MRC_A_CC_MAX_MD_JUMP] = { .type = NLA_U32, },
	[MRC_A_CC_QA_GATE] = NLA_POLICY_MAX(NLA_U32, 31),
	[MRC_A_CC_DISABLE_QA] = NLA_POLICY_MAX(NLA_U32, 1),
};

/* MRC_CMD_CC_DEL - do */
static const struct nla_policy mrc_cc_del_nl_policy[MRC_A_CC_ID + 1] = {
	[MRC_A_CC_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_CC_ID] = { .type = NLA_UINT, },
};

/* MRC_CMD_ROUTE_GET - do */
static const struct nla_policy mrc_route_get_do_nl_policy[MRC_A_ROUTE_PEER + 1] = {
	[MRC_A_ROUTE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_ROUTE_PEER] = NLA_POLICY_EXACT_LEN(16),
};

/* MRC_CMD_ROUTE_GET - dump */
static const struct nla_policy mrc_route_get_dump_nl_policy[MRC_A_ROUTE_DEV + 1] = {
	[MRC_A_ROUTE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_ROUTE_SET - do */
static const struct nla_policy mrc_route_set_nl_policy[MRC_A_ROUTE_SOURCE + 1] = {
	[MRC_A_ROUTE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_ROUTE_PREFIX] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_ROUTE_PREFIX_LENGTH] = NLA_POLICY_MAX(NLA_U32, 128),
	[MRC_A_ROUTE_PROFILE] = { .type = NLA_UINT, },
	[MRC_A_ROUTE_CC] = { .type = NLA_UINT, },
	[MRC_A_ROUTE_TEMPLATE] = { .type = NLA_BINARY, },
	[MRC_A_ROUTE_PATCHES] = NLA_POLICY_NESTED(mrc_patches_nl_policy),
	[MRC_A_ROUTE_SOURCE] = NLA_POLICY_EXACT_LEN(16),
};

/* MRC_CMD_ROUTE_DEL - do */
static const struct nla_policy mrc_route_del_nl_policy[MRC_A_ROUTE_PREFIX_LENGTH + 1] = {
	[MRC_A_ROUTE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_ROUTE_PREFIX] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_ROUTE_PREFIX_LENGTH] = NLA_POLICY_MAX(NLA_U32, 128),
};

/* MRC_CMD_PATH_GET - do */
static const struct nla_policy mrc_path_get_nl_policy[MRC_A_PROBE_ENTROPY + 1] = {
	[MRC_A_PROBE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROBE_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_PLANE] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
	[MRC_A_PROBE_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_PROBE_SOURCE] = NLA_POLICY_EXACT_LEN(16),
};

/* MRC_CMD_QP_GET - do */
static const struct nla_policy mrc_qp_get_do_nl_policy[MRC_A_QP_QPN + 1] = {
	[MRC_A_QP_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_QP_QPN] = { .type = NLA_U32, },
};

/* MRC_CMD_QP_GET - dump */
static const struct nla_policy mrc_qp_get_dump_nl_policy[MRC_A_QP_DEV + 1] = {
	[MRC_A_QP_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_QP_EV_GET - dump */
static const struct nla_policy mrc_qp_ev_get_nl_policy[MRC_A_QP_EV_QPN + 1] = {
	[MRC_A_QP_EV_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_QP_EV_QPN] = { .type = NLA_U32, },
};

/* MRC_CMD_PROBE - do */
static const struct nla_policy mrc_probe_nl_policy[MRC_A_PROBE_ANSWER_BY_ARRIVAL + 1] = {
	[MRC_A_PROBE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PROBE_COOKIE] = { .type = NLA_UINT, },
	[MRC_A_PROBE_SOURCE] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PROBE_PLANE] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
	[MRC_A_PROBE_ENTROPY] = { .type = NLA_U32, },
	[MRC_A_PROBE_DSCP] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_PROBE_PATH] = { .type = NLA_BINARY, },
	[MRC_A_PROBE_PORT_STATUS] = { .type = NLA_U32, },
	[MRC_A_PROBE_SIZE] = NLA_POLICY_MAX(NLA_U32, 4352),
	[MRC_A_PROBE_ANSWER_PLANE] = NLA_POLICY_MAX(NLA_U32, 16),
	[MRC_A_PROBE_ANSWER_BY_ARRIVAL] = { .type = NLA_FLAG, },
};

/* MRC_CMD_PATH_MTU_GET - dump */
static const struct nla_policy mrc_path_mtu_get_nl_policy[MRC_A_PATH_MTU_DEV + 1] = {
	[MRC_A_PATH_MTU_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PEER_GET - dump */
static const struct nla_policy mrc_peer_get_nl_policy[MRC_A_PEER_DEV + 1] = {
	[MRC_A_PEER_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PEER_GREET - do */
static const struct nla_policy mrc_peer_greet_nl_policy[MRC_A_PEER_ALWAYS + 1] = {
	[MRC_A_PEER_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PEER_SOURCE] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PEER_PEER] = NLA_POLICY_EXACT_LEN(16),
	[MRC_A_PEER_ALWAYS] = NLA_POLICY_MAX(NLA_U32, 1),
};

/* MRC_CMD_PLANE_TALLY_GET - dump */
static const struct nla_policy mrc_plane_tally_get_nl_policy[MRC_A_TALLY_DEV + 1] = {
	[MRC_A_TALLY_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_PEER_TALLY_GET - dump */
static const struct nla_policy mrc_peer_tally_get_nl_policy[MRC_A_TALLY_DEV + 1] = {
	[MRC_A_TALLY_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_NETDEV_CHECK - do */
static const struct nla_policy mrc_netdev_check_nl_policy[MRC_A_PLANE_NETDEV + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NETDEV] = { .type = NLA_NUL_STRING, .len = 127, },
};

/* Ops table for mrc */
static const struct genl_split_ops mrc_nl_ops[] = {
	{
		.cmd		= MRC_CMD_DEV_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_dev_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_dev_get_do_nl_policy,
		.maxattr	= MRC_A_DEV_NAME,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_DEV_GET,
		.dumpit		= mrc_nl_dev_get_dumpit,
		.policy		= mrc_dev_get_dump_nl_policy,
		.maxattr	= MRC_A_DEV_NAME,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_DEV_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_dev_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_dev_set_nl_policy,
		.maxattr	= MRC_A_DEV_MAX_WIMM,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_plane_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_plane_get_do_nl_policy,
		.maxattr	= MRC_A_PLANE_NUMBER,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_GET,
		.dumpit		= mrc_nl_plane_get_dumpit,
		.policy		= mrc_plane_get_dump_nl_policy,
		.maxattr	= MRC_A_PLANE_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PLANE_ADD,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_plane_add_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_plane_add_nl_policy,
		.maxattr	= MRC_A_PLANE_WAIT,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_DEL,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_plane_del_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_plane_del_nl_policy,
		.maxattr	= MRC_A_PLANE_NUMBER,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_STATS_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_stats_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_stats_get_do_nl_policy,
		.maxattr	= MRC_A_STATS_DEV,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_STATS_GET,
		.start		= mrc_nl_stats_get_start,
		.dumpit		= mrc_nl_stats_get_dumpit,
		.policy		= mrc_stats_get_dump_nl_policy,
		.maxattr	= MRC_A_STATS_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PLANE_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_plane_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_plane_set_nl_policy,
		.maxattr	= MRC_A_PLANE_PROVISIONAL,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_FORMAT_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_format_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_format_get_do_nl_policy,
		.maxattr	= MRC_A_FORMAT_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_FORMAT_GET,
		.dumpit		= mrc_nl_format_get_dumpit,
		.policy		= mrc_format_get_dump_nl_policy,
		.maxattr	= MRC_A_FORMAT_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_FORMAT_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_format_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_format_set_nl_policy,
		.maxattr	= MRC_A_FORMAT_SLOTS,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_FORMAT_DEL,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_format_del_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_format_del_nl_policy,
		.maxattr	= MRC_A_FORMAT_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PROFILE_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_profile_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_profile_get_do_nl_policy,
		.maxattr	= MRC_A_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PROFILE_GET,
		.dumpit		= mrc_nl_profile_get_dumpit,
		.policy		= mrc_profile_get_dump_nl_policy,
		.maxattr	= MRC_A_PROFILE_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PROFILE_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_profile_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_profile_set_nl_policy,
		.maxattr	= MRC_A_PROFILE_EV,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PROFILE_DEL,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_profile_del_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_profile_del_nl_policy,
		.maxattr	= MRC_A_PROFILE_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_GET,
		.start		= mrc_nl_ev_get_start,
		.dumpit		= mrc_nl_ev_get_dumpit,
		.done		= mrc_nl_ev_get_done,
		.policy		= mrc_ev_get_nl_policy,
		.maxattr	= MRC_A_EV_INFO_PROFILE,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_EV_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_ev_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_ev_set_nl_policy,
		.maxattr	= MRC_A_PROFILE_EV,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_EV_REPLACE,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_ev_replace_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_ev_replace_nl_policy,
		.maxattr	= MRC_A_PROFILE_ALL_COPIES,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_cc_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_cc_get_do_nl_policy,
		.maxattr	= MRC_A_CC_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_GET,
		.dumpit		= mrc_nl_cc_get_dumpit,
		.policy		= mrc_cc_get_dump_nl_policy,
		.maxattr	= MRC_A_CC_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_CC_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_cc_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_cc_set_nl_policy,
		.maxattr	= MRC_A_CC_DISABLE_QA,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_CC_DEL,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_cc_del_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_cc_del_nl_policy,
		.maxattr	= MRC_A_CC_ID,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_route_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_route_get_do_nl_policy,
		.maxattr	= MRC_A_ROUTE_PEER,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_GET,
		.dumpit		= mrc_nl_route_get_dumpit,
		.policy		= mrc_route_get_dump_nl_policy,
		.maxattr	= MRC_A_ROUTE_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_ROUTE_SET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_route_set_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_route_set_nl_policy,
		.maxattr	= MRC_A_ROUTE_SOURCE,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_ROUTE_DEL,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_route_del_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_route_del_nl_policy,
		.maxattr	= MRC_A_ROUTE_PREFIX_LENGTH,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PATH_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_path_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_path_get_nl_policy,
		.maxattr	= MRC_A_PROBE_ENTROPY,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_QP_GET,
		.pre_doit	= mrc_nl_pre_read,
		.doit		= mrc_nl_qp_get_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_qp_get_do_nl_policy,
		.maxattr	= MRC_A_QP_QPN,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_QP_GET,
		.dumpit		= mrc_nl_qp_get_dumpit,
		.policy		= mrc_qp_get_dump_nl_policy,
		.maxattr	= MRC_A_QP_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_QP_EV_GET,
		.dumpit		= mrc_nl_qp_ev_get_dumpit,
		.policy		= mrc_qp_ev_get_nl_policy,
		.maxattr	= MRC_A_QP_EV_QPN,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PROBE,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_probe_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_probe_nl_policy,
		.maxattr	= MRC_A_PROBE_ANSWER_BY_ARRIVAL,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PATH_MTU_GET,
		.dumpit		= mrc_nl_path_mtu_get_dumpit,
		.policy		= mrc_path_mtu_get_nl_policy,
		.maxattr	= MRC_A_PATH_MTU_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PEER_GET,
		.dumpit		= mrc_nl_peer_get_dumpit,
		.policy		= mrc_peer_get_nl_policy,
		.maxattr	= MRC_A_PEER_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PEER_GREET,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_peer_greet_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_peer_greet_nl_policy,
		.maxattr	= MRC_A_PEER_ALWAYS,
		.flags		= GENL_CMD_CAP_DO,
	},
	{
		.cmd		= MRC_CMD_PLANE_TALLY_GET,
		.dumpit		= mrc_nl_plane_tally_get_dumpit,
		.policy		= mrc_plane_tally_get_nl_policy,
		.maxattr	= MRC_A_TALLY_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_PEER_TALLY_GET,
		.dumpit		= mrc_nl_peer_tally_get_dumpit,
		.policy		= mrc_peer_tally_get_nl_policy,
		.maxattr	= MRC_A_TALLY_DEV,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= MRC_CMD_NETDEV_CHECK,
		.pre_doit	= mrc_nl_pre_change,
		.doit		= mrc_nl_netdev_check_doit,
		.post_doit	= mrc_nl_post,
		.policy		= mrc_netdev_check_nl_policy,
		.maxattr	= MRC_A_PLANE_NETDEV,
		.flags		= GENL_CMD_CAP_DO,
	},
};

static const struct genl_multicast_group mrc_nl_mcgrps[] = {
	[MRC_NLGRP_EVENTS] = { "events", },
	[MRC_NLGRP_PROBES] = { "probes", },
};

struct genl_family mrc_nl_family __ro_after_init = {
	.name		= MRC_FAMILY_NAME,
	.version	= MRC_FAMILY_VERSION,
	.netnsok	= true,
	.parallel_ops	= true,
	.module		= THIS_MODULE,
	.split_ops	= mrc_nl_ops,
	.n_split_ops	= ARRAY_SIZE(mrc_nl_ops),
	.mcgrps		= mrc_nl_mcgrps,
	.n_mcgrps	= ARRAY_SIZE(mrc_nl_mcgrps),
};
