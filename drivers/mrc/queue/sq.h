/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A send queue: from the process's entries to messages, and back to completions.
 * Its user serializes all calls, and makes the CQ's callbacks afterwards.
 */
#ifndef MRC_QUEUE_SQ_H
#define MRC_QUEUE_SQ_H

#include "../mem/mem.h"
#include "../proto/op/requester.h"
#include "cq.h"

/**
 * struct mrc_sq_attr - what is fixed when a send queue is made
 * @ring: its slots hold a struct mrc_send_wqe and what follows it
 * @cq: must outlive the queue
 * @pd: likewise
 * @signal_all: every entry gets a completion
 */
struct mrc_sq_attr {
	struct mrc_ring ring;
	struct mrc_cq *cq;
	const struct mrc_pd *pd;
	bool signal_all;
};

/**
 * struct mrc_sq - a send queue
 * @wq: the ring
 * @copies: the kernel's copy of each entry, in slots of the same size
 * @fetched: entries copied so far
 * @fault: what is wrong with entry @fetched, or IB_WC_SUCCESS
 * @qpn: for completions
 * @cq: see struct mrc_sq_attr
 * @pd: likewise
 * @signal_all: likewise
 */
struct mrc_sq {
	struct mrc_work_queue wq;
	struct mrc_ring copies;
	u32 fetched;
	enum ib_wc_status fault;
	u32 qpn;
	struct mrc_cq *cq;
	const struct mrc_pd *pd;
	bool signal_all;
};

/* These two may sleep. */
int mrc_sq_init(struct mrc_sq *sq, const struct mrc_sq_attr *attr, u32 qpn);
void mrc_sq_cleanup(struct mrc_sq *sq);
void mrc_sq_reset(struct mrc_sq *sq);

/* How many entries wait to be fetched, or -EINVAL if the ring is corrupt. */
int mrc_sq_waiting(const struct mrc_sq *sq);

/*
 * Fetches an entry that waits. Returns false if it is bad, and then nothing more may
 * be fetched. Messages are numbered as the ring numbers its entries.
 */
bool mrc_sq_fetch(struct mrc_sq *sq, struct mrc_message *message);

static inline bool mrc_sq_stalled(const struct mrc_sq *sq)
{
	return sq->fault != IB_WC_SUCCESS;
}

/* A bad entry takes effect in its turn, once those before it have completed. */
static inline bool mrc_sq_fault_due(const struct mrc_sq *sq)
{
	return mrc_sq_stalled(sq) && sq->fetched == sq->wq.retired;
}

/* Appends part of a message to a packet. Fails if its memory has been deregistered. */
bool mrc_sq_gather(const struct mrc_sq *sq, u32 message, u32 offset, u32 length,
		   struct sk_buff *skb);

/*
 * These end the oldest entry that was fetched; the bad entry; and every entry, fetched
 * or not. The first returns false if its completion did not fit in the CQ.
 */
bool mrc_sq_complete(struct mrc_sq *sq, enum ib_wc_status status);
void mrc_sq_complete_fault(struct mrc_sq *sq);
void mrc_sq_flush(struct mrc_sq *sq);

#endif /* MRC_QUEUE_SQ_H */
