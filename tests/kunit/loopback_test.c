// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The queue of packets between the QPs of one device. */

#include "fixture.h"

#define LIMIT 8192

static void stall(struct mrc_bh_work *work)
{
}

static int send_one(struct mrc_port *port)
{
	return mrc_loopback_send(port, 1, alloc_skb(0, GFP_KERNEL | __GFP_NOFAIL));
}

static void it_takes_its_limit_and_no_packet_more(struct kunit *test)
{
	struct mrc_port *port = &test_nic(test)->port;
	unsigned int taken = 0;

	INIT_WORK(&port->loopback_work, stall);

	while (taken <= LIMIT && !send_one(port))
		taken++;
	KUNIT_EXPECT_EQ(test, taken, LIMIT);
	KUNIT_EXPECT_EQ(test, send_one(port), -ENOBUFS);
	consume_skb(skb_dequeue(&port->loopback));
	KUNIT_EXPECT_EQ(test, send_one(port), 0);

	disable_work_sync(&port->loopback_work);
	/* With KASAN on a busy machine, freeing all in one go can pass for a lockup. */
	while (!skb_queue_empty(&port->loopback)) {
		consume_skb(skb_dequeue(&port->loopback));
		cond_resched();
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(it_takes_its_limit_and_no_packet_more),
	{},
};

static struct kunit_suite suite = { .name = "mrc_loopback", .test_cases = cases };

kunit_test_suite(suite);
