// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates and destroys QPs. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "provider.h"

#define SUPPORTED_INIT_ATTRS \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

/* These flags are 1 << enum ibv_wr_opcode. */
#define MRC_OPERATIONS (IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define UD_OPERATIONS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define RC_OPERATIONS                                                              \
	(MRC_OPERATIONS | UD_OPERATIONS | IBV_QP_EX_WITH_RDMA_READ |               \
	 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | \
	 IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV)

/* To the kernel an MRC QP is an RC QP without the flag for RC's guarantees. */
struct qp_kind {
	enum ibv_qp_type kernel_type;
	uint32_t kernel_flags;
	uint32_t operations;
	uint32_t data_offset;
	bool takes_srq;
};

static const struct qp_kind mrc_kind = {
	.kernel_type = IBV_QPT_RC,
	.operations = MRC_OPERATIONS,
	.data_offset = sizeof(struct mrc_send_wqe),
};

static const struct qp_kind rc_kind = {
	.kernel_type = IBV_QPT_RC,
	.kernel_flags = MRC_CREATE_QP_ORDERED,
	.operations = RC_OPERATIONS | MRCV_HOST_WITH_ATOMIC_WRITE,
	.data_offset = sizeof(struct mrc_send_wqe),
	.takes_srq = true,
};

static const struct qp_kind ud_kind = {
	.kernel_type = IBV_QPT_UD,
	.operations = UD_OPERATIONS,
	.data_offset = sizeof(struct mrc_send_wqe) + sizeof(struct mrc_wqe_address),
	.takes_srq = true,
};

static const struct qp_kind *choose_kind(enum ibv_qp_type type)
{
	const char *wish = secure_getenv("MRC_QP_TYPE");

	if (type == IBV_QPT_MRC)
		return &mrc_kind;
	if (type == IBV_QPT_UD)
		return &ud_kind;
	if (type != IBV_QPT_RC)
		return mrcv_fail(EOPNOTSUPP);
	if (!wish || !*wish || !strcasecmp(wish, "rc"))
		return &rc_kind;
	if (!strcasecmp(wish, "mrc"))
		return &mrc_kind;
	fprintf(stderr, "libmrc: MRC_QP_TYPE is \"%s\", but must be rc or mrc\n", wish);
	return mrcv_fail(EINVAL);
}

static int check_init_attr(const struct ibv_context *context,
			   const struct ibv_qp_init_attr_ex *attr, const struct qp_kind *kind)
{
	if ((attr->comp_mask & ~SUPPORTED_INIT_ATTRS) || (attr->srq && !kind->takes_srq))
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) && attr->create_flags)
		return EOPNOTSUPP;
	if ((attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) &&
	    (attr->send_ops_flags & ~(uint64_t)kind->operations))
		return EOPNOTSUPP;
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    !attr->recv_cq)
		return EINVAL;
	/* Another context's handle would name some other object in this one. */
	if (attr->pd->context != context || attr->send_cq->context != context ||
	    attr->recv_cq->context != context || (attr->srq && attr->srq->context != context))
		return EINVAL;
	return 0;
}

static struct mrcv_qp *alloc_qp(const struct ibv_qp_init_attr_ex *attr, const struct qp_kind *kind)
{
	struct mrcv_qp *qp = calloc(1, sizeof(*qp));

	if (!qp)
		return NULL;
	qp->ibv = (struct ibv_qp){
		.context = attr->pd->context,
		.qp_context = attr->qp_context,
		.pd = attr->pd,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.state = IBV_QPS_RESET,
		.qp_type = attr->qp_type,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.cond = PTHREAD_COND_INITIALIZER,
	};
	qp->operations = kind->operations;
	qp->data_offset = kind->data_offset;
	qp->cap = attr->cap;
	if (attr->srq) {
		qp->cap.max_recv_wr = 0;
		qp->cap.max_recv_sge = 0;
	}
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		mrcv_set_batch_ops(&qp->ex);
		mrcv_host_mark_extended(&mrcv_host, &qp->ibv);
	}
	return qp;
}

static int alloc_rings(struct mrcv_qp *qp)
{
	const struct ibv_qp_cap *cap = &qp->cap;
	size_t room = MAX(cap->max_send_sge * sizeof(struct mrc_sge), cap->max_inline_data);
	int err;

	if (cap->max_send_wr > MRC_MAX_WR || cap->max_recv_wr > MRC_MAX_WR ||
	    cap->max_send_sge > MRC_MAX_SGE || cap->max_recv_sge > MRC_MAX_SGE ||
	    cap->max_inline_data > MRC_MAX_INLINE)
		return EINVAL;
	err = mrcv_ring_alloc(&qp->sq, cap->max_send_wr,
			      roundup(qp->data_offset + room, MRC_SEND_SLOT_ALIGN));
	if (err || qp->ibv.srq)
		return err;
	return mrcv_ring_alloc_recv(&qp->rq, &qp->sq, cap->max_recv_wr, cap->max_recv_sge);
}

static void free_qp(struct mrcv_qp *qp)
{
	mrcv_ring_free(&qp->rq);
	mrcv_ring_free(&qp->sq);
	free(qp);
}

static int destroy_in_kernel(struct ibv_qp *qp)
{
	struct ib_uverbs_destroy_qp cmd = { .qp_handle = qp->handle };
	struct ib_uverbs_destroy_qp_resp resp = {};
	int err;

	err = mrcv_execute_destroy(qp->context,
				   MRCV_COMMAND(DESTROY_QP, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	mrcv_remove_completions(qp);
	mrcv_await_acks(&qp->events_completed, resp.events_reported, &qp->mutex, &qp->cond);
	return 0;
}

static int create_in_kernel(struct mrcv_qp *qp, const struct ibv_qp_init_attr_ex *attr,
			    const struct qp_kind *kind)
{
	struct ibv_context *context = qp->ibv.context;
	struct ib_uverbs_create_qp cmd = {
		.user_handle = (uintptr_t)qp,
		.pd_handle = attr->pd->handle,
		.send_cq_handle = attr->send_cq->handle,
		.recv_cq_handle = attr->recv_cq->handle,
		.max_send_wr = qp->cap.max_send_wr,
		.max_recv_wr = qp->cap.max_recv_wr,
		.max_send_sge = qp->cap.max_send_sge,
		.max_recv_sge = qp->cap.max_recv_sge,
		.max_inline_data = qp->cap.max_inline_data,
		.sq_sig_all = !!attr->sq_sig_all,
		.qp_type = kind->kernel_type,
		.is_srq = !!attr->srq,
		.srq_handle = attr->srq ? attr->srq->handle : 0,
	};
	struct ib_uverbs_create_qp_resp resp;
	struct mrc_create_qp_cmd rings = {
		.flags = kind->kernel_flags,
		.sq = qp->sq.info,
		.rq = qp->rq.info,
	};
	int err;

	err = mrcv_execute(context, MRCV_COMMAND(CREATE_QP, cmd, .out = MRCV_BUFFER(resp),
						 .driver_in = MRCV_BUFFER(rings)));
	if (err)
		return err;
	qp->ibv.handle = resp.qp_handle;
	qp->ibv.qp_num = resp.qpn;
	qp->cap = (struct ibv_qp_cap){
		.max_send_wr = resp.max_send_wr,
		.max_recv_wr = resp.max_recv_wr,
		.max_send_sge = resp.max_send_sge,
		.max_recv_sge = resp.max_recv_sge,
		.max_inline_data = resp.max_inline_data,
	};
	return 0;
}

struct ibv_qp *mrcv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	const struct qp_kind *kind = choose_kind(attr->qp_type);
	struct mrcv_qp *qp;
	int err;

	if (!kind)
		return NULL;
	err = check_init_attr(context, attr, kind);
	if (err)
		return mrcv_fail(err);
	qp = alloc_qp(attr, kind);
	if (!qp)
		return NULL;
	err = alloc_rings(qp);
	if (!err)
		err = create_in_kernel(qp, attr, kind);
	if (err) {
		free_qp(qp);
		return mrcv_fail(err);
	}
	attr->cap = qp->cap;
	return &qp->ibv;
}

struct ibv_qp *mrcv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex attr_ex = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = mrcv_create_qp_ex(pd->context, &attr_ex);

	attr->cap = attr_ex.cap;
	return qp;
}

int mrcv_destroy_qp(struct ibv_qp *ibqp)
{
	int err = destroy_in_kernel(ibqp);

	if (!err)
		free_qp(to_mrcv_qp(ibqp));
	return err;
}
