// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "survey.h"

#include <fmt/core.h>

#include "cabling.h"
#include "gids.h"
#include "routes.h"
#include "text.h"

namespace mrcctl::map {
namespace {

constexpr uint32_t host_prefix_length = 128;
// Loops go by their path alone, so any source port will do.
constexpr uint32_t loop_entropy = 0xc000;
// Beyond this many links between spines and other leaves, each host had better see to its own.
constexpr size_t max_far_links = 1024;
// The most that IPv6 and MRC put round a payload.
constexpr uint32_t full_headers = 92;
constexpr uint64_t megabit = 1'000'000;

Fabric derive_fabric(Kernel &kernel, const char *dev, const Routes &routes, const Home &home)
{
	std::map<uint32_t, std::vector<Path>> own, others;
	Fabric fabric;

	routes.for_each_path(*home.route, { home.address, host_prefix_length },
			     [&](const mrcnl_ev_info &info, const Path &path) {
				     own[info.ev.plane].push_back(path);
			     });
	for (const mrcnl_route &route : routes.routes)
		routes.for_each_path(route, prefix_of(route),
				     [&](const mrcnl_ev_info &info, const Path &path) {
					     others[info.ev.plane].push_back(path);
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
			"give the fabric file, or use --near on a host of each leaf",
			links, max_far_links));
}

void trace_evs(const Routes &routes, const Fabric &fabric, Survey &survey)
{
	for (const auto &[id, evs] : routes.evs)
		for (const mrcnl_ev_info &info : evs)
			survey.profiles[id].push_back({ info.ev, {} });

	for (const mrcnl_route &route : routes.routes) {
		routes.for_each_path(
			route, prefix_of(route), [&](const mrcnl_ev_info &info, const Path &path) {
				size_t place = &info - routes.evs.at(route.profile).data();
				auto found = fabric.find(info.ev.plane);
				std::optional<Hop> hop;

				if (found != fabric.end() && (hop = found->second.hop_of(path)) &&
				    *hop != found->second.home(hop->spine))
					survey.profiles[route.profile][place].hops.insert(*hop);
			});
	}
}

// The hosts that have a route of their own, or QPs.
void add_hosts(Kernel &kernel, const char *dev, const Routes &routes, const Home &home,
	       Fabric &fabric)
{
	std::vector<in6_addr> addresses = current_peers(kernel, dev);
	std::set<std::string> seen = { address_text(home.address) };

	for (const mrcnl_route &route : routes.routes)
		if (route.prefix_length == host_prefix_length)
			addresses.push_back(route.prefix);
	for (const in6_addr &address : addresses) {
		const mrcnl_route *route = routes.route_to(kernel, dev, address);

		if (!route || !seen.insert(address_text(address)).second)
			continue;
		routes.for_each_path(*route, { address, host_prefix_length },
				     [&](const mrcnl_ev_info &info, const Path &path) {
					     if (fabric.contains(info.ev.plane))
						     fabric.at(info.ev.plane)
							     .add_host(address, path, info.entropy);
				     });
	}
}

void note_unseen(const Routes &routes, const Fabric &fabric, Survey &survey)
{
	for (const mrcnl_route &route : routes.routes) {
		std::set<uint32_t> planes;

		if (route.prefix_length == host_prefix_length)
			continue;
		routes.for_each_path(
			route, prefix_of(route), [&](const mrcnl_ev_info &info, const Path &path) {
				uint32_t plane = info.ev.plane;

				if (!fabric.contains(plane) || !planes.insert(plane).second)
					return;

				std::optional<Hop> hop = fabric.at(plane).hop_of(path);

				survey.unseen_hosts[plane].push_back(prefix_text(prefix_of(route)));
				if (hop && hop->leaf == any_usid)
					survey.unseen_leaves[plane].push_back(
						prefix_text(prefix_of(route)));
			});
	}
}

// A host that answers on no plane may just be off, unless a file says that it should be there.
void excuse_silent_hosts(std::vector<Finding> &findings)
{
	std::set<std::string> heard;

	for (const Finding &finding : findings)
		if (finding.peer && finding.reading.probes.received)
			heard.insert(address_text(*finding.peer));
	for (Finding &finding : findings)
		if (finding.peer && !heard.contains(address_text(*finding.peer)))
			finding.health = Health::unknown;
}

Survey survey_routes(Kernel &kernel, const Request &request)
{
	const char *dev = request.dev.c_str();
	Routes routes(kernel, dev);
	Home home = find_home(kernel, dev, routes);
	Fabric fabric = derive_fabric(kernel, dev, routes, home);
	Examiner examiner = make_examiner(kernel, request, home.address, routes.overhead(),
					  request.plan.rounds);
	Survey survey;

	if (!request.limits.near)
		check_size(fabric);
	if (!request.limits.near && !request.watching) {
		add_hosts(kernel, dev, routes, home, fabric);
		note_unseen(routes, fabric, survey);
	}
	trace_evs(routes, fabric, survey);
	survey.findings = diagnose(fabric, request.limits, examiner);
	excuse_silent_hosts(survey.findings);
	return survey;
}

// A port that has agreed on a low speed says so, however fast that still is.
void compare_own_ports(Kernel &kernel, const char *dev, std::vector<Finding> &findings)
{
	std::map<uint32_t, uint64_t> rates;
	uint64_t fastest = 0;

	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev))
		fastest = std::max(fastest, rates[plane.number] = plane.speed * megabit);
	for (Finding &finding : findings) {
		uint64_t rate = rates[finding.plane];

		if (finding.parts[0].role == Role::host && finding.health == Health::ok && rate &&
		    2 * rate <= fastest) {
			finding.health = Health::slow;
			finding.reading.slow_rate = rate;
		}
	}
}

Survey survey_design(Kernel &kernel, const Request &request, const fabric::Design &design)
{
	const char *dev = request.dev.c_str();
	const in6_addr &address = design.hosts[request.host].address;
	Examiner examiner = make_examiner(kernel, request, address, 0, request.plan.rounds);
	Routes routes(kernel, dev);
	Fabric fabric;
	Survey survey;

	for (uint32_t plane = 1; plane <= design.planes; plane++)
		fabric.try_emplace(plane, design, plane, request.host);

	// Every host has the same EVs, and a plane's are in the order of its spines.
	for (const mrcnl_ev_info &info :
	     routes.evs.at(find_home(kernel, dev, routes).route->profile)) {
		if (!fabric.contains(info.ev.plane))
			continue;

		auto &entropies = fabric.at(info.ev.plane).entropies;

		entropies.emplace(design.srv6.usid(Role::spine, info.ev.plane, entropies.size()),
				  info.entropy);
	}
	survey.findings = diagnose(fabric, request.limits, examiner);
	compare_own_ports(kernel, dev, survey.findings);
	trace_cables(design, request.host, fabric, examiner, survey.findings);
	return survey;
}

} // namespace

bool has_srv6_routes(Kernel &kernel, const char *dev)
{
	return !Routes(kernel, dev).routes.empty();
}

std::vector<in6_addr> current_peers(Kernel &kernel, const char *dev)
{
	std::map<std::string, in6_addr> peers;
	std::vector<in6_addr> addresses;

	for (const mrcnl_peer &way : kernel.list(mrcnl_list_peers, dev))
		if (way.qps)
			peers[address_text(way.peer)] = way.peer;
	for (const Gid &gid : routable_gids(dev))
		peers.erase(address_text(gid.address));
	for (const auto &[text, address] : peers)
		addresses.push_back(address);
	return addresses;
}

Examiner make_examiner(Kernel &kernel, const Request &request, const in6_addr &source,
		       uint32_t overhead, uint32_t rounds)
{
	const char *dev = request.dev.c_str();
	mrcnl_dev device = kernel.list(mrcnl_list_devs, dev).at(0);
	const std::optional<fabric::Design> &design = request.design;
	Expectations expected = { design ? design->full_packet() :
					   device.mtu + overhead + full_headers };
	ProbePlan plan = request.plan;

	plan.rounds = rounds;
	if (request.size || request.watching)
		expected.full_packet = request.size;
	expected.full_packet -= expected.full_packet % 4;
	if (design && design->rate_is_given)
		expected.rate = design->rate;
	if (!design)
		for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev))
			if (plane.speed)
				expected.port_rates[plane.number] = plane.speed * megabit;

	// In the control class, the queues of other traffic neither lose nor delay them.
	auto prober = [&kernel, dev, source, dscp = device.dscp_control](Paths paths,
									 const ProbePlan &how) {
		for (mrcnl_probe &path : paths) {
			path.source = source;
			path.dscp = dscp;
			if (IN6_IS_ADDR_UNSPECIFIED(&path.peer))
				path.peer = source;
			if (!path.entropy)
				path.entropy = loop_entropy;
		}
		return paths.empty() ? std::vector<ProbeResult>() :
				       probe_paths(kernel, dev, paths, how);
	};

	return { prober, plan, expected };
}

Survey take_survey(Kernel &kernel, const Request &request)
{
	return request.design ? survey_design(kernel, request, *request.design) :
				survey_routes(kernel, request);
}

} // namespace mrcctl::map
