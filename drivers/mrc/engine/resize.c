// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The half's lock is dropped to allocate, and the end may stop meanwhile. It cannot start
 * anew until this work has been cancelled, so one that still runs is the same and still
 * wants the same size.
 */

#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "../proto/op/resize.h"
#include "resize.h"

static struct mrc_ring_storage allocate_rings(struct mrc_hold *budget, size_t bytes)
{
	/* A peer causes this, so it must not call up the OOM killer. */
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct mrc_ring_storage rings = { .bytes = PAGE_ALIGN(bytes) };
	unsigned int flags;

	if (!mrc_hold_charge(budget, rings.bytes))
		return (struct mrc_ring_storage){};

	/* Reclaim must not wait for a disk behind this QP, whose teardown waits for this work. */
	flags = memalloc_noio_save();
	rings.memory = __vmalloc(rings.bytes, gfp);
	memalloc_noio_restore(flags);

	if (!rings.memory)
		mrc_hold_uncharge(budget, rings.bytes);
	return rings;
}

static void free_rings(struct mrc_hold *budget, struct mrc_ring_storage *rings)
{
	if (!rings->memory)
		return;
	vfree(rings->memory);
	mrc_hold_uncharge(budget, rings->bytes);
	rings->memory = NULL;
}

/* This and the next return when the end is next to be reviewed. */
static u64 resize_outlet(struct mrc_hold *budget, struct mrc_outlet *outlet,
			 struct mrc_ring_storage *rings)
{
	struct mrc_half *half = outlet->end.half;
	struct mrc_ring_storage spare = {};
	u64 review = MRC_NEVER;
	size_t wanted;

	spin_lock_bh(&half->lock);
	wanted = outlet->req ? mrc_req_rings_wanted(outlet->req) : 0;
	spin_unlock_bh(&half->lock);
	if (wanted)
		spare = allocate_rings(budget, wanted);

	spin_lock_bh(&half->lock);
	if (outlet->req && !mrc_half_failed(half)) {
		mrc_outlet_lock(outlet);
		if (wanted) {
			mrc_req_grow(outlet->req, ktime_get_ns(), spare.memory);
			mrc_half_schedule(half);
		}
		if (spare.memory || mrc_req_shrink(outlet->req, ktime_get_ns()))
			swap(spare, *rings);
		review = mrc_req_review_time(outlet->req);
		mrc_outlet_unlock(outlet);
	}
	spin_unlock_bh(&half->lock);

	free_rings(budget, &spare);
	return review;
}

static u64 resize_inlet(struct mrc_hold *budget, struct mrc_inlet *inlet,
			struct mrc_ring_storage *rings)
{
	struct mrc_half *half = inlet->end.half;
	struct mrc_ring_storage spare = {};
	u64 review = MRC_NEVER;
	size_t wanted;

	spin_lock_bh(&half->lock);
	wanted = inlet->rsp ? mrc_rsp_rings_wanted(inlet->rsp) : 0;
	spin_unlock_bh(&half->lock);
	if (wanted)
		spare = allocate_rings(budget, wanted);

	spin_lock_bh(&half->lock);
	if (inlet->rsp) {
		if (wanted)
			mrc_rsp_grow(inlet->rsp, ktime_get_ns(), spare.memory);
		if (spare.memory || mrc_rsp_shrink(inlet->rsp, ktime_get_ns()))
			swap(spare, *rings);
		inlet->hold.limit = rings->memory ? MRC_GROWN_HOLD_BUDGET : MRC_QP_HOLD_BUDGET;
		review = mrc_rsp_review_time(inlet->rsp);
	}
	spin_unlock_bh(&half->lock);

	free_rings(budget, &spare);
	return review;
}

void mrc_resize_windows(struct mrc_grown_rings *rings, struct mrc_sender *sender,
			struct mrc_receiver *receiver)
{
	struct mrc_hold *budget = &rings->budget;
	u64 review = resize_outlet(budget, &sender->requests, &rings->outlets[0]), due, now;

	due = resize_outlet(budget, &receiver->responses, &rings->outlets[1]);
	review = min(review, due);
	due = resize_inlet(budget, &sender->responses, &rings->inlets[0]);
	review = min(review, due);
	due = resize_inlet(budget, &receiver->requests, &rings->inlets[1]);
	review = min(review, due);
	if (review == MRC_NEVER)
		return;

	/* If an end has wanted rings meanwhile, the work is queued already, and stays so. */
	now = ktime_get_ns();
	queue_delayed_work(system_dfl_wq, &sender->half.qp->resize_work,
			   nsecs_to_jiffies(review - min(review, now)) + 1);
}

void mrc_free_grown_rings(struct mrc_grown_rings *rings)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rings->outlets); i++) {
		free_rings(&rings->budget, &rings->outlets[i]);
		free_rings(&rings->budget, &rings->inlets[i]);
	}
}
