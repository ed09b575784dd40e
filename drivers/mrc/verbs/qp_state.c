// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QP state machine, and the translation of its attributes for the NIC. */

#include <rdma/ib_cache.h>

#include "../steer/steer.h"
#include "verbs.h"

/* RC requires these; MRC calls them unsupported; programs both pass and omit them. */
#define OPTIONAL_ATTRS                                                             \
	(IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MIN_RNR_TIMER | \
	 IB_QP_MAX_QP_RD_ATOMIC | IB_QP_MAX_DEST_RD_ATOMIC)

#define PROFILE_ATTRS (MRC_MODIFY_QP_EV_PROFILE | MRC_MODIFY_QP_CC_PROFILE)
#define RESPONDER_ATTRS \
	(MRC_MODIFY_QP_MPR_DEST | MRC_MODIFY_QP_MAX_WIMM_DEST | MRC_MODIFY_QP_CAPS | PROFILE_ATTRS)
#define REQUESTER_ATTRS \
	(MRC_MODIFY_QP_MPR | MRC_MODIFY_QP_MAX_WIMM | MRC_MODIFY_QP_TIMEOUT | MRC_MODIFY_QP_RETRY)

#define MAX_VERBS_TIMER 31
/* Verbs counts time in units of 4.096 us, and MRC in units of 1.024 us. */
#define TIMEOUT_SHIFT 2

static const struct ib_qp_attr default_attr = {
	.timeout = 14,
	.retry_cnt = MRC_MAX_RETRY_LINEAR,
	.rnr_retry = MRC_RNR_FOREVER,
	.min_rnr_timer = MRC_DEFAULT_RNR_TIMER,
};

void mrc_qp_set_defaults(struct mrc_ib_qp *qp)
{
	u16 max_wimm = READ_ONCE(to_mdev(qp->ibqp.device)->nic->max_wimm);

	qp->attr = default_attr;
	qp->mrc_attr = (struct mrc_modify_qp_cmd){
		.max_wimm = max_wimm,
		.max_wimm_dest = max_t(u16, max_wimm, MRC_DEFAULT_WIMM_DEST),
		.mpr = MRC_DEFAULT_MPR,
		.mpr_dest = MRC_DEFAULT_MPR,
	};
}

static enum ib_qp_state current_state(const struct mrc_ib_qp *qp)
{
	return mrc_qp_failed(qp->qp) ? IB_QPS_ERR : qp->attr.qp_state;
}

static bool transition_ok(const struct mrc_ib_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
			  int mask)
{
	if (qp->type != MRC_QPT_UD && from == IB_QPS_INIT && to == IB_QPS_RTR)
		mask |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
	if (qp->type != MRC_QPT_UD && from == IB_QPS_RTR && to == IB_QPS_RTS)
		mask |= OPTIONAL_ATTRS & ~IB_QP_MAX_DEST_RD_ATOMIC;
	return ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask);
}

static int gid_ifindex(const struct ib_gid_attr *gid)
{
	const struct net_device *netdev;

	guard(rcu)();
	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	return IS_ERR(netdev) ? 0 : netdev->ifindex;
}

static int check_verbs_attr(struct mrc_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
			    enum ib_qp_state from, enum ib_qp_state to)
{
	struct ib_device *ibdev = qp->ibqp.device;

	if ((mask & ~IB_QP_ATTR_STANDARD_BITS) || (mask & IB_QP_ALT_PATH) || to == IB_QPS_SQD)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "QP attributes %#x or state %d", mask, to);
	if ((mask & IB_QP_CUR_STATE) && attr->cur_qp_state != from)
		return mrc_refuse(ibdev, -EINVAL, "the QP is in state %d", from);
	if (!transition_ok(qp, from, to, mask))
		return mrc_refuse(ibdev, -EINVAL, "QP state %d to %d with attributes %#x", from, to,
				  mask);
	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index)
		return mrc_refuse(ibdev, -EINVAL, "P_Key index %u", attr->pkey_index);
	if ((mask & IB_QP_PATH_MTU) && ib_mtu_enum_to_int(attr->path_mtu) < 0)
		return mrc_refuse(ibdev, -EINVAL, "path MTU code %d", attr->path_mtu);
	if ((mask & IB_QP_DEST_QPN) && attr->dest_qp_num > MRC_QPN_MASK)
		return mrc_refuse(ibdev, -EINVAL, "QPN %#x", attr->dest_qp_num);
	return mask & IB_QP_AV ? mrc_check_address(ibdev, &attr->ah_attr) : 0;
}

static void merge_verbs_attr(struct ib_qp_attr *into, const struct ib_qp_attr *attr, int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		into->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		into->qkey = attr->qkey;
	if (mask & IB_QP_PORT)
		into->port_num = attr->port_num;
	if (mask & IB_QP_AV)
		into->ah_attr = attr->ah_attr;
	if (mask & IB_QP_PATH_MTU)
		into->path_mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		into->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		into->rq_psn = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		into->sq_psn = attr->sq_psn;
	if (mask & IB_QP_TIMEOUT)
		into->timeout = min_t(u8, attr->timeout, MAX_VERBS_TIMER);
	if (mask & IB_QP_RETRY_CNT)
		into->retry_cnt = min_t(u8, attr->retry_cnt, MRC_MAX_RETRY_LINEAR);
	if (mask & IB_QP_RNR_RETRY)
		into->rnr_retry = min_t(u8, attr->rnr_retry, MRC_RNR_FOREVER);
	if (mask & IB_QP_MIN_RNR_TIMER)
		into->min_rnr_timer = min_t(u8, attr->min_rnr_timer, MAX_VERBS_TIMER);
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		into->max_rd_atomic = min_t(u8, attr->max_rd_atomic, MRC_MAX_RD_ATOMIC);
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		into->max_dest_rd_atomic = min_t(u8, attr->max_dest_rd_atomic, MRC_MAX_RD_ATOMIC);
}

/* Programs pass on the peer's MPR, which may be up to 255. A smaller window always works. */
static void merge_mrc_attr(struct mrc_modify_qp_cmd *into, const struct mrc_modify_qp_cmd *cmd)
{
	into->comp_mask |= cmd->comp_mask;
	if (cmd->comp_mask & MRC_MODIFY_QP_MPR_DEST)
		into->mpr_dest = min_t(u8, cmd->mpr_dest, MRC_MAX_MPR);
	if (cmd->comp_mask & MRC_MODIFY_QP_MAX_WIMM_DEST)
		into->max_wimm_dest = cmd->max_wimm_dest;
	if (cmd->comp_mask & MRC_MODIFY_QP_CAPS)
		into->caps = cmd->caps;
	if (cmd->comp_mask & MRC_MODIFY_QP_MPR)
		into->mpr = min_t(u8, cmd->mpr, MRC_MAX_MPR);
	if (cmd->comp_mask & MRC_MODIFY_QP_MAX_WIMM)
		into->max_wimm = cmd->max_wimm;
	if (cmd->comp_mask & MRC_MODIFY_QP_TIMEOUT)
		into->timeout = cmd->timeout;
	if (cmd->comp_mask & MRC_MODIFY_QP_RETRY) {
		into->retry_linear = cmd->retry_linear;
		into->retry_exp = cmd->retry_exp;
	}
	if (cmd->comp_mask & MRC_MODIFY_QP_EV_PROFILE)
		into->ev_profile = cmd->ev_profile;
	if (cmd->comp_mask & MRC_MODIFY_QP_CC_PROFILE)
		into->cc_profile = cmd->cc_profile;
}

static int check_mrc_attr(struct ib_device *ibdev, const struct mrc_modify_qp_cmd *cmd,
			  const struct mrc_modify_qp_cmd *merged, enum ib_qp_state from)
{
	if ((cmd->comp_mask & ~(RESPONDER_ATTRS | REQUESTER_ATTRS)) ||
	    (merged->caps & ~MRC_QP_CAPS) || memchr_inv(cmd->reserved, 0, sizeof(cmd->reserved)))
		return mrc_refuse(ibdev, -EOPNOTSUPP, "unknown MRC QP attributes");
	if (((cmd->comp_mask & RESPONDER_ATTRS) && from >= IB_QPS_RTR) ||
	    ((cmd->comp_mask & REQUESTER_ATTRS) && from >= IB_QPS_RTS))
		return mrc_refuse(ibdev, -EINVAL, "too late for MRC attributes %#x",
				  cmd->comp_mask);
	if (!merged->mpr || !merged->mpr_dest)
		return mrc_refuse(ibdev, -EINVAL, "an MPR is at least 1");
	if (!merged->max_wimm || merged->max_wimm > MRC_MAX_WIMM ||
	    merged->max_wimm_dest > MRC_MAX_WIMM)
		return mrc_refuse(ibdev, -EINVAL, "WriteIMM limits out of range");
	if (merged->timeout > MRC_MAX_TIMEOUT || merged->retry_linear > MRC_MAX_RETRY_LINEAR ||
	    merged->retry_exp > MRC_RETRY_FOREVER)
		return mrc_refuse(ibdev, -EINVAL, "timeout or retry counts out of range");
	return 0;
}

/* A window that the program has set by @attribute, or has left to dynamic MPR, stays as it is. */
static bool window_grows(const struct mrc_modify_qp_cmd *mrc, u32 attribute)
{
	return !(mrc->comp_mask & attribute) && !(mrc->caps & MRC_UAPI_QP_DYNAMIC_MPR);
}

/* MRC's own attributes override those of verbs, where a program has set both. */
static struct mrc_tx_config tx_config(const struct ib_qp_attr *attr,
				      const struct mrc_modify_qp_cmd *mrc)
{
	struct mrc_tx_config config = {
		.first_psn = attr->sq_psn,
		.mpr = mrc->mpr,
		.grows = window_grows(mrc, MRC_MODIFY_QP_MPR),
		.timeout = min((attr->timeout ?: default_attr.timeout) + TIMEOUT_SHIFT,
			       MRC_MAX_TIMEOUT),
		.retry_linear = attr->retry_cnt,
		.peer_trim_nack = !(mrc->caps & MRC_UAPI_QP_PEER_NO_TRIM_NACK),
		.peer_service_time = !(mrc->caps & MRC_UAPI_QP_PEER_NO_SERVICE_TIME),
	};

	/* To verbs, a timeout of 0 means waiting for ever. */
	if (mrc->comp_mask & MRC_MODIFY_QP_TIMEOUT)
		config.timeout = mrc->timeout;
	else if (!attr->timeout)
		config.retry_exp = MRC_RETRY_FOREVER;

	if (mrc->comp_mask & MRC_MODIFY_QP_RETRY) {
		config.retry_linear = mrc->retry_linear;
		config.retry_exp = mrc->retry_exp;
	}
	return config;
}

static int start_half(struct mrc_ib_qp *qp, const struct ib_qp_attr *attr,
		      const struct mrc_modify_qp_cmd *mrc, const struct mrc_route *choice)
{
	struct mrc_qp_settings settings = {
		.ends = { qp->local, *mrc_gid_addr(&attr->ah_attr.grh.dgid), qp->local_ifindex },
		.choice = choice,
		.dscp = attr->ah_attr.grh.traffic_class >> 2,
		.max_dest_rd_atomic = attr->max_dest_rd_atomic,
		.conn.remote_qpn = attr->dest_qp_num,
		.conn.pmtu = ib_mtu_enum_to_int(attr->path_mtu),
		.conn.dynamic_mpr = mrc->caps & MRC_UAPI_QP_DYNAMIC_MPR,
		.req.channel = tx_config(attr, mrc),
		.req.max_wimm = mrc->max_wimm,
		.req.max_rd_atomic = attr->max_rd_atomic,
		.req.rnr_retry = attr->rnr_retry,
		.req.rnr_timer = attr->min_rnr_timer,
		.rsp.channel.first_psn = attr->rq_psn,
		.rsp.channel.mpr = mrc->mpr_dest,
		.rsp.channel.grows = window_grows(mrc, MRC_MODIFY_QP_MPR_DEST),
		.rsp.channel.service_time = !(mrc->caps & MRC_UAPI_QP_PEER_NO_SERVICE_TIME),
		.rsp.max_wimm = mrc->max_wimm_dest,
	};
	int err;

	if (attr->qp_state == IB_QPS_RTS)
		return mrc_qp_start_requester(qp->qp, &settings);

	err = mrc_qp_start_responder(qp->qp, &settings);
	if (err)
		ibdev_dbg(qp->ibqp.device, "cannot connect %pI6c to %pI6c with MTU %u: %pe\n",
			  &settings.ends.saddr, &settings.ends.daddr, settings.conn.pmtu,
			  ERR_PTR(err));
	return err;
}

static void set_access(struct mrc_ib_qp *qp, const struct ib_qp_attr *attr)
{
	mrc_qp_set_access(qp->qp, mrc_access_rights(attr->qp_access_flags), attr->qkey);
}

static int change_qp(struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask,
		     const struct mrc_modify_qp_cmd *cmd)
{
	struct mrc_nic *nic = to_mdev(ibqp->device)->nic;
	struct mrc_modify_qp_cmd next_mrc;
	struct mrc_ib_qp *qp = to_mqp(ibqp);
	struct mrc_route *choice;
	enum ib_qp_state from, to;
	struct ib_qp_attr next;
	int err;

	guard(mutex)(&qp->lock);
	from = current_state(qp);
	to = mask & IB_QP_STATE ? attr->qp_state : from;

	next_mrc = qp->mrc_attr;
	merge_mrc_attr(&next_mrc, cmd);
	err = check_verbs_attr(qp, attr, mask, from, to) ?:
		      check_mrc_attr(ibqp->device, cmd, &next_mrc, from);
	if (err)
		return err;

	if (to == IB_QPS_RESET) {
		mrc_qp_reset(qp->qp);
		mrc_qp_set_defaults(qp);
		mrc_choice_put(nic, qp->choice);
		qp->choice = NULL;
		return 0;
	}

	choice = mrc_choice_get(nic, next_mrc.ev_profile, next_mrc.cc_profile);
	if (IS_ERR(choice))
		return mrc_refuse(ibqp->device, PTR_ERR(choice), "a profile is not online");

	next = qp->attr;
	merge_verbs_attr(&next, attr, mask);
	next.qp_state = to;
	if (mask & IB_QP_AV) {
		qp->local = *mrc_gid_addr(&attr->ah_attr.grh.sgid_attr->gid);
		qp->local_ifindex = gid_ifindex(attr->ah_attr.grh.sgid_attr);
		next.ah_attr.grh.sgid_attr = NULL;
	}

	/* A packet may arrive the moment that the responder starts. */
	set_access(qp, &next);
	if (to == IB_QPS_ERR)
		mrc_qp_flush(qp->qp);
	else if (to != from && to != IB_QPS_INIT)
		err = start_half(qp, &next, &next_mrc, choice);
	mrc_choice_put(nic, err ? choice : qp->choice);
	if (err) {
		set_access(qp, &qp->attr);
		return err;
	}

	if (mask & IB_QP_MIN_RNR_TIMER)
		mrc_qp_set_rnr_timer(qp->qp, next.min_rnr_timer);
	qp->attr = next;
	qp->mrc_attr = next_mrc;
	qp->choice = choice;
	return 0;
}

/* Does for a process's address what ib_core would have, but for finding a next hop. */
static int unpack_av(struct ib_device *ibdev, const struct mrc_qp_av *av, struct rdma_ah_attr *ah)
{
	const struct ib_gid_attr *gid;

	if (memchr_inv(av->reserved, 0, sizeof(av->reserved)))
		return mrc_refuse(ibdev, -EOPNOTSUPP, "unknown address attributes");
	if (av->port_num != MRC_PORT || !av->is_global)
		return mrc_refuse(ibdev, -EINVAL, "an address needs port 1 and a GRH");
	gid = rdma_get_gid_attr(ibdev, MRC_PORT, av->sgid_index);
	if (IS_ERR(gid))
		return mrc_refuse(ibdev, PTR_ERR(gid), "no GID at index %u", av->sgid_index);

	*ah = (struct rdma_ah_attr){
		.type = RDMA_AH_ATTR_TYPE_ROCE,
		.sl = av->sl,
		.static_rate = av->static_rate,
		.port_num = MRC_PORT,
	};
	rdma_ah_set_grh(ah, NULL, av->flow_label, av->sgid_index, av->hop_limit, av->traffic_class);
	memcpy(&ah->grh.dgid, av->dgid, sizeof(av->dgid));
	ah->grh.sgid_attr = gid;
	return 0;
}

int mrc_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct mrc_modify_qp_cmd cmd;
	int err = mrc_udata_read(udata, &cmd, sizeof(cmd));

	if (err)
		return err;
	if (cmd.comp_mask && to_mqp(ibqp)->type == MRC_QPT_UD)
		return mrc_refuse(ibqp->device, -EINVAL, "a UD QP has no connection");
	if (!(cmd.comp_mask & MRC_MODIFY_QP_AV))
		return change_qp(ibqp, attr, mask, &cmd);
	if (mask & IB_QP_AV)
		return mrc_refuse(ibqp->device, -EINVAL, "two addresses");

	err = unpack_av(ibqp->device, &cmd.av, &attr->ah_attr);
	if (err)
		return err;
	cmd.comp_mask &= ~MRC_MODIFY_QP_AV;
	err = change_qp(ibqp, attr, mask | IB_QP_AV, &cmd);
	rdma_destroy_ah_attr(&attr->ah_attr);
	return err;
}

int mrc_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct mrc_ib_qp *qp = to_mqp(ibqp);

	guard(mutex)(&qp->lock);
	*attr = qp->attr;
	attr->qp_state = current_state(qp);
	attr->cur_qp_state = attr->qp_state;
	attr->cap = qp->cap;
	mrc_qp_query_psns(qp->qp, &attr->sq_psn, &attr->rq_psn);
	/* "rdma resource" asks with no mask, for anyone; PSNs would help to forge packets. */
	if (!mask && !ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN)) {
		attr->sq_psn = 0;
		attr->rq_psn = 0;
	}

	*init = (struct ib_qp_init_attr){
		.qp_type = ibqp->qp_type,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
	};
	return 0;
}

void mrc_query_mrc_attr(struct mrc_ib_qp *qp, struct mrc_modify_qp_cmd *attr)
{
	struct mrc_tx_config config;

	guard(mutex)(&qp->lock);
	config = tx_config(&qp->attr, &qp->mrc_attr);
	*attr = qp->mrc_attr;
	attr->timeout = config.timeout;
	attr->retry_linear = config.retry_linear;
	attr->retry_exp = config.retry_exp;
}
