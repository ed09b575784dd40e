// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks a channel's new segments, and keeps those that can be taken until their turn. */
#include "responder_internal.h"

static bool lengths_agree(const struct mrc_packet *pkt, u32 pmtu)
{
	u32 payload = pkt->data.payload_length, total = pkt->data.message_length;
	bool first = mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST);

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_LAST))
		return payload == pmtu && total > (first ? pmtu : 2 * pmtu);
	if (first)
		return total <= pmtu && payload == total;
	return total > pmtu && payload == ((total - 1) & (pmtu - 1)) + 1;
}

static bool offset_agrees(const struct mrc_packet *pkt, u32 pmtu)
{
	const struct mrc_data *data = &pkt->data;
	u64 end = (u64)data->offset + data->payload_length;

	if (!IS_ALIGNED(data->offset, pmtu) ||
	    mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST) != !data->offset)
		return false;
	return mrc_opcode_has(pkt->opcode, MRC_PKT_LAST) ? end == data->message_length :
							   end < data->message_length;
}

static bool is_well_formed(const struct mrc_packet *pkt, const struct mrc_connection *conn)
{
	enum mrc_operation op = mrc_opcode_op(pkt->opcode);
	const struct mrc_data *data = &pkt->data;

	if (!mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) || data->message_length > MRC_MAX_MESSAGE ||
	    mrc_is_response(op) != conn->responses)
		return false;
	if (op == MRC_WRITE)
		return lengths_agree(pkt, conn->pmtu);
	if (!conn->ordered)
		return false;
	if (op == MRC_READ)
		return !data->payload_length;
	if (mrc_is_atomic(op))
		return data->payload_length == MRC_OPERANDS_LEN &&
		       data->message_length == MRC_ATOMIC_LEN;
	return lengths_agree(pkt, conn->pmtu) && offset_agrees(pkt, conn->pmtu);
}

/* The immediate of a SEND stays in its buffer, which is kept until its turn in any case. */
static bool needs_stash(const struct mrc_packet *pkt)
{
	return mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT) &&
	       mrc_opcode_op(pkt->opcode) == MRC_WRITE;
}

static bool must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq)
{
	if (seq == rsp->rx.expected)
		return false;
	if (rsp->rx.config.conn.ordered)
		return true;
	/*
	 * An MRC QP places on arrival, with one exception. At the smallest PMTU a message
	 * of MRC_ASCENDING_BYTES has two packets, and the second waits for the first.
	 */
	return rsp->held && pkt->data.message_length <= MRC_ASCENDING_BYTES &&
	       mrc_opcode_has(pkt->opcode, MRC_PKT_LAST) &&
	       !mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST) && !mrc_rx_has(&rsp->rx, seq - 1);
}

bool mrc_rsp_must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt)
{
	return must_hold(rsp, pkt, mrc_seq_widen(pkt->psn, rsp->rx.expected));
}

/* Whether a packet that has overtaken others can be taken. */
static bool admit_early(struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq, bool may_hold)
{
	bool hold = must_hold(rsp, pkt, seq);
	bool stash_full = needs_stash(pkt) && rsp->stash_used >= rsp->max_wimm;

	/* The ends of an MRC QP have agreed on max_wimm. Those of an RC QP have no way to. */
	if (!rsp->rx.config.conn.ordered && stash_full) {
		mrc_rx_fail(&rsp->rx, seq, MRC_STATUS_INVALID_REQUEST, false);
		return false;
	}
	/* After one wrong key, a peer must not get a window's worth of further guesses. */
	if (rsp->denied || (hold && (stash_full || !may_hold))) {
		mrc_rx_defer(&rsp->rx, MRC_EVENT_DROP_HOLD_BUDGET);
		return false;
	}
	mrc_rx_notify(&rsp->rx, MRC_EVENT_RX_OUT_OF_ORDER);
	if (hold)
		mrc_rx_notify(&rsp->rx, MRC_EVENT_RX_HELD);
	return true;
}

static u16 stash_put(struct mrc_rsp *rsp, const struct mrc_data *data)
{
	u16 place = rsp->stash_free;

	rsp->stash_free = rsp->stash[place].value;
	rsp->stash_used++;
	rsp->stash[place] = (struct mrc_immediate){ data->imm, data->message_length };
	return place;
}

static void accept_request(struct mrc_rsp *rsp, const struct mrc_packet *pkt, u32 seq, void *buffer)
{
	bool has_imm = needs_stash(pkt);
	bool ordered = rsp->rx.config.conn.ordered;
	struct mrc_rsp_slot slot = {
		.op = mrc_opcode_op(pkt->opcode),
		.has_imm = has_imm,
		.solicited = pkt->solicited,
		.starts_message = mrc_opcode_has(pkt->opcode, MRC_PKT_FIRST),
		.ends_message = mrc_opcode_has(pkt->opcode, MRC_PKT_LAST),
		.lacks_receive = ordered && mrc_opcode_has(pkt->opcode, MRC_PKT_RECEIVE),
	};

	if (has_imm)
		slot.stash = stash_put(rsp, &pkt->data);
	*mrc_rsp_slot(rsp, seq) = slot;
	/* On an RC QP even a packet in its turn may have to wait, for a receive. */
	if (ordered || must_hold(rsp, pkt, seq)) {
		*mrc_rsp_held(rsp, seq) = buffer;
		rsp->held_count++;
	} else {
		rsp->to_place = buffer;
	}
	mrc_rx_accept(&rsp->rx, pkt, pkt->data.payload_length);
}

bool mrc_rsp_receive(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt, void *buffer,
		     bool may_hold)
{
	bool early;
	u32 seq;

	if (!mrc_rx_receive(&rsp->rx, arrival, pkt))
		return false;
	seq = mrc_rx_latest(&rsp->rx);
	early = seq != rsp->rx.expected;

	if (!is_well_formed(pkt, &rsp->rx.config.conn)) {
		/* An RC QP must first execute and answer all before it, so it has to come again. */
		if ((early || rsp->responses_out) && rsp->rx.config.conn.ordered)
			mrc_rx_defer(&rsp->rx, MRC_EVENT_DROP_REFUSED);
		else
			mrc_rx_fail(&rsp->rx, seq, MRC_STATUS_INVALID_REQUEST, false);
		return false;
	}
	if (early && !admit_early(rsp, pkt, seq, may_hold))
		return false;
	accept_request(rsp, pkt, seq, buffer);
	return true;
}
