// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* This is C because the responder's private header is. */
#include "foreign.h"
#include "proto/op/responder_internal.h"

void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes)
{
	rsp->rx.sack_threshold = bytes;
}

void foreign_refuse(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt,
		    enum mrc_nack_reason reason)
{
	struct mrc_rx *rx = &rsp->rx;

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) || !mrc_rx_receive(rx, arrival, pkt))
		return;
	mrc_rx_notify(rx, MRC_EVENT_DROP_REFUSED);
	if (reason == MRC_NACK_UNEXP_EVENT)
		mrc_rx_fail(rx, mrc_rx_latest(rx), MRC_STATUS_REMOTE_OPERATION, true);
	else
		mrc_rx_queue_nack(rx, mrc_rx_latest(rx), reason, 0);
}
