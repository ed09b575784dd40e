/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A peer's watch for planes whose MTU is too small. Only steer/ sees it. */
#ifndef MRC_STEER_PATH_MTU_H
#define MRC_STEER_PATH_MTU_H

#include "peer_state.h"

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

/* False if the plane's MTU is not known to be too small. */
bool mrc_mtu_watch_read(struct mrc_mtu_watch *watch, u8 plane, struct mrc_path_mtu *finding);

#endif /* MRC_STEER_PATH_MTU_H */
