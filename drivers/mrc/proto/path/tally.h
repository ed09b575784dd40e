/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What became of the data that was sent on one plane. Only administrators read it. */
#ifndef MRC_PROTO_PATH_TALLY_H
#define MRC_PROTO_PATH_TALLY_H

#include <linux/types.h>

/**
 * struct mrc_tally - counts that only grow
 * @sent: data packets, resends included. Each counts once it has arrived or is taken for lost,
 *	so one that the host's own queue refused does not.
 * @resent: those that had to be sent again, on whichever plane
 * @marked: those whose SACK told of an ECN mark
 * @trimmed: those whose NACK told of a trim
 * @rtt_sum: in nanoseconds, of the least time to a reply in each round trip
 * @rtt_samples: how many those were
 */
struct mrc_tally {
	u64 sent;
	u64 resent;
	u64 marked;
	u64 trimmed;
	u64 rtt_sum;
	u64 rtt_samples;
};

static inline void mrc_tally_add(struct mrc_tally *total, const struct mrc_tally *part)
{
	total->sent += part->sent;
	total->resent += part->resent;
	total->marked += part->marked;
	total->trimmed += part->trimmed;
	total->rtt_sum += part->rtt_sum;
	total->rtt_samples += part->rtt_samples;
}

#endif /* MRC_PROTO_PATH_TALLY_H */
