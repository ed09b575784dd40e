// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts work, through either interface. A chain or batch is written straight
 * into the ring and published by one store; the doorbell, the only system call,
 * is rung outside the lock and only if the NIC asks for it.
 */
#include <string.h>

#include "provider.h"

#define KNOWN_SEND_FLAGS (IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE)

/* Unlocks the ring. @first is where its next index stood when it was locked. */
static int publish(struct mrcv_qp *qp, struct mrcv_ring *ring, uint32_t first)
{
	bool need_doorbell = ring->next != first && mrcv_ring_produce(ring);

	pthread_spin_unlock(&ring->lock);
	return need_doorbell ? mrcv_doorbell(&qp->ibv) : 0;
}

/* Writes a request without data into the next slot, and leaves taking it to the caller. */
static inline int begin_write(struct mrcv_qp *qp, uint64_t wr_id, unsigned int flags, uint32_t rkey,
			      uint64_t remote_addr)
{
	struct mrc_send_wqe *wqe = mrcv_ring_slot(&qp->sq);

	if (qp->ibv.state < IBV_QPS_RTS || (flags & ~KNOWN_SEND_FLAGS))
		return EINVAL;
	if (!mrcv_ring_has_room(&qp->sq))
		return ENOMEM;
	*wqe = (struct mrc_send_wqe){
		.wr_id = wr_id,
		.remote_addr = remote_addr,
		.rkey = rkey,
		.opcode = IB_UVERBS_WR_RDMA_WRITE,
		.flags = (flags & IBV_SEND_SIGNALED ? MRC_WQE_SIGNALED : 0) |
			 (flags & IBV_SEND_SOLICITED ? MRC_WQE_SOLICITED : 0) |
			 (flags & IBV_SEND_FENCE ? MRC_WQE_FENCE : 0),
	};
	return 0;
}

static void set_immediate(struct mrc_send_wqe *wqe, __be32 imm_data)
{
	wqe->opcode = IB_UVERBS_WR_RDMA_WRITE_WITH_IMM;
	wqe->imm_data = imm_data;
}

static inline void copy_sges(void *to, const struct ibv_sge *list, size_t count)
{
	struct mrc_sge *sges = to;

	for (size_t i = 0; i < count; i++)
		sges[i] = (struct mrc_sge){ list[i].addr, list[i].length, list[i].lkey };
}

static inline int set_sges(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
			   const struct ibv_sge *list, size_t count)
{
	if (count > qp->cap.max_send_sge)
		return EINVAL;
	copy_sges(wqe + 1, list, count);
	wqe->count = count;
	return 0;
}

static int append_inline(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe, const void *data,
			 size_t length)
{
	if (length > qp->cap.max_inline_data - wqe->count)
		return EINVAL;
	if (length)
		memcpy((char *)(wqe + 1) + wqe->count, data, length);
	wqe->flags |= MRC_WQE_INLINE;
	wqe->count += length;
	return 0;
}

static int gather_inline(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
			 const struct ibv_send_wr *wr)
{
	int err = wr->num_sge < 0 ? EINVAL : 0;

	for (int i = 0; i < wr->num_sge && !err; i++)
		err = append_inline(qp, wqe, (const void *)(uintptr_t)wr->sg_list[i].addr,
				    wr->sg_list[i].length);
	return err;
}

static int write_send_wqe(struct mrcv_qp *qp, const struct ibv_send_wr *wr)
{
	struct mrc_send_wqe *wqe = mrcv_ring_slot(&qp->sq);
	int err;

	if (wr->opcode != IBV_WR_RDMA_WRITE && wr->opcode != IBV_WR_RDMA_WRITE_WITH_IMM)
		return EOPNOTSUPP;
	err = begin_write(qp, wr->wr_id, wr->send_flags, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
	if (err)
		return err;
	if (wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		set_immediate(wqe, wr->imm_data);
	if (wr->send_flags & IBV_SEND_INLINE)
		return gather_inline(qp, wqe, wr);
	return set_sges(qp, wqe, wr->sg_list, wr->num_sge);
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
	doorbell_err = publish(qp, &qp->sq, first);
	if (err || doorbell_err)
		*bad_wr = doorbell_err ? wr : at;
	return doorbell_err ? doorbell_err : err;
}

static int write_recv_wqe(struct mrcv_qp *qp, const struct ibv_recv_wr *wr)
{
	struct mrc_recv_wqe *wqe = mrcv_ring_slot(&qp->rq);

	if (qp->ibv.state == IBV_QPS_RESET || (uint32_t)wr->num_sge > qp->cap.max_recv_sge)
		return EINVAL;
	if (!mrcv_ring_has_room(&qp->rq))
		return ENOMEM;
	*wqe = (struct mrc_recv_wqe){ .wr_id = wr->wr_id, .count = wr->num_sge };
	copy_sges(wqe + 1, wr->sg_list, wr->num_sge);
	return 0;
}

int mrcv_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct ibv_recv_wr *at;
	int err = 0, doorbell_err;
	uint32_t first;

	pthread_spin_lock(&qp->rq.lock);
	first = qp->rq.next;
	for (at = wr; at; at = at->next, qp->rq.next++) {
		err = write_recv_wqe(qp, at);
		if (err)
			break;
	}
	doorbell_err = publish(qp, &qp->rq, first);
	if (err || doorbell_err)
		*bad_wr = doorbell_err ? wr : at;
	return doorbell_err ? doorbell_err : err;
}

static void wr_start(struct ibv_qp_ex *ibqp)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);

	pthread_spin_lock(&qp->sq.lock);
	qp->batch = (struct mrcv_batch){ .first = qp->sq.next };
}

static void wr_abort(struct ibv_qp_ex *ibqp)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);

	qp->sq.next = qp->batch.first;
	pthread_spin_unlock(&qp->sq.lock);
}

static int wr_complete(struct ibv_qp_ex *ibqp)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	int err = qp->batch.error;

	if (!err)
		return publish(qp, &qp->sq, qp->batch.first);
	wr_abort(ibqp);
	return err;
}

static void wr_rdma_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);

	if (!qp->batch.error)
		qp->batch.error = begin_write(qp, ibqp->wr_id, ibqp->wr_flags, rkey, remote_addr);
	if (qp->batch.error)
		return;
	qp->batch.wqe = mrcv_ring_slot(&qp->sq);
	qp->sq.next++;
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr,
			      __be32 imm_data)
{
	struct mrcv_batch *batch = &to_mrcv_qp(ibqp)->batch;

	wr_rdma_write(ibqp, rkey, remote_addr);
	if (!batch->error)
		set_immediate(batch->wqe, imm_data);
}

/* The request that a setter applies to, or NULL if the batch has failed. Each takes one setter. */
static struct mrc_send_wqe *take_request(struct mrcv_batch *batch)
{
	struct mrc_send_wqe *wqe = batch->wqe;

	batch->wqe = NULL;
	if (!wqe && !batch->error)
		batch->error = EINVAL;
	return batch->error ? NULL : wqe;
}

static void wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *list)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = take_request(&qp->batch);

	if (wqe)
		qp->batch.error = set_sges(qp, wqe, list, count);
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	wr_set_sge_list(qp, 1, &(struct ibv_sge){ .addr = addr, .length = length, .lkey = lkey });
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ibqp, size_t count,
				    const struct ibv_data_buf *list)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = take_request(&qp->batch);

	for (size_t i = 0; i < count && !qp->batch.error; i++)
		qp->batch.error = append_inline(qp, wqe, list[i].addr, list[i].length);
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *addr, size_t length)
{
	wr_set_inline_data_list(qp, 1, &(struct ibv_data_buf){ .addr = addr, .length = length });
}

static void wr_refuse(struct ibv_qp_ex *ibqp)
{
	struct mrcv_batch *batch = &to_mrcv_qp(ibqp)->batch;

	if (!batch->error)
		batch->error = EOPNOTSUPP;
}

/* One function serves them all: on x86-64, arguments that it ignores do no harm. */
#define REFUSE(op) ((op) = (__typeof__(op))(void (*)(void))wr_refuse)

void mrcv_set_batch_ops(struct ibv_qp_ex *qp)
{
	qp->wr_start = wr_start;
	qp->wr_complete = wr_complete;
	qp->wr_abort = wr_abort;
	qp->wr_rdma_write = wr_rdma_write;
	qp->wr_rdma_write_imm = wr_rdma_write_imm;
	qp->wr_set_sge = wr_set_sge;
	qp->wr_set_sge_list = wr_set_sge_list;
	qp->wr_set_inline_data = wr_set_inline_data;
	qp->wr_set_inline_data_list = wr_set_inline_data_list;

	/* Only members that every supported release has: the host's mask follows them. */
	REFUSE(qp->wr_atomic_cmp_swp);
	REFUSE(qp->wr_atomic_fetch_add);
	REFUSE(qp->wr_bind_mw);
	REFUSE(qp->wr_local_inv);
	REFUSE(qp->wr_rdma_read);
	REFUSE(qp->wr_send);
	REFUSE(qp->wr_send_imm);
	REFUSE(qp->wr_send_inv);
	REFUSE(qp->wr_send_tso);
	REFUSE(qp->wr_set_ud_addr);
	REFUSE(qp->wr_set_xrc_srqn);
}
