// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Acts on ACKs, NAKs, SACKs and NACKs, none of whose fields can be trusted. A reply
 * counts only if the packets that it names have been sent, and can end the channel only
 * if it names one that has not been acknowledged.
 */
#include <linux/time64.h>

#include "tx_internal.h"

/* Longer RTTs are cut to this, so that products with them cannot overflow. */
#define MAX_RTT (8 * NSEC_PER_SEC)

static enum mrc_tx_news drop_reply(const struct mrc_tx *tx, const struct mrc_packet *pkt,
				   enum mrc_event_id why)
{
	mrc_notify_packet(tx->config.conn.observer, why, pkt);
	return MRC_TX_NOTHING;
}

void mrc_tx_check_withdrawn(struct mrc_tx *tx)
{
	if (mrc_seq_before(tx->acked, tx->withdrawn_first))
		return;
	tx->has_withdrawn = false;
	/* If it was a needless resend that could not be read, all may have arrived. */
	if (!mrc_tx_is_acked(tx, tx->withdrawn_last))
		mrc_tx_abort(tx, MRC_STATUS_LOCAL_ERROR);
}

void mrc_tx_withdraw(struct mrc_tx *tx, u32 first, u32 last)
{
	/* Only earlier packets are still sent, so each call names earlier ones. */
	tx->withdrawn_first = first;
	tx->withdrawn_last = last;
	tx->has_withdrawn = true;
}

void mrc_tx_take_ack(struct mrc_tx *tx, u64 now, u32 seq)
{
	u32 counted = tx->flight.delivered_bytes;

	tx->acked = seq + 1;
	tx->last_acked = *mrc_flight_slot(&tx->flight, seq);
	tx->last_acked.echoed |= !mrc_flight_remembers(&tx->flight, seq);
	mrc_tx_advance(tx, now, tx->acked);
	if (mrc_tx_is_acked(tx, tx->awaited)) {
		tx->has_awaited = false;
		tx->timers.ack_wait_start = 0;
	}
	tx->unnamed_bytes -= min(tx->unnamed_bytes, tx->flight.delivered_bytes - counted);
	mrc_tx_note_reply(tx, now, true);
	mrc_tx_share_room(tx);
}

static enum mrc_tx_news take_aeth(struct mrc_tx *tx, u64 now, const struct mrc_packet *pkt)
{
	u32 seq = mrc_tx_widen(tx, pkt->psn);

	if (!mrc_seq_before(seq, tx->flight.next))
		return drop_reply(tx, pkt, MRC_EVENT_DROP_INVALID_REPLY);
	if (mrc_tx_is_acked(tx, seq))
		return drop_reply(tx, pkt, MRC_EVENT_DROP_STALE_REPLY);
	if (pkt->ack.syndrome > MRC_SYNDROME_ACK)
		return MRC_TX_NAK;
	mrc_tx_take_ack(tx, now, seq);
	return MRC_TX_ACK;
}

/* Whether a reply answers the latest sending of the packet in @slot. */
static bool answers_latest(const struct mrc_tx *tx, const struct mrc_slot *slot,
			   const struct mrc_packet *pkt, u32 echo)
{
	return slot->sends && pkt->retransmit == (slot->sends > 1) &&
	       mrc_ev_echoes(tx->pool, slot->ev, echo);
}

static u64 round_trip(u64 now, u64 sent)
{
	return now > sent ? min_t(u64, now - sent, MAX_RTT) : 0;
}

static struct mrc_slot *echoed_slot(struct mrc_tx *tx, u32 seq)
{
	if (seq == tx->acked - 1)
		return &tx->last_acked;
	return mrc_flight_remembers(&tx->flight, seq) ? mrc_flight_slot(&tx->flight, seq) : NULL;
}

/* Returns when the packet that drew the SACK left, or 0 if that is not known. */
static u64 take_echo(struct mrc_tx *tx, u64 now, u32 seq, const struct mrc_packet *pkt,
		     struct mrc_feedback *feedback)
{
	struct mrc_slot *slot = echoed_slot(tx, seq);
	u64 rtt, held;

	if (!slot || slot->echoed || !answers_latest(tx, slot, pkt, pkt->sack.entropy))
		return 0;
	rtt = round_trip(now, slot->sent);
	/* After two resends that took the same EV, the SACK could answer either. */
	if (slot->sends > 2 && rtt < mrc_cc_base_rtt(tx->cc))
		return 0;
	slot->echoed = true;
	tx->judged_planes |= BIT(mrc_ev_plane(slot->ev));
	mrc_health_echoed(tx->health, now, slot->ev, pkt->sack.mark);
	if (feedback->marked)
		mrc_ev_tally(tx->pool, slot->ev)->marked++;

	/* We send no TSETH, so the field is the time for which the peer held the packet. */
	held = tx->config.peer_service_time ? (u64)pkt->sack.timestamp << MRC_TICK_SHIFT : 0;
	if (slot->sends <= 2 && rtt > held) {
		mrc_rtt_sample(tx->rtt, rtt);
		feedback->rtt = rtt - held;
		feedback->sent = slot->sent;
		feedback->size = slot->size;
		feedback->plane = mrc_ev_plane(slot->ev);
	}
	return slot->sent;
}

/* Returns when the probe left, or 0 if that is not known. */
static u64 take_probe_answer(struct mrc_tx *tx, u64 now, const struct mrc_sack *sack)
{
	u16 id = sack->ack_offset & ~MRC_PROBE_HEALTH;
	u64 sent = tx->timers.tlp_sent[id % MRC_TLP_HISTORY];

	if (sack->ack_offset & MRC_PROBE_HEALTH) {
		if (mrc_ev_echoes(tx->pool, id, sack->entropy))
			mrc_health_answered(tx->health, now, id, sack->mark);
		return 0;
	}
	if ((u16)(tx->timers.tlp_id - id - 1) % MRC_PROBE_HEALTH >= MRC_TLP_HISTORY)
		return 0;
	if (sent)
		mrc_health_set_good(tx->health, tx->timers.tlp_ev[id % MRC_TLP_HISTORY]);
	/* A probe is too short to stand for data, unless nothing else is known. */
	if (!tx->rtt->smoothed && sent && now > sent)
		mrc_rtt_sample(tx->rtt, round_trip(now, sent));
	return sent;
}

static void take_mpr(struct mrc_tx *tx, const struct mrc_packet *pkt, u32 first)
{
	if (unlikely(pkt->sack.grown_mpr != tx->growth.granted || tx->growth.asked) &&
	    tx->config.grows)
		mrc_tx_take_grant(tx, pkt->sack.grown_mpr, first);
	/* Only a SACK that moves the cumulative ack is sure to be newer than the last. */
	if (!mrc_seq_before(tx->sacked, first))
		return;
	tx->sacked = first;
	if (!tx->config.conn.dynamic_mpr)
		return;
	if (!pkt->sack.mpr)
		mrc_notify_packet(tx->config.conn.observer, MRC_EVENT_RX_ZERO_MPR, pkt);
	else
		tx->mpr = min(pkt->sack.mpr, tx->config.mpr);
}

/*
 * The byte count also covers packets that no bitmap has named yet, and those
 * have left the network too. Comparing totals, where one could subtract each
 * difference, keeps errors from adding up. Returns the bytes newly counted.
 */
static u32 take_byte_count(struct mrc_tx *tx, u32 units, const struct mrc_report *report)
{
	const struct mrc_flight *flight = &tx->flight;
	s32 packets = report->received - (flight->first + flight->delivered_count);
	s32 bytes = (units << MRC_RCVD_SHIFT) - flight->delivered_bytes;
	u32 counted = (units - tx->rcvd_units) << MRC_RCVD_SHIFT;

	tx->rcvd_units = units;
	tx->unnamed_bytes = 0;
	if (packets > 0 && bytes > 0)
		tx->unnamed_bytes = min_t(u32, bytes, packets * mrc_cc_mtu(tx->cc));
	return min_t(u32, counted, tx->rings.mpr * MRC_MPR_UNIT * mrc_cc_mtu(tx->cc));
}

/* Whether a SACK says that only packets have arrived which were sent. */
static bool sack_is_possible(const struct mrc_tx *tx, const struct mrc_sack *sack, u32 cack)
{
	u32 next = tx->flight.next, base = cack + sack->bitmap_offset;

	if (!mrc_seq_before(cack, next))
		return false;
	if (!sack->answers_probe && !mrc_seq_before(cack + (s16)sack->ack_offset, next))
		return false;
	return !sack->bitmap || mrc_seq_before(base + fls64(sack->bitmap) - 1, next);
}

/* Peers differ on whether duplicates count, so a count that is too high is only cut down. */
static u32 received_units(const struct mrc_tx *tx, const struct mrc_sack *sack)
{
	u32 sent = (tx->sent_bytes + (1U << MRC_RCVD_SHIFT) - 1) >> MRC_RCVD_SHIFT;
	u32 units = mrc_seq_widen(sack->rcvd_bytes, tx->rcvd_units);

	return mrc_seq_before(sent, units) ? sent : units;
}

static void take_sack(struct mrc_tx *tx, u64 now, const struct mrc_packet *pkt)
{
	const struct mrc_sack *sack = &pkt->sack;
	u32 cack = mrc_tx_widen(tx, sack->cack_psn), trigger = cack + (s16)sack->ack_offset;
	u32 first = tx->flight.first, counted = tx->flight.delivered_bytes;
	u32 units = received_units(tx, sack);
	struct mrc_report report = {
		.bitmap = sack->bitmap,
		.base = cack + sack->bitmap_offset,
		.first = cack + 1,
		.received = cack + 1 + min_t(u32, sack->ooo_count, tx->flight.next - cack - 1),
		.counts = !sack->foreign_cc,
	};
	struct mrc_feedback feedback = { .marked = sack->mark == MRC_MARK_SKIP_ONCE };

	if (!sack_is_possible(tx, sack, cack)) {
		drop_reply(tx, pkt, MRC_EVENT_DROP_INVALID_REPLY);
		return;
	}
	if (mrc_seq_before(report.first, tx->remembered)) {
		drop_reply(tx, pkt, MRC_EVENT_DROP_STALE_REPLY);
		return;
	}

	if (sack->answers_probe) {
		report.trigger_sent = take_probe_answer(tx, now, sack);
	} else {
		report.trigger_sent = take_echo(tx, now, trigger, pkt, &feedback);
		if (!pkt->retransmit)
			mrc_tx_first_copy_arrived(tx, now, trigger);
		mrc_tx_deliver(tx, now, trigger, 1);
	}
	mrc_tx_advance(tx, now, report.first);
	mrc_tx_deliver(tx, now, report.base, report.bitmap);
	take_mpr(tx, pkt, report.first);
	counted = tx->flight.delivered_bytes - counted;
	mrc_tx_note_reply(tx, now, counted || first != tx->flight.first);

	/* Without the peer's byte count, the packets that it has named stand in. */
	if (sack->foreign_cc)
		units = mrc_seq_widen(tx->flight.delivered_bytes >> MRC_RCVD_SHIFT, tx->rcvd_units);

	/* A SACK that a later one has overtaken still tells of arrivals and of its path. */
	if (mrc_seq_before(units, tx->rcvd_units) && !mrc_seq_before(first, report.first)) {
		tx->unnamed_bytes -= min(tx->unnamed_bytes, counted);
	} else {
		feedback.acked = take_byte_count(tx, units, &report);
		feedback.penalty = sack->cwnd_penalty;
		feedback.restore = sack->restore_cwnd;
		feedback.newest = true;
		mrc_tx_find_losses(tx, now, &report);
	}
	tx->newest_echo = max(tx->newest_echo, report.trigger_sent);
	mrc_tx_charge_window(tx);
	feedback.inflight = tx->config.qpcc->used;
	mrc_cc_sack(mrc_tx_cc(tx), now, &feedback);
	mrc_tx_share_room(tx);
}

/* The peer will have no more room until its cumulative ack moves. */
static void take_refusal(struct mrc_tx *tx, u64 now, u32 seq)
{
	mrc_tx_resend(tx, now, seq, MRC_EVENT_RESEND_NACK);
	if (!tx->has_refused || mrc_seq_before(seq, tx->refused))
		tx->refused = seq;
	tx->has_refused = true;
}

/*
 * NO_RESOURCE usually means that the packet was dropped in a passing shortage. A
 * peer that has stalled says it too, but keeps the packet.
 */
static bool is_stall(const struct mrc_tx *tx, u32 seq, u8 reason)
{
	return reason == MRC_NACK_NO_RESOURCE && seq == tx->flight.first &&
	       mrc_tx_peer_has_stalled(tx);
}

static enum mrc_tx_news take_stall(struct mrc_tx *tx, u64 now)
{
	if (!mrc_tx_lacks_ack(tx))
		return tx->timers.pause_end ? MRC_TX_NOTHING : MRC_TX_STALL;
	/*
	 * The ACK for earlier packets is missing, and they must neither wait nor be
	 * blamed. The probe that asks for it draws this NACK again.
	 */
	mrc_tx_note_reply(tx, now, false);
	return MRC_TX_NOTHING;
}

static bool nack_is_retried(u8 reason)
{
	return reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP ||
	       reason == MRC_NACK_NO_BITMAP || reason == MRC_NACK_NO_PKT_BUFFER ||
	       reason == MRC_NACK_NO_RESOURCE || reason == MRC_NACK_PSN_OOR_WINDOW;
}

static enum mrc_tx_news take_nack(struct mrc_tx *tx, u64 now, const struct mrc_packet *pkt)
{
	const struct mrc_flight *flight = &tx->flight;
	u32 seq = mrc_tx_widen(tx, pkt->nack.psn);
	u8 reason = pkt->nack.reason;

	if (!mrc_seq_before(seq, flight->next) ||
	    (!nack_is_retried(reason) && reason != MRC_NACK_UNEXP_EVENT))
		return drop_reply(tx, pkt, MRC_EVENT_DROP_INVALID_REPLY);
	if (mrc_tx_is_acked(tx, seq))
		return drop_reply(tx, pkt, MRC_EVENT_DROP_STALE_REPLY);
	if (reason == MRC_NACK_UNEXP_EVENT) {
		mrc_tx_abort(tx, MRC_STATUS_REMOTE_OPERATION);
		return MRC_TX_NOTHING;
	}
	if (is_stall(tx, seq, reason))
		return take_stall(tx, now);
	if (!mrc_flight_is_flying(flight, seq) ||
	    !answers_latest(tx, mrc_flight_slot(flight, seq), pkt, pkt->nack.entropy))
		return drop_reply(tx, pkt, MRC_EVENT_DROP_STALE_REPLY);

	if (reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP)
		mrc_tx_take_trim(tx, now, seq, reason == MRC_NACK_TRIMMED_LASTHOP);
	else
		take_refusal(tx, now, seq);
	mrc_tx_note_reply(tx, now, false);
	mrc_tx_charge_nack(tx, now, seq);
	mrc_tx_share_room(tx);
	return MRC_TX_NOTHING;
}

enum mrc_tx_news mrc_tx_receive(struct mrc_tx *tx, u64 now, const struct mrc_packet *pkt)
{
	if (tx->status != MRC_STATUS_OK)
		return drop_reply(tx, pkt, MRC_EVENT_DROP_AFTER_FAILURE);
	tx->judged_planes = 0;
	if (pkt->opcode == MRC_OP_ACK)
		return take_aeth(tx, now, pkt);
	if (pkt->opcode == MRC_OP_NACK)
		return take_nack(tx, now, pkt);
	if (pkt->opcode == MRC_OP_SACK)
		take_sack(tx, now, pkt);
	return MRC_TX_NOTHING;
}
