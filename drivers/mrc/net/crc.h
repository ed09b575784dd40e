/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ethernet's CRC-32, as fast as the CPU allows. The register is that of crc32_le(). */
#ifndef MRC_NET_CRC_H
#define MRC_NET_CRC_H

#include <linux/types.h>

/* What is left over from a multiple of this takes the slowest way. */
#define MRC_CRC_BLOCK 32

void mrc_crc_init(void);
void mrc_crc_exit(void);

u32 mrc_crc(u32 crc, const void *data, unsigned int length);

/* Sums the very bytes that it stores, even if @from changes meanwhile. */
u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length);

/* What those two use without CRC instructions: @to may be NULL. For tests. */
u32 mrc_crc_fold(u32 crc, void *to, const void *from, unsigned int length);

#endif /* MRC_NET_CRC_H */
