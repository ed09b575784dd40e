// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An entry is copied out of the ring once, and only the copy is checked and used. */

#include "../net/icrc.h"
#include "sq.h"

#define KNOWN_FLAGS                                                              \
	(MRC_WQE_SIGNALED | MRC_WQE_SOLICITED | MRC_WQE_INLINE | MRC_WQE_FENCE | \
	 MRC_WQE_ATOMIC_WRITE)

/* A checked entry. Its scatter list or inline bytes follow as in the ring. */
struct mrc_send {
	u64 wr_id;
	u32 length;
	u8 op; /* enum mrc_operation */
	u8 completion; /* enum ib_wc_opcode */
	u8 signaled : 1;
	u8 fenced : 1;
	u8 is_inline : 1;
	u8 is_local : 1;
	__be64 operands[MRC_OPERANDS_LEN / sizeof(__be64)];
	union {
		DECLARE_FLEX_ARRAY(struct mrc_sge, sges);
		DECLARE_FLEX_ARRAY(u8, bytes);
	};
};

static_assert(sizeof(struct mrc_send) <= sizeof(struct mrc_send_wqe));
static_assert(MRC_MAX_WR <= U16_MAX);

#define CONNECTED (BIT(MRC_QPT_MRC) | BIT(MRC_QPT_RC))
#define SENDING (BIT(MRC_QPT_RC) | BIT(MRC_QPT_UD))

/* By enum ib_uverbs_wr_opcode. @types is a mask of the QPs that offer it. */
static const struct {
	u8 op;
	u8 types;
	bool has_imm;
} wr_opcodes[] = {
	[IB_UVERBS_WR_RDMA_WRITE] = { MRC_WRITE, CONNECTED },
	[IB_UVERBS_WR_RDMA_WRITE_WITH_IMM] = { MRC_WRITE, CONNECTED, true },
	[IB_UVERBS_WR_SEND] = { MRC_SEND, SENDING },
	[IB_UVERBS_WR_SEND_WITH_IMM] = { MRC_SEND, SENDING, true },
	[IB_UVERBS_WR_SEND_WITH_INV] = { MRC_SEND, BIT(MRC_QPT_RC) },
	[IB_UVERBS_WR_RDMA_READ] = { MRC_READ, BIT(MRC_QPT_RC) },
	[IB_UVERBS_WR_ATOMIC_CMP_AND_SWP] = { MRC_CMP_SWAP, BIT(MRC_QPT_RC) },
	[IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD] = { MRC_FETCH_ADD, BIT(MRC_QPT_RC) },
};

static const u8 wc_opcodes[] = {
	[MRC_WRITE] = IB_WC_RDMA_WRITE,	   [MRC_SEND] = IB_WC_SEND,
	[MRC_READ] = IB_WC_RDMA_READ,	   [MRC_CMP_SWAP] = IB_WC_COMP_SWAP,
	[MRC_FETCH_ADD] = IB_WC_FETCH_ADD,
};

bool mrc_sq_offers(enum mrc_qp_type type, unsigned int opcode)
{
	if (mrc_is_local_op(opcode))
		return type == MRC_QPT_RC;
	return opcode < ARRAY_SIZE(wr_opcodes) && (wr_opcodes[opcode].types & BIT(type));
}

int mrc_sq_init(struct mrc_sq *sq, const struct mrc_sq_attr *attr, u32 qpn)
{
	const struct mrc_ring *ring = &attr->ring;

	*sq = (struct mrc_sq){
		.wq.ring = *ring,
		.copies = { .slot_size = ring->slot_size, .mask = ring->mask },
		.qpn = qpn,
		.cq = attr->cq,
		.pd = attr->pd,
		.type = attr->type,
		.signal_all = attr->signal_all,
	};
	sq->copies.slots = kvmalloc_array(ring->mask + 1, ring->slot_size, GFP_KERNEL_ACCOUNT);
	sq->places = kvmalloc_array(ring->mask + 1, sizeof(*sq->places), GFP_KERNEL_ACCOUNT);
	if (sq->copies.slots && sq->places)
		return 0;
	mrc_sq_cleanup(sq);
	return -ENOMEM;
}

void mrc_sq_cleanup(struct mrc_sq *sq)
{
	kvfree(sq->places);
	kvfree(sq->copies.slots);
}

void mrc_sq_reset(struct mrc_sq *sq)
{
	mrc_wq_reset(&sq->wq);
	sq->fetched = 0;
	sq->messages = 0;
	sq->fences = 0;
	sq->fault = IB_WC_SUCCESS;
	sq->deferred = false;
}

int mrc_sq_waiting(const struct mrc_sq *sq)
{
	u32 posted = mrc_wq_posted(&sq->wq), in_progress = sq->fetched - sq->wq.retired;

	return posted > sq->wq.ring.depth || posted < in_progress ? -EINVAL : posted - in_progress;
}

static enum ib_wc_status check_sges(const struct mrc_sq *sq, struct mrc_send *send,
				    unsigned int count)
{
	enum mrc_right right = mrc_needs_response(send->op) ? MRC_LOCAL_WRITE : MRC_LOCAL_READ;
	const struct mrc_sge *sge;
	u64 length = 0;

	for (sge = send->sges; sge < send->sges + count; sge++)
		length += sge->length;
	if (length > MRC_MAX_MESSAGE || (mrc_is_atomic(send->op) && length < MRC_ATOMIC_LEN))
		return IB_WC_LOC_LEN_ERR;
	send->length = mrc_is_atomic(send->op) ? MRC_ATOMIC_LEN : length;

	for (sge = send->sges; sge < send->sges + count; sge++) {
		struct mrc_span span = { sge->addr, sge->length, sge->lkey };

		/* An empty element names no memory, so its key does not matter. */
		if (span.length && !mrc_mem_allows(sq->pd, &span, right))
			return IB_WC_LOC_PROT_ERR;
	}
	return IB_WC_SUCCESS;
}

/* Copies what lies between an entry's start and its data, and returns the size of that. */
static size_t copy_extra(const struct mrc_sq *sq, struct mrc_send *send, const void *extra,
			 struct mrc_destination *destination)
{
	const struct mrc_wqe_atomic *atomic = extra;

	/* Every slot has room for either. */
	BUILD_BUG_ON(sizeof(struct mrc_send_wqe) + sizeof(destination->address) >
		     MRC_SEND_SLOT_ALIGN);

	if (sq->type == MRC_QPT_UD) {
		memcpy(&destination->address, extra, sizeof(destination->address));
		return sizeof(destination->address);
	}
	if (!mrc_is_atomic(send->op))
		return 0;

	if (send->op == MRC_CMP_SWAP) {
		send->operands[0] = cpu_to_be64(READ_ONCE(atomic->swap));
		send->operands[1] = cpu_to_be64(READ_ONCE(atomic->compare_add));
	} else {
		send->operands[0] = cpu_to_be64(READ_ONCE(atomic->compare_add));
	}
	return sizeof(*atomic);
}

static enum ib_wc_status copy_entry(const struct mrc_sq *sq, struct mrc_send *send,
				    const struct mrc_send_wqe *wqe, const void *rest,
				    struct mrc_destination *destination)
{
	size_t size = send->is_inline ? wqe->count : wqe->count * sizeof(struct mrc_sge), extra;

	send->op = wr_opcodes[wqe->opcode].op;
	send->completion =
		wqe->flags & MRC_WQE_ATOMIC_WRITE ? MRC_CQE_ATOMIC_WRITE : wc_opcodes[send->op];

	extra = copy_extra(sq, send, rest, destination);
	if (sizeof(*wqe) + extra + size > sq->copies.slot_size ||
	    (send->is_inline && mrc_needs_response(send->op)))
		return IB_WC_LOC_QP_OP_ERR;
	memcpy(send->bytes, rest + extra, size);
	barrier();

	if (!send->is_inline)
		return check_sges(sq, send, wqe->count);
	send->length = size;
	return IB_WC_SUCCESS;
}

static bool retire_send(struct mrc_sq *sq, const struct mrc_send *send, enum ib_wc_status status)
{
	struct mrc_cqe cqe = {
		.wr_id = send->wr_id,
		.qp_num = sq->qpn,
		.byte_len = send->length,
		.status = status,
		.opcode = send->completion,
	};

	/* The slot is freed first, since a program may post again as soon as it has polled. */
	mrc_wq_retire(&sq->wq);
	return (!send->signaled && status == IB_WC_SUCCESS) || mrc_cq_push(sq->cq, &cqe, false);
}

/* A fence holds up all that follows it, so one on an earlier message counts too. */
static enum mrc_fetched fetch_local_op(struct mrc_sq *sq, struct mrc_send *send,
				       const struct mrc_send_wqe *wqe, const void *rest)
{
	bool oldest = sq->fetched == sq->wq.retired;

	sq->deferred = !oldest && ((wqe->flags & MRC_WQE_FENCE) || sq->fences);
	if (sq->deferred)
		return MRC_FETCHED_NO_MESSAGE;

	send->is_local = true;
	send->completion = mrc_local_op_completion(wqe->opcode);
	sq->fault = mrc_local_op_execute(sq->pd, sq->qpn, wqe, rest);
	if (sq->fault != IB_WC_SUCCESS)
		return MRC_FETCHED_NO_MESSAGE;

	sq->fetched++;
	return !oldest || retire_send(sq, send, IB_WC_SUCCESS) ? MRC_FETCHED_NO_MESSAGE :
								 MRC_FETCHED_OVERFLOW;
}

enum mrc_fetched mrc_sq_fetch(struct mrc_sq *sq, struct mrc_message *message,
			      struct mrc_destination *destination)
{
	const struct mrc_send_wqe *shared = mrc_ring_slot(&sq->wq.ring, sq->fetched);
	struct mrc_send *send = mrc_ring_slot(&sq->copies, sq->fetched);
	struct mrc_send_wqe wqe = *shared;
	bool invalidates;

	/* The compiler must not go back to the ring for any of it. */
	barrier();

	*send = (struct mrc_send){
		.wr_id = wqe.wr_id,
		.signaled = sq->signal_all || (wqe.flags & MRC_WQE_SIGNALED),
		.is_inline = !!(wqe.flags & MRC_WQE_INLINE),
	};
	sq->deferred = false;
	if (!mrc_sq_offers(sq->type, wqe.opcode) || (wqe.flags & ~KNOWN_FLAGS) || wqe.reserved)
		sq->fault = IB_WC_LOC_QP_OP_ERR;
	else if (!mrc_is_local_op(wqe.opcode))
		sq->fault = copy_entry(sq, send, &wqe, shared + 1, destination);
	else
		return fetch_local_op(sq, send, &wqe, shared + 1);
	if (sq->fault != IB_WC_SUCCESS)
		return MRC_FETCHED_NO_MESSAGE;

	invalidates = wqe.opcode == IB_UVERBS_WR_SEND_WITH_INV;
	*message = (struct mrc_message){
		.remote_addr = wqe.remote_addr,
		.rkey = wqe.rkey,
		.length = send->length,
		.imm = invalidates ? wqe.invalidate_rkey : be32_to_cpu(wqe.imm_data),
		.op = send->op,
		.has_imm = wr_opcodes[wqe.opcode].has_imm,
		.invalidates = invalidates,
		.solicited = wqe.flags & MRC_WQE_SOLICITED,
		.signaled = send->signaled,
		.fenced = wqe.flags & MRC_WQE_FENCE,
	};
	if (sq->type == MRC_QPT_UD) {
		destination->qpn = wqe.ud.qpn;
		destination->traffic_class = wqe.ud.traffic_class;
	}
	send->fenced = message->fenced;
	sq->fences += send->fenced;
	sq->places[sq->messages++ & sq->copies.mask] = sq->fetched++ & sq->copies.mask;
	return MRC_FETCHED_MESSAGE;
}

static const struct mrc_send *entry_of(const struct mrc_sq *sq, u32 message)
{
	return mrc_ring_slot(&sq->copies, sq->places[message & sq->copies.mask]);
}

bool mrc_sq_gather(const struct mrc_sq *sq, u32 message, u32 offset, u32 length,
		   struct sk_buff *skb)
{
	const struct mrc_send *send = entry_of(sq, message);

	if (mrc_is_atomic(send->op)) {
		mrc_icrc_put(skb, send->operands, sizeof(send->operands));
		return true;
	}
	if (WARN_ON_ONCE((u64)offset + length > send->length))
		return false;
	if (!send->is_inline)
		return mrc_extent_gather((struct mrc_extent){ sq->pd, send->sges, offset, length },
					 skb);
	mrc_icrc_put(skb, send->bytes + offset, length);
	return true;
}

bool mrc_sq_load(const struct mrc_sq *sq, u32 message, void *to)
{
	const struct mrc_send *send = entry_of(sq, message);

	if (!send->is_inline)
		return mrc_extent_load((struct mrc_extent){ sq->pd, send->sges, 0, send->length },
				       to);
	memcpy(to, send->bytes, send->length);
	return true;
}

bool mrc_sq_place(const struct mrc_sq *sq, u32 message, const struct mrc_data *data,
		  const struct sk_buff *skb, unsigned int skb_offset)
{
	const struct mrc_send *send = entry_of(sq, message);
	struct mrc_extent extent = { sq->pd, send->sges, data->offset, data->payload_length };

	if (WARN_ON_ONCE(send->op != MRC_READ || (u64)extent.offset + extent.length > send->length))
		return false;
	return mrc_extent_place(extent, skb, skb_offset);
}

bool mrc_sq_store_original(const struct mrc_sq *sq, u32 message, u64 original)
{
	const struct mrc_send *send = entry_of(sq, message);

	if (WARN_ON_ONCE(!mrc_is_atomic(send->op)))
		return false;
	return mrc_extent_store((struct mrc_extent){ sq->pd, send->sges, 0, sizeof(original) },
				&original);
}

bool mrc_sq_complete(struct mrc_sq *sq, enum ib_wc_status status)
{
	const struct mrc_send *send = mrc_ring_slot(&sq->copies, sq->wq.retired);
	bool room = retire_send(sq, send, status);

	sq->fences -= send->fenced;
	while (sq->wq.retired != sq->fetched) {
		send = mrc_ring_slot(&sq->copies, sq->wq.retired);
		if (likely(!send->is_local))
			break;
		room &= retire_send(sq, send,
				    status == IB_WC_SUCCESS ? status : IB_WC_WR_FLUSH_ERR);
	}
	return room;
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
