/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_LIMITS_H
#define MRC_SIM_LINUX_LIMITS_H

#include_next <linux/limits.h>
#include <stdint.h>

#define U8_MAX UINT8_MAX
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define S16_MIN INT16_MIN

#endif
