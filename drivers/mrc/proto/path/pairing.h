/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which of a peer's ports each of our planes sends to. Either host numbers its own planes. */
#ifndef MRC_PROTO_PATH_PAIRING_H
#define MRC_PROTO_PATH_PAIRING_H

#include "entropy.h"

/**
 * struct mrc_pairing - all 0 at first; arrays are by our plane, and hold masks of the peer's
 * @proven: the ports that have shown, when asked by this plane, that they are the peer's
 * @open: those of them that also take our QPs' packets from this plane
 * @partner: the one that it sends to, or 0
 * @missed: checks since that last answered
 * @sharing: our planes whose partner is also that of another
 */
struct mrc_pairing {
	u32 proven[MRC_MAX_PLANES + 1];
	u32 open[MRC_MAX_PLANES + 1];
	u8 partner[MRC_MAX_PLANES + 1];
	u8 missed[MRC_MAX_PLANES + 1];
	u32 sharing;
};

/* How well each of our planes suits each of the peer's. */
struct mrc_affinity {
	u8 of[MRC_MAX_PLANES + 1][MRC_MAX_PLANES + 1];
};

/* Call mrc_pairing_match() after any of these three. */
void mrc_pairing_answered(struct mrc_pairing *pairing, u8 ours, u8 theirs, bool open);
void mrc_pairing_forget(struct mrc_pairing *pairing, u32 ours, u32 theirs);
/* The partners of @ours are about to be asked. One that has long been silent is forgotten. */
void mrc_pairing_check(struct mrc_pairing *pairing, u32 ours);

void mrc_pairing_match(struct mrc_pairing *pairing, u32 ours_up, u32 theirs_up,
		       const struct mrc_affinity *affinity);

/* Whether the plane has a partner to itself, which answers. It need then ask no other. */
bool mrc_pairing_is_content(const struct mrc_pairing *pairing, u8 ours);

/* The peer's ports that any plane has proven. */
u32 mrc_pairing_proven(const struct mrc_pairing *pairing);

/* Whether a proven port has yet to prove one of ours in turn. */
bool mrc_pairing_waits(const struct mrc_pairing *pairing);

#endif /* MRC_PROTO_PATH_PAIRING_H */
