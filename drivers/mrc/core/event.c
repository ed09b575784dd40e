// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Limits the rate of EV events, and hands them to the listener outside the QPs' locks. */

#include <kunit/visibility.h>
#include <linux/slab.h>

#include "event.h"

struct queued_event {
	struct llist_node link;
	struct mrc_ev_event event;
};

const struct mrc_nic_listener *mrc_listener;

static void deliver_ev_events(struct mrc_bh_work *work)
{
	struct mrc_event_queue *events = container_of(work, struct mrc_event_queue, work);
	struct llist_node *oldest = llist_reverse_order(llist_del_all(&events->queue));
	struct queued_event *queued, *next;

	llist_for_each_entry_safe(queued, next, oldest, link) {
		mrc_listener->ev_changed(events->nic, &queued->event);
		kfree(queued);
	}
}

void mrc_event_queue_init(struct mrc_event_queue *events, const struct mrc_nic *nic)
{
	events->nic = nic;
	INIT_WORK(&events->work, deliver_ev_events);
}

void mrc_event_queue_cleanup(struct mrc_event_queue *events)
{
	cancel_work_sync(&events->work);
	deliver_ev_events(&events->work);
}

bool mrc_event_queue_admit(struct mrc_event_queue *events, struct mrc_ev_event *event)
{
	if (!mrc_quota_take(&events->quota, MRC_EV_EVENTS_PER_SECOND)) {
		atomic_inc(&events->dropped);
		return false;
	}
	event->dropped = atomic_xchg(&events->dropped, 0);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_event_queue_admit);

void mrc_event_queue_post(struct mrc_event_queue *events, struct mrc_ev_event *event)
{
	struct queued_event *queued;

	if (!mrc_event_queue_admit(events, event))
		return;
	queued = kmalloc(sizeof(*queued), GFP_ATOMIC | __GFP_NOWARN);
	if (!queued) {
		atomic_add(event->dropped + 1, &events->dropped);
		return;
	}
	queued->event = *event;
	llist_add(&queued->link, &events->queue);
	queue_work(system_bh_wq, &events->work);
}
