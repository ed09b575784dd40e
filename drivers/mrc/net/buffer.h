/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packet buffers. Except for the first two, call with bottom halves off. */
#ifndef MRC_NET_BUFFER_H
#define MRC_NET_BUFFER_H

#include <linux/skbuff.h>

int mrc_buffers_init(void);
void mrc_buffers_exit(void);

/*
 * An empty buffer for one IP packet, with headroom for SRv6 and the link. It is not zeroed.
 * What follows the first @headers bytes starts a cache line.
 */
struct sk_buff *mrc_buffer_alloc(unsigned int length, unsigned int headers);
/* For when that fails: one of a few that always come back, and that fit any packet. */
struct sk_buff *mrc_buffer_from_reserve(void);

/* For any packet that has served its purpose. The next allocation reuses its sk_buff. */
static inline void mrc_buffer_free(struct sk_buff *skb)
{
	napi_consume_skb(skb, 1);
}

#endif /* MRC_NET_BUFFER_H */
