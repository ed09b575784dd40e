// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* This is C because the halves' private headers are. */
#include "foreign.h"
#include "proto/op/requester_internal.h"
#include "proto/op/responder_internal.h"

void foreign_leave_room_for_tseth(struct mrc_req *req)
{
	const struct mrc_tx_config *channel = &req->tx.config;

	req->empty_size += MRC_TSETH_LEN;
	mrc_cc_init(&req->cc, channel->conn.observer, mrc_cc_mtu(&req->cc) + MRC_TSETH_LEN,
		    channel->mpr * MRC_MPR_UNIT, channel->peer_trim_nack);
}

void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes)
{
	rsp->rx.sack_threshold = bytes;
}
