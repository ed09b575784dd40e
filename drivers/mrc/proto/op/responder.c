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

static bool is_well_formed(const struct mrc_packet *pkt, u32 pmtu)
{
	u32 payload = pkt->write.payload_length, total = pkt->write.message_length;
	bool first = mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST);

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_RETH) || total > MRC_MAX_MESSAGE)
		return false;
	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_LAST))
		return payload == pmtu && total > (first ? pmtu : 2 * pmtu);
	if (first)
		return total <= pmtu && payload == total;
	return total > pmtu && payload == ((total - 1) & (pmtu - 1)) + 1;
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
	return rsp->held && pkt->write.message_length <= MRC_ASCENDING_BYTES &&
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
	bool stash_full =
		mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT) && rsp->stash_used >= rsp->max_wimm;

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

static u16 stash_put(struct mrc_rsp *rsp, const struct mrc_write *write)
{
	u16 place = rsp->stash_free;

	rsp->stash_free = rsp->stash[place].value;
	rsp->stash_used++;
	rsp->stash[place] = (struct mrc_immediate){ write->imm, write->message_length };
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
	bool has_imm = mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT);
	bool ordered = rsp->rx.config.conn.ordered;
	struct mrc_rsp_slot slot = {
		.has_imm = has_imm,
		.solicited = pkt->solicited,
		.ends_message = mrc_opcode_has(pkt->opcode, MRC_PKT_LAST),
		.lacks_receive = ordered && mrc_opcode_has(pkt->opcode, MRC_PKT_RECEIVE),
	};

	if (has_imm)
		slot.stash = stash_put(rsp, &pkt->write);
	*slot_at(rsp, seq) = slot;
	/* On an RC QP even a packet in its turn may have to wait, for a receive. */
	if (ordered || must_hold(rsp, pkt, seq)) {
		*held_at(rsp, seq) = buffer;
		rsp->held_count++;
	} else {
		rsp->to_place = buffer;
	}
	mrc_rx_accept(&rsp->rx, pkt, pkt->write.payload_length);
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

	if (!is_well_formed(pkt, rsp->rx.config.conn.pmtu)) {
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
	*task = (struct mrc_task){ .kind = kind, .buffer = *buffer };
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

static bool hand_out_immediate(struct mrc_rsp *rsp, struct mrc_task *task, enum mrc_task_kind kind,
			       const struct mrc_rsp_slot *slot)
{
	*task = (struct mrc_task){
		.kind = kind,
		.imm = rsp->stash[slot->stash].value,
		.length = rsp->stash[slot->stash].length,
		.solicited = slot->solicited,
	};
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

		if (unlikely(rsp->denied) && rx->expected == rsp->denied_seq) {
			mrc_rx_fail(rx, rx->expected, MRC_STATUS_REMOTE_ACCESS, false);
			return discard_next(rsp, task);
		}
		if (slot->lacks_receive)
			return hand_out_immediate(rsp, task, MRC_TASK_RESERVE, slot);
		if (rsp->held_count && *held_at(rsp, rx->expected))
			return hand_out_held(rsp, task, MRC_TASK_PLACE, rx->expected);
		if (slot->has_imm)
			return hand_out_immediate(rsp, task, MRC_TASK_DELIVER, slot);
		mrc_rx_advance(rx, slot->ends_message);
	}
	return false;
}

/* The messages before an early packet are let finish, so that the error falls on the right one. */
static void deny_access(struct mrc_rsp *rsp, u32 seq)
{
	if (seq == rsp->rx.expected) {
		mrc_rx_fail(&rsp->rx, seq, MRC_STATUS_REMOTE_ACCESS, false);
	} else if (!rsp->denied || mrc_seq_before(seq, rsp->denied_seq)) {
		rsp->denied = true;
		rsp->denied_seq = seq;
	}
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
	} else if (result == MRC_TASK_ACCESS_DENIED) {
		deny_access(rsp, rsp->task_seq);
	} else if (result == MRC_TASK_UNSUPPORTED) {
		mrc_rx_fail(rx, rsp->task_seq, MRC_STATUS_INVALID_REQUEST, false);
	} else if (result == MRC_TASK_NO_RECEIVE && rsp->task == MRC_TASK_RESERVE) {
		mrc_notify(rsp->rx.config.conn.observer, MRC_EVENT_RX_NO_RECEIVE, rx->expected, 0,
			   0);
		mrc_rx_stall(rx, MRC_RNR_TAG | rsp->rnr_timer);
	} else {
		/* MRC has no RNR, so on an MRC QP the want of a receive ends up here too. */
		mrc_rx_fail(rx, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION,
			    result == MRC_TASK_UNEXPECTED);
	}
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
