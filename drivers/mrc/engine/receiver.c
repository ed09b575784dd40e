// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs a QP's responder: places payloads, completes receives and sends replies. */

#include <net/dst.h>

#include "../net/buffer.h"
#include "receiver.h"

/* What is needed to place a packet, kept in its skb. */
struct placement {
	struct mrc_span span;
	u32 extent; /* of the whole message in the first of several packets, or else 0 */
	u32 charge; /* against the budgets */
	u16 offset; /* of the payload */
};

static struct placement *placement_of(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct placement) > sizeof(skb->cb));
	return (struct placement *)skb->cb;
}

/* A buffer that is a small part of a page keeps all of that page from being freed. */
static u32 memory_kept(const struct sk_buff *skb)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	u32 pages = skb->head_frag ? page_size(virt_to_head_page(skb->head)) : 0;
	unsigned int i;

	for (i = 0; i < info->nr_frags; i++)
		pages += page_size(compound_head(skb_frag_page(&info->frags[i])));
	return max(pages, skb->truesize);
}

static bool prepare_to_hold(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	u32 charge;

	/* Through veth, the fragments may be a local sender's own pages. */
	if (skb_has_frag_list(skb) || skb_orphan_frags_rx(skb, GFP_ATOMIC))
		return false;
	charge = memory_kept(skb);
	if (!mrc_hold_charge(&receiver->hold, charge))
		return false;
	placement_of(skb)->charge = charge;

	/* It may wait for long, and must keep nothing else alive. */
	skb_orphan(skb);
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb_ext_reset(skb);
	skb->dev = NULL;
	return true;
}

/*
 * The packet whose turn it is cannot be refused for want of budget, and yet has to
 * wait if it lacks a receive. A copy of its payload alone keeps that small.
 */
static struct sk_buff *copy_payload(struct sk_buff *skb)
{
	struct placement where = *placement_of(skb);
	struct sk_buff *copy = alloc_skb(where.span.length, GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		skb_copy_bits(skb, where.offset, skb_put(copy, where.span.length),
			      where.span.length);
		where.offset = 0;
		*placement_of(copy) = where;
	}
	mrc_buffer_free(skb);
	return copy;
}

static void release_packet(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	u32 charge = placement_of(skb)->charge;

	lockdep_assert_held(&receiver->half.lock);

	if (charge)
		mrc_hold_uncharge(&receiver->hold, charge);
	mrc_buffer_free(skb);
}

static enum mrc_task_result place_packet(struct mrc_receiver *receiver, struct sk_buff *skb)
{
	const struct mrc_qp_attr *attr = &receiver->half.qp->attr;
	const struct placement *where = placement_of(skb);
	struct mrc_span message = { where->span.iova, where->extent, where->span.key };

	if (!READ_ONCE(receiver->writable))
		return attr->ordered ? MRC_TASK_UNSUPPORTED : MRC_TASK_ACCESS_DENIED;
	/* An RC QP places the first packet first, so a write that overruns changes nothing. */
	if (message.length && !mrc_mem_allows(attr->sq.pd, &message, MRC_REMOTE_WRITE))
		return MRC_TASK_ACCESS_DENIED;
	/* As in RC, an empty write names no memory. */
	if (where->span.length &&
	    !mrc_mem_place(attr->sq.pd, &where->span, MRC_REMOTE_WRITE, skb, where->offset))
		return MRC_TASK_ACCESS_DENIED;

	receiver->half.packets++;
	receiver->half.bytes += where->span.length;
	return MRC_TASK_DONE;
}

static enum mrc_task_result take_receive(struct mrc_receiver *receiver)
{
	int err = receiver->has_recv ? 0 : mrc_rq_take(&receiver->rq, &receiver->recv);

	if (err)
		return err == -EAGAIN ? MRC_TASK_NO_RECEIVE : MRC_TASK_QP_FAULT;
	receiver->has_recv = true;
	return MRC_TASK_DONE;
}

static void fail_receive(struct mrc_receiver *receiver, enum ib_wc_status status)
{
	struct mrc_cqe cqe = {
		.wr_id = receiver->recv.wr_id,
		.qp_num = receiver->half.qp->number,
		.status = status,
		.opcode = IB_WC_RECV,
	};

	receiver->has_recv = false;
	mrc_cq_push(receiver->half.cq, &cqe, false);
}

static enum mrc_task_result deliver_immediate(struct mrc_receiver *receiver,
					      const struct mrc_task *task)
{
	enum mrc_task_result result = take_receive(receiver);
	struct mrc_cqe cqe = {
		.wr_id = receiver->recv.wr_id,
		.qp_num = receiver->half.qp->number,
		.src_qp = receiver->half.qp->remote_qpn,
		.byte_len = task->length,
		.imm_data = cpu_to_be32(task->imm),
		.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.wc_flags = IB_WC_WITH_IMM,
	};

	if (result != MRC_TASK_DONE)
		return result;
	receiver->has_recv = false;
	return mrc_cq_push(receiver->half.cq, &cqe, task->solicited) ? MRC_TASK_DONE :
								       MRC_TASK_QP_FAULT;
}

static void run_tasks(struct mrc_receiver *receiver)
{
	struct mrc_rsp *rsp = receiver->rsp;
	struct mrc_task task;

	while (mrc_rsp_task(rsp, &task)) {
		switch (task.kind) {
		case MRC_TASK_RESERVE:
			mrc_rsp_done(rsp, READ_ONCE(receiver->writable) ? take_receive(receiver) :
									  MRC_TASK_UNSUPPORTED);
			break;
		case MRC_TASK_PLACE:
			mrc_rsp_done(rsp, place_packet(receiver, task.buffer));
			release_packet(receiver, task.buffer);
			break;
		case MRC_TASK_DELIVER:
			mrc_rsp_done(rsp, deliver_immediate(receiver, &task));
			break;
		case MRC_TASK_DISCARD:
			release_packet(receiver, task.buffer);
			break;
		}
	}
}

static void report_failure(struct mrc_receiver *receiver)
{
	switch (mrc_rsp_status(receiver->rsp)) {
	case MRC_STATUS_OK:
		break;
	case MRC_STATUS_INVALID_REQUEST:
		mrc_half_fail_with_event(&receiver->half, IB_EVENT_QP_REQ_ERR);
		break;
	case MRC_STATUS_REMOTE_ACCESS:
		mrc_half_fail_with_event(&receiver->half, IB_EVENT_QP_ACCESS_ERR);
		/* As in RC, a receive that was set aside for the message bears its error. */
		if (receiver->has_recv)
			fail_receive(receiver, IB_WC_REM_ACCESS_ERR);
		break;
	default:
		mrc_half_fail_with_event(&receiver->half, IB_EVENT_QP_FATAL);
	}
}

/* Ends a batch of packets. The port hands them over singly, so each is a batch of its own. */
static void flush_replies(struct mrc_receiver *receiver)
{
	struct mrc_packet reply __uninitialized;
	u64 now = ktime_get_ns();

	while (mrc_rsp_reply(receiver->rsp, now, &reply))
		mrc_packet_send(&receiver->half.qp->flow, &reply);
}

static void discard_held(struct mrc_receiver *receiver)
{
	lockdep_assert_held(&receiver->half.lock);

	if (receiver->rsp) {
		mrc_rsp_abort(receiver->rsp);
		run_tasks(receiver);
	}
}

void mrc_receiver_flush(struct mrc_receiver *receiver)
{
	spin_lock(&receiver->half.lock);
	discard_held(receiver);
	if (receiver->has_recv)
		fail_receive(receiver, IB_WC_WR_FLUSH_ERR);
	mrc_rq_flush(&receiver->rq, receiver->half.cq, receiver->half.qp->number);
	mrc_half_unlock(&receiver->half);
}

static void update_responder(struct mrc_receiver *receiver)
{
	struct mrc_half *half = &receiver->half;
	struct mrc_ev_table *evs = mrc_route_newer_evs(half->qp->flow.route, half->evs);
	u8 pressure = mrc_hold_pressure(&receiver->hold);
	u32 planes;

	if (unlikely(evs)) {
		swap(evs, half->evs);
		mrc_rsp_set_evs(receiver->rsp, &half->evs->set);
		mrc_ev_table_put(evs);
	}
	planes = mrc_half_planes(half);
	if (unlikely(planes != half->planes)) {
		half->planes = planes;
		mrc_rsp_set_planes(receiver->rsp, planes);
	}
	if (unlikely(pressure != receiver->pressure)) {
		receiver->pressure = pressure;
		mrc_rsp_set_pressure(receiver->rsp, pressure);
	}
}

static bool lacks_receive(struct mrc_receiver *receiver, const struct mrc_packet *pkt)
{
	return receiver->half.qp->attr.ordered && mrc_opcode_has(pkt->opcode, MRC_PKT_RECEIVE) &&
	       !receiver->has_recv && mrc_rq_is_empty(&receiver->rq);
}

static void take_request(struct mrc_receiver *receiver, const struct mrc_arrival *arrival,
			 const struct mrc_packet *pkt, u64 now)
{
	struct mrc_rsp *rsp = receiver->rsp;
	bool may_hold = false;
	struct sk_buff *skb;

	/* A packet tap may still be using the control block. */
	skb = skb_share_check(arrival->skb, GFP_ATOMIC);
	if (!skb)
		goto no_memory;

	*placement_of(skb) = (struct placement){};
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) && !mrc_packet_is_trimmed(pkt)) {
		*placement_of(skb) = (struct placement){
			.span = { pkt->data.va, pkt->data.payload_length, pkt->data.rkey },
			.extent = pkt->opcode == MRC_OP_WRITE_FIRST ? pkt->data.message_length : 0,
			.offset =
				mrc_frame_bth_offset(&arrival->frame) + mrc_wire_header_length(pkt),
		};
		if (mrc_rsp_must_hold(rsp, pkt))
			may_hold = prepare_to_hold(receiver, skb);
		else if (unlikely(lacks_receive(receiver, pkt)))
			skb = copy_payload(skb);
		if (!skb)
			goto no_memory;
	}
	if (!mrc_rsp_receive(rsp, now, pkt, skb, may_hold))
		release_packet(receiver, skb);
	return;

no_memory:
	mrc_count_drop(&receiver->half.qp->nic->counters, MRC_CNT_DROP_NO_MEMORY, pkt);
	mrc_rsp_refuse(rsp, now, pkt, MRC_NACK_NO_PKT_BUFFER);
}

/* A responder that failed by itself goes on repeating its NAK, which may have been lost. */
static bool receiver_running(const struct mrc_receiver *receiver)
{
	enum mrc_status status;

	if (!receiver->rsp || likely(!mrc_half_failed(&receiver->half)))
		return receiver->rsp;
	status = mrc_rsp_status(receiver->rsp);
	return status != MRC_STATUS_OK && status != MRC_STATUS_FLUSHED;
}

void mrc_receiver_receive(struct mrc_receiver *receiver, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now)
{
	struct mrc_half *half = &receiver->half;

	spin_lock(&half->lock);
	if (!mrc_half_admits(half, receiver_running(receiver), &arrival->frame, pkt)) {
		spin_unlock(&half->lock);
		kfree_skb(arrival->skb);
		return;
	}
	update_responder(receiver);
	take_request(receiver, arrival, pkt, now);
	run_tasks(receiver);
	report_failure(receiver);
	flush_replies(receiver);
	mrc_half_unlock(half);
}

int mrc_receiver_init(struct mrc_receiver *receiver, struct mrc_qp_common *qp,
		      struct mrc_hold_pool *holds)
{
	mrc_half_init(&receiver->half, qp, qp->attr.recv_cq);
	mrc_rq_init(&receiver->rq, &qp->attr.rq);
	return mrc_hold_open(&receiver->hold, holds, qp->attr.user);
}

void mrc_receiver_cleanup(struct mrc_receiver *receiver)
{
	mrc_hold_close(&receiver->hold);
}

int mrc_receiver_start(struct mrc_receiver *receiver, const struct mrc_qp_settings *settings)
{
	struct mrc_rsp_config config = settings->rsp;
	void *storage;

	config.channel.conn = mrc_half_connection(&receiver->half, settings);
	storage = kvzalloc(mrc_rsp_size(&config), GFP_KERNEL_ACCOUNT);
	if (!storage)
		return -ENOMEM;

	spin_lock_bh(&receiver->half.lock);
	receiver->rsp = mrc_rsp_init(storage, &config);
	mrc_rsp_set_rnr_timer(receiver->rsp, settings->req.rnr_timer);
	receiver->half.planes = U32_MAX;
	receiver->pressure = 0;
	spin_unlock_bh(&receiver->half.lock);
	return 0;
}

void mrc_receiver_stop(struct mrc_receiver *receiver)
{
	struct mrc_rsp *rsp;

	spin_lock_bh(&receiver->half.lock);
	discard_held(receiver);
	rsp = receiver->rsp;
	receiver->rsp = NULL;
	mrc_half_stop(&receiver->half);
	spin_unlock_bh(&receiver->half.lock);
	kvfree(rsp);
}

void mrc_receiver_reset(struct mrc_receiver *receiver)
{
	spin_lock_bh(&receiver->half.lock);
	mrc_rq_reset(&receiver->rq);
	receiver->has_recv = false;
	spin_unlock_bh(&receiver->half.lock);
}
