// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/string.h>

#include "datagram.h"

/* One estimate serves all destinations, so the nearest must not make it too eager for the rest. */
#define MIN_TIMEOUT NSEC_PER_MSEC
/* Each try takes another path, and several paths may be dead. */
#define SENDS_PER_DOUBLING 2
#define MAX_DOUBLINGS 10

u64 mrc_datagram_timeout(const struct mrc_rtt *rtt, unsigned int sends)
{
	return max_t(u64, mrc_rtt_pto(rtt), MIN_TIMEOUT)
	       << min_t(unsigned int, (sends - 1) / SENDS_PER_DOUBLING, MAX_DOUBLINGS);
}

bool mrc_datagram_is_new(struct mrc_datagram_history *history, u64 id)
{
	struct mrc_bitmap seen = { history->seen, MRC_DATAGRAM_WINDOW - 1 };
	u64 age = history->end - 1 - id;

	if (age < MRC_DATAGRAM_WINDOW) {
		if (mrc_bitmap_test(&seen, id))
			return false;
	} else if (age <= U32_MAX) {
		return false;
	} else if (id - history->end < MRC_DATAGRAM_WINDOW) {
		for (; history->end != id; history->end++)
			mrc_bitmap_clear(&seen, history->end);
		history->end++;
	} else {
		/* Ids start at random, so one that is far behind is of a device made anew. */
		memset(history->seen, 0, sizeof(history->seen));
		history->end = id + 1;
	}
	mrc_bitmap_set(&seen, id);
	return true;
}

bool mrc_datagram_is_missing(const struct mrc_datagram_history *history, u64 id)
{
	return history->end - 1 - id < MRC_DATAGRAM_WINDOW &&
	       !(history->seen[id % MRC_DATAGRAM_WINDOW / 64] & BIT_ULL(id % 64));
}
