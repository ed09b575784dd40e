// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mtu_probe.h"

#include <map>
#include <stdexcept>

#include "prober.h"

namespace mrcctl::doctor {
namespace {

using namespace std::chrono_literals;

// Every MRC packet's length is a multiple of this.
constexpr uint32_t step = 4;
// From the BTH to the ICRC: an EV probe, and a WriteIMM without its payload.
constexpr uint32_t probe_bytes = 32;
constexpr uint32_t write_bytes = 40;
constexpr uint32_t first_port = 0xc000;

// Sizes that are tried at once. Two such sweeps find one among a thousand.
constexpr uint32_t sweep_sizes = 34;
constexpr uint32_t max_sweeps = 6;
// Probes of each size. A result needs half of those of its size to pass, and none of the next.
constexpr uint32_t tries_to_sweep = 4;
constexpr uint32_t tries_to_confirm = 32;

// The paths to one peer by one plane.
class PlaneProber {
public:
	PlaneProber(Kernel &kernel, const mrcnl_plane &plane, const in6_addr &peer);

	uint32_t overhead() const;
	// The largest size up to `full` that passes, or 0 if that cannot be told.
	uint32_t measure(uint32_t full);

private:
	std::map<uint32_t, uint32_t> count_answers(const std::vector<uint32_t> &sizes,
						   uint32_t tries);

	Kernel &kernel_;
	const mrcnl_plane &plane_;
	in6_addr peer_;
	std::vector<uint32_t> entropies_;
	size_t turn_ = 0;
};

// With a profile, only its EVs are known to lead anywhere.
PlaneProber::PlaneProber(Kernel &kernel, const mrcnl_plane &plane, const in6_addr &peer)
	: kernel_(kernel), plane_(plane), peer_(peer)
{
	std::optional<mrcnl_route> route = kernel.find(mrcnl_get_route, plane.dev, &peer);

	if (route && route->profile) {
		for (const mrcnl_ev_info &info :
		     kernel.list(mrcnl_list_evs, plane.dev, route->profile))
			if (info.ev.plane == plane.number && !info.ev.denied)
				entropies_.push_back(info.entropy);
		return;
	}
	for (uint32_t i = 0; i < tries_to_confirm; i++)
		entropies_.push_back(first_port + i);
}

// SRv6, IP and UDP.
uint32_t PlaneProber::overhead() const
{
	constexpr uint32_t ipv4 = 20, ipv6 = 40, srh = 24, udp = 8;
	uint32_t bytes = (IN6_IS_ADDR_V4MAPPED(&peer_) ? ipv4 : ipv6) + udp;
	mrcnl_probe egress = {};

	if (!entropies_.empty())
		kernel_.call(mrcnl_get_path, plane_.dev, &peer_, plane_.number, entropies_.front(),
			     &in6addr_any, &egress);
	if (egress.path.length)
		bytes += ipv6 + (egress.path.length > sizeof(in6_addr) ? srh : 0);
	return bytes;
}

// Each try takes another path. Sizes that never pass are left out of the result.
std::map<uint32_t, uint32_t> PlaneProber::count_answers(const std::vector<uint32_t> &sizes,
							uint32_t tries)
{
	std::map<uint32_t, uint32_t> answers;
	std::vector<mrcnl_probe> probes;

	for (uint32_t i = 0; i < tries; i++, turn_++) {
		for (uint32_t size : sizes) {
			mrcnl_probe &probe = probes.emplace_back();

			probe.peer = peer_;
			probe.plane = plane_.number;
			probe.entropy = entropies_[turn_ % entropies_.size()];
			probe.size = size;
		}
	}

	std::vector<ProbeResult> results = probe_paths(
		kernel_, plane_.dev, probes, { .rounds = 1, .gap = 2ms, .timeout = 500ms });

	for (size_t i = 0; i < probes.size(); i++)
		if (results[i].received)
			answers[probes[i].size]++;
	return answers;
}

uint32_t PlaneProber::measure(uint32_t full)
{
	// The least padding, since a peer that takes none says nothing about the MTU.
	uint32_t low = overhead() + probe_bytes + step, high = full;

	if (entropies_.empty())
		return 0;

	std::map<uint32_t, uint32_t> answers = count_answers({ full, low }, tries_to_sweep);

	for (uint32_t sweep = 0; sweep < max_sweeps && !answers.empty(); sweep++) {
		low = std::max(low, answers.rbegin()->first);
		if (low == full)
			return full;
		// It was chance that this size failed before.
		if (high <= low)
			high = full;

		uint32_t stride = ((high - low) / step + sweep_sizes - 1) / sweep_sizes * step;
		std::vector<uint32_t> sizes;

		for (uint32_t size = low; size < high; size += stride)
			sizes.push_back(size);
		sizes.push_back(high);
		answers = count_answers(sizes, tries_to_sweep);
		if (answers.empty())
			break;
		low = answers.rbegin()->first;
		high = std::min(low + stride, full);
		if (high != low + step)
			continue;

		// Neither loss nor congestion prefers one of two sizes that are so close.
		answers = count_answers({ high, low }, tries_to_confirm);
		if (answers.size() == 1 && answers.contains(low) &&
		    answers[low] >= tries_to_confirm / 2)
			return low;
	}
	return 0;
}

} // namespace

std::vector<ProbedMtu> probe_mtus(Kernel &kernel, const Device &device, const in6_addr &peer)
{
	std::vector<ProbedMtu> results;

	try {
		for (const mrcnl_plane &plane : device.planes) {
			if (plane.state != MRC_LINK_STATE_UP || !device.dev.mtu)
				continue;

			PlaneProber prober(kernel, plane, peer);
			uint32_t needed = prober.overhead() + write_bytes + device.dev.mtu;

			if (uint32_t mtu = prober.measure(needed))
				results.push_back({ plane.number, needed, mtu });
		}
	} catch (const std::runtime_error &) {
		// For want of privilege, or of an address. Another check explains the latter.
		return {};
	}
	return results;
}

} // namespace mrcctl::doctor
