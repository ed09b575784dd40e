/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_ALIGN_H
#define MRC_SIM_LINUX_ALIGN_H

#define ALIGN(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define IS_ALIGNED(value, unit) ((value) % (unit) == 0)

#endif
