/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The driver is written for Linux 6.12. This gives Linux 6.1 what it uses of that.
 *
 * On 6.1, Kbuild includes this ahead of every file outside proto/, and puts this
 * folder on the include path for the headers that have moved since. main.c, which
 * is compiled first, includes it so that any other kernel is refused at once.
 */
#ifndef MRC_COMPAT_H
#define MRC_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 12

/* The tag of a work item that is only ever queued on system_bh_wq. */
#define mrc_bh_work work_struct

#define mrc_set_lockless_tx(netdev) ((netdev)->lltx = true)

#elif LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 1

/* All that is redefined below has to be declared first. */
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/smp.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>
#include <net/page_pool.h>
#include <net/route.h>
#include <rdma/uverbs_ioctl.h>

DEFINE_FREE(kvfree, void *, if (!IS_ERR_OR_NULL(_T)) kvfree(_T))

#define mrc_set_lockless_tx(netdev) ((netdev)->features |= NETIF_F_LLTX)
#define dst_rtable(entry) container_of(entry, struct rtable, dst)

/* The size is optional. */
#define mrc_strscpy(to, from, size, ...) strscpy(to, from, size)
#define strscpy(to, from, ...) mrc_strscpy(to, from, ##__VA_ARGS__, sizeof(to))

/*
 * BH work is a tasklet. Both run in the softirq of the CPU that queued them, never
 * on two CPUs at once, and stop being pending just before they run.
 */

struct mrc_bh_work {
	struct tasklet_struct tasklet;
	void (*function)(struct mrc_bh_work *work);
	atomic_t cancellers;
	atomic_t call_pending;
	atomic_t calls;
	call_single_data_t call;
};

#define system_bh_wq ((struct workqueue_struct *)NULL)

static inline void mrc_bh_run(struct tasklet_struct *tasklet)
{
	struct mrc_bh_work *work = from_tasklet(work, tasklet, tasklet);

	if (!atomic_read(&work->cancellers))
		work->function(work);
}

static inline void mrc_bh_called(void *data)
{
	struct mrc_bh_work *work = data;

	atomic_xchg(&work->call_pending, 0);
	tasklet_schedule(&work->tasklet);
	atomic_dec_return_release(&work->calls);
}

static inline void mrc_bh_init(struct mrc_bh_work *work, void (*function)(struct mrc_bh_work *))
{
	tasklet_setup(&work->tasklet, mrc_bh_run);
	work->function = function;
	atomic_set(&work->cancellers, 0);
	atomic_set(&work->call_pending, 0);
	atomic_set(&work->calls, 0);
	INIT_CSD(&work->call, mrc_bh_called, work);
}

static inline void mrc_bh_queue(struct workqueue_struct *unused, struct mrc_bh_work *work)
{
	tasklet_schedule(&work->tasklet);
}

/* Only the CPU itself can queue a tasklet, so it is interrupted. */
static inline void mrc_bh_queue_on(int cpu, struct workqueue_struct *unused,
				   struct mrc_bh_work *work)
{
	if (atomic_xchg(&work->call_pending, 1))
		return;
	atomic_inc(&work->calls);
	smp_call_function_single_async(cpu, &work->call);
}

/* tasklet_kill() alone lets a pending tasklet run, and queue itself again without end. */
static inline void mrc_bh_cancel(struct mrc_bh_work *work)
{
	atomic_inc(&work->cancellers);
	atomic_cond_read_acquire(&work->calls, !VAL);
	tasklet_kill(&work->tasklet);
	atomic_dec(&work->cancellers);
}

/* A tasklet that is marked as queued, and is not, can never be queued again. */
static inline void mrc_bh_disable(struct mrc_bh_work *work)
{
	do
		mrc_bh_cancel(work);
	while (test_and_set_bit(TASKLET_STATE_SCHED, &work->tasklet.state));
	tasklet_unlock_wait(&work->tasklet);
}

static inline bool mrc_bh_pending(struct mrc_bh_work *work)
{
	return test_bit(TASKLET_STATE_SCHED, &work->tasklet.state);
}

/* The kernel's macros, kept as functions for ordinary work. */
static inline void mrc_work_init(struct work_struct *work, work_func_t function)
{
	INIT_WORK(work, function);
}

static inline bool mrc_work_pending(struct work_struct *work)
{
	return work_pending(work);
}

#undef INIT_WORK
#undef work_pending

#define mrc_if_bh(work, bh, other) _Generic(work, struct mrc_bh_work * : bh, default : other)
#define INIT_WORK(work, function) mrc_if_bh(work, mrc_bh_init, mrc_work_init)(work, function)
#define work_pending(work) mrc_if_bh(work, mrc_bh_pending, mrc_work_pending)(work)
#define queue_work(queue, work) mrc_if_bh(work, mrc_bh_queue, queue_work)(queue, work)
#define cancel_work_sync(work) mrc_if_bh(work, mrc_bh_cancel, cancel_work_sync)(work)
#define queue_work_on mrc_bh_queue_on
#define disable_work_sync mrc_bh_disable

/* A page pool deals either in whole pages or in fragments, so a whole page is one fragment. */

static inline struct page_pool *mrc_page_pool_create(struct page_pool_params *params)
{
	params->flags |= PP_FLAG_PAGE_FRAG;
	return page_pool_create(params);
}

#define page_pool_create mrc_page_pool_create

static inline void *page_pool_dev_alloc_va(struct page_pool *pool, unsigned int *size)
{
	unsigned int whole = PAGE_SIZE << pool->p.order, offset;
	struct page *page;

	if (*size > whole / 2)
		*size = whole;
	page = page_pool_dev_alloc_frag(pool, &offset, *size);
	return page ? page_address(page) + offset : NULL;
}

static inline void page_pool_free_va(struct page_pool *pool, void *data, bool direct)
{
	page_pool_put_full_page(pool, virt_to_head_page(data), direct);
}

/*
 * create_cq is handed only the driver's part of the attributes. The macro renames
 * the driver's function, and leaves the bare name in its table of operations to this one.
 */

int mrc_create_cq_bundled(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs);

static inline int mrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				struct ib_udata *udata)
{
	return mrc_create_cq_bundled(
		ibcq, attr,
		udata ? container_of(udata, struct uverbs_attr_bundle, driver_udata) : NULL);
}

#define mrc_create_cq(...) mrc_create_cq_bundled(__VA_ARGS__)

/* Netlink attributes. A uint has 4 bytes if that is enough, or else 8. */

static inline int mrc_check_uint(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_len(attr) == sizeof(u32) || nla_len(attr) == sizeof(u64))
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "a uint has 4 or 8 bytes");
	return -EINVAL;
}

/* It follows ".type =" in a policy. */
#define NLA_UINT NLA_BINARY, .validation_type = NLA_VALIDATE_FUNCTION, .validate = mrc_check_uint

static inline u64 nla_get_uint(const struct nlattr *attr)
{
	return nla_len(attr) == sizeof(u32) ? nla_get_u32(attr) : nla_get_u64(attr);
}

static inline int nla_put_uint(struct sk_buff *skb, int type, u64 value)
{
	if (value <= U32_MAX)
		return nla_put_u32(skb, type, value);
	return nla_put(skb, type, sizeof(value), &value);
}

/* The range is constant, which the kernel respects but does not declare. */
#undef NLA_POLICY_FULL_RANGE
#define NLA_POLICY_FULL_RANGE(kind, limits)                              \
	{                                                                \
		.type = kind, .validation_type = NLA_VALIDATE_RANGE_PTR, \
		.range = (struct netlink_range_validation *)(limits),    \
	}

/* clang-format off */
#define nla_for_each_attr_type(attr, kind, first, length, left) \
	nla_for_each_attr(attr, first, length, left)            \
		if (nla_type(attr) == (kind))
/* clang-format on */
#define nla_for_each_nested_type(attr, kind, nest, left) \
	nla_for_each_attr_type(attr, kind, nla_data(nest), nla_len(nest), left)

/*
 * An extack has no room for a formatted message. So each request is lent some,
 * whose address lies in the cookie: that is not sent while its length is 0.
 */

#define MRC_EXTACK_ROOM 80

static inline void mrc_extack_lend(struct netlink_ext_ack *extack, char *room)
{
	memcpy(extack->cookie, &room, sizeof(room));
}

static inline __printf(2, 3) void mrc_extack_format(struct netlink_ext_ack *extack,
						    const char *format, ...)
{
	char *room = NULL;
	va_list args;

	if (extack && !extack->cookie_len)
		memcpy(&room, extack->cookie, sizeof(room));
	if (!room)
		return;
	va_start(args, format);
	vsnprintf(room, MRC_EXTACK_ROOM, format, args);
	va_end(args);
	extack->_msg = room;
}

#define NL_SET_ERR_MSG_FMT mrc_extack_format
#define GENL_SET_ERR_MSG_FMT(info, ...) mrc_extack_format((info)->extack, __VA_ARGS__)
#define NL_SET_ERR_MSG_ATTR_FMT(extack, attr, ...)      \
	do {                                            \
		mrc_extack_format(extack, __VA_ARGS__); \
		NL_SET_BAD_ATTR(extack, attr);          \
	} while (0)

/* Answers while the room is still there. -EINTR tells netlink that this has been done. */
static inline int mrc_extack_answer(struct sk_buff *request, const struct nlmsghdr *header, int err,
				    const struct netlink_ext_ack *extack)
{
	if (err || (header->nlmsg_flags & NLM_F_ACK))
		netlink_ack(request, (struct nlmsghdr *)header, err, extack);
	return -EINTR;
}

/*
 * Generic netlink has one operation for each command, and not one each for its "do"
 * and its dump. So a family of that kind is registered, which passes requests on.
 */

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
#define NL_ASSERT_DUMP_CTX_FITS(type) \
	BUILD_BUG_ON(sizeof(type) + sizeof(long) > sizeof_field(struct netlink_callback, ctx))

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

/* A full buffer is told by its length, and not by -EMSGSIZE. */
static inline int mrc_genl_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct mrc_genl_dump *dump = mrc_genl_dump(cb);
	int err;

	mrc_extack_lend(cb->extack, dump->room);
	err = dump->op->dumpit(skb, cb);
	return err == -EMSGSIZE && skb->len ? skb->len : err;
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

#else
#error "mrc builds on Linux 6.1 and 6.12 only"
#endif

#endif /* MRC_COMPAT_H */
