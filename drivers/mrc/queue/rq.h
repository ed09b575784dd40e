/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A receive queue. It has a lock of its own and knows no QP, as a shared one
 * needs. Except for mrc_rq_init() and the limit, call with bottom halves off.
 */
#ifndef MRC_QUEUE_RQ_H
#define MRC_QUEUE_RQ_H

#include "cq.h"

/**
 * struct mrc_rq - a receive queue
 * @lock: taken under the lock of a QP's receiver
 * @wq: the ring
 * @seen: entries that were found in the ring, and have not been taken
 * @limit: see mrc_rq_fell_below_limit()
 */
struct mrc_rq {
	spinlock_t lock; /* the rest */
	struct mrc_work_queue wq;
	u32 seen;
	u32 limit;
};

/* The kernel's copy of a receive. */
struct mrc_recv {
	u64 wr_id;
	u64 length; /* of all its SGEs */
	u32 sge_count;
	struct mrc_sge sges[MRC_MAX_SGE];
};

void mrc_rq_init(struct mrc_rq *rq, const struct mrc_ring *ring);
void mrc_rq_reset(struct mrc_rq *rq);

/* Copies the oldest receive and frees its slot. -EAGAIN if there is none, -EINVAL if corrupt. */
int mrc_rq_take(struct mrc_rq *rq, struct mrc_recv *recv);

/* True once, when fewer receives are left than the limit. The limit is then 0 again. */
bool mrc_rq_fell_below_limit(struct mrc_rq *rq);
void mrc_rq_set_limit(struct mrc_rq *rq, u32 limit);

static inline u32 mrc_rq_limit(const struct mrc_rq *rq)
{
	return READ_ONCE(rq->limit);
}

/* Completes every receive with an error in the name of @qpn, and asks to be told of later ones. */
void mrc_rq_flush(struct mrc_rq *rq, struct mrc_cq *cq, u32 qpn);

#endif /* MRC_QUEUE_RQ_H */
