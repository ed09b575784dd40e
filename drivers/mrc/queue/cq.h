/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. Only making, silencing and destroying one may sleep. */
#ifndef MRC_QUEUE_CQ_H
#define MRC_QUEUE_CQ_H

#include <rdma/ib_verbs.h>

#include "../core/counters.h"
#include "ring.h"

struct mrc_cq;

/* Called with bottom halves off and no lock held. A CQ has one @notify at a time. */
struct mrc_cq_ops {
	void (*notify)(void *owner);
	void (*overflowed)(void *owner);
};

/* Callbacks are made on @cpu while it is online. With MRC_ANY_CPU, where the entry is added. */
#define MRC_ANY_CPU (-1)
struct mrc_cq *mrc_cq_create(const struct mrc_ring *ring, int cpu, struct mrc_counters *counters,
			     const struct mrc_cq_ops *ops, void *owner);
/* For a CQ that has no QPs left: no callback is made after either of these. */
void mrc_cq_silence(struct mrc_cq *cq);
void mrc_cq_destroy(struct mrc_cq *cq);
/* Asks for one notification. May be called in any context. */
void mrc_cq_arm(struct mrc_cq *cq, bool solicited_only);
/* Goes on in another ring, with the entries that wait. -EINVAL if they do not fit. */
int mrc_cq_move(struct mrc_cq *cq, const struct mrc_ring *ring);

/*
 * Adds an entry, and returns false if the CQ has overflowed. It makes no callback:
 * if one is due afterwards, the caller drops its locks and has it made.
 */
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited);
bool mrc_cq_callback_due(const struct mrc_cq *cq);
void mrc_cq_call_back(struct mrc_cq *cq);

#endif /* MRC_QUEUE_CQ_H */
