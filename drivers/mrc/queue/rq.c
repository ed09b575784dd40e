// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <kunit/visibility.h>
#include <linux/errno.h>
#include <linux/string.h>

#include "rq.h"

void mrc_rq_init(struct mrc_rq *rq, const struct mrc_ring *ring)
{
	*rq = (struct mrc_rq){ .wq.ring = *ring };
	spin_lock_init(&rq->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_init);

void mrc_rq_reset(struct mrc_rq *rq)
{
	guard(spinlock)(&rq->lock);
	mrc_wq_reset(&rq->wq);
	rq->seen = 0;
}

/* The ring's index is read only when no entry is known, so that the count never falls. */
static u32 count_receives(struct mrc_rq *rq)
{
	if (!rq->seen)
		rq->seen = mrc_wq_posted(&rq->wq);
	return rq->seen;
}

bool mrc_rq_is_empty(struct mrc_rq *rq)
{
	guard(spinlock)(&rq->lock);
	return !count_receives(rq);
}

int mrc_rq_take(struct mrc_rq *rq, struct mrc_recv *recv)
{
	const struct mrc_ring *ring = &rq->wq.ring;
	const struct mrc_recv_wqe *wqe;
	u32 count;

	guard(spinlock)(&rq->lock);
	if (!count_receives(rq))
		return -EAGAIN;
	wqe = mrc_ring_slot(ring, rq->wq.retired);
	count = READ_ONCE(wqe->count);
	if (rq->seen > ring->depth || count > ARRAY_SIZE(recv->sges) ||
	    sizeof(*wqe) + count * sizeof(struct mrc_sge) > ring->slot_size)
		return -EINVAL;

	recv->wr_id = READ_ONCE(wqe->wr_id);
	recv->sge_count = count;
	memcpy(recv->sges, wqe + 1, count * sizeof(struct mrc_sge));
	mrc_wq_retire(&rq->wq);
	rq->seen--;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_take);

u32 mrc_rq_begin_flush(struct mrc_rq *rq)
{
	guard(spinlock)(&rq->lock);
	rq->seen = 0;
	return mrc_wq_begin_flush(&rq->wq);
}

u64 mrc_rq_discard(struct mrc_rq *rq)
{
	const struct mrc_recv_wqe *wqe;
	u64 wr_id;

	guard(spinlock)(&rq->lock);
	wqe = mrc_ring_slot(&rq->wq.ring, rq->wq.retired);
	wr_id = READ_ONCE(wqe->wr_id);
	mrc_wq_retire(&rq->wq);
	return wr_id;
}
