// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Works an EV profile out into what QPs put on the wire. */

#include <linux/hash.h>
#include <linux/unaligned.h>

#include "../proto/path/entropy.h"
#include "profile.h"

/*
 * The switches use an SRv6 path up, so it cannot be echoed. Its packets bear a
 * name in their source port instead: the plane, and the place among its EVs.
 */
static u32 srv6_name(u8 plane, u16 index)
{
	return MRC_PORT_BASE | ((plane - 1) * MRC_MAX_EVS_PER_PLANE + index);
}

static u32 entropy_of(const struct mrc_ev_profile *profile, const struct mrc_paths *paths,
		      const u8 *expanded, bool port_high)
{
	u16 port = get_unaligned_be16(expanded);

	/* Some switches hash the flow label and not the ports, so that varies too. */
	if (!profile->format)
		return mrc_entropy_from(hash_32(port, 16) << 16 | port, true);
	if (paths->expanded_bytes == sizeof(port))
		return port;
	return rol32(get_unaligned_be32(expanded), port_high ? 16 : 0);
}

static u8 expanded_bytes(const struct mrc_format *format)
{
	u32 width = format ? mrc_ev_slots_width(&format->slots) : 16;

	if (format && format->mode == MRC_FORMAT_SRV6)
		return round_up(width, 128) / 8;
	return round_up(width, 16) / 8;
}

static void lay_out(struct mrc_ev_set *set, const struct mrc_ev_profile *profile)
{
	u32 i;

	for (i = 0; i < profile->attr.size; i++)
		set->count[profile->evs[i].plane - 1]++;
	for (i = 1; i < MRC_MAX_PLANES; i++)
		set->first[i] = set->first[i - 1] + set->count[i - 1];
	set->min_active = profile->attr.min_active;
}

struct mrc_paths *mrc_paths_create(const struct mrc_ev_profile *profile, bool port_high)
{
	u32 size = profile->attr.size, place;
	u16 filled[MRC_MAX_PLANES] = {};
	struct mrc_ev_choice *choices;
	struct mrc_paths *paths;
	size_t choices_at = ALIGN(struct_size(paths, entries, size), __alignof__(*choices));

	paths = kvzalloc(choices_at + size * sizeof(*choices), GFP_KERNEL_ACCOUNT);
	if (!paths)
		return NULL;
	choices = (void *)paths + choices_at;

	refcount_set(&paths->refs, 1);
	paths->events = profile->attr.events;
	paths->expanded_bytes = expanded_bytes(profile->format);
	paths->srv6 = profile->format && profile->format->mode == MRC_FORMAT_SRV6;
	paths->set.evs = choices;
	lay_out(&paths->set, profile);

	for (place = 0; place < size; place++) {
		const struct mrc_ev_value *ev = &profile->evs[place];
		u16 index = filled[ev->plane - 1]++, at = paths->set.first[ev->plane - 1] + index;
		struct mrc_path_entry *entry = &paths->entries[at];

		entry->value = *ev;
		entry->place = place;
		mrc_ev_expand(profile->format ? &profile->format->slots : NULL,
			      &profile->attr.fields, ev->bytes, entry->expanded);

		choices[at].denied = ev->denied;
		choices[at].entropy =
			paths->srv6 ? srv6_name(ev->plane, index) :
				      entropy_of(profile, paths, entry->expanded, port_high);
		if (!ev->denied)
			paths->planes |= BIT(ev->plane);
	}
	return paths;
}

void mrc_paths_put(struct mrc_paths *paths)
{
	if (paths && refcount_dec_and_test(&paths->refs))
		kvfree_rcu(paths, rcu);
}

/* A reference to the policy's paths, if they are no longer @held; or else NULL. */
struct mrc_paths *mrc_paths_newer(const struct mrc_policy *policy, const struct mrc_paths *held)
{
	struct mrc_paths *paths;

	/* A profile drops its reference only after it has published the next paths. */
	do {
		paths = mrc_policy_paths(policy);
		if (likely(paths == held))
			return NULL;
	} while (!refcount_inc_not_zero(&paths->refs));
	return paths;
}

const struct mrc_path_entry *mrc_paths_find(const struct mrc_paths *paths, u8 plane, u32 entropy)
{
	const struct mrc_ev_choice *choice = mrc_ev_set_find(&paths->set, plane, entropy);

	return choice ? &paths->entries[choice - paths->set.evs] : NULL;
}

/* The path that @entropy names. Any name leads somewhere, if the plane has an EV at all. */
const struct mrc_path_entry *mrc_paths_srv6(const struct mrc_paths *paths, u8 plane, u32 entropy)
{
	u16 count = paths->set.count[plane - 1];

	if (!count)
		return NULL;
	return &paths->entries[paths->set.first[plane - 1] +
			       entropy % MRC_MAX_EVS_PER_PLANE % count];
}
