// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The kernel uses the CPU's CRC instructions, if there are any. It uses only 16 bytes
 * of a vector and cannot copy, so for VPCLMULQDQ we have a routine of our own. Without any,
 * crc32_le() looks every byte up in a table, and folding is several times faster.
 */

#include <kunit/visibility.h>
#include <linux/crc32.h>

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>
#elif defined(CONFIG_ARM64)
#include <asm/cpufeature.h>
#endif

#include "../compat/crc.h"
#include "crc.h"

/* Below this, no method earns what it costs to start. */
#define MIN_LENGTH 128

static struct mrc_crc32 accelerator __read_mostly;

void mrc_crc_init(void)
{
	mrc_crc32_open(&accelerator);
}

void mrc_crc_exit(void)
{
	mrc_crc32_close(&accelerator);
}

#ifdef CONFIG_X86_64
/* Leaves 16 bytes that have the same CRC. @length is a multiple of MRC_CRC_BLOCK, from 128 up. */
asmlinkage void mrc_crc_vpclmul(u32 crc, void *to, const void *from, size_t length, u8 *rest);

/* Returns how many bytes it has summed and, if there is a @to, copied. */
static unsigned int crc_wide(u32 *crc, void *to, const void *from, unsigned int length)
{
	u8 rest[16] __uninitialized;

	if (length < MIN_LENGTH || !boot_cpu_has(X86_FEATURE_VPCLMULQDQ) ||
	    !boot_cpu_has(X86_FEATURE_AVX2) || !irq_fpu_usable())
		return 0;
	length = round_down(length, MRC_CRC_BLOCK);
	kernel_fpu_begin();
	mrc_crc_vpclmul(*crc, to, from, length, rest);
	kernel_fpu_end();
	*crc = crc32_le(0, rest, sizeof(rest));
	return length;
}
#elif defined(CONFIG_ARM64)
/* Here crc32_le() itself has the CRC instructions, though the crypto API calls it generic. */
static unsigned int crc_wide(u32 *crc, void *to, const void *from, unsigned int length)
{
	if (!cpus_have_final_cap(ARM64_HAS_CRC32))
		return 0;
	/* The process may change @from meanwhile, so sum the copy. */
	*crc = crc32_le(*crc, to ? memcpy(to, from, length) : from, length);
	return length;
}
#else
static unsigned int crc_wide(u32 *crc, void *to, const void *from, unsigned int length)
{
	return 0;
}
#endif

u32 mrc_crc(u32 crc, const void *data, unsigned int length)
{
	unsigned int done = crc_wide(&crc, NULL, data, length);

	if (length - done < MIN_LENGTH)
		return crc32_le(crc, data + done, length - done);
	return accelerator.present ? mrc_crc32(&accelerator, crc, data, length) :
				     mrc_crc_fold(crc, NULL, data, length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc);

u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length)
{
	unsigned int done = crc_wide(&crc, to, from, length);

	if (done == length)
		return crc;
	if (length - done >= MIN_LENGTH && !accelerator.present)
		return mrc_crc_fold(crc, to, from, length);
	memcpy(to + done, from + done, length - done);
	return mrc_crc(crc, to + done, length - done);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_copy);
