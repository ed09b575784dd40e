/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A device's addresses, from sysfs, which works without the provider.
#pragma once

#include <netinet/in.h>

#include <string>
#include <vector>

namespace mrcctl {

struct Gid {
	unsigned int index;
	in6_addr address;
	std::string netdev; // the device's own, or one above it
};

// Those that a routed peer can use: all but the link-local ones.
std::vector<Gid> routable_gids(const char *dev);

} // namespace mrcctl
