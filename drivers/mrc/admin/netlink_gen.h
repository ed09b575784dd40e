/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	drivers/mrc/admin/mrc.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_MRC_GEN_H
#define _LINUX_MRC_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <linux/mrc_netlink.h>

/* Common nested types */
extern const struct nla_policy mrc_ev_nl_policy[MRC_A_EV_PROVISIONAL + 1];
extern const struct nla_policy mrc_field_nl_policy[MRC_A_FIELD_MAX_VAL + 1];
extern const struct nla_policy mrc_fields_nl_policy[MRC_A_FIELDS_FIELD + 1];
extern const struct nla_policy mrc_patch_nl_policy[MRC_A_PATCH_ADD + 1];
extern const struct nla_policy mrc_patches_nl_policy[MRC_A_PATCHES_PATCH + 1];

int mrc_nl_pre_read(const struct genl_split_ops *ops, struct sk_buff *skb,
		    struct genl_info *info);
int mrc_nl_pre_change(const struct genl_split_ops *ops, struct sk_buff *skb,
		      struct genl_info *info);
void
mrc_nl_post(const struct genl_split_ops *ops, struct sk_buff *skb,
	    struct genl_info *info);
int mrc_nl_stats_get_start(struct netlink_callback *cb);
int mrc_nl_ev_get_start(struct netlink_callback *cb);
int mrc_nl_ev_get_done(struct netlink_callback *cb);

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_plane_add_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_plane_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_format_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_format_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_format_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_format_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_profile_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_profile_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_profile_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_profile_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_ev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_ev_replace_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_cc_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_cc_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_route_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_route_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_path_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_qp_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_qp_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_qp_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_probe_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_path_mtu_get_dumpit(struct sk_buff *skb,
			       struct netlink_callback *cb);
int mrc_nl_peer_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_peer_greet_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_tally_get_dumpit(struct sk_buff *skb,
				  struct netlink_callback *cb);
int mrc_nl_peer_tally_get_dumpit(struct sk_buff *skb,
				 struct netlink_callback *cb);
int mrc_nl_netdev_check_doit(struct sk_buff *skb, struct genl_info *info);

enum {
	MRC_NLGRP_EVENTS,
	MRC_NLGRP_PROBES,
};

extern struct genl_family mrc_nl_family;

#endif /* _LINUX_MRC_GEN_H */
