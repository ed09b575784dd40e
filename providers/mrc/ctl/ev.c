// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Operations on the EVs of a profile. */
#include <stdlib.h>
#include <string.h>

#include "ctl.h"

/* The entries of one call, as the kernel takes them: each of @before becomes that of @after. */
struct edit {
	struct mrcc_call *call;
	const struct mrcnl_profile *profile;
	struct mrcnl_ev *before;
	struct mrcnl_ev *after;
	bool replaces;
};

int mrcc_check_ev_op(struct mrcc_call *call, const struct mrc_ctl_ev_profile_attr *attr)
{
	enum mrc_ctl_ev_op op = attr->ev_op.op;

	if ((unsigned int)op > MRC_CTL_EV_OP_QUERY_EV_ARRAY)
		return mrcc_invalid(call, "unknown operation");
	return mrcc_check_array(call, attr->ev_op.entries, attr->ev_op.entry_count,
				op == MRC_CTL_EV_OP_QUERY_EV_ARRAY ? SIZE_MAX : MRCNL_MAX_EVS);
}

static bool is_unpopulated(const struct mrc_ctl_ev *ev)
{
	return !memcmp(ev, &MRC_CTL_EV_UNPOPULATED, sizeof(*ev));
}

static void to_kernel(struct mrcnl_ev *result, const struct mrc_ctl_ev *ev, bool denied)
{
	*result = (struct mrcnl_ev){ .plane = ev->port, .denied = denied };
	memcpy(result->value, ev->val, sizeof(result->value));
}

static int translate_entry(struct edit *edit, const struct mrcnl_dev *dev,
			   const struct mrc_ctl_ev_op_entry *entry, int index)
{
	const struct mrc_ctl_ev *after = edit->replaces ? &entry->ev_new : &entry->ev;
	/* Programs that predate the state of a replacement leave it 0. */
	bool good = entry->state == MRC_CTL_EV_GOOD || (edit->replaces && !entry->state);

	if (entry->flags & ~MRC_CTL_EV_OP_F_ALL_COPIES)
		return mrcc_invalid(edit->call, "an entry has an unknown flag");
	if (!good && entry->state != MRC_CTL_EV_DENIED)
		return mrcc_invalid(edit->call,
				    "an EV can be made GOOD or DENIED, and nothing else");
	if (entry->ev.port > MRCNL_MAX_PLANES)
		return mrcc_refuse(edit->call, -ENOENT, "the profile has no such EV");

	to_kernel(&edit->before[index], &entry->ev, false);
	to_kernel(&edit->after[index], after, !good);
	if (edit->replaces && !is_unpopulated(after))
		return mrcc_check_port(edit->call, dev, after->port);
	return 0;
}

static int request_edit(const struct edit *edit, int first, int count, bool all_copies)
{
	const struct mrcc_call *call = edit->call;

	/* Only an explicit profile can have copies. */
	if (!edit->replaces && (all_copies || edit->profile->mode != MRC_PROFILE_MODE_EXPLICIT))
		return mrcnl_deny_evs(call->nl, call->dev, edit->profile->id, edit->after + first,
				      count);
	return mrcnl_replace_evs(call->nl, call->dev, edit->profile->id, edit->before + first,
				 count, edit->after + first, count, all_copies);
}

/*
 * The kernel applies all of a request or none, and the API everything before the
 * first bad entry. Halving finds that one, and also splits a request that is too long.
 */
static int apply_entries(const struct edit *edit, int first, int count, bool all_copies)
{
	int err = request_edit(edit, first, count, all_copies), half = count / 2;

	if (!err || !half)
		return err;
	return apply_entries(edit, first, half, all_copies) ?:
		       apply_entries(edit, first + half, count - half, all_copies);
}

/* A request has the same flags for all its entries. */
static int apply_runs(const struct edit *edit, const struct mrc_ctl_ev_op_entry *entries, int count)
{
	int err = 0;

	for (int first = 0, end = 0; !err && first < count; first = end) {
		while (end < count && entries[end].flags == entries[first].flags)
			end++;
		err = apply_entries(edit, first, end - first, entries[first].flags);
	}
	return err;
}

int mrcc_edit_evs(struct mrcc_call *call, const struct mrcnl_profile *profile,
		  const struct mrc_ctl_ev_profile_attr *attr)
{
	struct edit edit = { call, profile,
			     .replaces = attr->ev_op.op == MRC_CTL_EV_OP_REPLACE_EV };
	int count = attr->ev_op.entry_count, valid, refusal = 0, err;
	struct mrcnl_dev dev;

	if (!count)
		return 0;
	err = edit.replaces ? mrcnl_get_dev(call->nl, call->dev, &dev) : 0;
	if (err)
		return err;
	edit.before = calloc(count, 2 * sizeof(*edit.before));
	if (!edit.before)
		return mrcc_refuse(call, -ENOMEM, "out of memory");
	edit.after = edit.before + count;

	for (valid = 0; valid < count; valid++) {
		refusal = translate_entry(&edit, &dev, &attr->ev_op.entries[valid], valid);
		if (refusal)
			break;
	}
	err = apply_runs(&edit, attr->ev_op.entries, valid);
	free(edit.before);
	/* The kernel's refusal is of an earlier entry, so its reason is the one to give. */
	return err ? mrcc_refuse(call, err, NULL) : refusal;
}

static enum mrc_ctl_ev_state state_of(const struct mrcnl_ev_info *info)
{
	if (!info->ev.plane)
		return MRC_CTL_EV_UNKNOWN;
	if (info->ev.denied)
		return MRC_CTL_EV_DENIED;
	return info->bad_qps ? MRC_CTL_EV_ASSUMED_BAD : MRC_CTL_EV_GOOD;
}

static int give_array(struct mrcc_call *call, const struct mrcnl_ev_info *evs, int count,
		      struct mrc_ctl_ev_profile_attr *attr)
{
	struct mrc_ctl_ev_op_entry *entries = attr->ev_op.entries;
	int err = mrcc_claim_array(call, entries, &attr->ev_op.entry_count, count);

	for (int i = 0; !err && i < count; i++) {
		memcpy(entries[i].ev.val, evs[i].ev.value, sizeof(entries[i].ev.val));
		entries[i].ev.port = evs[i].ev.plane;
		entries[i].state = state_of(&evs[i]);
	}
	return err;
}

static int give_state(struct mrcc_call *call, const struct mrcnl_ev_info *evs, int count,
		      struct mrc_ctl_ev_op_entry *entry)
{
	for (int i = 0; i < count; i++) {
		if (evs[i].ev.plane == entry->ev.port &&
		    !memcmp(evs[i].ev.value, entry->ev.val, sizeof(entry->ev.val))) {
			entry->state = state_of(&evs[i]);
			return 0;
		}
	}
	return mrcc_refuse(call, -ENOENT, "the profile has no such EV");
}

int mrcc_query_evs(struct mrcc_call *call, uint64_t id, struct mrc_ctl_ev_profile_attr *attr)
{
	struct mrcnl_ev_info *evs = NULL;
	int count = id ? mrcnl_list_evs(call->nl, call->dev, id, &evs) : 0, err = 0;

	if (count < 0)
		return count;
	if (attr->ev_op.op == MRC_CTL_EV_OP_QUERY_EV_ARRAY)
		err = give_array(call, evs, count, attr);
	else
		for (int i = 0; !err && i < attr->ev_op.entry_count; i++)
			err = give_state(call, evs, count, &attr->ev_op.entries[i]);
	free(evs);
	return err;
}
