// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/random.h>
#include <linux/slab.h>

#include "congestion.h"

/* A place in a listing is a bucket, a serial number and a plane. */
#define PLACE_BUCKET_SHIFT 40
#define PLACE_STEP 256

void mrc_congestion_table_init(struct mrc_congestion_table *table)
{
	mutex_init(&table->lock);
	hash_init(table->members);
}

void mrc_congestion_table_cleanup(struct mrc_congestion_table *table)
{
	WARN_ON(!hash_empty(table->members));
	mutex_destroy(&table->lock);
}

static struct mrc_congestion *find_congestion(struct mrc_congestion_table *table,
					      const struct mrc_congestion_key *key)
{
	struct mrc_congestion *congestion;

	hash_for_each_possible(table->members, congestion, link, (unsigned long)key->owner)
		if (!memcmp(&congestion->key, key, sizeof(*key)))
			return congestion;
	return NULL;
}

static struct mrc_congestion *create_congestion(struct mrc_congestion_table *table,
						const struct mrc_congestion_key *key,
						const struct in6_addr *peer)
{
	struct mrc_congestion *congestion =
		kzalloc(sizeof(*congestion) + mrc_qpcc_size(), GFP_KERNEL_ACCOUNT);
	u64 bucket = hash_min((unsigned long)key->owner, MRC_CONGESTION_HASH_BITS);

	if (!congestion)
		return NULL;
	table->last_serial++;
	congestion->key = *key;
	congestion->peer = *peer;
	congestion->place = bucket << PLACE_BUCKET_SHIFT | (u64)table->last_serial * PLACE_STEP;
	spin_lock_init(&congestion->lock);
	congestion->qpcc =
		mrc_qpcc_init(congestion->storage, key->pmtu, key->trimming, get_random_u64());
	hash_add(table->members, &congestion->link, (unsigned long)key->owner);
	return congestion;
}

struct mrc_congestion *mrc_congestion_get(struct mrc_congestion_table *table,
					  const struct mrc_congestion_key *key,
					  const struct in6_addr *peer)
{
	struct mrc_congestion *congestion;

	guard(mutex)(&table->lock);
	congestion = find_congestion(table, key) ?: create_congestion(table, key, peer);
	if (congestion)
		congestion->users++;
	return congestion;
}

static void add_tally(struct mrc_tally *total, struct mrc_congestion *congestion, u8 plane)
{
	spin_lock_bh(&congestion->lock);
	mrc_tally_add(total, mrc_qpcc_tally(congestion->qpcc, plane));
	spin_unlock_bh(&congestion->lock);
}

void mrc_congestion_put(struct mrc_congestion_table *table, struct mrc_congestion *congestion)
{
	u8 plane;

	guard(mutex)(&table->lock);
	if (--congestion->users)
		return;
	mrc_for_each_plane(plane)
		add_tally(&table->departed[plane - 1], congestion, plane);
	hash_del(&congestion->link);
	kfree(congestion);
}

static struct mrc_congestion *congestion_from(struct mrc_congestion_table *table, u64 place)
{
	struct mrc_congestion *congestion, *first = NULL;
	u64 bucket = place >> PLACE_BUCKET_SHIFT;

	for (; !first && bucket < HASH_SIZE(table->members); bucket++)
		hlist_for_each_entry(congestion, &table->members[bucket], link)
			if (congestion->place + MRC_MAX_PLANES >= place &&
			    (!first || congestion->place < first->place))
				first = congestion;
	return first;
}

bool mrc_congestion_tally_from(struct mrc_congestion_table *table, u64 *place,
			       struct mrc_tally_info *info)
{
	struct mrc_congestion *found;
	u8 plane;

	guard(mutex)(&table->lock);
	for (; (found = congestion_from(table, *place)); *place = found->place + PLACE_STEP) {
		mrc_for_each_plane(plane) {
			if (found->place + plane < *place)
				continue;
			*info = (struct mrc_tally_info){ .peer = found->peer, .plane = plane };
			add_tally(&info->tally, found, plane);
			if (info->tally.sent) {
				*place = found->place + plane;
				return true;
			}
		}
		cond_resched();
	}
	return false;
}

struct mrc_tally mrc_congestion_total(struct mrc_congestion_table *table, u8 plane)
{
	struct mrc_congestion *congestion;
	struct mrc_tally total;
	unsigned int bucket;

	guard(mutex)(&table->lock);
	total = table->departed[plane - 1];
	hash_for_each(table->members, bucket, congestion, link) {
		add_tally(&total, congestion, plane);
		cond_resched();
	}
	return total;
}
