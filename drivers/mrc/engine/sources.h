/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The addresses that a device has had datagrams from. It acknowledges each datagram, drops
 * duplicates, and undoes the reordering of its many paths, by the rules of
 * proto/channel/datagram.h.
 */
#ifndef MRC_ENGINE_SOURCES_H
#define MRC_ENGINE_SOURCES_H

#include "../steer/steer.h"

struct mrc_sources;

/* Is given each new datagram in its turn. It does not keep the buffer, nor look at @bth. */
typedef void mrc_deliver_fn(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			    const struct mrc_packet *pkt);

struct mrc_sources *mrc_sources_create(struct mrc_nic *nic, mrc_deliver_fn *deliver);
void mrc_sources_destroy(struct mrc_sources *sources);

/* Call with bottom halves off and under RCU. The buffer stays the caller's. */
void mrc_sources_receive(struct mrc_sources *sources, const struct mrc_arrival *arrival,
			 const struct mrc_packet *pkt, u64 now);

#endif /* MRC_ENGINE_SOURCES_H */
