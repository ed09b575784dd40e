// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * EV profiles. A change is worked out in full on a draft, which then takes the
 * profile's place in one step that cannot fail.
 */

#include <kunit/visibility.h>
#include <linux/rtnetlink.h>

#include "../proto/path/entropy.h"
#include "state.h"
#include "steer.h"

/* Automatic EVs are generated ones whose compact form is the source port itself. */
static const struct mrc_ev_fields auto_fields = {
	.count = 1,
	.field = { { .width = 16, .mask = U16_MAX, .min = MRC_PORT_BASE, .max = U16_MAX } },
};

static struct mrc_ev_profile *to_ev_profile(struct mrc_profile *profile)
{
	return profile ? container_of(profile, struct mrc_ev_profile, base) : NULL;
}

static struct mrc_ev_table *table_of(struct mrc_nic *nic, const struct mrc_ev_profile *profile)
{
	return rcu_dereference_protected(profile->table, lockdep_is_held(&nic->steer->lock));
}

static const char *ev_profile_fault(const struct mrc_ev_profile_attr *attr, bool has_evs)
{
	if (attr->mode > MRC_EV_MODE_GENERATED ||
	    (attr->events & ~(MRC_EV_EVENTS_GOOD | MRC_EV_EVENTS_BAD)))
		return "unknown EV mode or event";
	if (!attr->count || attr->count > MRC_MAX_PROFILE_EVS)
		return "a profile has from 1 to " __stringify(MRC_MAX_PROFILE_EVS) " EVs";
	if (attr->min_active > attr->count)
		return "more EVs are to stay active than the profile has";
	if (attr->mode == MRC_EV_MODE_AUTO && (attr->format || attr->fields.count))
		return "an automatic profile has no format and no fields";
	if (attr->mode == MRC_EV_MODE_GENERATED && !attr->fields.count)
		return "a generated profile needs fields";
	if (attr->mode != MRC_EV_MODE_EXPLICIT && has_evs)
		return "only an explicit profile takes a list of EVs";
	return NULL;
}

/* Sets the draft's format, whatever its state. */
static int find_draft_format(struct mrc_nic *nic, struct mrc_ev_profile *draft,
			     struct netlink_ext_ack *extack)
{
	const struct mrc_ev_profile_attr *attr = &draft->attr;
	struct mrc_profile *found;
	const char *fault;

	if (attr->mode == MRC_EV_MODE_AUTO)
		return 0;

	found = mrc_profile_find(&nic->steer->formats, attr->format);
	if (!found || (attr->online && !found->online)) {
		NL_SET_ERR_MSG_FMT(extack, "format %llu %s", attr->format,
				   found ? "is not online" : "does not exist");
		return -EINVAL;
	}
	draft->format = container_of(found, struct mrc_format, base);
	fault = mrc_ev_check_fields(&draft->format->attr.slots, &attr->fields);
	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}
	return 0;
}

static int check_explicit(const struct mrc_ev_profile *draft, struct netlink_ext_ack *extack)
{
	u16 counts[MRC_MAX_PLANES + 1] = {};
	u32 i;

	for (i = 0; i < draft->attr.size; i++) {
		const struct mrc_ev_value *ev = &draft->evs[i];

		if (ev->plane > MRC_MAX_PLANES || (!ev->plane && draft->attr.online)) {
			NL_SET_ERR_MSG_FMT(extack, "EV number %u needs a plane from 1 to %u", i + 1,
					   MRC_MAX_PLANES);
			return -EINVAL;
		}
		if (ev->provisional && !ev->denied) {
			NL_SET_ERR_MSG_FMT(extack, "EV number %u is provisional, but not denied",
					   i + 1);
			return -EINVAL;
		}
		if (!mrc_ev_fits(&draft->format->attr.slots, &draft->attr.fields, ev->bytes)) {
			NL_SET_ERR_MSG_FMT(extack, "EV number %u has more bits than are used",
					   i + 1);
			return -EINVAL;
		}
		if (ev->plane && ++counts[ev->plane] > MRC_MAX_EVS_PER_PLANE) {
			NL_SET_ERR_MSG_FMT(extack, "plane %u has more than %u EVs", ev->plane,
					   MRC_MAX_EVS_PER_PLANE);
			return -E2BIG;
		}
	}
	return 0;
}

static void set_denial(struct mrc_ev_value *ev, const struct mrc_ev_value *request)
{
	if (request->provisional && ev->denied && !ev->provisional)
		return;
	ev->denied = request->denied;
	ev->provisional = request->denied && request->provisional;
}

/* Returns how many copies there are. */
static u32 deny_copies(struct mrc_ev_profile *draft, const struct mrc_ev_value *ev)
{
	u32 copies = 0, i;

	for (i = 0; i < draft->attr.size; i++) {
		if (draft->evs[i].plane == ev->plane &&
		    !memcmp(draft->evs[i].bytes, ev->bytes, sizeof(ev->bytes))) {
			set_denial(&draft->evs[i], ev);
			copies++;
		}
	}
	cond_resched();
	return copies;
}

static int compare_evs(const struct mrc_ev_value *a, const struct mrc_ev_value *b)
{
	return a->plane - b->plane ?: memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

/* Both were generated, so both are in order of plane and value, and one pass will do. */
static void keep_denials(struct mrc_ev_profile *draft, const struct mrc_ev_profile *old)
{
	u32 i = 0, j = 0;

	while (i < draft->attr.size && j < old->attr.size) {
		int order = compare_evs(&draft->evs[i], &old->evs[j]);

		if (!order)
			draft->evs[i] = old->evs[j];
		i += order <= 0;
		j += order >= 0;
	}
}

static void generate_evs(struct mrc_ev_profile *draft, u32 planes)
{
	struct mrc_ev_profile_attr *attr = &draft->attr;
	const struct mrc_ev_fields *fields = attr->fields.count ? &attr->fields : &auto_fields;
	u32 most = mrc_ev_choices(fields, MRC_MAX_EVS_PER_PLANE), left = attr->count, i;

	attr->size = 0;
	for (; planes; planes &= planes - 1) {
		u32 share = DIV_ROUND_UP(left, hweight32(planes)), count = min(share, most);
		u8 plane = __ffs(planes);

		left -= share;
		for (i = 0; i < count; i++) {
			struct mrc_ev_value *ev = &draft->evs[attr->size++];

			ev->plane = plane;
			mrc_ev_generate(fields, rol64(attr->seed, 8) ^ plane, i, count, ev->bytes);
		}
	}
}

/* Gives a draft that has only its attributes a format and EVs. */
static int fill_draft(struct mrc_nic *nic, struct mrc_ev_profile *draft,
		      const struct mrc_ev_profile *old, const struct mrc_ev_value *evs,
		      struct netlink_ext_ack *extack)
{
	struct mrc_ev_profile_attr *attr = &draft->attr;
	int err = find_draft_format(nic, draft, extack);

	if (err)
		return err;
	draft->evs = kvcalloc(attr->count, sizeof(*draft->evs), GFP_KERNEL_ACCOUNT);
	if (!draft->evs)
		return -ENOMEM;

	if (old && old->attr.mode != attr->mode)
		old = NULL;
	if (attr->mode != MRC_EV_MODE_EXPLICIT) {
		generate_evs(draft, nic->port.configured);
		if (old)
			keep_denials(draft, old);
		return 0;
	}

	attr->size = attr->count;
	if (!evs && old && old->attr.count == attr->count)
		evs = old->evs;
	if (evs)
		memcpy(draft->evs, evs, attr->count * sizeof(*evs));
	return check_explicit(draft, extack);
}

static void replace_table(struct mrc_nic *nic, struct mrc_ev_profile *profile,
			  struct mrc_ev_table *successor)
{
	struct mrc_ev_table *old = table_of(nic, profile);

	rcu_assign_pointer(profile->table, successor);
	mrc_ev_table_put(old);
	if (profile->format)
		profile->format->base.users--;
	kvfree(profile->evs);
}

/* Consumes the draft's EVs, unless it fails. */
static int commit_draft(struct mrc_nic *nic, struct mrc_ev_profile *profile,
			struct mrc_ev_profile *draft)
{
	struct mrc_ev_table *table = NULL;

	if (draft->attr.online) {
		table = mrc_ev_table_create(&draft->attr, draft->evs,
					    draft->format ? &draft->format->attr : NULL,
					    nic->interop & MRC_INTEROP_PORT_HIGH);
		if (!table)
			return -ENOMEM;
	}

	replace_table(nic, profile, table);
	profile->base.online = draft->attr.online;
	profile->attr = draft->attr;
	profile->evs = no_free_ptr(draft->evs);
	profile->format = table ? draft->format : NULL;
	if (profile->format)
		profile->format->base.users++;
	return 0;
}

static int update_ev_profile(struct mrc_nic *nic, struct mrc_ev_profile *profile,
			     const struct mrc_ev_profile_attr *attr, const struct mrc_ev_value *evs,
			     struct netlink_ext_ack *extack)
{
	struct mrc_ev_profile draft = { .attr = *attr };
	int err;

	err = fill_draft(nic, &draft, profile->evs ? profile : NULL, evs, extack) ?:
		      commit_draft(nic, profile, &draft);
	kvfree(draft.evs);
	return err;
}

int mrc_nic_set_ev_profile(struct mrc_nic *nic, const struct mrc_ev_profile_attr *attr,
			   const struct mrc_ev_value *evs, struct netlink_ext_ack *extack)
{
	const char *fault = ev_profile_fault(attr, evs);
	struct mrc_ev_profile *profile;
	int err;

	ASSERT_RTNL();

	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}

	guard(mutex)(&nic->steer->lock);
	err = mrc_profile_check_set(&nic->steer->ev_profiles, "EV profile", attr->id, attr->online,
				    extack);
	if (err)
		return err;

	profile = to_ev_profile(mrc_profile_find(&nic->steer->ev_profiles, attr->id));
	if (profile) {
		/* QPs have sized their EV pools by these, and routes were checked on them. */
		if (profile->base.online && attr->online &&
		    (attr->mode != profile->attr.mode || attr->format != profile->attr.format ||
		     attr->count != profile->attr.count)) {
			NL_SET_ERR_MSG(extack, "mode, format and count cannot change while online");
			return -EBUSY;
		}
		return update_ev_profile(nic, profile, attr, evs, extack);
	}

	profile = kzalloc(sizeof(*profile), GFP_KERNEL_ACCOUNT);
	if (!profile)
		return -ENOMEM;
	err = update_ev_profile(nic, profile, attr, evs, extack);
	if (err)
		kfree(profile);
	else
		mrc_profile_insert(&nic->steer->ev_profiles, &profile->base, attr->id);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_set_ev_profile);

/* After a change to the planes or the wire. Short of memory, a profile stays as it was. */
void mrc_ev_profiles_refresh(struct mrc_nic *nic)
{
	struct mrc_ev_profile *profile;

	guard(mutex)(&nic->steer->lock);
	list_for_each_entry(profile, &nic->steer->ev_profiles, base.link) {
		update_ev_profile(nic, profile, &profile->attr, NULL, NULL);
		cond_resched();
	}
}

int mrc_nic_del_ev_profile(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack)
{
	struct mrc_ev_profile *profile;
	struct mrc_profile *removed;

	guard(mutex)(&nic->steer->lock);
	removed = mrc_profile_remove(&nic->steer->ev_profiles, "EV profile", id, extack);
	if (IS_ERR(removed))
		return PTR_ERR(removed);

	profile = to_ev_profile(removed);
	replace_table(nic, profile, NULL);
	kfree_rcu(profile, base.rcu);
	return 0;
}

bool mrc_nic_ev_profile_from(struct mrc_nic *nic, u64 id, struct mrc_ev_profile_attr *attr)
{
	const struct mrc_ev_profile *profile;

	guard(mutex)(&nic->steer->lock);
	profile = to_ev_profile(mrc_profile_from(&nic->steer->ev_profiles, id));
	if (!profile)
		return false;
	*attr = profile->attr;
	attr->users = profile->base.users;
	return true;
}

int mrc_nic_deny_evs(struct mrc_nic *nic, u64 id, const struct mrc_ev_value *evs, u32 count,
		     struct netlink_ext_ack *extack)
{
	struct mrc_ev_profile *profile, draft;
	int err = 0;
	u32 i;

	ASSERT_RTNL();

	guard(mutex)(&nic->steer->lock);
	profile = to_ev_profile(mrc_profile_find(&nic->steer->ev_profiles, id));
	if (!profile) {
		NL_SET_ERR_MSG_FMT(extack, "the device has no EV profile %llu", id);
		return -ENOENT;
	}

	draft = (struct mrc_ev_profile){ .attr = profile->attr, .format = profile->format };
	draft.evs = kvmalloc_array(draft.attr.count, sizeof(*evs), GFP_KERNEL_ACCOUNT);
	if (!draft.evs)
		return -ENOMEM;
	memcpy(draft.evs, profile->evs, draft.attr.count * sizeof(*evs));

	for (i = 0; i < count && !err; i++) {
		if (!deny_copies(&draft, &evs[i])) {
			NL_SET_ERR_MSG_FMT(extack, "the profile has no such EV on plane %u",
					   evs[i].plane);
			err = -ENOENT;
		}
	}
	err = err ?: commit_draft(nic, profile, &draft);
	kvfree(draft.evs);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_deny_evs);

const struct mrc_ev_table *mrc_ev_profile_table(struct mrc_nic *nic, u64 id)
{
	const struct mrc_ev_profile *profile;

	guard(mutex)(&nic->steer->lock);
	profile = to_ev_profile(mrc_profile_find(&nic->steer->ev_profiles, id));
	return profile ? table_of(nic, profile) : NULL;
}

int mrc_nic_list_evs(struct mrc_nic *nic, u64 id, struct mrc_ev_info *evs, u32 count)
{
	const struct mrc_ev_profile *profile;
	const struct mrc_ev_table *table;
	u32 i;

	guard(mutex)(&nic->steer->lock);
	profile = to_ev_profile(mrc_profile_find(&nic->steer->ev_profiles, id));
	if (!profile)
		return -ENOENT;

	count = min(count, profile->attr.size);
	for (i = 0; i < count; i++)
		evs[i] = (struct mrc_ev_info){ .value = profile->evs[i] };

	/* The table is sorted by plane, while the list keeps the profile's own order. */
	table = table_of(nic, profile);
	for (i = 0; table && i < profile->attr.size; i++) {
		const struct mrc_ev_entry *entry = &table->entries[i];

		if (entry->place >= count)
			continue;
		memcpy(evs[entry->place].expanded, entry->expanded, MRC_EV_BYTES);
		evs[entry->place].expanded_bytes = table->expanded_bytes;
		evs[entry->place].entropy = table->set.evs[i].entropy;
	}
	return count;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_list_evs);
