// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>
#include <linux/pkt_sched.h>
#include <net/inet_ecn.h>

#include "../net/icrc.h"
#include "packet.h"

#define DSCP_SHIFT 2

static u8 outgoing_tos(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	u8 dscp = READ_ONCE(flow->nic->dscp[pkt->path.traffic_class]);

	/* Only what draws a SACK can have a congestion mark reported. */
	if (!mrc_opcode_is_write(pkt->opcode) && pkt->opcode != MRC_OP_PROBE)
		return dscp << DSCP_SHIFT;
	return (flow->dscp ?: dscp) << DSCP_SHIFT | INET_ECN_ECT_0;
}

struct sk_buff *mrc_packet_begin(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	struct mrc_frame frame = {
		.saddr = *flow->saddr,
		.daddr = *flow->daddr,
		.flow_label = upper_16_bits(pkt->path.entropy),
		.source_port = lower_16_bits(pkt->path.entropy),
		.dest_port = READ_ONCE(flow->nic->port.udp_port),
		.udp_length = pkt->path.udp_length,
		.length = mrc_wire_length(pkt),
		.tos = outgoing_tos(flow, pkt),
	};
	unsigned int bth_offset = mrc_frame_bth_offset(&frame);
	struct sk_buff *skb;

	skb = alloc_skb(NET_SKB_PAD + bth_offset + frame.length, GFP_ATOMIC | __GFP_NOWARN);
	if (unlikely(!skb)) {
		mrc_report_drop(flow->nic, MRC_CNT_DROP_NO_MEMORY, pkt);
		return NULL;
	}
	skb_reserve(skb, NET_SKB_PAD);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, bth_offset - MRC_UDP_LEN);
	skb->protocol = mrc_frame_is_ipv4(&frame) ? htons(ETH_P_IP) : htons(ETH_P_IPV6);
	if (pkt->path.traffic_class == MRC_CLASS_CONTROL)
		skb->priority = TC_PRIO_CONTROL;

	mrc_frame_build(&frame, skb_put(skb, bth_offset));
	skb_put(skb, mrc_wire_encode(pkt, skb_tail_pointer(skb)));
	return skb;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_begin);

void mrc_packet_seal(struct sk_buff *skb)
{
	/* Every header is a multiple of four bytes long. */
	skb_put_zero(skb, -skb->len & 3);
	mrc_icrc_append(skb);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_seal);

void mrc_packet_finish(const struct mrc_flow *flow, const struct mrc_packet *pkt,
		       struct sk_buff *skb)
{
	struct mrc_nic *nic = flow->nic;
	int err;

	mrc_packet_seal(skb);
	mrc_count_packet(nic, pkt, skb->len, true);
	if (flow->route)
		err = mrc_route_send(flow->route, pkt->path.plane, skb);
	else
		err = mrc_port_send(&nic->port, pkt->path.plane, flow->daddr, skb);

	if (err == -ENETUNREACH)
		mrc_report_drop(nic, MRC_CNT_DROP_NO_ROUTE, pkt);
	else if (err == -EMSGSIZE)
		mrc_report_drop(nic, MRC_CNT_DROP_MTU, pkt);
	else if (err)
		mrc_report_drop(nic, MRC_CNT_DROP_TX_QUEUE, pkt);
}

void mrc_packet_send(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	struct sk_buff *skb = mrc_packet_begin(flow, pkt);

	if (skb)
		mrc_packet_finish(flow, pkt, skb);
}

static enum mrc_class incoming_class(const struct mrc_nic *nic, u8 tos)
{
	u8 dscp = tos >> DSCP_SHIFT;

	if (dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED]))
		return MRC_CLASS_TRIMMED;
	if (dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED_LASTHOP]))
		return MRC_CLASS_TRIMMED_LASTHOP;
	return MRC_CLASS_NO_TRIM;
}

bool mrc_packet_parse(struct mrc_nic *nic, const struct mrc_arrival *arrival,
		      struct mrc_packet *pkt)
{
	static const enum mrc_counter reasons[] = {
		[MRC_WIRE_TRUNCATED] = MRC_CNT_DROP_TRUNCATED,
		[MRC_WIRE_BAD_VERSION] = MRC_CNT_DROP_VERSION,
		[MRC_WIRE_BAD_LENGTH] = MRC_CNT_DROP_LENGTH,
	};
	const struct mrc_frame *frame = &arrival->frame;
	enum mrc_wire_result result;

	*pkt = (struct mrc_packet){
		.path.entropy = (u32)frame->flow_label << 16 | frame->source_port,
		.path.udp_length = frame->udp_length,
		.path.plane = arrival->plane,
		.path.traffic_class = incoming_class(nic, frame->tos),
		.path.congested = INET_ECN_is_ce(frame->tos),
	};
	result = mrc_wire_decode(pkt, arrival->bth, frame->length);
	if (result != MRC_WIRE_OK) {
		mrc_report_drop(nic, reasons[result], pkt);
		return false;
	}
	if (!mrc_packet_is_trimmed(pkt) && !mrc_icrc_valid(arrival->skb, frame)) {
		mrc_report_drop(nic, MRC_CNT_DROP_ICRC, pkt);
		return false;
	}
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_parse);
