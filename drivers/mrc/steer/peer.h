/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A host that the NIC has QPs with. Only steer/ sees inside it. */
#ifndef MRC_STEER_PEER_H
#define MRC_STEER_PEER_H

#include "hello.h"
#include "path_mtu.h"

enum mrc_peer_purpose {
	MRC_PEER_FOR_QPS,
	MRC_PEER_FOR_PROBES,
	MRC_PEER_FOR_SURVEY, /* as for probes, with a hello even if no plane needs one */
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
