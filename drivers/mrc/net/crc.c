// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The crypto API has the CPU's CRC instructions, if there are any. Without them
 * crc32_le() looks every byte up in a table, and folding is several times faster.
 */

#include <crypto/hash.h>
#include <kunit/visibility.h>
#include <linux/crc32.h>

#include "crc.h"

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

static u32 crc_accelerated(u32 crc, const void *data, unsigned int length)
{
	u8 room[sizeof(struct shash_desc) + sizeof(crc)] __aligned(__alignof__(struct shash_desc));
	struct shash_desc *desc = (struct shash_desc *)room;
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = accelerator;
	*state = crc;
	crypto_shash_update(desc, data, length);
	return *state;
}

u32 mrc_crc(u32 crc, const void *data, unsigned int length)
{
	if (length < MIN_LENGTH)
		return crc32_le(crc, data, length);
	return accelerator ? crc_accelerated(crc, data, length) :
			     mrc_crc_fold(crc, NULL, data, length);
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
