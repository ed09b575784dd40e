/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Shares a sender's window out among its planes.
 *
 * Planes that are alike take strict turns. One that queues or loses clearly more than
 * the best gets a limit on its packets in flight, and sits its turns out while it is
 * full. Its own acknowledgements then clock it, at whatever rate it has.
 */
#ifndef MRC_PROTO_PATH_SHARE_H
#define MRC_PROTO_PATH_SHARE_H

#include <linux/compiler.h>

#include "entropy.h"
#include "tally.h"

/* The unit of mrc_share.loss_rate, which is an average over about so many packets. */
#define MRC_SHARE_LOSS_ONE 32768
#define MRC_SHARE_LOSS_PACKETS 32

/**
 * struct mrc_share - one plane; times are in the units of mrc_share_time()
 * @round_start: its round ends when the fate is known of a packet that left after this
 * @round_rtt: the least time to a SACK or ACK in this round, or 0
 * @base_rtt: the least in any round
 * @queue: by how much the last round's exceeded that
 * @flying: packets in flight
 * @limit: on @flying, while the plane is in mrc_shares.limited
 * @loss_rate: the recent share of its packets that were lost or trimmed
 * @rest: packets that other planes are to carry before it takes another
 * @rests: how often the length of a rest has doubled
 * @slack_rounds: in a row, in which @limit was not reached
 * @filled: it has reached @limit in this round
 * @lost: it has lost a packet in this round
 * @suspect: the last round found it worse than the others
 */
struct mrc_share {
	u32 round_start;
	u32 round_rtt;
	u32 base_rtt;
	u32 queue;
	u32 flying;
	u32 limit;
	u16 loss_rate;
	u16 rest;
	u8 rests;
	u8 slack_rounds;
	u8 filled : 1;
	u8 lost : 1;
	u8 suspect : 1;
};

struct mrc_shares {
	struct mrc_share planes[MRC_MAX_PLANES]; /* by number less one */
	u32 up; /* planes whose links work at both ends */
	u32 limited; /* planes that have a limit */
	u32 full; /* those of them that are at it */
	struct mrc_tally tallies[MRC_MAX_PLANES]; /* by number less one */
};

enum mrc_fate {
	MRC_ARRIVED,
	MRC_LOST,
	MRC_NEEDLESS, /* an earlier copy has arrived, so nobody will learn */
};

#define MRC_SHARE_TIME_SHIFT 4

/* 32 bits of this span a minute, and differences are all that is taken. */
static inline u32 mrc_share_time(u64 ns)
{
	return ns >> MRC_SHARE_TIME_SHIFT;
}

/* @planes carry data, and are those to compare with. */
void mrc_shares_end_round(struct mrc_shares *shares, u64 now, u8 plane, u32 planes);

/* Call once for each packet. Returns those of @planes that may take it: at least one. */
u32 mrc_shares_choose(struct mrc_shares *shares, u32 planes);

/* Those of @planes that are neither lossy nor twice as slow as another; 0 if that is not known. */
u32 mrc_shares_quickest(const struct mrc_shares *shares, u32 planes);

/* The wait for a hole has stopped a sender. All planes but the quickest are to take less. */
void mrc_shares_spare_slow(struct mrc_shares *shares, u32 planes);

/* A plane whose link has returned starts afresh. One that only answers probes has to show more. */
void mrc_shares_set_planes(struct mrc_shares *shares, u64 now, u32 up);

/* Whether @plane has a limit and another of @planes has none. Its losses are then its own fault. */
static inline bool mrc_shares_is_worse(const struct mrc_shares *shares, u8 plane, u32 planes)
{
	return shares->limited & BIT(plane) && planes & ~shares->limited;
}

static inline void mrc_shares_update_full(struct mrc_shares *shares, u8 plane)
{
	struct mrc_share *share = &shares->planes[plane - 1];

	if (likely(!(shares->limited & BIT(plane))))
		return;
	if (share->flying < share->limit) {
		shares->full &= ~BIT(plane);
	} else {
		shares->full |= BIT(plane);
		share->filled = true;
	}
}

static inline void mrc_shares_sent(struct mrc_shares *shares, u8 plane)
{
	shares->planes[plane - 1].flying++;
	mrc_shares_update_full(shares, plane);
}

/* A packet counts as in flight no longer. */
static inline void mrc_shares_left(struct mrc_shares *shares, u8 plane)
{
	shares->planes[plane - 1].flying--;
	mrc_shares_update_full(shares, plane);
}

/* The fate of a packet that left at @sent is known. Call it before mrc_shares_left(). */
static inline void mrc_shares_landed(struct mrc_shares *shares, u64 now, u8 plane, u64 sent,
				     enum mrc_fate fate, u32 planes)
{
	struct mrc_share *share = &shares->planes[plane - 1];
	u32 rtt = now > sent ? mrc_share_time(now - sent) + 1 : 1;

	share->loss_rate -= share->loss_rate / MRC_SHARE_LOSS_PACKETS;
	if (unlikely(fate == MRC_LOST)) {
		share->loss_rate += MRC_SHARE_LOSS_ONE / MRC_SHARE_LOSS_PACKETS;
		share->lost = true;
	} else if (fate == MRC_ARRIVED && (!share->round_rtt || rtt < share->round_rtt)) {
		share->round_rtt = rtt;
	}
	if (unlikely(rtt <= mrc_share_time(now) - share->round_start))
		mrc_shares_end_round(shares, now, plane, planes);
}

#endif /* MRC_PROTO_PATH_SHARE_H */
