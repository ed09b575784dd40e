/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The messages of the hello, which docs/extension.md specifies. Call under RCU, with BHs off. */
#ifndef MRC_STEER_HELLO_MESSAGE_H
#define MRC_STEER_HELLO_MESSAGE_H

#include <linux/siphash.h>

#include "flow.h"

/**
 * enum mrc_hello_flag - of a question or an answer
 * @MRC_HELLO_LISTED: it has its sender's addresses
 * @MRC_HELLO_FLOATING: with those, none of the sender's planes holds its GID
 * @MRC_HELLO_PROMPTED: a question that follows one of the peer's, and prompts none in turn
 * @MRC_HELLO_KEYED: an answer that has the key
 * @MRC_HELLO_OPEN: an answer from a host whose QPs take packets between these two addresses
 */
enum mrc_hello_flag {
	MRC_HELLO_LISTED = BIT(0),
	MRC_HELLO_FLOATING = BIT(1),
	MRC_HELLO_PROMPTED = BIT(2),
	MRC_HELLO_KEYED = BIT(3),
	MRC_HELLO_OPEN = BIT(4),
};

/* What follows the ERTH. A question is as long as its answer, so that none is amplified. */
struct mrc_hello_message {
	u8 flags;
	u8 from_plane;
	u8 to_plane; /* 0 for a question to the GID */
	u8 arrival_plane;
	__be32 round;
	__be64 nonce;
	struct in6_addr asker;
	struct in6_addr teller;
	__le64 key[2];
	__le64 proof;
	struct in6_addr addresses[MRC_MAX_PLANES];
};

/**
 * struct mrc_listing - the addresses that may stand in for a GID
 * @of: by plane, or ::. The GID itself is at 0, and at the plane that holds it.
 * @planes: those that have one
 * @floating: the GID is on a netdev that is no plane
 */
struct mrc_listing {
	struct in6_addr of[MRC_MAX_PLANES + 1];
	u32 planes;
	bool floating;
};

static inline bool mrc_listings_equal(const struct mrc_listing *one,
				      const struct mrc_listing *other)
{
	return one->floating == other->floating && !memcmp(one->of, other->of, sizeof(one->of));
}

/* Our own, for the source of @ends. False, with no plane listed, if nothing may stand in for it. */
bool mrc_listing_read(const struct mrc_port *port, const struct mrc_ends *ends,
		      struct mrc_listing *listing);
void mrc_listing_encode(const struct mrc_listing *listing, struct mrc_hello_message *message);
/* Leaves out what could not stand in for @gid. */
void mrc_listing_decode(struct mrc_listing *listing, const struct in6_addr *gid,
			const struct mrc_hello_message *message);

/* What shows that @answer, which went from @teller to @asker, was made with @key. */
__le64 mrc_hello_proof(const struct mrc_hello_message *answer, const struct in6_addr *teller,
		       const struct in6_addr *asker, const siphash_key_t *key);

/* @message is NULL for an invitation or an offer. */
void mrc_hello_send(const struct mrc_flow *flow, u8 plane, enum mrc_hello_kind kind, u16 id,
		    const struct mrc_hello_message *message);
/* False if the packet is too short. */
bool mrc_hello_read(const struct mrc_arrival *arrival, struct mrc_hello_message *message);

/*
 * These two answer by @back, which leads to the packet's source, and keep no state. @known
 * says that a QP joins the GIDs of @question, and @open that it takes packets as that came.
 */
void mrc_hello_offer(const struct mrc_flow *back, const struct mrc_packet *invitation);
void mrc_hello_tell(const struct mrc_flow *back, u8 plane, struct mrc_hello_message *question,
		    bool known, bool open);

#endif /* MRC_STEER_HELLO_MESSAGE_H */
