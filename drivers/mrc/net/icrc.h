/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCEv2's invariant CRC, which ends every packet. */
#ifndef MRC_NET_ICRC_H
#define MRC_NET_ICRC_H

#include "frame.h"

/* Appends the ICRC to a linear packet that starts at its own IP header. */
void mrc_icrc_append(struct sk_buff *skb);

/* @frame describes @skb, and is long enough for a BTH and an ICRC. */
bool mrc_icrc_valid(struct sk_buff *skb, const struct mrc_frame *frame);

#endif /* MRC_NET_ICRC_H */
