/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* NSCC, the congestion control of Ultra Ethernet 1.0.1, in integers. Sizes are nominal bytes. */
#ifndef MRC_PROTO_CC_NSCC_H
#define MRC_PROTO_CC_NSCC_H

#include "../connection.h"
#include "profile.h"

/* The greatest window of the path for which the gains are specified: 100 Gb/s and 12 us. */
#define MRC_NSCC_REFERENCE_CWND 225000

/**
 * struct mrc_nscc - a window and its history
 * @params: may be changed between calls
 * @observer: hears of decreases
 * @cwnd: the window
 * @saved_cwnd: the window from before the receiver's penalty, or 0
 * @average_delay: queueing delay over about the last round trip
 * @growth: not yet applied, times the window
 * @batch: bytes acknowledged since growth was applied
 * @fast_bytes: bytes acknowledged in a row without delay
 * @adjust_time: of the last periodic step
 * @decrease_time: of the last decrease
 * @qa_end: of this period of quick adapt; 0 before the first
 * @achieved: bytes delivered in the period
 * @ignore: bytes whose marks predate the last quick adapt
 * @fast: fast increase is running
 * @qa_armed: a packet was trimmed
 * @congested: the period has seen a mark or a loss
 */
struct mrc_nscc {
	struct mrc_nscc_params params;
	struct mrc_observer *observer;
	u32 cwnd;
	u32 saved_cwnd;
	u64 average_delay;
	u64 growth;
	u32 batch;
	u32 fast_bytes;
	u64 adjust_time;
	u64 decrease_time;
	u64 qa_end;
	u32 achieved;
	u32 ignore;
	bool fast;
	bool qa_armed;
	bool congested;
};

/* What one SACK says. */
struct mrc_feedback {
	u64 rtt; /* less the service time; 0 if the SACK gives none */
	u64 sent; /* when the packet that gave @rtt left */
	u32 size; /* of that packet */
	u32 acked;
	u32 inflight; /* after @acked has been taken off */
	u8 penalty;
	bool restore;
	bool marked;
	bool newest; /* no later SACK has come before it */
	u8 plane; /* that the packet took which gave @rtt */
};

/*
 * Completes a profile from its base_rtt and max_cwnd as the specification does,
 * with the gains bounded for long RTTs. Of the members that the controller API
 * has, those that are not 0 stay.
 */
void mrc_nscc_derive(struct mrc_nscc_params *params, u32 mtu, bool trimming);

void mrc_nscc_sack(struct mrc_nscc *nscc, u64 now, const struct mrc_feedback *feedback);
void mrc_nscc_trimmed(struct mrc_nscc *nscc, u64 now, u32 size, u32 inflight);
void mrc_nscc_lost(struct mrc_nscc *nscc, u32 size);

/* Adds the growth that @acked unmarked bytes earn, as mrc_nscc_sack() does if there is no mark. */
void mrc_nscc_increase(struct mrc_nscc *nscc, u64 delay, u32 acked);

/* Takes the ratio @cut off the window, unless there has just been a decrease. */
void mrc_nscc_cut(struct mrc_nscc *nscc, u64 now, u32 cut);

/* Sets the window, within its bounds. */
void mrc_nscc_set_cwnd(struct mrc_nscc *nscc, s64 cwnd);

#endif /* MRC_PROTO_CC_NSCC_H */
