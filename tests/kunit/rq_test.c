// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The NIC's end of a receive queue. */

#include "fixture.h"
#include "queue/rq.h"

#define SLOTS 2
#define SGES 2

struct rq_test {
	struct mrc_rq rq;
	struct mrc_ring_control control;
	struct {
		struct mrc_recv_wqe wqe;
		struct mrc_sge sges[SGES];
	} slots[SLOTS];
	struct mrc_recv recv;
};

static struct rq_test *post_one(struct kunit *test, u32 count)
{
	struct rq_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, t);
	mrc_rq_init(&t->rq, &(struct mrc_ring){ &t->control, t->slots, sizeof(t->slots[0]),
						SLOTS - 1, SLOTS });
	t->slots[0].wqe = (struct mrc_recv_wqe){ .wr_id = 7, .count = count };
	t->slots[0].sges[0] = (struct mrc_sge){ 0x1000, 10, 1 };
	t->slots[0].sges[1] = (struct mrc_sge){ 0x2000, 20, 2 };
	t->control.producer = 1;
	return t;
}

static int take(struct rq_test *t)
{
	int err;

	local_bh_disable();
	err = mrc_rq_take(&t->rq, &t->recv);
	local_bh_enable();
	return err;
}

static void a_receive_is_copied_whole_and_its_slot_freed(struct kunit *test)
{
	struct rq_test *t = post_one(test, SGES);

	KUNIT_ASSERT_EQ(test, take(t), 0);
	KUNIT_EXPECT_EQ(test, t->control.consumer, 1);
	KUNIT_EXPECT_EQ(test, t->recv.wr_id, 7);
	KUNIT_EXPECT_EQ(test, t->recv.sge_count, SGES);
	KUNIT_EXPECT_MEMEQ(test, t->recv.sges, t->slots[0].sges, sizeof(t->slots[0].sges));
	KUNIT_EXPECT_EQ(test, take(t), -EAGAIN);
}

static void a_list_that_overruns_its_slot_is_refused(struct kunit *test)
{
	static const u32 counts[] = { SGES + 1, 1U << 28, U32_MAX };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(counts); i++) {
		struct rq_test *t = post_one(test, counts[i]);

		KUNIT_EXPECT_EQ(test, take(t), -EINVAL);
		KUNIT_EXPECT_EQ(test, t->control.consumer, 0);
	}
}

static bool fell_below_limit(struct rq_test *t)
{
	bool below;

	local_bh_disable();
	below = mrc_rq_fell_below_limit(&t->rq);
	local_bh_enable();
	return below;
}

static void the_limit_counts_later_posts_and_trips_once(struct kunit *test)
{
	struct rq_test *t = post_one(test, 0);

	t->control.producer = 2;
	mrc_rq_set_limit(&t->rq, 2);
	KUNIT_ASSERT_EQ(test, take(t), 0);
	t->control.producer = 3;
	KUNIT_EXPECT_FALSE(test, fell_below_limit(t));
	KUNIT_EXPECT_EQ(test, mrc_rq_limit(&t->rq), 2);

	KUNIT_ASSERT_EQ(test, take(t), 0);
	KUNIT_EXPECT_TRUE(test, fell_below_limit(t));
	KUNIT_EXPECT_EQ(test, mrc_rq_limit(&t->rq), 0);
	KUNIT_EXPECT_FALSE(test, fell_below_limit(t));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_receive_is_copied_whole_and_its_slot_freed),
	KUNIT_CASE(a_list_that_overruns_its_slot_is_refused),
	KUNIT_CASE(the_limit_counts_later_posts_and_trips_once),
	{},
};

static struct kunit_suite suite = { .name = "mrc_rq", .test_cases = cases };

kunit_test_suite(suite);
