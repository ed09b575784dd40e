// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses and builds the requester's next packet. */
#include <linux/limits.h>

#include "req.h"

/*
 * Asking for a SACK whenever the congestion window fills would split it into
 * ever smaller bursts, each with a SACK of its own. This many requests per
 * window keep it turning.
 */
#define REQUESTS_PER_WINDOW 4
/* Signalled messages that follow each other closely share an ACK. */
#define PACKETS_PER_COMPLETION 8

static u8 write_opcode(bool first, bool last, bool has_imm)
{
	if (!last)
		return first ? MRC_OP_WRITE_FIRST : MRC_OP_WRITE_MIDDLE;
	return (first ? MRC_OP_WRITE_ONLY : MRC_OP_WRITE_LAST) + has_imm;
}

static u32 payload_at(const struct mrc_req *req, const struct mrc_posted *message, u32 offset)
{
	return min_t(u32, message->length - offset, req->config.channel.conn.pmtu);
}

static __always_inline u32 new_packet_size(const struct mrc_req *req)
{
	const struct mrc_posted *message = mrc_req_message(req, req->messages.sending);
	u32 payload = payload_at(req, message, req->messages.offset);
	bool last = req->messages.offset + payload == message->length;

	return mrc_req_nominal_size(req, payload, last && message->has_imm);
}

static bool may_send(const struct mrc_req *req, u32 seq)
{
	if (unlikely(req->messages.unreadable) &&
	    !mrc_seq_before(seq, mrc_req_message(req, req->messages.failed)->first))
		return false;
	if (seq == req->flight.first)
		return true;
	return seq - req->flight.first < (u32)req->mpr * MRC_MPR_UNIT &&
	       (!req->has_refused || mrc_seq_before(seq, req->refused));
}

/* Whether there is a new packet that only the congestion window could hold back. */
static __always_inline bool has_new_packet(const struct mrc_req *req)
{
	const struct mrc_messages *messages = &req->messages;
	const struct mrc_posted *message = mrc_req_message(req, messages->sending);

	if (messages->sending == messages->posted || !may_send(req, req->flight.next))
		return false;
	if (messages->offset)
		return true;
	if (message->fenced && messages->acked != messages->sending)
		return false;
	return !message->has_imm || messages->wimm_inflight < req->config.max_wimm;
}

/* The nominal size of @seq if it is ready to leave, congestion window aside; or else 0. */
static __always_inline u32 ready_size(const struct mrc_req *req, u32 seq)
{
	if (seq != req->flight.next)
		return may_send(req, seq) ? mrc_flight_slot(&req->flight, seq)->size : 0;
	return has_new_packet(req) ? new_packet_size(req) : 0;
}

static bool fits_cwnd(const struct mrc_req *req, u32 size)
{
	return mrc_req_inflight(req) + size <= req->cc.nscc.cwnd;
}

bool mrc_req_blocked(const struct mrc_req *req)
{
	const struct mrc_messages *messages = &req->messages;
	u32 size;

	if (req->status != MRC_STATUS_OK || !req->timers.running)
		return false;
	if (req->timers.pause_end || messages->posted - messages->acked == req->config.max_messages)
		return true;
	if (messages->sending == messages->posted && !req->flight.lost_count)
		return !may_send(req, req->flight.next);
	size = ready_size(req, mrc_flight_to_send(&req->flight));
	return !size || !fits_cwnd(req, size);
}

static __always_inline void start_packet(const struct mrc_req *req, struct mrc_packet *pkt,
					 u8 opcode, u32 seq, u16 ev)
{
	mrc_packet_start(pkt, opcode, req->config.channel.conn.remote_qpn, seq);
	pkt->path = (struct mrc_path){
		.entropy = mrc_ev_entropy(&req->health.table, ev),
		.plane = mrc_ev_plane(ev),
		.traffic_class = req->config.channel.peer_trim_nack ? MRC_CLASS_TRIMMABLE :
								      MRC_CLASS_NO_TRIM,
	};
}

static void build_probe(const struct mrc_req *req, struct mrc_packet *pkt, u16 ev, u16 id)
{
	start_packet(req, pkt, MRC_OP_PROBE, 0, ev);
	pkt->probe = (struct mrc_probe){ .id = id,
					 .spdcid = req->config.channel.conn.local_qpn,
					 .dpdcid = req->config.channel.conn.remote_qpn };
	mrc_wire_set_length(pkt);
}

static __always_inline void build_write(struct mrc_req *req, u64 now, u32 number, u32 seq, u16 ev,
					struct mrc_packet *pkt, struct mrc_source *source)
{
	const struct mrc_posted *message = mrc_req_message(req, number);
	u32 offset = (seq - message->first) * req->config.channel.conn.pmtu;
	bool last = seq == message->last;

	start_packet(req, pkt, write_opcode(!offset, last, message->has_imm), seq, ev);
	pkt->solicited = last && message->solicited;
	if (req->config.timestamps)
		pkt->timestamp = (struct mrc_timestamp){ now >> MRC_TICK_SHIFT, true };
	pkt->write = (struct mrc_write){
		.va = message->remote_addr + offset,
		.rkey = message->rkey,
		.message_length = message->length,
		.imm = last && message->has_imm ? message->imm : 0,
		.payload_length = payload_at(req, message, offset),
		.msn = number + 1,
		.rqmsn = message->rqmsn,
	};
	mrc_wire_set_length(pkt);
	*source = (struct mrc_source){ number, offset };
	req->timers.last_send = now;
	mrc_health_sent(&req->health);
}

static void mark_resent(const struct mrc_req *req, struct mrc_packet *pkt, enum mrc_event_id cause)
{
	pkt->retransmit = true;
	pkt->ack_request = true;
	if (req->config.channel.peer_trim_nack)
		pkt->path.traffic_class = MRC_CLASS_RETRANSMIT;
	mrc_notify_packet(req->config.channel.conn.observer, cause, pkt);
}

/* Cuts the next packet from the message at the head of the queue. */
static void cut_packet(struct mrc_req *req, u32 size)
{
	struct mrc_messages *messages = &req->messages;
	struct mrc_posted *message = mrc_req_message(req, messages->sending);
	u32 seq = req->flight.next, pmtu = req->config.channel.conn.pmtu;

	if (!messages->offset) {
		message->first = seq;
		message->last = seq + (message->length ? (message->length - 1) / pmtu : 0);
		messages->wimm_inflight += message->has_imm;
	}
	*mrc_flight_slot(&req->flight, seq) =
		(struct mrc_slot){ .message = messages->sending, .size = size, .ev = MRC_NO_EV };

	messages->offset += pmtu;
	if (seq == message->last) {
		messages->sending++;
		messages->offset = 0;
	}
}

static bool wants_sack(const struct mrc_req *req, const struct mrc_slot *slot, u32 seq)
{
	const struct mrc_posted *message = mrc_req_message(req, slot->message);

	if (!has_new_packet(req) || req->unasked_bytes >= req->cc.nscc.cwnd / REQUESTS_PER_WINDOW)
		return true;
	/* In a window of a packet or two, no earlier request may be left in flight. */
	if (req->unasked_bytes >= mrc_req_inflight(req) && !fits_cwnd(req, new_packet_size(req)))
		return true;
	return seq == message->last && message->signaled &&
	       req->unasked_packets >= PACKETS_PER_COMPLETION;
}

static bool send_data(struct mrc_req *req, u64 now, struct mrc_packet *pkt,
		      struct mrc_source *source)
{
	u32 seq = mrc_flight_to_send(&req->flight), size = ready_size(req, seq);
	struct mrc_slot *slot = mrc_flight_slot(&req->flight, seq);
	bool resend = seq != req->flight.next;
	u16 ev;

	if (!size)
		return false;
	if (!fits_cwnd(req, size) && !(resend && req->timers.overrun_due)) {
		req->cc.limited = true;
		return false;
	}
	if (resend && slot->sends > 1)
		ev = mrc_health_pick_proven(&req->health, slot->ev);
	else
		ev = mrc_ev_pick(&req->health.table, resend ? slot->ev : MRC_NO_EV);
	if (ev == MRC_NO_EV)
		return false;

	if (!resend)
		cut_packet(req, size);
	mrc_flight_send(&req->flight, seq);
	build_write(req, now, slot->message, seq, ev, pkt, source);
	req->timers.overrun_due = false;
	req->sent_bytes += size;
	req->unasked_bytes += size;
	req->unasked_packets++;
	if (resend)
		mark_resent(req, pkt, slot->cause);
	else
		pkt->ack_request = wants_sack(req, slot, seq);
	if (pkt->ack_request) {
		req->unasked_bytes = 0;
		req->unasked_packets = 0;
	}

	slot->sent = now;
	slot->ev = ev;
	slot->sends += slot->sends < U8_MAX;
	slot->ack_request = pkt->ack_request;
	slot->echoed = false;
	return true;
}

/* The responder answers a duplicate with an ACK, or with the reason why there is none. */
static bool send_nudge(struct mrc_req *req, u64 now, struct mrc_packet *pkt,
		       struct mrc_source *source)
{
	const struct mrc_flight *flight = &req->flight;
	bool stuck = mrc_bitmap_test(&flight->delivered, flight->first);
	u32 seq;
	u16 ev;

	req->timers.nudge_due = false;
	if (stuck && may_send(req, flight->first))
		seq = flight->first;
	else if (mrc_req_awaits_ack(req))
		seq = mrc_req_message(req, req->messages.acked)->last;
	else
		return false;
	ev = mrc_ev_pick(&req->health.table, MRC_NO_EV);
	if (ev == MRC_NO_EV)
		return false;

	build_write(req, now, mrc_req_message_of(req, seq), seq, ev, pkt, source);
	mark_resent(req, pkt, stuck ? MRC_EVENT_RESEND_RNR : MRC_EVENT_RESEND_FOR_ACK);
	if (mrc_flight_remembers(flight, seq))
		mrc_flight_slot(flight, seq)->echoed = true;
	return true;
}

/*
 * MRC gives the AR and rtx bits of a probe no meaning. Our responder takes the
 * first as a request for an ACK, and the second for another return path.
 */
static bool send_tail_probe(struct mrc_req *req, u64 now, struct mrc_packet *pkt)
{
	struct mrc_timers *timers = &req->timers;
	/* The proven path may have just died, and any other may have long been dead. */
	u16 ev = timers->unanswered % 2 ? mrc_ev_pick(&req->health.table, MRC_NO_EV) :
					  mrc_health_pick_proven(&req->health, MRC_NO_EV);

	timers->probe_due = false;
	if (ev == MRC_NO_EV)
		return false;
	build_probe(req, pkt, ev, timers->probe_id);
	pkt->ack_request = true;
	pkt->retransmit = timers->unanswered;
	timers->unanswered++;
	timers->probe_sent[timers->probe_id % MRC_TAIL_PROBES] = now;
	timers->probe_ev[timers->probe_id % MRC_TAIL_PROBES] = ev;
	timers->probe_id = (timers->probe_id + 1) % MRC_PROBE_HEALTH;
	return true;
}

static bool send_health_probe(struct mrc_req *req, u64 now, struct mrc_packet *pkt)
{
	bool new_return;
	u16 ev = mrc_health_next_probe(&req->health, now, mrc_rtt_patience(&req->rtt), &new_return);

	if (ev == MRC_NO_EV)
		return false;
	build_probe(req, pkt, ev, MRC_PROBE_HEALTH | ev);
	pkt->retransmit = new_return;
	return true;
}

static bool next_packet(struct mrc_req *req, u64 now, struct mrc_packet *pkt,
			struct mrc_source *source)
{
	const struct mrc_timers *timers = &req->timers;

	if (req->status != MRC_STATUS_OK)
		return false;
	if (!timers->running && req->messages.acked != req->messages.posted)
		mrc_req_start_timers(req, now);

	if (unlikely(mrc_health_may_probe(&req->health)) && send_health_probe(req, now, pkt))
		return true;
	if (timers->pause_end)
		return false;
	return (timers->nudge_due && send_nudge(req, now, pkt, source)) ||
	       (timers->probe_due && send_tail_probe(req, now, pkt)) ||
	       send_data(req, now, pkt, source);
}

unsigned int mrc_req_burst(struct mrc_req *req, u64 now, struct mrc_segment *burst,
			   unsigned int budget)
{
	struct mrc_source source = {};
	unsigned int count;

	for (count = 0; count < budget && next_packet(req, now, &burst[count].pkt, &source);
	     count++) {
		burst[count].cookie = source.message;
		burst[count].offset = source.offset;
	}
	return count;
}
