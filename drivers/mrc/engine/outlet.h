/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Runs one of the protocol's requesters: tells it of paths and the time, and sends what
 * it asks for. Call with the half's lock held, except where noted.
 */
#ifndef MRC_ENGINE_OUTLET_H
#define MRC_ENGINE_OUTLET_H

#include <linux/hrtimer.h>

#include "half.h"

/**
 * struct mrc_outlet - where a QP's requests leave, or its responses
 * @end: the half's lock is held while sending, so that packets leave in order
 * @req: NULL unless running
 * @sq: has the payloads; NULL for responses, whose requests name the memory
 * @cc_serial: the version of the CC profile that @req has, or 0
 * @resent: data packets that were repeats
 * @peer_planes: what @req was last told of the other end
 * @slack: how late @timer may be for a deadline of @req
 * @relax_from: with @resent, @slack does not grow until @end has sent so many packets
 * @wakeup: by when @timer is known to fire, or MRC_NEVER
 * @timer: queues the QP's work
 */
struct mrc_outlet {
	struct mrc_channel_end end;
	struct mrc_req *req;
	const struct mrc_sq *sq;
	u64 cc_serial;
	u64 resent;
	u32 peer_planes;
	u32 slack;
	u64 relax_from;
	u64 wakeup;
	struct hrtimer timer;
};

/* These two are called without the lock. The second sleeps, and its result needs kvfree(). */
void mrc_outlet_init(struct mrc_outlet *outlet, struct mrc_half *half, const struct mrc_sq *sq);
struct mrc_req *mrc_outlet_prepare(struct mrc_outlet *outlet, struct mrc_req_config *config);

void mrc_outlet_start(struct mrc_outlet *outlet, struct mrc_req *req);
/* Returns what it was started with, or NULL. */
struct mrc_req *mrc_outlet_stop(struct mrc_outlet *outlet);

/* These two bracket the requester's calls that are marked "shared". The outlet must be running. */
static inline void mrc_outlet_lock(const struct mrc_outlet *outlet)
	__acquires(&outlet->end.half->qp->congestion->lock)
{
	spin_lock(&outlet->end.half->qp->congestion->lock);
}

static inline void mrc_outlet_unlock(const struct mrc_outlet *outlet)
	__releases(&outlet->end.half->qp->congestion->lock)
{
	spin_unlock(&outlet->end.half->qp->congestion->lock);
}

/* For a QP that has failed: it sends no more, and leaves its room in the window to others. */
void mrc_outlet_abort(struct mrc_outlet *outlet);

void mrc_outlet_receive(struct mrc_outlet *outlet, const struct mrc_packet *pkt);
void mrc_outlet_query(const struct mrc_outlet *outlet, struct mrc_req_info *info);
bool mrc_outlet_blocked(const struct mrc_outlet *outlet);

/* A pass calls the rest, in this order. */
void mrc_outlet_refresh(struct mrc_outlet *outlet, u64 now);

static inline bool mrc_outlet_timer_fired(struct mrc_outlet *outlet)
{
	return outlet->wakeup != MRC_NEVER && !hrtimer_is_queued(&outlet->timer);
}

/* For a timer that has fired. While it is @polling, it has reasons other than a deadline. */
void mrc_outlet_expire(struct mrc_outlet *outlet, u64 now, bool polling);

/* Returns true if another pass must follow, as when the budget ran out. */
bool mrc_outlet_send(struct mrc_outlet *outlet, u64 now);

void mrc_outlet_wake_by(struct mrc_outlet *outlet, u64 deadline, u32 slack);

void mrc_outlet_await_deadline(struct mrc_outlet *outlet);

#endif /* MRC_ENGINE_OUTLET_H */
