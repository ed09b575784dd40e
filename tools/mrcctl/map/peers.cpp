// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What map says where the switches choose the way: it samples each plane's paths to each peer.
#include <algorithm>
#include <cmath>

#include "survey.h"

namespace mrcctl::map {
namespace {

// Of each plane, for a peer whose route has no profile: twice its spines, within these bounds.
constexpr uint32_t least_samples = 16, most_samples = 128;
// There are many paths, and each that loses anything gets a second look.
constexpr uint32_t paths_per_count = 4;
// Peers are examined together until they have so many paths.
constexpr size_t batch_size = 16384;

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

class Sampler {
public:
	Sampler(Kernel &kernel, const Request &request)
		: kernel_(kernel), request_(request), dev_(request.dev.c_str()),
		  planes_(kernel.list(mrcnl_list_planes, dev_)),
		  examiner_(make_examiner(
			  kernel, request,
			  request.design ? request.design->hosts[request.host].address :
					   in6addr_any,
			  0, (request.plan.rounds + paths_per_count - 1) / paths_per_count))
	{
	}

	void add(const Peer &peer);
	void examine();

	std::vector<Report> reports;

private:
	std::vector<uint32_t> entropies(uint64_t profile, uint32_t plane, bool ipv4);
	Report report(const Peer &peer, uint32_t plane, std::span<const Reading> paths) const;

	Kernel &kernel_;
	const Request &request_;
	const char *dev_;
	std::vector<mrcnl_plane> planes_;
	Examiner examiner_;
	std::map<uint64_t, std::vector<mrcnl_ev_info>> profiles_;
	Paths paths_;
	// For each peer and plane, where its paths end.
	std::vector<std::pair<const Peer *, size_t>> groups_;
};

// Those of a profile, or without one some for ECMP.
std::vector<uint32_t> Sampler::entropies(uint64_t profile, uint32_t plane, bool ipv4)
{
	uint32_t samples = std::clamp(request_.design ? 2 * request_.design->spines : 0,
				      least_samples, most_samples);
	std::vector<uint32_t> result;

	if (profile && !profiles_.contains(profile))
		profiles_[profile] = kernel_.list(mrcnl_list_evs, dev_, profile);
	for (const mrcnl_ev_info &info : profiles_[profile])
		if (info.ev.plane == plane)
			result.push_back(info.entropy);
	for (uint32_t i = 1; !profile && i <= samples; i++)
		result.push_back((ipv4 ? 0 : i << port_bits) | 0xc000 | (997 * i & 0x3fff));
	return result;
}

void Sampler::add(const Peer &peer)
{
	std::optional<mrcnl_route> route = kernel_.find(mrcnl_get_route, dev_, &peer.address);

	for (const mrcnl_plane &plane : planes_) {
		size_t first = paths_.size();

		for (uint32_t entropy : entropies(route ? route->profile : 0, plane.number,
						  IN6_IS_ADDR_V4MAPPED(&peer.address))) {
			mrcnl_probe &path = paths_.emplace_back();

			path.peer = peer.address;
			path.plane = plane.number;
			path.entropy = entropy;
		}
		if (paths_.size() > first)
			groups_.emplace_back(&peer, paths_.size());
	}
	if (paths_.size() >= batch_size)
		examine();
}

void Sampler::examine()
{
	std::vector<Reading> readings = examiner_.examine(paths_);
	size_t start = 0;

	for (auto [peer, end] : groups_) {
		reports.push_back(report(*peer, paths_[start].plane,
					 std::span(readings).subspan(start, end - start)));
		start = end;
	}
	paths_.clear();
	groups_.clear();
}

// A link is on only a few of the paths, so the worst one speaks for all.
Report Sampler::report(const Peer &peer, uint32_t plane, std::span<const Reading> paths) const
{
	auto badness = [&](const Reading &path) {
		auto [health, share] = judge(path, request_.limits.loss);

		return std::pair{ health, 1 - std::sqrt(share) };
	};
	const Reading &worst = *std::ranges::max_element(paths, {}, badness);
	auto [health, loss] = badness(worst);
	uint64_t bad = std::ranges::count_if(
		paths, is_faulty, [&](const Reading &path) { return badness(path).first; });
	Line line = { { "dev", request_.dev },
		      { "plane", uint64_t{ plane } },
		      { "peer", address_text(peer.address) } };

	if (!peer.name.empty())
		line.push_back({ "host", peer.name });
	for (const Field &field : describe_health(health, loss, worst))
		line.push_back(field);
	line.insert(line.end(), { { "paths", paths.size() }, { "bad-paths", bad } });
	return { health, line };
}

} // namespace

std::vector<Report> report_peers(Kernel &kernel, const Request &request)
{
	std::vector<Peer> peers = find_peers(kernel, request);
	Sampler sampler(kernel, request);

	for (const Peer &peer : peers)
		sampler.add(peer);
	sampler.examine();
	return sampler.reports;
}

} // namespace mrcctl::map
