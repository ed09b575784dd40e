/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The objects of the OCP API. They wrap the provider's, and call it directly:
 * programs replace libibverbs' functions with ones that call this API.
 *
 * A QP's lock ranks outside its context's. A channel's is held with neither.
 */
#ifndef MRCA_API_H
#define MRCA_API_H

#define MRC_NO_SDK_ALIASES
#include <mrc.h>
#include <sys/queue.h>

#include "../provider.h"

#define MRCA_MAX_HINTS (1U << 18)

/**
 * struct mrc_context - owns all other objects
 * @verbs: the program's
 * @api_version: as the program gave it, which may be 0
 * @lock: for the members below, and for hints
 * @qps: for destroying what is left
 * @cqs: likewise
 * @channels: likewise
 * @hints: likewise
 * @hint_count: against MRCA_MAX_HINTS
 * @cc_config: what mrc_ctl_query_cc_profile() last lent to the program, or NULL
 */
struct mrc_context {
	struct ibv_context *verbs;
	uint32_t api_version;
	pthread_mutex_t lock;
	LIST_HEAD(, mrc_qp) qps;
	LIST_HEAD(, mrc_cq) cqs;
	LIST_HEAD(, mrc_comp_channel) channels;
	LIST_HEAD(, mrc_qp_hint) hints;
	uint32_t hint_count;
	struct mrc_ctl_cc_nscc_cfg *cc_config;
};

/**
 * struct mrc_comp_channel - one descriptor for the events of both kinds of CQ
 * @link: in the context
 * @context: its owner
 * @verbs: the kernel's channel, which never blocks
 * @epoll_fd: the program's descriptor: @verbs, and what sources add
 * @lock: held while an event is taken, so that its CQ cannot go
 * @acknowledged: some CQ's count of unacknowledged events has fallen
 * @cq_count: the CQs that use it
 */
struct mrc_comp_channel {
	LIST_ENTRY(mrc_comp_channel) link;
	struct mrc_context *context;
	struct ibv_comp_channel verbs;
	int epoll_fd;
	pthread_mutex_t lock;
	pthread_cond_t acknowledged;
	unsigned int cq_count;
};

/**
 * struct mrca_source - what fills a CQ from a descriptor, and not from a ring
 * @collect: the CQ is armed and the descriptor readable: drain it, and say whether
 *	that gave the CQ an entry. Runs under the channel's lock.
 * @release: closes the descriptor and frees the CQ
 */
struct mrca_source {
	bool (*collect)(struct mrc_cq *cq);
	void (*release)(struct mrc_cq *cq);
};

/**
 * struct mrc_cq - a CQ of work completions, or of what a source gives
 * @link: in the context
 * @verbs: NULL with a source
 * @context: its owner
 * @cookie: the program's
 * @channel: or NULL
 * @source: NULL with @verbs
 * @source_fd: the source's descriptor
 * @event_fd: counts the events that the program has yet to take. This and the
 *	rest are for a source with a channel, and under that channel's lock.
 * @unacknowledged: those that it has taken and still holds
 * @armed: the next entry raises one
 */
struct mrc_cq {
	LIST_ENTRY(mrc_cq) link;
	struct ibv_cq *verbs;
	struct mrc_context *context;
	void *cookie;
	struct mrc_comp_channel *channel;
	const struct mrca_source *source;
	int source_fd;
	int event_fd;
	int unacknowledged;
	bool armed;
};

struct mrc_qp_hint {
	LIST_ENTRY(mrc_qp_hint) link;
	struct mrc_context *context;
	struct mrc_qp_hint_attr attr;
	unsigned int users;
};

/**
 * struct mrc_qp - a QP of type IBV_QPT_MRC, and what the kernel does not keep of it
 * @link: in the context
 * @verbs: the provider's
 * @context: its owner
 * @init_attr: as granted
 * @lock: serializes modify and query, and so covers the members below
 * @hint: or NULL
 * @vendor_cfg: only kept
 * @verbs_timeout: as last given at any step, or -1
 * @verbs_retry_cnt: likewise
 */
struct mrc_qp {
	LIST_ENTRY(mrc_qp) link;
	struct ibv_qp *verbs;
	struct mrc_context *context;
	struct mrc_qp_init_attr init_attr;
	pthread_mutex_t lock;
	struct mrc_qp_hint *hint;
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
	int verbs_timeout;
	int verbs_retry_cnt;
};

/* The API has two ways to return @err, which may be 0: as -1, or as verbs do. */
static inline int mrca_error(int err)
{
	if (!err)
		return 0;
	errno = err;
	return -1;
}

static inline int mrca_verbs_error(int err)
{
	if (err)
		errno = err;
	return err;
}

/* Puts an object into one of its context's lists, or takes it out. */
#define mrca_enlist(list, object)                               \
	do {                                                    \
		pthread_mutex_lock(&(object)->context->lock);   \
		LIST_INSERT_HEAD(list, object, link);           \
		pthread_mutex_unlock(&(object)->context->lock); \
	} while (0)

#define mrca_delist(object)                                     \
	do {                                                    \
		pthread_mutex_lock(&(object)->context->lock);   \
		LIST_REMOVE(object, link);                      \
		pthread_mutex_unlock(&(object)->context->lock); \
	} while (0)

/* channel.c. All take a CQ without a channel. The first returns 0 or an errno value. */
int mrca_channel_attach(struct mrc_cq *cq);
void mrca_channel_detach(struct mrc_cq *cq);
/* For a source that has drained its descriptor unasked, and got an entry. */
void mrca_source_added(struct mrc_cq *cq);

/* cq.c. Returns 0, or an errno value and the caller still owns @cq and @fd. */
int mrca_init_source_cq(struct mrc_cq *cq, struct mrc_context *context, void *cookie,
			struct mrc_comp_channel *channel, int fd, const struct mrca_source *source);

/* hint.c. Both take NULL. */
void mrca_hint_get(struct mrc_qp_hint *hint);
void mrca_hint_put(struct mrc_qp_hint *hint);

/* qp_attr.c */
void mrca_qp_forget_attr(struct mrc_qp *qp);

/* async.c: counts acknowledgements for whoever waits to destroy a verbs object. */
void mrca_acknowledge(uint32_t *completed, unsigned int count, pthread_mutex_t *mutex,
		      pthread_cond_t *cond);

#endif /* MRCA_API_H */
