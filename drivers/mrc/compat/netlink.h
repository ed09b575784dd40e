/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Netlink attributes and error messages. */
#ifndef MRC_COMPAT_NETLINK_H
#define MRC_COMPAT_NETLINK_H

#include <net/netlink.h>

#ifndef MRC_HAVE_NLA_UINT
/* A uint has 4 bytes if that is enough, or else 8. */

static inline int mrc_check_uint(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_len(attr) == sizeof(u32) || nla_len(attr) == sizeof(u64))
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "a uint has 4 or 8 bytes");
	return -EINVAL;
}

/* It follows ".type =" in a policy. */
#define NLA_UINT NLA_BINARY, .validation_type = NLA_VALIDATE_FUNCTION, .validate = mrc_check_uint

static inline u64 mrc_nla_get_uint(const struct nlattr *attr)
{
	return nla_len(attr) == sizeof(u32) ? nla_get_u32(attr) : nla_get_u64(attr);
}

static inline int mrc_nla_put_uint(struct sk_buff *skb, int type, u64 value)
{
	if (value <= U32_MAX)
		return nla_put_u32(skb, type, value);
	return nla_put(skb, type, sizeof(value), &value);
}

#define nla_get_uint mrc_nla_get_uint
#define nla_put_uint mrc_nla_put_uint
#endif

#ifndef MRC_HAVE_CONST_POLICY_RANGE
/* The range is constant, which the kernel respects but does not declare. */
#undef NLA_POLICY_FULL_RANGE
#define NLA_POLICY_FULL_RANGE(kind, limits)                              \
	{                                                                \
		.type = kind, .validation_type = NLA_VALIDATE_RANGE_PTR, \
		.range = (struct netlink_range_validation *)(limits),    \
	}
#endif

#ifndef nla_for_each_attr_type
/* clang-format off */
#define nla_for_each_attr_type(attr, kind, first, length, left) \
	nla_for_each_attr(attr, first, length, left)            \
		if (nla_type(attr) == (kind))
/* clang-format on */
#define nla_for_each_nested_type(attr, kind, nest, left) \
	nla_for_each_attr_type(attr, kind, nla_data(nest), nla_len(nest), left)
#endif

#define MRC_EXTACK_ROOM 80

#ifdef MRC_HAVE_EXTACK_FORMAT
static inline void mrc_extack_lend(struct netlink_ext_ack *extack, char *room)
{
}
#else
/*
 * An extack has no room for a formatted message. So each request is lent some,
 * whose address lies in the cookie: that is not sent while its length is 0.
 */

static inline void mrc_extack_lend(struct netlink_ext_ack *extack, char *room)
{
	memcpy(extack->cookie, &room, sizeof(room));
}

static inline __printf(2, 3) void mrc_extack_format(struct netlink_ext_ack *extack,
						    const char *format, ...)
{
	char *room = NULL;
	va_list args;

	if (extack && !extack->cookie_len)
		memcpy(&room, extack->cookie, sizeof(room));
	if (!room)
		return;
	va_start(args, format);
	vsnprintf(room, MRC_EXTACK_ROOM, format, args);
	va_end(args);
	extack->_msg = room;
}

#undef NL_SET_ERR_MSG_FMT
#define NL_SET_ERR_MSG_FMT mrc_extack_format
#endif

#ifndef NL_SET_ERR_MSG_ATTR_FMT
#define NL_SET_ERR_MSG_ATTR_FMT(extack, attr, ...)       \
	do {                                             \
		NL_SET_ERR_MSG_FMT(extack, __VA_ARGS__); \
		NL_SET_BAD_ATTR(extack, attr);           \
	} while (0)
#endif

/* genetlink.h may take the last word of the context. */
#ifndef NL_ASSERT_CTX_FITS
#define NL_ASSERT_CTX_FITS(type) \
	BUILD_BUG_ON(sizeof(type) + sizeof(long) > sizeof_field(struct netlink_callback, ctx))
#endif

#endif /* MRC_COMPAT_NETLINK_H */
