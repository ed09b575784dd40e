/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's entropy values: which exist, their states, and whose turn it is.
 *
 * The planes take turns, as far as their shares allow; see share.h. Within a
 * plane the active EVs take turns, in an order that is slowly shuffled.
 * An EV that meets congestion skips some of its turns, and a spare stands in
 * for each that is out of use.
 */
#ifndef MRC_PROTO_PATH_EV_H
#define MRC_PROTO_PATH_EV_H

#include "entropy.h"
#include "ev_set.h"
#include "share.h"

/* An EV's id is its plane less one, followed by this many bits of index. */
#define MRC_EV_INDEX_BITS 10
#define MRC_EV_IDS (MRC_MAX_PLANES << MRC_EV_INDEX_BITS)
#define MRC_NO_EV 0xffff

struct mrc_ev {
	u16 position; /* in the plane's order, or MRC_NO_EV */
	u16 skip_share; /* the share of its turns that it skips, of 65536 */
	u16 skip_sum; /* @skip_share, added up; it skips a turn at each overflow */
	u8 state : 2;
	u8 countdown : 4; /* SKIP: turns to miss. ASSUMED_BAD: probes to answer. */
	/* The rest belongs to health.c. */
	u8 awaits_answer : 1;
	u8 first_probe : 1; /* an answer would show that its loss was a false alarm */
	u8 loss_score; /* rises with each loss, and falls with each delivery */
	u16 probe_time;
};

struct mrc_ev_plane {
	u16 first; /* of its entries in the pool's arrays */
	u16 count;
	u16 regular; /* the rest are spares */
	u16 active;
	u16 cursor;
	u16 spares_used;
};

/**
 * struct mrc_ev_pool - the EVs of one QP
 * @observer: hears of changes
 * @random: shuffles the order
 * @key: makes the values differ from QP to QP
 * @set: the values, or NULL if they are made from @key
 * @evs: plane by plane
 * @order: likewise; the indexes of a plane's active EVs
 * @planes: by number less one
 * @shares: of the planes, in the packets in flight; other pools may have the same
 * @known: planes that have ever been able to send
 * @usable: planes that data may take
 * @with_active: planes that have an active EV
 * @wanted: EVs over all planes, spares aside; 0 for the default
 * @bad: EVs in state ASSUMED_BAD
 * @revived: the id of the last EV that was put back for want of any other
 * @turn: the plane that was picked last
 * @flow_label: the values have 32 bits
 */
struct mrc_ev_pool {
	struct mrc_observer *observer;
	u64 random;
	u32 key;
	const struct mrc_ev_set *set;
	struct mrc_ev *evs;
	u16 *order;
	struct mrc_ev_plane planes[MRC_MAX_PLANES];
	struct mrc_shares *shares;
	u32 known;
	u32 usable;
	u32 with_active;
	u16 wanted;
	u16 bad;
	u16 revived;
	u8 turn;
	bool flow_label;
};

static inline u16 mrc_ev_id(u8 plane, u16 index)
{
	return (plane - 1) << MRC_EV_INDEX_BITS | index;
}

static inline u8 mrc_ev_plane(u16 id)
{
	return (id >> MRC_EV_INDEX_BITS) + 1;
}

static inline u16 mrc_ev_index(u16 id)
{
	return id & ((1 << MRC_EV_INDEX_BITS) - 1);
}

/* The bytes of storage that mrc_ev_init() needs. */
size_t mrc_ev_size(u16 wanted);
void mrc_ev_init(struct mrc_ev_pool *pool, void *storage, const struct mrc_connection *conn,
		 u16 wanted, struct mrc_shares *shares);

/* The planes that carry data now. */
static inline u32 mrc_ev_data_planes(const struct mrc_ev_pool *pool)
{
	return pool->usable & pool->with_active;
}

static inline struct mrc_tally *mrc_ev_tally(const struct mrc_ev_pool *pool, u16 id)
{
	return &pool->shares->tallies[mrc_ev_plane(id) - 1];
}

/* Gives EVs to those of @planes that have none. The others may lose some of theirs. */
void mrc_ev_add_planes(struct mrc_ev_pool *pool, u32 planes);

/* Replaces the EVs. One that keeps its id and its value keeps its state. */
void mrc_ev_use_set(struct mrc_ev_pool *pool, const struct mrc_ev_set *set);

/* NULL if @id, which may be any number, names no EV. */
static inline struct mrc_ev *mrc_ev_find(const struct mrc_ev_pool *pool, u16 id)
{
	const struct mrc_ev_plane *plane = &pool->planes[(mrc_ev_plane(id) - 1) % MRC_MAX_PLANES];

	if (id >= MRC_EV_IDS || mrc_ev_index(id) >= plane->count)
		return NULL;
	return &pool->evs[plane->first + mrc_ev_index(id)];
}

static inline u32 mrc_ev_entropy(const struct mrc_ev_pool *pool, u16 id)
{
	/* An odd factor permutes the low bits, so no two ids share a source port. */
	if (!pool->set)
		return mrc_entropy_from(id * (pool->key >> 7 | 1) * 0x9e3779b1U + pool->key,
					pool->flow_label);
	if (!mrc_ev_find(pool, id))
		return 0;
	return mrc_ev_set_at(pool->set, mrc_ev_plane(id), mrc_ev_index(id))->entropy;
}

/* Whether @echo is the value of @id, with its halves either way round. */
bool mrc_ev_echoes(const struct mrc_ev_pool *pool, u16 id, u32 echo);

/* Returns a bad EV to use; false if there is none. */
bool mrc_ev_revive(struct mrc_ev_pool *pool);

/* Whether an EV can be picked. */
static inline bool mrc_ev_has_one(struct mrc_ev_pool *pool)
{
	return mrc_ev_data_planes(pool) || mrc_ev_revive(pool);
}

/* The EV for the next packet, other than @avoid if there is a choice; or MRC_NO_EV. */
u16 mrc_ev_pick(struct mrc_ev_pool *pool, u16 avoid);

/*
 * The same within the planes' shares, if mrc_ev_has_one(). Probes must not keep to those: a plane
 * that was the worse may be the only one left. @lost_on is the EV of the copy before, or
 * MRC_NO_EV.
 */
u16 mrc_ev_pick_for_data(struct mrc_ev_pool *pool, u16 lost_on);

/* The next EV after @id, in a circle, that is ASSUMED_BAD on a usable plane; or MRC_NO_EV. */
u16 mrc_ev_next_bad(const struct mrc_ev_pool *pool, u16 id);

/* Moves an EV to @state and reports @why. Only a new set enters and leaves DENIED. */
void mrc_ev_set_state(struct mrc_ev_pool *pool, u16 id, enum mrc_ev_state state,
		      enum mrc_event_id why);

/* A packet on @id was marked or trimmed. */
void mrc_ev_congested(struct mrc_ev_pool *pool, u16 id, enum mrc_event_id why);

/* Whether the profile lets another EV be taken for bad. */
bool mrc_ev_may_assume_bad(const struct mrc_ev_pool *pool);

/* A random EV of @plane, and one that is not denied if there is any. */
u16 mrc_ev_any(struct mrc_ev_pool *pool, u8 plane);

/* The EVs that take turns, on the usable planes. */
u32 mrc_ev_active(const struct mrc_ev_pool *pool);

#endif /* MRC_PROTO_PATH_EV_H */
