/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Learns a peer's address on each plane. Only steer/ sees it. */
#ifndef MRC_STEER_HELLO_H
#define MRC_STEER_HELLO_H

#include "peer_state.h"

/* The first needs the peer's lock. The second sleeps, and comes once the peer is closed. */
void mrc_hello_init(struct mrc_peer *peer, bool forced);
void mrc_hello_cleanup(struct mrc_peer *peer);

/* Takes no lock. While QPs send, the addresses in use are checked every second. */
static inline void mrc_hello_traffic(struct mrc_hello *hello)
{
	if (likely(READ_ONCE(hello->busy)))
		return;
	WRITE_ONCE(hello->busy, true);
	timer_reduce(&hello->timer, READ_ONCE(hello->next_check));
}

/* The rest need the lock of a peer that is not closed, and RCU. */

/* The planes of either host may have changed, or our addresses or IPsec policies. */
void mrc_hello_review(struct mrc_peer *peer, bool planes_changed);

/* Each returns whether the packet was this peer's. @message has the peer's GIDs. */
bool mrc_hello_take_reply(struct mrc_peer *peer, const struct mrc_packet *pkt);
bool mrc_hello_take_answer(struct mrc_peer *peer, const struct mrc_arrival *arrival,
			   const struct mrc_hello_message *message);
void mrc_hello_take_question(struct mrc_peer *peer, const struct mrc_frame *frame,
			     const struct mrc_hello_message *message);

/* hello_ways.c: pairs the planes anew, and tells the data path. */
void mrc_hello_publish(struct mrc_peer *peer);
void mrc_hello_withdraw(struct mrc_peer *peer);

#endif /* MRC_STEER_HELLO_H */
