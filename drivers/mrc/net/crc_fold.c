// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * CRC-32 by folding, for a CPU that has no CRC instructions.
 *
 * x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the CRC's polynomial. So a
 * bit of the message can be cleared, without a change to the CRC, by flipping
 * those that come 145, 183, 211 and 300 places after it. Doing so for 64 bits at
 * a time clears all but the last five words, which are left to the table. The
 * method is known as Chorba.
 */

#include <kunit/visibility.h>
#include <linux/crc32.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "crc.h"

/* How many words back a word's bits reach. */
#define SPAN 5
#define BLOCK (SPAN * sizeof(u64))

/* What clearing the words that lie two to five places back does to this one. */
static __always_inline u64 fold_flips(u64 two, u64 three, u64 four, u64 five)
{
	return (two << 17 | three >> 47) ^ (two << 55 | three >> 9) ^ (three << 19 | four >> 45) ^
	       (four << 44 | five >> 20);
}

static __always_inline u64 fold_word(void *to, const void *from, size_t offset, bool copy)
{
	u64 word = get_unaligned_le64(from + offset);

	if (copy) {
		/* The compiler must not read it a second time. */
		OPTIMIZER_HIDE_VAR(word);
		put_unaligned_le64(word, to + offset);
	}
	return word;
}

static __always_inline u32 fold_buffer(u32 crc, void *to, const void *from, size_t length,
				       bool copy)
{
	/* The last five words that were cleared, oldest first. */
	u64 a = 0, b = 0, c = 0, d = 0, e = fold_word(to, from, 0, copy) ^ crc;
	__le64 rest[2 * SPAN] __uninitialized;
	size_t at;

	for (at = sizeof(e); at + 2 * BLOCK <= length; at += BLOCK) {
		a = fold_word(to, from, at, copy) ^ fold_flips(d, c, b, a);
		b = fold_word(to, from, at + 8, copy) ^ fold_flips(e, d, c, b);
		c = fold_word(to, from, at + 16, copy) ^ fold_flips(a, e, d, c);
		d = fold_word(to, from, at + 24, copy) ^ fold_flips(b, a, e, d);
		e = fold_word(to, from, at + 32, copy) ^ fold_flips(c, b, a, e);
	}

	memcpy(rest, from + at, length - at);
	if (copy)
		memcpy(to + at, rest, length - at);
	rest[0] ^= cpu_to_le64(fold_flips(d, c, b, a));
	rest[1] ^= cpu_to_le64(fold_flips(e, d, c, b));
	rest[2] ^= cpu_to_le64(fold_flips(0, e, d, c));
	rest[3] ^= cpu_to_le64(fold_flips(0, 0, e, d));
	rest[4] ^= cpu_to_le64(fold_flips(0, 0, 0, e));
	return crc32_le(0, (const u8 *)rest, length - at);
}

/*
 * @length is at least six words. The alignment keeps the loops within one page:
 * QEMU's emulation runs a loop far more slowly if it crosses into another. No other
 * function may come before this one, as objtool takes the padding for dead code.
 */
u32 __aligned(2048) mrc_crc_fold(u32 crc, void *to, const void *from, unsigned int length)
{
	return to ? fold_buffer(crc, to, from, length, true) :
		    fold_buffer(crc, NULL, from, length, false);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_fold);
