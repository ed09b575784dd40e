/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCEv2's invariant CRC, which ends every packet. */
#ifndef MRC_NET_ICRC_H
#define MRC_NET_ICRC_H

#include "frame.h"

/*
 * An outgoing packet is summed as it is built, so that its payload is read once.
 * It is linear and starts at its own IP header; the sum so far is in skb->cb.
 * Start once the headers are in place, put the payload, and finish with the pad
 * and the ICRC.
 */
void mrc_icrc_start(struct sk_buff *skb);
void mrc_icrc_put(struct sk_buff *skb, const void *data, unsigned int length);
void mrc_icrc_finish(struct sk_buff *skb);

/* @frame describes @skb, and is long enough for a BTH and an ICRC. */
bool mrc_icrc_valid(struct sk_buff *skb, const struct mrc_frame *frame);

#endif /* MRC_NET_ICRC_H */
