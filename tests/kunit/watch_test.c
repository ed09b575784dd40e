// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which programs get a timer in place of doorbells. */

#include <kunit/test.h>

#include "nic/watch.h"

#define POSTS 100000

struct tally {
	unsigned int doorbells;
	unsigned int delayed;
};

static bool look(struct mrc_watch *watch, u32 calls)
{
	mrc_watch_timer(watch, watch->due);
	return mrc_watch_goes_on(watch, calls, watch->due);
}

/* A program that posts @burst times between any two passes of the NIC, if it is let. */
static struct tally run(struct mrc_watch *watch, unsigned int burst)
{
	struct tally tally = {};
	u32 calls = watch->posts, end = calls + POSTS;

	while (calls < end) {
		if (watch->chances) {
			calls += burst;
			tally.delayed += burst;
			look(watch, calls);
		} else {
			tally.doorbells++;
			mrc_watch_doorbell(watch, ++calls);
			if (watch->chances)
				mrc_watch_goes_on(watch, calls, 0);
		}
	}
	return tally;
}

static void a_stream_rings_once(struct kunit *test)
{
	struct mrc_watch watch = {};

	KUNIT_EXPECT_EQ(test, run(&watch, MRC_WATCH_MIN_POSTS).doorbells, 1);
}

static void a_dialogue_is_seldom_delayed(struct kunit *test)
{
	struct mrc_watch watch = {};

	KUNIT_EXPECT_LT(test, run(&watch, 1).delayed, POSTS / 400);
	KUNIT_EXPECT_LT(test, run(&watch, 2).delayed, POSTS / 200);
}

static void a_stream_after_a_dialogue_is_noticed(struct kunit *test)
{
	struct mrc_watch watch = {};

	run(&watch, 1);
	KUNIT_EXPECT_LE(test, run(&watch, 64).doorbells, MRC_WATCH_MAX_DOORBELLS + 1);
}

static void silence_ends_the_watch(struct kunit *test)
{
	struct mrc_watch watch = {};
	unsigned int looks = 1;

	run(&watch, 64);
	KUNIT_EXPECT_TRUE(test, mrc_watch_goes_on(&watch, watch.posts, 1000));
	KUNIT_EXPECT_EQ(test, watch.due, 1000 + MRC_WATCH_PAUSE);
	while (looks < POSTS && look(&watch, watch.posts))
		looks++;
	KUNIT_EXPECT_EQ(test, looks, MRC_WATCH_CHANCES);
}

static void a_late_look_lengthens_the_pause(struct kunit *test)
{
	struct mrc_watch watch = {};
	u64 now;

	run(&watch, 64);
	now = watch.due + 700;
	mrc_watch_timer(&watch, now);
	mrc_watch_goes_on(&watch, watch.posts, now);
	KUNIT_EXPECT_EQ(test, watch.due, now + MRC_WATCH_PAUSE + 700);

	now = watch.due + NSEC_PER_SEC;
	mrc_watch_timer(&watch, now);
	mrc_watch_goes_on(&watch, watch.posts, now);
	KUNIT_EXPECT_EQ(test, watch.due, now + MRC_WATCH_PAUSE + MRC_WATCH_MAX_LATENESS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_stream_rings_once),
	KUNIT_CASE(a_dialogue_is_seldom_delayed),
	KUNIT_CASE(a_stream_after_a_dialogue_is_noticed),
	KUNIT_CASE(silence_ends_the_watch),
	KUNIT_CASE(a_late_look_lengthens_the_pause),
	{},
};

static struct kunit_suite suite = { .name = "mrc_watch", .test_cases = cases };

kunit_test_suite(suite);
