// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The egress queue of a switch port in the lab: control and trimmed packets
 * first, ECN marks as the data queue grows, and a trim or a drop when it is full.
 *
 * tc can pass no options to a qdisc that it does not know. So the depth is the
 * netdev's txqueuelen, in packets of its MTU, and the behaviour goes by name:
 *
 *   labq_drop       drops at five times the depth
 *   labq_trim       trims trimmable packets at the depth, and drops others as above
 *   labq_trim_last  the same, for a port that faces a host
 *
 * For the same reason trims are counted as "overlimits" and marks as "requeues".
 */
#include <linux/module.h>
#include <linux/random.h>
#include <net/dsfield.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/pkt_sched.h>

/* Linux 6.1 asks for a qdisc's module by this name. */
#ifndef MODULE_ALIAS_NET_SCH
#define MODULE_ALIAS_NET_SCH(id) MODULE_ALIAS("sch_" id)
#endif

enum labq_dscp {
	DSCP_TRIMMABLE = 26,
	DSCP_RETRANSMIT = 27,
	DSCP_CONTROL = 48,
	DSCP_TRIMMED = 49,
	DSCP_TRIMMED_LASTHOP = 50,
};

#define TRIMMED_FRAME_SIZE 256
#define DROP_FACTOR 5

struct labq_band {
	struct sk_buff_head packets;
	u64 bytes;
};

struct labq {
	struct labq_band priority;
	struct labq_band data;
	u8 trimmed_dscp; /* 0 if the port does not trim */
};

static u64 labq_depth(const struct Qdisc *sch)
{
	const struct net_device *dev = qdisc_dev(sch);

	return (u64)READ_ONCE(dev->tx_queue_len) * psched_mtu(dev);
}

static u8 labq_dscp(struct sk_buff *skb)
{
	int offset = skb_network_offset(skb);

	if (skb->protocol == htons(ETH_P_IP) && pskb_may_pull(skb, offset + sizeof(struct iphdr)))
		return ipv4_get_dsfield(ip_hdr(skb)) >> 2;
	if (skb->protocol == htons(ETH_P_IPV6) &&
	    pskb_may_pull(skb, offset + sizeof(struct ipv6hdr)))
		return ipv6_get_dsfield(ipv6_hdr(skb)) >> 2;
	return 0;
}

/* The IP header tells the new length; the UDP header keeps the old one. */
static int labq_trim(struct sk_buff *skb, u8 dscp)
{
	unsigned int size = min(skb->len, TRIMMED_FRAME_SIZE);
	unsigned int ip_length = size - skb_network_offset(skb);

	if (skb_is_gso(skb) || skb_ensure_writable(skb, size) || pskb_trim(skb, size))
		return -ENOMEM;

	if (skb->protocol == htons(ETH_P_IP)) {
		ipv4_change_dsfield(ip_hdr(skb), INET_ECN_MASK, dscp << 2);
		csum_replace2(&ip_hdr(skb)->check, ip_hdr(skb)->tot_len, htons(ip_length));
		ip_hdr(skb)->tot_len = htons(ip_length);
	} else {
		ipv6_change_dsfield(ipv6_hdr(skb), INET_ECN_MASK, dscp << 2);
		ipv6_hdr(skb)->payload_len = htons(ip_length - sizeof(struct ipv6hdr));
	}
	skb->ip_summed = CHECKSUM_NONE;
	qdisc_skb_cb(skb)->pkt_len = size;
	return 0;
}

static int labq_enqueue(struct sk_buff *skb, struct Qdisc *sch, struct sk_buff **to_free)
{
	unsigned int arrived = qdisc_pkt_len(skb);
	struct labq *q = qdisc_priv(sch);
	struct labq_band *band = &q->data;
	u64 depth = labq_depth(sch);
	u8 dscp = labq_dscp(skb);

	if (dscp >= DSCP_CONTROL && dscp <= DSCP_TRIMMED_LASTHOP) {
		band = &q->priority;
	} else if (q->trimmed_dscp && (dscp == DSCP_TRIMMABLE || dscp == DSCP_RETRANSMIT) &&
		   q->data.bytes + arrived > depth) {
		if (labq_trim(skb, q->trimmed_dscp))
			return qdisc_drop(skb, sch, to_free);
		qdisc_qstats_overlimit(sch);
		band = &q->priority;
	}
	if (band->bytes + qdisc_pkt_len(skb) > DROP_FACTOR * depth)
		return qdisc_drop(skb, sch, to_free);

	__skb_queue_tail(&band->packets, skb);
	band->bytes += qdisc_pkt_len(skb);
	qdisc_qstats_backlog_inc(sch, skb);
	sch->q.qlen++;
	/* The qdiscs above count the packet at the length that it arrived with. */
	if (qdisc_pkt_len(skb) != arrived)
		qdisc_tree_reduce_backlog(sch, 0, arrived - qdisc_pkt_len(skb));
	return NET_XMIT_SUCCESS;
}

/* The chance of a mark rises from 0 at a fifth of the depth to 1 at four fifths. */
static bool labq_should_mark(const struct Qdisc *sch, u64 queued)
{
	u32 fifth = min_t(u64, labq_depth(sch) / 5, U32_MAX / 3);

	return queued > fifth && queued - fifth > get_random_u32_below(3 * fifth ?: 1);
}

static struct sk_buff *labq_dequeue(struct Qdisc *sch)
{
	struct labq *q = qdisc_priv(sch);
	struct labq_band *band = q->priority.bytes ? &q->priority : &q->data;
	struct sk_buff *skb = __skb_dequeue(&band->packets);

	if (!skb)
		return NULL;
	band->bytes -= qdisc_pkt_len(skb);
	qdisc_qstats_backlog_dec(sch, skb);
	qdisc_bstats_update(sch, skb);
	sch->q.qlen--;
	if (band == &q->data && labq_should_mark(sch, band->bytes) && INET_ECN_set_ce(skb))
		sch->qstats.requeues++;
	/* veth would carry the sender's flow hash to the next node, which a wire does not. */
	skb_clear_hash(skb);
	return skb;
}

static void labq_reset(struct Qdisc *sch)
{
	struct labq *q = qdisc_priv(sch);

	__skb_queue_purge(&q->priority.packets);
	__skb_queue_purge(&q->data.packets);
	q->priority.bytes = 0;
	q->data.bytes = 0;
}

static int labq_init(struct Qdisc *sch, struct nlattr *opt, struct netlink_ext_ack *extack)
{
	struct labq *q = qdisc_priv(sch);

	__skb_queue_head_init(&q->priority.packets);
	__skb_queue_head_init(&q->data.packets);
	if (!strcmp(sch->ops->id, "labq_trim"))
		q->trimmed_dscp = DSCP_TRIMMED;
	else if (!strcmp(sch->ops->id, "labq_trim_last"))
		q->trimmed_dscp = DSCP_TRIMMED_LASTHOP;
	return 0;
}

#define LABQ_OPS(name)                                                                   \
	{                                                                                \
		.id = name, .priv_size = sizeof(struct labq), .enqueue = labq_enqueue,   \
		.dequeue = labq_dequeue, .peek = qdisc_peek_dequeued, .init = labq_init, \
		.reset = labq_reset, .owner = THIS_MODULE,                               \
	}

static struct Qdisc_ops labq_ops[] = {
	LABQ_OPS("labq_drop"),
	LABQ_OPS("labq_trim"),
	LABQ_OPS("labq_trim_last"),
};

static void labq_unregister(unsigned int count)
{
	while (count--)
		unregister_qdisc(&labq_ops[count]);
}

static int __init labq_module_init(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(labq_ops); i++) {
		int err = register_qdisc(&labq_ops[i]);

		if (err) {
			labq_unregister(i);
			return err;
		}
	}
	return 0;
}

static void __exit labq_module_exit(void)
{
	labq_unregister(ARRAY_SIZE(labq_ops));
}

module_init(labq_module_init);
module_exit(labq_module_exit);
MODULE_ALIAS_NET_SCH("labq_drop");
MODULE_ALIAS_NET_SCH("labq_trim");
MODULE_ALIAS_NET_SCH("labq_trim_last");
MODULE_DESCRIPTION("A switch queue that marks and trims, for the MRC lab");
MODULE_LICENSE("Dual BSD/GPL");
