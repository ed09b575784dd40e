/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the doctor reads of the host itself, in the caller's network namespace.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>
#include <vector>

namespace mrcctl::doctor {

// A route through one netdev. IPv4 prefixes are mapped.
struct KernelRoute {
	in6_addr prefix;
	unsigned int length;
	unsigned int ifindex;

	bool covers(const in6_addr &address) const;
};

// The unicast routes of all tables, less those to link-local addresses.
std::vector<KernelRoute> kernel_routes();

// How the host would send to an address, if nothing but that is given.
struct BestRoute {
	std::string netdev;
	in6_addr source;
};

std::optional<BestRoute> best_route(const in6_addr &destination);

struct Link {
	uint32_t mtu;
	bool up;
	bool has_ipv4;
};

// All zero if there is no such netdev.
Link link_of(const std::string &netdev);

// The first line of a file in /proc or /sys, or "" if it cannot be read.
std::string read_line(const std::string &path);

} // namespace mrcctl::doctor
