// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "handover.h"

/* With this many left, a CPU waits its turn after all. That slows its queue, and loses none. */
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

/* Marks the half as having work left, but only if a visitor has yet to end, and so will see it. */
static bool tell_visitor(struct mrc_handover *handover)
{
	int state = atomic_read(&handover->state);

	while (state & ~MRC_HANDOVER_WAITING)
		if (atomic_try_cmpxchg(&handover->state, &state, state | MRC_HANDOVER_WAITING))
			return true;
	return false;
}

static void take_what_is_left(struct mrc_visit *visit, struct mrc_handover *handover)
{
	lockdep_assert_held(&handover->lock);

	list_splice_init(&handover->batches, &visit->earlier);
	visit->pass_wanted = handover->pass_wanted;
	handover->packets = 0;
	handover->pass_wanted = false;
	atomic_andnot(MRC_HANDOVER_WAITING, &handover->state);
}

bool mrc_visit_begin_contended(struct mrc_visit *visit, struct mrc_handover *handover)
{
	const struct mrc_batch *batch = visit->own;
	struct left_batch *left = NULL;
	bool visits = false;

	if (batch && atomic_read(&handover->state) & ~MRC_HANDOVER_WAITING)
		left = copy_batch(batch);

	spin_lock(&handover->lock);
	if (!batch && tell_visitor(handover)) {
		handover->pass_wanted = true;
	} else if (left && handover->packets < MAX_LEFT_PACKETS && tell_visitor(handover)) {
		list_add_tail(&left->link, &handover->batches);
		handover->packets += batch->count;
		left = NULL;
	} else {
		atomic_inc(&handover->state);
		take_what_is_left(visit, handover);
		visits = true;
	}
	spin_unlock(&handover->lock);
	kfree(left);
	return visits;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_visit_begin_contended);

struct mrc_received *mrc_visit_next_earlier(struct mrc_visit *visit)
{
	struct left_batch *left, *next;

	list_for_each_entry_safe(left, next, &visit->earlier, link) {
		if (visit->taken < left->batch.count) {
			visit->arrival = max(visit->arrival, left->batch.arrival);
			return &left->packets[visit->taken++];
		}
		visit->taken = 0;
		list_del(&left->link);
		kfree(left);
	}
	return NULL;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_visit_next_earlier);

void mrc_handover_want_pass(struct mrc_handover *handover)
{
	spin_lock(&handover->lock);
	handover->pass_wanted = true;
	atomic_or(MRC_HANDOVER_WAITING, &handover->state);
	spin_unlock(&handover->lock);
}

void mrc_handover_purge(struct mrc_handover *handover)
{
	struct mrc_visit visit = { .earlier = LIST_HEAD_INIT(visit.earlier) };
	struct mrc_received *packet;

	spin_lock(&handover->lock);
	take_what_is_left(&visit, handover);
	spin_unlock(&handover->lock);

	while ((packet = mrc_visit_next(&visit)))
		kfree_skb(packet->skb);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_handover_purge);
