/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The default congestion control: NSCC with measured parameters.
 *
 * NSCC expects to be told the path's RTT and rate. Here the least RTT seen is
 * the base, and a slow start doubles the window until a queue builds. Each
 * round trip then sets the greatest window from the rate achieved, which keeps
 * queues short where nothing marks, as at the sender's own port.
 */
#ifndef MRC_PROTO_CC_ADAPTIVE_H
#define MRC_PROTO_CC_ADAPTIVE_H

#include <linux/types.h>

#define MRC_INITIAL_PACKETS 16

/**
 * struct mrc_adaptive - what is measured for NSCC
 * @round_start: the round ends when a packet sent after this is acknowledged
 * @round_rtt: the least RTT of the round
 * @base_time: when the base RTT was last confirmed
 * @drain_rtt: the least RTT of the rounds of @draining
 * @ssthresh: slow start doubles the window each round trip up to this; 0 once it has ended
 * @last_ceiling: what the round before gave for the greatest window
 * @mark_rate: the recent share of bytes that were marked, of MRC_NSCC_ONE
 * @draining: rounds left in which the window is held low, to measure the base again
 * @base_is_full: the base comes from a full packet
 */
struct mrc_adaptive {
	u64 round_start;
	u64 round_rtt;
	u64 base_time;
	u64 drain_rtt;
	u32 ssthresh;
	u32 last_ceiling;
	u32 mark_rate;
	u8 draining;
	bool base_is_full;
};

#endif /* MRC_PROTO_CC_ADAPTIVE_H */
