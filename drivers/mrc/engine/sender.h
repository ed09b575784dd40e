/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The half of a QP that sends its program's requests, and takes their responses. */
#ifndef MRC_ENGINE_SENDER_H
#define MRC_ENGINE_SENDER_H

#include "inlet.h"
#include "outlet.h"
#include "poll.h"

/**
 * struct mrc_sender - a QP's initiator
 * @half: has the lock
 * @requests: does not run on a UD QP
 * @sq: the work requests
 * @poll: whether the timer of @requests looks for posts
 * @datagrams: it is a UD QP, and ready to send
 * @needs_responses: a READ or an atomic has been fetched. Nothing is sent until @responses runs.
 * @responses: does not run before that
 * @response_config: for when it does
 */
struct mrc_sender {
	struct mrc_half half;
	struct mrc_outlet requests;
	struct mrc_sq sq;
	struct mrc_poll poll;
	bool datagrams;
	bool needs_responses;
	struct mrc_inlet responses;
	struct mrc_rx_config response_config;
};

/* These may sleep. */
int mrc_sender_init(struct mrc_sender *sender, struct mrc_qp_common *qp,
		    struct mrc_hold_pool *holds);
void mrc_sender_cleanup(struct mrc_sender *sender);
int mrc_sender_start(struct mrc_sender *sender, const struct mrc_qp_settings *settings);
/* Starts the inlet of responses if it is needed, and fails the QP if it cannot. */
void mrc_sender_open_responses(struct mrc_sender *sender);
void mrc_sender_stop(struct mrc_sender *sender);
void mrc_sender_reset(struct mrc_sender *sender);

/* The data path. */
void mrc_sender_receive(struct mrc_sender *sender, const struct mrc_batch *batch);
void mrc_sender_run(struct mrc_sender *sender, bool doorbell);
void mrc_sender_flush(struct mrc_sender *sender);

#endif /* MRC_ENGINE_SENDER_H */
