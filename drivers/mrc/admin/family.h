/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the handlers of all objects share. They all run under the RTNL. */
#ifndef MRC_ADMIN_FAMILY_H
#define MRC_ADMIN_FAMILY_H

#include "../nic/control.h"
#include "netlink_gen.h"

/* The attribute that names the device, in every attribute set. */
#define MRC_NL_ATTR_DEV 1

/**
 * struct mrc_nl_object - a kind of thing that a device has, with a message for each
 * @last_id: their ids run from 0 to this, with gaps
 * @size: returns the most that @fill adds; NULL if a default message has room
 * @fill: adds the attributes of one; -ENOENT if there is none with this id
 */
struct mrc_nl_object {
	u32 last_id;
	size_t (*size)(void);
	int (*fill)(struct sk_buff *skb, const struct mrc_nic *nic, u32 id);
};

/* The device that a request other than a dump names. */
static inline struct mrc_nic *mrc_nl_nic(const struct genl_info *info)
{
	return info->user_ptr[0];
}

size_t mrc_nl_message_size(const struct mrc_nl_object *object);
int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_object *object, u32 id);
int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb,
		const struct mrc_nl_object *object);

#endif /* MRC_ADMIN_FAMILY_H */
