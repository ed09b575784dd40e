// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies by scatter lists. Each element is an allocation of its own, so KASAN sees an overrun. */

#include "fixture.h"

#define ELEMENTS 6
#define TOTAL 24

static const u32 lengths[ELEMENTS] = { 0, 5, 0, 1, 18, 0 };

struct extent_test {
	struct mrc_pd pd;
	struct mrc_sge *sges;
	struct sk_buff *payload;
};

KUNIT_DEFINE_ACTION_WRAPPER(destroy_keys, mrc_keys_destroy, struct mrc_keys *);

static void *memory_of(const struct mrc_sge *sge)
{
	return (void *)(uintptr_t)sge->addr;
}

static int init(struct kunit *test)
{
	struct extent_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, t);
	t->pd.keys = mrc_keys_create();
	KUNIT_ASSERT_NOT_NULL(test, t->pd.keys);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_keys, t->pd.keys), 0);
	t->sges = kunit_kcalloc(test, ELEMENTS, sizeof(*t->sges), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, t->sges);

	/* The empty elements keep an address and a key that are not valid. */
	for (i = 0; i < ELEMENTS; i++) {
		void *memory;

		if (!lengths[i])
			continue;
		memory = kunit_kzalloc(test, lengths[i], GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, memory);
		t->sges[i] = (struct mrc_sge){ (uintptr_t)memory, lengths[i],
					       test_key(test, &t->pd, memory, lengths[i],
							MRC_LOCAL_READ | MRC_LOCAL_WRITE) };
	}

	t->payload = test_own_skb(test, alloc_skb(TOTAL, GFP_KERNEL));
	for (i = 1; i <= TOTAL; i++)
		skb_put_u8(t->payload, i);
	test->priv = t;
	return 0;
}

/* Moves what the list holds to @flat, and leaves zeros. */
static void empty_list(struct extent_test *t, u8 *flat)
{
	const struct mrc_sge *sge;

	for (sge = t->sges; sge < t->sges + ELEMENTS; flat += sge++->length) {
		if (!sge->length)
			continue;
		memcpy(flat, memory_of(sge), sge->length);
		memset(memory_of(sge), 0, sge->length);
	}
}

/* Writes a part of the payload, from the packet or else from memory, and reads it back. */
static bool write_and_read(struct extent_test *t, u32 offset, u32 length, bool from_packet,
			   u8 *back)
{
	struct mrc_extent extent = { &t->pd, t->sges, offset, length };
	bool done;

	local_bh_disable();
	rcu_read_lock();
	done = from_packet ? mrc_extent_place(extent, t->payload, offset) :
			     mrc_extent_store(extent, t->payload->data + offset);
	done = done && mrc_extent_load(extent, back + offset);
	rcu_read_unlock();
	local_bh_enable();
	return done;
}

static void expect_exact(struct kunit *test, u32 offset, u32 length, bool from_packet)
{
	u8 wanted[TOTAL] = {}, back[TOTAL] = {}, flat[TOTAL];
	struct extent_test *t = test->priv;

	memcpy(wanted + offset, t->payload->data + offset, length);
	KUNIT_ASSERT_TRUE(test, write_and_read(t, offset, length, from_packet, back));
	empty_list(t, flat);
	KUNIT_ASSERT_MEMEQ_MSG(test, flat, wanted, TOTAL, "%u bytes at %u", length, offset);
	KUNIT_ASSERT_MEMEQ_MSG(test, back, wanted, TOTAL, "%u bytes at %u", length, offset);
}

static void every_part_of_a_list_is_exact(struct kunit *test)
{
	u32 offset, length;

	for (offset = 0; offset <= TOTAL; offset++) {
		for (length = 0; offset + length <= TOTAL; length++) {
			expect_exact(test, offset, length, true);
			expect_exact(test, offset, length, false);
		}
	}
}

static void an_element_without_the_right_stops_only_copies_that_reach_it(struct kunit *test)
{
	struct extent_test *t = test->priv;
	struct mrc_sge *sixth_byte = &t->sges[3];
	u8 back[TOTAL];

	sixth_byte->lkey =
		test_key(test, &t->pd, memory_of(sixth_byte), 1, MRC_LOCAL_READ | MRC_REMOTE_WRITE);
	expect_exact(test, 0, 5, true);
	expect_exact(test, 6, 18, true);

	KUNIT_EXPECT_FALSE(test, write_and_read(t, 0, TOTAL, true, back));
	KUNIT_EXPECT_FALSE(test, write_and_read(t, 0, TOTAL, false, back));
	empty_list(t, back);
	KUNIT_EXPECT_NULL(test, memchr_inv(back + 5, 0, TOTAL - 5));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_part_of_a_list_is_exact),
	KUNIT_CASE(an_element_without_the_right_stops_only_copies_that_reach_it),
	{},
};

static struct kunit_suite suite = { .name = "mrc_extent", .init = init, .test_cases = cases };

kunit_test_suite(suite);
