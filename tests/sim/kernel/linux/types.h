/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_TYPES_H
#define MRC_SIM_LINUX_TYPES_H

#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int16_t s16;
typedef int32_t s32;
typedef long long s64;

#endif
