// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Routes, the paths that they give, probes of those, and the QPs that take them. */

#include "codec.h"

#define PREFIX (MRCNL_ATTR(MRC_A_ROUTE_PREFIX) | MRCNL_ATTR(MRC_A_ROUTE_PREFIX_LENGTH))

static const struct member patch_members[] = {
	{ MRC_A_PATCH_FROM, FIXED, PLACE(mrcnl_patch, from) },
	{ MRC_A_PATCH_SHIFT, FIXED, PLACE(mrcnl_patch, shift) },
	{ MRC_A_PATCH_WIDTH, FIXED, PLACE(mrcnl_patch, width) },
	{ MRC_A_PATCH_OFFSET, FIXED, PLACE(mrcnl_patch, offset) },
	{ MRC_A_PATCH_ADD, FIXED, PLACE(mrcnl_patch, add) },
	{ 0 },
};

static const struct member patches_members[] = {
	{ MRC_A_PATCHES_PATCH, NEST, .size = sizeof(struct mrcnl_patch), .inner = patch_members },
	{ 0 },
};

static const struct member route_members[] = {
	{ MRC_A_ROUTE_DEV, STRING, PLACE(mrcnl_route, dev) },
	{ MRC_A_ROUTE_PREFIX, FIXED, PLACE(mrcnl_route, prefix.address) },
	{ MRC_A_ROUTE_PREFIX_LENGTH, FIXED, PLACE(mrcnl_route, prefix.length) },
	{ MRC_A_ROUTE_PROFILE, WIDE, PLACE(mrcnl_route, profile) },
	{ MRC_A_ROUTE_CC, WIDE, PLACE(mrcnl_route, cc) },
	{ MRC_A_ROUTE_TEMPLATE, BYTES, PLACE(mrcnl_route, tmpl) },
	{ MRC_A_ROUTE_PATCHES, LIST, PLACE(mrcnl_route, patches), .inner = patches_members },
	{ MRC_A_ROUTE_SOURCE, FIXED, PLACE(mrcnl_route, source) },
	{ 0 },
};

static const struct member probe_members[] = {
	{ MRC_A_PROBE_COOKIE, WIDE, PLACE(mrcnl_probe, cookie) },
	{ MRC_A_PROBE_SOURCE, FIXED, PLACE(mrcnl_probe, source) },
	{ MRC_A_PROBE_PEER, FIXED, PLACE(mrcnl_probe, peer) },
	{ MRC_A_PROBE_PLANE, FIXED, PLACE(mrcnl_probe, plane) },
	{ MRC_A_PROBE_ENTROPY, FIXED, PLACE(mrcnl_probe, entropy) },
	{ MRC_A_PROBE_DSCP, FIXED, PLACE(mrcnl_probe, dscp) },
	{ MRC_A_PROBE_PATH, BYTES, PLACE(mrcnl_probe, path) },
	{ 0 },
};

static const struct member egress_members[] = {
	{ MRC_A_PROBE_NETDEV, STRING, PLACE(mrcnl_egress, netdev) },
	{ MRC_A_PROBE_PATH, BYTES, PLACE(mrcnl_egress, path) },
	{ 0 },
};

static const struct member path_members[] = {
	{ MRC_A_PROBE_PATH, BYTES, .size = sizeof(struct mrcnl_bytes) },
	{ 0 },
};

static const struct member qp_members[] = {
	{ MRC_A_QP_DEV, STRING, PLACE(mrcnl_qp, dev) },
	{ MRC_A_QP_QPN, FIXED, PLACE(mrcnl_qp, qpn) },
	{ MRC_A_QP_TYPE, FIXED, PLACE(mrcnl_qp, type) },
	{ MRC_A_QP_STATE, FIXED, PLACE(mrcnl_qp, state) },
	{ MRC_A_QP_LOCAL, FIXED, PLACE(mrcnl_qp, local) },
	{ MRC_A_QP_REMOTE, FIXED, PLACE(mrcnl_qp, remote) },
	{ MRC_A_QP_REMOTE_QPN, FIXED, PLACE(mrcnl_qp, remote_qpn) },
	{ MRC_A_QP_PROFILE, WIDE, PLACE(mrcnl_qp, profile) },
	{ MRC_A_QP_CC, WIDE, PLACE(mrcnl_qp, cc) },
	{ MRC_A_QP_RX_PACKETS, WIDE, PLACE(mrcnl_qp, rx_packets) },
	{ MRC_A_QP_RX_BYTES, WIDE, PLACE(mrcnl_qp, rx_bytes) },
	{ MRC_A_QP_TX_PACKETS, WIDE, PLACE(mrcnl_qp, tx_packets) },
	{ MRC_A_QP_TX_BYTES, WIDE, PLACE(mrcnl_qp, tx_bytes) },
	{ MRC_A_QP_TX_RESENT, WIDE, PLACE(mrcnl_qp, tx_resent) },
	{ MRC_A_QP_RTT, WIDE, PLACE(mrcnl_qp, rtt) },
	{ MRC_A_QP_BASE_RTT, WIDE, PLACE(mrcnl_qp, base_rtt) },
	{ MRC_A_QP_CWND, FIXED, PLACE(mrcnl_qp, cwnd) },
	{ MRC_A_QP_INFLIGHT, FIXED, PLACE(mrcnl_qp, inflight) },
	{ MRC_A_QP_MPR, FIXED, PLACE(mrcnl_qp, mpr) },
	{ MRC_A_QP_ACTIVE_EVS, FIXED, PLACE(mrcnl_qp, active_evs) },
	{ MRC_A_QP_BAD_EVS, FIXED, PLACE(mrcnl_qp, bad_evs) },
	{ MRC_A_QP_PLANES, FIXED, PLACE(mrcnl_qp, planes) },
	{ 0 },
};

static const struct member qp_ev_members[] = {
	{ MRC_A_QP_EV_PLANE, FIXED, PLACE(mrcnl_qp_ev, plane) },
	{ MRC_A_QP_EV_INDEX, FIXED, PLACE(mrcnl_qp_ev, index) },
	{ MRC_A_QP_EV_ENTROPY, FIXED, PLACE(mrcnl_qp_ev, entropy) },
	{ MRC_A_QP_EV_STATE, FIXED, PLACE(mrcnl_qp_ev, state) },
	{ MRC_A_QP_EV_ACTIVE, FIXED, PLACE(mrcnl_qp_ev, active) },
	{ 0 },
};

int mrcnl_list_routes(struct mrcnl *nl, const char *dev, struct mrcnl_route **routes)
{
	return mrcnl_dump(nl, MRC_CMD_ROUTE_GET, dev, route_members, sizeof(**routes), routes);
}

int mrcnl_get_route(struct mrcnl *nl, const char *dev, const struct in6_addr *peer,
		    struct mrcnl_route *route)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_GET, 0, dev);
	mrcnl_put(nl, MRC_A_ROUTE_PEER, peer, sizeof(*peer));
	return mrcnl_read_one(nl, route_members, sizeof(*route), route);
}

int mrcnl_set_route(struct mrcnl *nl, const char *dev, const struct mrcnl_route *route,
		    uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_SET, 0, dev);
	mrcnl_encode(nl, route_members, (attrs | PREFIX) & ~MRCNL_ATTR(MRCNL_ATTR_DEV), route);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_route(struct mrcnl *nl, const char *dev, const struct mrcnl_prefix *prefix)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_DEL, 0, dev);
	mrcnl_put(nl, MRC_A_ROUTE_PREFIX, &prefix->address, sizeof(prefix->address));
	mrcnl_put_u32(nl, MRC_A_ROUTE_PREFIX_LENGTH, prefix->length);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_path(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, uint32_t plane,
		   uint32_t entropy, struct mrcnl_bytes *path)
{
	mrcnl_begin(nl, MRC_CMD_PATH_GET, 0, dev);
	mrcnl_put(nl, MRC_A_PROBE_PEER, peer, sizeof(*peer));
	mrcnl_put_u32(nl, MRC_A_PROBE_PLANE, plane);
	mrcnl_put_u32(nl, MRC_A_PROBE_ENTROPY, entropy);
	return mrcnl_read_one(nl, path_members, sizeof(*path), path);
}

int mrcnl_get_egress(struct mrcnl *nl, const char *dev, const struct in6_addr *source,
		     const struct in6_addr *peer, uint32_t plane, struct mrcnl_egress *egress)
{
	mrcnl_begin(nl, MRC_CMD_PATH_GET, 0, dev);
	mrcnl_put(nl, MRC_A_PROBE_SOURCE, source, sizeof(*source));
	mrcnl_put(nl, MRC_A_PROBE_PEER, peer, sizeof(*peer));
	mrcnl_put_u32(nl, MRC_A_PROBE_PLANE, plane);
	mrcnl_put_u32(nl, MRC_A_PROBE_ENTROPY, 0);
	return mrcnl_read_one(nl, egress_members, sizeof(*egress), egress);
}

int mrcnl_send_probe(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *probe)
{
	mrcnl_begin(nl, MRC_CMD_PROBE, 0, dev);
	mrcnl_encode(nl, probe_members, MRCNL_ALL, probe);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_send_port_status(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *probe,
			   uint32_t planes)
{
	mrcnl_begin(nl, MRC_CMD_PROBE, 0, dev);
	mrcnl_encode(nl, probe_members, MRCNL_ALL, probe);
	mrcnl_put_u32(nl, MRC_A_PROBE_PORT_STATUS, planes);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_qps(struct mrcnl *nl, const char *dev, struct mrcnl_qp **qps)
{
	return mrcnl_dump(nl, MRC_CMD_QP_GET, dev, qp_members, sizeof(**qps), qps);
}

int mrcnl_get_qp(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp *qp)
{
	mrcnl_begin(nl, MRC_CMD_QP_GET, 0, dev);
	mrcnl_put_u32(nl, MRC_A_QP_QPN, qpn);
	return mrcnl_read_one(nl, qp_members, sizeof(*qp), qp);
}

int mrcnl_list_qp_evs(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp_ev **evs)
{
	mrcnl_begin(nl, MRC_CMD_QP_EV_GET, NLM_F_DUMP, dev);
	mrcnl_put_u32(nl, MRC_A_QP_EV_QPN, qpn);
	return mrcnl_read_all(nl, qp_ev_members, sizeof(**evs), evs);
}
