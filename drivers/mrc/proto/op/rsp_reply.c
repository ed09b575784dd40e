// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the responder's ACKs, NAKs, SACKs and NACKs, and chooses their way back. */
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "../path/entropy.h"
#include "../path/ev_set.h"
#include "rsp.h"

/* The end of the pressure is announced this often, in case SACKs are lost. */
#define RESTORE_REPEATS 8
/* Every so many changes a return path tries another plane: its own may work one way only. */
#define CHANGES_PER_DETOUR 4

static struct mrc_return_path *return_path(struct mrc_rsp *rsp)
{
	return &rsp->returns[(u8)(rsp->trigger.path.plane - 1) % MRC_MAX_PLANES];
}

static bool try_return(struct mrc_rsp *rsp, struct mrc_return_path *path, u8 plane)
{
	const struct mrc_ev_choice *choice = NULL;
	u32 random = mrc_random(&rsp->random);

	if (rsp->evs) {
		choice = mrc_ev_set_choose(rsp->evs, plane, random);
		if (!choice)
			return false;
	}
	path->entropy = choice ? choice->entropy :
				 mrc_entropy_from(random, rsp->config.channel.conn.flow_label);
	path->plane = plane;
	return true;
}

/* Leaves the plane 0 if every EV is denied. */
static void draw_return(struct mrc_rsp *rsp, struct mrc_return_path *path)
{
	bool detour = path->changes % CHANGES_PER_DETOUR == CHANGES_PER_DETOUR - 1;
	u8 home = path - rsp->returns + 1, plane = detour ? home : home - 1;
	u32 untried = rsp->planes ?: BIT(home);

	path->plane = 0;
	do {
		plane = mrc_plane_after(untried, plane);
		untried &= ~BIT(plane);
	} while (!try_return(rsp, path, plane) && untried);
}

void mrc_rsp_change_return(struct mrc_rsp *rsp)
{
	struct mrc_return_path *path = return_path(rsp);

	path->changes++;
	draw_return(rsp, path);
	mrc_notify(rsp->config.channel.conn.observer, MRC_EVENT_EV_RETURN_CHANGED, 0, path->entropy,
		   path->plane);
}

void mrc_rsp_set_planes(struct mrc_rsp *rsp, u32 planes)
{
	unsigned int i;

	rsp->planes = planes & MRC_ALL_PLANES;
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		struct mrc_return_path *path = &rsp->returns[i];

		if (path->plane != i + 1 || !(rsp->planes & BIT(path->plane)))
			path->plane = 0;
	}
}

void mrc_rsp_set_evs(struct mrc_rsp *rsp, const struct mrc_ev_set *set)
{
	rsp->evs = set;
	memset(rsp->returns, 0, sizeof(rsp->returns));
}

void mrc_rsp_set_pressure(struct mrc_rsp *rsp, u8 pressure)
{
	rsp->pressure = min_t(u8, pressure, MRC_MAX_PRESSURE);
	if (pressure)
		rsp->restores = RESTORE_REPEATS;
}

static void start_reply(struct mrc_rsp *rsp, struct mrc_packet *pkt, u8 opcode, u32 seq)
{
	struct mrc_return_path *path = return_path(rsp);

	if (!path->plane)
		draw_return(rsp, path);
	mrc_packet_start(pkt, opcode, rsp->config.channel.conn.remote_qpn, seq);
	pkt->path = (struct mrc_path){ .entropy = path->entropy,
				       .plane = path->plane,
				       .traffic_class = MRC_CLASS_CONTROL };
	pkt->retransmit = opcode != MRC_OP_ACK && rsp->trigger.retransmit;
	mrc_wire_set_length(pkt);
}

static u16 echo_time(const struct mrc_rsp *rsp, u64 now)
{
	const struct mrc_trigger *trigger = &rsp->trigger;
	bool report = rsp->config.channel.service_time && now > trigger->arrival;

	return mrc_wire_echo_time(&trigger->timestamp, report ? now - trigger->arrival : 0);
}

static void build_ack(struct mrc_rsp *rsp, struct mrc_packet *pkt, u32 seq, u8 syndrome)
{
	start_reply(rsp, pkt, MRC_OP_ACK, seq);
	pkt->ack = (struct mrc_ack){ .msn = rsp->msn & MRC_PSN_MASK, .syndrome = syndrome };
	rsp->acked_msn = rsp->msn;
	rsp->ack_due = false;
}

static void build_nack(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt, u32 seq, u8 reason)
{
	start_reply(rsp, pkt, MRC_OP_NACK, seq);
	pkt->nack = (struct mrc_nack){
		.entropy = rsp->trigger.path.entropy,
		.psn = pkt->psn,
		.spdcid = rsp->config.channel.conn.remote_qpn,
		.dpdcid = rsp->config.channel.conn.local_qpn,
		.timestamp = echo_time(rsp, now),
		.reason = reason,
		.vendor_info = reason == MRC_NACK_NO_RESOURCE ? rsp->nack_info : 0,
	};
	if (reason == MRC_NACK_TRIMMED || reason == MRC_NACK_TRIMMED_LASTHOP)
		pkt->path.udp_length = rsp->trigger.path.udp_length;
	rsp->nack_reason = 0;
}

static void build_failure(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	if (rsp->unexpected)
		build_nack(rsp, now, pkt, rsp->failed_seq, MRC_NACK_UNEXP_EVENT);
	else if (rsp->status == MRC_STATUS_INVALID_REQUEST)
		build_ack(rsp, pkt, rsp->failed_seq, MRC_SYNDROME_INVALID_REQUEST);
	else if (rsp->status == MRC_STATUS_REMOTE_ACCESS)
		build_ack(rsp, pkt, rsp->failed_seq, MRC_SYNDROME_REMOTE_ACCESS);
	else
		build_ack(rsp, pkt, rsp->failed_seq, MRC_SYNDROME_REMOTE_OPERATION);
	rsp->failure_due = false;
}

/*
 * The bitmap starts at the lowest arrival that has not been reported, so a
 * requester can trust what it has heard of everything below the bitmap's end.
 * With nothing to report, successive SACKs sweep the window, which makes up for
 * lost ones.
 */
static u32 choose_bitmap_base(struct mrc_rsp *rsp)
{
	u32 cack = rsp->expected - 1, top = rsp->end - MRC_SACK_BITS;
	u32 base;

	if (!mrc_seq_before(cack, top))
		return cack;

	base = mrc_bitmap_find(&rsp->unreported, rsp->expected, rsp->end);
	if (base == rsp->end) {
		base = rsp->sweep - cack < rsp->end - cack ? rsp->sweep : cack;
		rsp->sweep = base + MRC_SACK_BITS;
	}
	if (mrc_seq_before(top, base))
		base = top;
	return base == cack + mrc_rsp_window(rsp) - MRC_SACK_BITS + 1 ? base - 1 : base;
}

static void fill_bitmap(struct mrc_rsp *rsp, struct mrc_sack *sack)
{
	u32 cack = rsp->expected - 1;
	u32 base, span;
	u64 bits;

	/* The SACK names its trigger, wherever the bitmap lies. */
	span = rsp->end - rsp->expected;
	if (rsp->trigger.accepted && rsp->trigger.seq - rsp->expected < span)
		mrc_bitmap_clear(&rsp->unreported, rsp->trigger.seq);

	base = choose_bitmap_base(rsp);
	bits = mrc_bitmap_read(&rsp->received, base) & mrc_seq_span(base, rsp->expected, rsp->end);
	mrc_bitmap_remove(&rsp->unreported, base, bits);
	sack->bitmap = bits | (base == cack);
	sack->bitmap_offset = base - cack;
}

static u16 trigger_offset(const struct mrc_rsp *rsp)
{
	s32 offset = rsp->trigger.seq - (rsp->expected - 1);

	if (rsp->trigger.is_probe)
		return rsp->trigger.probe_id;
	return rsp->trigger.accepted && offset >= S16_MIN ? offset : 0;
}

static void fill_flow_control(struct mrc_rsp *rsp, struct mrc_sack *sack)
{
	u8 withheld = rsp->config.channel.mpr * rsp->pressure / (MRC_MAX_PRESSURE + 1);

	if (rsp->config.channel.conn.dynamic_mpr)
		sack->mpr = rsp->config.channel.mpr - withheld;
	sack->cwnd_penalty = rsp->pressure;
	if (!rsp->pressure && rsp->restores) {
		rsp->restores--;
		sack->restore_cwnd = true;
	}
}

static void build_sack(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	const struct mrc_trigger *trigger = &rsp->trigger;
	u32 cack = rsp->expected - 1;

	start_reply(rsp, pkt, MRC_OP_SACK, trigger->is_probe ? 0 : cack);
	pkt->sack = (struct mrc_sack){
		.entropy = trigger->path.entropy,
		.cack_psn = cack & MRC_PSN_MASK,
		.rcvd_bytes = (rsp->rcvd_bytes + (1U << MRC_RCVD_SHIFT) - 1) >> MRC_RCVD_SHIFT,
		.ack_offset = trigger_offset(rsp),
		.spdcid = rsp->config.channel.conn.remote_qpn,
		.dpdcid = rsp->config.channel.conn.local_qpn,
		.timestamp = echo_time(rsp, now),
		.ooo_count = rsp->waiting,
		.mark = trigger->path.congested ? MRC_MARK_SKIP_ONCE : MRC_MARK_NONE,
		.answers_probe = trigger->is_probe,
	};
	fill_bitmap(rsp, &pkt->sack);
	fill_flow_control(rsp, &pkt->sack);
	rsp->unsacked_bytes = 0;
	rsp->unsacked_packets = 0;
	rsp->sack_due = false;
}

/*
 * An ACK is sent for a packet that asked, and with any SACK once a message has
 * completed. The SACK goes first: some requesters discard a SACK whose packets
 * have been acknowledged, and with it all that their congestion control lives on.
 */
static bool build_reply(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	if (rsp->status != MRC_STATUS_OK) {
		if (!rsp->failure_due)
			return false;
		/* A NACK has no room for the count of messages that did succeed. */
		if (rsp->unexpected && rsp->msn != rsp->acked_msn)
			build_ack(rsp, pkt, rsp->expected - 1, MRC_SYNDROME_ACK);
		else
			build_failure(rsp, now, pkt);
	} else if (rsp->sack_due) {
		rsp->ack_due |= rsp->msn != rsp->acked_msn;
		build_sack(rsp, now, pkt);
	} else if (rsp->ack_due) {
		build_ack(rsp, pkt, rsp->expected - 1, MRC_SYNDROME_ACK);
	} else if (rsp->nack_reason) {
		build_nack(rsp, now, pkt, rsp->nack_seq, rsp->nack_reason);
	} else {
		return false;
	}
	return true;
}

bool mrc_rsp_reply(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	while (build_reply(rsp, now, pkt))
		if (pkt->path.plane)
			return true;
	return false;
}

bool mrc_rsp_must_reply(const struct mrc_rsp *rsp)
{
	return rsp->status == MRC_STATUS_OK && (rsp->sack_due || rsp->nack_reason);
}
