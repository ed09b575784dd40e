// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration, as storage uses it: b lends its memory, and a reads and writes it. */

#include "verbs_fixture.h"

/* Smaller than the CPU's, as NVMe's are on a machine with 64 KiB pages. */
#define PAGE 1024
#define MAX_PAGES 4
#define START 100
#define IOVA 0x1234500000000077ULL
#define OPEN (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ)

KUNIT_DEFINE_ACTION_WRAPPER(dereg_mr, ib_dereg_mr, struct ib_mr *);

static struct ib_mr *make_mr(struct kunit *test, struct test_host *host)
{
	struct ib_mr *mr = ib_alloc_mr(host->pd, IB_MR_TYPE_MEM_REG, MAX_PAGES);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, dereg_mr, mr), 0);
	return mr;
}

/* @parts are offsets in the host's memory, each with a length. Returns how many were mapped. */
static int map_parts(struct test_host *host, struct ib_mr *mr, const u32 (*parts)[2], int count)
{
	struct scatterlist sg[3];
	int i, mapped;

	sg_init_table(sg, count);
	for (i = 0; i < count; i++)
		sg_set_buf(&sg[i], host->memory + parts[i][0], parts[i][1]);
	ib_dma_map_sg(mr->device, sg, count, DMA_BIDIRECTIONAL);

	guard(irqsave)();
	mapped = ib_map_mr_sg(mr, sg, count, NULL, PAGE);
	mr->iova = IOVA;
	return mapped;
}

static void map_range(struct test_host *host, struct ib_mr *mr, u32 offset, u32 length)
{
	const u32 part[][2] = { { offset, length } };

	map_parts(host, mr, part, 1);
}

static struct test_outcome *post_reg(struct kunit *test, struct test_host *host, struct ib_mr *mr,
				     int access)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .access = access };

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	return test_post(test, host, &wr.wr, NULL, 0);
}

static struct test_outcome *post_inv(struct kunit *test, struct test_host *host,
				     enum ib_wr_opcode opcode, u32 key)
{
	return test_post(test, host,
			 &(struct ib_send_wr){ .opcode = opcode, .ex.invalidate_rkey = key }, NULL,
			 0);
}

static struct test_outcome *post_write(struct kunit *test, struct test_host *host, u32 key,
				       u32 length)
{
	struct ib_rdma_wr wr = { { .opcode = IB_WR_RDMA_WRITE }, IOVA, key };
	struct ib_sge sge = test_sge(host, 0, length);

	return test_post(test, host, &wr.wr, &sge, 1);
}

/* A pair whose @b has opened TEST_LENGTH bytes at START. */
static struct ib_mr *lend(struct kunit *test, struct test_pair *p, int access)
{
	const struct ib_wc *wc;
	struct ib_mr *mr;

	*p = test_pair(test, IB_QPT_RC, false);
	mr = make_mr(test, p->b);
	map_range(p->b, mr, START, TEST_LENGTH);
	wc = test_wait(test, post_reg(test, p->b, mr, access));
	KUNIT_ASSERT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc->opcode, IB_WC_REG_MR);
	return mr;
}

static void scattered_pages_become_one_range_up_to_a_gap(struct kunit *test)
{
	static const u32 parts[][2] = { { 5 * PAGE + START, 2 * PAGE - START },
					{ PAGE, 500 },
					{ 3 * PAGE, 8 } };
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_mr *mr = make_mr(test, p.b);
	u32 length = parts[0][1] + parts[1][1];

	KUNIT_ASSERT_EQ(test, map_parts(p.b, mr, parts, 3), 2);
	EXPECT_STATUS(test, post_reg(test, p.b, mr, OPEN), IB_WC_SUCCESS);
	EXPECT_STATUS(test, post_write(test, p.a, mr->rkey, length), IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory + parts[0][0], p.a->memory, parts[0][1]);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory + PAGE, p.a->memory + parts[0][1], parts[1][1]);
	EXPECT_STATUS(test, post_write(test, p.a, mr->rkey, length + 1), IB_WC_REM_ACCESS_ERR);
}

static void a_region_has_no_more_pages_than_it_was_made_for(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_mr *mr = make_mr(test, p.b);

	map_range(p.b, mr, START, MAX_PAGES * PAGE);
	mr->length = MAX_PAGES * PAGE;
	EXPECT_STATUS(test, post_reg(test, p.b, mr, OPEN), IB_WC_MW_BIND_ERR);
	KUNIT_EXPECT_PTR_EQ(test, ib_alloc_mr(p.b->pd, IB_MR_TYPE_MEM_REG, MRC_MAX_FAST_PAGES + 1),
			    ERR_PTR(-EINVAL));
}

static void a_reply_ends_the_key_after_its_write(struct kunit *test)
{
	struct test_pair p;
	struct ib_mr *mr = lend(test, &p, OPEN);
	struct test_outcome *reply = test_post_recv(test, p.b);
	const struct ib_wc *wc;

	post_write(test, p.a, mr->rkey, TEST_LENGTH);
	post_inv(test, p.a, IB_WR_SEND_WITH_INV, mr->rkey);
	wc = test_wait(test, reply);
	KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc->wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc->ex.invalidate_rkey, mr->rkey);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory + START, p.a->memory, TEST_LENGTH);
	EXPECT_STATUS(test, post_write(test, p.a, mr->rkey, 1), IB_WC_REM_ACCESS_ERR);
}

/* rdma_rw and iSER map the next pages first, and only then post the invalidation. */
static void a_key_never_opens_the_pages_of_the_next(struct kunit *test)
{
	struct test_pair p;
	struct ib_mr *mr = lend(test, &p, OPEN);
	u32 old = mr->rkey;

	map_range(p.b, mr, 4 * PAGE, TEST_LENGTH);
	EXPECT_STATUS(test, post_write(test, p.a, old, TEST_LENGTH), IB_WC_SUCCESS);
	KUNIT_EXPECT_NULL(test, memchr_inv(p.b->memory + 4 * PAGE, 0, 4 * PAGE));

	KUNIT_EXPECT_EQ(test, test_wait(test, post_inv(test, p.b, IB_WR_LOCAL_INV, old))->opcode,
			IB_WC_LOCAL_INV);
	EXPECT_STATUS(test, post_reg(test, p.b, mr, OPEN), IB_WC_SUCCESS);
	EXPECT_STATUS(test, post_write(test, p.a, mr->rkey, 8), IB_WC_SUCCESS);
	EXPECT_STATUS(test, post_write(test, p.a, old, 16), IB_WC_REM_ACCESS_ERR);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory + 4 * PAGE, p.a->memory, 8);
	KUNIT_EXPECT_NULL(test, memchr_inv(p.b->memory + 4 * PAGE + 8, 0, 8));
}

/* The SEND has to be read again, since it finds no receive at first. */
static void an_invalidation_waits_for_the_requests_that_use_its_key(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_mr *mr = make_mr(test, p.a);
	struct test_outcome *sent, *ended;

	map_range(p.a, mr, 0, TEST_LENGTH);
	post_reg(test, p.a, mr, 0);
	sent = test_post(test, p.a, &(struct ib_send_wr){ .opcode = IB_WR_SEND },
			 &(struct ib_sge){ IOVA, TEST_LENGTH, mr->lkey }, 1);
	ended = post_inv(test, p.a, IB_WR_LOCAL_INV, mr->lkey);
	KUNIT_EXPECT_EQ(test, wait_for_completion_timeout(&ended->done, HZ / 5), 0);
	EXPECT_STATUS(test, test_post_recv(test, p.b), IB_WC_SUCCESS);
	EXPECT_STATUS(test, sent, IB_WC_SUCCESS);
	EXPECT_STATUS(test, ended, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory, p.a->memory, TEST_LENGTH);
}

static void a_valid_region_and_another_pds_cannot_be_registered(struct kunit *test)
{
	struct test_pair p, other = test_pair(test, IB_QPT_RC, false);
	struct ib_mr *mr = lend(test, &p, OPEN), *spare = make_mr(test, p.b);

	map_range(p.b, spare, 0, 8);
	EXPECT_STATUS(test, post_reg(test, other.b, spare, OPEN), IB_WC_MW_BIND_ERR);
	EXPECT_STATUS(test, post_reg(test, p.b, mr, OPEN), IB_WC_MW_BIND_ERR);
}

static void expect_refusal(struct kunit *test, const struct test_pair *p, u32 key)
{
	test_post_recv(test, p->b);
	EXPECT_STATUS(test, post_inv(test, p->a, IB_WR_SEND_WITH_INV, key), IB_WC_REM_ACCESS_ERR);
}

static void a_peer_ends_no_key_that_is_closed_to_it(struct kunit *test)
{
	struct test_pair p, other = test_pair(test, IB_QPT_RC, false);
	struct ib_mr *mr = lend(test, &p, IB_ACCESS_LOCAL_WRITE);

	expect_refusal(test, &p, mr->rkey);
	expect_refusal(test, &other, lend(test, &p, OPEN)->rkey);
	expect_refusal(test, &p, p.b->pd->local_dma_lkey);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(scattered_pages_become_one_range_up_to_a_gap),
	KUNIT_CASE(a_region_has_no_more_pages_than_it_was_made_for),
	KUNIT_CASE(a_reply_ends_the_key_after_its_write),
	KUNIT_CASE(a_key_never_opens_the_pages_of_the_next),
	KUNIT_CASE(an_invalidation_waits_for_the_requests_that_use_its_key),
	KUNIT_CASE(a_valid_region_and_another_pds_cannot_be_registered),
	KUNIT_CASE(a_peer_ends_no_key_that_is_closed_to_it),
	{},
};

static struct kunit_suite suite = { .name = "mrc_fast_mr",
				    .init = test_verbs_init,
				    .test_cases = cases };

kunit_test_suite(suite);
