// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rate limit on answers to strangers and on EV events. */

#include "fixture.h"

#define PER_SECOND 100

/* Returns how many of twice the limit are granted, or -1 if the second ended meanwhile. */
static int ask_for_too_many(struct mrc_quota *quota)
{
	unsigned long second = jiffies / HZ;
	int granted = 0, i;

	for (i = 0; i < 2 * PER_SECOND; i++)
		granted += mrc_quota_take(quota, PER_SECOND);
	return jiffies / HZ == second ? granted : -1;
}

static void each_second_grants_exactly_the_limit(struct kunit *test)
{
	struct mrc_quota quota = {};
	int seconds = 0;

	while (seconds < 2) {
		int granted = ask_for_too_many(&quota);

		if (granted >= 0) {
			KUNIT_EXPECT_EQ(test, granted, PER_SECOND);
			seconds++;
		}
		quota.second--;
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_second_grants_exactly_the_limit),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_quota",
	.test_cases = cases,
};

kunit_test_suite(suite);
