/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A host that the NIC has QPs with. Only steer/ sees inside it. */
#ifndef MRC_STEER_PEER_H
#define MRC_STEER_PEER_H

#include <linux/timer.h>

#include "../proto/path/endpoint.h"
#include "flow.h"
#include "hello.h"
#include "path_mtu.h"

enum mrc_peer_purpose {
	MRC_PEER_FOR_QPS,
	MRC_PEER_FOR_PROBES,
	MRC_PEER_FOR_SURVEY, /* as for probes, with a hello even if no plane needs one */
};

/* Finds a peer by the source of a packet. */
struct mrc_sender_key {
	struct hlist_node link;
	const struct in6_addr *addr;
	struct mrc_peer *peer;
};

/**
 * struct mrc_peer - what all QPs between two addresses share, if they have the same route
 * @flow: for endpoint operations; it holds the route
 * @hops: its next hop on each plane
 * @planes: ours that lead to a working plane of the peer, for QPs to read without a lock
 * @lock: taken only for endpoint operations
 * @status: the exchange of port status updates
 * @closed: the last QP has gone
 * @timer: repeats updates; idle while all is well
 * @mtu: looks for planes whose MTU is too small
 * @hello: learns the peer's address on each plane
 * @greeted: an administrator has made it, and no QP can use it
 * @greeting_end: when it then goes, in jiffies
 * @users: QPs; under steer->lock
 * @key: its place in a listing, with room for a plane's number in the low byte
 * @sender: in steer->senders, for its GID
 * @link: in steer->peers
 * @rcu: for freeing
 */
struct mrc_peer {
	struct mrc_flow flow;
	struct mrc_nexthops hops;
	u32 planes;
	spinlock_t lock; /* the next two, and @hello */
	struct mrc_port_status status;
	bool closed;
	struct timer_list timer;
	struct mrc_mtu_watch mtu;
	struct mrc_hello hello;
	bool greeted;
	unsigned long greeting_end;
	unsigned int users;
	u64 key;
	struct mrc_sender_key sender;
	struct hlist_node link;
	struct rcu_head rcu;
};

#define MRC_PEER_KEY_STEP 256

/* These three need steer->lock. The last returns the first peer whose planes' keys reach @key. */
struct mrc_peer *mrc_peer_create(struct mrc_nic *nic, const struct mrc_ends *ends,
				 struct mrc_route *route, enum mrc_peer_purpose purpose);
void mrc_peer_destroy(struct mrc_peer *peer);
struct mrc_peer *mrc_peer_from(struct mrc_steer *steer, u64 key);

/* With bottom halves off. @key and @addr must outlive their deletion by a grace period. */
void mrc_sender_add(struct mrc_steer *steer, struct mrc_sender_key *key, struct mrc_peer *peer,
		    const struct in6_addr *addr);
void mrc_sender_del(struct mrc_steer *steer, struct mrc_sender_key *key);

/* With the peer's lock. */
void mrc_peer_take_port_status(struct mrc_peer *peer, const struct mrc_packet *pkt, u64 now);

#endif /* MRC_STEER_PEER_H */
