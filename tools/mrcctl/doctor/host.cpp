// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"

#include <arpa/inet.h>

#include <linux/rtnetlink.h>
#include <netlink/attr.h>

#include <cstring>
#include <fstream>
#include <stdexcept>

#include "exchange.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

std::vector<unsigned int> interfaces_of(nlattr *const *attrs)
{
	if (!attrs[RTA_MULTIPATH])
		return { attrs[RTA_OIF] ? nla_get_u32(attrs[RTA_OIF]) : 0 };

	std::vector<unsigned int> interfaces;
	auto *hop = static_cast<rtnexthop *>(nla_data(attrs[RTA_MULTIPATH]));

	for (int left = nla_len(attrs[RTA_MULTIPATH]); left > 0 && RTNH_OK(hop, left);
	     left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
		interfaces.push_back(hop->rtnh_ifindex);
	return interfaces;
}

void read_route(nlmsghdr *message, std::vector<KernelRoute> &routes)
{
	const auto *header = static_cast<rtmsg *>(nlmsg_data(message));
	bool ipv4 = header->rtm_family == AF_INET;
	KernelRoute route = { {}, header->rtm_dst_len + (ipv4 ? mapped_prefix_bits : 0), 0 };
	nlattr *attrs[RTA_MAX + 1];

	if (header->rtm_type != RTN_UNICAST || (!ipv4 && header->rtm_family != AF_INET6) ||
	    nlmsg_parse(message, sizeof(*header), attrs, RTA_MAX, nullptr))
		return;

	if (ipv4)
		route.prefix.s6_addr32[2] = htonl(0xffff);
	if (attrs[RTA_DST])
		nla_memcpy(&route.prefix.s6_addr32[ipv4 ? 3 : 0], attrs[RTA_DST], ipv4 ? 4 : 16);
	if (IN6_IS_ADDR_LINKLOCAL(&route.prefix))
		return;

	for (unsigned int ifindex : interfaces_of(attrs)) {
		route.ifindex = ifindex;
		routes.push_back(route);
	}
}

} // namespace

bool KernelRoute::covers(const in6_addr &address) const
{
	unsigned int bytes = length / 8, bits = length % 8;

	return IN6_IS_ADDR_V4MAPPED(&prefix) == IN6_IS_ADDR_V4MAPPED(&address) &&
	       !std::memcmp(&prefix, &address, bytes) &&
	       (!bits || !((prefix.s6_addr[bytes] ^ address.s6_addr[bytes]) >> (8 - bits)));
}

std::vector<KernelRoute> kernel_routes()
{
	std::vector<KernelRoute> routes;
	auto reader = [&](nlmsghdr *message) { read_route(message, routes); };
	rtmsg header = {};
	Message request = new_message(RTM_GETROUTE, NLM_F_DUMP, &header, sizeof(header));
	int result = exchange(NETLINK_ROUTE, request, reader).result;

	if (result < 0)
		throw std::runtime_error(std::string("cannot read the routes: ") +
					 nl_geterror(result));
	return routes;
}

std::string read_line(const std::string &path)
{
	std::string line;

	std::getline(std::ifstream(path), line);
	return line;
}

} // namespace mrcctl::doctor
