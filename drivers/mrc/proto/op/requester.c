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

static u32 write_size(const struct mrc_req *req, u32 payload, bool has_imm)
{
	return req->empty_size + ALIGN(payload, 4) + (has_imm ? MRC_IMMDT_LEN : 0);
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
	req->rnr_retry = config->rnr_retry;
	req->rnr_timer = config->rnr_timer;
	req->empty_size = MRC_NOMINAL_HEADER + MRC_UDP_LEN + MRC_BTH_LEN +
			  mrc_opcodes[MRC_OP_WRITE_ONLY].headers + MRC_ICRC_LEN;
	mrc_cc_init(&req->cc, channel->conn.observer, write_size(req, channel->conn.pmtu, true),
		    channel->mpr * MRC_MPR_UNIT, channel->peer_trim_nack);
	mrc_ev_init(&req->pool, rest + mrc_flight_size(channel->mpr), &channel->conn,
		    config->ev_count);
	mrc_health_init(&req->health, &req->pool);
	mrc_tx_init(&req->tx, rest, channel, &req->pool, &req->health, &req->cc);
	return req;
}

void mrc_req_post(struct mrc_req *req, const struct mrc_message *message)
{
	*message_at(req, req->posted++) = (struct mrc_posted){
		.remote_addr = message->remote_addr,
		.rkey = message->rkey,
		.length = message->length,
		.imm = message->imm,
		.rqmsn = message->has_imm ? ++req->rqmsn : 0,
		.has_imm = message->has_imm,
		.solicited = message->has_imm && message->solicited,
		.signaled = message->signaled,
		.fenced = message->fenced,
	};
}

/* The size of the next message's first segment, or 0 if there is none that may start. */
static __always_inline u32 next_message_size(const struct mrc_req *req)
{
	const struct mrc_posted *message = &req->ring[req->started & (req->max_messages - 1)];
	u32 pmtu = req->tx.config.conn.pmtu;

	if (req->started == req->posted || (message->fenced && req->acked != req->started) ||
	    (message->has_imm && req->wimm_inflight >= req->max_wimm))
		return 0;
	return message->length > pmtu ? req->empty_size + pmtu :
					write_size(req, message->length, message->has_imm);
}

static void start_message(struct mrc_req *req, u64 now, u32 first_size)
{
	struct mrc_posted *message = message_at(req, req->started);
	struct mrc_run run = { .cookie = req->started++,
			       .count = 1,
			       .size = first_size,
			       .last_size = first_size,
			       .prompt = message->signaled,
			       .may_stall = message->has_imm };
	u32 pmtu = req->tx.config.conn.pmtu;

	if (message->length > pmtu) {
		run.count += (message->length - 1) / pmtu;
		run.last_size = write_size(req, (message->length - 1) % pmtu + 1, message->has_imm);
	}
	message->first = mrc_tx_queue(&req->tx, &run);
	message->last = message->first + run.count - 1;
	req->wimm_inflight += message->has_imm;
	mrc_tx_await_ack(&req->tx, now, message->last, run.cookie);
}

static u8 write_opcode(bool first, bool last, bool has_imm)
{
	if (!last)
		return first ? MRC_OP_WRITE_FIRST : MRC_OP_WRITE_MIDDLE;
	if (has_imm)
		return first ? MRC_OP_WRITE_ONLY_IMM : MRC_OP_WRITE_LAST_IMM;
	return first ? MRC_OP_WRITE_ONLY : MRC_OP_WRITE_LAST;
}

/* The PSN says which part of its message a segment is, so a resend needs no other record. */
static void describe_write(struct mrc_req *req, struct mrc_segment *segment)
{
	const struct mrc_posted *message = message_at(req, segment->cookie);
	struct mrc_packet *pkt = &segment->pkt;
	u32 pmtu = req->tx.config.conn.pmtu;
	u32 offset = ((pkt->psn - message->first) & MRC_PSN_MASK) * pmtu;
	u32 payload = min(message->length - offset, pmtu);
	bool last = offset + payload == message->length, has_imm = last && message->has_imm;

	segment->offset = offset;
	pkt->opcode = write_opcode(!offset, last, has_imm);
	pkt->solicited = last && message->solicited;
	pkt->path.udp_length = write_size(req, payload, has_imm) - MRC_NOMINAL_HEADER;
	pkt->write = (struct mrc_write){
		.va = message->remote_addr + offset,
		.rkey = message->rkey,
		.message_length = message->length,
		.imm = has_imm ? message->imm : 0,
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
			describe_write(req, &burst[i]);
	return count;
}

bool mrc_req_blocked(const struct mrc_req *req)
{
	if (!mrc_tx_is_busy(&req->tx))
		return false;
	return req->posted - req->acked == req->max_messages ||
	       mrc_tx_blocked(&req->tx, next_message_size(req), req->started != req->posted);
}

static void ack_messages(struct mrc_req *req, u64 now)
{
	for (; req->acked != req->started; req->acked++) {
		const struct mrc_posted *message = message_at(req, req->acked);

		if (!mrc_tx_is_acked(&req->tx, message->last)) {
			mrc_tx_await_ack(&req->tx, now, message->last, req->acked);
			return;
		}
		req->wimm_inflight -= message->has_imm;
		req->rnr_retries = 0;
	}
	if (req->acked == req->posted)
		mrc_tx_idle(&req->tx);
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

/* The oldest message is a WriteIMM, and the peer has no receive for it. */
static void take_rnr(struct mrc_req *req, u64 now, u8 vendor_info)
{
	bool limited = req->tx.config.conn.ordered && req->rnr_retry < MRC_RNR_FOREVER;
	bool has_timer = (vendor_info & ~MRC_RNR_TIMER_MASK) == MRC_RNR_TAG;
	u64 pause = rnr_timer_ns(has_timer ? vendor_info & MRC_RNR_TIMER_MASK : req->rnr_timer);

	if (limited && req->rnr_retries >= req->rnr_retry) {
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

bool mrc_req_complete(struct mrc_req *req, enum mrc_status *status)
{
	if (req->completed != req->acked) {
		*status = MRC_STATUS_OK;
	} else if (req->tx.status != MRC_STATUS_OK && req->completed != req->posted) {
		*status = req->flushing ? MRC_STATUS_FLUSHED : req->tx.status;
		req->flushing = true;
		req->acked++;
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
