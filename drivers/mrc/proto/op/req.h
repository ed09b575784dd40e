/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The requester's state, shared by its files:
 *
 *   requester.c   set-up, posting and completion
 *   req_send.c    which packet leaves next
 *   req_reply.c   what ACKs, SACKs and NACKs mean
 *   req_loss.c    which packets have arrived, and which are lost
 *   req_timer.c   what to do when replies fail to come
 */
#ifndef MRC_PROTO_OP_REQ_H
#define MRC_PROTO_OP_REQ_H

#include <linux/minmax.h>

#include "../cc/cc.h"
#include "../channel/flight.h"
#include "../path/health.h"
#include "requester.h"
#include "../path/rtt.h"

/* Probes that test an EV bear this bit and its id. Those that look for losses are counted. */
#define MRC_PROBE_HEALTH 0x8000
#define MRC_TAIL_PROBES 8

struct mrc_source {
	u32 message;
	u32 offset;
};

struct mrc_posted {
	u64 remote_addr;
	u32 rkey;
	u32 length;
	u32 imm;
	u32 first; /* its packets, set when the first of them leaves */
	u32 last;
	u16 rqmsn;
	u8 has_imm : 1;
	u8 solicited : 1;
	u8 signaled : 1;
	u8 fenced : 1;
};

/**
 * struct mrc_messages - the send queue; @completed <= @acked <= @sending <= @posted
 * @ring: by message number
 * @completed: the next message for mrc_req_complete()
 * @acked: the first that no transport ACK covers
 * @sending: the one that the next new packet belongs to
 * @posted: the number that the next one will get
 * @offset: of that packet in its message
 * @failed: the message that bears the requester's status, or with @unreadable is going to
 * @rqmsn: WriteIMMs posted
 * @wimm_inflight: WriteIMMs begun and not acknowledged
 * @unreadable: see mrc_req_source_lost()
 */
struct mrc_messages {
	struct mrc_posted *ring;
	u32 completed;
	u32 acked;
	u32 sending;
	u32 posted;
	u32 offset;
	u32 failed;
	u16 rqmsn;
	u16 wimm_inflight;
	bool unreadable;
};

/**
 * struct mrc_timers - see req_timer.c
 * @last_send: when a WRITE or tail probe last left
 * @last_progress: when a reply last told of an arrival, or work began
 * @retry_start: when the current wait of the retry schedule began
 * @last_retry: when a retry was last taken, or the schedule began
 * @ack_owed: since when a message has been SACKed and not ACKed, or 0
 * @pause_end: nothing is sent before this; 0 if there is no pause
 * @probe_sent: when the last few tail probes left, by their ids
 * @probe_ev: the EVs that they took
 * @probe_id: of the next tail probe
 * @probes: tail probes since the last progress
 * @retries: of the retry schedule, since the last progress
 * @nacks: that held up the whole QP, since the last progress
 * @rnr_retries: for the WriteIMM that lacks a receive
 * @running: there is work that has not been acknowledged
 * @heard: a reply has come since the last progress
 * @unresolved: a packet has waited for ARP or ND since then
 * @unanswered: tail probes since the last reply
 * @rnr: the pause is for want of a receive
 * @probe_due: a tail probe is to be sent
 * @nudge_due: a packet that has arrived is to be sent again, to draw a reply
 * @overrun_due: the next resend need not fit the congestion window
 */
struct mrc_timers {
	u64 last_send;
	u64 last_progress;
	u64 retry_start;
	u64 last_retry;
	u64 ack_owed;
	u64 pause_end;
	u64 probe_sent[MRC_TAIL_PROBES];
	u16 probe_ev[MRC_TAIL_PROBES];
	u16 probe_id;
	u8 probes;
	u8 retries;
	u8 nacks;
	u8 rnr_retries;
	bool running;
	bool heard;
	bool unresolved;
	u32 unanswered;
	bool rnr;
	bool probe_due;
	bool nudge_due;
	bool overrun_due;
};

/**
 * struct mrc_req - a requester
 * @config: as given
 * @status: MRC_STATUS_OK until it stops
 * @messages: the send queue
 * @flight: the packets
 * @timers: the deadlines
 * @rtt: for the deadlines and for finding losses
 * @cc: the congestion window
 * @newest_echo: when the latest packet that has drawn a SACK was sent
 * @last_acked: the packet before @acked. Its SACK may follow the ACK, and by then
 *	a new packet may have taken its slot.
 * @remembered: the oldest packet that a reply may still speak of
 * @acked: the first packet that no transport ACK covers
 * @sacked: the first packet that no SACK has covered cumulatively
 * @refused: with @has_refused, the lowest packet that the peer had no room for
 * @rcvd_units: the highest byte count that a SACK has given
 * @sent_bytes: of all WRITEs, resends included, which no such count can exceed
 * @unplaced_bytes: how much of that count belongs to packets not yet named
 * @unasked_bytes: sent since a packet last asked for a SACK
 * @unasked_packets: the same in packets
 * @mpr: the peer's window now
 * @has_refused: see @refused; it lapses when the cumulative ack moves
 * @health: the paths
 */
struct mrc_req {
	struct mrc_req_config config;
	enum mrc_status status;
	struct mrc_messages messages;
	struct mrc_flight flight;
	struct mrc_timers timers;
	struct mrc_rtt rtt;
	struct mrc_cc cc;
	u64 newest_echo;
	struct mrc_slot last_acked;
	u32 remembered;
	u32 acked;
	u32 sacked;
	u32 refused;
	u32 rcvd_units;
	u64 sent_bytes;
	u32 unplaced_bytes;
	u32 unasked_bytes;
	u32 unasked_packets;
	u8 mpr;
	bool has_refused;
	struct mrc_health health;
};

/* What one SACK shows, in sequence numbers. */
struct mrc_report {
	u64 trigger_sent; /* when the packet or probe that drew it left; 0 if not known */
	u64 bitmap;
	u32 base;
	u32 first; /* the packet after its cumulative ack */
	u32 received; /* @first plus the packets above it that have arrived */
	bool counts; /* the SACK says how many those are */
};

static inline struct mrc_posted *mrc_req_message(const struct mrc_req *req, u32 number)
{
	return &req->messages.ring[number & (req->config.max_messages - 1)];
}

static inline u32 mrc_req_nominal_size(const struct mrc_req *req, u32 payload, bool has_imm)
{
	return MRC_NOMINAL_HEADER + MRC_UDP_LEN + MRC_BTH_LEN +
	       mrc_opcodes[MRC_OP_WRITE_ONLY + has_imm].headers +
	       (req->config.timestamps ? MRC_TSETH_LEN : 0) + ALIGN(payload, 4) + MRC_ICRC_LEN;
}

static inline u32 mrc_req_inflight(const struct mrc_req *req)
{
	return req->flight.bytes - min(req->flight.bytes, req->unplaced_bytes);
}

/* Whether the oldest message has arrived whole and lacks only its transport ACK. */
static inline bool mrc_req_awaits_ack(const struct mrc_req *req)
{
	return req->messages.acked != req->messages.sending &&
	       mrc_seq_before(mrc_req_message(req, req->messages.acked)->last, req->flight.first);
}

static inline void mrc_req_ack_message(struct mrc_req *req)
{
	req->messages.wimm_inflight -= mrc_req_message(req, req->messages.acked++)->has_imm;
	req->timers.ack_owed = 0;
}

/* requester.c */
u32 mrc_req_message_of(const struct mrc_req *req, u32 seq);
void mrc_req_check_source(struct mrc_req *req);

/* req_loss.c */
void mrc_req_deliver(struct mrc_req *req, u64 now, u32 base, u64 bits);
void mrc_req_advance(struct mrc_req *req, u64 now, u32 first);
void mrc_req_resend(struct mrc_req *req, u32 seq, enum mrc_event_id cause);
void mrc_req_lose(struct mrc_req *req, u64 now, u32 seq, enum mrc_event_id cause);
void mrc_req_find_losses(struct mrc_req *req, u64 now, const struct mrc_report *report);

/* req_timer.c */
void mrc_req_start_timers(struct mrc_req *req, u64 now);
void mrc_req_note_reply(struct mrc_req *req, u64 now, bool progress);
void mrc_req_note_advance(struct mrc_req *req);
void mrc_req_charge_nack(struct mrc_req *req, u64 now, u32 seq);
void mrc_req_wait_for_receive(struct mrc_req *req, u64 now, u8 rnr_timer);

#endif /* MRC_PROTO_OP_REQ_H */
