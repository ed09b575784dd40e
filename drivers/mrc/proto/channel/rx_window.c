// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving end's part in a window that grows; see window.h. */
#include "rx.h"

/* Unlike the highest PSN, this cannot be raised without sending the packets. */
static u32 packets_accepted(const struct mrc_rx *rx)
{
	return rx->expected + rx->waiting;
}

/*
 * A peer gets one step at a time, and only after it has put the present window to some
 * use. So probes alone cost this host neither memory nor attempts to allocate it.
 */
void mrc_rx_take_ask(struct mrc_rx *rx, u8 order)
{
	u8 mpr = mrc_window_of_order(min(order, mrc_window_next_order(rx->rings.mpr)));

	if (!rx->config.grows || rx->rings.wanted || mpr <= rx->rings.mpr ||
	    packets_accepted(rx) - rx->asked_at < mrc_rx_window(rx) / 4)
		return;
	rx->asked_at = packets_accepted(rx);
	rx->rings.wanted = mpr;
	mrc_notify(rx->config.conn.observer, MRC_EVENT_WINDOW_WANTED, rx->expected, 0, 0);
}

static void start_rx_period(struct mrc_rx *rx, u64 now)
{
	rx->rings.review = now + MRC_RX_REVIEW_PERIOD;
	rx->rings.reviewed = packets_accepted(rx);
}

void mrc_rx_move(struct mrc_rx *rx, u64 now, void *storage, u8 mpr)
{
	const struct mrc_bitmap received = rx->received, unreported = rx->unreported;
	const struct mrc_bitmap ack_requests = rx->ack_requests;
	bool grown = mpr > rx->config.mpr;

	mrc_rx_use_rings(rx, storage, mpr);
	mrc_bitmap_move(&rx->received, &received, rx->expected, rx->end);
	mrc_bitmap_move(&rx->unreported, &unreported, rx->expected, rx->end);
	mrc_bitmap_move(&rx->ack_requests, &ack_requests, rx->expected, rx->end);
	if (grown) {
		start_rx_period(rx, now);
	} else {
		rx->rings.review = MRC_NEVER;
		rx->asked_at = packets_accepted(rx);
	}
	mrc_notify(rx->config.conn.observer,
		   grown ? MRC_EVENT_WINDOW_GROWN : MRC_EVENT_WINDOW_SHRUNK, rx->expected, 0, 0);
}

bool mrc_rx_review(struct mrc_rx *rx, u64 now)
{
	u32 window = rx->config.mpr * MRC_MPR_UNIT;
	u32 accepted = packets_accepted(rx) - rx->rings.reviewed;

	if (now < mrc_rx_review_time(rx))
		return false;
	start_rx_period(rx, now);
	/* The sender keeps its rings for a whole window of packets, and some may be lost. */
	return accepted < window / 2 && rx->end - rx->expected <= window && !rx->rings.wanted;
}
