// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending end's part in a window that grows; see window.h. */
#include <linux/string.h>

#include "tx_internal.h"

/* A peer that never grants anything ends up being asked this often, while its window is short. */
#define LONGEST_ASK_INTERVAL NSEC_PER_SEC
#define MAX_ASK_DOUBLINGS 20

bool mrc_tx_should_ask(const struct mrc_tx *tx, u64 now)
{
	if (tx->mpr == MRC_MAX_GROWN_MPR || tx->rings.wanted || now < tx->growth.next_ask)
		return false;
	/* A peer that lacks a receive or buffers would only have more packets to keep or refuse. */
	return !tx->has_refused && !mrc_flight_is_stalled(&tx->flight);
}

u8 mrc_tx_ask(struct mrc_tx *tx, u64 now)
{
	struct mrc_growth *growth = &tx->growth;
	/* The probe's own SACK leaves before the rings are there, so a grant takes two RTTs. */
	u64 wait = 2 * mrc_rtt_pto(tx->rtt);
	u8 order = mrc_window_next_order(tx->mpr);

	if (wait < LONGEST_ASK_INTERVAL)
		wait = min_t(u64, wait << growth->tries, LONGEST_ASK_INTERVAL);
	growth->next_ask = now + wait;
	growth->tries += growth->tries < MAX_ASK_DOUBLINGS;
	growth->asked = mrc_window_of_order(order);
	return MRC_WINDOW_TAG | order;
}

/* The window is what both ends have room for. */
static void update_tx_window(struct mrc_tx *tx)
{
	u8 mpr = clamp(tx->growth.granted, tx->config.mpr, tx->rings.mpr);

	if (mpr == tx->mpr)
		return;
	tx->mpr = mpr;
	tx->growth.next_ask = 0;
	tx->growth.tries = 0;
}

void mrc_tx_take_grant(struct mrc_tx *tx, u8 granted, u32 first)
{
	struct mrc_growth *growth = &tx->growth;
	u8 wanted = min(granted, growth->asked);

	/*
	 * Only a SACK that moves the cumulative ack is sure to be newer than the last. But
	 * the grant has to get through while a hole holds that up, so there the larger counts.
	 */
	if (mrc_seq_before(first, tx->sacked) || (first == tx->sacked && granted < growth->granted))
		return;
	growth->granted = granted;
	if (wanted > tx->mpr)
		growth->asked = 0;
	if (wanted > tx->rings.mpr && !tx->rings.wanted) {
		tx->rings.wanted = wanted;
		mrc_notify(tx->config.conn.observer, MRC_EVENT_WINDOW_WANTED, first, 0, 0);
	}
	update_tx_window(tx);
}

static u16 moved_index(const struct mrc_flight *to, const struct mrc_flight *from, u16 index)
{
	return index == MRC_NO_SLOT ? index : mrc_flight_seq(from, index) & to->lost.mask;
}

static void move_flight(struct mrc_flight *flight, void *storage, u8 mpr)
{
	const struct mrc_flight old = *flight;
	u32 seq;

	mrc_flight_init(flight, storage, mpr, old.first);
	flight->next = old.next;
	flight->oldest = moved_index(flight, &old, old.oldest);
	flight->newest = moved_index(flight, &old, old.newest);
	mrc_bitmap_move(&flight->delivered, &old.delivered, old.first, old.next);
	mrc_bitmap_move(&flight->lost, &old.lost, old.first, old.next);

	/* Late SACKs still look at the slots behind the cumulative ack, and ignore empty ones. */
	for (seq = old.next - 1 - min(old.lost.mask, flight->lost.mask); seq != old.next; seq++) {
		struct mrc_slot *slot = mrc_flight_slot(flight, seq);

		*slot = *mrc_flight_slot(&old, seq);
		slot->older = moved_index(flight, &old, slot->older);
		slot->newer = moved_index(flight, &old, slot->newer);
	}
}

/* On a very long path a busy sender may be silent for most of a round trip. */
static void start_tx_period(struct mrc_tx *tx, u64 now)
{
	tx->rings.review = now + max_t(u64, MRC_TX_REVIEW_PERIOD, 2 * tx->rtt->smoothed);
	tx->rings.reviewed = tx->flight.next;
}

static void move_tx_rings(struct mrc_tx *tx, void *storage, u8 mpr, enum mrc_event_id event)
{
	move_flight(&tx->flight, storage, mpr);
	tx->rings.mpr = mpr;
	update_tx_window(tx);
	mrc_notify(tx->config.conn.observer, event, tx->flight.first, 0, 0);
}

void mrc_tx_grow(struct mrc_tx *tx, u64 now, void *storage)
{
	if (storage) {
		move_tx_rings(tx, storage, tx->rings.wanted, MRC_EVENT_WINDOW_GROWN);
		start_tx_period(tx, now);
	}
	tx->rings.wanted = 0;
}

bool mrc_tx_shrink(struct mrc_tx *tx, u64 now, void *first_storage)
{
	u32 window = tx->config.mpr * MRC_MPR_UNIT, sent = tx->flight.next - tx->rings.reviewed;

	if (now < mrc_tx_review_time(tx))
		return false;
	start_tx_period(tx, now);
	if (sent >= window)
		return false;

	/* The peer may soon shrink, so the grant lapses even if the rings have to stay. */
	tx->growth.granted = 0;
	update_tx_window(tx);
	if (tx->flight.next - tx->flight.first > window || tx->rings.wanted)
		return false;

	memset(first_storage, 0, mrc_flight_size(tx->config.mpr));
	move_tx_rings(tx, first_storage, tx->config.mpr, MRC_EVENT_WINDOW_SHRUNK);
	tx->rings.review = MRC_NEVER;
	tx->growth.asked = 0;
	return true;
}
