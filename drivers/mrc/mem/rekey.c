// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The keys that work requests make valid and invalid: those of fast regions and of windows.
 *
 * A work request names a region by its key, never by a pointer, so a ring stays
 * untrusted. Only the kernel's PDs have fast regions.
 */

#include "region.h"

/*
 * Its users fill in the next list while the key is still valid, and post the invalidation
 * with the registration. So the pages in use are a copy, which follows the list.
 */
struct mrc_region *mrc_fast_region_create(const struct mrc_pd *pd, u32 max_pages)
{
	struct mrc_page_list *list = kvzalloc(struct_size(list, pages, 2 * max_pages), GFP_KERNEL);
	struct mrc_region *region;

	if (!list)
		return NULL;
	list->capacity = max_pages;
	region = mrc_region_add(
		pd->keys,
		&(struct mrc_region){ .owner = pd, .kind = MRC_REGION_FAST, .list = list });
	if (!region)
		kvfree(list);
	return region;
}

struct mrc_page_list *mrc_fast_region_list(struct mrc_region *region)
{
	return region->list;
}

static bool register_list(struct mrc_region *region, const struct mrc_grant *grant)
{
	struct mrc_page_list *list = region->list;
	void **pages = list->pages + list->capacity;
	u64 mapped = (u64)list->count << list->page_shift;

	if (region->attr.pd || grant->length > mapped || list->offset > mapped - grant->length)
		return false;

	memcpy(pages, list->pages, list->count * sizeof(*pages));
	mrc_region_set(region, grant->low_key,
		       &(struct mrc_region_attr){ .pages = pages,
						  .pd = region->owner,
						  .iova = grant->iova,
						  .length = grant->length,
						  .offset = list->offset,
						  .rights = grant->rights & ~MRC_BIND_WINDOWS,
						  .page_shift = list->page_shift });
	return true;
}

bool mrc_mem_register(const struct mrc_pd *pd, const struct mrc_grant *grant)
{
	struct mrc_region *region = mrc_region_find(pd->keys, grant->key);
	bool done;

	if (!region || region->kind != MRC_REGION_FAST)
		return false;
	write_lock(&region->lock);
	done = region->owner == pd && register_list(region, grant);
	write_unlock(&region->lock);
	return done;
}

struct mrc_region *mrc_window_create(const struct mrc_pd *pd, bool type_2)
{
	enum mrc_region_kind kind = type_2 ? MRC_WINDOW_TYPE_2 : MRC_WINDOW_TYPE_1;

	return mrc_region_add(pd->keys, &(struct mrc_region){ .owner = pd, .kind = kind });
}

/* A window may grant peers more than its region does, but no writes that the owner lacks. */
static struct mrc_region *find_parent(const struct mrc_pd *pd, const struct mrc_grant *grant)
{
	struct mrc_region *region = mrc_region_find(pd->keys, grant->region_key);
	u32 needed = MRC_BIND_WINDOWS;

	if (grant->rights & (MRC_REMOTE_WRITE | MRC_REMOTE_ATOMIC))
		needed |= MRC_LOCAL_WRITE;
	if (region && region->kind == MRC_REGION_FIXED && region->key == grant->region_key &&
	    region->attr.pd == pd && (region->attr.rights & needed) == needed &&
	    mrc_region_covers(&region->attr, grant->iova, grant->length))
		return region;
	return NULL;
}

static void open_window(struct mrc_region *window, struct mrc_region *parent,
			const struct mrc_grant *grant)
{
	struct mrc_region_attr attr = parent->attr;
	u64 position = grant->iova - attr.iova + attr.offset;

	attr.pages += position >> attr.page_shift;
	attr.offset = position & (BIT_ULL(attr.page_shift) - 1);
	attr.iova = grant->zero_based ? 0 : grant->iova;
	attr.length = grant->length;
	attr.rights = grant->rights & MRC_REMOTE_RIGHTS;
	attr.qpn = window->kind == MRC_WINDOW_TYPE_2 ? grant->qpn : 0;
	mrc_region_set(window, grant->low_key, &attr);
	window->parent = parent;
	parent->windows++;
}

/* A type 1 window is moved by binding it again, and closed by binding it to nothing. */
static bool rebind_window(struct mrc_region *window, const struct mrc_grant *grant)
{
	struct mrc_region *parent = grant->length ? find_parent(window->owner, grant) : NULL;

	if (window->kind == MRC_WINDOW_TYPE_2 ? window->parent || !parent :
						grant->zero_based || (grant->length && !parent))
		return false;

	write_lock(&window->lock);
	mrc_region_clear(window);
	if (parent)
		open_window(window, parent, grant);
	write_unlock(&window->lock);
	return true;
}

bool mrc_mem_bind_window(const struct mrc_pd *pd, const struct mrc_grant *grant)
{
	struct mrc_region *window = mrc_region_find(pd->keys, grant->key);
	bool done;

	if (!window || window->kind < MRC_WINDOW_TYPE_1)
		return false;
	spin_lock(&pd->keys->bind_lock);
	done = window->owner == pd && rebind_window(window, grant);
	spin_unlock(&pd->keys->bind_lock);
	return done;
}

/* A peer may end only what is open to it. To end a key twice is no error. */
static bool peer_may_invalidate(const struct mrc_region *region, u32 qpn)
{
	const struct mrc_region_attr *attr = &region->attr;

	if (!attr->pd)
		return true;
	return attr->qpn ? attr->qpn == qpn : attr->rights & MRC_REMOTE_RIGHTS;
}

static bool invalidate_region(struct mrc_region *region, const struct mrc_pd *pd, u32 key,
			      u32 by_qpn)
{
	bool allowed;

	write_lock(&region->lock);
	allowed = region->owner == pd && region->key == key &&
		  (!by_qpn || peer_may_invalidate(region, by_qpn));
	if (allowed)
		mrc_region_clear(region);
	write_unlock(&region->lock);
	return allowed;
}

bool mrc_mem_invalidate(const struct mrc_pd *pd, u32 key, u32 by_qpn)
{
	struct mrc_region *region = mrc_region_find(pd->keys, key);
	bool done;

	if (region && region->kind == MRC_REGION_FAST)
		return invalidate_region(region, pd, key, by_qpn);
	if (!region || region->kind != MRC_WINDOW_TYPE_2)
		return false;

	spin_lock(&pd->keys->bind_lock);
	done = invalidate_region(region, pd, key, by_qpn);
	spin_unlock(&pd->keys->bind_lock);
	return done;
}
