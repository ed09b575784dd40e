// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keys, and the regions that they name. */

#include <kunit/visibility.h>
#include <linux/hashtable.h>
#include <linux/random.h>

#include "region.h"

#define KEY_HASH_BITS 12
#define OWNER_BITS 8

struct mrc_keys {
	struct mutex lock; /* the rest, for writers; readers use RCU */
	u32 count;
	DECLARE_HASHTABLE(regions, KEY_HASH_BITS);
};

/**
 * struct mrc_region - registered memory
 * @link: in the table of keys
 * @index: the top of its key
 * @lock: held for reading during each copy, so that a change waits for those under way
 * @key: local and remote
 * @attr: what it covers; all 0 while the key is not valid
 * @rcu: for freeing
 */
struct mrc_region {
	struct hlist_node link;
	u32 index;
	rwlock_t lock; /* the next two */
	u32 key;
	struct mrc_region_attr attr;
	struct rcu_head rcu;
};

struct mrc_keys *mrc_keys_create(void)
{
	struct mrc_keys *keys = kvzalloc(sizeof(*keys), GFP_KERNEL);

	if (keys)
		mutex_init(&keys->lock);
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

static struct mrc_region *find_region(struct mrc_keys *keys, u32 index)
{
	struct mrc_region *region;

	hash_for_each_possible_rcu(keys->regions, region, link, index, lockdep_is_held(&keys->lock))
		if (region->index == index)
			return region;
	return NULL;
}

struct mrc_region *mrc_region_create(struct mrc_keys *keys)
{
	struct mrc_region *region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);

	if (!region)
		return NULL;
	rwlock_init(&region->lock);

	guard(mutex)(&keys->lock);
	/* Programs take a key of 0 for none, whatever the owner does to its bits. */
	do {
		region->key = get_random_u32();
		region->index = region->key >> OWNER_BITS;
	} while (!region->index || find_region(keys, region->index));

	hash_add_rcu(keys->regions, &region->link, region->index);
	keys->count++;
	return region;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_create);

void mrc_region_destroy(struct mrc_keys *keys, struct mrc_region *region)
{
	mrc_region_invalidate(region);

	guard(mutex)(&keys->lock);
	hash_del_rcu(&region->link);
	keys->count--;
	kfree_rcu(region, rcu);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_destroy);

u32 mrc_region_key(const struct mrc_region *region)
{
	return region->key;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_key);

void mrc_region_bind(struct mrc_region *region, u8 low_key, const struct mrc_region_attr *attr)
{
	write_lock_bh(&region->lock);
	region->key = region->index << OWNER_BITS | low_key;
	region->attr = *attr;
	write_unlock_bh(&region->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_bind);

void mrc_region_invalidate(struct mrc_region *region)
{
	mrc_region_bind(region, (u8)region->key, &(struct mrc_region_attr){});
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_invalidate);

/* It adds nothing up, so nothing can wrap. */
static bool region_covers(const struct mrc_region_attr *attr, const struct mrc_span *span)
{
	return span->iova >= attr->iova && span->length <= attr->length &&
	       span->iova - attr->iova <= attr->length - span->length;
}

const struct mrc_region_attr *mrc_region_get(const struct mrc_pd *pd, const struct mrc_span *span,
					     enum mrc_right right)
{
	struct mrc_region *region = find_region(pd->keys, span->key >> OWNER_BITS);

	lockdep_assert_in_softirq();

	if (!region)
		return NULL;
	/*
	 * In a softirq read_lock() overtakes a writer that waits, so overlapping copies
	 * on several CPUs could keep a key valid for ever. A trylock gives way.
	 */
	while (!read_trylock(&region->lock))
		cpu_relax();
	__release(&region->lock); /* for sparse: the caller's mrc_region_put() does it */

	if (likely(region->key == span->key && region->attr.pd == pd &&
		   (region->attr.rights & right) && region_covers(&region->attr, span)))
		return &region->attr;
	mrc_region_put(&region->attr);
	return NULL;
}

void mrc_region_put(const struct mrc_region_attr *attr)
{
	struct mrc_region *region = container_of(attr, struct mrc_region, attr);

	__acquire(&region->lock);
	read_unlock(&region->lock);
}
