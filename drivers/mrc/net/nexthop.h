/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sends finished IP packets on a chosen plane, by the kernel's routes and
 * neighbours. Except where noted, call with bottom halves off and under RCU.
 */
#ifndef MRC_NET_NEXTHOP_H
#define MRC_NET_NEXTHOP_H

#include "fib.h"

/**
 * struct mrc_ways - the addresses that stand in for two GIDs; never changed once in use
 * @local: by our plane; :: if it has none
 * @remote: by the peer's plane; :: unless it is proven to be the peer's
 * @proven: by our plane, the mask of the peer's whose packets it takes
 * @partner: by our plane, the peer's plane that it sends to; with 0 it uses the GIDs
 */
struct mrc_ways {
	struct in6_addr local[MRC_MAX_PLANES + 1];
	struct in6_addr remote[MRC_MAX_PLANES + 1];
	u32 proven[MRC_MAX_PLANES + 1];
	u8 partner[MRC_MAX_PLANES + 1];
};

/**
 * struct mrc_nexthops - the ways from one of a port's addresses to one destination
 * @port: the sender
 * @ends: its address and the destination
 * @ways: other addresses for some planes, or NULL
 * @outer_destination: under SRv6, gives the address to look up for a plane if it has one
 * @missing: mask of the planes on which the last lookup found no route
 * @recheck: when to look at those again, in jiffies
 * @expiry: when to look up all planes afresh, in jiffies
 * @generation: goes up when the routes in @cache are to be looked up again
 * @flow_hash: what the host's own qdiscs know the data by
 * @loopback: the destination is the port itself
 * @cache: by plane, from plane 1
 */
struct mrc_nexthops {
	struct mrc_port *port;
	struct mrc_ends ends;
	const struct mrc_ways __rcu *ways;
	bool (*outer_destination)(struct mrc_nexthops *hops, u8 number, struct in6_addr *outer);
	unsigned long missing;
	unsigned long recheck;
	unsigned long expiry;
	atomic_t generation;
	u32 flow_hash;
	bool loopback;
	struct mrc_hop __rcu *cache[MRC_MAX_PLANES];
};

/* These three may be called anywhere. A plane is forgotten after it has been deleted. */
void mrc_nexthops_init(struct mrc_nexthops *hops, struct mrc_port *port,
		       const struct mrc_ends *ends, bool loopback);
void mrc_nexthops_cleanup(struct mrc_nexthops *hops);
void mrc_nexthops_forget_plane(struct mrc_nexthops *hops, u8 number);

/* The caller serializes these calls, and frees the old ways after a grace period. */
void mrc_nexthops_set_ways(struct mrc_nexthops *hops, const struct mrc_ways *ways);

/* If the plane has addresses of its own for this destination, puts them in @ends. */
static inline bool mrc_nexthops_way(const struct mrc_nexthops *hops, u8 number,
				    struct mrc_ends *ends)
{
	const struct mrc_ways *ways = rcu_dereference(hops->ways);

	if (!ways || number > MRC_MAX_PLANES || !ways->partner[number])
		return false;
	ends->saddr = ways->local[number];
	ends->daddr = ways->remote[ways->partner[number]];
	return true;
}

/* Whether @frame goes between two addresses that are proven to stand in for the GIDs. */
bool mrc_nexthops_lead_back(const struct mrc_nexthops *hops, const struct mrc_frame *frame);

/* The longest IP packet that every plane can carry, or 0 if no usable plane has a route. */
u32 mrc_nexthops_mtu(struct mrc_nexthops *hops);

/* Fills @name, of IFNAMSIZ bytes, with the netdev of a plane's route. False if it has none. */
bool mrc_nexthops_netdev(struct mrc_nexthops *hops, u8 number, char *name);

/* The mask of planes that are usable and have a route; cheap enough for every packet. */
u32 mrc_nexthops_planes(struct mrc_nexthops *hops);

/* Whether @skb could leave by @dst at once. If not, ARP or ND is started. */
bool mrc_nexthop_resolve(struct dst_entry *dst, struct sk_buff *skb);

/**
 * struct mrc_exits - the next hops that the first packets of a burst have found for the rest
 * @known: mask of the planes that have one; 0 to begin with
 * @of: by plane, from plane 1. They last as long as the RCU read section.
 */
struct mrc_exits {
	u32 known;
	struct mrc_exit {
		struct mrc_plane *plane;
		struct neighbour *neigh;
		bool skip_cache;
		bool has_qdisc;
	} of[MRC_MAX_PLANES];
};

/* The packet has been queued until ARP or ND finds its next hop. */
#define MRC_SEND_UNRESOLVED 1

/*
 * Both consume @skb, and return 0, MRC_SEND_UNRESOLVED, -ENETUNREACH, -EBUSY if the plane's
 * queue is full, or an error of mrc_filter_send(). The first is for next hops that do not loop
 * back, and the second for a destination that has no struct mrc_nexthops. @exits may be NULL.
 */
int mrc_nexthops_send(struct mrc_nexthops *hops, u8 number, struct sk_buff *skb,
		      struct mrc_exits *exits);
int mrc_port_send(struct mrc_port *port, u8 number, const struct mrc_ends *ends,
		  struct sk_buff *skb);

#endif /* MRC_NET_NEXTHOP_H */
