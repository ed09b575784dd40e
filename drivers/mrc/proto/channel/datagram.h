/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Programs take UD to lose next to nothing, and most hang at the first loss. So a
 * device numbers its datagrams, keeps the latest, and resends each until the device
 * that it went to acknowledges it. They also take reordering for loss, so each names the
 * one before it to that address, and waits for it. These are the rules of the two ends.
 */
#ifndef MRC_PROTO_CHANNEL_DATAGRAM_H
#define MRC_PROTO_CHANNEL_DATAGRAM_H

#include "../path/rtt.h"
#include "sequence.h"

/* A datagram is given up when this many later ones have been sent, or after this long. */
#define MRC_DATAGRAM_WINDOW 2048
#define MRC_DATAGRAM_LIFETIME NSEC_PER_SEC
/* A receiver remembers a silent sender for this long, which leaves time for queues on the way. */
#define MRC_DATAGRAM_MEMORY (4 * MRC_DATAGRAM_LIFETIME)

/* A datagram waits this long for the one before it. */
#define MRC_DATAGRAM_PATIENCE (100 * NSEC_PER_MSEC)

/* How long to wait for the ACK of a datagram that has been sent @sends times. */
u64 mrc_datagram_timeout(const struct mrc_rtt *rtt, unsigned int sends);

/**
 * struct mrc_datagram_history - the datagrams that have come from one sender; all 0 at first
 * @end: one more than the highest id
 * @seen: a ring of bits for the ids below that
 */
struct mrc_datagram_history {
	u64 end;
	u64 seen[MRC_DATAGRAM_WINDOW / 64];
};

/* Records @id. False if it has come before, or is so old that it may have. */
bool mrc_datagram_is_new(struct mrc_datagram_history *history, u64 id);

/* Whether @id lies below the highest, has not come, and would still be taken. */
bool mrc_datagram_is_missing(const struct mrc_datagram_history *history, u64 id);

#endif /* MRC_PROTO_CHANNEL_DATAGRAM_H */
