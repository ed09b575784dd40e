/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The hosts that a NIC has QPs with, and the operations that belong to no QP. */
#ifndef MRC_NIC_PEER_H
#define MRC_NIC_PEER_H

#include <linux/timer.h>

#include "../proto/path/endpoint.h"
#include "packet.h"

/**
 * struct mrc_peer - what all QPs between two addresses share, if they have the same policy
 * @flow: for endpoint operations; it holds the policy
 * @route: the next hops
 * @planes: the peer's working planes, for QPs to read without a lock
 * @lock: taken only for endpoint operations
 * @status: the exchange of port status updates
 * @closed: the last QP has gone
 * @timer: repeats updates; idle while all is well
 * @users: QPs; under nic->config_lock
 * @link: in nic->peers
 * @rcu: for freeing
 */
struct mrc_peer {
	struct mrc_flow flow;
	struct mrc_route route;
	u32 planes;
	spinlock_t lock; /* the next two */
	struct mrc_port_status status;
	bool closed;
	struct timer_list timer;
	unsigned int users;
	struct hlist_node link;
	struct rcu_head rcu;
};

struct mrc_peer *mrc_peer_get(struct mrc_nic *nic, const struct mrc_ends *ends,
			      const struct mrc_policy *choice);
void mrc_peer_put(struct mrc_peer *peer);

static inline bool mrc_peer_sent(const struct mrc_peer *peer, const struct mrc_frame *frame)
{
	return ipv6_addr_equal(&frame->saddr, &peer->route.ends.daddr) &&
	       ipv6_addr_equal(&frame->daddr, &peer->route.ends.saddr);
}

void mrc_peers_announce_planes(struct mrc_nic *nic);
void mrc_peers_forget_plane(struct mrc_nic *nic, u8 number);

void mrc_endpoint_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt, u64 arrival);

/* probe.c */
bool mrc_probe_awaits_wrapped(struct mrc_nic *nic, const struct mrc_arrival *arrival);
bool mrc_probe_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
		       const struct mrc_packet *pkt, u64 arrival);

#endif /* MRC_NIC_PEER_H */
