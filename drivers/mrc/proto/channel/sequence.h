/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sequence numbers, and bitmaps indexed by them.
 *
 * A sequence number is a PSN widened to 32 bits, so that plain unsigned
 * arithmetic works on it. Its low 24 bits go on the wire.
 */
#ifndef MRC_PROTO_CHANNEL_SEQUENCE_H
#define MRC_PROTO_CHANNEL_SEQUENCE_H

#include <linux/bitops.h>
#include <linux/log2.h>

#include "../connection.h"

#define MRC_SACK_BITS 64

static inline bool mrc_seq_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* The sequence number nearest to @near that ends in the 24 bits of @psn. */
static inline u32 mrc_seq_widen(u32 psn, u32 near)
{
	return near + sign_extend32(psn - near, 23);
}

/* The entries in a ring that has room for a window of @mpr. */
static inline u32 mrc_ring_size(u8 mpr)
{
	return roundup_pow_of_two((u32)mpr * MRC_MPR_UNIT);
}

/* Bit i is set if @base + i lies in [@first, @end). */
static inline u64 mrc_seq_span(u32 base, u32 first, u32 end)
{
	s32 low = first - base, high = end - base;

	if (low >= MRC_SACK_BITS || high <= 0)
		return 0;
	return (low > 0 ? ~0ULL << low : ~0ULL) & (high < MRC_SACK_BITS ? ~(~0ULL << high) : ~0ULL);
}

/* A ring of bits; @mask is one less than their number, which is a power of two. */
struct mrc_bitmap {
	u64 *words;
	u32 mask;
};

static inline u64 *mrc_bitmap_word(const struct mrc_bitmap *map, u32 seq)
{
	return &map->words[(seq & map->mask) / 64];
}

static inline bool mrc_bitmap_test(const struct mrc_bitmap *map, u32 seq)
{
	return *mrc_bitmap_word(map, seq) & BIT_ULL(seq % 64);
}

static inline void mrc_bitmap_set(struct mrc_bitmap *map, u32 seq)
{
	*mrc_bitmap_word(map, seq) |= BIT_ULL(seq % 64);
}

static inline void mrc_bitmap_clear(struct mrc_bitmap *map, u32 seq)
{
	*mrc_bitmap_word(map, seq) &= ~BIT_ULL(seq % 64);
}

/* The 64 bits from @base on. */
static inline u64 mrc_bitmap_read(const struct mrc_bitmap *map, u32 base)
{
	u64 bits = *mrc_bitmap_word(map, base) >> base % 64;

	if (base % 64)
		bits |= *mrc_bitmap_word(map, base + 64) << (64 - base % 64);
	return bits;
}

/* Clears the bit of @base + i for each bit i of @bits. */
static inline void mrc_bitmap_remove(struct mrc_bitmap *map, u32 base, u64 bits)
{
	*mrc_bitmap_word(map, base) &= ~(bits << base % 64);
	if (base % 64)
		*mrc_bitmap_word(map, base + 64) &= ~(bits >> (64 - base % 64));
}

/* The first number in [@first, @end) whose bit is set, or @end. */
static inline u32 mrc_bitmap_find(const struct mrc_bitmap *map, u32 first, u32 end)
{
	u32 base;

	for (base = first; mrc_seq_before(base, end); base += 64) {
		u64 bits = mrc_bitmap_read(map, base) & mrc_seq_span(base, base, end);

		if (bits)
			return base + __ffs64(bits);
	}
	return end;
}

#endif /* MRC_PROTO_CHANNEL_SEQUENCE_H */
