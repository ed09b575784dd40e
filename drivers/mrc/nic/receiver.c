// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs a QP's responder: places payloads, completes receives and sends replies. */

#include <net/dst.h>

#include "../net/buffer.h"
#include "qp.h"
#include "region.h"

/* What is needed to place a packet, kept in its skb. */
struct placement {
	u64 iova;
	u32 rkey;
	u32 extent; /* of the whole message in the first of several packets, or else 0 */
	u32 charge; /* against the budgets */
	u16 offset;
	u16 length;
};

static struct placement *placement(struct sk_buff *skb)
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

static bool prepare_to_hold(struct mrc_qp *qp, struct sk_buff *skb)
{
	u32 charge;

	/* Through veth, the fragments may be a local sender's own pages. */
	if (skb_has_frag_list(skb) || skb_orphan_frags_rx(skb, GFP_ATOMIC))
		return false;
	charge = memory_kept(skb);
	if (!mrc_hold_charge(&qp->receiver.hold, charge))
		return false;
	placement(skb)->charge = charge;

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
	struct placement where = *placement(skb);
	struct sk_buff *copy = alloc_skb(where.length, GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		skb_copy_bits(skb, where.offset, skb_put(copy, where.length), where.length);
		where.offset = 0;
		*placement(copy) = where;
	}
	mrc_buffer_free(skb);
	return copy;
}

static void release(struct mrc_qp *qp, struct sk_buff *skb)
{
	u32 charge = placement(skb)->charge;

	lockdep_assert_held(&qp->receiver.lock);

	if (charge)
		mrc_hold_uncharge(&qp->receiver.hold, charge);
	mrc_buffer_free(skb);
}

static enum mrc_task_result place(struct mrc_qp *qp, struct sk_buff *skb)
{
	const struct placement *where = placement(skb);
	struct mrc_span span = { qp->attr.pd, where->iova, where->length, where->rkey };
	struct mrc_span message = { qp->attr.pd, where->iova, where->extent, where->rkey };

	if (!READ_ONCE(qp->receiver.writable))
		return qp->attr.ordered ? MRC_TASK_UNSUPPORTED : MRC_TASK_ACCESS_DENIED;
	/* An RC QP places the first packet first, so a write that overruns changes nothing. */
	if (message.length && !mrc_region_covers(qp->nic, &message))
		return MRC_TASK_ACCESS_DENIED;
	/* As in RC, an empty write names no memory. */
	if (span.length && !mrc_region_write(qp->nic, &span, skb, where->offset))
		return MRC_TASK_ACCESS_DENIED;

	qp->receiver.packets++;
	qp->receiver.bytes += span.length;
	return MRC_TASK_DONE;
}

/* Retires the oldest receive with @cqe, which lacks only what names the two. */
static bool complete_receive(struct mrc_qp *qp, struct mrc_cqe *cqe, bool solicited)
{
	struct mrc_work_queue *rq = &qp->receiver.rq;
	const struct mrc_recv_wqe *wqe = mrc_ring_slot(&rq->ring, rq->retired);

	cqe->wr_id = READ_ONCE(wqe->wr_id);
	cqe->qp_num = qp->number;
	mrc_wq_retire(rq);
	return mrc_cq_push(qp->attr.recv_cq, cqe, solicited);
}

/* The ring is read only when no receive is known, so its owner cannot take one back. */
static u32 count_receives(struct mrc_receiver *receiver)
{
	if (!receiver->receives)
		receiver->receives = mrc_wq_posted(&receiver->rq);
	return receiver->receives;
}

static enum mrc_task_result find_receive(struct mrc_receiver *receiver)
{
	u32 count = count_receives(receiver);

	if (!count)
		return MRC_TASK_NO_RECEIVE;
	return count > receiver->rq.ring.depth ? MRC_TASK_QP_FAULT : MRC_TASK_DONE;
}

static enum mrc_task_result deliver(struct mrc_qp *qp, const struct mrc_task *task)
{
	enum mrc_task_result result = find_receive(&qp->receiver);
	struct mrc_cqe cqe = {
		.src_qp = qp->remote_qpn,
		.byte_len = task->length,
		.imm_data = cpu_to_be32(task->imm),
		.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.wc_flags = IB_WC_WITH_IMM,
	};

	if (result != MRC_TASK_DONE)
		return result;
	qp->receiver.receives--;
	return complete_receive(qp, &cqe, task->solicited) ? MRC_TASK_DONE : MRC_TASK_QP_FAULT;
}

/* Returns true if a receive was set aside for a packet that then could not be placed. */
static bool run_tasks(struct mrc_qp *qp, struct mrc_rsp *rsp)
{
	enum mrc_task_result result;
	bool reserved = false;
	struct mrc_task task;

	while (mrc_rsp_task(rsp, &task)) {
		switch (task.kind) {
		case MRC_TASK_RESERVE:
			result = READ_ONCE(qp->receiver.writable) ? find_receive(&qp->receiver) :
								    MRC_TASK_UNSUPPORTED;
			reserved = result == MRC_TASK_DONE;
			mrc_rsp_done(rsp, result);
			break;
		case MRC_TASK_PLACE:
			mrc_rsp_done(rsp, place(qp, task.buffer));
			release(qp, task.buffer);
			break;
		case MRC_TASK_DELIVER:
			reserved = false;
			mrc_rsp_done(rsp, deliver(qp, &task));
			break;
		case MRC_TASK_DISCARD:
			release(qp, task.buffer);
			break;
		}
	}
	return reserved;
}

static void report_failure(struct mrc_qp *qp)
{
	switch (mrc_rsp_status(qp->receiver.rsp)) {
	case MRC_STATUS_OK:
		break;
	case MRC_STATUS_INVALID_REQUEST:
		mrc_qp_fail_with_event(qp, IB_EVENT_QP_REQ_ERR);
		break;
	case MRC_STATUS_REMOTE_ACCESS:
		mrc_qp_fail_with_event(qp, IB_EVENT_QP_ACCESS_ERR);
		break;
	default:
		mrc_qp_fail_with_event(qp, IB_EVENT_QP_FATAL);
	}
}

/* Does all that the responder has to do, after any call that changed it. */
static void serve(struct mrc_qp *qp)
{
	struct mrc_receiver *receiver = &qp->receiver;
	struct mrc_packet reply __uninitialized;
	bool reserved;
	u64 now;

	lockdep_assert_held(&receiver->lock);

	reserved = run_tasks(qp, receiver->rsp);
	report_failure(qp);
	if (unlikely(reserved) && mrc_rsp_status(receiver->rsp) == MRC_STATUS_REMOTE_ACCESS) {
		struct mrc_cqe cqe = { .status = IB_WC_REM_ACCESS_ERR, .opcode = IB_WC_RECV };

		complete_receive(qp, &cqe, false);
	}

	now = ktime_get_ns();
	while (mrc_rsp_reply(receiver->rsp, now, &reply))
		mrc_packet_send(&qp->flow, &reply);
}

static void discard_held(struct mrc_qp *qp)
{
	lockdep_assert_held(&qp->receiver.lock);

	if (qp->receiver.rsp) {
		mrc_rsp_abort(qp->receiver.rsp);
		run_tasks(qp, qp->receiver.rsp);
	}
}

/* Flushes every receive, and asks to be told of later ones. */
void mrc_receiver_flush(struct mrc_qp *qp)
{
	struct mrc_work_queue *rq = &qp->receiver.rq;
	struct mrc_cqe cqe = { .status = IB_WC_WR_FLUSH_ERR, .opcode = IB_WC_RECV };
	u32 posted;

	spin_lock(&qp->receiver.lock);
	discard_held(qp);
	mrc_wq_listen(rq);
	posted = mrc_wq_posted(rq);
	if (posted <= rq->ring.depth)
		while (posted--)
			complete_receive(qp, &cqe, false);
	spin_unlock(&qp->receiver.lock);
}

static void update_conditions(struct mrc_qp *qp)
{
	struct mrc_receiver *receiver = &qp->receiver;
	struct mrc_paths *paths = mrc_paths_newer(qp->flow.policy, receiver->paths);
	u8 pressure = mrc_hold_pressure(&receiver->hold);
	u32 planes;

	if (unlikely(paths)) {
		swap(paths, receiver->paths);
		mrc_rsp_set_evs(receiver->rsp, &receiver->paths->set);
		mrc_paths_put(paths);
	}
	planes = mrc_qp_planes(qp, receiver->paths);
	if (unlikely(planes != receiver->planes)) {
		receiver->planes = planes;
		mrc_rsp_set_planes(receiver->rsp, planes);
	}
	if (unlikely(pressure != receiver->pressure)) {
		receiver->pressure = pressure;
		mrc_rsp_set_pressure(receiver->rsp, pressure);
	}
}

static bool lacks_receive(struct mrc_qp *qp, const struct mrc_packet *pkt)
{
	return qp->attr.ordered && mrc_opcode_has(pkt->opcode, MRC_PKT_RECEIVE) &&
	       !count_receives(&qp->receiver);
}

static void take_request(struct mrc_qp *qp, const struct mrc_arrival *arrival,
			 const struct mrc_packet *pkt, u64 now)
{
	struct mrc_rsp *rsp = qp->receiver.rsp;
	bool may_hold = false;
	struct sk_buff *skb;

	/* A packet tap may still be using the control block. */
	skb = skb_share_check(arrival->skb, GFP_ATOMIC);
	if (!skb)
		goto no_memory;

	*placement(skb) = (struct placement){};
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) && !mrc_packet_is_trimmed(pkt)) {
		*placement(skb) = (struct placement){
			.iova = pkt->write.va,
			.rkey = pkt->write.rkey,
			.extent = pkt->opcode == MRC_OP_WRITE_FIRST ? pkt->write.message_length : 0,
			.offset =
				mrc_frame_bth_offset(&arrival->frame) + mrc_wire_header_length(pkt),
			.length = pkt->write.payload_length,
		};
		if (mrc_rsp_must_hold(rsp, pkt))
			may_hold = prepare_to_hold(qp, skb);
		else if (unlikely(lacks_receive(qp, pkt)))
			skb = copy_payload(skb);
		if (!skb)
			goto no_memory;
	}
	if (!mrc_rsp_receive(rsp, now, pkt, skb, may_hold))
		release(qp, skb);
	return;

no_memory:
	mrc_report_drop(qp->nic, MRC_CNT_DROP_NO_MEMORY, pkt);
	mrc_rsp_refuse(rsp, now, pkt, MRC_NACK_NO_PKT_BUFFER);
}

/* A responder that failed by itself goes on repeating its NAK, which may have been lost. */
static bool listens(struct mrc_qp *qp)
{
	struct mrc_rsp *rsp = qp->receiver.rsp;
	enum mrc_status status;

	if (!rsp || likely(!mrc_qp_failed(qp)))
		return rsp;
	status = mrc_rsp_status(rsp);
	return status != MRC_STATUS_OK && status != MRC_STATUS_FLUSHED;
}

void mrc_receiver_receive(struct mrc_qp *qp, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now)
{
	spin_lock(&qp->receiver.lock);
	if (mrc_qp_admits(qp, listens(qp), &arrival->frame, pkt)) {
		update_conditions(qp);
		take_request(qp, arrival, pkt, now);
		serve(qp);
	} else {
		kfree_skb(arrival->skb);
	}
	spin_unlock(&qp->receiver.lock);
}

void mrc_receiver_init(struct mrc_qp *qp)
{
	spin_lock_init(&qp->receiver.lock);
	qp->receiver.rq.ring = qp->attr.rq;
}

void mrc_receiver_start(struct mrc_qp *qp, void *storage, const struct mrc_rsp_config *config,
			u8 rnr_timer)
{
	struct mrc_receiver *receiver = &qp->receiver;

	spin_lock_bh(&receiver->lock);
	receiver->rsp = mrc_rsp_init(storage, config);
	mrc_rsp_set_rnr_timer(receiver->rsp, rnr_timer);
	receiver->planes = U32_MAX;
	receiver->pressure = 0;
	receiver->packets = 0;
	receiver->bytes = 0;
	spin_unlock_bh(&receiver->lock);
}

void mrc_receiver_stop(struct mrc_qp *qp)
{
	struct mrc_rsp *rsp;

	spin_lock_bh(&qp->receiver.lock);
	discard_held(qp);
	rsp = qp->receiver.rsp;
	qp->receiver.rsp = NULL;
	mrc_paths_put(qp->receiver.paths);
	qp->receiver.paths = NULL;
	spin_unlock_bh(&qp->receiver.lock);
	kvfree(rsp);
}

void mrc_receiver_reset(struct mrc_qp *qp)
{
	spin_lock_bh(&qp->receiver.lock);
	mrc_wq_reset(&qp->receiver.rq);
	qp->receiver.receives = 0;
	spin_unlock_bh(&qp->receiver.lock);
}
