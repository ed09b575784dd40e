// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every way to the CRC agrees with the kernel's table, at every length and alignment. */

#include <kunit/test.h>
#include <linux/crc32.h>
#include <linux/prandom.h>

#include "net/crc.h"

#define LONGEST 4096
/* Each length up to this, which covers every way that folding can end, and some beyond. */
#define EVERY_LENGTH 300

static void check(struct kunit *test, struct rnd_state *random, unsigned int length,
		  unsigned int packets)
{
	unsigned int skew = prandom_u32_state(random) % 16;
	/* They end with the allocation, so that KASAN sees any overrun. */
	u8 *source = kunit_kzalloc(test, skew + length + !length, GFP_KERNEL);
	u8 *to = kunit_kzalloc(test, length + !length, GFP_KERNEL);
	u8 *from = source + skew;
	u32 seed = prandom_u32_state(random), expected, sum, copy_sum, masked_sum = 0;
	bool maskable = length >= MRC_CRC_BLOCK && length <= MRC_CRC_MAX_MASKED;
	u8 mask[MRC_CRC_MAX_MASKED] __aligned(8);
	unsigned int i;
	bool claimed;

	KUNIT_ASSERT_TRUE(test, source && to);
	prandom_bytes_state(random, from, length);
	prandom_bytes_state(random, mask, sizeof(mask));
	expected = crc32_le(seed, from, length);

	local_bh_disable();
	claimed = mrc_crc_begin_batch(packets);
	sum = mrc_crc(seed, from, length);
	copy_sum = mrc_crc_copy(seed, to, from, length);
	if (maskable)
		masked_sum = mrc_crc_masked(seed, from, mask, length);
	mrc_crc_end_batch(claimed);
	local_bh_enable();

	KUNIT_EXPECT_EQ_MSG(test, sum, expected, "length %u", length);
	KUNIT_EXPECT_EQ(test, copy_sum, expected);
	KUNIT_EXPECT_MEMEQ(test, to, from, length);
	if (!maskable)
		return;
	for (i = 0; i < length; i++)
		to[i] |= mask[i];
	KUNIT_EXPECT_EQ(test, masked_sum, crc32_le(seed, to, length));
}

static void check_length(struct kunit *test, struct rnd_state *random, unsigned int length)
{
	check(test, random, length, 1);
	check(test, random, length, 32);
}

static void agrees_with_the_table(struct kunit *test)
{
	struct rnd_state random;
	unsigned int length;

	prandom_seed_state(&random, 1);
	for (length = 0; length <= EVERY_LENGTH; length++)
		check_length(test, &random, length);
	for (length = LONGEST; length > EVERY_LENGTH; length -= 199)
		check_length(test, &random, length);
}

static struct kunit_case cases[] = { KUNIT_CASE(agrees_with_the_table), {} };

static struct kunit_suite suite = { .name = "mrc_crc", .test_cases = cases };

kunit_test_suite(suite);
