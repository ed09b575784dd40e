// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sorts arriving packets, and notes which replies they call for. */
#include <linux/time64.h>

#include "rx.h"

/* A SACK costs the two ends nearly as much as a full packet does. */
#define PACKETS_PER_SACK 16
#define FAILURE_REPEAT_INTERVAL (50 * NSEC_PER_USEC)

size_t mrc_rx_size(u8 mpr)
{
	return 3 * mrc_ring_size(mpr) / 8;
}

void mrc_rx_use_rings(struct mrc_rx *rx, void *storage, u8 mpr)
{
	u32 ring = mrc_ring_size(mpr);
	u64 *words = storage;

	rx->rings.mpr = mpr;
	rx->received = (struct mrc_bitmap){ words, ring - 1 };
	rx->unreported = (struct mrc_bitmap){ words + ring / 64, ring - 1 };
	rx->ack_requests = (struct mrc_bitmap){ words + 2 * ring / 64, ring - 1 };
}

void mrc_rx_init(struct mrc_rx *rx, void *storage, const struct mrc_rx_config *config,
		 struct mrc_returns *returns)
{
	rx->config = *config;
	rx->returns = returns;
	mrc_rx_use_rings(rx, storage, config->mpr);
	rx->rings.review = MRC_NEVER;
	rx->asked_at = config->first_psn;
	rx->expected = config->first_psn;
	rx->end = config->first_psn;
	rx->sweep = config->first_psn;
	rx->sack_threshold =
		PACKETS_PER_SACK * max_t(u32, config->conn.pmtu, MRC_MIN_ACK_PACKET_SIZE) - 1;
}

void mrc_rx_notify(const struct mrc_rx *rx, enum mrc_event_id id)
{
	const struct mrc_trigger *trigger = &rx->trigger;

	mrc_notify(rx->config.conn.observer, id, trigger->seq, trigger->path.entropy,
		   trigger->path.plane);
}

static __always_inline void set_trigger(struct mrc_rx *rx, u64 arrival,
					const struct mrc_packet *pkt)
{
	/*
	 * Each SACK or NACK tells the peer about one packet and its path, so a later
	 * one cannot stand for it. ACKs are cumulative, and one serves a whole batch.
	 */
	if (unlikely(rx->trigger.sack_due || rx->trigger.nack_reason) &&
	    !mrc_rx_backlog_is_full(rx)) {
		rx->backlog[rx->backlog_count++] = rx->trigger;
		if (rx->trigger.sack_due) {
			rx->unsacked_bytes = 0;
			rx->unsacked_packets = 0;
		}
	}
	rx->trigger = (struct mrc_trigger){
		.arrival = arrival,
		.path = pkt->path,
		.timestamp = pkt->timestamp,
		/* Exactly half the space away counts as ahead. */
		.seq = mrc_seq_widen(pkt->psn, rx->expected + 1),
		.retransmit = pkt->retransmit,
	};
}

static bool is_new_segment(const struct mrc_rx *rx)
{
	return mrc_rx_in_window(rx, rx->trigger.seq) && !mrc_rx_has(rx, rx->trigger.seq);
}

void mrc_rx_fail(struct mrc_rx *rx, u32 seq, enum mrc_status status, bool unexpected)
{
	rx->status = status;
	rx->unexpected = unexpected;
	rx->failed_seq = seq;
	rx->failure_time = rx->trigger.arrival;
	rx->failure_due = true;
}

/* Without this, a peer that missed the NAK and retries for ever would never stop. */
static void repeat_failure(struct mrc_rx *rx)
{
	mrc_rx_notify(rx, MRC_EVENT_DROP_AFTER_FAILURE);
	if (rx->status == MRC_STATUS_FLUSHED ||
	    rx->trigger.arrival < rx->failure_time + FAILURE_REPEAT_INTERVAL)
		return;
	rx->failure_time = rx->trigger.arrival;
	rx->failure_due = true;
	mrc_returns_change(rx->returns, rx->trigger.path.plane);
}

static void take_trimmed(struct mrc_rx *rx, const struct mrc_packet *pkt)
{
	bool last_hop = pkt->path.traffic_class == MRC_CLASS_TRIMMED_LASTHOP;

	mrc_rx_notify(rx, last_hop ? MRC_EVENT_DROP_TRIMMED_LASTHOP : MRC_EVENT_DROP_TRIMMED);
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) && is_new_segment(rx))
		mrc_rx_queue_nack(rx, rx->trigger.seq,
				  last_hop ? MRC_NACK_TRIMMED_LASTHOP : MRC_NACK_TRIMMED, 0);
}

/*
 * The peer is waiting for an ACK, or for the reason why there is none. Only this
 * ends a stall: the data of a peer that has given up or gone away must not land
 * long afterwards.
 */
static void repeat_outcome(struct mrc_rx *rx)
{
	rx->ack_due = true;
	rx->stalled = false;
}

static void take_qp_probe(struct mrc_rx *rx, const struct mrc_packet *pkt)
{
	rx->trigger.is_probe = true;
	rx->trigger.probe_id = pkt->probe.id;
	rx->trigger.sack_due = true;
	if ((pkt->probe.vendor_info & ~MRC_WINDOW_ORDER_MASK) == MRC_WINDOW_TAG)
		mrc_rx_take_ask(rx, pkt->probe.vendor_info & MRC_WINDOW_ORDER_MASK);
	if (pkt->ack_request)
		repeat_outcome(rx);
	if (pkt->retransmit)
		mrc_returns_change(rx->returns, pkt->path.plane);
}

static void take_duplicate(struct mrc_rx *rx, const struct mrc_packet *pkt)
{
	mrc_rx_notify(rx, MRC_EVENT_DROP_DUPLICATE);
	rx->trigger.accepted = true;
	rx->trigger.sack_due = true;
	rx->ack_due = true;
	/* This ACK cannot cover a packet that is still behind a hole, so another has to follow. */
	if (pkt->ack_request && mrc_rx_in_window(rx, rx->trigger.seq))
		mrc_bitmap_set(&rx->ack_requests, rx->trigger.seq);
	if (rx->trigger.seq == rx->expected)
		repeat_outcome(rx);
	/* The peer has resent what had arrived, so the replies may be getting lost. */
	if (pkt->retransmit)
		mrc_returns_change(rx->returns, pkt->path.plane);
}

bool mrc_rx_receive(struct mrc_rx *rx, u64 arrival, const struct mrc_packet *pkt)
{
	set_trigger(rx, arrival, pkt);
	if (rx->status != MRC_STATUS_OK)
		repeat_failure(rx);
	else if (mrc_packet_is_trimmed(pkt))
		take_trimmed(rx, pkt);
	else if (pkt->opcode == MRC_OP_PROBE)
		take_qp_probe(rx, pkt);
	else if (is_new_segment(rx))
		return true;
	else if (mrc_seq_before(rx->trigger.seq, rx->expected + mrc_rx_window(rx)))
		take_duplicate(rx, pkt);
	else
		mrc_rx_notify(rx, MRC_EVENT_DROP_OUTSIDE_WINDOW);
	return false;
}

void mrc_rx_defer(struct mrc_rx *rx, enum mrc_event_id why)
{
	mrc_rx_notify(rx, why);
	mrc_rx_queue_nack(rx, rx->trigger.seq, MRC_NACK_NO_PKT_BUFFER, 0);
}

void mrc_rx_stall(struct mrc_rx *rx, u8 vendor_info)
{
	rx->stalled = true;
	/*
	 * The SACK shows that the packet has arrived, and yet stops its cumulative ack
	 * short of it. That tells the peer this NACK from one for a passing shortage.
	 */
	rx->trigger.sack_due = true;
	mrc_bitmap_set(&rx->unreported, rx->expected);
	mrc_rx_queue_nack(rx, rx->expected, MRC_NACK_NO_RESOURCE, vendor_info);
}
