// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Modifies and queries QPs. */
#include <string.h>

#include "provider.h"

#define KNOWN_MRC_ATTRS                                                              \
	(MRCDV_QP_MPR_DEST | MRCDV_QP_MAX_WIMM_DEST | MRCDV_QP_CAPS | MRCDV_QP_MPR | \
	 MRCDV_QP_MAX_WIMM | MRCDV_QP_TIMEOUT | MRCDV_QP_RETRY)

/* Programs leave uninitialized what their mask does not name. */
#define NAMED(bit, value) (mask & (bit) ? (value) : 0)

static struct mrc_qp_av encode_address(const struct ibv_ah_attr *ah)
{
	struct mrc_qp_av dest = {
		.flow_label = ah->grh.flow_label,
		.sgid_index = ah->grh.sgid_index,
		.hop_limit = ah->grh.hop_limit,
		.traffic_class = ah->grh.traffic_class,
		.sl = ah->sl,
		.static_rate = ah->static_rate,
		.is_global = ah->is_global,
		.port_num = ah->port_num,
	};

	memcpy(dest.dgid, ah->grh.dgid.raw, sizeof(dest.dgid));
	return dest;
}

static struct ibv_ah_attr decode_address(const struct ib_uverbs_qp_dest *dest)
{
	struct ibv_ah_attr ah = {
		.grh.flow_label = dest->flow_label,
		.grh.sgid_index = dest->sgid_index,
		.grh.hop_limit = dest->hop_limit,
		.grh.traffic_class = dest->traffic_class,
		.sl = dest->sl,
		.static_rate = dest->static_rate,
		.is_global = dest->is_global,
		.port_num = dest->port_num,
	};

	memcpy(ah.grh.dgid.raw, dest->dgid, sizeof(dest->dgid));
	return ah;
}

static struct ib_uverbs_modify_qp encode_attr(const struct ibv_qp_attr *attr, int mask)
{
	return (struct ib_uverbs_modify_qp){
		.attr_mask = mask & ~IBV_QP_AV,
		.qkey = NAMED(IBV_QP_QKEY, attr->qkey),
		.rq_psn = NAMED(IBV_QP_RQ_PSN, attr->rq_psn),
		.sq_psn = NAMED(IBV_QP_SQ_PSN, attr->sq_psn),
		.dest_qp_num = NAMED(IBV_QP_DEST_QPN, attr->dest_qp_num),
		.qp_access_flags = NAMED(IBV_QP_ACCESS_FLAGS, attr->qp_access_flags),
		.pkey_index = NAMED(IBV_QP_PKEY_INDEX, attr->pkey_index),
		.qp_state = NAMED(IBV_QP_STATE, attr->qp_state),
		.cur_qp_state = NAMED(IBV_QP_CUR_STATE, attr->cur_qp_state),
		.path_mtu = NAMED(IBV_QP_PATH_MTU, attr->path_mtu),
		.max_rd_atomic = NAMED(IBV_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic),
		.max_dest_rd_atomic = NAMED(IBV_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic),
		.min_rnr_timer = NAMED(IBV_QP_MIN_RNR_TIMER, attr->min_rnr_timer),
		.port_num = NAMED(IBV_QP_PORT, attr->port_num),
		.timeout = NAMED(IBV_QP_TIMEOUT, attr->timeout),
		.retry_cnt = NAMED(IBV_QP_RETRY_CNT, attr->retry_cnt),
		.rnr_retry = NAMED(IBV_QP_RNR_RETRY, attr->rnr_retry),
	};
}

/* The public mask and capability bits have the values of the kernel's. */
static struct mrc_modify_qp_cmd encode_mrc_attr(const struct mrcdv_qp_attr *attr, uint32_t mask)
{
	return (struct mrc_modify_qp_cmd){
		.comp_mask = mask,
		.caps = NAMED(MRCDV_QP_CAPS, attr->caps),
		.max_wimm = NAMED(MRCDV_QP_MAX_WIMM, attr->max_wimm),
		.max_wimm_dest = NAMED(MRCDV_QP_MAX_WIMM_DEST, attr->max_wimm_dest),
		.mpr = NAMED(MRCDV_QP_MPR, attr->mpr),
		.mpr_dest = NAMED(MRCDV_QP_MPR_DEST, attr->mpr_dest),
		.timeout = NAMED(MRCDV_QP_TIMEOUT, attr->timeout),
		.retry_linear = NAMED(MRCDV_QP_RETRY, attr->retry_linear),
		.retry_exp = NAMED(MRCDV_QP_RETRY, attr->retry_exp),
	};
}

int mrcv_modify_qp_with(struct ibv_qp *ibqp, const struct ibv_qp_attr *attr, int mask,
			struct mrc_modify_qp_cmd mrc_cmd)
{
	struct ib_uverbs_modify_qp cmd = encode_attr(attr, mask);
	struct mrcv_qp *qp = to_mrcv_qp(ibqp);
	int err;

	/* MRC moves between paths by itself. */
	if (mask & (IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE))
		return EOPNOTSUPP;
	if (mask & IBV_QP_AV) {
		mrc_cmd.comp_mask |= MRC_MODIFY_QP_AV;
		mrc_cmd.av = encode_address(&attr->ah_attr);
	}
	cmd.qp_handle = qp->ibv.handle;
	err = mrcv_execute(qp->ibv.context,
			   MRCV_COMMAND(MODIFY_QP, cmd, .driver_in = MRCV_BUFFER(mrc_cmd)));
	if (err == ENODATA && (mask & IBV_QP_AV))
		mrcv_explain_missing_gid(ibqp->context, attr->ah_attr.grh.sgid_index);
	if (err == ENETUNREACH && (mask & IBV_QP_AV))
		mrcv_explain_no_route(ibqp->context, &attr->ah_attr.grh);
	if (err || !(mask & IBV_QP_STATE))
		return err;
	qp->ibv.state = attr->qp_state;
	if (attr->qp_state == IBV_QPS_RESET) {
		mrcv_ring_reset(&qp->sq);
		mrcv_ring_reset(&qp->rq);
		mrcv_remove_completions(ibqp);
	}
	return 0;
}

int mrcv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	return mrcv_modify_qp_with(qp, attr, attr_mask, (struct mrc_modify_qp_cmd){});
}

int mrcdv_modify_qp(struct ibv_qp *qp, const struct ibv_qp_attr *attr, int attr_mask,
		    const struct mrcdv_qp_attr *mrc_attr)
{
	uint64_t mrc_mask = mrc_attr ? mrc_attr->comp_mask : 0;

	if (!mrcv_owns(qp->context->device) || (mrc_mask & ~(uint64_t)KNOWN_MRC_ATTRS))
		return EOPNOTSUPP;
	if (attr_mask && !attr)
		return EINVAL;
	return mrcv_modify_qp_with(qp, attr, attr_mask, encode_mrc_attr(mrc_attr, mrc_mask));
}

int mrcv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		  struct ibv_qp_init_attr *init_attr)
{
	struct ib_uverbs_query_qp cmd = { .qp_handle = qp->handle, .attr_mask = attr_mask };
	struct ib_uverbs_query_qp_resp resp;
	int err;

	err = mrcv_execute(qp->context, MRCV_COMMAND(QUERY_QP, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	*attr = (struct ibv_qp_attr){
		.qp_state = resp.qp_state,
		.cur_qp_state = resp.cur_qp_state,
		.path_mtu = resp.path_mtu,
		.qkey = resp.qkey,
		.rq_psn = resp.rq_psn,
		.sq_psn = resp.sq_psn,
		.dest_qp_num = resp.dest_qp_num,
		.qp_access_flags = resp.qp_access_flags,
		.cap = to_mrcv_qp(qp)->cap,
		.ah_attr = decode_address(&resp.dest),
		.pkey_index = resp.pkey_index,
		.max_rd_atomic = resp.max_rd_atomic,
		.max_dest_rd_atomic = resp.max_dest_rd_atomic,
		.min_rnr_timer = resp.min_rnr_timer,
		.port_num = resp.port_num,
		.timeout = resp.timeout,
		.retry_cnt = resp.retry_cnt,
		.rnr_retry = resp.rnr_retry,
	};
	*init_attr = (struct ibv_qp_init_attr){
		.qp_context = qp->qp_context,
		.send_cq = qp->send_cq,
		.recv_cq = qp->recv_cq,
		.srq = qp->srq,
		.cap = attr->cap,
		.qp_type = qp->qp_type,
		.sq_sig_all = resp.sq_sig_all,
	};
	return 0;
}
