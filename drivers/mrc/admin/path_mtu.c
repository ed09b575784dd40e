// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The planes that cannot carry the full packets of a peer's QPs. */

#include "family.h"

int mrc_nl_put_path_mtu(struct sk_buff *skb, const void *arg)
{
	const struct mrc_path_mtu *finding = arg;

	if (nla_put_in6_addr(skb, MRC_A_PATH_MTU_PEER, &finding->peer) ||
	    nla_put_u32(skb, MRC_A_PATH_MTU_PLANE, finding->plane) ||
	    nla_put_u32(skb, MRC_A_PATH_MTU_STATE,
			finding->mtu ? MRC_PATH_STATE_BAD : MRC_PATH_STATE_GOOD) ||
	    nla_put_u32(skb, MRC_A_PATH_MTU_NEEDED, finding->needed))
		return -EMSGSIZE;
	if (finding->mtu && (nla_put_u32(skb, MRC_A_PATH_MTU_MTU, finding->mtu) ||
			     nla_put_u32(skb, MRC_A_PATH_MTU_OWN_PORT, finding->own_port)))
		return -EMSGSIZE;
	return 0;
}

static int fill_path_mtu(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
			 u64 *key)
{
	struct mrc_path_mtu finding;

	if (!mrc_nic_path_mtu_from(nic, key, &finding))
		return -ENOENT;
	return mrc_nl_put_path_mtu(skb, &finding);
}

const struct mrc_nl_object mrc_nl_path_mtu_object = {
	.fill = fill_path_mtu,
};
