// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/string.h>

#include "entropy.h"
#include "return.h"

/* Every so many changes a return path tries another plane: its own may work one way only. */
#define CHANGES_PER_DETOUR 4

void mrc_returns_init(struct mrc_returns *returns, const struct mrc_connection *conn)
{
	returns->observer = conn->observer;
	returns->random = ~conn->seed;
	returns->planes = MRC_ALL_PLANES;
	returns->flow_label = conn->flow_label;
}

static bool try_return(struct mrc_returns *returns, struct mrc_return_path *path, u8 plane)
{
	const struct mrc_ev_choice *choice = NULL;
	u32 random = mrc_random(&returns->random);

	if (returns->set) {
		choice = mrc_ev_set_choose(returns->set, plane, random);
		if (!choice)
			return false;
	}
	path->entropy = choice ? choice->entropy : mrc_entropy_from(random, returns->flow_label);
	path->plane = plane;
	return true;
}

static void draw_return(struct mrc_returns *returns, struct mrc_return_path *path)
{
	bool detour = path->changes % CHANGES_PER_DETOUR == CHANGES_PER_DETOUR - 1;
	/* The search begins after @plane: with the request's own plane, or with the next. */
	u8 home = path - returns->paths + 1, plane = detour ? home : home - 1;
	u32 untried = returns->planes ?: BIT(home);

	path->plane = 0;
	do {
		plane = mrc_plane_after(untried, plane);
		untried &= ~BIT(plane);
	} while (!try_return(returns, path, plane) && untried);
}

const struct mrc_return_path *mrc_returns_get(struct mrc_returns *returns, u8 plane)
{
	struct mrc_return_path *path = &returns->paths[(u8)(plane - 1) % MRC_MAX_PLANES];

	if (unlikely(!path->plane))
		draw_return(returns, path);
	return path;
}

void mrc_returns_change(struct mrc_returns *returns, u8 plane)
{
	struct mrc_return_path *path = &returns->paths[(u8)(plane - 1) % MRC_MAX_PLANES];

	path->changes++;
	draw_return(returns, path);
	mrc_notify(returns->observer, MRC_EVENT_EV_RETURN_CHANGED, 0, path->entropy, path->plane);
}

void mrc_returns_set_planes(struct mrc_returns *returns, u32 planes)
{
	unsigned int i;

	returns->planes = planes & MRC_ALL_PLANES;
	for (i = 0; i < MRC_MAX_PLANES; i++) {
		struct mrc_return_path *path = &returns->paths[i];

		/* A path on another plane is drawn again too, since its own may be back. */
		if (path->plane != i + 1 || !(returns->planes & BIT(path->plane)))
			path->plane = 0;
	}
}

void mrc_returns_use_set(struct mrc_returns *returns, const struct mrc_ev_set *set)
{
	returns->set = set;
	memset(returns->paths, 0, sizeof(returns->paths));
}
