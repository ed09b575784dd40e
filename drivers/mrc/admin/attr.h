/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Attributes that several objects have. Their policies have been checked already. */
#ifndef MRC_ADMIN_ATTR_H
#define MRC_ADMIN_ATTR_H

#include <net/genetlink.h>

#include "../steer/config.h"

/* If the request lacks the attribute @type, says that it names no @what. */
bool mrc_nl_missing(const struct genl_info *info, struct netlink_ext_ack *extack, int type,
		    const char *what);

/* If @attr is there and its value is more than @limit, says so of the setting @name. */
bool mrc_nl_above(const struct nlattr *attr, u64 limit, const char *name,
		  struct netlink_ext_ack *extack);

/* The value of a u32 or uint attribute, or @absent if @attr is NULL. */
static inline u64 mrc_nl_number(const struct nlattr *attr, u64 absent)
{
	return attr ? nla_get_uint(attr) : absent;
}

/* Fills the MRC_EV_BYTES at @path. Returns its length, which may be 0, or an error. */
int mrc_nl_get_path(const struct nlattr *attr, u8 *path, struct netlink_ext_ack *extack);

/*
 * The @type attributes of a request, as an array for kvfree() with its length
 * in *@count. NULL if there is none; or an error pointer.
 */
struct mrc_ev_value *mrc_nl_get_evs(struct genl_info *info, int type, u32 *count);
int mrc_nl_put_ev(struct sk_buff *skb, int type, const struct mrc_ev_value *ev);

/* Adds nothing for a request from another namespace, where it would name another netdev. */
int mrc_nl_put_ifindex(struct sk_buff *skb, int type, const struct genl_info *info,
		       const struct net_device *netdev);

#endif /* MRC_ADMIN_ATTR_H */
