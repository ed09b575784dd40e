// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/udp.h>
#include <linux/unaligned.h>

#include "icrc.h"

/* The register after eight bytes of 0xff, which stand in for InfiniBand's LRH. */
#define ICRC_SEED 0xdebb20e3

#define ONES(base, type, field) \
	[(base) + offsetof(type, field)...(base) + offsetofend(type, field) - 1] = 0xff
/* After an IP header of @length: UDP's checksum, and the byte of the BTH with FECN and BECN. */
#define TRANSPORT_ONES(length) \
	ONES(length, struct udphdr, check), [(length) + MRC_UDP_LEN + 4] = 0xff

/* The fields that switches may change count as ones. */
static const u8 ipv4_variant[MRC_CRC_MAX_MASKED] __aligned(8) = {
	ONES(0, struct iphdr, tos),
	ONES(0, struct iphdr, ttl),
	ONES(0, struct iphdr, check),
	TRANSPORT_ONES(sizeof(struct iphdr)),
};

static const u8 ipv6_variant[MRC_CRC_MAX_MASKED] __aligned(8) = {
	/* The traffic class starts in the middle of a byte, and ends in the flow label's first. */
	[0] = 0x0f,
	ONES(0, struct ipv6hdr, flow_lbl),
	ONES(0, struct ipv6hdr, hop_limit),
	TRANSPORT_ONES(sizeof(struct ipv6hdr)),
};

/* Sums IP, UDP, the BTH and some of what follows. */
static u32 sum_front(const struct sk_buff *skb, const u8 *ip, unsigned int length)
{
	const u8 *variant = skb->protocol == htons(ETH_P_IP) ? ipv4_variant : ipv6_variant;

	BUILD_BUG_ON(MRC_MAX_IP_UDP_LEN + MRC_MAX_HEADERS > MRC_CRC_MAX_MASKED);
	return mrc_crc_masked(ICRC_SEED, ip, variant, length);
}

void mrc_icrc_start(struct sk_buff *skb)
{
	*mrc_icrc_so_far(skb) = sum_front(skb, skb->data, skb->len);
}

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
	if (total <= MRC_CRC_MAX_MASKED)
		return total;
	return least + (total - least) % MRC_CRC_BLOCK;
}

static __always_inline u32 compute_icrc(struct sk_buff *skb, const struct mrc_frame *frame,
					unsigned int end)
{
	unsigned int offset = frame->ip_offset, length = front_length(frame, end - offset);
	u8 copy[MRC_CRC_MAX_MASKED] __uninitialized;
	u32 crc = sum_front(skb, skb_header_pointer(skb, offset, length, copy), length);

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
