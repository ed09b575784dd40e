// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "handover.h"

/* With this many left, a CPU waits its turn after all. That holds its queue back, and loses none. */
#define MAX_LEFT_PACKETS 128

struct left_batch {
	struct list_head link;
	struct mrc_batch batch;
	struct mrc_received packets[];
};

void mrc_handover_init(struct mrc_handover *handover)
{
	*handover = (struct mrc_handover){};
	spin_lock_init(&handover->lock);
	INIT_LIST_HEAD(&handover->batches);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_handover_init);

static struct left_batch *copy_batch(const struct mrc_batch *batch)
{
	struct left_batch *left =
		kmalloc(struct_size(left, packets, batch->count), GFP_ATOMIC | __GFP_NOWARN);

	if (!left)
		return NULL;
	memcpy(left->packets, batch->packets, flex_array_size(left, packets, batch->count));
	left->batch = (struct mrc_batch){ left->packets, batch->count, batch->arrival };
	return left;
}

bool mrc_visit_begin(struct mrc_visit *visit, struct mrc_handover *handover,
		     const struct mrc_batch *batch)
{
	struct left_batch *left = NULL;
	bool visits = false;

	if (batch && unlikely(READ_ONCE(handover->visitors)))
		left = copy_batch(batch);

	spin_lock(&handover->lock);
	if (handover->visitors && !batch) {
		WRITE_ONCE(handover->pass_wanted, true);
	} else if (handover->visitors && left && handover->packets < MAX_LEFT_PACKETS) {
		list_add_tail(&left->link, &handover->batches);
		WRITE_ONCE(handover->packets, handover->packets + batch->count);
		left = NULL;
	} else {
		visits = true;
		*visit = (struct mrc_visit){ .own = batch, .pass_wanted = handover->pass_wanted };
		INIT_LIST_HEAD(&visit->earlier);
		list_splice_init(&handover->batches, &visit->earlier);
		WRITE_ONCE(handover->packets, 0);
		WRITE_ONCE(handover->pass_wanted, false);
		WRITE_ONCE(handover->visitors, handover->visitors + 1);
	}
	spin_unlock(&handover->lock);
	kfree(left);
	return visits;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_visit_begin);

struct mrc_received *mrc_visit_next(struct mrc_visit *visit)
{
	const struct mrc_batch *batch = visit->own;
	struct left_batch *left, *next;

	list_for_each_entry_safe(left, next, &visit->earlier, link) {
		if (visit->taken < left->batch.count) {
			batch = &left->batch;
			break;
		}
		visit->taken = 0;
		list_del(&left->link);
		kfree(left);
	}
	if (!batch || visit->taken == batch->count)
		return NULL;
	visit->arrival = max(visit->arrival, batch->arrival);
	return &batch->packets[visit->taken++];
}
EXPORT_SYMBOL_IF_KUNIT(mrc_visit_next);

bool mrc_visit_end(struct mrc_handover *handover, bool running)
{
	bool waiting;

	spin_lock(&handover->lock);
	WRITE_ONCE(handover->visitors, handover->visitors - 1);
	waiting = mrc_handover_is_waiting(handover);
	spin_unlock(&handover->lock);

	if (unlikely(waiting && !running))
		mrc_handover_purge(handover);
	return waiting && running;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_visit_end);

void mrc_handover_want_pass(struct mrc_handover *handover)
{
	spin_lock(&handover->lock);
	WRITE_ONCE(handover->pass_wanted, true);
	spin_unlock(&handover->lock);
}

void mrc_handover_purge(struct mrc_handover *handover)
{
	struct mrc_visit visit = { .earlier = LIST_HEAD_INIT(visit.earlier) };
	struct mrc_received *packet;

	spin_lock(&handover->lock);
	list_splice_init(&handover->batches, &visit.earlier);
	WRITE_ONCE(handover->packets, 0);
	WRITE_ONCE(handover->pass_wanted, false);
	spin_unlock(&handover->lock);

	while ((packet = mrc_visit_next(&visit)))
		kfree_skb(packet->skb);
}
