// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Single paths to a peer: where one leads, and probing it. events.c passes on the answers. */

#include "family.h"

static int get_probe(const struct genl_info *info, struct mrc_probe_attr *probe)
{
	struct nlattr **attrs = info->attrs;

	if (mrc_nl_missing(info, info->extack, MRC_A_PROBE_PEER, "peer") ||
	    mrc_nl_missing(info, info->extack, MRC_A_PROBE_PLANE, "plane") ||
	    mrc_nl_missing(info, info->extack, MRC_A_PROBE_ENTROPY, "entropy"))
		return -EINVAL;

	*probe = (struct mrc_probe_attr){
		.dest = nla_get_in6_addr(attrs[MRC_A_PROBE_PEER]),
		.plane = nla_get_u32(attrs[MRC_A_PROBE_PLANE]),
		.entropy = nla_get_u32(attrs[MRC_A_PROBE_ENTROPY]),
	};
	if (attrs[MRC_A_PROBE_SOURCE])
		probe->source = nla_get_in6_addr(attrs[MRC_A_PROBE_SOURCE]);
	return 0;
}

static int fill_path(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		     u64 *key)
{
	struct mrc_probe_attr probe;
	int err = get_probe(info, &probe);
	char netdev[IFNAMSIZ];

	if (err)
		return err;
	if (mrc_nic_probe_netdev(nic, &probe, netdev) &&
	    nla_put_string(skb, MRC_A_PROBE_NETDEV, netdev))
		return -EMSGSIZE;
	probe.path_bytes =
		mrc_nic_srv6_path(nic, &probe.dest, probe.plane, probe.entropy, probe.path);
	return nla_put(skb, MRC_A_PROBE_PATH, probe.path_bytes, probe.path);
}

static const struct mrc_nl_object path_object = {
	.fill = fill_path,
};

int mrc_nl_path_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	return mrc_nl_reply(info, &path_object, 0);
}

int mrc_nl_probe_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *path = info->attrs[MRC_A_PROBE_PATH];
	struct mrc_probe_attr probe;
	int length, err;

	err = get_probe(info, &probe);
	if (err)
		return err;
	length = path ? mrc_nl_get_path(path, probe.path, info->extack) : 0;
	if (length < 0)
		return length;

	probe.path_bytes = length;
	probe.cookie = mrc_nl_number(info->attrs[MRC_A_PROBE_COOKIE], 0);
	probe.dscp = mrc_nl_number(info->attrs[MRC_A_PROBE_DSCP], 0);
	probe.size = mrc_nl_number(info->attrs[MRC_A_PROBE_SIZE], 0);
	probe.answer_plane = mrc_nl_number(info->attrs[MRC_A_PROBE_ANSWER_PLANE], 0);
	probe.answer_by_arrival = info->attrs[MRC_A_PROBE_ANSWER_BY_ARRIVAL];
	probe.update = info->attrs[MRC_A_PROBE_PORT_STATUS];
	probe.planes = mrc_nl_number(info->attrs[MRC_A_PROBE_PORT_STATUS], 0);
	return mrc_nic_send_probe(mrc_nl_nic(info), &probe, info->extack);
}
