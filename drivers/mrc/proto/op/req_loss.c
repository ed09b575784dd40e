// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Records which packets have arrived, and decides which are lost.
 *
 * The passing of time never does, short of the QP's timeout: either end may
 * just have stalled. A packet is lost when the responder still lacked it on
 * receiving a packet or probe that left a good margin later.
 */
#include "req.h"

/* Above this share, losses are taken for the overflow of a queue that does not mark. */
#define HEAVY_LOSS (MRC_LOSS_RATE_ONE / 10)
/* A reply that so many packets have overtaken is taken for another connection's. */
#define REPLY_REACH 0x10000
/* One SACK looks at no more packets than this that it cannot decide about. */
#define MAX_UNDECIDED 64

static bool was_inferred(const struct mrc_slot *slot)
{
	return slot->cause == MRC_EVENT_RESEND_FAST ||
	       slot->cause == MRC_EVENT_RESEND_EARLY_TIMEOUT;
}

static void notify_slot(const struct mrc_req *req, enum mrc_event_id id, u32 seq)
{
	u16 ev = mrc_flight_slot(&req->flight, seq)->ev;

	mrc_notify(req->config.channel.conn.observer, id, seq,
		   mrc_ev_entropy(&req->health.table, ev), mrc_ev_plane(ev));
}

/* Whether the packet was taken for lost, and it is the first copy that has arrived. */
static __always_inline bool was_only_late(const struct mrc_req *req, u64 now, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);

	return mrc_flight_is_lost(&req->flight, seq) ||
	       (slot->sends > 1 && !slot->echoed &&
		now < slot->sent + req->cc.nscc.params.base_rtt);
}

static void undo_loss(struct mrc_req *req, u64 now, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);

	if (!was_inferred(slot))
		return;
	notify_slot(req, MRC_EVENT_LOSS_SPURIOUS, seq);
	mrc_rtt_misjudged(&req->rtt, now);
	mrc_cc_found(&req->cc, slot->size);
}

static __always_inline void take_arrival(struct mrc_req *req, u64 now, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);

	if (unlikely(was_only_late(req, now, seq))) {
		undo_loss(req, now, seq);
	} else {
		mrc_health_delivered(&req->health, slot->ev, slot->sent);
		if (slot->ack_request && !slot->echoed)
			mrc_health_missed_reply(&req->health, slot->ev);
		if (slot->shown_missing && slot->sends == 1 && req->newest_echo > slot->sent)
			mrc_rtt_overtaken(&req->rtt, req->newest_echo - slot->sent);
	}
	mrc_flight_land(&req->flight, seq);
}

/* Records the arrival of @base + i for each bit i of @bits, unless it is no news. */
void mrc_req_deliver(struct mrc_req *req, u64 now, u32 base, u64 bits)
{
	struct mrc_flight *flight = &req->flight;

	bits &= mrc_seq_span(base, flight->first, flight->next);
	if (!bits)
		return;
	for (bits &= ~mrc_bitmap_read(&flight->delivered, base); bits; bits &= bits - 1) {
		take_arrival(req, now, base + __ffs64(bits));
		mrc_flight_mark(flight, base + __ffs64(bits));
	}
}

/* Records that all packets before @first have arrived. They must have been sent. */
void mrc_req_advance(struct mrc_req *req, u64 now, u32 first)
{
	struct mrc_flight *flight = &req->flight;

	if (!mrc_seq_before(flight->first, first))
		return;
	for (; flight->first != first; flight->first++)
		if (!mrc_flight_unmark(flight, flight->first))
			take_arrival(req, now, flight->first);
	if (first - req->remembered > REPLY_REACH)
		req->remembered = first - REPLY_REACH;
	req->has_refused = false;
	mrc_req_note_advance(req);
}

void mrc_req_resend(struct mrc_req *req, u32 seq, enum mrc_event_id cause)
{
	mrc_flight_slot(&req->flight, seq)->cause = cause;
	mrc_flight_lose(&req->flight, seq);
}

/* Resends a packet that vanished, and holds that against its path and the window. */
void mrc_req_lose(struct mrc_req *req, u64 now, u32 seq, enum mrc_event_id cause)
{
	const struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);
	enum mrc_event_id why = cause == MRC_EVENT_RESEND_TIMEOUT ? MRC_EVENT_EV_BAD_TIMEOUT :
								    MRC_EVENT_EV_BAD_LOSS;

	mrc_req_resend(req, seq, cause);
	if (mrc_health_lost(&req->health, now, slot->ev, slot->sent, why))
		mrc_cc_lost(&req->cc, now, slot->size, req->health.loss_rate > HEAVY_LOSS);
}

static void note_holes(struct mrc_flight *flight, const struct mrc_report *report)
{
	u64 holes;

	if (!report->bitmap)
		return;
	holes = ~report->bitmap & (BIT_ULL(fls64(report->bitmap) - 1) - 1) &
		mrc_seq_span(report->base, flight->first, flight->next);
	for (; holes; holes &= holes - 1)
		mrc_flight_slot(flight, report->base + __ffs64(holes))->shown_missing = true;
}

/* A SACK shows 64 packets, and one that it does not mention may well have arrived. */
static bool shows_missing(const struct mrc_flight *flight, const struct mrc_report *report, u32 seq)
{
	if (seq == report->first ||
	    (report->counts && report->received == flight->first + flight->delivered_count))
		return true;
	if (mrc_seq_before(seq, report->base))
		return mrc_flight_slot(flight, seq)->shown_missing;
	return seq - report->base < MRC_SACK_BITS;
}

void mrc_req_find_losses(struct mrc_req *req, u64 now, const struct mrc_report *report)
{
	struct mrc_flight *flight = &req->flight;
	u64 margin = mrc_rtt_margin(&req->rtt);
	unsigned int undecided = 0;
	u16 index = flight->oldest;

	note_holes(flight, report);
	while (index != MRC_NO_SLOT && undecided < MAX_UNDECIDED) {
		const struct mrc_slot *slot = &flight->slots[index];
		u32 seq = mrc_flight_seq(flight, index);

		if (slot->sent + margin >= report->trigger_sent)
			break;
		index = slot->newer;

		/* MRC allows one resend on a SACK's word alone; later ones wait for a timer. */
		if (!shows_missing(flight, report, seq))
			undecided++;
		else if (slot->sends == 1)
			mrc_req_lose(req, now, seq, MRC_EVENT_RESEND_FAST);
		else if (now >= slot->sent + mrc_rtt_patience(&req->rtt))
			mrc_req_lose(req, now, seq, MRC_EVENT_RESEND_EARLY_TIMEOUT);
		else
			undecided++;
	}
}
