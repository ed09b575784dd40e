// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the device that a request names, checks privilege, and frames replies and dumps. */

#include <linux/rtnetlink.h>

#include "admin.h"
#include "family.h"

static_assert(MRC_A_DEV_NAME == MRC_NL_ATTR_DEV);
static_assert(MRC_A_PLANE_DEV == MRC_NL_ATTR_DEV);
static_assert(MRC_A_STATS_DEV == MRC_NL_ATTR_DEV);

/* The next message of a dump. Indexes are not reused, so devices may come and go meanwhile. */
struct dump_cursor {
	u64 key;
	u32 index;
	bool finished;
};

struct mrc_nic *mrc_nl_find_nic(const struct genl_info *info, struct netlink_ext_ack *extack)
{
	const struct nlattr *name = info->attrs[MRC_NL_ATTR_DEV];
	struct mrc_nic *nic;

	if (mrc_nl_missing(info, extack, MRC_NL_ATTR_DEV, "device"))
		return ERR_PTR(-EINVAL);

	nic = mrc_nic_find(genl_info_net(info), nla_data(name));
	if (nic)
		return nic;
	NL_SET_ERR_MSG_ATTR(extack, name, "no such MRC device");
	return ERR_PTR(-ENODEV);
}

static int lock_nic(struct genl_info *info)
{
	struct mrc_nic *nic;

	rtnl_lock();
	nic = mrc_nl_find_nic(info, info->extack);
	if (IS_ERR(nic)) {
		rtnl_unlock();
		return PTR_ERR(nic);
	}
	info->user_ptr[0] = nic;
	return 0;
}

int mrc_nl_pre_read(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	return lock_nic(info);
}

/* GENL_UNS_ADMIN_PERM would ask about the sender's namespace, which anyone can make. */
int mrc_nl_pre_change(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	int err = lock_nic(info);
	struct net *net;

	if (err)
		return err;

	net = mrc_nl_nic(info)->port.net;
	if (!netlink_ns_capable(skb, net->user_ns, CAP_NET_ADMIN)) {
		rtnl_unlock();
		GENL_SET_ERR_MSG(info, "changes need CAP_NET_ADMIN over the device's namespace");
		return -EPERM;
	}
	return 0;
}

void mrc_nl_post(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	rtnl_unlock();
}

void *mrc_nl_start(struct sk_buff *skb, const struct genl_info *info, int flags, const char *dev)
{
	void *header = genlmsg_put(skb, info->snd_portid, info->snd_seq, &mrc_nl_family, flags,
				   info->genlhdr->cmd);
	char name[IB_DEVICE_NAME_MAX];

	/* A rename does not take the RTNL, so the length could change under nla_put_string(). */
	strscpy(name, dev, sizeof(name));
	if (header && nla_put_string(skb, MRC_NL_ATTR_DEV, name)) {
		genlmsg_cancel(skb, header);
		return NULL;
	}
	return header;
}

static int put_message(struct sk_buff *skb, const struct genl_info *info, int flags,
		       const struct mrc_nl_object *object, struct mrc_nic *nic, u64 *key)
{
	void *header = mrc_nl_start(skb, info, flags, nic->name);
	int err;

	if (!header)
		return -EMSGSIZE;

	err = object->fill(skb, info, nic, key);
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err;
}

size_t mrc_nl_message_size(const struct mrc_nl_object *object)
{
	if (!object->size)
		return GENLMSG_DEFAULT_SIZE;
	return nla_total_size(IB_DEVICE_NAME_MAX) + object->size();
}

struct sk_buff *mrc_nl_build(const struct genl_info *info, const struct mrc_nl_object *object,
			     struct mrc_nic *nic, u64 key)
{
	struct sk_buff *skb = genlmsg_new(mrc_nl_message_size(object), GFP_KERNEL);
	u64 found = key;
	int err;

	if (!skb)
		return ERR_PTR(-ENOMEM);

	err = put_message(skb, info, 0, object, nic, &found);
	if (!err && found == key)
		return skb;
	nlmsg_free(skb);
	return ERR_PTR(err ?: -ENOENT);
}

int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_object *object, u64 key)
{
	struct sk_buff *skb = mrc_nl_build(info, object, mrc_nl_nic(info), key);

	return IS_ERR(skb) ? PTR_ERR(skb) : genlmsg_reply(skb, info);
}

int mrc_nl_reply_by(struct genl_info *info, const struct mrc_nl_object *object, int type)
{
	u64 key;
	int err;

	if (mrc_nl_missing(info, info->extack, type, object->name))
		return -EINVAL;

	key = nla_get_uint(info->attrs[type]);
	err = mrc_nl_reply(info, object, key);
	if (err == -ENOENT)
		NL_SET_ERR_MSG_ATTR_FMT(info->extack, info->attrs[type],
					"the device has no %s %llu", object->name, key);
	return err;
}

int mrc_nl_delete(struct genl_info *info, const struct mrc_nl_object *object, int type)
{
	if (mrc_nl_missing(info, info->extack, type, object->name))
		return -EINVAL;
	return object->del(mrc_nl_nic(info), nla_get_uint(info->attrs[type]), info->extack);
}

static int dump_nic(struct sk_buff *skb, struct netlink_callback *cb,
		    const struct mrc_nl_object *object, struct mrc_nic *nic)
{
	struct dump_cursor *cursor = (struct dump_cursor *)cb->ctx;
	int err;

	NL_ASSERT_CTX_FITS(struct dump_cursor);

	if (cursor->index != nic->index)
		*cursor = (struct dump_cursor){ .index = nic->index };

	while (!cursor->finished) {
		err = put_message(skb, genl_info_dump(cb), NLM_F_MULTI, object, nic, &cursor->key);
		if (err && err != -ENOENT)
			return err;
		cursor->finished = err || cursor->key++ == U64_MAX;
	}
	return 0;
}

static int dump_all(struct sk_buff *skb, struct netlink_callback *cb,
		    const struct mrc_nl_object *object)
{
	const struct dump_cursor *cursor = (struct dump_cursor *)cb->ctx;
	const struct net *net = genl_info_net(genl_info_dump(cb));
	struct mrc_nic *nic;
	int err;

	for (nic = mrc_nic_from_index(net, cursor->index); nic;
	     nic = mrc_nic_from_index(net, cursor->index + 1)) {
		err = dump_nic(skb, cb, object, nic);
		if (err)
			return err;
	}
	return 0;
}

/* On -EMSGSIZE netlink sends what there is and calls again, so the RTNL is soon let go. */
int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb,
		const struct mrc_nl_object *object)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_nic *nic;
	int err;

	rtnl_lock();
	if (info->attrs[MRC_NL_ATTR_DEV]) {
		nic = mrc_nl_find_nic(info, cb->extack);
		err = IS_ERR(nic) ? PTR_ERR(nic) : dump_nic(skb, cb, object, nic);
	} else {
		err = dump_all(skb, cb, object);
	}
	rtnl_unlock();
	return mrc_nl_dump_result(skb, err);
}

int __init mrc_admin_init(void)
{
	mrc_nl_events_init();
	return genl_register_family(&mrc_nl_family);
}

void mrc_admin_exit(void)
{
	mrc_nl_events_exit();
	genl_unregister_family(&mrc_nl_family);
}
