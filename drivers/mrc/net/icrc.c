// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "crc.h"
#include "icrc.h"

/* The byte of the BTH that holds FECN and BECN. */
#define BTH_VARIANT_BYTE 4

/*
 * The ICRC starts with a register of ones, and eight bytes of ones in place of InfiniBand's LRH.
 * The first four cancel the register, which leaves a register of 0 and the other four.
 */
struct front {
	u8 zeros[MRC_CRC_BLOCK];
	u32 ones;
	/* The first bytes of a packet. Those of a reply are all of it. */
	union {
		u8 bytes[MRC_MAX_IP_UDP_LEN + MRC_MAX_HEADERS];
		struct iphdr v4;
		struct ipv6hdr v6;
	};
};

/* Sums IP, UDP, the BTH and what follows, with ones in the fields that switches may change. */
static __always_inline u32 sum_front(struct front *front, unsigned int length)
{
	struct udphdr *udp;

	memset(front->zeros, 0, sizeof(front->zeros));
	front->ones = U32_MAX;
	if (front->v4.version == 4) {
		front->v4.tos = 0xff;
		front->v4.ttl = 0xff;
		front->v4.check = (__force __sum16)0xffff;
		udp = (struct udphdr *)&front->bytes[sizeof(front->v4)];
	} else {
		ip6_flow_hdr(&front->v6, 0xff, IPV6_FLOWLABEL_MASK);
		front->v6.hop_limit = 0xff;
		udp = (struct udphdr *)&front->bytes[sizeof(front->v6)];
	}
	udp->check = (__force __sum16)0xffff;
	((u8 *)(udp + 1))[BTH_VARIANT_BYTE] = 0xff;
	return mrc_crc_after_zeros(&front->ones, sizeof(front->ones) + length);
}

static u32 *running_sum(struct sk_buff *skb)
{
	return (u32 *)skb->cb;
}

void mrc_icrc_start(struct sk_buff *skb)
{
	struct front front __uninitialized;

	memcpy(front.bytes, skb->data, skb->len);
	*running_sum(skb) = sum_front(&front, skb->len);
}

void mrc_icrc_put(struct sk_buff *skb, const void *data, unsigned int length)
{
	*running_sum(skb) = mrc_crc_copy(*running_sum(skb), __skb_put(skb, length), data, length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_icrc_put);

void mrc_icrc_finish(struct sk_buff *skb)
{
	static const u8 pad[3];

	/* Every header is a multiple of four bytes long. */
	if (skb->len & 3)
		mrc_icrc_put(skb, pad, -skb->len & 3);
	put_unaligned_le32(~*running_sum(skb), __skb_put(skb, MRC_ICRC_LEN));
}
EXPORT_SYMBOL_IF_KUNIT(mrc_icrc_finish);

static u32 sum_fragments(u32 crc, struct sk_buff *skb, unsigned int start, unsigned int end)
{
	unsigned int done = 0, length;
	struct skb_seq_state state;
	const u8 *data;

	skb_prepare_seq_read(skb, start, end, &state);
	while ((length = skb_seq_read(done, &data, &state))) {
		/* The last block may run on past the end that was asked for. */
		length = min(length, end - start - done);
		crc = mrc_crc(crc, data, length);
		done += length;
	}
	return crc;
}

/* The least that holds all the fields that may change, and leaves whole blocks behind it. */
static unsigned int front_length(const struct mrc_frame *frame, unsigned int total)
{
	unsigned int least = mrc_frame_bth_offset(frame) - frame->ip_offset + MRC_BTH_LEN;

	BUILD_BUG_ON(MRC_BTH_LEN + MRC_CRC_BLOCK > MRC_MAX_HEADERS);
	if (total <= sizeof_field(struct front, bytes))
		return total;
	return least + (total - least) % MRC_CRC_BLOCK;
}

static u32 compute_icrc(struct sk_buff *skb, const struct mrc_frame *frame, unsigned int end)
{
	unsigned int offset = frame->ip_offset, length = front_length(frame, end - offset);
	struct front front __uninitialized;
	u32 crc;

	if (likely(offset + length <= skb_headlen(skb)))
		memcpy(front.bytes, skb->data + offset, length);
	else
		skb_copy_bits(skb, offset, front.bytes, length);
	crc = sum_front(&front, length);

	offset += length;
	if (offset == end)
		return ~crc;
	if (end <= skb_headlen(skb))
		return ~mrc_crc(crc, skb->data + offset, end - offset);
	return ~sum_fragments(crc, skb, offset, end);
}

bool mrc_icrc_valid(struct sk_buff *skb, const struct mrc_frame *frame)
{
	unsigned int end = mrc_frame_bth_offset(frame) + frame->length - MRC_ICRC_LEN;
	__le32 buffer;
	const void *stored = skb_header_pointer(skb, end, sizeof(buffer), &buffer);

	return stored && get_unaligned_le32(stored) == compute_icrc(skb, frame, end);
}
