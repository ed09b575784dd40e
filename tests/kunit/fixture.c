// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/resource.h>
#include <linux/inet.h>
#include <linux/module.h>

#include "fixture.h"

#define FRAGMENT_SIZE 13

static void free_nic(void *nic)
{
	mrc_steer_destroy(nic);
	mrc_nic_free(nic);
}

struct mrc_nic *test_nic(struct kunit *test)
{
	struct mrc_nic *nic = mrc_nic_alloc(NULL, "test", NULL);

	KUNIT_ASSERT_NOT_NULL(test, nic);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_nic, nic), 0);
	KUNIT_ASSERT_EQ(test, mrc_steer_create(nic), 0);
	return nic;
}

KUNIT_DEFINE_ACTION_WRAPPER(deregister, mrc_region_destroy, struct mrc_region *);

u32 test_key(struct kunit *test, const struct mrc_pd *pd, void *memory, size_t length, u32 rights)
{
	struct mrc_region_attr attr = { NULL, pd, (uintptr_t)memory, length, 0, rights };
	struct mrc_region *region = mrc_region_create(pd->keys);

	KUNIT_ASSERT_NOT_NULL(test, region);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, deregister, region), 0);
	mrc_region_bind(region, &attr);
	return mrc_region_key(region);
}

struct in6_addr test_address(const char *text)
{
	struct in6_addr addr = {};

	in6_pton(text, -1, addr.s6_addr, -1, NULL);
	return addr;
}

static void free_skb(void *skb)
{
	consume_skb(skb);
}

struct sk_buff *test_own_skb(struct kunit *test, struct sk_buff *skb)
{
	KUNIT_ASSERT_NOT_NULL(test, skb);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_skb, skb), 0);
	return skb;
}

struct sk_buff *test_begin_packet(struct kunit *test, const struct mrc_flow *flow,
				  const struct mrc_packet *pkt)
{
	struct sk_buff *skb;

	local_bh_disable();
	skb = mrc_packet_begin(flow, pkt);
	local_bh_enable();
	return test_own_skb(test, skb);
}

struct sk_buff *test_skb_from_hex(struct kunit *test, const char *const *rows)
{
	struct sk_buff *skb = test_own_skb(test, alloc_skb(ETH_DATA_LEN, GFP_KERNEL));
	const char *hex;

	for (; *rows; rows++)
		for (hex = *rows; *hex; hex = skip_spaces(hex + 2))
			KUNIT_ASSERT_EQ(test, hex2bin(skb_put(skb, 1), hex, 1), 0);
	return skb;
}

struct sk_buff *test_fragment(struct kunit *test, const struct sk_buff *skb, unsigned int head)
{
	struct sk_buff *copy = test_own_skb(test, alloc_skb(head, GFP_KERNEL));
	unsigned int size = max_t(unsigned int, FRAGMENT_SIZE, skb->len / (MAX_SKB_FRAGS - 1) + 1);
	int index = 0;

	skb_put_data(copy, skb->data, head);
	while (copy->len < skb->len) {
		unsigned int length = min(size, skb->len - copy->len);
		struct page *page = alloc_page(GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, page);
		memcpy(page_address(page), skb->data + copy->len, length);
		skb_add_rx_frag(copy, index++, page, 0, length, PAGE_SIZE);
	}
	return copy;
}

bool test_receive(struct mrc_nic *nic, struct sk_buff *skb, struct mrc_frame *frame,
		  struct mrc_packet *pkt)
{
	/* No larger than promised, so that KASAN catches a read past the end. */
	u8 *buffer = kmalloc(MRC_MAX_HEADERS, GFP_KERNEL | __GFP_NOFAIL);
	struct mrc_arrival arrival = { .skb = skb };
	bool accepted;
	u8 first = 0;

	skb_copy_bits(skb, 0, &first, 1);
	skb->protocol = first >> 4 == 4 ? htons(ETH_P_IP) : htons(ETH_P_IPV6);
	arrival.bth = mrc_frame_parse(&arrival.frame, skb, buffer);
	accepted = arrival.bth && mrc_packet_decode(nic, &arrival, pkt) &&
		   mrc_packet_is_intact(nic, arrival.skb, &arrival.frame, pkt);
	*frame = arrival.frame;
	kfree(buffer);
	return accepted;
}

MODULE_IMPORT_NS(EXPORTED_FOR_KUNIT_TESTING);
MODULE_DESCRIPTION("KUnit tests for mrc");
MODULE_LICENSE("Dual BSD/GPL");
