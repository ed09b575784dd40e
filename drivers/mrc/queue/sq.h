/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A send queue: from the process's entries to messages, and back to completions.
 * Its user serializes all calls, and makes the CQ's callbacks afterwards.
 *
 * A local operation (local_op.h) is no message. It is executed as it is fetched, so that
 * the request behind it can hand out its key, and completes with the entry before it.
 */
#ifndef MRC_QUEUE_SQ_H
#define MRC_QUEUE_SQ_H

#include "../mem/mem.h"
#include "../proto/op/requester.h"
#include "cq.h"
#include "local_op.h"

enum mrc_qp_type {
	MRC_QPT_MRC,
	MRC_QPT_RC,
	MRC_QPT_UD,
};

/**
 * struct mrc_sq_attr - what is fixed when a send queue is made
 * @ring: its slots hold a struct mrc_send_wqe and what follows it
 * @cq: must outlive the queue
 * @pd: likewise
 * @type: of the QP, which decides what may be posted
 * @signal_all: every entry gets a completion
 */
struct mrc_sq_attr {
	struct mrc_ring ring;
	struct mrc_cq *cq;
	const struct mrc_pd *pd;
	enum mrc_qp_type type;
	bool signal_all;
};

/**
 * struct mrc_sq - a send queue
 * @wq: the ring
 * @copies: the kernel's copy of each entry, in slots of the same size
 * @places: by the number of a message, the slot of @copies that it has
 * @fetched: entries copied so far
 * @messages: how many of those were messages
 * @fences: fenced messages that have been fetched and have not completed
 * @fault: what is wrong with entry @fetched, or IB_WC_SUCCESS
 * @deferred: that entry is a local operation, and has to wait for all before it
 * @qpn: for completions
 * @cq: see struct mrc_sq_attr
 * @pd: likewise
 * @type: likewise
 * @signal_all: likewise
 */
struct mrc_sq {
	struct mrc_work_queue wq;
	struct mrc_ring copies;
	u16 *places;
	u32 fetched;
	u32 messages;
	u32 fences;
	enum ib_wc_status fault;
	bool deferred;
	u32 qpn;
	struct mrc_cq *cq;
	const struct mrc_pd *pd;
	enum mrc_qp_type type;
	bool signal_all;
};

/* Where a datagram goes, as its entry says. The Q_Key is in the message's place for a key. */
struct mrc_destination {
	struct mrc_wqe_address address;
	u32 qpn;
	u8 traffic_class;
};

/* Whether a QP of @type takes an enum ib_wr_opcode. */
bool mrc_sq_offers(enum mrc_qp_type type, unsigned int opcode);

/* These two may sleep. */
int mrc_sq_init(struct mrc_sq *sq, const struct mrc_sq_attr *attr, u32 qpn);
void mrc_sq_cleanup(struct mrc_sq *sq);
void mrc_sq_reset(struct mrc_sq *sq);

/* How many entries wait to be fetched, or -EINVAL if the ring is corrupt. */
int mrc_sq_waiting(const struct mrc_sq *sq);

enum mrc_fetched {
	MRC_FETCHED_MESSAGE,
	/* A local operation has been executed, or has stalled the queue. So has a bad entry. */
	MRC_FETCHED_NO_MESSAGE,
	/* The completion of a local operation did not fit in the CQ. */
	MRC_FETCHED_OVERFLOW,
};

/*
 * Fetches an entry that waits, unless the queue has stalled. Messages are numbered from 0.
 * Only a UD QP needs a @destination.
 */
enum mrc_fetched mrc_sq_fetch(struct mrc_sq *sq, struct mrc_message *message,
			      struct mrc_destination *destination);

/* Nothing can be fetched until all earlier entries have completed; after a bad one, not at all. */
static inline bool mrc_sq_stalled(const struct mrc_sq *sq)
{
	return sq->fault != IB_WC_SUCCESS || (sq->deferred && sq->fetched != sq->wq.retired);
}

/* A bad entry takes effect in its turn, once those before it have completed. */
static inline bool mrc_sq_fault_due(const struct mrc_sq *sq)
{
	return sq->fault != IB_WC_SUCCESS && sq->fetched == sq->wq.retired;
}

/*
 * These append part of a message to a packet; copy all of one; place part of a READ's
 * response; and store an atomic's. They fail if the memory has been deregistered.
 */
bool mrc_sq_gather(const struct mrc_sq *sq, u32 message, u32 offset, u32 length,
		   struct sk_buff *skb);
bool mrc_sq_load(const struct mrc_sq *sq, u32 message, void *to);
bool mrc_sq_place(const struct mrc_sq *sq, u32 message, const struct mrc_data *data,
		  const struct sk_buff *skb, unsigned int skb_offset);
bool mrc_sq_store_original(const struct mrc_sq *sq, u32 message, u64 original);

/*
 * These end the oldest message, with the local operations behind it; the bad entry; and
 * every entry, fetched or not. The first returns false if the CQ had no room.
 */
bool mrc_sq_complete(struct mrc_sq *sq, enum ib_wc_status status);
void mrc_sq_complete_fault(struct mrc_sq *sq);
void mrc_sq_flush(struct mrc_sq *sq);

#endif /* MRC_QUEUE_SQ_H */
