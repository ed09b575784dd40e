/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QPCC, in MRC's words: what the channels to one peer share. They have one congestion
 * window, so a thousand QPs load the network as one does, and each starts with what the
 * others have learnt of the RTT and the planes.
 *
 * A channel that finds the window full joins a queue. As room comes free, the first
 * in the queue is given some as credit, and is woken to use it.
 *
 * The caller serializes the calls on all the channels of a QPCC.
 */
#ifndef MRC_PROTO_CHANNEL_QPCC_H
#define MRC_PROTO_CHANNEL_QPCC_H

#include "../cc/cc.h"
#include "../path/rtt.h"
#include "../path/share.h"
#include "channel.h"

/**
 * struct mrc_claim - one channel's part in a QPCC
 * @observer: is woken when the channel gets credit
 * @ahead: its neighbours in the queue
 * @behind: see @ahead
 * @inflight: its bytes in the network
 * @credit: the bytes that are set aside for it
 * @limit: the bytes that its peer's window can hold, while it has work
 * @queued: it is waiting for room
 * @urgent: it joined the queue at the front
 * @paced: it has its credit, and is waiting for mrc_qpcc.next_send
 */
struct mrc_claim {
	struct mrc_observer *observer;
	struct mrc_claim *ahead;
	struct mrc_claim *behind;
	u32 inflight;
	u32 credit;
	u32 limit;
	bool queued;
	bool urgent;
	bool paced;
};

/**
 * struct mrc_qpcc - see above
 * @cc: the window
 * @rtt: for the channels' deadlines, and for finding losses
 * @shares: of the planes, in the window
 * @first: the queue
 * @last: see @first
 * @last_reply: when the peer last answered any channel
 * @next_send: no data leaves before this
 * @next_probe: see mrc_qpcc_take_probe()
 * @random: varies the gaps between packets
 * @limits: the sum of the claims' limits
 * @used: the sum of their bytes in flight and their credits
 * @hold: how long the host's own queue was last given to empty. Each reply halves it.
 */
struct mrc_qpcc {
	struct mrc_cc cc;
	struct mrc_rtt rtt;
	struct mrc_shares shares;
	struct mrc_claim *first;
	struct mrc_claim *last;
	u64 last_reply;
	u64 next_send;
	u64 next_probe;
	u64 random;
	u64 limits;
	u32 used;
	u32 hold;
};

static inline bool mrc_qpcc_has_room(const struct mrc_qpcc *qpcc, u32 size)
{
	return qpcc->used + size <= mrc_cc_window(&qpcc->cc);
}

/* Whether mrc_qpcc_admit() has room for @size that nobody else is waiting for. */
static inline bool mrc_qpcc_may_send(const struct mrc_qpcc *qpcc, const struct mrc_claim *claim,
				     u32 size)
{
	return claim->credit >= size ||
	       (!qpcc->first && mrc_qpcc_has_room(qpcc, size - claim->credit));
}

/* Whether other channels have work too. */
static inline bool mrc_qpcc_is_contended(const struct mrc_qpcc *qpcc, const struct mrc_claim *claim)
{
	return qpcc->limits > claim->limit;
}

/* Whether a packet may leave now. If not the claim waits; if @urgent, ahead of the others. */
bool mrc_qpcc_admit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u64 now, u32 size, bool urgent);

/* When a claim that is paced should try again. */
u64 mrc_qpcc_resume_time(const struct mrc_qpcc *qpcc);

static inline void mrc_qpcc_set_inflight(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u32 bytes)
{
	qpcc->used += bytes - claim->inflight;
	claim->inflight = bytes;
}

/* The claim's peer takes @limit bytes. The window may cover all that are @busy. */
void mrc_qpcc_set_limit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u32 limit, bool busy);

/* The claim has nothing to send, so it leaves the queue and gives back its credit. */
void mrc_qpcc_pass(struct mrc_qpcc *qpcc, struct mrc_claim *claim);

/* Gives the room that there is to the queue. @caller is about to send, and needs no waking. */
void mrc_qpcc_grant(struct mrc_qpcc *qpcc, const struct mrc_claim *caller);

static inline void mrc_qpcc_note_reply(struct mrc_qpcc *qpcc, u64 now)
{
	qpcc->last_reply = max(qpcc->last_reply, now);
	qpcc->hold /= 2;
}

/* Whether a channel with nothing in flight may probe. There may be thousands, on a slow link. */
static inline bool mrc_qpcc_take_probe(struct mrc_qpcc *qpcc, u64 now)
{
	if (now < qpcc->next_probe)
		return false;
	qpcc->next_probe = now + 2 * mrc_rtt_pto(&qpcc->rtt);
	return true;
}

/* The host's own queue is full, and is given time to empty. */
void mrc_qpcc_hold(struct mrc_qpcc *qpcc, u64 now);

#endif /* MRC_PROTO_CHANNEL_QPCC_H */
