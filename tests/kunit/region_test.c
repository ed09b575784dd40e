// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bounds, keys and address translation of registered memory. */

#include "fixture.h"
#include "mem/mem.h"

#define PAGES 3
#define OFFSET 1001
#define LENGTH (2 * PAGE_SIZE + 77)
/* The region ends at the very top of the address space. */
#define IOVA (U64_MAX - LENGTH + 1)
#define UNTOUCHED 0xee

struct region_test {
	struct mrc_pd pd;
	struct mrc_region *region;
	struct mrc_region_attr attr;
	void *pages[PAGES];
	struct sk_buff *payload;
};

static u8 *byte_at(struct region_test *t, unsigned int position)
{
	return t->pages[position / PAGE_SIZE] + position % PAGE_SIZE;
}

static void wipe(struct region_test *t)
{
	unsigned int i;

	for (i = 0; i < PAGES; i++)
		memset(t->pages[i], UNTOUCHED, PAGE_SIZE);
}

static struct mrc_region *register_region(struct kunit *test, struct region_test *t)
{
	struct mrc_region *region = mrc_region_create(t->pd.keys);

	KUNIT_ASSERT_NOT_NULL(test, region);
	mrc_region_bind(region, &t->attr);
	return region;
}

static int init(struct kunit *test)
{
	struct region_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_NOT_NULL(test, t);
	for (i = 0; i < PAGES; i++) {
		t->pages[i] = kunit_kmalloc(test, PAGE_SIZE, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, t->pages[i]);
	}
	wipe(t);

	t->payload = test_own_skb(test, alloc_skb(PAGE_SIZE, GFP_KERNEL));
	for (i = 0; i < PAGE_SIZE; i++)
		skb_put_u8(t->payload, i % (UNTOUCHED - 1));

	t->attr = (struct mrc_region_attr){
		.pages = t->pages,
		.pd = &t->pd,
		.iova = IOVA,
		.length = LENGTH,
		.offset = OFFSET,
		.rights = MRC_LOCAL_READ | MRC_REMOTE_WRITE,
		.page_shift = PAGE_SHIFT,
	};
	t->pd.keys = mrc_keys_create();
	KUNIT_ASSERT_NOT_NULL(test, t->pd.keys);
	t->region = register_region(test, t);
	test->priv = t;
	return 0;
}

static void cleanup(struct kunit *test)
{
	struct region_test *t = test->priv;

	if (!t)
		return;
	mrc_region_destroy(t->region);
	mrc_keys_destroy(t->pd.keys);
}

static struct mrc_span span_at(struct region_test *t, s64 offset, u32 length)
{
	return (struct mrc_span){ IOVA + offset, length, mrc_region_key(t->region) };
}

static bool write(struct region_test *t, struct mrc_span span)
{
	bool done;

	local_bh_disable();
	rcu_read_lock();
	done = mrc_mem_place(&t->pd, &span, MRC_REMOTE_WRITE, t->payload, 0);
	rcu_read_unlock();
	local_bh_enable();
	return done;
}

static bool read(struct region_test *t, struct mrc_span span, void *to)
{
	struct sk_buff *skb = alloc_skb(PAGES * PAGE_SIZE, GFP_KERNEL);
	bool done;

	if (!skb)
		return false;
	local_bh_disable();
	rcu_read_lock();
	done = mrc_mem_gather(&t->pd, &span, MRC_LOCAL_READ, skb);
	rcu_read_unlock();
	local_bh_enable();
	memcpy(to, skb->data, skb->len);
	consume_skb(skb);
	return done;
}

static unsigned int bytes_changed(struct region_test *t)
{
	unsigned int i, count = 0;

	for (i = 0; i < PAGES * PAGE_SIZE; i++)
		count += *byte_at(t, i) != UNTOUCHED;
	return count;
}

static void check_round_trip(struct kunit *test, u32 offset, u32 length, const u8 *pattern)
{
	struct region_test *t = test->priv;
	u8 *back = kunit_kzalloc(test, length, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, back);
	wipe(t);
	KUNIT_ASSERT_TRUE(test, write(t, span_at(t, offset, length)));
	KUNIT_EXPECT_EQ_MSG(test, bytes_changed(t), length, "%u at %u", length, offset);
	KUNIT_EXPECT_EQ(test, *byte_at(t, OFFSET + offset), pattern[0]);
	KUNIT_EXPECT_EQ(test, *byte_at(t, OFFSET + offset + length - 1), pattern[length - 1]);

	KUNIT_ASSERT_TRUE(test, read(t, span_at(t, offset, length), back));
	KUNIT_EXPECT_MEMEQ(test, back, pattern, length);
}

static void check_lengths_and_alignments(struct kunit *test, const u8 *pattern)
{
	static const u32 lengths[] = { 1, 3, 8, 15, 256, 512, 513, 535, 4096 };
	const u32 boundary = 2 * PAGE_SIZE - OFFSET;
	unsigned int i, shift;

	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		check_round_trip(test, 0, lengths[i], pattern);
		check_round_trip(test, LENGTH - lengths[i], lengths[i], pattern);
		/* The page ends within, just before and just after the payload's ordered tail. */
		for (shift = 0; shift < 32; shift += 5)
			check_round_trip(test, boundary - lengths[i] + shift, lengths[i], pattern);
	}
}

static void copies_are_exact(struct kunit *test)
{
	struct region_test *t = test->priv;

	check_lengths_and_alignments(test, t->payload->data);
}

static void copies_from_fragments_are_exact(struct kunit *test)
{
	struct region_test *t = test->priv;
	const u8 *pattern = t->payload->data;

	t->payload = test_fragment(test, t->payload, 2);
	check_lengths_and_alignments(test, pattern);
}

static void refuses_what_is_outside(struct kunit *test)
{
	struct region_test *t = test->priv;
	struct mrc_span spans[] = {
		span_at(t, -1, 2),	span_at(t, LENGTH - 1, 2), span_at(t, LENGTH, 1),
		span_at(t, 1, U32_MAX), span_at(t, 0, 1),	   span_at(t, 0, 1),
	};
	struct mrc_pd other = t->pd;
	unsigned int i;
	u8 byte;

	spans[4].key ^= 1;
	for (i = 0; i < ARRAY_SIZE(spans); i++) {
		/* The last is right, but for its PD. */
		if (i == 5) {
			t->attr.pd = &other;
			mrc_region_bind(t->region, &t->attr);
		}
		KUNIT_EXPECT_FALSE_MSG(test, write(t, spans[i]), "span %u", i);
		KUNIT_EXPECT_FALSE_MSG(test, read(t, spans[i], &byte), "span %u", i);
	}
	KUNIT_EXPECT_EQ(test, bytes_changed(t), 0);
}

static void a_new_registration_revokes_the_old(struct kunit *test)
{
	struct region_test *t = test->priv;
	struct mrc_span old = span_at(t, 0, 1);
	struct mrc_region *region;
	u8 byte = 0;

	t->attr.rights = MRC_LOCAL_READ;
	region = register_region(test, t);
	mrc_region_destroy(t->region);
	t->region = region;

	KUNIT_EXPECT_FALSE(test, write(t, old));
	KUNIT_EXPECT_FALSE(test, write(t, span_at(t, 0, 1)));
	KUNIT_EXPECT_TRUE(test, read(t, span_at(t, 0, 1), &byte));
	KUNIT_EXPECT_EQ(test, byte, UNTOUCHED);
}

/* Adds 1 or, with a value to @compare with, swaps 1 in. */
static bool change(struct region_test *t, u64 iova, const u64 *compare, u64 *original)
{
	struct mrc_span span = { iova, sizeof(u64), mrc_region_key(t->region) };
	bool done;

	local_bh_disable();
	rcu_read_lock();
	done = compare ? mrc_mem_cmp_swap(&t->pd, &span, *compare, 1, original) :
			 mrc_mem_fetch_add(&t->pd, &span, 1, original);
	rcu_read_unlock();
	local_bh_enable();
	return done;
}

static void atomics_need_their_right_and_a_whole_word_of_the_host(struct kunit *test)
{
	struct region_test *t = test->priv;
	/* The first word of the second page. The region's address and its offset disagree. */
	u64 iova = IOVA + PAGE_SIZE - OFFSET, *word = t->pages[1], before = *word, original;

	KUNIT_EXPECT_FALSE(test, change(t, iova, NULL, &original));
	t->attr.rights = MRC_REMOTE_ATOMIC;
	mrc_region_bind(t->region, &t->attr);
	KUNIT_EXPECT_FALSE(test, change(t, iova - 4, NULL, &original));
	KUNIT_EXPECT_FALSE(test, change(t, iova + 4, &before, &original));
	KUNIT_EXPECT_FALSE(test, change(t, iova + ALIGN_DOWN(LENGTH - PAGE_SIZE + OFFSET, 8), NULL,
					&original));
	KUNIT_EXPECT_EQ(test, bytes_changed(t), 0);

	KUNIT_EXPECT_TRUE(test, change(t, iova, NULL, &original));
	KUNIT_EXPECT_EQ(test, original, before);
	KUNIT_EXPECT_TRUE(test, change(t, iova, &before, &original));
	KUNIT_EXPECT_EQ(test, *word, before + 1);
	before++;
	KUNIT_EXPECT_TRUE(test, change(t, iova, &before, &original));
	KUNIT_EXPECT_EQ(test, original, before);
	KUNIT_EXPECT_EQ(test, *word, 1);
	KUNIT_EXPECT_EQ(test, bytes_changed(t), sizeof(*word));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(copies_are_exact),
	KUNIT_CASE(copies_from_fragments_are_exact),
	KUNIT_CASE(refuses_what_is_outside),
	KUNIT_CASE(a_new_registration_revokes_the_old),
	KUNIT_CASE(atomics_need_their_right_and_a_whole_word_of_the_host),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_region",
	.init = init,
	.exit = cleanup,
	.test_cases = cases,
};

kunit_test_suite(suite);
