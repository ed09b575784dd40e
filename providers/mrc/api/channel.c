// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion channels, and the events of CQs.
 *
 * A channel is an epoll set. It holds the kernel's channel, under a NULL tag. A CQ
 * with a source adds a counter of its events and, while armed, the source itself.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api.h"

static int watch(struct mrc_comp_channel *channel, int fd, struct mrc_cq *tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = tag };

	return epoll_ctl(channel->epoll_fd, EPOLL_CTL_ADD, fd, &event) ? errno : 0;
}

/* Closing the descriptor would not do, since a child process may have a copy. */
static void unwatch(struct mrc_comp_channel *channel, int fd)
{
	epoll_ctl(channel->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
}

static int open_descriptors(struct mrc_comp_channel *channel)
{
	struct ib_uverbs_create_comp_channel cmd = {};
	struct ib_uverbs_create_comp_channel_resp resp;
	int err;

	err = mrcv_execute(channel->verbs.context,
			   MRCV_COMMAND(CREATE_COMP_CHANNEL, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	channel->verbs.fd = resp.fd;
	channel->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (channel->epoll_fd < 0 || fcntl(resp.fd, F_SETFL, O_NONBLOCK))
		return errno;
	return watch(channel, resp.fd, NULL);
}

static void free_channel(struct mrc_comp_channel *channel)
{
	if (channel->epoll_fd >= 0)
		close(channel->epoll_fd);
	if (channel->verbs.fd >= 0)
		close(channel->verbs.fd);
	free(channel);
}

int mrc_create_comp_channel(struct mrc_context *context, struct mrc_comp_channel **result)
{
	struct mrc_comp_channel *channel;
	int err;

	if (!context || !result)
		return mrca_verbs_error(EINVAL);
	channel = malloc(sizeof(*channel));
	if (!channel)
		return mrca_verbs_error(ENOMEM);
	*channel = (struct mrc_comp_channel){
		.context = context,
		.verbs = { .context = context->verbs, .fd = -1 },
		.epoll_fd = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.acknowledged = PTHREAD_COND_INITIALIZER,
	};
	err = open_descriptors(channel);
	if (err) {
		free_channel(channel);
		return mrca_verbs_error(err);
	}
	mrca_enlist(&context->channels, channel);
	*result = channel;
	return 0;
}

int mrc_destroy_comp_channel(struct mrc_comp_channel *channel)
{
	bool busy;

	if (!channel)
		return mrca_verbs_error(EINVAL);
	pthread_mutex_lock(&channel->lock);
	busy = channel->cq_count;
	pthread_mutex_unlock(&channel->lock);
	if (busy)
		return mrca_verbs_error(EBUSY);
	mrca_delist(channel);
	free_channel(channel);
	return 0;
}

int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd)
{
	if (!channel || !fd)
		return mrca_error(EINVAL);
	*fd = channel->epoll_fd;
	return 0;
}

static int open_event_counter(struct mrc_cq *cq)
{
	int err;

	cq->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
	if (cq->event_fd < 0)
		return errno;
	err = watch(cq->channel, cq->event_fd, cq);
	if (err)
		close(cq->event_fd);
	return err;
}

int mrca_channel_attach(struct mrc_cq *cq)
{
	struct mrc_comp_channel *channel = cq->channel;
	int err;

	if (!channel)
		return 0;
	pthread_mutex_lock(&channel->lock);
	err = cq->source ? open_event_counter(cq) : 0;
	channel->cq_count += !err;
	pthread_mutex_unlock(&channel->lock);
	return err;
}

static void disarm_source(struct mrc_cq *cq)
{
	if (cq->armed)
		unwatch(cq->channel, cq->source_fd);
	cq->armed = false;
}

/* The provider has already waited for the acknowledgements of a CQ without a source. */
void mrca_channel_detach(struct mrc_cq *cq)
{
	struct mrc_comp_channel *channel = cq->channel;

	if (!channel)
		return;
	pthread_mutex_lock(&channel->lock);
	if (cq->source) {
		unwatch(channel, cq->event_fd);
		disarm_source(cq);
		while (cq->unacknowledged > 0)
			pthread_cond_wait(&channel->acknowledged, &channel->lock);
		/* Whoever held an event may have armed it again. */
		disarm_source(cq);
		close(cq->event_fd);
	}
	channel->cq_count--;
	pthread_mutex_unlock(&channel->lock);
}

static int arm_source(struct mrc_cq *cq)
{
	int err;

	pthread_mutex_lock(&cq->channel->lock);
	err = cq->armed ? 0 : watch(cq->channel, cq->source_fd, cq);
	cq->armed = !err;
	pthread_mutex_unlock(&cq->channel->lock);
	return err;
}

static void raise_event(struct mrc_cq *cq)
{
	disarm_source(cq);
	eventfd_write(cq->event_fd, 1);
}

void mrca_source_added(struct mrc_cq *cq)
{
	if (!cq->channel)
		return;
	pthread_mutex_lock(&cq->channel->lock);
	if (cq->armed)
		raise_event(cq);
	pthread_mutex_unlock(&cq->channel->lock);
}

int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only)
{
	if (!cq)
		return mrca_verbs_error(EINVAL);
	if (cq->verbs)
		return mrca_verbs_error(mrcv_req_notify_cq(cq->verbs, solicited_only));
	return cq->channel ? mrca_verbs_error(arm_source(cq)) : 0;
}

static int take_kernel_event(struct mrc_comp_channel *channel, struct mrc_cq **cq)
{
	struct ib_uverbs_comp_event_desc event;

	if (read(channel->verbs.fd, &event, sizeof(event)) < 0)
		return errno;
	*cq = to_mrcv_cq((void *)(uintptr_t)event.cq_handle)->wrapper;
	return 0;
}

/* Under the channel's lock. Returns EAGAIN if there is no event. */
static int take_event(struct mrc_comp_channel *channel, struct mrc_cq **cq)
{
	struct epoll_event ready;
	eventfd_t one;
	int count;

	while ((count = epoll_wait(channel->epoll_fd, &ready, 1, 0)) > 0) {
		struct mrc_cq *candidate = ready.data.ptr;

		if (!candidate)
			return take_kernel_event(channel, cq);
		if (candidate->armed && candidate->source->collect(candidate))
			raise_event(candidate);
		if (!eventfd_read(candidate->event_fd, &one)) {
			candidate->unacknowledged++;
			*cq = candidate;
			return 0;
		}
	}
	return count ? errno : EAGAIN;
}

int mrc_get_cq_event(struct mrc_comp_channel *channel, struct mrc_cq **cq, void **cq_context)
{
	int cancel_state, err;

	if (!channel || !cq)
		return mrca_error(EINVAL);
	for (;;) {
		struct pollfd readable = { .fd = channel->epoll_fd, .events = POLLIN };

		/* A thread that is cancelled must not take the lock with it. */
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		pthread_mutex_lock(&channel->lock);
		err = take_event(channel, cq);
		pthread_mutex_unlock(&channel->lock);
		pthread_setcancelstate(cancel_state, NULL);

		if (err != EAGAIN || (fcntl(channel->epoll_fd, F_GETFL) & O_NONBLOCK))
			break;
		if (poll(&readable, 1, -1) < 0)
			return -1;
	}
	if (!err && cq_context)
		*cq_context = (*cq)->cookie;
	return mrca_error(err);
}

void mrc_ack_cq_events(struct mrc_cq *cq, unsigned int count)
{
	if (!cq || !cq->channel)
		return;
	if (cq->verbs) {
		mrca_acknowledge(&cq->verbs->comp_events_completed, count, &cq->verbs->mutex,
				 &cq->verbs->cond);
		return;
	}
	pthread_mutex_lock(&cq->channel->lock);
	cq->unacknowledged -= (int)count;
	pthread_cond_broadcast(&cq->channel->acknowledged);
	pthread_mutex_unlock(&cq->channel->lock);
}
