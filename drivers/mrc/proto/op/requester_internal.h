/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The requester's state. The driver sees only requester.h. */
#ifndef MRC_PROTO_OP_REQUESTER_INTERNAL_H
#define MRC_PROTO_OP_REQUESTER_INTERNAL_H

#include "../channel/tx.h"
#include "requester.h"

struct mrc_posted {
	u64 remote_addr;
	u32 rkey;
	u32 length;
	union {
		u32 imm;
		u32 previous_read; /* a READ's: the number of the one before it */
	};
	u32 first; /* its packets, set when it is started */
	u32 last;
	u16 rqmsn;
	u8 op;
	u8 has_imm : 1;
	u8 invalidates : 1;
	u8 solicited : 1;
	u8 signaled : 1;
	u8 fenced : 1;
};

/**
 * struct mrc_req - a requester; @completed <= @acked <= @started <= @posted until it fails
 * @max_messages: see struct mrc_req_config
 * @max_wimm: likewise
 * @max_rd_atomic: likewise
 * @rnr_retry: likewise
 * @rnr_timer: likewise
 * @completed: the next message for mrc_req_complete()
 * @acked: the first that no transport ACK covers
 * @started: the first that has not been given to the channel
 * @posted: the number that the next one will get
 * @unanswered: with @rd_atomic_inflight, the oldest message that lacks its response
 * @last_read: the latest READ that was posted, if any
 * @rqmsn: messages posted that take a receive
 * @wimm_inflight: WriteIMMs started and not acknowledged
 * @rd_atomic_inflight: READs and atomics started and not answered
 * @rnr_retries: for the oldest message
 * @flushing: a message has been completed with the error that stopped the channel
 * @tx: the channel that carries the requests
 * @pool: its paths
 * @health: what is known of them
 * @ring: the messages, by their numbers
 */
struct mrc_req {
	u32 max_messages;
	u16 max_wimm;
	u8 max_rd_atomic;
	u8 rnr_retry;
	u8 rnr_timer;
	u32 completed;
	u32 acked;
	u32 started;
	u32 posted;
	u32 unanswered;
	u32 last_read;
	u16 rqmsn;
	u16 wimm_inflight;
	u8 rd_atomic_inflight;
	u8 rnr_retries;
	bool flushing;
	struct mrc_tx tx;
	struct mrc_ev_pool pool;
	struct mrc_health health;
	struct mrc_posted ring[];
};

static inline struct mrc_posted *mrc_req_message(struct mrc_req *req, u32 number)
{
	return &req->ring[number & (req->max_messages - 1)];
}

static inline bool mrc_is_write_imm(const struct mrc_posted *message)
{
	return message->has_imm && message->op == MRC_WRITE;
}

#endif /* MRC_PROTO_OP_REQUESTER_INTERNAL_H */
