// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What each of a peer's requests does to memory and to receives, once its turn has come. */

#include "receiver.h"

static const struct mrc_pd *pd_of(const struct mrc_receiver *receiver)
{
	return receiver->half.qp->attr.sq.pd;
}

static struct mrc_span peer_span(const struct mrc_receiver *receiver, const struct mrc_data *data,
				 u32 length)
{
	return (struct mrc_span){ data->va, length, data->rkey, receiver->half.qp->number };
}

static bool peer_may(const struct mrc_receiver *receiver, enum mrc_right right)
{
	return READ_ONCE(receiver->rights) & right;
}

static enum mrc_task_result take_receive(struct mrc_receiver *receiver)
{
	int err = mrc_receives_take(&receiver->receives);

	if (err)
		return err == -EAGAIN ? MRC_TASK_NO_RECEIVE : MRC_TASK_QP_FAULT;
	return MRC_TASK_DONE;
}

static enum mrc_task_result complete_receive(struct mrc_receiver *receiver, struct mrc_cqe *cqe,
					     bool solicited)
{
	cqe->src_qp = receiver->half.qp->remote_qpn;
	return mrc_receives_complete(&receiver->receives, cqe, solicited) ? MRC_TASK_DONE :
									    MRC_TASK_QP_FAULT;
}

static enum mrc_task_result place_write(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	const struct mrc_inlet_cb *cb = mrc_inlet_cb(skb);
	struct mrc_span message = peer_span(receiver, &cb->data, cb->data.message_length);
	struct mrc_span span = peer_span(receiver, &cb->data, cb->data.payload_length);

	if (!peer_may(receiver, MRC_REMOTE_WRITE))
		return receiver->half.qp->attr.sq.type == MRC_QPT_RC ? MRC_TASK_UNSUPPORTED :
								       MRC_TASK_ACCESS_DENIED;
	/* An RC QP places the first packet first, so a write that overruns changes nothing. */
	if (cb->opcode == MRC_OP_WRITE_FIRST &&
	    !mrc_mem_allows(pd_of(receiver), &message, MRC_REMOTE_WRITE))
		return MRC_TASK_ACCESS_DENIED;
	/* As in RC, an empty write names no memory. */
	if (span.length &&
	    !mrc_mem_place(pd_of(receiver), &span, MRC_REMOTE_WRITE, skb, cb->payload))
		return MRC_TASK_ACCESS_DENIED;
	return MRC_TASK_DONE;
}

static enum mrc_task_result deliver_write_imm(struct mrc_receiver *receiver,
					      const struct mrc_task *task)
{
	struct mrc_cqe cqe = {
		.byte_len = task->length,
		.imm_data = cpu_to_be32(task->imm),
		.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.wc_flags = IB_WC_WITH_IMM,
	};

	return take_receive(receiver) ?: complete_receive(receiver, &cqe, task->solicited);
}

/* All earlier writes have been placed by now, and their duplicates never get as far as a key. */
static enum mrc_task_result finish_send(struct mrc_receiver *receiver,
					const struct mrc_inlet_cb *cb)
{
	struct mrc_cqe cqe = { .byte_len = cb->data.message_length, .opcode = IB_WC_RECV };

	if (mrc_opcode_has(cb->opcode, MRC_PKT_IMMDT)) {
		cqe.imm_data = cpu_to_be32(cb->data.imm);
		cqe.wc_flags = IB_WC_WITH_IMM;
	} else if (mrc_opcode_has(cb->opcode, MRC_PKT_IETH)) {
		if (!mrc_mem_invalidate(pd_of(receiver), cb->data.imm, receiver->half.qp->number))
			return MRC_TASK_ACCESS_DENIED;
		cqe.invalidated_rkey = cb->data.imm;
		cqe.wc_flags = MRC_CQE_WITH_INV;
	}
	return complete_receive(receiver, &cqe, cb->solicited);
}

static enum mrc_task_result place_send(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	struct mrc_receives *receives = &receiver->receives;
	const struct mrc_inlet_cb *cb = mrc_inlet_cb(skb);
	const struct mrc_data *data = &cb->data;

	if (WARN_ON_ONCE(!receives->taken))
		return MRC_TASK_UNEXPECTED;
	if (mrc_inlet_leaves_gap(&receiver->requests, data))
		return MRC_TASK_UNSUPPORTED;
	/* The responder has checked that the payload lies within the message. */
	if (data->message_length > receives->wr.length) {
		receiver->recv_error = IB_WC_LOC_LEN_ERR;
		return MRC_TASK_UNSUPPORTED;
	}
	if (!mrc_extent_place(mrc_receives_extent(receives, data->offset, data->payload_length),
			      skb, cb->payload)) {
		receiver->recv_error = IB_WC_LOC_PROT_ERR;
		return MRC_TASK_QP_FAULT;
	}
	return mrc_opcode_has(cb->opcode, MRC_PKT_LAST) ? finish_send(receiver, cb) : MRC_TASK_DONE;
}

/*
 * The QP's work runs when the softirq has delivered all that has arrived. So the responses
 * to a burst of requests leave as a burst, of which only the last asks for a SACK and an ACK.
 */
static enum mrc_task_result post_response(struct mrc_receiver *receiver,
					  const struct mrc_message *response)
{
	mrc_req_post(receiver->responses.req, response);
	mrc_half_schedule(&receiver->half);
	return MRC_TASK_DONE;
}

/* The memory is read as each packet leaves, and so, as in RC, a later write may be seen. */
static enum mrc_task_result start_read(struct mrc_receiver *receiver, const struct mrc_data *data)
{
	struct mrc_span span = peer_span(receiver, data, data->message_length);

	if (!peer_may(receiver, MRC_REMOTE_READ) || !receiver->max_rd_atomic)
		return MRC_TASK_UNSUPPORTED;
	if (span.length && !mrc_mem_allows(pd_of(receiver), &span, MRC_REMOTE_READ))
		return MRC_TASK_ACCESS_DENIED;
	return post_response(receiver, &(struct mrc_message){ .remote_addr = span.iova,
							      .rkey = span.key,
							      .length = span.length,
							      .op = MRC_READ_RESPONSE });
}

/* The response holds the result, so no resend of either packet executes it again. */
static enum mrc_task_result execute_atomic(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	const struct mrc_inlet_cb *cb = mrc_inlet_cb(skb);
	struct mrc_span span = peer_span(receiver, &cb->data, MRC_ATOMIC_LEN);
	struct mrc_message response = { .op = MRC_ATOMIC_RESPONSE };
	struct {
		__be64 swap_add;
		__be64 compare;
	} operands;
	bool allowed;

	if (!peer_may(receiver, MRC_REMOTE_ATOMIC) || !receiver->max_rd_atomic ||
	    !IS_ALIGNED(span.iova, MRC_ATOMIC_LEN) ||
	    skb_copy_bits(skb, cb->payload, &operands, sizeof(operands)))
		return MRC_TASK_UNSUPPORTED;

	if (cb->opcode == MRC_OP_CMP_SWAP)
		allowed = mrc_mem_cmp_swap(pd_of(receiver), &span, be64_to_cpu(operands.compare),
					   be64_to_cpu(operands.swap_add), &response.original);
	else
		allowed = mrc_mem_fetch_add(pd_of(receiver), &span, be64_to_cpu(operands.swap_add),
					    &response.original);
	return allowed ? post_response(receiver, &response) : MRC_TASK_ACCESS_DENIED;
}

enum mrc_task_result mrc_receiver_execute(struct mrc_receiver *receiver,
					  const struct mrc_task *task)
{
	if (task->kind == MRC_TASK_DELIVER)
		return deliver_write_imm(receiver, task);
	if (task->kind == MRC_TASK_RESERVE)
		return task->op == MRC_WRITE && !peer_may(receiver, MRC_REMOTE_WRITE) ?
			       MRC_TASK_UNSUPPORTED :
			       take_receive(receiver);

	switch (task->op) {
	case MRC_WRITE:
		return place_write(receiver, task->buffer);
	case MRC_SEND:
		return place_send(receiver, task->buffer);
	case MRC_READ:
		return start_read(receiver, &mrc_inlet_cb(task->buffer)->data);
	case MRC_CMP_SWAP:
	case MRC_FETCH_ADD:
		return execute_atomic(receiver, task->buffer);
	default:
		return MRC_TASK_UNEXPECTED;
	}
}
