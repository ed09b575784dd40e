/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the two halves of a QP, its sender and its receiver, have in common.
 *
 * Each half has its own lock. Packets find a QP under RCU, and then do nothing
 * unless they see its half running under that lock. So once both halves are
 * stopped and their callbacks have returned, nothing more touches the rings, the
 * CQs or the peer, or starts the timer or the work. Only the structure itself has
 * to outlast a grace period.
 */
#ifndef MRC_ENGINE_HALF_H
#define MRC_ENGINE_HALF_H

#include "../steer/steer.h"
#include "engine.h"

/**
 * struct mrc_qp_common - the part of a QP that both halves use
 * @nic: its device
 * @attr: as created
 * @number: the QPN
 * @remote_qpn: constant while either half runs
 * @peer: likewise
 * @flow: likewise
 * @failed: set by whoever meets an error; each half then flushes its own queue
 * @callers: CPUs that have dropped a half's lock and are making its callbacks
 * @work: goes on where the budget, the timer or an error left off
 */
struct mrc_qp_common {
	struct mrc_nic *nic;
	struct mrc_qp_attr attr;
	u32 number;
	u32 remote_qpn;
	struct mrc_peer *peer;
	struct mrc_flow flow;
	atomic_t failed;
	atomic_t callers;
	struct mrc_bh_work work;
};

/**
 * struct mrc_half - the start of a sender or a receiver
 * @lock: for the whole half
 * @qp: the rest of the QP
 * @cq: takes its completions
 * @observer: hears the protocol's events
 * @evs: the table that the protocol has; NULL with the default profile
 * @planes: what the protocol was last told of this end
 * @packets: data packets sent or placed
 * @bytes: their payload
 * @event: why the QP failed
 * @event_due: the owner is to hear of @event once the lock has been dropped
 */
struct mrc_half {
	spinlock_t lock; /* all that changes, here and in the structure around it */
	struct mrc_qp_common *qp;
	struct mrc_cq *cq;
	struct mrc_observer observer;
	struct mrc_ev_table *evs;
	u32 planes;
	u64 packets;
	u64 bytes;
	enum ib_event_type event;
	bool event_due;
};

static inline void mrc_half_schedule(struct mrc_half *half)
{
	queue_work(system_bh_wq, &half->qp->work);
}

static inline bool mrc_half_failed(const struct mrc_half *half)
{
	return atomic_read(&half->qp->failed);
}

/* The planes that reach the peer and have an EV to use. */
static inline u32 mrc_half_planes(const struct mrc_half *half)
{
	return mrc_nexthops_planes(half->qp->flow.hops) & (half->evs ? half->evs->planes : U32_MAX);
}

void mrc_half_init(struct mrc_half *half, struct mrc_qp_common *qp, struct mrc_cq *cq);

/* The protocol's settings for this half. */
struct mrc_connection mrc_half_connection(struct mrc_half *half,
					  const struct mrc_qp_settings *settings);

/* For the rest, hold the half's lock. */

/* Drops what the half has gathered while it ran. */
void mrc_half_stop(struct mrc_half *half);

/* Whether the half may act on a packet. Counts it if not. */
bool mrc_half_admits(struct mrc_half *half, bool running, const struct mrc_frame *frame,
		     const struct mrc_packet *pkt);

/*
 * Fail the QP before posting the error's completion: whoever polls that must find
 * the QP in the error state. Only a QP's first error can raise an event.
 */
bool mrc_half_fail(struct mrc_half *half);
void mrc_half_fail_with_event(struct mrc_half *half, enum ib_event_type event);

/*
 * Drops the lock, and then makes the callbacks that have fallen due under it. It is
 * not for a packet that was refused, since that QP's CQ may be gone.
 */
void mrc_half_unlock(struct mrc_half *half) __releases(&half->lock);

#endif /* MRC_ENGINE_HALF_H */
