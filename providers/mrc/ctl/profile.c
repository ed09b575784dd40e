// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV profiles. ev.c has the operations on their EVs. */
#include "ctl.h"

#define OPERATIONS (MRC_CTL_EV_PROFILE_EV_OP | MRC_CTL_EV_PROFILE_EV_FIELDS_OP)
#define SETTINGS                                                                          \
	(MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | MRC_CTL_EV_PROFILE_COUNT | \
	 MRC_CTL_EV_PROFILE_MIN_ACTIVE | MRC_CTL_EV_PROFILE_EVENT_MASK)
#define KNOWN (MRCC_STATES | SETTINGS | OPERATIONS | MRCC_VENDOR_CFG)

MRCC_SAME(MRC_CTL_EV_GOOD, MRC_EV_EVENT_MASK_GOOD);
MRCC_SAME(MRC_CTL_EV_ASSUMED_BAD, MRC_EV_EVENT_MASK_BAD);

static const enum mrc_ctl_ev_mode modes[] = {
	[MRC_PROFILE_MODE_AUTO] = MRC_CTL_EV_MODE_AUTO,
	[MRC_PROFILE_MODE_EXPLICIT] = MRC_CTL_EV_MODE_EXP,
	[MRC_PROFILE_MODE_GENERATED] = MRC_CTL_EV_MODE_GEN,
};

/* Returns its state. With the built-in profile each QP makes its own EVs, so that has none. */
static int load_profile(struct mrcc_call *call, uint64_t id, struct mrcnl_profile *profile)
{
	int err;

	if (!id) {
		*profile = (struct mrcnl_profile){ .mode = MRC_PROFILE_MODE_AUTO };
		return MRC_CTL_PROFILE_ONLINE;
	}
	err = mrcnl_get_profile(call->nl, call->dev, id, profile);
	profile->id = id;
	return mrcc_state_found(err, profile->state);
}

static bool edits_evs(const struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	return (mask & MRC_CTL_EV_PROFILE_EV_OP) && mrcc_ev_op_edits(attr->ev_op.op);
}

static bool edits_fields(const struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	return (mask & MRC_CTL_EV_PROFILE_EV_FIELDS_OP) &&
	       attr->ev_fields_op.op == MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS;
}

static int check_operations(struct mrcc_call *call, const struct mrc_ctl_ev_profile_attr *attr,
			    int mask)
{
	if ((mask & OPERATIONS) == OPERATIONS)
		return mrcc_invalid(call, "a call has an operation on EVs or on fields, not both");
	if (mask & MRC_CTL_EV_PROFILE_EV_OP)
		return mrcc_check_ev_op(call, attr);
	if (edits_fields(attr, mask))
		return mrcc_check_array(call, attr->ev_fields_op.fields,
					attr->ev_fields_op.field_count, MRCNL_MAX_FIELDS);
	if ((mask & OPERATIONS) && attr->ev_fields_op.op != MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS)
		return mrcc_invalid(call, "unknown operation");
	return 0;
}

static int give_fields(struct mrcc_call *call, const struct mrcnl_fields *fields,
		       struct mrc_ctl_ev_profile_attr *attr)
{
	int err = mrcc_claim_array(call, attr->ev_fields_op.fields, &attr->ev_fields_op.field_count,
				   fields->count);

	for (uint32_t i = 0; !err && i < fields->count; i++)
		attr->ev_fields_op.fields[i] = (struct mrc_ctl_ev_field){
			.width = fields->items[i].width,
			.init_val = fields->items[i].init,
			.min_val = fields->items[i].min,
			.max_val = fields->items[i].max,
			.mask = fields->items[i].mask,
		};
	return err;
}

/* Does the call's operation, if that is a query. */
static int answer_query(struct mrcc_call *call, const struct mrcnl_profile *profile,
			struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	if (!(mask & OPERATIONS) || edits_evs(attr, mask) || edits_fields(attr, mask))
		return 0;
	if (mask & MRC_CTL_EV_PROFILE_EV_OP)
		return mrcc_query_evs(call, profile->id, attr);
	return give_fields(call, &profile->fields, attr);
}

static void take_fields(struct mrcnl_fields *fields, const struct mrc_ctl_ev_profile_attr *attr)
{
	fields->count = attr->ev_fields_op.field_count;
	for (uint32_t i = 0; i < fields->count; i++)
		fields->items[i] = (struct mrcnl_field){
			.width = attr->ev_fields_op.fields[i].width,
			.init = attr->ev_fields_op.fields[i].init_val,
			.mask = attr->ev_fields_op.fields[i].mask,
			.min = attr->ev_fields_op.fields[i].min_val,
			.max = attr->ev_fields_op.fields[i].max_val,
		};
}

static int take_mode(struct mrcc_call *call, struct mrcnl_profile *profile,
		     enum mrc_ctl_ev_mode mode)
{
	for (profile->mode = 0; profile->mode < COUNT_OF(modes); profile->mode++)
		if (modes[profile->mode] == mode)
			return 0;
	return mrcc_invalid(call, "unknown EV mode");
}

/* @frozen says that the profile stays online. The kernel guards most of what that forbids. */
static int take_settings(struct mrcc_call *call, struct mrcnl_profile *profile,
			 const struct mrc_ctl_ev_profile_attr *attr, int mask, bool frozen)
{
	int err = mask & MRC_CTL_EV_PROFILE_MODE ? take_mode(call, profile, attr->ev_mode) : 0;

	if (err)
		return err;
	if (mask & MRC_CTL_EV_PROFILE_MIN_ACTIVE) {
		if (frozen && attr->ev_min_active != profile->min_active)
			return mrcc_invalid(call, "ev_min_active cannot change while online");
		profile->min_active = attr->ev_min_active;
	}
	/* A query gives the size, which is less than the count if the fields allow few EVs. */
	if ((mask & MRC_CTL_EV_PROFILE_COUNT) && !(frozen && attr->ev_count == profile->size))
		profile->count = attr->ev_count;
	if (mask & MRC_CTL_EV_PROFILE_FMT_ID)
		profile->format = attr->ev_fmt_profile_id;
	if (mask & MRC_CTL_EV_PROFILE_EVENT_MASK)
		profile->events = attr->ev_event_mask;
	if (edits_fields(attr, mask))
		take_fields(&profile->fields, attr);

	if (profile->mode == MRC_PROFILE_MODE_AUTO) {
		profile->format = 0;
		profile->fields.count = 0;
	}
	if (profile->count > MRCNL_MAX_EVS)
		return mrcc_refuse(call, -E2BIG, "ev_count is more than the device allows");
	return 0;
}

static int store_profile(struct mrcc_call *call, struct mrcnl_profile *profile, int state)
{
	profile->state = mrcc_kernel_state(state);
	return mrcc_set_result(mrcnl_set_profile(call->nl, call->dev, profile, MRCNL_ALL, NULL, 0),
			       state);
}

/* EVs are edited after the settings have changed, and before the profile goes online. */
static int change_profile(struct mrcc_call *call, struct mrcnl_profile *profile,
			  const struct mrc_ctl_ev_profile_attr *attr, int mask, int from, int to)
{
	bool rises = from == MRC_CTL_PROFILE_OFFLINE && to == MRC_CTL_PROFILE_ONLINE;
	int err = 0;

	if (!edits_evs(attr, mask))
		return store_profile(call, profile, to);

	if ((mask & SETTINGS) || (from != to && !rises))
		err = store_profile(call, profile, rises ? from : to);
	if (!err)
		err = mrcc_edit_evs(call, profile, attr);
	return !err && rises ? store_profile(call, profile, to) : err;
}

static int modify_profile(struct mrcc_call *call, uint64_t id, struct mrc_ctl_ev_profile_attr *attr,
			  int mask)
{
	struct mrcnl_profile profile;
	int from, to, err;

	from = load_profile(call, id, &profile);
	to = mrcc_state_after(call, id, from, mask, attr->profile_state, attr->cur_profile_state);
	if (to < 0)
		return to;
	if (to == MRC_CTL_PROFILE_INIT)
		return from == to ? 0 : mrcnl_del_profile(call->nl, call->dev, id);
	if (from == MRC_CTL_PROFILE_INIT && !(mask & MRC_CTL_EV_PROFILE_MODE))
		return mrcc_invalid(call, "a new EV profile needs a mode");

	err = check_operations(call, attr, mask);
	if (!err)
		err = take_settings(call, &profile, attr, mask,
				    from == to && to == MRC_CTL_PROFILE_ONLINE);
	if (!err)
		err = change_profile(call, &profile, attr, mask, from, to);
	return err ?: answer_query(call, &profile, attr, mask);
}

int mrc_ctl_modify_ev_profile(struct mrc_context *context, uint64_t id,
			      struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? modify_profile(&call, id, attr, mask) : err);
}

static int query_profile(struct mrcc_call *call, uint64_t id, struct mrc_ctl_ev_profile_attr *attr,
			 int mask)
{
	struct mrcnl_profile profile;
	int state;

	if (edits_evs(attr, mask) || edits_fields(attr, mask))
		return mrcc_invalid(call, "the operation needs a modify call");
	state = mrcc_state_report(call, load_profile(call, id, &profile), mask,
				  &attr->profile_state, &attr->cur_profile_state, attr->vendor_cfg);
	if (state < 0)
		return state;

	if (mask & MRC_CTL_EV_PROFILE_MODE)
		attr->ev_mode = profile.mode < COUNT_OF(modes) ? modes[profile.mode] : 0;
	if (mask & MRC_CTL_EV_PROFILE_FMT_ID)
		attr->ev_fmt_profile_id = profile.format;
	if (mask & MRC_CTL_EV_PROFILE_COUNT)
		attr->ev_count = profile.size;
	if (mask & MRC_CTL_EV_PROFILE_MIN_ACTIVE)
		attr->ev_min_active = profile.min_active;
	if (mask & MRC_CTL_EV_PROFILE_EVENT_MASK)
		attr->ev_event_mask = (int)profile.events;
	return check_operations(call, attr, mask) ?: answer_query(call, &profile, attr, mask);
}

int mrc_ctl_query_ev_profile(struct mrc_context *context, uint64_t id,
			     struct mrc_ctl_ev_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? query_profile(&call, id, attr, mask) : err);
}
