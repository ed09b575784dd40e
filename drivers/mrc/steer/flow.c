// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the packets of a flow and sends them, and decodes those that arrive. */

#include <kunit/visibility.h>
#include <linux/bitrev.h>
#include <linux/pkt_sched.h>
#include <net/inet_ecn.h>

#include "../net/buffer.h"
#include "../net/icrc.h"
#include "flow.h"
#include "state.h"

#define DSCP_SHIFT 2

int mrc_flow_check(const struct mrc_flow *flow, u16 pmtu)
{
	const struct mrc_nic *nic = flow->nic;
	u32 mtu;

	if (!mrc_port_has_address(&nic->port, &flow->ends->saddr))
		return -EADDRNOTAVAIL;

	local_bh_disable();
	rcu_read_lock();
	mtu = mrc_nexthops_mtu(flow->hops);
	rcu_read_unlock();
	local_bh_enable();
	if (!mtu)
		return -ENETUNREACH;
	if (pmtu > mrc_pmtu_within(mtu, mrc_route_overhead(flow->route)))
		return -EMSGSIZE;

	/* The peer would take every packet for a trimmed one. */
	if (flow->dscp && (flow->dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED]) ||
			   flow->dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED_LASTHOP])))
		return -EINVAL;
	atomic_or(pmtu, flow->pmtus);
	return 0;
}

static u64 reverse_bits(u64 bits)
{
	return (u64)bitrev32(lower_32_bits(bits)) << 32 | bitrev32(upper_32_bits(bits));
}

/* The protocol knows one reading of MRC; this turns a packet into another. */
static void apply_interop(struct mrc_packet *pkt, u32 interop)
{
	unsigned int turn = interop & MRC_INTEROP_PORT_HIGH ? 16 : 0;
	bool sender_first = interop & MRC_INTEROP_SENDER_FIRST;

	if (pkt->opcode == MRC_OP_SACK) {
		pkt->sack.entropy = rol32(pkt->sack.entropy, turn);
		if (sender_first)
			swap(pkt->sack.spdcid, pkt->sack.dpdcid);
		if (interop & MRC_INTEROP_BITMAP_MSB_FIRST)
			pkt->sack.bitmap = reverse_bits(pkt->sack.bitmap);
	} else if (pkt->opcode == MRC_OP_NACK) {
		pkt->nack.entropy = rol32(pkt->nack.entropy, turn);
		if (sender_first)
			swap(pkt->nack.spdcid, pkt->nack.dpdcid);
	} else if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) &&
		   (interop & MRC_INTEROP_MSN_FROM_ZERO)) {
		pkt->data.msn--;
		pkt->data.rqmsn--;
	}
}

static unsigned int encode_headers(const struct mrc_nic *nic, const struct mrc_packet *pkt, u8 *bth)
{
	u32 interop = READ_ONCE(nic->interop);
	struct mrc_packet other __uninitialized;

	if (likely(!interop))
		return mrc_wire_encode(pkt, bth);
	other = *pkt;
	apply_interop(&other, interop);
	return mrc_wire_encode(&other, bth);
}

static u8 outgoing_tos(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	u8 dscp = READ_ONCE(flow->nic->dscp[pkt->path.traffic_class]);

	if (flow->dscp && pkt->path.traffic_class != MRC_CLASS_CONTROL)
		dscp = flow->dscp;
	/* Only what draws a SACK can have a congestion mark reported. */
	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_SACKED))
		return dscp << DSCP_SHIFT;
	return dscp << DSCP_SHIFT | INET_ECN_ECT_0;
}

static struct sk_buff *allocate_packet(const struct mrc_flow *flow, unsigned int length,
				       unsigned int headers)
{
	struct sk_buff *skb = mrc_buffer_alloc(length, headers);

	if (likely(skb) || !flow->memalloc)
		return skb;
	skb = mrc_buffer_from_reserve();
	if (skb)
		mrc_count(&flow->nic->counters, MRC_CNT_TX_FROM_RESERVE);
	return skb;
}

/* Field by field, since gcc would clear the whole structure with a slow string instruction. */
static void describe_frame(struct mrc_frame *frame, const struct mrc_flow *flow,
			   const struct mrc_packet *pkt)
{
	const struct mrc_ends *ends = flow->ends;
	struct mrc_ends way __uninitialized;

	if (flow->hops && mrc_nexthops_way(flow->hops, pkt->path.plane, &way))
		ends = &way;
	frame->saddr = ends->saddr;
	frame->daddr = ends->daddr;
	frame->flow_label = upper_16_bits(pkt->path.entropy);
	frame->source_port = lower_16_bits(pkt->path.entropy);
	frame->dest_port = READ_ONCE(flow->nic->port.udp_port);
	frame->udp_length = pkt->path.udp_length;
	frame->length = mrc_wire_length(pkt) + flow->padding;
	frame->ip_offset = 0;
	frame->tos = outgoing_tos(flow, pkt);
}

struct sk_buff *mrc_packet_begin(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	struct mrc_frame frame __uninitialized;
	unsigned int bth_offset;
	struct sk_buff *skb;

	describe_frame(&frame, flow, pkt);
	bth_offset = mrc_frame_bth_offset(&frame);
	skb = allocate_packet(flow, bth_offset + frame.length,
			      bth_offset + mrc_wire_header_length(pkt));
	if (unlikely(!skb)) {
		mrc_count_drop(&flow->nic->counters, MRC_CNT_DROP_NO_MEMORY, pkt);
		return NULL;
	}
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, bth_offset - MRC_UDP_LEN);
	skb->protocol = mrc_frame_is_ipv4(&frame) ? htons(ETH_P_IP) : htons(ETH_P_IPV6);
	if (pkt->path.traffic_class == MRC_CLASS_CONTROL)
		skb->priority = TC_PRIO_CONTROL;

	mrc_frame_build(&frame, __skb_put(skb, bth_offset));
	__skb_put(skb, encode_headers(flow->nic, pkt, skb_tail_pointer(skb)));
	mrc_icrc_start(skb);
	return skb;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_begin);

static void add_srv6_header(const struct mrc_flow *flow, const struct mrc_path *ev,
			    struct sk_buff *skb)
{
	const struct mrc_route *route = flow->route;
	const struct in6_addr *source = &flow->ends->saddr;
	unsigned int bytes = flow->srv6_bytes;
	u8 path[MRC_EV_BYTES] __uninitialized;

	if (bytes)
		memcpy(path, flow->srv6_path, bytes);
	else
		bytes = mrc_route_srv6_path(route, &flow->ends->daddr, ev->plane, ev->entropy,
					    path);
	if (!bytes)
		return;

	if (route && !ipv6_addr_any(&route->attr.source))
		source = &route->attr.source;
	mrc_frame_encapsulate(skb, source, path, bytes);
}

/* What has to be known of a finished packet to send it, or to say that it was dropped. */
struct tx_info {
	u32 dest_qpn;
	u32 psn;
	u32 entropy;
	u8 plane;
};

static struct tx_info *tx_info_of(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct tx_info) > sizeof(skb->cb));
	return (struct tx_info *)skb->cb;
}

void mrc_packet_finish(const struct mrc_flow *flow, const struct mrc_packet *pkt,
		       struct sk_buff *skb)
{
	mrc_icrc_finish(skb);
	if (flow->route || flow->srv6_bytes)
		add_srv6_header(flow, &pkt->path, skb);
	mrc_count_packet(&flow->nic->counters, pkt, skb->len, true);
	*tx_info_of(skb) =
		(struct tx_info){ pkt->dest_qpn, pkt->psn, pkt->path.entropy, pkt->path.plane };
}

static noinline void report_unsent(struct mrc_nic *nic, const struct tx_info *info, int err)
{
	struct mrc_packet pkt = {
		.path = { .entropy = info->entropy, .plane = info->plane },
		.dest_qpn = info->dest_qpn,
		.psn = info->psn,
	};

	if (err == -ENETUNREACH)
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_NO_ROUTE, &pkt);
	else if (err == -EMSGSIZE)
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_MTU, &pkt);
	else if (err == -EPERM)
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_FIREWALL, &pkt);
	else if (err == -ENOKEY)
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_IPSEC, &pkt);
	else
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_TX_QUEUE, &pkt);
}

int mrc_packet_transmit(const struct mrc_flow *flow, struct sk_buff *skb, struct mrc_exits *exits)
{
	struct tx_info info = *tx_info_of(skb);
	int err;

	/* IP, tunnels and error paths below take the control block for IP's. */
	memset(tx_info_of(skb), 0, sizeof(info));
	if (!flow->hops)
		err = mrc_port_send(&flow->nic->port, info.plane, flow->ends, skb);
	else if (flow->hops->loopback)
		err = mrc_loopback_send(&flow->nic->port, flow->qpn, skb);
	else
		err = mrc_nexthops_send(flow->hops, info.plane, skb, exits);
	if (unlikely(err < 0))
		report_unsent(flow->nic, &info, err);
	return err;
}

int mrc_packet_send(const struct mrc_flow *flow, const struct mrc_packet *pkt)
{
	struct sk_buff *skb = mrc_packet_begin(flow, pkt);

	if (!skb)
		return -ENOBUFS;
	mrc_packet_finish(flow, pkt, skb);
	return mrc_packet_transmit(flow, skb, NULL);
}

bool mrc_flow_fit_profile(const struct mrc_flow *flow, struct mrc_packet *pkt)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(flow->route);
	const struct mrc_ev_choice *choice;
	struct mrc_path *path = &pkt->path;

	if (!table || mrc_ev_table_find(table, path->plane, path->entropy))
		return true;
	choice = mrc_ev_set_choose(&table->set, path->plane, get_random_u32());
	if (choice)
		path->entropy = choice->entropy;
	else
		mrc_count_drop(&flow->nic->counters, MRC_CNT_DROP_NO_ROUTE, pkt);
	return choice;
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

bool mrc_packet_decode(struct mrc_nic *nic, const struct mrc_arrival *arrival,
		       struct mrc_packet *pkt)
{
	static const enum mrc_counter reasons[] = {
		[MRC_WIRE_TRUNCATED] = MRC_CNT_DROP_TRUNCATED,
		[MRC_WIRE_BAD_VERSION] = MRC_CNT_DROP_VERSION,
		[MRC_WIRE_BAD_LENGTH] = MRC_CNT_DROP_LENGTH,
	};
	const struct mrc_frame *frame = &arrival->frame;
	enum mrc_wire_result result;

	/* All that is reported of a packet that cannot be decoded. */
	mrc_packet_start(pkt, 0, 0, 0);
	pkt->path = (struct mrc_path){
		.entropy = mrc_frame_entropy(frame),
		.udp_length = frame->udp_length,
		.plane = arrival->plane,
		.traffic_class = incoming_class(nic, frame->tos),
		.congested = INET_ECN_is_ce(frame->tos),
	};
	result = mrc_wire_decode(pkt, arrival->bth, frame->length);
	if (result != MRC_WIRE_OK) {
		mrc_count_drop(&nic->counters, reasons[result], pkt);
		return false;
	}

	/* The protocol takes echoes either way round, and ignores the other switches' fields. */
	if (pkt->opcode == MRC_OP_SACK && (READ_ONCE(nic->interop) & MRC_INTEROP_BITMAP_MSB_FIRST))
		pkt->sack.bitmap = reverse_bits(pkt->sack.bitmap);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_decode);

bool mrc_packet_is_intact(struct mrc_nic *nic, struct sk_buff *skb, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt)
{
	if (mrc_packet_is_trimmed(pkt) || likely(mrc_icrc_valid(skb, frame)))
		return true;
	mrc_count_drop(&nic->counters, MRC_CNT_DROP_ICRC, pkt);
	return false;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_packet_is_intact);
