// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>
#include <linux/string.h>

#include "entropy.h"
#include "ev.h"

/* 64 EVs miss one of 8 spines once in 600 tries. More only take longer to sort out. */
#define DEFAULT_PER_PLANE 64
#define DEFAULT_TOTAL 256
#define MAX_PER_PLANE (MRC_EV_IDS / MRC_MAX_PLANES)
#define EVS_PER_SPARE 4

u32 mrc_ev_capacity(u16 wanted)
{
	u32 regular = max_t(u32, wanted ?: DEFAULT_TOTAL, MRC_MAX_PLANES);

	return min_t(u32, regular + regular / EVS_PER_SPARE, MRC_EV_IDS);
}

void mrc_ev_init(struct mrc_ev_table *table, const struct mrc_connection *conn, u16 wanted)
{
	table->observer = conn->observer;
	table->random = conn->seed;
	table->key = mrc_random(&table->random);
	table->turn = mrc_random_below(&table->random, MRC_MAX_PLANES);
	table->wanted = wanted;
	table->flow_label = conn->flow_label;
}

struct mrc_ev *mrc_ev_find(const struct mrc_ev_table *table, u16 id)
{
	u8 plane = mrc_ev_plane(id);

	if (id >= MRC_EV_IDS || !(table->known & BIT(plane)) || mrc_ev_index(id) >= table->stride)
		return NULL;
	return &table->evs[table->planes[plane - 1].first + mrc_ev_index(id)];
}

/* An odd factor permutes the low bits, so no two ids share a source port. */
u32 mrc_ev_entropy(const struct mrc_ev_table *table, u16 id)
{
	return mrc_entropy_from(id * (table->key >> 7 | 1) * 0x9e3779b1U + table->key,
				table->flow_label);
}

bool mrc_ev_echoes(const struct mrc_ev_table *table, u16 id, u32 echo)
{
	u16 port = mrc_ev_entropy(table, id);

	return (u16)echo == port || echo >> 16 == port;
}

static void notify(const struct mrc_ev_table *table, enum mrc_event_id why, u16 id)
{
	mrc_notify(table->observer, why, 0, mrc_ev_entropy(table, id), mrc_ev_plane(id));
}

static void put_at(struct mrc_ev_table *table, const struct mrc_ev_plane *plane, u16 position,
		   u16 index)
{
	table->order[plane->first + position] = index;
	table->evs[plane->first + index].position = position;
}

/* Makes an EV take turns, or stop, as its state and the need for spares say. */
static void update_membership(struct mrc_ev_table *table, struct mrc_ev_plane *plane, u16 index)
{
	struct mrc_ev *ev = &table->evs[plane->first + index];
	bool belongs = ev->state <= MRC_EV_SKIP && index < table->regular + plane->spares_used;

	if (belongs && ev->position == MRC_NO_EV) {
		put_at(table, plane, plane->active++, index);
	} else if (!belongs && ev->position != MRC_NO_EV) {
		put_at(table, plane, ev->position, table->order[plane->first + --plane->active]);
		ev->position = MRC_NO_EV;
	}
}

static void balance_spares(struct mrc_ev_table *table, u8 number)
{
	struct mrc_ev_plane *plane = &table->planes[number - 1];

	while (plane->active > table->regular)
		update_membership(table, plane, table->regular + --plane->spares_used);
	while (plane->active < table->regular &&
	       table->regular + plane->spares_used < table->stride) {
		u16 index = table->regular + plane->spares_used++;

		update_membership(table, plane, index);
		if (table->evs[plane->first + index].position != MRC_NO_EV)
			notify(table, MRC_EVENT_EV_SPARE_USED, mrc_ev_id(number, index));
	}

	if (plane->active)
		table->stocked |= BIT(number);
	else
		table->stocked &= ~BIT(number);
}

static void rebuild_order(struct mrc_ev_table *table, u8 number, u16 first)
{
	struct mrc_ev_plane *plane = &table->planes[number - 1];
	u16 index;

	*plane = (struct mrc_ev_plane){ .first = first };
	for (index = 0; index < table->stride; index++) {
		table->evs[first + index].position = MRC_NO_EV;
		table->bad += table->evs[first + index].state == MRC_EV_ASSUMED_BAD;
		update_membership(table, plane, index);
	}
	balance_spares(table, number);
}

static void choose_sizes(struct mrc_ev_table *table, u32 planes)
{
	u32 regular = table->wanted ? table->wanted / planes :
				      min_t(u32, DEFAULT_TOTAL / planes, DEFAULT_PER_PLANE);

	table->regular = clamp_t(u32, regular, 1, MAX_PER_PLANE);
	table->stride = min_t(u32, table->regular + table->regular / EVS_PER_SPARE, MAX_PER_PLANE);
}

/* The planes lie in the arrays in the order in which they came. Each keeps its lowest EVs. */
void mrc_ev_add_planes(struct mrc_ev_table *table, u32 planes)
{
	u32 added = planes & ~table->known, count = hweight32(table->known), i;
	u16 old_stride = table->stride;

	if (!added)
		return;
	table->known |= added;
	table->bad = 0;
	choose_sizes(table, hweight32(table->known));
	for (i = 1; i < count; i++)
		memmove(&table->evs[i * table->stride], &table->evs[i * old_stride],
			table->stride * sizeof(*table->evs));
	memset(&table->evs[count * table->stride], 0,
	       hweight32(added) * table->stride * sizeof(*table->evs));

	for (planes = table->known; planes; planes &= planes - 1) {
		u8 number = __ffs(planes);

		i = added & BIT(number) ? count++ : table->planes[number - 1].first / old_stride;
		rebuild_order(table, number, i * table->stride);
	}
}

static void change_state(struct mrc_ev_table *table, u16 id, struct mrc_ev *ev,
			 enum mrc_ev_state state)
{
	table->bad += (state == MRC_EV_ASSUMED_BAD) - (ev->state == MRC_EV_ASSUMED_BAD);
	ev->state = state;
	update_membership(table, &table->planes[mrc_ev_plane(id) - 1], mrc_ev_index(id));
	balance_spares(table, mrc_ev_plane(id));
}

void mrc_ev_set_state(struct mrc_ev_table *table, u16 id, enum mrc_ev_state state,
		      enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(table, id);

	if (!ev || ev->state == state || ev->state == MRC_EV_DENIED)
		return;
	notify(table, why, id);
	change_state(table, id, ev, state);
}

void mrc_ev_deny(struct mrc_ev_table *table, u16 id, bool denied)
{
	struct mrc_ev *ev = mrc_ev_find(table, id);

	if (ev && denied != (ev->state == MRC_EV_DENIED))
		change_state(table, id, ev, denied ? MRC_EV_DENIED : MRC_EV_GOOD);
}

u16 mrc_ev_next_bad(const struct mrc_ev_table *table, u16 id)
{
	u32 left = (hweight32(table->usable) + 1) * table->stride;
	u16 index = mrc_ev_index(id);
	u8 plane = mrc_ev_plane(id);

	if (!table->bad || !table->usable)
		return MRC_NO_EV;
	while (left--) {
		if (++index >= table->stride || !(table->usable & BIT(plane))) {
			plane = mrc_plane_after(table->usable, plane);
			index = 0;
		}
		if (table->evs[table->planes[plane - 1].first + index].state == MRC_EV_ASSUMED_BAD)
			return mrc_ev_id(plane, index);
	}
	return MRC_NO_EV;
}

/* With every EV bad, data must still go somewhere, if only to use up the retries. */
static bool revive(struct mrc_ev_table *table)
{
	u16 id = mrc_ev_next_bad(table, table->revived);

	if (id == MRC_NO_EV)
		return false;
	table->revived = id;
	mrc_ev_set_state(table, id, MRC_EV_GOOD, MRC_EVENT_EV_GOOD_REVIVED);
	return true;
}

/* One step of a Fisher-Yates shuffle. */
static u16 draw(struct mrc_ev_table *table, struct mrc_ev_plane *plane)
{
	const u16 *order = &table->order[plane->first];
	u16 other, index;

	if (plane->cursor >= plane->active)
		plane->cursor = 0;
	other = plane->cursor + mrc_random_below(&table->random, plane->active - plane->cursor);
	index = order[other];
	put_at(table, plane, other, order[plane->cursor]);
	put_at(table, plane, plane->cursor++, index);
	return index;
}

/* A packet passes over so many EVs at most, and then takes whichever comes. */
#define MAX_SKIPS 4

u16 mrc_ev_pick(struct mrc_ev_table *table, u16 avoid)
{
	struct mrc_ev_plane *plane;
	unsigned int skips = 0;

	if (!(table->usable & table->stocked) && !revive(table))
		return MRC_NO_EV;
	table->turn = mrc_plane_after(table->usable & table->stocked, table->turn);
	plane = &table->planes[table->turn - 1];

	for (;;) {
		u16 index = draw(table, plane), id = mrc_ev_id(table->turn, index);
		struct mrc_ev *ev = &table->evs[plane->first + index];
		bool skip = ev->state == MRC_EV_SKIP || id == avoid;

		ev->state = MRC_EV_GOOD;
		if (!skip || skips++ == MAX_SKIPS)
			return id;
	}
}

u32 mrc_ev_active(const struct mrc_ev_table *table)
{
	u32 planes, active = 0;

	for (planes = table->usable; planes; planes &= planes - 1)
		active += table->planes[__ffs(planes) - 1].active;
	return active;
}
