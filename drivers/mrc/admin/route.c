// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Routes: which profiles and SRv6 template serve each prefix. */

#include "family.h"

MRC_NL_SAME(MRC_PATCH_FROM_PLANE, MRC_PATCH_PLANE);
MRC_NL_SAME(MRC_PATCH_FROM_EV, MRC_PATCH_EV);
MRC_NL_SAME(MRC_PATCH_FROM_PEER, MRC_PATCH_PEER);

static int fill_template(struct sk_buff *skb, const struct mrc_template *tmpl)
{
	const struct mrc_patch *patch;
	struct nlattr *list;

	if (nla_put(skb, MRC_A_ROUTE_TEMPLATE, mrc_template_bytes(tmpl), tmpl->bytes))
		return -EMSGSIZE;
	list = nla_nest_start(skb, MRC_A_ROUTE_PATCHES);
	if (!list)
		return -EMSGSIZE;

	for (patch = tmpl->patches; patch < tmpl->patches + tmpl->patch_count; patch++) {
		struct nlattr *nest = nla_nest_start(skb, MRC_A_PATCHES_PATCH);

		if (!nest || mrc_nl_put_patch_settings(skb, patch))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	nla_nest_end(skb, list);
	return 0;
}

static int put_route(struct sk_buff *skb, const struct mrc_route_attr *route)
{
	if (nla_put_in6_addr(skb, MRC_A_ROUTE_PREFIX, &route->prefix) ||
	    nla_put_u32(skb, MRC_A_ROUTE_PREFIX_LENGTH, route->prefix_length) ||
	    mrc_nl_put_route_settings(skb, route))
		return -EMSGSIZE;
	return route->has_template ? fill_template(skb, &route->tmpl) : 0;
}

static int fill_route(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		      u64 *key)
{
	struct mrc_route_attr route;
	u32 serial = *key;

	if (*key > U32_MAX || !mrc_nic_route_from(nic, &serial, &route))
		return -ENOENT;
	*key = serial;
	return put_route(skb, &route);
}

const struct mrc_nl_object mrc_nl_route_object = {
	.fill = fill_route,
};

static int fill_match(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		      u64 *key)
{
	struct in6_addr peer = nla_get_in6_addr(info->attrs[MRC_A_ROUTE_PEER]);
	struct mrc_route_attr route;

	if (mrc_nic_route_for(nic, &peer, &route))
		return put_route(skb, &route);
	NL_SET_ERR_MSG_ATTR(info->extack, info->attrs[MRC_A_ROUTE_PEER],
			    "no route matches, so the default profiles apply");
	return -ENOENT;
}

static const struct mrc_nl_object match_object = {
	.fill = fill_match,
};

int mrc_nl_route_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	if (mrc_nl_missing(info, info->extack, MRC_A_ROUTE_PEER, "peer"))
		return -EINVAL;
	return mrc_nl_reply(info, &match_object, 0);
}

static int get_prefix(struct genl_info *info, struct in6_addr *prefix, u8 *length)
{
	if (mrc_nl_missing(info, info->extack, MRC_A_ROUTE_PREFIX, "prefix") ||
	    mrc_nl_missing(info, info->extack, MRC_A_ROUTE_PREFIX_LENGTH, "prefix length"))
		return -EINVAL;

	*prefix = nla_get_in6_addr(info->attrs[MRC_A_ROUTE_PREFIX]);
	*length = nla_get_u32(info->attrs[MRC_A_ROUTE_PREFIX_LENGTH]);
	return 0;
}

static int get_patches(const struct nlattr *list, struct mrc_template *tmpl,
		       struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[MRC_A_PATCH_MAX + 1];
	const struct nlattr *nest;
	int left, err;

	memset(tmpl->patches, 0, sizeof(tmpl->patches));
	tmpl->patch_count = 0;
	nla_for_each_nested_type(nest, MRC_A_PATCHES_PATCH, list, left) {
		if (tmpl->patch_count == MRC_MAX_PATCHES) {
			NL_SET_ERR_MSG_ATTR_FMT(extack, nest, "a template has at most %u patches",
						MRC_MAX_PATCHES);
			return -E2BIG;
		}
		err = nla_parse_nested(attrs, MRC_A_PATCH_MAX, nest, mrc_patch_nl_policy, extack) ?:
			      mrc_nl_get_patch_settings(attrs, &tmpl->patches[tmpl->patch_count++],
							extack);
		if (err)
			return err;
	}
	return 0;
}

/* The patches go when their template does. */
static int update_template(struct genl_info *info, struct mrc_route_attr *route)
{
	const struct nlattr *patches = info->attrs[MRC_A_ROUTE_PATCHES];
	const struct nlattr *path = info->attrs[MRC_A_ROUTE_TEMPLATE];

	if (path) {
		int length = mrc_nl_get_path(path, route->tmpl.bytes, info->extack);

		if (length < 0)
			return length;
		route->has_template = length;
		route->tmpl.has_srh = length == MRC_EV_BYTES;
		if (!length)
			route->tmpl.patch_count = 0;
	}

	if (!patches)
		return 0;
	if (nla_len(patches) && !route->has_template) {
		NL_SET_ERR_MSG_ATTR(info->extack, patches, "patches need a template");
		return -EINVAL;
	}
	return get_patches(patches, &route->tmpl, info->extack);
}

int mrc_nl_route_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_route_attr route;
	struct in6_addr prefix;
	u8 length;
	int err;

	err = get_prefix(info, &prefix, &length);
	if (err)
		return err;
	if (!mrc_nic_route_at(nic, &prefix, length, &route))
		route = (struct mrc_route_attr){ .prefix = prefix, .prefix_length = length };

	return mrc_nl_get_route_settings(info->attrs, &route, info->extack) ?:
		       update_template(info, &route)			    ?:
		       mrc_nic_set_route(nic, &route, info->extack);
}

int mrc_nl_route_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct in6_addr prefix;
	u8 length;

	return get_prefix(info, &prefix, &length) ?:
		       mrc_nic_del_route(mrc_nl_nic(info), &prefix, length, info->extack);
}
