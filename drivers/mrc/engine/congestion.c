// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "../proto/cc/profile.h"
#include "congestion.h"
#include "half.h"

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

/* The windows that a profile gives are those of one QP. */
static bool measures_its_window(const struct mrc_route *route)
{
	const struct mrc_cc_profile *profile;
	u64 serial = 0;

	guard(rcu)();
	profile = route ? mrc_route_newer_cc(route, &serial) : NULL;
	return !profile || profile->algorithm == MRC_CC_ADAPTIVE;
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
					  const struct mrc_qp_common *qp, u16 pmtu, bool trimming)
{
	const struct mrc_congestion_key key = {
		.owner = measures_its_window(qp->flow.route) ? (const void *)qp->peer : qp,
		.user = qp->attr.user,
		.pmtu = pmtu,
		.dscp = qp->flow.dscp,
		.trimming = trimming,
		.kernel = qp->attr.kernel,
	};
	struct mrc_congestion *congestion;

	guard(mutex)(&table->lock);
	congestion = find_congestion(table, &key) ?: create_congestion(table, &key);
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
