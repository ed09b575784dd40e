// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Acts on ACKs, NAKs, SACKs and NACKs, none of whose fields can be trusted. A reply
 * counts only if the packets that it names have been sent, and can end the QP only
 * if it names one that has not been acknowledged.
 */
#include <linux/time64.h>

#include "req.h"

/* Longer RTTs are cut to this, so that products with them cannot overflow. */
#define MAX_RTT (8 * NSEC_PER_SEC)

static void drop(const struct mrc_req *req, const struct mrc_packet *pkt, enum mrc_event_id why)
{
	mrc_notify_packet(req->config.channel.conn.observer, why, pkt);
}

static u32 widen(const struct mrc_req *req, u32 psn)
{
	return mrc_seq_widen(psn, req->flight.first);
}

static void take_ack(struct mrc_req *req, u64 now, u32 seq)
{
	u32 counted = req->flight.delivered_bytes;

	req->acked = seq + 1;
	req->last_acked = *mrc_flight_slot(&req->flight, seq);
	req->last_acked.echoed |= !mrc_flight_remembers(&req->flight, seq);
	mrc_req_advance(req, now, req->acked);
	while (req->messages.acked != req->messages.sending &&
	       mrc_seq_before(mrc_req_message(req, req->messages.acked)->last, req->acked))
		mrc_req_ack_message(req);
	req->unplaced_bytes -= min(req->unplaced_bytes, req->flight.delivered_bytes - counted);
	mrc_req_note_reply(req, now, true);
	mrc_req_check_source(req);
}

static enum mrc_status nak_status(u8 syndrome)
{
	switch (syndrome) {
	case MRC_SYNDROME_INVALID_REQUEST:
		return MRC_STATUS_INVALID_REQUEST;
	case MRC_SYNDROME_REMOTE_ACCESS:
		return MRC_STATUS_REMOTE_ACCESS;
	case MRC_SYNDROME_REMOTE_OPERATION:
		return MRC_STATUS_REMOTE_OPERATION;
	default:
		return MRC_STATUS_BAD_RESPONSE;
	}
}

/* A NAK may overtake earlier packets, so only its count says which messages succeeded. */
static void take_nak(struct mrc_req *req, u32 seq, const struct mrc_ack *nak)
{
	u32 succeeded = (nak->msn - req->messages.acked) & MRC_PSN_MASK;
	enum mrc_status status = nak_status(nak->syndrome);
	u32 failed = mrc_req_message_of(req, seq);

	if (status != MRC_STATUS_BAD_RESPONSE && succeeded <= failed - req->messages.acked)
		while (succeeded--)
			mrc_req_ack_message(req);
	mrc_req_abort(req, status);
}

static void take_aeth(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	u32 seq = widen(req, pkt->psn);

	if (!mrc_seq_before(seq, req->flight.next))
		drop(req, pkt, MRC_EVENT_DROP_INVALID_REPLY);
	else if (mrc_seq_before(seq, req->acked))
		drop(req, pkt, MRC_EVENT_DROP_STALE_REPLY);
	else if (pkt->ack.syndrome <= MRC_SYNDROME_ACK)
		take_ack(req, now, seq);
	else
		take_nak(req, seq, &pkt->ack);
}

/* Whether a reply answers the latest sending of the packet in @slot. */
static bool answers(const struct mrc_req *req, const struct mrc_slot *slot,
		    const struct mrc_packet *pkt, u32 echo)
{
	return slot->sends && pkt->retransmit == (slot->sends > 1) &&
	       mrc_ev_echoes(&req->health.table, slot->ev, echo);
}

/* How long the responder says that it held the packet. */
static u64 service_time(const struct mrc_req *req, const struct mrc_slot *slot, u16 timestamp)
{
	if (!req->config.channel.peer_service_time)
		return 0;
	if (req->config.timestamps)
		timestamp -= slot->sent >> MRC_TICK_SHIFT;
	return (u64)timestamp << MRC_TICK_SHIFT;
}

static u64 round_trip(u64 now, u64 sent)
{
	return now > sent ? min_t(u64, now - sent, MAX_RTT) : 0;
}

static void sample_rtt(struct mrc_req *req, u64 rtt)
{
	/* Probes have backed off from a guess; they must not do so from the real RTT as well. */
	if (!req->rtt.smoothed)
		req->timers.probes = 0;
	mrc_rtt_sample(&req->rtt, rtt);
}

static struct mrc_slot *echoed_slot(struct mrc_req *req, u32 seq)
{
	if (seq == req->acked - 1)
		return &req->last_acked;
	return mrc_flight_remembers(&req->flight, seq) ? mrc_flight_slot(&req->flight, seq) : NULL;
}

/* Returns when the packet that drew the SACK left, or 0 if that is not known. */
static u64 take_echo(struct mrc_req *req, u64 now, u32 seq, const struct mrc_packet *pkt,
		     struct mrc_feedback *feedback)
{
	struct mrc_slot *slot = echoed_slot(req, seq);
	u64 rtt, held;

	if (!slot || slot->echoed || !answers(req, slot, pkt, pkt->sack.entropy))
		return 0;
	rtt = round_trip(now, slot->sent);
	/* After two resends that took the same EV, the SACK could answer either. */
	if (slot->sends > 2 && rtt < req->cc.nscc.params.base_rtt)
		return 0;
	slot->echoed = true;
	mrc_health_echoed(&req->health, now, slot->ev, pkt->sack.mark);

	held = service_time(req, slot, pkt->sack.timestamp);
	if (slot->sends <= 2 && rtt > held) {
		sample_rtt(req, rtt);
		feedback->rtt = rtt - held;
		feedback->sent = slot->sent;
		feedback->size = slot->size;
	}
	return slot->sent;
}

/* Returns when the probe left, or 0 if that is not known. */
static u64 take_probe_answer(struct mrc_req *req, u64 now, const struct mrc_sack *sack)
{
	u16 id = sack->ack_offset & ~MRC_PROBE_HEALTH;
	u64 sent = req->timers.probe_sent[id % MRC_TAIL_PROBES];

	if (sack->ack_offset & MRC_PROBE_HEALTH) {
		if (mrc_ev_echoes(&req->health.table, id, sack->entropy))
			mrc_health_answered(&req->health, now, id, sack->mark);
		return 0;
	}
	if ((u16)(req->timers.probe_id - id - 1) % MRC_PROBE_HEALTH >= MRC_TAIL_PROBES)
		return 0;
	if (sent)
		mrc_health_prove(&req->health, req->timers.probe_ev[id % MRC_TAIL_PROBES]);
	/* A probe is too short to stand for data, unless nothing else is known. */
	if (!req->rtt.smoothed && sent && now > sent)
		sample_rtt(req, round_trip(now, sent));
	return sent;
}

static void take_mpr(struct mrc_req *req, const struct mrc_packet *pkt, u32 first)
{
	if (!mrc_seq_before(req->sacked, first))
		return;
	req->sacked = first;
	if (!req->config.channel.conn.dynamic_mpr)
		return;
	if (!pkt->sack.mpr)
		mrc_notify_packet(req->config.channel.conn.observer, MRC_EVENT_RX_ZERO_MPR, pkt);
	else
		req->mpr = min(pkt->sack.mpr, req->config.channel.mpr);
}

/*
 * The byte count also covers packets that no bitmap has named yet, and those
 * have left the network too. Comparing totals, where one could subtract each
 * difference, keeps errors from adding up. Returns the bytes newly counted.
 */
static u32 take_byte_count(struct mrc_req *req, u32 units, const struct mrc_report *report)
{
	const struct mrc_flight *flight = &req->flight;
	s32 unnamed = report->received - (flight->first + flight->delivered_count);
	s32 unplaced = (units << MRC_RCVD_SHIFT) - flight->delivered_bytes;
	u32 counted = (units - req->rcvd_units) << MRC_RCVD_SHIFT;

	req->rcvd_units = units;
	req->unplaced_bytes = 0;
	if (unnamed > 0 && unplaced > 0)
		req->unplaced_bytes = min_t(u32, unplaced, unnamed * req->cc.nscc.params.mtu);
	return min(counted, req->cc.limit);
}

/* Whether a SACK says that only packets have arrived which were sent. */
static bool is_possible(const struct mrc_req *req, const struct mrc_sack *sack, u32 cack)
{
	u32 next = req->flight.next, base = cack + sack->bitmap_offset;

	if (!mrc_seq_before(cack, next))
		return false;
	if (!sack->answers_probe && !mrc_seq_before(cack + (s16)sack->ack_offset, next))
		return false;
	return !sack->bitmap || mrc_seq_before(base + fls64(sack->bitmap) - 1, next);
}

/* Peers differ on whether duplicates count, so a count that is too high is only cut down. */
static u32 received_units(const struct mrc_req *req, const struct mrc_sack *sack)
{
	u32 sent = (req->sent_bytes + (1U << MRC_RCVD_SHIFT) - 1) >> MRC_RCVD_SHIFT;
	u32 units = mrc_seq_widen(sack->rcvd_bytes, req->rcvd_units);

	return mrc_seq_before(sent, units) ? sent : units;
}

static void take_sack(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	const struct mrc_sack *sack = &pkt->sack;
	u32 cack = widen(req, sack->cack_psn), trigger = cack + (s16)sack->ack_offset;
	u32 first = req->flight.first, counted = req->flight.delivered_bytes;
	u32 units = received_units(req, sack);
	struct mrc_report report = {
		.bitmap = sack->bitmap,
		.base = cack + sack->bitmap_offset,
		.first = cack + 1,
		.received = cack + 1 + min_t(u32, sack->ooo_count, req->flight.next - cack - 1),
		.counts = !sack->foreign_cc,
	};
	struct mrc_feedback feedback = { .marked = sack->mark == MRC_MARK_SKIP_ONCE };

	if (!is_possible(req, sack, cack)) {
		drop(req, pkt, MRC_EVENT_DROP_INVALID_REPLY);
		return;
	}
	if (mrc_seq_before(report.first, req->remembered)) {
		drop(req, pkt, MRC_EVENT_DROP_STALE_REPLY);
		return;
	}

	if (sack->answers_probe) {
		report.trigger_sent = take_probe_answer(req, now, sack);
	} else {
		report.trigger_sent = take_echo(req, now, trigger, pkt, &feedback);
		mrc_req_deliver(req, now, trigger, 1);
	}
	mrc_req_advance(req, now, report.first);
	mrc_req_deliver(req, now, report.base, report.bitmap);
	take_mpr(req, pkt, report.first);
	counted = req->flight.delivered_bytes - counted;
	mrc_req_note_reply(req, now, counted || first != req->flight.first);

	/* Without the peer's byte count, the packets that it has named stand in. */
	if (sack->foreign_cc)
		units = mrc_seq_widen(req->flight.delivered_bytes >> MRC_RCVD_SHIFT,
				      req->rcvd_units);

	/* A SACK that a later one has overtaken still tells of arrivals and of its path. */
	if (mrc_seq_before(units, req->rcvd_units) && !mrc_seq_before(first, report.first)) {
		req->unplaced_bytes -= min(req->unplaced_bytes, counted);
	} else {
		feedback.acked = take_byte_count(req, units, &report);
		feedback.penalty = sack->cwnd_penalty;
		feedback.restore = sack->restore_cwnd;
		feedback.newest = true;
		mrc_req_find_losses(req, now, &report);
	}
	req->newest_echo = max(req->newest_echo, report.trigger_sent);
	feedback.inflight = mrc_req_inflight(req);
	mrc_cc_sack(&req->cc, now, &feedback);
}

static void take_trim(struct mrc_req *req, u64 now, u32 seq, bool last_hop)
{
	const struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);

	mrc_req_resend(req, seq, MRC_EVENT_RESEND_TRIMMED);
	if (!last_hop)
		mrc_health_trimmed(&req->health, slot->ev);
	mrc_cc_trimmed(&req->cc, now, slot->size, mrc_req_inflight(req), last_hop);
}

/* The peer will have no more room until its cumulative ack moves. */
static void take_refusal(struct mrc_req *req, u32 seq)
{
	mrc_req_resend(req, seq, MRC_EVENT_RESEND_NACK);
	if (!req->has_refused || mrc_seq_before(seq, req->refused))
		req->refused = seq;
	req->has_refused = true;
}

/*
 * NO_RESOURCE usually means that the packet was dropped in a passing shortage. An
 * RC responder also says it of a WriteIMM that lacks a receive, but keeps that
 * packet: it has SACKed it, and yet its cumulative ack stops there.
 */
static bool lacks_receive(const struct mrc_req *req, u32 seq)
{
	const struct mrc_flight *flight = &req->flight;
	const struct mrc_posted *message =
		mrc_req_message(req, mrc_flight_slot(flight, seq)->message);

	return seq == flight->first && mrc_bitmap_test(&flight->delivered, seq) &&
	       message->has_imm && seq == message->last;
}

static void take_rnr(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	u8 info = pkt->nack.vendor_info;
	bool has_timer = (info & ~MRC_RNR_TIMER_MASK) == MRC_RNR_TAG;

	/*
	 * The ACK for earlier messages is missing, and they must neither wait nor be
	 * blamed. The probe that asks for it draws this NACK again.
	 */
	if (mrc_req_awaits_ack(req))
		mrc_req_note_reply(req, now, false);
	else
		mrc_req_wait_for_receive(
			req, now, has_timer ? info & MRC_RNR_TIMER_MASK : req->config.rnr_timer);
}

static bool is_retried(u8 reason)
{
	return reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP ||
	       reason == MRC_NACK_NO_BITMAP || reason == MRC_NACK_NO_PKT_BUFFER ||
	       reason == MRC_NACK_NO_RESOURCE || reason == MRC_NACK_PSN_OOR_WINDOW;
}

static void take_retry(struct mrc_req *req, u64 now, u32 seq, u8 reason)
{
	if (reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP)
		take_trim(req, now, seq, reason == MRC_NACK_TRIMMED_LASTHOP);
	else
		take_refusal(req, seq);
	mrc_req_note_reply(req, now, false);
	mrc_req_charge_nack(req, now, seq);
}

static void take_nack(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	const struct mrc_flight *flight = &req->flight;
	u32 seq = widen(req, pkt->nack.psn);
	u8 reason = pkt->nack.reason;

	if (!mrc_seq_before(seq, flight->next) ||
	    (!is_retried(reason) && reason != MRC_NACK_UNEXP_EVENT))
		drop(req, pkt, MRC_EVENT_DROP_INVALID_REPLY);
	else if (mrc_seq_before(seq, req->acked))
		drop(req, pkt, MRC_EVENT_DROP_STALE_REPLY);
	else if (reason == MRC_NACK_UNEXP_EVENT)
		mrc_req_abort(req, MRC_STATUS_REMOTE_OPERATION);
	else if (reason == MRC_NACK_NO_RESOURCE && lacks_receive(req, seq))
		take_rnr(req, now, pkt);
	else if (mrc_flight_is_flying(flight, seq) &&
		 answers(req, mrc_flight_slot(flight, seq), pkt, pkt->nack.entropy))
		take_retry(req, now, seq, reason);
	else
		drop(req, pkt, MRC_EVENT_DROP_STALE_REPLY);
}

void mrc_req_receive(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	if (req->status != MRC_STATUS_OK)
		drop(req, pkt, MRC_EVENT_DROP_AFTER_FAILURE);
	else if (pkt->opcode == MRC_OP_ACK)
		take_aeth(req, now, pkt);
	else if (pkt->opcode == MRC_OP_SACK)
		take_sack(req, now, pkt);
	else if (pkt->opcode == MRC_OP_NACK)
		take_nack(req, now, pkt);
}
