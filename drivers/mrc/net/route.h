/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sends finished IP packets on a chosen plane, by the kernel's routes and
 * neighbours. Except where noted, call with bottom halves off and under RCU.
 */
#ifndef MRC_NET_ROUTE_H
#define MRC_NET_ROUTE_H

#include <net/dst_cache.h>

#include "port.h"

/**
 * struct mrc_route - the ways from one of a port's addresses to one destination
 * @port: the sender
 * @saddr: its address
 * @daddr: the destination
 * @redirect: if set, may replace the address that is looked up for a plane
 * @missing: mask of the planes on which the last lookup found no route
 * @recheck: when to look at those again, in jiffies
 * @loopback: the destination is the port itself
 * @cache: by plane, from plane 1
 */
struct mrc_route {
	struct mrc_port *port;
	struct in6_addr saddr;
	struct in6_addr daddr;
	void (*redirect)(struct mrc_route *route, u8 number, struct in6_addr *daddr);
	unsigned long missing;
	unsigned long recheck;
	bool loopback;
	struct dst_cache cache[MRC_MAX_PLANES];
};

/* These three may sleep. A plane is forgotten after it has been deleted. */
int mrc_route_init(struct mrc_route *route, struct mrc_port *port, const struct in6_addr *saddr,
		   const struct in6_addr *daddr, bool loopback);
void mrc_route_cleanup(struct mrc_route *route);
void mrc_route_forget_plane(struct mrc_route *route, u8 number);

/* The mask of planes that are usable and have a route, by fresh lookups. */
u32 mrc_route_resolve(struct mrc_route *route);

/* The same as far as is known; cheap enough for every packet. */
u32 mrc_route_planes(struct mrc_route *route);

/*
 * Both consume @skb, and return 0, -ENETUNREACH, -EMSGSIZE or -ENOBUFS. The
 * first is for a route that does not loop back, and the second for a destination
 * that has no struct mrc_route.
 */
int mrc_route_send(struct mrc_route *route, u8 number, struct sk_buff *skb);
int mrc_port_send(struct mrc_port *port, u8 number, struct sk_buff *skb);

#endif /* MRC_NET_ROUTE_H */
