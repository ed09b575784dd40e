/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Verbs objects of the kernel's on the lab's devices. They last until the test ends. */
#ifndef MRC_KUNIT_VERBS_FIXTURE_H
#define MRC_KUNIT_VERBS_FIXTURE_H

#include "fixture.h"
#include "verbs/verbs.h"

#define TEST_DEPTH 4
#define TEST_MEMORY 8192
#define TEST_LENGTH 3000
#define TEST_QKEY 0x1234

/**
 * struct test_host - a user of one device
 * @pd: has the device
 * @cq: for both queues, polled in softirqs
 * @srq: for a QP that is made after test_add_srq()
 * @qp: after test_connect(); NULL once the test has destroyed it
 * @gid: the lab's address of the host
 * @memory: TEST_MEMORY bytes
 * @rkey: gives peers every right to @memory
 * @events: a mask of those that the QP and the SRQ have had
 */
struct test_host {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	const struct ib_gid_attr *gid;
	u8 *memory;
	u32 rkey;
	unsigned long events;
};

/* What became of a work request. */
struct test_outcome {
	struct ib_cqe cqe;
	struct completion done;
	struct ib_wc wc;
};

struct test_host *test_host(struct kunit *test, const char *device);
void test_add_srq(struct kunit *test, struct test_host *host);
/* Gives each a QP in RTS. */
void test_connect(struct kunit *test, struct test_host *one, struct test_host *other,
		  enum ib_qp_type type);
struct rdma_ah_attr test_path(const struct test_host *from, const struct test_host *to);

/* With the key of all the kernel's memory. */
struct ib_sge test_sge(const struct test_host *host, u32 offset, u32 length);

/* A few of these can be had in each test. They outlive its QPs. */
struct test_outcome *test_outcome(struct kunit *test);
const struct ib_wc *test_wait(struct kunit *test, struct test_outcome *outcome);

#define EXPECT_STATUS(test, outcome, wanted) \
	KUNIT_EXPECT_EQ(test, test_wait(test, outcome)->status, wanted)

struct test_pair {
	struct test_host *a;
	struct test_host *b;
};

/* On mrc0 and mrc1. The first TEST_LENGTH bytes of @a's memory are random. */
struct test_pair test_pair(struct kunit *test, enum ib_qp_type type, bool with_srq);

/* Every post is made with interrupts off. */
int test_try_send(struct test_host *host, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad);
int test_try_receive(struct test_host *host, const struct ib_recv_wr *wr);
struct test_outcome *test_post(struct kunit *test, struct test_host *host, struct ib_send_wr *wr,
			       struct ib_sge *sges, int count);
struct test_outcome *test_send(struct kunit *test, struct test_host *host, u32 length);
/* Into all of the host's memory, in two parts. */
struct test_outcome *test_post_recv(struct kunit *test, struct test_host *host);
bool test_has_event(struct test_host *host, enum ib_event_type event);

int test_verbs_init(struct kunit *test);

#endif /* MRC_KUNIT_VERBS_FIXTURE_H */
