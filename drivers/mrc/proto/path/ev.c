// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "ev.h"

/* 64 EVs miss one of 8 spines once in 600 tries. More only take longer to sort out. */
#define DEFAULT_PER_PLANE 64
#define DEFAULT_TOTAL 256
#define EVS_PER_SPARE 4

/*
 * Missing the next turn relieves a queue, but if every mark had that effect the
 * queue would swing. It has it so many times in eight.
 */
#define MISSES_IN_EIGHT 3
/*
 * Only a lasting change mends the uneven spread of EVs over the spines. Each
 * mark takes this part of the turns that an EV has left, and each round gives
 * back that part of those taken. The steps are small and the turns given up are
 * evenly spaced, because a link that must be full loses whatever its load wavers.
 */
#define SKIP_STEP 8
#define SKIP_DECAY 64
/* An order that changes slowly loads each path evenly, and keeps QPs from marching in step. */
#define TURNS_PER_SHUFFLE 16
/* A packet passes over so many EVs at most, and then takes whichever comes. */
#define MAX_SKIPS 8

static u32 ev_capacity(u16 wanted)
{
	u32 regular = max_t(u32, wanted ?: DEFAULT_TOTAL, MRC_MAX_PLANES);

	return min_t(u32, regular + regular / EVS_PER_SPARE, MRC_EV_IDS);
}

size_t mrc_ev_size(u16 wanted)
{
	return ev_capacity(wanted) * (sizeof(struct mrc_ev) + sizeof(u16));
}

void mrc_ev_init(struct mrc_ev_pool *pool, void *storage, const struct mrc_connection *conn,
		 u16 wanted, struct mrc_shares *shares)
{
	pool->shares = shares;
	pool->evs = storage;
	pool->order = (u16 *)(pool->evs + ev_capacity(wanted));
	pool->observer = conn->observer;
	pool->random = conn->seed;
	pool->key = mrc_random(&pool->random);
	pool->turn = mrc_random_below(&pool->random, MRC_MAX_PLANES);
	pool->wanted = wanted;
	pool->flow_label = conn->flow_label;
}

bool mrc_ev_echoes(const struct mrc_ev_pool *pool, u16 id, u32 echo)
{
	u32 entropy = mrc_ev_entropy(pool, id), swapped = echo << 16 | echo >> 16;

	/* Where the port alone names the EV, it does no harm if the fabric rewrites labels. */
	if (!pool->set || !pool->flow_label)
		return (u16)echo == (u16)entropy || (u16)swapped == (u16)entropy;
	return echo == entropy || swapped == entropy;
}

static void notify_ev(const struct mrc_ev_pool *pool, enum mrc_event_id why, u16 id)
{
	mrc_notify(pool->observer, why, 0, mrc_ev_entropy(pool, id), mrc_ev_plane(id));
}

static void put_in_order(struct mrc_ev_pool *pool, const struct mrc_ev_plane *plane, u16 position,
			 u16 index)
{
	pool->order[plane->first + position] = index;
	pool->evs[plane->first + index].position = position;
}

/* Makes an EV take turns, or stop, as its state and the need for spares say. */
static void update_membership(struct mrc_ev_pool *pool, struct mrc_ev_plane *plane, u16 index)
{
	struct mrc_ev *ev = &pool->evs[plane->first + index];
	bool belongs = ev->state <= MRC_EV_SKIP && index < plane->regular + plane->spares_used;

	if (belongs && ev->position == MRC_NO_EV) {
		put_in_order(pool, plane, plane->active++, index);
	} else if (!belongs && ev->position != MRC_NO_EV) {
		put_in_order(pool, plane, ev->position,
			     pool->order[plane->first + --plane->active]);
		ev->position = MRC_NO_EV;
	}
}

static void balance_spares(struct mrc_ev_pool *pool, u8 number)
{
	struct mrc_ev_plane *plane = &pool->planes[number - 1];

	while (plane->active > plane->regular)
		update_membership(pool, plane, plane->regular + --plane->spares_used);
	while (plane->active < plane->regular &&
	       plane->regular + plane->spares_used < plane->count) {
		u16 index = plane->regular + plane->spares_used++;

		update_membership(pool, plane, index);
		if (pool->evs[plane->first + index].position != MRC_NO_EV)
			notify_ev(pool, MRC_EVENT_EV_SPARE_USED, mrc_ev_id(number, index));
	}

	if (plane->active)
		pool->with_active |= BIT(number);
	else
		pool->with_active &= ~BIT(number);
}

static void rebuild_order(struct mrc_ev_pool *pool, u8 number)
{
	struct mrc_ev_plane *plane = &pool->planes[number - 1];
	u16 index;

	plane->active = 0;
	plane->spares_used = 0;
	for (index = 0; index < plane->count; index++) {
		struct mrc_ev *ev = &pool->evs[plane->first + index];

		if (pool->set && mrc_ev_set_at(pool->set, number, index)->denied)
			*ev = (struct mrc_ev){ .state = MRC_EV_DENIED };
		else if (ev->state == MRC_EV_DENIED)
			ev->state = MRC_EV_GOOD;
		ev->position = MRC_NO_EV;
		pool->bad += ev->state == MRC_EV_ASSUMED_BAD;
		update_membership(pool, plane, index);
	}
	balance_spares(pool, number);
}

static void move_plane(struct mrc_ev_pool *pool, struct mrc_ev_plane *plane, u16 first)
{
	memmove(&pool->evs[first], &pool->evs[plane->first], plane->count * sizeof(*pool->evs));
	plane->first = first;
}

/* Each plane keeps its lowest EVs. They are packed and then spread, so that none is overwritten. */
static void resize_planes(struct mrc_ev_pool *pool, const u16 *counts)
{
	u16 packed = 0, total = 0;
	int i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		pool->planes[i].count = min(pool->planes[i].count, counts[i]);
		move_plane(pool, &pool->planes[i], packed);
		packed += pool->planes[i].count;
		total += counts[i];
	}
	pool->bad = 0;
	while (i--) {
		struct mrc_ev_plane *plane = &pool->planes[i];

		total -= counts[i];
		move_plane(pool, plane, total);
		memset(&pool->evs[total + plane->count], 0,
		       (counts[i] - plane->count) * sizeof(*pool->evs));
		plane->count = counts[i];
		rebuild_order(pool, i + 1);
	}
}

void mrc_ev_add_planes(struct mrc_ev_pool *pool, u32 planes)
{
	u16 counts[MRC_MAX_PLANES] = {};
	u32 regular;

	if (pool->set || !(planes & ~pool->known))
		return;
	pool->known |= planes;
	regular = (pool->wanted ?: DEFAULT_TOTAL) / hweight32(pool->known);
	regular =
		clamp_t(u32, regular, 1, pool->wanted ? MRC_MAX_EVS_PER_PLANE : DEFAULT_PER_PLANE);

	for (planes = pool->known; planes; planes &= planes - 1) {
		unsigned int i = __ffs(planes) - 1;

		pool->planes[i].regular = regular;
		counts[i] = min_t(u32, regular + regular / EVS_PER_SPARE, MRC_MAX_EVS_PER_PLANE);
	}
	resize_planes(pool, counts);
}

void mrc_ev_use_set(struct mrc_ev_pool *pool, const struct mrc_ev_set *set)
{
	u32 room = ev_capacity(pool->wanted);
	u16 counts[MRC_MAX_PLANES], index;
	u8 number;

	for (number = 1; number <= MRC_MAX_PLANES; number++) {
		struct mrc_ev_plane *plane = &pool->planes[number - 1];

		plane->regular = min_t(u32, set->count[number - 1], room);
		counts[number - 1] = plane->regular;
		room -= plane->regular;
		for (index = 0; index < min(plane->count, plane->regular); index++)
			if (mrc_ev_entropy(pool, mrc_ev_id(number, index)) !=
			    mrc_ev_set_at(set, number, index)->entropy)
				pool->evs[plane->first + index] = (struct mrc_ev){};
	}
	pool->set = set;
	resize_planes(pool, counts);

	/* All senders may have this set, and would else start on the same spine. */
	for (number = 0; number < MRC_MAX_PLANES; number++)
		if (counts[number])
			pool->planes[number].cursor =
				mrc_random_below(&pool->random, counts[number]);
}

void mrc_ev_set_state(struct mrc_ev_pool *pool, u16 id, enum mrc_ev_state state,
		      enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(pool, id);

	if (!ev || ev->state == state || ev->state == MRC_EV_DENIED)
		return;
	notify_ev(pool, why, id);
	pool->bad += (state == MRC_EV_ASSUMED_BAD) - (ev->state == MRC_EV_ASSUMED_BAD);
	ev->state = state;
	if (state == MRC_EV_SKIP)
		ev->countdown = mrc_random_below(&pool->random, 8) < MISSES_IN_EIGHT;
	update_membership(pool, &pool->planes[mrc_ev_plane(id) - 1], mrc_ev_index(id));
	balance_spares(pool, mrc_ev_plane(id));
}

void mrc_ev_congested(struct mrc_ev_pool *pool, u16 id, enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(pool, id);

	if (!ev || ev->state > MRC_EV_SKIP)
		return;
	/* A random start keeps EVs that were marked together from skipping the same round. */
	if (!ev->skip_share)
		ev->skip_sum = mrc_random(&pool->random);
	ev->skip_share += (U16_MAX - ev->skip_share) / SKIP_STEP;
	mrc_ev_set_state(pool, id, MRC_EV_SKIP, why);
}

bool mrc_ev_may_assume_bad(const struct mrc_ev_pool *pool)
{
	return !pool->set || mrc_ev_active(pool) > pool->set->min_active;
}

u16 mrc_ev_any(struct mrc_ev_pool *pool, u8 plane)
{
	u16 count = pool->planes[plane - 1].count, tried;
	u16 index = mrc_random_below(&pool->random, count);

	for (tried = 0; tried < count; tried++, index = (index + 1) % count)
		if (mrc_ev_find(pool, mrc_ev_id(plane, index))->state != MRC_EV_DENIED)
			break;
	return mrc_ev_id(plane, index);
}

static u16 first_bad(const struct mrc_ev_pool *pool, u8 number, u16 index)
{
	const struct mrc_ev_plane *plane = &pool->planes[number - 1];

	for (; pool->usable & BIT(number) && index < plane->count; index++)
		if (pool->evs[plane->first + index].state == MRC_EV_ASSUMED_BAD)
			return mrc_ev_id(number, index);
	return MRC_NO_EV;
}

u16 mrc_ev_next_bad(const struct mrc_ev_pool *pool, u16 id)
{
	u32 left = hweight32(pool->usable);
	u8 plane = mrc_ev_plane(id);

	if (!pool->bad)
		return MRC_NO_EV;
	for (id = first_bad(pool, plane, mrc_ev_index(id) + 1); id == MRC_NO_EV && left; left--) {
		plane = mrc_plane_after(pool->usable, plane);
		id = first_bad(pool, plane, 0);
	}
	return id;
}

/* With every EV bad, data must still go somewhere, if only to use up the retries. */
bool mrc_ev_revive(struct mrc_ev_pool *pool)
{
	u16 id = mrc_ev_next_bad(pool, pool->revived);

	if (id == MRC_NO_EV)
		return false;
	pool->revived = id;
	mrc_ev_set_state(pool, id, MRC_EV_GOOD, MRC_EVENT_EV_GOOD_REVIVED);
	return true;
}

/* Now and then this is a step of a Fisher-Yates shuffle. */
static u16 draw_turn(struct mrc_ev_pool *pool, struct mrc_ev_plane *plane)
{
	const u16 *order = &pool->order[plane->first];
	u16 other, index;

	if (plane->cursor >= plane->active)
		plane->cursor = 0;
	if (mrc_random_below(&pool->random, TURNS_PER_SHUFFLE))
		return order[plane->cursor++];
	other = plane->cursor + mrc_random_below(&pool->random, plane->active - plane->cursor);
	index = order[other];
	put_in_order(pool, plane, other, order[plane->cursor]);
	put_in_order(pool, plane, plane->cursor++, index);
	return index;
}

/* Call once for each turn. */
static bool skips_turn(struct mrc_ev *ev)
{
	bool misses = false;

	if (ev->state == MRC_EV_SKIP) {
		ev->state = MRC_EV_GOOD;
		misses = ev->countdown;
	}
	if (ev->skip_share) {
		/* The sum overflows once in so many turns, and evenly spaced. */
		ev->skip_sum += ev->skip_share;
		misses |= ev->skip_sum < ev->skip_share;
		ev->skip_share -= (ev->skip_share + SKIP_DECAY - 1) / SKIP_DECAY;
	}
	return misses;
}

static u16 pick_among(struct mrc_ev_pool *pool, u32 planes, u16 avoid)
{
	struct mrc_ev_plane *plane;
	unsigned int skips = 0;

	pool->turn = mrc_plane_after(planes, pool->turn);
	plane = &pool->planes[pool->turn - 1];

	for (;;) {
		u16 index = draw_turn(pool, plane), id = mrc_ev_id(pool->turn, index);
		bool skip = skips_turn(&pool->evs[plane->first + index]) || id == avoid;

		if (!skip || skips++ == MAX_SKIPS)
			return id;
	}
}

u16 mrc_ev_pick(struct mrc_ev_pool *pool, u16 avoid)
{
	if (!mrc_ev_has_one(pool))
		return MRC_NO_EV;
	return pick_among(pool, mrc_ev_data_planes(pool), avoid);
}

u16 mrc_ev_pick_for_data(struct mrc_ev_pool *pool, u16 lost_on)
{
	u32 planes = mrc_ev_data_planes(pool);

	/* All later packets may be waiting for this one, so it gets one of the best planes. */
	if (lost_on != MRC_NO_EV)
		planes = mrc_shares_quickest(pool->shares, planes) ?: planes;
	if (unlikely(pool->shares->limited))
		planes = mrc_shares_choose(pool->shares, planes);
	return pick_among(pool, planes, lost_on);
}

u32 mrc_ev_active(const struct mrc_ev_pool *pool)
{
	u32 planes, active = 0;

	for (planes = pool->usable; planes; planes &= planes - 1)
		active += pool->planes[__ffs(planes) - 1].active;
	return active;
}
