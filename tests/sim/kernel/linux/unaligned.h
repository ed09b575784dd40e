/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_UNALIGNED_H
#define MRC_SIM_LINUX_UNALIGNED_H

#include <linux/types.h>

static inline u64 get_big_endian(const u8 *bytes, int count)
{
	u64 value = 0;

#pragma GCC unroll 8
	for (int i = 0; i < count; i++)
		value = value << 8 | bytes[i];
	return value;
}

static inline void put_big_endian(u64 value, u8 *bytes, int count)
{
#pragma GCC unroll 8
	for (int i = 0; i < count; i++)
		bytes[i] = value >> 8 * (count - 1 - i);
}

#define get_unaligned_be16(bytes) ((u16)get_big_endian(bytes, 2))
#define get_unaligned_be24(bytes) ((u32)get_big_endian(bytes, 3))
#define get_unaligned_be32(bytes) ((u32)get_big_endian(bytes, 4))
#define get_unaligned_be64(bytes) get_big_endian(bytes, 8)

#define put_unaligned_be16(value, bytes) put_big_endian(value, bytes, 2)
#define put_unaligned_be24(value, bytes) put_big_endian(value, bytes, 3)
#define put_unaligned_be32(value, bytes) put_big_endian(value, bytes, 4)
#define put_unaligned_be64(value, bytes) put_big_endian(value, bytes, 8)

#endif
