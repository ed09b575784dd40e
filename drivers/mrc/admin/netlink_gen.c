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

/* MRC_CMD_DEV_GET - do */
static const struct nla_policy mrc_dev_get_do_nl_policy[MRC_A_DEV_NAME + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_DEV_GET - dump */
static const struct nla_policy mrc_dev_get_dump_nl_policy[MRC_A_DEV_NAME + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* MRC_CMD_DEV_SET - do */
static const struct nla_policy mrc_dev_set_nl_policy[MRC_A_DEV_DSCP_CONTROL + 1] = {
	[MRC_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_DEV_UDP_PORT] = NLA_POLICY_FULL_RANGE(NLA_U32, &mrc_a_dev_udp_port_range),
	[MRC_A_DEV_DSCP_NO_TRIM] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMABLE] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_RETRANSMIT] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMED] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_TRIMMED_LASTHOP] = NLA_POLICY_MAX(NLA_U32, 63),
	[MRC_A_DEV_DSCP_CONTROL] = NLA_POLICY_MAX(NLA_U32, 63),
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
static const struct nla_policy mrc_plane_add_nl_policy[MRC_A_PLANE_NETDEV + 1] = {
	[MRC_A_PLANE_DEV] = { .type = NLA_NUL_STRING, .len = 63, },
	[MRC_A_PLANE_NUMBER] = NLA_POLICY_RANGE(NLA_U32, 1, 16),
	[MRC_A_PLANE_NETDEV] = { .type = NLA_NUL_STRING, .len = 127, },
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
		.maxattr	= MRC_A_DEV_DSCP_CONTROL,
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
		.maxattr	= MRC_A_PLANE_NETDEV,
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
};

struct genl_family mrc_nl_family __ro_after_init = {
	.name		= MRC_FAMILY_NAME,
	.version	= MRC_FAMILY_VERSION,
	.netnsok	= true,
	.parallel_ops	= true,
	.module		= THIS_MODULE,
	.split_ops	= mrc_nl_ops,
	.n_split_ops	= ARRAY_SIZE(mrc_nl_ops),
};
