/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A PSN window that grows on demand, if both ends are ours and neither program has set it.
 *
 * A sender that has a third of its window outstanding asks for more, in the vendor_info
 * of a probe. The receiver moves to larger rings, and from then on its SACKs give their
 * size. The sender then moves to larger rings too. Each end gets its storage from the
 * driver, which may refuse; the window then stays as it is, and the sender asks again.
 *
 * Each end returns to its first rings by itself once traffic has died down, so that needs
 * no packet and no goodwill. The sender does so well before the receiver. Should it still
 * overrun the window, those packets are merely lost, and the next SACK corrects it. What
 * must never happen is that an end forgets a packet, so rings shrink only when all fits.
 *
 *   tx_window.c  asking, and the sender's rings
 *   rx_window.c  granting, and the receiver's rings
 */
#ifndef MRC_PROTO_CHANNEL_WINDOW_H
#define MRC_PROTO_CHANNEL_WINDOW_H

#include <linux/minmax.h>
#include <linux/time64.h>

#include "sequence.h"

/*
 * An end looks this often whether its larger rings are still in use. The sender's last
 * busy period, and the one that it is in, fit into one of the receiver's with time to spare.
 */
#define MRC_TX_REVIEW_PERIOD (500 * NSEC_PER_MSEC)
#define MRC_RX_REVIEW_PERIOD (2 * NSEC_PER_SEC)

/**
 * struct mrc_rings - the size of an end's rings, in units of MRC_MPR_UNIT
 * @review: when to look whether they are in use; MRC_NEVER while they are the first
 * @reviewed: the end's count of packets at the last look
 * @mpr: the window that they have room for
 * @wanted: the window that the driver has been asked to make room for, or 0
 */
struct mrc_rings {
	u64 review;
	u32 reviewed;
	u8 mpr;
	u8 wanted;
};

/* Each step takes a round trip or two, in which slow start doubles what is in flight. */
static inline u8 mrc_window_next_order(u8 mpr)
{
	return min_t(u8, __ffs(roundup_pow_of_two((u32)mpr)) + 2, MRC_MAX_WINDOW_ORDER);
}

static inline u8 mrc_window_of_order(u8 order)
{
	return min_t(u32, 1U << order, MRC_MAX_GROWN_MPR);
}

/* Sets the bits of [@first, @end) in @to, which is empty, as they are in @from. */
static inline void mrc_bitmap_move(struct mrc_bitmap *to, const struct mrc_bitmap *from, u32 first,
				   u32 end)
{
	u32 base;

	for (base = first - first % 64; mrc_seq_before(base, end); base += 64)
		*mrc_bitmap_word(to, base) |=
			*mrc_bitmap_word(from, base) & mrc_seq_span(base, first, end);
}

#endif /* MRC_PROTO_CHANNEL_WINDOW_H */
