// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>
#include <linux/crc32.h>
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "icrc.h"

/* The register after eight bytes of 0xff, which stand in for InfiniBand's LRH. */
#define ICRC_SEED 0xdebb20e3

/* The byte of the BTH that holds FECN and BECN. */
#define BTH_VARIANT_BYTE 4

/* Sums IP, UDP and BTH with ones in the fields that switches may change. */
static u32 sum_headers(const struct sk_buff *skb, unsigned int *offset)
{
	union {
		u8 bytes[MRC_MAX_IP_UDP_LEN + MRC_BTH_LEN];
		struct iphdr v4;
		struct ipv6hdr v6;
	} copy;
	unsigned int length = min_t(unsigned int, sizeof(copy), skb->len - *offset);
	struct udphdr *udp;

	skb_copy_bits(skb, *offset, &copy, length);
	if (copy.v4.version == 4) {
		copy.v4.tos = 0xff;
		copy.v4.ttl = 0xff;
		copy.v4.check = (__force __sum16)0xffff;
		length = sizeof(copy.v4);
	} else {
		ip6_flow_hdr(&copy.v6, 0xff, IPV6_FLOWLABEL_MASK);
		copy.v6.hop_limit = 0xff;
		length = sizeof(copy.v6);
	}
	udp = (struct udphdr *)&copy.bytes[length];
	udp->check = (__force __sum16)0xffff;
	length += sizeof(*udp);
	copy.bytes[length + BTH_VARIANT_BYTE] = 0xff;
	length += MRC_BTH_LEN;

	*offset += length;
	return crc32_le(ICRC_SEED, copy.bytes, length);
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
		crc = crc32_le(crc, data, length);
		done += length;
	}
	return crc;
}

static u32 icrc(struct sk_buff *skb, unsigned int offset, unsigned int end)
{
	u32 crc = sum_headers(skb, &offset);

	if (end <= skb_headlen(skb))
		return ~crc32_le(crc, skb->data + offset, end - offset);
	return ~sum_fragments(crc, skb, offset, end);
}

void mrc_icrc_append(struct sk_buff *skb)
{
	u32 crc = icrc(skb, 0, skb->len);

	put_unaligned_le32(crc, skb_put(skb, MRC_ICRC_LEN));
}
EXPORT_SYMBOL_IF_KUNIT(mrc_icrc_append);

bool mrc_icrc_valid(struct sk_buff *skb, const struct mrc_frame *frame)
{
	unsigned int end = mrc_frame_bth_offset(frame) + frame->length - MRC_ICRC_LEN;
	__le32 buffer;
	const void *stored = skb_header_pointer(skb, end, sizeof(buffer), &buffer);

	return stored && get_unaligned_le32(stored) == icrc(skb, frame->ip_offset, end);
}
