// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Users share a device's budget as ports share a switch's buffer: each may hold
 * a multiple of what is still free. One alone gets most of it, yet never all.
 */

#include <kunit/visibility.h>
#include <linux/slab.h>

#include "../proto/op/responder.h"
#include "hold.h"

#define SHARE_OF_FREE 3
/* A QP that holds less is not to blame for a shortage. */
#define SMALL_HOLD SZ_256K

/* What one user's QPs hold on one device. */
struct mrc_hold_account {
	struct list_head link;
	struct mrc_hold_pool *pool;
	kuid_t user;
	unsigned int qps;
	atomic_long_t bytes;
};

void mrc_hold_pool_init(struct mrc_hold_pool *pool)
{
	mutex_init(&pool->lock);
	INIT_LIST_HEAD(&pool->accounts);
	atomic_long_set(&pool->bytes, 0);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_pool_init);

void mrc_hold_pool_cleanup(struct mrc_hold_pool *pool)
{
	WARN_ON(!list_empty(&pool->accounts) || atomic_long_read(&pool->bytes));
	mutex_destroy(&pool->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_pool_cleanup);

static struct mrc_hold_account *account_of(struct mrc_hold_pool *pool, kuid_t user)
{
	struct mrc_hold_account *account;

	lockdep_assert_held(&pool->lock);

	list_for_each_entry(account, &pool->accounts, link)
		if (uid_eq(account->user, user))
			return account;

	account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	if (!account)
		return NULL;
	account->pool = pool;
	account->user = user;
	list_add(&account->link, &pool->accounts);
	return account;
}

int mrc_hold_open(struct mrc_hold *hold, struct mrc_hold_pool *pool, kuid_t user)
{
	guard(mutex)(&pool->lock);
	*hold = (struct mrc_hold){ .account = account_of(pool, user), .limit = MRC_QP_HOLD_BUDGET };
	if (!hold->account)
		return -ENOMEM;
	hold->account->qps++;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_open);

void mrc_hold_close(struct mrc_hold *hold)
{
	struct mrc_hold_account *account = hold->account;

	WARN_ON(hold->bytes);

	guard(mutex)(&account->pool->lock);
	if (--account->qps)
		return;
	list_del(&account->link);
	kfree(account);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_close);

bool mrc_hold_charge(struct mrc_hold *hold, u32 bytes)
{
	struct mrc_hold_account *account = hold->account;
	long held = atomic_long_add_return(bytes, &account->bytes);
	long free = MRC_NIC_HOLD_BUDGET - atomic_long_add_return(bytes, &account->pool->bytes);

	hold->bytes += bytes;
	if (hold->bytes <= hold->limit && held <= SHARE_OF_FREE * free)
		return true;
	mrc_hold_uncharge(hold, bytes);
	return false;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_charge);

void mrc_hold_uncharge(struct mrc_hold *hold, u32 bytes)
{
	hold->bytes -= bytes;
	atomic_long_sub(bytes, &hold->account->bytes);
	atomic_long_sub(bytes, &hold->account->pool->bytes);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_uncharge);

/* It sets in when the user holds as much as is free, and is full at the user's share. */
u8 mrc_hold_pressure(const struct mrc_hold *hold)
{
	long held, free;

	if (likely(hold->bytes < SMALL_HOLD))
		return 0;

	held = atomic_long_read(&hold->account->bytes);
	free = MRC_NIC_HOLD_BUDGET - atomic_long_read(&hold->account->pool->bytes);
	if (held <= free)
		return 0;
	return min_t(long, (held - free) / max((SHARE_OF_FREE - 1) * free / MRC_MAX_PRESSURE, 1L),
		     MRC_MAX_PRESSURE);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_hold_pressure);
