// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rate limit on answers to strangers and on EV events. */

#include "fixture.h"
#include "steer/state.h"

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

/* An emulated CPU cannot make that many requests in a second, so the count starts near its end. */
static void strangers_get_ten_thousand_answers_a_second(struct kunit *test)
{
	struct mrc_arrival arrival = {
		.frame.saddr = test_address("fd00::2"),
		.frame.daddr = test_address("fd00::1"),
	};
	struct mrc_packet request = {
		.path.plane = 1,
		.opcode = MRC_OP_ENDPOINT_REQUEST,
		.endpoint.op = MRC_ENDPOINT_EV_PROBE,
	};
	unsigned long second;
	struct mrc_nic *nic;
	int i;

	do {
		nic = test_nic(test);
		second = jiffies / HZ;
		nic->steer->strangers = (struct mrc_quota){ second, ATOMIC_INIT(10000 - 2) };

		rcu_read_lock();
		local_bh_disable();
		for (i = 0; i < 5; i++)
			mrc_endpoint_receive(nic, &arrival, &request, ktime_get_ns());
		local_bh_enable();
		rcu_read_unlock();
	} while (jiffies / HZ != second);

	KUNIT_EXPECT_EQ(test, mrc_counter_read(&nic->counters, MRC_CNT_TX_ENDPOINT), 2);
	KUNIT_EXPECT_EQ(test, mrc_counter_read(&nic->counters, MRC_CNT_DROP_RATE_LIMIT), 3);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_second_grants_exactly_the_limit),
	KUNIT_CASE(strangers_get_ten_thousand_answers_a_second),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_quota",
	.test_cases = cases,
};

kunit_test_suite(suite);
