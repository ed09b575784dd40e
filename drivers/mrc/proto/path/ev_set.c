// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ev_set.h"

const struct mrc_ev_choice *mrc_ev_set_choose(const struct mrc_ev_set *set, u8 plane, u32 random)
{
	u16 count = set->count[plane - 1], tried;

	for (tried = 0; tried < count; tried++) {
		const struct mrc_ev_choice *choice =
			mrc_ev_set_at(set, plane, (random % count + tried) % count);

		if (!choice->denied)
			return choice;
	}
	return NULL;
}

const struct mrc_ev_choice *mrc_ev_set_find(const struct mrc_ev_set *set, u8 plane, u32 entropy)
{
	u16 index;

	for (index = 0; index < set->count[plane - 1]; index++)
		if (mrc_ev_set_at(set, plane, index)->entropy == entropy)
			return mrc_ev_set_at(set, plane, index);
	return NULL;
}
