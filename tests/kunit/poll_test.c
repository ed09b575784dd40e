// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which programs get a timer in place of doorbells. */

#include <kunit/test.h>

#include "engine/poll.h"

#define POSTS 100000

struct tally {
	unsigned int doorbells;
	unsigned int delayed;
};

static bool look(struct mrc_poll *poll, u32 calls)
{
	mrc_poll_timer(poll, poll->due);
	return mrc_poll_goes_on(poll, calls, poll->due);
}

/* A program that posts @burst times between any two passes of the NIC, if it is let. */
static struct tally run(struct mrc_poll *poll, unsigned int burst)
{
	struct tally tally = {};
	u32 calls = poll->posts, end = calls + POSTS;

	while (calls < end) {
		if (poll->idle_left) {
			calls += burst;
			tally.delayed += burst;
			look(poll, calls);
		} else {
			tally.doorbells++;
			mrc_poll_doorbell(poll, ++calls);
			if (poll->idle_left)
				mrc_poll_goes_on(poll, calls, 0);
		}
	}
	return tally;
}

static void a_stream_rings_once(struct kunit *test)
{
	struct mrc_poll poll = {};

	KUNIT_EXPECT_EQ(test, run(&poll, MRC_POLL_MIN_POSTS).doorbells, 1);
}

static void a_dialogue_is_seldom_delayed(struct kunit *test)
{
	struct mrc_poll poll = {};

	KUNIT_EXPECT_LT(test, run(&poll, 1).delayed, POSTS / 400);
	KUNIT_EXPECT_LT(test, run(&poll, 2).delayed, POSTS / 200);
}

static void a_stream_after_a_dialogue_is_noticed(struct kunit *test)
{
	struct mrc_poll poll = {};

	run(&poll, 1);
	KUNIT_EXPECT_LE(test, run(&poll, 64).doorbells, MRC_POLL_MAX_DOORBELLS + 1);
}

static void silence_ends_the_poll(struct kunit *test)
{
	struct mrc_poll poll = {};
	unsigned int looks = 1;

	run(&poll, 64);
	KUNIT_EXPECT_TRUE(test, mrc_poll_goes_on(&poll, poll.posts, 1000));
	KUNIT_EXPECT_EQ(test, poll.due, 1000 + MRC_POLL_INTERVAL);
	while (looks < POSTS && look(&poll, poll.posts))
		looks++;
	KUNIT_EXPECT_EQ(test, looks, MRC_POLL_IDLE_LIMIT);
}

static void a_late_look_lengthens_the_pause(struct kunit *test)
{
	struct mrc_poll poll = {};
	u64 now;

	run(&poll, 64);
	now = poll.due + 700;
	mrc_poll_timer(&poll, now);
	mrc_poll_goes_on(&poll, poll.posts, now);
	KUNIT_EXPECT_EQ(test, poll.due, now + MRC_POLL_INTERVAL + 700);

	now = poll.due + NSEC_PER_SEC;
	mrc_poll_timer(&poll, now);
	mrc_poll_goes_on(&poll, poll.posts, now);
	KUNIT_EXPECT_EQ(test, poll.due, now + MRC_POLL_INTERVAL + MRC_POLL_MAX_LATENESS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_stream_rings_once),
	KUNIT_CASE(a_dialogue_is_seldom_delayed),
	KUNIT_CASE(a_stream_after_a_dialogue_is_noticed),
	KUNIT_CASE(silence_ends_the_poll),
	KUNIT_CASE(a_late_look_lengthens_the_pause),
	{},
};

static struct kunit_suite suite = { .name = "mrc_poll", .test_cases = cases };

kunit_test_suite(suite);
