/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The table of keys, and its one look-up of registered memory. Only mem/ sees it. */
#ifndef MRC_MEM_REGION_H
#define MRC_MEM_REGION_H

#include <linux/hashtable.h>

#include "mem.h"

#define MRC_KEY_HASH_BITS 12

/**
 * struct mrc_keys - a device's regions
 * @lock: for changes to @count and @regions; readers use RCU
 * @bind_lock: held for every change to a region that is not fast, and ranks outside its lock
 * @count: of @regions
 * @regions: by the top of their keys
 */
struct mrc_keys {
	struct mutex lock; /* the table */
	spinlock_t bind_lock; /* which windows look into which regions */
	u32 count;
	DECLARE_HASHTABLE(regions, MRC_KEY_HASH_BITS);
};

enum mrc_region_kind {
	MRC_REGION_FIXED,
	MRC_REGION_FAST,
	MRC_WINDOW_TYPE_1,
	MRC_WINDOW_TYPE_2,
};

/**
 * struct mrc_region - registered memory, or a window into some
 * @link: in the table of keys
 * @index: the top of its key
 * @lock: held for reading during each copy, so that a change waits for those under way
 * @key: local and remote
 * @attr: what it covers; all 0 while the key is not valid
 * @owner: the PD whose QPs may change it; NULL if it is fixed, or is being destroyed
 * @kind: how it is changed
 * @windows: how many are bound to it
 * @parent: the region that a window is bound to, whose pages it shares
 * @list: a fast region's, followed by the pages that @attr has
 * @keys: its table
 * @rcu: for freeing
 */
struct mrc_region {
	struct hlist_node link;
	u32 index;
	rwlock_t lock; /* the next three */
	u32 key;
	struct mrc_region_attr attr;
	const struct mrc_pd *owner;
	enum mrc_region_kind kind;
	u32 windows;
	struct mrc_region *parent;
	struct mrc_page_list *list;
	struct mrc_keys *keys;
	struct rcu_head rcu;
};

/* Enters a region that has only its @owner, @kind and @list yet. */
struct mrc_region *mrc_region_add(struct mrc_keys *keys, const struct mrc_region *model);

/* Under RCU, whatever the low bits of @key; or NULL. */
struct mrc_region *mrc_region_find(struct mrc_keys *keys, u32 key);

/* With the region locked for writing. */
void mrc_region_set(struct mrc_region *region, u8 low_key, const struct mrc_region_attr *attr);
void mrc_region_clear(struct mrc_region *region);

/* It adds nothing up, so nothing can wrap. */
static inline bool mrc_region_covers(const struct mrc_region_attr *attr, u64 iova, u64 length)
{
	return iova >= attr->iova && length <= attr->length &&
	       iova - attr->iova <= attr->length - length;
}

/* The memory behind @span, which stays until it is put; or NULL. */
const struct mrc_region_attr *mrc_region_get(const struct mrc_pd *pd, const struct mrc_span *span,
					     enum mrc_right right);

static inline void mrc_region_put(const struct mrc_region_attr *attr)
{
	struct mrc_region *region = container_of(attr, struct mrc_region, attr);

	__acquire(&region->lock);
	read_unlock(&region->lock);
}

#endif /* MRC_MEM_REGION_H */
