// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The NIC's end of a completion ring. */

#include <linux/iopoll.h>

#include "fixture.h"
#include "queue/cq.h"

#define SLOTS 4
#define DEPTH 3

struct cq_test {
	struct mrc_cq *cq;
	struct mrc_ring_control control;
	struct mrc_cqe slots[SLOTS];
	unsigned int notifications;
	unsigned int overflows;
	unsigned int rearmings;
	bool in_handler;
	bool reentered;
};

static bool push(struct cq_test *t, u64 wr_id, enum ib_wc_status status, bool solicited);

/* As a kernel user's handler may, it arms the CQ again and causes another completion. */
static void notify(void *owner)
{
	struct cq_test *t = owner;

	t->notifications++;
	t->reentered |= t->in_handler;
	if (!t->rearmings)
		return;
	t->rearmings--;
	t->in_handler = true;
	mrc_cq_arm(t->cq, false);
	push(t, 0, IB_WC_SUCCESS, false);
	t->in_handler = false;
}

static void overflowed(void *owner)
{
	((struct cq_test *)owner)->overflows++;
}

static int init(struct kunit *test)
{
	static const struct mrc_cq_ops ops = { notify, overflowed };
	struct cq_test *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	struct mrc_ring ring;

	KUNIT_ASSERT_NOT_NULL(test, t);
	ring = (struct mrc_ring){ &t->control, t->slots, sizeof(t->slots[0]), SLOTS - 1, DEPTH };
	t->cq = mrc_cq_create(&ring, MRC_ANY_CPU, &test_nic(test)->counters, &ops, t);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, t->cq);
	test->priv = t;
	return 0;
}

static void cleanup(struct kunit *test)
{
	struct cq_test *t = test->priv;

	if (t)
		mrc_cq_destroy(t->cq);
}

static bool push(struct cq_test *t, u64 wr_id, enum ib_wc_status status, bool solicited)
{
	struct mrc_cqe cqe = { .wr_id = wr_id, .status = status };
	bool pushed;

	local_bh_disable();
	pushed = mrc_cq_push(t->cq, &cqe, solicited);
	mrc_cq_call_back(t->cq);
	local_bh_enable();
	return pushed;
}

/* Completes one entry, consumes it, and returns whether that was notified. */
static bool notifies(struct cq_test *t, enum ib_wc_status status, bool solicited)
{
	t->notifications = 0;
	push(t, 0, status, solicited);
	t->control.consumer++;
	return t->notifications;
}

static void overflow_is_final_and_spares_earlier_entries(struct kunit *test)
{
	struct cq_test *t = test->priv;
	unsigned int i;

	for (i = 0; i < DEPTH; i++)
		KUNIT_EXPECT_TRUE(test, push(t, 100 + i, IB_WC_SUCCESS, false));
	KUNIT_EXPECT_FALSE(test, push(t, 1, IB_WC_SUCCESS, false));
	t->control.consumer = DEPTH;
	KUNIT_EXPECT_FALSE(test, push(t, 2, IB_WC_SUCCESS, false));

	KUNIT_EXPECT_EQ(test, t->overflows, 1);
	KUNIT_EXPECT_EQ(test, t->control.producer, DEPTH);
	for (i = 0; i < DEPTH; i++)
		KUNIT_EXPECT_EQ(test, t->slots[i].wr_id, 100 + i);
}

static void the_process_cannot_move_the_producer(struct kunit *test)
{
	struct cq_test *t = test->priv;

	t->control.producer = 0xdeadbeef;
	KUNIT_EXPECT_TRUE(test, push(t, 7, IB_WC_SUCCESS, false));
	KUNIT_EXPECT_EQ(test, t->control.producer, 1);
	KUNIT_EXPECT_EQ(test, t->slots[0].wr_id, 7);

	t->control.consumer = 2;
	KUNIT_EXPECT_FALSE(test, push(t, 8, IB_WC_SUCCESS, false));
}

static void arming_yields_one_notification(struct kunit *test)
{
	struct cq_test *t = test->priv;

	KUNIT_EXPECT_FALSE(test, notifies(t, IB_WC_SUCCESS, true));
	mrc_cq_arm(t->cq, false);
	/* Asking for less takes nothing away. */
	mrc_cq_arm(t->cq, true);
	KUNIT_EXPECT_TRUE(test, notifies(t, IB_WC_SUCCESS, false));
	KUNIT_EXPECT_FALSE(test, notifies(t, IB_WC_SUCCESS, true));
}

static void solicited_arming_hears_errors_too(struct kunit *test)
{
	struct cq_test *t = test->priv;

	mrc_cq_arm(t->cq, true);
	KUNIT_EXPECT_FALSE(test, notifies(t, IB_WC_SUCCESS, false));
	KUNIT_EXPECT_TRUE(test, notifies(t, IB_WC_SUCCESS, true));
	mrc_cq_arm(t->cq, true);
	KUNIT_EXPECT_TRUE(test, notifies(t, IB_WC_WR_FLUSH_ERR, false));
}

static void a_handler_may_use_its_cq_and_is_not_reentered(struct kunit *test)
{
	struct cq_test *t = test->priv;
	unsigned int heard;

	t->rearmings = DEPTH - 1;
	mrc_cq_arm(t->cq, false);
	KUNIT_EXPECT_TRUE(test, push(t, 0, IB_WC_SUCCESS, false));
	/* Those that fell due meanwhile are left to the CQ's work. */
	read_poll_timeout(READ_ONCE, heard, heard == DEPTH, 1000, 60 * USEC_PER_SEC, false,
			  t->notifications);
	KUNIT_EXPECT_EQ(test, heard, DEPTH);
	KUNIT_EXPECT_FALSE(test, t->reentered);
}

static struct mrc_ring other_ring(struct kunit *test, u32 slots)
{
	struct mrc_ring_control *control = kunit_kzalloc(test, sizeof(*control), GFP_KERNEL);
	struct mrc_cqe *cqes = kunit_kcalloc(test, slots, sizeof(*cqes), GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, control && cqes);
	return (struct mrc_ring){ control, cqes, sizeof(*cqes), slots - 1, slots };
}

static void a_move_keeps_the_entries_their_indexes_and_the_arming(struct kunit *test)
{
	struct mrc_ring ring = other_ring(test, 2 * SLOTS);
	struct cq_test *t = test->priv;
	u32 i;

	/* The last of those that wait has wrapped in the old ring, and does not in the new. */
	for (i = 0; i < 2 + DEPTH; i++) {
		t->control.consumer = min(i, 2U);
		push(t, 100 + i, IB_WC_SUCCESS, false);
	}
	mrc_cq_arm(t->cq, false);
	KUNIT_ASSERT_EQ(test, mrc_cq_move(t->cq, &ring), 0);
	KUNIT_EXPECT_TRUE(test, push(t, 100 + i, IB_WC_SUCCESS, false));

	KUNIT_EXPECT_EQ(test, t->notifications, 1);
	KUNIT_EXPECT_EQ(test, t->control.producer, 2 + DEPTH);
	KUNIT_EXPECT_EQ(test, ring.control->consumer, 2);
	KUNIT_EXPECT_EQ(test, ring.control->producer, 3 + DEPTH);
	for (i = 2; i < 3 + DEPTH; i++)
		KUNIT_EXPECT_EQ(test, ((struct mrc_cqe *)mrc_ring_slot(&ring, i))->wr_id, 100 + i);
}

static void a_move_is_refused_if_the_entries_exceed_either_ring(struct kunit *test)
{
	struct mrc_ring small = other_ring(test, 1), large = other_ring(test, 2 * SLOTS);
	struct cq_test *t = test->priv;

	push(t, 0, IB_WC_SUCCESS, false);
	push(t, 1, IB_WC_SUCCESS, false);
	KUNIT_EXPECT_EQ(test, mrc_cq_move(t->cq, &small), -EINVAL);
	t->control.consumer = 3;
	KUNIT_EXPECT_EQ(test, mrc_cq_move(t->cq, &large), -EINVAL);
	t->control.consumer = 1 - DEPTH;
	KUNIT_EXPECT_EQ(test, mrc_cq_move(t->cq, &large), -EINVAL);

	t->control.consumer = 0;
	KUNIT_EXPECT_TRUE(test, push(t, 2, IB_WC_SUCCESS, false));
	KUNIT_EXPECT_EQ(test, t->slots[2].wr_id, 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(overflow_is_final_and_spares_earlier_entries),
	KUNIT_CASE(the_process_cannot_move_the_producer),
	KUNIT_CASE(arming_yields_one_notification),
	KUNIT_CASE(solicited_arming_hears_errors_too),
	KUNIT_CASE(a_handler_may_use_its_cq_and_is_not_reentered),
	KUNIT_CASE(a_move_keeps_the_entries_their_indexes_and_the_arming),
	KUNIT_CASE(a_move_is_refused_if_the_entries_exceed_either_ring),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_cq",
	.init = init,
	.exit = cleanup,
	.test_cases = cases,
};

kunit_test_suite(suite);
