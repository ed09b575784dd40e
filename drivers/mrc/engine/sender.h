/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sending half of a QP. It joins the send queue, the protocol's requester and the wire. */
#ifndef MRC_ENGINE_SENDER_H
#define MRC_ENGINE_SENDER_H

#include <linux/hrtimer.h>

#include "half.h"
#include "poll.h"

/**
 * struct mrc_sender - drives a QP's requester
 * @half: its lock is held while sending, so that packets leave in order
 * @req: NULL unless running
 * @sq: the work requests
 * @peer_planes: what @req was last told of the other end
 * @cc_serial: the version of the CC profile that it has, or 0
 * @resent: data packets that were repeats
 * @poll: whether @timer looks for posts
 * @slack: how late @timer may be for a deadline of @req
 * @wakeup: by when @timer is known to fire, or MRC_NEVER
 * @timer: queues the QP's work
 */
struct mrc_sender {
	struct mrc_half half;
	struct mrc_req *req;
	struct mrc_sq sq;
	u32 peer_planes;
	u64 cc_serial;
	u64 resent;
	struct mrc_poll poll;
	u32 slack;
	u64 wakeup;
	struct hrtimer timer;
};

/* These may sleep. */
int mrc_sender_init(struct mrc_sender *sender, struct mrc_qp_common *qp);
void mrc_sender_cleanup(struct mrc_sender *sender);
int mrc_sender_start(struct mrc_sender *sender, const struct mrc_qp_settings *settings);
void mrc_sender_stop(struct mrc_sender *sender);
void mrc_sender_reset(struct mrc_sender *sender);

/* The data path. */
void mrc_sender_run(struct mrc_sender *sender, bool doorbell);
void mrc_sender_flush(struct mrc_sender *sender);
void mrc_sender_receive(struct mrc_sender *sender, const struct mrc_frame *frame,
			const struct mrc_packet *pkt);

#endif /* MRC_ENGINE_SENDER_H */
