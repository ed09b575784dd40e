// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The kernel's posts, which fill the rings just as the provider does for a process. They
 * may come with interrupts off, so they only ever queue the NIC's work.
 */

#include <rdma/ib_cm.h>

#include "verbs.h"

#define KNOWN_SEND_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE)

/* The slot of entry @index, or NULL if the ring is full. */
static void *free_slot(const struct mrc_ring *ring, u32 index)
{
	/* Pairs with the NIC's release, which follows its reads of the entry. */
	u32 used = index - smp_load_acquire(&ring->control->consumer);

	return used < ring->depth ? mrc_ring_slot(ring, index) : NULL;
}

/* Hands the entries before @end to the NIC. @qp is NULL for an SRQ. */
static void publish_entries(const struct mrc_ring *ring, u32 end, struct mrc_qp *qp)
{
	/* Pairs with mrc_wq_posted(). */
	smp_store_release(&ring->control->producer, end);
	/* Pairs with mrc_wq_enable_doorbell(). */
	smp_mb();
	if (qp && READ_ONCE(ring->control->need_doorbell))
		mrc_qp_kick(qp);
}

static void copy_sges(struct mrc_sge *to, const struct ib_sge *from, int count)
{
	for (; count; count--, from++)
		*to++ = (struct mrc_sge){ from->addr, from->length, from->lkey };
}

/* Returns where the entry's data goes. */
static void *describe_target(const struct mrc_ib_qp *qp, struct mrc_send_wqe *wqe,
			     const struct ib_send_wr *wr)
{
	struct mrc_wqe_address *address = (void *)(wqe + 1);
	struct mrc_wqe_atomic *atomic = (void *)(wqe + 1);

	if (qp->type == MRC_QPT_UD) {
		const struct mrc_ib_ah *ah = to_mah(ud_wr(wr)->ah);

		wqe->ud.traffic_class = ah->attr.grh.traffic_class;
		wqe->ud.qpn = ud_wr(wr)->remote_qpn;
		wqe->rkey = ud_wr(wr)->remote_qkey;
		*address = ah->address;
		return address + 1;
	}

	switch (wr->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->remote_addr = atomic_wr(wr)->remote_addr;
		wqe->rkey = atomic_wr(wr)->rkey;
		*atomic =
			(struct mrc_wqe_atomic){ atomic_wr(wr)->compare_add, atomic_wr(wr)->swap };
		return atomic + 1;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->remote_addr = rdma_wr(wr)->remote_addr;
		wqe->rkey = rdma_wr(wr)->rkey;
		return wqe + 1;
	default:
		return wqe + 1;
	}
}

static int copy_inline(struct mrc_send_wqe *wqe, void *data, size_t room,
		       const struct ib_send_wr *wr)
{
	const struct ib_sge *sge;

	wqe->flags |= MRC_WQE_INLINE;
	for (sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
		if (sge->length > room - wqe->count)
			return -EINVAL;
		memcpy(data + wqe->count, (void *)(uintptr_t)sge->addr, sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static int describe_local_op(const struct mrc_ib_qp *qp, struct mrc_send_wqe *wqe,
			     const struct ib_send_wr *wr)
{
	const struct ib_reg_wr *reg;

	if (wr->opcode == IB_WR_LOCAL_INV) {
		/* An earlier request may yet have to be resent from the region, or placed in it. */
		if (qp->uses_fast_lkeys)
			wqe->flags |= MRC_WQE_FENCE;
		return 0;
	}
	if (wr->opcode != IB_WR_REG_MR)
		return -EOPNOTSUPP;

	reg = reg_wr(wr);
	wqe->remote_addr = reg->mr->iova;
	wqe->rkey = reg->key;
	*(struct mrc_wqe_bind *)(wqe + 1) = (struct mrc_wqe_bind){
		.length = reg->mr->length,
		.target_key = reg->mr->lkey,
		.access = reg->access,
	};
	return 0;
}

static bool names_fast_lkey(const struct ib_pd *ibpd, const struct ib_send_wr *wr)
{
	const struct ib_sge *sge;

	for (sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++)
		if (sge->lkey != ibpd->local_dma_lkey)
			return true;
	return false;
}

static bool is_connection_request(const struct ib_qp *ibqp, const struct ib_send_wr *wr)
{
	const struct ib_mad_hdr *mad;

	if (ibqp->qp_type != IB_QPT_GSI || !wr->num_sge)
		return false;
	mad = (void *)(uintptr_t)wr->sg_list->addr;
	return mad->mgmt_class == IB_MGMT_CLASS_CM && mad->attr_id == CM_REQ_ATTR_ID;
}

/*
 * NVMe and NFS do not let go of a device while they are connecting, and the CM asks a peer
 * that has gone for over a minute. It gives up at once if it cannot post the next try.
 *
 * Our own client hears of a removal only after them, so this looks at ib_core's lock. The end
 * of any network namespace takes that for an instant, so it has to be held for a while.
 */
static bool removal_is_held_up(struct mrc_ib_qp *gsi)
{
	u64 now = ktime_get_ns();

	if (!mutex_is_locked(&gsi->ibqp.device->unregistration_lock))
		gsi->removal_seen = 0;
	else if (!gsi->removal_seen)
		gsi->removal_seen = now;
	return gsi->removal_seen && now - gsi->removal_seen > NSEC_PER_SEC;
}

static int write_send(struct mrc_ib_qp *qp, u32 index, const struct ib_send_wr *wr)
{
	struct mrc_send_wqe *wqe = free_slot(&qp->sq.view, index);
	size_t room;
	void *data;

	if (READ_ONCE(qp->attr.qp_state) < IB_QPS_RTS || (wr->send_flags & ~KNOWN_SEND_FLAGS) ||
	    wr->num_sge < 0)
		return -EINVAL;
	/* ib_drain_sq() posts an empty WRITE to a QP of any type, just to have it flushed. */
	if (!mrc_sq_offers(qp->type, wr->opcode) && !mrc_qp_failed(qp->qp))
		return -EOPNOTSUPP;
	if (is_connection_request(&qp->ibqp, wr) && removal_is_held_up(qp))
		return -ENODEV;
	if (!wqe)
		return -ENOMEM;

	*wqe = (struct mrc_send_wqe){
		.wr_id = wr->wr_id,
		.imm_data = wr->ex.imm_data,
		.opcode = wr->opcode,
		.flags = (wr->send_flags & IB_SEND_SIGNALED ? MRC_WQE_SIGNALED : 0) |
			 (wr->send_flags & IB_SEND_SOLICITED ? MRC_WQE_SOLICITED : 0) |
			 (wr->send_flags & IB_SEND_FENCE ? MRC_WQE_FENCE : 0),
	};
	if (!mrc_sq_offers(qp->type, wr->opcode))
		return 0;
	if (mrc_is_local_op(wr->opcode))
		return describe_local_op(qp, wqe, wr);

	data = describe_target(qp, wqe, wr);
	room = (void *)wqe + qp->sq.view.slot_size - data;
	if (wr->send_flags & IB_SEND_INLINE)
		return copy_inline(wqe, data, room, wr);
	if (wr->num_sge > room / sizeof(struct mrc_sge))
		return -EINVAL;
	copy_sges(data, wr->sg_list, wr->num_sge);
	wqe->count = wr->num_sge;
	qp->uses_fast_lkeys |= names_fast_lkey(qp->ibqp.pd, wr);
	return 0;
}

int mrc_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad_wr)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 index;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (index = qp->sq.view.control->producer; wr; wr = wr->next, index++) {
		err = write_send(qp, index, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	publish_entries(&qp->sq.view, index, qp->qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

static int post_receives(struct mrc_ib_ring *ring, struct mrc_qp *qp, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;
	u32 index;

	spin_lock_irqsave(&ring->lock, flags);
	for (index = ring->view.control->producer; wr; wr = wr->next, index++) {
		struct mrc_recv_wqe *wqe = free_slot(&ring->view, index);

		if (!wqe || (u32)wr->num_sge > MRC_MAX_SGE ||
		    mrc_recv_slot_size(wr->num_sge) > ring->view.slot_size) {
			err = wqe ? -EINVAL : -ENOMEM;
			*bad_wr = wr;
			break;
		}
		*wqe = (struct mrc_recv_wqe){ .wr_id = wr->wr_id, .count = wr->num_sge };
		copy_sges((struct mrc_sge *)(wqe + 1), wr->sg_list, wr->num_sge);
	}
	publish_entries(&ring->view, index, qp);
	spin_unlock_irqrestore(&ring->lock, flags);
	return err;
}

int mrc_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);

	if (ibqp->srq || READ_ONCE(qp->attr.qp_state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}
	return post_receives(&qp->rq, qp->qp, wr, bad_wr);
}

int mrc_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	return post_receives(&to_msrq(ibsrq)->ring, NULL, wr, bad_wr);
}
