// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send queue: from the process's entries to the requester's messages, and
 * back to completions.
 *
 * An entry is copied once, and only the copy is checked and used. The requester
 * numbers messages as the ring numbers entries, so one index serves both.
 */

#include "../net/icrc.h"
#include "qp.h"
#include "region.h"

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

static struct mrc_span sge_span(const struct mrc_qp *qp, const struct mrc_sge *sge, u32 offset,
				u32 length)
{
	return (struct mrc_span){ qp->attr.pd, sge->addr + offset, length, sge->lkey };
}

static enum ib_wc_status check_sges(struct mrc_qp *qp, struct mrc_send *send, unsigned int count)
{
	u64 length = 0;
	unsigned int i;

	for (i = 0; i < count; i++)
		length += send->sges[i].length;
	if (length > MRC_MAX_MESSAGE)
		return IB_WC_LOC_LEN_ERR;
	send->length = length;

	for (i = 0; i < count; i++) {
		struct mrc_span span = sge_span(qp, &send->sges[i], 0, send->sges[i].length);

		if (span.length && !mrc_region_covers(qp->nic, &span))
			return IB_WC_LOC_PROT_ERR;
	}
	return IB_WC_SUCCESS;
}

static enum ib_wc_status fetch_one(struct mrc_qp *qp, struct mrc_sq *sq)
{
	const struct mrc_send_wqe *shared = mrc_ring_slot(&sq->wq.ring, sq->fetched);
	struct mrc_send *send = mrc_ring_slot(&sq->copies, sq->fetched);
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct mrc_send_wqe wqe = *shared;
	size_t size;

	/* The compiler must not go back to the ring for any of it. */
	barrier();

	*send = (struct mrc_send){
		.wr_id = wqe.wr_id,
		.signaled = qp->attr.signal_all || (wqe.flags & MRC_WQE_SIGNALED),
		.is_inline = wqe.flags & MRC_WQE_INLINE,
	};
	size = send->is_inline ? wqe.count : wqe.count * sizeof(struct mrc_sge);
	if (wqe.opcode > MRC_WQE_WRITE_IMM || (wqe.flags & ~KNOWN_FLAGS) || wqe.reserved ||
	    size > sq->copies.slot_size - sizeof(wqe))
		return IB_WC_LOC_QP_OP_ERR;

	memcpy(send->bytes, shared + 1, size);
	barrier();

	if (send->is_inline)
		send->length = size;
	else
		status = check_sges(qp, send, wqe.count);
	if (status != IB_WC_SUCCESS)
		return status;

	mrc_req_post(qp->sender.req, &(struct mrc_message){
					     .remote_addr = wqe.remote_addr,
					     .rkey = wqe.rkey,
					     .length = send->length,
					     .imm = be32_to_cpu(wqe.imm_data),
					     .has_imm = wqe.opcode == MRC_WQE_WRITE_IMM,
					     .solicited = wqe.flags & MRC_WQE_SOLICITED,
					     .signaled = send->signaled,
					     .fenced = wqe.flags & MRC_WQE_FENCE,
				     });
	return IB_WC_SUCCESS;
}

/* Hands new entries to the requester. Returns true if the budget ran out. */
bool mrc_sq_fetch(struct mrc_qp *qp, unsigned int budget)
{
	struct mrc_sq *sq = &qp->sender.sq;
	u32 posted = mrc_wq_posted(&sq->wq);

	lockdep_assert_held(&qp->sender.lock);

	if (posted > sq->wq.ring.depth || posted < sq->fetched - sq->wq.retired) {
		mrc_qp_fail_with_event(qp, IB_EVENT_QP_FATAL);
		return false;
	}

	while (sq->fault == IB_WC_SUCCESS && sq->fetched != sq->wq.retired + posted) {
		if (!budget--)
			return true;
		sq->fault = fetch_one(qp, sq);
		if (sq->fault == IB_WC_SUCCESS)
			sq->fetched++;
	}

	/* A bad entry takes effect in its turn, once those before it have completed. */
	if (sq->fault != IB_WC_SUCCESS && sq->fetched == sq->wq.retired) {
		mrc_qp_fail(qp);
		sq->fetched++;
		mrc_sq_complete(qp, sq->fault);
	}
	return false;
}

/* Appends a packet's payload. Fails if its memory has been deregistered. */
bool mrc_sq_gather(struct mrc_qp *qp, const struct mrc_segment *segment, u32 length,
		   struct sk_buff *skb)
{
	const struct mrc_send *send = mrc_ring_slot(&qp->sender.sq.copies, segment->cookie);
	u32 offset = segment->offset;
	const struct mrc_sge *sge;

	lockdep_assert_held(&qp->sender.lock);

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
		span = sge_span(qp, sge, offset, min(length, sge->length - offset));
		if (!mrc_region_read(qp->nic, &span, skb))
			return false;
		length -= span.length;
		offset = 0;
	}
	return true;
}

static void retire(struct mrc_qp *qp, const struct mrc_send *send, enum ib_wc_status status)
{
	struct mrc_cqe cqe = {
		.wr_id = send->wr_id,
		.qp_num = qp->number,
		.byte_len = send->length,
		.status = status,
		.opcode = IB_WC_RDMA_WRITE,
	};

	lockdep_assert_held(&qp->sender.lock);

	mrc_wq_retire(&qp->sender.sq.wq);
	if ((send->signaled || status != IB_WC_SUCCESS) &&
	    !mrc_cq_push(qp->attr.send_cq, &cqe, false))
		mrc_qp_fail_with_event(qp, IB_EVENT_QP_FATAL);
}

/* Ends the oldest entry that has been fetched. */
void mrc_sq_complete(struct mrc_qp *qp, enum ib_wc_status status)
{
	struct mrc_sq *sq = &qp->sender.sq;

	retire(qp, mrc_ring_slot(&sq->copies, sq->wq.retired), status);
}

/* Flushes every entry, fetched or not, and asks to be told of later ones. */
void mrc_sq_flush(struct mrc_qp *qp)
{
	struct mrc_sq *sq = &qp->sender.sq;
	u32 posted;

	lockdep_assert_held(&qp->sender.lock);

	while (sq->wq.retired != sq->fetched)
		mrc_sq_complete(qp, IB_WC_WR_FLUSH_ERR);

	mrc_wq_listen(&sq->wq);
	posted = mrc_wq_posted(&sq->wq);
	if (posted > sq->wq.ring.depth)
		return;

	while (posted--) {
		const struct mrc_send_wqe *wqe = mrc_ring_slot(&sq->wq.ring, sq->fetched++);
		struct mrc_send send = { .wr_id = READ_ONCE(wqe->wr_id) };

		retire(qp, &send, IB_WC_WR_FLUSH_ERR);
	}
}
