// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "recv.h"

void mrc_receives_init(struct mrc_receives *receives, struct mrc_half *half)
{
	const struct mrc_qp_attr *attr = &half->qp->attr;

	receives->half = half;
	receives->rq = attr->srq ?: &receives->own;
	mrc_rq_init(&receives->own, &attr->rq);
}

static bool is_shared(const struct mrc_receives *receives)
{
	return receives->rq != &receives->own;
}

void mrc_receives_reset(struct mrc_receives *receives)
{
	if (!is_shared(receives))
		mrc_rq_reset(receives->rq);
	receives->taken = false;
	receives->last_announced = false;
}

void mrc_receives_flush(struct mrc_receives *receives)
{
	struct mrc_half *half = receives->half;

	if (receives->taken)
		mrc_receives_fail(receives, IB_WC_WR_FLUSH_ERR);

	if (!is_shared(receives))
		mrc_rq_flush(receives->rq, half->cq, half->qp->number);
	else if (!receives->last_announced)
		mrc_half_raise(half, IB_EVENT_QP_LAST_WQE_REACHED);
	receives->last_announced = true;
}

int mrc_receives_take(struct mrc_receives *receives)
{
	int err;

	lockdep_assert_held(&receives->half->lock);

	if (receives->taken)
		return 0;
	err = mrc_rq_take(receives->rq, &receives->wr);
	if (err)
		return err;
	receives->taken = true;
	if (mrc_rq_fell_below_limit(receives->rq))
		mrc_half_raise(receives->half, IB_EVENT_SRQ_LIMIT_REACHED);
	return 0;
}

bool mrc_receives_complete(struct mrc_receives *receives, struct mrc_cqe *cqe, bool solicited)
{
	cqe->wr_id = receives->wr.wr_id;
	cqe->qp_num = receives->half->qp->number;
	receives->taken = false;
	return mrc_cq_push(receives->half->cq, cqe, solicited);
}

void mrc_receives_fail(struct mrc_receives *receives, enum ib_wc_status status)
{
	mrc_receives_complete(receives, &(struct mrc_cqe){ .status = status, .opcode = IB_WC_RECV },
			      false);
}
