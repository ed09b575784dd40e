// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether packets could leave and arrive on each plane.
#include <fmt/core.h>

#include "checks.h"
#include "host.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

// Above the 256 of the route that comes with an IPv6 address.
constexpr uint32_t plane_metrics = 1000;

bool leads_through(const KernelRoute &route, const Device &device, const mrcnl_plane &plane)
{
	return route.ifindex == plane.ifindex ||
	       (plane.ifindex == device.dev.ifindex && device.has_gid_on(route.ifindex));
}

// A plane's route must not be more specific than that by an mrc netdev, or it takes its place.
std::string destination_for(const Device &device, const in6_addr &target)
{
	Prefix prefix = { target, 128 };
	unsigned int longest = 0;

	for (const KernelRoute &route : kernel_routes()) {
		if (device.dev.own_netdev && route.ifindex == device.dev.ifindex &&
		    route.covers(target) && route.length >= longest) {
			prefix = { route.prefix, route.length };
			longest = route.length;
		}
	}
	return prefix.length == 128 ? address_text(target) : prefix_text(prefix);
}

void add_no_route(Check &check, const Device &device, const mrcnl_plane &plane,
		  const std::optional<in6_addr> &target)
{
	check.add(Status::fault,
		  fmt::format("{} has no route{}, so it will not be used", plane_name(plane),
			      target ? " to " + address_text(*target) : ""),
		  fmt::format("ip route add {} via SWITCH dev {} metric {}",
			      target ? destination_for(device, *target) : "PREFIX", plane.netdev,
			      plane_metrics + plane.number));
}

// The driver says whether there is a way. The plane's own `routes` only explain why not.
void check_route_to(Check &check, Kernel &kernel, const Device &device, const mrcnl_plane &plane,
		    const std::vector<KernelRoute> &routes, in6_addr target)
{
	const mrcnl_probe by_default = egress_of(kernel, plane, in6addr_any, target);
	auto is_routed = [&](const Gid &gid) {
		return *egress_of(kernel, plane, gid.address, target).netdev;
	};

	if (*by_default.netdev || std::ranges::any_of(device.gids, is_routed))
		return;
	// Under SRv6, it is the outer destination that needs a route.
	if (by_default.path.length)
		std::memcpy(&target, by_default.path.bytes, sizeof(target));
	if (std::ranges::none_of(routes,
				 [&](const KernelRoute &one) { return one.covers(target); }))
		return add_no_route(check, device, plane, target);
	check.add(Status::fault,
		  fmt::format("{} will not be used: the host does not send to {} by its route",
			      plane_name(plane), address_text(target)),
		  fmt::format("ip route get {}, and if the plane should carry that too, give it a "
			      "route that is as specific",
			      address_text(target)));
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

std::string plane_name(const mrcnl_plane &plane)
{
	return fmt::format("plane {} ({})", plane.number, plane.netdev);
}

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

void check_routes(Kernel &kernel, const Device &device, const std::optional<in6_addr> &peer,
		  Findings &findings)
{
	Check check(findings, "routes", device.dev.dev);
	const std::vector<KernelRoute> all = kernel_routes();

	for (const mrcnl_plane &plane : device.planes) {
		std::vector<KernelRoute> routes;

		// A netdev loses its routes when it goes down, which is reported already.
		if (plane.state != MRC_LINK_STATE_UP)
			continue;
		std::ranges::copy_if(all, std::back_inserter(routes),
				     [&](const KernelRoute &route) {
					     return leads_through(route, device, plane);
				     });
		if (peer)
			check_route_to(check, kernel, device, plane, routes, *peer);
		else if (routes.empty())
			add_no_route(check, device, plane, std::nullopt);
	}
	check.finish(
		peer ? "every plane that is up has a route to the peer" :
		       "every plane that is up has a route; name a peer to check the right one");
}

// Neither setting applies to MRC's own packets, but both do to a switch's ARP requests.
void check_arp(const Device &device, Findings &findings)
{
	Check check(findings, "rp-filter", device.dev.dev);
	auto is_ipv4 = [](const Gid &gid) { return IN6_IS_ADDR_V4MAPPED(&gid.address); };

	if (std::ranges::none_of(device.gids, is_ipv4))
		return check.finish("the device has no IPv4 address, so it does not matter");

	for (const mrcnl_plane &plane : device.planes) {
		std::string mode = ipv4_setting(plane.netdev, "rp_filter");
		bool has_best_route = device.planes.size() == 1 && !device.dev.own_netdev;

		if (!has_best_route && mode == "1")
			check.add(Status::warning,
				  "strict rp_filter may drop ARP requests on " + plane_name(plane),
				  set_both(plane.netdev, "rp_filter", 0));
		else if (!has_best_route && mode > "1" && !link_of(plane.netdev).has_ipv4)
			check.add(Status::warning,
				  "loose rp_filter may drop ARP requests on " + plane_name(plane) +
					  ", which has no address",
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

} // namespace mrcctl::doctor
