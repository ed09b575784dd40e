// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "flight.h"

void mrc_flight_lose(struct mrc_flight *flight, u32 seq)
{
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
