/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes a fresh half behave as another NIC's may, in ways that the driver has no setting for. */
#ifndef MRC_SIM_FOREIGN_H
#define MRC_SIM_FOREIGN_H

#include "proto/op/requester.h"
#include "proto/op/responder.h"

/* The requester counts four more bytes for each WRITE, in which the caller puts a TSETH. */
void foreign_leave_room_for_tseth(struct mrc_req *req);

/* The responder sends a SACK whenever more than @bytes have arrived. */
void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes);

#endif
