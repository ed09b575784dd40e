// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Between struct mrc_packet and the bytes of the transport headers. */
#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "wire.h"

#define BTH_SOLICITED 0x80
#define BTH_PAD_SHIFT 4
#define BTH_VERSION 0x0f
#define BTH_ACK_REQUEST 0x80
#define BTH_RETRANSMIT 0x20
#define BTH_TIMESTAMP 0x10
#define BTH_RESPONSE 0x01

#define TSETH_PRIVATE_UNITS 0x80
#define TSETH_TYPE 0x0f
#define TSETH_TYPE_TIMESTAMP 1

#define SETH_MARK_SHIFT 5
#define SETH_ANSWERS_PROBE 0x02
#define SETH_CC_TYPE_BYTE 16
#define SETH_CC_TYPE 0xf0
#define CC_OOO_COUNT 0x7fff
#define CC_RESTORE_CWND 0x80
#define CC_PENALTY 0x7f
#define NETH_CC_TIMESTAMP 0x20
#define EETH_OP_SHIFT 2

u16 mrc_wire_echo_time(const struct mrc_timestamp *request, u64 held)
{
	u16 ticks = min_t(u64, held >> MRC_TICK_SHIFT, U16_MAX);

	if (!request->present)
		return ticks;
	return request->value + (request->private_units ? 0 : ticks);
}

static __always_inline void encode_bth(const struct mrc_packet *pkt, u8 *bth, u8 pad, bool tseth)
{
	bth[0] = pkt->opcode;
	bth[1] = (pkt->solicited ? BTH_SOLICITED : 0) | pad << BTH_PAD_SHIFT;
	put_unaligned_be16(pkt->pkey, bth + 2);
	put_unaligned_be32(pkt->dest_qpn & MRC_QPN_MASK, bth + 4);
	put_unaligned_be32(pkt->psn & MRC_PSN_MASK, bth + 8);
	bth[8] = (pkt->ack_request ? BTH_ACK_REQUEST : 0) | (pkt->retransmit ? BTH_RETRANSMIT : 0) |
		 (tseth ? BTH_TIMESTAMP : 0) | (pkt->response ? BTH_RESPONSE : 0);
}

static void encode_timestamp(const struct mrc_timestamp *timestamp, u8 *tseth)
{
	if (!timestamp->present)
		return;
	put_unaligned_be16(timestamp->value, tseth);
	tseth[2] = timestamp->private_units ? TSETH_PRIVATE_UNITS : 0;
	tseth[3] = TSETH_TYPE_TIMESTAMP;
}

static unsigned int encode_data(const struct mrc_packet *pkt, u8 *bth)
{
	unsigned int length = mrc_wire_header_length(pkt);
	u8 *meth = bth + MRC_BTH_LEN;
	u8 *body = meth + MRC_METH_LEN + (pkt->timestamp.present ? MRC_TSETH_LEN : 0);

	encode_bth(pkt, bth, -pkt->data.payload_length & 3, pkt->timestamp.present);
	put_unaligned_be16(pkt->data.rqmsn, meth);
	put_unaligned_be16(pkt->data.msn, meth + 2);
	encode_timestamp(&pkt->timestamp, meth + MRC_METH_LEN);
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_RETH)) {
		put_unaligned_be64(pkt->data.va, body);
		put_unaligned_be32(pkt->data.rkey, body + 8);
		put_unaligned_be32(pkt->data.message_length, body + 12);
	} else if (mrc_opcode_has(pkt->opcode, MRC_PKT_OETH)) {
		put_unaligned_be32(pkt->data.offset, body);
		put_unaligned_be32(pkt->data.message_length, body + 4);
	} else if (pkt->opcode == MRC_OP_ATOMIC_RESPONSE) {
		put_unaligned_be64(pkt->data.original, body);
	}
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT | MRC_PKT_IETH))
		put_unaligned_be32(pkt->data.imm, bth + length - MRC_IMMDT_LEN);
	return length;
}

static unsigned int encode_datagram(const struct mrc_packet *pkt, u8 *bth)
{
	const struct mrc_datagram *datagram = &pkt->datagram;
	u8 *deth = bth + MRC_BTH_LEN;

	encode_bth(pkt, bth, -datagram->payload_length & 3, false);
	if (pkt->opcode == MRC_OP_DATAGRAM_ACK) {
		put_unaligned_be64(datagram->id, deth);
	} else {
		put_unaligned_be32(datagram->qkey, deth);
		put_unaligned_be32(datagram->source_qpn & MRC_QPN_MASK, deth + 4);
		put_unaligned_be32(datagram->dest_qpn & MRC_QPN_MASK, deth + 8);
		put_unaligned_be64(datagram->id, deth + 12);
	}
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT))
		put_unaligned_be32(datagram->imm, deth + MRC_DETH_LEN);
	return mrc_wire_header_length(pkt);
}

static void encode_sack(const struct mrc_sack *sack, u8 *seth)
{
	u8 *cc = seth + MRC_SETH_LEN;

	memset(seth, 0, MRC_SETH_LEN + MRC_CC_STATE_LEN);
	seth[1] = (sack->mark & 3) << SETH_MARK_SHIFT |
		  (sack->answers_probe ? SETH_ANSWERS_PROBE : 0);
	put_unaligned_be16(sack->ack_offset, seth + 2);
	put_unaligned_be32(sack->entropy, seth + 4);
	put_unaligned_be16(sack->spdcid, seth + 8);
	put_unaligned_be16(sack->dpdcid, seth + 10);
	seth[12] = sack->grown_mpr;
	put_unaligned_be24(sack->cack_psn, seth + 13);
	seth[17] = sack->mpr;
	put_unaligned_be16(sack->bitmap_offset, seth + 18);
	put_unaligned_be64(sack->bitmap, seth + 20);

	put_unaligned_be16(sack->timestamp, cc);
	put_unaligned_be16(sack->ooo_count & CC_OOO_COUNT, cc + 2);
	cc[4] = (sack->restore_cwnd ? CC_RESTORE_CWND : 0) | (sack->cwnd_penalty & CC_PENALTY);
	put_unaligned_be24(sack->rcvd_bytes, cc + 5);
}

static void encode_nack(const struct mrc_nack *nack, u8 *neth)
{
	memset(neth, 0, MRC_NETH_LEN);
	neth[2] = nack->reason;
	neth[3] = nack->vendor_info;
	put_unaligned_be32(nack->entropy, neth + 4);
	put_unaligned_be16(nack->spdcid, neth + 8);
	put_unaligned_be16(nack->dpdcid, neth + 10);
	put_unaligned_be24(nack->psn, neth + 13);
	neth[16] = NETH_CC_TIMESTAMP;
	put_unaligned_be16(nack->timestamp, neth + 18);
}

static void encode_probe(const struct mrc_packet *pkt, u8 *peth)
{
	memset(peth, 0, MRC_PETH_LEN);
	peth[3] = pkt->probe.vendor_info;
	put_unaligned_be16(pkt->probe.id, peth + 4);
	put_unaligned_be16(pkt->probe.spdcid, peth + 8);
	put_unaligned_be16(pkt->probe.dpdcid, peth + 10);
	encode_timestamp(&pkt->timestamp, peth + 12);
}

static void encode_endpoint_request(const struct mrc_packet *pkt, u8 *erth)
{
	memset(erth, 0, MRC_ERTH_LEN);
	erth[1] = pkt->endpoint.op & 3;
	erth[3] = pkt->endpoint.vendor_info;
	put_unaligned_be32(pkt->endpoint.port_mask, erth + 4);
	encode_timestamp(&pkt->timestamp, erth + 12);
}

static unsigned int encode_control(const struct mrc_packet *pkt, u8 *bth)
{
	unsigned int length = MRC_BTH_LEN + mrc_opcodes[pkt->opcode].headers;
	u8 *body = bth + MRC_BTH_LEN;

	encode_bth(pkt, bth, 0, false);
	switch (pkt->opcode) {
	case MRC_OP_ACK:
		body[0] = pkt->ack.syndrome;
		put_unaligned_be24(pkt->ack.msn, body + 1);
		break;
	case MRC_OP_SACK:
		encode_sack(&pkt->sack, body);
		break;
	case MRC_OP_NACK:
		encode_nack(&pkt->nack, body);
		break;
	case MRC_OP_PROBE:
		encode_probe(pkt, body);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
		encode_endpoint_request(pkt, body);
		break;
	case MRC_OP_ENDPOINT_RESPONSE:
		memset(body, 0, MRC_EETH_LEN);
		body[1] = (pkt->endpoint.op & 3) << EETH_OP_SHIFT;
		put_unaligned_be16(pkt->endpoint.timestamp, body + 28);
		break;
	}
	return length;
}

unsigned int mrc_wire_encode(const struct mrc_packet *pkt, u8 *bth)
{
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA))
		return encode_data(pkt, bth);
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATAGRAM))
		return encode_datagram(pkt, bth);
	return encode_control(pkt, bth);
}

static void decode_bth(struct mrc_packet *pkt, const u8 *bth)
{
	mrc_packet_start(pkt, bth[0], get_unaligned_be32(bth + 4) & MRC_QPN_MASK,
			 get_unaligned_be32(bth + 8));
	pkt->pkey = get_unaligned_be16(bth + 2);
	pkt->ack_request = bth[8] & BTH_ACK_REQUEST;
	pkt->retransmit = bth[8] & BTH_RETRANSMIT;
	pkt->response = bth[8] & BTH_RESPONSE;
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA)) {
		pkt->solicited = bth[1] & BTH_SOLICITED;
		pkt->timestamp.present = bth[8] & BTH_TIMESTAMP;
	}
}

static void decode_timestamp(struct mrc_timestamp *timestamp, const u8 *tseth)
{
	timestamp->present = (tseth[3] & TSETH_TYPE) == TSETH_TYPE_TIMESTAMP;
	if (!timestamp->present)
		return;
	timestamp->value = get_unaligned_be16(tseth);
	timestamp->private_units = tseth[2] & TSETH_PRIVATE_UNITS;
}

/* Finds how much of a packet of @length bytes is payload. */
static enum mrc_wire_result measure_payload(const struct mrc_packet *pkt, const u8 *bth,
					    unsigned int length, u16 *payload)
{
	unsigned int pad = bth[1] >> BTH_PAD_SHIFT & 3;
	unsigned int overhead = mrc_wire_header_length(pkt) + pad + MRC_ICRC_LEN;

	if (length < overhead)
		return MRC_WIRE_TRUNCATED;
	if (length % 4)
		return MRC_WIRE_BAD_LENGTH;
	*payload = length - overhead;
	return MRC_WIRE_OK;
}

/* For a packet that is left to the responder to refuse. Only a bare BTH is too short for that. */
static enum mrc_wire_result decode_impossible(struct mrc_packet *pkt, unsigned int length)
{
	pkt->data = (struct mrc_data){ .message_length = U32_MAX };
	pkt->timestamp.present = false;
	return length < MRC_BTH_LEN + MRC_ICRC_LEN ? MRC_WIRE_TRUNCATED : MRC_WIRE_OK;
}

static enum mrc_wire_result decode_data(struct mrc_packet *pkt, const u8 *bth, unsigned int length)
{
	const u8 *meth = bth + MRC_BTH_LEN, *body = meth + MRC_METH_LEN;
	struct mrc_data *data = &pkt->data;
	enum mrc_wire_result result;

	*data = (struct mrc_data){};
	result = measure_payload(pkt, bth, length, &data->payload_length);
	if (unlikely(result != MRC_WIRE_OK))
		return mrc_opcode_op(pkt->opcode) == MRC_WRITE ? result :
								 decode_impossible(pkt, length);

	if (pkt->timestamp.present) {
		/* The four bytes are there whatever they hold, and the length counts them. */
		decode_timestamp(&pkt->timestamp, body);
		pkt->timestamp.present = true;
		body += MRC_TSETH_LEN;
	}
	data->rqmsn = get_unaligned_be16(meth);
	data->msn = get_unaligned_be16(meth + 2);
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_RETH)) {
		data->va = get_unaligned_be64(body);
		data->rkey = get_unaligned_be32(body + 8);
		data->message_length = get_unaligned_be32(body + 12);
	} else if (mrc_opcode_has(pkt->opcode, MRC_PKT_OETH)) {
		data->offset = get_unaligned_be32(body);
		data->message_length = get_unaligned_be32(body + 4);
	} else if (pkt->opcode == MRC_OP_ATOMIC_RESPONSE) {
		data->original = get_unaligned_be64(body);
	}
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT | MRC_PKT_IETH))
		data->imm = get_unaligned_be32(bth + mrc_wire_header_length(pkt) - MRC_IMMDT_LEN);
	return MRC_WIRE_OK;
}

static enum mrc_wire_result decode_datagram(struct mrc_packet *pkt, const u8 *bth,
					    unsigned int length)
{
	struct mrc_datagram *datagram = &pkt->datagram;
	const u8 *deth = bth + MRC_BTH_LEN;
	enum mrc_wire_result result;

	if (!mrc_packet_is_datagram(pkt))
		return decode_impossible(pkt, length);
	*datagram = (struct mrc_datagram){};
	result = measure_payload(pkt, bth, length, &datagram->payload_length);
	if (result != MRC_WIRE_OK)
		return result;

	pkt->solicited = bth[1] & BTH_SOLICITED;
	if (pkt->opcode == MRC_OP_DATAGRAM_ACK) {
		datagram->id = get_unaligned_be64(deth);
	} else {
		datagram->qkey = get_unaligned_be32(deth);
		datagram->source_qpn = get_unaligned_be32(deth + 4) & MRC_QPN_MASK;
		datagram->dest_qpn = get_unaligned_be32(deth + 8) & MRC_QPN_MASK;
		datagram->id = get_unaligned_be64(deth + 12);
	}
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_IMMDT))
		datagram->imm = get_unaligned_be32(deth + MRC_DETH_LEN);
	return MRC_WIRE_OK;
}

static void decode_trimmed(struct mrc_packet *pkt, const u8 *bth, unsigned int length)
{
	pkt->data = (struct mrc_data){};
	if (!mrc_packet_is_trimmed(pkt))
		pkt->path.traffic_class = MRC_CLASS_TRIMMED;

	if (pkt->timestamp.present && length >= MRC_BTH_LEN + MRC_METH_LEN + MRC_TSETH_LEN)
		decode_timestamp(&pkt->timestamp, bth + MRC_BTH_LEN + MRC_METH_LEN);
	else
		pkt->timestamp.present = false;
}

static bool has_foreign_cc(const u8 *seth)
{
	return seth[SETH_CC_TYPE_BYTE] & SETH_CC_TYPE;
}

static void decode_sack(struct mrc_sack *sack, const u8 *seth)
{
	const u8 *cc = seth + MRC_SETH_LEN;

	*sack = (struct mrc_sack){
		.bitmap = get_unaligned_be64(seth + 20),
		.entropy = get_unaligned_be32(seth + 4),
		.cack_psn = get_unaligned_be24(seth + 13),
		.ack_offset = get_unaligned_be16(seth + 2),
		.bitmap_offset = (s16)get_unaligned_be16(seth + 18),
		.spdcid = get_unaligned_be16(seth + 8),
		.dpdcid = get_unaligned_be16(seth + 10),
		.mark = seth[1] >> SETH_MARK_SHIFT & 3,
		.mpr = seth[17],
		.grown_mpr = seth[12],
		.answers_probe = seth[1] & SETH_ANSWERS_PROBE,
		.foreign_cc = has_foreign_cc(seth),
	};
	if (sack->foreign_cc)
		return;
	sack->timestamp = get_unaligned_be16(cc);
	sack->ooo_count = get_unaligned_be16(cc + 2) & CC_OOO_COUNT;
	sack->cwnd_penalty = cc[4] & CC_PENALTY;
	sack->restore_cwnd = cc[4] & CC_RESTORE_CWND;
	sack->rcvd_bytes = get_unaligned_be24(cc + 5);
}

static void decode_nack(struct mrc_nack *nack, const u8 *neth)
{
	*nack = (struct mrc_nack){
		.entropy = get_unaligned_be32(neth + 4),
		.psn = get_unaligned_be24(neth + 13),
		.spdcid = get_unaligned_be16(neth + 8),
		.dpdcid = get_unaligned_be16(neth + 10),
		.timestamp = get_unaligned_be16(neth + 18),
		.reason = neth[2],
		.vendor_info = neth[3],
	};
}

static void decode_control(struct mrc_packet *pkt, const u8 *body)
{
	/* Only a SACK is larger. */
	pkt->data = (struct mrc_data){};
	switch (pkt->opcode) {
	case MRC_OP_ACK:
		pkt->ack.syndrome = body[0];
		pkt->ack.msn = get_unaligned_be24(body + 1);
		break;
	case MRC_OP_SACK:
		decode_sack(&pkt->sack, body);
		break;
	case MRC_OP_NACK:
		decode_nack(&pkt->nack, body);
		break;
	case MRC_OP_PROBE:
		pkt->probe.vendor_info = body[3];
		pkt->probe.id = get_unaligned_be16(body + 4);
		pkt->probe.spdcid = get_unaligned_be16(body + 8);
		pkt->probe.dpdcid = get_unaligned_be16(body + 10);
		decode_timestamp(&pkt->timestamp, body + 12);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
		pkt->endpoint.op = body[1] & 3;
		pkt->endpoint.vendor_info = body[3];
		pkt->endpoint.port_mask = get_unaligned_be32(body + 4);
		decode_timestamp(&pkt->timestamp, body + 12);
		break;
	case MRC_OP_ENDPOINT_RESPONSE:
		pkt->endpoint.op = body[1] >> EETH_OP_SHIFT & 3;
		pkt->endpoint.timestamp = get_unaligned_be16(body + 28);
		break;
	}
}

enum mrc_wire_result mrc_wire_decode(struct mrc_packet *pkt, const u8 *bth, unsigned int length)
{
	unsigned int arrived = MRC_UDP_LEN + length;
	unsigned int headers;

	if (length < MRC_BTH_LEN)
		return MRC_WIRE_TRUNCATED;
	if (bth[1] & BTH_VERSION)
		return MRC_WIRE_BAD_VERSION;
	decode_bth(pkt, bth);

	if (mrc_opcode_has(pkt->opcode, MRC_PKT_SACKED) &&
	    (mrc_packet_is_trimmed(pkt) || pkt->path.udp_length > arrived)) {
		decode_trimmed(pkt, bth, length);
		return MRC_WIRE_OK;
	}
	if (mrc_packet_is_trimmed(pkt))
		pkt->path.traffic_class = MRC_CLASS_NO_TRIM;

	/* A trim NACK bears the UDP length of the packet that was trimmed. */
	if (pkt->opcode != MRC_OP_NACK && pkt->path.udp_length != arrived)
		return pkt->path.udp_length > arrived ? MRC_WIRE_TRUNCATED : MRC_WIRE_BAD_LENGTH;
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA))
		return decode_data(pkt, bth, length);
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATAGRAM))
		return decode_datagram(pkt, bth, length);

	headers = mrc_wire_header_length(pkt);
	/* Another algorithm's state may have any length, or be absent. */
	if (pkt->opcode == MRC_OP_SACK && length >= MRC_BTH_LEN + MRC_SETH_LEN &&
	    has_foreign_cc(bth + MRC_BTH_LEN))
		headers -= MRC_CC_STATE_LEN;
	if (length < headers + MRC_ICRC_LEN)
		return MRC_WIRE_TRUNCATED;
	decode_control(pkt, bth + MRC_BTH_LEN);
	return MRC_WIRE_OK;
}
