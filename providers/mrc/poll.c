// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads completions, through either interface, without a system call. */
#include "provider.h"

static void lock_cq(struct mrcv_cq *cq)
{
	if (!cq->single_threaded)
		pthread_spin_lock(&cq->ring.lock);
}

static void unlock_cq(struct mrcv_cq *cq)
{
	if (!cq->single_threaded)
		pthread_spin_unlock(&cq->ring.lock);
}

/* Takes no lock, so that polling an empty CQ writes nothing. */
static bool is_surely_empty(const struct mrcv_cq *cq)
{
	const struct mrc_ring_control *control = __atomic_load_n(&cq->peek, __ATOMIC_RELAXED);

	return control && __atomic_load_n(&control->producer, __ATOMIC_RELAXED) ==
				  __atomic_load_n(&control->consumer, __ATOMIC_RELAXED);
}

/* The entry stays ours until the next mrcv_ring_consume(). */
static const struct mrc_cqe *take(struct mrcv_ring *ring)
{
	const struct mrc_cqe *cqe = mrcv_ring_slot(ring);

	ring->next++;
	return cqe;
}

int mrcv_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc)
{
	struct mrcv_cq *cq = to_mrcv_cq(ibcq);
	int polled;

	if (is_surely_empty(cq))
		return 0;
	lock_cq(cq);
	for (polled = 0; polled < count && mrcv_ring_has_entry(&cq->ring); polled++) {
		const struct mrc_cqe *cqe = take(&cq->ring);

		wc[polled] = (struct ibv_wc){
			.wr_id = cqe->wr_id,
			.status = cqe->status,
			.opcode = cqe->opcode,
			.byte_len = cqe->byte_len,
			.imm_data = cqe->imm_data,
			.qp_num = cqe->qp_num,
			.src_qp = cqe->src_qp,
			.wc_flags = cqe->wc_flags,
			.sl = cqe->network,
		};
	}
	mrcv_ring_consume(&cq->ring);
	unlock_cq(cq);
	return polled;
}

static int next_poll(struct ibv_cq_ex *ibcq)
{
	struct mrcv_cq *cq = to_mrcv_cq(ibcq);

	if (!mrcv_ring_has_entry(&cq->ring))
		return ENOENT;
	/* A copy, since a program that posts as it polls counts on the slot being free. */
	cq->current = *take(&cq->ring);
	mrcv_ring_consume(&cq->ring);
	ibcq->wr_id = cq->current.wr_id;
	ibcq->status = cq->current.status;
	return 0;
}

static int start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct mrcv_cq *cq = to_mrcv_cq(ibcq);
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;
	if (is_surely_empty(cq))
		return ENOENT;
	lock_cq(cq);
	err = next_poll(ibcq);
	if (err)
		unlock_cq(cq);
	return err;
}

static void end_poll(struct ibv_cq_ex *ibcq)
{
	unlock_cq(to_mrcv_cq(ibcq));
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.opcode;
}

static uint32_t read_byte_len(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.wc_flags;
}

static uint8_t read_sl(struct ibv_cq_ex *cq)
{
	return to_mrcv_cq(cq)->current.network;
}

/* For what has no meaning on Ethernet. */
static uint32_t read_zero32(struct ibv_cq_ex *cq)
{
	(void)cq;
	return 0;
}

static uint8_t read_zero8(struct ibv_cq_ex *cq)
{
	(void)cq;
	return 0;
}

void mrcv_set_poll_ops(struct ibv_cq_ex *cq)
{
	cq->start_poll = start_poll;
	cq->next_poll = next_poll;
	cq->end_poll = end_poll;
	cq->read_opcode = read_opcode;
	cq->read_vendor_err = read_zero32;
	cq->read_byte_len = read_byte_len;
	cq->read_imm_data = read_imm_data;
	cq->read_qp_num = read_qp_num;
	cq->read_src_qp = read_src_qp;
	cq->read_wc_flags = read_wc_flags;
	cq->read_slid = read_zero32;
	cq->read_sl = read_sl;
	cq->read_dlid_path_bits = read_zero8;
}

/* The others move towards the producer, so that the freed slots are the next to go back. */
static void remove_from_cq(struct mrcv_cq *cq, uint32_t qp_num)
{
	struct mrcv_ring *ring = &cq->ring;
	uint32_t kept;

	lock_cq(cq);
	ring->limit = __atomic_load_n(&ring->control->producer, __ATOMIC_ACQUIRE);
	kept = ring->limit;
	for (uint32_t at = ring->limit; at != ring->next;) {
		const struct mrc_cqe *cqe = mrcv_ring_slot_at(ring, --at);

		if (cqe->qp_num != qp_num)
			*(struct mrc_cqe *)mrcv_ring_slot_at(ring, --kept) = *cqe;
	}
	ring->next = kept;
	mrcv_ring_consume(ring);
	unlock_cq(cq);
}

/* For a QP that the kernel has just reset or destroyed, and so completes nothing more. */
void mrcv_remove_completions(const struct ibv_qp *qp)
{
	remove_from_cq(to_mrcv_cq(qp->send_cq), qp->qp_num);
	if (qp->recv_cq != qp->send_cq)
		remove_from_cq(to_mrcv_cq(qp->recv_cq), qp->qp_num);
}
