// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves a requester or a responder between the rings in its own storage and larger ones. */
#include <linux/string.h>

#include "requester_internal.h"
#include "resize.h"
#include "responder_internal.h"

size_t mrc_req_rings_wanted(const struct mrc_req *req)
{
	return req->tx.rings.wanted ? mrc_flight_size(req->tx.rings.wanted) : 0;
}

void mrc_req_grow(struct mrc_req *req, u64 now, void *storage)
{
	mrc_tx_grow(&req->tx, now, storage);
}

u64 mrc_req_review_time(const struct mrc_req *req)
{
	return mrc_tx_review_time(&req->tx);
}

bool mrc_req_shrink(struct mrc_req *req, u64 now)
{
	return mrc_tx_shrink(&req->tx, now, &req->ring[req->max_messages]);
}

static void move_rsp_rings(struct mrc_rsp *rsp, u64 now, void *storage, u8 mpr)
{
	const struct mrc_rsp_slot *slots = rsp->slots;
	u32 mask = rsp->rx.received.mask, seq;
	void **held = rsp->held;

	mrc_rx_move(&rsp->rx, now, storage, mpr);
	mrc_rsp_use_rings(rsp, storage, mpr);
	for (seq = rsp->rx.expected; seq != rsp->rx.end; seq++) {
		*mrc_rsp_slot(rsp, seq) = slots[seq & mask];
		if (held)
			*mrc_rsp_held(rsp, seq) = held[seq & mask];
	}
}

size_t mrc_rsp_rings_wanted(const struct mrc_rsp *rsp)
{
	u8 mpr = rsp->rx.rings.wanted;

	return mpr ? mrc_rsp_rings_size(&rsp->rx.config.conn, mpr) : 0;
}

void mrc_rsp_grow(struct mrc_rsp *rsp, u64 now, void *storage)
{
	if (storage)
		move_rsp_rings(rsp, now, storage, rsp->rx.rings.wanted);
	rsp->rx.rings.wanted = 0;
}

u64 mrc_rsp_review_time(const struct mrc_rsp *rsp)
{
	return mrc_rx_review_time(&rsp->rx);
}

bool mrc_rsp_shrink(struct mrc_rsp *rsp, u64 now)
{
	const struct mrc_rx_config *config = &rsp->rx.config;

	if (!mrc_rx_review(&rsp->rx, now))
		return false;
	memset(mrc_rsp_first_rings(rsp), 0, mrc_rsp_rings_size(&config->conn, config->mpr));
	move_rsp_rings(rsp, now, mrc_rsp_first_rings(rsp), config->mpr);
	return true;
}

u8 mrc_rsp_mpr(const struct mrc_rsp *rsp)
{
	return rsp->rx.rings.mpr;
}
