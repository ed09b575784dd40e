// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns the segments that have been taken into tasks, and acts on their results. */
#include "responder_internal.h"

static bool hand_out(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind, u32 seq,
		     void **buffer)
{
	*task = (struct mrc_task){ .kind = kind,
				   .op = mrc_rsp_slot(rsp, seq)->op,
				   .buffer = *buffer };
	*buffer = NULL;
	rsp->task = kind;
	rsp->task_seq = seq;
	return true;
}

static bool hand_out_held(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind,
			  u32 seq)
{
	rsp->held_count--;
	return hand_out(rsp, task, kind, seq, mrc_rsp_held(rsp, seq));
}

/* For the tasks that are about a receive, and have no buffer. */
static bool hand_out_receive(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind,
			     const struct mrc_rsp_slot *slot)
{
	*task = (struct mrc_task){ .kind = kind, .op = slot->op, .solicited = slot->solicited };
	if (slot->has_imm) {
		task->imm = rsp->stash[slot->stash].value;
		task->length = rsp->stash[slot->stash].length;
	}
	rsp->task = kind;
	rsp->task_seq = rsp->rx.expected;
	return true;
}

/* On an MRC QP, whether the packet after the one that has just been placed was waiting for it. */
static bool successor_is_held(const struct mrc_rsp *rsp)
{
	return rsp->held_count && !rsp->rx.config.conn.ordered && rsp->task == MRC_TASK_PLACE &&
	       mrc_rx_in_window(&rsp->rx, rsp->task_seq + 1) &&
	       *mrc_rsp_held(rsp, rsp->task_seq + 1) && mrc_rx_has(&rsp->rx, rsp->task_seq);
}

static bool discard_next(struct mrc_rsp *rsp, struct mrc_task *task)
{
	if (rsp->to_place)
		return hand_out(rsp, task, MRC_TASK_DISCARD, mrc_rx_latest(&rsp->rx),
				&rsp->to_place);
	if (!rsp->held_count)
		return false;
	while (!*mrc_rsp_held(rsp, rsp->rx.end - rsp->discard_depth - 1))
		rsp->discard_depth++;
	return hand_out_held(rsp, task, MRC_TASK_DISCARD, rsp->rx.end - rsp->discard_depth - 1);
}

/* The messages before a packet are let finish, so that the error falls on the right one. */
static void fail_in_turn(struct mrc_rsp *rsp, u32 seq, enum mrc_status status)
{
	if (seq == rsp->rx.expected && !rsp->responses_out) {
		mrc_rx_fail(&rsp->rx, seq, status, false);
	} else if (!rsp->denied || mrc_seq_before(seq, rsp->denied_seq)) {
		rsp->denied = status;
		rsp->denied_seq = seq;
	}
}

/* The packets of a WRITE stand alone. Those of other messages share a receive or a request. */
static bool is_in_sequence(const struct mrc_rsp *rsp, const struct mrc_rsp_slot *slot)
{
	if (slot->op == MRC_ERROR_RESPONSE)
		return true;
	if (rsp->open_op != MRC_WRITE)
		return slot->op == rsp->open_op && !slot->starts_message;
	return slot->op == MRC_WRITE || slot->starts_message;
}

static bool awaits_response_room(const struct mrc_rsp *rsp, const struct mrc_rsp_slot *slot)
{
	return mrc_needs_response(slot->op) && rsp->responses_out >= rsp->response_room;
}

bool mrc_rsp_task(struct mrc_rsp *rsp, struct mrc_task *task)
{
	struct mrc_rx *rx = &rsp->rx;

	if (rx->status != MRC_STATUS_OK)
		return discard_next(rsp, task);
	if (rsp->to_place)
		return hand_out(rsp, task, MRC_TASK_PLACE, mrc_rx_latest(rx), &rsp->to_place);
	if (unlikely(successor_is_held(rsp)))
		return hand_out_held(rsp, task, MRC_TASK_PLACE, rsp->task_seq + 1);

	/* The oldest packet comes round once for each task that it needs, in this order. */
	while (mrc_rx_head_is_ready(rx)) {
		const struct mrc_rsp_slot *slot = mrc_rsp_slot(rsp, rx->expected);

		if (unlikely(!is_in_sequence(rsp, slot))) {
			rsp->denied = MRC_STATUS_INVALID_REQUEST;
			rsp->denied_seq = rx->expected;
		}
		if (unlikely(rsp->denied) && rx->expected == rsp->denied_seq) {
			if (rsp->responses_out)
				return false;
			mrc_rx_fail(rx, rx->expected, rsp->denied, false);
			return discard_next(rsp, task);
		}
		if (slot->lacks_receive)
			return hand_out_receive(rsp, task, MRC_TASK_RESERVE, slot);
		if (rsp->held_count && *mrc_rsp_held(rsp, rx->expected))
			return !rsp->yielding && !awaits_response_room(rsp, slot) &&
			       hand_out_held(rsp, task, MRC_TASK_PLACE, rx->expected);
		if (slot->has_imm)
			return hand_out_receive(rsp, task, MRC_TASK_DELIVER, slot);
		rsp->open_op = slot->ends_message ? MRC_WRITE : slot->op;
		mrc_rx_advance(rx, slot->ends_message);
	}
	return false;
}

static void stash_release(struct mrc_rsp *rsp, struct mrc_rsp_slot *slot)
{
	rsp->stash[slot->stash].value = rsp->stash_free;
	rsp->stash_free = slot->stash;
	rsp->stash_used--;
	slot->has_imm = false;
}

void mrc_rsp_done(struct mrc_rsp *rsp, enum mrc_task_result result)
{
	struct mrc_rx *rx = &rsp->rx;

	if (rx->status != MRC_STATUS_OK)
		return;

	if (result == MRC_TASK_DONE) {
		if (rsp->task == MRC_TASK_RESERVE)
			mrc_rsp_slot(rsp, rsp->task_seq)->lacks_receive = false;
		else if (rsp->task == MRC_TASK_DELIVER)
			stash_release(rsp, mrc_rsp_slot(rsp, rsp->task_seq));
		else
			rsp->responses_out +=
				mrc_needs_response(mrc_rsp_slot(rsp, rsp->task_seq)->op);
	} else if (result == MRC_TASK_ACCESS_DENIED) {
		fail_in_turn(rsp, rsp->task_seq, MRC_STATUS_REMOTE_ACCESS);
	} else if (result == MRC_TASK_UNSUPPORTED) {
		fail_in_turn(rsp, rsp->task_seq, MRC_STATUS_INVALID_REQUEST);
	} else if (result == MRC_TASK_UNEXPECTED) {
		mrc_rx_fail(rx, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION, true);
	} else if (result == MRC_TASK_NO_RECEIVE && rsp->task == MRC_TASK_RESERVE) {
		mrc_notify(rsp->rx.config.conn.observer, MRC_EVENT_RX_NO_RECEIVE, rx->expected, 0,
			   0);
		mrc_rx_stall(rx, MRC_RNR_TAG | rsp->rnr_timer);
	} else {
		/* MRC has no RNR, so on an MRC QP the want of a receive ends up here too. */
		fail_in_turn(rsp, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION);
	}
}

void **mrc_rsp_waiting_buffer(struct mrc_rsp *rsp)
{
	return rsp->held_count && *mrc_rsp_held(rsp, rsp->rx.expected) ?
		       mrc_rsp_held(rsp, rsp->rx.expected) :
		       NULL;
}

void mrc_rsp_set_yielding(struct mrc_rsp *rsp, bool yielding)
{
	rsp->yielding = yielding;
}

void mrc_rsp_set_response_room(struct mrc_rsp *rsp, u16 responses)
{
	rsp->response_room = responses;
}

void mrc_rsp_response_done(struct mrc_rsp *rsp)
{
	rsp->responses_out--;
}

bool mrc_rsp_lacks_response_room(const struct mrc_rsp *rsp)
{
	return rsp->rx.status == MRC_STATUS_OK && mrc_rx_head_is_ready(&rsp->rx) &&
	       awaits_response_room(rsp, mrc_rsp_slot(rsp, rsp->rx.expected));
}
