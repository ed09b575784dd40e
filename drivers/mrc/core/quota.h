/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A rate limit for the data path. It takes no lock, and so refuses nothing under the limit. */
#ifndef MRC_CORE_QUOTA_H
#define MRC_CORE_QUOTA_H

#include <linux/atomic.h>
#include <linux/jiffies.h>

struct mrc_quota {
	unsigned long second; /* of the last use */
	atomic_t used;
};

static inline bool mrc_quota_take(struct mrc_quota *quota, int per_second)
{
	unsigned long second = jiffies / HZ;

	if (READ_ONCE(quota->second) != second && xchg(&quota->second, second) != second)
		atomic_set(&quota->used, 0);
	return atomic_add_unless(&quota->used, 1, per_second);
}

#endif /* MRC_CORE_QUOTA_H */
