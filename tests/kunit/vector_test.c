// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every vector encodes to its bytes and decodes to its fields. */

#include "fixture.h"
#include "net/icrc.h"
#include "vectors.h"

static struct in6_addr host(const struct vector *vector, bool sender)
{
	if (sender != vector->reply)
		return test_address(vector->ipv4 ? "::ffff:192.0.2.1" : "2001:db8::1");
	return test_address(vector->ipv4 ? "::ffff:192.0.2.2" : "2001:db8::2");
}

static void encodes(struct kunit *test)
{
	const struct vector *vector = test->param_value;
	struct sk_buff *expected = test_skb_from_hex(test, vector->hex);
	struct mrc_ends ends = { host(vector, true), host(vector, false) };
	struct mrc_flow flow = { .nic = test_nic(test), .ends = &ends };
	struct sk_buff *skb = test_begin_packet(test, &flow, &vector->pkt);

	if (vector->trimmed_to) {
		/* The switch's part. */
		skb_trim(skb, vector->trimmed_to);
		ipv6_hdr(skb)->payload_len = htons(skb->len - sizeof(struct ipv6hdr));
	} else {
		if (vector->payload)
			mrc_icrc_put(skb, vector->payload, vector->pkt.data.payload_length);
		mrc_icrc_finish(skb);
	}
	if (vector->srv6) {
		struct in6_addr usids = test_address("fc00:0:101:201:102:2::");
		struct in6_addr path[] = { usids, usids };

		mrc_frame_encapsulate(skb, &ends.saddr, (u8 *)path,
				      vector->srh ? sizeof(path) : sizeof(usids));
	}

	KUNIT_ASSERT_EQ(test, skb->len, expected->len);
	KUNIT_EXPECT_MEMEQ(test, skb->data, expected->data, skb->len);
}

static void expect_write(struct kunit *test, const struct mrc_data *got,
			 const struct mrc_data *want)
{
	KUNIT_EXPECT_EQ(test, got->va, want->va);
	KUNIT_EXPECT_EQ(test, got->rkey, want->rkey);
	KUNIT_EXPECT_EQ(test, got->message_length, want->message_length);
	KUNIT_EXPECT_EQ(test, got->imm, want->imm);
	KUNIT_EXPECT_EQ(test, got->payload_length, want->payload_length);
	KUNIT_EXPECT_EQ(test, got->msn, want->msn);
	KUNIT_EXPECT_EQ(test, got->rqmsn, want->rqmsn);
}

static void expect_sack(struct kunit *test, const struct mrc_sack *got, const struct mrc_sack *want)
{
	KUNIT_EXPECT_EQ(test, got->bitmap, want->bitmap);
	KUNIT_EXPECT_EQ(test, got->entropy, want->entropy);
	KUNIT_EXPECT_EQ(test, got->cack_psn, want->cack_psn);
	KUNIT_EXPECT_EQ(test, got->rcvd_bytes, want->rcvd_bytes);
	KUNIT_EXPECT_EQ(test, got->ack_offset, want->ack_offset);
	KUNIT_EXPECT_EQ(test, got->bitmap_offset, want->bitmap_offset);
	KUNIT_EXPECT_EQ(test, got->spdcid, want->spdcid);
	KUNIT_EXPECT_EQ(test, got->dpdcid, want->dpdcid);
	KUNIT_EXPECT_EQ(test, got->timestamp, want->timestamp);
	KUNIT_EXPECT_EQ(test, got->ooo_count, want->ooo_count);
	KUNIT_EXPECT_EQ(test, got->mark, want->mark);
	KUNIT_EXPECT_EQ(test, got->mpr, want->mpr);
	KUNIT_EXPECT_EQ(test, got->cwnd_penalty, want->cwnd_penalty);
	KUNIT_EXPECT_EQ(test, got->restore_cwnd, want->restore_cwnd);
	KUNIT_EXPECT_EQ(test, got->answers_probe, want->answers_probe);
}

static void expect_body(struct kunit *test, const struct mrc_packet *got,
			const struct mrc_packet *want)
{
	switch (want->opcode) {
	case MRC_OP_ACK:
		KUNIT_EXPECT_EQ(test, got->ack.syndrome, want->ack.syndrome);
		KUNIT_EXPECT_EQ(test, got->ack.msn, want->ack.msn);
		break;
	case MRC_OP_SACK:
		expect_sack(test, &got->sack, &want->sack);
		break;
	case MRC_OP_NACK:
		KUNIT_EXPECT_EQ(test, got->nack.entropy, want->nack.entropy);
		KUNIT_EXPECT_EQ(test, got->nack.psn, want->nack.psn);
		KUNIT_EXPECT_EQ(test, got->nack.spdcid, want->nack.spdcid);
		KUNIT_EXPECT_EQ(test, got->nack.dpdcid, want->nack.dpdcid);
		KUNIT_EXPECT_EQ(test, got->nack.timestamp, want->nack.timestamp);
		KUNIT_EXPECT_EQ(test, got->nack.reason, want->nack.reason);
		break;
	case MRC_OP_PROBE:
		KUNIT_EXPECT_EQ(test, got->probe.id, want->probe.id);
		KUNIT_EXPECT_EQ(test, got->probe.spdcid, want->probe.spdcid);
		KUNIT_EXPECT_EQ(test, got->probe.dpdcid, want->probe.dpdcid);
		break;
	case MRC_OP_ENDPOINT_REQUEST:
	case MRC_OP_ENDPOINT_RESPONSE:
		KUNIT_EXPECT_EQ(test, got->endpoint.op, want->endpoint.op);
		KUNIT_EXPECT_EQ(test, got->endpoint.port_mask, want->endpoint.port_mask);
		KUNIT_EXPECT_EQ(test, got->endpoint.timestamp, want->endpoint.timestamp);
		break;
	default:
		expect_write(test, &got->data, &want->data);
	}
}

static void expect_headers(struct kunit *test, const struct mrc_packet *got,
			   const struct mrc_packet *want)
{
	KUNIT_EXPECT_EQ(test, got->path.entropy, want->path.entropy);
	KUNIT_EXPECT_EQ(test, got->path.udp_length, want->path.udp_length);
	KUNIT_EXPECT_EQ(test, got->path.congested, want->path.congested);
	KUNIT_EXPECT_EQ(test, got->opcode, want->opcode);
	KUNIT_EXPECT_EQ(test, got->pkey, want->pkey);
	KUNIT_EXPECT_EQ(test, got->dest_qpn, want->dest_qpn);
	KUNIT_EXPECT_EQ(test, got->psn, want->psn);
	KUNIT_EXPECT_EQ(test, got->solicited, want->solicited);
	KUNIT_EXPECT_EQ(test, got->ack_request, want->ack_request);
	KUNIT_EXPECT_EQ(test, got->retransmit, want->retransmit);
	KUNIT_EXPECT_EQ(test, got->timestamp.present, want->timestamp.present);
	KUNIT_EXPECT_EQ(test, got->timestamp.private_units, want->timestamp.private_units);
	KUNIT_EXPECT_EQ(test, got->timestamp.value, want->timestamp.value);
}

static void decodes(struct kunit *test)
{
	const struct vector *vector = test->param_value;
	struct sk_buff *skb = test_skb_from_hex(test, vector->hex);
	struct in6_addr saddr = host(vector, true), daddr = host(vector, false);
	struct mrc_frame frame;
	struct mrc_packet pkt;

	KUNIT_ASSERT_TRUE(test, test_receive(test_nic(test), skb, &frame, &pkt));
	KUNIT_EXPECT_TRUE(test, ipv6_addr_equal(&frame.saddr, &saddr));
	KUNIT_EXPECT_TRUE(test, ipv6_addr_equal(&frame.daddr, &daddr));
	KUNIT_EXPECT_EQ(test, frame.dest_port, TEST_UDP_PORT);

	expect_headers(test, &pkt, &vector->pkt);
	KUNIT_EXPECT_EQ(test, mrc_packet_is_trimmed(&pkt), vector->trimmed_to != 0);
	if (!vector->trimmed_to)
		expect_body(test, &pkt, &vector->pkt);

	if (vector->payload) {
		unsigned int length = pkt.data.payload_length;
		u8 *payload = skb_tail_pointer(skb) - MRC_ICRC_LEN - ALIGN(length, 4);

		KUNIT_EXPECT_MEMEQ(test, payload, vector->payload, length);
	}
}

KUNIT_ARRAY_PARAM_DESC(vector, vectors, name);

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(encodes, vector_gen_params),
	KUNIT_CASE_PARAM(decodes, vector_gen_params),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_vectors",
	.test_cases = cases,
};

kunit_test_suite(suite);
