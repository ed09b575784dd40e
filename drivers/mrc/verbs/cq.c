// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "verbs.h"

static void report_completion(void *owner)
{
	struct ib_cq *ibcq = owner;

	ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void report_overflow(void *owner)
{
	struct ib_cq *ibcq = owner;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	ibcq->event_handler(&event, ibcq->cq_context);
}

static const struct mrc_cq_ops cq_ops = {
	.notify = report_completion,
	.overflowed = report_overflow,
};

int mrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct mrc_ib_dev *dev = to_mdev(ibcq->device);
	struct mrc_ib_cq *cq = to_mcq(ibcq);
	struct mrc_create_cq_cmd cmd;
	int err;

	if (!attrs || attr->flags)
		return mrc_refuse(&dev->ibdev, -EOPNOTSUPP, "only plain user CQs exist");
	if (!attr->cqe || attr->cqe > MRC_MAX_CQE)
		return mrc_refuse(&dev->ibdev, -EINVAL, "a CQ of %u entries", attr->cqe);
	err = mrc_udata_read(&attrs->driver_udata, &cmd, sizeof(cmd));
	if (err)
		return err;
	if (cmd.comp_mask || cmd.reserved)
		return mrc_refuse(&dev->ibdev, -EOPNOTSUPP, "unknown MRC CQ flags");
	if (!atomic_add_unless(&dev->cq_count, 1, MRC_MAX_CQS))
		return mrc_refuse(&dev->ibdev, -ENOMEM, "too many CQs");

	err = mrc_ring_pin(&cq->ring, &dev->ibdev, &cmd.ring, attr->cqe, sizeof(struct mrc_cqe));
	if (err)
		goto err_uncount;

	cq->cq = mrc_cq_create(&cq->ring.view, &dev->nic->counters, &cq_ops, ibcq);
	err = PTR_ERR_OR_ZERO(cq->cq);
	if (err)
		goto err_unpin;

	ibcq->cqe = attr->cqe;
	return 0;

err_unpin:
	mrc_ring_unpin(&cq->ring);
err_uncount:
	atomic_dec(&dev->cq_count);
	return err;
}

int mrc_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mrc_ib_cq *cq = to_mcq(ibcq);

	mrc_cq_destroy(cq->cq);
	mrc_ring_unpin(&cq->ring);
	atomic_dec(&to_mdev(ibcq->device)->cq_count);
	return 0;
}

int mrc_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	mrc_cq_arm(to_mcq(ibcq)->cq, (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED);
	return 0;
}
