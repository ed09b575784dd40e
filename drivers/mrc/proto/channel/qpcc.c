// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "qpcc.h"

/*
 * Each turn ends with a request for a SACK, which frees just that much for the next.
 * If turns could be small they would split up for good, so each is this many packets,
 * or this part of a small window.
 */
#define TURN_PACKETS 16
#define TURNS_PER_WINDOW 8
/* Keeps the arithmetic on the window within its bits. */
#define MAX_LIMIT ((u32)BIT(28))
/* Pacing goes by this until an RTT is known. If it is too short, the pace soon makes up for it. */
#define GUESSED_RTT (16 * NSEC_PER_USEC)
/* Once a queue has lost packets, no more leaves at once than this time is worth. */
#define MAX_BURST NSEC_PER_MSEC
#define MAX_GAP NSEC_PER_SEC
/* A full queue is tried again at doubling intervals, whatever the RTT, as all peers' are. */
#define FIRST_HOLD (2 * NSEC_PER_USEC)
#define MAX_HOLD (4 * NSEC_PER_MSEC)

size_t mrc_qpcc_size(void)
{
	return sizeof(struct mrc_qpcc);
}

struct mrc_qpcc *mrc_qpcc_init(void *storage, u16 pmtu, bool trimming, u64 seed)
{
	struct mrc_qpcc *qpcc = storage;

	mrc_cc_init(&qpcc->cc, mrc_nominal_size(MRC_OP_WRITE_ONLY_IMM, pmtu), trimming);
	qpcc->random = seed;
	return qpcc;
}

const struct mrc_tally *mrc_qpcc_tally(const struct mrc_qpcc *qpcc, u8 plane)
{
	return &qpcc->shares.tallies[plane - 1];
}

static void join_queue(struct mrc_qpcc *qpcc, struct mrc_claim *claim, bool at_front)
{
	claim->ahead = at_front ? NULL : qpcc->last;
	claim->behind = at_front ? qpcc->first : NULL;
	*(claim->ahead ? &claim->ahead->behind : &qpcc->first) = claim;
	*(claim->behind ? &claim->behind->ahead : &qpcc->last) = claim;
	claim->queued = true;
}

static void leave_queue(struct mrc_qpcc *qpcc, struct mrc_claim *claim)
{
	if (!claim->queued)
		return;
	*(claim->ahead ? &claim->ahead->behind : &qpcc->first) = claim->behind;
	*(claim->behind ? &claim->behind->ahead : &qpcc->last) = claim->ahead;
	claim->queued = false;
}

static void set_credit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u32 credit)
{
	qpcc->used += credit - claim->credit;
	claim->credit = credit;
}

/* Senders that once collided would otherwise go on doing so. */
static u32 vary_gap(struct mrc_qpcc *qpcc, u32 gap)
{
	return gap - gap / 4 + mrc_random_below(&qpcc->random, gap / 2 + 1);
}

static void schedule_next_send(struct mrc_qpcc *qpcc, u64 now, u32 size)
{
	u64 rtt = qpcc->rtt.smoothed ?: GUESSED_RTT;
	u32 window = mrc_cc_window(&qpcc->cc);

	if (mrc_cc_paced_window(&qpcc->cc)) {
		u64 gap = div_u64(rtt * size, mrc_cc_paced_window(&qpcc->cc));

		qpcc->next_send = now + vary_gap(qpcc, min_t(u64, gap, MAX_GAP));
	} else if (rtt > MAX_BURST) {
		qpcc->next_send = max(qpcc->next_send, now - MAX_BURST) +
				  div_u64(rtt * size, window + window / 2);
	}
}

/* False if the claim has to stay in the queue. */
static bool ask_for_credit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, bool urgent)
{
	if (!claim->queued || (urgent && !claim->urgent)) {
		mrc_qpcc_pass(qpcc, claim);
		claim->urgent = urgent;
		join_queue(qpcc, claim, urgent);
	}
	mrc_qpcc_grant(qpcc, claim);
	return claim->credit;
}

bool mrc_qpcc_admit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u64 now, u32 size, bool urgent)
{
	if (!mrc_qpcc_may_send(qpcc, claim, size) && !ask_for_credit(qpcc, claim, urgent)) {
		mrc_cc_limited(&qpcc->cc);
		return false;
	}

	claim->paced = now < qpcc->next_send;
	if (unlikely(claim->paced)) {
		set_credit(qpcc, claim, max(claim->credit, size));
		mrc_cc_limited(&qpcc->cc);
		return false;
	}
	set_credit(qpcc, claim, claim->credit - min(claim->credit, size));
	if (mrc_cc_is_wary(&qpcc->cc))
		schedule_next_send(qpcc, now, size);
	return true;
}

/* Waiting on until half a burst is due saves a timer for each packet. */
u64 mrc_qpcc_resume_time(const struct mrc_qpcc *qpcc)
{
	bool in_bursts = qpcc->rtt.smoothed > MAX_BURST && !qpcc->hold;

	return qpcc->next_send + (in_bursts ? MAX_BURST / 2 : 0);
}

void mrc_qpcc_set_limit(struct mrc_qpcc *qpcc, struct mrc_claim *claim, u32 limit, bool busy)
{
	qpcc->limits -= claim->limit;
	claim->limit = busy ? limit : 0;
	qpcc->limits += claim->limit;
	qpcc->cc.limit = clamp_t(u64, qpcc->limits, limit, MAX_LIMIT);
}

void mrc_qpcc_pass(struct mrc_qpcc *qpcc, struct mrc_claim *claim)
{
	leave_queue(qpcc, claim);
	set_credit(qpcc, claim, 0);
	claim->paced = false;
}

void mrc_qpcc_grant(struct mrc_qpcc *qpcc, const struct mrc_claim *caller)
{
	u32 mtu = mrc_cc_mtu(&qpcc->cc);
	u32 turn = clamp_t(u32, mrc_cc_window(&qpcc->cc) / TURNS_PER_WINDOW / mtu, 1, TURN_PACKETS);

	while (qpcc->first && mrc_qpcc_has_room(qpcc, turn * mtu)) {
		struct mrc_claim *claim = qpcc->first;

		leave_queue(qpcc, claim);
		set_credit(qpcc, claim, turn * mtu);
		if (claim != caller)
			claim->observer->wake(claim->observer);
	}
}

void mrc_qpcc_hold(struct mrc_qpcc *qpcc, u64 now)
{
	if (now < qpcc->next_send)
		return;
	qpcc->hold = clamp_t(u32, 2 * qpcc->hold, FIRST_HOLD, MAX_HOLD);
	qpcc->next_send = now + vary_gap(qpcc, qpcc->hold);
}
