// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV profiles. ev.c has the operations on their EVs. */

#include "family.h"

MRC_NL_SAME(MRC_PROFILE_MODE_AUTO, MRC_EV_MODE_AUTO);
MRC_NL_SAME(MRC_PROFILE_MODE_EXPLICIT, MRC_EV_MODE_EXPLICIT);
MRC_NL_SAME(MRC_PROFILE_MODE_GENERATED, MRC_EV_MODE_GENERATED);
MRC_NL_SAME(MRC_EV_EVENT_MASK_GOOD, MRC_EV_EVENTS_GOOD);
MRC_NL_SAME(MRC_EV_EVENT_MASK_BAD, MRC_EV_EVENTS_BAD);

static int fill_fields(struct sk_buff *skb, const struct mrc_ev_fields *fields)
{
	struct nlattr *list = nla_nest_start(skb, MRC_A_PROFILE_FIELDS);
	const struct mrc_ev_field *field;

	if (!list)
		return -EMSGSIZE;

	for (field = fields->field; field < fields->field + fields->count; field++) {
		struct nlattr *nest = nla_nest_start(skb, MRC_A_FIELDS_FIELD);

		if (!nest || mrc_nl_put_field_settings(skb, field))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	nla_nest_end(skb, list);
	return 0;
}

static int fill_profile(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
			u64 *key)
{
	struct mrc_ev_profile_attr profile;

	if (!mrc_nic_ev_profile_from(nic, *key, &profile))
		return -ENOENT;
	*key = profile.id;

	if (nla_put_uint(skb, MRC_A_PROFILE_ID, profile.id) ||
	    mrc_nl_put_profile_settings(skb, &profile) ||
	    nla_put_u32(skb, MRC_A_PROFILE_SIZE, profile.size) ||
	    nla_put_u32(skb, MRC_A_PROFILE_USERS, profile.users))
		return -EMSGSIZE;
	return fill_fields(skb, &profile.fields);
}

const struct mrc_nl_object mrc_nl_profile_object = {
	.name = "EV profile",
	.fill = fill_profile,
	.del = mrc_nic_del_ev_profile,
};

static int get_fields(const struct nlattr *list, struct mrc_ev_fields *fields,
		      struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[MRC_A_FIELD_MAX + 1];
	const struct nlattr *nest;
	int left, err;

	*fields = (struct mrc_ev_fields){};
	nla_for_each_nested_type(nest, MRC_A_FIELDS_FIELD, list, left) {
		if (fields->count == MRC_MAX_EV_FIELDS) {
			NL_SET_ERR_MSG_ATTR_FMT(extack, nest, "a profile has at most %u fields",
						MRC_MAX_EV_FIELDS);
			return -E2BIG;
		}
		err = nla_parse_nested(attrs, MRC_A_FIELD_MAX, nest, mrc_field_nl_policy, extack) ?:
			      mrc_nl_get_field_settings(attrs, &fields->field[fields->count++],
							extack);
		if (err)
			return err;
	}
	return 0;
}

/* The profile as it is, or as a new one starts, with the request's changes. */
static int get_profile(struct genl_info *info, struct mrc_ev_profile_attr *profile)
{
	struct nlattr **attrs = info->attrs;
	u64 id = nla_get_uint(attrs[MRC_A_PROFILE_ID]);
	int err;

	if (!mrc_nic_ev_profile_from(mrc_nl_nic(info), id, profile) || profile->id != id) {
		*profile = (struct mrc_ev_profile_attr){ .id = id };
		mrc_nl_set_profile_defaults(profile);
	}

	err = mrc_nl_get_profile_settings(attrs, profile, info->extack);
	if (err || !attrs[MRC_A_PROFILE_FIELDS])
		return err;
	return get_fields(attrs[MRC_A_PROFILE_FIELDS], &profile->fields, info->extack);
}

int mrc_nl_profile_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *stated = info->attrs[MRC_A_PROFILE_COUNT];
	struct mrc_ev_value *evs __free(kvfree) = NULL;
	struct mrc_ev_profile_attr profile;
	u32 count;
	int err;

	if (mrc_nl_missing(info, info->extack, MRC_A_PROFILE_ID, mrc_nl_profile_object.name))
		return -EINVAL;
	err = get_profile(info, &profile);
	if (err)
		return err;

	evs = mrc_nl_get_evs(info, MRC_A_PROFILE_EV, &count);
	if (IS_ERR(evs))
		return PTR_ERR(evs);
	if (evs && stated && profile.count != count) {
		NL_SET_ERR_MSG_ATTR_FMT(info->extack, stated,
					"the count is %u, but the list has %u", profile.count,
					count);
		return -EINVAL;
	}
	if (evs)
		profile.count = count;
	return mrc_nic_set_ev_profile(mrc_nl_nic(info), &profile, evs, info->extack);
}
