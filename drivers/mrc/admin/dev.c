// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices and their wire settings. */

#include "admin.h"
#include "family.h"

static const struct {
	u16 attr;
	u32 bit;
} switches[] = {
	{ MRC_A_DEV_PORT_HIGH, MRC_INTEROP_PORT_HIGH },
	{ MRC_A_DEV_SENDER_FIRST, MRC_INTEROP_SENDER_FIRST },
	{ MRC_A_DEV_BITMAP_MSB_FIRST, MRC_INTEROP_BITMAP_MSB_FIRST },
	{ MRC_A_DEV_MSN_FROM_ZERO, MRC_INTEROP_MSN_FROM_ZERO },
	{ MRC_A_DEV_CHECK_CONTROL_PKEY, MRC_INTEROP_CHECK_CONTROL_PKEY },
};

struct mrc_wire_settings mrc_admin_default_wire(void)
{
	struct mrc_wire_settings wire = {};

	mrc_nl_set_dev_defaults(&wire);
	return wire;
}

static u32 plane_mask(const struct mrc_nic *nic)
{
	struct mrc_plane_info plane;
	u32 mask = 0;
	u8 number;

	for (number = 1; number <= MRC_MAX_PLANES; number++)
		if (mrc_nic_query_plane(nic, number, &plane))
			mask |= BIT(number);
	return mask;
}

static int fill_wire(struct sk_buff *skb, const struct mrc_nic *nic)
{
	struct mrc_wire_settings wire;
	unsigned int i;

	mrc_nic_get_wire(nic, &wire);
	for (i = 0; i < ARRAY_SIZE(switches); i++)
		if (nla_put_u32(skb, switches[i].attr, !!(wire.interop & switches[i].bit)))
			return -EMSGSIZE;
	return mrc_nl_put_dev_settings(skb, &wire);
}

static int fill_limits(struct sk_buff *skb)
{
	if (nla_put_u32(skb, MRC_A_DEV_MAX_PROFILES, MRC_MAX_PROFILES) ||
	    nla_put_u32(skb, MRC_A_DEV_MAX_PROFILE_EVS, MRC_MAX_PROFILE_EVS) ||
	    nla_put_u32(skb, MRC_A_DEV_MAX_PLANE_EVS, MRC_MAX_EVS_PER_PLANE) ||
	    nla_put_u32(skb, MRC_A_DEV_MAX_PROBES, MRC_MAX_PROBES))
		return -EMSGSIZE;
	return 0;
}

static int fill_dev(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		    u64 *key)
{
	const struct net_device *netdev = nic->port.netdev;
	struct mrc_port_info port;

	if (*key)
		return -ENOENT;

	mrc_nic_query_port(nic, &port);
	if (nla_put_string(skb, MRC_A_DEV_NETDEV, netdev ? netdev->name : nic->awaited) ||
	    nla_put_u32(skb, MRC_A_DEV_ABSENT, !netdev) ||
	    mrc_nl_put_ifindex(skb, MRC_A_DEV_IFINDEX, info, netdev) ||
	    nla_put_u32(skb, MRC_A_DEV_OWN_NETDEV, netdev && mrc_netdev_is_ours(netdev)) ||
	    nla_put_u32(skb, MRC_A_DEV_STATE,
			port.active ? MRC_LINK_STATE_UP : MRC_LINK_STATE_DOWN) ||
	    nla_put_u32(skb, MRC_A_DEV_MTU, port.pmtu) ||
	    nla_put_u32(skb, MRC_A_DEV_SPEED, port.speed) ||
	    nla_put_u32(skb, MRC_A_DEV_PLANES, plane_mask(nic)))
		return -EMSGSIZE;
	return fill_wire(skb, nic) ?: fill_limits(skb);
}

const struct mrc_nl_object mrc_nl_dev_object = {
	.fill = fill_dev,
};

int mrc_nl_dev_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_wire_settings wire;
	unsigned int i;

	mrc_nic_get_wire(nic, &wire);
	for (i = 0; i < ARRAY_SIZE(switches); i++) {
		if (mrc_nl_number(info->attrs[switches[i].attr], wire.interop & switches[i].bit))
			wire.interop |= switches[i].bit;
		else
			wire.interop &= ~switches[i].bit;
	}
	return mrc_nl_get_dev_settings(info->attrs, &wire, info->extack) ?:
		       mrc_nic_set_wire(nic, &wire, info->extack);
}
