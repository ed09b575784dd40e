// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sorts arriving requests, and turns them into placements and completions. */
#include <linux/minmax.h>
#include <linux/time64.h>

#include "../path/entropy.h"
#include "rsp.h"
#include "../channel/storage.h"

/* A SACK costs the two ends nearly as much as a full packet does. */
#define DEFAULT_SACK_PACKETS 16
#define MIN_ACK_PACKET_SIZE 1024
/* However small the packets, two bitmaps show each, so that a lost SACK costs nothing. */
#define MAX_SACK_PACKETS (MRC_SACK_BITS / 2)

#define FAILURE_REPEAT_INTERVAL (50 * NSEC_PER_USEC)

static size_t lay_out(struct mrc_rsp *rsp, const struct mrc_rsp_config *config, void *base)
{
	struct mrc_storage storage = { base };
	u32 ring = mrc_ring_size(config->channel.mpr);

	mrc_storage_take(&storage, 1, sizeof(*rsp));
	rsp->received = mrc_storage_take_bitmap(&storage, ring);
	rsp->unreported = mrc_storage_take_bitmap(&storage, ring);
	rsp->slots = mrc_storage_take(&storage, ring, sizeof(*rsp->slots));
	/* The extra place is for an immediate whose turn has come. */
	rsp->stash = mrc_storage_take(&storage, config->max_wimm + 1, sizeof(*rsp->stash));
	if (config->channel.conn.ordered || config->channel.conn.pmtu < MRC_ASCENDING_BYTES)
		rsp->held = mrc_storage_take(&storage, ring, sizeof(*rsp->held));
	return storage.used;
}

size_t mrc_rsp_size(const struct mrc_rsp_config *config)
{
	struct mrc_rsp scratch;

	return lay_out(&scratch, config, NULL);
}

struct mrc_rsp *mrc_rsp_init(void *storage, const struct mrc_rsp_config *config)
{
	u32 packet = max_t(u32, config->channel.conn.pmtu, MIN_ACK_PACKET_SIZE);
	struct mrc_rsp *rsp = storage;
	u32 place;

	lay_out(rsp, config, storage);
	rsp->config = *config;
	if (!config->sack_threshold)
		rsp->config.sack_threshold = DEFAULT_SACK_PACKETS * packet - 1;
	rsp->random = ~config->channel.conn.seed;
	rsp->expected = config->channel.first_psn;
	rsp->end = config->channel.first_psn;
	rsp->sweep = config->channel.first_psn;
	rsp->planes = MRC_ALL_PLANES;
	rsp->rnr_timer = MRC_DEFAULT_RNR_TIMER;
	for (place = 0; place <= config->max_wimm; place++)
		rsp->stash[place].value = place + 1;
	return rsp;
}

static struct mrc_rsp_slot *slot_at(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->slots[seq & rsp->received.mask];
}

static void **held_at(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->held[seq & rsp->received.mask];
}

static void notify_trigger(const struct mrc_rsp *rsp, enum mrc_event_id id)
{
	const struct mrc_trigger *trigger = &rsp->trigger;

	mrc_notify(rsp->config.channel.conn.observer, id, trigger->seq, trigger->path.entropy,
		   trigger->path.plane);
}

static void set_trigger(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt)
{
	rsp->trigger = (struct mrc_trigger){
		.arrival = arrival,
		.path = pkt->path,
		.timestamp = pkt->timestamp,
		/* Exactly half the space away counts as ahead. */
		.seq = mrc_seq_widen(pkt->psn, rsp->expected + 1),
		.retransmit = pkt->retransmit,
	};
}

static bool in_window(const struct mrc_rsp *rsp, u32 seq)
{
	return seq - rsp->expected < mrc_rsp_window(rsp);
}

static bool is_wanted(const struct mrc_rsp *rsp, u32 seq)
{
	return in_window(rsp, seq) && !mrc_bitmap_test(&rsp->received, seq);
}

static void nack(struct mrc_rsp *rsp, u32 seq, enum mrc_nack_reason reason)
{
	rsp->nack_seq = seq;
	rsp->nack_reason = reason;
	rsp->nack_info = 0;
}

static void fail(struct mrc_rsp *rsp, u32 seq, enum mrc_status status)
{
	rsp->status = status;
	rsp->failed_seq = seq;
	rsp->failure_time = rsp->trigger.arrival;
	rsp->failure_due = true;
	rsp->starved = false;
}

/* Without this, a requester that missed the NAK and retries for ever would never stop. */
static void repeat_failure(struct mrc_rsp *rsp)
{
	notify_trigger(rsp, MRC_EVENT_DROP_AFTER_FAILURE);
	if (rsp->status == MRC_STATUS_FLUSHED ||
	    rsp->trigger.arrival < rsp->failure_time + FAILURE_REPEAT_INTERVAL)
		return;
	rsp->failure_time = rsp->trigger.arrival;
	rsp->failure_due = true;
	mrc_rsp_change_return(rsp);
}

static void take_trimmed(struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	bool last_hop = pkt->path.traffic_class == MRC_CLASS_TRIMMED_LASTHOP;

	notify_trigger(rsp, last_hop ? MRC_EVENT_DROP_TRIMMED_LASTHOP : MRC_EVENT_DROP_TRIMMED);
	if (pkt->opcode == MRC_OP_PROBE || !is_wanted(rsp, rsp->trigger.seq))
		return;
	if (!rsp->config.no_trim_nack)
		nack(rsp, rsp->trigger.seq, last_hop ? MRC_NACK_TRIMMED_LASTHOP : MRC_NACK_TRIMMED);
	else
		rsp->sack_due = true;
}

/*
 * The requester is waiting for an ACK, or for the reason why there is none. Only
 * this makes a starved responder look for a receive again: a requester that has
 * given up or gone away must not have its message land long afterwards.
 */
static void repeat_outcome(struct mrc_rsp *rsp)
{
	rsp->ack_due = true;
	rsp->starved = false;
}

static void take_probe(struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	rsp->trigger.is_probe = true;
	rsp->trigger.probe_id = pkt->probe.id;
	rsp->sack_due = true;
	if (pkt->ack_request)
		repeat_outcome(rsp);
	if (pkt->retransmit)
		mrc_rsp_change_return(rsp);
}

static void take_duplicate(struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	notify_trigger(rsp, MRC_EVENT_DROP_DUPLICATE);
	rsp->trigger.accepted = true;
	rsp->sack_due = true;
	rsp->ack_due = true;
	/* This ACK cannot cover a packet that is still behind a hole, so another has to follow. */
	if (in_window(rsp, rsp->trigger.seq))
		slot_at(rsp, rsp->trigger.seq)->ack_request |= pkt->ack_request;
	if (rsp->trigger.seq == rsp->expected)
		repeat_outcome(rsp);
	if (pkt->retransmit)
		mrc_rsp_change_return(rsp);
}

static bool is_well_formed(const struct mrc_packet *pkt, u32 pmtu)
{
	u32 payload = pkt->write.payload_length, total = pkt->write.message_length;

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) || total > MRC_MAX_MESSAGE)
		return false;

	switch (pkt->opcode) {
	case MRC_OP_WRITE_FIRST:
		return payload == pmtu && total > pmtu;
	case MRC_OP_WRITE_MIDDLE:
		return payload == pmtu && total > 2 * pmtu;
	case MRC_OP_WRITE_LAST:
	case MRC_OP_WRITE_LAST_IMM:
		return total > pmtu && payload == ((total - 1) & (pmtu - 1)) + 1;
	default:
		return total <= pmtu && payload == total;
	}
}

/*
 * An MRC QP places on arrival, with one exception. At the smallest PMTU a message
 * of MRC_ASCENDING_BYTES has two packets, and the second waits for the first.
 */
static bool must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq)
{
	if (seq == rsp->expected)
		return false;
	if (rsp->config.channel.conn.ordered)
		return true;
	return rsp->held && pkt->write.message_length <= MRC_ASCENDING_BYTES &&
	       (pkt->opcode == MRC_OP_WRITE_LAST || pkt->opcode == MRC_OP_WRITE_LAST_IMM) &&
	       !mrc_bitmap_test(&rsp->received, seq - 1);
}

bool mrc_rsp_must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	return must_hold(rsp, pkt, mrc_seq_widen(pkt->psn, rsp->expected));
}

/* Whether a packet that has overtaken others can be taken. */
static bool admit_early(struct mrc_rsp *rsp, const struct mrc_packet *pkt, bool may_hold)
{
	bool hold = must_hold(rsp, pkt, rsp->trigger.seq);
	bool stash_full = mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT) &&
			  rsp->stash_used >= rsp->config.max_wimm;

	if (!rsp->config.channel.conn.ordered && stash_full) {
		fail(rsp, rsp->trigger.seq, MRC_STATUS_INVALID_REQUEST);
		return false;
	}
	/* After one wrong key, a peer must not get a window's worth of further guesses. */
	if (rsp->denied || (hold && (stash_full || !may_hold))) {
		notify_trigger(rsp, MRC_EVENT_DROP_HOLD_BUDGET);
		nack(rsp, rsp->trigger.seq, MRC_NACK_NO_PKT_BUFFER);
		return false;
	}
	notify_trigger(rsp, MRC_EVENT_RX_OUT_OF_ORDER);
	if (hold)
		notify_trigger(rsp, MRC_EVENT_RX_HELD);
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

static void count_towards_sack(struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	rsp->rcvd_bytes += pkt->path.udp_length + MRC_NOMINAL_HEADER;
	rsp->unsacked_bytes += max_t(u32, pkt->write.payload_length, MIN_ACK_PACKET_SIZE);
	rsp->unsacked_packets++;
	if (rsp->unsacked_bytes > rsp->config.sack_threshold ||
	    rsp->unsacked_packets >= MAX_SACK_PACKETS || pkt->ack_request || pkt->retransmit ||
	    pkt->path.congested)
		rsp->sack_due = true;
}

static void accept(struct mrc_rsp *rsp, const struct mrc_packet *pkt, void *buffer)
{
	bool has_imm = mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT);
	u32 seq = rsp->trigger.seq;

	*slot_at(rsp, seq) = (struct mrc_rsp_slot){
		.stash = has_imm ? stash_put(rsp, &pkt->write) : 0,
		.has_imm = has_imm,
		.solicited = pkt->solicited,
		.ends_message = pkt->opcode >= MRC_OP_WRITE_LAST,
		.ack_request = pkt->ack_request,
		.lacks_receive = has_imm && rsp->config.channel.conn.ordered,
	};
	if (rsp->config.channel.conn.ordered || must_hold(rsp, pkt, seq)) {
		*held_at(rsp, seq) = buffer;
		rsp->held_count++;
	} else {
		rsp->to_place = buffer;
	}

	mrc_bitmap_set(&rsp->received, seq);
	mrc_bitmap_set(&rsp->unreported, seq);
	rsp->waiting++;
	if (!mrc_seq_before(seq, rsp->end))
		rsp->end = seq + 1;
	rsp->trigger.accepted = true;
	count_towards_sack(rsp, pkt);
}

static bool take_new(struct mrc_rsp *rsp, const struct mrc_packet *pkt, void *buffer, bool may_hold)
{
	bool early = rsp->trigger.seq != rsp->expected;

	if (!is_well_formed(pkt, rsp->config.channel.conn.pmtu)) {
		/* An RC QP must first execute all that precedes it, so it has to come again. */
		if (early && rsp->config.channel.conn.ordered) {
			notify_trigger(rsp, MRC_EVENT_DROP_REFUSED);
			nack(rsp, rsp->trigger.seq, MRC_NACK_NO_PKT_BUFFER);
		} else {
			fail(rsp, rsp->trigger.seq, MRC_STATUS_INVALID_REQUEST);
		}
		return false;
	}
	if (early && !admit_early(rsp, pkt, may_hold))
		return false;
	accept(rsp, pkt, buffer);
	return true;
}

bool mrc_rsp_receive(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt, void *buffer,
		     bool may_hold)
{
	u32 seq;

	set_trigger(rsp, arrival, pkt);
	seq = rsp->trigger.seq;

	if (rsp->status != MRC_STATUS_OK)
		repeat_failure(rsp);
	else if (mrc_packet_is_trimmed(pkt))
		take_trimmed(rsp, pkt);
	else if (pkt->opcode == MRC_OP_PROBE)
		take_probe(rsp, pkt);
	else if (is_wanted(rsp, seq))
		return take_new(rsp, pkt, buffer, may_hold);
	else if (mrc_seq_before(seq, rsp->expected + mrc_rsp_window(rsp)))
		take_duplicate(rsp, pkt);
	else
		notify_trigger(rsp, MRC_EVENT_DROP_OUTSIDE_WINDOW);
	return false;
}

void mrc_rsp_refuse(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt,
		    enum mrc_nack_reason reason)
{
	set_trigger(rsp, arrival, pkt);
	notify_trigger(rsp, MRC_EVENT_DROP_REFUSED);
	if (rsp->status != MRC_STATUS_OK || !mrc_opcode_has(pkt->opcode, MRC_PKT_DATA))
		return;

	if (reason == MRC_NACK_UNEXP_EVENT) {
		rsp->unexpected = true;
		fail(rsp, rsp->trigger.seq, MRC_STATUS_REMOTE_OPERATION);
	} else {
		nack(rsp, rsp->trigger.seq, reason);
	}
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
	rsp->task_seq = rsp->expected;
	return true;
}

/* On an MRC QP, whether the packet after the one that has just been placed was waiting for it. */
static bool successor_is_held(const struct mrc_rsp *rsp)
{
	return rsp->held_count && !rsp->config.channel.conn.ordered &&
	       rsp->task == MRC_TASK_PLACE && in_window(rsp, rsp->task_seq + 1) &&
	       *held_at(rsp, rsp->task_seq + 1) && mrc_bitmap_test(&rsp->received, rsp->task_seq);
}

static bool discard_next(struct mrc_rsp *rsp, struct mrc_task *task)
{
	if (rsp->to_place)
		return hand_out(rsp, task, MRC_TASK_DISCARD, rsp->trigger.seq, &rsp->to_place);
	if (!rsp->held_count)
		return false;
	while (!*held_at(rsp, --rsp->end))
		;
	return hand_out_held(rsp, task, MRC_TASK_DISCARD, rsp->end);
}

static void advance(struct mrc_rsp *rsp, const struct mrc_rsp_slot *slot)
{
	rsp->msn += slot->ends_message;
	rsp->sack_due |= slot->ack_request;
	rsp->ack_due |= slot->ack_request;
	mrc_bitmap_clear(&rsp->received, rsp->expected);
	mrc_bitmap_clear(&rsp->unreported, rsp->expected);
	rsp->waiting--;
	rsp->expected++;
}

bool mrc_rsp_task(struct mrc_rsp *rsp, struct mrc_task *task)
{
	if (rsp->status != MRC_STATUS_OK)
		return discard_next(rsp, task);
	if (rsp->to_place)
		return hand_out(rsp, task, MRC_TASK_PLACE, rsp->trigger.seq, &rsp->to_place);
	if (unlikely(successor_is_held(rsp)))
		return hand_out_held(rsp, task, MRC_TASK_PLACE, rsp->task_seq + 1);

	while (!rsp->starved && mrc_bitmap_test(&rsp->received, rsp->expected)) {
		const struct mrc_rsp_slot *slot = slot_at(rsp, rsp->expected);

		if (unlikely(rsp->denied) && rsp->expected == rsp->failed_seq) {
			fail(rsp, rsp->expected, MRC_STATUS_REMOTE_ACCESS);
			return discard_next(rsp, task);
		}
		if (slot->lacks_receive)
			return hand_out_immediate(rsp, task, MRC_TASK_RESERVE, slot);
		if (rsp->held_count && *held_at(rsp, rsp->expected))
			return hand_out_held(rsp, task, MRC_TASK_PLACE, rsp->expected);
		if (slot->has_imm)
			return hand_out_immediate(rsp, task, MRC_TASK_DELIVER, slot);
		advance(rsp, slot);
	}
	return false;
}

/*
 * The SACK shows that the packet has arrived, and yet stops its cumulative ack
 * short of it. That tells a requester this NACK from one for a passing shortage.
 */
static void starve(struct mrc_rsp *rsp)
{
	mrc_notify(rsp->config.channel.conn.observer, MRC_EVENT_RX_NO_RECEIVE, rsp->expected, 0, 0);
	rsp->starved = true;
	rsp->sack_due = true;
	mrc_bitmap_set(&rsp->unreported, rsp->expected);
	nack(rsp, rsp->expected, MRC_NACK_NO_RESOURCE);
	rsp->nack_info = MRC_RNR_TAG | rsp->rnr_timer;
}

/* The messages before an early packet are let finish, so that the error falls on the right one. */
static void deny_access(struct mrc_rsp *rsp, u32 seq)
{
	if (seq == rsp->expected) {
		fail(rsp, seq, MRC_STATUS_REMOTE_ACCESS);
	} else if (!rsp->denied || mrc_seq_before(seq, rsp->failed_seq)) {
		rsp->denied = true;
		rsp->failed_seq = seq;
	}
}

void mrc_rsp_done(struct mrc_rsp *rsp, enum mrc_task_result result)
{
	if (rsp->status != MRC_STATUS_OK)
		return;

	if (result == MRC_TASK_DONE) {
		if (rsp->task == MRC_TASK_RESERVE)
			slot_at(rsp, rsp->task_seq)->lacks_receive = false;
		else if (rsp->task == MRC_TASK_DELIVER)
			stash_release(rsp, slot_at(rsp, rsp->task_seq));
	} else if (result == MRC_TASK_ACCESS_DENIED) {
		deny_access(rsp, rsp->task_seq);
	} else if (result == MRC_TASK_UNSUPPORTED) {
		fail(rsp, rsp->task_seq, MRC_STATUS_INVALID_REQUEST);
	} else if (result == MRC_TASK_NO_RECEIVE && rsp->task == MRC_TASK_RESERVE) {
		starve(rsp);
	} else {
		rsp->unexpected = result == MRC_TASK_UNEXPECTED;
		fail(rsp, rsp->task_seq, MRC_STATUS_REMOTE_OPERATION);
	}
}

void mrc_rsp_set_rnr_timer(struct mrc_rsp *rsp, u8 code)
{
	rsp->rnr_timer = code & MRC_RNR_TIMER_MASK;
}

void mrc_rsp_abort(struct mrc_rsp *rsp)
{
	if (rsp->status == MRC_STATUS_OK)
		rsp->status = MRC_STATUS_FLUSHED;
	rsp->starved = false;
}

enum mrc_status mrc_rsp_status(const struct mrc_rsp *rsp)
{
	return rsp->status;
}

u32 mrc_rsp_expected_psn(const struct mrc_rsp *rsp)
{
	return rsp->expected & MRC_PSN_MASK;
}
