// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The ibv_wr_ interface. The send ring stays locked from ibv_wr_start() on, and
 * the first error fails the whole batch.
 */
#include "wqe.h"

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

static void fail_batch(struct mrcv_batch *batch, int err)
{
	if (!batch->error)
		batch->error = err;
}

/* A datagram without an address would go wherever its slot's last one went. */
static void finish_request(struct mrcv_batch *batch)
{
	if (batch->unaddressed)
		fail_batch(batch, EINVAL);
}

static int wr_complete(struct ibv_qp_ex *ibqp)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	int err;

	finish_request(&qp->batch);
	err = qp->batch.error;
	if (!err)
		return mrcv_wqe_publish(qp, &qp->sq, qp->batch.first);
	wr_abort(ibqp);
	return err;
}

/* Returns NULL if the batch has failed. */
static inline struct mrc_send_wqe *add_request(struct ibv_qp_ex *ibqp, enum ibv_wr_opcode opcode,
					       uint32_t rkey, uint64_t remote_addr, __be32 imm_data)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = mrcv_ring_slot(&qp->sq);

	finish_request(&qp->batch);
	if (!qp->batch.error)
		qp->batch.error = mrcv_wqe_begin(qp, wqe, opcode, ibqp->wr_id, ibqp->wr_flags);
	if (qp->batch.error)
		return NULL;
	mrcv_wqe_set_remote(wqe, rkey, remote_addr);
	wqe->imm_data = imm_data;
	qp->batch.without_data = wqe;
	qp->sq.next++;
	return wqe;
}

static void wr_rdma_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr)
{
	add_request(qp, IBV_WR_RDMA_WRITE, rkey, remote_addr, 0);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
			      __be32 imm_data)
{
	add_request(qp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, remote_addr, imm_data);
}

static void wr_rdma_read(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr)
{
	add_request(qp, IBV_WR_RDMA_READ, rkey, remote_addr, 0);
}

static void add_send(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode, __be32 imm_data)
{
	struct mrc_send_wqe *wqe = add_request(qp, opcode, 0, 0, imm_data);

	if (qp->qp_base.qp_type == IBV_QPT_UD)
		to_mrcv_qp(qp)->batch.unaddressed = wqe;
}

static void wr_send(struct ibv_qp_ex *qp)
{
	add_send(qp, IBV_WR_SEND, 0);
}

static void wr_send_imm(struct ibv_qp_ex *qp, __be32 imm_data)
{
	add_send(qp, IBV_WR_SEND_WITH_IMM, imm_data);
}

static void wr_send_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	struct mrc_send_wqe *wqe = add_request(qp, IBV_WR_SEND_WITH_INV, 0, 0, 0);

	if (wqe)
		wqe->invalidate_rkey = rkey;
}

/* For the requests that take no data. */
static struct mrc_send_wqe *add_local_op(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode)
{
	struct mrc_send_wqe *wqe = add_request(qp, opcode, 0, 0, 0);

	to_mrcv_qp(qp)->batch.without_data = NULL;
	return wqe;
}

static void wr_local_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	struct mrc_send_wqe *wqe = add_local_op(qp, IBV_WR_LOCAL_INV);

	if (wqe)
		wqe->invalidate_rkey = rkey;
}

static void wr_bind_mw(struct ibv_qp_ex *qp, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	struct mrc_send_wqe *wqe = add_local_op(qp, IBV_WR_BIND_MW);

	if (wqe)
		to_mrcv_qp(qp)->batch.error = mrcv_wqe_set_bind(wqe, IBV_MW_TYPE_2, mw, rkey, info);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
			      uint64_t compare, uint64_t swap)
{
	struct mrc_send_wqe *wqe = add_request(qp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, remote_addr, 0);

	if (wqe)
		mrcv_wqe_set_operands(wqe, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
				uint64_t add)
{
	struct mrc_send_wqe *wqe =
		add_request(qp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, remote_addr, 0);

	if (wqe)
		mrcv_wqe_set_operands(wqe, add, 0);
}

/* The request that a setter applies to, or NULL if the batch has failed. Each is set once. */
static struct mrc_send_wqe *take_request(struct mrcv_batch *batch, struct mrc_send_wqe **waiting)
{
	struct mrc_send_wqe *wqe = *waiting;

	*waiting = NULL;
	if (!wqe)
		fail_batch(batch, EINVAL);
	return batch->error ? NULL : wqe;
}

static void wr_set_ud_addr(struct ibv_qp_ex *ibqp, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = take_request(&qp->batch, &qp->batch.unaddressed);

	if (wqe)
		qp->batch.error = mrcv_wqe_set_address(qp, wqe, ah, qpn, qkey);
}

static void wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *list)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = take_request(&qp->batch, &qp->batch.without_data);

	if (wqe)
		qp->batch.error = mrcv_wqe_set_sges(qp, wqe, list, count);
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	wr_set_sge_list(qp, 1, &(struct ibv_sge){ .addr = addr, .length = length, .lkey = lkey });
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ibqp, size_t count,
				    const struct ibv_data_buf *list)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe = take_request(&qp->batch, &qp->batch.without_data);

	if (wqe && !mrcv_wqe_is_outbound(wqe))
		qp->batch.error = EINVAL;
	for (size_t i = 0; i < count && !qp->batch.error; i++)
		qp->batch.error = mrcv_wqe_append_inline(qp, wqe, list[i].addr, list[i].length);
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *addr, size_t length)
{
	wr_set_inline_data_list(qp, 1, &(struct ibv_data_buf){ .addr = addr, .length = length });
}

/* The peer stores an aligned word in one piece, so an inline write is all that it takes. */
static void wr_atomic_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t remote_addr,
			    const void *word)
{
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	struct mrc_send_wqe *wqe;

	if (!(qp->operations & MRCV_HOST_WITH_ATOMIC_WRITE))
		fail_batch(&qp->batch, EOPNOTSUPP);
	if (remote_addr % sizeof(uint64_t))
		fail_batch(&qp->batch, EINVAL);
	wqe = add_request(ibqp, IBV_WR_RDMA_WRITE, rkey, remote_addr, 0);
	if (!wqe)
		return;
	wqe->flags |= MRC_WQE_ATOMIC_WRITE;
	wr_set_inline_data(ibqp, (void *)word, sizeof(uint64_t));
}

static void wr_refuse(struct ibv_qp_ex *qp)
{
	fail_batch(&to_mrcv_qp(qp)->batch, EOPNOTSUPP);
}

/* One function serves them all: on x86-64 and arm64, arguments that it ignores do no harm. */
#define REFUSE(op) ((op) = (__typeof__(op))(void (*)(void))wr_refuse)

void mrcv_set_batch_ops(struct ibv_qp_ex *qp)
{
	qp->wr_start = wr_start;
	qp->wr_complete = wr_complete;
	qp->wr_abort = wr_abort;
	qp->wr_rdma_write = wr_rdma_write;
	qp->wr_rdma_write_imm = wr_rdma_write_imm;
	qp->wr_rdma_read = wr_rdma_read;
	qp->wr_send = wr_send;
	qp->wr_send_imm = wr_send_imm;
	qp->wr_send_inv = wr_send_inv;
	qp->wr_local_inv = wr_local_inv;
	qp->wr_bind_mw = wr_bind_mw;
	qp->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	qp->wr_atomic_fetch_add = wr_atomic_fetch_add;
	qp->wr_set_ud_addr = wr_set_ud_addr;
	qp->wr_set_sge = wr_set_sge;
	qp->wr_set_sge_list = wr_set_sge_list;
	qp->wr_set_inline_data = wr_set_inline_data;
	qp->wr_set_inline_data_list = wr_set_inline_data_list;
	mrcv_host_set_atomic_write(&mrcv_host, qp, wr_atomic_write);

	/* Only members that every supported release has: the host's mask follows them. */
	REFUSE(qp->wr_send_tso);
	REFUSE(qp->wr_set_xrc_srqn);
}
