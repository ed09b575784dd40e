// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether packets could leave and arrive on each plane.
#include <fmt/core.h>

#include "checks.h"
#include "host.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

constexpr uint32_t largest_path_mtu = 4096;
// Enough for that with SRv6 and an SRH, and a usual setting.
constexpr uint32_t ample_mtu = 9000;

std::string plane_name(const mrcnl_plane &plane)
{
	return fmt::format("plane {} ({})", plane.number, plane.netdev);
}

// What the driver looks up to reach `peer`: under SRv6, the outer destination.
in6_addr route_target(Kernel &kernel, const mrcnl_plane &plane, in6_addr peer)
{
	mrcnl_bytes path = {};

	kernel.call(mrcnl_get_path, plane.dev, &peer, plane.number, 0, &path);
	if (path.length)
		std::memcpy(&peer, path.bytes, sizeof(peer));
	return peer;
}

// The kernel goes by the greater of a netdev's own setting and that for all.
std::string ipv4_setting(const char *netdev, const char *name)
{
	auto read = [&](const char *scope) {
		return read_line(fmt::format("/proc/sys/net/ipv4/conf/{}/{}", scope, name));
	};

	return std::max(read("all"), read(netdev));
}

std::string set_both(const char *netdev, const char *name, int value)
{
	return fmt::format("sysctl net/ipv4/conf/all/{1}={2} net/ipv4/conf/{0}/{1}={2}", netdev,
			   name, value);
}

} // namespace

void check_planes(const Device &device, Findings &findings)
{
	Check check(findings, "planes", device.dev.dev);
	Status loss = device.dev.state == MRC_LINK_STATE_UP ? Status::warning : Status::fault;

	if (device.planes.empty())
		check.add(Status::fault, "the device has no plane",
			  fmt::format("mrcctl plane add {} 1 netdev NETDEV", device.dev.dev));
	for (const mrcnl_plane &plane : device.planes) {
		if (plane.denied)
			check.add(loss, plane_name(plane) + " is denied",
				  fmt::format("mrcctl plane allow {} {}", plane.dev, plane.number));
		else if (plane.state != MRC_LINK_STATE_UP)
			check.add(loss, plane_name(plane) + " is down, or has no carrier",
				  fmt::format("ip link set dev {} up, and check its cable",
					      plane.netdev));
	}
	check.finish("every plane is up");
}

void check_mtu(const Device &device, Findings &findings)
{
	Check check(findings, "mtu", device.dev.dev);
	uint32_t least = UINT32_MAX;

	for (const mrcnl_plane &plane : device.planes)
		least = std::min(least, plane.mtu);
	for (const mrcnl_plane &plane : device.planes)
		if (device.dev.mtu < largest_path_mtu && plane.mtu == least)
			check.add(device.dev.mtu ? Status::warning : Status::fault,
				  fmt::format("the MTU of {}, {}, holds the path MTU down to {}",
					      plane_name(plane), plane.mtu, device.dev.mtu),
				  fmt::format(
					  "ip link set dev {} mtu {}, and likewise on the switches",
					  plane.netdev, ample_mtu));
	check.finish(fmt::format("the path MTU is {}", device.dev.mtu));
}

void check_routes(Kernel &kernel, const Device &device, const std::optional<in6_addr> &peer,
		  Findings &findings)
{
	Check check(findings, "routes", device.dev.dev);
	std::vector<KernelRoute> routes = kernel_routes();

	for (const mrcnl_plane &plane : device.planes) {
		in6_addr target = peer ? route_target(kernel, plane, *peer) : in6_addr{};
		auto serves = [&](const KernelRoute &route) {
			return route.ifindex == plane.ifindex && (!peer || route.covers(target));
		};

		// A netdev loses its routes when it goes down, which is reported already.
		if (plane.state != MRC_LINK_STATE_UP || std::ranges::any_of(routes, serves))
			continue;
		check.add(Status::fault,
			  fmt::format("{} has no route{}, so it will not be used",
				      plane_name(plane), peer ? " to " + address_text(target) : ""),
			  fmt::format("ip route add {} via SWITCH dev {} metric {}",
				      peer ? address_text(target) : "PREFIX", plane.netdev,
				      plane.number));
	}
	check.finish(
		peer ? "every plane that is up has a route to the peer" :
		       "every plane that is up has a route; name a peer to check the right one");
}

// MRC's own packets pass neither filter, but a switch's ARP requests for our address do.
void check_arp(const Device &device, Findings &findings)
{
	Check check(findings, "rp-filter", device.dev.dev);
	auto is_ipv4 = [](const Gid &gid) { return IN6_IS_ADDR_V4MAPPED(&gid.address); };

	if (std::ranges::none_of(device.gids, is_ipv4))
		return check.finish("the device has no IPv4 address, so it does not matter");

	for (const mrcnl_plane &plane : device.planes) {
		if (device.planes.size() > 1 && ipv4_setting(plane.netdev, "rp_filter") == "1")
			check.add(Status::warning,
				  "strict rp_filter may drop ARP requests on " + plane_name(plane),
				  set_both(plane.netdev, "rp_filter", 0));
		if (std::strcmp(plane.netdev, device.dev.netdev) &&
		    ipv4_setting(plane.netdev, "arp_ignore") > "0")
			check.add(Status::warning,
				  "arp_ignore may hide the device's address on " +
					  plane_name(plane),
				  set_both(plane.netdev, "arp_ignore", 0));
	}
	check.finish("every plane answers ARP for the device's address");
}

void check_firewall(const Device &device, Findings &findings)
{
	Check check(findings, "firewall", device.dev.dev);
	std::optional<std::vector<Chain>> chains = netdev_chains();

	if (!chains)
		return check.add(Status::skipped, "only root can read the firewall");

	for (const mrcnl_plane &plane : device.planes)
		for (const Chain &chain : *chains)
			if (chain.netdev == plane.netdev)
				check.add(
					Status::warning,
					fmt::format("nftables chain {} of table {} filters {}{}",
						    chain.name, chain.table, plane_name(plane),
						    chain.drops_by_default ?
							    " and drops by default" :
							    ""),
					fmt::format(
						"see that it has \"udp dport {} accept\", and under SRv6 accepts IPv6 in IPv6",
						device.dev.udp_port));
	check.finish("no nftables chain is on a plane, and the IP layer's do not see MRC");
}

} // namespace mrcctl::doctor
