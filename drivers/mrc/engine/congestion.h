/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds the congestion control that a QP shares with others; see proto/channel/qpcc.h.
 *
 * QPs share one if their packets are alike and meet in the same queues. Those of different
 * users never do, so that nobody's QP can use up or shrink the window of another's.
 */
#ifndef MRC_ENGINE_CONGESTION_H
#define MRC_ENGINE_CONGESTION_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/uidgid.h>

#include "../proto/channel/channel.h"

#define MRC_CONGESTION_HASH_BITS 8

/* A device's. */
struct mrc_congestion_table {
	struct mutex lock; /* the table, and its members' users */
	DECLARE_HASHTABLE(members, MRC_CONGESTION_HASH_BITS);
};

/* What QPs must agree in. It is compared as bytes. */
struct mrc_congestion_key {
	const void *owner; /* the peer, or a QP whose CC profile gives it a window of its own */
	kuid_t user;
	u16 pmtu;
	u8 dscp;
	u8 trimming : 1;
	u8 kernel : 1;
	u8 unused : 6;
};

/**
 * struct mrc_congestion - a QPCC and its lock
 * @link: in the table
 * @key: of its QPs
 * @users: QPs
 * @lock: for the protocol's calls that are marked "shared"; taken inside a half's lock
 * @qpcc: points to @storage
 * @storage: see @qpcc
 */
struct mrc_congestion {
	struct hlist_node link;
	struct mrc_congestion_key key;
	unsigned int users;
	spinlock_t lock; /* @storage, and its channels' claims */
	struct mrc_qpcc *qpcc;
	u64 storage[];
};

void mrc_congestion_table_init(struct mrc_congestion_table *table);
void mrc_congestion_table_cleanup(struct mrc_congestion_table *table);

/* These two sleep. NULL if there is no memory. */
struct mrc_congestion *mrc_congestion_get(struct mrc_congestion_table *table,
					  const struct mrc_congestion_key *key);
void mrc_congestion_put(struct mrc_congestion_table *table, struct mrc_congestion *congestion);

#endif /* MRC_ENGINE_CONGESTION_H */
