// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the receive path makes of packets that were changed on their way. */

#include <linux/unaligned.h>
#include <net/inet_ecn.h>
#include <net/ip.h>

#include "fixture.h"
#include "vectors.h"

struct packet_test {
	struct mrc_nic *nic;
	struct sk_buff *skb;
	struct mrc_frame frame;
	struct mrc_packet pkt;
};

static struct packet_test load(struct kunit *test, const struct vector *vector)
{
	return (struct packet_test){ test_nic(test), test_skb_from_hex(test, vector->hex) };
}

static bool receive(struct packet_test *t)
{
	return test_receive(t->nic, t->skb, &t->frame, &t->pkt);
}

static bool accepted_whole(struct packet_test *t)
{
	return receive(t) && !mrc_packet_is_trimmed(&t->pkt);
}

static void no_truncation_passes_for_whole(struct kunit *test)
{
	struct packet_test t = load(test, test->param_value);

	while (t.skb->len > 1) {
		skb_trim(t.skb, t.skb->len - 1);
		KUNIT_EXPECT_FALSE_MSG(test, accepted_whole(&t), "at %u bytes", t.skb->len);
	}
}

static void fragments_make_no_difference(struct kunit *test)
{
	const struct vector *vector = test->param_value;
	struct packet_test t = load(test, vector);
	struct sk_buff *linear = t.skb;
	unsigned int head;

	for (head = 0; head < linear->len; head += 19) {
		t.skb = test_fragment(test, linear, head);
		KUNIT_ASSERT_TRUE_MSG(test, receive(&t), "with %u linear bytes", head);
		KUNIT_EXPECT_EQ(test, t.pkt.psn, vector->pkt.psn);
	}
}

/* Ethernet pads short frames, and some drivers leave the FCS on. */
static void trailing_bytes_are_ignored(struct kunit *test)
{
	struct packet_test t = load(test, test->param_value);

	t.skb = test_own_skb(test, skb_copy_expand(t.skb, 0, 32, GFP_KERNEL));
	memset(skb_put(t.skb, 32), 0xa5, 32);
	KUNIT_EXPECT_TRUE(test, receive(&t));
	t.skb = test_fragment(test, t.skb, 0);
	KUNIT_EXPECT_TRUE(test, receive(&t));
}

/* The bits of a WRITE over IPv6 that the ICRC leaves out, by byte. */
static u8 variant_bits(unsigned int byte)
{
	switch (byte) {
	case 0: /* the top of the traffic class */
		return 0x0f;
	case 1 ... 3: /* the rest of it, and the flow label */
	case 7: /* hop limit */
	case 46 ... 47: /* UDP checksum */
	case 52: /* FECN and BECN */
		return 0xff;
	default:
		return 0;
	}
}

static void only_variant_bits_may_flip(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_WRITE]);
	unsigned int byte, bit;

	for (byte = 0; byte < t.skb->len; byte++) {
		for (bit = 1; bit <= 0x80; bit <<= 1) {
			t.skb->data[byte] ^= bit;
			KUNIT_EXPECT_EQ_MSG(test, accepted_whole(&t),
					    (variant_bits(byte) & bit) != 0, "byte %u, bit %#x",
					    byte, bit);
			t.skb->data[byte] ^= bit;
		}
	}
}

static void corruption_is_counted(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_WRITE]);

	t.skb->data[t.skb->len - MRC_ICRC_LEN - 8] ^= 1;
	KUNIT_EXPECT_FALSE(test, receive(&t));
	KUNIT_EXPECT_EQ(test, mrc_counter_read(&t.nic->counters, MRC_CNT_DROP_ICRC), 1);
}

static void ipv4_passes_a_marking_router(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_WRITE_IPV4]);
	struct iphdr *ip = (struct iphdr *)t.skb->data;

	ip_decrease_ttl(ip);
	IP_ECN_set_ce(ip);
	KUNIT_ASSERT_TRUE(test, accepted_whole(&t));
	KUNIT_EXPECT_TRUE(test, t.pkt.path.congested);

	/* Unlike those, the identification is covered. */
	ip->id = htons(1);
	ip_send_check(ip);
	KUNIT_EXPECT_FALSE(test, receive(&t));
}

static void srv6_marks_and_trims_are_read_outside(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_SRV6_SRH]);
	struct ipv6hdr *outer = (struct ipv6hdr *)t.skb->data;

	ipv6_change_dsfield(outer, 0xff, INET_ECN_CE);
	KUNIT_ASSERT_TRUE(test, accepted_whole(&t));
	KUNIT_EXPECT_TRUE(test, t.pkt.path.congested);

	ipv6_change_dsfield(outer, 0, t.nic->dscp[MRC_CLASS_TRIMMED_LASTHOP] << 2);
	skb_trim(t.skb, MRC_MAX_SRV6_LEN + MRC_MAX_IP_UDP_LEN + MRC_BTH_LEN);
	outer->payload_len = htons(t.skb->len - sizeof(*outer));
	KUNIT_ASSERT_TRUE(test, receive(&t));
	KUNIT_EXPECT_EQ(test, t.pkt.path.traffic_class, MRC_CLASS_TRIMMED_LASTHOP);
	KUNIT_EXPECT_EQ(test, t.pkt.psn, vectors[VECTOR_SRV6_SRH].pkt.psn);
}

static void other_traffic_is_not_taken(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_WRITE]);
	struct ipv6hdr *ip = (struct ipv6hdr *)t.skb->data;
	u8 *opcode = t.skb->data + MRC_MAX_IP_UDP_LEN;
	u8 buffer[MRC_MAX_HEADERS];

	/* RoCEv2's RC WRITE Only. */
	*opcode = 0x0a;
	KUNIT_EXPECT_FALSE(test, mrc_frame_parse(&t.frame, t.skb, buffer));
	*opcode = MRC_OP_WRITE_ONLY;
	KUNIT_ASSERT_TRUE(test, mrc_frame_parse(&t.frame, t.skb, buffer));

	ipv6_addr_set_v4mapped(htonl(0xc0000201), &ip->saddr);
	KUNIT_EXPECT_FALSE(test, mrc_frame_parse(&t.frame, t.skb, buffer));
}

/* The four bytes at @offset after the BTH, when a vector is sent under @interop. */
static u32 word_sent(struct kunit *test, enum vector_id id, u32 interop, unsigned int offset)
{
	struct mrc_ends ends = { test_address("2001:db8::1"), test_address("2001:db8::1") };
	struct mrc_flow flow = { .nic = test_nic(test), .ends = &ends };
	struct sk_buff *skb;

	flow.nic->interop = interop;
	skb = test_begin_packet(test, &flow, &vectors[id].pkt);
	return get_unaligned_be32(skb->data + MRC_MAX_IP_UDP_LEN + MRC_BTH_LEN + offset);
}

static void interop_switches_change_their_fields(struct kunit *test)
{
	struct packet_test t = load(test, &vectors[VECTOR_SACK]);

	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_SACK, MRC_INTEROP_PORT_HIGH, 4), 0xc0031233);
	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_TRIM_NACK, MRC_INTEROP_PORT_HIGH, 4),
			0xc0021232);
	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_SACK, MRC_INTEROP_SENDER_FIRST, 8),
			0x02220111);
	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_TRIM_NACK, MRC_INTEROP_SENDER_FIRST, 8),
			0x02220111);
	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_SACK, MRC_INTEROP_BITMAP_MSB_FIRST, 20),
			0xa0000000);
	KUNIT_EXPECT_EQ(test, word_sent(test, VECTOR_WRITE_IMM, MRC_INTEROP_MSN_FROM_ZERO, 0),
			0x00000001);

	t.nic->interop = MRC_INTEROP_BITMAP_MSB_FIRST;
	KUNIT_ASSERT_TRUE(test, receive(&t));
	KUNIT_EXPECT_EQ(test, t.pkt.sack.bitmap, 0xa000000000000000);
}

KUNIT_ARRAY_PARAM_DESC(vector, vectors, name);

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(no_truncation_passes_for_whole, vector_gen_params),
	KUNIT_CASE_PARAM(fragments_make_no_difference, vector_gen_params),
	KUNIT_CASE_PARAM(trailing_bytes_are_ignored, vector_gen_params),
	KUNIT_CASE(only_variant_bits_may_flip),
	KUNIT_CASE(corruption_is_counted),
	KUNIT_CASE(ipv4_passes_a_marking_router),
	KUNIT_CASE(srv6_marks_and_trims_are_read_outside),
	KUNIT_CASE(other_traffic_is_not_taken),
	KUNIT_CASE(interop_switches_change_their_fields),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_packet",
	.test_cases = cases,
};

kunit_test_suite(suite);
