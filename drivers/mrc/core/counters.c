// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "counters.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define COUNTER_NAME(id, name) #name,
#define EVENT_CASE(id, name) case MRC_EVENT_##id:

const char *const mrc_counter_names[MRC_CNT_COUNT] = { MRC_COUNTERS(COUNTER_NAME) };

u64 mrc_counter_read(const struct mrc_counters *counters, enum mrc_counter id)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(counters->values, cpu)->value[id]);
	return sum;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_counter_read);

static void count_operation(struct mrc_counters *counters, enum mrc_operation op, bool sent)
{
	if (op == MRC_SEND)
		mrc_count(counters, sent ? MRC_CNT_TX_SEND_PACKETS : MRC_CNT_RX_SEND_PACKETS);
	else if (op == MRC_READ)
		mrc_count(counters, sent ? MRC_CNT_TX_READ_REQUESTS : MRC_CNT_RX_READ_REQUESTS);
	else if (mrc_is_atomic(op))
		mrc_count(counters, sent ? MRC_CNT_TX_ATOMIC_REQUESTS : MRC_CNT_RX_ATOMIC_REQUESTS);
	else if (mrc_is_response(op))
		mrc_count(counters,
			  sent ? MRC_CNT_TX_RESPONSE_PACKETS : MRC_CNT_RX_RESPONSE_PACKETS);
}

void mrc_count_packet(struct mrc_counters *counters, const struct mrc_packet *pkt,
		      unsigned int length, bool sent)
{
	mrc_count(counters, sent ? MRC_CNT_TX_PACKETS : MRC_CNT_RX_PACKETS);
	mrc_count_add(counters, sent ? MRC_CNT_TX_BYTES : MRC_CNT_RX_BYTES, length);
	if (pkt->path.congested && !sent)
		mrc_count(counters, MRC_CNT_RX_ECN_MARKED);

	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA)) {
		mrc_count(counters, sent ? MRC_CNT_TX_DATA_PACKETS : MRC_CNT_RX_DATA_PACKETS);
		if (pkt->retransmit && sent)
			mrc_count(counters, MRC_CNT_TX_RESENT);
		count_operation(counters, mrc_opcode_op(pkt->opcode), sent);
		return;
	}

	switch (pkt->opcode) {
	case MRC_OP_DATAGRAM:
	case MRC_OP_DATAGRAM_IMM:
		mrc_count(counters, sent ? MRC_CNT_TX_DATAGRAMS : MRC_CNT_RX_DATAGRAMS);
		break;
	case MRC_OP_DATAGRAM_ACK:
	case MRC_OP_ACK:
		mrc_count(counters, sent ? MRC_CNT_TX_ACKS : MRC_CNT_RX_ACKS);
		break;
	case MRC_OP_SACK:
		mrc_count(counters, sent ? MRC_CNT_TX_SACKS : MRC_CNT_RX_SACKS);
		break;
	case MRC_OP_NACK:
		mrc_count(counters, sent ? MRC_CNT_TX_NACKS : MRC_CNT_RX_NACKS);
		break;
	case MRC_OP_PROBE:
		mrc_count(counters, sent ? MRC_CNT_TX_PROBES : MRC_CNT_RX_PROBES);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
	case MRC_OP_ENDPOINT_RESPONSE:
		mrc_count(counters, sent ? MRC_CNT_TX_ENDPOINT : MRC_CNT_RX_ENDPOINT);
		break;
	}
}

void mrc_count_drop(struct mrc_counters *counters, enum mrc_counter reason,
		    const struct mrc_packet *pkt)
{
	mrc_count(counters, reason);
	trace_mrc_drop(counters->dev, mrc_counter_names[reason], pkt->dest_qpn, pkt->psn,
		       pkt->path.entropy, pkt->path.plane);
}

void mrc_count_event(struct mrc_counters *counters, u32 qpn, const struct mrc_event *event)
{
	const char *dev = counters->dev, *reason = mrc_counter_names[event->id];

	mrc_count(counters, (enum mrc_counter)event->id);

	/* clang-format off */
	switch (event->id) {
	MRC_DROP_EVENTS(EVENT_CASE)
		trace_mrc_drop(dev, reason, qpn, event->psn, event->entropy, event->plane);
		break;
	MRC_RESEND_EVENTS(EVENT_CASE)
		trace_mrc_resend(dev, reason, qpn, event->psn, event->entropy, event->plane);
		break;
	MRC_EV_EVENTS(EVENT_CASE)
		trace_mrc_ev_change(dev, reason, qpn, event->psn, event->entropy, event->plane);
		break;
	default:
		trace_mrc_notice(dev, reason, qpn, event->psn, event->entropy, event->plane);
	}
	/* clang-format on */
}
