// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "verbs.h"

static void report_completion(void *owner)
{
	struct ib_cq *ibcq = owner;

	if (ibcq->comp_handler)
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

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static const struct mrc_cq_ops cq_ops = {
	.notify = report_completion,
	.overflowed = report_overflow,
};

static int get_cq_ring(struct mrc_ib_ring *ring, struct ib_device *ibdev, u32 entries,
		       struct ib_udata *udata)
{
	struct mrc_create_cq_cmd cmd;
	int err;

	if (!entries || entries > MRC_MAX_CQE)
		return mrc_refuse(ibdev, -EINVAL, "a CQ of %u entries", entries);
	err = mrc_udata_read(udata, &cmd, sizeof(cmd));
	if (err)
		return err;
	if (cmd.comp_mask || cmd.reserved)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "unknown MRC CQ flags");
	return mrc_ring_get(ring, ibdev, udata ? &cmd.ring : NULL, entries, sizeof(struct mrc_cqe));
}

/*
 * The kernel's users do their work in the callback, so a vector is a CPU to them. All that
 * the callback does for a process is to wake it, and the scheduler says where that runs.
 */
static int cpu_of_vector(u32 vector, bool user)
{
	return user ? MRC_ANY_CPU : cpumask_local_spread(vector, NUMA_NO_NODE);
}

int mrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct mrc_ib_dev *dev = to_mdev(ibcq->device);
	struct mrc_ib_cq *cq = to_mcq(ibcq);
	int err;

	if (attr->flags)
		return mrc_refuse(&dev->ibdev, -EOPNOTSUPP, "CQ flags %#x", attr->flags);
	if (!mrc_count_object(&dev->cq_count, MRC_MAX_CQS, attrs))
		return mrc_refuse(&dev->ibdev, -ENOMEM, "too many CQs");

	err = get_cq_ring(&cq->ring, &dev->ibdev, attr->cqe, attrs ? &attrs->driver_udata : NULL);
	if (err)
		goto err_uncount;

	cq->cq = mrc_cq_create(&cq->ring.view, cpu_of_vector(attr->comp_vector, attrs),
			       &dev->nic->counters, &cq_ops, ibcq);
	err = PTR_ERR_OR_ZERO(cq->cq);
	if (err)
		goto err_ring;

	mutex_init(&cq->resize_lock);
	ibcq->cqe = attr->cqe;
	return 0;

err_ring:
	mrc_ring_put(&cq->ring);
err_uncount:
	mrc_uncount_object(&dev->cq_count, attrs);
	return err;
}

/*
 * ib_core has stopped its poller. But a callback that was on its way may queue that again,
 * and one in a softirq may be about to arm the CQ. A card's slow commands hide both.
 */
static void await_pollers(struct mrc_ib_cq *cq)
{
	mrc_cq_silence(cq->cq);
	if (cq->ibcq.poll_ctx == IB_POLL_SOFTIRQ)
		synchronize_rcu();
	else if (cq->ibcq.poll_ctx != IB_POLL_DIRECT)
		cancel_work_sync(&cq->ibcq.work);
}

int mrc_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mrc_ib_cq *cq = to_mcq(ibcq);

	if (!cq->ring.umem)
		await_pollers(cq);
	mrc_cq_destroy(cq->cq);
	mrc_uncount_object(&to_mdev(ibcq->device)->cq_count, cq->ring.umem);
	mrc_ring_put(&cq->ring);
	mutex_destroy(&cq->resize_lock);
	return 0;
}

int mrc_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata)
{
	struct mrc_ib_cq *cq = to_mcq(ibcq);
	struct mrc_ib_ring other;
	int err;

	if (!udata)
		return mrc_refuse(ibcq->device, -EOPNOTSUPP, "only users' CQs can be resized");
	err = get_cq_ring(&other, ibcq->device, cqe, udata);
	if (err)
		return err;

	mutex_lock(&cq->resize_lock);
	err = mrc_cq_move(cq->cq, &other.view);
	if (!err) {
		swap(cq->ring.umem, other.umem);
		swap(cq->ring.view, other.view);
		ibcq->cqe = cqe;
	}
	mutex_unlock(&cq->resize_lock);

	mrc_ring_put(&other);
	return err ? mrc_refuse(ibcq->device, err, "more than %u entries wait in the CQ", cqe) : 0;
}

int mrc_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct mrc_ib_cq *cq = to_mcq(ibcq);

	mrc_cq_arm(cq->cq, (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED);
	if (!(flags & IB_CQ_REPORT_MISSED_EVENTS))
		return 0;
	return READ_ONCE(cq->ring.view.control->producer) !=
	       READ_ONCE(cq->ring.view.control->consumer);
}

static void fill_wc(struct ib_wc *wc, const struct mrc_cqe *cqe, struct ib_qp *ibqp)
{
	*wc = (struct ib_wc){
		.wr_id = cqe->wr_id,
		.status = cqe->status,
		.opcode = cqe->opcode,
		.byte_len = cqe->byte_len,
		.qp = ibqp,
		.ex.imm_data = cqe->imm_data,
		.src_qp = cqe->src_qp,
		.wc_flags =
			cqe->wc_flags == MRC_CQE_WITH_INV ? IB_WC_WITH_INVALIDATE : cqe->wc_flags,
		.port_num = MRC_PORT,
	};
	if (cqe->network == MRC_CQE_NO_GRH)
		return;
	wc->wc_flags |=
		IB_WC_WITH_NETWORK_HDR_TYPE | (cqe->vlan_id != U16_MAX ? IB_WC_WITH_VLAN : 0);
	wc->network_hdr_type = cqe->network == MRC_CQE_IPV4 ? RDMA_NETWORK_IPV4 : RDMA_NETWORK_IPV6;
	wc->vlan_id = cqe->vlan_id;
}

/* Only the kernel polls here. The entries of a QP that has been destroyed are passed over. */
int mrc_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct mrc_ib_ring *ring = &to_mcq(ibcq)->ring;
	struct mrc_ring_control *control = ring->view.control;
	unsigned long flags;
	u32 next, end;
	int polled = 0;

	spin_lock_irqsave(&ring->lock, flags);
	/* Pairs with the NIC's release, which follows its writes to the entries. */
	end = smp_load_acquire(&control->producer);
	for (next = control->consumer; next != end && polled < count; next++) {
		const struct mrc_cqe *cqe = mrc_ring_slot(&ring->view, next);
		struct ib_qp *ibqp = mrc_nic_qp_owner(to_mdev(ibcq->device)->nic, cqe->qp_num);

		if (ibqp)
			fill_wc(&wc[polled++], cqe, ibqp);
	}
	/* The entries must have been read before the NIC may overwrite them. */
	smp_store_release(&control->consumer, next);
	spin_unlock_irqrestore(&ring->lock, flags);
	return polled;
}
