// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates, polls and destroys CQs. */
#include <stdlib.h>

#include "api.h"

static int init_cq(struct mrc_cq *cq, struct mrc_context *context, void *cookie,
		   struct mrc_comp_channel *channel)
{
	*cq = (struct mrc_cq){ .context = context, .cookie = cookie, .channel = channel };
	return !context || (channel && channel->context != context) ? EINVAL : 0;
}

/* Can fail only for a CQ with a source. */
static int publish(struct mrc_cq *cq)
{
	int err = mrca_channel_attach(cq);

	if (!err)
		mrca_enlist(&cq->context->cqs, cq);
	return err;
}

int mrca_init_source_cq(struct mrc_cq *cq, struct mrc_context *context, void *cookie,
			struct mrc_comp_channel *channel, int fd, const struct mrca_source *source)
{
	int err = init_cq(cq, context, cookie, channel);

	if (err)
		return err;
	cq->source = source;
	cq->source_fd = fd;
	return publish(cq);
}

static int create_verbs_cq(struct mrc_cq *cq, int cqe, int comp_vector)
{
	struct ibv_comp_channel *channel = cq->channel ? &cq->channel->verbs : NULL;

	cq->verbs = mrcv_create_cq(cq->context->verbs, cqe, channel, comp_vector);
	if (!cq->verbs)
		return errno;
	to_mrcv_cq(cq->verbs)->wrapper = cq;
	/* As libibverbs would: ibv_get_async_event() may show this CQ to the program. */
	cq->verbs->channel = channel;
	cq->verbs->cq_context = cq->cookie;
	pthread_mutex_init(&cq->verbs->mutex, NULL);
	pthread_cond_init(&cq->verbs->cond, NULL);
	return 0;
}

struct mrc_cq *mrc_create_cq(struct mrc_context *context, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector)
{
	struct mrc_cq *cq = malloc(sizeof(*cq));
	int err;

	if (!cq)
		return NULL;
	err = init_cq(cq, context, cq_context, channel);
	if (!err)
		err = create_verbs_cq(cq, cqe, comp_vector);
	if (err) {
		free(cq);
		return mrcv_fail(err);
	}
	publish(cq);
	return cq;
}

int mrc_destroy_cq(struct mrc_cq *cq)
{
	int err;

	if (!cq)
		return mrca_verbs_error(EINVAL);
	err = cq->verbs ? mrcv_destroy_cq(cq->verbs) : 0;
	if (err)
		return mrca_verbs_error(err);
	mrca_channel_detach(cq);
	mrca_delist(cq);
	if (cq->source)
		cq->source->release(cq);
	else
		free(cq);
	return 0;
}

int mrc_poll_cq(struct mrc_cq *cq, int count, struct ibv_wc *wc)
{
	if (!cq || !cq->verbs || count < 0 || (count && !wc))
		return mrca_error(EINVAL);
	return mrcv_poll_cq(cq->verbs, count, wc);
}
