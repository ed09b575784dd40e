// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

#include "codec.h"

static const struct member dev_members[] = {
	{ MRC_A_DEV_NAME, STRING, PLACE(struct mrcnl_dev, dev) },
	{ MRC_A_DEV_NETDEV, STRING, PLACE(struct mrcnl_dev, netdev) },
	{ MRC_A_DEV_IFINDEX, FIXED, PLACE(struct mrcnl_dev, ifindex) },
	{ MRC_A_DEV_STATE, FIXED, PLACE(struct mrcnl_dev, state) },
	{ MRC_A_DEV_MTU, FIXED, PLACE(struct mrcnl_dev, mtu) },
	{ MRC_A_DEV_SPEED, FIXED, PLACE(struct mrcnl_dev, speed) },
	{ MRC_A_DEV_PLANES, FIXED, PLACE(struct mrcnl_dev, planes) },
	{ MRC_A_DEV_UDP_PORT, FIXED, PLACE(struct mrcnl_dev, udp_port) },
	{ MRC_A_DEV_DSCP_NO_TRIM, FIXED, PLACE(struct mrcnl_dev, dscp_no_trim) },
	{ MRC_A_DEV_DSCP_TRIMMABLE, FIXED, PLACE(struct mrcnl_dev, dscp_trimmable) },
	{ MRC_A_DEV_DSCP_RETRANSMIT, FIXED, PLACE(struct mrcnl_dev, dscp_retransmit) },
	{ MRC_A_DEV_DSCP_TRIMMED, FIXED, PLACE(struct mrcnl_dev, dscp_trimmed) },
	{ MRC_A_DEV_DSCP_TRIMMED_LASTHOP, FIXED, PLACE(struct mrcnl_dev, dscp_trimmed_lasthop) },
	{ MRC_A_DEV_DSCP_CONTROL, FIXED, PLACE(struct mrcnl_dev, dscp_control) },
	{ MRC_A_DEV_PORT_HIGH, FIXED, PLACE(struct mrcnl_dev, port_high) },
	{ MRC_A_DEV_SENDER_FIRST, FIXED, PLACE(struct mrcnl_dev, sender_first) },
	{ MRC_A_DEV_BITMAP_MSB_FIRST, FIXED, PLACE(struct mrcnl_dev, bitmap_msb_first) },
	{ MRC_A_DEV_MSN_FROM_ZERO, FIXED, PLACE(struct mrcnl_dev, msn_from_zero) },
	{ MRC_A_DEV_CHECK_CONTROL_PKEY, FIXED, PLACE(struct mrcnl_dev, check_control_pkey) },
	{ MRC_A_DEV_MAX_PROFILES, FIXED, PLACE(struct mrcnl_dev, max_profiles) },
	{ MRC_A_DEV_MAX_PROFILE_EVS, FIXED, PLACE(struct mrcnl_dev, max_profile_evs) },
	{ MRC_A_DEV_MAX_PLANE_EVS, FIXED, PLACE(struct mrcnl_dev, max_plane_evs) },
	{ MRC_A_DEV_MAX_PROBES, FIXED, PLACE(struct mrcnl_dev, max_probes) },
	{ MRC_A_DEV_MAX_WIMM, FIXED, PLACE(struct mrcnl_dev, max_wimm) },
	{ MRC_A_DEV_OWN_NETDEV, FIXED, PLACE(struct mrcnl_dev, own_netdev) },
	{ MRC_A_DEV_ABSENT, FIXED, PLACE(struct mrcnl_dev, absent) },
	{ 0 },
};

static const struct member plane_members[] = {
	{ MRC_A_PLANE_DEV, STRING, PLACE(struct mrcnl_plane, dev) },
	{ MRC_A_PLANE_NUMBER, FIXED, PLACE(struct mrcnl_plane, number) },
	{ MRC_A_PLANE_NETDEV, STRING, PLACE(struct mrcnl_plane, netdev) },
	{ MRC_A_PLANE_IFINDEX, FIXED, PLACE(struct mrcnl_plane, ifindex) },
	{ MRC_A_PLANE_STATE, FIXED, PLACE(struct mrcnl_plane, state) },
	{ MRC_A_PLANE_MTU, FIXED, PLACE(struct mrcnl_plane, mtu) },
	{ MRC_A_PLANE_SPEED, FIXED, PLACE(struct mrcnl_plane, speed) },
	{ MRC_A_PLANE_TX_PACKETS, FIXED, PLACE(struct mrcnl_plane, tx_packets) },
	{ MRC_A_PLANE_TX_BYTES, FIXED, PLACE(struct mrcnl_plane, tx_bytes) },
	{ MRC_A_PLANE_RX_PACKETS, FIXED, PLACE(struct mrcnl_plane, rx_packets) },
	{ MRC_A_PLANE_RX_BYTES, FIXED, PLACE(struct mrcnl_plane, rx_bytes) },
	{ MRC_A_PLANE_DENIED, FIXED, PLACE(struct mrcnl_plane, denied) },
	{ MRC_A_PLANE_PROVISIONAL, FIXED, PLACE(struct mrcnl_plane, provisional) },
	{ MRC_A_PLANE_ABSENT, FIXED, PLACE(struct mrcnl_plane, absent) },
	{ MRC_A_PLANE_WAIT, FLAG, PLACE(struct mrcnl_plane, wait) },
	{ 0 },
};

static const struct member counter_members[] = {
	{ MRC_A_COUNTER_NAME, STRING, PLACE(struct mrcnl_counter, name) },
	{ MRC_A_COUNTER_VALUE, FIXED, PLACE(struct mrcnl_counter, value) },
	{ 0 },
};

static const struct member stats_members[] = {
	{ MRC_A_STATS_DEV, STRING, PLACE(struct mrcnl_stats, dev) },
	{ MRC_A_STATS_COUNTER, EACH, PLACE(struct mrcnl_stats, counter), .inner = counter_members, .inner_size = sizeof(struct mrcnl_counter) },
	{ 0 },
};

static const struct member format_members[] = {
	{ MRC_A_FORMAT_DEV, STRING, PLACE(struct mrcnl_format, dev) },
	{ MRC_A_FORMAT_ID, WIDE, PLACE(struct mrcnl_format, id) },
	{ MRC_A_FORMAT_STATE, FIXED, PLACE(struct mrcnl_format, state) },
	{ MRC_A_FORMAT_MODE, FIXED, PLACE(struct mrcnl_format, mode) },
	{ MRC_A_FORMAT_SLOTS, BYTES, PLACE(struct mrcnl_format, slots) },
	{ MRC_A_FORMAT_USERS, FIXED, PLACE(struct mrcnl_format, users) },
	{ 0 },
};

static const struct member field_members[] = {
	{ MRC_A_FIELD_WIDTH, FIXED, PLACE(struct mrcnl_field, width) },
	{ MRC_A_FIELD_INIT, FIXED, PLACE(struct mrcnl_field, init) },
	{ MRC_A_FIELD_MASK, FIXED, PLACE(struct mrcnl_field, mask) },
	{ MRC_A_FIELD_MIN_VAL, FIXED, PLACE(struct mrcnl_field, min) },
	{ MRC_A_FIELD_MAX_VAL, FIXED, PLACE(struct mrcnl_field, max) },
	{ 0 },
};

static const struct member fields_members[] = {
	{ MRC_A_FIELDS_FIELD, ARRAY, PLACE(struct mrcnl_fields, items), .inner = field_members, .inner_size = sizeof(struct mrcnl_field) },
	{ 0 },
};

static const struct member ev_members[] = {
	{ MRC_A_EV_PLANE, FIXED, PLACE(struct mrcnl_ev, plane) },
	{ MRC_A_EV_VALUE, PADDED, PLACE(struct mrcnl_ev, value) },
	{ MRC_A_EV_DENIED, FLAG, PLACE(struct mrcnl_ev, denied) },
	{ MRC_A_EV_PROVISIONAL, FLAG, PLACE(struct mrcnl_ev, provisional) },
	{ 0 },
};

static const struct member profile_members[] = {
	{ MRC_A_PROFILE_DEV, STRING, PLACE(struct mrcnl_profile, dev) },
	{ MRC_A_PROFILE_ID, WIDE, PLACE(struct mrcnl_profile, id) },
	{ MRC_A_PROFILE_STATE, FIXED, PLACE(struct mrcnl_profile, state) },
	{ MRC_A_PROFILE_MODE, FIXED, PLACE(struct mrcnl_profile, mode) },
	{ MRC_A_PROFILE_FORMAT, WIDE, PLACE(struct mrcnl_profile, format) },
	{ MRC_A_PROFILE_COUNT, FIXED, PLACE(struct mrcnl_profile, count) },
	{ MRC_A_PROFILE_MIN_ACTIVE, FIXED, PLACE(struct mrcnl_profile, min_active) },
	{ MRC_A_PROFILE_SEED, WIDE, PLACE(struct mrcnl_profile, seed) },
	{ MRC_A_PROFILE_EVENTS, FIXED, PLACE(struct mrcnl_profile, events) },
	{ MRC_A_PROFILE_FIELDS, NEST, PLACE(struct mrcnl_profile, fields), .inner = fields_members, .inner_size = sizeof(struct mrcnl_fields) },
	{ MRC_A_PROFILE_ALL_COPIES, FLAG, PLACE(struct mrcnl_profile, all_copies) },
	{ MRC_A_PROFILE_SIZE, FIXED, PLACE(struct mrcnl_profile, size) },
	{ MRC_A_PROFILE_USERS, FIXED, PLACE(struct mrcnl_profile, users) },
	{ 0 },
};

static const struct member ev_info_members[] = {
	{ MRC_A_EV_INFO_DEV, STRING, PLACE(struct mrcnl_ev_info, dev) },
	{ MRC_A_EV_INFO_PROFILE, WIDE, PLACE(struct mrcnl_ev_info, profile) },
	{ MRC_A_EV_INFO_EV, NEST, PLACE(struct mrcnl_ev_info, ev), .inner = ev_members, .inner_size = sizeof(struct mrcnl_ev) },
	{ MRC_A_EV_INFO_EXPANDED, BYTES, PLACE(struct mrcnl_ev_info, expanded) },
	{ MRC_A_EV_INFO_ENTROPY, FIXED, PLACE(struct mrcnl_ev_info, entropy) },
	{ MRC_A_EV_INFO_BAD_QPS, FIXED, PLACE(struct mrcnl_ev_info, bad_qps) },
	{ 0 },
};

static const struct member cc_members[] = {
	{ MRC_A_CC_DEV, STRING, PLACE(struct mrcnl_cc, dev) },
	{ MRC_A_CC_ID, WIDE, PLACE(struct mrcnl_cc, id) },
	{ MRC_A_CC_STATE, FIXED, PLACE(struct mrcnl_cc, state) },
	{ MRC_A_CC_ALGORITHM, FIXED, PLACE(struct mrcnl_cc, algorithm) },
	{ MRC_A_CC_BASE_RTT, WIDE, PLACE(struct mrcnl_cc, base_rtt) },
	{ MRC_A_CC_MAX_CWND, FIXED, PLACE(struct mrcnl_cc, max_cwnd) },
	{ MRC_A_CC_TARGET_DELAY, WIDE, PLACE(struct mrcnl_cc, target_delay) },
	{ MRC_A_CC_QA_THRESHOLD, WIDE, PLACE(struct mrcnl_cc, qa_threshold) },
	{ MRC_A_CC_ADJUST_PERIOD, WIDE, PLACE(struct mrcnl_cc, adjust_period) },
	{ MRC_A_CC_ADJUST_BYTES, FIXED, PLACE(struct mrcnl_cc, adjust_bytes) },
	{ MRC_A_CC_FI, FIXED, PLACE(struct mrcnl_cc, fi) },
	{ MRC_A_CC_ETA, FIXED, PLACE(struct mrcnl_cc, eta) },
	{ MRC_A_CC_FI_SCALE, FIXED, PLACE(struct mrcnl_cc, fi_scale) },
	{ MRC_A_CC_GAMMA, FIXED, PLACE(struct mrcnl_cc, gamma) },
	{ MRC_A_CC_MAX_MD_JUMP, FIXED, PLACE(struct mrcnl_cc, max_md_jump) },
	{ MRC_A_CC_QA_GATE, FIXED, PLACE(struct mrcnl_cc, qa_gate) },
	{ MRC_A_CC_DISABLE_QA, FIXED, PLACE(struct mrcnl_cc, disable_qa) },
	{ MRC_A_CC_USERS, FIXED, PLACE(struct mrcnl_cc, users) },
	{ 0 },
};

static const struct member patch_members[] = {
	{ MRC_A_PATCH_FROM, FIXED, PLACE(struct mrcnl_patch, from) },
	{ MRC_A_PATCH_SHIFT, FIXED, PLACE(struct mrcnl_patch, shift) },
	{ MRC_A_PATCH_WIDTH, FIXED, PLACE(struct mrcnl_patch, width) },
	{ MRC_A_PATCH_OFFSET, FIXED, PLACE(struct mrcnl_patch, offset) },
	{ MRC_A_PATCH_ADD, FIXED, PLACE(struct mrcnl_patch, add) },
	{ 0 },
};

static const struct member patches_members[] = {
	{ MRC_A_PATCHES_PATCH, ARRAY, PLACE(struct mrcnl_patches, items), .inner = patch_members, .inner_size = sizeof(struct mrcnl_patch) },
	{ 0 },
};

static const struct member route_members[] = {
	{ MRC_A_ROUTE_DEV, STRING, PLACE(struct mrcnl_route, dev) },
	{ MRC_A_ROUTE_PREFIX, FIXED, PLACE(struct mrcnl_route, prefix) },
	{ MRC_A_ROUTE_PREFIX_LENGTH, FIXED, PLACE(struct mrcnl_route, prefix_length) },
	{ MRC_A_ROUTE_PROFILE, WIDE, PLACE(struct mrcnl_route, profile) },
	{ MRC_A_ROUTE_CC, WIDE, PLACE(struct mrcnl_route, cc) },
	{ MRC_A_ROUTE_TEMPLATE, BYTES, PLACE(struct mrcnl_route, tmpl) },
	{ MRC_A_ROUTE_PATCHES, NEST, PLACE(struct mrcnl_route, patches), .inner = patches_members, .inner_size = sizeof(struct mrcnl_patches) },
	{ MRC_A_ROUTE_SOURCE, FIXED, PLACE(struct mrcnl_route, source) },
	{ MRC_A_ROUTE_PEER, FIXED, PLACE(struct mrcnl_route, peer) },
	{ 0 },
};

static const struct member qp_members[] = {
	{ MRC_A_QP_DEV, STRING, PLACE(struct mrcnl_qp, dev) },
	{ MRC_A_QP_QPN, FIXED, PLACE(struct mrcnl_qp, qpn) },
	{ MRC_A_QP_TYPE, FIXED, PLACE(struct mrcnl_qp, type) },
	{ MRC_A_QP_STATE, FIXED, PLACE(struct mrcnl_qp, state) },
	{ MRC_A_QP_LOCAL, FIXED, PLACE(struct mrcnl_qp, local) },
	{ MRC_A_QP_REMOTE, FIXED, PLACE(struct mrcnl_qp, remote) },
	{ MRC_A_QP_REMOTE_QPN, FIXED, PLACE(struct mrcnl_qp, remote_qpn) },
	{ MRC_A_QP_PROFILE, WIDE, PLACE(struct mrcnl_qp, profile) },
	{ MRC_A_QP_CC, WIDE, PLACE(struct mrcnl_qp, cc) },
	{ MRC_A_QP_RX_PACKETS, WIDE, PLACE(struct mrcnl_qp, rx_packets) },
	{ MRC_A_QP_RX_BYTES, WIDE, PLACE(struct mrcnl_qp, rx_bytes) },
	{ MRC_A_QP_TX_PACKETS, WIDE, PLACE(struct mrcnl_qp, tx_packets) },
	{ MRC_A_QP_TX_BYTES, WIDE, PLACE(struct mrcnl_qp, tx_bytes) },
	{ MRC_A_QP_TX_RESENT, WIDE, PLACE(struct mrcnl_qp, tx_resent) },
	{ MRC_A_QP_RTT, WIDE, PLACE(struct mrcnl_qp, rtt) },
	{ MRC_A_QP_BASE_RTT, WIDE, PLACE(struct mrcnl_qp, base_rtt) },
	{ MRC_A_QP_CWND, FIXED, PLACE(struct mrcnl_qp, cwnd) },
	{ MRC_A_QP_INFLIGHT, FIXED, PLACE(struct mrcnl_qp, inflight) },
	{ MRC_A_QP_MPR, FIXED, PLACE(struct mrcnl_qp, mpr) },
	{ MRC_A_QP_ACTIVE_EVS, FIXED, PLACE(struct mrcnl_qp, active_evs) },
	{ MRC_A_QP_BAD_EVS, FIXED, PLACE(struct mrcnl_qp, bad_evs) },
	{ MRC_A_QP_PLANES, FIXED, PLACE(struct mrcnl_qp, planes) },
	{ MRC_A_QP_PLANE_BAD_EVS, BYTES, PLACE(struct mrcnl_qp, plane_bad_evs) },
	{ 0 },
};

static const struct member qp_ev_members[] = {
	{ MRC_A_QP_EV_DEV, STRING, PLACE(struct mrcnl_qp_ev, dev) },
	{ MRC_A_QP_EV_QPN, FIXED, PLACE(struct mrcnl_qp_ev, qpn) },
	{ MRC_A_QP_EV_PLANE, FIXED, PLACE(struct mrcnl_qp_ev, plane) },
	{ MRC_A_QP_EV_INDEX, FIXED, PLACE(struct mrcnl_qp_ev, index) },
	{ MRC_A_QP_EV_ENTROPY, FIXED, PLACE(struct mrcnl_qp_ev, entropy) },
	{ MRC_A_QP_EV_STATE, FIXED, PLACE(struct mrcnl_qp_ev, state) },
	{ MRC_A_QP_EV_ACTIVE, FIXED, PLACE(struct mrcnl_qp_ev, active) },
	{ 0 },
};

static const struct member probe_members[] = {
	{ MRC_A_PROBE_DEV, STRING, PLACE(struct mrcnl_probe, dev) },
	{ MRC_A_PROBE_COOKIE, WIDE, PLACE(struct mrcnl_probe, cookie) },
	{ MRC_A_PROBE_SOURCE, FIXED, PLACE(struct mrcnl_probe, source) },
	{ MRC_A_PROBE_PEER, FIXED, PLACE(struct mrcnl_probe, peer) },
	{ MRC_A_PROBE_PLANE, FIXED, PLACE(struct mrcnl_probe, plane) },
	{ MRC_A_PROBE_ENTROPY, FIXED, PLACE(struct mrcnl_probe, entropy) },
	{ MRC_A_PROBE_DSCP, FIXED, PLACE(struct mrcnl_probe, dscp) },
	{ MRC_A_PROBE_PATH, BYTES, PLACE(struct mrcnl_probe, path) },
	{ MRC_A_PROBE_RTT, WIDE, PLACE(struct mrcnl_probe, rtt) },
	{ MRC_A_PROBE_SERVICE_TIME, WIDE, PLACE(struct mrcnl_probe, service_time) },
	{ MRC_A_PROBE_PORT_STATUS, FIXED, PLACE(struct mrcnl_probe, port_status) },
	{ MRC_A_PROBE_NETDEV, STRING, PLACE(struct mrcnl_probe, netdev) },
	{ MRC_A_PROBE_SIZE, FIXED, PLACE(struct mrcnl_probe, size) },
	{ MRC_A_PROBE_ANSWER_PLANE, FIXED, PLACE(struct mrcnl_probe, answer_plane) },
	{ MRC_A_PROBE_ANSWER_BY_ARRIVAL, FLAG, PLACE(struct mrcnl_probe, answer_by_arrival) },
	{ 0 },
};

static const struct member ev_event_members[] = {
	{ MRC_A_EV_EVENT_DEV, STRING, PLACE(struct mrcnl_ev_event, dev) },
	{ MRC_A_EV_EVENT_QPN, FIXED, PLACE(struct mrcnl_ev_event, qpn) },
	{ MRC_A_EV_EVENT_PEER, FIXED, PLACE(struct mrcnl_ev_event, peer) },
	{ MRC_A_EV_EVENT_PROFILE, WIDE, PLACE(struct mrcnl_ev_event, profile) },
	{ MRC_A_EV_EVENT_PLANE, FIXED, PLACE(struct mrcnl_ev_event, plane) },
	{ MRC_A_EV_EVENT_STATE, FIXED, PLACE(struct mrcnl_ev_event, state) },
	{ MRC_A_EV_EVENT_REASON, STRING, PLACE(struct mrcnl_ev_event, reason) },
	{ MRC_A_EV_EVENT_WHOLE_PLANE, FIXED, PLACE(struct mrcnl_ev_event, whole_plane) },
	{ MRC_A_EV_EVENT_ENTROPY, FIXED, PLACE(struct mrcnl_ev_event, entropy) },
	{ MRC_A_EV_EVENT_VALUE, BYTES, PLACE(struct mrcnl_ev_event, value) },
	{ MRC_A_EV_EVENT_DROPPED, FIXED, PLACE(struct mrcnl_ev_event, dropped) },
	{ 0 },
};

static const struct member path_mtu_members[] = {
	{ MRC_A_PATH_MTU_DEV, STRING, PLACE(struct mrcnl_path_mtu, dev) },
	{ MRC_A_PATH_MTU_PEER, FIXED, PLACE(struct mrcnl_path_mtu, peer) },
	{ MRC_A_PATH_MTU_PLANE, FIXED, PLACE(struct mrcnl_path_mtu, plane) },
	{ MRC_A_PATH_MTU_STATE, FIXED, PLACE(struct mrcnl_path_mtu, state) },
	{ MRC_A_PATH_MTU_NEEDED, FIXED, PLACE(struct mrcnl_path_mtu, needed) },
	{ MRC_A_PATH_MTU_MTU, FIXED, PLACE(struct mrcnl_path_mtu, mtu) },
	{ MRC_A_PATH_MTU_OWN_PORT, FIXED, PLACE(struct mrcnl_path_mtu, own_port) },
	{ 0 },
};

static const struct member peer_members[] = {
	{ MRC_A_PEER_DEV, STRING, PLACE(struct mrcnl_peer, dev) },
	{ MRC_A_PEER_SOURCE, FIXED, PLACE(struct mrcnl_peer, source) },
	{ MRC_A_PEER_PEER, FIXED, PLACE(struct mrcnl_peer, peer) },
	{ MRC_A_PEER_ALWAYS, FIXED, PLACE(struct mrcnl_peer, always) },
	{ MRC_A_PEER_QPS, FIXED, PLACE(struct mrcnl_peer, qps) },
	{ MRC_A_PEER_HELLO, FIXED, PLACE(struct mrcnl_peer, hello) },
	{ MRC_A_PEER_PEER_PLANES, FIXED, PLACE(struct mrcnl_peer, peer_planes) },
	{ MRC_A_PEER_PLANE, FIXED, PLACE(struct mrcnl_peer, plane) },
	{ MRC_A_PEER_STATE, FIXED, PLACE(struct mrcnl_peer, state) },
	{ MRC_A_PEER_LOCAL, FIXED, PLACE(struct mrcnl_peer, local) },
	{ MRC_A_PEER_REMOTE, FIXED, PLACE(struct mrcnl_peer, remote) },
	{ MRC_A_PEER_NETDEV, STRING, PLACE(struct mrcnl_peer, netdev) },
	{ MRC_A_PEER_PEER_PLANE, FIXED, PLACE(struct mrcnl_peer, peer_plane) },
	{ MRC_A_PEER_ARRIVAL_PLANE, FIXED, PLACE(struct mrcnl_peer, arrival_plane) },
	{ 0 },
};

static const struct member tally_members[] = {
	{ MRC_A_TALLY_DEV, STRING, PLACE(struct mrcnl_tally, dev) },
	{ MRC_A_TALLY_ID, WIDE, PLACE(struct mrcnl_tally, id) },
	{ MRC_A_TALLY_PEER, FIXED, PLACE(struct mrcnl_tally, peer) },
	{ MRC_A_TALLY_PLANE, FIXED, PLACE(struct mrcnl_tally, plane) },
	{ MRC_A_TALLY_SENT, WIDE, PLACE(struct mrcnl_tally, sent) },
	{ MRC_A_TALLY_RESENT, WIDE, PLACE(struct mrcnl_tally, resent) },
	{ MRC_A_TALLY_MARKED, WIDE, PLACE(struct mrcnl_tally, marked) },
	{ MRC_A_TALLY_TRIMMED, WIDE, PLACE(struct mrcnl_tally, trimmed) },
	{ MRC_A_TALLY_RTT_SUM, WIDE, PLACE(struct mrcnl_tally, rtt_sum) },
	{ MRC_A_TALLY_RTT_SAMPLES, WIDE, PLACE(struct mrcnl_tally, rtt_samples) },
	{ 0 },
};

const struct member *const mrcnl_event_members[MRC_CMD_MAX + 1] = {
	[MRC_CMD_PROBE_NTF] = probe_members,
	[MRC_CMD_EV_NTF] = ev_event_members,
	[MRC_CMD_PLANE_NTF] = plane_members,
	[MRC_CMD_PLANE_DEL_NTF] = plane_members,
	[MRC_CMD_PATH_MTU_NTF] = path_mtu_members,
};

int mrcnl_get_dev(struct mrcnl *nl, const char *dev, struct mrcnl_dev *result)
{
	mrcnl_begin(nl, MRC_CMD_DEV_GET, 0, dev);
	return mrcnl_read_one(nl, dev_members, sizeof(*result), result);
}

int mrcnl_list_devs(struct mrcnl *nl, const char *dev, struct mrcnl_dev **result)
{
	mrcnl_begin(nl, MRC_CMD_DEV_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, dev_members, sizeof(**result), result);
}

int mrcnl_set_dev(struct mrcnl *nl, const char *dev, const struct mrcnl_dev *item, uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_DEV_SET, 0, dev);
	mrcnl_encode(nl, dev_members, 0 | (attrs & (MRCNL_ATTR(MRC_A_DEV_UDP_PORT) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_NO_TRIM) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_TRIMMABLE) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_RETRANSMIT) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_TRIMMED) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_TRIMMED_LASTHOP) |
		MRCNL_ATTR(MRC_A_DEV_DSCP_CONTROL) |
		MRCNL_ATTR(MRC_A_DEV_PORT_HIGH) |
		MRCNL_ATTR(MRC_A_DEV_SENDER_FIRST) |
		MRCNL_ATTR(MRC_A_DEV_BITMAP_MSB_FIRST) |
		MRCNL_ATTR(MRC_A_DEV_MSN_FROM_ZERO) |
		MRCNL_ATTR(MRC_A_DEV_CHECK_CONTROL_PKEY) |
		MRCNL_ATTR(MRC_A_DEV_MAX_WIMM))), item);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_plane(struct mrcnl *nl, const char *dev, uint32_t number, struct mrcnl_plane *result)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_GET, 0, dev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NUMBER, &number);
	return mrcnl_read_one(nl, plane_members, sizeof(*result), result);
}

int mrcnl_list_planes(struct mrcnl *nl, const char *dev, struct mrcnl_plane **result)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, plane_members, sizeof(**result), result);
}

int mrcnl_add_plane(struct mrcnl *nl, const char *dev, uint32_t number, const char *netdev, bool wait)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_ADD, 0, dev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NUMBER, &number);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NETDEV, netdev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_WAIT, &wait);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_plane(struct mrcnl *nl, const char *dev, uint32_t number)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_DEL, 0, dev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NUMBER, &number);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_stats(struct mrcnl *nl, const char *dev, struct mrcnl_stats **result)
{
	mrcnl_begin(nl, MRC_CMD_STATS_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, stats_members, sizeof(**result), result);
}

int mrcnl_deny_plane(struct mrcnl *nl, const char *dev, uint32_t number, uint32_t denied, uint32_t provisional)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_SET, 0, dev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NUMBER, &number);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_DENIED, &denied);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_PROVISIONAL, &provisional);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_format(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_format *result)
{
	mrcnl_begin(nl, MRC_CMD_FORMAT_GET, 0, dev);
	mrcnl_encode_one(nl, format_members, MRC_A_FORMAT_ID, &id);
	return mrcnl_read_one(nl, format_members, sizeof(*result), result);
}

int mrcnl_list_formats(struct mrcnl *nl, const char *dev, struct mrcnl_format **result)
{
	mrcnl_begin(nl, MRC_CMD_FORMAT_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, format_members, sizeof(**result), result);
}

int mrcnl_set_format(struct mrcnl *nl, const char *dev, const struct mrcnl_format *item, uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_FORMAT_SET, 0, dev);
	mrcnl_encode(nl, format_members, MRCNL_ATTR(MRC_A_FORMAT_ID) | (attrs & (MRCNL_ATTR(MRC_A_FORMAT_ID) |
		MRCNL_ATTR(MRC_A_FORMAT_STATE) |
		MRCNL_ATTR(MRC_A_FORMAT_MODE) |
		MRCNL_ATTR(MRC_A_FORMAT_SLOTS))), item);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_format(struct mrcnl *nl, const char *dev, uint64_t id)
{
	mrcnl_begin(nl, MRC_CMD_FORMAT_DEL, 0, dev);
	mrcnl_encode_one(nl, format_members, MRC_A_FORMAT_ID, &id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_profile(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_profile *result)
{
	mrcnl_begin(nl, MRC_CMD_PROFILE_GET, 0, dev);
	mrcnl_encode_one(nl, profile_members, MRC_A_PROFILE_ID, &id);
	return mrcnl_read_one(nl, profile_members, sizeof(*result), result);
}

int mrcnl_list_profiles(struct mrcnl *nl, const char *dev, struct mrcnl_profile **result)
{
	mrcnl_begin(nl, MRC_CMD_PROFILE_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, profile_members, sizeof(**result), result);
}

int mrcnl_set_profile(struct mrcnl *nl, const char *dev, const struct mrcnl_profile *item, uint32_t attrs, const struct mrcnl_ev *ev, size_t ev_count)
{
	mrcnl_begin(nl, MRC_CMD_PROFILE_SET, 0, dev);
	mrcnl_encode(nl, profile_members, MRCNL_ATTR(MRC_A_PROFILE_ID) | (attrs & (MRCNL_ATTR(MRC_A_PROFILE_ID) |
		MRCNL_ATTR(MRC_A_PROFILE_STATE) |
		MRCNL_ATTR(MRC_A_PROFILE_MODE) |
		MRCNL_ATTR(MRC_A_PROFILE_FORMAT) |
		MRCNL_ATTR(MRC_A_PROFILE_COUNT) |
		MRCNL_ATTR(MRC_A_PROFILE_MIN_ACTIVE) |
		MRCNL_ATTR(MRC_A_PROFILE_SEED) |
		MRCNL_ATTR(MRC_A_PROFILE_EVENTS) |
		MRCNL_ATTR(MRC_A_PROFILE_FIELDS))), item);
	mrcnl_encode_each(nl, MRC_A_PROFILE_EV, ev_members, ev, sizeof(*ev), ev_count);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_profile(struct mrcnl *nl, const char *dev, uint64_t id)
{
	mrcnl_begin(nl, MRC_CMD_PROFILE_DEL, 0, dev);
	mrcnl_encode_one(nl, profile_members, MRC_A_PROFILE_ID, &id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_evs(struct mrcnl *nl, const char *dev, uint64_t profile, struct mrcnl_ev_info **result)
{
	mrcnl_begin(nl, MRC_CMD_EV_GET, NLM_F_DUMP, dev);
	mrcnl_encode_one(nl, ev_info_members, MRC_A_EV_INFO_PROFILE, &profile);
	return mrcnl_read_all(nl, ev_info_members, sizeof(**result), result);
}

int mrcnl_deny_evs(struct mrcnl *nl, const char *dev, uint64_t id, const struct mrcnl_ev *ev, size_t ev_count)
{
	mrcnl_begin(nl, MRC_CMD_EV_SET, 0, dev);
	mrcnl_encode_one(nl, profile_members, MRC_A_PROFILE_ID, &id);
	mrcnl_encode_each(nl, MRC_A_PROFILE_EV, ev_members, ev, sizeof(*ev), ev_count);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_replace_evs(struct mrcnl *nl, const char *dev, uint64_t id, const struct mrcnl_ev *ev, size_t ev_count, const struct mrcnl_ev *new_ev, size_t new_ev_count, bool all_copies)
{
	mrcnl_begin(nl, MRC_CMD_EV_REPLACE, 0, dev);
	mrcnl_encode_one(nl, profile_members, MRC_A_PROFILE_ID, &id);
	mrcnl_encode_each(nl, MRC_A_PROFILE_EV, ev_members, ev, sizeof(*ev), ev_count);
	mrcnl_encode_each(nl, MRC_A_PROFILE_NEW_EV, ev_members, new_ev, sizeof(*new_ev), new_ev_count);
	mrcnl_encode_one(nl, profile_members, MRC_A_PROFILE_ALL_COPIES, &all_copies);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_cc(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_cc *result)
{
	mrcnl_begin(nl, MRC_CMD_CC_GET, 0, dev);
	mrcnl_encode_one(nl, cc_members, MRC_A_CC_ID, &id);
	return mrcnl_read_one(nl, cc_members, sizeof(*result), result);
}

int mrcnl_list_ccs(struct mrcnl *nl, const char *dev, struct mrcnl_cc **result)
{
	mrcnl_begin(nl, MRC_CMD_CC_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, cc_members, sizeof(**result), result);
}

int mrcnl_set_cc(struct mrcnl *nl, const char *dev, const struct mrcnl_cc *item, uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_CC_SET, 0, dev);
	mrcnl_encode(nl, cc_members, MRCNL_ATTR(MRC_A_CC_ID) | (attrs & (MRCNL_ATTR(MRC_A_CC_ID) |
		MRCNL_ATTR(MRC_A_CC_STATE) |
		MRCNL_ATTR(MRC_A_CC_ALGORITHM) |
		MRCNL_ATTR(MRC_A_CC_BASE_RTT) |
		MRCNL_ATTR(MRC_A_CC_MAX_CWND) |
		MRCNL_ATTR(MRC_A_CC_TARGET_DELAY) |
		MRCNL_ATTR(MRC_A_CC_QA_THRESHOLD) |
		MRCNL_ATTR(MRC_A_CC_ADJUST_PERIOD) |
		MRCNL_ATTR(MRC_A_CC_ADJUST_BYTES) |
		MRCNL_ATTR(MRC_A_CC_FI) |
		MRCNL_ATTR(MRC_A_CC_ETA) |
		MRCNL_ATTR(MRC_A_CC_FI_SCALE) |
		MRCNL_ATTR(MRC_A_CC_GAMMA) |
		MRCNL_ATTR(MRC_A_CC_MAX_MD_JUMP) |
		MRCNL_ATTR(MRC_A_CC_QA_GATE) |
		MRCNL_ATTR(MRC_A_CC_DISABLE_QA))), item);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_cc(struct mrcnl *nl, const char *dev, uint64_t id)
{
	mrcnl_begin(nl, MRC_CMD_CC_DEL, 0, dev);
	mrcnl_encode_one(nl, cc_members, MRC_A_CC_ID, &id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_route(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, struct mrcnl_route *result)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_GET, 0, dev);
	mrcnl_encode_one(nl, route_members, MRC_A_ROUTE_PEER, peer);
	return mrcnl_read_one(nl, route_members, sizeof(*result), result);
}

int mrcnl_list_routes(struct mrcnl *nl, const char *dev, struct mrcnl_route **result)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, route_members, sizeof(**result), result);
}

int mrcnl_set_route(struct mrcnl *nl, const char *dev, const struct mrcnl_route *item, uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_SET, 0, dev);
	mrcnl_encode(nl, route_members, MRCNL_ATTR(MRC_A_ROUTE_PREFIX) |
		MRCNL_ATTR(MRC_A_ROUTE_PREFIX_LENGTH) | (attrs & (MRCNL_ATTR(MRC_A_ROUTE_PREFIX) |
		MRCNL_ATTR(MRC_A_ROUTE_PREFIX_LENGTH) |
		MRCNL_ATTR(MRC_A_ROUTE_PROFILE) |
		MRCNL_ATTR(MRC_A_ROUTE_CC) |
		MRCNL_ATTR(MRC_A_ROUTE_TEMPLATE) |
		MRCNL_ATTR(MRC_A_ROUTE_PATCHES) |
		MRCNL_ATTR(MRC_A_ROUTE_SOURCE))), item);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_route(struct mrcnl *nl, const char *dev, const struct in6_addr *prefix, uint32_t prefix_length)
{
	mrcnl_begin(nl, MRC_CMD_ROUTE_DEL, 0, dev);
	mrcnl_encode_one(nl, route_members, MRC_A_ROUTE_PREFIX, prefix);
	mrcnl_encode_one(nl, route_members, MRC_A_ROUTE_PREFIX_LENGTH, &prefix_length);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_get_path(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, uint32_t plane, uint32_t entropy, const struct in6_addr *source, struct mrcnl_probe *result)
{
	mrcnl_begin(nl, MRC_CMD_PATH_GET, 0, dev);
	mrcnl_encode_one(nl, probe_members, MRC_A_PROBE_PEER, peer);
	mrcnl_encode_one(nl, probe_members, MRC_A_PROBE_PLANE, &plane);
	mrcnl_encode_one(nl, probe_members, MRC_A_PROBE_ENTROPY, &entropy);
	mrcnl_encode_one(nl, probe_members, MRC_A_PROBE_SOURCE, source);
	return mrcnl_read_one(nl, probe_members, sizeof(*result), result);
}

int mrcnl_get_qp(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp *result)
{
	mrcnl_begin(nl, MRC_CMD_QP_GET, 0, dev);
	mrcnl_encode_one(nl, qp_members, MRC_A_QP_QPN, &qpn);
	return mrcnl_read_one(nl, qp_members, sizeof(*result), result);
}

int mrcnl_list_qps(struct mrcnl *nl, const char *dev, struct mrcnl_qp **result)
{
	mrcnl_begin(nl, MRC_CMD_QP_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, qp_members, sizeof(**result), result);
}

int mrcnl_list_qp_evs(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp_ev **result)
{
	mrcnl_begin(nl, MRC_CMD_QP_EV_GET, NLM_F_DUMP, dev);
	mrcnl_encode_one(nl, qp_ev_members, MRC_A_QP_EV_QPN, &qpn);
	return mrcnl_read_all(nl, qp_ev_members, sizeof(**result), result);
}

int mrcnl_send_probe(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *item, uint32_t attrs)
{
	mrcnl_begin(nl, MRC_CMD_PROBE, 0, dev);
	mrcnl_encode(nl, probe_members, 0 | (attrs & (MRCNL_ATTR(MRC_A_PROBE_COOKIE) |
		MRCNL_ATTR(MRC_A_PROBE_SOURCE) |
		MRCNL_ATTR(MRC_A_PROBE_PEER) |
		MRCNL_ATTR(MRC_A_PROBE_PLANE) |
		MRCNL_ATTR(MRC_A_PROBE_ENTROPY) |
		MRCNL_ATTR(MRC_A_PROBE_DSCP) |
		MRCNL_ATTR(MRC_A_PROBE_PATH) |
		MRCNL_ATTR(MRC_A_PROBE_PORT_STATUS) |
		MRCNL_ATTR(MRC_A_PROBE_SIZE) |
		MRCNL_ATTR(MRC_A_PROBE_ANSWER_PLANE) |
		MRCNL_ATTR(MRC_A_PROBE_ANSWER_BY_ARRIVAL))), item);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_path_mtus(struct mrcnl *nl, const char *dev, struct mrcnl_path_mtu **result)
{
	mrcnl_begin(nl, MRC_CMD_PATH_MTU_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, path_mtu_members, sizeof(**result), result);
}

int mrcnl_list_peers(struct mrcnl *nl, const char *dev, struct mrcnl_peer **result)
{
	mrcnl_begin(nl, MRC_CMD_PEER_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, peer_members, sizeof(**result), result);
}

int mrcnl_greet_peer(struct mrcnl *nl, const char *dev, const struct in6_addr *source, const struct in6_addr *peer, uint32_t always)
{
	mrcnl_begin(nl, MRC_CMD_PEER_GREET, 0, dev);
	mrcnl_encode_one(nl, peer_members, MRC_A_PEER_SOURCE, source);
	mrcnl_encode_one(nl, peer_members, MRC_A_PEER_PEER, peer);
	mrcnl_encode_one(nl, peer_members, MRC_A_PEER_ALWAYS, &always);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_plane_tallies(struct mrcnl *nl, const char *dev, struct mrcnl_tally **result)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_TALLY_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, tally_members, sizeof(**result), result);
}

int mrcnl_list_peer_tallies(struct mrcnl *nl, const char *dev, struct mrcnl_tally **result)
{
	mrcnl_begin(nl, MRC_CMD_PEER_TALLY_GET, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, tally_members, sizeof(**result), result);
}

int mrcnl_check_netdev(struct mrcnl *nl, const char *dev, const char *netdev)
{
	mrcnl_begin(nl, MRC_CMD_NETDEV_CHECK, 0, dev);
	mrcnl_encode_one(nl, plane_members, MRC_A_PLANE_NETDEV, netdev);
	return mrcnl_finish(nl, NULL, NULL);
}
