// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How each plane reaches each peer. */

#include "family.h"

MRC_NL_SAME(MRC_HELLO_STATE_NONE, MRC_HELLO_NONE);
MRC_NL_SAME(MRC_HELLO_STATE_ASKING, MRC_HELLO_ASKING);
MRC_NL_SAME(MRC_HELLO_STATE_SETTLED, MRC_HELLO_SETTLED);

static int fill_peer(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		     u64 *key)
{
	struct mrc_way_info way;

	if (!mrc_nic_way_from(nic, key, &way))
		return -ENOENT;
	if (nla_put_in6_addr(skb, MRC_A_PEER_SOURCE, &way.source) ||
	    nla_put_in6_addr(skb, MRC_A_PEER_PEER, &way.dest) ||
	    nla_put_u32(skb, MRC_A_PEER_QPS, way.qps) ||
	    nla_put_u32(skb, MRC_A_PEER_HELLO, way.phase) ||
	    nla_put_u32(skb, MRC_A_PEER_PEER_PLANES, way.peer_planes) ||
	    nla_put_u32(skb, MRC_A_PEER_PLANE, way.plane) ||
	    nla_put_u32(skb, MRC_A_PEER_STATE, way.up ? MRC_LINK_STATE_UP : MRC_LINK_STATE_DOWN) ||
	    nla_put_in6_addr(skb, MRC_A_PEER_LOCAL, &way.local) ||
	    nla_put_in6_addr(skb, MRC_A_PEER_REMOTE, &way.remote) ||
	    nla_put_u32(skb, MRC_A_PEER_PEER_PLANE, way.peer_plane) ||
	    nla_put_u32(skb, MRC_A_PEER_ARRIVAL_PLANE, way.arrival_plane))
		return -EMSGSIZE;
	return *way.netdev ? nla_put_string(skb, MRC_A_PEER_NETDEV, way.netdev) : 0;
}

const struct mrc_nl_object mrc_nl_peer_object = {
	.fill = fill_peer,
};

int mrc_nl_peer_greet_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct in6_addr source = {}, dest;
	struct nlattr **attrs = info->attrs;

	if (mrc_nl_missing(info, info->extack, MRC_A_PEER_PEER, "peer"))
		return -EINVAL;
	dest = nla_get_in6_addr(attrs[MRC_A_PEER_PEER]);
	if (attrs[MRC_A_PEER_SOURCE])
		source = nla_get_in6_addr(attrs[MRC_A_PEER_SOURCE]);
	return mrc_nic_greet(mrc_nl_nic(info), &source, &dest,
			     mrc_nl_number(attrs[MRC_A_PEER_ALWAYS], 0), info->extack);
}
