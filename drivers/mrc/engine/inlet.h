/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Runs one of the protocol's responders: keeps the packets that have to wait, and sends
 * the replies. What a packet does is the half's business. Call with the half's lock
 * held, except where noted.
 */
#ifndef MRC_ENGINE_INLET_H
#define MRC_ENGINE_INLET_H

#include "half.h"
#include "hold.h"

/**
 * struct mrc_inlet - where the peer's requests come in, or its responses
 * @end: the half's lock is held while placing
 * @rsp: NULL unless running
 * @hold: memory of the early packets that @rsp keeps
 * @next_offset: where the last packet of a SEND or a response ended in its message
 * @budget: how many more packets that had to wait may be placed in this batch
 * @pressure: what @rsp was last told
 * @unfinished: the budget ran out, and tasks may be left for the next
 * @in_batch: a packet has been taken since the last batch ended
 */
struct mrc_inlet {
	struct mrc_channel_end end;
	struct mrc_rsp *rsp;
	struct mrc_hold hold;
	u32 next_offset;
	u16 budget;
	u8 pressure;
	bool unfinished;
	bool in_batch;
};

/**
 * struct mrc_inlet_cb - what is needed to act on a packet, kept in its skb
 * @data: its headers
 * @charge: against the budgets
 * @payload: where that starts in the skb
 * @opcode: its own
 * @solicited: likewise
 * @detached: the skb refers to nothing else, and can be kept for long
 */
struct mrc_inlet_cb {
	struct mrc_data data;
	u32 charge;
	u16 payload;
	u8 opcode;
	bool solicited;
	bool detached;
};

static inline struct mrc_inlet_cb *mrc_inlet_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct mrc_inlet_cb) > sizeof(skb->cb));
	return (struct mrc_inlet_cb *)skb->cb;
}

/*
 * For each packet of a SEND or a response, in its turn. The responder checks each alone. But
 * what a gap between them left in the buffer would be completed as if the peer had sent it.
 */
static inline bool mrc_inlet_leaves_gap(struct mrc_inlet *inlet, const struct mrc_data *data)
{
	bool gap = data->offset && data->offset != inlet->next_offset;

	inlet->next_offset = data->offset + data->payload_length;
	return gap;
}

/* These three are called without the lock, and sleep. The last one's result needs kvfree(). */
int mrc_inlet_init(struct mrc_inlet *inlet, struct mrc_half *half, struct mrc_hold_pool *holds);
void mrc_inlet_cleanup(struct mrc_inlet *inlet);
struct mrc_rsp *mrc_inlet_prepare(struct mrc_inlet *inlet, struct mrc_rsp_config *config);

void mrc_inlet_start(struct mrc_inlet *inlet, struct mrc_rsp *rsp);
/* Takes no more packets, and frees those that wait. */
void mrc_inlet_abort(struct mrc_inlet *inlet);
/* Aborts too. Returns what it was started with, or NULL. */
struct mrc_rsp *mrc_inlet_stop(struct mrc_inlet *inlet);

/*
 * Consumes a packet. If it returns true, the caller does each mrc_inlet_task() and reports the
 * result, and ends the batch after its last packet. If not, the QP may be gone but for its lock.
 */
bool mrc_inlet_receive(struct mrc_inlet *inlet, const struct mrc_received *packet, u64 arrival);
void mrc_inlet_done(struct mrc_inlet *inlet, const struct mrc_task *task,
		    enum mrc_task_result result);
/* Sends the replies, and has the half visited again if tasks are left. */
void mrc_inlet_end_batch(struct mrc_inlet *inlet);

/* For the next. */
void mrc_inlet_discard(struct mrc_inlet *inlet, const struct mrc_task *task);

static inline bool mrc_inlet_task(struct mrc_inlet *inlet, struct mrc_task *task)
{
	while (mrc_rsp_task(inlet->rsp, task)) {
		if (likely(task->kind != MRC_TASK_DISCARD))
			return true;
		mrc_inlet_discard(inlet, task);
	}
	return false;
}

/* True if the last batch has left tasks, which the caller then does in the same way. */
static inline bool mrc_inlet_resume(struct mrc_inlet *inlet)
{
	bool unfinished = inlet->unfinished;

	inlet->unfinished = false;
	return unfinished;
}

#endif /* MRC_ENGINE_INLET_H */
