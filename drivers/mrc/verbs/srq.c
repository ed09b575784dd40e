// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */

#include "verbs.h"

int mrc_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct mrc_ib_dev *dev = to_mdev(ibsrq->device);
	struct mrc_ib_srq *srq = to_msrq(ibsrq);
	const struct ib_srq_attr *attr = &init->attr;
	struct mrc_create_srq_cmd cmd;
	int err;

	err = mrc_udata_read(udata, &cmd, sizeof(cmd));
	if (err)
		return err;
	if (init->srq_type != IB_SRQT_BASIC || cmd.comp_mask || cmd.reserved)
		return mrc_refuse(&dev->ibdev, -EOPNOTSUPP, "only plain SRQs exist");
	if (!attr->max_wr || attr->max_wr > MRC_MAX_SRQ_WR || attr->max_sge > MRC_MAX_SGE)
		return mrc_refuse(&dev->ibdev, -EINVAL, "an SRQ of %u entries with %u SGEs",
				  attr->max_wr, attr->max_sge);
	if (!mrc_count_object(&dev->srq_count, MRC_MAX_SRQS, udata))
		return mrc_refuse(&dev->ibdev, -ENOMEM, "too many SRQs");

	err = mrc_ring_get(&srq->ring, &dev->ibdev, udata ? &cmd.ring : NULL, attr->max_wr,
			   mrc_recv_slot_size(attr->max_sge));
	if (err) {
		mrc_uncount_object(&dev->srq_count, udata);
		return err;
	}
	mrc_rq_init(&srq->rq, &srq->ring.view);
	srq->max_sge = attr->max_sge;
	return 0;
}

int mrc_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata)
{
	struct mrc_ib_srq *srq = to_msrq(ibsrq);
	int err = mrc_udata_read(udata, NULL, 0);

	if (err)
		return err;
	if (mask & ~IB_SRQ_LIMIT)
		return mrc_refuse(ibsrq->device, -EINVAL, "an SRQ cannot be resized");
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->ring.view.depth)
		return mrc_refuse(ibsrq->device, -EINVAL, "the limit exceeds the SRQ's size");
	mrc_rq_set_limit(&srq->rq, attr->srq_limit);
	return 0;
}

int mrc_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mrc_ib_srq *srq = to_msrq(ibsrq);

	*attr = (struct ib_srq_attr){
		.max_wr = srq->ring.view.depth,
		.max_sge = srq->max_sge,
		.srq_limit = mrc_rq_limit(&srq->rq),
	};
	return 0;
}

int mrc_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mrc_ib_srq *srq = to_msrq(ibsrq);

	mrc_uncount_object(&to_mdev(ibsrq->device)->srq_count, srq->ring.umem);
	mrc_ring_put(&srq->ring);
	return 0;
}
