// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys QPs, and posts to them. */
#include <stdlib.h>

#include "api.h"

/* A queue without room needs no CQ. The kernel wants one, and gets the other queue's. */
static struct ibv_cq *choose_cq(const struct mrc_context *context, const struct mrc_cq *cq,
				uint32_t depth, const struct mrc_cq *other)
{
	if (!cq && !depth)
		cq = other;
	return cq && cq->context == context ? cq->verbs : NULL;
}

static struct ibv_qp *create_verbs_qp(struct mrc_context *context, struct mrc_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex init = {
		/* ibv_get_async_event() may show this QP to the program. */
		.qp_context = attr->qp_context,
		.send_cq = choose_cq(context, attr->send_cq, attr->cap.max_send_wr, attr->recv_cq),
		.recv_cq = choose_cq(context, attr->recv_cq, attr->cap.max_recv_wr, attr->send_cq),
		.cap = attr->cap,
		.qp_type = IBV_QPT_MRC,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = attr->pd,
		.send_ops_flags = attr->send_ops_flags,
	};
	struct ibv_qp *qp = mrcv_create_qp_ex(context->verbs, &init);

	attr->cap = init.cap;
	return qp;
}

struct mrc_qp *mrc_create_qp(struct mrc_context *context, struct mrc_qp_init_attr *init_attr)
{
	struct mrc_qp *qp;

	if (!context || !init_attr || (init_attr->protocol_version & ~MRC_PROTOCOL_VERSION_1))
		return mrcv_fail(EINVAL);
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;
	qp->verbs = create_verbs_qp(context, init_attr);
	if (!qp->verbs) {
		free(qp);
		return NULL;
	}
	to_mrcv_qp(qp->verbs)->wrapper = qp;
	qp->context = context;
	qp->init_attr = *init_attr;
	pthread_mutex_init(&qp->lock, NULL);
	mrca_qp_forget_attr(qp);
	mrca_enlist(&context->qps, qp);
	return qp;
}

int mrc_destroy_qp(struct mrc_qp *qp)
{
	int err = qp ? mrcv_destroy_qp(qp->verbs) : EINVAL;

	if (err)
		return mrca_verbs_error(err);
	mrca_hint_put(qp->hint);
	mrca_delist(qp);
	free(qp);
	return 0;
}

int mrc_get_qpn(struct mrc_qp *qp, uint32_t *qpn)
{
	if (!qp || !qpn)
		return mrca_error(EINVAL);
	*qpn = qp->verbs->qp_num;
	return 0;
}

int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct ibv_send_wr *refused = wr;
	int err = qp ? mrcv_post_send(qp->verbs, wr, &refused) : EINVAL;

	if (err && bad_wr)
		*bad_wr = refused;
	return mrca_verbs_error(err);
}

int mrc_post_recv(struct mrc_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct ibv_recv_wr *refused = wr;
	int err = qp ? mrcv_post_recv(qp->verbs, wr, &refused) : EINVAL;

	if (err && bad_wr)
		*bad_wr = refused;
	return mrca_verbs_error(err);
}
