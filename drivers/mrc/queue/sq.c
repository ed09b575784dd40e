// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An entry is copied out of the ring once, and only the copy is checked and used. */

#include "../net/icrc.h"
#include "sq.h"

#define KNOWN_FLAGS (MRC_WQE_SIGNALED | MRC_WQE_SOLICITED | MRC_WQE_INLINE | MRC_WQE_FENCE)

/* A checked entry. Its scatter list or inline bytes follow as in the ring. */
struct mrc_send {
	u64 wr_id;
	u32 length;
	bool signaled;
	bool is_inline;
	union {
		DECLARE_FLEX_ARRAY(struct mrc_sge, sges);
		DECLARE_FLEX_ARRAY(u8, bytes);
	};
};

static_assert(sizeof(struct mrc_send) <= sizeof(struct mrc_send_wqe));

int mrc_sq_init(struct mrc_sq *sq, const struct mrc_sq_attr *attr, u32 qpn)
{
	const struct mrc_ring *ring = &attr->ring;

	*sq = (struct mrc_sq){
		.wq.ring = *ring,
		.copies = { .slot_size = ring->slot_size, .mask = ring->mask },
		.qpn = qpn,
		.cq = attr->cq,
		.pd = attr->pd,
		.signal_all = attr->signal_all,
	};
	sq->copies.slots = kvmalloc_array(ring->mask + 1, ring->slot_size, GFP_KERNEL_ACCOUNT);
	return sq->copies.slots ? 0 : -ENOMEM;
}

void mrc_sq_cleanup(struct mrc_sq *sq)
{
	kvfree(sq->copies.slots);
}

void mrc_sq_reset(struct mrc_sq *sq)
{
	mrc_wq_reset(&sq->wq);
	sq->fetched = 0;
	sq->fault = IB_WC_SUCCESS;
}

int mrc_sq_waiting(const struct mrc_sq *sq)
{
	u32 posted = mrc_wq_posted(&sq->wq), in_progress = sq->fetched - sq->wq.retired;

	return posted > sq->wq.ring.depth || posted < in_progress ? -EINVAL : posted - in_progress;
}

static enum ib_wc_status check_sges(const struct mrc_sq *sq, struct mrc_send *send,
				    unsigned int count)
{
	const struct mrc_sge *sge;
	u64 length = 0;

	for (sge = send->sges; sge < send->sges + count; sge++)
		length += sge->length;
	if (length > MRC_MAX_MESSAGE)
		return IB_WC_LOC_LEN_ERR;
	send->length = length;

	for (sge = send->sges; sge < send->sges + count; sge++) {
		struct mrc_span span = { sge->addr, sge->length, sge->lkey };

		/* An empty element names no memory, so its key does not matter. */
		if (span.length && !mrc_mem_allows(sq->pd, &span, MRC_LOCAL_READ))
			return IB_WC_LOC_PROT_ERR;
	}
	return IB_WC_SUCCESS;
}

bool mrc_sq_fetch(struct mrc_sq *sq, struct mrc_message *message)
{
	const struct mrc_send_wqe *shared = mrc_ring_slot(&sq->wq.ring, sq->fetched);
	struct mrc_send *send = mrc_ring_slot(&sq->copies, sq->fetched);
	struct mrc_send_wqe wqe = *shared;
	size_t size;

	/* The compiler must not go back to the ring for any of it. */
	barrier();

	*send = (struct mrc_send){
		.wr_id = wqe.wr_id,
		.signaled = sq->signal_all || (wqe.flags & MRC_WQE_SIGNALED),
		.is_inline = wqe.flags & MRC_WQE_INLINE,
	};
	size = send->is_inline ? wqe.count : wqe.count * sizeof(struct mrc_sge);
	if (wqe.opcode > IB_UVERBS_WR_RDMA_WRITE_WITH_IMM || (wqe.flags & ~KNOWN_FLAGS) ||
	    wqe.reserved || size > sq->copies.slot_size - sizeof(wqe)) {
		sq->fault = IB_WC_LOC_QP_OP_ERR;
		return false;
	}

	memcpy(send->bytes, shared + 1, size);
	barrier();

	if (send->is_inline)
		send->length = size;
	else
		sq->fault = check_sges(sq, send, wqe.count);
	if (mrc_sq_stalled(sq))
		return false;

	*message = (struct mrc_message){
		.remote_addr = wqe.remote_addr,
		.rkey = wqe.rkey,
		.length = send->length,
		.imm = be32_to_cpu(wqe.imm_data),
		.has_imm = wqe.opcode == IB_UVERBS_WR_RDMA_WRITE_WITH_IMM,
		.solicited = wqe.flags & MRC_WQE_SOLICITED,
		.signaled = send->signaled,
		.fenced = wqe.flags & MRC_WQE_FENCE,
	};
	sq->fetched++;
	return true;
}

bool mrc_sq_gather(const struct mrc_sq *sq, u32 message, u32 offset, u32 length,
		   struct sk_buff *skb)
{
	const struct mrc_send *send = mrc_ring_slot(&sq->copies, message);
	const struct mrc_sge *sge;

	if (WARN_ON_ONCE((u64)offset + length > send->length))
		return false;

	if (send->is_inline) {
		mrc_icrc_put(skb, send->bytes + offset, length);
		return true;
	}

	for (sge = send->sges; length; sge++) {
		struct mrc_span span;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		span = (struct mrc_span){ sge->addr + offset, min(length, sge->length - offset),
					  sge->lkey };
		if (!mrc_mem_gather(sq->pd, &span, MRC_LOCAL_READ, skb))
			return false;
		length -= span.length;
		offset = 0;
	}
	return true;
}

static bool retire_send(struct mrc_sq *sq, const struct mrc_send *send, enum ib_wc_status status)
{
	struct mrc_cqe cqe = {
		.wr_id = send->wr_id,
		.qp_num = sq->qpn,
		.byte_len = send->length,
		.status = status,
		.opcode = IB_WC_RDMA_WRITE,
	};

	/* The slot is freed first, since a program may post again as soon as it has polled. */
	mrc_wq_retire(&sq->wq);
	return (!send->signaled && status == IB_WC_SUCCESS) || mrc_cq_push(sq->cq, &cqe, false);
}

bool mrc_sq_complete(struct mrc_sq *sq, enum ib_wc_status status)
{
	return retire_send(sq, mrc_ring_slot(&sq->copies, sq->wq.retired), status);
}

void mrc_sq_complete_fault(struct mrc_sq *sq)
{
	sq->fetched++;
	mrc_sq_complete(sq, sq->fault);
}

void mrc_sq_flush(struct mrc_sq *sq)
{
	u32 posted;

	while (sq->wq.retired != sq->fetched)
		mrc_sq_complete(sq, IB_WC_WR_FLUSH_ERR);

	for (posted = mrc_wq_begin_flush(&sq->wq); posted; posted--) {
		const struct mrc_send_wqe *wqe = mrc_ring_slot(&sq->wq.ring, sq->fetched++);
		struct mrc_send send = { .wr_id = READ_ONCE(wqe->wr_id) };

		retire_send(sq, &send, IB_WC_WR_FLUSH_ERR);
	}
}
