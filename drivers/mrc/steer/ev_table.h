/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An online EV profile, worked out for the data path. Every change makes a new table. */
#ifndef MRC_STEER_EV_TABLE_H
#define MRC_STEER_EV_TABLE_H

#include "config.h"

struct mrc_ev_entry {
	struct mrc_ev_value value;
	u8 expanded[MRC_EV_BYTES];
	u16 place; /* in the profile's own order */
};

/**
 * struct mrc_ev_table - the EVs of a profile; constant
 * @refs: the profile's, and one for each QP half that the protocol has given it to
 * @rcu: for freeing
 * @set: for the protocol
 * @planes: those that have an EV which is not denied
 * @events: enum mrc_ev_events
 * @expanded_bytes: what the format fills
 * @srv6: the entries are SRv6 paths
 * @entries: in the order of @set
 */
struct mrc_ev_table {
	refcount_t refs;
	struct rcu_head rcu;
	struct mrc_ev_set set;
	u32 planes;
	u32 events;
	u8 expanded_bytes;
	bool srv6;
	struct mrc_ev_entry entries[];
};

/* @format is NULL for automatic EVs. @evs has @attr->size entries. */
struct mrc_ev_table *mrc_ev_table_create(const struct mrc_ev_profile_attr *attr,
					 const struct mrc_ev_value *evs,
					 const struct mrc_format_attr *format, bool port_high);
void mrc_ev_table_put(struct mrc_ev_table *table);
const struct mrc_ev_entry *mrc_ev_table_find(const struct mrc_ev_table *table, u8 plane,
					     u32 entropy);
const struct mrc_ev_entry *mrc_ev_table_srv6(const struct mrc_ev_table *table, u8 plane,
					     u32 entropy);

#endif /* MRC_STEER_EV_TABLE_H */
