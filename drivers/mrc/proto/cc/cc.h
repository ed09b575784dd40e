/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Congestion control: one window, and a table of operations for each algorithm that moves it. */
#ifndef MRC_PROTO_CC_CC_H
#define MRC_PROTO_CC_CC_H

#include "allowance.h"
#include "pipe.h"

#define MRC_INITIAL_PACKETS 16

struct mrc_cc;

/**
 * struct mrc_cc_ops - an algorithm; all but @sack may be NULL
 * @configure: a profile names the algorithm; the last argument is true if the one before did not
 * @sack: a SACK has come
 * @lost: a packet has vanished, was trimmed, or could not leave
 */
struct mrc_cc_ops {
	void (*configure)(struct mrc_cc *cc, const struct mrc_cc_profile *profile, bool first);
	void (*sack)(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback);
	void (*lost)(struct mrc_cc *cc, u64 now, const struct mrc_loss *loss);
};

extern const struct mrc_cc_ops mrc_cc_adaptive;

/**
 * struct mrc_adaptive - what is measured for NSCC
 * @pipe: what the path holds
 * @allowance: what losses leave
 * @base_time: when the base RTT was last confirmed
 * @drain_rtt: the least RTT of the rounds of @draining
 * @steady_rtt: what the rounds' RTT has stayed close to
 * @steady_cwnd: the window when that began
 * @ssthresh: slow start doubles the window each round trip up to this; 0 once it has ended
 * @last_ceiling: what the round before gave for the greatest window
 * @mark_rate: the recent share of bytes that were marked, of MRC_NSCC_ONE
 * @draining: rounds left in which the window is held low, to measure the base again
 * @overflowed: rounds left in which the last hop counts as full, after a trim there
 * @base_is_full: the base comes from a full packet
 */
struct mrc_adaptive {
	struct mrc_pipe pipe;
	struct mrc_allowance allowance;
	u64 base_time;
	u64 drain_rtt;
	u64 steady_rtt;
	u32 steady_cwnd;
	u32 ssthresh;
	u32 last_ceiling;
	u32 mark_rate;
	u8 draining;
	u8 overflowed;
	bool base_is_full;
};

/**
 * struct mrc_cc - the congestion control of a QPCC
 * @ops: the algorithm
 * @nscc: every algorithm keeps the window, its bounds and the base RTT here
 * @adaptive: the rest of MRC_CC_ADAPTIVE's state
 * @least_base: MRC_CC_NSCC lowers its base RTT no further
 * @limit: the most bytes that the peer's windows can hold; set by the user
 * @limited: the window has held a packet back since the algorithm last cleared this
 * @trimming: the fabric may trim
 */
struct mrc_cc {
	const struct mrc_cc_ops *ops;
	struct mrc_nscc nscc;
	struct mrc_adaptive adaptive;
	u64 least_base;
	u32 limit;
	bool limited;
	bool trimming;
};

/* Starts with MRC_CC_ADAPTIVE. @mtu is the size of a full packet. */
void mrc_cc_init(struct mrc_cc *cc, u32 mtu, bool trimming);
void mrc_cc_set_profile(struct mrc_cc *cc, const struct mrc_cc_profile *profile);
void mrc_cc_lost(struct mrc_cc *cc, u64 now, const struct mrc_loss *loss);

/* A packet that was taken for lost has arrived. */
void mrc_cc_undo_loss(struct mrc_cc *cc, u32 size);

/* The sender has been idle, so what it delivered lately says nothing about the path. */
void mrc_cc_restart(struct mrc_cc *cc);

static inline void mrc_cc_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback)
{
	cc->ops->sack(cc, now, feedback);
}

/* The window has held a packet back. */
static inline void mrc_cc_limited(struct mrc_cc *cc)
{
	cc->limited = true;
}

static inline u32 mrc_cc_window(const struct mrc_cc *cc)
{
	return cc->nscc.cwnd;
}

/* If less than a full packet may leave in a round trip, how many bytes; or else 0. */
static inline u32 mrc_cc_paced_window(const struct mrc_cc *cc)
{
	return cc->adaptive.allowance.bytes < cc->nscc.params.mtu ? cc->adaptive.allowance.bytes :
								    0;
}

/* Whether a queue has lost packets, so that bursts are to be avoided. */
static inline bool mrc_cc_is_wary(const struct mrc_cc *cc)
{
	return cc->adaptive.allowance.bytes != MRC_NO_ALLOWANCE;
}

static inline u32 mrc_cc_mtu(const struct mrc_cc *cc)
{
	return cc->nscc.params.mtu;
}

/* The RTT of an empty path, or 0 if it is not known yet. */
static inline u64 mrc_cc_base_rtt(const struct mrc_cc *cc)
{
	return cc->nscc.params.base_rtt;
}

/* For the algorithms: lets @feedback, which has an RTT, lower the measured base RTT. */
void mrc_cc_sample_base(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback);

#endif /* MRC_PROTO_CC_CC_H */
