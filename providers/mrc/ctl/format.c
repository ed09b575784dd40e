// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV format profiles. What the API calls their fields, the kernel calls slots. */
#include "ctl.h"

#define KNOWN \
	(MRCC_STATES | MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP | MRCC_VENDOR_CFG)

static const enum mrc_ctl_ev_fmt_mode modes[] = {
	[MRC_FORMAT_MODE_UDP] = MRC_CTL_EV_FMT_MODE_UDP,
	[MRC_FORMAT_MODE_STEV] = MRC_CTL_EV_FMT_MODE_STEV,
	[MRC_FORMAT_MODE_SRV6] = MRC_CTL_EV_FMT_MODE_SRV6,
};

/* Returns its state. */
static int load_format(struct mrcc_call *call, uint64_t id, struct mrcnl_format *format)
{
	int err;

	if (!id) {
		*format = (struct mrcnl_format){ .mode = MRC_FORMAT_MODE_UDP,
						 .slots = { 1, { 16 } } };
		return MRC_CTL_PROFILE_ONLINE;
	}
	err = mrcnl_get_format(call->nl, call->dev, id, format);
	format->id = id;
	return mrcc_state_found(err, format->state);
}

static int take_format_mode(struct mrcc_call *call, struct mrcnl_format *format,
			    enum mrc_ctl_ev_fmt_mode mode)
{
	for (format->mode = 0; format->mode < COUNT_OF(modes); format->mode++)
		if (modes[format->mode] == mode)
			return 0;
	return mrcc_invalid(call, "unknown format mode");
}

static int take_slots(struct mrcc_call *call, struct mrcnl_format *format,
		      const struct mrc_ctl_ev_fmt_profile_attr *attr)
{
	int count = attr->ev_fmt_op.fmt_field_count;
	int err = mrcc_check_array(call, attr->ev_fmt_op.fmt_fields, count, MRCNL_MAX_FIELDS);

	if (err)
		return err;
	if (attr->ev_fmt_op.op != MRC_CTL_EV_FMT_OP_MODIFY_FIELDS)
		return mrcc_invalid(call, "unknown operation");
	format->slots.length = count;
	for (int i = 0; i < count; i++)
		format->slots.bytes[i] = attr->ev_fmt_op.fmt_fields[i].width;
	return 0;
}

static int give_slots(struct mrcc_call *call, const struct mrcnl_format *format,
		      struct mrc_ctl_ev_fmt_profile_attr *attr)
{
	int err = mrcc_claim_array(call, attr->ev_fmt_op.fmt_fields,
				   &attr->ev_fmt_op.fmt_field_count, format->slots.length);

	for (uint32_t i = 0; !err && i < format->slots.length; i++)
		attr->ev_fmt_op.fmt_fields[i].width = format->slots.bytes[i];
	return err;
}

static bool asks_for_fields(const struct mrc_ctl_ev_fmt_profile_attr *attr, int mask)
{
	return (mask & MRC_CTL_EV_FMT_PROFILE_OP) &&
	       attr->ev_fmt_op.op == MRC_CTL_EV_FMT_OP_QUERY_FIELDS;
}

static int modify_format(struct mrcc_call *call, uint64_t id,
			 struct mrc_ctl_ev_fmt_profile_attr *attr, int mask)
{
	bool asks = asks_for_fields(attr, mask);
	struct mrcnl_format format;
	int from, to, err = 0;

	from = load_format(call, id, &format);
	to = mrcc_state_after(call, id, from, mask, attr->profile_state, attr->cur_profile_state);
	if (to < 0)
		return to;
	if (to == MRC_CTL_PROFILE_INIT)
		return from == to ? 0 : mrcnl_del_format(call->nl, call->dev, id);

	if (mask & MRC_CTL_EV_FMT_PROFILE_MODE)
		err = take_format_mode(call, &format, attr->ev_fmt_mode);
	else if (from == MRC_CTL_PROFILE_INIT)
		err = mrcc_invalid(call, "a new format needs a mode");
	if (!err && (mask & MRC_CTL_EV_FMT_PROFILE_OP) && !asks)
		err = take_slots(call, &format, attr);
	if (err)
		return err;

	format.state = mrcc_kernel_state(to);
	err = mrcc_set_result(mrcnl_set_format(call->nl, call->dev, &format, MRCNL_ALL), to);
	return !err && asks ? give_slots(call, &format, attr) : err;
}

int mrc_ctl_modify_ev_fmt_profile(struct mrc_context *context, uint64_t id,
				  struct mrc_ctl_ev_fmt_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? modify_format(&call, id, attr, mask) : err);
}

static int query_format(struct mrcc_call *call, uint64_t id,
			struct mrc_ctl_ev_fmt_profile_attr *attr, int mask)
{
	struct mrcnl_format format;
	int state =
		mrcc_state_report(call, load_format(call, id, &format), mask, &attr->profile_state,
				  &attr->cur_profile_state, attr->vendor_cfg);

	if (state < 0)
		return state;
	if (mask & MRC_CTL_EV_FMT_PROFILE_MODE)
		attr->ev_fmt_mode = format.mode < COUNT_OF(modes) ? modes[format.mode] : 0;
	if (asks_for_fields(attr, mask))
		return give_slots(call, &format, attr);
	if (mask & MRC_CTL_EV_FMT_PROFILE_OP)
		return mrcc_invalid(call, "the operation is unknown, or needs a modify call");
	return 0;
}

int mrc_ctl_query_ev_fmt_profile(struct mrc_context *context, uint64_t id,
				 struct mrc_ctl_ev_fmt_profile_attr *attr, int mask)
{
	struct mrcc_call call = { .name = __func__ };
	int err = mrcc_begin_masked(&call, context, attr, mask, KNOWN);

	return mrcc_end(&call, !err && mask ? query_format(&call, id, attr, mask) : err);
}
