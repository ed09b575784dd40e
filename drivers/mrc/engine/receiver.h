/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The half of a QP that acts on the peer's requests, and sends their responses. */
#ifndef MRC_ENGINE_RECEIVER_H
#define MRC_ENGINE_RECEIVER_H

#include "inlet.h"
#include "outlet.h"
#include "recv.h"

/**
 * struct mrc_receiver - a QP's target
 * @half: has the lock
 * @requests: does not run on a UD QP
 * @rights: the enum mrc_right that the QP's access flags give the peer; set without the lock
 * @recv_error: what is wrong with the receive that has been taken, or IB_WC_SUCCESS
 * @max_rd_atomic: READs and atomics that the peer may have in flight
 * @datagrams: it is a UD QP, and ready to receive
 * @established: the QP is in RTS, or its owner has heard that the peer is sending
 * @receives: for SENDs, WriteIMMs and datagrams
 * @responses: does not run until a READ or an atomic has come
 * @response_config: for when it does
 */
struct mrc_receiver {
	struct mrc_half half;
	struct mrc_inlet requests;
	u32 rights;
	u8 recv_error;
	u8 max_rd_atomic;
	bool datagrams;
	bool established;
	struct mrc_receives receives;
	struct mrc_outlet responses;
	struct mrc_tx_config response_config;
};

/* These may sleep. */
int mrc_receiver_init(struct mrc_receiver *receiver, struct mrc_qp_common *qp,
		      struct mrc_hold_pool *holds);
void mrc_receiver_cleanup(struct mrc_receiver *receiver);
int mrc_receiver_start(struct mrc_receiver *receiver, const struct mrc_qp_settings *settings);
/* Starts the outlet of responses if it is needed, and fails the QP if it cannot. */
void mrc_receiver_open_responses(struct mrc_receiver *receiver);
void mrc_receiver_stop(struct mrc_receiver *receiver);
void mrc_receiver_reset(struct mrc_receiver *receiver);

/* The data path. */
void mrc_receiver_receive(struct mrc_receiver *receiver, const struct mrc_batch *batch);
void mrc_receiver_run(struct mrc_receiver *receiver);
void mrc_receiver_flush(struct mrc_receiver *receiver);

/* execute.c */
enum mrc_task_result mrc_receiver_execute(struct mrc_receiver *receiver,
					  const struct mrc_task *task);

#endif /* MRC_ENGINE_RECEIVER_H */
