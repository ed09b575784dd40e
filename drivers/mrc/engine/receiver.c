// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Has the peer's requests executed in their turn, and keeps their responses going. */

#include "../net/buffer.h"
#include "receiver.h"

/* 67 ms at first. A QP in RTR has no timeout, and RC's responder never gives up on a peer. */
#define RESPONSE_TIMEOUT 16

static void report_failure(struct mrc_receiver *receiver, enum mrc_status status)
{
	struct mrc_receives *receives = &receiver->receives;
	struct mrc_half *half = &receiver->half;

	if (receiver->recv_error && receives->taken) {
		mrc_half_fail(half);
		mrc_receives_fail(receives, receiver->recv_error);
	} else if (status == MRC_STATUS_INVALID_REQUEST) {
		mrc_half_fail_with_event(half, IB_EVENT_QP_REQ_ERR);
	} else if (status == MRC_STATUS_REMOTE_ACCESS) {
		mrc_half_fail_with_event(half, IB_EVENT_QP_ACCESS_ERR);
		/* As in RC, a receive that was set aside for the message bears its error. */
		if (receives->taken)
			mrc_receives_fail(receives, IB_WC_REM_ACCESS_ERR);
	} else {
		mrc_half_fail_with_event(half, IB_EVENT_QP_FATAL);
	}
}

/*
 * The peer's first request can overtake the CM's last message. WRITEs do not count: the
 * targets of programs that only write often stay in RTR, and expect no event.
 */
static void note_established(struct mrc_receiver *receiver, const struct mrc_task *task)
{
	if (likely(receiver->established) || task->op == MRC_WRITE)
		return;
	receiver->established = true;
	mrc_half_raise(&receiver->half, IB_EVENT_COMM_EST);
}

static __always_inline void run_tasks(struct mrc_receiver *receiver)
{
	struct mrc_inlet *requests = &receiver->requests;
	struct mrc_task task;

	while (mrc_inlet_task(requests, &task)) {
		note_established(receiver, &task);
		mrc_inlet_done(requests, &task, mrc_receiver_execute(receiver, &task));
	}
}

static void end_request_batch(struct mrc_receiver *receiver)
{
	struct mrc_inlet *requests = &receiver->requests;

	if (unlikely(mrc_rsp_status(requests->rsp) != MRC_STATUS_OK))
		report_failure(receiver, mrc_rsp_status(requests->rsp));
	else if (!receiver->responses.req && unlikely(mrc_rsp_lacks_response_room(requests->rsp)))
		mrc_half_request_responses(&receiver->half);
	mrc_inlet_end_batch(requests);
}

static bool responses_running(const struct mrc_receiver *receiver)
{
	return receiver->responses.req && !mrc_half_failed(&receiver->half);
}

static void response_pass(struct mrc_receiver *receiver, bool timers)
{
	struct mrc_outlet *responses = &receiver->responses;
	u64 now = ktime_get_ns();

	lockdep_assert_held(&receiver->half.lock);

	mrc_outlet_refresh(responses, now);
	if (timers && mrc_outlet_timer_fired(responses))
		mrc_outlet_expire(responses, now, false);
	if (mrc_outlet_send(responses, now))
		mrc_half_schedule(&receiver->half);
	mrc_outlet_await_deadline(responses);
}

void mrc_receiver_flush(struct mrc_receiver *receiver)
{
	spin_lock(&receiver->half.lock);
	mrc_handover_purge(&receiver->half.handover);
	mrc_inlet_abort(&receiver->requests);
	mrc_outlet_abort(&receiver->responses);
	mrc_receives_flush(&receiver->receives);
	mrc_half_unlock(&receiver->half);
}

/* Returns true if any was retired, which may be what a request is waiting for. */
static bool retire_responses(struct mrc_receiver *receiver)
{
	enum mrc_status status;
	bool any = false;

	for (; mrc_req_complete(receiver->responses.req, &status); any = true)
		mrc_rsp_response_done(receiver->requests.rsp);
	return any;
}

/* Returns whether it was admitted. */
static bool take_reply_to_response(struct mrc_receiver *receiver, const struct mrc_received *packet)
{
	struct mrc_half *half = &receiver->half;
	bool admitted = mrc_half_admits(half, responses_running(receiver), packet);
	enum mrc_status status;

	mrc_buffer_free(packet->skb);
	if (!admitted)
		return false;
	mrc_outlet_receive(&receiver->responses, &packet->pkt);

	status = mrc_req_status(receiver->responses.req);
	if (status != MRC_STATUS_OK)
		mrc_half_fail_with_event(half, status == MRC_STATUS_REMOTE_ACCESS ?
						       IB_EVENT_QP_ACCESS_ERR :
						       IB_EVENT_QP_FATAL);
	else if (retire_responses(receiver))
		run_tasks(receiver);
	return true;
}

static bool receiver_running(const struct mrc_receiver *receiver)
{
	return receiver->requests.rsp && !mrc_half_failed(&receiver->half);
}

/* Without a batch, it is for the QP's work. */
static void visit_receiver(struct mrc_receiver *receiver, const struct mrc_batch *batch)
{
	struct mrc_inlet *requests = &receiver->requests;
	struct mrc_half *half = &receiver->half;
	struct mrc_visit visit __uninitialized;
	bool admitted = false, replied = false;
	struct mrc_received *packet;

	if (!mrc_visit_begin(&visit, &half->handover, batch))
		return;
	spin_lock(&half->lock);
	if (batch)
		mrc_half_note_cpu(half);
	if (receiver_running(receiver) && mrc_inlet_resume(requests)) {
		run_tasks(receiver);
		admitted = true;
	}
	while ((packet = mrc_visit_next(&visit))) {
		if (mrc_opcode_has(packet->pkt.opcode, MRC_PKT_REPLY)) {
			replied |= take_reply_to_response(receiver, packet);
		} else if (mrc_inlet_receive(requests, packet, visit.arrival)) {
			run_tasks(receiver);
			admitted = true;
		}
	}
	admitted |= replied;
	if (admitted)
		end_request_batch(receiver);

	if (responses_running(receiver)) {
		bool timers = !batch || visit.pass_wanted;

		/* With its work queued, the QP has had its turn. */
		if (timers || (replied && !work_pending(&half->qp->work)))
			response_pass(receiver, timers);
	}
	mrc_half_end_visit(half, receiver_running(receiver), admitted);
}

void mrc_receiver_receive(struct mrc_receiver *receiver, const struct mrc_batch *batch)
{
	visit_receiver(receiver, batch);
}

void mrc_receiver_run(struct mrc_receiver *receiver)
{
	if (READ_ONCE(receiver->responses.req) || mrc_handover_is_waiting(&receiver->half.handover))
		visit_receiver(receiver, NULL);
}

int mrc_receiver_init(struct mrc_receiver *receiver, struct mrc_qp_common *qp,
		      struct mrc_hold_pool *holds)
{
	mrc_half_init(&receiver->half, qp, qp->attr.recv_cq);
	mrc_receives_init(&receiver->receives, &receiver->half);
	mrc_outlet_init(&receiver->responses, &receiver->half, NULL);
	return mrc_inlet_init(&receiver->requests, &receiver->half, holds);
}

void mrc_receiver_cleanup(struct mrc_receiver *receiver)
{
	mrc_inlet_cleanup(&receiver->requests);
}

/* The peer sends its next READ when it has a response, and the ACK of that may come later. */
static u32 response_room(const struct mrc_receiver *receiver)
{
	return roundup_pow_of_two(2 * max_t(u32, receiver->max_rd_atomic, 1));
}

static struct mrc_req *prepare_response_outlet(struct mrc_receiver *receiver)
{
	return mrc_outlet_prepare(
		&receiver->responses,
		&(struct mrc_req_config){ .channel = receiver->response_config,
					  .max_messages = response_room(receiver) });
}

static void start_responses(struct mrc_receiver *receiver, struct mrc_req *req)
{
	mrc_outlet_start(&receiver->responses, req);
	mrc_rsp_set_response_room(receiver->requests.rsp, response_room(receiver));
}

int mrc_receiver_start(struct mrc_receiver *receiver, const struct mrc_qp_settings *settings)
{
	const struct mrc_qp_attr *attr = &receiver->half.qp->attr;
	struct mrc_rsp_config config = settings->rsp;
	struct mrc_req *req = NULL;
	struct mrc_rsp *rsp = NULL;

	config.channel.conn = settings->conn;
	receiver->max_rd_atomic = settings->max_dest_rd_atomic;
	receiver->response_config = (struct mrc_tx_config){
		.conn = mrc_response_connection(&settings->conn),
		.first_psn = config.channel.first_psn,
		.mpr = MRC_RESPONSE_MPR,
		.grows = true,
		.timeout = RESPONSE_TIMEOUT,
		.retry_exp = MRC_RETRY_FOREVER,
		.peer_trim_nack = settings->req.channel.peer_trim_nack,
		.peer_service_time = settings->req.channel.peer_service_time,
	};
	if (attr->sq.type != MRC_QPT_UD) {
		rsp = mrc_inlet_prepare(&receiver->requests, &config);
		if (rsp && attr->kernel)
			req = prepare_response_outlet(receiver);
		if (!rsp || (attr->kernel && !req)) {
			kvfree(rsp);
			return -ENOMEM;
		}
		mrc_rsp_set_rnr_timer(rsp, settings->req.rnr_timer);
	}

	spin_lock_bh(&receiver->half.lock);
	receiver->datagrams = !rsp;
	receiver->established = false;
	receiver->recv_error = IB_WC_SUCCESS;
	mrc_inlet_start(&receiver->requests, rsp);
	if (req)
		start_responses(receiver, req);
	spin_unlock_bh(&receiver->half.lock);
	return 0;
}

static bool lacks_response_outlet(const struct mrc_receiver *receiver)
{
	return receiver->requests.rsp && !receiver->responses.req &&
	       !mrc_half_failed(&receiver->half) &&
	       mrc_rsp_lacks_response_room(receiver->requests.rsp);
}

void mrc_receiver_open_responses(struct mrc_receiver *receiver)
{
	struct mrc_req *req;
	bool needed;

	spin_lock_bh(&receiver->half.lock);
	needed = lacks_response_outlet(receiver);
	spin_unlock_bh(&receiver->half.lock);
	if (!needed)
		return;
	req = prepare_response_outlet(receiver);

	mrc_half_enter(&receiver->half);
	needed = lacks_response_outlet(receiver);
	if (needed && req) {
		start_responses(receiver, req);
		run_tasks(receiver);
		end_request_batch(receiver);
	} else if (needed) {
		mrc_half_fail_with_event(&receiver->half, IB_EVENT_QP_FATAL);
	}
	mrc_half_leave(&receiver->half);
	if (!needed)
		kvfree(req);
}

void mrc_receiver_stop(struct mrc_receiver *receiver)
{
	struct mrc_req *req;
	struct mrc_rsp *rsp;

	spin_lock_bh(&receiver->half.lock);
	mrc_handover_purge(&receiver->half.handover);
	rsp = mrc_inlet_stop(&receiver->requests);
	req = mrc_outlet_stop(&receiver->responses);
	receiver->datagrams = false;
	spin_unlock_bh(&receiver->half.lock);

	kvfree(req);
	kvfree(rsp);
}

void mrc_receiver_reset(struct mrc_receiver *receiver)
{
	spin_lock_bh(&receiver->half.lock);
	mrc_receives_reset(&receiver->receives);
	spin_unlock_bh(&receiver->half.lock);
}
