// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts chains of work requests. A chain is written straight into the ring and
 * published by one store; the doorbell, the only system call, is rung outside
 * the lock and only if the NIC asks for it.
 */
#include "wqe.h"

#define UCX_NO_FLUSH_RKEY 0xff
#define UCX_FLUSH_LENGTH 8

static int gather_inline(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
			 const struct ibv_send_wr *wr)
{
	int err = wr->num_sge < 0 ? EINVAL : 0;

	for (int i = 0; i < wr->num_sge && !err; i++)
		err = mrcv_wqe_append_inline(qp, wqe, (const void *)(uintptr_t)wr->sg_list[i].addr,
					     wr->sg_list[i].length);
	return err;
}

/*
 * UCX 1.22 waits for its earlier writes by a READ whose result it ignores. Where it has no key
 * for that, it sends its placeholder, which is never a key of ours. An empty READ does the job.
 */
static bool is_ucx_fence(const struct ibv_send_wr *wr)
{
	return wr->wr.rdma.rkey == UCX_NO_FLUSH_RKEY && !wr->wr.rdma.remote_addr &&
	       wr->num_sge == 1 && wr->sg_list[0].length == UCX_FLUSH_LENGTH;
}

static int write_send_wqe(struct mrcv_qp *qp, const struct ibv_send_wr *wr)
{
	struct mrc_send_wqe *wqe = mrcv_ring_slot(&qp->sq);
	int err = mrcv_wqe_begin(qp, wqe, wr->opcode, wr->wr_id, wr->send_flags);

	if (err)
		return err;
	switch (wr->opcode) {
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		wqe->imm_data = wr->imm_data;
		/* fall through */
	case IBV_WR_RDMA_WRITE:
		mrcv_wqe_set_remote(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_READ:
		mrcv_wqe_set_remote(wqe, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		if (is_ucx_fence(wr))
			return 0;
		break;
	case IBV_WR_SEND_WITH_IMM:
		wqe->imm_data = wr->imm_data;
		/* fall through */
	case IBV_WR_SEND:
		if (qp->ibv.qp_type == IBV_QPT_UD)
			err = mrcv_wqe_set_address(qp, wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
						   wr->wr.ud.remote_qkey);
		if (err)
			return err;
		break;
	case IBV_WR_SEND_WITH_INV:
		wqe->invalidate_rkey = wr->invalidate_rkey;
		break;
	case IBV_WR_LOCAL_INV:
		wqe->invalidate_rkey = wr->invalidate_rkey;
		return 0;
	case IBV_WR_BIND_MW:
		return mrcv_wqe_set_bind(wqe, IBV_MW_TYPE_2, wr->bind_mw.mw, wr->bind_mw.rkey,
					 &wr->bind_mw.bind_info);
	default:
		mrcv_wqe_set_remote(wqe, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr);
		mrcv_wqe_set_operands(wqe, wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		break;
	}
	if ((wr->send_flags & IBV_SEND_INLINE) && mrcv_wqe_is_outbound(wqe))
		return gather_inline(qp, wqe, wr);
	return mrcv_wqe_set_sges(qp, wqe, wr->sg_list, wr->num_sge);
}

int mrcv_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct ibv_send_wr *at;
	int err = 0, doorbell_err;
	uint32_t first;

	pthread_spin_lock(&qp->sq.lock);
	first = qp->sq.next;
	for (at = wr; at; at = at->next, qp->sq.next++) {
		err = write_send_wqe(qp, at);
		if (err)
			break;
	}
	doorbell_err = mrcv_wqe_publish(qp, &qp->sq, first);
	if (err || doorbell_err)
		*bad_wr = doorbell_err ? wr : at;
	return doorbell_err ? doorbell_err : err;
}

/* The window has its new key at once, so that the next request can carry it to the peer. */
int mrcv_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	uint32_t rkey = ibv_inc_rkey(mw->rkey);
	struct mrc_send_wqe *wqe;
	int err;

	pthread_spin_lock(&qp->sq.lock);
	wqe = mrcv_ring_slot(&qp->sq);
	err = mrcv_wqe_begin(qp, wqe, IBV_WR_BIND_MW, bind->wr_id, bind->send_flags);
	if (!err)
		err = mrcv_wqe_set_bind(wqe, IBV_MW_TYPE_1, mw, rkey, &bind->bind_info);
	if (err) {
		pthread_spin_unlock(&qp->sq.lock);
		return err;
	}
	mw->rkey = rkey;
	return mrcv_wqe_publish(qp, &qp->sq, qp->sq.next++);
}

/* Stops at the first request that it refuses, and leaves that one in @bad_wr. */
static int write_recv_wqes(struct mrcv_ring *ring, uint32_t max_sge, struct ibv_recv_wr *wr,
			   struct ibv_recv_wr **bad_wr)
{
	for (; wr; wr = wr->next, ring->next++) {
		struct mrc_recv_wqe *wqe = mrcv_ring_slot(ring);
		bool fits = (uint32_t)wr->num_sge <= max_sge;

		if (!fits || !mrcv_ring_has_room(ring)) {
			*bad_wr = wr;
			return fits ? ENOMEM : EINVAL;
		}
		*wqe = (struct mrc_recv_wqe){ .wr_id = wr->wr_id, .count = wr->num_sge };
		mrcv_copy_sges(wqe + 1, wr->sg_list, wr->num_sge);
	}
	return 0;
}

int mrcv_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	int err, doorbell_err;
	uint32_t first;

	if (ibqp->srq || ibqp->state == IBV_QPS_RESET) {
		*bad_wr = wr;
		return EINVAL;
	}
	pthread_spin_lock(&qp->rq.lock);
	first = qp->rq.next;
	err = write_recv_wqes(&qp->rq, qp->cap.max_recv_sge, wr, bad_wr);
	doorbell_err = mrcv_wqe_publish(qp, &qp->rq, first);
	if (doorbell_err)
		*bad_wr = wr;
	return doorbell_err ? doorbell_err : err;
}

int mrcv_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct mrcv_srq *srq = to_mrcv_srq(ibsrq);
	int err;

	pthread_spin_lock(&srq->ring.lock);
	err = write_recv_wqes(&srq->ring, srq->max_sge, wr, bad_wr);
	/* There is no doorbell to decide on, so no full barrier is needed. */
	__atomic_store_n(&srq->ring.control->producer, srq->ring.next, __ATOMIC_RELEASE);
	pthread_spin_unlock(&srq->ring.lock);
	return err;
}
