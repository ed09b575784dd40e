// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keys, and the regions that they name. */

#include <kunit/visibility.h>
#include <linux/random.h>

#include "region.h"

#define OWNER_BITS 8

struct mrc_keys *mrc_keys_create(void)
{
	struct mrc_keys *keys = kvzalloc(sizeof(*keys), GFP_KERNEL);

	if (!keys)
		return NULL;
	mutex_init(&keys->lock);
	spin_lock_init(&keys->bind_lock);
	return keys;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_keys_create);

void mrc_keys_destroy(struct mrc_keys *keys)
{
	WARN_ON(keys->count);
	mutex_destroy(&keys->lock);
	kvfree(keys);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_keys_destroy);

struct mrc_region *mrc_region_find(struct mrc_keys *keys, u32 key)
{
	u32 index = key >> OWNER_BITS;
	struct mrc_region *region;

	hash_for_each_possible_rcu(keys->regions, region, link, index, lockdep_is_held(&keys->lock))
		if (region->index == index)
			return region;
	return NULL;
}

struct mrc_region *mrc_region_add(struct mrc_keys *keys, const struct mrc_region *model)
{
	struct mrc_region *region = kmemdup(model, sizeof(*region), GFP_KERNEL_ACCOUNT);

	if (!region)
		return NULL;
	rwlock_init(&region->lock);
	region->keys = keys;

	guard(mutex)(&keys->lock);
	/* Programs take a key of 0 for none, whatever the owner does to its bits. */
	do {
		region->key = get_random_u32();
		region->index = region->key >> OWNER_BITS;
	} while (!region->index || mrc_region_find(keys, region->key));

	hash_add_rcu(keys->regions, &region->link, region->index);
	keys->count++;
	return region;
}

struct mrc_region *mrc_region_create(struct mrc_keys *keys)
{
	return mrc_region_add(keys, &(struct mrc_region){ .kind = MRC_REGION_FIXED });
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_create);

u32 mrc_region_key(const struct mrc_region *region)
{
	return region->key;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_key);

void mrc_region_set(struct mrc_region *region, u8 low_key, const struct mrc_region_attr *attr)
{
	lockdep_assert_held_write(&region->lock);

	region->key = region->index << OWNER_BITS | low_key;
	region->attr = *attr;
}

void mrc_region_clear(struct mrc_region *region)
{
	mrc_region_set(region, (u8)region->key, &(struct mrc_region_attr){});
	if (!region->parent)
		return;
	lockdep_assert_held(&region->keys->bind_lock);
	region->parent->windows--;
	region->parent = NULL;
}

/* Without @attr the region is on its way out, and no work request may revive it. */
static int replace_memory(struct mrc_region *region, const struct mrc_region_attr *attr)
{
	int err = -EBUSY;

	spin_lock_bh(&region->keys->bind_lock);
	if (!region->windows) {
		write_lock(&region->lock);
		mrc_region_clear(region);
		if (attr)
			region->attr = *attr;
		region->owner = NULL;
		write_unlock(&region->lock);
		err = 0;
	}
	spin_unlock_bh(&region->keys->bind_lock);
	return err;
}

int mrc_region_bind(struct mrc_region *region, const struct mrc_region_attr *attr)
{
	return replace_memory(region, attr);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_bind);

int mrc_region_destroy(struct mrc_region *region)
{
	struct mrc_keys *keys = region->keys;
	int err = replace_memory(region, NULL);

	if (err)
		return err;
	kvfree(region->list);

	guard(mutex)(&keys->lock);
	hash_del_rcu(&region->link);
	keys->count--;
	kfree_rcu(region, rcu);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_destroy);

static bool region_allows(const struct mrc_region_attr *attr, const struct mrc_span *span,
			  enum mrc_right right)
{
	return (attr->rights & right) && (!attr->qpn || attr->qpn == span->qpn) &&
	       mrc_region_covers(attr, span->iova, span->length);
}

const struct mrc_region_attr *mrc_region_get(const struct mrc_pd *pd, const struct mrc_span *span,
					     enum mrc_right right)
{
	struct mrc_region *region = mrc_region_find(pd->keys, span->key);

	lockdep_assert_in_softirq();

	if (!region)
		return NULL;
	/*
	 * In a softirq read_lock() overtakes a writer that waits, so overlapping copies
	 * on several CPUs could keep a key valid for ever. A trylock gives way.
	 * On PREEMPT_RT we may have preempted the writer, and must sleep for it to finish.
	 */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		read_lock(&region->lock);
	else
		while (!read_trylock(&region->lock))
			cpu_relax();
	__release(&region->lock); /* for sparse: the caller's mrc_region_put() does it */

	if (likely(region->key == span->key && region->attr.pd == pd &&
		   region_allows(&region->attr, span, right)))
		return &region->attr;
	mrc_region_put(&region->attr);
	return NULL;
}
