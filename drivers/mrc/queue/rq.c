// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <kunit/visibility.h>

#include "rq.h"

void mrc_rq_init(struct mrc_rq *rq, const struct mrc_ring *ring)
{
	*rq = (struct mrc_rq){ .wq.ring = *ring };
	spin_lock_init(&rq->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_init);

void mrc_rq_reset(struct mrc_rq *rq)
{
	spin_lock(&rq->lock);
	mrc_wq_reset(&rq->wq);
	rq->seen = 0;
	spin_unlock(&rq->lock);
}

/* The ring's index is often in another CPU's cache, so it is read only when no entry is known. */
static u32 count_receives(struct mrc_rq *rq)
{
	if (!rq->seen)
		rq->seen = mrc_wq_posted(&rq->wq);
	return rq->seen;
}

static int copy_receive(struct mrc_rq *rq, struct mrc_recv *recv)
{
	const struct mrc_ring *ring = &rq->wq.ring;
	const struct mrc_recv_wqe *wqe = mrc_ring_slot(ring, rq->wq.retired);
	u32 count = READ_ONCE(wqe->count), i;

	if (rq->seen > ring->depth || count > ARRAY_SIZE(recv->sges) ||
	    sizeof(*wqe) + count * sizeof(struct mrc_sge) > ring->slot_size)
		return -EINVAL;

	recv->wr_id = READ_ONCE(wqe->wr_id);
	recv->sge_count = count;
	memcpy(recv->sges, wqe + 1, count * sizeof(struct mrc_sge));
	mrc_wq_retire(&rq->wq);
	rq->seen--;

	recv->length = 0;
	for (i = 0; i < count; i++)
		recv->length += recv->sges[i].length;
	return 0;
}

int mrc_rq_take(struct mrc_rq *rq, struct mrc_recv *recv)
{
	int err;

	spin_lock(&rq->lock);
	err = count_receives(rq) ? copy_receive(rq, recv) : -EAGAIN;
	spin_unlock(&rq->lock);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_take);

bool mrc_rq_fell_below_limit(struct mrc_rq *rq)
{
	bool below;

	if (likely(!mrc_rq_limit(rq)))
		return false;

	spin_lock(&rq->lock);
	below = mrc_wq_posted(&rq->wq) < rq->limit;
	if (below)
		WRITE_ONCE(rq->limit, 0);
	spin_unlock(&rq->lock);
	return below;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_fell_below_limit);

void mrc_rq_set_limit(struct mrc_rq *rq, u32 limit)
{
	spin_lock_bh(&rq->lock);
	WRITE_ONCE(rq->limit, limit);
	spin_unlock_bh(&rq->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_rq_set_limit);

void mrc_rq_flush(struct mrc_rq *rq, struct mrc_cq *cq, u32 qpn)
{
	struct mrc_cqe cqe = { .qp_num = qpn, .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };
	u32 posted;

	spin_lock(&rq->lock);
	rq->seen = 0;
	for (posted = mrc_wq_begin_flush(&rq->wq); posted; posted--) {
		const struct mrc_recv_wqe *wqe = mrc_ring_slot(&rq->wq.ring, rq->wq.retired);

		cqe.wr_id = READ_ONCE(wqe->wr_id);
		mrc_wq_retire(&rq->wq);
		mrc_cq_push(cq, &cqe, false);
	}
	spin_unlock(&rq->lock);
}
