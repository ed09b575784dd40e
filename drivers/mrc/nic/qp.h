/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP inside the NIC: a sender and a receiver, each under its own lock.
 *
 * Packets find a QP under RCU, and then do nothing unless they see its half
 * running under that half's lock. So once both halves are stopped, nothing more
 * touches the rings, the CQs or the peer, or starts the timer or the work; only
 * the structure itself has to outlast a grace period.
 */
#ifndef MRC_NIC_QP_H
#define MRC_NIC_QP_H

#include <linux/hrtimer.h>

#include "../proto/op/responder.h"
#include "peer.h"
#include "ring.h"
#include "watch.h"

/**
 * struct mrc_sq - the send queue
 * @wq: the mapped ring
 * @copies: the kernel's copy of each entry, in slots of the same size
 * @fetched: entries copied so far
 * @fault: what is wrong with entry @fetched, or IB_WC_SUCCESS
 */
struct mrc_sq {
	struct mrc_work_queue wq;
	struct mrc_ring copies;
	u32 fetched;
	enum ib_wc_status fault;
};

/**
 * struct mrc_sender - drives a QP's requester
 * @lock: held while sending, so that packets leave in order
 * @req: NULL unless running
 * @sq: the work requests
 * @planes: what @req was last told of this end
 * @peer_planes: and of the other
 * @paths: the EVs that @req has; NULL with the default profile
 * @cc_serial: the version of the CC profile that it has, or 0
 * @packets: WRITEs sent
 * @bytes: their payload
 * @resent: those of them that were repeats
 * @watch: whether @timer looks for posts
 * @slack: how late @timer may be for a deadline of @req
 * @wakeup: by when @timer is known to fire, or MRC_NEVER
 * @timer: queues the QP's work
 */
struct mrc_sender {
	spinlock_t lock; /* all but the timer */
	struct mrc_req *req;
	struct mrc_sq sq;
	u32 planes;
	u32 peer_planes;
	struct mrc_paths *paths;
	u64 cc_serial;
	u64 packets;
	u64 bytes;
	u64 resent;
	struct mrc_watch watch;
	u32 slack;
	u64 wakeup;
	struct hrtimer timer;
};

/**
 * struct mrc_receiver - drives a QP's responder
 * @lock: held while placing
 * @rsp: NULL unless running
 * @rq: the receives
 * @receives: how many of them have been seen in the ring, and not retired
 * @planes: what @rsp was last told
 * @paths: the EVs that it has for replies; NULL with the default profile
 * @packets: WRITEs placed
 * @bytes: their payload
 * @hold: memory of the early packets that @rsp keeps
 * @pressure: what @rsp was last told
 * @writable: the QP's access flags allow remote writes
 */
struct mrc_receiver {
	spinlock_t lock; /* all but writable */
	struct mrc_rsp *rsp;
	struct mrc_work_queue rq;
	u32 receives;
	u32 planes;
	struct mrc_paths *paths;
	u64 packets;
	u64 bytes;
	struct mrc_hold hold;
	u8 pressure;
	bool writable;
};

/**
 * struct mrc_qp - a queue pair
 * @nic: its device
 * @attr: as created
 * @number: the QPN
 * @remote_qpn: constant while either half runs
 * @peer: likewise
 * @flow: likewise
 * @failed: set by whoever meets an error; each half then flushes its own queue
 * @observer: hears the protocol's events
 * @work: goes on where the budget, the timer or an error left off
 * @sender: the requester's side
 * @receiver: the responder's side
 * @rcu: for freeing
 */
struct mrc_qp {
	struct mrc_nic *nic;
	struct mrc_qp_attr attr;
	u32 number;
	u32 remote_qpn;
	struct mrc_peer *peer;
	struct mrc_flow flow;
	atomic_t failed;
	struct mrc_observer observer;
	struct mrc_bh_work work;
	struct mrc_sender sender ____cacheline_aligned_in_smp;
	struct mrc_receiver receiver ____cacheline_aligned_in_smp;
	struct rcu_head rcu;
};

static inline void mrc_qp_schedule(struct mrc_qp *qp)
{
	queue_work(system_bh_wq, &qp->work);
}

/* The planes that reach the peer and have an EV to use. */
static inline u32 mrc_qp_planes(struct mrc_qp *qp, const struct mrc_paths *paths)
{
	return mrc_route_planes(&qp->peer->route) & (paths ? paths->planes : U32_MAX);
}

/* announce.c */
void mrc_qp_announce(struct mrc_qp *qp, const struct mrc_event *event);

/* qp.c. For the first two, hold the lock of either half. */
bool mrc_qp_fail(struct mrc_qp *qp);
void mrc_qp_fail_with_event(struct mrc_qp *qp, enum ib_event_type event);
bool mrc_qp_admits(struct mrc_qp *qp, bool running, const struct mrc_frame *frame,
		   const struct mrc_packet *pkt);

/* sq.c. Hold the sender's lock. */
bool mrc_sq_fetch(struct mrc_qp *qp, unsigned int budget);
bool mrc_sq_gather(struct mrc_qp *qp, const struct mrc_segment *segment, u32 length,
		   struct sk_buff *skb);
void mrc_sq_complete(struct mrc_qp *qp, enum ib_wc_status status);
void mrc_sq_flush(struct mrc_qp *qp);

/* sender.c */
void mrc_sender_init(struct mrc_qp *qp);
void mrc_sender_start(struct mrc_qp *qp, void *storage, const struct mrc_req_config *config);
void mrc_sender_stop(struct mrc_qp *qp);
void mrc_sender_reset(struct mrc_qp *qp);
void mrc_sender_run(struct mrc_qp *qp, bool doorbell);
void mrc_sender_flush(struct mrc_qp *qp);
void mrc_sender_receive(struct mrc_qp *qp, const struct mrc_frame *frame,
			const struct mrc_packet *pkt);

/* receiver.c. mrc_receiver_receive() consumes the buffer. */
void mrc_receiver_init(struct mrc_qp *qp);
void mrc_receiver_start(struct mrc_qp *qp, void *storage, const struct mrc_rsp_config *config,
			u8 rnr_timer);
void mrc_receiver_stop(struct mrc_qp *qp);
void mrc_receiver_reset(struct mrc_qp *qp);
void mrc_receiver_flush(struct mrc_qp *qp);
void mrc_receiver_receive(struct mrc_qp *qp, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now);

#endif /* MRC_NIC_QP_H */
