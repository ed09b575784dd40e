// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "routes.h"

#include "gids.h"

namespace mrcctl::map {

Routes::Routes(Kernel &kernel, const char *dev)
{
	std::set<uint64_t> srv6_formats, srv6_profiles;

	for (const mrcnl_format &format : kernel.list(mrcnl_list_formats, dev))
		if (format.mode == MRC_FORMAT_MODE_SRV6)
			srv6_formats.insert(format.id);
	for (const mrcnl_profile &profile : kernel.list(mrcnl_list_profiles, dev))
		if (srv6_formats.contains(profile.format))
			srv6_profiles.insert(profile.id);
	for (const mrcnl_route &route : kernel.list(mrcnl_list_routes, dev)) {
		if (!route.tmpl.length && !srv6_profiles.contains(route.profile))
			continue;
		routes.push_back(route);
		if (!evs.contains(route.profile))
			evs[route.profile] = kernel.list(mrcnl_list_evs, dev, route.profile);
	}
}

const mrcnl_route *Routes::route_to(Kernel &kernel, const char *dev, const in6_addr &address) const
{
	std::optional<mrcnl_route> best = kernel.find(mrcnl_get_route, dev, &address);

	for (const mrcnl_route &route : routes)
		if (best && route.prefix_length == best->prefix_length &&
		    IN6_ARE_ADDR_EQUAL(&route.prefix, &best->prefix))
			return &route;
	return nullptr;
}

uint32_t Routes::overhead() const
{
	constexpr uint32_t outer_header = 40, srh = 24;

	for (const mrcnl_route &route : routes)
		for (const mrcnl_ev_info &info : evs.at(route.profile))
			if (std::max(route.tmpl.length, info.expanded.length) > sizeof(in6_addr))
				return outer_header + srh;
	return outer_header;
}

Home find_home(Kernel &kernel, const char *dev, const Routes &routes)
{
	if (routes.routes.empty())
		throw std::runtime_error(
			"the device has no SRv6 route, and only a source-routed probe can be led back "
			"to its sender: with ECMP or Structured EV the switches choose the way down");

	for (const Gid &gid : routable_gids(dev))
		if (const mrcnl_route *route = routes.route_to(kernel, dev, gid.address))
			return { gid.address, route };
	throw std::runtime_error("no SRv6 route covers an address of the device itself, so the way "
				 "back to it is unknown; add one");
}

} // namespace mrcctl::map
