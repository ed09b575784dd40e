// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the receiving end's ACKs, NAKs, SACKs and NACKs. */
#include <linux/limits.h>
#include <linux/time64.h>

#include "../path/entropy.h"
#include "rx.h"

/* The end of the pressure is announced this often, in case SACKs are lost. */
#define RESTORE_REPEATS 8
/* A peer that has been silent for this long is not waiting for an ACK, or it would have probed. */
#define PARTING_TIME NSEC_PER_SEC

void mrc_rx_set_pressure(struct mrc_rx *rx, u8 pressure)
{
	rx->pressure = min_t(u8, pressure, MRC_MAX_PRESSURE);
	if (pressure)
		rx->restores = RESTORE_REPEATS;
}

static void start_reply(struct mrc_rx *rx, const struct mrc_trigger *trigger,
			struct mrc_packet *pkt, u8 opcode, u32 seq)
{
	const struct mrc_return_path *path = mrc_returns_get(rx->returns, trigger->path.plane);

	mrc_packet_start(pkt, opcode, rx->config.conn.remote_qpn, seq);
	pkt->path = (struct mrc_path){ .entropy = path->entropy,
				       .plane = path->plane,
				       .traffic_class = MRC_CLASS_CONTROL };
	pkt->response = rx->config.conn.responses;
	pkt->retransmit = opcode != MRC_OP_ACK && trigger->retransmit;
	mrc_wire_set_length(pkt);
}

static u16 echo_time(const struct mrc_rx *rx, const struct mrc_trigger *trigger, u64 now)
{
	bool report = rx->config.service_time && now > trigger->arrival;

	return mrc_wire_echo_time(&trigger->timestamp, report ? now - trigger->arrival : 0);
}

static void build_ack(struct mrc_rx *rx, struct mrc_packet *pkt, u32 seq, u8 syndrome)
{
	start_reply(rx, &rx->trigger, pkt, MRC_OP_ACK, seq);
	pkt->ack = (struct mrc_ack){ .msn = rx->msn & MRC_PSN_MASK, .syndrome = syndrome };
	rx->acked_msn = rx->msn;
	rx->ack_due = false;
}

static void build_nack(struct mrc_rx *rx, struct mrc_trigger *trigger, u64 now,
		       struct mrc_packet *pkt)
{
	u8 reason = trigger->nack_reason;

	start_reply(rx, trigger, pkt, MRC_OP_NACK, trigger->nack_seq);
	pkt->nack = (struct mrc_nack){
		.entropy = trigger->path.entropy,
		.psn = pkt->psn,
		.spdcid = rx->config.conn.remote_qpn,
		.dpdcid = rx->config.conn.local_qpn,
		.timestamp = echo_time(rx, trigger, now),
		.reason = reason,
		.vendor_info = trigger->nack_info,
	};
	/* MRC has a trim NACK state the length that the trimmed packet had. */
	if (reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP)
		pkt->path.udp_length = trigger->path.udp_length;
	trigger->nack_reason = 0;
}

static void build_failure(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt)
{
	/* A NACK has no room for the MSN, which says what did succeed, so an ACK goes first. */
	if (rx->unexpected && rx->msn != rx->acked_msn) {
		build_ack(rx, pkt, rx->expected - 1, MRC_SYNDROME_ACK);
		return;
	}
	if (rx->unexpected) {
		mrc_rx_queue_nack(rx, rx->failed_seq, MRC_NACK_UNEXP_EVENT, 0);
		build_nack(rx, &rx->trigger, now, pkt);
	} else {
		build_ack(rx, pkt, rx->failed_seq, rx->status + MRC_STATUS_TO_SYNDROME);
	}
	rx->failure_due = false;
}

/*
 * The bitmap starts at the lowest arrival that has not been reported, so a
 * peer can trust what it has heard of everything below the bitmap's end.
 * With nothing to report, successive SACKs sweep the window, which makes up for
 * lost ones.
 */
static u32 choose_bitmap_base(struct mrc_rx *rx)
{
	u32 cack = rx->expected - 1, top = rx->end - MRC_SACK_BITS;
	u32 base;

	if (!mrc_seq_before(cack, top))
		return cack;

	base = mrc_bitmap_find(&rx->unreported, rx->expected, rx->end);
	if (base == rx->end) {
		base = rx->sweep - cack < rx->end - cack ? rx->sweep : cack;
		rx->sweep = base + MRC_SACK_BITS;
	}
	if (mrc_seq_before(top, base))
		base = top;
	/* MRC wants all 64 bits within a window that starts at the cumulative ack itself. */
	return base == cack + mrc_rx_window(rx) - MRC_SACK_BITS + 1 ? base - 1 : base;
}

static void fill_bitmap(struct mrc_rx *rx, const struct mrc_trigger *trigger, struct mrc_sack *sack)
{
	u32 cack = rx->expected - 1;
	u32 base, span;
	u64 bits;

	/* The SACK names its trigger, wherever the bitmap lies. */
	span = rx->end - rx->expected;
	if (trigger->accepted && trigger->seq - rx->expected < span)
		mrc_bitmap_clear(&rx->unreported, trigger->seq);

	base = choose_bitmap_base(rx);
	bits = mrc_bitmap_read(&rx->received, base) & mrc_seq_span(base, rx->expected, rx->end);
	mrc_bitmap_remove(&rx->unreported, base, bits);
	sack->bitmap = bits | (base == cack);
	sack->bitmap_offset = base - cack;
}

static u16 trigger_offset(const struct mrc_rx *rx, const struct mrc_trigger *trigger)
{
	s32 offset = trigger->seq - (rx->expected - 1);

	if (trigger->is_probe)
		return trigger->probe_id;
	return trigger->accepted && offset >= S16_MIN ? offset : 0;
}

static void fill_flow_control(struct mrc_rx *rx, struct mrc_sack *sack)
{
	u8 withheld = rx->config.mpr * rx->pressure / (MRC_MAX_PRESSURE + 1);

	if (rx->config.conn.dynamic_mpr)
		sack->mpr = rx->config.mpr - withheld;
	if (rx->rings.mpr > rx->config.mpr)
		sack->grown_mpr = rx->rings.mpr;
	sack->cwnd_penalty = rx->pressure;
	if (!rx->pressure && rx->restores) {
		rx->restores--;
		sack->restore_cwnd = true;
	}
}

static void build_sack(struct mrc_rx *rx, struct mrc_trigger *trigger, u64 now,
		       struct mrc_packet *pkt)
{
	u32 cack = rx->expected - 1;

	start_reply(rx, trigger, pkt, MRC_OP_SACK, trigger->is_probe ? 0 : cack);
	pkt->sack = (struct mrc_sack){
		.entropy = trigger->path.entropy,
		.cack_psn = cack & MRC_PSN_MASK,
		.rcvd_bytes = (rx->rcvd_bytes + (1U << MRC_RCVD_SHIFT) - 1) >> MRC_RCVD_SHIFT,
		.ack_offset = trigger_offset(rx, trigger),
		.spdcid = rx->config.conn.remote_qpn,
		.dpdcid = rx->config.conn.local_qpn,
		.timestamp = echo_time(rx, trigger, now),
		.ooo_count = rx->waiting,
		.mark = trigger->path.congested ? MRC_MARK_SKIP_ONCE : MRC_MARK_NONE,
		.answers_probe = trigger->is_probe,
	};
	fill_bitmap(rx, trigger, &pkt->sack);
	fill_flow_control(rx, &pkt->sack);
	rx->unsacked_bytes = 0;
	rx->unsacked_packets = 0;
	trigger->sack_due = false;
}

/* The oldest trigger that waits for a NACK or, unless @nack, for a SACK; or NULL. */
static __always_inline struct mrc_trigger *next_trigger(struct mrc_rx *rx, bool nack)
{
	unsigned int i;

	for (i = 0; i < rx->backlog_count; i++)
		if (nack ? rx->backlog[i].nack_reason : rx->backlog[i].sack_due)
			return &rx->backlog[i];
	return (nack ? rx->trigger.nack_reason : rx->trigger.sack_due) ? &rx->trigger : NULL;
}

static bool is_routine(const struct mrc_trigger *trigger)
{
	return trigger->accepted && !trigger->retransmit && !trigger->path.congested &&
	       !trigger->nack_reason;
}

/*
 * While nothing is missing or marked, the last SACK of a batch says all that the earlier ones
 * would. But each plane's round trip is timed apart, so each keeps one.
 */
static void merge_sacks(struct mrc_rx *rx)
{
	u32 planes = rx->trigger.sack_due ? BIT(rx->trigger.path.plane) : 0;
	unsigned int i;

	if (rx->waiting || !is_routine(&rx->trigger))
		return;
	for (i = 0; i < rx->backlog_count; i++)
		if (!is_routine(&rx->backlog[i]))
			return;
	while (i--) {
		struct mrc_trigger *trigger = &rx->backlog[i];

		if (planes & BIT(trigger->path.plane))
			trigger->sack_due = false;
		else if (trigger->sack_due)
			planes |= BIT(trigger->path.plane);
	}
}

static bool build_reply(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt)
{
	struct mrc_trigger *trigger;

	if (rx->status != MRC_STATUS_OK) {
		if (!rx->failure_due)
			return false;
		build_failure(rx, now, pkt);
		return true;
	}

	/*
	 * An ACK is sent for a packet that asked, and with any SACK once the MSN has risen.
	 * The SACKs go first: some peers discard a SACK whose packets have been
	 * acknowledged, and with it all that their congestion control lives on.
	 */
	trigger = next_trigger(rx, false);
	if (trigger) {
		rx->ack_due |= rx->msn != rx->acked_msn;
		build_sack(rx, trigger, now, pkt);
		return true;
	}
	if (rx->ack_due) {
		build_ack(rx, pkt, rx->expected - 1, MRC_SYNDROME_ACK);
		return true;
	}
	trigger = next_trigger(rx, true);
	if (trigger)
		build_nack(rx, trigger, now, pkt);
	return trigger;
}

bool mrc_rx_parting_ack(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt)
{
	if (rx->status != MRC_STATUS_OK || !rx->msn || !rx->returns->planes ||
	    now > rx->trigger.arrival + PARTING_TIME)
		return false;
	rx->trigger.path.plane = mrc_plane_after(rx->returns->planes, rx->trigger.path.plane);
	build_ack(rx, pkt, rx->expected - 1, MRC_SYNDROME_ACK);
	return pkt->path.plane;
}

bool mrc_rx_reply(struct mrc_rx *rx, u64 now, struct mrc_packet *pkt)
{
	if (rx->backlog_count)
		merge_sacks(rx);
	/* If a profile denies every EV, a reply has no way back and is dropped. */
	while (build_reply(rx, now, pkt))
		if (pkt->path.plane)
			return true;
	rx->backlog_count = 0;
	return false;
}
