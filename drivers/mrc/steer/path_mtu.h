/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A peer's watch for planes whose MTU is too small. Only steer/ sees it. */
#ifndef MRC_STEER_PATH_MTU_H
#define MRC_STEER_PATH_MTU_H

#include <linux/timer.h>

#include "../proto/path/mtu.h"
#include "flow.h"

/**
 * struct mrc_mtu_watch - runs proto/path/mtu.c for a peer
 * @dormant: a plane is too small, and only new traffic will have it tried again
 * @pmtus: a bit for the path MTU of each QP that has connected to the peer
 * @flow: the peer's
 * @peer_planes: those that the peer reports as working
 * @lock: may be taken under a QP's
 * @state: the search, and what it has found
 * @timer: sends all probes and events, and so keeps them in order; idle with the peer
 */
struct mrc_mtu_watch {
	bool dormant;
	atomic_t pmtus;
	const struct mrc_flow *flow;
	const u32 *peer_planes;
	spinlock_t lock; /* @state, and writes to @dormant */
	struct mrc_mtu state;
	struct timer_list timer;
};

/* The watch and what it points to must outlive a grace period. */
void mrc_mtu_watch_init(struct mrc_mtu_watch *watch, struct mrc_flow *flow, const u32 *peer_planes);
void mrc_mtu_watch_cleanup(struct mrc_mtu_watch *watch);

void mrc_mtu_watch_wake(struct mrc_mtu_watch *watch);

static inline void mrc_mtu_watch_traffic(struct mrc_mtu_watch *watch)
{
	if (unlikely(READ_ONCE(watch->dormant)))
		mrc_mtu_watch_wake(watch);
}

/* @flow is that of a QP, whose lock is held. */
void mrc_mtu_watch_observe(const struct mrc_flow *flow, const struct mrc_event *event);

/* Takes the response to an EV probe. False if the watch does not wait for it. */
bool mrc_mtu_watch_receive(struct mrc_mtu_watch *watch, const struct mrc_packet *pkt);

#endif /* MRC_STEER_PATH_MTU_H */
