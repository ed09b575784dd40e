// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs, and the driver's own methods on them. */

#define UVERBS_MODULE_NAME mrc
#include <rdma/uverbs_named_ioctl.h>

#include "../steer/steer.h"
#include "verbs.h"

static void report_event(void *owner, enum ib_event_type type)
{
	struct ib_qp *ibqp = owner;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	ibqp->event_handler(&event, ibqp->qp_context);
}

static int check_create(struct ib_device *ibdev, const struct ib_qp_init_attr *init,
			const struct mrc_create_qp_cmd *cmd)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type != IB_QPT_DRIVER)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "QP type %d", init->qp_type);
	if (init->create_flags || init->srq || init->rwq_ind_tbl)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "QP creation flags or shared queues");
	if (cmd->comp_mask || (cmd->flags & ~MRC_CREATE_QP_ORDERED))
		return mrc_refuse(ibdev, -EOPNOTSUPP, "unknown MRC QP flags");
	if (!init->send_cq || !init->recv_cq)
		return mrc_refuse(ibdev, -EINVAL, "a QP needs both CQs");
	if (cap->max_send_wr > MRC_MAX_WR || cap->max_recv_wr > MRC_MAX_WR ||
	    cap->max_send_sge > MRC_MAX_SGE || cap->max_recv_sge > MRC_MAX_SGE ||
	    cap->max_inline_data > MRC_MAX_INLINE)
		return mrc_refuse(ibdev, -EINVAL, "QP capacities beyond the device's");
	return 0;
}

static int pin_rings(struct mrc_ib_qp *qp, const struct mrc_create_qp_cmd *cmd)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct ib_qp_cap *cap = &qp->cap;
	u32 room = max_t(u32, cap->max_send_sge * sizeof(struct mrc_sge), cap->max_inline_data);
	int err;

	err = mrc_ring_pin(&qp->sq, ibdev, &cmd->sq, cap->max_send_wr,
			   ALIGN(sizeof(struct mrc_send_wqe) + room, MRC_SEND_SLOT_ALIGN));
	if (err)
		return err;
	err = mrc_ring_pin(&qp->rq, ibdev, &cmd->rq, cap->max_recv_wr,
			   sizeof(struct mrc_recv_wqe) +
				   cap->max_recv_sge * sizeof(struct mrc_sge));
	if (err) {
		mrc_ring_unpin(&qp->sq);
		return err;
	}

	room = cmd->sq.slot_size - sizeof(struct mrc_send_wqe);
	cap->max_send_sge = min_t(u32, room / sizeof(struct mrc_sge), MRC_MAX_SGE);
	cap->max_inline_data = min_t(u32, room, MRC_MAX_INLINE);
	return 0;
}

static struct mrc_qp *create_nic_qp(struct mrc_ib_qp *qp, const struct ib_qp_init_attr *init,
				    bool ordered)
{
	struct mrc_qp_attr attr = {
		.sq.ring = qp->sq.view,
		.sq.cq = to_mcq(init->send_cq)->cq,
		.sq.pd = &to_mpd(qp->ibqp.pd)->pd,
		.sq.signal_all = qp->signal_all,
		.rq = qp->rq.view,
		.recv_cq = to_mcq(init->recv_cq)->cq,
		.event = report_event,
		.owner = &qp->ibqp,
		.user = current_uid(),
		.ordered = ordered,
	};

	return mrc_qp_create(to_mdev(qp->ibqp.device)->nic, &attr);
}

int mrc_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);
	struct mrc_create_qp_cmd cmd;
	int err;

	if (!udata)
		return mrc_refuse(ibqp->device, -EOPNOTSUPP, "only user QPs exist");
	err = mrc_udata_read(udata, &cmd, sizeof(cmd)) ?: check_create(ibqp->device, init, &cmd);
	if (err)
		return err;

	qp->cap = init->cap;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;

	err = pin_rings(qp, &cmd);
	if (err)
		return err;

	qp->qp = create_nic_qp(qp, init, cmd.flags & MRC_CREATE_QP_ORDERED);
	if (IS_ERR(qp->qp)) {
		mrc_ring_unpin(&qp->rq);
		mrc_ring_unpin(&qp->sq);
		return PTR_ERR(qp->qp);
	}

	mutex_init(&qp->lock);
	mrc_qp_set_defaults(qp);
	ibqp->qp_num = mrc_qp_number(qp->qp);
	init->cap = qp->cap;
	mrc_qp_show_to_restrack(ibqp);
	return 0;
}

int mrc_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);

	/* A process that loses its device may be doing nothing but poll, so tell it that way. */
	if (READ_ONCE(to_mdev(ibqp->device)->leaving))
		mrc_qp_flush(qp->qp);

	mrc_qp_destroy(qp->qp);
	mrc_choice_put(to_mdev(ibqp->device)->nic, qp->choice);
	mrc_ring_unpin(&qp->rq);
	mrc_ring_unpin(&qp->sq);
	mutex_destroy(&qp->lock);
	return 0;
}

static int UVERBS_HANDLER(MRC_METHOD_QP_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, MRC_ATTR_QP_DOORBELL_HANDLE);

	mrc_qp_doorbell(to_mqp(ibqp)->qp);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(MRC_METHOD_QP_DOORBELL,
			    UVERBS_ATTR_IDR(MRC_ATTR_QP_DOORBELL_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY));

/* The core's QUERY_QP carries no driver payload. */
static int UVERBS_HANDLER(MRC_METHOD_QP_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, MRC_ATTR_QP_QUERY_HANDLE);
	struct mrc_modify_qp_cmd resp;

	mrc_query_mrc_attr(to_mqp(ibqp), &resp);
	return uverbs_copy_to_struct_or_zero(attrs, MRC_ATTR_QP_QUERY_RESP, &resp, sizeof(resp));
}

DECLARE_UVERBS_NAMED_METHOD(MRC_METHOD_QP_QUERY,
			    UVERBS_ATTR_IDR(MRC_ATTR_QP_QUERY_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MRC_ATTR_QP_QUERY_RESP, UVERBS_ATTR_MIN_SIZE(0),
						UA_MANDATORY));

ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(MRC_METHOD_QP_DOORBELL),
		   &UVERBS_METHOD(MRC_METHOD_QP_QUERY));

const struct uapi_definition mrc_uapi_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	{},
};
