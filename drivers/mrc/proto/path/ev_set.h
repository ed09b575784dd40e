/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The EVs that an administrator may choose in place of a QP's own. */
#ifndef MRC_PROTO_PATH_EV_SET_H
#define MRC_PROTO_PATH_EV_SET_H

#include "../connection.h"

#define MRC_MAX_EVS_PER_PLANE 1024

struct mrc_ev_choice {
	u32 entropy;
	bool denied;
};

/**
 * struct mrc_ev_set - the EVs of a profile; constant while a QP has it
 * @evs: plane by plane
 * @first: of each plane's entries, by its number less one
 * @count: likewise
 * @min_active: no EV is taken for bad while only this many are left
 */
struct mrc_ev_set {
	const struct mrc_ev_choice *evs;
	u16 first[MRC_MAX_PLANES];
	u16 count[MRC_MAX_PLANES];
	u16 min_active;
};

static inline const struct mrc_ev_choice *mrc_ev_set_at(const struct mrc_ev_set *set, u8 plane,
							u16 index)
{
	return &set->evs[set->first[plane - 1] + index];
}

/* An EV of @plane that is not denied, chosen by @random; NULL if there is none. */
const struct mrc_ev_choice *mrc_ev_set_choose(const struct mrc_ev_set *set, u8 plane, u32 random);

/* The first EV of @plane that has this value, denied or not; or NULL. */
const struct mrc_ev_choice *mrc_ev_set_find(const struct mrc_ev_set *set, u8 plane, u32 entropy);

#endif /* MRC_PROTO_PATH_EV_SET_H */
