// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QPs, and the state of their EVs. */

#include "family.h"

MRC_NL_SAME(MRC_PATH_STATE_GOOD, MRC_EV_GOOD);
MRC_NL_SAME(MRC_PATH_STATE_SKIP, MRC_EV_SKIP);
MRC_NL_SAME(MRC_PATH_STATE_BAD, MRC_EV_ASSUMED_BAD);
MRC_NL_SAME(MRC_PATH_STATE_DENIED, MRC_EV_DENIED);

static enum mrc_qp_phase phase_of(const struct mrc_qp_info *qp)
{
	if (qp->failed)
		return MRC_QP_PHASE_ERROR;
	if (qp->sending)
		return MRC_QP_PHASE_RTS;
	return qp->receiving ? MRC_QP_PHASE_RTR : MRC_QP_PHASE_INIT;
}

static int fill_receiver(struct sk_buff *skb, const struct mrc_qp_info *qp)
{
	if (nla_put_in6_addr(skb, MRC_A_QP_LOCAL, &qp->local) ||
	    nla_put_in6_addr(skb, MRC_A_QP_REMOTE, &qp->remote) ||
	    nla_put_u32(skb, MRC_A_QP_REMOTE_QPN, qp->remote_qpn) ||
	    nla_put_uint(skb, MRC_A_QP_PROFILE, qp->ev_profile) ||
	    nla_put_uint(skb, MRC_A_QP_CC, qp->cc_profile) ||
	    nla_put(skb, MRC_A_QP_PLANE_BAD_EVS, sizeof(qp->plane_bad_evs), qp->plane_bad_evs) ||
	    nla_put_uint(skb, MRC_A_QP_RX_PACKETS, qp->rx_packets) ||
	    nla_put_uint(skb, MRC_A_QP_RX_BYTES, qp->rx_bytes))
		return -EMSGSIZE;
	return 0;
}

static int fill_sender(struct sk_buff *skb, const struct mrc_qp_info *qp)
{
	if (nla_put_uint(skb, MRC_A_QP_TX_PACKETS, qp->tx_packets) ||
	    nla_put_uint(skb, MRC_A_QP_TX_BYTES, qp->tx_bytes) ||
	    nla_put_uint(skb, MRC_A_QP_TX_RESENT, qp->tx_resent) ||
	    nla_put_uint(skb, MRC_A_QP_RTT, qp->req.smoothed_rtt) ||
	    nla_put_uint(skb, MRC_A_QP_BASE_RTT, qp->req.base_rtt) ||
	    nla_put_u32(skb, MRC_A_QP_CWND, qp->req.cwnd) ||
	    nla_put_u32(skb, MRC_A_QP_INFLIGHT, qp->req.inflight) ||
	    nla_put_u32(skb, MRC_A_QP_MPR, qp->req.mpr) ||
	    nla_put_u32(skb, MRC_A_QP_ACTIVE_EVS, qp->req.active_evs) ||
	    nla_put_u32(skb, MRC_A_QP_BAD_EVS, qp->req.bad_evs) ||
	    nla_put_u32(skb, MRC_A_QP_PLANES, qp->req.planes))
		return -EMSGSIZE;
	return 0;
}

static int fill_qp(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic, u64 *key)
{
	struct mrc_qp_info qp;

	if (*key > U32_MAX || !mrc_nic_qp_from(nic, *key, &qp))
		return -ENOENT;
	*key = qp.qpn;

	if (nla_put_u32(skb, MRC_A_QP_QPN, qp.qpn) ||
	    nla_put_u32(skb, MRC_A_QP_TYPE, qp.ordered ? MRC_QP_KIND_RC : MRC_QP_KIND_MRC) ||
	    nla_put_u32(skb, MRC_A_QP_STATE, phase_of(&qp)) ||
	    (qp.receiving && fill_receiver(skb, &qp)) || (qp.sending && fill_sender(skb, &qp)))
		return -EMSGSIZE;
	return 0;
}

const struct mrc_nl_object mrc_nl_qp_object = {
	.name = "QP",
	.fill = fill_qp,
};

static int fill_qp_ev(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		      u64 *key)
{
	u32 qpn = nla_get_u32(info->attrs[MRC_A_QP_EV_QPN]);
	struct mrc_req_ev ev;
	struct mrc_qp_info qp;

	if (!mrc_nic_qp_ev_from(nic, qpn, *key, &ev))
		return mrc_nic_qp_from(nic, qpn, &qp) && qp.qpn == qpn ? -ENOENT : -ESRCH;
	*key = ev.id;

	if (nla_put_u32(skb, MRC_A_QP_EV_QPN, qpn) ||
	    nla_put_u32(skb, MRC_A_QP_EV_PLANE, ev.plane) ||
	    nla_put_u32(skb, MRC_A_QP_EV_INDEX, ev.index) ||
	    nla_put_u32(skb, MRC_A_QP_EV_ENTROPY, ev.entropy) ||
	    nla_put_u32(skb, MRC_A_QP_EV_STATE, ev.state) ||
	    nla_put_u32(skb, MRC_A_QP_EV_ACTIVE, ev.active))
		return -EMSGSIZE;
	return 0;
}

static const struct mrc_nl_object qp_ev_object = {
	.fill = fill_qp_ev,
};

int mrc_nl_qp_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	const struct nlattr *qpn = info->attrs[MRC_A_QP_EV_QPN];
	int err;

	if (mrc_nl_missing(info, cb->extack, MRC_NL_ATTR_DEV, "device") ||
	    mrc_nl_missing(info, cb->extack, MRC_A_QP_EV_QPN, mrc_nl_qp_object.name))
		return -EINVAL;

	/* To a dump, -ENOENT is only the end of the list. */
	err = mrc_nl_dump(skb, cb, &qp_ev_object);
	if (err != -ESRCH)
		return err;
	NL_SET_ERR_MSG_ATTR_FMT(cb->extack, qpn, "the device has no QP %u", nla_get_u32(qpn));
	return -ENOENT;
}
