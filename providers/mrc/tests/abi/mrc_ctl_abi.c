// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every value, size, offset and type that the OCP fixes for <mrc_ctl.h> on x86-64. */
#include <mrc_ctl.h>

#include "checks.h"

#if !defined(_MRC_CTL_API_H_) || !defined(_MRC_CTL_API_VER_H_) || \
	MRC_CTL_API_VER(1, 2, 3) != 0x01020003
#error "A guard is missing, or versions do not work in the preprocessor"
#endif

CHECK_VALUE(MRC_CTL_API_VER_MAJOR_OFFSET, 24);
CHECK_VALUE(MRC_CTL_API_VER_MINOR_OFFSET, 16);
CHECK_VALUE(MRC_CTL_API_VER_SUBMINOR_OFFSET, 0);
CHECK_VALUE(MRC_CTL_API_CURRENT_VERSION, 0x01000001);
CHECK_VALUE(MRC_CTL_API_LAST_SUPPORTED_VERSION, 0);
CHECK_VALUE(MRC_CTL_API_VER_USED, 0x01000001);
CHECK_VALUE(MRC_CTL_VENDOR_API_CURRENT_VERSION, 0x01000000);
CHECK_VALUE(MRC_CTL_VENDOR_API_LAST_SUPPORTED_VERSION, 0);
CHECK_VALUE(MRC_CTL_VENDOR_API_VER_USED, 0x01000000);
CHECK_VALUE(MRC_CTL_MAX_VENDOR_CFG_SIZE, 128);
CHECK_VALUE(MRC_CTL_EV_MAX_BYTES, 32);
CHECK_VALUE((uint32_t)MRC_CTL_API_VER_LATEST, 0xFFFFFFFF);
CHECK_TYPE(mrc_ctl_ev_t, uint8_t[32]);
CHECK_TYPE(MRC_CTL_EV_UNPOPULATED, struct mrc_ctl_ev);

CHECK_ENUM(mrc_ctl_protocol_version, unsigned int);
CHECK_VALUE(MRC_CTL_PROTOCOL_VERSION_0, 0);
CHECK_VALUE(MRC_CTL_PROTOCOL_VERSION_1, 0x1);

CHECK_ENUM(mrc_ctl_profile_state, unsigned int);
CHECK_VALUE(MRC_CTL_PROFILE_INIT, 0);
CHECK_VALUE(MRC_CTL_PROFILE_OFFLINE, 1);
CHECK_VALUE(MRC_CTL_PROFILE_ONLINE, 2);

CHECK_ENUM(mrc_ctl_attr_opt, unsigned int);
CHECK_VALUE(MRC_CTL_OPT_CAP_EV_PROFILE_MODIFY_ONLINE, 0x1);
CHECK_VALUE(MRC_CTL_OPT_CAP_CC_PROFILE_MODIFY_ONLINE, 0x2);
CHECK_VALUE(MRC_CTL_OPT_CAP_EV_EVENT, 0x4);
CHECK_VALUE(MRC_CTL_OPT_CAP_EV_EXPLICIT_RANGE, 0x8);
CHECK_VALUE(MRC_CTL_OPT_CAP_EV_EVENT_PRECISE_DROP_CNT, 0x10);
CHECK_VALUE(MRC_CTL_OPT_CAP_EP_OP_EV_PROBE, 0x20);

CHECK_ENUM(mrc_ctl_port_admin_state, unsigned int);
CHECK_VALUE(MRC_CTL_PORT_ADMIN_DISABLED, 0);
CHECK_VALUE(MRC_CTL_PORT_ADMIN_ENABLED, 1);

CHECK_ENUM(mrc_ctl_port_attr_mask, unsigned int);
CHECK_VALUE(MRC_CTL_PORT_ADMIN_STATE, 0x1);

CHECK_ENUM(mrc_ctl_ev_fmt_mode, unsigned int);
CHECK_VALUE(MRC_CTL_EV_FMT_MODE_STEV, 0x1);
CHECK_VALUE(MRC_CTL_EV_FMT_MODE_SRV6, 0x2);
CHECK_VALUE(MRC_CTL_EV_FMT_MODE_UDP, 0x4);

CHECK_ENUM(mrc_ctl_ev_fmt_op, unsigned int);
CHECK_VALUE(MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, 0);
CHECK_VALUE(MRC_CTL_EV_FMT_OP_QUERY_FIELDS, 1);

CHECK_ENUM(mrc_ctl_ev_fmt_profile_attr_mask, int);
CHECK_VALUE(MRC_CTL_EV_FMT_PROFILE_STATE, 0x1);
CHECK_VALUE(MRC_CTL_EV_FMT_PROFILE_CUR_STATE, 0x2);
CHECK_VALUE(MRC_CTL_EV_FMT_PROFILE_MODE, 0x4);
CHECK_VALUE(MRC_CTL_EV_FMT_PROFILE_OP, 0x8);
CHECK_VALUE(MRC_CTL_EV_FMT_VENDOR_CFG, -2147483648LL);

CHECK_ENUM(mrc_ctl_ev_state, int);
CHECK_VALUE(MRC_CTL_EV_GOOD, 0x1);
CHECK_VALUE(MRC_CTL_EV_ASSUMED_BAD, 0x2);
CHECK_VALUE(MRC_CTL_EV_DENIED, 0x4);
CHECK_VALUE(MRC_CTL_EV_UNKNOWN, -2147483648LL);

CHECK_ENUM(mrc_ctl_ev_mode, unsigned int);
CHECK_VALUE(MRC_CTL_EV_MODE_AUTO, 0x1);
CHECK_VALUE(MRC_CTL_EV_MODE_EXP, 0x2);
CHECK_VALUE(MRC_CTL_EV_MODE_GEN, 0x4);

CHECK_ENUM(mrc_ctl_ev_op, unsigned int);
CHECK_VALUE(MRC_CTL_EV_OP_REPLACE_EV, 0);
CHECK_VALUE(MRC_CTL_EV_OP_MODIFY_EV_STATE, 1);
CHECK_VALUE(MRC_CTL_EV_OP_QUERY_EV_STATE, 2);
CHECK_VALUE(MRC_CTL_EV_OP_QUERY_EV_ARRAY, 3);

CHECK_ENUM(mrc_ctl_ev_fields_op, unsigned int);
CHECK_VALUE(MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, 0);
CHECK_VALUE(MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS, 1);

CHECK_ENUM(mrc_ctl_ev_profile_attr_mask, int);
CHECK_VALUE(MRC_CTL_EV_PROFILE_STATE, 0x1);
CHECK_VALUE(MRC_CTL_EV_PROFILE_CUR_STATE, 0x2);
CHECK_VALUE(MRC_CTL_EV_PROFILE_MODE, 0x4);
CHECK_VALUE(MRC_CTL_EV_PROFILE_FMT_ID, 0x8);
CHECK_VALUE(MRC_CTL_EV_PROFILE_COUNT, 0x10);
CHECK_VALUE(MRC_CTL_EV_PROFILE_MIN_ACTIVE, 0x20);
CHECK_VALUE(MRC_CTL_EV_PROFILE_EVENT_MASK, 0x40);
CHECK_VALUE(MRC_CTL_EV_PROFILE_EV_OP, 0x80);
CHECK_VALUE(MRC_CTL_EV_PROFILE_EV_FIELDS_OP, 0x100);
CHECK_VALUE(MRC_CTL_EV_PROFILE_VENDOR_CFG, -2147483648LL);

CHECK_ENUM(mrc_ctl_ev_op_flags, unsigned int);
CHECK_VALUE(MRC_CTL_EV_OP_F_ALL_COPIES, 0x1);

CHECK_ENUM(mrc_ctl_cc_profile_attr_mask, int);
CHECK_VALUE(MRC_CTL_CC_PROFILE_STATE, 0x1);
CHECK_VALUE(MRC_CTL_CC_PROFILE_CUR_STATE, 0x2);
CHECK_VALUE(MRC_CTL_CC_PROFILE_ALGORITHM, 0x4);
CHECK_VALUE(MRC_CTL_CC_PROFILE_CONFIG, 0x8);
CHECK_VALUE(MRC_CTL_CC_PROFILE_VENDOR_CFG, -2147483648LL);

CHECK_ENUM(mrc_ctl_ep_op_type, unsigned int);
CHECK_VALUE(MRC_CTL_EP_OP_EV_PROBE, 0);
CHECK_VALUE(MRC_CTL_EP_OP_PORT_STATUS_UPDATE, 1);

CHECK_SIZE(mrc_ctl_device_attr, 72, 8);
CHECK_MEMBER(mrc_ctl_device_attr, mrc_ctl_protocol_version, uint32_t, 0);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_max_fmt_profiles, uint32_t, 4);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_max_profiles, uint32_t, 8);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_max_count, uint32_t, 12);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_free_count, uint32_t, 16);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_max_count_profile, uint32_t, 20);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_count_align, uint32_t, 24);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_max_width, uint32_t, 28);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_fmt_mode_mask, uint32_t, 32);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_mode_mask, uint32_t, 36);
CHECK_MEMBER(mrc_ctl_device_attr, ev.ev_op_max_entries, uint32_t, 40);
CHECK_MEMBER(mrc_ctl_device_attr, cc.cc_max_profiles, uint32_t, 48);
CHECK_MEMBER(mrc_ctl_device_attr, cc.algorithms, const char **, 56);
CHECK_MEMBER(mrc_ctl_device_attr, phy_port_mask, uint32_t, 64);
CHECK_MEMBER(mrc_ctl_device_attr, opt_attr, uint32_t, 68);

CHECK_SIZE(mrc_ctl_port_attr, 4, 4);
CHECK_MEMBER(mrc_ctl_port_attr, port_admin_state, enum mrc_ctl_port_admin_state, 0);

CHECK_SIZE(mrc_ctl_ev_fmt_field, 1, 1);
CHECK_MEMBER(mrc_ctl_ev_fmt_field, width, uint8_t, 0);

CHECK_SIZE(mrc_ctl_ev_fmt_profile_attr, 168, 8);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, profile_state, enum mrc_ctl_profile_state, 0);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, cur_profile_state, enum mrc_ctl_profile_state, 4);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, ev_fmt_mode, enum mrc_ctl_ev_fmt_mode, 8);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, ev_fmt_op.op, enum mrc_ctl_ev_fmt_op, 16);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, ev_fmt_op.fmt_fields, struct mrc_ctl_ev_fmt_field *, 24);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, ev_fmt_op.fmt_field_count, int, 32);
CHECK_MEMBER(mrc_ctl_ev_fmt_profile_attr, vendor_cfg, uint8_t[128], 40);

CHECK_SIZE(mrc_ctl_ev, 33, 1);
CHECK_MEMBER(mrc_ctl_ev, val, mrc_ctl_ev_t, 0);
CHECK_MEMBER(mrc_ctl_ev, port, uint8_t, 32);

CHECK_SIZE(mrc_ctl_ev_field, 20, 4);
CHECK_MEMBER(mrc_ctl_ev_field, width, uint32_t, 0);
CHECK_MEMBER(mrc_ctl_ev_field, init_val, uint32_t, 4);
CHECK_MEMBER(mrc_ctl_ev_field, min_val, uint32_t, 8);
CHECK_MEMBER(mrc_ctl_ev_field, max_val, uint32_t, 12);
CHECK_MEMBER(mrc_ctl_ev_field, mask, uint32_t, 16);

CHECK_SIZE(mrc_ctl_ev_op_entry, 76, 4);
CHECK_MEMBER(mrc_ctl_ev_op_entry, ev, struct mrc_ctl_ev, 0);
CHECK_MEMBER(mrc_ctl_ev_op_entry, ev_new, struct mrc_ctl_ev, 33);
CHECK_MEMBER(mrc_ctl_ev_op_entry, state, enum mrc_ctl_ev_state, 68);
CHECK_MEMBER(mrc_ctl_ev_op_entry, flags, uint32_t, 72);

CHECK_SIZE(mrc_ctl_ev_profile_attr, 216, 8);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, profile_state, enum mrc_ctl_profile_state, 0);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, cur_profile_state, enum mrc_ctl_profile_state, 4);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_mode, enum mrc_ctl_ev_mode, 8);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_fmt_profile_id, uint64_t, 16);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_count, uint32_t, 24);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_min_active, uint32_t, 28);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_event_mask, int, 32);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_op.op, enum mrc_ctl_ev_op, 40);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_op.entries, struct mrc_ctl_ev_op_entry *, 48);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_op.entry_count, int, 56);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_fields_op.op, enum mrc_ctl_ev_fields_op, 64);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_fields_op.fields, struct mrc_ctl_ev_field *, 72);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, ev_fields_op.field_count, int, 80);
CHECK_MEMBER(mrc_ctl_ev_profile_attr, vendor_cfg, uint8_t[128], 88);

CHECK_SIZE(mrc_ctl_cc_profile_attr, 152, 8);
CHECK_MEMBER(mrc_ctl_cc_profile_attr, profile_state, enum mrc_ctl_profile_state, 0);
CHECK_MEMBER(mrc_ctl_cc_profile_attr, cur_profile_state, enum mrc_ctl_profile_state, 4);
CHECK_MEMBER(mrc_ctl_cc_profile_attr, algorithm, const char *, 8);
CHECK_MEMBER(mrc_ctl_cc_profile_attr, cc_config, const void *, 16);
CHECK_MEMBER(mrc_ctl_cc_profile_attr, vendor_cfg, uint8_t[128], 24);

CHECK_SIZE(mrc_ctl_cc_nscc_cfg, 52, 4);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, disable_qa, uint8_t, 0);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, adjust_bytes_threshold, uint32_t, 4);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, adjust_period_threshold, uint32_t, 8);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, base_rtt, uint32_t, 12);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, eta, float, 16);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, fi, float, 20);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, fi_scale, float, 24);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, gamma, float, 28);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, max_md_jump, float, 32);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, max_cwnd, uint32_t, 36);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, qa_gate, uint8_t, 40);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, qa_threshold, uint32_t, 44);
CHECK_MEMBER(mrc_ctl_cc_nscc_cfg, target_delay, uint32_t, 48);

CHECK_SIZE(mrc_ctl_ev_event, 56, 8);
CHECK_MEMBER(mrc_ctl_ev_event, profile_id, uint64_t, 0);
CHECK_MEMBER(mrc_ctl_ev_event, ev, struct mrc_ctl_ev, 8);
CHECK_MEMBER(mrc_ctl_ev_event, drop_count, uint32_t, 44);
CHECK_MEMBER(mrc_ctl_ev_event, state, enum mrc_ctl_ev_state, 48);

CHECK_SIZE(mrc_ctl_ep_req, 88, 8);
CHECK_MEMBER(mrc_ctl_ep_req, req_id, uint16_t, 0);
CHECK_MEMBER(mrc_ctl_ep_req, sgid, union ibv_gid, 8);
CHECK_MEMBER(mrc_ctl_ep_req, dgid, union ibv_gid, 24);
CHECK_MEMBER(mrc_ctl_ep_req, ev_fmt_mode, enum mrc_ctl_ev_fmt_mode, 40);
CHECK_MEMBER(mrc_ctl_ep_req, req_ev, struct mrc_ctl_ev, 44);
CHECK_MEMBER(mrc_ctl_ep_req, op.port_status_update.port_status, uint32_t, 80);

CHECK_SIZE(mrc_ctl_ep_rsp, 12, 4);
CHECK_MEMBER(mrc_ctl_ep_rsp, req_id, uint16_t, 0);
CHECK_MEMBER(mrc_ctl_ep_rsp, port, uint8_t, 2);
CHECK_MEMBER(mrc_ctl_ep_rsp, rtt, unsigned int, 4);
CHECK_MEMBER(mrc_ctl_ep_rsp, adj_svc_time, uint8_t, 8);

CHECK_FUNCTION(mrc_ctl_query_device, int, struct ibv_context *, struct mrc_ctl_device_attr *);
CHECK_FUNCTION(mrc_ctl_query_device_ex, int, struct ibv_context *, struct mrc_context *,
	       struct mrc_ctl_device_attr *, int *);
CHECK_FUNCTION(mrc_ctl_query_version, void, uint32_t *, uint32_t *, uint32_t *, uint32_t *);
CHECK_FUNCTION(mrc_ctl_query_port, int, struct mrc_context *, uint8_t, struct mrc_ctl_port_attr *,
	       int);
CHECK_FUNCTION(mrc_ctl_modify_port, int, struct mrc_context *, uint8_t, struct mrc_ctl_port_attr *,
	       int);
CHECK_FUNCTION(mrc_ctl_modify_ev_fmt_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_ev_fmt_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_query_ev_fmt_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_ev_fmt_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_modify_ev_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_ev_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_query_ev_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_ev_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_modify_cc_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_cc_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_query_cc_profile, int, struct mrc_context *, uint64_t,
	       struct mrc_ctl_cc_profile_attr *, int);
CHECK_FUNCTION(mrc_ctl_create_ev_event_cq, struct mrc_cq *, struct mrc_context *, int, void *,
	       struct mrc_comp_channel *, int);
CHECK_FUNCTION(mrc_ctl_poll_ev_event, int, struct mrc_cq *, int, struct mrc_ctl_ev_event *);
CHECK_FUNCTION(mrc_ctl_ep_batch_send_wait, int, struct mrc_context *, uint8_t,
	       enum mrc_ctl_ep_op_type, struct mrc_ctl_ep_req *, int, uint32_t,
	       struct mrc_ctl_ep_rsp *, int *);
