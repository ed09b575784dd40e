/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The OCP MRC controller API, version 1.0.1: see mrc_ctl(7). Link with -lmrc.
 *
 * Unless they say otherwise, functions return 0, or -1 and set errno. Changes
 * and endpoint operations need CAP_NET_ADMIN. Ports are numbered from 1.
 */
#ifndef _MRC_CTL_API_H_
#define _MRC_CTL_API_H_

#include <stdint.h>
#include <infiniband/verbs.h>
#include <mrc.h>
#include <mrc_ctl_api_ver.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MRC_CTL_MAX_VENDOR_CFG_SIZE 128
#define MRC_CTL_EV_MAX_BYTES 32

/* Devices */

enum mrc_ctl_protocol_version {
	MRC_CTL_PROTOCOL_VERSION_0 = 0,
	MRC_CTL_PROTOCOL_VERSION_1 = 1 << 0,
};

enum mrc_ctl_attr_opt {
	MRC_CTL_OPT_CAP_EV_PROFILE_MODIFY_ONLINE = 1 << 0,
	MRC_CTL_OPT_CAP_CC_PROFILE_MODIFY_ONLINE = 1 << 1,
	MRC_CTL_OPT_CAP_EV_EVENT = 1 << 2,
	/* A limitation: explicit EVs have to be consecutive. */
	MRC_CTL_OPT_CAP_EV_EXPLICIT_RANGE = 1 << 3,
	MRC_CTL_OPT_CAP_EV_EVENT_PRECISE_DROP_CNT = 1 << 4,
	MRC_CTL_OPT_CAP_EP_OP_EV_PROBE = 1 << 5,
};

struct mrc_ctl_device_attr {
	uint32_t mrc_ctl_protocol_version; /* enum mrc_ctl_protocol_version bits */
	struct {
		uint32_t ev_max_fmt_profiles;
		uint32_t ev_max_profiles;
		uint32_t ev_max_count; /* in all profiles together */
		uint32_t ev_free_count;
		uint32_t ev_max_count_profile;
		uint32_t ev_count_align;
		uint32_t ev_max_width; /* bits */
		uint32_t ev_fmt_mode_mask; /* enum mrc_ctl_ev_fmt_mode bits */
		uint32_t ev_mode_mask; /* enum mrc_ctl_ev_mode bits */
		uint32_t ev_op_max_entries; /* 0 for no limit */
	} ev;
	struct {
		uint32_t cc_max_profiles;
		const char **algorithms; /* the library's; ends with NULL */
	} cc;
	uint32_t phy_port_mask; /* bit N for port N */
	uint32_t opt_attr; /* enum mrc_ctl_attr_opt bits */
};

void mrc_ctl_query_version(uint32_t *current, uint32_t *last_supported, uint32_t *vendor_current,
			   uint32_t *vendor_last_supported);
int mrc_ctl_query_device(struct ibv_context *verbs, struct mrc_ctl_device_attr *attr);
#if MRC_CTL_API_VER(1, 0, 1) <= MRC_CTL_API_VER_USED
int mrc_ctl_query_device_ex(struct ibv_context *verbs, struct mrc_context *context,
			    struct mrc_ctl_device_attr *attr, int *supported);
#endif

/* Ports, which are the device's planes */

enum mrc_ctl_port_admin_state {
	MRC_CTL_PORT_ADMIN_DISABLED = 0,
	MRC_CTL_PORT_ADMIN_ENABLED = 1,
};

enum mrc_ctl_port_attr_mask {
	MRC_CTL_PORT_ADMIN_STATE = 1 << 0,
};

struct mrc_ctl_port_attr {
	enum mrc_ctl_port_admin_state port_admin_state;
};

int mrc_ctl_query_port(struct mrc_context *context, uint8_t port, struct mrc_ctl_port_attr *attr,
		       int mask);
int mrc_ctl_modify_port(struct mrc_context *context, uint8_t port, struct mrc_ctl_port_attr *attr,
			int mask);

/* A profile of any kind moves one step at a time. An id that is not in use is in INIT. */
enum mrc_ctl_profile_state {
	MRC_CTL_PROFILE_INIT = 0,
	MRC_CTL_PROFILE_OFFLINE = 1,
	MRC_CTL_PROFILE_ONLINE = 2,
};

/* EV format profiles: where an EV goes in a packet */

enum mrc_ctl_ev_fmt_mode {
	MRC_CTL_EV_FMT_MODE_STEV = 1 << 0,
	MRC_CTL_EV_FMT_MODE_SRV6 = 1 << 1,
	MRC_CTL_EV_FMT_MODE_UDP = 1 << 2,
};

enum mrc_ctl_ev_fmt_op {
	MRC_CTL_EV_FMT_OP_MODIFY_FIELDS = 0,
	MRC_CTL_EV_FMT_OP_QUERY_FIELDS = 1,
};

/* Here and below, INT32_MIN is bit 31 as an int. */
enum mrc_ctl_ev_fmt_profile_attr_mask {
	MRC_CTL_EV_FMT_PROFILE_STATE = 1 << 0,
	MRC_CTL_EV_FMT_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_EV_FMT_PROFILE_MODE = 1 << 2,
	MRC_CTL_EV_FMT_PROFILE_OP = 1 << 3,
	MRC_CTL_EV_FMT_VENDOR_CFG = INT32_MIN,
};

struct mrc_ctl_ev_fmt_field {
	uint8_t width; /* bits */
};

struct mrc_ctl_ev_fmt_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state;
	enum mrc_ctl_ev_fmt_mode ev_fmt_mode;
	struct {
		enum mrc_ctl_ev_fmt_op op;
		struct mrc_ctl_ev_fmt_field *fmt_fields;
		int fmt_field_count; /* a query stores how many there are */
	} ev_fmt_op;
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

int mrc_ctl_modify_ev_fmt_profile(struct mrc_context *context, uint64_t id,
				  struct mrc_ctl_ev_fmt_profile_attr *attr, int mask);
int mrc_ctl_query_ev_fmt_profile(struct mrc_context *context, uint64_t id,
				 struct mrc_ctl_ev_fmt_profile_attr *attr, int mask);

/* EV profiles: the paths that QPs spray over */

/* A string of bits, from the top bit of the first byte. */
typedef uint8_t mrc_ctl_ev_t[MRC_CTL_EV_MAX_BYTES];

struct mrc_ctl_ev {
	mrc_ctl_ev_t val;
	uint8_t port;
};

/* What each place of an explicit profile holds until it is replaced. */
#ifdef __cplusplus
#define MRC_CTL_EV_UNPOPULATED (mrc_ctl_ev())
#else
#define MRC_CTL_EV_UNPOPULATED ((struct mrc_ctl_ev){ { 0 }, 0 })
#endif

enum mrc_ctl_ev_state {
	MRC_CTL_EV_GOOD = 1 << 0,
	MRC_CTL_EV_ASSUMED_BAD = 1 << 1,
	MRC_CTL_EV_DENIED = 1 << 2,
	MRC_CTL_EV_UNKNOWN = INT32_MIN,
};

enum mrc_ctl_ev_mode {
	MRC_CTL_EV_MODE_AUTO = 1 << 0,
	MRC_CTL_EV_MODE_EXP = 1 << 1,
	MRC_CTL_EV_MODE_GEN = 1 << 2,
};

enum mrc_ctl_ev_op {
	MRC_CTL_EV_OP_REPLACE_EV = 0,
	MRC_CTL_EV_OP_MODIFY_EV_STATE = 1,
	MRC_CTL_EV_OP_QUERY_EV_STATE = 2,
	MRC_CTL_EV_OP_QUERY_EV_ARRAY = 3,
};

enum mrc_ctl_ev_op_flags {
	MRC_CTL_EV_OP_F_ALL_COPIES = 1 << 0,
};

enum mrc_ctl_ev_fields_op {
	MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS = 0,
	MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS = 1,
};

enum mrc_ctl_ev_profile_attr_mask {
	MRC_CTL_EV_PROFILE_STATE = 1 << 0,
	MRC_CTL_EV_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_EV_PROFILE_MODE = 1 << 2,
	MRC_CTL_EV_PROFILE_FMT_ID = 1 << 3,
	MRC_CTL_EV_PROFILE_COUNT = 1 << 4,
	MRC_CTL_EV_PROFILE_MIN_ACTIVE = 1 << 5,
	MRC_CTL_EV_PROFILE_EVENT_MASK = 1 << 6,
	/* These two exclude each other. */
	MRC_CTL_EV_PROFILE_EV_OP = 1 << 7,
	MRC_CTL_EV_PROFILE_EV_FIELDS_OP = 1 << 8,
	MRC_CTL_EV_PROFILE_VENDOR_CFG = INT32_MIN,
};

/* What fills one field of the format: @init_val, with the EV's next bits where @mask is set. */
struct mrc_ctl_ev_field {
	uint32_t width;
	uint32_t init_val;
	uint32_t min_val; /* of those bits, in a generated EV */
	uint32_t max_val;
	uint32_t mask;
};

struct mrc_ctl_ev_op_entry {
	struct mrc_ctl_ev ev;
	struct mrc_ctl_ev ev_new;
	enum mrc_ctl_ev_state state;
	uint32_t flags; /* enum mrc_ctl_ev_op_flags bits */
};

struct mrc_ctl_ev_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state;
	enum mrc_ctl_ev_mode ev_mode;
	uint64_t ev_fmt_profile_id;
	uint32_t ev_count;
	uint32_t ev_min_active;
	int ev_event_mask; /* MRC_CTL_EV_GOOD and MRC_CTL_EV_ASSUMED_BAD */
	struct {
		enum mrc_ctl_ev_op op;
		struct mrc_ctl_ev_op_entry *entries;
		int entry_count; /* a query of the array stores how many there are */
	} ev_op;
	struct {
		enum mrc_ctl_ev_fields_op op;
		struct mrc_ctl_ev_field *fields;
		int field_count; /* a query stores how many there are */
	} ev_fields_op;
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

int mrc_ctl_modify_ev_profile(struct mrc_context *context, uint64_t id,
			      struct mrc_ctl_ev_profile_attr *attr, int mask);
int mrc_ctl_query_ev_profile(struct mrc_context *context, uint64_t id,
			     struct mrc_ctl_ev_profile_attr *attr, int mask);

/* Congestion control profiles */

enum mrc_ctl_cc_profile_attr_mask {
	MRC_CTL_CC_PROFILE_STATE = 1 << 0,
	MRC_CTL_CC_PROFILE_CUR_STATE = 1 << 1,
	MRC_CTL_CC_PROFILE_ALGORITHM = 1 << 2,
	MRC_CTL_CC_PROFILE_CONFIG = 1 << 3,
	MRC_CTL_CC_PROFILE_VENDOR_CFG = INT32_MIN,
};

struct mrc_ctl_cc_profile_attr {
	enum mrc_ctl_profile_state profile_state;
	enum mrc_ctl_profile_state cur_profile_state;
	const char *algorithm; /* one of the device's, or NULL for none */
	const void *cc_config;
	uint8_t vendor_cfg[MRC_CTL_MAX_VENDOR_CFG_SIZE];
};

/* The cc_config of "uet-1.0-nscc". What is 0 is derived from base_rtt and max_cwnd. */
struct mrc_ctl_cc_nscc_cfg {
	uint8_t disable_qa;
	uint32_t adjust_bytes_threshold;
	uint32_t adjust_period_threshold; /* ns */
	uint32_t base_rtt; /* ns */
	float eta; /* bytes */
	float fi; /* bytes */
	float fi_scale;
	float gamma;
	float max_md_jump;
	uint32_t max_cwnd; /* bytes */
	uint8_t qa_gate;
	uint32_t qa_threshold; /* ns */
	uint32_t target_delay; /* ns */
};

int mrc_ctl_modify_cc_profile(struct mrc_context *context, uint64_t id,
			      struct mrc_ctl_cc_profile_attr *attr, int mask);
/* What cc_config then points to lasts until the next such query on @context. */
int mrc_ctl_query_cc_profile(struct mrc_context *context, uint64_t id,
			     struct mrc_ctl_cc_profile_attr *attr, int mask);

/* EV events */

/* The version that the context was created with has to agree on whether there is a state. */
struct mrc_ctl_ev_event {
	uint64_t profile_id;
	struct mrc_ctl_ev ev;
	uint32_t drop_count; /* not 0 if events were lost just before this one */
#if MRC_CTL_API_VER(1, 0, 1) <= MRC_CTL_API_VER_USED
	enum mrc_ctl_ev_state state;
#endif
};

/* Returns NULL and sets errno on failure. mrc_destroy_cq() frees it. */
struct mrc_cq *mrc_ctl_create_ev_event_cq(struct mrc_context *context, int cqe, void *cq_context,
					  struct mrc_comp_channel *channel, int comp_vector);
/* Returns how many it stored, or a negated errno value. */
int mrc_ctl_poll_ev_event(struct mrc_cq *cq, int count, struct mrc_ctl_ev_event *events);

/* Endpoint operations, which need no QP */

enum mrc_ctl_ep_op_type {
	MRC_CTL_EP_OP_EV_PROBE = 0,
	MRC_CTL_EP_OP_PORT_STATUS_UPDATE = 1,
};

struct mrc_ctl_ep_req {
	uint16_t req_id;
	union ibv_gid sgid;
	union ibv_gid dgid;
	enum mrc_ctl_ev_fmt_mode ev_fmt_mode;
	struct mrc_ctl_ev req_ev; /* expanded, as on the wire */
	union {
		struct {
			uint32_t port_status; /* bit N if port N works */
		} port_status_update;
	} op;
};

struct mrc_ctl_ep_rsp {
	uint16_t req_id;
	uint8_t port; /* of arrival */
	unsigned int rtt; /* ns */
	uint8_t adj_svc_time; /* not 0 if rtt leaves out the responder's service time */
};

/* @responses has room for @count. It and *@answered are filled after ETIMEDOUT too. */
int mrc_ctl_ep_batch_send_wait(struct mrc_context *context, uint8_t dscp,
			       enum mrc_ctl_ep_op_type op, struct mrc_ctl_ep_req *requests,
			       int count, uint32_t timeout_ns, struct mrc_ctl_ep_rsp *responses,
			       int *answered);

#ifdef __cplusplus
}
#endif

#endif /* _MRC_CTL_API_H_ */
