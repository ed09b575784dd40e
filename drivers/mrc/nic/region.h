/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The data path's use of registered memory. Call under RCU. */
#ifndef MRC_NIC_REGION_H
#define MRC_NIC_REGION_H

#include "device.h"

/* A range of memory, as a work request or a packet names it. */
struct mrc_span {
	const void *pd;
	u64 iova;
	u32 length;
	u32 key;
};

/* All return false, having copied nothing, unless a region allows the whole span. */
bool mrc_region_covers(struct mrc_nic *nic, const struct mrc_span *span);

/* Appends to an outgoing packet, with mrc_icrc_put(). */
bool mrc_region_read(struct mrc_nic *nic, const struct mrc_span *span, struct sk_buff *skb);

/*
 * Copies a peer's payload from @offset in @skb. A reader who sees its last byte
 * sees all of it, and all that was written before. Up to MRC_ASCENDING_BYTES
 * become visible in the order of their addresses.
 */
bool mrc_region_write(struct mrc_nic *nic, const struct mrc_span *span, const struct sk_buff *skb,
		      unsigned int offset);

#endif /* MRC_NIC_REGION_H */
