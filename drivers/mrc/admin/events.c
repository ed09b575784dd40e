// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Passes what the NICs report to the multicast groups.
 *
 * A device can be visible in every namespace, and each needs a broadcast of its
 * own. So events wait in a queue, and the data path never walks the namespaces.
 * If there is no room or memory for one, listeners get ENOBUFS, as from a full socket.
 */

#include <linux/rtnetlink.h>
#include <net/net_namespace.h>

#include "admin.h"
#include "family.h"

/* Room for any event that comes from the data path. */
#define EVENT_SIZE 384
#define QUEUE_LIMIT (2 * MRC_MAX_PROBES)

struct audience {
	const struct mrc_nic *nic;
	unsigned int group;
};

static struct sk_buff_head event_queue;
static struct work_struct event_sender;
/* Held while an event is off the queue and still names its NIC. */
static DEFINE_MUTEX(send_lock);

static unsigned long groups_with_losses;
static struct work_struct loss_reporter;

static struct audience *audience_of(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct audience) > sizeof(skb->cb));
	return (struct audience *)skb->cb;
}

/*
 * A NIC has its first plane before it has a name. Netlink counts the listeners of all
 * namespaces together.
 */
static bool has_listeners(const struct mrc_nic *nic, unsigned int group)
{
	return READ_ONCE(nic->published) && genl_has_listeners(&mrc_nl_family, &init_net, group);
}

static void report_loss(struct net *net, unsigned int group)
{
	genl_set_err(&mrc_nl_family, net, 0, group, -ENOBUFS);
}

static void report_losses(struct work_struct *work)
{
	unsigned long groups = xchg(&groups_with_losses, 0);
	unsigned int group;
	struct net *net;

	rtnl_lock();
	down_read(&net_rwsem);
	for_each_net(net)
		if (mrc_any_nic_heard_in(net))
			for_each_set_bit(group, &groups, BITS_PER_LONG)
				report_loss(net, group);
	up_read(&net_rwsem);
	rtnl_unlock();
}

static void lose_event(unsigned int group)
{
	set_bit(group, &groups_with_losses);
	queue_work(system_dfl_wq, &loss_reporter);
}

static void multicast_event(struct sk_buff *skb)
{
	struct audience to = *audience_of(skb);
	struct sk_buff *copy;
	struct net *net;

	lockdep_assert_held(&send_lock);

	memset(audience_of(skb), 0, sizeof(to));
	down_read(&net_rwsem);
	for_each_net(net) {
		cond_resched();
		if (!mrc_nic_heard_in(to.nic, net))
			continue;
		copy = skb_clone(skb, GFP_KERNEL);
		if (copy)
			genlmsg_multicast_netns(&mrc_nl_family, net, copy, 0, to.group, GFP_KERNEL);
		else
			report_loss(net, to.group);
	}
	up_read(&net_rwsem);
	consume_skb(skb);
}

static void send_queued(struct work_struct *work)
{
	struct sk_buff *skb;

	do {
		mutex_lock(&send_lock);
		skb = skb_dequeue(&event_queue);
		if (skb)
			multicast_event(skb);
		mutex_unlock(&send_lock);
	} while (skb);
}

/* Consumes @skb. */
static void enqueue_event(const struct mrc_nic *nic, struct sk_buff *skb, unsigned int group)
{
	if (skb_queue_len_lockless(&event_queue) >= QUEUE_LIMIT) {
		nlmsg_free(skb);
		lose_event(group);
		return;
	}
	*audience_of(skb) = (struct audience){ nic, group };
	skb_queue_tail(&event_queue, skb);
	queue_work(system_dfl_wq, &event_sender);
}

static void notify_group(const struct mrc_nic *nic, u8 command, unsigned int group,
			 int (*fill)(struct sk_buff *skb, const void *arg), const void *arg)
{
	struct genl_info info;
	struct sk_buff *skb;
	void *header;

	if (!has_listeners(nic, group))
		return;
	skb = genlmsg_new(EVENT_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		lose_event(group);
		return;
	}

	genl_info_init_ntf(&info, &mrc_nl_family, command);
	header = mrc_nl_start(skb, &info, 0, nic->name);
	if (WARN_ON_ONCE(!header || fill(skb, arg))) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	enqueue_event(nic, skb, group);
}

static int fill_ev_event(struct sk_buff *skb, const void *arg)
{
	const struct mrc_ev_event *event = arg;

	if (nla_put_u32(skb, MRC_A_EV_EVENT_QPN, event->qpn) ||
	    nla_put_in6_addr(skb, MRC_A_EV_EVENT_PEER, &event->peer) ||
	    nla_put_uint(skb, MRC_A_EV_EVENT_PROFILE, event->profile) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_PLANE, event->plane) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_STATE,
			event->good ? MRC_PATH_STATE_GOOD : MRC_PATH_STATE_BAD) ||
	    nla_put_string(skb, MRC_A_EV_EVENT_REASON, mrc_counter_names[event->reason]) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_WHOLE_PLANE, event->whole_plane) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_ENTROPY, event->entropy) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_DROPPED, event->dropped))
		return -EMSGSIZE;
	if (!event->has_value)
		return 0;
	return nla_put(skb, MRC_A_EV_EVENT_VALUE, MRC_EV_BYTES, event->value);
}

static void on_ev_changed(const struct mrc_nic *nic, const struct mrc_ev_event *event)
{
	notify_group(nic, MRC_CMD_EV_NTF, MRC_NLGRP_EVENTS, fill_ev_event, event);
}

static int fill_answer(struct sk_buff *skb, const void *arg)
{
	const struct mrc_probe_answer *answer = arg;

	if (nla_put_uint(skb, MRC_A_PROBE_COOKIE, answer->cookie) ||
	    nla_put_u32(skb, MRC_A_PROBE_PLANE, answer->plane) ||
	    nla_put_uint(skb, MRC_A_PROBE_RTT, answer->rtt) ||
	    nla_put_uint(skb, MRC_A_PROBE_SERVICE_TIME, answer->service_time))
		return -EMSGSIZE;
	return 0;
}

static void on_probe_answered(const struct mrc_nic *nic, const struct mrc_probe_answer *answer)
{
	notify_group(nic, MRC_CMD_PROBE_NTF, MRC_NLGRP_PROBES, fill_answer, answer);
}

static void on_path_mtu_changed(const struct mrc_nic *nic, const struct mrc_path_mtu *finding)
{
	notify_group(nic, MRC_CMD_PATH_MTU_NTF, MRC_NLGRP_EVENTS, mrc_nl_put_path_mtu, finding);
}

static int fill_number(struct sk_buff *skb, const void *arg)
{
	return nla_put_u32(skb, MRC_A_PLANE_NUMBER, *(const u8 *)arg);
}

static void on_plane_changed(const struct mrc_nic *nic, u8 number)
{
	struct genl_info info;
	struct sk_buff *skb;

	if (!has_listeners(nic, MRC_NLGRP_EVENTS))
		return;

	/* Describing a plane changes nothing in the NIC. */
	genl_info_init_ntf(&info, &mrc_nl_family, MRC_CMD_PLANE_NTF);
	skb = mrc_nl_build(&info, &mrc_nl_plane_object, (struct mrc_nic *)nic, number);
	if (!IS_ERR(skb))
		enqueue_event(nic, skb, MRC_NLGRP_EVENTS);
	else if (PTR_ERR(skb) == -ENOENT)
		notify_group(nic, MRC_CMD_PLANE_DEL_NTF, MRC_NLGRP_EVENTS, fill_number, &number);
	else
		lose_event(MRC_NLGRP_EVENTS);
}

/* Removal must not wait for a backlog. Only the last events, which tell of its planes, go out. */
static void on_nic_leaving(const struct mrc_nic *nic)
{
	struct sk_buff *skb, *next;
	struct sk_buff_head own;

	__skb_queue_head_init(&own);

	guard(mutex)(&send_lock);
	spin_lock_irq(&event_queue.lock);
	skb_queue_walk_safe(&event_queue, skb, next) {
		if (audience_of(skb)->nic == nic) {
			__skb_unlink(skb, &event_queue);
			__skb_queue_tail(&own, skb);
		}
	}
	spin_unlock_irq(&event_queue.lock);

	while ((skb = __skb_dequeue(&own))) {
		if (skb_queue_len(&own) < MRC_MAX_PLANES)
			multicast_event(skb);
		else
			nlmsg_free(skb);
	}
}

const struct mrc_nic_listener mrc_admin_listener = {
	.ev_changed = on_ev_changed,
	.probe_answered = on_probe_answered,
	.path_mtu_changed = on_path_mtu_changed,
	.plane_changed = on_plane_changed,
	.nic_leaving = on_nic_leaving,
};

void __init mrc_nl_events_init(void)
{
	skb_queue_head_init(&event_queue);
	INIT_WORK(&event_sender, send_queued);
	INIT_WORK(&loss_reporter, report_losses);
}

/* After the last NIC has left. */
void mrc_nl_events_exit(void)
{
	cancel_work_sync(&event_sender);
	cancel_work_sync(&loss_reporter);
}
