// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <net/ip6_route.h>
#include <net/ndisc.h>
#include <net/route.h>

#include "route.h"

/* Routes come and go unannounced, so traffic itself drives the search for lost ones. */
#define RECHECK_INTERVAL (HZ / 50)

int mrc_route_init(struct mrc_route *route, struct mrc_port *port, const struct in6_addr *saddr,
		   const struct in6_addr *daddr, bool loopback)
{
	unsigned int i;

	*route = (struct mrc_route){
		.port = port,
		.saddr = *saddr,
		.daddr = *daddr,
		.recheck = jiffies,
		.loopback = loopback,
	};
	for (i = 0; i < ARRAY_SIZE(route->cache); i++) {
		if (dst_cache_init(&route->cache[i], GFP_KERNEL_ACCOUNT)) {
			mrc_route_cleanup(route);
			return -ENOMEM;
		}
	}
	return 0;
}

void mrc_route_cleanup(struct mrc_route *route)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(route->cache); i++)
		dst_cache_destroy(&route->cache[i]);
}

/* A cached route must not outlive its namespace, which the plane may be leaving. */
void mrc_route_forget_plane(struct mrc_route *route, u8 number)
{
	dst_cache_reset_now(&route->cache[number - 1]);
}

static struct dst_entry *lookup_ipv4(struct net_device *netdev, __be32 daddr)
{
	struct flowi4 flow = {
		.flowi4_oif = netdev->ifindex,
		.flowi4_iif = LOOPBACK_IFINDEX,
		.flowi4_proto = IPPROTO_UDP,
		.daddr = daddr,
	};
	struct fib_result result;
	struct rtable *rt;

	/* Given an interface, the output lookup takes any unrouted address for a neighbour. */
	if (fib_lookup(dev_net(netdev), &flow, &result, 0) || result.type != RTN_UNICAST)
		return NULL;

	rt = ip_route_output_key(dev_net(netdev), &flow);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *lookup_ipv6(struct net_device *netdev, const struct in6_addr *daddr)
{
	/* With a source address the interface would be no more than a preference. */
	struct flowi6 flow = {
		.flowi6_oif = netdev->ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.daddr = *daddr,
	};

	/* With ipv6.disable=1 there are no tables, and still a link-local GID. */
	if (!ipv6_mod_enabled())
		return NULL;
	return ip6_route_output(dev_net(netdev), NULL, &flow);
}

/* The family is the packet's: an SRv6 path may be any bits, those of a mapped address too. */
static struct dst_entry *lookup(const struct mrc_plane *plane, const struct in6_addr *daddr,
				bool ipv4)
{
	struct dst_entry *dst;

	if (ipv4)
		dst = lookup_ipv4(plane->netdev, daddr->s6_addr32[3]);
	else
		dst = lookup_ipv6(plane->netdev, daddr);

	if (dst && (dst->error || READ_ONCE(dst->dev) != plane->netdev)) {
		dst_release(dst);
		return NULL;
	}
	return dst;
}

/* A link-local address means nothing beyond the netdev that it is on. */
static bool in_scope(const struct mrc_route *route, const struct mrc_plane *plane)
{
	int types = ipv6_addr_type(&route->saddr) | ipv6_addr_type(&route->daddr);

	return !(types & IPV6_ADDR_LINKLOCAL) || plane->netdev == READ_ONCE(route->port->netdev);
}

/* Returns a reference, or NULL. */
static struct dst_entry *get_dst(struct mrc_route *route, const struct mrc_plane *plane)
{
	struct dst_cache *cache = &route->cache[plane->number - 1];
	struct dst_entry *dst = dst_cache_get(cache);
	struct in6_addr daddr;
	bool ipv4;

	if (likely(dst))
		return dst;

	daddr = route->daddr;
	ipv4 = ipv6_addr_v4mapped(&daddr);
	if (route->redirect)
		route->redirect(route, plane->number, &daddr);
	dst = in_scope(route, plane) ? lookup(plane, &daddr, ipv4) : NULL;
	if (!dst)
		set_bit(plane->number, &route->missing);
	else if (ipv4)
		dst_cache_set_ip4(cache, dst, route->saddr.s6_addr32[3]);
	else
		dst_cache_set_ip6(cache, dst, &route->saddr);
	return dst;
}

u32 mrc_route_resolve(struct mrc_route *route)
{
	u32 planes = 0;
	u8 number;

	if (route->loopback)
		return BIT(MRC_LOOPBACK_PLANE);

	WRITE_ONCE(route->recheck, jiffies + RECHECK_INTERVAL);
	mrc_for_each_plane(number) {
		const struct mrc_plane *plane = mrc_port_plane(route->port, number);
		struct dst_entry *dst = plane ? get_dst(route, plane) : NULL;

		if (dst) {
			clear_bit(number, &route->missing);
			planes |= BIT(number);
			dst_release(dst);
		}
	}
	return planes & READ_ONCE(route->port->usable);
}

u32 mrc_route_planes(struct mrc_route *route)
{
	u32 usable = READ_ONCE(route->port->usable);
	u32 missing = READ_ONCE(route->missing) & usable;

	if (route->loopback || (missing && time_after(jiffies, READ_ONCE(route->recheck))))
		return mrc_route_resolve(route);
	return usable & ~missing;
}

static struct neighbour *next_hop(struct dst_entry *dst, struct sk_buff *skb, bool *skip_cache)
{
	if (skb->protocol == htons(ETH_P_IP))
		return ip_neigh_for_gw(dst_rtable(dst), skb, skip_cache);
	return ip_neigh_gw6(skb->dev, rt6_nexthop(dst_rt6_info(dst), &ipv6_hdr(skb)->daddr));
}

/*
 * Straight to the neighbour: the IP layer would only add fragmentation, which
 * MRC cannot take, and a conntrack entry for every EV. Consumes @dst too.
 */
static int transmit(struct mrc_plane *plane, struct dst_entry *dst, struct sk_buff *skb)
{
	unsigned int length = skb->len;
	struct neighbour *neigh;
	bool skip_cache = false;
	int err;

	err = -ENETUNREACH;
	if (!dst)
		goto drop;
	err = -EMSGSIZE;
	if (length > READ_ONCE(plane->netdev->mtu))
		goto drop;

	err = -ENOBUFS;
	skb->dev = plane->netdev;
	if (skb_cow_head(skb, LL_RESERVED_SPACE(skb->dev)))
		goto drop;
	neigh = next_hop(dst, skb, &skip_cache);
	if (IS_ERR(neigh))
		goto drop;
	dst_release(dst);

	err = neigh_output(neigh, skb, skip_cache);
	if (net_xmit_eval(err))
		return -ENOBUFS;
	this_cpu_inc(plane->stats->tx_packets);
	this_cpu_add(plane->stats->tx_bytes, length);
	return 0;

drop:
	dst_release(dst);
	kfree_skb(skb);
	return err;
}

int mrc_route_send(struct mrc_route *route, u8 number, struct sk_buff *skb)
{
	struct mrc_plane *plane = mrc_port_plane(route->port, number);

	return transmit(plane, plane ? get_dst(route, plane) : NULL, skb);
}

int mrc_port_send(struct mrc_port *port, u8 number, struct sk_buff *skb)
{
	struct mrc_plane *plane = mrc_port_plane(port, number);
	bool ipv4 = skb->protocol == htons(ETH_P_IP);
	struct in6_addr daddr;

	if (ipv4)
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &daddr);
	else
		daddr = ipv6_hdr(skb)->daddr;
	return transmit(plane, plane ? lookup(plane, &daddr, ipv4) : NULL, skb);
}
