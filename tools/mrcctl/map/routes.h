/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A device's SRv6 routes, and the EVs of their profiles.
#pragma once

#include "kernel.h"
#include "topology.h"

namespace mrcctl::map {

class Routes {
public:
	Routes(Kernel &kernel, const char *dev);

	// Null unless the best route to `address` is one of these.
	const mrcnl_route *route_to(Kernel &kernel, const char *dev, const in6_addr &address) const;
	// The most bytes that any adds to a packet.
	uint32_t overhead() const;

	// Calls visit(EV, path) for each EV of a route.
	void for_each_path(const mrcnl_route &route, const Prefix &peers, auto visit) const
	{
		for (const mrcnl_ev_info &info : evs.at(route.profile))
			visit(info, route.tmpl.length ? fill_template(route, peers, info.ev.plane,
								      info.entropy) :
							to_path(info.expanded));
	}

	std::vector<mrcnl_route> routes;
	std::map<uint64_t, std::vector<mrcnl_ev_info>> evs;
};

// An address of the device, and the route that covers it.
struct Home {
	in6_addr address;
	const mrcnl_route *route;
};

// Throws if there is none, and says why.
Home find_home(Kernel &kernel, const char *dev, const Routes &routes);

} // namespace mrcctl::map
