// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides whether to take a packet out of its SRv6 header.
 *
 * The network's filters see only the outer addresses, while a QP believes the inner
 * source. So whoever may have packets unwrapped can pose as any peer, and a packet is
 * unwrapped only if this device would itself use SRv6 toward its sender, and its outer
 * addresses are what the mirror image of that set-up would give.
 */

#include "peer.h"
#include "state.h"
#include "steer.h"

#define USID_BITS 16
#define LONG_BLOCK_BITS 32

/* A container holds its uSIDs at the front, and only zeros after them. */
static bool is_usid_container(const struct in6_addr *addr)
{
	unsigned int i;

	for (i = 1; i < ARRAY_SIZE(addr->s6_addr16); i++)
		if (addr->s6_addr16[i] && !addr->s6_addr16[i - 1])
			return false;
	return true;
}

/* A set-up does not say whether its block has 32 bits (F3216) or 16 (F1616). */
static bool in_block_of(const struct in6_addr *addr, const struct in6_addr *ours)
{
	return ipv6_prefix_equal(addr, ours, LONG_BLOCK_BITS) ||
	       (ipv6_prefix_equal(addr, ours, USID_BITS) && is_usid_container(addr));
}

/* Hosts that have outer sources of their own are not told each other's, but share a block. */
static bool source_fits(const struct mrc_route *route, const struct mrc_frame *frame,
			const struct ipv6hdr *outer)
{
	const struct in6_addr *ours = &route->attr.source;

	return ipv6_addr_equal(&outer->saddr, &frame->saddr) ||
	       (!ipv6_addr_any(ours) && in_block_of(&outer->saddr, ours));
}

/* The switches have used up all of the path but its block and the last uSIDs. */
static bool accounts_for(struct mrc_nic *nic, const struct mrc_route *route,
			 const struct mrc_arrival *arrival, const struct ipv6hdr *outer)
{
	struct in6_addr path[MRC_EV_BYTES / sizeof(struct in6_addr)] __uninitialized;
	const struct mrc_frame *frame = &arrival->frame;
	unsigned int i;

	if (!route || !source_fits(route, frame, outer))
		return false;

	/* Each plane may have a block of its own. The one of arrival is the likeliest. */
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		u8 plane = (arrival->plane - 1 + i) % MRC_MAX_PLANES + 1;

		if (mrc_route_srv6_path(route, &frame->saddr, plane, frame->source_port,
					(u8 *)path) &&
		    (in_block_of(&outer->daddr, path) ||
		     mrc_port_has_address(&nic->port, &outer->daddr)))
			return true;
	}
	return false;
}

bool mrc_nic_may_unwrap(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			const struct ipv6hdr *outer)
{
	const struct mrc_frame *frame = &arrival->frame;
	const struct mrc_peer *peer;

	/* A QP may have chosen its own profile, or have kept a route that has since gone. */
	hash_for_each_possible_rcu(nic->steer->peers, peer, link, ipv6_addr_hash(&frame->saddr))
		if (mrc_flow_receives(&peer->flow, frame) &&
		    accounts_for(nic, peer->flow.route, arrival, outer))
			return true;

	return accounts_for(nic, mrc_route_lookup(nic, &frame->saddr), arrival, outer) ||
	       (ipv6_addr_equal(&outer->saddr, &frame->saddr) &&
		mrc_probe_awaits_wrapped(nic, arrival));
}
