// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Modifies and queries QPs.
 *
 * Programs omit attributes that the API requires and pass ones that it calls
 * unsupported, while the kernel holds to RC's masks. So each call is first turned
 * into the step that RC would take.
 */
#include <string.h>

#include "api.h"

#define ALL_ATTRS                                                                                 \
	(MRC_QP_MAX_WIMM | MRC_QP_MAX_WIMM_DEST | MRC_QP_MPR | MRC_QP_MPR_DEST | MRC_QP_TIMEOUT | \
	 MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID | MRC_QP_HINT | MRC_QP_RETRY_CNT |           \
	 MRC_QP_CAP | MRC_QP_VENDOR_CFG)
#define ALL_CAPS                                                          \
	(MRC_QP_CAP_TRIM_NACK_DEST_UNSUPPORTED | MRC_QP_CAP_DYNAMIC_MPR | \
	 MRC_QP_CAP_SVC_TIME_DEST_UNSUPPORTED)

/* Verbs attributes that are taken at any step, and passed on only at those of RC. */
#define RTR_ATTRS (IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC)
#define RTS_ATTRS (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)

#define TIMEOUT_UNIT_NS 1024ULL
#define MAX_TIMEOUT 24
#define MAX_RETRY_CNT 7
/* Verbs counts time in units four times as long. */
#define TIMEOUT_SHIFT 2
/* How long a peer may stay silent if the program names no valid retry count. */
#define DEFAULT_PATIENCE_NS 8000000000ULL

/* One command for the kernel. */
struct step {
	struct ibv_qp_attr attr;
	int mask;
	struct mrc_modify_qp_cmd cmd;
};

/* Sets a verbs attribute that the program has not. */
#define SUPPLY(step, bit, member, value)               \
	do {                                           \
		if (!((step)->mask & (bit)))           \
			(step)->attr.member = (value); \
		(step)->mask |= (bit);                 \
	} while (0)

#define SET(step, name, member, value)                         \
	do {                                                   \
		(step)->cmd.comp_mask |= MRC_MODIFY_QP_##name; \
		(step)->cmd.member = (value);                  \
	} while (0)

/* A window or limit of 0 is how programs say that they know no better than the default. */
static void encode(struct step *step, const struct mrc_qp_attr *attr, int mask)
{
	if ((mask & MRC_QP_MAX_WIMM) && attr->wimm.max_wimm)
		SET(step, MAX_WIMM, max_wimm, attr->wimm.max_wimm);
	if ((mask & MRC_QP_MAX_WIMM_DEST) && attr->wimm.max_wimm_dest)
		SET(step, MAX_WIMM_DEST, max_wimm_dest, attr->wimm.max_wimm_dest);
	if ((mask & MRC_QP_MPR) && attr->mpr.mpr)
		SET(step, MPR, mpr, attr->mpr.mpr);
	if ((mask & MRC_QP_MPR_DEST) && attr->mpr.mpr_dest)
		SET(step, MPR_DEST, mpr_dest, attr->mpr.mpr_dest);
	if (mask & MRC_QP_TIMEOUT)
		SET(step, TIMEOUT, timeout, attr->timeout);
	if (mask & MRC_QP_EV_PROFILE_ID)
		SET(step, EV_PROFILE, ev_profile, attr->profile.ev_profile_id);
	if (mask & MRC_QP_CC_PROFILE_ID)
		SET(step, CC_PROFILE, cc_profile, attr->profile.cc_profile_id);
	if (mask & MRC_QP_RETRY_CNT) {
		SET(step, RETRY, retry_linear, attr->retry.linear_cnt);
		step->cmd.retry_exp = attr->retry.exp_cnt;
	}
	/* These bits have the values of the kernel's. */
	if (mask & MRC_QP_CAP)
		SET(step, CAPS, caps, attr->cap);
}

static void complete_init(struct step *step)
{
	SUPPLY(step, IBV_QP_PORT, port_num, MRCV_PORT);
	SUPPLY(step, IBV_QP_PKEY_INDEX, pkey_index, 0);
	SUPPLY(step, IBV_QP_ACCESS_FLAGS, qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
}

static int complete_rtr(const struct mrc_qp *qp, struct step *step)
{
	struct ibv_port_attr port = {};
	int err = mrcv_query_port(qp->verbs->context, MRCV_PORT, &port);

	SUPPLY(step, IBV_QP_PATH_MTU, path_mtu, port.active_mtu);
	SUPPLY(step, IBV_QP_RQ_PSN, rq_psn, 0);
	step->attr.ah_attr.is_global = 1;
	if (!step->attr.ah_attr.port_num)
		step->attr.ah_attr.port_num = MRCV_PORT;
	return err;
}

/* The fewest retries at doubling intervals that, after all the linear ones, make the default. */
static uint8_t patient_retries(unsigned int timeout)
{
	uint64_t interval = TIMEOUT_UNIT_NS << (timeout < MAX_TIMEOUT ? timeout : MAX_TIMEOUT);
	uint64_t waited = (MAX_RETRY_CNT + 1) * interval;
	uint8_t count = 0;

	while (waited < DEFAULT_PATIENCE_NS)
		waited += interval << ++count;
	return count;
}

/*
 * Programs send to a peer that is not ready yet, with a timeout of half a
 * millisecond and a count of 14. Seven retries, the most that verbs has, will not do.
 */
static void choose_retries(struct step *step, const struct mrc_modify_qp_cmd *now)
{
	unsigned int timeout = now->timeout;

	if (((now->comp_mask | step->cmd.comp_mask) & MRC_MODIFY_QP_RETRY) ||
	    ((step->mask & IBV_QP_RETRY_CNT) && step->attr.retry_cnt <= MAX_RETRY_CNT))
		return;
	if (step->cmd.comp_mask & MRC_MODIFY_QP_TIMEOUT) {
		timeout = step->cmd.timeout;
	} else if ((step->mask & IBV_QP_TIMEOUT) && !(now->comp_mask & MRC_MODIFY_QP_TIMEOUT)) {
		if (!step->attr.timeout)
			return; /* which never gives up */
		timeout = step->attr.timeout + TIMEOUT_SHIFT;
	}
	SET(step, RETRY, retry_linear, MAX_RETRY_CNT);
	step->cmd.retry_exp = patient_retries(timeout);
}

/* A program that lowers only what it accepts has done the same at the other end. */
static void choose_windows(struct step *step, const struct mrc_modify_qp_cmd *now)
{
	uint32_t given = now->comp_mask | step->cmd.comp_mask;

	if (!(given & MRC_MODIFY_QP_MPR) && now->mpr_dest < now->mpr)
		SET(step, MPR, mpr, now->mpr_dest);
	if (!(given & MRC_MODIFY_QP_MAX_WIMM) && now->max_wimm_dest < now->max_wimm)
		SET(step, MAX_WIMM, max_wimm, now->max_wimm_dest);
}

static int complete_rts(const struct mrc_qp *qp, struct step *step)
{
	struct mrc_modify_qp_cmd now;
	int err = mrcv_query_mrc_attr(qp->verbs, &now);

	if (err)
		return err;
	SUPPLY(step, IBV_QP_SQ_PSN, sq_psn, 0);
	if (qp->verbs_timeout >= 0)
		SUPPLY(step, IBV_QP_TIMEOUT, timeout, qp->verbs_timeout);
	if (qp->verbs_retry_cnt >= 0)
		SUPPLY(step, IBV_QP_RETRY_CNT, retry_cnt, qp->verbs_retry_cnt);
	choose_retries(step, &now);
	choose_windows(step, &now);
	return 0;
}

static int complete(const struct mrc_qp *qp, struct step *step)
{
	struct ibv_qp_init_attr unused;
	struct ibv_qp_attr now;
	enum ibv_qp_state to;
	int err;

	err = mrcv_query_qp(qp->verbs, &now, IBV_QP_STATE, &unused);
	if (err)
		return err;
	if (((step->mask & IBV_QP_CUR_STATE) && step->attr.cur_qp_state != now.qp_state) ||
	    ((step->mask & IBV_QP_PORT) && step->attr.port_num > MRCV_PORT))
		return EINVAL;
	step->mask &= ~(IBV_QP_CUR_STATE | IBV_QP_PORT);

	to = step->mask & IBV_QP_STATE ? step->attr.qp_state : now.qp_state;
	if (now.qp_state == IBV_QPS_INIT && to == IBV_QPS_RTR) {
		step->mask &= ~RTS_ATTRS;
		return complete_rtr(qp, step);
	}
	step->mask &= ~RTR_ATTRS;
	if (now.qp_state == IBV_QPS_RTR && to == IBV_QPS_RTS)
		return complete_rts(qp, step);
	step->mask &= ~RTS_ATTRS;
	if (now.qp_state == IBV_QPS_RESET && to == IBV_QPS_INIT)
		complete_init(step);
	return 0;
}

/* Programs ask for an MTU of 4096 whatever the port's, and both ends then settle on that. */
static int submit(struct mrc_qp *qp, struct step *step)
{
	int err;

	do {
		err = mrcv_modify_qp_with(qp->verbs, &step->attr, step->mask, step->cmd);
	} while (err == EMSGSIZE && --step->attr.path_mtu >= IBV_MTU_256);
	return err;
}

static void set_hint(struct mrc_qp *qp, struct mrc_qp_hint *hint)
{
	mrca_hint_get(hint);
	mrca_hint_put(qp->hint);
	qp->hint = hint;
}

/* Back to the state after creation. */
void mrca_qp_forget_attr(struct mrc_qp *qp)
{
	set_hint(qp, NULL);
	memset(qp->vendor_cfg, 0, sizeof(qp->vendor_cfg));
	qp->verbs_timeout = -1;
	qp->verbs_retry_cnt = -1;
}

static void remember(struct mrc_qp *qp, const struct ibv_qp_attr *verbs_attr, int verbs_mask,
		     const struct mrc_qp_attr *attr, int mask)
{
	if (verbs_mask & IBV_QP_TIMEOUT)
		qp->verbs_timeout = verbs_attr->timeout;
	if (verbs_mask & IBV_QP_RETRY_CNT)
		qp->verbs_retry_cnt = verbs_attr->retry_cnt;
	if (mask & MRC_QP_HINT)
		set_hint(qp, attr->qp_hint);
	if (mask & MRC_QP_VENDOR_CFG)
		memcpy(qp->vendor_cfg, attr->vendor_cfg, sizeof(qp->vendor_cfg));
	if ((verbs_mask & IBV_QP_STATE) && verbs_attr->qp_state == IBV_QPS_RESET)
		mrca_qp_forget_attr(qp);
}

static bool arguments_ok(const struct mrc_qp *qp, const struct ibv_qp_attr *verbs_attr,
			 int verbs_mask, const struct mrc_qp_attr *attr, int mask)
{
	return qp && (verbs_attr || !verbs_mask) && (attr || !mask) && !(mask & ~ALL_ATTRS);
}

int mrc_modify_qp(struct mrc_qp *qp, struct ibv_qp_attr *verbs_attr, int verbs_mask,
		  struct mrc_qp_attr *attr, int mask)
{
	struct step step = { .mask = verbs_mask };
	int err;

	if (!arguments_ok(qp, verbs_attr, verbs_mask, attr, mask) ||
	    ((mask & MRC_QP_CAP) && (attr->cap & ~ALL_CAPS)) ||
	    ((mask & MRC_QP_HINT) && attr->qp_hint && attr->qp_hint->context != qp->context))
		return mrca_verbs_error(EINVAL);
	if (verbs_mask)
		step.attr = *verbs_attr;
	encode(&step, attr, mask);

	pthread_mutex_lock(&qp->lock);
	err = complete(qp, &step);
	if (!err)
		err = submit(qp, &step);
	if (!err)
		remember(qp, verbs_attr, verbs_mask, attr, mask);
	pthread_mutex_unlock(&qp->lock);
	return mrca_verbs_error(err);
}

/* As in verbs, the mask of a query is the least that the caller gets. */
static int query_mrc_attr(struct mrc_qp *qp, struct mrc_qp_attr *attr)
{
	struct mrc_modify_qp_cmd now;
	int err = mrcv_query_mrc_attr(qp->verbs, &now);

	if (err)
		return err;
	*attr = (struct mrc_qp_attr){
		.mpr = { .mpr = now.mpr, .mpr_dest = now.mpr_dest },
		.wimm = { .max_wimm = now.max_wimm, .max_wimm_dest = now.max_wimm_dest },
		.timeout = now.timeout,
		.profile = { .ev_profile_id = now.ev_profile, .cc_profile_id = now.cc_profile },
		.retry = { .linear_cnt = now.retry_linear, .exp_cnt = now.retry_exp },
		.qp_hint = qp->hint,
		.cap = now.caps,
	};
	memcpy(attr->vendor_cfg, qp->vendor_cfg, sizeof(attr->vendor_cfg));
	return 0;
}

int mrc_query_qp(struct mrc_qp *qp, struct ibv_qp_attr *verbs_attr, int verbs_mask,
		 struct mrc_qp_attr *attr, int mask, struct mrc_qp_init_attr *init_attr)
{
	struct ibv_qp_init_attr unused;
	int err = 0;

	if (!arguments_ok(qp, verbs_attr, verbs_mask, attr, mask))
		return mrca_verbs_error(EINVAL);
	pthread_mutex_lock(&qp->lock);
	if (verbs_attr)
		err = mrcv_query_qp(qp->verbs, verbs_attr, verbs_mask, &unused);
	if (attr && !err)
		err = query_mrc_attr(qp, attr);
	pthread_mutex_unlock(&qp->lock);
	if (init_attr && !err)
		*init_attr = qp->init_attr;
	return mrca_verbs_error(err);
}
