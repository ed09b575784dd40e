// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sorts a port's packets to the QP half or the endpoint that they are for. */

#include "../net/buffer.h"
#include "qp.h"
#include "ud.h"

#define PKEY_FULL_MEMBER 0x8000

/* MRC leaves the P_Key of its own control packets open, so by default only RC's are checked. */
static bool pkey_valid(const struct mrc_nic *nic, const struct mrc_packet *pkt)
{
	if (likely((pkt->pkey | PKEY_FULL_MEMBER) == MRC_DEFAULT_PKEY))
		return true;
	return !mrc_opcode_has(pkt->opcode, MRC_PKT_PKEY) &&
	       !(READ_ONCE(nic->interop) & MRC_INTEROP_CHECK_CONTROL_PKEY);
}

static struct mrc_qp *find_qp(struct mrc_nic *nic, const struct mrc_packet *pkt, u32 qpn,
			      bool datagram)
{
	struct mrc_qp *qp = xa_load(&nic->engine->qps, qpn);

	if (likely(qp && mrc_qp_is_ud(qp) == datagram))
		return qp;
	mrc_count_drop(&nic->counters, MRC_CNT_DROP_UNKNOWN_QP, pkt);
	return NULL;
}

void mrc_dispatch_to_ud_qp(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			   const struct mrc_packet *pkt)
{
	struct mrc_qp *qp = find_qp(nic, pkt, pkt->datagram.dest_qpn, true);

	if (qp)
		mrc_ud_receive(&qp->receiver, arrival, pkt);
}

static void dispatch_datagram(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			      const struct mrc_packet *pkt, u64 now)
{
	const struct mrc_frame *frame = &arrival->frame;

	if (frame->looped_from)
		mrc_dispatch_to_ud_qp(nic, arrival, pkt);
	else if (!mrc_address_is_host(&frame->saddr) ||
		 !mrc_port_has_address(&nic->port, &frame->daddr) ||
		 mrc_port_has_address(&nic->port, &frame->saddr))
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_SOURCE, pkt);
	else if (pkt->opcode == MRC_OP_DATAGRAM_ACK)
		mrc_datagrams_take_ack(nic->engine->datagrams, frame, pkt, now);
	else
		mrc_sources_receive(nic->engine->sources, arrival, pkt, now);
}

/*
 * In MRC 1.0 the bit that marks the channel of responses is reserved, and must be
 * ignored. So it counts only on a QP that has used the extension to open that channel.
 */
static void dispatch_connected(struct mrc_qp *qp, const struct mrc_arrival *arrival,
			       const struct mrc_packet *pkt, u64 now)
{
	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_REPLY)) {
		if (pkt->response && READ_ONCE(qp->sender.responses.rsp))
			mrc_sender_take_response(&qp->sender, arrival, pkt, now);
		else
			mrc_receiver_take_request(&qp->receiver, arrival, pkt, now);
		return;
	}

	if (pkt->response && READ_ONCE(qp->receiver.responses.req))
		mrc_receiver_take_reply(&qp->receiver, &arrival->frame, pkt);
	else
		mrc_sender_take_reply(&qp->sender, &arrival->frame, pkt);
	mrc_buffer_free(arrival->skb);
}

static void dispatch_packet(struct mrc_port *port, struct mrc_arrival *arrival)
{
	struct mrc_nic *nic = container_of(port, struct mrc_nic, port);
	struct mrc_packet pkt __uninitialized;
	u64 now = ktime_get_ns();
	struct mrc_qp *qp;

	if (!mrc_packet_parse(nic, arrival, &pkt))
		goto drop;
	mrc_count_packet(&nic->counters, &pkt, arrival->skb->len, false);

	if (mrc_packet_is_endpoint(&pkt)) {
		mrc_endpoint_receive(nic, arrival, &pkt, now);
		mrc_buffer_free(arrival->skb);
		return;
	}
	if (!pkey_valid(nic, &pkt)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_PKEY, &pkt);
		goto drop;
	}
	if (mrc_packet_is_datagram(&pkt)) {
		dispatch_datagram(nic, arrival, &pkt, now);
		mrc_buffer_free(arrival->skb);
		return;
	}

	qp = find_qp(nic, &pkt, pkt.dest_qpn, false);
	if (!qp)
		goto drop;
	dispatch_connected(qp, arrival, &pkt, now);
	return;

drop:
	kfree_skb(arrival->skb);
}

static void report_undecoded(struct mrc_nic *nic, enum mrc_counter reason,
			     const struct mrc_arrival *arrival)
{
	struct mrc_packet pkt = {
		.path = { .entropy = mrc_frame_entropy(&arrival->frame), .plane = arrival->plane },
	};

	mrc_count_drop(&nic->counters, reason, &pkt);
}

static bool check_outer_header(struct mrc_port *port, const struct mrc_arrival *arrival,
			       const struct ipv6hdr *outer)
{
	struct mrc_nic *nic = container_of(port, struct mrc_nic, port);

	if (likely(mrc_nic_may_unwrap(nic, arrival, outer)))
		return true;
	report_undecoded(nic, MRC_CNT_DROP_SRV6, arrival);
	return false;
}

static void report_unprotected(struct mrc_port *port, const struct mrc_arrival *arrival)
{
	report_undecoded(container_of(port, struct mrc_nic, port), MRC_CNT_DROP_IPSEC, arrival);
}

const struct mrc_port_ops mrc_dispatch_ops = {
	.receive = dispatch_packet,
	.may_unwrap = check_outer_header,
	.unprotected = report_unprotected,
};
