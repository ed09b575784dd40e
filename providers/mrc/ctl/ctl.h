/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Inside the controller API. All that it sets is the kernel's state, so each call
 * has a netlink socket of its own: threads need no lock, and the privilege that
 * counts is the caller's at the time. Functions here return a negative errno.
 */
#ifndef MRCC_CTL_H
#define MRCC_CTL_H

#include <assert.h>
#include <errno.h>
#include <mrcnl.h>

#include "../api/api.h"
#include "mrc_ctl.h"

#define MRCC_SAME(one, other) static_assert((int)(one) == (int)(other), #one)
/* The bits that mean the same in the masks of all three kinds of profile. */
#define MRCC_STATES (MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_CUR_STATE)
#define MRCC_VENDOR_CFG MRC_CTL_EV_PROFILE_VENDOR_CFG

/**
 * struct mrcc_call - one call of the API; it starts with nothing but its name
 * @name: the function's
 * @nl: its socket
 * @dev: the device's present name
 * @reason: why the library refused it
 */
struct mrcc_call {
	const char *name;
	struct mrcnl *nl;
	char dev[MRCNL_NAME_SIZE];
	const char *reason;
};

/* call.c */
int mrcc_begin_on(struct mrcc_call *call, struct ibv_context *verbs);
int mrcc_begin(struct mrcc_call *call, struct mrc_context *context);
/* Also checks that @mask is within @known, and that there is an @attr unless it is empty. */
int mrcc_begin_masked(struct mrcc_call *call, struct mrc_context *context, const void *attr,
		      int mask, int known);
/* Follows any of those, failed or not. Returns 0, or -1 and sets errno. */
int mrcc_end(struct mrcc_call *call, int err);
int mrcc_refuse(struct mrcc_call *call, int err, const char *reason);
/* For an array from the caller, which may have at most @limit elements. */
int mrcc_check_array(struct mrcc_call *call, const void *array, int count, size_t limit);
/* For one that is to take @needed elements. Stores that in *@count even if it is too short. */
int mrcc_claim_array(struct mrcc_call *call, const void *array, int *count, size_t needed);

static inline int mrcc_invalid(struct mrcc_call *call, const char *reason)
{
	return mrcc_refuse(call, -EINVAL, reason);
}

/* state.c. These return an enum mrc_ctl_profile_state, or an error. */

/* From the outcome @err of asking the kernel for a profile, and the state that it gave. */
int mrcc_state_found(int err, uint32_t state);
/* Where a modify call takes a profile from @from, which may be an error already. */
int mrcc_state_after(struct mrcc_call *call, uint64_t id, int from, int mask,
		     enum mrc_ctl_profile_state wanted, enum mrc_ctl_profile_state asserted);
/* The part of a query that all kinds share. */
int mrcc_state_report(struct mrcc_call *call, int state, int mask,
		      enum mrc_ctl_profile_state *target, enum mrc_ctl_profile_state *current,
		      uint8_t *vendor_cfg);

static inline uint32_t mrcc_kernel_state(int state)
{
	return state == MRC_CTL_PROFILE_ONLINE ? MRC_PROFILE_STATE_ONLINE :
						 MRC_PROFILE_STATE_OFFLINE;
}

/* The API keeps EBUSY for a profile that is in use. The kernel also says it of one online. */
static inline int mrcc_set_result(int err, int to)
{
	return err == -EBUSY && to == MRC_CTL_PROFILE_ONLINE ? -EINVAL : err;
}

/* cc.c: by enum mrc_cc_kind, up to the NULL that stands for none. */
extern const char *mrcc_algorithms[];

/* device.c */
int mrcc_check_port(struct mrcc_call *call, const struct mrcnl_dev *dev, uint8_t port);

/* ev.c: the operations of @attr->ev_op */
static inline bool mrcc_ev_op_edits(enum mrc_ctl_ev_op op)
{
	return op == MRC_CTL_EV_OP_REPLACE_EV || op == MRC_CTL_EV_OP_MODIFY_EV_STATE;
}

int mrcc_check_ev_op(struct mrcc_call *call, const struct mrc_ctl_ev_profile_attr *attr);
int mrcc_edit_evs(struct mrcc_call *call, const struct mrcnl_profile *profile,
		  const struct mrc_ctl_ev_profile_attr *attr);
int mrcc_query_evs(struct mrcc_call *call, uint64_t id, struct mrc_ctl_ev_profile_attr *attr);

#endif /* MRCC_CTL_H */
