/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A host that the NIC has QPs with. Only steer/ sees inside it. */
#ifndef MRC_STEER_PEER_H
#define MRC_STEER_PEER_H

#include <linux/timer.h>

#include "../proto/path/endpoint.h"
#include "flow.h"
#include "path_mtu.h"

/**
 * struct mrc_peer - what all QPs between two addresses share, if they have the same route
 * @flow: for endpoint operations; it holds the route
 * @hops: its next hop on each plane
 * @planes: the peer's working planes, for QPs to read without a lock
 * @lock: taken only for endpoint operations
 * @status: the exchange of port status updates
 * @closed: the last QP has gone
 * @timer: repeats updates; idle while all is well
 * @mtu: looks for planes whose MTU is too small
 * @users: QPs; under steer->lock
 * @link: in steer->peers
 * @rcu: for freeing
 */
struct mrc_peer {
	struct mrc_flow flow;
	struct mrc_nexthops hops;
	u32 planes;
	spinlock_t lock; /* the next two */
	struct mrc_port_status status;
	bool closed;
	struct timer_list timer;
	struct mrc_mtu_watch mtu;
	unsigned int users;
	struct hlist_node link;
	struct rcu_head rcu;
};

#endif /* MRC_STEER_PEER_H */
