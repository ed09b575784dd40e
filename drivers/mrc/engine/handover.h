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

#define MRC_HANDOVER_WAITING BIT(30)

/**
 * struct mrc_handover - what has been left for a half
 * @state: the number of CPUs between mrc_visit_begin() and mrc_visit_end(), and
 *	MRC_HANDOVER_WAITING if anything has been left
 * @lock: for that bit and the rest; nothing is taken under it
 * @batches: copies, oldest first
 * @packets: in those
 * @pass_wanted: the half has work that no packet brings
 */
struct mrc_handover {
	atomic_t state;
	spinlock_t lock; /* see above */
	struct list_head batches;
	u16 packets;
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
void mrc_handover_want_pass(struct mrc_handover *handover);
void mrc_handover_purge(struct mrc_handover *handover);

/* For the two below. */
bool mrc_visit_begin_contended(struct mrc_visit *visit, struct mrc_handover *handover);
struct mrc_received *mrc_visit_next_earlier(struct mrc_visit *visit);

/*
 * Returns false if @batch has been left to another CPU, or without a batch, the wish for a pass.
 * If true, the caller locks the half, takes every packet, and ends the visit before it unlocks.
 */
static inline bool mrc_visit_begin(struct mrc_visit *visit, struct mrc_handover *handover,
				   const struct mrc_batch *batch)
{
	*visit = (struct mrc_visit){ .earlier = LIST_HEAD_INIT(visit->earlier), .own = batch };
	return likely(!atomic_cmpxchg(&handover->state, 0, 1)) ||
	       mrc_visit_begin_contended(visit, handover);
}

/* The result is valid until the next call; NULL after the last. */
static inline struct mrc_received *mrc_visit_next(struct mrc_visit *visit)
{
	const struct mrc_batch *own = visit->own;
	struct mrc_received *packet;

	if (unlikely(!list_empty(&visit->earlier))) {
		packet = mrc_visit_next_earlier(visit);
		if (packet)
			return packet;
	}
	if (!own || visit->taken == own->count)
		return NULL;
	visit->arrival = max(visit->arrival, own->arrival);
	return &own->packets[visit->taken++];
}

/* True if something has been left. The caller then sees to another visit, or purges it. */
static inline bool mrc_visit_end(struct mrc_handover *handover)
{
	return atomic_dec_return(&handover->state) & MRC_HANDOVER_WAITING;
}

static inline bool mrc_handover_is_waiting(const struct mrc_handover *handover)
{
	return atomic_read(&handover->state) & MRC_HANDOVER_WAITING;
}

#endif /* MRC_ENGINE_HANDOVER_H */
