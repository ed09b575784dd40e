// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kernel's verbs, between two of the lab's hosts. */

#include "verbs_fixture.h"

static void a_send_is_gathered_and_scattered(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_sge sges[] = { test_sge(p.a, 0, 1500), test_sge(p.a, 1500, TEST_LENGTH - 1500) };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_IMM, .ex.imm_data = cpu_to_be32(42) };
	struct test_outcome *received = test_post_recv(test, p.b);
	const struct ib_wc *wc = test_wait(test, test_post(test, p.a, &wr, sges, 2));

	KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc->opcode, IB_WC_SEND);
	wc = test_wait(test, received);
	KUNIT_EXPECT_EQ(test, wc->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_PTR_EQ(test, wc->qp, p.b->qp);
	KUNIT_EXPECT_EQ(test, wc->byte_len, TEST_LENGTH);
	KUNIT_EXPECT_EQ(test, wc->wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc->ex.imm_data), 42);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory, p.a->memory, TEST_LENGTH);
}

static void inline_data_is_copied_by_the_post_and_needs_no_key(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	char text[] = "in two parts";
	struct ib_sge sges[] = { { (uintptr_t)text, 3 },
				 { (uintptr_t)text + 3, sizeof(text) - 3 } };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_INLINE };

	test_post(test, p.a, &wr, sges, 2);
	memset(text, 0, sizeof(text));
	EXPECT_STATUS(test, test_post_recv(test, p.b), IB_WC_SUCCESS);
	KUNIT_EXPECT_STREQ(test, (char *)p.b->memory, "in two parts");
}

static void a_read_sees_the_write_before_it(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_sge out = test_sge(p.a, 0, TEST_LENGTH),
		      back = test_sge(p.a, TEST_LENGTH, TEST_LENGTH);
	struct ib_rdma_wr wr = { { .opcode = IB_WR_RDMA_WRITE },
				 (uintptr_t)p.b->memory,
				 p.b->rkey };

	test_post(test, p.a, &wr.wr, &out, 1);
	wr.wr.opcode = IB_WR_RDMA_READ;
	EXPECT_STATUS(test, test_post(test, p.a, &wr.wr, &back, 1), IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory, p.a->memory, TEST_LENGTH);
	KUNIT_EXPECT_MEMEQ(test, p.a->memory + TEST_LENGTH, p.a->memory, TEST_LENGTH);
}

static void atomics_return_what_they_found(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	u64 *word = (u64 *)p.b->memory, *results = (u64 *)p.a->memory;
	struct ib_sge first = test_sge(p.a, 0, 8), second = test_sge(p.a, 8, 8);
	struct ib_atomic_wr wr = { .wr.opcode = IB_WR_ATOMIC_FETCH_AND_ADD,
				   .remote_addr = (uintptr_t)word,
				   .compare_add = 5,
				   .swap = 99,
				   .rkey = p.b->rkey };

	*word = 2;
	test_post(test, p.a, &wr.wr, &first, 1);
	wr.wr.opcode = IB_WR_ATOMIC_CMP_AND_SWP;
	wr.compare_add = 7;
	EXPECT_STATUS(test, test_post(test, p.a, &wr.wr, &second, 1), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, results[0], 2);
	KUNIT_EXPECT_EQ(test, results[1], 7);
	KUNIT_EXPECT_EQ(test, *word, 99);
}

static void the_dma_key_opens_nothing_to_a_peer(struct kunit *test)
{
	static const enum ib_wr_opcode opcodes[] = { IB_WR_RDMA_WRITE, IB_WR_RDMA_READ,
						     IB_WR_ATOMIC_FETCH_AND_ADD };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct test_pair p = test_pair(test, IB_QPT_RC, false);
		struct ib_sge local = test_sge(p.a, 0, 8), remote = test_sge(p.b, 0, 8);
		struct ib_rdma_wr copy = { { .opcode = opcodes[i] }, remote.addr, remote.lkey };
		struct ib_atomic_wr add = { copy.wr, remote.addr, 1, .rkey = remote.lkey };
		struct ib_send_wr *wr =
			opcodes[i] == IB_WR_ATOMIC_FETCH_AND_ADD ? &add.wr : &copy.wr;

		EXPECT_STATUS(test, test_post(test, p.a, wr, &local, 1), IB_WC_REM_ACCESS_ERR);
		KUNIT_EXPECT_TRUE(test, test_has_event(p.b, IB_EVENT_QP_ACCESS_ERR));
		KUNIT_EXPECT_NULL(test, memchr_inv(p.b->memory, 0, TEST_MEMORY));
	}
}

static void no_dma_key_has_remote_rights(struct kunit *test)
{
	struct ib_pd *pd = test_host(test, "mrc0")->pd;

	KUNIT_EXPECT_EQ(test, PTR_ERR(pd->device->ops.get_dma_mr(pd, IB_ACCESS_REMOTE_READ)),
			-EOPNOTSUPP);
}

static void a_datagram_bears_its_source(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_UD, false);
	struct rdma_ah_attr path = test_path(p.a, p.b);
	struct ib_ud_wr wr = { .wr.opcode = IB_WR_SEND,
			       .remote_qpn = p.b->qp->qp_num,
			       .remote_qkey = TEST_QKEY };
	struct ib_grh *grh = (struct ib_grh *)p.b->memory;
	struct test_outcome *received = test_post_recv(test, p.b);
	struct ib_sge sge = test_sge(p.a, 0, 100);
	const struct ib_wc *wc;

	wr.ah = rdma_create_ah(p.a->pd, &path, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, wr.ah);
	test_post(test, p.a, &wr.wr, &sge, 1);
	rdma_destroy_ah(wr.ah, 0);

	wc = test_wait(test, received);
	KUNIT_EXPECT_EQ(test, wc->byte_len, sizeof(*grh) + 100);
	KUNIT_EXPECT_EQ(test, wc->src_qp, p.a->qp->qp_num);
	KUNIT_EXPECT_EQ(test, wc->network_hdr_type, RDMA_NETWORK_IPV6);
	KUNIT_EXPECT_MEMEQ(test, &grh->sgid, &p.a->gid->gid, sizeof(grh->sgid));
	KUNIT_EXPECT_MEMEQ(test, grh + 1, p.a->memory, 100);
	/* It posts a WRITE, which has no address handle. */
	ib_drain_qp(p.a->qp);
}

static void an_srq_announces_its_limit_and_outlives_a_drained_qp(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, true);
	struct test_outcome *first = test_post_recv(test, p.b), *second = test_post_recv(test, p.b);
	struct ib_srq_attr attr = { .srq_limit = 2 };

	KUNIT_ASSERT_EQ(test, ib_modify_srq(p.b->srq, &attr, IB_SRQ_LIMIT), 0);
	test_send(test, p.a, TEST_LENGTH);
	EXPECT_STATUS(test, first, IB_WC_SUCCESS);
	KUNIT_EXPECT_MEMEQ(test, p.b->memory, p.a->memory, TEST_LENGTH);
	KUNIT_EXPECT_TRUE(test, test_has_event(p.b, IB_EVENT_SRQ_LIMIT_REACHED));

	ib_drain_qp(p.b->qp);
	KUNIT_EXPECT_TRUE(test, test_has_event(p.b, IB_EVENT_QP_LAST_WQE_REACHED));
	KUNIT_EXPECT_FALSE(test, completion_done(&second->done));
}

/* The peer has no receive, so the sends stay in their queue. */
static void full_queues_refuse_more_and_are_drained(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct test_outcome *outcomes[2 * TEST_DEPTH];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(outcomes); i++)
		outcomes[i] = i % 2 ? test_post_recv(test, p.a) : test_send(test, p.a, TEST_LENGTH);
	KUNIT_EXPECT_EQ(test,
			test_try_send(p.a, &(struct ib_send_wr){ .opcode = IB_WR_SEND }, NULL),
			-ENOMEM);
	KUNIT_EXPECT_EQ(test, test_try_receive(p.a, &(struct ib_recv_wr){}), -ENOMEM);

	ib_drain_qp(p.a->qp);
	for (i = 0; i < ARRAY_SIZE(outcomes); i++) {
		KUNIT_EXPECT_TRUE(test, completion_done(&outcomes[i]->done));
		KUNIT_EXPECT_EQ(test, outcomes[i]->wc.status, IB_WC_WR_FLUSH_ERR);
	}
}

static void a_chain_is_posted_up_to_what_does_not_fit_its_slot(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct ib_sge sges[] = { test_sge(p.a, 0, TEST_LENGTH), {}, {} };
	const struct ib_send_wr refused[] = {
		{ .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = 3 },
		{ .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = -1 },
		{ .opcode = IB_WR_SEND,
		  .sg_list = sges,
		  .num_sge = 1,
		  .send_flags = IB_SEND_INLINE },
		{ .opcode = IB_WR_SEND, .send_flags = IB_SEND_IP_CSUM },
		{ .opcode = IB_WR_LSO },
	};
	const struct ib_send_wr *wr, *bad;

	for (wr = refused; wr < refused + ARRAY_SIZE(refused); wr++) {
		struct test_outcome *outcome = test_outcome(test);
		struct ib_rdma_wr good = { { .next = (struct ib_send_wr *)wr,
					     .wr_cqe = &outcome->cqe,
					     .opcode = IB_WR_RDMA_WRITE } };

		KUNIT_EXPECT_LT(test, test_try_send(p.a, &good.wr, &bad), 0);
		KUNIT_EXPECT_PTR_EQ(test, bad, wr);
		EXPECT_STATUS(test, outcome, IB_WC_SUCCESS);
	}
	KUNIT_EXPECT_EQ(
		test, test_try_receive(p.a, &(struct ib_recv_wr){ .sg_list = sges, .num_sge = 3 }),
		-EINVAL);
}

/* Its owner may have freed what the receives name, as it may with a card. */
static void a_qp_is_destroyed_without_completions_when_its_device_goes(struct kunit *test)
{
	struct test_pair p = test_pair(test, IB_QPT_RC, false);
	struct mrc_ib_dev *dev = to_mdev(p.a->pd->device);

	test_post_recv(test, p.a);
	WRITE_ONCE(dev->leaving, true);
	ib_destroy_qp(p.a->qp);
	p.a->qp = NULL;
	WRITE_ONCE(dev->leaving, false);
	KUNIT_EXPECT_EQ(test, to_mcq(p.a->cq)->ring.view.control->producer, 0);
}

static void note_cpu(struct ib_cq *cq, void *outcome)
{
	((struct test_outcome *)outcome)->wc.vendor_err = smp_processor_id();
	complete(&((struct test_outcome *)outcome)->done);
}

static void a_cq_calls_back_on_the_cpu_of_its_vector(struct kunit *test)
{
	struct ib_device *device = test_host(test, "mrc0")->pd->device;
	u32 vector;

	KUNIT_ASSERT_EQ(test, num_online_cpus(), 2);
	for (vector = 0; vector < 4; vector++) {
		struct test_outcome *outcome = test_outcome(test);
		struct ib_cq_init_attr attr = { .cqe = 1, .comp_vector = vector % 2 };
		struct ib_cq *cq = ib_create_cq(device, note_cpu, NULL, outcome, &attr);

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
		set_cpus_allowed_ptr(current, cpumask_of(vector / 2));
		local_bh_disable();
		mrc_cq_push(to_mcq(cq)->cq, &(struct mrc_cqe){}, false);
		mrc_cq_call_back(to_mcq(cq)->cq);
		local_bh_enable();
		KUNIT_EXPECT_EQ(test, test_wait(test, outcome)->vendor_err, vector % 2);
		ib_destroy_cq(cq);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_send_is_gathered_and_scattered),
	KUNIT_CASE(inline_data_is_copied_by_the_post_and_needs_no_key),
	KUNIT_CASE(a_read_sees_the_write_before_it),
	KUNIT_CASE(atomics_return_what_they_found),
	KUNIT_CASE(the_dma_key_opens_nothing_to_a_peer),
	KUNIT_CASE(no_dma_key_has_remote_rights),
	KUNIT_CASE(a_datagram_bears_its_source),
	KUNIT_CASE(an_srq_announces_its_limit_and_outlives_a_drained_qp),
	KUNIT_CASE(full_queues_refuse_more_and_are_drained),
	KUNIT_CASE(a_chain_is_posted_up_to_what_does_not_fit_its_slot),
	KUNIT_CASE(a_qp_is_destroyed_without_completions_when_its_device_goes),
	KUNIT_CASE(a_cq_calls_back_on_the_cpu_of_its_vector),
	{},
};

static struct kunit_suite suite = { .name = "mrc_verbs",
				    .init = test_verbs_init,
				    .test_cases = cases };

kunit_test_suite(suite);
