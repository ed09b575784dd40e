// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hints. They are kept and given back; congestion control measures what they would tell it. */
#include <stdlib.h>
#include <string.h>

#include "api.h"

#define ALL_ATTRS                                                    \
	(MRC_QP_HINT_NUM_QPS_PER_PEER | MRC_QP_HINT_NUM_SEND_PEERS | \
	 MRC_QP_HINT_NUM_REMOTE_RECV_PEERS | MRC_QP_HINT_VENDOR_CFG)

static void copy_attr(struct mrc_qp_hint_attr *to, const struct mrc_qp_hint_attr *from, int mask)
{
	if (mask & MRC_QP_HINT_NUM_QPS_PER_PEER)
		to->num_qps_per_peer = from->num_qps_per_peer;
	if (mask & MRC_QP_HINT_NUM_SEND_PEERS)
		to->num_send_peers = from->num_send_peers;
	if (mask & MRC_QP_HINT_NUM_REMOTE_RECV_PEERS)
		to->num_remote_recv_peers = from->num_remote_recv_peers;
	if (mask & MRC_QP_HINT_VENDOR_CFG)
		memcpy(to->vendor_cfg, from->vendor_cfg, sizeof(to->vendor_cfg));
}

static bool counts_ok(const struct mrc_qp_hint_attr *attr, int mask)
{
	struct mrc_qp_hint_attr named = {};

	copy_attr(&named, attr, mask);
	return named.num_qps_per_peer >= 0 && named.num_send_peers >= 0 &&
	       named.num_remote_recv_peers >= 0;
}

struct mrc_qp_hint *mrc_create_qp_hint(struct mrc_context *context,
				       struct mrc_qp_hint_init_attr *init_attr)
{
	struct mrc_qp_hint *hint;
	bool room;

	if (!context || !init_attr || !counts_ok(&init_attr->attr, ALL_ATTRS))
		return mrcv_fail(EINVAL);
	hint = malloc(sizeof(*hint));
	if (!hint)
		return NULL;
	*hint = (struct mrc_qp_hint){ .context = context, .attr = init_attr->attr };

	pthread_mutex_lock(&context->lock);
	room = context->hint_count < MRCA_MAX_HINTS;
	if (room) {
		context->hint_count++;
		LIST_INSERT_HEAD(&context->hints, hint, link);
	}
	pthread_mutex_unlock(&context->lock);
	if (room)
		return hint;
	free(hint);
	return mrcv_fail(ENOMEM);
}

int mrc_destroy_qp_hint(struct mrc_qp_hint *hint)
{
	bool busy;

	if (!hint)
		return mrca_error(EINVAL);
	pthread_mutex_lock(&hint->context->lock);
	busy = hint->users;
	if (!busy) {
		hint->context->hint_count--;
		LIST_REMOVE(hint, link);
	}
	pthread_mutex_unlock(&hint->context->lock);
	if (busy)
		return mrca_error(EBUSY);
	free(hint);
	return 0;
}

int mrc_query_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int mask)
{
	if (!hint || (mask & ~ALL_ATTRS) || (mask && !attr))
		return mrca_error(EINVAL);
	pthread_mutex_lock(&hint->context->lock);
	copy_attr(attr, &hint->attr, mask);
	pthread_mutex_unlock(&hint->context->lock);
	return 0;
}

int mrc_modify_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int mask)
{
	if (!hint || (mask & ~ALL_ATTRS) || (mask && !attr) || !counts_ok(attr, mask))
		return mrca_error(EINVAL);
	pthread_mutex_lock(&hint->context->lock);
	copy_attr(&hint->attr, attr, mask);
	pthread_mutex_unlock(&hint->context->lock);
	return 0;
}

static void add_users(struct mrc_qp_hint *hint, int count)
{
	if (!hint)
		return;
	pthread_mutex_lock(&hint->context->lock);
	hint->users += count;
	pthread_mutex_unlock(&hint->context->lock);
}

void mrca_hint_get(struct mrc_qp_hint *hint)
{
	add_users(hint, 1);
}

void mrca_hint_put(struct mrc_qp_hint *hint)
{
	add_users(hint, -1);
}
