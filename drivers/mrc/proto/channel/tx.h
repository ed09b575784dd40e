/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The sending end of a channel. Its user queues runs of segments, one run at a
 * time. The channel gives each segment a PSN and a path, and hands it out again
 * until it has arrived. The user then adds the opcode and what follows the BTH.
 *
 *   tx.c        which packet leaves next
 *   tx_reply.c  what ACKs, SACKs and NACKs mean
 *   tx_loss.c   which packets have arrived, and which are lost
 *   tx_timer.c  what to do when replies fail to come
 *   tx_window.c how to get a larger window
 *
 * Sizes are the nominal bytes of congestion control.
 */
#ifndef MRC_PROTO_CHANNEL_TX_H
#define MRC_PROTO_CHANNEL_TX_H

#include <linux/minmax.h>

#include "../path/health.h"
#include "flight.h"
#include "qpcc.h"
#include "window.h"

/* The answers to this many of the latest tail-loss probes are recognized. */
#define MRC_TLP_HISTORY 8

/**
 * struct mrc_run - segments with consecutive PSNs
 * @cookie: comes back with each sending of each of them
 * @count: how many there are; in a channel, how many have yet to leave
 * @size: of each but the last
 * @last_size: of the last
 * @prompt: someone is waiting for the ACK of the last
 * @may_stall: the peer may keep the last, and yet be unable to act on it
 * @first_may_stall: likewise the first, until it has left
 */
struct mrc_run {
	u32 cookie;
	u32 count;
	u16 size;
	u16 last_size;
	bool prompt;
	bool may_stall;
	bool first_may_stall;
};

/**
 * struct mrc_timers - see tx_timer.c
 * @last_send: when a segment or tail-loss probe last left
 * @last_heard: when a reply last came
 * @last_progress: when a reply last told of an arrival, or work began
 * @retry_start: when the current wait of the retry schedule began
 * @last_retry: when a retry was last taken, or the schedule began
 * @ack_wait_start: since when the awaited packet has been SACKed and not ACKed, or 0
 * @waiting_since: since when the channel has only waited for room, or 0
 * @doubted: when such a wait last ended because the peer was answering nobody
 * @excused: when the host's own queue last refused a packet
 * @pause_end: nothing is sent before this; 0 if there is no pause
 * @tlp_sent: when the last few tail-loss probes left, by their ids
 * @tlp_ev: the EVs that they took
 * @unanswered: tail-loss probes since the last reply
 * @refusals: by the host's own queue, since the last progress
 * @tlp_id: of the next one
 * @probe_timeouts: since the last progress
 * @retries: of the retry schedule, since the last progress
 * @failures: of the oldest packet to arrive, since the last progress
 * @running: there is work that has not been acknowledged
 * @guessing: no RTT was known at the last probe timeout
 * @heard: a reply has come since the last progress
 * @silent: replies are overdue, so what is in flight takes no room from other channels
 * @unresolved: a packet has waited for ARP or ND since the last progress
 * @tlp_due: a tail-loss probe is to be sent
 * @duplicate_due: a packet that has arrived is to be sent again, to draw a reply
 * @ignore_cwnd: the next resend need not fit the congestion window
 * @must_ask: likewise, but it waits for the host's own queue. That has refused a packet, and
 *	those in flight may not have asked for the SACK that would make room.
 */
struct mrc_timers {
	u64 last_send;
	u64 last_heard;
	u64 last_progress;
	u64 retry_start;
	u64 last_retry;
	u64 ack_wait_start;
	u64 waiting_since;
	u64 doubted;
	u64 excused;
	u64 pause_end;
	u64 tlp_sent[MRC_TLP_HISTORY];
	u16 tlp_ev[MRC_TLP_HISTORY];
	u32 unanswered;
	u16 refusals;
	u16 tlp_id;
	u8 probe_timeouts;
	u8 retries;
	u8 failures;
	bool running;
	bool guessing;
	bool heard;
	bool silent;
	bool unresolved;
	bool tlp_due;
	bool duplicate_due;
	bool ignore_cwnd;
	bool must_ask;
};

/**
 * struct mrc_growth - see tx_window.c
 * @next_ask: the peer is not asked for a larger window before this
 * @asked: the MPR that it was last asked for, until it grants more; or 0
 * @granted: the MPR that its SACKs give, or 0
 * @tries: how often it has been asked since the window changed
 */
struct mrc_growth {
	u64 next_ask;
	u8 asked;
	u8 granted;
	u8 tries;
};

/**
 * struct mrc_tx - the sending end of a channel
 * @config: as given
 * @pool: the EVs. This and the next are the user's, and may outlive the channel.
 * @health: judges the EVs
 * @cc: the congestion window, which is the QPCC's
 * @rtt: likewise
 * @claim: its part in the QPCC
 * @status: MRC_STATUS_OK until the channel stops
 * @run: the segments that have yet to leave for the first time
 * @flight: those that have left
 * @rings: the size of @flight
 * @growth: of the peer's window
 * @timers: the deadlines
 * @newest_echo: when the latest packet that has drawn a SACK was sent
 * @sent_bytes: of all segments, resends included
 * @last_acked: the packet before @acked. Its SACK may follow the ACK, and by then
 *	a new packet may have taken its slot.
 * @remembered: the oldest packet that a reply may still speak of
 * @acked: the first packet that no transport ACK covers
 * @sacked: the first packet that no SACK has covered cumulatively
 * @awaited: with @has_awaited, the packet of mrc_tx_await_ack()
 * @awaited_cookie: its cookie, as its slot may have been taken too
 * @refused: with @has_refused, the lowest packet that the peer had no room for
 * @withdrawn_first: with @has_withdrawn, the first packet of mrc_tx_withdraw()
 * @withdrawn_last: and the last
 * @rcvd_units: the highest byte count that a SACK has given
 * @unnamed_bytes: how much of that count belongs to packets that no SACK has named
 * @unasked_bytes: sent since a packet last asked for a SACK
 * @unasked_packets: the same in packets
 * @judged_planes: those whose way back the reply at hand has spoken for or against
 * @mpr: the peer's window now
 * @has_awaited: it lapses when that packet is ACKed
 * @has_refused: it lapses when the cumulative ack moves
 * @has_withdrawn: until mrc_tx_check_withdrawn() decides
 */
struct mrc_tx {
	struct mrc_tx_config config;
	struct mrc_ev_pool *pool;
	struct mrc_health *health;
	struct mrc_cc *cc;
	struct mrc_rtt *rtt;
	struct mrc_claim claim;
	enum mrc_status status;
	struct mrc_run run;
	struct mrc_flight flight;
	struct mrc_rings rings;
	struct mrc_growth growth;
	struct mrc_timers timers;
	u64 newest_echo;
	u64 sent_bytes;
	struct mrc_slot last_acked;
	u32 remembered;
	u32 acked;
	u32 sacked;
	u32 awaited;
	u32 awaited_cookie;
	u32 refused;
	u32 withdrawn_first;
	u32 withdrawn_last;
	u32 rcvd_units;
	u32 unnamed_bytes;
	u32 unasked_bytes;
	u32 unasked_packets;
	u32 judged_planes;
	u8 mpr;
	bool has_awaited;
	bool has_refused;
	bool has_withdrawn;
};

/* What a reply leaves for the channel's user to do. */
enum mrc_tx_news {
	MRC_TX_NOTHING,
	/* A transport ACK covers more packets; see mrc_tx_is_acked(). */
	MRC_TX_ACK,
	/* The reply is a NAK of a packet that is outstanding. */
	MRC_TX_NAK,
	/* The peer cannot act on a may_stall segment. Pause the channel, or abort it. */
	MRC_TX_STALL,
};

/* @storage has mrc_flight_size() bytes. */
void mrc_tx_init(struct mrc_tx *tx, void *storage, const struct mrc_tx_config *config,
		 struct mrc_ev_pool *pool, struct mrc_health *health);
void mrc_tx_leave(struct mrc_tx *tx);
void mrc_tx_set_cc(struct mrc_tx *tx, const struct mrc_cc_profile *profile);

/* Call only while mrc_tx_has_run() is false. Returns the run's first sequence number. */
static inline u32 mrc_tx_queue(struct mrc_tx *tx, const struct mrc_run *run)
{
	tx->run = *run;
	return tx->flight.next;
}

static inline bool mrc_tx_has_run(const struct mrc_tx *tx)
{
	return tx->run.count;
}

/*
 * Fills @burst with at most @budget segments and probes, and returns how many. A
 * segment's opcode is 0. @next_size is that of the first segment of the run that
 * is ready to follow, or 0 if none is. If one is, the burst ends with this run.
 */
unsigned int mrc_tx_burst(struct mrc_tx *tx, u64 now, u32 next_size, struct mrc_segment *burst,
			  unsigned int budget);

/* Whether a further run would have to wait, if it began with @next_size and @more are waiting. */
bool mrc_tx_blocked(const struct mrc_tx *tx, u32 next_size, bool more);

/* A packet of a burst at @now did not fit in the host's own queue. */
void mrc_tx_unsent(struct mrc_tx *tx, u64 now, u32 psn);

enum mrc_tx_news mrc_tx_receive(struct mrc_tx *tx, u64 now, const struct mrc_packet *pkt);

/* The sequence number that a PSN in a reply stands for. */
static inline u32 mrc_tx_widen(const struct mrc_tx *tx, u32 psn)
{
	return mrc_seq_widen(psn, tx->flight.first);
}

static inline bool mrc_tx_is_acked(const struct mrc_tx *tx, u32 seq)
{
	return mrc_seq_before(seq, tx->acked);
}

/* Stands in for a transport ACK of @seq, which has been sent and which none covers yet. */
void mrc_tx_take_ack(struct mrc_tx *tx, u64 now, u32 seq);

/*
 * A SACK of @seq is not enough: once there is one, the channel probes until a
 * transport ACK comes. This does nothing while an earlier packet is awaited.
 */
static inline void mrc_tx_await_ack(struct mrc_tx *tx, u64 now, u32 seq, u32 cookie)
{
	if (tx->has_awaited)
		return;
	tx->has_awaited = true;
	tx->awaited = seq;
	tx->awaited_cookie = cookie;
	tx->timers.ack_wait_start = mrc_seq_before(seq, tx->flight.first) ? now : 0;
}

/* All has been ACKed, and no run is waiting. The timers stop until the next. */
static inline void mrc_tx_idle(struct mrc_tx *tx)
{
	tx->timers.running = false;
}

/* Whether the channel has work, and so a deadline. */
static inline bool mrc_tx_is_busy(const struct mrc_tx *tx)
{
	return tx->status == MRC_STATUS_OK && tx->timers.running;
}

/* The peer has shown by other means that it is at work, so its silence starts now. */
void mrc_tx_keep_alive(struct mrc_tx *tx, u64 now);

/* After MRC_TX_STALL: sends nothing for @duration, and then the stalled segment again. */
void mrc_tx_pause(struct mrc_tx *tx, u64 now, u64 duration);

/* After MRC_TX_STALL: the RTT, or a bound on it if none has been measured. */
u64 mrc_tx_reply_time(const struct mrc_tx *tx, u64 now);

/* Sends nothing from @first on any more. */
void mrc_tx_withdraw(struct mrc_tx *tx, u32 first, u32 last);

/* Whether packets have been withdrawn, and @seq is none of those before them. */
static inline bool mrc_tx_withholds(const struct mrc_tx *tx, u32 seq)
{
	return unlikely(tx->has_withdrawn) && !mrc_seq_before(seq, tx->withdrawn_first);
}

/*
 * If all before the withdrawn packets has been ACKed, the channel fails with
 * MRC_STATUS_LOCAL_ERROR, or goes on if the last of them has been ACKed too.
 */
void mrc_tx_check_withdrawn(struct mrc_tx *tx);

static inline void mrc_tx_abort(struct mrc_tx *tx, enum mrc_status status)
{
	if (tx->status == MRC_STATUS_OK)
		tx->status = status;
}

static inline u32 mrc_tx_inflight(const struct mrc_tx *tx)
{
	return tx->flight.bytes - min(tx->flight.bytes, tx->unnamed_bytes);
}

/* These are as in op/resize.h. @first_storage is that of mrc_tx_init(). */
void mrc_tx_grow(struct mrc_tx *tx, u64 now, void *storage);
bool mrc_tx_shrink(struct mrc_tx *tx, u64 now, void *first_storage);

static inline u64 mrc_tx_review_time(const struct mrc_tx *tx)
{
	return tx->status == MRC_STATUS_OK ? tx->rings.review : MRC_NEVER;
}

u64 mrc_tx_deadline(const struct mrc_tx *tx);
void mrc_tx_expire(struct mrc_tx *tx, u64 now);
void mrc_tx_await_neighbour(struct mrc_tx *tx);

#endif /* MRC_PROTO_CHANNEL_TX_H */
