// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>
#include <linux/seg6.h>
#include <linux/udp.h>
#include <net/inet_ecn.h>
#include <net/ip.h>

#include "frame.h"

/* As on RoCE, the application's hop limit does not count: many pass 0 or 1. */
#define MRC_HOP_LIMIT 64

static void *build_ipv4(const struct mrc_frame *frame, struct iphdr *ip)
{
	u16 length = sizeof(*ip) + MRC_UDP_LEN + frame->length;
	/* Reading the header back would have to wait for each of its stores. */
	u32 fixed = (IPVERSION << 12 | sizeof(*ip) / 4 << 8 | frame->tos) + IP_DF +
		    (MRC_HOP_LIMIT << 8 | IPPROTO_UDP) + length;
	__wsum sum = csum_add((__force __wsum)frame->saddr.s6_addr32[3],
			      (__force __wsum)frame->daddr.s6_addr32[3]);

	*ip = (struct iphdr){
		.version = IPVERSION,
		.ihl = sizeof(*ip) / 4,
		.tos = frame->tos,
		.tot_len = htons(length),
		.frag_off = htons(IP_DF),
		.ttl = MRC_HOP_LIMIT,
		.protocol = IPPROTO_UDP,
		.check = csum_fold(csum_add(sum, (__force __wsum)htonl(fixed))),
		.saddr = frame->saddr.s6_addr32[3],
		.daddr = frame->daddr.s6_addr32[3],
	};
	return ip + 1;
}

static void *build_ipv6(const struct mrc_frame *frame, struct ipv6hdr *ip)
{
	ip6_flow_hdr(ip, frame->tos, htonl(frame->flow_label));
	ip->payload_len = htons(MRC_UDP_LEN + frame->length);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = MRC_HOP_LIMIT;
	ip->saddr = frame->saddr;
	ip->daddr = frame->daddr;
	return ip + 1;
}

void mrc_frame_build(const struct mrc_frame *frame, void *ip)
{
	struct udphdr *udp;

	udp = mrc_frame_is_ipv4(frame) ? build_ipv4(frame, ip) : build_ipv6(frame, ip);
	*udp = (struct udphdr){
		.source = htons(frame->source_port),
		.dest = htons(frame->dest_port),
		.len = htons(frame->udp_length),
	};
}

void mrc_frame_encapsulate(struct sk_buff *skb, const struct in6_addr *source, const u8 *path,
			   unsigned int bytes)
{
	struct ipv6hdr outer = *ipv6_hdr(skb);

	outer.nexthdr = IPPROTO_IPV6;
	outer.saddr = *source;
	memcpy(&outer.daddr, path, sizeof(outer.daddr));
	if (bytes > sizeof(outer.daddr)) {
		struct ipv6_sr_hdr *srh = skb_push(skb, MRC_SRH_LEN);

		*srh = (struct ipv6_sr_hdr){
			.nexthdr = IPPROTO_IPV6,
			.hdrlen = MRC_SRH_LEN / 8 - 1,
			.type = IPV6_SRCRT_TYPE_4,
		};
		memcpy(srh->segments, path + sizeof(outer.daddr), sizeof(srh->segments[0]));
		srh->segments_left = !ipv6_addr_equal(srh->segments, &outer.daddr);
		outer.nexthdr = IPPROTO_ROUTING;
	}
	outer.payload_len = htons(skb->len);

	memcpy(skb_push(skb, sizeof(outer)), &outer, sizeof(outer));
	skb_reset_network_header(skb);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_frame_encapsulate);

/* What is left of a packet. A length field can shorten it, but never extend it. */
struct cursor {
	const struct sk_buff *skb;
	unsigned int offset;
	unsigned int left;
};

static bool skip_bytes(struct cursor *cursor, unsigned int size)
{
	if (cursor->left < size)
		return false;
	cursor->offset += size;
	cursor->left -= size;
	return true;
}

/* @copy is used only if the header is not in the linear part. */
static __always_inline const void *take_header(struct cursor *cursor, void *copy, unsigned int size)
{
	unsigned int offset = cursor->offset;

	return skip_bytes(cursor, size) ? skb_header_pointer(cursor->skb, offset, size, copy) :
					  NULL;
}

static bool parse_ipv4(struct mrc_frame *frame, struct cursor *cursor)
{
	struct iphdr copy __uninitialized;
	const struct iphdr *ip = take_header(cursor, &copy, sizeof(copy));

	if (!ip || ip->version != 4 || ip->ihl != sizeof(*ip) / 4 || ip->protocol != IPPROTO_UDP ||
	    ip_is_fragment(ip) || ntohs(ip->tot_len) < sizeof(*ip) || ip_fast_csum(ip, ip->ihl))
		return false;

	cursor->left = min_t(unsigned int, cursor->left, ntohs(ip->tot_len) - sizeof(*ip));
	ipv6_addr_set_v4mapped(ip->saddr, &frame->saddr);
	ipv6_addr_set_v4mapped(ip->daddr, &frame->daddr);
	frame->flow_label = 0;
	frame->tos = ip->tos;
	return true;
}

static const struct ipv6hdr *take_ipv6(struct cursor *cursor, struct ipv6hdr *copy)
{
	const struct ipv6hdr *ip = take_header(cursor, copy, sizeof(*copy));

	if (!ip || ip->version != 6)
		return NULL;
	cursor->left = min_t(unsigned int, cursor->left, ntohs(ip->payload_len));
	return ip;
}

/* Passes over an SRH, however many segments it has. True if an IPv6 header follows. */
static bool skip_srh(struct cursor *cursor)
{
	struct ipv6_sr_hdr copy __uninitialized;
	const struct ipv6_sr_hdr *srh = take_header(cursor, &copy, sizeof(copy));

	return srh && srh->type == IPV6_SRCRT_TYPE_4 && srh->nexthdr == IPPROTO_IPV6 &&
	       skip_bytes(cursor, ipv6_optlen(srh) - sizeof(*srh));
}

static bool parse_ipv6(struct mrc_frame *frame, struct cursor *cursor)
{
	struct ipv6hdr copy __uninitialized;
	const struct ipv6hdr *ip = take_ipv6(cursor, &copy);

	if (!ip)
		return false;
	frame->tos = ipv6_get_dsfield(ip);
	if (ip->nexthdr == IPPROTO_IPV6 || (ip->nexthdr == IPPROTO_ROUTING && skip_srh(cursor))) {
		frame->ip_offset = cursor->offset;
		ip = take_ipv6(cursor, &copy);
	}

	/* A mapped address on the wire would pass for an IPv4 one. */
	if (!ip || ip->nexthdr != IPPROTO_UDP || ipv6_addr_v4mapped(&ip->saddr) ||
	    ipv6_addr_v4mapped(&ip->daddr))
		return false;

	frame->saddr = ip->saddr;
	frame->daddr = ip->daddr;
	frame->flow_label = ntohl(ip6_flowlabel(ip));
	if (INET_ECN_is_ce(ipv6_get_dsfield(ip)))
		frame->tos |= INET_ECN_CE;
	return true;
}

const u8 *mrc_frame_parse(struct mrc_frame *frame, const struct sk_buff *skb, u8 *buffer)
{
	struct cursor cursor = { .skb = skb, .left = skb->len };
	struct udphdr copy __uninitialized;
	const struct udphdr *udp;
	const u8 *bth;

	frame->ip_offset = 0;
	if (!(skb->protocol == htons(ETH_P_IP) ? parse_ipv4(frame, &cursor) :
						 parse_ipv6(frame, &cursor)))
		return NULL;

	udp = take_header(&cursor, &copy, sizeof(copy));
	if (!udp || !cursor.left)
		return NULL;
	frame->source_port = ntohs(udp->source);
	frame->dest_port = ntohs(udp->dest);
	frame->udp_length = ntohs(udp->len);
	frame->length = cursor.left;

	bth = take_header(&cursor, buffer, min_t(unsigned int, cursor.left, MRC_MAX_HEADERS));
	return bth && mrc_opcode_is_mrc(*bth) ? bth : NULL;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_frame_parse);

/* The ICRC leaves the traffic class out, and a packet whose length changes has lost its ICRC. */
int mrc_frame_normalize(const struct mrc_frame *frame, struct sk_buff *skb)
{
	unsigned int payload = MRC_UDP_LEN + frame->length;

	if (skb_ensure_writable(skb, mrc_frame_bth_offset(frame)))
		return -ENOMEM;
	/* What the card has summed is about to change. */
	skb_forward_csum(skb);

	if (mrc_frame_is_ipv4(frame)) {
		ip_hdr(skb)->tot_len = htons(sizeof(struct iphdr) + payload);
		ip_send_check(ip_hdr(skb));
		return 0;
	}
	if (frame->ip_offset) {
		__skb_pull(skb, frame->ip_offset);
		skb_reset_network_header(skb);
		skb_reset_transport_header(skb);
		skb_mac_header_rebuild(skb);
		ipv6_change_dsfield(ipv6_hdr(skb), 0, frame->tos);
	}
	ipv6_hdr(skb)->payload_len = htons(payload);
	return 0;
}
