// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

// It is all zero if `attr` is null.
in6_addr address_in(const nlattr *attr, bool ipv4)
{
	in6_addr address = {};

	if (ipv4)
		address.s6_addr32[2] = htonl(0xffff);
	if (attr)
		nla_memcpy(&address.s6_addr32[ipv4 ? 3 : 0], attr, ipv4 ? 4 : 16);
	return address;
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

	route.prefix = address_in(attrs[RTA_DST], ipv4);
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

std::optional<BestRoute> best_route(const in6_addr &destination)
{
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&destination);
	std::optional<BestRoute> route;
	auto reader = [&](nlmsghdr *answer) {
		nlattr *netdev = nlmsg_find_attr(answer, sizeof(rtmsg), RTA_OIF);
		nlattr *source = nlmsg_find_attr(answer, sizeof(rtmsg), RTA_PREFSRC);
		char name[IF_NAMESIZE];

		if (netdev && if_indextoname(nla_get_u32(netdev), name))
			route = { name, address_in(source, ipv4) };
	};
	rtmsg header = {};

	header.rtm_family = ipv4 ? AF_INET : AF_INET6;

	Message request = new_message(RTM_GETROUTE, 0, &header, sizeof(header));

	if (nla_put(request.get(), RTA_DST, ipv4 ? 4 : 16, &destination.s6_addr32[ipv4 ? 3 : 0]))
		throw std::bad_alloc();

	// A refusal means that there is no route.
	Outcome outcome = exchange(NETLINK_ROUTE, request, reader);

	if (outcome.result < 0 && !outcome.refusal)
		throw std::runtime_error(std::string("cannot look a route up: ") +
					 nl_geterror(outcome.result));
	return route;
}

// Unlike sysfs, a socket is certain to be of the caller's namespace.
Link link_of(const std::string &netdev)
{
	int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	ifreq request = {};
	Link link = {};

	netdev.copy(request.ifr_name, IFNAMSIZ - 1);
	link.mtu = ioctl(handle, SIOCGIFMTU, &request) ? 0 : request.ifr_mtu;
	link.up = !ioctl(handle, SIOCGIFFLAGS, &request) && (request.ifr_flags & IFF_UP);
	link.has_ipv4 = !ioctl(handle, SIOCGIFADDR, &request);
	close(handle);
	return link;
}

std::string read_line(const std::string &path)
{
	std::string line;

	std::getline(std::ifstream(path), line);
	return line;
}

} // namespace mrcctl::doctor
