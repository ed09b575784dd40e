// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The crypto API has the CPU's CRC instructions, if there are any. Without them
 * crc32_le() looks every byte up in a table, and folding is several times faster.
 *
 * x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the CRC's polynomial. So a
 * bit of the message can be cleared, without a change to the CRC, by flipping
 * those that come 145, 183, 211 and 300 places after it. Doing so for 64 bits at
 * a time clears all but the last five words, which are left to the table. The
 * method is known as Chorba.
 */

#include <crypto/hash.h>
#include <kunit/visibility.h>
#include <linux/crc32.h>
#include <linux/unaligned.h>

#include "crc.h"

/* How many words back a word's bits reach. */
#define SPAN 5
#define BLOCK (SPAN * sizeof(u64))
/* Below this, neither method earns what it costs to start. */
#define MIN_LENGTH 128

static struct crypto_shash *accelerator __read_mostly;

void mrc_crc_init(void)
{
	struct crypto_shash *tfm = crypto_alloc_shash("crc32", 0, 0);

	if (IS_ERR(tfm))
		return;
	if (strcmp(crypto_shash_driver_name(tfm), "crc32-generic") &&
	    crypto_shash_descsize(tfm) == sizeof(u32))
		accelerator = tfm;
	else
		crypto_free_shash(tfm);
}

void mrc_crc_exit(void)
{
	crypto_free_shash(accelerator);
}

static u32 accelerated(u32 crc, const void *data, unsigned int length)
{
	u8 room[sizeof(struct shash_desc) + sizeof(crc)] __aligned(__alignof__(struct shash_desc));
	struct shash_desc *desc = (struct shash_desc *)room;
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = accelerator;
	*state = crc;
	crypto_shash_update(desc, data, length);
	return *state;
}

/* What clearing the words that lie two to five places back does to this one. */
static __always_inline u64 flips(u64 two, u64 three, u64 four, u64 five)
{
	return (two << 17 | three >> 47) ^ (two << 55 | three >> 9) ^ (three << 19 | four >> 45) ^
	       (four << 44 | five >> 20);
}

static __always_inline u64 take(void *to, const void *from, size_t offset, bool copy)
{
	u64 word = get_unaligned_le64(from + offset);

	if (copy) {
		/* The compiler must not read it a second time. */
		OPTIMIZER_HIDE_VAR(word);
		put_unaligned_le64(word, to + offset);
	}
	return word;
}

static __always_inline u32 fold(u32 crc, void *to, const void *from, size_t length, bool copy)
{
	/* The last five words that were cleared, oldest first. */
	u64 a = 0, b = 0, c = 0, d = 0, e = take(to, from, 0, copy) ^ crc;
	__le64 rest[2 * SPAN] __uninitialized;
	size_t at;

	for (at = sizeof(e); at + 2 * BLOCK <= length; at += BLOCK) {
		a = take(to, from, at, copy) ^ flips(d, c, b, a);
		b = take(to, from, at + 8, copy) ^ flips(e, d, c, b);
		c = take(to, from, at + 16, copy) ^ flips(a, e, d, c);
		d = take(to, from, at + 24, copy) ^ flips(b, a, e, d);
		e = take(to, from, at + 32, copy) ^ flips(c, b, a, e);
	}

	memcpy(rest, from + at, length - at);
	if (copy)
		memcpy(to + at, rest, length - at);
	rest[0] ^= cpu_to_le64(flips(d, c, b, a));
	rest[1] ^= cpu_to_le64(flips(e, d, c, b));
	rest[2] ^= cpu_to_le64(flips(0, e, d, c));
	rest[3] ^= cpu_to_le64(flips(0, 0, e, d));
	rest[4] ^= cpu_to_le64(flips(0, 0, 0, e));
	return crc32_le(0, (const u8 *)rest, length - at);
}

/*
 * @length is at least six words. The alignment keeps the loops within one page:
 * QEMU's emulation runs a loop far more slowly if it crosses into another.
 */
u32 __aligned(2048) mrc_crc_fold(u32 crc, void *to, const void *from, unsigned int length)
{
	return to ? fold(crc, to, from, length, true) : fold(crc, NULL, from, length, false);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_fold);

u32 mrc_crc(u32 crc, const void *data, unsigned int length)
{
	if (length < MIN_LENGTH)
		return crc32_le(crc, data, length);
	return accelerator ? accelerated(crc, data, length) : mrc_crc_fold(crc, NULL, data, length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc);

u32 mrc_crc_copy(u32 crc, void *to, const void *from, unsigned int length)
{
	if (length >= MIN_LENGTH && !accelerator)
		return mrc_crc_fold(crc, to, from, length);
	memcpy(to, from, length);
	return mrc_crc(crc, to, length);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_crc_copy);
