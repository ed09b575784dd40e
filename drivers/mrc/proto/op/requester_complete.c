// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns ACKs, NAKs, RNR NACKs and responses into completions. */
#include "requester_internal.h"

/* A wait for a receive that has no limit must not keep both ends busy. */
#define MAX_RNR_BACKOFF (4 * NSEC_PER_MSEC)
#define MAX_RNR_DOUBLINGS 20

/* While a response is missing the timers run on, and give up on a peer that has gone silent. */
static void idle_if_done(struct mrc_req *req)
{
	if (req->acked == req->posted && !req->rd_atomic_inflight)
		mrc_tx_idle(&req->tx);
}

/* Earlier READs and atomics are let finish, or the error would fall on them. */
static void fail_if_source_lost(struct mrc_req *req)
{
	u32 unfinished = req->rd_atomic_inflight ? mrc_req_message(req, req->unanswered)->first :
						   req->tx.flight.next;

	if (mrc_tx_withholds(&req->tx, unfinished))
		mrc_tx_check_withdrawn(&req->tx);
}

static void ack_messages(struct mrc_req *req, u64 now)
{
	fail_if_source_lost(req);
	for (; req->acked != req->started; req->acked++) {
		const struct mrc_posted *message = mrc_req_message(req, req->acked);

		if (!mrc_tx_is_acked(&req->tx, message->last)) {
			mrc_tx_await_ack(&req->tx, now, message->last, req->acked);
			return;
		}
		req->wimm_inflight -= mrc_is_write_imm(message);
		req->rnr_retries = 0;
	}
	idle_if_done(req);
}

static void take_nak(struct mrc_req *req, const struct mrc_packet *pkt)
{
	u32 succeeded = (pkt->ack.msn - req->acked) & MRC_PSN_MASK;
	u8 syndrome = pkt->ack.syndrome;

	if (syndrome < MRC_SYNDROME_INVALID_REQUEST || syndrome > MRC_SYNDROME_REMOTE_OPERATION) {
		mrc_tx_abort(&req->tx, MRC_STATUS_BAD_RESPONSE);
		return;
	}
	/*
	 * A NAK may overtake earlier packets, so only its MSN says which messages
	 * succeeded. That is believed if they all end before the packet that it names.
	 */
	if (succeeded <= req->started - req->acked &&
	    mrc_seq_before(mrc_req_message(req, req->acked + succeeded - 1)->last,
			   mrc_tx_widen(&req->tx, pkt->psn)))
		req->acked += succeeded;
	mrc_tx_abort(&req->tx, syndrome - MRC_STATUS_TO_SYNDROME);
}

/* Codes 2 to 31 run 20, 30, 40, 60, 80 us and so on. 1 is 10 us, and 0 follows 31. */
static u64 rnr_timer_ns(u8 code)
{
	if (!code)
		code = MRC_RNR_TIMER_MASK + 1;
	return ((code & 1) && code > 1 ? 15ULL : 10ULL) * NSEC_PER_USEC << code / 2;
}

/* The peer has no receive for the oldest message that it has not acknowledged. */
static void take_rnr(struct mrc_req *req, u64 now, u8 vendor_info)
{
	bool limited = req->tx.config.conn.ordered && req->rnr_retry < MRC_RNR_FOREVER;
	bool has_timer = (vendor_info & ~MRC_RNR_TIMER_MASK) == MRC_RNR_TAG;
	u64 pause = rnr_timer_ns(has_timer ? vendor_info & MRC_RNR_TIMER_MASK : req->rnr_timer);

	/* Earlier READs and atomics are let finish, or the error would fall on them. */
	if (limited && req->rnr_retries >= req->rnr_retry &&
	    !(req->rd_atomic_inflight && mrc_seq_before(req->unanswered, req->acked))) {
		mrc_tx_abort(&req->tx, MRC_STATUS_RNR_EXCEEDED);
		return;
	}
	if (!limited && pause < MAX_RNR_BACKOFF)
		pause = min_t(u64, pause << req->rnr_retries, MAX_RNR_BACKOFF);
	/* A NACK does not say which copy it answers, so those on their way must pass unheeded. */
	if (req->rnr_retries)
		pause = max(pause, mrc_tx_reply_time(&req->tx, now));
	req->rnr_retries += req->rnr_retries < MAX_RNR_DOUBLINGS;
	mrc_tx_pause(&req->tx, now, pause);
}

void mrc_req_receive(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	enum mrc_tx_news news = mrc_tx_receive(&req->tx, now, pkt);

	if (news == MRC_TX_ACK)
		ack_messages(req, now);
	else if (news == MRC_TX_NAK)
		take_nak(req, pkt);
	else if (news == MRC_TX_STALL)
		take_rnr(req, now, pkt->nack.vendor_info);
}

static enum mrc_status check_response(const struct mrc_posted *request, u8 opcode, u32 length)
{
	enum mrc_operation op = mrc_opcode_op(opcode);

	if (request->op != MRC_READ)
		return op == MRC_ATOMIC_RESPONSE ? MRC_STATUS_OK : MRC_STATUS_BAD_RESPONSE;
	if (op == MRC_ERROR_RESPONSE)
		return MRC_STATUS_REMOTE_ACCESS;
	return op == MRC_READ_RESPONSE && length == request->length ? MRC_STATUS_OK :
								      MRC_STATUS_BAD_RESPONSE;
}

bool mrc_req_take_response(struct mrc_req *req, u64 now, u8 opcode, u32 message_length,
			   u32 *message)
{
	const struct mrc_posted *request = mrc_req_message(req, req->unanswered);
	enum mrc_status status;

	if (!req->rd_atomic_inflight || !mrc_seq_before(request->last, req->tx.flight.next))
		mrc_tx_abort(&req->tx, MRC_STATUS_BAD_RESPONSE);
	if (req->tx.status != MRC_STATUS_OK)
		return false;

	/* The peer acts in order, so a response says all that the request's ACK would. */
	if (!mrc_tx_is_acked(&req->tx, request->last)) {
		mrc_tx_take_ack(&req->tx, now, request->last);
		ack_messages(req, now);
	}

	status = check_response(request, opcode, message_length);
	if (status != MRC_STATUS_OK)
		mrc_tx_abort(&req->tx, status);
	*message = req->unanswered;
	return status == MRC_STATUS_OK;
}

void mrc_req_answered(struct mrc_req *req)
{
	if (--req->rd_atomic_inflight) {
		do
			req->unanswered++;
		while (!mrc_needs_response(mrc_req_message(req, req->unanswered)->op));
	}
	idle_if_done(req);
	fail_if_source_lost(req);
}

static bool oldest_has_succeeded(const struct mrc_req *req)
{
	return !req->flushing && req->completed != req->acked &&
	       !(req->rd_atomic_inflight && req->completed == req->unanswered);
}

bool mrc_req_complete(struct mrc_req *req, enum mrc_status *status)
{
	if (oldest_has_succeeded(req)) {
		*status = MRC_STATUS_OK;
	} else if (req->tx.status != MRC_STATUS_OK && req->completed != req->posted) {
		*status = req->flushing ? MRC_STATUS_FLUSHED : req->tx.status;
		req->flushing = true;
	} else {
		return false;
	}
	req->completed++;
	return true;
}

void mrc_req_source_lost(struct mrc_req *req, u32 message)
{
	mrc_tx_withdraw(&req->tx, mrc_req_message(req, message)->first,
			mrc_req_message(req, message)->last);
	fail_if_source_lost(req);
}
