/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	drivers/mrc/admin/mrc.yaml */
/* YNL-GEN kernel header */

#ifndef _LINUX_MRC_GEN_H
#define _LINUX_MRC_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <linux/mrc_netlink.h>

int mrc_nl_pre_read(const struct genl_split_ops *ops, struct sk_buff *skb,
		    struct genl_info *info);
int mrc_nl_pre_change(const struct genl_split_ops *ops, struct sk_buff *skb,
		      struct genl_info *info);
void
mrc_nl_post(const struct genl_split_ops *ops, struct sk_buff *skb,
	    struct genl_info *info);
int mrc_nl_stats_get_start(struct netlink_callback *cb);

int mrc_nl_dev_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int mrc_nl_plane_add_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_plane_del_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get_doit(struct sk_buff *skb, struct genl_info *info);
int mrc_nl_stats_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);

extern struct genl_family mrc_nl_family;

#endif /* _LINUX_MRC_GEN_H */
