// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "peer.h"

#include <stdexcept>

#include "greet.h"
#include "routing.h"

namespace mrcctl::doctor {
namespace {

using namespace std::chrono_literals;

// Without a profile, each source port may take another path.
constexpr uint32_t first_port = 0xc000, ports_to_try = 32;

// The driver forgets a greeting after 10 s, and no batch of probes takes half of that.
constexpr auto greeting_lifetime = 5s;

// A path is silent if it misses all of these. The last is long enough for any distance.
constexpr ProbePlan attempts[] = { { .rounds = 1, .timeout = 100ms },
				   { .rounds = 2, .timeout = 200ms },
				   { .rounds = 3, .timeout = 700ms } };

} // namespace

Peer::Peer(Kernel &kernel, const Device &device, const in6_addr &address)
	: kernel_(kernel), device_(device), address_(address)
{
	auto is_peer = [&](const Gid &gid) { return IN6_ARE_ADDR_EQUAL(&gid.address, &address); };

	for (const mrcnl_plane &plane : device.planes)
		ways_[plane.number] = {};
	if (std::ranges::any_of(device.gids, is_peer)) {
		untested_ = "the address is the device's own";
		return;
	}
	source_ = choose_source();
	try {
		greet();
		probe_every_path();
	} catch (const std::runtime_error &refusal) {
		// For want of privilege, or of an address. Another check explains the latter.
		untested_ = refusal.what();
		return;
	}
	for (const mrcnl_plane &plane : device.planes) {
		Way &way = ways_[plane.number];
		const char *netdev = *way.hello.netdev ? way.hello.netdev : plane.netdev;

		if (device.dev.ifindex && way.answering.empty())
			way.unresolved = unresolved_neighbours(if_nametoindex(netdev));
	}
}

// The one that most planes have a route from. Of equals, that which the host would choose.
in6_addr Peer::choose_source()
{
	const std::optional<Route> route =
		device_.dev.ifindex ? find_route({ address_ }) : std::nullopt;
	std::pair<ptrdiff_t, bool> best_rank = {};
	in6_addr best = {};

	for (const Gid &gid : device_.gids) {
		auto has_route = [&](const mrcnl_plane &plane) {
			return *egress(plane, gid.address).netdev;
		};
		const std::pair rank = { std::ranges::count_if(device_.planes, has_route),
					 route &&
						 IN6_ARE_ADDR_EQUAL(&route->source, &gid.address) };

		if (rank > best_rank) {
			best_rank = rank;
			best = gid.address;
		}
	}
	return best;
}

void Peer::greet()
{
	const Clock::time_point start = Clock::now();

	for (const mrcnl_peer &hello :
	     greet_peer(kernel_, device_.dev.dev, source_, address_, Greeting::always)) {
		ways_[hello.plane].hello = hello;
		source_ = hello.source;
	}
	greeted_at_ = start;
}

// What the findings rest on stays as it was.
void Peer::renew_greeting()
{
	if (!greeted_at_ || Clock::now() - *greeted_at_ < greeting_lifetime)
		return;
	greeted_at_ = Clock::now();
	greet_peer(kernel_, device_.dev.dev, source_, address_, Greeting::always);
}

// With a profile, only its EVs are known to lead anywhere.
std::vector<uint32_t> Peer::entropies_on(const mrcnl_plane &plane)
{
	std::optional<mrcnl_route> route = kernel_.find(mrcnl_get_route, plane.dev, &address_);
	std::vector<uint32_t> entropies;

	if (route && route->profile) {
		for (const mrcnl_ev_info &info :
		     kernel_.list(mrcnl_list_evs, plane.dev, route->profile))
			if (info.ev.plane == plane.number && !info.ev.denied)
				entropies.push_back(info.entropy);
		return entropies;
	}
	for (uint32_t i = 0; i < ports_to_try; i++)
		entropies.push_back(first_port + i);
	return entropies;
}

void Peer::probe_every_path()
{
	std::vector<mrcnl_probe> open;

	for (const mrcnl_plane &plane : device_.planes) {
		if (plane.state != MRC_LINK_STATE_UP)
			continue;
		for (uint32_t entropy : entropies_on(plane)) {
			mrcnl_probe &path = open.emplace_back();

			path.plane = plane.number;
			path.entropy = entropy;
		}
	}
	for (const ProbePlan &attempt : attempts) {
		const std::vector<ProbeResult> results = probe(open, attempt);
		std::vector<mrcnl_probe> unanswered;

		for (size_t i = 0; i < open.size(); i++) {
			if (results[i].received)
				ways_[open[i].plane].answering.push_back(open[i].entropy);
			else if (!results[i].unroutable)
				unanswered.push_back(open[i]);
		}
		open = unanswered;
	}
	for (const mrcnl_probe &path : open)
		ways_[path.plane].silent.push_back(path.entropy);
}

const in6_addr &Peer::address() const
{
	return address_;
}

const in6_addr &Peer::source() const
{
	return source_;
}

const std::string &Peer::untested() const
{
	return untested_;
}

const Way &Peer::way(const mrcnl_plane &plane) const
{
	return ways_.at(plane.number);
}

bool Peer::answers() const
{
	return std::ranges::any_of(ways_,
				   [](const auto &way) { return !way.second.answering.empty(); });
}

std::optional<uint32_t> Peer::listed_planes() const
{
	for (const auto &[plane, way] : ways_)
		if (way.hello.hello == MRC_HELLO_STATE_SETTLED || way.hello.peer_planes)
			return way.hello.peer_planes;
	return std::nullopt;
}

mrcnl_probe Peer::egress(const mrcnl_plane &plane, const in6_addr &source, uint32_t entropy)
{
	mrcnl_probe egress = {};

	renew_greeting();
	kernel_.call(mrcnl_get_path, plane.dev, &address_, plane.number, entropy, &source, &egress);
	return egress;
}

std::vector<ProbeResult> Peer::probe(std::vector<mrcnl_probe> probes, const ProbePlan &plan)
{
	if (probes.empty())
		return {};
	for (mrcnl_probe &probe : probes) {
		probe.source = source_;
		probe.peer = address_;
	}
	renew_greeting();
	return probe_paths(kernel_, device_.dev.dev, probes, plan);
}

} // namespace mrcctl::doctor
