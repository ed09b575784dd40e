// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates, modifies and destroys SRQs. libibverbs sends a basic extended one here too. */
#include <stdlib.h>

#include "provider.h"

static int create_in_kernel(struct mrcv_srq *srq, struct ibv_pd *pd, struct ibv_srq_attr *attr)
{
	/* The limit is left out: only ibv_modify_srq() arms it. */
	struct ib_uverbs_create_srq cmd = {
		.user_handle = (uintptr_t)srq,
		.pd_handle = pd->handle,
		.max_wr = attr->max_wr,
		.max_sge = attr->max_sge,
	};
	struct mrc_create_srq_cmd ring = { .ring = srq->ring.info };
	struct ib_uverbs_create_srq_resp resp;
	int err;

	err = mrcv_execute(pd->context, MRCV_COMMAND(CREATE_SRQ, cmd, .out = MRCV_BUFFER(resp),
						     .driver_in = MRCV_BUFFER(ring)));
	if (err)
		return err;
	srq->ibv.handle = resp.srq_handle;
	srq->max_sge = attr->max_sge;
	return 0;
}

static void free_srq(struct mrcv_srq *srq)
{
	mrcv_ring_free(&srq->ring);
	free(srq);
}

struct ibv_srq *mrcv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init_attr)
{
	struct ibv_srq_attr *attr = &init_attr->attr;
	struct mrcv_srq *srq;
	int err;

	if (!attr->max_wr || attr->max_wr > MRC_MAX_SRQ_WR || attr->max_sge > MRC_MAX_SGE)
		return mrcv_fail(EINVAL);
	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;
	err = mrcv_ring_alloc_recv(&srq->ring, NULL, attr->max_wr, attr->max_sge);
	if (!err)
		err = create_in_kernel(srq, pd, attr);
	if (err) {
		free_srq(srq);
		return mrcv_fail(err);
	}
	return &srq->ibv;
}

int mrcv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	struct ib_uverbs_modify_srq cmd = {
		.srq_handle = srq->handle,
		.attr_mask = mask,
		.max_wr = mask & IBV_SRQ_MAX_WR ? attr->max_wr : 0,
		.srq_limit = mask & IBV_SRQ_LIMIT ? attr->srq_limit : 0,
	};

	return mrcv_execute(srq->context, MRCV_COMMAND(MODIFY_SRQ, cmd));
}

int mrcv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct ib_uverbs_query_srq cmd = { .srq_handle = srq->handle };
	struct ib_uverbs_query_srq_resp resp;
	int err;

	err = mrcv_execute(srq->context, MRCV_COMMAND(QUERY_SRQ, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	*attr = (struct ibv_srq_attr){
		.max_wr = resp.max_wr,
		.max_sge = resp.max_sge,
		.srq_limit = resp.srq_limit,
	};
	return 0;
}

int mrcv_destroy_srq(struct ibv_srq *srq)
{
	struct ib_uverbs_destroy_srq cmd = { .srq_handle = srq->handle };
	struct ib_uverbs_destroy_srq_resp resp = {};
	int err;

	err = mrcv_execute_destroy(srq->context,
				   MRCV_COMMAND(DESTROY_SRQ, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	mrcv_await_acks(&srq->events_completed, resp.events_reported, &srq->mutex, &srq->cond);
	free_srq(to_mrcv_srq(srq));
	return 0;
}
