/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The OCP MRC application API: RDMA Write, with or without an immediate, over many
 * paths. Devices, PDs, MRs, work requests and completions are libibverbs'.
 *
 * The OCP fixes every name, value and layout here. See libmrc(7), and the page of
 * each function. Every call that fails sets errno, whatever it returns.
 */
#ifndef _MRC_API_H_
#define _MRC_API_H_

#include <stdint.h>

#include <infiniband/verbs.h>
#include <mrc_api_ver.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MRC_MAX_VENDOR_CFG_SIZE 128

struct mrc_comp_channel;
struct mrc_context;
struct mrc_cq;
struct mrc_qp;
struct mrc_qp_hint;

/* Devices and contexts */

enum mrc_protocol_version {
	MRC_PROTOCOL_VERSION_0 = 0, /* the library's choice */
	MRC_PROTOCOL_VERSION_1 = 1 << 0,
};

enum mrc_device_cap {
	MRC_DEVICE_CAP_TRIM_NACK = 1 << 0,
	MRC_DEVICE_CAP_DYNAMIC_MPR = 1 << 1,
	MRC_DEVICE_CAP_SVC_TIME = 1 << 2,
};

struct mrc_device_attr {
	uint32_t mrc_protocol_version; /* a set of enum mrc_protocol_version */
	struct {
		uint16_t max_wimm;
		uint16_t max_wimm_dest;
	} wimm_attr;
	struct {
		uint8_t max_mpr; /* both in units of 128 packets */
		uint8_t mpr_resolution;
	} mpr_attr;
	struct {
		uint32_t max_qp_hint;
	} qp_attr;
	uint32_t cap; /* enum mrc_device_cap */
};

/* An extension: the tag that programs written for NVIDIA's SDK use. */
#if !defined(mrc_attr) && !defined(MRC_NO_SDK_ALIASES)
#define mrc_attr mrc_device_attr
#endif

/* Each is an MRC_API_VER(), or 0 for the newest. */
struct mrc_context_attr {
	uint32_t mrc_api_version_used;
	uint32_t mrc_vendor_api_version_used;
};

void mrc_query_version(uint32_t *current, uint32_t *oldest, uint32_t *vendor_current,
		       uint32_t *vendor_oldest);

/* These return 0 or -1. Another driver's device is no error: *@supported is 0. */
int mrc_query_device(struct ibv_context *verbs, struct mrc_device_attr *attr, int *supported);
#if (MRC_API_VER_USED) >= MRC_API_VER(1, 0, 1)
int mrc_query_device_ex(struct ibv_context *verbs, struct mrc_context *context,
			struct mrc_device_attr *attr, int *supported);
#endif

/* @attr may be NULL. */
struct mrc_context *mrc_create_context(struct ibv_context *verbs, struct mrc_context_attr *attr);
/* Also destroys the objects that are left in it. Returns 0 or -1. */
int mrc_destroy_context(struct mrc_context *context);

/* Completions */

/* These two return 0 or an errno value. */
int mrc_create_comp_channel(struct mrc_context *context, struct mrc_comp_channel **result);
int mrc_destroy_comp_channel(struct mrc_comp_channel *channel);
/* The descriptor is for poll() and for setting O_NONBLOCK. Returns 0 or -1. */
int mrc_get_comp_channel_fd(struct mrc_comp_channel *channel, int *fd);

struct mrc_cq *mrc_create_cq(struct mrc_context *context, int cqe, void *cq_context,
			     struct mrc_comp_channel *channel, int comp_vector);
/* Waits until its events are acknowledged. Returns 0 or an errno value. */
int mrc_destroy_cq(struct mrc_cq *cq);
/* Returns the number of completions, or -1. */
int mrc_poll_cq(struct mrc_cq *cq, int count, struct ibv_wc *wc);

/* Returns 0 or an errno value. */
int mrc_req_notify_cq(struct mrc_cq *cq, int solicited_only);
/* Returns 0 or -1. */
int mrc_get_cq_event(struct mrc_comp_channel *channel, struct mrc_cq **cq, void **cq_context);
void mrc_ack_cq_events(struct mrc_cq *cq, unsigned int count);

/* Hints: what a program knows of the traffic of a group of QPs */

/* Bit 31 is spelled INT32_MIN so that these enums are signed in C++ too. */
enum mrc_qp_hint_attr_mask {
	MRC_QP_HINT_NUM_QPS_PER_PEER = 1 << 0,
	MRC_QP_HINT_NUM_SEND_PEERS = 1 << 1,
	MRC_QP_HINT_NUM_REMOTE_RECV_PEERS = 1 << 2,
	MRC_QP_HINT_VENDOR_CFG = INT32_MIN,
};

struct mrc_qp_hint_attr {
	int num_qps_per_peer; /* that send to one address at the same time */
	int num_send_peers; /* addresses that they send to at the same time */
	int num_remote_recv_peers; /* hosts that send to each of those */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

struct mrc_qp_hint_init_attr {
	struct mrc_qp_hint_attr attr;
};

struct mrc_qp_hint *mrc_create_qp_hint(struct mrc_context *context,
				       struct mrc_qp_hint_init_attr *init_attr);
/* These return 0 or -1. */
int mrc_destroy_qp_hint(struct mrc_qp_hint *hint);
int mrc_query_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int mask);
int mrc_modify_qp_hint(struct mrc_qp_hint *hint, struct mrc_qp_hint_attr *attr, int mask);

/* Queue pairs */

struct mrc_qp_init_attr {
	void *qp_context;
	struct mrc_cq *send_cq;
	struct mrc_cq *recv_cq;
	struct ibv_qp_cap cap; /* in: the least wanted; out: what was granted */
	int sq_sig_all;
	struct ibv_pd *pd;
	uint64_t send_ops_flags; /* enum ibv_qp_create_send_ops_flags, or 0 for both writes */
	enum mrc_protocol_version protocol_version;
};

enum mrc_qp_attr_mask {
	MRC_QP_MAX_WIMM = 1 << 0,
	MRC_QP_MAX_WIMM_DEST = 1 << 1,
	MRC_QP_MPR = 1 << 2,
	MRC_QP_MPR_DEST = 1 << 3,
	MRC_QP_TIMEOUT = 1 << 4,
	MRC_QP_EV_PROFILE_ID = 1 << 5,
	MRC_QP_CC_PROFILE_ID = 1 << 6,
	MRC_QP_HINT = 1 << 7,
	MRC_QP_RETRY_CNT = 1 << 8,
	MRC_QP_CAP = 1 << 9,
	MRC_QP_VENDOR_CFG = INT32_MIN,
};

enum mrc_qp_cap {
	MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED = 1 << 0,
	MRC_QP_CAP_DYNAMIC_MPR = 1 << 1, /* to be set at both ends */
	MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED = 1 << 2,
};

/* All are optional. Members that end in _dest are for the QP as a receiver. */
struct mrc_qp_attr {
	struct {
		uint8_t mpr; /* PSN windows, in units of 128 packets */
		uint8_t mpr_dest;
	} mpr;
	struct {
		uint16_t max_wimm; /* WriteIMMs in flight */
		uint16_t max_wimm_dest;
	} wimm;
	uint8_t timeout; /* 1.024 us * 2^timeout; at most 24 */
	struct {
		uint64_t ev_profile_id;
		uint64_t cc_profile_id;
	} profile;
	struct {
		uint8_t linear_cnt; /* retries at that interval; at most 7 */
		uint8_t exp_cnt; /* then at doubling ones; at most 25, which is for ever */
	} retry;
	struct mrc_qp_hint *qp_hint;
	uint32_t cap; /* enum mrc_qp_cap */
	uint8_t vendor_cfg[MRC_MAX_VENDOR_CFG_SIZE];
};

struct mrc_qp *mrc_create_qp(struct mrc_context *context, struct mrc_qp_init_attr *init_attr);
/* Returns 0 or -1. */
int mrc_get_qpn(struct mrc_qp *qp, uint32_t *qpn);

/* These return 0 or an errno value. A structure whose mask is 0 may be NULL. */
int mrc_destroy_qp(struct mrc_qp *qp);
int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *verbs_attr, int verbs_mask,
		  struct mrc_qp_attr *attr, int mask);
int mrc_query_qp(struct mrc_qp *qp, struct ibv_qp_attr *verbs_attr, int verbs_mask,
		 struct mrc_qp_attr *attr, int mask, struct mrc_qp_init_attr *init_attr);
int mrc_post_send(struct mrc_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
/* Each incoming WriteIMM takes a receive. One that finds none is fatal to the QP. */
int mrc_post_recv(struct mrc_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* Asynchronous events */

struct mrc_async_event {
	union {
		struct mrc_cq *cq;
		struct mrc_qp *qp;
		int port_num;
	} element;
	enum ibv_event_type event_type;
};

/* Takes from the same queue as ibv_get_async_event(). Returns 0 or -1. */
int mrc_get_async_event(struct mrc_context *context, struct mrc_async_event *event);
void mrc_ack_async_event(struct mrc_async_event *event);

#ifdef __cplusplus
}
#endif

#endif /* _MRC_API_H_ */
