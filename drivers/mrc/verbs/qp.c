// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs, and the driver's own methods on them. */

#define UVERBS_MODULE_NAME mrc
#include <linux/inet.h>
#include <net/netlink.h>
#include <rdma/uverbs_named_ioctl.h>

#include "../steer/steer.h"
#include "verbs.h"

static void report_event(void *owner, enum ib_event_type type)
{
	struct ib_qp *ibqp = owner;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };
	struct ib_srq *ibsrq = ibqp->srq;

	if (type != IB_EVENT_SRQ_LIMIT_REACHED) {
		if (ibqp->event_handler)
			ibqp->event_handler(&event, ibqp->qp_context);
	} else if (ibsrq->event_handler) {
		event.element.srq = ibsrq;
		ibsrq->event_handler(&event, ibsrq->srq_context);
	}
}

/* Returns an enum mrc_qp_type or an error. @cmd is NULL for the kernel, which has no MRC QPs. */
static int choose_type(struct ib_device *ibdev, const struct ib_qp_init_attr *init,
		       const struct mrc_create_qp_cmd *cmd)
{
	if (cmd && (cmd->comp_mask || (cmd->flags & ~MRC_CREATE_QP_ORDERED)))
		return mrc_refuse(ibdev, -EOPNOTSUPP, "unknown MRC QP flags");
	if (init->qp_type == IB_QPT_UD || (init->qp_type == IB_QPT_GSI && !cmd))
		return MRC_QPT_UD;
	if (init->qp_type != IB_QPT_RC)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "QP type %d", init->qp_type);
	if (!cmd || (cmd->flags & MRC_CREATE_QP_ORDERED))
		return MRC_QPT_RC;
	return init->srq ? mrc_refuse(ibdev, -EOPNOTSUPP, "an MRC QP has no SRQ") : MRC_QPT_MRC;
}

static int check_create(struct ib_device *ibdev, const struct ib_qp_init_attr *init,
			const struct ib_qp_cap *cap)
{
	if (init->create_flags || init->rwq_ind_tbl)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "QP creation flags or receive work queues");
	if (!init->send_cq || !init->recv_cq)
		return mrc_refuse(ibdev, -EINVAL, "a QP needs both CQs");
	if (cap->max_send_wr > MRC_MAX_WR || cap->max_recv_wr > MRC_MAX_WR ||
	    cap->max_send_sge > MRC_MAX_SGE || cap->max_recv_sge > MRC_MAX_SGE ||
	    cap->max_inline_data > MRC_MAX_INLINE)
		return mrc_refuse(ibdev, -EINVAL, "QP capacities beyond the device's");
	return 0;
}

static int get_rings(struct mrc_ib_qp *qp, const struct mrc_create_qp_cmd *cmd)
{
	struct ib_device *ibdev = qp->ibqp.device;
	struct ib_qp_cap *cap = &qp->cap;
	u32 room = max_t(u32, cap->max_send_sge * sizeof(struct mrc_sge), cap->max_inline_data);
	u32 header = sizeof(struct mrc_send_wqe) +
		     (qp->type == MRC_QPT_UD ? sizeof(struct mrc_wqe_address) : 0);
	int err;

	err = mrc_ring_get(&qp->sq, ibdev, cmd ? &cmd->sq : NULL, cap->max_send_wr,
			   ALIGN(header + room, MRC_SEND_SLOT_ALIGN));
	if (err)
		return err;
	if (!qp->ibqp.srq)
		err = mrc_ring_get_second(&qp->rq, &qp->sq, ibdev, cmd ? &cmd->rq : NULL,
					  cap->max_recv_wr, mrc_recv_slot_size(cap->max_recv_sge));
	if (err) {
		mrc_ring_put(&qp->sq);
		return err;
	}

	room = qp->sq.view.slot_size - header;
	cap->max_send_sge = min_t(u32, room / sizeof(struct mrc_sge), MRC_MAX_SGE);
	cap->max_inline_data = min_t(u32, room, MRC_MAX_INLINE);
	return 0;
}

static struct mrc_qp *create_nic_qp(struct mrc_ib_qp *qp, const struct ib_qp_init_attr *init,
				    bool kernel)
{
	struct mrc_qp_attr attr = {
		.sq.ring = qp->sq.view,
		.sq.cq = to_mcq(init->send_cq)->cq,
		.sq.pd = &to_mpd(qp->ibqp.pd)->pd,
		.sq.type = qp->type,
		.sq.signal_all = qp->signal_all,
		.rq = qp->rq.view,
		.srq = init->srq ? &to_msrq(init->srq)->rq : NULL,
		.recv_pd = &to_mpd(init->srq ? init->srq->pd : qp->ibqp.pd)->pd,
		.recv_cq = to_mcq(init->recv_cq)->cq,
		.event = report_event,
		.owner = &qp->ibqp,
		/* The kernel's QPs share a budget that is no user's. */
		.user = kernel ? INVALID_UID : current_uid(),
		.kernel = kernel,
		.gsi = init->qp_type == IB_QPT_GSI,
	};

	return mrc_qp_create(to_mdev(qp->ibqp.device)->nic, &attr);
}

int mrc_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mrc_create_qp_cmd buffer, *cmd = udata ? &buffer : NULL;
	struct mrc_ib_qp *qp = to_mqp(ibqp);
	int type, err;

	err = mrc_udata_read(udata, &buffer, sizeof(buffer));
	if (err)
		return err;
	type = choose_type(ibqp->device, init, cmd);
	if (type < 0)
		return type;

	qp->type = type;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->cap = init->cap;
	if (init->srq) {
		qp->cap.max_recv_wr = 0;
		qp->cap.max_recv_sge = 0;
	}
	err = check_create(ibqp->device, init, &qp->cap) ?: get_rings(qp, cmd);
	if (err)
		return err;

	qp->qp = create_nic_qp(qp, init, !udata);
	if (IS_ERR(qp->qp)) {
		mrc_ring_put(&qp->rq);
		mrc_ring_put(&qp->sq);
		return PTR_ERR(qp->qp);
	}

	mutex_init(&qp->lock);
	mrc_qp_set_defaults(qp);
	ibqp->qp_num = mrc_qp_number(qp->qp);
	init->cap = qp->cap;
	return 0;
}

int mrc_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);

	/* A process that loses its device may be doing nothing but poll, so tell it that way. */
	if (qp->sq.umem && READ_ONCE(to_mdev(ibqp->device)->leaving))
		mrc_qp_flush(qp->qp);
	/*
	 * ib_core has told its handler of MADs to do no more, but does not wait for one that is
	 * under way and about to post. A card's slow commands hide that.
	 */
	if (ibqp->qp_type == IB_QPT_GSI && ibqp->recv_cq->poll_ctx == IB_POLL_UNBOUND_WORKQUEUE)
		flush_work(&ibqp->recv_cq->work);

	mrc_qp_destroy(qp->qp);
	mrc_choice_put(to_mdev(ibqp->device)->nic, qp->choice);
	mrc_ring_put(&qp->rq);
	mrc_ring_put(&qp->sq);
	mutex_destroy(&qp->lock);
	return 0;
}

/* What "rdma -dd resource show qp" adds. To ib_core an MRC QP is an RC one. */
int mrc_fill_res_qp(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);
	char peer[INET6_ADDRSTRLEN] = "";
	struct nlattr *table;

	if (qp->type == MRC_QPT_UD)
		return 0;
	mutex_lock(&qp->lock);
	if (rdma_ah_get_ah_flags(&qp->attr.ah_attr) & IB_AH_GRH)
		snprintf(peer, sizeof(peer), "%pI6c", &qp->attr.ah_attr.grh.dgid);
	mutex_unlock(&qp->lock);

	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!table ||
	    rdma_nl_put_driver_string(msg, "transport", qp->type == MRC_QPT_RC ? "rc" : "mrc") ||
	    (*peer && rdma_nl_put_driver_string(msg, "peer", peer)))
		return -EMSGSIZE;
	nla_nest_end(msg, table);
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
