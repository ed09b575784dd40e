/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the handlers of all objects share. They all run under the RTNL. */
#ifndef MRC_ADMIN_FAMILY_H
#define MRC_ADMIN_FAMILY_H

#include "../engine/engine.h"
#include "../steer/config.h"
#include "attr.h"
#include "netlink_gen.h"
#include "objects_gen.h"

/* The attribute that names the device, in every attribute set. */
#define MRC_NL_ATTR_DEV 1

/**
 * struct mrc_nl_object - a kind of thing that a device has, with a message for each
 * @name: for refusals
 * @size: returns the most that @fill adds; NULL if a default message has room
 * @fill: adds the attributes of the first one whose key is not below *@key, and
 *	stores its key there; -ENOENT if there is none
 * @del: for a kind that is deleted by its id
 */
struct mrc_nl_object {
	const char *name;
	size_t (*size)(void);
	int (*fill)(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		    u64 *key);
	int (*del)(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack);
};

/* For enums of the family that stand for those of the NIC, value for value. */
#define MRC_NL_SAME(ours, theirs) static_assert((int)(ours) == (int)(theirs))

void mrc_nl_events_init(void);
void mrc_nl_events_exit(void);

/* @arg is a struct mrc_path_mtu. */
int mrc_nl_put_path_mtu(struct sk_buff *skb, const void *arg);

/* The device that a request other than a dump names. */
static inline struct mrc_nic *mrc_nl_nic(const struct genl_info *info)
{
	return info->user_ptr[0];
}

/* For dumps. Returns an error pointer if the request names none that it may see. */
struct mrc_nic *mrc_nl_find_nic(const struct genl_info *info, struct netlink_ext_ack *extack);

/* Older kernels take -EMSGSIZE for a failure. Every kernel calls again after a length. */
static inline int mrc_nl_dump_result(const struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

/* Starts a message about the device called @dev. Returns its header, or NULL. */
void *mrc_nl_start(struct sk_buff *skb, const struct genl_info *info, int flags, const char *dev);

size_t mrc_nl_message_size(const struct mrc_nl_object *object);
/* The message of the object with exactly this key, or an error pointer. */
struct sk_buff *mrc_nl_build(const struct genl_info *info, const struct mrc_nl_object *object,
			     struct mrc_nic *nic, u64 key);
int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_object *object, u64 key);
/* These two take the key from the attribute @type. */
int mrc_nl_delete(struct genl_info *info, const struct mrc_nl_object *object, int type);
int mrc_nl_reply_by(struct genl_info *info, const struct mrc_nl_object *object, int type);
int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb,
		const struct mrc_nl_object *object);

#endif /* MRC_ADMIN_FAMILY_H */
