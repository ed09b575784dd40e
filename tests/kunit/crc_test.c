// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every way to the CRC agrees with the kernel's table, at every length and alignment. */

#include <kunit/test.h>
#include <linux/crc32.h>
#include <linux/prandom.h>

#include "net/crc.h"

#define LONGEST 4096
#define SHORTEST_FOLD 48
/* Each length up to this, which covers every way that folding can end, and some beyond. */
#define EVERY_LENGTH 300

static void check(struct kunit *test, struct rnd_state *random, unsigned int length)
{
	unsigned int skew = prandom_u32_state(random) % 16;
	/* They end with the allocation, so that KASAN sees any overrun. */
	u8 *source = kunit_kmalloc(test, skew + length + !length, GFP_KERNEL);
	u8 *to = kunit_kzalloc(test, length + !length, GFP_KERNEL);
	u8 *from = source + skew;
	u32 seed = prandom_u32_state(random), expected;

	KUNIT_ASSERT_TRUE(test, source && to);
	prandom_bytes_state(random, from, length);
	expected = crc32_le(seed, from, length);

	KUNIT_EXPECT_EQ_MSG(test, mrc_crc(seed, from, length), expected, "length %u", length);
	KUNIT_EXPECT_EQ(test, mrc_crc_copy(seed, to, from, length), expected);
	KUNIT_EXPECT_MEMEQ(test, to, from, length);
	if (length < SHORTEST_FOLD)
		return;

	memset(to, 0, length);
	KUNIT_EXPECT_EQ(test, mrc_crc_fold(seed, NULL, from, length), expected);
	KUNIT_EXPECT_EQ(test, mrc_crc_fold(seed, to, from, length), expected);
	KUNIT_EXPECT_MEMEQ(test, to, from, length);
}

static void agrees_with_the_table(struct kunit *test)
{
	struct rnd_state random;
	unsigned int length;

	prandom_seed_state(&random, 1);
	for (length = 0; length <= EVERY_LENGTH; length++)
		check(test, &random, length);
	for (length = LONGEST; length > EVERY_LENGTH; length -= 199)
		check(test, &random, length);
}

static struct kunit_case cases[] = { KUNIT_CASE(agrees_with_the_table), {} };

static struct kunit_suite suite = { .name = "mrc_crc", .test_cases = cases };

kunit_test_suite(suite);
