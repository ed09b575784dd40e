// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Works an EV profile out into what QPs put on the wire. */

#include <linux/hash.h>
#include <linux/unaligned.h>

#include "../proto/path/entropy.h"
#include "ev_table.h"

/*
 * The switches use an SRv6 path up, so it cannot be echoed. Its packets bear a
 * name in their source port instead: the plane, and the place among its EVs.
 */
static u32 srv6_name(u8 plane, u16 index)
{
	return MRC_PORT_BASE | ((plane - 1) * MRC_MAX_EVS_PER_PLANE + index);
}

static u32 entropy_of(const struct mrc_format_attr *format, const struct mrc_ev_table *table,
		      const u8 *expanded, bool port_high)
{
	u16 port = get_unaligned_be16(expanded);

	/* Some switches hash the flow label and not the ports, so that varies too. */
	if (!format)
		return mrc_entropy_from(hash_32(port, 16) << 16 | port, true);
	if (table->expanded_bytes == sizeof(port))
		return port;
	return rol32(get_unaligned_be32(expanded), port_high ? 16 : 0);
}

static u8 expanded_bytes(const struct mrc_format_attr *format)
{
	u32 width = format ? mrc_ev_slots_width(&format->slots) : 16;

	if (format && format->mode == MRC_FORMAT_SRV6)
		return round_up(width, 128) / 8;
	return round_up(width, 16) / 8;
}

static void lay_out_planes(struct mrc_ev_set *set, const struct mrc_ev_profile_attr *attr,
			   const struct mrc_ev_value *evs)
{
	u32 i;

	for (i = 0; i < attr->size; i++)
		set->count[evs[i].plane - 1]++;
	for (i = 1; i < MRC_MAX_PLANES; i++)
		set->first[i] = set->first[i - 1] + set->count[i - 1];
	set->min_active = attr->min_active;
}

struct mrc_ev_table *mrc_ev_table_create(const struct mrc_ev_profile_attr *attr,
					 const struct mrc_ev_value *evs,
					 const struct mrc_format_attr *format, bool port_high)
{
	u32 size = attr->size, place;
	u16 filled[MRC_MAX_PLANES] = {};
	struct mrc_ev_choice *choices;
	struct mrc_ev_table *table;
	size_t choices_at = ALIGN(struct_size(table, entries, size), __alignof__(*choices));

	table = kvzalloc(choices_at + size * sizeof(*choices), GFP_KERNEL_ACCOUNT);
	if (!table)
		return NULL;
	choices = (void *)table + choices_at;

	refcount_set(&table->refs, 1);
	table->events = attr->events;
	table->expanded_bytes = expanded_bytes(format);
	table->srv6 = format && format->mode == MRC_FORMAT_SRV6;
	table->set.evs = choices;
	lay_out_planes(&table->set, attr, evs);

	for (place = 0; place < size; place++) {
		const struct mrc_ev_value *ev = &evs[place];
		u16 index = filled[ev->plane - 1]++, at = table->set.first[ev->plane - 1] + index;
		struct mrc_ev_entry *entry = &table->entries[at];

		entry->value = *ev;
		entry->place = place;
		mrc_ev_expand(format ? &format->slots : NULL, &attr->fields, ev->bytes,
			      entry->expanded);

		choices[at].denied = ev->denied;
		choices[at].entropy = table->srv6 ?
					      srv6_name(ev->plane, index) :
					      entropy_of(format, table, entry->expanded, port_high);
		if (!ev->denied)
			table->planes |= BIT(ev->plane);
	}
	return table;
}

void mrc_ev_table_put(struct mrc_ev_table *table)
{
	if (table && refcount_dec_and_test(&table->refs))
		kvfree_rcu(table, rcu);
}

const struct mrc_ev_entry *mrc_ev_table_find(const struct mrc_ev_table *table, u8 plane,
					     u32 entropy)
{
	const struct mrc_ev_choice *choice = mrc_ev_set_find(&table->set, plane, entropy);

	return choice ? &table->entries[choice - table->set.evs] : NULL;
}

/* The path that @entropy names. Any name leads somewhere, if the plane has an EV at all. */
const struct mrc_ev_entry *mrc_ev_table_srv6(const struct mrc_ev_table *table, u8 plane,
					     u32 entropy)
{
	u16 count = table->set.count[plane - 1];

	if (!count)
		return NULL;
	return &table->entries[table->set.first[plane - 1] +
			       entropy % MRC_MAX_EVS_PER_PLANE % count];
}
