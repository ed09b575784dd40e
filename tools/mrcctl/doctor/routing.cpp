// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "routing.h"

#include <unistd.h>

#include <linux/neighbour.h>

#include <algorithm>
#include <cstring>

#include "rtnetlink.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

// A host may have the whole Internet's routes, and each question costs a few system calls.
constexpr size_t max_destinations = 1024;

void put_bytes(const Message &message, int type, const void *bytes, int size)
{
	if (nla_put(message.get(), type, size, bytes))
		throw std::bad_alloc();
}

void put_address(const Message &message, int type, const in6_addr &address)
{
	const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&address);

	put_bytes(message, type, &address.s6_addr32[ipv4 ? 3 : 0], ipv4 ? 4 : 16);
}

uint8_t family_of(const in6_addr &address)
{
	return IN6_IS_ADDR_V4MAPPED(&address) ? AF_INET : AF_INET6;
}

// A refusal means that there is no such thing, and then `reader` is not called.
void ask_for_one(const Message &request, const Reader &reader)
{
	Outcome outcome = exchange(NETLINK_ROUTE, request, reader);

	if (outcome.result < 0 && !outcome.refusal)
		throw std::runtime_error(std::string("cannot look a route up: ") +
					 nl_geterror(outcome.result));
}

Message route_request(const RouteQuery &query, unsigned int flags)
{
	const uint16_t port = htons(query.udp_port);
	const uint8_t protocol = IPPROTO_UDP;
	rtmsg header = {};

	header.rtm_family = family_of(query.destination);
	header.rtm_flags = flags | (header.rtm_family == AF_INET ? RTM_F_LOOKUP_TABLE : 0);

	Message request = new_message(RTM_GETROUTE, 0, &header, sizeof(header));

	put_address(request, RTA_DST, query.destination);
	if (!IN6_IS_ADDR_UNSPECIFIED(&query.source))
		put_address(request, RTA_SRC, query.source);
	if (query.ifindex)
		put_bytes(request, RTA_OIF, &query.ifindex, sizeof(query.ifindex));
	if (port) {
		put_bytes(request, RTA_IP_PROTO, &protocol, sizeof(protocol));
		put_bytes(request, RTA_DPORT, &port, sizeof(port));
	}
	return request;
}

const rtmsg &header_of(nlmsghdr *route)
{
	return *static_cast<rtmsg *>(nlmsg_data(route));
}

const nlattr *attr_of(nlmsghdr *route, int type)
{
	return nlmsg_find_attr(route, sizeof(rtmsg), type);
}

Address prefix_in(nlmsghdr *route)
{
	const bool ipv4 = header_of(route).rtm_family == AF_INET;

	return { address_in(attr_of(route, RTA_DST), ipv4),
		 header_of(route).rtm_dst_len + (ipv4 ? mapped_prefix_bits : 0) };
}

in6_addr next_hop_in(nlmsghdr *route, const in6_addr &destination)
{
	in6_addr gateway = destination;

	// An IPv4 route can have an IPv6 gateway.
	if (const nlattr *via = attr_of(route, RTA_VIA);
	    via && static_cast<size_t>(nla_len(via)) == sizeof(rtvia) + sizeof(gateway))
		std::memcpy(&gateway, static_cast<rtvia *>(nla_data(via))->rtvia_addr,
			    sizeof(gateway));
	else if (const nlattr *plain = attr_of(route, RTA_GATEWAY))
		gateway = address_in(plain, IN6_IS_ADDR_V4MAPPED(&destination));
	return gateway;
}

// The tables only supply addresses to ask about. Those of routes that name `link` come first.
std::vector<in6_addr> likely_destinations(const Link &link)
{
	std::vector<in6_addr> named, others;

	dump_all(RTM_GETROUTE, rtmsg{}, "routes", [&](nlmsghdr *route) {
		const rtmsg &header = header_of(route);
		const bool ipv4 = header.rtm_family == AF_INET;
		const unsigned int ifindex = number_in(attr_of(route, RTA_OIF));
		std::vector<in6_addr> &list = ifindex ? named : others;

		if (header.rtm_type != RTN_UNICAST || (!ipv4 && header.rtm_family != AF_INET6) ||
		    (ifindex && ifindex != link.ifindex) || list.size() >= max_destinations)
			return;

		Address prefix = prefix_in(route);

		if (!header.rtm_dst_len)
			prefix.address = example_address(ipv4);
		if (IN6_IS_ADDR_LINKLOCAL(&prefix.address))
			return;
		// The subnet's first address may be a broadcast one, and the next the host's own.
		list.push_back(prefix.address);
		list.push_back(prefix.address = another_address_in(prefix));
		list.push_back(another_address_in(prefix));
	});
	named.insert(named.end(), others.begin(), others.end());
	return named;
}

} // namespace

std::optional<Route> find_route(const RouteQuery &query)
{
	std::optional<Route> route;

	// Given a netdev, IPv4 takes any unrouted address for a neighbour, but matches no entry.
	ask_for_one(route_request(query, RTM_F_FIB_MATCH), [&](nlmsghdr *entry) {
		if (header_of(entry).rtm_type != RTN_UNICAST)
			return;
		route = Route{};
		route->prefix = prefix_in(entry);
		route->metric = number_in(attr_of(entry, RTA_PRIORITY));
		route->table = number_in(attr_of(entry, RTA_TABLE));
	});
	if (!route)
		return route;
	ask_for_one(route_request(query, 0), [&](nlmsghdr *answer) {
		route->ifindex = number_in(attr_of(answer, RTA_OIF));
		route->source = address_in(attr_of(answer, RTA_PREFSRC), route->prefix.is_ipv4());
		route->next_hop = next_hop_in(answer, query.destination);
	});
	return route->ifindex ? route : std::nullopt;
}

bool is_rejected(const RouteQuery &query)
{
	const int refusal = exchange(NETLINK_ROUTE, route_request(query, 0), nullptr).refusal;

	return refusal == EINVAL || refusal == EACCES;
}

unsigned int vrf_of(const Links &links, const Link &link)
{
	return links[link.master].kind == "vrf" ? link.master : 0;
}

in6_addr example_address(bool ipv4)
{
	return parse_address("", ipv4 ? "192.0.2.1" : "2001:db8::1");
}

in6_addr another_address_in(const Address &subnet)
{
	in6_addr other = subnet.address;
	uint8_t &last = other.s6_addr[sizeof(other) - 1];

	// The low two bits become 01 or 10, since the subnet's first and last are no host's.
	if (subnet.length == address_bits - 1)
		last ^= 1;
	else if (subnet.length < address_bits)
		last = (last & ~3) | ((last & 3) == 1 ? 2 : 1);
	return other;
}

bool has_any_route(const Link &link, const std::vector<in6_addr> &sources)
{
	return std::ranges::any_of(likely_destinations(link), [&](const in6_addr &destination) {
		auto leaves_by_link = [&](const in6_addr &source) {
			std::optional<Route> route =
				find_route({ destination, source, link.ifindex });

			return route && route->ifindex == link.ifindex;
		};

		return leaves_by_link(in6addr_any) ||
		       std::ranges::any_of(sources, [&](const in6_addr &source) {
			       return family_of(source) == family_of(destination) &&
				      leaves_by_link(source);
		       });
	});
}

std::vector<in6_addr> unresolved_neighbours(unsigned int ifindex)
{
	const long lately = 5 * sysconf(_SC_CLK_TCK);
	std::vector<in6_addr> neighbours;

	dump_all(RTM_GETNEIGH, ndmsg{}, "neighbours", [&](nlmsghdr *entry) {
		const auto *header = static_cast<ndmsg *>(nlmsg_data(entry));
		nda_cacheinfo ages = {};

		if (static_cast<unsigned int>(header->ndm_ifindex) != ifindex ||
		    !(header->ndm_state & (NUD_INCOMPLETE | NUD_FAILED)))
			return;
		nla_memcpy(&ages, nlmsg_find_attr(entry, sizeof(*header), NDA_CACHEINFO),
			   sizeof(ages));
		if (ages.ndm_used < lately)
			neighbours.push_back(
				address_in(nlmsg_find_attr(entry, sizeof(*header), NDA_DST),
					   header->ndm_family == AF_INET));
	});
	return neighbours;
}

} // namespace mrcctl::doctor
