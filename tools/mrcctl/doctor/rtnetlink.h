/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the readers of netdevs and of routes share.
#pragma once

#include <arpa/inet.h>

#include <linux/rtnetlink.h>
#include <netlink/attr.h>

#include <stdexcept>
#include <string>

#include "exchange.h"

namespace mrcctl::doctor {

// It is all zero, but for IPv4's mapping, if `attr` is null.
inline in6_addr address_in(const nlattr *attr, bool ipv4)
{
	in6_addr address = {};

	if (ipv4)
		address.s6_addr32[2] = htonl(0xffff);
	if (attr)
		nla_memcpy(&address.s6_addr32[ipv4 ? 3 : 0], attr, ipv4 ? 4 : 16);
	return address;
}

inline uint32_t number_in(const nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

// `header` is that of the type's messages. `what` names them in an error.
template <typename Header>
void dump_all(int type, Header header, const char *what, const Reader &reader)
{
	Message request = new_message(type, NLM_F_DUMP, &header, sizeof(header));
	int result = exchange(NETLINK_ROUTE, request, reader).result;

	// What changed during the dump may be missing from it, as it would be a moment later.
	if (result < 0 && result != -NLE_DUMP_INTR)
		throw std::runtime_error(std::string("cannot read the ") + what + ": " +
					 nl_geterror(result));
}

} // namespace mrcctl::doctor
