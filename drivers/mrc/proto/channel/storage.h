/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Divides the caller's storage into arrays. Without storage it only adds up their sizes. */
#ifndef MRC_PROTO_CHANNEL_STORAGE_H
#define MRC_PROTO_CHANNEL_STORAGE_H

#include <linux/align.h>

#include "sequence.h"

struct mrc_storage {
	u8 *base;
	size_t used;
};

static inline void *mrc_storage_take(struct mrc_storage *storage, size_t count, size_t size)
{
	size_t offset = storage->used;

	storage->used += ALIGN(count * size, sizeof(u64));
	return storage->base ? storage->base + offset : NULL;
}

static inline struct mrc_bitmap mrc_storage_take_bitmap(struct mrc_storage *storage, u32 bits)
{
	return (struct mrc_bitmap){ mrc_storage_take(storage, bits / 64, sizeof(u64)), bits - 1 };
}

#endif /* MRC_PROTO_CHANNEL_STORAGE_H */
