// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/iopoll.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "verbs_fixture.h"

#define OUTCOMES 32

struct outcomes {
	unsigned int used;
	struct test_outcome all[OUTCOMES];
};

#define keep(test, object, release)                                                         \
	do {                                                                                \
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, object);                                 \
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release, object), 0); \
	} while (0)

KUNIT_DEFINE_ACTION_WRAPPER(put_device_of_host, ib_device_put, struct ib_device *);
KUNIT_DEFINE_ACTION_WRAPPER(dealloc_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_free_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_srq, ib_destroy_srq, struct ib_srq *);

static void put_gid(void *host)
{
	rdma_put_gid_attr(((struct test_host *)host)->gid);
}

static void destroy_qp(void *data)
{
	struct test_host *host = data;

	if (host->qp)
		ib_destroy_qp(host->qp);
}

static const struct ib_gid_attr *find_gid(struct ib_device *device)
{
	int index;

	for (index = 0; index < device->port_data[MRC_PORT].immutable.gid_tbl_len; index++) {
		const struct ib_gid_attr *gid = rdma_get_gid_attr(device, MRC_PORT, index);

		if (IS_ERR(gid))
			continue;
		if (!rdma_link_local_addr((struct in6_addr *)&gid->gid))
			return gid;
		rdma_put_gid_attr(gid);
	}
	return NULL;
}

struct test_host *test_host(struct kunit *test, const char *device)
{
	struct test_host *host = kunit_kzalloc(test, sizeof(*host), GFP_KERNEL);
	struct ib_device *ibdev;

	KUNIT_ASSERT_NOT_NULL(test, host);
	ibdev = ib_device_get_by_name(device, MRC_DRIVER_ID);
	keep(test, ibdev, put_device_of_host);
	host->gid = find_gid(ibdev);
	KUNIT_ASSERT_NOT_NULL(test, host->gid);
	keep(test, host, put_gid);
	host->pd = ib_alloc_pd(ibdev, 0);
	keep(test, host->pd, dealloc_pd);
	host->cq = ib_alloc_cq(ibdev, host, 4 * TEST_DEPTH, 0, IB_POLL_SOFTIRQ);
	keep(test, host->cq, free_cq);

	host->memory = kunit_kzalloc(test, TEST_MEMORY, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, host->memory);
	host->rkey = test_key(test, &to_mpd(host->pd)->pd, host->memory, TEST_MEMORY,
			      MRC_REMOTE_READ | MRC_REMOTE_WRITE | MRC_REMOTE_ATOMIC);
	return host;
}

static void note_event(struct ib_event *event, void *host)
{
	set_bit(event->event, &((struct test_host *)host)->events);
}

void test_add_srq(struct kunit *test, struct test_host *host)
{
	struct ib_srq_init_attr init = {
		.event_handler = note_event,
		.srq_context = host,
		.attr = { .max_wr = TEST_DEPTH, .max_sge = 2 },
	};

	host->srq = ib_create_srq(host->pd, &init);
	keep(test, host->srq, destroy_srq);
}

static void create_qp(struct kunit *test, struct test_host *host, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = {
		.event_handler = note_event,
		.qp_context = host,
		.send_cq = host->cq,
		.recv_cq = host->cq,
		.srq = host->srq,
		.cap = { TEST_DEPTH, TEST_DEPTH, 2, 2 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = type,
	};

	host->qp = ib_create_qp(host->pd, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, host->qp);
	keep(test, host, destroy_qp);
}

struct rdma_ah_attr test_path(const struct test_host *from, const struct test_host *to)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = MRC_PORT };
	union ib_gid gid = to->gid->gid;

	rdma_ah_set_grh(&path, &gid, 0, from->gid->index, 64, 0);
	return path;
}

static void start_qp(struct kunit *test, struct test_host *host, const struct test_host *peer)
{
	/* For the steps to INIT, RTR and RTS. */
	static const int datagram_masks[] = { IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY, 0,
					      IB_QP_SQ_PSN };
	static const int connected_masks[] = {
		IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC,
		IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_MAX_QP_RD_ATOMIC,
	};
	const int *mask = host->qp->qp_type == IB_QPT_UD ? datagram_masks : connected_masks;
	struct ib_qp_attr attr = {
		.path_mtu = IB_MTU_1024,
		.qkey = TEST_QKEY,
		.dest_qp_num = peer->qp->qp_num,
		.qp_access_flags =
			IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC,
		.ah_attr = test_path(host, peer),
		.max_rd_atomic = TEST_DEPTH,
		.max_dest_rd_atomic = TEST_DEPTH,
		.port_num = MRC_PORT,
		.timeout = 20,
	};

	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= IB_QPS_RTS; attr.qp_state++)
		KUNIT_ASSERT_EQ(test, ib_modify_qp(host->qp, &attr, IB_QP_STATE | *mask++), 0);
}

void test_connect(struct kunit *test, struct test_host *one, struct test_host *other,
		  enum ib_qp_type type)
{
	create_qp(test, one, type);
	create_qp(test, other, type);
	start_qp(test, one, other);
	start_qp(test, other, one);
}

struct ib_sge test_sge(const struct test_host *host, u32 offset, u32 length)
{
	return (struct ib_sge){ ib_dma_map_single(host->pd->device, host->memory + offset, length,
						  DMA_BIDIRECTIONAL),
				length, host->pd->local_dma_lkey };
}

static void note_outcome(struct ib_cq *cq, struct ib_wc *wc)
{
	struct test_outcome *outcome = container_of(wc->wr_cqe, struct test_outcome, cqe);

	outcome->wc = *wc;
	complete(&outcome->done);
}

struct test_outcome *test_outcome(struct kunit *test)
{
	struct outcomes *outcomes = test->priv;
	struct test_outcome *outcome = &outcomes->all[outcomes->used++];

	KUNIT_ASSERT_LE(test, outcomes->used, OUTCOMES);
	outcome->cqe.done = note_outcome;
	init_completion(&outcome->done);
	return outcome;
}

const struct ib_wc *test_wait(struct kunit *test, struct test_outcome *outcome)
{
	KUNIT_ASSERT_GT(test, wait_for_completion_timeout(&outcome->done, 20 * HZ), 0);
	return &outcome->wc;
}

struct test_pair test_pair(struct kunit *test, enum ib_qp_type type, bool with_srq)
{
	struct test_pair pair = { test_host(test, "mrc0"), test_host(test, "mrc1") };

	if (with_srq)
		test_add_srq(test, pair.b);
	test_connect(test, pair.a, pair.b, type);
	get_random_bytes(pair.a->memory, TEST_LENGTH);
	return pair;
}

int test_try_send(struct test_host *host, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad)
{
	guard(irqsave)();
	return ib_post_send(host->qp, wr, bad);
}

struct test_outcome *test_post(struct kunit *test, struct test_host *host, struct ib_send_wr *wr,
			       struct ib_sge *sges, int count)
{
	struct test_outcome *outcome = test_outcome(test);

	wr->wr_cqe = &outcome->cqe;
	wr->sg_list = sges;
	wr->num_sge = count;
	KUNIT_ASSERT_EQ(test, test_try_send(host, wr, NULL), 0);
	return outcome;
}

struct test_outcome *test_send(struct kunit *test, struct test_host *host, u32 length)
{
	struct ib_sge sge = test_sge(host, 0, length);

	return test_post(test, host, &(struct ib_send_wr){ .opcode = IB_WR_SEND }, &sge, 1);
}

int test_try_receive(struct test_host *host, const struct ib_recv_wr *wr)
{
	guard(irqsave)();
	return host->srq ? ib_post_srq_recv(host->srq, wr, NULL) : ib_post_recv(host->qp, wr, NULL);
}

struct test_outcome *test_post_recv(struct kunit *test, struct test_host *host)
{
	struct ib_sge sges[] = { test_sge(host, 0, 7), test_sge(host, 7, TEST_MEMORY - 7) };
	struct test_outcome *outcome = test_outcome(test);
	struct ib_recv_wr wr = { .wr_cqe = &outcome->cqe, .sg_list = sges, .num_sge = 2 };

	KUNIT_ASSERT_EQ(test, test_try_receive(host, &wr), 0);
	return outcome;
}

bool test_has_event(struct test_host *host, enum ib_event_type event)
{
	bool has;

	return !read_poll_timeout(test_bit, has, has, 1000, 20 * USEC_PER_SEC, false, event,
				  &host->events);
}

int test_verbs_init(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct outcomes), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}
