/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCEv2's invariant CRC, which ends every packet. */
#ifndef MRC_NET_ICRC_H
#define MRC_NET_ICRC_H

#include <linux/unaligned.h>

#include "crc.h"
#include "frame.h"

/*
 * An outgoing packet is summed as it is built, so that its payload is read once.
 * It is linear and starts at its own IP header; the sum so far is in skb->cb.
 * Start once the headers are in place, put the payload, and finish with the pad
 * and the ICRC.
 */
void mrc_icrc_start(struct sk_buff *skb);

static inline u32 *mrc_icrc_so_far(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

static inline void mrc_icrc_put(struct sk_buff *skb, const void *data, unsigned int length)
{
	u32 *sum = mrc_icrc_so_far(skb);

	*sum = mrc_crc_copy(*sum, __skb_put(skb, length), data, length);
}

static inline void mrc_icrc_finish(struct sk_buff *skb)
{
	/* Every header is a multiple of four bytes long. */
	if (skb->len & 3)
		mrc_icrc_put(skb, "\0\0\0", -skb->len & 3);
	put_unaligned_le32(~*mrc_icrc_so_far(skb), __skb_put(skb, MRC_ICRC_LEN));
}

/* @frame describes @skb, and is long enough for a BTH and an ICRC. */
bool mrc_icrc_valid(struct sk_buff *skb, const struct mrc_frame *frame);

#endif /* MRC_NET_ICRC_H */
