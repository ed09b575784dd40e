// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sorts a port's packets to the QP half or the endpoint that they are for. */

#include <linux/unaligned.h>

#include "../net/buffer.h"
#include "../net/crc.h"
#include "qp.h"
#include "ud.h"

#define PKEY_FULL_MEMBER 0x8000
#define BTH_QPN_OFFSET 5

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

/* Counts the packet, and why if it is not. */
static __always_inline bool is_acceptable(struct mrc_nic *nic, struct sk_buff *skb,
					  const struct mrc_frame *frame,
					  const struct mrc_packet *pkt)
{
	if (!mrc_packet_is_intact(nic, skb, frame, pkt))
		return false;
	mrc_count_packet(&nic->counters, pkt, skb->len, false);
	if (mrc_packet_is_endpoint(pkt) || pkey_valid(nic, pkt))
		return true;
	mrc_count_drop(&nic->counters, MRC_CNT_DROP_PKEY, pkt);
	return false;
}

/* Returns how many packets are left. */
static unsigned int drop_unacceptable(struct mrc_received *packets, unsigned int count)
{
	struct mrc_received *packet, *kept = packets;
	bool claimed = mrc_crc_begin_batch(count);

	for (packet = packets; packet < packets + count; packet++) {
		if (!is_acceptable(packet->nic, packet->skb, &packet->frame, &packet->pkt)) {
			kfree_skb(packet->skb);
			continue;
		}
		if (unlikely(kept != packet))
			*kept = *packet;
		kept++;
	}
	mrc_crc_end_batch(claimed);
	return kept - packets;
}

/*
 * In MRC 1.0 the bit that marks the channel of responses is reserved, and must be
 * ignored. So it counts only on a QP that has used the extension to open that channel.
 */
static bool is_for_sender(const struct mrc_qp *qp, const struct mrc_packet *pkt)
{
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_REPLY))
		return !pkt->response || !READ_ONCE(qp->receiver.responses.req);
	return pkt->response && READ_ONCE(qp->sender.responses.rsp);
}

/* Delivers the first packet, and all that follow it to the same half. Returns how many. */
static unsigned int dispatch_run(struct mrc_received *first, unsigned int count, u64 now)
{
	struct mrc_qp *qp = find_qp(first->nic, &first->pkt, first->pkt.dest_qpn, false);
	struct mrc_batch batch = { first, 1, now };
	const struct mrc_received *next;
	bool for_sender;

	if (!qp) {
		kfree_skb(first->skb);
		return 1;
	}
	for_sender = is_for_sender(qp, &first->pkt);
	for (next = first + 1; next < first + count; next++, batch.count++)
		if (next->nic != first->nic || next->pkt.dest_qpn != first->pkt.dest_qpn ||
		    is_for_sender(qp, &next->pkt) != for_sender)
			break;

	if (for_sender)
		mrc_sender_receive(&qp->sender, &batch);
	else
		mrc_receiver_receive(&qp->receiver, &batch);
	return batch.count;
}

void mrc_dispatch_connected(struct mrc_received *packets, unsigned int count)
{
	u64 now = ktime_get_ns();
	unsigned int done = 0;

	count = drop_unacceptable(packets, count);
	while (done < count)
		done += dispatch_run(packets + done, count - done, now);
}

static void dispatch_unconnected(struct mrc_nic *nic, const struct mrc_arrival *arrival)
{
	struct mrc_packet pkt __uninitialized;
	u64 now = ktime_get_ns();

	if (!mrc_packet_decode(nic, arrival, &pkt) ||
	    !is_acceptable(nic, arrival->skb, &arrival->frame, &pkt)) {
		kfree_skb(arrival->skb);
		return;
	}
	if (mrc_packet_is_endpoint(&pkt))
		mrc_endpoint_receive(nic, arrival, &pkt, now);
	else
		dispatch_datagram(nic, arrival, &pkt, now);
	mrc_buffer_free(arrival->skb);
}

/* MRC gives some opcodes another meaning at the endpoint, so the BTH's QP number decides. */
static bool is_for_connected_qp(const struct mrc_arrival *arrival)
{
	struct mrc_packet bth __uninitialized;

	if (arrival->frame.length < MRC_BTH_LEN)
		return true;
	bth.opcode = arrival->bth[0];
	bth.dest_qpn = get_unaligned_be24(arrival->bth + BTH_QPN_OFFSET);
	return !mrc_packet_is_endpoint(&bth) && !mrc_packet_is_datagram(&bth);
}

static void dispatch_packet(struct mrc_port *port, struct mrc_arrival *arrival)
{
	struct mrc_nic *nic = container_of(port, struct mrc_nic, port);

	if (likely(is_for_connected_qp(arrival))) {
		mrc_intake_add(nic, arrival);
		return;
	}
	/* The CM's request to disconnect must not overtake the connection's last packets. */
	mrc_intake_flush();
	dispatch_unconnected(nic, arrival);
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
