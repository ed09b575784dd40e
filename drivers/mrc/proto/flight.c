// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flight.h"

void mrc_flight_init(struct mrc_flight *flight, u32 first)
{
	flight->first = first;
	flight->next = first;
	flight->oldest = MRC_NO_SLOT;
	flight->newest = MRC_NO_SLOT;
}

static void unlink_slot(struct mrc_flight *flight, const struct mrc_slot *slot)
{
	if (slot->older == MRC_NO_SLOT)
		flight->oldest = slot->newer;
	else
		flight->slots[slot->older].newer = slot->newer;
	if (slot->newer == MRC_NO_SLOT)
		flight->newest = slot->older;
	else
		flight->slots[slot->newer].older = slot->older;
	flight->bytes -= slot->size;
}

static void clear_lost(struct mrc_flight *flight, u32 seq)
{
	mrc_bitmap_clear(&flight->lost, seq);
	if (--flight->lost_count && seq == flight->lost_from)
		flight->lost_from = mrc_bitmap_find(&flight->lost, seq, flight->next);
}

void mrc_flight_send(struct mrc_flight *flight, u32 seq)
{
	struct mrc_slot *slot = mrc_flight_slot(flight, seq);
	u16 index = slot - flight->slots;

	if (seq == flight->next)
		flight->next++;
	else
		clear_lost(flight, seq);

	slot->older = flight->newest;
	slot->newer = MRC_NO_SLOT;
	if (flight->newest == MRC_NO_SLOT)
		flight->oldest = index;
	else
		flight->slots[flight->newest].newer = index;
	flight->newest = index;
	flight->bytes += slot->size;
}

void mrc_flight_lose(struct mrc_flight *flight, u32 seq)
{
	unlink_slot(flight, mrc_flight_slot(flight, seq));
	mrc_bitmap_set(&flight->lost, seq);
	if (!flight->lost_count++ || mrc_seq_before(seq, flight->lost_from))
		flight->lost_from = seq;
}

void mrc_flight_deliver(struct mrc_flight *flight, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(flight, seq);

	if (mrc_bitmap_test(&flight->lost, seq))
		clear_lost(flight, seq);
	else
		unlink_slot(flight, slot);
	mrc_bitmap_set(&flight->delivered, seq);
	flight->delivered_count++;
	flight->delivered_bytes += slot->size;
}

void mrc_flight_advance(struct mrc_flight *flight)
{
	mrc_bitmap_clear(&flight->delivered, flight->first++);
	flight->delivered_count--;
}

u32 mrc_flight_to_send(const struct mrc_flight *flight)
{
	return flight->lost_count ? flight->lost_from : flight->next;
}
