// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "survey.h"

#include <cmath>

#include <fmt/core.h>

#include "gids.h"
#include "text.h"

namespace mrcctl::map {
namespace {

constexpr uint32_t host_prefix_length = 128;
// Loops go by their path alone, so any source port will do.
constexpr uint32_t loop_entropy = 0xc000;
// Beyond this many links between spines and other leaves, each host had better see to its own.
constexpr size_t max_far_links = 1024;

// The device's SRv6 routes, and the EVs of their profiles.
class Routes {
public:
	Routes(Kernel &kernel, const char *dev)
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
				evs[route.profile] =
					kernel.list(mrcnl_list_evs, dev, route.profile);
		}
	}

	// Calls visit(place in the profile, plane, path) for each EV of a route.
	void for_each_path(const mrcnl_route &route, const Prefix &peers, auto visit) const
	{
		size_t place = 0;

		for (const mrcnl_ev_info &info : evs.at(route.profile))
			visit(place++, info.ev.plane,
			      route.tmpl.length ?
				      fill_template(route, peers, info.ev.plane, info.entropy) :
				      to_path(info.expanded));
	}

	std::vector<mrcnl_route> routes;
	std::map<uint64_t, std::vector<mrcnl_ev_info>> evs;
};

struct Home {
	in6_addr address;
	const mrcnl_route *route;
};

Home find_home(Kernel &kernel, const char *dev, const Routes &routes)
{
	if (routes.routes.empty())
		throw std::runtime_error(
			"the device has no SRv6 route, and only a source-routed probe can be led back "
			"to its sender: with ECMP or Structured EV the switches choose the way down. "
			"\"mrcctl probe\" tests the paths to a peer in any mode");

	for (const Gid &gid : routable_gids(dev)) {
		const in6_addr &address = gid.address;
		std::optional<mrcnl_route> best = kernel.find(mrcnl_get_route, dev, &address);

		for (const mrcnl_route &route : routes.routes)
			if (best && prefix_text(prefix_of(route)) == prefix_text(prefix_of(*best)))
				return { address, &route };
	}
	throw std::runtime_error("no SRv6 route covers an address of the device itself, so the way "
				 "back to it is unknown; add one");
}

Fabric derive_fabric(Kernel &kernel, const char *dev, const Routes &routes, const Home &home)
{
	std::map<uint32_t, std::vector<Path>> own, others;
	Fabric fabric;

	routes.for_each_path(
		*home.route, { home.address, host_prefix_length },
		[&](size_t, uint32_t plane, const Path &path) { own[plane].push_back(path); });
	for (const mrcnl_route &route : routes.routes)
		routes.for_each_path(route, prefix_of(route),
				     [&](size_t, uint32_t plane, const Path &path) {
					     others[plane].push_back(path);
				     });

	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev)) {
		if (own.contains(plane.number))
			fabric.try_emplace(plane.number, own[plane.number], others[plane.number]);
		else if (others.contains(plane.number))
			throw std::runtime_error(fmt::format(
				"the route to the device's own address has no EV on plane {}",
				plane.number));
	}
	if (fabric.empty())
		throw std::runtime_error("the device has no plane that its SRv6 routes use");
	return fabric;
}

void check_size(const Fabric &fabric)
{
	size_t links = 0;

	for (const auto &[number, topology] : fabric)
		for (const auto &[spine, leaves] : topology.spines)
			links += leaves.size();
	if (links > max_far_links)
		throw std::runtime_error(fmt::format(
			"the routes cross {} links of other leaves, and at most {} are probed; "
			"use --near on a host of each leaf",
			links, max_far_links));
}

void trace_evs(const Routes &routes, const Fabric &fabric, Survey &survey)
{
	for (const auto &[id, evs] : routes.evs)
		for (const mrcnl_ev_info &info : evs)
			survey.profiles[id].push_back({ info.ev, {} });

	for (const mrcnl_route &route : routes.routes) {
		routes.for_each_path(
			route, prefix_of(route),
			[&](size_t place, uint32_t plane, const Path &path) {
				auto found = fabric.find(plane);
				std::optional<Hop> hop;

				if (found != fabric.end() && (hop = found->second.hop_of(path)) &&
				    *hop != found->second.home(hop->spine))
					survey.profiles[route.profile][place].hops.insert(*hop);
			});
	}
}

} // namespace

Survey take_survey(Kernel &kernel, const Request &request)
{
	const char *dev = request.dev.c_str();
	Routes routes(kernel, dev);
	Home home = find_home(kernel, dev, routes);
	Fabric fabric = derive_fabric(kernel, dev, routes, home);
	Survey survey;

	if (!request.limits.near)
		check_size(fabric);
	trace_evs(routes, fabric, survey);
	survey.findings = diagnose(fabric, request.limits, [&](std::vector<mrcnl_probe> loops) {
		for (mrcnl_probe &loop : loops) {
			loop.source = loop.peer = home.address;
			loop.entropy = loop_entropy;
		}
		return probe_paths(kernel, dev, loops, request.plan);
	});
	return survey;
}

Record describe(const Request &request, const Finding &finding)
{
	constexpr const char *healths[] = { "ok", "unknown", "lossy", "dead" };
	const ProbeResult &probes = finding.probes;
	double loss = std::round(finding.loss * 1000) / 1000;
	Line line = { { "dev", request.dev },
		      { "plane", uint64_t{ finding.plane } },
		      { finding.is_switch ? "switch" : "link", finding.name },
		      { "state",
			std::string(name_of(static_cast<int>(finding.health), healths)) } };

	if (finding.health != Health::unknown)
		line.push_back({ "loss", Quantity{ fmt::format("{:g}%", 100 * loss), loss } });
	line.push_back({ "sent", uint64_t{ probes.sent } });
	line.push_back({ "received", uint64_t{ probes.received } });
	if (probes.received)
		line.push_back({ "rtt", rounded_time(probes.min_rtt) });
	if (!finding.or_switch.empty())
		line.push_back({ "or-switch", finding.or_switch });
	return { line };
}

} // namespace mrcctl::map
