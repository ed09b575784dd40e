// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What <mrc_ctl.h> leaves out for a program that is held to version 1.0.0. */
#define MRC_CTL_API_VER_USED MRC_CTL_API_VER(1, 0, 0)
#include <mrc_ctl.h>

#include "checks.h"

CHECK_SIZE(mrc_ctl_ev_event, 48, 8);
/* This would clash with the function. */
enum {
	mrc_ctl_query_device_ex
};

/* The two families of versions are independent. */
CHECK_VALUE(MRC_API_VER_USED, 0x01000001);
