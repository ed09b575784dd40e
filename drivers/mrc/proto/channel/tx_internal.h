/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of a channel's sending end share with each other. */
#ifndef MRC_PROTO_CHANNEL_TX_INTERNAL_H
#define MRC_PROTO_CHANNEL_TX_INTERNAL_H

#include "tx.h"

/* The id of a probe that tests an EV is this bit and the EV's id. Tail-loss probes count up. */
#define MRC_PROBE_HEALTH 0x8000

/* What one SACK shows, in sequence numbers. */
struct mrc_report {
	u64 trigger_sent; /* when the packet or probe that drew it left; 0 if not known */
	u64 bitmap;
	u32 base;
	u32 first; /* the packet after its cumulative ack */
	u32 received; /* @first plus the packets above it that have arrived */
	bool counts; /* the SACK says how many those are */
};

/* Whether the awaited packet has arrived, with all before it, and lacks only its transport ACK. */
static inline bool mrc_tx_lacks_ack(const struct mrc_tx *tx)
{
	return tx->has_awaited && mrc_seq_before(tx->awaited, tx->flight.first);
}

/*
 * Whether the peer has stopped at a may_stall packet that it keeps. Only a SACK shows
 * that: an ACK that a response stood in for says nothing of later packets.
 */
static inline bool mrc_tx_peer_has_stalled(const struct mrc_tx *tx)
{
	const struct mrc_flight *flight = &tx->flight;

	return flight->first == tx->sacked && mrc_flight_is_stalled(flight) &&
	       mrc_flight_slot(flight, flight->first)->may_stall;
}

/*
 * Whether segments are waiting, and nearly a third of the peer's window is outstanding. By then a
 * hole would stop the sender, as it takes three round trips to mend.
 */
static inline bool mrc_tx_window_is_short(const struct mrc_tx *tx)
{
	return tx->flight.next - tx->flight.first >= (u32)tx->mpr * MRC_MPR_UNIT * 5 / 16 &&
	       tx->run.count && tx->config.grows;
}

/* A channel of responses keeps quiet until its first: the peer may know only MRC 1.0. */
static inline bool mrc_tx_may_probe_paths(const struct mrc_tx *tx)
{
	return !tx->config.conn.responses || tx->sent_bytes || tx->timers.running;
}

/* tx_window.c. mrc_tx_ask() returns the vendor_info for a probe that leaves now. */
bool mrc_tx_should_ask(const struct mrc_tx *tx, u64 now);
u8 mrc_tx_ask(struct mrc_tx *tx, u64 now);
void mrc_tx_take_grant(struct mrc_tx *tx, u8 granted, u32 first);

/* For feedback, whose events are this channel's. */
static inline struct mrc_cc *mrc_tx_cc(const struct mrc_tx *tx)
{
	tx->cc->nscc.observer = tx->config.conn.observer;
	return tx->cc;
}

static inline void mrc_tx_charge_window(struct mrc_tx *tx)
{
	mrc_qpcc_set_inflight(tx->config.qpcc, &tx->claim,
			      tx->timers.silent ? 0 : mrc_tx_inflight(tx));
}

/* After a change to what is in flight: passes the room that has come free on. */
static inline void mrc_tx_share_room(struct mrc_tx *tx)
{
	mrc_tx_charge_window(tx);
	if (tx->config.qpcc->first)
		mrc_qpcc_grant(tx->config.qpcc, &tx->claim);
}

/* tx_loss.c */
void mrc_tx_leave_planes(struct mrc_tx *tx);
void mrc_tx_deliver(struct mrc_tx *tx, u64 now, u32 base, u64 bits);
void mrc_tx_first_copy_arrived(struct mrc_tx *tx, u64 now, u32 seq);
void mrc_tx_advance(struct mrc_tx *tx, u64 now, u32 first);
void mrc_tx_resend(struct mrc_tx *tx, u64 now, u32 seq, enum mrc_event_id cause);
void mrc_tx_lose(struct mrc_tx *tx, u64 now, u32 seq, enum mrc_event_id cause);
void mrc_tx_take_trim(struct mrc_tx *tx, u64 now, u32 seq, bool last_hop);
void mrc_tx_find_losses(struct mrc_tx *tx, u64 now, const struct mrc_report *report);

/* tx_timer.c */
void mrc_tx_start_timers(struct mrc_tx *tx, u64 now);
void mrc_tx_note_refusal(struct mrc_tx *tx, u64 now);
void mrc_tx_note_waiting(struct mrc_tx *tx, u64 now);
void mrc_tx_note_reply(struct mrc_tx *tx, u64 now, bool progress);
void mrc_tx_charge_nack(struct mrc_tx *tx, u64 now, u32 seq);

#endif /* MRC_PROTO_CHANNEL_TX_INTERNAL_H */
