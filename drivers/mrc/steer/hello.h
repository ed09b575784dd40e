/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Learns a peer's address on each plane. Only steer/ sees it. */
#ifndef MRC_STEER_HELLO_H
#define MRC_STEER_HELLO_H

#include <linux/timer.h>

#include "../core/quota.h"
#include "../proto/path/pairing.h"
#include "hello_message.h"

struct mrc_peer;

/**
 * struct mrc_hello - under the peer's lock, except for @busy
 * @busy: a QP has sent since the last check
 * @enabled: there is a network between the two, and no SRv6
 * @forced: say hello even if no plane stands to gain
 * @speaks: the peer has answered an invitation with an offer
 * @keyed: @key and @remote have come
 * @protected: they came through IPsec
 * @routed: the GIDs have had a route since their port last came up
 * @diverted: the host has since routed the peer's GID elsewhere
 * @prompted: the peer's question calls for a round of ours
 * @refusals: invitations that drew only the answer of any MRC device
 * @tries: quick rounds that are left
 * @invitation: the id of the invitations
 * @arrival: by our plane, the peer's plane that its last question came in by; or 0
 * @direct: planes that have a route between the GIDs
 * @held: those of them that are expected to get addresses of their own
 * @round: counts the rounds of questions
 * @listed_round: the round whose answer gave @remote
 * @next_try: when the next quick round is due, in jiffies
 * @next_check: likewise the next check, if the peer is busy then
 * @hold_end: likewise when to stop holding planes back for a peer that has not answered
 * @prompts: limits the rounds that questions prompt, since anyone can send one
 * @secret: makes the nonces
 * @key: the peer's, for the proofs
 * @local: our addresses
 * @remote: those that the peer claims
 * @pairing: which of them are proven, and which go together
 * @published: what the data path sees of that, or NULL
 * @timer: sends all questions; idle with the peer
 */
struct mrc_hello {
	bool busy;
	bool enabled;
	bool forced;
	bool speaks;
	bool keyed;
	bool protected;
	bool routed;
	bool diverted;
	bool prompted;
	u8 refusals;
	u8 tries;
	u16 invitation;
	u8 arrival[MRC_MAX_PLANES + 1];
	u32 direct;
	u32 held;
	u32 round;
	u32 listed_round;
	unsigned long next_try;
	unsigned long next_check;
	unsigned long hold_end;
	struct mrc_quota prompts;
	siphash_key_t secret;
	siphash_key_t key;
	struct mrc_listing local;
	struct mrc_listing remote;
	struct mrc_pairing pairing;
	struct mrc_published *published;
	struct timer_list timer;
};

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
