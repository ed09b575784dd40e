// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Feeds a QP's requester with messages, replies and responses, and completes what it
 * has finished.
 *
 * A pass runs wherever its cause arose: in the doorbell call, in the softirq
 * that received a reply, or in the QP's work. Each has a budget, and what is
 * left over waits in the work queue behind the other QPs.
 */

#include "../net/buffer.h"
#include "sender.h"
#include "ud.h"

#define FETCH_BUDGET 128

static const enum ib_wc_status wc_status[] = {
	[MRC_STATUS_OK] = IB_WC_SUCCESS,
	[MRC_STATUS_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[MRC_STATUS_LOCAL_ERROR] = IB_WC_LOC_PROT_ERR,
	[MRC_STATUS_BAD_RESPONSE] = IB_WC_BAD_RESP_ERR,
	[MRC_STATUS_INVALID_REQUEST] = IB_WC_REM_INV_REQ_ERR,
	[MRC_STATUS_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[MRC_STATUS_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[MRC_STATUS_RETRY_EXCEEDED] = IB_WC_RETRY_EXC_ERR,
	[MRC_STATUS_RNR_EXCEEDED] = IB_WC_RNR_RETRY_EXC_ERR,
};

static void complete_messages(struct mrc_sender *sender)
{
	struct mrc_req *req = sender->requests.req;
	bool failed_now = mrc_req_status(req) != MRC_STATUS_OK && mrc_half_fail(&sender->half);
	enum mrc_status status = MRC_STATUS_OK;

	while (mrc_req_complete(req, &status))
		if (!mrc_sq_complete(&sender->sq, wc_status[status]))
			mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);

	/* A stray response can stop the requester while no message is there to bear the error. */
	if (unlikely(failed_now) && status == MRC_STATUS_OK)
		mrc_half_raise(&sender->half, IB_EVENT_QP_FATAL);
}

void mrc_sender_flush(struct mrc_sender *sender)
{
	spin_lock(&sender->half.lock);
	mrc_handover_purge(&sender->half.handover);
	mrc_inlet_abort(&sender->responses);
	mrc_outlet_abort(&sender->requests);
	if (sender->requests.req)
		complete_messages(sender);
	mrc_sq_flush(&sender->sq);
	mrc_half_unlock(&sender->half);
}

static void take_message(struct mrc_sender *sender, const struct mrc_message *message)
{
	mrc_req_post(sender->requests.req, message);
	sender->needs_responses |= mrc_needs_response(message->op);
}

/* Hands new entries to the requester, or sends them as datagrams. True if the budget ran out. */
static bool fetch_messages(struct mrc_sender *sender)
{
	int budget = sender->datagrams ? MRC_DATAGRAM_BUDGET : FETCH_BUDGET;
	int waiting = mrc_sq_waiting(&sender->sq), count;
	struct mrc_destination destination __uninitialized;
	struct mrc_message message __uninitialized;

	if (waiting < 0) {
		mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);
		return false;
	}
	for (count = 0; count < waiting && !mrc_sq_stalled(&sender->sq); count++) {
		enum mrc_fetched fetched;

		if (count == budget)
			return true;
		fetched = mrc_sq_fetch(&sender->sq, &message, &destination);
		if (unlikely(fetched == MRC_FETCHED_OVERFLOW)) {
			mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);
			return false;
		}
		if (fetched != MRC_FETCHED_MESSAGE)
			continue;
		if (!sender->datagrams)
			take_message(sender, &message);
		else if (!mrc_ud_send(&sender->half, &sender->sq, &message, &destination))
			return false;
	}
	if (mrc_sq_fault_due(&sender->sq)) {
		mrc_half_fail(&sender->half);
		mrc_sq_complete_fault(&sender->sq);
	}
	return false;
}

static bool await_doorbell(struct mrc_sq *sq)
{
	mrc_wq_enable_doorbell(&sq->wq);
	return mrc_sq_waiting(sq);
}

/* Makes sure that a pass follows the next post. Returns true if one came already. */
static bool await_posts(struct mrc_sender *sender)
{
	struct mrc_sq *sq = &sender->sq;

	/* A reply, the timer or another QP brings the next pass; nothing can be sent before it. */
	if (mrc_sq_stalled(sq) || mrc_outlet_blocked(&sender->requests))
		return false;
	if (mrc_poll_active(&sender->poll) &&
	    mrc_poll_goes_on(&sender->poll, mrc_wq_calls(&sq->wq), ktime_get_ns())) {
		mrc_outlet_wake_by(&sender->requests, sender->poll.due, 0);
		return false;
	}
	return await_doorbell(sq);
}

static void datagram_pass(struct mrc_sender *sender)
{
	bool more = fetch_messages(sender);

	if (!mrc_half_failed(&sender->half) && (more || await_doorbell(&sender->sq)))
		mrc_half_schedule(&sender->half);
}

static void request_pass(struct mrc_sender *sender, bool timers)
{
	struct mrc_outlet *requests = &sender->requests;
	u64 now = ktime_get_ns();
	bool more;

	mrc_outlet_refresh(requests, now);
	if (timers && mrc_outlet_timer_fired(requests)) {
		mrc_outlet_expire(requests, now, mrc_poll_active(&sender->poll));
		mrc_poll_timer(&sender->poll, now);
	}

	more = fetch_messages(sender);
	if (mrc_half_failed(&sender->half))
		return;
	if (unlikely(sender->needs_responses && !sender->responses.rsp)) {
		mrc_half_request_responses(&sender->half);
		return;
	}
	more |= mrc_outlet_send(requests, now);
	complete_messages(sender);
	if (mrc_half_failed(&sender->half))
		return;

	if (more || await_posts(sender))
		mrc_half_schedule(&sender->half);
	mrc_outlet_await_deadline(requests);
}

static void sender_pass(struct mrc_sender *sender, bool timers)
{
	lockdep_assert_held(&sender->half.lock);

	mrc_wq_disable_doorbell(&sender->sq.wq);
	if (sender->datagrams)
		datagram_pass(sender);
	else
		request_pass(sender, timers);
}

static bool sender_running(const struct mrc_sender *sender)
{
	return (sender->requests.req || sender->datagrams) && !mrc_half_failed(&sender->half);
}

static bool response_fits(struct mrc_sender *sender, u64 now, const struct mrc_inlet_cb *cb,
			  u32 *message)
{
	bool fits;

	mrc_outlet_lock(&sender->requests);
	fits = mrc_req_take_response(sender->requests.req, now, cb->opcode, cb->data.message_length,
				     message);
	mrc_outlet_unlock(&sender->requests);
	return fits;
}

static enum mrc_task_result place_response(struct mrc_sender *sender, struct sk_buff *skb, u64 now)
{
	const struct mrc_inlet_cb *cb = mrc_inlet_cb(skb);
	struct mrc_req *req = sender->requests.req;
	u32 message;

	if (unlikely(mrc_inlet_leaves_gap(&sender->responses, &cb->data))) {
		mrc_req_abort(req, MRC_STATUS_BAD_RESPONSE);
	} else if (response_fits(sender, now, cb, &message)) {
		if (cb->opcode == MRC_OP_ATOMIC_RESPONSE ?
			    mrc_sq_store_original(&sender->sq, message, cb->data.original) :
			    mrc_sq_place(&sender->sq, message, &cb->data, skb, cb->payload)) {
			if (mrc_opcode_has(cb->opcode, MRC_PKT_LAST))
				mrc_req_answered(req);
			return MRC_TASK_DONE;
		}
		mrc_req_abort(req, MRC_STATUS_LOCAL_ERROR);
	}

	/* Only a fault of the peer's own draws a NAK, which would fail its QP as well. */
	if (cb->opcode != MRC_OP_ERROR_RESPONSE)
		mrc_rsp_abort(sender->responses.rsp);
	return MRC_TASK_ACCESS_DENIED;
}

/* What the packets of a visit have brought. */
enum findings {
	FOUND_REPLY = BIT(0),
	FOUND_RESPONSE = BIT(1),
	FOUND_NEWS = BIT(2), /* a response that may complete a request, or let another out */
};

static unsigned int place_responses(struct mrc_sender *sender, u64 now)
{
	struct mrc_inlet *responses = &sender->responses;
	unsigned int found = FOUND_RESPONSE;
	struct mrc_task task;

	while (mrc_inlet_task(responses, &task)) {
		/* The first packet may stand in for an ACK, and the last completes a request. */
		if (mrc_opcode_has(mrc_inlet_cb(task.buffer)->opcode, MRC_PKT_FIRST | MRC_PKT_LAST))
			found |= FOUND_NEWS;
		mrc_inlet_done(responses, &task, place_response(sender, task.buffer, now));
	}
	if (mrc_rsp_status(responses->rsp) == MRC_STATUS_OK)
		return found;
	mrc_req_abort(sender->requests.req, MRC_STATUS_BAD_RESPONSE);
	return found | FOUND_NEWS;
}

static unsigned int take_for_sender(struct mrc_sender *sender, const struct mrc_received *packet,
				    u64 arrival)
{
	if (mrc_opcode_has(packet->pkt.opcode, MRC_PKT_REPLY)) {
		mrc_buffer_free(packet->skb);
		if (!mrc_half_admits(&sender->half, sender->requests.req && sender_running(sender),
				     packet))
			return 0;
		mrc_outlet_receive(&sender->requests, &packet->pkt);
		return FOUND_REPLY;
	}
	if (!mrc_inlet_receive(&sender->responses, packet, arrival))
		return 0;
	mrc_req_keep_alive(sender->requests.req, arrival, &packet->pkt);
	return place_responses(sender, arrival);
}

/* Takes the packets of @visit, and returns the enum findings. */
static __always_inline unsigned int take_visit(struct mrc_sender *sender, struct mrc_visit *visit)
{
	struct mrc_received *packet;
	unsigned int found = 0;

	if (sender_running(sender) && mrc_inlet_resume(&sender->responses))
		found = place_responses(sender, ktime_get_ns());
	while ((packet = mrc_visit_next(visit)))
		found |= take_for_sender(sender, packet, visit->arrival);

	if (found & FOUND_RESPONSE)
		mrc_inlet_end_batch(&sender->responses);
	if (found & (FOUND_REPLY | FOUND_NEWS))
		complete_messages(sender);
	return found;
}

void mrc_sender_receive(struct mrc_sender *sender, const struct mrc_batch *batch)
{
	struct mrc_half *half = &sender->half;
	struct mrc_visit visit __uninitialized;
	unsigned int found;

	if (!mrc_visit_begin(&visit, &half->handover, batch))
		return;
	spin_lock(&half->lock);
	mrc_half_note_cpu(half);
	found = take_visit(sender, &visit);

	/* A program that sleeps for these completions should not wait for a whole pass. */
	if (found && mrc_cq_callback_due(half->cq)) {
		mrc_half_unlock(half);
		spin_lock(&half->lock);
		if (!sender->requests.req)
			found = 0;
	}

	if (sender_running(sender)) {
		/* With its work queued, the QP has had its turn. */
		if (visit.pass_wanted || (found & FOUND_REPLY && !work_pending(&half->qp->work)))
			sender_pass(sender, visit.pass_wanted);
		/* As at the target, the requests that many responses let out leave together. */
		else if (found & FOUND_NEWS)
			mrc_half_schedule(half);
	}
	mrc_half_end_visit(half, sender_running(sender), found);
}

/*
 * Only the QP's work acts on deadlines, or a visitor in its place, because the softirq has by
 * then delivered the replies that were waiting.
 */
void mrc_sender_run(struct mrc_sender *sender, bool doorbell)
{
	struct mrc_half *half = &sender->half;
	struct mrc_visit visit __uninitialized;

	if (!mrc_visit_begin(&visit, &half->handover, NULL))
		return;
	spin_lock(&half->lock);
	if (doorbell)
		mrc_half_note_cpu(half);
	take_visit(sender, &visit);
	if (sender_running(sender)) {
		if (doorbell && sender->sq.wq.ring.depth >= MRC_POLL_MIN_POSTS)
			mrc_poll_doorbell(&sender->poll, mrc_wq_calls(&sender->sq.wq));
		sender_pass(sender, !doorbell || visit.pass_wanted);
	}
	mrc_half_end_visit(half, sender_running(sender), true);
}

int mrc_sender_init(struct mrc_sender *sender, struct mrc_qp_common *qp,
		    struct mrc_hold_pool *holds)
{
	int err;

	mrc_half_init(&sender->half, qp, qp->attr.sq.cq);
	mrc_outlet_init(&sender->requests, &sender->half, &sender->sq);
	err = mrc_inlet_init(&sender->responses, &sender->half, holds);
	if (err)
		return err;
	err = mrc_sq_init(&sender->sq, &qp->attr.sq, qp->number);
	if (err)
		mrc_inlet_cleanup(&sender->responses);
	return err;
}

void mrc_sender_cleanup(struct mrc_sender *sender)
{
	mrc_sq_cleanup(&sender->sq);
	mrc_inlet_cleanup(&sender->responses);
}

static struct mrc_rsp *prepare_response_inlet(struct mrc_sender *sender)
{
	return mrc_inlet_prepare(&sender->responses,
				 &(struct mrc_rsp_config){ .channel = sender->response_config });
}

int mrc_sender_start(struct mrc_sender *sender, const struct mrc_qp_settings *settings)
{
	const struct mrc_qp_attr *attr = &sender->half.qp->attr;
	struct mrc_req_config config = settings->req;
	struct mrc_req *req = NULL;
	struct mrc_rsp *rsp = NULL;

	config.channel.conn = settings->conn;
	config.max_messages = attr->sq.ring.mask + 1;
	sender->response_config = (struct mrc_rx_config){
		.conn = mrc_response_connection(&settings->conn),
		.first_psn = config.channel.first_psn,
		.mpr = MRC_RESPONSE_MPR,
		.grows = true,
		.service_time = settings->rsp.channel.service_time,
	};
	if (attr->sq.type != MRC_QPT_UD) {
		req = mrc_outlet_prepare(&sender->requests, &config);
		if (req && attr->kernel)
			rsp = prepare_response_inlet(sender);
		if (!req || (attr->kernel && !rsp)) {
			kvfree(req);
			return -ENOMEM;
		}
	}

	mrc_half_enter(&sender->half);
	sender->poll = (struct mrc_poll){};
	sender->datagrams = !req;
	mrc_outlet_start(&sender->requests, req);
	mrc_inlet_start(&sender->responses, rsp);
	if (sender_running(sender))
		sender_pass(sender, false);
	mrc_half_leave(&sender->half);
	return 0;
}

static bool lacks_response_inlet(const struct mrc_sender *sender)
{
	return sender_running(sender) && sender->needs_responses && !sender->responses.rsp;
}

void mrc_sender_open_responses(struct mrc_sender *sender)
{
	struct mrc_rsp *rsp;
	bool needed;

	spin_lock_bh(&sender->half.lock);
	needed = lacks_response_inlet(sender);
	spin_unlock_bh(&sender->half.lock);
	if (!needed)
		return;
	rsp = prepare_response_inlet(sender);

	mrc_half_enter(&sender->half);
	needed = lacks_response_inlet(sender);
	if (needed && rsp) {
		mrc_inlet_start(&sender->responses, rsp);
		sender_pass(sender, true);
	} else if (needed) {
		mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);
	}
	mrc_half_leave(&sender->half);
	if (!needed)
		kvfree(rsp);
}

void mrc_sender_stop(struct mrc_sender *sender)
{
	struct mrc_req *req;
	struct mrc_rsp *rsp;

	spin_lock_bh(&sender->half.lock);
	mrc_handover_purge(&sender->half.handover);
	rsp = mrc_inlet_stop(&sender->responses);
	req = mrc_outlet_stop(&sender->requests);
	sender->datagrams = false;
	sender->needs_responses = false;
	spin_unlock_bh(&sender->half.lock);

	kvfree(rsp);
	kvfree(req);
}

void mrc_sender_reset(struct mrc_sender *sender)
{
	spin_lock_bh(&sender->half.lock);
	mrc_sq_reset(&sender->sq);
	spin_unlock_bh(&sender->half.lock);
}
