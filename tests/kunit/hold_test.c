// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How QPs and users share the budget for early packets. */

#include "engine/hold.h"
#include "fixture.h"

#define USERS 3
#define QPS_PER_USER 16

struct hold_test {
	struct mrc_hold_pool pool;
	struct mrc_hold holds[USERS][QPS_PER_USER];
};

static int init(struct kunit *test)
{
	struct hold_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	unsigned int user, qp;

	KUNIT_ASSERT_NOT_NULL(test, t);
	mrc_hold_pool_init(&t->pool);
	for (user = 0; user < USERS; user++)
		for (qp = 0; qp < QPS_PER_USER; qp++)
			KUNIT_ASSERT_FALSE(test, mrc_hold_open(&t->holds[user][qp], &t->pool,
							       KUIDT_INIT(user)));
	test->priv = t;
	return 0;
}

static void cleanup(struct kunit *test)
{
	struct hold_test *t = test->priv;
	unsigned int user, qp;

	if (!t)
		return;
	for (user = 0; user < USERS; user++) {
		for (qp = 0; qp < QPS_PER_USER; qp++) {
			mrc_hold_uncharge(&t->holds[user][qp], t->holds[user][qp].bytes);
			mrc_hold_close(&t->holds[user][qp]);
		}
	}
	mrc_hold_pool_cleanup(&t->pool);
}

/* Fills a user's QPs one after another, with up to @most MiB. Returns how many were granted. */
static unsigned int take(struct mrc_hold *holds, unsigned int most)
{
	unsigned int granted = 0, qp;

	for (qp = 0; qp < QPS_PER_USER; qp++)
		while (granted < most && mrc_hold_charge(&holds[qp], SZ_1M))
			granted++;
	return granted;
}

static void a_qp_holds_its_budget_and_no_byte_more(struct kunit *test)
{
	struct hold_test *t = test->priv;

	KUNIT_EXPECT_TRUE(test, mrc_hold_charge(&t->holds[0][0], SZ_16M));
	KUNIT_EXPECT_FALSE(test, mrc_hold_charge(&t->holds[0][0], 1));
	KUNIT_EXPECT_EQ(test, atomic_long_read(&t->pool.bytes), SZ_16M);
	mrc_hold_uncharge(&t->holds[0][0], 1);
	KUNIT_EXPECT_TRUE(test, mrc_hold_charge(&t->holds[0][0], 1));
}

static void each_user_leaves_a_quarter_of_what_it_found(struct kunit *test)
{
	struct hold_test *t = test->priv;

	KUNIT_EXPECT_EQ(test, take(t->holds[0], UINT_MAX), 192);
	KUNIT_EXPECT_EQ(test, take(t->holds[1], UINT_MAX), 48);
	KUNIT_EXPECT_EQ(test, take(t->holds[2], UINT_MAX), 12);
	KUNIT_EXPECT_EQ(test, take(t->holds[0], UINT_MAX), 0);
}

static void pressure_rises_from_half_of_the_budget(struct kunit *test)
{
	struct mrc_hold *holds = ((struct hold_test *)test->priv)->holds[0];

	take(holds, 128);
	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(holds), 0);
	take(holds, 32);
	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(holds), 127 / 3);
	take(holds, 32);
	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(holds), 127);
}

static void pressure_spares_small_qps_and_other_users(struct kunit *test)
{
	struct hold_test *t = test->priv;
	struct mrc_hold *small = &t->holds[0][QPS_PER_USER - 1];

	KUNIT_EXPECT_TRUE(test, mrc_hold_charge(small, SZ_256K - 1));
	take(t->holds[0], UINT_MAX);
	KUNIT_EXPECT_EQ(test, take(t->holds[1], 16), 16);

	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(t->holds[0]), 127);
	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(small), 0);
	KUNIT_EXPECT_EQ(test, mrc_hold_pressure(t->holds[1]), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_qp_holds_its_budget_and_no_byte_more),
	KUNIT_CASE(each_user_leaves_a_quarter_of_what_it_found),
	KUNIT_CASE(pressure_rises_from_half_of_the_budget),
	KUNIT_CASE(pressure_spares_small_qps_and_other_users),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_hold",
	.init = init,
	.exit = cleanup,
	.test_cases = cases,
};

kunit_test_suite(suite);
