/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which of the host's routes a plane may use. */
#ifndef MRC_NET_FIB_H
#define MRC_NET_FIB_H

#include <net/dst.h>

#include "port.h"

/**
 * struct mrc_ends - who sends to whom; IPv4 addresses are mapped
 * @saddr: one of the port's addresses
 * @daddr: the destination
 * @ifindex: which netdev's @saddr it is, if several have that address; may be 0
 */
struct mrc_ends {
	struct in6_addr saddr;
	struct in6_addr daddr;
	int ifindex;
};

/*
 * A reference to the route between @ends through @plane, or NULL. Under SRv6 it is
 * the route to @outer, which is otherwise NULL. Call under RCU.
 */
struct dst_entry *mrc_fib_lookup(const struct mrc_plane *plane, const struct mrc_ends *ends,
				 const struct in6_addr *outer);

/*
 * Whether the host has a route of its own for @ends that rejects, or that is by none of the
 * port's netdevs. A default route in the table of @holder does not count. Call under RCU.
 */
bool mrc_fib_diverts(const struct mrc_port *port, const struct net_device *holder,
		     const struct mrc_ends *ends);

/*
 * For an ordinary IP packet that the host has routed to an mrc netdev: a reference to its
 * route by @netdev, or to the best of its routes by any other type of netdev than that of
 * @avoided. NULL if there is none. Call under RCU.
 */
struct dst_entry *mrc_fib_route_by(const struct net_device *netdev, const struct sk_buff *skb);
struct dst_entry *mrc_fib_route_around(const struct net_device *avoided, const struct sk_buff *skb);

/* Whether the host's best route for an answer to a packet is by @netdev. Call under RCU. */
bool mrc_fib_leads_back_by(const struct net_device *netdev, __be32 saddr, __be32 daddr);

#endif /* MRC_NET_FIB_H */
