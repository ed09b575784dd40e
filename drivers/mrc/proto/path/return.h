/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The paths that replies take: one for each plane that requests arrive on, kept while it works. */
#ifndef MRC_PROTO_PATH_RETURN_H
#define MRC_PROTO_PATH_RETURN_H

#include "ev_set.h"

struct mrc_return_path {
	u32 entropy;
	u8 plane; /* 0 until one has been drawn */
	u8 changes;
};

/**
 * struct mrc_returns - the return paths of one QP
 * @observer: hears of changes
 * @set: what the paths are chosen from, or NULL for any value
 * @random: chooses them
 * @planes: those that replies can leave by
 * @flow_label: EVs have 32 bits
 * @paths: by the plane of the request, less one
 */
struct mrc_returns {
	struct mrc_observer *observer;
	const struct mrc_ev_set *set;
	u64 random;
	u32 planes;
	bool flow_label;
	struct mrc_return_path paths[MRC_MAX_PLANES];
};

void mrc_returns_init(struct mrc_returns *returns, const struct mrc_connection *conn);
void mrc_returns_set_planes(struct mrc_returns *returns, u32 planes);
void mrc_returns_use_set(struct mrc_returns *returns, const struct mrc_ev_set *set);

/* The way back for a request that arrived on @plane. Its own plane is 0 if every EV is denied. */
const struct mrc_return_path *mrc_returns_get(struct mrc_returns *returns, u8 plane);

/* Gives that path up, as replies seem to get lost on it. */
void mrc_returns_change(struct mrc_returns *returns, u8 plane);

#endif /* MRC_PROTO_PATH_RETURN_H */
