// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets a responder up, and passes settings and questions on to its channel. */
#include "responder_internal.h"

/* The entries of the ring of held buffers. An MRC QP holds one only at the smallest PMTU. */
static u32 held_entries(const struct mrc_connection *conn, u8 mpr)
{
	return conn->ordered || conn->pmtu < MRC_ASCENDING_BYTES ? mrc_ring_size(mpr) : 0;
}

size_t mrc_rsp_rings_size(const struct mrc_connection *conn, u8 mpr)
{
	return mrc_rx_size(mpr) + held_entries(conn, mpr) * sizeof(void *) +
	       mrc_ring_size(mpr) * sizeof(struct mrc_rsp_slot);
}

void mrc_rsp_use_rings(struct mrc_rsp *rsp, void *storage, u8 mpr)
{
	void **held = (void **)((u8 *)storage + mrc_rx_size(mpr));
	u32 entries = held_entries(&rsp->rx.config.conn, mpr);

	rsp->held = entries ? held : NULL;
	rsp->slots = (struct mrc_rsp_slot *)(held + entries);
}

size_t mrc_rsp_size(const struct mrc_rsp_config *config)
{
	/* The extra place in the stash is for an immediate whose turn has come. */
	return sizeof(struct mrc_rsp) + (config->max_wimm + 1) * sizeof(struct mrc_immediate) +
	       mrc_rsp_rings_size(&config->channel.conn, config->channel.mpr);
}

struct mrc_rsp *mrc_rsp_init(void *storage, const struct mrc_rsp_config *config)
{
	struct mrc_rsp *rsp = storage;
	u32 place;

	rsp->max_wimm = config->max_wimm;
	rsp->stash = (struct mrc_immediate *)(rsp + 1);
	rsp->rnr_timer = MRC_DEFAULT_RNR_TIMER;
	for (place = 0; place <= config->max_wimm; place++)
		rsp->stash[place].value = place + 1;
	mrc_returns_init(&rsp->returns, &config->channel.conn);
	mrc_rx_init(&rsp->rx, mrc_rsp_first_rings(rsp), &config->channel, &rsp->returns);
	mrc_rsp_use_rings(rsp, mrc_rsp_first_rings(rsp), config->channel.mpr);
	return rsp;
}

bool mrc_rsp_reply(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	return mrc_rx_may_reply(&rsp->rx) && mrc_rx_reply(&rsp->rx, now, pkt);
}

bool mrc_rsp_must_reply(const struct mrc_rsp *rsp)
{
	return mrc_rx_backlog_is_full(&rsp->rx);
}

void mrc_rsp_set_rnr_timer(struct mrc_rsp *rsp, u8 code)
{
	rsp->rnr_timer = code & MRC_RNR_TIMER_MASK;
}

bool mrc_rsp_parting_ack(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt)
{
	return rsp->rx.config.conn.ordered && mrc_rx_parting_ack(&rsp->rx, now, pkt);
}

void mrc_rsp_abort(struct mrc_rsp *rsp)
{
	mrc_rx_abort(&rsp->rx);
}

enum mrc_status mrc_rsp_status(const struct mrc_rsp *rsp)
{
	return rsp->rx.status;
}

void mrc_rsp_set_planes(struct mrc_rsp *rsp, u32 planes)
{
	mrc_returns_set_planes(&rsp->returns, planes);
}

void mrc_rsp_set_evs(struct mrc_rsp *rsp, const struct mrc_ev_set *set)
{
	mrc_returns_use_set(&rsp->returns, set);
}

void mrc_rsp_set_pressure(struct mrc_rsp *rsp, u8 pressure)
{
	mrc_rx_set_pressure(&rsp->rx, pressure);
}

u32 mrc_rsp_expected_psn(const struct mrc_rsp *rsp)
{
	return rsp->rx.expected & MRC_PSN_MASK;
}
