// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether rdma_cm would take the device. It goes by the host's best route to a peer and by the
// MTU of the GID's netdev, and asks the driver about neither.
#include <net/if.h>
#include <unistd.h>

#include <fmt/core.h>

#include "checks.h"
#include "routing.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

constexpr const char *device_file = "/dev/infiniband/rdma_cm";
// What ib_core takes off the netdev's MTU before it rounds down.
constexpr uint32_t roce_headers = 96;

void check_device_file(Check &check)
{
	if (access("/sys/class/misc/rdma_cm", F_OK))
		check.add(Status::warning,
			  "the rdma_ucm module is not loaded, and programs need it for rdma_cm",
			  "modprobe rdma_ucm");
	else if (access(device_file, R_OK | W_OK))
		check.add(Status::warning,
			  fmt::format("programs cannot open {}: {}", device_file,
				      std::strerror(errno)),
			  fmt::format("chmod a+rw {}, or pass it to the container", device_file));
}

void check_path_mtu(Check &check, const Device &device, const Link &link)
{
	const std::string &netdev = link.name;
	uint32_t mtu = link.mtu, chosen = largest_path_mtu;

	while (chosen && chosen + roce_headers > mtu)
		chosen /= 2;
	// If nothing fits, the check of the MTU says so.
	if (!device.dev.mtu || chosen == device.dev.mtu)
		return;

	// Lowering the MTU of a plane must not lower the device's path MTU in turn.
	bool too_large = chosen > device.dev.mtu;
	uint32_t better = (too_large ? 2 * device.dev.mtu - 1 : device.dev.mtu) + roce_headers;

	check.add(Status::warning,
		  fmt::format("rdma_cm {}takes a path MTU of {} from {}, and the device's is {}",
			      too_large ? "cannot connect: it " : "", chosen, netdev,
			      device.dev.mtu),
		  fmt::format("ip link set dev {} mtu {}{}", netdev, better,
			      too_large ? "" : ", and no less on the planes"));
}

void check_best_route(Check &check, const Device &device, const Links &links, const in6_addr &peer)
{
	const Link &own = links[device.dev.ifindex];
	const std::optional<Route> route = find_route({ peer, {}, vrf_of(links, own) });
	const Link &way = links[route ? route->ifindex : 0];
	std::string address = address_text(peer);
	auto is_peer = [&](const Gid &gid) { return IN6_ARE_ADDR_EQUAL(&gid.address, &peer); };
	auto is_on_route = [&](const Gid &gid) { return route && gid.netdev == way.name; };
	auto is_source = [&](const Gid &gid) {
		return is_on_route(gid) && IN6_ARE_ADDR_EQUAL(&gid.address, &route->source);
	};

	if (std::ranges::any_of(device.gids, is_peer))
		return check_path_mtu(check, device, own);
	if (std::ranges::any_of(device.gids, is_source))
		return check_path_mtu(check, device, way);

	// With source rules, the route is there only for a program that names its address.
	for (const Gid &gid : device.gids) {
		if (route && is_on_route(gid))
			break;
		if (IN6_IS_ADDR_V4MAPPED(&gid.address) != IN6_IS_ADDR_V4MAPPED(&peer))
			continue;
		if (const auto bound = find_route({ peer, gid.address, vrf_of(links, own) });
		    bound && links[bound->ifindex].name == gid.netdev)
			return check.add(
				Status::warning,
				fmt::format(
					"rdma_cm reaches {} only if the program binds an address: "
					"only a source rule leads there by {}",
					address, gid.netdev),
				fmt::format("give programs {} as their source address",
					    address_text(gid.address)));
	}
	if (std::ranges::any_of(device.gids, is_on_route))
		return check.add(
			Status::warning,
			fmt::format("rdma_cm reaches {} only if the program binds an address: the "
				    "route's source, {}, is no GID of {}",
				    address, address_text(route->source), way.name),
			fmt::format(
				"ip route get {}, and give that route one of the GIDs as its src",
				address));

	std::string remedy = fmt::format("ip route add {} dev {}{}", address, device.dev.netdev,
					 // To IPv6, 0 means 1024.
					 IN6_IS_ADDR_V4MAPPED(&peer) ? "" : " metric 1");

	if (device.dev.own_netdev)
		remedy += ", or its whole prefix; the planes' routes need higher metrics";
	else
		remedy = fmt::format("make the route by {} the best, or {}", device.dev.netdev,
				     "put the device on a netdev of type mrc");
	if (route)
		remedy += fmt::format(". rdma_cm has no routes of its own, so this also takes the "
				      "host's other traffic to that address off {}",
				      way.name);
	check.add(
		Status::warning,
		fmt::format("rdma_cm cannot reach {}: it needs the best route to be by {}, and {}",
			    address, device.dev.netdev,
			    route ? "it is by " + way.name : "there is none"),
		remedy);
}

void check_any_route(Check &check, const Device &device, const Links &links)
{
	auto has_route = [&](const Gid &gid) {
		const Link &holder = links[gid.netdev];

		return holder.ifindex && has_any_route(holder, { gid.address });
	};

	if (std::ranges::none_of(device.gids, has_route))
		check.add(Status::warning,
			  fmt::format("rdma_cm cannot reach any peer: no route is by {}",
				      device.dev.netdev),
			  fmt::format("ip route add PREFIX dev {} metric 1", device.dev.netdev));
	check_path_mtu(check, device, links[device.dev.ifindex]);
}

} // namespace

void check_rdma_cm(const Device &device, const Links &links, const std::optional<in6_addr> &peer,
		   Findings &findings)
{
	Check check(findings, "rdma-cm", device.dev.dev);
	const char *netdev = device.dev.netdev;
	bool is_a_plane = std::ranges::any_of(device.planes, [&](const mrcnl_plane &plane) {
		return plane.ifindex == device.dev.ifindex;
	});

	check_device_file(check);
	if (!device.dev.own_netdev && !is_a_plane)
		check.add(Status::warning,
			  fmt::format("rdma_cm needs the route to its peers to be by {}, which is "
				      "neither a plane nor of type mrc",
				      netdev),
			  fmt::format("make {0} again with \"ip link add name {0} type mrc\", and "
				      "then its addresses and the device",
				      netdev));
	else if (!links[netdev].up)
		check.add(Status::warning, fmt::format("rdma_cm cannot use {}: it is down", netdev),
			  fmt::format("ip link set dev {} up", netdev));
	else if (peer)
		check_best_route(check, device, links, *peer);
	else
		check_any_route(check, device, links);

	std::string verdict = peer ? "rdma_cm can reach the peer" : "rdma_cm can use the device";

	if (is_a_plane && device.planes.size() > 1)
		verdict += fmt::format(" while {} works; a netdev of type mrc would outlive it",
				       netdev);
	check.finish(verdict);
}

} // namespace mrcctl::doctor
