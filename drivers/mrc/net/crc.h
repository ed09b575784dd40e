/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ethernet's CRC-32, as fast as the CPU allows. The register is that of crc32_le(). */
#ifndef MRC_NET_CRC_H
#define MRC_NET_CRC_H

#include <linux/types.h>

/* What is left over from a multiple of this takes the slowest way. */
#define MRC_CRC_BLOCK 16
#define MRC_CRC_MAX_MASKED 128

/* Saving a process's vector registers costs as much as the table takes for so many headers. */
#define MRC_CRC_MIN_BATCH 4

bool mrc_crc_claim(void);
void mrc_crc_release(void);

/*
 * These bracket the sums of so many @packets, to pay for the vector registers only once.
 * Bottom halves must be off. Send nothing in between: IPsec needs those registers too.
 * Claiming them stops preemption, and on PREEMPT_RT a batch takes locks that sleep.
 */
static inline bool mrc_crc_begin_batch(unsigned int packets)
{
	return IS_ENABLED(CONFIG_X86_64) && !IS_ENABLED(CONFIG_PREEMPT_RT) &&
	       packets >= MRC_CRC_MIN_BATCH && mrc_crc_claim();
}

static inline void mrc_crc_end_batch(bool claimed)
{
	if (IS_ENABLED(CONFIG_X86_64) && claimed)
		mrc_crc_release();
}

u32 mrc_crc(u32 crc, const void *data, unsigned int length);

/*
 * Takes each bit that is set in @mask for a one. @length is from one block to MRC_CRC_MAX_MASKED,
 * and @mask is aligned and has that many bytes.
 */
u32 mrc_crc_masked(u32 crc, const void *data, const u8 *mask, unsigned int length);

/* Sums the very bytes that it stores, even if @from changes meanwhile. */
u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length);

#endif /* MRC_NET_CRC_H */
