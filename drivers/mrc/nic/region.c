// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory keys, and the copies between packets and users' pages. */

#include <kunit/visibility.h>
#include <linux/unaligned.h>

#include "../net/icrc.h"
#include "region.h"

/* The end of a long payload is written in order too: that is where flags go. */
#define ASCENDING_TAIL 16

/**
 * struct mrc_region - registered memory
 * @link: in nic->regions
 * @key: local and remote key; all 32 bits are random
 * @users: one for the registration, and one for each copy under way
 * @attr: what it covers
 * @idle: completed by the last user
 * @rcu: for freeing
 */
struct mrc_region {
	struct hlist_node link;
	u32 key;
	refcount_t users;
	struct mrc_region_attr attr;
	struct completion idle;
	struct rcu_head rcu;
};

static struct mrc_region *find(struct mrc_nic *nic, u32 key)
{
	struct mrc_region *region;

	hash_for_each_possible_rcu(nic->regions, region, link, key,
				   lockdep_is_held(&nic->region_lock))
		if (region->key == key)
			return region;
	return NULL;
}

static int insert(struct mrc_nic *nic, struct mrc_region *region)
{
	guard(mutex)(&nic->region_lock);

	if (nic->region_count == MRC_MAX_REGIONS)
		return -ENOMEM;
	do {
		region->key = get_random_u32();
	} while (!region->key || find(nic, region->key));

	hash_add_rcu(nic->regions, &region->link, region->key);
	nic->region_count++;
	return 0;
}

static struct mrc_region *alloc(const struct mrc_region_attr *attr)
{
	struct mrc_region *region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);

	if (!region)
		return NULL;
	region->attr = *attr;
	refcount_set(&region->users, 1);
	init_completion(&region->idle);
	return region;
}

struct mrc_region *mrc_region_register(struct mrc_nic *nic, const struct mrc_region_attr *attr)
{
	struct mrc_region *region = alloc(attr);
	int err;

	if (!region)
		return ERR_PTR(-ENOMEM);
	err = insert(nic, region);
	if (err) {
		kfree(region);
		return ERR_PTR(err);
	}
	return region;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_register);

u32 mrc_region_key(const struct mrc_region *region)
{
	return region->key;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_key);

static void put(struct mrc_region *region)
{
	if (refcount_dec_and_test(&region->users))
		complete(&region->idle);
}

/* Waits for the copies that are under way in a region that can no longer be found. */
static void retire(struct mrc_region *region)
{
	put(region);
	wait_for_completion(&region->idle);
	kfree_rcu(region, rcu);
}

void mrc_region_deregister(struct mrc_nic *nic, struct mrc_region *region)
{
	mutex_lock(&nic->region_lock);
	hash_del_rcu(&region->link);
	nic->region_count--;
	mutex_unlock(&nic->region_lock);
	retire(region);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_deregister);

struct mrc_region *mrc_region_replace(struct mrc_nic *nic, struct mrc_region *old,
				      const struct mrc_region_attr *attr)
{
	struct mrc_region *region = alloc(attr);

	if (!region)
		return ERR_PTR(-ENOMEM);
	region->key = old->key;

	mutex_lock(&nic->region_lock);
	hlist_replace_rcu(&old->link, &region->link);
	mutex_unlock(&nic->region_lock);
	retire(old);
	return region;
}

static struct mrc_region *find_covering(struct mrc_nic *nic, const struct mrc_span *span)
{
	struct mrc_region *region = find(nic, span->key);

	/* No sum here, so nothing can wrap. */
	if (!region || region->attr.pd != span->pd || span->iova < region->attr.iova ||
	    span->length > region->attr.length ||
	    span->iova - region->attr.iova > region->attr.length - span->length)
		return NULL;
	return region;
}

/* A region without users has left the table, but another may have taken over its key. */
static struct mrc_region *get_covering(struct mrc_nic *nic, const struct mrc_span *span)
{
	struct mrc_region *region;

	do {
		region = find_covering(nic, span);
	} while (region && !refcount_inc_not_zero(&region->users));
	return region;
}

/* The kernel address of @iova. Cuts @length so that it ends within the page. */
static void *translate(const struct mrc_region *region, u64 iova, u32 *length)
{
	u64 position = iova - region->attr.iova + region->attr.offset;

	*length = min_t(u32, *length, PAGE_SIZE - offset_in_page(position));
	return region->attr.pages[position >> PAGE_SHIFT] + offset_in_page(position);
}

bool mrc_region_covers(struct mrc_nic *nic, const struct mrc_span *span)
{
	return find_covering(nic, span);
}

bool mrc_region_read(struct mrc_nic *nic, const struct mrc_span *span, struct sk_buff *skb)
{
	struct mrc_region *region = get_covering(nic, span);
	u32 done, chunk;

	if (!region)
		return false;

	for (done = 0; done < span->length; done += chunk) {
		const void *from;

		chunk = span->length - done;
		from = translate(region, span->iova + done, &chunk);
		mrc_icrc_put(skb, from, chunk);
	}
	put(region);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_read);

/* In the widest aligned stores that fit, so that an aligned word is never seen torn. */
static void copy_ascending(void *to, const u8 *from, u32 length)
{
	while (length) {
		unsigned long alignment = (unsigned long)to;
		u32 size;

		/* Orders each store after all before it, those of earlier packets too. */
		smp_wmb();
		if (length >= 8 && IS_ALIGNED(alignment, 8)) {
			WRITE_ONCE(*(u64 *)to, get_unaligned((const u64 *)from));
			size = 8;
		} else if (length >= 4 && IS_ALIGNED(alignment, 4)) {
			WRITE_ONCE(*(u32 *)to, get_unaligned((const u32 *)from));
			size = 4;
		} else if (length >= 2 && IS_ALIGNED(alignment, 2)) {
			WRITE_ONCE(*(u16 *)to, get_unaligned((const u16 *)from));
			size = 2;
		} else {
			WRITE_ONCE(*(u8 *)to, *from);
			size = 1;
		}
		to += size;
		from += size;
		length -= size;
	}
}

/* How much of a payload may be copied in any order. It ends on a word boundary. */
static u32 bulk_length(const struct mrc_region *region, const struct mrc_span *span)
{
	u64 start = span->iova - region->attr.iova + region->attr.offset;

	if (span->length <= MRC_ASCENDING_BYTES)
		return 0;
	return round_down(start + span->length - ASCENDING_TAIL, sizeof(u64)) - start;
}

bool mrc_region_write(struct mrc_nic *nic, const struct mrc_span *span, const struct sk_buff *skb,
		      unsigned int offset)
{
	struct mrc_region *region = get_covering(nic, span);
	u8 buffer[MRC_ASCENDING_BYTES] __uninitialized;
	u32 bulk, done, chunk;
	const u8 *tail;
	void *to;

	if (!region)
		return false;
	bulk = bulk_length(region, span);
	tail = skb_header_pointer(skb, offset + bulk, span->length - bulk, buffer);
	if (!tail || !region->attr.remote_write) {
		put(region);
		return false;
	}

	/* Earlier packets become visible before any byte of this one. */
	smp_wmb();
	for (done = 0; done < bulk; done += chunk) {
		chunk = bulk - done;
		to = translate(region, span->iova + done, &chunk);
		skb_copy_bits(skb, offset + done, to, chunk);
	}
	for (; done < span->length; done += chunk) {
		chunk = span->length - done;
		to = translate(region, span->iova + done, &chunk);
		copy_ascending(to, tail + done - bulk, chunk);
	}
	put(region);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_region_write);
