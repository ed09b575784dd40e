/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Questions to the kernel about routes, as "ip route get" asks them. Its answers allow for rules,
// VRFs and nexthop groups, which a reader of the tables would have to imitate.
#pragma once

#include <optional>

#include "host.h"

namespace mrcctl::doctor {

// What is zero is left open.
struct RouteQuery {
	in6_addr destination;
	in6_addr source = {};
	// The netdev to leave by, or a VRF to look in.
	unsigned int ifindex = 0;
	uint16_t udp_port = 0;
};

struct Route {
	unsigned int ifindex;
	in6_addr source;
	// The gateway, or else the destination.
	in6_addr next_hop;
	// Of the table's entry that matched.
	Address prefix;
	uint32_t metric;
	uint32_t table;
};

// Nothing if the destination is unrouted, rejected, or the host's own.
std::optional<Route> find_route(const RouteQuery &query);

// Whether a blackhole or a "prohibit" stops it, which is more than to have no route.
bool is_rejected(const RouteQuery &query);

// The VRF that a netdev is in, or 0.
unsigned int vrf_of(const Links &links, const Link &link);

// One that is reserved for examples, and so has no route but a default one. Nothing is sent to it.
in6_addr example_address(bool ipv4);

// An address in the subnet that is not the one given, if there is room for it.
in6_addr another_address_in(const Address &subnet);

// Whether the host would send to anywhere by this netdev, from any of `sources` or from none.
bool has_any_route(const Link &link, const std::vector<in6_addr> &sources);

// The neighbours that ARP or ND has asked for in the last seconds, and had no answer from.
std::vector<in6_addr> unresolved_neighbours(unsigned int ifindex);

} // namespace mrcctl::doctor
