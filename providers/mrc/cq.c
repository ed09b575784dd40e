// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates, arms, resizes and destroys CQs. */
#include <stdlib.h>

#include "provider.h"

static int destroy_in_kernel(struct ibv_cq *cq)
{
	struct ib_uverbs_destroy_cq cmd = { .cq_handle = cq->handle };
	struct ib_uverbs_destroy_cq_resp resp = {};
	int err;

	err = mrcv_execute_destroy(cq->context,
				   MRCV_COMMAND(DESTROY_CQ, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	mrcv_await_acks(&cq->comp_events_completed, resp.comp_events_reported, &cq->mutex,
			&cq->cond);
	mrcv_await_acks(&cq->async_events_completed, resp.async_events_reported, &cq->mutex,
			&cq->cond);
	return 0;
}

static int create_in_kernel(struct mrcv_cq *cq, int cqe, struct ibv_comp_channel *channel,
			    int comp_vector)
{
	struct ib_uverbs_create_cq cmd = {
		.user_handle = (uintptr_t)cq,
		.cqe = cqe,
		.comp_vector = comp_vector,
		.comp_channel = channel ? channel->fd : -1,
	};
	struct ib_uverbs_create_cq_resp resp;
	struct mrc_create_cq_cmd ring = { .ring = cq->ring.info };
	int err;

	err = mrcv_execute(cq->ibv.context, MRCV_COMMAND(CREATE_CQ, cmd, .out = MRCV_BUFFER(resp),
							 .driver_in = MRCV_BUFFER(ring)));
	if (err)
		return err;
	cq->ibv.handle = resp.cq_handle;
	cq->ibv.cqe = resp.cqe;
	return 0;
}

struct ibv_cq *mrcv_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int comp_vector)
{
	struct mrcv_cq *cq;
	int err;

	if (cqe < 1 || cqe > MRC_MAX_CQE)
		return mrcv_fail(EINVAL);
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;
	cq->ibv.context = context;
	err = mrcv_ring_alloc(&cq->ring, cqe, sizeof(struct mrc_cqe));
	if (!err)
		err = create_in_kernel(cq, cqe, channel, comp_vector);
	if (err) {
		mrcv_ring_free(&cq->ring);
		free(cq);
		return mrcv_fail(err);
	}
	cq->peek = cq->ring.control;
	return &cq->ibv;
}

struct ibv_cq_ex *mrcv_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct mrcv_cq *cq;

	if ((attr->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS) ||
	    (attr->wc_flags & ~(uint64_t)IBV_WC_STANDARD_FLAGS) ||
	    (flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED))
		return mrcv_fail(EOPNOTSUPP);
	cq = to_mrcv_cq(mrcv_create_cq(context, attr->cqe, attr->channel, attr->comp_vector));
	if (!cq)
		return NULL;
	cq->single_threaded = flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
	mrcv_set_poll_ops(&cq->ex);
	return &cq->ex;
}

static int resize_in_kernel(struct mrcv_cq *cq, const struct mrcv_ring *fresh)
{
	struct ib_uverbs_resize_cq cmd = { .cq_handle = cq->ibv.handle, .cqe = fresh->depth };
	struct mrc_create_cq_cmd ring = { .ring = fresh->info };
	struct ib_uverbs_resize_cq_resp resp;
	int err;

	err = mrcv_execute(cq->ibv.context, MRCV_COMMAND(RESIZE_CQ, cmd, .out = MRCV_BUFFER(resp),
							 .driver_in = MRCV_BUFFER(ring)));
	/* ib_core can still fail once the driver has changed rings, and does not undo that. */
	if (err && !fresh->control->adopted)
		return err;
	cq->ibv.cqe = (int)fresh->depth;
	return 0;
}

/*
 * Nothing tells when a poller that takes no lock has finished with a ring's indexes. So
 * those of the first ring stay mapped, and from the first resize on every poll locks.
 */
int mrcv_resize_cq(struct ibv_cq *ibcq, int cqe)
{
	struct mrcv_cq *cq = to_mrcv_cq(ibcq);
	const struct mrc_ring_control *peek;
	struct mrcv_ring spare;
	int err;

	if (cqe < 1 || cqe > MRC_MAX_CQE)
		return EINVAL;
	err = mrcv_ring_alloc(&spare, cqe, sizeof(struct mrc_cqe));
	if (err)
		return err;

	pthread_spin_lock(&cq->ring.lock);
	/* First, or a poller woken for an entry in the new ring could find the old one empty. */
	peek = __atomic_exchange_n(&cq->peek, NULL, __ATOMIC_SEQ_CST);
	err = resize_in_kernel(cq, &spare);
	if (err)
		__atomic_store_n(&cq->peek, peek, __ATOMIC_RELAXED);
	else
		mrcv_ring_swap_memory(&cq->ring, &spare);
	pthread_spin_unlock(&cq->ring.lock);

	if (!err && peek) {
		mrcv_ring_discard_slots(&spare);
		cq->first_ring = spare;
	} else {
		mrcv_ring_free(&spare);
	}
	return err;
}

int mrcv_destroy_cq(struct ibv_cq *ibcq)
{
	struct mrcv_cq *cq = to_mrcv_cq(ibcq);
	int err = destroy_in_kernel(ibcq);

	if (err)
		return err;
	mrcv_ring_free(&cq->first_ring);
	mrcv_ring_free(&cq->ring);
	free(cq);
	return 0;
}

int mrcv_req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	struct ib_uverbs_req_notify_cq cmd = {
		.cq_handle = cq->handle,
		.solicited_only = !!solicited_only,
	};

	return mrcv_execute(cq->context, MRCV_COMMAND(REQ_NOTIFY_CQ, cmd));
}
