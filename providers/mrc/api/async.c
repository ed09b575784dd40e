// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Asynchronous events. There is one queue, the verbs context's, because programs
 * written for this API also read it with ibv_get_async_event().
 */
#include <unistd.h>

#include "api.h"

enum subject {
	OF_DEVICE,
	OF_CQ,
	OF_QP,
	OF_SRQ,
};

static enum subject subject_of(enum ibv_event_type type)
{
	switch (type) {
	case IBV_EVENT_CQ_ERR:
		return OF_CQ;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		return OF_QP;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		return OF_SRQ;
	default:
		return OF_DEVICE;
	}
}

void mrca_acknowledge(uint32_t *completed, unsigned int count, pthread_mutex_t *mutex,
		      pthread_cond_t *cond)
{
	pthread_mutex_lock(mutex);
	*completed += count;
	pthread_cond_signal(cond);
	pthread_mutex_unlock(mutex);
}

static void acknowledge_cq(struct ibv_cq *cq)
{
	mrca_acknowledge(&cq->async_events_completed, 1, &cq->mutex, &cq->cond);
}

static void acknowledge_qp(struct ibv_qp *qp)
{
	mrca_acknowledge(&qp->events_completed, 1, &qp->mutex, &qp->cond);
}

static void acknowledge_srq(struct ibv_srq *srq)
{
	mrca_acknowledge(&srq->events_completed, 1, &srq->mutex, &srq->cond);
}

/* Returns false, having acknowledged the event, if it is of an object that this API cannot name. */
static bool translate(const struct ib_uverbs_async_event_desc *raw, struct mrc_async_event *event)
{
	void *object = (void *)(uintptr_t)raw->element;

	*event = (struct mrc_async_event){ .event_type = raw->event_type };
	switch (subject_of(event->event_type)) {
	case OF_CQ:
		event->element.cq = to_mrcv_cq(object)->wrapper;
		if (!event->element.cq)
			acknowledge_cq(object);
		return event->element.cq;
	case OF_QP:
		event->element.qp = to_mrcv_qp(object)->wrapper;
		if (!event->element.qp)
			acknowledge_qp(object);
		return event->element.qp;
	case OF_SRQ:
		acknowledge_srq(object);
		return false;
	default:
		event->element.port_num = raw->element;
		return true;
	}
}

int mrc_get_async_event(struct mrc_context *context, struct mrc_async_event *event)
{
	struct ib_uverbs_async_event_desc raw;

	if (!context || !event)
		return mrca_error(EINVAL);
	do {
		if (read(context->verbs->async_fd, &raw, sizeof(raw)) < 0)
			return -1;
	} while (!translate(&raw, event));
	return 0;
}

void mrc_ack_async_event(struct mrc_async_event *event)
{
	if (!event)
		return;
	if (subject_of(event->event_type) == OF_CQ)
		acknowledge_cq(event->element.cq->verbs);
	else if (subject_of(event->event_type) == OF_QP)
		acknowledge_qp(event->element.qp->verbs);
}
