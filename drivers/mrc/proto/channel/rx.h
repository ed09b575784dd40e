/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The receiving end of a channel. It answers probes, duplicates and trimmed
 * packets by itself. Its user accepts or refuses each new segment, and moves the
 * cumulative ack past each that it has finished with. No reply needs a timer.
 *
 *   rx.c         what each arriving packet calls for
 *   rx_reply.c   the ACKs, NAKs, SACKs and NACKs
 *   rx_window.c  a window that grows
 */
#ifndef MRC_PROTO_CHANNEL_RX_H
#define MRC_PROTO_CHANNEL_RX_H

#include <linux/minmax.h>

#include "../path/return.h"
#include "channel.h"
#include "window.h"

/* This many packets can wait for their SACKs and NACKs, besides the latest. */
#define MRC_RX_BACKLOG 8
/* A shorter payload counts as this much towards the next SACK. */
#define MRC_MIN_ACK_PACKET_SIZE 1024
/* However small the packets, two bitmaps show each, so that a lost SACK costs nothing. */
#define MRC_MAX_SACK_PACKETS (MRC_SACK_BITS / 2)

/**
 * struct mrc_trigger - a packet that has arrived, and the replies that are to echo it
 * @arrival: when it reached the device
 * @path: the way that it came
 * @timestamp: its own
 * @seq: its sequence number, unless it is a probe
 * @nack_seq: the packet that the NACK names
 * @probe_id: with @is_probe
 * @nack_reason: of the NACK that is due, or 0
 * @nack_info: its vendor_info
 * @sack_due: a SACK is to be sent
 * @is_probe: it is a probe
 * @accepted: a SACK may name @seq
 * @retransmit: its rtx bit
 */
struct mrc_trigger {
	u64 arrival;
	struct mrc_path path;
	struct mrc_timestamp timestamp;
	u32 seq;
	u32 nack_seq;
	u16 probe_id;
	u8 nack_reason;
	u8 nack_info;
	bool sack_due;
	bool is_probe;
	bool accepted;
	bool retransmit;
};

/**
 * struct mrc_rx - the receiving end of a channel
 * @config: as given
 * @returns: the paths for replies; they are the user's
 * @received: packets in the window that have been accepted
 * @unreported: those of them that no SACK has shown yet
 * @ack_requests: those of them that get an ACK when the cumulative ack passes them
 * @rings: the size of those three, and so of the window
 * @asked_at: the count of accepted packets when a larger window was last considered
 * @expected: the packet after the cumulative ack
 * @end: one more than the highest packet accepted
 * @sweep: where a SACK with no news starts its bitmap
 * @waiting: the number of bits set in @received
 * @rcvd_bytes: nominal size of all packets accepted
 * @msn: the count that ACKs report; see mrc_rx_advance()
 * @acked_msn: what the last ACK said of @msn
 * @sack_threshold: bytes that may arrive without a SACK
 * @unsacked_bytes: counted towards that
 * @unsacked_packets: accepted since the last SACK
 * @status: MRC_STATUS_OK until the channel stops
 * @failed_seq: the packet that stopped it
 * @failure_time: when the peer was last told
 * @pressure: see mrc_rx_set_pressure()
 * @restores: SACKs that have yet to say that the pressure is over
 * @backlog_count: entries in @backlog
 * @unexpected: the failure is reported by a NACK and not by a NAK
 * @stalled: see mrc_rx_stall()
 * @ack_due: an ACK is to be sent, news or not
 * @failure_due: the failure is to be reported
 * @trigger: the latest packet
 * @backlog: earlier ones whose replies have not been collected
 */
struct mrc_rx {
	struct mrc_rx_config config;
	struct mrc_returns *returns;
	struct mrc_bitmap received;
	struct mrc_bitmap unreported;
	struct mrc_bitmap ack_requests;
	struct mrc_rings rings;
	u32 asked_at;
	u32 expected;
	u32 end;
	u32 sweep;
	u32 waiting;
	u32 rcvd_bytes;
	u32 msn;
	u32 acked_msn;
	u32 sack_threshold;
	u32 unsacked_bytes;
	u32 unsacked_packets;
	enum mrc_status status;
	u32 failed_seq;
	u64 failure_time;
	u8 pressure;
	u8 restores;
	u8 backlog_count;
	bool unexpected;
	bool stalled;
	bool ack_due;
	bool failure_due;
	struct mrc_trigger trigger;
	struct mrc_trigger backlog[MRC_RX_BACKLOG];
};

/* The bytes of storage that mrc_rx_init() needs; a multiple of 8. */
size_t mrc_rx_size(u8 mpr);
void mrc_rx_init(struct mrc_rx *rx, void *storage, const struct mrc_rx_config *config,
		 struct mrc_returns *returns);

static inline u32 mrc_rx_window(const struct mrc_rx *rx)
{
	return rx->rings.mpr * MRC_MPR_UNIT;
}

static inline bool mrc_rx_in_window(const struct mrc_rx *rx, u32 seq)
{
	return seq - rx->expected < mrc_rx_window(rx);
}

/* The place of @seq in a ring of mrc_ring_size() entries. */
static inline u32 mrc_rx_index(const struct mrc_rx *rx, u32 seq)
{
	return seq & rx->received.mask;
}

/* Whether @seq, which is in the window, has been accepted. */
static inline bool mrc_rx_has(const struct mrc_rx *rx, u32 seq)
{
	return mrc_bitmap_test(&rx->received, seq);
}

/*
 * True if @pkt is a new segment, whose number mrc_rx_latest() then gives. The user
 * answers that with mrc_rx_accept(), mrc_rx_defer() or mrc_rx_fail().
 */
bool mrc_rx_receive(struct mrc_rx *rx, u64 arrival, const struct mrc_packet *pkt);

static inline u32 mrc_rx_latest(const struct mrc_rx *rx)
{
	return rx->trigger.seq;
}

/* Reports an event of the latest packet. */
void mrc_rx_notify(const struct mrc_rx *rx, enum mrc_event_id id);

static inline void mrc_rx_accept(struct mrc_rx *rx, const struct mrc_packet *pkt, u32 payload)
{
	u32 seq = rx->trigger.seq;

	mrc_bitmap_set(&rx->received, seq);
	mrc_bitmap_set(&rx->unreported, seq);
	if (pkt->ack_request)
		mrc_bitmap_set(&rx->ack_requests, seq);
	rx->waiting++;
	if (!mrc_seq_before(seq, rx->end))
		rx->end = seq + 1;
	rx->trigger.accepted = true;

	rx->rcvd_bytes += pkt->path.udp_length + MRC_NOMINAL_HEADER;
	rx->unsacked_bytes += max_t(u32, payload, MRC_MIN_ACK_PACKET_SIZE);
	rx->unsacked_packets++;
	rx->trigger.sack_due = rx->unsacked_bytes > rx->sack_threshold ||
			       rx->unsacked_packets >= MRC_MAX_SACK_PACKETS || pkt->ack_request ||
			       pkt->retransmit || pkt->path.congested;
}

/* Drops the new segment for @why, and has it sent again when the cumulative ack has moved. */
void mrc_rx_defer(struct mrc_rx *rx, enum mrc_event_id why);

/* Whether the packet at @rx->expected has been accepted, and may be acted on. */
static inline bool mrc_rx_head_is_ready(const struct mrc_rx *rx)
{
	return !rx->stalled && mrc_rx_has(rx, rx->expected);
}

/* The user has finished with that packet. If it @counts, the MSN of ACKs rises by one. */
static inline void mrc_rx_advance(struct mrc_rx *rx, bool counts)
{
	u32 seq = rx->expected++;

	rx->msn += counts;
	rx->waiting--;
	mrc_bitmap_clear(&rx->received, seq);
	mrc_bitmap_clear(&rx->unreported, seq);
	if (mrc_bitmap_test(&rx->ack_requests, seq)) {
		mrc_bitmap_clear(&rx->ack_requests, seq);
		rx->trigger.sack_due = true;
		rx->ack_due = true;
	}
}

/*
 * The user cannot act on that packet yet, and says why in the NACK's @vendor_info.
 * The packet is ready again when the peer next asks what has become of it.
 */
void mrc_rx_stall(struct mrc_rx *rx, u8 vendor_info);

/* Stops for good because of @seq, and tells the peer: if @unexpected by a NACK, or else a NAK. */
void mrc_rx_fail(struct mrc_rx *rx, u32 seq, enum mrc_status status, bool unexpected);

/* Stops for good, silently unless the channel had failed. */
static inline void mrc_rx_abort(struct mrc_rx *rx)
{
	if (rx->status == MRC_STATUS_OK)
		rx->status = MRC_STATUS_FLUSHED;
}

/* For the channel's own files: a NACK of @seq is to echo the latest packet. */
static inline void mrc_rx_queue_nack(struct mrc_rx *rx, u32 seq, enum mrc_nack_reason reason,
				     u8 vendor_info)
{
	rx->trigger.nack_seq = seq;
	rx->trigger.nack_reason = reason;
	rx->trigger.nack_info = vendor_info;
}

/* While this is false, as after most packets, mrc_rx_reply() has nothing. */
static inline bool mrc_rx_may_reply(const struct mrc_rx *rx)
{
	return rx->trigger.sack_due || rx->trigger.nack_reason || rx->backlog_count ||
	       rx->ack_due || rx->failure_due;
}

/* The next SACK, NACK, ACK or NAK, complete with its path. */
bool mrc_rx_reply(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt);

/* The last ACK once more, each time on the next plane; false if the peer cannot need it. */
bool mrc_rx_parting_ack(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt);

static inline bool mrc_rx_backlog_is_full(const struct mrc_rx *rx)
{
	return rx->backlog_count == MRC_RX_BACKLOG;
}

/* SACKs pass @pressure on as the window penalty and, with dynamic MPR, narrow the window. */
void mrc_rx_set_pressure(struct mrc_rx *rx, u8 pressure);

/* For the channel's own files. */
void mrc_rx_use_rings(struct mrc_rx *rx, void *storage, u8 mpr);
void mrc_rx_take_ask(struct mrc_rx *rx, u8 order);

/* Changes the window to @mpr. @storage has mrc_rx_size() bytes, zeroed. */
void mrc_rx_move(struct mrc_rx *rx, u64 now, void *storage, u8 mpr);

static inline u64 mrc_rx_review_time(const struct mrc_rx *rx)
{
	return rx->status == MRC_STATUS_OK ? rx->rings.review : MRC_NEVER;
}

/* True if the window has fallen out of use, and its user is to move it back to the first size. */
bool mrc_rx_review(struct mrc_rx *rx, u64 now);

#endif /* MRC_PROTO_CHANNEL_RX_H */
