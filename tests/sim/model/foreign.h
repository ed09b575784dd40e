/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes a responder behave as another NIC's may, in a way that the driver has no setting for. */
#ifndef MRC_SIM_FOREIGN_H
#define MRC_SIM_FOREIGN_H

#include "proto/op/responder.h"

/* A fresh responder then sends a SACK whenever more than @bytes have arrived. */
void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes);

/* In place of mrc_rsp_receive(): drops a new request, and NACKs it for any @reason. */
void foreign_refuse(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt,
		    enum mrc_nack_reason reason);

#endif
