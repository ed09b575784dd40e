/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Generic netlink. */
#ifndef MRC_COMPAT_GENETLINK_H
#define MRC_COMPAT_GENETLINK_H

#include "netlink.h"

#ifndef MRC_HAVE_GENL_ERROR_FORMAT
#define GENL_SET_ERR_MSG_FMT(info, ...) NL_SET_ERR_MSG_FMT((info)->extack, __VA_ARGS__)
#endif

#ifndef MRC_HAVE_GENL_INFO_DUMP
#include <net/genetlink.h>
#include <net/sock.h>

/* Answers while the room is still there. -EINTR tells netlink that this has been done. */
static inline int mrc_extack_answer(struct sk_buff *request, const struct nlmsghdr *header, int err,
				    const struct netlink_ext_ack *extack)
{
	if (err || (header->nlmsg_flags & NLM_F_ACK))
		netlink_ack(request, (struct nlmsghdr *)header, err, extack);
	return -EINTR;
}

/*
 * A dump has no genl_info, and a command may have only one operation for both its "do" and
 * its dump. So a family of the plain kind is registered, which passes requests on.
 */

#define genl_split_ops mrc_genl_split_ops

struct genl_split_ops {
	int (*pre_doit)(const struct genl_split_ops *ops, struct sk_buff *skb,
			struct genl_info *info);
	int (*doit)(struct sk_buff *skb, struct genl_info *info);
	void (*post_doit)(const struct genl_split_ops *ops, struct sk_buff *skb,
			  struct genl_info *info);
	int (*start)(struct netlink_callback *cb);
	int (*dumpit)(struct sk_buff *skb, struct netlink_callback *cb);
	int (*done)(struct netlink_callback *cb);
	const struct nla_policy *policy;
	unsigned int maxattr;
	u8 cmd;
	u8 flags;
};

struct mrc_genl_family {
	char name[GENL_NAMSIZ];
	unsigned int version;
	bool netnsok;
	bool parallel_ops;
	struct module *module;
	const struct genl_split_ops *split_ops;
	unsigned int n_split_ops;
	const struct genl_multicast_group *mcgrps;
	unsigned int n_mcgrps;
	struct genl_family registered;
};

extern struct mrc_genl_family mrc_nl_family;

static inline struct genl_split_ops const *mrc_genl_find(u8 command, u8 capability)
{
	const struct genl_split_ops *op = mrc_nl_family.split_ops;

	for (; op < mrc_nl_family.split_ops + mrc_nl_family.n_split_ops; op++)
		if (op->cmd == command && (op->flags & capability))
			return op;
	return NULL;
}

static inline int mrc_genl_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct genl_split_ops *op = mrc_genl_find(info->genlhdr->cmd, GENL_CMD_CAP_DO);
	char room[MRC_EXTACK_ROOM];
	int err;

	mrc_extack_lend(info->extack, room);
	err = op->pre_doit ? op->pre_doit(op, skb, info) : 0;
	if (!err) {
		err = op->doit(skb, info);
		if (op->post_doit)
			op->post_doit(op, skb, info);
	}
	return mrc_extack_answer(skb, info->nlhdr, err, info->extack);
}

/* What a dump lacks. Its address takes the last word of the callback's context. */
struct mrc_genl_dump {
	const struct genl_split_ops *op;
	struct genl_info info;
	char room[MRC_EXTACK_ROOM];
};

#define mrc_genl_dump_word(cb) ((cb)->args[ARRAY_SIZE((cb)->args) - 1])
#define mrc_genl_dump(cb) ((struct mrc_genl_dump *)mrc_genl_dump_word(cb))
#define genl_info_dump(cb) (&mrc_genl_dump(cb)->info)

static inline int mrc_genl_start(struct netlink_callback *cb)
{
	struct mrc_genl_dump *dump = kzalloc(sizeof(*dump), GFP_KERNEL);
	struct netlink_ext_ack extack = {};
	int err;

	if (!dump)
		return -ENOMEM;
	dump->info = (struct genl_info){
		.snd_seq = cb->nlh->nlmsg_seq,
		.snd_portid = NETLINK_CB(cb->skb).portid,
		.nlhdr = (struct nlmsghdr *)cb->nlh,
		.genlhdr = nlmsg_data(cb->nlh),
		.attrs = genl_dumpit_info(cb)->attrs,
	};
	genl_info_net_set(&dump->info, sock_net(cb->skb->sk));
	dump->op = mrc_genl_find(dump->info.genlhdr->cmd, GENL_CMD_CAP_DUMP);
	mrc_genl_dump_word(cb) = (long)dump;

	/* The attributes were parsed by the policy of the "do", which allows more. */
	mrc_extack_lend(&extack, dump->room);
	err = __nla_validate(nlmsg_attrdata(cb->nlh, GENL_HDRLEN),
			     nlmsg_attrlen(cb->nlh, GENL_HDRLEN), dump->op->maxattr,
			     dump->op->policy, NL_VALIDATE_STRICT, &extack);
	if (!err && dump->op->start) {
		cb->extack = &extack;
		err = dump->op->start(cb);
		cb->extack = NULL;
	}
	if (err) {
		err = mrc_extack_answer(cb->skb, cb->nlh, err, &extack);
		kfree(dump);
	}
	return err;
}

static inline int mrc_genl_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_genl_dump *dump = mrc_genl_dump(cb);

	mrc_extack_lend(cb->extack, dump->room);
	return dump->op->dumpit(skb, cb);
}

static inline int mrc_genl_done(struct netlink_callback *cb)
{
	struct mrc_genl_dump *dump = mrc_genl_dump(cb);
	int err = dump->op->done ? dump->op->done(cb) : 0;

	kfree(dump);
	return err;
}

/* The generator puts a command's "do" just ahead of its dump. */
static inline int mrc_genl_register(struct mrc_genl_family *family)
{
	struct genl_ops *ops = kcalloc(family->n_split_ops, sizeof(*ops), GFP_KERNEL);
	unsigned int count = 0, i;
	int err;

	if (!ops)
		return -ENOMEM;
	for (i = 0; i < family->n_split_ops; i++) {
		const struct genl_split_ops *split = &family->split_ops[i];
		struct genl_ops *op;

		if (!count || ops[count - 1].cmd != split->cmd)
			ops[count++] = (struct genl_ops){
				.cmd = split->cmd,
				.policy = split->policy,
				.maxattr = split->maxattr,
			};
		op = &ops[count - 1];
		op->flags |= split->flags;
		if (split->flags & GENL_CMD_CAP_DO) {
			op->doit = mrc_genl_doit;
		} else {
			op->start = mrc_genl_start;
			op->dumpit = mrc_genl_dumpit;
			op->done = mrc_genl_done;
		}
	}

	family->registered = (struct genl_family){
		.version = family->version,
		.netnsok = family->netnsok,
		.parallel_ops = family->parallel_ops,
		.module = family->module,
		.ops = ops,
		.n_ops = count,
		.mcgrps = family->mcgrps,
		.n_mcgrps = family->n_mcgrps,
	};
	strscpy(family->registered.name, family->name);
	err = genl_register_family(&family->registered);
	if (err)
		kfree(ops);
	return err;
}

static inline void mrc_genl_unregister(const struct mrc_genl_family *family)
{
	genl_unregister_family(&family->registered);
	kfree(family->registered.ops);
}

/* A notification answers no request. Its header is kept where a request's would have pointers. */
static inline void genl_info_init_ntf(struct genl_info *info, const struct mrc_genl_family *family,
				      u8 command)
{
	*info = (struct genl_info){ .genlhdr = (struct genlmsghdr *)info->user_ptr };
	info->genlhdr->cmd = command;
}

#define genl_info_is_ntf(info) (!(info)->nlhdr)
#define genl_info_net(info) read_pnet(&(info)->_net)

#define genl_family mrc_genl_family
#define genl_register_family mrc_genl_register
#define genl_unregister_family mrc_genl_unregister
#define genl_has_listeners(family, ...) genl_has_listeners(&(family)->registered, __VA_ARGS__)
#define genl_set_err(family, ...) genl_set_err(&(family)->registered, __VA_ARGS__)
#define genlmsg_multicast_netns(family, ...) \
	genlmsg_multicast_netns(&(family)->registered, __VA_ARGS__)
#define genlmsg_put(skb, port, sequence, family, ...) \
	genlmsg_put(skb, port, sequence, &(family)->registered, __VA_ARGS__)
#endif

#endif /* MRC_COMPAT_GENETLINK_H */
