/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_BITOPS_H
#define MRC_SIM_LINUX_BITOPS_H

#include <linux/types.h>

#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))

#define __ffs(word) ((unsigned long)__builtin_ctzl(word))
#define __ffs64(word) ((unsigned int)__builtin_ctzll(word))
#define hweight32(word) ((unsigned int)__builtin_popcount(word))

static inline int fls64(u64 word)
{
	return word ? 64 - __builtin_clzll(word) : 0;
}

static inline s32 sign_extend32(u32 value, int sign_bit)
{
	return (s32)(value << (31 - sign_bit)) >> (31 - sign_bit);
}

#endif
