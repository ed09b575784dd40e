// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets a responder up, and passes settings and questions on to its channel. */
#include "responder_internal.h"

/* The entries of the ring of held buffers. An MRC QP holds one only at the smallest PMTU. */
static u32 held_entries(const struct mrc_rx_config *channel)
{
	bool holds = channel->conn.ordered || channel->conn.pmtu < MRC_ASCENDING_BYTES;

	return holds ? mrc_ring_size(channel->mpr) : 0;
}

size_t mrc_rsp_size(const struct mrc_rsp_config *config)
{
	/* The extra place in the stash is for an immediate whose turn has come. */
	return sizeof(struct mrc_rsp) + mrc_rx_size(config->channel.mpr) +
	       held_entries(&config->channel) * sizeof(void *) +
	       (config->max_wimm + 1) * sizeof(struct mrc_immediate) +
	       mrc_ring_size(config->channel.mpr) * sizeof(struct mrc_rsp_slot);
}

struct mrc_rsp *mrc_rsp_init(void *storage, const struct mrc_rsp_config *config)
{
	struct mrc_rsp *rsp = storage;
	void **held = (void **)((u8 *)(rsp + 1) + mrc_rx_size(config->channel.mpr));
	u32 place;

	rsp->max_wimm = config->max_wimm;
	rsp->held = held_entries(&config->channel) ? held : NULL;
	rsp->stash = (struct mrc_immediate *)(held + held_entries(&config->channel));
	rsp->slots = (struct mrc_rsp_slot *)(rsp->stash + config->max_wimm + 1);
	rsp->rnr_timer = MRC_DEFAULT_RNR_TIMER;
	for (place = 0; place <= config->max_wimm; place++)
		rsp->stash[place].value = place + 1;
	mrc_returns_init(&rsp->returns, &config->channel.conn);
	mrc_rx_init(&rsp->rx, rsp + 1, &config->channel, &rsp->returns);
	return rsp;
}

void mrc_rsp_refuse(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt,
		    enum mrc_nack_reason reason)
{
	mrc_rx_refuse(&rsp->rx, arrival, pkt, reason);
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
