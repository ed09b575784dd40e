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

#include "engine.h"

#define MRC_CONGESTION_HASH_BITS 8

/* A device's. */
struct mrc_congestion_table {
	struct mutex lock; /* the rest, and the members' users */
	DECLARE_HASHTABLE(members, MRC_CONGESTION_HASH_BITS);
	u32 last_serial;
	struct mrc_tally departed[MRC_MAX_PLANES]; /* the sum over former members */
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
 * @peer: their peer's address
 * @place: in a listing, with room for a plane's number in the low byte
 * @users: QPs
 * @lock: for the protocol's calls that are marked "shared"; taken inside a half's lock
 * @qpcc: points to @storage
 * @storage: see @qpcc
 */
struct mrc_congestion {
	struct hlist_node link;
	struct mrc_congestion_key key;
	struct in6_addr peer;
	u64 place;
	unsigned int users;
	spinlock_t lock; /* @storage, and its channels' claims */
	struct mrc_qpcc *qpcc;
	u64 storage[];
};

void mrc_congestion_table_init(struct mrc_congestion_table *table);
void mrc_congestion_table_cleanup(struct mrc_congestion_table *table);

/* The rest sleep. NULL if there is no memory. */
struct mrc_congestion *mrc_congestion_get(struct mrc_congestion_table *table,
					  const struct mrc_congestion_key *key,
					  const struct in6_addr *peer);
void mrc_congestion_put(struct mrc_congestion_table *table, struct mrc_congestion *congestion);

bool mrc_congestion_tally_from(struct mrc_congestion_table *table, u64 *place,
			       struct mrc_tally_info *info);
struct mrc_tally mrc_congestion_total(struct mrc_congestion_table *table, u8 plane);

#endif /* MRC_ENGINE_CONGESTION_H */
