// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mtu_probe.h"

#include <map>
#include <stdexcept>

namespace mrcctl::doctor {
namespace {

using namespace std::chrono_literals;

// Every MRC packet's length is a multiple of this.
constexpr uint32_t step = 4;
// From the BTH to the ICRC: an EV probe, and a WriteIMM without its payload.
constexpr uint32_t probe_bytes = 32;
constexpr uint32_t write_bytes = 40;

// Sizes that are tried at once. Two such sweeps find one among a thousand.
constexpr uint32_t sweep_sizes = 34;
constexpr uint32_t max_sweeps = 6;
// Probes of each size. A result needs half of those of its size to pass, and none of the next.
constexpr uint32_t tries_to_sweep = 4;
constexpr uint32_t tries_to_confirm = 32;
// Paths that are tried that often, after they have lost one full-size probe.
constexpr size_t max_suspects = 4;

// The paths to one peer by one plane.
class PlaneProber {
public:
	PlaneProber(Peer &peer, const mrcnl_plane &plane)
		: peer_(peer), plane_(plane), entropies_(peer.way(plane).answering)
	{
	}

	uint32_t overhead() const;
	// The largest size up to `full` that passes, or 0 if that cannot be told.
	uint32_t measure(uint32_t full);
	std::vector<uint32_t> narrow_paths(uint32_t full);

private:
	std::map<uint32_t, uint32_t> count_answers(const std::vector<uint32_t> &sizes,
						   uint32_t tries);
	mrcnl_probe probe_of(uint32_t entropy, uint32_t size) const;

	Peer &peer_;
	const mrcnl_plane &plane_;
	// Those that have answered a plain probe.
	const std::vector<uint32_t> &entropies_;
	size_t turn_ = 0;
};

mrcnl_probe PlaneProber::probe_of(uint32_t entropy, uint32_t size) const
{
	mrcnl_probe probe = {};

	probe.plane = plane_.number;
	probe.entropy = entropy;
	probe.size = size;
	return probe;
}

// SRv6, IP and UDP.
uint32_t PlaneProber::overhead() const
{
	constexpr uint32_t ipv4 = 20, ipv6 = 40, srh = 24, udp = 8;
	uint32_t bytes = (IN6_IS_ADDR_V4MAPPED(&peer_.address()) ? ipv4 : ipv6) + udp;
	const mrcnl_probe egress = peer_.egress(plane_, peer_.source(), entropies_.front());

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

	for (uint32_t i = 0; i < tries; i++, turn_++)
		for (uint32_t size : sizes)
			probes.push_back(probe_of(entropies_[turn_ % entropies_.size()], size));

	std::vector<ProbeResult> results =
		peer_.probe(probes, { .rounds = 1, .gap = 2ms, .timeout = 500ms });

	for (size_t i = 0; i < probes.size(); i++)
		if (results[i].received)
			answers[probes[i].size]++;
	return answers;
}

uint32_t PlaneProber::measure(uint32_t full)
{
	// The least padding, since a peer that takes none says nothing about the MTU.
	uint32_t low = overhead() + probe_bytes + step, high = full;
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

// One small link among a plane's paths, such as a spine's, hides behind the others.
std::vector<uint32_t> PlaneProber::narrow_paths(uint32_t full)
{
	std::vector<mrcnl_probe> all, suspects;
	std::vector<uint32_t> narrow;

	for (uint32_t entropy : entropies_)
		all.push_back(probe_of(entropy, full));

	std::vector<ProbeResult> results =
		peer_.probe(all, { .rounds = 1, .gap = 2ms, .timeout = 500ms });

	for (size_t i = 0; i < all.size() && suspects.size() < 2 * max_suspects; i++) {
		if (results[i].received)
			continue;
		suspects.push_back(all[i]);
		suspects.push_back(probe_of(all[i].entropy, 0));
	}
	results =
		peer_.probe(suspects, { .rounds = tries_to_confirm, .gap = 2ms, .timeout = 500ms });
	for (size_t i = 0; i < suspects.size(); i += 2)
		if (!results[i].received && results[i + 1].received >= tries_to_confirm / 2)
			narrow.push_back(suspects[i].entropy);
	return narrow;
}

} // namespace

std::vector<ProbedMtu> probe_mtus(const Device &device, Peer &peer)
{
	std::vector<ProbedMtu> results;

	try {
		for (const mrcnl_plane &plane : device.planes) {
			if (peer.way(plane).answering.empty() || !device.dev.mtu)
				continue;

			PlaneProber prober(peer, plane);
			uint32_t needed = prober.overhead() + write_bytes + device.dev.mtu;
			uint32_t mtu = prober.measure(needed);

			if (mtu == needed)
				results.push_back(
					{ plane.number, needed, mtu, prober.narrow_paths(needed) });
			else if (mtu)
				results.push_back({ plane.number, needed, mtu, {} });
		}
	} catch (const std::runtime_error &) {
		// A plane or an address has gone meanwhile, or a module is from before padding.
		return {};
	}
	return results;
}

} // namespace mrcctl::doctor
