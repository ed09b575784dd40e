// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What CPUs leave to each other at a half. One thread plays them all. */

#include "engine/handover.h"
#include "fixture.h"

#define BATCH 16

/* The packets are told apart by their PSNs, which start at @first. They have no buffers. */
static struct mrc_batch *make_batch(struct kunit *test, u32 first)
{
	struct mrc_batch *batch = kunit_kzalloc(test, sizeof(*batch), GFP_KERNEL);
	struct mrc_received *packets = kunit_kcalloc(test, BATCH, sizeof(*packets), GFP_KERNEL);
	unsigned int i;

	KUNIT_ASSERT_TRUE(test, batch && packets);
	for (i = 0; i < BATCH; i++)
		packets[i].pkt.psn = first + i;
	*batch = (struct mrc_batch){ packets, BATCH, first };
	return batch;
}

static bool begin_visit(struct mrc_visit *visit, struct mrc_handover *handover,
			const struct mrc_batch *batch)
{
	bool visits;

	local_bh_disable();
	visits = mrc_visit_begin(visit, handover, batch);
	local_bh_enable();
	return visits;
}

static void expect_packets(struct kunit *test, struct mrc_visit *visit, u32 first, u32 end)
{
	const struct mrc_received *packet;

	for (; (packet = mrc_visit_next(visit)); first++) {
		KUNIT_EXPECT_EQ(test, packet->pkt.psn, first);
		KUNIT_EXPECT_EQ(test, visit->arrival, round_down(first, BATCH));
	}
	KUNIT_EXPECT_EQ(test, first, end);
}

static void the_next_visitor_takes_what_was_left(struct kunit *test)
{
	struct mrc_handover handover;
	struct mrc_visit one, other;

	mrc_handover_init(&handover);
	KUNIT_ASSERT_TRUE(test, begin_visit(&one, &handover, make_batch(test, 0)));
	KUNIT_EXPECT_FALSE(test, begin_visit(&other, &handover, make_batch(test, BATCH)));
	KUNIT_EXPECT_FALSE(test, begin_visit(&other, &handover, NULL));
	expect_packets(test, &one, 0, BATCH);
	KUNIT_EXPECT_FALSE(test, one.pass_wanted);
	KUNIT_EXPECT_TRUE(test, mrc_visit_end(&handover));

	KUNIT_ASSERT_TRUE(test, begin_visit(&other, &handover, make_batch(test, 2 * BATCH)));
	KUNIT_EXPECT_TRUE(test, other.pass_wanted);
	expect_packets(test, &other, BATCH, 3 * BATCH);
	KUNIT_EXPECT_FALSE(test, mrc_visit_end(&handover));
}

static void too_much_is_not_left_and_not_lost(struct kunit *test)
{
	struct mrc_handover handover;
	struct mrc_visit one, other;
	u32 left = 0;

	mrc_handover_init(&handover);
	KUNIT_ASSERT_TRUE(test, begin_visit(&one, &handover, NULL));
	while (left < 1024 && !begin_visit(&other, &handover, make_batch(test, left)))
		left += BATCH;
	KUNIT_ASSERT_EQ(test, left, 128);
	expect_packets(test, &other, 0, left + BATCH);
	KUNIT_EXPECT_FALSE(test, mrc_visit_end(&handover));
	KUNIT_EXPECT_FALSE(test, mrc_visit_end(&handover));
}

static void a_purge_leaves_nothing(struct kunit *test)
{
	struct mrc_handover handover;
	struct mrc_visit one, other;

	mrc_handover_init(&handover);
	KUNIT_ASSERT_TRUE(test, begin_visit(&one, &handover, NULL));
	KUNIT_EXPECT_FALSE(test, begin_visit(&other, &handover, make_batch(test, 0)));
	local_bh_disable();
	mrc_handover_purge(&handover);
	local_bh_enable();
	KUNIT_EXPECT_FALSE(test, mrc_visit_end(&handover));
	KUNIT_ASSERT_TRUE(test, begin_visit(&one, &handover, NULL));
	expect_packets(test, &one, 0, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_next_visitor_takes_what_was_left),
	KUNIT_CASE(too_much_is_not_left_and_not_lost),
	KUNIT_CASE(a_purge_leaves_nothing),
	{},
};

static struct kunit_suite suite = { .name = "mrc_handover", .test_cases = cases };

kunit_test_suite(suite);
