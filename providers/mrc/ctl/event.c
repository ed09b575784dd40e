// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * EV event CQs. Events wait in a netlink socket, and move to the CQ's ring whenever
 * the program looks. Only looking makes room, so the same ones are kept and dropped
 * as if each had moved on arrival, and no thread is needed.
 */
#include <stdlib.h>
#include <string.h>

#include "ctl.h"

#define MAX_CQE (1 << 22)
/* Before version 1.0.1 an event ended here. */
#define OLD_EVENT_SIZE offsetof(struct mrc_ctl_ev_event, state)

/**
 * struct event_cq - a CQ of EV events
 * @base: first, so that a pointer to one is a pointer to the other
 * @event_size: as the program knows it
 * @capacity: of @ring
 * @lock: for the members below
 * @nl: subscribed to the device's events
 * @lost: events have been dropped since the newest that was kept
 * @first: the oldest in @ring
 * @count: how many it holds
 * @ring: the events
 */
struct event_cq {
	struct mrc_cq base;
	size_t event_size;
	size_t capacity;
	pthread_mutex_t lock;
	struct mrcnl *nl;
	bool lost;
	size_t first;
	size_t count;
	struct mrc_ctl_ev_event ring[];
};

static void push_event(struct event_cq *cq, const struct mrcnl_ev_event *news)
{
	struct mrc_ctl_ev_event *event;

	cq->lost |= news->dropped != 0;
	if (!news->value.length)
		return;
	if (cq->count == cq->capacity) {
		cq->lost = true;
		return;
	}

	event = &cq->ring[(cq->first + cq->count++) % cq->capacity];
	event->profile_id = news->profile;
	memcpy(event->ev.val, news->value.bytes, sizeof(event->ev.val));
	event->ev.port = news->plane;
	event->drop_count = cq->lost;
	event->state =
		news->state == MRC_PATH_STATE_GOOD ? MRC_CTL_EV_GOOD : MRC_CTL_EV_ASSUMED_BAD;
	cq->lost = false;
}

/* Under the lock. Returns whether the ring has gained an event. */
static bool drain_socket(struct event_cq *cq)
{
	size_t before = cq->count;
	struct mrcnl_event event;
	bool overrun = false;
	int got;

	/* A socket tells of an overrun at once, ahead of the older events that it holds. */
	while ((got = mrcnl_next_event(cq->nl, &event)) > 0 || got == -ENOBUFS) {
		if (got > 0)
			push_event(cq, &event.ev_event);
		else
			overrun = true;
	}
	cq->lost |= overrun || got < 0;
	return cq->count > before;
}

static bool collect_events(struct mrc_cq *base)
{
	struct event_cq *cq = (struct event_cq *)base;
	bool gained;

	pthread_mutex_lock(&cq->lock);
	gained = drain_socket(cq);
	pthread_mutex_unlock(&cq->lock);
	return gained;
}

static void release_event_cq(struct mrc_cq *base)
{
	struct event_cq *cq = (struct event_cq *)base;

	mrcnl_close(cq->nl);
	pthread_mutex_destroy(&cq->lock);
	free(cq);
}

static const struct mrca_source source = { .collect = collect_events, .release = release_event_cq };

static size_t event_size_of(const struct mrc_context *context)
{
	bool old = context->api_version && context->api_version < MRC_CTL_API_VER(1, 0, 1);

	return old ? OLD_EVENT_SIZE : sizeof(struct mrc_ctl_ev_event);
}

/* The CQ takes over the call's socket. */
static int create_event_cq(struct mrcc_call *call, struct mrc_context *context, int cqe,
			   void *cq_context, struct mrc_comp_channel *channel,
			   struct mrc_cq **result)
{
	int fd = mrcnl_subscribe_evs(call->nl, call->dev);
	struct event_cq *cq;
	int err;

	if (fd < 0)
		return fd;
	cq = calloc(1, sizeof(*cq) + cqe * sizeof(*cq->ring));
	if (!cq)
		return mrcc_refuse(call, -ENOMEM, "out of memory");
	cq->event_size = event_size_of(context);
	cq->capacity = cqe;
	cq->nl = call->nl;
	pthread_mutex_init(&cq->lock, NULL);

	call->nl = NULL;
	err = mrca_init_source_cq(&cq->base, context, cq_context, channel, fd, &source);
	if (err)
		release_event_cq(&cq->base);
	else
		*result = &cq->base;
	return -err;
}

struct mrc_cq *mrc_ctl_create_ev_event_cq(struct mrc_context *context, int cqe, void *cq_context,
					  struct mrc_comp_channel *channel, int comp_vector)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin(&call, context);
	struct mrc_cq *cq = NULL;

	if (!err && (cqe < 1 || cqe > MAX_CQE))
		err = mrcc_invalid(&call, "the size is out of range");
	if (!err && (comp_vector < 0 || comp_vector >= context->verbs->num_comp_vectors))
		err = mrcc_invalid(&call, "the device has no such completion vector");
	mrcc_end(&call, err ?: create_event_cq(&call, context, cqe, cq_context, channel, &cq));
	return cq;
}

int mrc_ctl_poll_ev_event(struct mrc_cq *cq, int count, struct mrc_ctl_ev_event *events)
{
	struct event_cq *queue = (struct event_cq *)cq;
	int given;
	bool gained;

	if (!cq || cq->source != &source || count < 0 || (count && !events))
		return -mrca_verbs_error(EINVAL);

	pthread_mutex_lock(&queue->lock);
	gained = drain_socket(queue);
	for (given = 0; given < count && queue->count; given++) {
		memcpy((char *)events + given * queue->event_size, &queue->ring[queue->first],
		       queue->event_size);
		queue->first = (queue->first + 1) % queue->capacity;
		queue->count--;
	}
	pthread_mutex_unlock(&queue->lock);

	if (gained)
		mrca_source_added(cq);
	return given;
}
