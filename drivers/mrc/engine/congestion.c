// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/random.h>
#include <linux/slab.h>

#include "congestion.h"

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
						const struct mrc_congestion_key *key)
{
	struct mrc_congestion *congestion =
		kzalloc(sizeof(*congestion) + mrc_qpcc_size(), GFP_KERNEL_ACCOUNT);

	if (!congestion)
		return NULL;
	congestion->key = *key;
	spin_lock_init(&congestion->lock);
	congestion->qpcc =
		mrc_qpcc_init(congestion->storage, key->pmtu, key->trimming, get_random_u64());
	hash_add(table->members, &congestion->link, (unsigned long)key->owner);
	return congestion;
}

struct mrc_congestion *mrc_congestion_get(struct mrc_congestion_table *table,
					  const struct mrc_congestion_key *key)
{
	struct mrc_congestion *congestion;

	guard(mutex)(&table->lock);
	congestion = find_congestion(table, key) ?: create_congestion(table, key);
	if (congestion)
		congestion->users++;
	return congestion;
}

void mrc_congestion_put(struct mrc_congestion_table *table, struct mrc_congestion *congestion)
{
	guard(mutex)(&table->lock);
	if (--congestion->users)
		return;
	hash_del(&congestion->link);
	kfree(congestion);
}
