// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flight.h"

size_t mrc_flight_size(u8 mpr)
{
	return 2 * mrc_ring_size(mpr) / 8 + mrc_ring_size(mpr) * sizeof(struct mrc_slot);
}

void mrc_flight_init(struct mrc_flight *flight, void *storage, u8 mpr, u32 first)
{
	u32 ring = mrc_ring_size(mpr);
	u64 *words = storage;

	flight->delivered = (struct mrc_bitmap){ words, ring - 1 };
	flight->lost = (struct mrc_bitmap){ words + ring / 64, ring - 1 };
	flight->slots = (struct mrc_slot *)(words + 2 * ring / 64);
	flight->first = first;
	flight->next = first;
	flight->oldest = MRC_NO_SLOT;
	flight->newest = MRC_NO_SLOT;
}

void mrc_flight_lose(struct mrc_flight *flight, u32 seq, enum mrc_event_id cause)
{
	mrc_flight_slot(flight, seq)->cause = cause;
	mrc_flight_unlink(flight, mrc_flight_slot(flight, seq));
	mrc_bitmap_set(&flight->lost, seq);
	if (!flight->lost_count++ || mrc_seq_before(seq, flight->lost_from))
		flight->lost_from = seq;
}

void mrc_flight_clear_lost(struct mrc_flight *flight, u32 seq)
{
	mrc_bitmap_clear(&flight->lost, seq);
	if (--flight->lost_count && seq == flight->lost_from)
		flight->lost_from = mrc_bitmap_find(&flight->lost, seq, flight->next);
}
