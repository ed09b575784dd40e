// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_addr.h>
#include <rdma/ib_mad.h>

#include "datagram.h"
#include "ud.h"

/* A work request that gives a Q_Key with this bit means that of its own QP. */
#define QKEY_OF_QP BIT(31)
#define GRH_LEN sizeof(struct ib_grh)

static void describe_datagram(struct mrc_outgoing *outgoing, const struct mrc_qp_common *qp,
			      const struct mrc_message *message,
			      const struct mrc_destination *destination)
{
	*outgoing = (struct mrc_outgoing){ .dscp = destination->traffic_class >> 2 };
	memcpy(&outgoing->ends.saddr, destination->address.sgid, sizeof(outgoing->ends.saddr));
	memcpy(&outgoing->ends.daddr, destination->address.dgid, sizeof(outgoing->ends.daddr));

	mrc_packet_start(&outgoing->pkt, message->has_imm ? MRC_OP_DATAGRAM_IMM : MRC_OP_DATAGRAM,
			 MRC_DATAGRAM_QPN, 0);
	outgoing->pkt.solicited = message->solicited;
	outgoing->pkt.datagram = (struct mrc_datagram){
		.qkey = message->rkey & QKEY_OF_QP ? READ_ONCE(qp->qkey) : message->rkey,
		.source_qpn = qp->number,
		.dest_qpn = destination->qpn,
		.imm = message->imm,
		.payload_length = message->length,
	};
}

/* The process wrote both addresses. The source may also have gone since its handle was made. */
static bool may_use(struct mrc_nic *nic, const struct mrc_ends *ends)
{
	return mrc_port_has_address(&nic->port, &ends->saddr) &&
	       mrc_address_is_host(&ends->daddr) &&
	       ipv6_addr_v4mapped(&ends->saddr) == ipv6_addr_v4mapped(&ends->daddr);
}

/* A datagram that cannot be sent is lost, and no error: that would end the CM for good. */
static enum ib_wc_status send_datagram(struct mrc_qp_common *qp, const struct mrc_sq *sq,
				       const struct mrc_message *message,
				       const struct mrc_destination *destination)
{
	static const struct mrc_packet unbuilt = { .dest_qpn = MRC_DATAGRAM_QPN };
	struct mrc_nic *nic = qp->nic;
	struct mrc_outgoing *outgoing;
	struct mrc_port_info port;

	mrc_nic_query_port(nic, &port);
	if (message->length > port.pmtu) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_MTU, &unbuilt);
		return IB_WC_SUCCESS;
	}
	outgoing =
		kmalloc(struct_size(outgoing, payload, message->length), GFP_ATOMIC | __GFP_NOWARN);
	if (!outgoing) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_NO_MEMORY, &unbuilt);
		return IB_WC_SUCCESS;
	}

	describe_datagram(outgoing, qp, message, destination);
	if (!mrc_sq_load(sq, sq->messages - 1, outgoing->payload)) {
		kfree(outgoing);
		return IB_WC_LOC_PROT_ERR;
	}
	if (may_use(nic, &outgoing->ends)) {
		mrc_datagrams_send(qp->datagrams, outgoing);
	} else {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_NO_ROUTE, &outgoing->pkt);
		kfree(outgoing);
	}
	return IB_WC_SUCCESS;
}

bool mrc_ud_send(struct mrc_half *half, struct mrc_sq *sq, const struct mrc_message *message,
		 const struct mrc_destination *destination)
{
	enum ib_wc_status status = send_datagram(half->qp, sq, message, destination);

	if (status != IB_WC_SUCCESS)
		mrc_half_fail(half);
	if (!mrc_sq_complete(sq, status))
		mrc_half_fail_with_event(half, IB_EVENT_QP_FATAL);
	return !mrc_half_failed(half);
}

/* As on RoCEv2, the place of the GRH holds the IP header, and an IPv4 one is at its end. */
static bool store_grh(const struct mrc_receives *receives, const struct mrc_frame *frame)
{
	u8 headers[GRH_LEN + MRC_UDP_LEN] __aligned(4) = {};

	mrc_frame_build(frame,
			headers + (mrc_frame_is_ipv4(frame) ? GRH_LEN - sizeof(struct iphdr) : 0));
	return mrc_extent_store(mrc_receives_extent(receives, 0, GRH_LEN), headers);
}

/* The CM finds the GID that a request came to by its address and its VLAN. */
static u16 vlan_of(const struct mrc_port *port, const struct mrc_frame *frame)
{
	const struct net_device *netdev = READ_ONCE(port->netdev);

	if (netdev)
		netdev = dev_get_by_index_rcu(
			dev_net(netdev),
			mrc_port_address_ifindex(port, &frame->daddr, frame->ifindex));
	return netdev ? rdma_vlan_dev_vlan_id(netdev) : U16_MAX;
}

static void deliver_datagram(struct mrc_receives *receives, const struct mrc_arrival *arrival,
			     const struct mrc_packet *pkt)
{
	const struct mrc_frame *frame = &arrival->frame;
	u32 length = pkt->datagram.payload_length;
	struct mrc_half *half = receives->half;
	struct mrc_cqe cqe = {
		.src_qp = pkt->datagram.source_qpn,
		.byte_len = GRH_LEN + length,
		.imm_data = cpu_to_be32(pkt->datagram.imm),
		.opcode = IB_WC_RECV,
		.wc_flags = IB_WC_GRH | (pkt->opcode == MRC_OP_DATAGRAM_IMM ? IB_WC_WITH_IMM : 0),
		.network = mrc_frame_is_ipv4(frame) ? MRC_CQE_IPV4 : MRC_CQE_IPV6,
		.vlan_id = half->qp->attr.gsi ? vlan_of(&half->qp->nic->port, frame) : U16_MAX,
	};

	if (!store_grh(receives, frame) ||
	    !mrc_extent_place(mrc_receives_extent(receives, GRH_LEN, length), arrival->skb,
			      mrc_frame_bth_offset(frame) + mrc_wire_header_length(pkt))) {
		mrc_half_fail(half);
		mrc_receives_fail(receives, IB_WC_LOC_PROT_ERR);
	} else if (!mrc_receives_complete(receives, &cqe, pkt->solicited)) {
		mrc_half_fail_with_event(half, IB_EVENT_QP_FATAL);
	}
}

/* ib_core takes any datagram for a whole MAD, and may echo the rest of its buffer. */
static bool length_suits(const struct mrc_receives *receives, u32 length)
{
	return GRH_LEN + length <= receives->wr.length &&
	       (!receives->half->qp->attr.gsi || length == IB_MGMT_MAD_SIZE);
}

/*
 * ib_core answers a Get or a Set itself, through an agent on which it takes no reference, and
 * which the device's removal frees. It first waits up to a second for the sender's MAC address,
 * and all other MADs with it. The CM uses neither method.
 */
static bool is_get_or_set(const struct mrc_arrival *arrival, const struct mrc_packet *pkt)
{
	u32 mad = mrc_frame_bth_offset(&arrival->frame) + mrc_wire_header_length(pkt);
	u8 method;

	return skb_copy_bits(arrival->skb, mad + offsetof(struct ib_mad_hdr, method), &method,
			     sizeof(method)) ||
	       method == IB_MGMT_METHOD_GET || method == IB_MGMT_METHOD_SET;
}

void mrc_ud_receive(struct mrc_receiver *receiver, const struct mrc_arrival *arrival,
		    const struct mrc_packet *pkt)
{
	struct mrc_receives *receives = &receiver->receives;
	struct mrc_half *half = &receiver->half;
	struct mrc_counters *counters = &half->qp->nic->counters;
	bool running;
	int err;

	spin_lock(&half->lock);
	running = receiver->datagrams && !mrc_half_failed(half);
	if (!running || pkt->datagram.qkey != READ_ONCE(half->qp->qkey)) {
		spin_unlock(&half->lock);
		mrc_count_drop(counters, running ? MRC_CNT_DROP_QKEY : MRC_CNT_DROP_QP_STATE, pkt);
		return;
	}

	/* Anyone may send, so one that is too long harms nothing. Its receive serves the next. */
	err = mrc_receives_take(receives);
	if (err == -EAGAIN)
		mrc_count_drop(counters, MRC_CNT_DROP_NO_RECEIVE, pkt);
	else if (err)
		mrc_half_fail_with_event(half, IB_EVENT_QP_FATAL);
	else if (!length_suits(receives, pkt->datagram.payload_length))
		mrc_count_drop(counters, MRC_CNT_DROP_LENGTH, pkt);
	else if (half->qp->attr.gsi && is_get_or_set(arrival, pkt))
		mrc_count_drop(counters, MRC_CNT_DROP_MAD_METHOD, pkt);
	else
		deliver_datagram(receives, arrival, pkt);
	mrc_half_unlock(half);
}
