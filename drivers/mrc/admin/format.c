// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* EV formats. */

#include "family.h"

MRC_NL_SAME(MRC_FORMAT_MODE_UDP, MRC_FORMAT_UDP);
MRC_NL_SAME(MRC_FORMAT_MODE_STEV, MRC_FORMAT_STEV);
MRC_NL_SAME(MRC_FORMAT_MODE_SRV6, MRC_FORMAT_SRV6);

static int fill_format(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		       u64 *key)
{
	struct mrc_format_attr format;

	if (!mrc_nic_format_from(nic, *key, &format))
		return -ENOENT;
	*key = format.id;

	if (nla_put_uint(skb, MRC_A_FORMAT_ID, format.id) ||
	    nla_put(skb, MRC_A_FORMAT_SLOTS, format.slots.count, format.slots.width) ||
	    nla_put_u32(skb, MRC_A_FORMAT_USERS, format.users))
		return -EMSGSIZE;
	return mrc_nl_put_format_settings(skb, &format);
}

const struct mrc_nl_object mrc_nl_format_object = {
	.name = "format",
	.fill = fill_format,
	.del = mrc_nic_del_format,
};

int mrc_nl_format_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *slots = info->attrs[MRC_A_FORMAT_SLOTS];
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_format_attr format;
	u64 id;

	if (mrc_nl_missing(info, info->extack, MRC_A_FORMAT_ID, mrc_nl_format_object.name))
		return -EINVAL;
	if (slots && nla_len(slots) > MRC_MAX_EV_FIELDS) {
		NL_SET_ERR_MSG_ATTR_FMT(info->extack, slots, "a format has at most %u slots",
					MRC_MAX_EV_FIELDS);
		return -E2BIG;
	}

	id = nla_get_uint(info->attrs[MRC_A_FORMAT_ID]);
	if (!mrc_nic_format_from(nic, id, &format) || format.id != id) {
		format = (struct mrc_format_attr){ .id = id };
		mrc_nl_set_format_defaults(&format);
	}
	if (slots)
		format.slots.count = nla_memcpy(format.slots.width, slots, MRC_MAX_EV_FIELDS);
	return mrc_nl_get_format_settings(info->attrs, &format, info->extack) ?:
		       mrc_nic_set_format(nic, &format, info->extack);
}
