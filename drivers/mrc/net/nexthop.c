// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/if_vlan.h>
#include <net/geneve.h>
#include <net/ip6_route.h>
#include <net/lwtunnel.h>
#include <net/ndisc.h>
#include <net/route.h>
#include <net/sch_generic.h>
#include <net/vxlan.h>

#include "filter.h"
#include "nexthop.h"

/* Routes come and go unannounced, so traffic itself drives the search for lost ones. */
#define RECHECK_INTERVAL (HZ / 50)
/* The kernel invalidates a cached route when it goes, but not always when a better one comes. */
#define ROUTE_LIFETIME HZ
#define QUEUE_STANDSTILL (HZ / 4)

/* A plane's route. All CPUs share it, as they do a socket's. */
struct mrc_hop {
	struct dst_entry *dst;
	u32 cookie;
	int generation;
	struct rcu_head rcu;
};

void mrc_nexthops_init(struct mrc_nexthops *hops, struct mrc_port *port,
		       const struct mrc_ends *ends, bool loopback)
{
	*hops = (struct mrc_nexthops){
		.port = port,
		.ends = *ends,
		.recheck = jiffies,
		.expiry = jiffies + ROUTE_LIFETIME,
		.flow_hash = get_random_u32() | 1,
		.loopback = loopback,
	};
}

/* A route outlives its last reference by a grace period, so readers can still try for one. */
static void replace_hop(struct mrc_nexthops *hops, u8 number, struct mrc_hop *hop)
{
	hop = unrcu_pointer(xchg(&hops->cache[number - 1], RCU_INITIALIZER(hop)));
	if (!hop)
		return;
	dst_release(hop->dst);
	kfree_rcu(hop, rcu);
}

void mrc_nexthops_cleanup(struct mrc_nexthops *hops)
{
	u8 number;

	mrc_for_each_plane(number)
		replace_hop(hops, number, NULL);
}

/* A cached route must not outlive its namespace, which the plane may be leaving. */
void mrc_nexthops_forget_plane(struct mrc_nexthops *hops, u8 number)
{
	replace_hop(hops, number, NULL);
}

void mrc_nexthops_set_ways(struct mrc_nexthops *hops, const struct mrc_ways *ways)
{
	rcu_assign_pointer(hops->ways, ways);
	/* Pairs with get_dst(): a route for the old ways never bears the new generation. */
	atomic_inc_return_release(&hops->generation);
	WRITE_ONCE(hops->recheck, jiffies - 1);
}

bool mrc_nexthops_lead_back(const struct mrc_nexthops *hops, const struct mrc_frame *frame)
{
	const struct mrc_ways *ways = rcu_dereference(hops->ways);
	u32 theirs;
	u8 ours;

	if (!ways)
		return false;
	mrc_for_each_plane(ours) {
		if (!ways->proven[ours] || !ipv6_addr_equal(&frame->daddr, &ways->local[ours]))
			continue;
		for (theirs = ways->proven[ours]; theirs; theirs &= theirs - 1)
			if (ipv6_addr_equal(&frame->saddr, &ways->remote[__ffs(theirs)]))
				return true;
	}
	return false;
}

static void remember_route(struct mrc_nexthops *hops, u8 number, struct dst_entry *dst,
			   int generation)
{
	struct mrc_hop *hop = kmalloc(sizeof(*hop), GFP_ATOMIC | __GFP_NOWARN);

	if (hop) {
		hop->dst = dst_clone(dst);
		hop->cookie = dst->ops->family == AF_INET6 ? rt6_get_cookie(dst_rt6_info(dst)) : 0;
		hop->generation = generation;
	}
	replace_hop(hops, number, hop);
}

static noinline struct dst_entry *renew_route(struct mrc_nexthops *hops,
					      const struct mrc_plane *plane, int generation)
{
	struct mrc_ends ends = hops->ends;
	struct dst_entry *dst;
	struct in6_addr outer;
	bool srv6;

	if (mrc_nexthops_way(hops, plane->number, &ends))
		ends.ifindex = plane->netdev->ifindex;
	srv6 = hops->outer_destination && hops->outer_destination(hops, plane->number, &outer);
	dst = mrc_fib_lookup(plane, &ends, srv6 ? &outer : NULL);
	if (dst) {
		remember_route(hops, plane->number, dst, generation);
	} else {
		replace_hop(hops, plane->number, NULL);
		set_bit(plane->number, &hops->missing);
	}
	return dst;
}

/* Returns a reference, or NULL. */
static struct dst_entry *get_dst(struct mrc_nexthops *hops, const struct mrc_plane *plane)
{
	const struct mrc_hop *hop = rcu_dereference(hops->cache[plane->number - 1]);
	int generation = atomic_read_acquire(&hops->generation);

	if (likely(hop && hop->generation == generation && dst_hold_safe(hop->dst))) {
		if (likely(dst_check(hop->dst, hop->cookie)))
			return hop->dst;
		dst_release(hop->dst);
	}
	return renew_route(hops, plane, generation);
}

static u32 resolve_planes(struct mrc_nexthops *hops)
{
	u32 planes = 0;
	u8 number;

	WRITE_ONCE(hops->recheck, jiffies + RECHECK_INTERVAL);
	mrc_for_each_plane(number) {
		const struct mrc_plane *plane = mrc_port_plane(hops->port, number);
		struct dst_entry *dst = plane ? get_dst(hops, plane) : NULL;

		if (dst) {
			clear_bit(number, &hops->missing);
			planes |= BIT(number);
			dst_release(dst);
		}
	}
	return planes & READ_ONCE(hops->port->usable);
}

static void expire_routes(struct mrc_nexthops *hops)
{
	WRITE_ONCE(hops->expiry, jiffies + ROUTE_LIFETIME);
	atomic_inc(&hops->generation);
}

u32 mrc_nexthops_planes(struct mrc_nexthops *hops)
{
	u32 usable = READ_ONCE(hops->port->usable);
	u32 missing = READ_ONCE(hops->missing) & usable;

	if (hops->loopback)
		return BIT(MRC_LOOPBACK_PLANE);
	if (unlikely(time_after(jiffies, READ_ONCE(hops->expiry))))
		expire_routes(hops);
	if (missing && time_after(jiffies, READ_ONCE(hops->recheck)))
		return resolve_planes(hops);
	return usable & ~missing;
}

u32 mrc_nexthops_mtu(struct mrc_nexthops *hops)
{
	u32 mtu = READ_ONCE(hops->port->mtu), overhead = 0;
	u8 number;

	if (hops->loopback)
		return ETH_MAX_MTU;
	expire_routes(hops);
	if (!resolve_planes(hops))
		return 0;

	mrc_for_each_plane(number) {
		const struct mrc_plane *plane = mrc_port_plane(hops->port, number);
		struct dst_entry *dst = plane ? get_dst(hops, plane) : NULL;

		if (!dst)
			continue;
		/* The MTU of a VLAN, or of the route itself, can be below the plane's. */
		mtu = min3(mtu, READ_ONCE(READ_ONCE(dst->dev)->mtu), dst_mtu(dst));
		if (!overhead && mrc_filter_protects(hops->port, dst, &hops->ends))
			overhead = MRC_ESP_OVERHEAD;
		dst_release(dst);
	}
	return max(mtu, overhead + 1) - overhead;
}

bool mrc_nexthops_netdev(struct mrc_nexthops *hops, u8 number, char *name)
{
	const struct mrc_plane *plane = mrc_port_plane(hops->port, number);
	struct dst_entry *dst = plane ? get_dst(hops, plane) : NULL;

	if (!dst)
		return false;
	strscpy(name, READ_ONCE(dst->dev)->name, IFNAMSIZ);
	dst_release(dst);
	return true;
}

static struct neighbour *next_hop(struct dst_entry *dst, struct net_device *netdev,
				  struct sk_buff *skb, bool *skip_cache)
{
	if (skb->protocol == htons(ETH_P_IP))
		return ip_neigh_for_gw(dst_rtable(dst), skb, skip_cache);
	return ip_neigh_gw6(netdev, rt6_nexthop(dst_rt6_info(dst), &ipv6_hdr(skb)->daddr));
}

bool mrc_nexthop_resolve(struct dst_entry *dst, struct sk_buff *skb)
{
	struct neighbour *neigh;
	bool skip_cache;

	/* The next hop will be that of the outer header. */
	if (dst->lwtstate)
		return true;
	neigh = next_hop(dst, READ_ONCE(dst->dev), skb, &skip_cache);
	return !IS_ERR(neigh) && !neigh_event_send(neigh, NULL);
}

/* Consumes @skb. Where the host has no rules, the IP layer would add nothing but its cost. */
static __always_inline int send_to_neighbour(struct neighbour *neigh, struct sk_buff *skb,
					     bool skip_cache)
{
	int err;

	skb->dev = neigh->dev;
	if (skb_cow_head(skb, LL_RESERVED_SPACE(skb->dev))) {
		kfree_skb(skb);
		return -ENOBUFS;
	}
	err = neigh_output(neigh, skb, skip_cache);
	return net_xmit_eval(err) ? -ENOBUFS : 0;
}

/* Consumes @skb. A route with an encapsulation of its own needs the IP layer to add it. */
static int output_packet(const struct mrc_port *port, struct dst_entry *dst,
			 struct neighbour *neigh, struct sk_buff *skb, bool skip_cache)
{
	int err;

	if (likely(!mrc_filter_sees_output(dev_net(neigh->dev), skb) && !dst->lwtstate))
		return send_to_neighbour(neigh, skb, skip_cache);
	if (!mrc_frame_srv6_length(skb))
		return mrc_filter_send(port, dst, skb);

	if (dst->lwtstate) {
		kfree_skb(skb);
		return -ENETUNREACH;
	}
	err = mrc_filter_check_srv6(port, dst, skb);
	return err ?: send_to_neighbour(neigh, skb, skip_cache);
}

/* A full queue and a tc rule that drops give the same error, but the queue takes other packets. */
static bool is_moving(const struct mrc_plane *plane)
{
	return jiffies - READ_ONCE(plane->last_sent) < QUEUE_STANDSTILL;
}

/* Turns the result of sending @length bytes into that of mrc_nexthops_send(). */
static __always_inline int note_sending(const struct mrc_exit *exit, unsigned int length, int err)
{
	struct mrc_plane *plane = exit->plane;

	if (unlikely(err))
		return err == -ENOBUFS && is_moving(plane) ? -EBUSY : err;
	if (jiffies - READ_ONCE(plane->last_sent))
		WRITE_ONCE(plane->last_sent, jiffies);
	this_cpu_inc(plane->stats->tx_packets);
	this_cpu_add(plane->stats->tx_bytes, length);
	return READ_ONCE(exit->neigh->nud_state) == NUD_INCOMPLETE ? MRC_SEND_UNRESOLVED : 0;
}

/* Consumes @dst too. @exit has its plane, and gets its neighbour. */
static int transmit_on_plane(struct mrc_exit *exit, struct dst_entry *dst, struct sk_buff *skb)
{
	unsigned int length = skb->len;
	struct net_device *netdev;
	int err;

	err = -ENETUNREACH;
	if (!dst)
		goto drop;
	netdev = READ_ONCE(dst->dev);
	err = -EMSGSIZE;
	if (length > READ_ONCE(netdev->mtu))
		goto drop;
	err = -ENOBUFS;
	exit->neigh = next_hop(dst, netdev, skb, &exit->skip_cache);
	if (IS_ERR(exit->neigh))
		goto drop;

	err = output_packet(exit->plane->port, dst, exit->neigh, skb, exit->skip_cache);
	dst_release(dst);
	return note_sending(exit, length, err);

drop:
	dst_release(dst);
	kfree_skb(skb);
	return err;
}

/* Tunnels make their source ports from the hash too, and must go on spraying. */
static bool leads_to_a_qdisc(const struct net_device *netdev)
{
	if (is_vlan_dev(netdev) || netif_is_bond_master(netdev) || netif_is_macvlan(netdev))
		return true;
	return rcu_dereference_bh(netdev_get_tx_queue(netdev, 0)->qdisc)->enqueue &&
	       !netif_is_vxlan(netdev) && !netif_is_geneve(netdev);
}

/*
 * fq_codel would take each EV for a flow, and give each as much as a whole TCP connection.
 * Bonds and multipath routes ignore a hash that is not marked as of layer 4.
 */
static void set_flow_hash(const struct mrc_nexthops *hops, const struct mrc_exit *exit,
			  struct sk_buff *skb)
{
	if (exit->has_qdisc && skb->priority != TC_PRIO_CONTROL)
		__skb_set_sw_hash(skb, hops->flow_hash, false);
}

static noinline int find_exit_and_send(struct mrc_nexthops *hops, u8 number, struct sk_buff *skb,
				       struct mrc_exits *exits)
{
	struct mrc_exit exit = { .plane = mrc_port_plane(hops->port, number) };
	struct dst_entry *dst = exit.plane ? get_dst(hops, exit.plane) : NULL;
	struct mrc_ends way __uninitialized;
	bool same_for_all;
	int err;

	if (!dst) {
		kfree_skb(skb);
		return -ENETUNREACH;
	}
	if (mrc_nexthops_way(hops, number, &way) &&
	    unlikely(mrc_filter_would_expose(hops->port, dst, &hops->ends, &way))) {
		dst_release(dst);
		kfree_skb(skb);
		return -ENOKEY;
	}

	/* The host's rules see each packet, and under SRv6 each has its own destination. */
	same_for_all = exits && !dst->lwtstate && !mrc_frame_srv6_length(skb) &&
		       !mrc_filter_sees_output(dev_net(READ_ONCE(dst->dev)), skb);
	exit.has_qdisc = leads_to_a_qdisc(READ_ONCE(dst->dev));
	set_flow_hash(hops, &exit, skb);
	err = transmit_on_plane(&exit, dst, skb);
	if (!err && same_for_all) {
		exits->of[number - 1] = exit;
		exits->known |= BIT(number);
	}
	return err;
}

int mrc_nexthops_send(struct mrc_nexthops *hops, u8 number, struct sk_buff *skb,
		      struct mrc_exits *exits)
{
	const struct mrc_exit *exit =
		exits && exits->known & BIT(number) ? &exits->of[number - 1] : NULL;
	unsigned int length = skb->len;

	if (!exit || unlikely(length > READ_ONCE(exit->neigh->dev->mtu)))
		return find_exit_and_send(hops, number, skb, exits);
	set_flow_hash(hops, exit, skb);
	return note_sending(exit, length, send_to_neighbour(exit->neigh, skb, exit->skip_cache));
}

int mrc_port_send(struct mrc_port *port, u8 number, const struct mrc_ends *ends,
		  struct sk_buff *skb)
{
	const struct in6_addr *outer = mrc_frame_srv6_length(skb) ? &ipv6_hdr(skb)->daddr : NULL;
	struct mrc_exit exit = { .plane = mrc_port_plane(port, number) };

	return transmit_on_plane(&exit, exit.plane ? mrc_fib_lookup(exit.plane, ends, outer) : NULL,
				 skb);
}
