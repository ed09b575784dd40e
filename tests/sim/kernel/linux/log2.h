/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_LOG2_H
#define MRC_SIM_LINUX_LOG2_H

#include <linux/bitops.h>

#define roundup_pow_of_two(n) BIT(fls64((n)-1))

#endif
