/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Decides when a timer watches a send queue in place of doorbells.
 *
 * A program that posts small writes one at a time would spend most of its time
 * in system calls, and each write would draw its own replies. So after some
 * doorbells the NIC tries asking for none, and looks at the ring after a pause.
 * That goes on while each look saves enough calls. A program that waits for one
 * write before it posts the next gains nothing, and is tried ever more rarely.
 */
#ifndef MRC_NIC_WATCH_H
#define MRC_NIC_WATCH_H

#include <linux/minmax.h>
#include <linux/time64.h>

#define MRC_WATCH_PAUSE (50 * NSEC_PER_USEC)
#define MRC_WATCH_MAX_LATENESS (3 * MRC_WATCH_PAUSE)
#define MRC_WATCH_MIN_POSTS 8
#define MRC_WATCH_CHANCES 4
#define MRC_WATCH_BACKOFF 8
#define MRC_WATCH_MAX_DOORBELLS 2048

/**
 * struct mrc_watch - all zero while the queue has had no doorbell
 * @due: the next look
 * @lateness: of the last one
 * @posts: the ring's count of calls at that time
 * @doorbells: since the queue was last watched
 * @threshold: so many pass before it is watched again
 * @chances: looks that may still find too little; 0 while it is not watched
 * @paused: a whole pause has gone by since the last pass
 */
struct mrc_watch {
	u64 due;
	u32 lateness;
	u32 posts;
	u16 doorbells;
	u16 threshold;
	u8 chances;
	bool paused;
};

static inline void mrc_watch_doorbell(struct mrc_watch *watch, u32 posts)
{
	if (watch->chances || watch->doorbells++ < watch->threshold)
		return;
	*watch = (struct mrc_watch){
		.posts = posts,
		.threshold =
			min((watch->threshold + 1) * MRC_WATCH_BACKOFF, MRC_WATCH_MAX_DOORBELLS),
		.chances = MRC_WATCH_CHANCES,
	};
}

/*
 * For a pass that the timer brought about. Being late is what a look costs on
 * this machine, and the program is to have the whole pause on top of that.
 */
static inline void mrc_watch_timer(struct mrc_watch *watch, u64 now)
{
	if (!watch->due || now < watch->due)
		return;
	watch->lateness = min_t(u64, now - watch->due, MRC_WATCH_MAX_LATENESS);
	watch->paused = true;
}

/* For a pass that leaves the sender waiting for posts: true if it is to look again at @due. */
static inline bool mrc_watch_goes_on(struct mrc_watch *watch, u32 posts, u64 now)
{
	if (posts - watch->posts >= MRC_WATCH_MIN_POSTS) {
		watch->posts = posts;
		watch->threshold = 0;
		watch->chances = MRC_WATCH_CHANCES;
	} else if (watch->paused) {
		watch->posts = posts;
		watch->chances--;
	}
	watch->paused = false;
	watch->due = now + MRC_WATCH_PAUSE + watch->lateness;
	return watch->chances;
}

#endif /* MRC_NIC_WATCH_H */
