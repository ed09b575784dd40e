// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the packets that leave next, and their paths. */
#include <linux/limits.h>

#include "tx_internal.h"

/*
 * Asking for a SACK whenever the congestion window fills would split it into
 * ever smaller bursts, each with a SACK of its own. This many requests per
 * window keep it turning.
 */
#define REQUESTS_PER_WINDOW 4
/* Prompt runs that follow each other closely share an ACK. */
#define PACKETS_PER_PROMPT_ACK 8

static void declare_limit(struct mrc_tx *tx)
{
	mrc_qpcc_set_limit(tx->config.qpcc, &tx->claim,
			   max(tx->mpr, tx->config.mpr) * MRC_MPR_UNIT * mrc_cc_mtu(tx->cc),
			   mrc_tx_is_busy(tx));
}

void mrc_tx_init(struct mrc_tx *tx, void *storage, const struct mrc_tx_config *config,
		 struct mrc_ev_pool *pool, struct mrc_health *health)
{
	tx->config = *config;
	tx->pool = pool;
	tx->health = health;
	tx->cc = &config->qpcc->cc;
	tx->rtt = &config->qpcc->rtt;
	tx->claim.observer = config->conn.observer;
	tx->remembered = config->first_psn;
	tx->acked = config->first_psn;
	tx->sacked = config->first_psn;
	tx->mpr = config->mpr;
	tx->rings = (struct mrc_rings){ .review = MRC_NEVER, .mpr = config->mpr };
	mrc_flight_init(&tx->flight, storage, config->mpr, config->first_psn);
}

void mrc_tx_leave(struct mrc_tx *tx)
{
	mrc_tx_abort(tx, MRC_STATUS_FLUSHED);
	tx->timers.silent = true;
	mrc_tx_leave_planes(tx);
	mrc_qpcc_pass(tx->config.qpcc, &tx->claim);
	declare_limit(tx);
	mrc_tx_share_room(tx);
}

void mrc_tx_set_cc(struct mrc_tx *tx, const struct mrc_cc_profile *profile)
{
	declare_limit(tx);
	mrc_cc_set_profile(tx->cc, profile);
	mrc_qpcc_grant(tx->config.qpcc, NULL);
}

static __always_inline bool may_send(const struct mrc_tx *tx, u32 seq)
{
	if (mrc_tx_withholds(tx, seq))
		return false;
	/* The oldest packet goes even if it was refused, as nothing else can make room. */
	if (seq == tx->flight.first)
		return true;
	return seq - tx->flight.first < (u32)tx->mpr * MRC_MPR_UNIT &&
	       (!tx->has_refused || mrc_seq_before(seq, tx->refused));
}

/* The size of @seq if only the congestion window could hold it back; or else 0. */
static __always_inline u32 ready_size(const struct mrc_tx *tx, u32 seq, u32 next_size)
{
	if (!may_send(tx, seq))
		return 0;
	if (seq != tx->flight.next)
		return mrc_flight_slot(&tx->flight, seq)->size;
	if (!tx->run.count)
		return next_size;
	return tx->run.count == 1 ? tx->run.last_size : tx->run.size;
}

/* A silent channel is not charged, so it must not send new data at the cost of others. */
static bool fits_cwnd(const struct mrc_tx *tx, u32 size)
{
	if (unlikely(tx->timers.silent) && !tx->flight.lost_count &&
	    mrc_qpcc_is_contended(tx->config.qpcc, &tx->claim))
		return false;
	return mrc_tx_inflight(tx) + size <= mrc_cc_window(tx->cc);
}

bool mrc_tx_blocked(const struct mrc_tx *tx, u32 next_size, bool more)
{
	u32 size;

	if (tx->timers.pause_end || tx->claim.queued)
		return true;
	if (!more && !tx->run.count && !tx->flight.lost_count)
		return !may_send(tx, tx->flight.next);
	size = ready_size(tx, mrc_flight_to_send(&tx->flight), next_size);
	return !size || !fits_cwnd(tx, size);
}

static __always_inline void start_request(const struct mrc_tx *tx, struct mrc_packet *pkt,
					  u8 opcode, u32 seq, u16 ev)
{
	mrc_packet_start(pkt, opcode, tx->config.conn.remote_qpn, seq);
	pkt->response = tx->config.conn.responses;
	pkt->path = (struct mrc_path){
		.entropy = mrc_ev_entropy(tx->pool, ev),
		.plane = mrc_ev_plane(ev),
		.traffic_class =
			tx->config.peer_trim_nack ? MRC_CLASS_TRIMMABLE : MRC_CLASS_NO_TRIM,
	};
}

static void build_qp_probe(const struct mrc_tx *tx, struct mrc_packet *pkt, u16 ev, u16 id)
{
	start_request(tx, pkt, MRC_OP_PROBE, 0, ev);
	pkt->probe = (struct mrc_probe){ .id = id,
					 .spdcid = tx->config.conn.local_qpn,
					 .dpdcid = tx->config.conn.remote_qpn };
	mrc_wire_set_length(pkt);
}

static __always_inline void start_segment(struct mrc_tx *tx, u64 now, struct mrc_segment *segment,
					  u32 seq, u32 cookie, u16 ev)
{
	start_request(tx, &segment->pkt, 0, seq, ev);
	segment->cookie = cookie;
	tx->timers.last_send = now;
	mrc_health_sent(tx->health);
}

static void mark_resent(const struct mrc_tx *tx, struct mrc_packet *pkt, enum mrc_event_id cause)
{
	pkt->retransmit = true;
	pkt->ack_request = true;
	if (tx->config.peer_trim_nack)
		pkt->path.traffic_class = MRC_CLASS_RETRANSMIT;
	mrc_notify_packet(tx->config.conn.observer, cause, pkt);
}

/* Whether the new segment that has just been put in flight should ask for a SACK. */
static bool wants_sack(const struct mrc_tx *tx, u32 next_size)
{
	u32 size = ready_size(tx, tx->flight.next, next_size);

	if (!size || tx->unasked_bytes >= mrc_cc_window(tx->cc) / REQUESTS_PER_WINDOW)
		return true;
	/* Its next turn may be a long way off. */
	if (mrc_qpcc_is_contended(tx->config.qpcc, &tx->claim) &&
	    !mrc_qpcc_may_send(tx->config.qpcc, &tx->claim, size))
		return true;
	/* In a window of a packet or two, no earlier request may be left in flight. */
	if (tx->unasked_bytes >= mrc_tx_inflight(tx) && !fits_cwnd(tx, size))
		return true;
	return !tx->run.count && tx->run.prompt && tx->unasked_packets >= PACKETS_PER_PROMPT_ACK;
}

/*
 * A resend goes ahead of other channels' new packets, as its peer is holding others for it.
 * A channel with no path must not ask for room, or two of them would pass it back and forth.
 */
static bool take_room(struct mrc_tx *tx, u64 now, u32 size, bool resend)
{
	if (size && mrc_ev_has_one(tx->pool)) {
		if (resend && tx->timers.ignore_cwnd)
			return true;
		if (resend && tx->timers.must_ask)
			return mrc_qpcc_admit(tx->config.qpcc, &tx->claim, now, 0, true);
		if (fits_cwnd(tx, size))
			return mrc_qpcc_admit(tx->config.qpcc, &tx->claim, now, size, resend);
		mrc_cc_limited(tx->cc);
	}
	mrc_qpcc_pass(tx->config.qpcc, &tx->claim);
	return false;
}

/* Sends the lowest lost segment, or else a new one. */
static bool send_segment(struct mrc_tx *tx, u64 now, u32 next_size, struct mrc_segment *segment)
{
	u32 seq = mrc_flight_to_send(&tx->flight), size = ready_size(tx, seq, 0);
	struct mrc_slot *slot = mrc_flight_slot(&tx->flight, seq);
	struct mrc_packet *pkt = &segment->pkt;
	bool resend = seq != tx->flight.next;
	u16 ev;

	if (!take_room(tx, now, size, resend))
		return false;
	/* A packet that was lost twice holds up all others, so it takes the safest path. */
	if (resend && slot->sends > 1)
		ev = mrc_health_pick_good(tx->health, slot->ev);
	else
		ev = mrc_ev_pick_for_data(tx->pool, resend ? slot->ev : MRC_NO_EV);

	if (!resend) {
		struct mrc_run *run = &tx->run;

		run->count--;
		*slot = (struct mrc_slot){
			.cookie = run->cookie,
			.size = size,
			.may_stall = run->first_may_stall || (run->may_stall && !run->count),
		};
		run->first_may_stall = false;
	}
	mrc_flight_send(&tx->flight, seq);
	mrc_tx_charge_window(tx);
	mrc_shares_sent(tx->pool->shares, mrc_ev_plane(ev));
	start_segment(tx, now, segment, seq, slot->cookie, ev);
	tx->timers.ignore_cwnd = false;
	tx->timers.must_ask = false;
	tx->sent_bytes += size;
	tx->unasked_bytes += size;
	tx->unasked_packets++;
	if (slot->sends)
		mark_resent(tx, pkt, slot->cause);
	else
		pkt->ack_request = resend || wants_sack(tx, next_size);
	if (pkt->ack_request) {
		tx->unasked_bytes = 0;
		tx->unasked_packets = 0;
	}

	slot->sent = now;
	slot->ev = ev;
	slot->sends += slot->sends < U8_MAX;
	slot->ack_request = pkt->ack_request;
	slot->echoed = false;
	slot->counted = true;
	return true;
}

/* The peer answers a duplicate with an ACK, or with the reason why there is none. */
static bool send_duplicate(struct mrc_tx *tx, u64 now, struct mrc_segment *segment)
{
	const struct mrc_flight *flight = &tx->flight;
	u32 seq = tx->awaited, cookie = tx->awaited_cookie;
	u16 ev;

	tx->timers.duplicate_due = false;
	if (mrc_flight_is_stalled(flight) && may_send(tx, flight->first)) {
		seq = flight->first;
		cookie = mrc_flight_slot(flight, seq)->cookie;
	} else if (!mrc_tx_lacks_ack(tx)) {
		return false;
	}
	ev = mrc_ev_pick(tx->pool, MRC_NO_EV);
	if (ev == MRC_NO_EV)
		return false;

	start_segment(tx, now, segment, seq, cookie, ev);
	mark_resent(tx, &segment->pkt,
		    mrc_tx_peer_has_stalled(tx) ? MRC_EVENT_RESEND_RNR : MRC_EVENT_RESEND_FOR_ACK);
	/* The slot keeps the time of the earlier sending, so this SACK must not be timed. */
	if (mrc_flight_remembers(flight, seq))
		mrc_flight_slot(flight, seq)->echoed = true;
	return true;
}

static bool send_tail_loss_probe(struct mrc_tx *tx, u64 now, struct mrc_packet *pkt)
{
	struct mrc_timers *timers = &tx->timers;
	/* The last good path may have just died, and any other may have long been dead. */
	u16 ev = timers->unanswered % 2 ? mrc_ev_pick(tx->pool, MRC_NO_EV) :
					  mrc_health_pick_good(tx->health, MRC_NO_EV);

	timers->tlp_due = false;
	if (ev == MRC_NO_EV)
		return false;
	build_qp_probe(tx, pkt, ev, timers->tlp_id);
	/*
	 * MRC gives the AR and rtx bits of a probe no meaning. Our receiving end takes
	 * the first as a request for an ACK, and the second for another return path.
	 */
	pkt->ack_request = true;
	pkt->retransmit = timers->unanswered;
	timers->unanswered++;
	timers->tlp_sent[timers->tlp_id % MRC_TLP_HISTORY] = now;
	timers->tlp_ev[timers->tlp_id % MRC_TLP_HISTORY] = ev;
	timers->tlp_id = (timers->tlp_id + 1) % MRC_PROBE_HEALTH;
	return true;
}

static bool send_health_probe(struct mrc_tx *tx, u64 now, struct mrc_packet *pkt)
{
	bool new_return;
	u16 ev = mrc_health_next_probe(tx->health, now, mrc_rtt_pto(tx->rtt), &new_return);

	if (ev == MRC_NO_EV)
		return false;
	build_qp_probe(tx, pkt, ev, MRC_PROBE_HEALTH | ev);
	pkt->retransmit = new_return;
	return true;
}

static bool send_window_probe(struct mrc_tx *tx, u64 now, struct mrc_packet *pkt)
{
	u16 ev;

	if (!mrc_tx_should_ask(tx, now))
		return false;
	ev = mrc_health_pick_good(tx->health, MRC_NO_EV);
	if (ev == MRC_NO_EV)
		return false;
	/* The id is far from those of recent tail-loss probes, so its answer is not timed. */
	build_qp_probe(tx, pkt, ev, tx->timers.tlp_id ^ MRC_PROBE_HEALTH / 2);
	pkt->probe.vendor_info = mrc_tx_ask(tx, now);
	return true;
}

static bool send_next_packet(struct mrc_tx *tx, u64 now, u32 next_size, struct mrc_segment *segment)
{
	const struct mrc_timers *timers = &tx->timers;

	/* A pause spares the peer data. Paths are still probed during it. */
	if (unlikely(mrc_health_may_probe(tx->health)) && mrc_tx_may_probe_paths(tx) &&
	    send_health_probe(tx, now, &segment->pkt))
		return true;
	if (timers->pause_end) {
		mrc_qpcc_pass(tx->config.qpcc, &tx->claim);
		return false;
	}
	if (unlikely(mrc_tx_window_is_short(tx)) && send_window_probe(tx, now, &segment->pkt))
		return true;
	return (timers->duplicate_due && send_duplicate(tx, now, segment)) ||
	       (timers->tlp_due && send_tail_loss_probe(tx, now, &segment->pkt)) ||
	       send_segment(tx, now, next_size, segment);
}

unsigned int mrc_tx_burst(struct mrc_tx *tx, u64 now, u32 next_size, struct mrc_segment *burst,
			  unsigned int budget)
{
	unsigned int count = 0;

	if (tx->status != MRC_STATUS_OK)
		return 0;
	if (!tx->timers.running && tx->run.count)
		mrc_tx_start_timers(tx, now);
	declare_limit(tx);

	while (count < budget && (tx->run.count || !next_size) &&
	       send_next_packet(tx, now, next_size, &burst[count]))
		count++;
	mrc_tx_share_room(tx);
	mrc_tx_note_waiting(tx, now);
	return count;
}
