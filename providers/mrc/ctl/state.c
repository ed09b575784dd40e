// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The states that all profiles go through. The kernel has no INIT: a profile
 * is created as it leaves that state, and deleted as it returns.
 */
#include <stdlib.h>
#include <string.h>

#include "ctl.h"

MRCC_SAME(MRC_CTL_EV_FMT_PROFILE_STATE, MRC_CTL_EV_PROFILE_STATE);
MRCC_SAME(MRC_CTL_EV_FMT_PROFILE_CUR_STATE, MRC_CTL_EV_PROFILE_CUR_STATE);
MRCC_SAME(MRC_CTL_EV_FMT_VENDOR_CFG, MRC_CTL_EV_PROFILE_VENDOR_CFG);
MRCC_SAME(MRC_CTL_CC_PROFILE_STATE, MRC_CTL_EV_PROFILE_STATE);
MRCC_SAME(MRC_CTL_CC_PROFILE_CUR_STATE, MRC_CTL_EV_PROFILE_CUR_STATE);
MRCC_SAME(MRC_CTL_CC_PROFILE_VENDOR_CFG, MRC_CTL_EV_PROFILE_VENDOR_CFG);

int mrcc_state_found(int err, uint32_t state)
{
	if (err)
		return err == -ENOENT ? MRC_CTL_PROFILE_INIT : err;
	return state == MRC_PROFILE_STATE_ONLINE ? MRC_CTL_PROFILE_ONLINE : MRC_CTL_PROFILE_OFFLINE;
}

static int check_blank(struct mrcc_call *call, int state, int mask)
{
	if (state == MRC_CTL_PROFILE_INIT && (mask & ~(MRCC_STATES | MRCC_VENDOR_CFG)))
		return mrcc_invalid(call, "a profile in INIT has nothing but a state");
	return state;
}

int mrcc_state_after(struct mrcc_call *call, uint64_t id, int from, int mask,
		     enum mrc_ctl_profile_state wanted, enum mrc_ctl_profile_state asserted)
{
	int to = mask & MRC_CTL_EV_PROFILE_STATE ? (int)wanted : from;

	if (from < 0)
		return from;
	if (!id)
		return mrcc_invalid(call, "profile 0 is the built-in default");
	if ((mask & MRC_CTL_EV_PROFILE_CUR_STATE) && (int)asserted != from)
		return mrcc_invalid(call, "the profile is not in cur_profile_state");
	if (to < MRC_CTL_PROFILE_INIT || to > MRC_CTL_PROFILE_ONLINE)
		return mrcc_invalid(call, "unknown profile state");
	if (abs(to - from) > 1)
		return mrcc_invalid(call, "the way between INIT and ONLINE leads through OFFLINE");
	return check_blank(call, to, mask);
}

int mrcc_state_report(struct mrcc_call *call, int state, int mask,
		      enum mrc_ctl_profile_state *target, enum mrc_ctl_profile_state *current,
		      uint8_t *vendor_cfg)
{
	if (state < 0)
		return state;
	if (mask & MRCC_STATES) {
		*target = state;
		*current = state;
	}
	if (mask & MRCC_VENDOR_CFG)
		memset(vendor_cfg, 0, MRC_CTL_MAX_VENDOR_CFG_SIZE);
	return check_blank(call, state, mask);
}
