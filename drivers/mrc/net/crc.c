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

/* Saving a process's vector registers costs as much as the table takes for either of these. */
#define MIN_BATCH 4
#define MIN_LENGTH 256
/* What mrc_crc_vpclmul() takes in one step. */
#define WIDE_STEP 128

/* @length is a multiple of MRC_CRC_BLOCK, and at least one step. @to may be NULL. */
asmlinkage u32 mrc_crc_pclmul(u32 crc, void *to, const void *from, size_t length);
asmlinkage u32 mrc_crc_vpclmul(u32 crc, void *to, const void *from, size_t length);

static DEFINE_PER_CPU(bool, batch_has_vectors);

static bool claim_vectors(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ) || !irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

/* Claiming the registers stops preemption, and on PREEMPT_RT a batch takes locks that sleep. */
void mrc_crc_begin_batch(unsigned int packets)
{
	lockdep_assert_in_softirq();

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && packets >= MIN_BATCH && claim_vectors())
		this_cpu_write(batch_has_vectors, true);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_begin_batch);

void mrc_crc_end_batch(void)
{
	if (!this_cpu_read(batch_has_vectors))
		return;
	this_cpu_write(batch_has_vectors, false);
	kernel_fpu_end();
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_end_batch);

static bool in_vector_batch(void)
{
	return this_cpu_read(batch_has_vectors);
}

/* Returns how many bytes it has summed and, if there is a @to, copied. */
static __always_inline unsigned int sum_blocks(u32 *crc, void *to, const void *from,
					       unsigned int length)
{
	bool claimed = in_vector_batch();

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

static bool in_vector_batch(void)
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

/* Zeros leave a register of 0 as it is. */
u32 mrc_crc_after_zeros(const void *data, unsigned int length)
{
	unsigned int zeros = in_vector_batch() ? -length % MRC_CRC_BLOCK : 0;

	return mrc_crc(0, data - zeros, zeros + length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_after_zeros);

u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length)
{
	unsigned int done = sum_blocks(&crc, to, from, length);

	if (done == length)
		return crc;
	return crc32_le(crc, memcpy(to + done, from + done, length - done), length - done);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_copy);
