/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What verbs programs can ask of an mrc device beyond verbs. Link with -lmrc. */
#ifndef INFINIBAND_MRCDV_H
#define INFINIBAND_MRCDV_H

#include <infiniband/verbs.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The QP type that places packets as they arrive. Using it needs no -lmrc. */
#define IBV_QPT_MRC IBV_QPT_DRIVER

enum mrcdv_qp_attr_mask {
	/* As responder: up to and including the step to RTR. */
	MRCDV_QP_MPR_DEST = 1 << 0,
	MRCDV_QP_MAX_WIMM_DEST = 1 << 1,
	MRCDV_QP_CAPS = 1 << 2,
	/* As requester: up to and including the step to RTS. */
	MRCDV_QP_MPR = 1 << 3,
	MRCDV_QP_MAX_WIMM = 1 << 4,
	MRCDV_QP_TIMEOUT = 1 << 5,
	MRCDV_QP_RETRY = 1 << 6,
};

enum mrcdv_qp_caps {
	MRCDV_QP_CAP_PEER_NO_TRIM_NACK = 1 << 0,
	/* To be set at both ends or at neither. */
	MRCDV_QP_CAP_DYNAMIC_MPR = 1 << 1,
	MRCDV_QP_CAP_PEER_NO_SERVICE_TIME = 1 << 2,
};

/* As retry_exp: never give up. */
#define MRCDV_RETRY_FOREVER 25

/**
 * struct mrcdv_qp_attr - MRC's own QP attributes
 * @comp_mask: enum mrcdv_qp_attr_mask. Only the members that it names are read,
 *	which is what lets later versions add members at the end.
 * @caps: enum mrcdv_qp_caps
 * @max_wimm: WriteIMMs that this QP keeps in flight; at most the peer's @max_wimm_dest
 * @max_wimm_dest: WriteIMMs that it lets the peer keep in flight
 * @mpr: the PSN window that it sends into, in units of 128 packets; at most the
 *	peer's @mpr_dest
 * @mpr_dest: the PSN window that it receives into
 * @timeout: 1.024 us * 2^@timeout, at most 24; overrides the verbs timeout
 * @retry_linear: retries at that interval, at most 7
 * @retry_exp: further retries at doubling intervals, at most 24, or
 *	MRCDV_RETRY_FOREVER. MRCDV_QP_RETRY names both counts, which override
 *	the verbs retry count.
 */
struct mrcdv_qp_attr {
	uint64_t comp_mask;
	uint32_t caps;
	uint16_t max_wimm;
	uint16_t max_wimm_dest;
	uint8_t mpr;
	uint8_t mpr_dest;
	uint8_t timeout;
	uint8_t retry_linear;
	uint8_t retry_exp;
};

/**
 * mrcdv_modify_qp() - ibv_modify_qp() with MRC's attributes in the same step
 * @qp: a QP of either type
 * @attr: as for ibv_modify_qp(); may be NULL if @attr_mask is 0
 * @attr_mask: as for ibv_modify_qp()
 * @mrc_attr: may be NULL
 *
 * Return: 0, or an errno value and nothing has changed. EOPNOTSUPP means that @qp
 * is another driver's, or that a bit of the mask is unknown to this version.
 */
int mrcdv_modify_qp(struct ibv_qp *qp, const struct ibv_qp_attr *attr, int attr_mask,
		    const struct mrcdv_qp_attr *mrc_attr);

#ifdef __cplusplus
}
#endif

#endif /* INFINIBAND_MRCDV_H */
