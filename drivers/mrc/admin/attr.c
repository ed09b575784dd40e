// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "attr.h"
#include "netlink_gen.h"

bool mrc_nl_missing(const struct genl_info *info, struct netlink_ext_ack *extack, int type,
		    const char *what)
{
	if (!NL_REQ_ATTR_CHECK(extack, NULL, info->attrs, type))
		return false;
	NL_SET_ERR_MSG_FMT(extack, "the request names no %s", what);
	return true;
}

bool mrc_nl_above(const struct nlattr *attr, u64 limit, const char *name,
		  struct netlink_ext_ack *extack)
{
	if (mrc_nl_number(attr, 0) <= limit)
		return false;
	NL_SET_ERR_MSG_ATTR_FMT(extack, attr, "%s is at most %llu", name, limit);
	return true;
}

int mrc_nl_get_path(const struct nlattr *attr, u8 *path, struct netlink_ext_ack *extack)
{
	int length = nla_len(attr);

	if (length && length != sizeof(struct in6_addr) && length != MRC_EV_BYTES) {
		NL_SET_ERR_MSG_ATTR(extack, attr, "an SRv6 path has 16 or 32 bytes");
		return -EINVAL;
	}
	return nla_memcpy(path, attr, MRC_EV_BYTES);
}

static int get_ev(const struct nlattr *nest, struct mrc_ev_value *ev,
		  struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[MRC_A_EV_MAX + 1];
	const struct nlattr *value;
	int err;

	err = nla_parse_nested(attrs, MRC_A_EV_MAX, nest, mrc_ev_nl_policy, extack);
	if (err)
		return err;

	value = attrs[MRC_A_EV_VALUE];
	if (value && nla_len(value) > MRC_EV_BYTES) {
		NL_SET_ERR_MSG_ATTR_FMT(extack, value, "an EV has at most %u bytes", MRC_EV_BYTES);
		return -EINVAL;
	}
	if (value)
		nla_memcpy(ev->bytes, value, MRC_EV_BYTES);
	ev->plane = mrc_nl_number(attrs[MRC_A_EV_PLANE], 0);
	ev->denied = nla_get_flag(attrs[MRC_A_EV_DENIED]);
	ev->provisional = nla_get_flag(attrs[MRC_A_EV_PROVISIONAL]);
	return 0;
}

struct mrc_ev_value *mrc_nl_get_evs(struct genl_info *info, int type, u32 *count)
{
	const struct nlattr *first = genlmsg_data(info->genlhdr), *nest;
	int length = genlmsg_len(info->genlhdr), left, err;
	struct mrc_ev_value *evs, *ev;

	*count = 0;
	nla_for_each_attr_type(nest, type, first, length, left) {
		if (++*count > MRC_MAX_PROFILE_EVS) {
			NL_SET_ERR_MSG_ATTR_FMT(info->extack, nest, "a list has at most %u EVs",
						MRC_MAX_PROFILE_EVS);
			return ERR_PTR(-E2BIG);
		}
	}
	if (!*count)
		return NULL;

	evs = kvcalloc(*count, sizeof(*evs), GFP_KERNEL);
	if (!evs)
		return ERR_PTR(-ENOMEM);
	ev = evs;
	nla_for_each_attr_type(nest, type, first, length, left) {
		err = get_ev(nest, ev++, info->extack);
		if (err) {
			kvfree(evs);
			return ERR_PTR(err);
		}
	}
	return evs;
}

int mrc_nl_put_ev(struct sk_buff *skb, int type, const struct mrc_ev_value *ev)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put_u32(skb, MRC_A_EV_PLANE, ev->plane) ||
	    nla_put(skb, MRC_A_EV_VALUE, sizeof(ev->bytes), ev->bytes) ||
	    (ev->denied && nla_put_flag(skb, MRC_A_EV_DENIED)) ||
	    (ev->provisional && nla_put_flag(skb, MRC_A_EV_PROVISIONAL)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int mrc_nl_put_ifindex(struct sk_buff *skb, int type, const struct genl_info *info,
		       const struct net_device *netdev)
{
	if (!netdev || genl_info_is_ntf(info) || !net_eq(genl_info_net(info), dev_net(netdev)))
		return 0;
	return nla_put_u32(skb, type, netdev->ifindex);
}
