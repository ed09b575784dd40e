// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* This is C because the responder's private header is. */
#include "foreign.h"
#include "proto/op/responder_internal.h"

void foreign_set_sack_threshold(struct mrc_rsp *rsp, u32 bytes)
{
	rsp->rx.sack_threshold = bytes;
}
