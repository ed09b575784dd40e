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
	u32 index;
	u32 id;
};

static struct mrc_nic *find_nic(const struct genl_info *info, struct netlink_ext_ack *extack)
{
	const struct nlattr *name = info->attrs[MRC_NL_ATTR_DEV];
	struct mrc_nic *nic = mrc_nic_find(genl_info_net(info), nla_data(name));

	if (!nic)
		NL_SET_ERR_MSG_ATTR(extack, name, "no such MRC device");
	return nic;
}

static int lock_nic(struct genl_info *info)
{
	if (GENL_REQ_ATTR_CHECK(info, MRC_NL_ATTR_DEV)) {
		GENL_SET_ERR_MSG(info, "the request names no device");
		return -EINVAL;
	}

	rtnl_lock();
	info->user_ptr[0] = find_nic(info, info->extack);
	if (!mrc_nl_nic(info)) {
		rtnl_unlock();
		return -ENODEV;
	}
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

	net = dev_net(mrc_nic_netdev(mrc_nl_nic(info)));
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

static int put_name(struct sk_buff *skb, const struct mrc_nic *nic)
{
	char name[IB_DEVICE_NAME_MAX];

	/* A rename does not take the RTNL, so the length could change under nla_put_string(). */
	strscpy(name, mrc_nic_name(nic), sizeof(name));
	return nla_put_string(skb, MRC_NL_ATTR_DEV, name);
}

static int put_message(struct sk_buff *skb, const struct genl_info *info, int flags,
		       const struct mrc_nl_object *object, const struct mrc_nic *nic, u32 id)
{
	void *header = genlmsg_put(skb, info->snd_portid, info->snd_seq, &mrc_nl_family, flags,
				   info->genlhdr->cmd);
	int err;

	if (!header)
		return -EMSGSIZE;

	err = put_name(skb, nic) ?: object->fill(skb, nic, id);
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

int mrc_nl_reply(struct genl_info *info, const struct mrc_nl_object *object, u32 id)
{
	struct sk_buff *skb = genlmsg_new(mrc_nl_message_size(object), GFP_KERNEL);
	int err;

	if (!skb)
		return -ENOMEM;

	err = put_message(skb, info, 0, object, mrc_nl_nic(info), id);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	return genlmsg_reply(skb, info);
}

static int dump_nic(struct sk_buff *skb, struct netlink_callback *cb,
		    const struct mrc_nl_object *object, const struct mrc_nic *nic)
{
	struct dump_cursor *cursor = (struct dump_cursor *)cb->ctx;
	int err;

	NL_ASSERT_DUMP_CTX_FITS(struct dump_cursor);

	if (cursor->index != mrc_nic_index(nic))
		*cursor = (struct dump_cursor){ .index = mrc_nic_index(nic) };

	for (; cursor->id <= object->last_id; cursor->id++) {
		err = put_message(skb, genl_info_dump(cb), NLM_F_MULTI, object, nic, cursor->id);
		if (err && err != -ENOENT)
			return err;
	}
	return 0;
}

static int dump_all(struct sk_buff *skb, struct netlink_callback *cb,
		    const struct mrc_nl_object *object)
{
	const struct dump_cursor *cursor = (struct dump_cursor *)cb->ctx;
	const struct net *net = genl_info_net(genl_info_dump(cb));
	const struct mrc_nic *nic;
	int err;

	for (nic = mrc_nic_from_index(net, cursor->index); nic;
	     nic = mrc_nic_from_index(net, cursor->index + 1)) {
		err = dump_nic(skb, cb, object, nic);
		if (err)
			return err;
	}
	return 0;
}

/* On -EMSGSIZE netlink sends what there is, and calls again. */
int mrc_nl_dump(struct sk_buff *skb, struct netlink_callback *cb,
		const struct mrc_nl_object *object)
{
	const struct genl_info *info = genl_info_dump(cb);
	const struct mrc_nic *nic;
	int err;

	rtnl_lock();
	if (info->attrs[MRC_NL_ATTR_DEV]) {
		nic = find_nic(info, cb->extack);
		err = nic ? dump_nic(skb, cb, object, nic) : -ENODEV;
	} else {
		err = dump_all(skb, cb, object);
	}
	rtnl_unlock();
	return err;
}

int __init mrc_admin_init(void)
{
	return genl_register_family(&mrc_nl_family);
}

void mrc_admin_exit(void)
{
	genl_unregister_family(&mrc_nl_family);
}
