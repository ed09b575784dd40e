/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's receives: from its own queue or an SRQ, one at a time. Hold the half's lock. */
#ifndef MRC_ENGINE_RECV_H
#define MRC_ENGINE_RECV_H

#include "half.h"

/**
 * struct mrc_receives - the receives of one QP
 * @half: the receiver's
 * @rq: the SRQ, or @own
 * @taken: @wr has been taken from @rq, and not completed
 * @last_announced: the owner has heard that the QP will take no more from the SRQ
 * @own: unused with an SRQ
 * @wr: the one for the message whose turn it is
 */
struct mrc_receives {
	struct mrc_half *half;
	struct mrc_rq *rq;
	bool taken;
	bool last_announced;
	struct mrc_rq own;
	struct mrc_recv wr;
};

void mrc_receives_init(struct mrc_receives *receives, struct mrc_half *half);
void mrc_receives_reset(struct mrc_receives *receives);
void mrc_receives_flush(struct mrc_receives *receives);

/* Makes sure that one has been taken. Fails as mrc_rq_take() does. */
int mrc_receives_take(struct mrc_receives *receives);

/* A part of the memory of the one that has been taken. */
static inline struct mrc_extent mrc_receives_extent(const struct mrc_receives *receives, u32 offset,
						    u32 length)
{
	return (struct mrc_extent){ receives->half->qp->attr.recv_pd, receives->wr.sges, offset,
				    length };
}

/* Both end the one that has been taken. The first fills in @cqe, and fails if the CQ is full. */
bool mrc_receives_complete(struct mrc_receives *receives, struct mrc_cqe *cqe, bool solicited);
void mrc_receives_fail(struct mrc_receives *receives, enum ib_wc_status status);

#endif /* MRC_ENGINE_RECV_H */
