// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Records which packets have arrived, and decides which are lost.
 *
 * This is RACK (RFC 8985): a packet is lost when the peer still lacked it on
 * receiving a packet or probe that left more than the reordering window later.
 * Unlike TCP's it has no reordering timer, since either host may just have
 * stalled. When replies stop, a tail-loss probe draws the SACK that decides.
 */
#include <linux/limits.h>

#include "tx_internal.h"

/* A reply that so many packets have overtaken is taken for another connection's. */
#define REPLY_REACH 0x10000
/* One SACK looks at no more packets than this that it cannot decide about. */
#define MAX_UNDECIDED 64
/* From the sending of a lost packet to the SACK of its resend, rounded up. */
#define RTTS_TO_MEND 3

static void notify_slot(const struct mrc_tx *tx, enum mrc_event_id id, u32 seq)
{
	u16 ev = mrc_flight_slot(&tx->flight, seq)->ev;

	mrc_notify(tx->config.conn.observer, id, seq, mrc_ev_entropy(tx->pool, ev),
		   mrc_ev_plane(ev));
}

/*
 * Whether the packet was taken for lost, and it is the first copy that has arrived.
 * The second cannot have been there and back in much less than the base RTT. A little
 * less proves nothing: an ACK is shorter than a SACK, and may overtake it.
 */
static __always_inline bool was_only_late(const struct mrc_tx *tx, u64 now, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);

	return mrc_flight_is_lost(&tx->flight, seq) ||
	       (slot->sends > 1 && !slot->echoed &&
		now < slot->sent + mrc_cc_base_rtt(tx->cc) * 7 / 8);
}

static void undo_loss(struct mrc_tx *tx, u64 now, u32 seq)
{
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);

	if (!slot->waited)
		return;
	notify_slot(tx, MRC_EVENT_LOSS_SPURIOUS, seq);
	/* A reply this soon may be to the resend after all, and the wait would feed on itself. */
	if (slot->overtaken && now >= slot->sent + mrc_cc_base_rtt(tx->cc))
		mrc_rtt_stalled(tx->rtt, now - min(now, slot->sent) + BIT_ULL(slot->waited - 1));
	mrc_cc_undo_loss(tx->cc, slot->size);
	slot->waited = 0;
}

/* Like TCP's D-SACK, this shows a needless resend even if the second copy arrived first. */
void mrc_tx_first_copy_arrived(struct mrc_tx *tx, u64 now, u32 seq)
{
	if (mrc_flight_remembers(&tx->flight, seq))
		undo_loss(tx, now, seq);
}

static __always_inline void leave_plane(struct mrc_tx *tx, struct mrc_slot *slot)
{
	if (likely(slot->counted))
		mrc_shares_left(tx->pool->shares, mrc_ev_plane(slot->ev));
	slot->counted = false;
}

/* The packets in flight may never land, and must not keep other channels off their planes. */
void mrc_tx_leave_planes(struct mrc_tx *tx)
{
	u16 index;

	for (index = tx->flight.oldest; index != MRC_NO_SLOT; index = tx->flight.slots[index].newer)
		leave_plane(tx, &tx->flight.slots[index]);
}

static __always_inline void land_on_plane(struct mrc_tx *tx, u64 now, struct mrc_slot *slot,
					  enum mrc_fate fate)
{
	/* The caller may have read the clock before another channel's reply ended a round. */
	now = max(now, tx->config.qpcc->last_reply);
	mrc_shares_landed(tx->pool->shares, now, mrc_ev_plane(slot->ev), slot->sent, fate,
			  mrc_ev_data_planes(tx->pool));
	leave_plane(tx, slot);
}

/*
 * The SACK that a packet asked for has not come, so the return path may be bad. But one SACK
 * can answer for a whole batch, so each reply counts against a plane at most once.
 */
static void doubt_way_back(struct mrc_tx *tx, u16 ev)
{
	if (tx->judged_planes & BIT(mrc_ev_plane(ev)))
		return;
	tx->judged_planes |= BIT(mrc_ev_plane(ev));
	mrc_health_missed_reply(tx->health, ev);
}

static __always_inline void take_arrival(struct mrc_tx *tx, u64 now, u32 seq)
{
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	bool late = was_only_late(tx, now, seq);

	if (unlikely(late)) {
		undo_loss(tx, now, seq);
	} else {
		mrc_health_delivered(tx->health, slot->ev, slot->sent);
		if (slot->ack_request && !slot->echoed)
			doubt_way_back(tx, slot->ev);
		if (slot->shown_missing && slot->sends == 1 && tx->newest_echo > slot->sent)
			mrc_rtt_overtaken(tx->rtt, tx->newest_echo - slot->sent);
	}
	if (!mrc_flight_is_lost(&tx->flight, seq)) {
		mrc_ev_tally(tx->pool, slot->ev)->sent++;
		land_on_plane(tx, now, slot, late ? MRC_NEEDLESS : MRC_ARRIVED);
	}
	mrc_flight_arrive(&tx->flight, seq);
}

/* Records the arrival of @base + i for each bit i of @bits, unless it is no news. */
void mrc_tx_deliver(struct mrc_tx *tx, u64 now, u32 base, u64 bits)
{
	struct mrc_flight *flight = &tx->flight;

	bits &= mrc_seq_span(base, flight->first, flight->next);
	if (!bits)
		return;
	for (bits &= ~mrc_bitmap_read(&flight->delivered, base); bits; bits &= bits - 1) {
		take_arrival(tx, now, base + __ffs64(bits));
		mrc_flight_mark(flight, base + __ffs64(bits));
	}
}

/* Records that all packets before @first have arrived. They must have been sent. */
void mrc_tx_advance(struct mrc_tx *tx, u64 now, u32 first)
{
	struct mrc_flight *flight = &tx->flight;

	if (!mrc_seq_before(flight->first, first))
		return;
	for (; flight->first != first; flight->first++)
		if (!mrc_flight_unmark(flight, flight->first))
			take_arrival(tx, now, flight->first);
	if (first - tx->remembered > REPLY_REACH)
		tx->remembered = first - REPLY_REACH;
	tx->has_refused = false;
	/* The cumulative ack has moved, so whatever the peer lacked, it has found. */
	tx->timers.pause_end = 0;
}

void mrc_tx_resend(struct mrc_tx *tx, u64 now, u32 seq, enum mrc_event_id cause)
{
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	bool inferred = cause == MRC_EVENT_RESEND_FAST || cause == MRC_EVENT_RESEND_EARLY_TIMEOUT;

	slot->waited = inferred ? fls64(now - min(now, slot->sent)) : 0;
	slot->overtaken =
		mrc_health_crossed_since(tx->health, slot->ev, slot->sent) &&
		!mrc_shares_is_worse(tx->pool->shares, mrc_ev_plane(slot->ev), tx->pool->usable);
	if (seq == tx->flight.first)
		tx->timers.failures += tx->timers.failures < U8_MAX;
	mrc_ev_tally(tx->pool, slot->ev)->sent++;
	mrc_ev_tally(tx->pool, slot->ev)->resent++;
	land_on_plane(tx, now, slot, MRC_LOST);
	mrc_flight_lose(&tx->flight, seq, cause);
}

/*
 * A hole that outlasts the peer's window stops the sender, which then sends a whole
 * congestion window at once. The queue of that burst makes the next hole last longer.
 */
static bool calls_for_cut(const struct mrc_tx *tx)
{
	bool stopped = tx->flight.next - tx->flight.first >= (u32)tx->mpr * MRC_MPR_UNIT;

	return stopped && mrc_cc_window(tx->cc) > tx->cc->limit / RTTS_TO_MEND;
}

/* Whether all that the program has posted, or the peer can take, is waiting behind a hole. */
static bool is_held_up(const struct mrc_tx *tx)
{
	const struct mrc_flight *flight = &tx->flight;

	return (!tx->run.count || flight->next - flight->first >= (u32)tx->mpr * MRC_MPR_UNIT) &&
	       (u64)flight->delivered_count * mrc_cc_mtu(tx->cc) > mrc_cc_window(tx->cc) / 2;
}

static struct mrc_loss describe_loss(struct mrc_tx *tx, const struct mrc_slot *slot)
{
	mrc_tx_charge_window(tx);
	return (struct mrc_loss){
		.size = slot->size,
		.inflight = tx->config.qpcc->used,
		.stopped = calls_for_cut(tx),
	};
}

void mrc_tx_take_trim(struct mrc_tx *tx, u64 now, u32 seq, bool last_hop)
{
	const struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	struct mrc_loss loss;

	mrc_ev_tally(tx->pool, slot->ev)->trimmed++;
	mrc_tx_resend(tx, now, seq, MRC_EVENT_RESEND_TRIMMED);
	/* All paths share the last hop, so a trim there says nothing against this one. */
	if (!last_hop)
		mrc_ev_congested(tx->pool, slot->ev, MRC_EVENT_EV_SKIP_TRIM);
	loss = describe_loss(tx, slot);
	loss.trimmed = true;
	loss.last_hop = last_hop;
	mrc_cc_lost(mrc_tx_cc(tx), now, &loss);
}

/* Resends a packet that vanished, and holds that against its path and the window. */
void mrc_tx_lose(struct mrc_tx *tx, u64 now, u32 seq, enum mrc_event_id cause)
{
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	enum mrc_event_id why = cause == MRC_EVENT_RESEND_TIMEOUT ? MRC_EVENT_EV_BAD_TIMEOUT :
								    MRC_EVENT_EV_BAD_LOSS;
	struct mrc_loss loss;

	/* While the peer answers others, it is only this QP's far end that is missing. */
	if (cause == MRC_EVENT_RESEND_TIMEOUT && tx->timers.silent &&
	    tx->config.qpcc->last_reply > slot->sent + mrc_rtt_pto(tx->rtt)) {
		leave_plane(tx, slot);
		mrc_flight_lose(&tx->flight, seq, cause);
		mrc_health_lost(tx->health, now, slot->ev, slot->sent, why);
		return;
	}
	mrc_tx_resend(tx, now, seq, cause);
	mrc_rtt_loss(tx->rtt);
	if (seq == tx->flight.first && is_held_up(tx))
		mrc_shares_spare_slow(tx->pool->shares, mrc_ev_data_planes(tx->pool));
	if (!mrc_health_lost(tx->health, now, slot->ev, slot->sent, why))
		return;
	loss = describe_loss(tx, slot);
	mrc_cc_lost(mrc_tx_cc(tx), now, &loss);
}

void mrc_tx_unsent(struct mrc_tx *tx, u64 now, u32 psn)
{
	u32 seq = mrc_tx_widen(tx, psn);
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	struct mrc_loss loss;

	if (!mrc_tx_is_busy(tx))
		return;
	mrc_tx_note_refusal(tx, now);
	/* The timers will send another probe or duplicate. */
	if (psn == MRC_NO_PSN) {
		tx->timers.unanswered -= !!tx->timers.unanswered;
		return;
	}
	if (!mrc_flight_is_flying(&tx->flight, seq) || slot->sent != now)
		return;
	tx->timers.must_ask = true;
	slot->sends--;
	slot->echoed = true;
	tx->sent_bytes -= slot->size;
	land_on_plane(tx, now, slot, MRC_LOST);
	mrc_flight_lose(&tx->flight, seq, slot->cause);
	loss = describe_loss(tx, slot);
	loss.unsent = true;
	if (!mrc_shares_is_worse(tx->pool->shares, mrc_ev_plane(slot->ev), tx->pool->usable))
		mrc_cc_lost(mrc_tx_cc(tx), now, &loss);
	mrc_qpcc_hold(tx->config.qpcc, now);
	mrc_tx_share_room(tx);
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
	/* If the SACK counts no more arrivals than are known, all the others are missing. */
	if (seq == report->first ||
	    (report->counts && report->received == flight->first + flight->delivered_count))
		return true;
	if (mrc_seq_before(seq, report->base))
		return mrc_flight_slot(flight, seq)->shown_missing;
	return seq - report->base < MRC_SACK_BITS;
}

/*
 * A packet is lost if one sent this much later arrives without it. A stalled CPU soon holds
 * the whole congestion window. If the other packets flow on instead, as far as the
 * peer's first window goes, then the late ones are on a slow path and are not worth waiting for.
 */
static u64 loss_delay(const struct mrc_tx *tx)
{
	u64 window = mrc_rtt_reorder_window(tx->rtt);

	if (tx->flight.next - tx->flight.first >= (u32)tx->config.mpr * MRC_MPR_UNIT / 2)
		return window;
	return max(window, tx->rtt->stall);
}

void mrc_tx_find_losses(struct mrc_tx *tx, u64 now, const struct mrc_report *report)
{
	struct mrc_flight *flight = &tx->flight;
	u64 delay = loss_delay(tx);
	unsigned int undecided = 0;
	u16 index = flight->oldest;

	note_holes(flight, report);
	while (index != MRC_NO_SLOT && undecided < MAX_UNDECIDED) {
		const struct mrc_slot *slot = &flight->slots[index];
		u32 seq = mrc_flight_seq(flight, index);

		/* The list is in the order of sending, so all that follow are too young as well. */
		if (slot->sent + delay >= report->trigger_sent)
			break;
		index = slot->newer;

		/* MRC allows one resend on a SACK's word alone; later ones wait for a timer. */
		if (!shows_missing(flight, report, seq))
			undecided++;
		else if (slot->sends == 1)
			mrc_tx_lose(tx, now, seq, MRC_EVENT_RESEND_FAST);
		else if (now >= slot->sent + mrc_rtt_pto(tx->rtt))
			mrc_tx_lose(tx, now, seq, MRC_EVENT_RESEND_EARLY_TIMEOUT);
		else
			undecided++;
	}
}
