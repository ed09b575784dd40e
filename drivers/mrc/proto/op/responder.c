// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks a channel's segments as requests, and turns them into placements and completions. */
#include "responder_internal.h"

/* The entries of the ring of held buffers. Most MRC QPs never hold one; see must_hold(). */
static u32 held_entries(const struct mrc_rx_config *channel)
{
	bool holds = channel->conn.ordered || channel->conn.pmtu < MRC_ASCENDING_BYTES;

	return holds ? mrc_ring_size(channel->mpr) : 0;
}

size_t mrc_rsp_size(const struct mrc_rsp_config *config)
{
	/* The extra place in the stash is for an immediate whose turn has come. */
	return sizeof(struct mrc_rsp) + mrc_rx_size(config->channel.mpr) +
	       held_entries(&config->channel) * sizeof(void *) +
	       (config->max_wimm + 1) * sizeof(struct mrc_immediate) +
	       mrc_ring_size(config->channel.mpr) * sizeof(struct mrc_rsp_slot);
}

struct mrc_rsp *mrc_rsp_init(void *storage, const struct mrc_rsp_config *config)
{
	struct mrc_rsp *rsp = storage;
	void **held = (void **)((u8 *)(rsp + 1) + mrc_rx_size(config->channel.mpr));
	u32 place;

	rsp->max_wimm = config->max_wimm;
	rsp->held = held_entries(&config->channel) ? held : NULL;
	rsp->stash = (struct mrc_immediate *)(held + held_entries(&config->channel));
	rsp->slots = (struct mrc_rsp_slot *)(rsp->stash + config->max_wimm + 1);
	rsp->rnr_timer = MRC_DEFAULT_RNR_TIMER;
	for (place = 0; place <= config->max_wimm; place++)
		rsp->stash[place].value = place + 1;
	mrc_returns_init(&rsp->returns, &config->channel.conn);
	mrc_rx_init(&rsp->rx, rsp + 1, &config->channel, &rsp->returns);
	return rsp;
}

static struct mrc_rsp_slot *slot_at(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->slots[mrc_rx_index(&rsp->rx, seq)];
}

static void **held_at(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->held[mrc_rx_index(&rsp->rx, seq)];
}

static bool lengths_agree(const struct mrc_packet *pkt, u32 pmtu)
{
	u32 payload = pkt->data.payload_length, total = pkt->data.message_length;
	bool first = mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST);

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_LAST))
		return payload == pmtu && total > (first ? pmtu : 2 * pmtu);
	if (first)
		return total <= pmtu && payload == total;
	return total > pmtu && payload == ((total - 1) & (pmtu - 1)) + 1;
}

static bool offset_agrees(const struct mrc_packet *pkt, u32 pmtu)
{
	const struct mrc_data *data = &pkt->data;
	u64 end = (u64)data->offset + data->payload_length;

	if (!IS_ALIGNED(data->offset, pmtu) ||
	    mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST) != (data->offset == 0))
		return false;
	return mrc_opcode_has(pkt->opcode, MRC_PKT_LAST) ? end == data->message_length :
							   end < data->message_length;
}

static bool is_well_formed(const struct mrc_packet *pkt, const struct mrc_connection *conn)
{
	enum mrc_operation op = mrc_opcode_op(pkt->opcode);
	const struct mrc_data *data = &pkt->data;

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) || data->message_length > MRC_MAX_MESSAGE ||
	    mrc_is_response(op) != conn->responses)
		return false;
	if (op == MRC_WRITE)
		return lengths_agree(pkt, conn->pmtu);
	if (!conn->ordered)
		return false;
	if (op == MRC_READ)
		return !data->payload_length;
	if (mrc_is_atomic(op))
		return data->payload_length == MRC_OPERANDS_LEN &&
		       data->message_length == MRC_ATOMIC_LEN;
	return lengths_agree(pkt, conn->pmtu) && offset_agrees(pkt, conn->pmtu);
}

/* The immediate of a SEND stays in its buffer, which is kept until its turn in any case. */
static bool needs_stash(const struct mrc_packet *pkt)
{
	return mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT) &&
	       mrc_opcode_op(pkt->opcode) == MRC_WRITE;
}

static bool must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq)
{
	if (seq == rsp->rx.expected)
		return false;
	if (rsp->rx.config.conn.ordered)
		return true;
	/*
	 * An MRC QP places on arrival, with one exception. At the smallest PMTU a message
	 * of MRC_ASCENDING_BYTES has two packets, and the second waits for the first.
	 */
	return rsp->held && pkt->data.message_length <= MRC_ASCENDING_BYTES &&
	       mrc_opcode_has(pkt->opcode, MRC_PKT_LAST) &&
	       !mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST) && !mrc_rx_has(&rsp->rx, seq - 1);
}

bool mrc_rsp_must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	return must_hold(rsp, pkt, mrc_seq_widen(pkt->psn, rsp->rx.expected));
}

/* Whether a packet that has overtaken others can be taken. */
static bool admit_early(struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq, bool may_hold)
{
	bool hold = must_hold(rsp, pkt, seq);
	bool stash_full = needs_stash(pkt) && rsp->stash_used >= rsp->max_wimm;

	/* The ends of an MRC QP have agreed on max_wimm. Those of an RC QP have no way to. */
	if (!rsp->rx.config.conn.ordered && stash_full) {
		mrc_rx_fail(&rsp->rx, seq, MRC_STATUS_INVALID_REQUEST, false);
		return false;
	}
	/* After one wrong key, a peer must not get a window's worth of further guesses. */
	if (rsp->denied || (hold && (stash_full || !may_hold))) {
		mrc_rx_defer(&rsp->rx, MRC_EVENT_DROP_HOLD_BUDGET);
		return false;
	}
	mrc_rx_notify(&rsp->rx, MRC_EVENT_RX_OUT_OF_ORDER);
	if (hold)
		mrc_rx_notify(&rsp->rx, MRC_EVENT_RX_HELD);
	return true;
}

static u16 stash_put(struct mrc_rsp *rsp, const struct mrc_data *data)
{
	u16 place = rsp->stash_free;

	rsp->stash_free = rsp->stash[place].value;
	rsp->stash_used++;
	rsp->stash[place] = (struct mrc_immediate){ data->imm, data->message_length };
	return place;
}

static void stash_release(struct mrc_rsp *rsp, struct mrc_rsp_slot *slot)
{
	rsp->stash[slot->stash].value = rsp->stash_free;
	rsp->stash_free = slot->stash;
	rsp->stash_used--;
	slot->has_imm = false;
}

static void accept_request(struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq, void *buffer)
{
	bool has_imm = needs_stash(pkt);
	bool ordered = rsp->rx.config.conn.ordered;
	struct mrc_rsp_slot slot = {
		.op = mrc_opcode_op(pkt->opcode),
		.has_imm = has_imm,
		.solicited = pkt->solicited,
		.starts_message = mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST),
		.ends_message = mrc_opcode_has(pkt->opcode, MRC_PKT_LAST),
		.lacks_receive = ordered && mrc_opcode_has(pkt->opcode, MRC_PKT_RECEIVE),
	};

	if (has_imm)
		slot.stash = stash_put(rsp, &pkt->data);
	*slot_at(rsp, seq) = slot;
	/* On an RC QP even a packet in its turn may have to wait, for a receive. */
	if (ordered || must_hold(rsp, pkt, seq)) {
		*held_at(rsp, seq) = buffer;
		rsp->held_count++;
	} else {
		rsp->to_place = buffer;
	}
	mrc_rx_accept(&rsp->rx, pkt, pkt->data.payload_length);
}

bool mrc_rsp_receive(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt, void *buffer,
		     bool may_hold)
{
	bool early;
	u32 seq;

	if (!mrc_rx_receive(&rsp->rx, arrival, pkt))
		return false;
	seq = mrc_rx_latest(&rsp->rx);
	early = seq != rsp->rx.expected;

	if (!is_well_formed(pkt, &rsp->rx.config.conn)) {
		/* An RC QP must first execute all that precedes it, so it has to come again. */
		if (early && rsp->rx.config.conn.ordered)
			mrc_rx_defer(&rsp->rx, MRC_EVENT_DROP_REFUSED);
		else
			mrc_rx_fail(&rsp->rx, seq, MRC_STATUS_INVALID_REQUEST, false);
		return false;
	}
	if (early && !admit_early(rsp, pkt, seq, may_hold))
		return false;
	accept_request(rsp, pkt, seq, buffer);
	return true;
}

static bool hand_out(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind, u32 seq,
		     void **buffer)
{
	*task = (struct mrc_task){ .kind = kind, .op = slot_at(rsp, seq)->op, .buffer = *buffer };
	*buffer = NULL;
	rsp->task = kind;
	rsp->task_seq = seq;
	return true;
}

static bool hand_out_held(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind,
			  u32 seq)
{
	rsp->held_count--;
	return hand_out(rsp, task, kind, seq, held_at(rsp, seq));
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
	       mrc_rx_in_window(&rsp->rx, rsp->task_seq + 1) && *held_at(rsp, rsp->task_seq + 1) &&
	       mrc_rx_has(&rsp->rx, rsp->task_seq);
}

static bool discard_next(struct mrc_rsp *rsp, struct mrc_task *task)
{
	if (rsp->to_place)
		return hand_out(rsp, task, MRC_TASK_DISCARD, mrc_rx_latest(&rsp->rx),
				&rsp->to_place);
	if (!rsp->held_count)
		return false;
	while (!*held_at(rsp, rsp->rx.end - rsp->discard_depth - 1))
		rsp->discard_depth++;
	return hand_out_held(rsp, task, MRC_TASK_DISCARD, rsp->rx.end - rsp->discard_depth - 1);
}

/* The messages before a packet are let finish, so that the error falls on the right one. */
static void deny(struct mrc_rsp *rsp, u32 seq, enum mrc_status status)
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
		const struct mrc_rsp_slot *slot = slot_at(rsp, rx->expected);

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
		if (rsp->held_count && *held_at(rsp, rx->expected))
			return !awaits_response_room(rsp, slot) &&
			       hand_out_held(rsp, task, MRC_TASK_PLACE, rx->expected);
		if (slot->has_imm)
			return hand_out_receive(rsp, task, MRC_TASK_DELIVER, slot);
		rsp->open_op = slot->ends_message ? MRC_WRITE : slot->op;
		mrc_rx_advance(rx, slot->ends_message);
	}
	return false;
}

void mrc_rsp_done(struct mrc_rsp *rsp, enum mrc_task_result result)
{
	struct mrc_rx *rx = &rsp->rx;

	if (rx->status != MRC_STATUS_OK)
		return;

	if (result == MRC_TASK_DONE) {
		if (rsp->task == MRC_TASK_RESERVE)
			slot_at(rsp, rsp->task_seq)->lacks_receive = false;
		else if (rsp->task == MRC_TASK_DELIVER)
			stash_release(rsp, slot_at(rsp, rsp->task_seq));
		else
			rsp->responses_out += mrc_needs_response(slot_at(rsp, rsp->task_seq)->op);
	} else if (result == MRC_TASK_ACCESS_DENIED) {
		deny(rsp, rsp->task_seq, MRC_STATUS_REMOTE_ACCESS);
	} else if (result == MRC_TASK_UNSUPPORTED) {
		deny(rsp, rsp->task_seq, MRC_STATUS_INVALID_REQUEST);
	} else if (result == MRC_TASK_UNEXPECTED) {
		mrc_rx_fail(rx, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION, true);
	} else if (result == MRC_TASK_NO_RECEIVE && rsp->task == MRC_TASK_RESERVE) {
		mrc_notify(rsp->rx.config.conn.observer, MRC_EVENT_RX_NO_RECEIVE, rx->expected, 0,
			   0);
		mrc_rx_stall(rx, MRC_RNR_TAG | rsp->rnr_timer);
	} else {
		/* MRC has no RNR, so on an MRC QP the want of a receive ends up here too. */
		deny(rsp, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION);
	}
}

void **mrc_rsp_waiting_buffer(struct mrc_rsp *rsp)
{
	return rsp->held_count && *held_at(rsp, rsp->rx.expected) ? held_at(rsp, rsp->rx.expected) :
								    NULL;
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
	       awaits_response_room(rsp, slot_at(rsp, rsp->rx.expected));
}

void mrc_rsp_refuse(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt,
		    enum mrc_nack_reason reason)
{
	mrc_rx_refuse(&rsp->rx, arrival, pkt, reason);
}

bool mrc_rsp_reply(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	return mrc_rx_may_reply(&rsp->rx) && mrc_rx_reply(&rsp->rx, now, pkt);
}

bool mrc_rsp_must_reply(const struct mrc_rsp *rsp)
{
	return mrc_rx_backlog_is_full(&rsp->rx);
}

void mrc_rsp_set_rnr_timer(struct mrc_rsp *rsp, u8 code)
{
	rsp->rnr_timer = code & MRC_RNR_TIMER_MASK;
}

bool mrc_rsp_parting_ack(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	return rsp->rx.config.conn.ordered && mrc_rx_parting_ack(&rsp->rx, now, pkt);
}

void mrc_rsp_abort(struct mrc_rsp *rsp)
{
	mrc_rx_abort(&rsp->rx);
}

enum mrc_status mrc_rsp_status(const struct mrc_rsp *rsp)
{
	return rsp->rx.status;
}

void mrc_rsp_set_planes(struct mrc_rsp *rsp, u32 planes)
{
	mrc_returns_set_planes(&rsp->returns, planes);
}

void mrc_rsp_set_evs(struct mrc_rsp *rsp, const struct mrc_ev_set *set)
{
	mrc_returns_use_set(&rsp->returns, set);
}

void mrc_rsp_set_pressure(struct mrc_rsp *rsp, u8 pressure)
{
	mrc_rx_set_pressure(&rsp->rx, pressure);
}

u32 mrc_rsp_expected_psn(const struct mrc_rsp *rsp)
{
	return rsp->rx.expected & MRC_PSN_MASK;
}
