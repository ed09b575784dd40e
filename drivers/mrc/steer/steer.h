/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What QPs ask of steer/: a peer to send to, and the profiles that apply to it. */
#ifndef MRC_STEER_STEER_H
#define MRC_STEER_STEER_H

#include "ev_table.h"
#include "flow.h"

struct mrc_peer;

int mrc_steer_create(struct mrc_nic *nic);
/* For a NIC that nobody can find any more, and that has no QP. */
void mrc_steer_destroy(struct mrc_nic *nic);

/*
 * A QP's own choice of profiles, which stay online until it is put. An id of 0
 * leaves that kind to the route. Fails with -EINVAL unless the others are online.
 */
struct mrc_route *mrc_choice_get(struct mrc_nic *nic, u64 ev_profile, u64 cc_profile);
void mrc_choice_put(struct mrc_nic *nic, struct mrc_route *choice);

/* These two may sleep. @choice may be NULL. */
struct mrc_peer *mrc_peer_get(struct mrc_nic *nic, const struct mrc_ends *ends,
			      const struct mrc_route *choice);
void mrc_peer_put(struct mrc_peer *peer);
/* A QP sends with a copy of this, which is valid until the peer is put. */
const struct mrc_flow *mrc_peer_flow(const struct mrc_peer *peer);
/* The planes that the peer reports as working. A QP asks on each pass, so it is not idle. */
u32 mrc_peer_planes(struct mrc_peer *peer);

/* A NULL route is the default one, whose profiles have the id 0. */
const struct mrc_route_attr *mrc_route_attr(const struct mrc_route *route);
/* The most EVs that the route's profile can ever have, or 0 for the default. May sleep. */
u32 mrc_route_max_evs(struct mrc_nic *nic, const struct mrc_route *route);
/* An online profile's table, which stays for as long as the caller holds the RTNL; or NULL. */
const struct mrc_ev_table *mrc_ev_profile_table(struct mrc_nic *nic, u64 id);

/* Call the rest with bottom halves off and under RCU. */

/* A reference to the route's EV table, if that is no longer @held; or else NULL. */
struct mrc_ev_table *mrc_route_newer_evs(const struct mrc_route *route,
					 const struct mrc_ev_table *held);
/* The route's CC profile, if it has changed since *@serial was set here; or else NULL. */
const struct mrc_cc_profile *mrc_route_newer_cc(const struct mrc_route *route, u64 *serial);

/*
 * If @event means that a QP, which uses @table, gave up or regained a path, this tells
 * the listener and the peer's watch for a small MTU.
 */
void mrc_flow_report_ev(const struct mrc_flow *flow, const struct mrc_ev_table *table,
			const struct mrc_event *event);

/*
 * Sends a datagram or its ACK, with no state kept for @ends. It takes a random path of
 * the first plane after @pkt's that leads there, and leaves that plane in @pkt.
 */
void mrc_steer_datagram(struct mrc_nic *nic, const struct mrc_ends *ends, u8 dscp,
			struct mrc_packet *pkt, const void *payload);

/* Takes a packet that belongs to no QP. */
void mrc_endpoint_receive(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now);

bool mrc_nic_may_unwrap(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			const struct ipv6hdr *outer);

#endif /* MRC_STEER_STEER_H */
