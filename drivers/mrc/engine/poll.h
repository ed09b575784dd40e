/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Adaptive polling: decides when a timer polls a send queue in place of doorbells,
 * much as NAPI polls in place of interrupts.
 *
 * A program that posts small writes one at a time would spend most of its time in
 * system calls, and each write would draw its own replies. So after some doorbells
 * the NIC asks for none, and polls the ring at an interval. That goes on for as
 * long as the polls save enough calls. A program that waits for one write before
 * it posts the next gains nothing, so polling is tried on it ever more rarely.
 */
#ifndef MRC_ENGINE_POLL_H
#define MRC_ENGINE_POLL_H

#include <linux/minmax.h>
#include <linux/time64.h>

#define MRC_POLL_INTERVAL (50 * NSEC_PER_USEC)
#define MRC_POLL_MAX_LATENESS (3 * MRC_POLL_INTERVAL)
#define MRC_POLL_MIN_POSTS 8
#define MRC_POLL_IDLE_LIMIT 4
#define MRC_POLL_BACKOFF 8
#define MRC_POLL_MAX_DOORBELLS 2048

/**
 * struct mrc_poll - all zero while the queue has had no doorbell
 * @due: the time of the next poll
 * @lateness: how late the timer was for the last one
 * @posts: the ring's count of calls at that time
 * @doorbells: since the queue was last polled
 * @threshold: how many doorbells must come before it is polled again
 * @idle_left: how many more polls may find too few posts; 0 while it is not polled
 * @expired: a whole interval has gone by since the last pass
 */
struct mrc_poll {
	u64 due;
	u32 lateness;
	u32 posts;
	u16 doorbells;
	u16 threshold;
	u8 idle_left;
	bool expired;
};

static inline bool mrc_poll_active(const struct mrc_poll *poll)
{
	return poll->idle_left;
}

static inline void mrc_poll_doorbell(struct mrc_poll *poll, u32 posts)
{
	if (poll->idle_left || poll->doorbells++ < poll->threshold)
		return;
	*poll = (struct mrc_poll){
		.posts = posts,
		.threshold = min((poll->threshold + 1) * MRC_POLL_BACKOFF, MRC_POLL_MAX_DOORBELLS),
		.idle_left = MRC_POLL_IDLE_LIMIT,
	};
}

/*
 * For a pass that the timer brought about. Being late is what a poll costs on
 * this machine, and the program is to have the whole interval on top of that.
 */
static inline void mrc_poll_timer(struct mrc_poll *poll, u64 now)
{
	if (!poll->due || now < poll->due)
		return;
	poll->lateness = min_t(u64, now - poll->due, MRC_POLL_MAX_LATENESS);
	poll->expired = true;
}

/* For a pass that leaves the sender waiting for posts: true if it is to poll again at @due. */
static inline bool mrc_poll_goes_on(struct mrc_poll *poll, u32 posts, u64 now)
{
	if (posts - poll->posts >= MRC_POLL_MIN_POSTS) {
		poll->posts = posts;
		poll->threshold = 0;
		poll->idle_left = MRC_POLL_IDLE_LIMIT;
	} else if (poll->expired) {
		poll->posts = posts;
		poll->idle_left--;
	}
	poll->expired = false;
	poll->due = now + MRC_POLL_INTERVAL + poll->lateness;
	return poll->idle_left;
}

#endif /* MRC_ENGINE_POLL_H */
