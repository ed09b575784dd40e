// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Linux sends to a destination by its one best route, and MRC by every plane that
 * has any. That must not put packets on a network that the host keeps them off:
 *
 * - An address on a VLAN above a plane is used only on that VLAN.
 * - If the host prefers a route that is none of the planes', such as a tunnel's or
 *   a blackhole, then a plane's broader route, such as a default one, is not used.
 * - An address that the host has given up is not used at all.
 */

#include <net/addrconf.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "fib.h"

/* Where a lookup ended. @netdev is the loopback for a route that rejects. */
struct fib_match {
	const struct net_device *netdev;
	u32 table;
	u32 metric;
	u8 prefix_length;
};

static bool is_the_ports(const struct mrc_port *port, const struct net_device *netdev)
{
	return netdev == READ_ONCE(port->netdev) || mrc_port_plane_of(port, netdev);
}

/*
 * Of two routes that differ only in their metrics, either will do. One that a rule
 * has found for the plane in a table of its own is the administrator's wish.
 */
static bool overrules_plane(const struct mrc_port *port, const struct fib_match *preferred,
			    const struct fib_match *planes)
{
	if (preferred->netdev == planes->netdev || is_the_ports(port, preferred->netdev))
		return false;
	if (preferred->table != planes->table)
		return planes->table == RT_TABLE_MAIN;
	return preferred->prefix_length > planes->prefix_length;
}

static bool match_ipv4(struct net *net, struct flowi4 flow, struct fib_match *match)
{
	struct fib_result result;

	if (fib_lookup(net, &flow, &result, 0) || result.type != RTN_UNICAST)
		return false;
	*match = (struct fib_match){ FIB_RES_DEV(result), result.table->tb_id,
				     result.fi->fib_priority, result.prefixlen };
	return true;
}

/* For the route that the host itself would take, in the VRF of @netdev. */
static struct flowi4 ipv4_flow(const struct mrc_port *port, const struct net_device *netdev,
			       const struct mrc_ends *ends)
{
	return (struct flowi4){
		.flowi4_oif = l3mdev_master_ifindex_rcu(netdev),
		.flowi4_iif = LOOPBACK_IFINDEX,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = ends->saddr.s6_addr32[3],
		.daddr = ends->daddr.s6_addr32[3],
		.fl4_dport = htons(READ_ONCE(port->udp_port)),
	};
}

static struct dst_entry *lookup_ipv4(const struct mrc_port *port, struct net_device *netdev,
				     const struct mrc_ends *ends)
{
	struct flowi4 flow = ipv4_flow(port, netdev, ends);
	struct net *net = dev_net(netdev);
	struct fib_match preferred, planes;
	bool has_preference = match_ipv4(net, flow, &preferred);
	struct rtable *rt;

	/* Given an interface, the output lookup takes any unrouted address for a neighbour. */
	flow.flowi4_oif = netdev->ifindex;
	if (!match_ipv4(net, flow, &planes))
		return NULL;
	if (has_preference && overrules_plane(port, &preferred, &planes))
		return NULL;

	/* This one leaves IPsec out, and refuses a source that is not the host's. */
	rt = __ip_route_output_key(net, &flow);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static bool match_ipv6(const struct dst_entry *dst, struct fib_match *match)
{
	const struct rt6_info *rt = container_of(dst, struct rt6_info, dst);
	const struct fib6_info *route = rcu_dereference(rt->from);

	if (!route || (rt->rt6i_flags & RTF_LOCAL))
		return false;
	*match = (struct fib_match){ READ_ONCE(dst->dev), route->fib6_table->tb6_id,
				     route->fib6_metric, route->fib6_dst.plen };
	return true;
}

static struct flowi6 ipv6_flow(const struct mrc_port *port, const struct net_device *netdev,
			       const struct mrc_ends *ends, const struct in6_addr *outer)
{
	return (struct flowi6){
		.flowi6_oif = l3mdev_master_ifindex_rcu(netdev),
		.flowi6_proto = outer ? IPPROTO_IPV6 : IPPROTO_UDP,
		.saddr = ends->saddr,
		.daddr = outer ? *outer : ends->daddr,
		.fl6_dport = outer ? 0 : htons(READ_ONCE(port->udp_port)),
	};
}

static struct dst_entry *lookup_ipv6(const struct mrc_port *port, struct net_device *netdev,
				     const struct mrc_ends *ends, const struct in6_addr *outer)
{
	struct flowi6 flow = ipv6_flow(port, netdev, ends, outer), by_plane = flow;
	struct net *net = dev_net(netdev);
	struct fib_match preferred, planes;
	struct dst_entry *dst;
	bool has_preference;

	dst = ip6_route_output(net, NULL, &flow);
	has_preference = match_ipv6(dst, &preferred);
	dst_release(dst);

	/* With a source address, the interface would otherwise be no more than a wish. */
	by_plane.flowi6_oif = netdev->ifindex;
	dst = ip6_route_output_flags(net, NULL, &by_plane, RT6_LOOKUP_F_IFACE);
	if (has_preference && match_ipv6(dst, &planes) &&
	    overrules_plane(port, &preferred, &planes)) {
		dst_release(dst);
		return NULL;
	}
	return dst;
}

/* Being a GID is not enough: each device has a link-local one, whether the host does or not. */
static bool host_has_ipv6(const struct net_device *holder, const struct in6_addr *addr)
{
	return ipv6_mod_enabled() &&
	       ipv6_chk_addr_and_flags(dev_net(holder), addr, holder, true, 0, IFA_F_DADFAILED);
}

/* A link-local address means nothing beyond the netdev that it is on. */
static bool is_link_local(const struct mrc_ends *ends)
{
	return (ipv6_addr_type(&ends->saddr) | ipv6_addr_type(&ends->daddr)) & IPV6_ADDR_LINKLOCAL;
}

struct dst_entry *mrc_fib_lookup(const struct mrc_plane *plane, const struct mrc_ends *ends,
				 const struct in6_addr *outer)
{
	struct net_device *holder = mrc_port_holder(plane->port, &ends->saddr, ends->ifindex);
	struct net_device *netdev = plane->netdev;
	struct dst_entry *dst = NULL;

	if (!holder)
		return NULL;
	if (!outer && mrc_plane_is_under(plane, holder))
		netdev = holder;
	if (is_link_local(ends) && netdev != holder)
		return NULL;

	if (ipv6_addr_v4mapped(&ends->daddr))
		dst = lookup_ipv4(plane->port, netdev, ends);
	else if (host_has_ipv6(holder, &ends->saddr))
		dst = lookup_ipv6(plane->port, netdev, ends, outer);

	if (dst && (dst->error || READ_ONCE(dst->dev) != netdev)) {
		dst_release(dst);
		return NULL;
	}
	return dst;
}

static bool leads_elsewhere(const struct mrc_port *port, const struct net_device *holder,
			    const struct fib_match *match)
{
	return !is_the_ports(port, match->netdev) &&
	       (match->prefix_length ||
		match->table != (l3mdev_fib_table(holder) ?: RT_TABLE_MAIN));
}

static int ipv4_route_error(struct net *net, struct flowi4 flow)
{
	struct fib_result result;

	return fib_lookup(net, &flow, &result, 0);
}

static bool ipv4_diverts(const struct mrc_port *port, const struct net_device *holder,
			 const struct mrc_ends *ends)
{
	struct flowi4 flow = ipv4_flow(port, holder, ends);
	int err = ipv4_route_error(dev_net(holder), flow);
	struct fib_match match;

	if (!err)
		return match_ipv4(dev_net(holder), flow, &match) &&
		       leads_elsewhere(port, holder, &match);
	if (err != -EHOSTUNREACH)
		return err != -ENETUNREACH;
	/* An error has no prefix. Only a default route, as VRFs have, covers the far half too. */
	flow.daddr ^= htonl(BIT(31));
	return ipv4_route_error(dev_net(holder), flow) != err;
}

bool mrc_fib_diverts(const struct mrc_port *port, const struct net_device *holder,
		     const struct mrc_ends *ends)
{
	struct fib_match match;
	struct dst_entry *dst;
	struct flowi6 flow;
	bool matched;

	if (ipv6_addr_v4mapped(&ends->daddr))
		return ipv4_diverts(port, holder, ends);
	if (!ipv6_mod_enabled() || is_link_local(ends))
		return false;
	flow = ipv6_flow(port, holder, ends, NULL);
	dst = ip6_route_output(dev_net(holder), NULL, &flow);
	matched = dst->error != -ENETUNREACH && match_ipv6(dst, &match);
	dst_release(dst);
	return matched && leads_elsewhere(port, holder, &match);
}

/* Ordinary IP */

static struct dst_entry *reroute_ipv4(const struct net_device *netdev, const struct sk_buff *skb,
				      struct fib_match *match)
{
	struct net *net = dev_net(netdev);
	struct flowi4 flow = {
		.flowi4_oif = netdev->ifindex,
		.flowi4_iif = LOOPBACK_IFINDEX,
		.flowi4_mark = skb->mark,
		.flowi4_proto = ip_hdr(skb)->protocol,
		/* The host may be forwarding it. */
		.flowi4_flags = FLOWI_FLAG_ANYSRC,
		.saddr = ip_hdr(skb)->saddr,
		.daddr = ip_hdr(skb)->daddr,
	};
	struct rtable *rt;

	if (!match_ipv4(net, flow, match))
		return NULL;
	rt = __ip_route_output_key(net, &flow);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *reroute_ipv6(const struct net_device *netdev, const struct sk_buff *skb,
				      struct fib_match *match)
{
	struct flowi6 flow = {
		.flowi6_oif = netdev->ifindex,
		.flowi6_mark = skb->mark,
		.flowi6_proto = ipv6_hdr(skb)->nexthdr,
		.saddr = ipv6_hdr(skb)->saddr,
		.daddr = ipv6_hdr(skb)->daddr,
	};
	struct dst_entry *dst;

	dst = ip6_route_output_flags(dev_net(netdev), NULL, &flow, RT6_LOOKUP_F_IFACE);
	if (match_ipv6(dst, match))
		return dst;
	dst_release(dst);
	return NULL;
}

/* By the loopback, this finds IPv6's routes that reject. IPv4's end the lookup by any netdev. */
static struct dst_entry *reroute_packet(const struct net_device *netdev, const struct sk_buff *skb,
					struct fib_match *match)
{
	struct dst_entry *dst = skb->protocol == htons(ETH_P_IP) ?
					reroute_ipv4(netdev, skb, match) :
					reroute_ipv6(netdev, skb, match);

	if (dst && READ_ONCE(dst->dev) == netdev)
		return dst;
	dst_release(dst);
	return NULL;
}

struct dst_entry *mrc_fib_route_by(const struct net_device *netdev, const struct sk_buff *skb)
{
	struct fib_match match;

	return reroute_packet(netdev, skb, &match);
}

static bool is_better_match(const struct fib_match *one, const struct fib_match *other)
{
	if (one->prefix_length != other->prefix_length)
		return one->prefix_length > other->prefix_length;
	return one->metric < other->metric;
}

/* A lookup can insist on a netdev but cannot exclude one, so each is tried. */
struct dst_entry *mrc_fib_route_around(const struct net_device *avoided, const struct sk_buff *skb)
{
	int vrf = l3mdev_master_ifindex_rcu(avoided);
	struct fib_match match, best_match = {};
	struct dst_entry *best = NULL, *dst;
	struct net_device *netdev;

	for_each_netdev_rcu(dev_net(avoided), netdev) {
		if (netdev->netdev_ops == avoided->netdev_ops || !netif_running(netdev) ||
		    netif_is_l3_master(netdev) || l3mdev_master_ifindex_rcu(netdev) != vrf)
			continue;
		dst = reroute_packet(netdev, skb, &match);
		if (dst && (!best || is_better_match(&match, &best_match))) {
			swap(best, dst);
			best_match = match;
		}
		dst_release(dst);
	}
	if (best && best->error) {
		dst_release(best);
		return NULL;
	}
	return best;
}

bool mrc_fib_leads_back_by(const struct net_device *netdev, __be32 saddr, __be32 daddr)
{
	struct flowi4 flow = {
		.flowi4_oif = l3mdev_master_ifindex_rcu(netdev),
		.flowi4_iif = LOOPBACK_IFINDEX,
		.saddr = daddr,
		.daddr = saddr,
	};
	struct fib_match match;

	/* IP refuses these sources in the same step, which the caller is about to spare them. */
	if (ipv4_is_multicast(saddr) || ipv4_is_lbcast(saddr) || ipv4_is_zeronet(saddr) ||
	    ipv4_is_loopback(saddr))
		return false;
	return match_ipv4(dev_net(netdev), flow, &match) && match.netdev == netdev;
}
