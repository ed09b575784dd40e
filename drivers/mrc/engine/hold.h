/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Budgets for the memory that peers can make QPs keep. A device has one pool for the early
 * packets that wait for a hole to fill, and one for the rings of windows that have grown.
 */
#ifndef MRC_ENGINE_HOLD_H
#define MRC_ENGINE_HOLD_H

#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/uidgid.h>

#define MRC_QP_HOLD_BUDGET SZ_16M
/* While its window has grown. A hole at 10 Gb/s and 10 ms holds back over 25 MB of payload. */
#define MRC_GROWN_HOLD_BUDGET (96 * SZ_1M)
#define MRC_NIC_HOLD_BUDGET SZ_256M

/* A device's. */
struct mrc_hold_pool {
	struct mutex lock; /* the accounts, and how many QPs each has */
	struct list_head accounts;
	atomic_long_t bytes;
};

/* A QP's. Whoever charges it serializes that, and need not be able to sleep. */
struct mrc_hold {
	struct mrc_hold_account *account;
	u32 bytes;
	u32 limit;
};

void mrc_hold_pool_init(struct mrc_hold_pool *pool);
void mrc_hold_pool_cleanup(struct mrc_hold_pool *pool);

int mrc_hold_open(struct mrc_hold *hold, struct mrc_hold_pool *pool, kuid_t user);
void mrc_hold_close(struct mrc_hold *hold);

bool mrc_hold_charge(struct mrc_hold *hold, u32 bytes);
void mrc_hold_uncharge(struct mrc_hold *hold, u32 bytes);
/* How much the QP's peer should slow down, for mrc_rsp_set_pressure(). */
u8 mrc_hold_pressure(const struct mrc_hold *hold);

#endif /* MRC_ENGINE_HOLD_H */
