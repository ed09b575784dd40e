// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Passes what the NICs report to the multicast groups. Short of memory, an event is lost. */

#include <net/net_namespace.h>

#include "admin.h"
#include "family.h"

/* Room for any event that comes from the data path. */
#define EVENT_SIZE 384

/* Netlink counts the listeners of all namespaces together. */
static bool has_listeners(unsigned int group)
{
	return genl_has_listeners(&mrc_nl_family, &init_net, group);
}

/* Consumes @skb. */
static void multicast(const struct mrc_nic *nic, struct sk_buff *skb, unsigned int group)
{
	struct sk_buff *copy;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net) {
		copy = mrc_nic_visible_from(nic, net) ? skb_clone(skb, GFP_ATOMIC) : NULL;
		if (copy)
			genlmsg_multicast_netns(&mrc_nl_family, net, copy, 0, group, GFP_ATOMIC);
	}
	rcu_read_unlock();
	consume_skb(skb);
}

static void notify(const struct mrc_nic *nic, u8 command, unsigned int group,
		   int (*fill)(struct sk_buff *skb, const void *arg), const void *arg)
{
	struct genl_info info;
	struct sk_buff *skb;
	void *header;

	if (!has_listeners(group))
		return;
	skb = genlmsg_new(EVENT_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return;

	genl_info_init_ntf(&info, &mrc_nl_family, command);
	header = mrc_nl_start(skb, &info, 0, mrc_nic_name(nic));
	if (WARN_ON_ONCE(!header || fill(skb, arg))) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	multicast(nic, skb, group);
}

static int fill_ev_event(struct sk_buff *skb, const void *arg)
{
	const struct mrc_ev_event *event = arg;

	if (nla_put_u32(skb, MRC_A_EV_EVENT_QPN, event->qpn) ||
	    nla_put_in6_addr(skb, MRC_A_EV_EVENT_PEER, event->peer) ||
	    nla_put_uint(skb, MRC_A_EV_EVENT_PROFILE, event->profile) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_PLANE, event->plane) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_STATE,
			event->good ? MRC_PATH_STATE_GOOD : MRC_PATH_STATE_BAD) ||
	    nla_put_string(skb, MRC_A_EV_EVENT_REASON, mrc_counter_names[event->reason]) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_WHOLE_PLANE, event->whole_plane) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_ENTROPY, event->entropy) ||
	    nla_put_u32(skb, MRC_A_EV_EVENT_DROPPED, event->dropped))
		return -EMSGSIZE;
	if (!event->value)
		return 0;
	return nla_put(skb, MRC_A_EV_EVENT_VALUE, MRC_EV_BYTES, event->value->bytes);
}

static void ev_changed(const struct mrc_nic *nic, const struct mrc_ev_event *event)
{
	notify(nic, MRC_CMD_EV_NTF, MRC_NLGRP_EVENTS, fill_ev_event, event);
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

static void probe_answered(const struct mrc_nic *nic, const struct mrc_probe_answer *answer)
{
	notify(nic, MRC_CMD_PROBE_NTF, MRC_NLGRP_PROBES, fill_answer, answer);
}

static int fill_number(struct sk_buff *skb, const void *arg)
{
	return nla_put_u32(skb, MRC_A_PLANE_NUMBER, *(const u8 *)arg);
}

static void plane_changed(const struct mrc_nic *nic, u8 number)
{
	struct genl_info info;
	struct sk_buff *skb;

	if (!has_listeners(MRC_NLGRP_EVENTS))
		return;

	/* Describing a plane changes nothing in the NIC. */
	genl_info_init_ntf(&info, &mrc_nl_family, MRC_CMD_PLANE_NTF);
	skb = mrc_nl_build(&info, &mrc_nl_plane_object, (struct mrc_nic *)nic, number);
	if (!IS_ERR(skb))
		multicast(nic, skb, MRC_NLGRP_EVENTS);
	else if (PTR_ERR(skb) == -ENOENT)
		notify(nic, MRC_CMD_PLANE_DEL_NTF, MRC_NLGRP_EVENTS, fill_number, &number);
}

const struct mrc_nic_listener mrc_admin_listener = {
	.ev_changed = ev_changed,
	.probe_answered = probe_answered,
	.plane_changed = plane_changed,
};
