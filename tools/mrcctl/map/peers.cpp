// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What map says where the switches choose the way: it samples each plane's paths to each peer.
#include <algorithm>
#include <cmath>

#include "survey.h"

namespace mrcctl::map {
namespace {

// Of each plane, for a peer whose route has no profile.
constexpr uint32_t sampled_paths = 16;
// A peer's paths share out so many times the count that one link would get.
constexpr uint32_t counts_per_peer = 4;

struct Peer {
	in6_addr address;
	std::string name;
};

std::vector<Peer> find_peers(Kernel &kernel, const Request &request)
{
	std::vector<Peer> peers;

	if (!request.design) {
		for (const in6_addr &address : current_peers(kernel, request.dev.c_str()))
			peers.push_back({ address, "" });
	} else {
		const fabric::Host &self = request.design->hosts[request.host];

		for (const fabric::Host &host : request.design->hosts)
			if (&host != &self && (!request.limits.near || host.leaf == self.leaf))
				peers.push_back({ host.address, host.name });
	}
	if (peers.empty())
		throw std::runtime_error(
			"the device has no SRv6 route, and only a source-routed probe can be led back to "
			"its sender. So map has to probe peers: those of the device's QPs, or the hosts of "
			"a fabric file. There are none");
	return peers;
}

// By plane: the entropies of the peer's profile, or else some for ECMP.
std::multimap<uint32_t, uint32_t> entropies_to(Kernel &kernel, const char *dev,
					       const in6_addr &peer,
					       const std::vector<mrcnl_plane> &planes)
{
	std::optional<mrcnl_route> route = kernel.find(mrcnl_get_route, dev, &peer);
	std::multimap<uint32_t, uint32_t> entropies;

	if (route && route->profile) {
		for (const mrcnl_ev_info &info : kernel.list(mrcnl_list_evs, dev, route->profile))
			entropies.emplace(info.ev.plane, info.entropy);
		return entropies;
	}
	for (const mrcnl_plane &plane : planes)
		for (uint32_t i = 1; i <= sampled_paths; i++)
			entropies.emplace(plane.number,
					  (IN6_IS_ADDR_V4MAPPED(&peer) ? 0 : i << port_bits) |
						  (0xc000 + 997 * i));
	return entropies;
}

// One path has too few probes to show a small loss, so they are judged together.
Report report_plane(const Request &request, const Peer &peer, uint32_t plane,
		    std::span<const Reading> paths)
{
	Reading all;
	uint64_t bad = 0;

	for (const auto &[probes, mtu, slow_rate] : paths) {
		if (probes.received &&
		    (!all.probes.received || probes.min_rtt < all.probes.min_rtt))
			all.probes.min_rtt = probes.min_rtt;
		all.probes.sent += probes.sent;
		all.probes.received += probes.received;
		all.mtu = std::max(all.mtu, mtu);
		all.slow_rate = std::max(all.slow_rate, slow_rate);
		bad += mtu || slow_rate || probes.received < probes.sent;
	}

	// The threshold is for each direction, and a fault is on only some of the paths.
	auto [health, share] = judge(all, request.limits.loss / 2);
	Line line = { { "dev", request.dev },
		      { "plane", uint64_t{ plane } },
		      { "peer", address_text(peer.address) } };

	if (!peer.name.empty())
		line.push_back({ "host", peer.name });
	for (const Field &field : describe_health(health, 1 - std::sqrt(share), all))
		line.push_back(field);
	line.insert(line.end(), { { "paths", paths.size() }, { "bad-paths", bad } });
	return { health, line };
}

} // namespace

std::vector<Report> report_peers(Kernel &kernel, const Request &request)
{
	const char *dev = request.dev.c_str();
	std::vector<mrcnl_plane> planes = kernel.list(mrcnl_list_planes, dev);
	std::vector<Peer> peers = find_peers(kernel, request);
	// For each plane and peer, where its paths end.
	std::vector<std::pair<const Peer *, size_t>> groups;
	Paths paths;

	for (const Peer &peer : peers) {
		auto entropies = entropies_to(kernel, dev, peer.address, planes);

		for (const mrcnl_plane &plane : planes) {
			for (auto [ev, end] = entropies.equal_range(plane.number); ev != end;
			     ++ev) {
				mrcnl_probe &path = paths.emplace_back();

				path.peer = peer.address;
				path.plane = plane.number;
				path.entropy = ev->second;
			}
			if (entropies.contains(plane.number))
				groups.emplace_back(&peer, paths.size());
		}
	}

	size_t probes = size_t{ request.plan.rounds } * counts_per_peer * groups.size();
	in6_addr source =
		request.design ? request.design->hosts[request.host].address : in6addr_any;
	std::vector<Reading> readings =
		make_examiner(kernel, request, source, 0, probes / (paths.size() + 1) + 1)
			.examine(paths);
	std::vector<Report> reports;
	size_t start = 0;

	for (auto [peer, end] : groups) {
		reports.push_back(report_plane(request, *peer, paths[start].plane,
					       std::span(readings).subspan(start, end - start)));
		start = end;
	}
	return reports;
}

} // namespace mrcctl::map
