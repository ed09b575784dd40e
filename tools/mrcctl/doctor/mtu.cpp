// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether every plane carries full packets: at its own port, and on the way to the peers.
#include <map>
#include <set>
#include <thread>

#include <fmt/core.h>

#include "checks.h"
#include "mtu_probe.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

using namespace std::chrono_literals;

// Enough for the largest path MTU with SRv6 and an SRH, and a usual setting.
constexpr uint32_t ample_mtu = 9000;

std::string raise_own_port(const mrcnl_plane &plane)
{
	return fmt::format("ip link set dev {} mtu {}, and likewise on the switches", plane.netdev,
			   ample_mtu);
}

void add_small_path(Check &check, const mrcnl_plane &plane, const std::string &peers, uint32_t mtu,
		    uint32_t needed, const char *doubt = "")
{
	check.add(Status::warning,
		  fmt::format("{} has an MTU of {} on the way to {}, and full packets need {}{}",
			      plane_name(plane), mtu, peers, needed, doubt),
		  fmt::format("ip link set dev PORT mtu {}, on the switch or the peer whose port "
			      "in plane {} has the small MTU",
			      ample_mtu, plane.number));
}

void add_narrow_path(Check &check, const mrcnl_plane &plane, const Peer &peer,
		     const ProbedMtu &result)
{
	check.add(
		Status::warning,
		fmt::format("{} passes full packets of {} on only some of its paths to {}, and not "
			    "on that of entropy {:#x}",
			    plane_name(plane), result.needed, address_text(peer.address()),
			    result.narrow_paths.front()),
		fmt::format("ip link set dev PORT mtu {}, at both ends of each link between the "
			    "switches of plane {}",
			    ample_mtu, plane.number));
}

void check_ports(Check &check, const Device &device)
{
	uint32_t least = UINT32_MAX;

	for (const mrcnl_plane &plane : device.planes)
		least = std::min(least, plane.mtu);
	for (const mrcnl_plane &plane : device.planes)
		if (device.dev.mtu < largest_path_mtu && plane.mtu == least)
			check.add(device.dev.mtu ? Status::warning : Status::fault,
				  fmt::format("the MTU of {}, {}, holds the path MTU down to {}",
					      plane_name(plane), plane.mtu, device.dev.mtu),
				  raise_own_port(plane));
}

// A listing has the driver try those planes again, so the second shows what has been mended.
std::vector<mrcnl_path_mtu> known_to_driver(Kernel &kernel, const Device &device)
{
	mrcnl_path_mtu *items = nullptr;
	int count = mrcnl_list_path_mtus(kernel.handle(), device.dev.dev, &items);

	// A module from before an upgrade may still be loaded.
	if (count == -EOPNOTSUPP)
		return {};
	kernel.check(count);
	std::free(items);
	if (!count)
		return {};
	std::this_thread::sleep_for(1500ms);
	return kernel.list(mrcnl_list_path_mtus, device.dev.dev);
}

// One small port affects many peers, so those with the same MTU share a finding.
void add_known(Check &check, const mrcnl_plane &plane, const std::vector<mrcnl_path_mtu> &known)
{
	struct Group {
		std::set<std::string> peers;
		uint32_t needed;
	};
	std::map<std::pair<bool, uint32_t>, Group> groups;

	for (const mrcnl_path_mtu &item : known) {
		if (item.plane != plane.number)
			continue;

		Group &group = groups[{ item.own_port != 0, item.mtu }];

		group.peers.insert(address_text(item.peer));
		group.needed = std::max(group.needed, item.needed);
	}
	for (const auto &[key, group] : groups) {
		auto [own_port, mtu] = key;
		std::string peers = *group.peers.begin();

		if (group.peers.size() > 1)
			peers += fmt::format(" and {} more", group.peers.size() - 1);
		if (own_port)
			check.add(Status::warning,
				  fmt::format("{} has an MTU of {}, and the QPs to {} need {}",
					      plane_name(plane), mtu, peers, group.needed),
				  raise_own_port(plane));
		else
			add_small_path(check, plane, peers, mtu, group.needed);
	}
}

} // namespace

void check_mtu(Kernel &kernel, const Device &device, Peer *peer, Findings &findings)
{
	Check check(findings, "mtu", device.dev.dev);
	std::vector<mrcnl_path_mtu> known = known_to_driver(kernel, device);
	std::vector<ProbedMtu> probed;
	size_t sound = 0;

	check_ports(check, device);
	if (peer)
		probed = probe_mtus(device, *peer);
	for (const ProbedMtu &result : probed)
		sound += result.mtu == result.needed;

	for (const mrcnl_plane &plane : device.planes) {
		auto result = std::ranges::find(probed, plane.number, &ProbedMtu::plane);

		if (result != probed.end() && result->mtu < result->needed) {
			add_small_path(check, plane, address_text(peer->address()), result->mtu,
				       result->needed,
				       sound ? "" : "; or else the peer answers no longer probe");
			std::erase_if(known, [&](const mrcnl_path_mtu &item) {
				return item.plane == plane.number && !item.own_port &&
				       IN6_ARE_ADDR_EQUAL(&item.peer, &peer->address());
			});
		}
		if (result != probed.end() && !result->narrow_paths.empty())
			add_narrow_path(check, plane, *peer, *result);
		add_known(check, plane, known);
	}

	std::string verdict = fmt::format("the path MTU is {}", device.dev.mtu);

	if (sound)
		verdict += fmt::format(", and full-size probes reach the peer on {} of {} planes",
				       sound, device.planes.size());
	else if (peer)
		verdict += "; the way to the peer is untested, which takes root and its answers to "
			   "padded probes";
	check.finish(verdict);
}

} // namespace mrcctl::doctor
