/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The CPU's CRC instructions. Newer kernels have them in crc32_le(), older in the crypto API. */
#ifndef MRC_COMPAT_CRC_H
#define MRC_COMPAT_CRC_H

#include <linux/crc32.h>

#include "compat.h"

struct mrc_crc32 {
	bool present;
	struct crypto_shash *tfm;
};

#ifdef MRC_HAVE_CRC32_OPTIMIZATIONS

#define MRC_CRC32_SOFTDEP ""

static inline void mrc_crc32_open(struct mrc_crc32 *unit)
{
	unit->present = crc32_optimizations() & CRC32_LE_OPTIMIZATION;
}

static inline void mrc_crc32_close(struct mrc_crc32 *unit)
{
}

static inline u32 mrc_crc32(struct mrc_crc32 *unit, u32 crc, const void *data, unsigned int length)
{
	return crc32_le(crc, data, length);
}

#else

#include <crypto/hash.h>

#define MRC_CRC32_SOFTDEP " crc32"

static inline void mrc_crc32_open(struct mrc_crc32 *unit)
{
	struct crypto_shash *tfm = crypto_alloc_shash("crc32", 0, 0);

	if (IS_ERR(tfm))
		return;
	unit->present = strcmp(crypto_shash_driver_name(tfm), "crc32-generic") &&
			crypto_shash_descsize(tfm) == sizeof(u32);
	if (unit->present)
		unit->tfm = tfm;
	else
		crypto_free_shash(tfm);
}

static inline void mrc_crc32_close(struct mrc_crc32 *unit)
{
	crypto_free_shash(unit->tfm);
}

static inline u32 mrc_crc32(struct mrc_crc32 *unit, u32 crc, const void *data, unsigned int length)
{
	u8 room[sizeof(struct shash_desc) + sizeof(crc)] __aligned(__alignof__(struct shash_desc));
	struct shash_desc *desc = (struct shash_desc *)room;
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = unit->tfm;
	*state = crc;
	crypto_shash_update(desc, data, length);
	return *state;
}

#endif

#endif /* MRC_COMPAT_CRC_H */
