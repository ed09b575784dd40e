/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The receiving half of a QP. It joins the wire, the protocol's responder, memory and receives. */
#ifndef MRC_ENGINE_RECEIVER_H
#define MRC_ENGINE_RECEIVER_H

#include "../queue/rq.h"
#include "half.h"
#include "hold.h"

/**
 * struct mrc_receiver - drives a QP's responder
 * @half: its lock is held while placing
 * @rsp: NULL unless running
 * @hold: memory of the early packets that @rsp keeps
 * @pressure: what @rsp was last told
 * @writable: the QP's access flags allow remote writes; set without the lock
 * @has_recv: @recv has been taken from @rq, and not completed
 * @rq: the receives
 * @recv: the one for the message whose turn it is
 */
struct mrc_receiver {
	struct mrc_half half;
	struct mrc_rsp *rsp;
	struct mrc_hold hold;
	u8 pressure;
	bool writable;
	bool has_recv;
	struct mrc_rq rq;
	struct mrc_recv recv;
};

/* These may sleep. */
int mrc_receiver_init(struct mrc_receiver *receiver, struct mrc_qp_common *qp,
		      struct mrc_hold_pool *holds);
void mrc_receiver_cleanup(struct mrc_receiver *receiver);
int mrc_receiver_start(struct mrc_receiver *receiver, const struct mrc_qp_settings *settings);
void mrc_receiver_stop(struct mrc_receiver *receiver);
void mrc_receiver_reset(struct mrc_receiver *receiver);

/* The data path. mrc_receiver_receive() consumes the buffer. */
void mrc_receiver_flush(struct mrc_receiver *receiver);
void mrc_receiver_receive(struct mrc_receiver *receiver, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now);

#endif /* MRC_ENGINE_RECEIVER_H */
