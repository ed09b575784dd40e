/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The headers between Ethernet and the BTH: SRv6, IP and UDP. */
#ifndef MRC_NET_FRAME_H
#define MRC_NET_FRAME_H

#include <linux/ip.h>
#include <net/ipv6.h>

#include "../proto/wire/wire.h"

#define MRC_SRH_LEN 24
#define MRC_MAX_IP_UDP_LEN (sizeof(struct ipv6hdr) + MRC_UDP_LEN)
#define MRC_MAX_SRV6_LEN (sizeof(struct ipv6hdr) + MRC_SRH_LEN)

/**
 * struct mrc_frame - a UDP datagram's headers, in host order
 * @saddr: IPv4 addresses are mapped
 * @daddr: likewise
 * @looped_from: the QP that sent it, if it never left the device; or else 0
 * @ifindex: of the netdev that it came in by, or 0
 * @flow_label: its low 16 bits; 0 over IPv4
 * @source_port: UDP
 * @dest_port: UDP
 * @udp_length: the field, which need not be true
 * @length: bytes from the BTH to the end of the IP packet
 * @ip_offset: bytes of SRv6 encapsulation before the IP header
 * @tos: DSCP and ECN. Switches trim and mark the outermost header, so a parsed
 *	frame has that one's DSCP, and CE if either header has it.
 */
struct mrc_frame {
	struct in6_addr saddr;
	struct in6_addr daddr;
	u32 looped_from;
	int ifindex;
	u16 flow_label;
	u16 source_port;
	u16 dest_port;
	u16 udp_length;
	u16 length;
	u16 ip_offset;
	u8 tos;
};

static inline bool mrc_frame_is_ipv4(const struct mrc_frame *frame)
{
	return ipv6_addr_v4mapped(&frame->daddr);
}

static inline u32 mrc_frame_entropy(const struct mrc_frame *frame)
{
	return (u32)frame->flow_label << 16 | frame->source_port;
}

/* Whether a peer could have @addr. */
static inline bool mrc_address_is_host(const struct in6_addr *addr)
{
	if (ipv6_addr_v4mapped(addr))
		return addr->s6_addr32[3] && !ipv4_is_multicast(addr->s6_addr32[3]) &&
		       !ipv4_is_lbcast(addr->s6_addr32[3]);
	return !ipv6_addr_any(addr) && !ipv6_addr_is_multicast(addr);
}

/* Equal for two addresses of one family and scope. */
static inline int mrc_address_kind(const struct in6_addr *addr)
{
	return ipv6_addr_type(addr) & (IPV6_ADDR_MAPPED | IPV6_ADDR_LINKLOCAL);
}

/* Bytes from the outermost IP header to the BTH. */
static inline unsigned int mrc_frame_bth_offset(const struct mrc_frame *frame)
{
	return frame->ip_offset + MRC_UDP_LEN +
	       (mrc_frame_is_ipv4(frame) ? sizeof(struct iphdr) : sizeof(struct ipv6hdr));
}

/* Writes the IP and UDP headers. */
void mrc_frame_build(const struct mrc_frame *frame, void *ip);

/**
 * mrc_frame_encapsulate() - put an IPv6 packet on an SRv6 path
 * @skb: the packet, with MRC_MAX_SRV6_LEN bytes of headroom
 * @source: of the outer header
 * @path: one uSID container, or a second one for an SRH. If the two are the
 *	same, the second is only a copy for captures, and no segment is left.
 * @bytes: of @path
 */
void mrc_frame_encapsulate(struct sk_buff *skb, const struct in6_addr *source, const u8 *path,
			   unsigned int bytes);

/* Bytes of SRv6 before the IP header of a packet that was built here. */
static inline unsigned int mrc_frame_srv6_length(const struct sk_buff *skb)
{
	return skb->protocol == htons(ETH_P_IP) ?
		       0 :
		       skb_transport_offset(skb) - sizeof(struct ipv6hdr);
}

/**
 * mrc_frame_parse() - read the headers of what may be an MRC packet
 * @frame: the result
 * @skb: an IP packet, which may be longer or shorter than its headers claim
 * @buffer: MRC_MAX_HEADERS bytes, for transport headers that are not in one piece
 *
 * Return: the BTH of a UDP datagram whose first byte is an MRC opcode, or else NULL.
 */
const u8 *mrc_frame_parse(struct mrc_frame *frame, const struct sk_buff *skb, u8 *buffer);

/*
 * Makes a parsed packet one that the IP layer takes: without its SRv6 header, and
 * with an IP length that a trim has not left too long. Returns 0 or -ENOMEM.
 */
int mrc_frame_normalize(const struct mrc_frame *frame, struct sk_buff *skb);

#endif /* MRC_NET_FRAME_H */
