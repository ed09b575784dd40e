// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CC profiles. */

#include "family.h"

MRC_NL_SAME(MRC_CC_KIND_ADAPTIVE, MRC_CC_ADAPTIVE);
MRC_NL_SAME(MRC_CC_KIND_NSCC, MRC_CC_NSCC);
MRC_NL_SAME(MRC_CC_KIND_NONE, MRC_CC_NONE);

static int fill_cc(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic, u64 *key)
{
	struct mrc_cc_attr cc;

	if (!mrc_nic_cc_from(nic, *key, &cc))
		return -ENOENT;
	*key = cc.id;

	if (nla_put_uint(skb, MRC_A_CC_ID, cc.id) || nla_put_u32(skb, MRC_A_CC_USERS, cc.users))
		return -EMSGSIZE;
	return mrc_nl_put_cc_settings(skb, &cc);
}

const struct mrc_nl_object mrc_nl_cc_object = {
	.name = "CC profile",
	.fill = fill_cc,
	.del = mrc_nic_del_cc,
};

int mrc_nl_cc_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_cc_attr cc;
	u64 id;

	if (mrc_nl_missing(info, info->extack, MRC_A_CC_ID, mrc_nl_cc_object.name))
		return -EINVAL;

	id = nla_get_uint(info->attrs[MRC_A_CC_ID]);
	if (!mrc_nic_cc_from(nic, id, &cc) || cc.id != id) {
		cc = (struct mrc_cc_attr){ .id = id };
		mrc_nl_set_cc_defaults(&cc);
	}
	return mrc_nl_get_cc_settings(info->attrs, &cc, info->extack) ?:
		       mrc_nic_set_cc(nic, &cc, info->extack);
}
