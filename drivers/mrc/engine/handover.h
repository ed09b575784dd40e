/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Keeps CPUs from spinning on the lock of a QP's half while its holder copies payloads.
 *
 * A card spreads one QP's packets over all its queues. Each CPU checks the ICRCs of its own.
 * If it then finds another CPU visiting the half, it leaves them there and goes back to its
 * queue. So does a doorbell, with its wish for a pass. The next visitor takes up all that has
 * been left, and the last one sees to it that there is a next.
 */
#ifndef MRC_ENGINE_HANDOVER_H
#define MRC_ENGINE_HANDOVER_H

#include "../net/frame.h"

struct mrc_nic;

/* A decoded packet for a connected QP. */
struct mrc_received {
	struct mrc_nic *nic;
	struct sk_buff *skb;
	struct mrc_frame frame;
	struct mrc_packet pkt;
};

/* Intact packets for one half. Whoever is given a batch consumes their buffers. */
struct mrc_batch {
	struct mrc_received *packets;
	unsigned int count;
	u64 arrival;
};

/**
 * struct mrc_handover - what has been left for a half
 * @lock: for the rest; nothing is taken under it
 * @batches: copies, oldest first
 * @packets: in those
 * @visitors: CPUs between mrc_visit_begin() and mrc_visit_end()
 * @pass_wanted: the half has work that no packet brings
 */
struct mrc_handover {
	spinlock_t lock; /* see above */
	struct list_head batches;
	u16 packets;
	u16 visitors;
	bool pass_wanted;
};

/**
 * struct mrc_visit - what one CPU has to do at a half
 * @earlier: the batches that were left
 * @own: the one that it brought, or NULL
 * @taken: packets of the first of all those
 * @arrival: of the packet that was taken last
 * @pass_wanted: as it was left
 */
struct mrc_visit {
	struct list_head earlier;
	const struct mrc_batch *own;
	unsigned int taken;
	u64 arrival;
	bool pass_wanted;
};

void mrc_handover_init(struct mrc_handover *handover);

/*
 * Returns false if @batch has been left to another CPU, or without a batch, the wish for a pass.
 * If true, the caller locks the half, takes every packet, and ends the visit before it unlocks.
 */
bool mrc_visit_begin(struct mrc_visit *visit, struct mrc_handover *handover,
		     const struct mrc_batch *batch);
/* The result is valid until the next call; NULL after the last. */
struct mrc_received *mrc_visit_next(struct mrc_visit *visit);
/* True if another visit has to follow. A half that is not @running drops what was left. */
bool mrc_visit_end(struct mrc_handover *handover, bool running);

void mrc_handover_want_pass(struct mrc_handover *handover);
void mrc_handover_purge(struct mrc_handover *handover);

static inline bool mrc_handover_is_waiting(const struct mrc_handover *handover)
{
	return READ_ONCE(handover->pass_wanted) || READ_ONCE(handover->packets);
}

#endif /* MRC_ENGINE_HANDOVER_H */
