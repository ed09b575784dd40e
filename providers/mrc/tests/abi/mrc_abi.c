// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every value, size, offset and type that the OCP fixes for <mrc.h> on x86-64. */
#include <mrc.h>

#include "checks.h"

#if !defined(_MRC_API_H_) || !defined(_MRC_API_VER_H_) || MRC_API_VER(1, 2, 3) != 0x01020003
#error "A guard is missing, or versions do not work in the preprocessor"
#endif

CHECK_VALUE(MRC_API_VER_MAJOR_OFFSET, 24);
CHECK_VALUE(MRC_API_VER_MINOR_OFFSET, 16);
CHECK_VALUE(MRC_API_VER_SUBMINOR_OFFSET, 0);
CHECK_VALUE((uint32_t)MRC_API_VER_LATEST, 0xFFFFFFFF);
CHECK_VALUE(MRC_API_CURRENT_VERSION, 0x01000001);
CHECK_VALUE(MRC_API_LAST_SUPPORTED_VERSION, 0);
CHECK_VALUE(MRC_API_VER_USED, 0x01000001);
CHECK_VALUE(MRC_VENDOR_API_CURRENT_VERSION, 0x01000000);
CHECK_VALUE(MRC_VENDOR_API_LAST_SUPPORTED_VERSION, 0);
CHECK_VALUE(MRC_VENDOR_API_VER_USED, 0x01000000);
CHECK_VALUE(MRC_MAX_VENDOR_CFG_SIZE, 128);

CHECK_ENUM(mrc_protocol_version, unsigned int);
CHECK_VALUE(MRC_PROTOCOL_VERSION_0, 0);
CHECK_VALUE(MRC_PROTOCOL_VERSION_1, 0x1);

CHECK_ENUM(mrc_device_cap, unsigned int);
CHECK_VALUE(MRC_DEVICE_CAP_TRIM_NACK, 0x1);
CHECK_VALUE(MRC_DEVICE_CAP_DYNAMIC_MPR, 0x2);
CHECK_VALUE(MRC_DEVICE_CAP_SVC_TIME, 0x4);

CHECK_ENUM(mrc_qp_hint_attr_mask, int);
CHECK_VALUE(MRC_QP_HINT_NUM_QPS_PER_PEER, 0x1);
CHECK_VALUE(MRC_QP_HINT_NUM_SEND_PEERS, 0x2);
CHECK_VALUE(MRC_QP_HINT_NUM_REMOTE_RECV_PEERS, 0x4);
CHECK_VALUE(MRC_QP_HINT_VENDOR_CFG, -2147483648LL);

CHECK_ENUM(mrc_qp_attr_mask, int);
CHECK_VALUE(MRC_QP_MAX_WIMM, 0x1);
CHECK_VALUE(MRC_QP_MAX_WIMM_DEST, 0x2);
CHECK_VALUE(MRC_QP_MPR, 0x4);
CHECK_VALUE(MRC_QP_MPR_DEST, 0x8);
CHECK_VALUE(MRC_QP_TIMEOUT, 0x10);
CHECK_VALUE(MRC_QP_EV_PROFILE_ID, 0x20);
CHECK_VALUE(MRC_QP_CC_PROFILE_ID, 0x40);
CHECK_VALUE(MRC_QP_HINT, 0x80);
CHECK_VALUE(MRC_QP_RETRY_CNT, 0x100);
CHECK_VALUE(MRC_QP_CAP, 0x200);
CHECK_VALUE(MRC_QP_VENDOR_CFG, -2147483648LL);

CHECK_ENUM(mrc_qp_cap, unsigned int);
CHECK_VALUE(MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED, 0x1);
CHECK_VALUE(MRC_QP_CAP_DYNAMIC_MPR, 0x2);
CHECK_VALUE(MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED, 0x4);

CHECK_SIZE(mrc_device_attr, 20, 4);
CHECK_MEMBER(mrc_device_attr, mrc_protocol_version, uint32_t, 0);
CHECK_MEMBER(mrc_device_attr, wimm_attr.max_wimm, uint16_t, 4);
CHECK_MEMBER(mrc_device_attr, wimm_attr.max_wimm_dest, uint16_t, 6);
CHECK_MEMBER(mrc_device_attr, mpr_attr.max_mpr, uint8_t, 8);
CHECK_MEMBER(mrc_device_attr, mpr_attr.mpr_resolution, uint8_t, 9);
CHECK_MEMBER(mrc_device_attr, qp_attr.max_qp_hint, uint32_t, 12);
CHECK_MEMBER(mrc_device_attr, cap, uint32_t, 16);

CHECK_SIZE(mrc_context_attr, 8, 4);
CHECK_MEMBER(mrc_context_attr, mrc_api_version_used, uint32_t, 0);
CHECK_MEMBER(mrc_context_attr, mrc_vendor_api_version_used, uint32_t, 4);

CHECK_SIZE(mrc_qp_hint_attr, 140, 4);
CHECK_MEMBER(mrc_qp_hint_attr, num_qps_per_peer, int, 0);
CHECK_MEMBER(mrc_qp_hint_attr, num_send_peers, int, 4);
CHECK_MEMBER(mrc_qp_hint_attr, num_remote_recv_peers, int, 8);
CHECK_MEMBER(mrc_qp_hint_attr, vendor_cfg, uint8_t[128], 12);

CHECK_SIZE(mrc_qp_hint_init_attr, 140, 4);
CHECK_MEMBER(mrc_qp_hint_init_attr, attr, struct mrc_qp_hint_attr, 0);

CHECK_SIZE(mrc_qp_init_attr, 72, 8);
CHECK_MEMBER(mrc_qp_init_attr, qp_context, void *, 0);
CHECK_MEMBER(mrc_qp_init_attr, send_cq, struct mrc_cq *, 8);
CHECK_MEMBER(mrc_qp_init_attr, recv_cq, struct mrc_cq *, 16);
CHECK_MEMBER(mrc_qp_init_attr, cap, struct ibv_qp_cap, 24);
CHECK_MEMBER(mrc_qp_init_attr, sq_sig_all, int, 44);
CHECK_MEMBER(mrc_qp_init_attr, pd, struct ibv_pd *, 48);
CHECK_MEMBER(mrc_qp_init_attr, send_ops_flags, uint64_t, 56);
CHECK_MEMBER(mrc_qp_init_attr, protocol_version, enum mrc_protocol_version, 64);

CHECK_SIZE(mrc_qp_attr, 176, 8);
CHECK_MEMBER(mrc_qp_attr, mpr.mpr, uint8_t, 0);
CHECK_MEMBER(mrc_qp_attr, mpr.mpr_dest, uint8_t, 1);
CHECK_MEMBER(mrc_qp_attr, wimm.max_wimm, uint16_t, 2);
CHECK_MEMBER(mrc_qp_attr, wimm.max_wimm_dest, uint16_t, 4);
CHECK_MEMBER(mrc_qp_attr, timeout, uint8_t, 6);
CHECK_MEMBER(mrc_qp_attr, profile.ev_profile_id, uint64_t, 8);
CHECK_MEMBER(mrc_qp_attr, profile.cc_profile_id, uint64_t, 16);
CHECK_MEMBER(mrc_qp_attr, retry.linear_cnt, uint8_t, 24);
CHECK_MEMBER(mrc_qp_attr, retry.exp_cnt, uint8_t, 25);
CHECK_MEMBER(mrc_qp_attr, qp_hint, struct mrc_qp_hint *, 32);
CHECK_MEMBER(mrc_qp_attr, cap, uint32_t, 40);
CHECK_MEMBER(mrc_qp_attr, vendor_cfg, uint8_t[128], 44);

CHECK_SIZE(mrc_async_event, 16, 8);
CHECK_MEMBER(mrc_async_event, element.cq, struct mrc_cq *, 0);
CHECK_MEMBER(mrc_async_event, element.qp, struct mrc_qp *, 0);
CHECK_MEMBER(mrc_async_event, element.port_num, int, 0);
CHECK_MEMBER(mrc_async_event, event_type, enum ibv_event_type, 8);

CHECK(SAME_TYPE(struct mrc_attr, struct mrc_device_attr));

CHECK_FUNCTION(mrc_query_device, int, struct ibv_context *, struct mrc_device_attr *, int *);
CHECK_FUNCTION(mrc_query_device_ex, int, struct ibv_context *, struct mrc_context *,
	       struct mrc_device_attr *, int *);
CHECK_FUNCTION(mrc_query_version, void, uint32_t *, uint32_t *, uint32_t *, uint32_t *);
CHECK_FUNCTION(mrc_create_context, struct mrc_context *, struct ibv_context *,
	       struct mrc_context_attr *);
CHECK_FUNCTION(mrc_destroy_context, int, struct mrc_context *);
CHECK_FUNCTION(mrc_create_comp_channel, int, struct mrc_context *, struct mrc_comp_channel **);
CHECK_FUNCTION(mrc_get_comp_channel_fd, int, struct mrc_comp_channel *, int *);
CHECK_FUNCTION(mrc_destroy_comp_channel, int, struct mrc_comp_channel *);
CHECK_FUNCTION(mrc_create_cq, struct mrc_cq *, struct mrc_context *, int, void *,
	       struct mrc_comp_channel *, int);
CHECK_FUNCTION(mrc_poll_cq, int, struct mrc_cq *, int, struct ibv_wc *);
CHECK_FUNCTION(mrc_destroy_cq, int, struct mrc_cq *);
CHECK_FUNCTION(mrc_create_qp_hint, struct mrc_qp_hint *, struct mrc_context *,
	       struct mrc_qp_hint_init_attr *);
CHECK_FUNCTION(mrc_destroy_qp_hint, int, struct mrc_qp_hint *);
CHECK_FUNCTION(mrc_query_qp_hint, int, struct mrc_qp_hint *, struct mrc_qp_hint_attr *, int);
CHECK_FUNCTION(mrc_modify_qp_hint, int, struct mrc_qp_hint *, struct mrc_qp_hint_attr *, int);
CHECK_FUNCTION(mrc_create_qp, struct mrc_qp *, struct mrc_context *, struct mrc_qp_init_attr *);
CHECK_FUNCTION(mrc_destroy_qp, int, struct mrc_qp *);
CHECK_FUNCTION(mrc_query_qp, int, struct mrc_qp *, struct ibv_qp_attr *, int, struct mrc_qp_attr *,
	       int, struct mrc_qp_init_attr *);
CHECK_FUNCTION(mrc_modify_qp, int, struct mrc_qp *, struct ibv_qp_attr *, int, struct mrc_qp_attr *,
	       int);
CHECK_FUNCTION(mrc_get_qpn, int, struct mrc_qp *, uint32_t *);
CHECK_FUNCTION(mrc_post_recv, int, struct mrc_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **);
CHECK_FUNCTION(mrc_post_send, int, struct mrc_qp *, struct ibv_send_wr *, struct ibv_send_wr **);
CHECK_FUNCTION(mrc_get_async_event, int, struct mrc_context *, struct mrc_async_event *);
CHECK_FUNCTION(mrc_ack_async_event, void, struct mrc_async_event *);
CHECK_FUNCTION(mrc_req_notify_cq, int, struct mrc_cq *, int);
CHECK_FUNCTION(mrc_get_cq_event, int, struct mrc_comp_channel *, struct mrc_cq **, void **);
CHECK_FUNCTION(mrc_ack_cq_events, void, struct mrc_cq *, unsigned int);
