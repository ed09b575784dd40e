// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cuts messages into segments for a channel, and turns its ACKs and NAKs into completions. */
#include "requester_internal.h"

/* A wait for a receive that has no limit must not keep both ends busy. */
#define MAX_RNR_BACKOFF (4 * NSEC_PER_MSEC)
#define MAX_RNR_DOUBLINGS 20

static struct mrc_posted *message_at(struct mrc_req *req, u32 number)
{
	return &req->ring[number & (req->max_messages - 1)];
}

/* By operation, and then for a segment in the middle, the first, the last and the only one. */
static const u8 opcodes[][4] = {
	[MRC_WRITE] = { MRC_OP_WRITE_MIDDLE, MRC_OP_WRITE_FIRST, MRC_OP_WRITE_LAST,
			MRC_OP_WRITE_ONLY },
	[MRC_SEND] = { MRC_OP_SEND_MIDDLE, MRC_OP_SEND_FIRST, MRC_OP_SEND_LAST, MRC_OP_SEND_ONLY },
	[MRC_READ] = { [3] = MRC_OP_READ_REQUEST },
	[MRC_CMP_SWAP] = { [3] = MRC_OP_CMP_SWAP },
	[MRC_FETCH_ADD] = { [3] = MRC_OP_FETCH_ADD },
	[MRC_READ_RESPONSE] = { MRC_OP_READ_RESPONSE_MIDDLE, MRC_OP_READ_RESPONSE_FIRST,
				MRC_OP_READ_RESPONSE_LAST, MRC_OP_READ_RESPONSE_ONLY },
	[MRC_ATOMIC_RESPONSE] = { [3] = MRC_OP_ATOMIC_RESPONSE },
};

/* The opcode with an immediate follows the one without. */
static u8 segment_opcode(const struct mrc_posted *message, bool first, bool last)
{
	return opcodes[message->op][first + 2 * last] + (last && message->has_imm);
}

static u32 nominal_size(u8 opcode, u32 payload)
{
	return MRC_NOMINAL_HEADER + MRC_UDP_LEN + MRC_BTH_LEN + mrc_opcodes[opcode].headers +
	       ALIGN(payload, 4) + MRC_ICRC_LEN;
}

/* The bytes that all its segments carry. */
static u32 message_payload(const struct mrc_posted *message)
{
	if (likely(!mrc_needs_response(message->op)))
		return message->length;
	return message->op == MRC_READ ? 0 : MRC_OPERANDS_LEN;
}

static bool is_write_imm(const struct mrc_posted *message)
{
	return message->has_imm && message->op == MRC_WRITE;
}

size_t mrc_req_size(const struct mrc_req_config *config)
{
	return sizeof(struct mrc_req) + config->max_messages * sizeof(struct mrc_posted) +
	       mrc_flight_size(config->channel.mpr) + mrc_ev_size(config->ev_count);
}

struct mrc_req *mrc_req_init(void *storage, const struct mrc_req_config *config)
{
	const struct mrc_tx_config *channel = &config->channel;
	struct mrc_req *req = storage;
	u8 *rest = (u8 *)&req->ring[config->max_messages];

	req->max_messages = config->max_messages;
	req->max_wimm = config->max_wimm;
	req->max_rd_atomic = max_t(u8, config->max_rd_atomic, 1);
	req->rnr_retry = config->rnr_retry;
	req->rnr_timer = config->rnr_timer;
	mrc_cc_init(&req->cc, channel->conn.observer,
		    nominal_size(MRC_OP_WRITE_ONLY_IMM, channel->conn.pmtu),
		    channel->mpr * MRC_MPR_UNIT, channel->peer_trim_nack);
	mrc_ev_init(&req->pool, rest + mrc_flight_size(channel->mpr), &channel->conn,
		    config->ev_count);
	mrc_health_init(&req->health, &req->pool);
	mrc_tx_init(&req->tx, rest, channel, &req->pool, &req->health, &req->cc);
	return req;
}

void mrc_req_post(struct mrc_req *req, const struct mrc_message *message)
{
	bool takes_receive = message->has_imm || message->op == MRC_SEND;

	*message_at(req, req->posted++) = (struct mrc_posted){
		.remote_addr = message->remote_addr,
		.rkey = message->rkey,
		.length = message->length,
		.imm = message->imm,
		.rqmsn = takes_receive ? ++req->rqmsn : 0,
		.op = message->op,
		.has_imm = message->has_imm,
		.solicited = takes_receive && message->solicited,
		.signaled = message->signaled,
		.fenced = message->fenced,
	};
}

static __always_inline bool may_start(const struct mrc_req *req, const struct mrc_posted *message)
{
	if (message->fenced && (req->acked != req->started || req->rd_atomic_inflight))
		return false;
	if (mrc_needs_response(message->op))
		return req->rd_atomic_inflight < req->max_rd_atomic;
	return !is_write_imm(message) || req->wimm_inflight < req->max_wimm;
}

/* The size of the next message's first segment, or 0 if there is none that may start. */
static __always_inline u32 next_message_size(const struct mrc_req *req)
{
	const struct mrc_posted *message = &req->ring[req->started & (req->max_messages - 1)];
	u32 pmtu = req->tx.config.conn.pmtu, payload;

	if (req->started == req->posted || !may_start(req, message))
		return 0;
	payload = message_payload(message);
	return nominal_size(segment_opcode(message, true, payload <= pmtu), min(payload, pmtu));
}

static void start_message(struct mrc_req *req, u64 now, u32 first_size)
{
	struct mrc_posted *message = message_at(req, req->started);
	struct mrc_run run = { .cookie = req->started++,
			       .count = 1,
			       .size = first_size,
			       .last_size = first_size,
			       .prompt = message->signaled,
			       .may_stall = is_write_imm(message),
			       .first_may_stall = message->op == MRC_SEND };
	u32 pmtu = req->tx.config.conn.pmtu, payload = message_payload(message);

	if (payload > pmtu) {
		run.count += (payload - 1) / pmtu;
		run.last_size = nominal_size(segment_opcode(message, false, true),
					     (payload - 1) % pmtu + 1);
	}
	message->first = mrc_tx_queue(&req->tx, &run);
	message->last = message->first + run.count - 1;
	req->wimm_inflight += is_write_imm(message);
	if (mrc_needs_response(message->op) && !req->rd_atomic_inflight++)
		req->unanswered = run.cookie;
	mrc_tx_await_ack(&req->tx, now, message->last, run.cookie);
}

/* The PSN says which part of its message a segment is, so a resend needs no other record. */
static void describe_segment(struct mrc_req *req, struct mrc_segment *segment)
{
	const struct mrc_posted *message = message_at(req, segment->cookie);
	struct mrc_packet *pkt = &segment->pkt;
	u32 pmtu = req->tx.config.conn.pmtu;
	u32 offset = ((pkt->psn - message->first) & MRC_PSN_MASK) * pmtu;
	u32 left = message_payload(message) - offset, payload = min(left, pmtu);
	bool last = payload == left;

	pkt->opcode = segment_opcode(message, !offset, last);
	pkt->solicited = last && message->solicited;
	pkt->path.udp_length = nominal_size(pkt->opcode, payload) - MRC_NOMINAL_HEADER;
	pkt->data = (struct mrc_data){
		.va = message->remote_addr + offset,
		.rkey = message->rkey,
		.message_length = message->length,
		.offset = offset,
		.imm = last && message->has_imm ? message->imm : 0,
		.payload_length = payload,
		.msn = segment->cookie + 1,
		.rqmsn = message->rqmsn,
	};
}

unsigned int mrc_req_burst(struct mrc_req *req, u64 now, struct mrc_segment *burst,
			   unsigned int budget)
{
	u32 next_size = next_message_size(req);
	unsigned int count = 0, i;

	do {
		if (next_size && !mrc_tx_has_run(&req->tx)) {
			start_message(req, now, next_size);
			next_size = next_message_size(req);
		}
		count += mrc_tx_burst(&req->tx, now, next_size, burst + count, budget - count);
	} while (count < budget && next_size && !mrc_tx_has_run(&req->tx));

	for (i = 0; i < count; i++)
		if (burst[i].pkt.opcode != MRC_OP_PROBE)
			describe_segment(req, &burst[i]);
	return count;
}

bool mrc_req_blocked(const struct mrc_req *req)
{
	if (!mrc_tx_is_busy(&req->tx))
		return false;
	return req->posted - req->completed == req->max_messages ||
	       mrc_tx_blocked(&req->tx, next_message_size(req), req->started != req->posted);
}

/* While a response is missing the timers run on, and give up on a peer that has gone silent. */
static void idle_if_done(struct mrc_req *req)
{
	if (req->acked == req->posted && !req->rd_atomic_inflight)
		mrc_tx_idle(&req->tx);
}

static void ack_messages(struct mrc_req *req, u64 now)
{
	for (; req->acked != req->started; req->acked++) {
		const struct mrc_posted *message = message_at(req, req->acked);

		if (!mrc_tx_is_acked(&req->tx, message->last)) {
			mrc_tx_await_ack(&req->tx, now, message->last, req->acked);
			return;
		}
		req->wimm_inflight -= is_write_imm(message);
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
	    mrc_seq_before(message_at(req, req->acked + succeeded - 1)->last,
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
	const struct mrc_posted *request = message_at(req, req->unanswered);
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
	mrc_tx_keep_alive(&req->tx, now);

	status = check_response(request, opcode, message_length);
	if (status != MRC_STATUS_OK)
		mrc_tx_abort(&req->tx, status);
	*message = req->unanswered;
	return status == MRC_STATUS_OK;
}

void mrc_req_answered(struct mrc_req *req)
{
	if (!--req->rd_atomic_inflight) {
		idle_if_done(req);
		return;
	}
	do
		req->unanswered++;
	while (!mrc_needs_response(message_at(req, req->unanswered)->op));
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
	mrc_tx_withdraw(&req->tx, message_at(req, message)->first, message_at(req, message)->last);
}

u64 mrc_req_deadline(const struct mrc_req *req)
{
	return mrc_tx_deadline(&req->tx);
}

void mrc_req_expire(struct mrc_req *req, u64 now)
{
	mrc_tx_expire(&req->tx, now);
}

void mrc_req_await_neighbour(struct mrc_req *req)
{
	mrc_tx_await_neighbour(&req->tx);
}

void mrc_req_abort(struct mrc_req *req, enum mrc_status status)
{
	mrc_tx_abort(&req->tx, status);
}

enum mrc_status mrc_req_status(const struct mrc_req *req)
{
	return req->tx.status;
}

void mrc_req_set_planes(struct mrc_req *req, u64 now, u32 planes)
{
	mrc_health_set_local(&req->health, now, planes);
}

void mrc_req_set_peer_planes(struct mrc_req *req, u64 now, u32 planes)
{
	mrc_health_set_peer(&req->health, now, planes);
}

void mrc_req_set_evs(struct mrc_req *req, const struct mrc_ev_set *set)
{
	mrc_ev_use_set(&req->pool, set);
}

void mrc_req_set_cc(struct mrc_req *req, const struct mrc_cc_profile *profile)
{
	mrc_cc_set_profile(&req->cc, profile);
}

u32 mrc_req_next_psn(const struct mrc_req *req)
{
	return req->tx.flight.next & MRC_PSN_MASK;
}

void mrc_req_query(const struct mrc_req *req, struct mrc_req_info *info)
{
	*info = (struct mrc_req_info){
		.smoothed_rtt = req->tx.rtt.smoothed,
		.base_rtt = mrc_cc_base_rtt(&req->cc),
		.cwnd = mrc_cc_window(&req->cc),
		.inflight = mrc_tx_inflight(&req->tx),
		.active_evs = mrc_ev_active(&req->pool),
		.bad_evs = req->pool.bad,
		.planes = mrc_ev_data_planes(&req->pool),
		.mpr = req->tx.mpr,
	};
}

bool mrc_req_ev_from(const struct mrc_req *req, u32 id, struct mrc_req_ev *info)
{
	for (; id < MRC_EV_IDS; id = mrc_ev_id(mrc_ev_plane(id) + 1, 0)) {
		const struct mrc_ev *ev = mrc_ev_find(&req->pool, id);

		if (!ev)
			continue;
		*info = (struct mrc_req_ev){ .entropy = mrc_ev_entropy(&req->pool, id),
					     .id = id,
					     .index = mrc_ev_index(id),
					     .plane = mrc_ev_plane(id),
					     .state = ev->state,
					     .active = ev->position != MRC_NO_EV };
		return true;
	}
	return false;
}
