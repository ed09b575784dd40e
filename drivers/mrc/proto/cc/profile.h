/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The congestion control that an administrator may choose. Sizes are nominal bytes. */
#ifndef MRC_PROTO_CC_PROFILE_H
#define MRC_PROTO_CC_PROFILE_H

#include <linux/types.h>

/* Ratios have 16 fractional bits. */
#define MRC_NSCC_ONE 65536

/**
 * struct mrc_nscc_params - a congestion control profile
 * @base_rtt: of a full packet on an empty path
 * @target_delay: queueing delay to aim for
 * @no_delay: queueing delay that counts as none
 * @qa_threshold: queueing delay that calls for quick adapt
 * @qa_period: over which quick adapt measures what was delivered
 * @decrease_period: the least time between decreases
 * @adjust_period: growth is applied at least this often
 * @adjust_bytes: and whenever this much has been acknowledged
 * @mtu: the size of a full packet, and the least window
 * @max_cwnd: the greatest window
 * @proportional: growth per round trip on an empty path; alpha times the target
 * @fi: growth per round trip when there is delay and no mark
 * @eta: growth per period in any case
 * @fi_scale: ratio of growth to bytes acknowledged, in fast increase
 * @gamma: ratio that weighs the excess delay in a decrease
 * @max_md_jump: ratio; the least factor that one decrease may apply
 * @qa_limit: quick adapt needs less than this delivered in its period
 * @qa_gate: @qa_limit is derived as @max_cwnd >> @qa_gate
 * @disable_qa: no quick adapt
 */
struct mrc_nscc_params {
	u64 base_rtt;
	u64 target_delay;
	u64 no_delay;
	u64 qa_threshold;
	u64 qa_period;
	u64 decrease_period;
	u64 adjust_period;
	u32 adjust_bytes;
	u32 mtu;
	u32 max_cwnd;
	u32 proportional;
	u32 fi;
	u32 eta;
	u32 fi_scale;
	u32 gamma;
	u32 max_md_jump;
	u32 qa_limit;
	u8 qa_gate;
	bool disable_qa;
};

enum mrc_cc_algorithm {
	/* NSCC, with the RTT and the rate measured. */
	MRC_CC_ADAPTIVE,
	/* NSCC, with the parameters given. */
	MRC_CC_NSCC,
	/* The peer's window is the only limit. */
	MRC_CC_NONE,
};

/*
 * MRC_CC_NSCC needs base_rtt and max_cwnd in @params. Other members that are 0
 * are derived from those two; mtu, no_delay, proportional, qa_period,
 * decrease_period and qa_limit always are.
 */
struct mrc_cc_profile {
	enum mrc_cc_algorithm algorithm;
	struct mrc_nscc_params params;
};

#endif /* MRC_PROTO_CC_PROFILE_H */
