/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The bytes for each round trip that losses allow. NSCC expects queues to mark or trim. Where
 * they only drop, this is what shares them: with TCP, which knows no other signal, and among
 * so many senders that even one packet each is too much.
 */
#ifndef MRC_PROTO_CC_ALLOWANCE_H
#define MRC_PROTO_CC_ALLOWANCE_H

#include <linux/limits.h>

#include "nscc.h"

#define MRC_NO_ALLOWANCE U32_MAX

/* A packet that was lost, trimmed or refused. */
struct mrc_loss {
	u32 size;
	u32 inflight; /* without it */
	bool unsent; /* it did not fit in the host's own queue */
	bool trimmed;
	bool last_hop; /* it was trimmed there */
	bool stopped; /* the wait for it has used up the peer's window */
};

/* What the allowance has to know of the sender. @rtt and @floor are 0 until they are known. */
struct mrc_load {
	u64 rtt;
	u32 mtu;
	u32 cwnd;
	u32 floor; /* the least window that keeps the path busy */
};

/**
 * struct mrc_allowance - see above
 * @episode: when the latest loss came that was not just part of the one before
 * @plateau: when it will be back where it was before the last cut
 * @bytes: MRC_NO_ALLOWANCE while losses set no bound. It may be less than a packet.
 * @loss_rate: the recent share of bytes that were lost, of MRC_NSCC_ONE
 * @crowded: rounds left in which it grows only slowly, while it is less than a packet
 * @queued: rounds left since a packet was seen to wait behind those of others
 */
struct mrc_allowance {
	u64 episode;
	u64 plateau;
	u32 bytes;
	u32 loss_rate;
	u8 crowded;
	u8 queued;
};

/* @bytes have arrived. They were @delayed if they waited behind the packets of others. */
void mrc_allowance_deliver(struct mrc_allowance *allowance, u32 bytes, u32 mtu, bool delayed);
void mrc_allowance_lose(struct mrc_allowance *allowance, u64 now, const struct mrc_loss *loss,
			const struct mrc_load *load);

/* For each round that used the window. Returns by how much TCP's would have grown. */
u32 mrc_allowance_raise(struct mrc_allowance *allowance, u64 now, const struct mrc_load *load);

#endif /* MRC_PROTO_CC_ALLOWANCE_H */
