/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes a fresh responder behave as another NIC's may, in a way that the driver has no setting for. */
#ifndef MRC_SIM_FOREIGN_H
#define MRC_SIM_FOREIGN_H

#include "proto/op/responder.h"

/* The responder sends a SACK whenever more than @bytes have arrived. */
void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes);

#endif
