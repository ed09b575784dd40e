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
	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = frame->tos,
		.tot_len = htons(sizeof(*ip) + MRC_UDP_LEN + frame->length),
		.frag_off = htons(IP_DF),
		.ttl = MRC_HOP_LIMIT,
		.protocol = IPPROTO_UDP,
		.saddr = frame->saddr.s6_addr32[3],
		.daddr = frame->daddr.s6_addr32[3],
	};
	ip->check = ip_fast_csum(ip, ip->ihl);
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
	const u8 *at;
	unsigned int left;
};

static const void *take(struct cursor *cursor, unsigned int size)
{
	const u8 *header = cursor->at;

	if (cursor->left < size)
		return NULL;
	cursor->at += size;
	cursor->left -= size;
	return header;
}

static bool parse_ipv4(struct mrc_frame *frame, struct cursor *cursor)
{
	const struct iphdr *ip = take(cursor, sizeof(*ip));

	if (!ip || ip->ihl != sizeof(*ip) / 4 || ip->protocol != IPPROTO_UDP ||
	    ip_is_fragment(ip) || ntohs(ip->tot_len) < sizeof(*ip) || ip_fast_csum(ip, ip->ihl))
		return false;

	cursor->left = min_t(unsigned int, cursor->left, ntohs(ip->tot_len) - sizeof(*ip));
	ipv6_addr_set_v4mapped(ip->saddr, &frame->saddr);
	ipv6_addr_set_v4mapped(ip->daddr, &frame->daddr);
	frame->flow_label = 0;
	frame->tos = ip->tos;
	return true;
}

static const struct ipv6hdr *take_ipv6(struct cursor *cursor)
{
	const struct ipv6hdr *ip = take(cursor, sizeof(*ip));

	if (!ip || ip->version != 6)
		return NULL;
	cursor->left = min_t(unsigned int, cursor->left, ntohs(ip->payload_len));
	return ip;
}

/* The header that @outer encapsulates, or @outer itself if it is not SRv6. */
static const struct ipv6hdr *take_inner(struct cursor *cursor, const struct ipv6hdr *outer)
{
	u8 next = outer->nexthdr;

	if (next == IPPROTO_ROUTING) {
		const struct ipv6_sr_hdr *srh = take(cursor, MRC_SRH_LEN);

		if (!srh || srh->type != IPV6_SRCRT_TYPE_4 || ipv6_optlen(srh) != MRC_SRH_LEN)
			return NULL;
		next = srh->nexthdr;
	}
	return next == IPPROTO_IPV6 ? take_ipv6(cursor) : outer;
}

static bool parse_ipv6(struct mrc_frame *frame, struct cursor *cursor)
{
	const struct ipv6hdr *outer = take_ipv6(cursor);
	const struct ipv6hdr *ip = outer ? take_inner(cursor, outer) : NULL;

	/* A mapped address on the wire would pass for an IPv4 one. */
	if (!ip || ip->nexthdr != IPPROTO_UDP || ipv6_addr_v4mapped(&ip->saddr) ||
	    ipv6_addr_v4mapped(&ip->daddr))
		return false;

	frame->saddr = ip->saddr;
	frame->daddr = ip->daddr;
	frame->flow_label = ntohl(ip6_flowlabel(ip));
	frame->ip_offset = (const u8 *)ip - (const u8 *)outer;
	frame->tos = ipv6_get_dsfield(outer);
	if (INET_ECN_is_ce(ipv6_get_dsfield(ip)))
		frame->tos |= INET_ECN_CE;
	return true;
}

bool mrc_frame_parse(struct mrc_frame *frame, const void *data, unsigned int size)
{
	struct cursor cursor = { data, size };
	const struct iphdr *ip = data;
	const struct udphdr *udp;

	if (size < sizeof(*ip))
		return false;

	frame->ip_offset = 0;
	if (!(ip->version == 4 ? parse_ipv4(frame, &cursor) : parse_ipv6(frame, &cursor)))
		return false;

	udp = take(&cursor, sizeof(*udp));
	if (!udp || !cursor.left || !mrc_opcode_is_mrc(*cursor.at))
		return false;

	frame->source_port = ntohs(udp->source);
	frame->dest_port = ntohs(udp->dest);
	frame->udp_length = ntohs(udp->len);
	frame->length = cursor.left;
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_frame_parse);
