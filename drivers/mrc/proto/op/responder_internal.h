/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The responder's state. The driver sees only responder.h. */
#ifndef MRC_PROTO_OP_RESPONDER_INTERNAL_H
#define MRC_PROTO_OP_RESPONDER_INTERNAL_H

#include "../channel/rx.h"
#include "responder.h"

/* What is left to do when the cumulative ack reaches a packet. */
struct mrc_rsp_slot {
	u32 stash : 11;
	u32 op : 3;
	u32 has_imm : 1; /* in the stash, where only those of WriteIMMs go */
	u32 solicited : 1;
	u32 starts_message : 1;
	u32 ends_message : 1;
	u32 lacks_receive : 1;
};

struct mrc_immediate {
	u32 value; /* in a free place, the next free place */
	u32 length;
};

/**
 * struct mrc_rsp - a responder
 * @slots: ring, valid for the packets that @rx has accepted
 * @held: ring of buffers that wait for their turn to be placed, if any can
 * @stash: immediates that wait for their turn to be delivered
 * @to_place: the buffer that has just arrived, unless it is held
 * @task: the kind of the task that is out
 * @task_seq: its packet
 * @denied_seq: with @denied, the lowest packet that has been refused
 * @held_count: buffers in @held
 * @discard_depth: how far below its end the window has been cleared of them, after a stop
 * @max_wimm: see struct mrc_rsp_config
 * @stash_free: the first free place in @stash
 * @stash_used: places taken
 * @yielding: see mrc_rsp_set_yielding()
 * @response_room: see mrc_rsp_set_response_room()
 * @responses_out: how much of that room is taken
 * @open_op: the operation of the message that has begun and not ended; MRC_WRITE if none has
 * @rnr_timer: see mrc_rsp_set_rnr_timer()
 * @denied: the status with which that packet fails the QP in its turn, or MRC_STATUS_OK
 * @rx: the channel that brings the requests
 * @returns: the paths of its replies
 */
struct mrc_rsp {
	struct mrc_rsp_slot *slots;
	void **held;
	struct mrc_immediate *stash;
	void *to_place;
	enum mrc_task_kind task;
	u32 task_seq;
	u32 denied_seq;
	u16 held_count;
	u16 discard_depth;
	u16 max_wimm;
	u16 stash_free;
	u16 stash_used;
	bool yielding;
	u16 response_room;
	u16 responses_out;
	u8 open_op;
	u8 rnr_timer;
	u8 denied;
	struct mrc_rx rx;
	struct mrc_returns returns;
};

static inline struct mrc_rsp_slot *mrc_rsp_slot(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->slots[mrc_rx_index(&rsp->rx, seq)];
}

static inline void **mrc_rsp_held(const struct mrc_rsp *rsp, u32 seq)
{
	return &rsp->held[mrc_rx_index(&rsp->rx, seq)];
}

/* The rings for a window of @mpr lie in one piece, which starts with the channel's. */
size_t mrc_rsp_rings_size(const struct mrc_connection *conn, u8 mpr);
void mrc_rsp_use_rings(struct mrc_rsp *rsp, void *storage, u8 mpr);

/* Those in the responder's own storage. */
static inline void *mrc_rsp_first_rings(const struct mrc_rsp *rsp)
{
	return rsp->stash + rsp->max_wimm + 1;
}

#endif /* MRC_PROTO_OP_RESPONDER_INTERNAL_H */
