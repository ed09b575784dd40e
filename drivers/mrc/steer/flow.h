/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Between the protocol's packets and the network's buffers. */
#ifndef MRC_STEER_FLOW_H
#define MRC_STEER_FLOW_H

#include "../core/device.h"
#include "../net/nexthop.h"

/**
 * struct mrc_flow - what all packets of a conversation share
 * @nic: the sender
 * @hops: to the other end, or NULL to find the next hop for each packet
 * @ends: its address and the other end's
 * @route: says whether and how to encapsulate
 * @srv6_path: an SRv6 path to take whatever the route says
 * @pmtus: see struct mrc_mtu_watch; NULL without a peer
 * @qpn: the QP whose conversation it is, or 0
 * @padding: bytes that the caller appends to the headers of a probe or a hello
 * @srv6_bytes: the length of @srv6_path, or 0
 * @dscp: for all but the control class, or 0 for the device's
 * @memalloc: it may be writing back for reclaim, and so can draw on the reserve of buffers
 */
struct mrc_flow {
	struct mrc_nic *nic;
	struct mrc_nexthops *hops;
	const struct mrc_ends *ends;
	struct mrc_route *route;
	const u8 *srv6_path;
	atomic_t *pmtus;
	u32 qpn;
	u16 padding;
	u8 srv6_bytes;
	u8 dscp;
	bool memalloc;
};

/* Whether a QP can send @pmtu bytes of payload. If so, its peer expects them. May sleep. */
int mrc_flow_check(const struct mrc_flow *flow, u16 pmtu);

/* Whether @frame travels the opposite way. */
static inline bool mrc_flow_receives(const struct mrc_flow *flow, const struct mrc_frame *frame)
{
	if (ipv6_addr_equal(&frame->saddr, &flow->ends->daddr) &&
	    ipv6_addr_equal(&frame->daddr, &flow->ends->saddr))
		return true;
	return flow->hops && mrc_nexthops_lead_back(flow->hops, frame);
}

/*
 * A buffer with all of @pkt's headers, and room for mrc_icrc_put() to append the
 * payload. Failures here and below are counted; to the protocol they are losses
 * like any other.
 */
struct sk_buff *mrc_packet_begin(const struct mrc_flow *flow, const struct mrc_packet *pkt);
/* Appends the ICRC and encapsulates. */
void mrc_packet_finish(const struct mrc_flow *flow, const struct mrc_packet *pkt,
		       struct sk_buff *skb);
/* Consumes a finished packet. See mrc_nexthops_send() for @exits and the result. */
int mrc_packet_transmit(const struct mrc_flow *flow, struct sk_buff *skb, struct mrc_exits *exits);
/* All of that, for a packet without payload. */
int mrc_packet_send(const struct mrc_flow *flow, const struct mrc_packet *pkt);

/* With a profile, only its EVs are known to lead anywhere. False, and counted, if it has none. */
bool mrc_flow_fit_profile(const struct mrc_flow *flow, struct mrc_packet *pkt);

/* A packet must pass both, the second for its ICRC. They count one that does not. */
bool mrc_packet_decode(struct mrc_nic *nic, const struct mrc_arrival *arrival,
		       struct mrc_packet *pkt);
bool mrc_packet_is_intact(struct mrc_nic *nic, struct sk_buff *skb, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt);

#endif /* MRC_STEER_FLOW_H */
