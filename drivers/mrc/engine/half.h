/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the two halves of a QP, its sender and its receiver, have in common.
 *
 * The sender posts requests and takes their responses; the receiver takes the peer's
 * requests and sends their responses. So each has an outlet (outlet.h) and an inlet
 * (inlet.h), and a request never has to cross from one half to the other.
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
#include "congestion.h"
#include "engine.h"
#include "handover.h"

/**
 * struct mrc_qp_common - the part of a QP that both halves use
 * @nic: its device
 * @datagrams: the device's
 * @attr: as created
 * @number: the QPN
 * @remote_qpn: constant while either half runs
 * @peer: likewise
 * @congestion: likewise
 * @flow: likewise
 * @qkey: of a UD QP; set without a lock
 * @failed: set by whoever meets an error; each half then flushes its own queue
 * @callers: CPUs that have dropped a half's lock and are making its callbacks
 * @work: goes on where the budget, the timer or an error left off
 * @open_work: makes the channels of responses, when a READ or an atomic first needs one.
 *	They would nearly double the memory of the many QPs that never do.
 * @resize_work: makes and frees the rings of windows that grow; see resize.h
 */
struct mrc_qp_common {
	struct mrc_nic *nic;
	struct mrc_datagrams *datagrams;
	struct mrc_qp_attr attr;
	u32 number;
	u32 remote_qpn;
	struct mrc_peer *peer;
	struct mrc_congestion *congestion;
	struct mrc_flow flow;
	u32 qkey;
	atomic_t failed;
	atomic_t callers;
	struct mrc_bh_work work;
	struct work_struct open_work;
	struct delayed_work resize_work;
};

/**
 * struct mrc_half - the start of a sender or a receiver
 * @lock: for the whole half
 * @qp: the rest of the QP
 * @cq: takes its completions
 * @events: a mask of the enum ib_event_type that the owner is to hear of, once the lock
 *	has been dropped
 * @cpu: where its packets or its doorbell last came
 * @handover: lets other CPUs leave their work to the one that has the lock
 */
struct mrc_half {
	spinlock_t lock; /* all that changes, here and in the structure around it */
	struct mrc_qp_common *qp;
	struct mrc_cq *cq;
	unsigned long events;
	int cpu;
	struct mrc_handover handover;
};

/**
 * struct mrc_channel_end - the start of an outlet or an inlet
 * @half: whose it is
 * @observer: hears the protocol's events
 * @evs: the table that the protocol has; NULL with the default profile
 * @planes: what the protocol was last told of this end
 * @packets: data packets sent or placed
 * @bytes: their payload
 */
struct mrc_channel_end {
	struct mrc_half *half;
	struct mrc_observer observer;
	struct mrc_ev_table *evs;
	u32 planes;
	u64 packets;
	u64 bytes;
};

static inline void mrc_half_schedule(struct mrc_half *half)
{
	queue_work(system_bh_wq, &half->qp->work);
}

static inline void mrc_half_note_cpu(struct mrc_half *half)
{
	WRITE_ONCE(half->cpu, smp_processor_id());
}

static inline bool mrc_half_failed(const struct mrc_half *half)
{
	return atomic_read(&half->qp->failed);
}

/* The planes that reach the peer and have an EV to use. */
static inline u32 mrc_end_planes(const struct mrc_channel_end *end)
{
	return mrc_nexthops_planes(end->half->qp->flow.hops) &
	       (end->evs ? end->evs->planes : U32_MAX);
}

void mrc_half_init(struct mrc_half *half, struct mrc_qp_common *qp, struct mrc_cq *cq);
void mrc_end_init(struct mrc_channel_end *end, struct mrc_half *half);

/* Fills in what the NIC knows of the protocol's settings for this end. */
void mrc_end_configure(struct mrc_channel_end *end, struct mrc_connection *conn);

/* The ends have no way to agree on the window of responses, so it starts at the default. */
#define MRC_RESPONSE_MPR MRC_DEFAULT_MPR

static inline struct mrc_connection mrc_response_connection(const struct mrc_connection *conn)
{
	return (struct mrc_connection){
		.remote_qpn = conn->remote_qpn,
		.pmtu = conn->pmtu,
		.responses = true,
	};
}

/* For the rest, hold the half's lock. */

/* Drops what the end has gathered while it ran. */
void mrc_end_stop(struct mrc_channel_end *end);

static inline void mrc_half_raise(struct mrc_half *half, enum ib_event_type event)
{
	half->events |= BIT(event);
}

/* Has the channel of responses made, in a context that can sleep. */
static inline void mrc_half_request_responses(struct mrc_half *half)
{
	queue_work(system_highpri_wq, &half->qp->open_work);
}

/* All users of a device share its addresses, so within it the sending QP has to match too. */
static inline bool mrc_is_from_peer(const struct mrc_qp_common *qp, const struct mrc_frame *frame)
{
	return mrc_flow_receives(&qp->flow, frame) &&
	       frame->looped_from == (qp->flow.hops->loopback ? qp->remote_qpn : 0);
}

/* Whether the half may act on a packet. Counts it if not. */
static __always_inline bool mrc_half_admits(struct mrc_half *half, bool running,
					    const struct mrc_received *packet)
{
	lockdep_assert_held(&half->lock);

	if (likely(running && mrc_is_from_peer(half->qp, &packet->frame)))
		return true;
	mrc_count_drop(&packet->nic->counters,
		       running ? MRC_CNT_DROP_SOURCE : MRC_CNT_DROP_QP_STATE, &packet->pkt);
	return false;
}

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

/*
 * Ends a visit of the data path, and drops the lock. Only a half that is @running, or has
 * @admitted a packet under this lock, is sure to have its CQ still.
 */
static inline void mrc_half_end_visit(struct mrc_half *half, bool running, bool admitted)
	__releases(&half->lock)
{
	if (unlikely(mrc_visit_end(&half->handover))) {
		if (running)
			mrc_half_schedule(half);
		else
			mrc_handover_purge(&half->handover);
	}
	if (running || admitted)
		mrc_half_unlock(half);
	else
		spin_unlock(&half->lock);
}

/* These two bracket a call into the data path from a context that sleeps. */
static inline void mrc_half_enter(struct mrc_half *half) __acquires(&half->lock)
{
	rcu_read_lock();
	local_bh_disable();
	spin_lock(&half->lock);
}

static inline void mrc_half_leave(struct mrc_half *half) __releases(&half->lock)
{
	mrc_half_unlock(half);
	local_bh_enable();
	rcu_read_unlock();
}

#endif /* MRC_ENGINE_HALF_H */
