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
#define SHUN_STEP 8
#define SHUN_DECAY 64
/* An order that changes slowly loads each path evenly, and keeps QPs from marching in step. */
#define TURNS_PER_SHUFFLE 16
/* A packet passes over so many EVs at most, and then takes whichever comes. */
#define MAX_SKIPS 8

u32 mrc_ev_capacity(u16 wanted)
{
	u32 regular = max_t(u32, wanted ?: DEFAULT_TOTAL, MRC_MAX_PLANES);

	return min_t(u32, regular + regular / EVS_PER_SPARE, MRC_EV_IDS);
}

void mrc_ev_init(struct mrc_ev_pool *table, const struct mrc_connection *conn, u16 wanted)
{
	table->observer = conn->observer;
	table->random = conn->seed;
	table->key = mrc_random(&table->random);
	table->turn = mrc_random_below(&table->random, MRC_MAX_PLANES);
	table->wanted = wanted;
	table->flow_label = conn->flow_label;
}

bool mrc_ev_echoes(const struct mrc_ev_pool *table, u16 id, u32 echo)
{
	u32 entropy = mrc_ev_entropy(table, id), swapped = echo << 16 | echo >> 16;

	/* Where the port alone names the EV, it does no harm if the fabric rewrites labels. */
	if (!table->set || !table->flow_label)
		return (u16)echo == (u16)entropy || (u16)swapped == (u16)entropy;
	return echo == entropy || swapped == entropy;
}

static void notify(const struct mrc_ev_pool *table, enum mrc_event_id why, u16 id)
{
	mrc_notify(table->observer, why, 0, mrc_ev_entropy(table, id), mrc_ev_plane(id));
}

static void put_at(struct mrc_ev_pool *table, const struct mrc_ev_plane *plane, u16 position,
		   u16 index)
{
	table->order[plane->first + position] = index;
	table->evs[plane->first + index].position = position;
}

/* Makes an EV take turns, or stop, as its state and the need for spares say. */
static void update_membership(struct mrc_ev_pool *table, struct mrc_ev_plane *plane, u16 index)
{
	struct mrc_ev *ev = &table->evs[plane->first + index];
	bool belongs = ev->state <= MRC_EV_SKIP && index < plane->regular + plane->spares_used;

	if (belongs && ev->position == MRC_NO_EV) {
		put_at(table, plane, plane->active++, index);
	} else if (!belongs && ev->position != MRC_NO_EV) {
		put_at(table, plane, ev->position, table->order[plane->first + --plane->active]);
		ev->position = MRC_NO_EV;
	}
}

static void balance_spares(struct mrc_ev_pool *table, u8 number)
{
	struct mrc_ev_plane *plane = &table->planes[number - 1];

	while (plane->active > plane->regular)
		update_membership(table, plane, plane->regular + --plane->spares_used);
	while (plane->active < plane->regular &&
	       plane->regular + plane->spares_used < plane->count) {
		u16 index = plane->regular + plane->spares_used++;

		update_membership(table, plane, index);
		if (table->evs[plane->first + index].position != MRC_NO_EV)
			notify(table, MRC_EVENT_EV_SPARE_USED, mrc_ev_id(number, index));
	}

	if (plane->active)
		table->stocked |= BIT(number);
	else
		table->stocked &= ~BIT(number);
}

static void rebuild_order(struct mrc_ev_pool *table, u8 number)
{
	struct mrc_ev_plane *plane = &table->planes[number - 1];
	u16 index;

	plane->active = 0;
	plane->spares_used = 0;
	for (index = 0; index < plane->count; index++) {
		struct mrc_ev *ev = &table->evs[plane->first + index];

		if (table->set && mrc_ev_set_at(table->set, number, index)->denied)
			*ev = (struct mrc_ev){ .state = MRC_EV_DENIED };
		else if (ev->state == MRC_EV_DENIED)
			ev->state = MRC_EV_GOOD;
		ev->position = MRC_NO_EV;
		table->bad += ev->state == MRC_EV_ASSUMED_BAD;
		update_membership(table, plane, index);
	}
	balance_spares(table, number);
}

static void move_plane(struct mrc_ev_pool *table, struct mrc_ev_plane *plane, u16 first)
{
	memmove(&table->evs[first], &table->evs[plane->first], plane->count * sizeof(*table->evs));
	plane->first = first;
}

/* Each plane keeps its lowest EVs. They are packed and then spread, so that none is overwritten. */
static void resize(struct mrc_ev_pool *table, const u16 *counts)
{
	u16 packed = 0, total = 0;
	int i;

	for (i = 0; i < MRC_MAX_PLANES; i++) {
		table->planes[i].count = min(table->planes[i].count, counts[i]);
		move_plane(table, &table->planes[i], packed);
		packed += table->planes[i].count;
		total += counts[i];
	}
	table->bad = 0;
	while (i--) {
		struct mrc_ev_plane *plane = &table->planes[i];

		total -= counts[i];
		move_plane(table, plane, total);
		memset(&table->evs[total + plane->count], 0,
		       (counts[i] - plane->count) * sizeof(*table->evs));
		plane->count = counts[i];
		rebuild_order(table, i + 1);
	}
}

void mrc_ev_add_planes(struct mrc_ev_pool *table, u32 planes)
{
	u16 counts[MRC_MAX_PLANES] = {};
	u32 regular;

	if (table->set || !(planes & ~table->known))
		return;
	table->known |= planes;
	regular = (table->wanted ?: DEFAULT_TOTAL) / hweight32(table->known);
	regular =
		clamp_t(u32, regular, 1, table->wanted ? MRC_MAX_EVS_PER_PLANE : DEFAULT_PER_PLANE);

	for (planes = table->known; planes; planes &= planes - 1) {
		unsigned int i = __ffs(planes) - 1;

		table->planes[i].regular = regular;
		counts[i] = min_t(u32, regular + regular / EVS_PER_SPARE, MRC_MAX_EVS_PER_PLANE);
	}
	resize(table, counts);
}

void mrc_ev_use_set(struct mrc_ev_pool *table, const struct mrc_ev_set *set)
{
	u32 room = mrc_ev_capacity(table->wanted);
	u16 counts[MRC_MAX_PLANES], index;
	u8 number;

	for (number = 1; number <= MRC_MAX_PLANES; number++) {
		struct mrc_ev_plane *plane = &table->planes[number - 1];

		plane->regular = min_t(u32, set->count[number - 1], room);
		counts[number - 1] = plane->regular;
		room -= plane->regular;
		for (index = 0; index < min(plane->count, plane->regular); index++)
			if (mrc_ev_entropy(table, mrc_ev_id(number, index)) !=
			    mrc_ev_set_at(set, number, index)->entropy)
				table->evs[plane->first + index] = (struct mrc_ev){};
	}
	table->set = set;
	resize(table, counts);
}

void mrc_ev_set_state(struct mrc_ev_pool *table, u16 id, enum mrc_ev_state state,
		      enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(table, id);

	if (!ev || ev->state == state || ev->state == MRC_EV_DENIED)
		return;
	notify(table, why, id);
	table->bad += (state == MRC_EV_ASSUMED_BAD) - (ev->state == MRC_EV_ASSUMED_BAD);
	ev->state = state;
	if (state == MRC_EV_SKIP)
		ev->countdown = mrc_random_below(&table->random, 8) < MISSES_IN_EIGHT;
	update_membership(table, &table->planes[mrc_ev_plane(id) - 1], mrc_ev_index(id));
	balance_spares(table, mrc_ev_plane(id));
}

void mrc_ev_congested(struct mrc_ev_pool *table, u16 id, enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(table, id);

	if (!ev || ev->state > MRC_EV_SKIP)
		return;
	if (!ev->shun)
		ev->owed = mrc_random(&table->random);
	ev->shun += (U16_MAX - ev->shun) / SHUN_STEP;
	mrc_ev_set_state(table, id, MRC_EV_SKIP, why);
}

bool mrc_ev_may_retire(const struct mrc_ev_pool *table)
{
	return !table->set || mrc_ev_active(table) > table->set->min_active;
}

u16 mrc_ev_any(struct mrc_ev_pool *table, u8 plane)
{
	u16 count = table->planes[plane - 1].count, tried;
	u16 index = mrc_random_below(&table->random, count);

	for (tried = 0; tried < count; tried++, index = (index + 1) % count)
		if (mrc_ev_find(table, mrc_ev_id(plane, index))->state != MRC_EV_DENIED)
			break;
	return mrc_ev_id(plane, index);
}

static u16 first_bad(const struct mrc_ev_pool *table, u8 number, u16 index)
{
	const struct mrc_ev_plane *plane = &table->planes[number - 1];

	for (; table->usable & BIT(number) && index < plane->count; index++)
		if (table->evs[plane->first + index].state == MRC_EV_ASSUMED_BAD)
			return mrc_ev_id(number, index);
	return MRC_NO_EV;
}

u16 mrc_ev_next_bad(const struct mrc_ev_pool *table, u16 id)
{
	u32 left = hweight32(table->usable);
	u8 plane = mrc_ev_plane(id);

	if (!table->bad)
		return MRC_NO_EV;
	for (id = first_bad(table, plane, mrc_ev_index(id) + 1); id == MRC_NO_EV && left; left--) {
		plane = mrc_plane_after(table->usable, plane);
		id = first_bad(table, plane, 0);
	}
	return id;
}

/* With every EV bad, data must still go somewhere, if only to use up the retries. */
static bool revive(struct mrc_ev_pool *table)
{
	u16 id = mrc_ev_next_bad(table, table->revived);

	if (id == MRC_NO_EV)
		return false;
	table->revived = id;
	mrc_ev_set_state(table, id, MRC_EV_GOOD, MRC_EVENT_EV_GOOD_REVIVED);
	return true;
}

/* Now and then this is a step of a Fisher-Yates shuffle. */
static u16 draw(struct mrc_ev_pool *table, struct mrc_ev_plane *plane)
{
	const u16 *order = &table->order[plane->first];
	u16 other, index;

	if (plane->cursor >= plane->active)
		plane->cursor = 0;
	if (mrc_random_below(&table->random, TURNS_PER_SHUFFLE))
		return order[plane->cursor++];
	other = plane->cursor + mrc_random_below(&table->random, plane->active - plane->cursor);
	index = order[other];
	put_at(table, plane, other, order[plane->cursor]);
	put_at(table, plane, plane->cursor++, index);
	return index;
}

/* Call once for each turn. */
static bool gives_up_turn(struct mrc_ev *ev)
{
	bool misses = false;

	if (ev->state == MRC_EV_SKIP) {
		ev->state = MRC_EV_GOOD;
		misses = ev->countdown;
	}
	if (ev->shun) {
		ev->owed += ev->shun;
		misses |= ev->owed < ev->shun;
		ev->shun -= (ev->shun + SHUN_DECAY - 1) / SHUN_DECAY;
	}
	return misses;
}

u16 mrc_ev_pick(struct mrc_ev_pool *table, u16 avoid)
{
	struct mrc_ev_plane *plane;
	unsigned int skips = 0;

	if (!(table->usable & table->stocked) && !revive(table))
		return MRC_NO_EV;
	table->turn = mrc_plane_after(table->usable & table->stocked, table->turn);
	plane = &table->planes[table->turn - 1];

	for (;;) {
		u16 index = draw(table, plane), id = mrc_ev_id(table->turn, index);
		bool skip = gives_up_turn(&table->evs[plane->first + index]) || id == avoid;

		if (!skip || skips++ == MAX_SKIPS)
			return id;
	}
}

u32 mrc_ev_active(const struct mrc_ev_pool *table)
{
	u32 planes, active = 0;

	for (planes = table->usable; planes; planes &= planes - 1)
		active += table->planes[__ffs(planes) - 1].active;
	return active;
}
