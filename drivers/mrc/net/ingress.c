// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes a port's packets from its planes, ahead of IP, and from its own loopback queue.
 *
 * The stack would reject trimmed packets and trim NACKs for their lengths, and
 * SRv6 packets for their outer address, so a UDP socket would not do. Whatever
 * is not plainly ours goes on untouched.
 */

#include <kunit/visibility.h>
#include <linux/if_vlan.h>

#include "port.h"

#define LOOPBACK_LIMIT 8192
#define LOOPBACK_BUDGET 64

static u32 *looped_from(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

/* Returns true if the packet was the port's, and is consumed. */
static bool offer(struct mrc_port *port, struct mrc_plane *plane, struct sk_buff *skb)
{
	u8 buffer[MRC_MAX_FRAME_HEADERS] __aligned(4) __uninitialized;
	struct mrc_arrival arrival __uninitialized;
	const u8 *headers;

	headers = skb_header_pointer(skb, 0, min_t(unsigned int, skb->len, sizeof(buffer)), buffer);
	if (!headers || !mrc_frame_parse(&arrival.frame, headers, skb->len) ||
	    arrival.frame.dest_port != READ_ONCE(port->udp_port) ||
	    !mrc_port_has_address(port, &arrival.frame.daddr))
		return false;

	if (plane) {
		this_cpu_inc(plane->stats->rx_packets);
		this_cpu_add(plane->stats->rx_bytes, skb->len);
	}
	arrival.frame.looped_from = plane ? 0 : *looped_from(skb);
	arrival.skb = skb;
	arrival.bth = headers + mrc_frame_bth_offset(&arrival.frame);
	arrival.plane = plane ? plane->number : MRC_LOOPBACK_PLANE;
	port->receive(port, &arrival);
	return true;
}

static unsigned int ingress_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct mrc_plane *plane = priv;

	if (skb->protocol != htons(ETH_P_IPV6) && skb->protocol != htons(ETH_P_IP))
		return NF_ACCEPT;
	/* A tagged frame is for a VLAN device, which may be a plane itself. */
	if (skb->pkt_type != PACKET_HOST || (skb_vlan_tag_present(skb) && skb_vlan_tag_get_id(skb)))
		return NF_ACCEPT;

	return offer(plane->port, plane, skb) ? NF_STOLEN : NF_ACCEPT;
}

int mrc_ingress_attach(struct mrc_plane *plane)
{
	plane->hook = (struct nf_hook_ops){
		.hook = ingress_hook,
		.priv = plane,
		.dev = plane->netdev,
		.pf = NFPROTO_NETDEV,
		.hooknum = NF_NETDEV_INGRESS,
		/* Last, so that the administrator's ingress chains have their say. */
		.priority = INT_MAX,
	};
	return nf_register_net_hook(dev_net(plane->netdev), &plane->hook);
}

void mrc_ingress_detach(struct mrc_plane *plane)
{
	nf_unregister_net_hook(dev_net(plane->netdev), &plane->hook);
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
	unsigned int budget;

	guard(rcu)();
	for (budget = LOOPBACK_BUDGET; budget; budget--) {
		struct sk_buff *skb = skb_dequeue(&port->loopback);

		if (!skb)
			return;
		if (!offer(port, NULL, skb))
			kfree_skb(skb);
	}
	queue_work(system_bh_wq, work);
}
