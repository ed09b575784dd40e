// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's planes. */

#include "family.h"

static int fill_plane(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		      u64 *key)
{
	struct mrc_plane_info plane;
	u64 number = max(*key, 1);

	while (number <= MRC_MAX_PLANES && !mrc_nic_query_plane(nic, number, &plane))
		number++;
	if (number > MRC_MAX_PLANES)
		return -ENOENT;
	*key = number;

	if (nla_put_u32(skb, MRC_A_PLANE_NUMBER, number) ||
	    nla_put_string(skb, MRC_A_PLANE_NETDEV, plane.name) ||
	    nla_put_u32(skb, MRC_A_PLANE_ABSENT, !plane.netdev) ||
	    mrc_nl_put_ifindex(skb, MRC_A_PLANE_IFINDEX, info, plane.netdev) ||
	    nla_put_u32(skb, MRC_A_PLANE_STATE,
			plane.usable ? MRC_LINK_STATE_UP : MRC_LINK_STATE_DOWN) ||
	    nla_put_u32(skb, MRC_A_PLANE_MTU, plane.mtu) ||
	    nla_put_u32(skb, MRC_A_PLANE_SPEED, plane.speed) ||
	    nla_put_u32(skb, MRC_A_PLANE_DENIED, plane.denied) ||
	    nla_put_u32(skb, MRC_A_PLANE_PROVISIONAL, plane.provisional) ||
	    nla_put_u64_64bit(skb, MRC_A_PLANE_TX_PACKETS, plane.tx_packets, MRC_A_PLANE_PAD) ||
	    nla_put_u64_64bit(skb, MRC_A_PLANE_TX_BYTES, plane.tx_bytes, MRC_A_PLANE_PAD) ||
	    nla_put_u64_64bit(skb, MRC_A_PLANE_RX_PACKETS, plane.rx_packets, MRC_A_PLANE_PAD) ||
	    nla_put_u64_64bit(skb, MRC_A_PLANE_RX_BYTES, plane.rx_bytes, MRC_A_PLANE_PAD))
		return -EMSGSIZE;
	return 0;
}

const struct mrc_nl_object mrc_nl_plane_object = {
	.name = "plane",
	.fill = fill_plane,
};

/* Returns the plane's number, or an error. */
static int plane_number(struct genl_info *info)
{
	if (mrc_nl_missing(info, info->extack, MRC_A_PLANE_NUMBER, "plane"))
		return -EINVAL;
	return nla_get_u32(info->attrs[MRC_A_PLANE_NUMBER]);
}

static int check_netdev(struct genl_info *info, bool may_be_missing)
{
	const struct nlattr *name = info->attrs[MRC_A_PLANE_NETDEV];

	if (mrc_nl_missing(info, info->extack, MRC_A_PLANE_NETDEV, "netdev"))
		return -EINVAL;
	if (may_be_missing || __dev_get_by_name(mrc_nl_nic(info)->port.net, nla_data(name)))
		return 0;
	NL_SET_ERR_MSG_ATTR(info->extack, name, "no such netdev in the device's namespace");
	return -ENODEV;
}

int mrc_nl_netdev_check_doit(struct sk_buff *skb, struct genl_info *info)
{
	return check_netdev(info, false);
}

int mrc_nl_plane_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	int number = plane_number(info);

	if (number < 0)
		return number;
	return check_netdev(info, info->attrs[MRC_A_PLANE_WAIT]) ?:
		       mrc_nic_add_plane(mrc_nl_nic(info), number,
					 nla_data(info->attrs[MRC_A_PLANE_NETDEV]), info->extack);
}

int mrc_nl_plane_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	int number = plane_number(info);

	if (number < 0)
		return number;
	return mrc_nic_del_plane(mrc_nl_nic(info), number, info->extack);
}

int mrc_nl_plane_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	int number = plane_number(info);

	if (number < 0)
		return number;
	if (mrc_nl_missing(info, info->extack, MRC_A_PLANE_DENIED, "setting"))
		return -EINVAL;
	return mrc_nic_deny_plane(
		mrc_nl_nic(info), number, nla_get_u32(info->attrs[MRC_A_PLANE_DENIED]),
		mrc_nl_number(info->attrs[MRC_A_PLANE_PROVISIONAL], 0), info->extack);
}
