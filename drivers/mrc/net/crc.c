// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * On x86 the kernel's own CRC cannot copy, claims the vector registers anew for each call, and
 * so leaves anything as short as a header to a table. There we have routines of our own.
 */

#include <kunit/visibility.h>
#include <linux/crc32.h>
#include <linux/percpu.h>

#include "crc.h"

#ifdef CONFIG_X86_64

#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

/* Outside a batch, less than this does not pay for saving a process's vector registers. */
#define MIN_LENGTH 256
/* What mrc_crc_vpclmul() takes in one step. */
#define WIDE_STEP 128

/* @length is a multiple of MRC_CRC_BLOCK, and at least one step. @to may be NULL. */
asmlinkage u32 mrc_crc_pclmul(u32 crc, void *to, const void *from, size_t length);
asmlinkage u32 mrc_crc_vpclmul(u32 crc, void *to, const void *from, size_t length);
/* @length is a multiple of 4, and at least one block. */
asmlinkage u32 mrc_crc_pclmul_masked(u32 crc, const u8 *mask, const void *from, size_t length);

static DEFINE_PER_CPU(bool, batch_has_vectors);

static bool claim_vectors(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ) || !boot_cpu_has(X86_FEATURE_SSSE3) ||
	    !irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

bool mrc_crc_claim(void)
{
	lockdep_assert_in_softirq();

	if (!claim_vectors())
		return false;
	this_cpu_write(batch_has_vectors, true);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_claim);

void mrc_crc_release(void)
{
	this_cpu_write(batch_has_vectors, false);
	kernel_fpu_end();
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_release);

static bool sum_masked(u32 *crc, const void *data, const u8 *mask, unsigned int length)
{
	if (!this_cpu_read(batch_has_vectors) || length % sizeof(*crc))
		return false;
	*crc = mrc_crc_pclmul_masked(*crc, mask, data, length);
	return true;
}

/* Returns how many bytes it has summed and, if there is a @to, copied. */
static __always_inline unsigned int sum_blocks(u32 *crc, void *to, const void *from,
					       unsigned int length)
{
	bool claimed = this_cpu_read(batch_has_vectors);

	length = round_down(length, MRC_CRC_BLOCK);
	if (claimed ? !length : length < MIN_LENGTH || !claim_vectors())
		return 0;
	if (length >= WIDE_STEP && boot_cpu_has(X86_FEATURE_VPCLMULQDQ) &&
	    boot_cpu_has(X86_FEATURE_AVX2))
		*crc = mrc_crc_vpclmul(*crc, to, from, length);
	else
		*crc = mrc_crc_pclmul(*crc, to, from, length);
	if (!claimed)
		kernel_fpu_end();
	return length;
}

#else

static bool sum_masked(u32 *crc, const void *data, const u8 *mask, unsigned int length)
{
	return false;
}

static unsigned int sum_blocks(u32 *crc, void *to, const void *from, unsigned int length)
{
	return 0;
}

#endif

u32 mrc_crc(u32 crc, const void *data, unsigned int length)
{
	unsigned int done = sum_blocks(&crc, NULL, data, length);

	return done == length ? crc : crc32_le(crc, data + done, length - done);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc);

static noinline u32 sum_masked_copy(u32 crc, const void *data, const u8 *mask, unsigned int length)
{
	u64 copy[MRC_CRC_MAX_MASKED / sizeof(u64)] __uninitialized;
	unsigned int i;

	memcpy(copy, data, length);
	for (i = 0; i < DIV_ROUND_UP(length, sizeof(u64)); i++)
		copy[i] |= ((const u64 *)mask)[i];
	return crc32_le(crc, (const u8 *)copy, length);
}

u32 mrc_crc_masked(u32 crc, const void *data, const u8 *mask, unsigned int length)
{
	return sum_masked(&crc, data, mask, length) ? crc :
						      sum_masked_copy(crc, data, mask, length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_masked);

u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length)
{
	unsigned int done = sum_blocks(&crc, to, from, length);

	if (done == length)
		return crc;
	return crc32_le(crc, memcpy(to + done, from + done, length - done), length - done);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_copy);
