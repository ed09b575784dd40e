// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes a port's packets from its planes, ahead of IP, and from its own loopback queue.
 *
 * The stack would reject trimmed packets and trim NACKs for their lengths, and
 * SRv6 packets for their outer address, so a UDP socket would not do. Whatever
 * is not plainly ours goes on untouched. What the host's rules have to see first
 * goes on too, and filter.c takes it after them.
 */

#include <kunit/visibility.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>

#include "filter.h"

#define LOOPBACK_LIMIT 8192
#define LOOPBACK_BUDGET 64

static LIST_HEAD(attached_planes);

static u32 *looped_from(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

static bool may_unwrap(struct mrc_plane *plane, struct mrc_arrival *arrival)
{
	struct ipv6hdr copy __uninitialized;
	const struct ipv6hdr *outer = skb_header_pointer(arrival->skb, 0, sizeof(copy), &copy);

	arrival->plane = plane->number;
	return plane->port->ops->may_unwrap(plane->port, arrival, outer);
}

static unsigned int ingress_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct mrc_arrival arrival __uninitialized;
	struct mrc_plane *plane = priv;
	bool tagged;

	if (skb->protocol != htons(ETH_P_IPV6) && skb->protocol != htons(ETH_P_IP))
		return NF_ACCEPT;
	if (skb->pkt_type != PACKET_HOST)
		return NF_ACCEPT;

	/* A tagged frame belongs to a VLAN device, which has its own chains and may be a plane. */
	tagged = skb_vlan_tag_present(skb) && skb_vlan_tag_get_id(skb);
	if (!mrc_port_claims(plane->port, skb, &arrival)) {
		if (!tagged)
			mrc_filter_admit_ordinary(plane, skb);
		return NF_ACCEPT;
	}
	if (arrival.frame.ip_offset && (tagged || !may_unwrap(plane, &arrival)))
		return NF_ACCEPT;
	if (tagged || mrc_filter_sees_input(state->net, skb))
		return mrc_filter_pass_up(plane, &arrival, tagged);

	mrc_plane_receive(plane, plane->netdev->ifindex, &arrival);
	return NF_STOLEN;
}

static void note_sharing(const struct net_device *netdev)
{
	unsigned int count = 0;
	struct mrc_plane *plane;

	ASSERT_RTNL();

	list_for_each_entry(plane, &attached_planes, link)
		count += plane->netdev == netdev;
	list_for_each_entry(plane, &attached_planes, link)
		if (plane->netdev == netdev)
			WRITE_ONCE(plane->shared, count > 1);
}

int mrc_ingress_attach(struct mrc_plane *plane)
{
	int err;

	plane->hook = (struct nf_hook_ops){
		.hook = ingress_hook,
		.priv = plane,
		.dev = plane->netdev,
		.pf = NFPROTO_NETDEV,
		.hooknum = NF_NETDEV_INGRESS,
		/* Last, so that the administrator's ingress chains have their say. */
		.priority = INT_MAX,
	};
	err = nf_register_net_hook(dev_net(plane->netdev), &plane->hook);
	if (err)
		return err;
	list_add_rcu(&plane->link, &attached_planes);
	note_sharing(plane->netdev);
	return 0;
}

void mrc_ingress_detach(struct mrc_plane *plane)
{
	nf_unregister_net_hook(dev_net(plane->netdev), &plane->hook);
	list_del_rcu(&plane->link);
	note_sharing(plane->netdev);
}

/* Any user can make a namespace, and what changes there must cost us nothing. */
bool mrc_net_has_a_plane(const struct net *net)
{
	const struct mrc_plane *plane;

	guard(rcu)();
	list_for_each_entry_rcu(plane, &attached_planes, link)
		if (net_eq(dev_net(plane->netdev), net))
			return true;
	return false;
}

int mrc_loopback_send(struct mrc_port *port, u32 qpn, struct sk_buff *skb)
{
	if (skb_queue_len_lockless(&port->loopback) >= LOOPBACK_LIMIT) {
		kfree_skb(skb);
		return -ENOBUFS;
	}
	*looped_from(skb) = qpn;
	skb_queue_tail(&port->loopback, skb);
	queue_work(system_bh_wq, &port->loopback_work);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_loopback_send);

void mrc_loopback_work(struct mrc_bh_work *work)
{
	struct mrc_port *port = container_of(work, struct mrc_port, loopback_work);
	struct mrc_arrival arrival __uninitialized;
	unsigned int budget;

	guard(rcu)();
	for (budget = LOOPBACK_BUDGET; budget; budget--) {
		struct sk_buff *skb = skb_dequeue(&port->loopback);

		if (!skb)
			return;
		if (!mrc_port_claims(port, skb, &arrival)) {
			kfree_skb(skb);
			continue;
		}
		arrival.frame.looped_from = *looped_from(skb);
		arrival.frame.ifindex = 0;
		arrival.plane = MRC_LOOPBACK_PLANE;
		port->ops->receive(port, &arrival);
	}
	queue_work(system_bh_wq, work);
}
