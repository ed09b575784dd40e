/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A requester's congestion control. By default that is NSCC with measured parameters.
 *
 * NSCC expects to be told the path's RTT and rate. Here the least RTT seen is
 * the base, and the window starts small and doubles until a queue builds. Each
 * round trip then sets the greatest window from the rate achieved, which keeps
 * queues short where nothing marks, as at the sender's own port.
 */
#ifndef MRC_PROTO_CC_CC_H
#define MRC_PROTO_CC_CC_H

#include "nscc.h"

/**
 * struct mrc_cc - a requester's congestion control
 * @nscc: the algorithm
 * @algorithm: the members from @ramp_goal to @limited serve MRC_CC_ADAPTIVE
 * @least_base: MRC_CC_NSCC lowers its base RTT no further
 * @limit: the most bytes that the peer's window can hold
 * @ramp_goal: the window doubles each round trip up to this; 0 once it has stopped
 * @round_start: the round ends when a packet sent after this is acknowledged
 * @round_rtt: the least RTT of the round
 * @last_ceiling: what the round before gave for the greatest window
 * @base_time: when the base RTT was last confirmed
 * @mark_rate: the recent share of bytes that were marked, of MRC_NSCC_ONE
 * @draining: rounds left in which the window is held low, to measure the base again
 * @drain_rtt: the least RTT of those rounds
 * @base_is_full: the base comes from a full packet
 * @limited: the window has held a packet back in this round
 * @trimming: the fabric may trim
 */
struct mrc_cc {
	struct mrc_nscc nscc;
	enum mrc_cc_algorithm algorithm;
	u64 least_base;
	u32 limit;
	u32 ramp_goal;
	u64 round_start;
	u64 round_rtt;
	u32 last_ceiling;
	u64 base_time;
	u32 mark_rate;
	u8 draining;
	u64 drain_rtt;
	bool base_is_full;
	bool limited;
	bool trimming;
};

void mrc_cc_init(struct mrc_cc *cc, struct mrc_observer *observer, u32 mtu, u32 max_packets,
		 bool trimming);
void mrc_cc_set_profile(struct mrc_cc *cc, const struct mrc_cc_profile *profile);
void mrc_cc_sack(struct mrc_cc *cc, u64 now, const struct mrc_feedback *feedback);
void mrc_cc_trimmed(struct mrc_cc *cc, u64 now, u32 size, u32 inflight, bool last_hop);

/* @heavy: so many packets are being lost that chance does not explain it. */
void mrc_cc_lost(struct mrc_cc *cc, u64 now, u32 size, bool heavy);

/* A packet that was taken for lost has arrived. */
void mrc_cc_found(struct mrc_cc *cc, u32 size);

#endif /* MRC_PROTO_CC_CC_H */
