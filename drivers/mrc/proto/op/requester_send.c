// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starts each message in its turn, and cuts it into segments for the channel. */
#include "requester_internal.h"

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
	if (unlikely(message->invalidates) && last)
		return first ? MRC_OP_SEND_ONLY_INV : MRC_OP_SEND_LAST_INV;
	return opcodes[message->op][first + 2 * last] + (last && message->has_imm);
}

/* The bytes that all its segments carry. */
static u32 message_payload(const struct mrc_posted *message)
{
	if (likely(!mrc_needs_response(message->op)))
		return message->length;
	return message->op == MRC_READ ? 0 : MRC_OPERANDS_LEN;
}

/*
 * The peer reads its memory anew for each resend of a response, and needs the key for that.
 * Behind more READs than can be in flight a fence costs little, so the search may stop there.
 */
static bool may_be_being_read(struct mrc_req *req, u32 rkey)
{
	u32 number = req->last_read, end = req->posted, seen = 0;

	while (number - req->completed < end - req->completed) {
		const struct mrc_posted *read = mrc_req_message(req, number);

		if (read->op != MRC_READ)
			break;
		if (read->rkey == rkey || ++seen > 2 * MRC_MAX_RD_ATOMIC)
			return true;
		end = number;
		number = read->previous_read;
	}
	return false;
}

void mrc_req_post(struct mrc_req *req, const struct mrc_message *message)
{
	bool takes_receive = message->has_imm || message->op == MRC_SEND;
	bool fenced =
		message->fenced || (message->invalidates && may_be_being_read(req, message->imm));
	struct mrc_posted *posted = mrc_req_message(req, req->posted);

	*posted = (struct mrc_posted){
		.remote_addr = message->remote_addr,
		.rkey = message->rkey,
		.length = message->length,
		.imm = message->imm,
		.rqmsn = takes_receive ? ++req->rqmsn : 0,
		.op = message->op,
		.has_imm = message->has_imm,
		.invalidates = message->invalidates,
		.solicited = takes_receive && message->solicited,
		.signaled = message->signaled,
		.fenced = fenced,
	};
	if (message->op == MRC_READ) {
		posted->previous_read = req->last_read;
		req->last_read = req->posted;
	}
	req->posted++;
}

static __always_inline bool may_start(const struct mrc_req *req, const struct mrc_posted *message)
{
	if (message->fenced && (req->acked != req->started || req->rd_atomic_inflight))
		return false;
	if (mrc_needs_response(message->op))
		return req->rd_atomic_inflight < req->max_rd_atomic;
	return !mrc_is_write_imm(message) || req->wimm_inflight < req->max_wimm;
}

/* The size of the next message's first segment, or 0 if there is none that may start. */
static __always_inline u32 next_message_size(const struct mrc_req *req)
{
	const struct mrc_posted *message = &req->ring[req->started & (req->max_messages - 1)];
	u32 pmtu = req->tx.config.conn.pmtu, payload;

	if (req->started == req->posted || !may_start(req, message))
		return 0;
	payload = message_payload(message);
	return mrc_nominal_size(segment_opcode(message, true, payload <= pmtu), min(payload, pmtu));
}

static void start_message(struct mrc_req *req, u64 now, u32 first_size)
{
	struct mrc_posted *message = mrc_req_message(req, req->started);
	struct mrc_run run = { .cookie = req->started++,
			       .count = 1,
			       .size = first_size,
			       .last_size = first_size,
			       .prompt = message->signaled,
			       .may_stall = mrc_is_write_imm(message),
			       .first_may_stall = message->op == MRC_SEND };
	u32 pmtu = req->tx.config.conn.pmtu, payload = message_payload(message);

	if (payload > pmtu) {
		run.count += (payload - 1) / pmtu;
		run.last_size = mrc_nominal_size(segment_opcode(message, false, true),
						 (payload - 1) % pmtu + 1);
	}
	message->first = mrc_tx_queue(&req->tx, &run);
	message->last = message->first + run.count - 1;
	req->wimm_inflight += mrc_is_write_imm(message);
	if (mrc_needs_response(message->op) && !req->rd_atomic_inflight++)
		req->unanswered = run.cookie;
	mrc_tx_await_ack(&req->tx, now, message->last, run.cookie);
}

/* The PSN says which part of its message a segment is, so a resend needs no other record. */
static void describe_segment(struct mrc_req *req, struct mrc_segment *segment)
{
	const struct mrc_posted *message = mrc_req_message(req, segment->cookie);
	struct mrc_packet *pkt = &segment->pkt;
	u32 pmtu = req->tx.config.conn.pmtu;
	u32 offset = ((pkt->psn - message->first) & MRC_PSN_MASK) * pmtu;
	u32 left = message_payload(message) - offset, payload = min(left, pmtu);
	bool last = payload == left;

	pkt->opcode = segment_opcode(message, !offset, last);
	pkt->solicited = last && message->solicited;
	pkt->path.udp_length = mrc_nominal_size(pkt->opcode, payload) - MRC_NOMINAL_HEADER;
	pkt->data = (struct mrc_data){
		.va = message->remote_addr + offset,
		.rkey = message->rkey,
		.message_length = message->length,
		.offset = offset,
		.imm = last && (message->has_imm || message->invalidates) ? message->imm : 0,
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
