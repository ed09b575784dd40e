// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether ARP brings each plane its own packets. MRC's are exempt from rp_filter, but ARP's are not.
#include <functional>

#include <fmt/core.h>

#include "checks.h"
#include "routing.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

// Values of rp_filter, arp_ignore and arp_announce.
constexpr int strict_filter = 1, loose_filter = 2;
constexpr int own_addresses_only = 1, own_subnets_only = 2, never_answer = 8;
constexpr int announce_own_address = 2;

int own_setting(const std::string &scope, const char *name)
{
	const std::string text =
		read_line(fmt::format("/proc/sys/net/ipv4/conf/{}/{}", scope, name));

	return static_cast<int>(std::strtol(text.c_str(), nullptr, 10));
}

// The kernel goes by the greater of a netdev's own setting and that for all.
int setting_of(const Link &link, const char *name)
{
	return std::max(own_setting("all", name), own_setting(link.name, name));
}

// With slashes, since the name of a VLAN has a dot.
std::string assignment(const std::string &scope, const char *name, int value)
{
	return fmt::format(" net/ipv4/conf/{}/{}={}", scope, name, value);
}

// If the setting for all has to be lowered too, the other netdevs first get its value as their own.
// Not so the planes with the same fault, whose advice would then undo each other's.
std::string lower_setting(const Device &device, const Links &links, const Link &link,
			  const char *name, int value,
			  const std::function<bool(const Link &)> &is_faulty)
{
	const int for_all = own_setting("all", name);
	std::string command = "sysctl";
	auto keeps_it = [&](const Link &other) {
		return !std::ranges::count(device.planes, other.ifindex, &mrcnl_plane::ifindex) ||
		       !is_faulty(other);
	};

	if (for_all > value) {
		if (own_setting("default", name) < for_all)
			command += assignment("default", name, for_all);
		for (const Link &other : links.all())
			if (keeps_it(other) && own_setting(other.name, name) < for_all)
				command += assignment(other.name, name, for_all);
		command += assignment("all", name, value);
	}
	return command + assignment(link.name, name, value);
}

bool answers_only_for_itself(const Link &link)
{
	const int mode = setting_of(link, "arp_ignore");

	return mode == own_addresses_only || mode == own_subnets_only || mode == never_answer;
}

// What strict rp_filter and arp_filter ask: whether the way back to its neighbours is by `link`.
bool is_the_way_back(const Links &links, const Link &link)
{
	return std::ranges::all_of(link.addresses, [&](const Address &own) {
		if (!own.is_ipv4() || own.length == address_bits)
			return true;

		std::optional<Route> route =
			find_route({ another_address_in(own), own.address, vrf_of(links, link) });

		return !route || route->ifindex == link.ifindex;
	});
}

// An address that both netdevs have is at either of them, so it does not matter which answers.
bool share_a_subnet(const Link &one, const Link &other)
{
	for (const Address &first : one.addresses)
		for (const Address &second : other.addresses)
			if (first.is_ipv4() &&
			    !IN6_ARE_ADDR_EQUAL(&first.address, &second.address) &&
			    (first.covers(second.address) || second.covers(first.address)))
				return true;
	return false;
}

// The netdevs that hear the ARP requests for a plane's address, starting with its own.
std::vector<const Link *> ports_in_subnet_of(const Links &links, const Link &plane)
{
	std::vector<const Link *> ports = { &plane };

	for (const Link &other : links.all())
		if (&other != &plane && plane.uses_arp && other.up && other.uses_arp &&
		    other.kind != "mrc" && vrf_of(links, other) == vrf_of(links, plane) &&
		    share_a_subnet(plane, other))
			ports.push_back(&other);
	return ports;
}

// What a port lacks to speak only for its own addresses. arp_filter with source rules does too.
std::string settings_against_flux(const Links &links, const Link &port, bool has_source_rules)
{
	std::string settings;

	if (has_source_rules &&
	    (setting_of(port, "arp_filter") || setting_of(port, "rp_filter") == strict_filter))
		return settings;
	if (!answers_only_for_itself(port))
		settings += assignment(port.name, "arp_ignore", own_addresses_only);
	if (!has_source_rules && setting_of(port, "arp_announce") != announce_own_address)
		settings += assignment(port.name, "arp_announce", announce_own_address);
	// Its address's packets will now arrive here, where a strict filter would drop them.
	if (!settings.empty() && setting_of(port, "rp_filter") == strict_filter &&
	    !is_the_way_back(links, port))
		settings += assignment(port.name, "rp_filter", loose_filter);
	return settings;
}

bool has_subnet(const Link &link)
{
	return std::ranges::any_of(link.addresses, [](const Address &own) {
		return own.is_ipv4() && own.length < address_bits;
	});
}

// The loose filter wants the netdev to have an address, and the host any route to who asks. To a
// gateway that is only "onlink" there is none, unless a default route stands in.
bool passes_loose_filter(const Links &links, const Link &link)
{
	return has_subnet(link) || (link.has_address(true) &&
				    find_route({ example_address(true), {}, vrf_of(links, link) }));
}

void check_filter(Check &check, const Device &device, const Links &links, const mrcnl_plane &plane)
{
	const Link &link = links[plane.ifindex];
	const int mode = setting_of(link, "rp_filter");
	// With the address on an mrc netdev, the way back to a peer that asks is by that.
	const bool is_safe =
		!device.dev.own_netdev &&
		(has_subnet(link) ? is_the_way_back(links, link) : device.planes.size() == 1);
	auto takes_no_filter = [&](const Link &port) { return !passes_loose_filter(links, port); };
	const std::string found =
		fmt::format("{} rp_filter may drop ARP requests on {}",
			    mode == strict_filter ? "strict" : "loose", plane_name(plane));

	if (!mode || is_safe)
		return;
	if (takes_no_filter(link))
		check.add(Status::warning,
			  found + (link.has_address(true) ? ", which has no subnet" :
							    ", which has no address"),
			  lower_setting(device, links, link, "rp_filter", 0, takes_no_filter));
	else if (mode == strict_filter)
		check.add(Status::warning, found,
			  "sysctl" + assignment(link.name, "rp_filter", loose_filter));
}

void check_ignoring(Check &check, const Device &device, const Links &links,
		    const mrcnl_plane &plane)
{
	const Link &link = links[plane.ifindex];
	auto is_asked_for_itself = [&](const Link &port) {
		return port.ifindex == device.dev.ifindex ||
		       (port.has_address(true) &&
			(!device.dev.own_netdev || ports_in_subnet_of(links, port).size() > 1));
	};
	auto is_faulty = [&](const Link &port) {
		return setting_of(port, "arp_ignore") == never_answer ||
		       (answers_only_for_itself(port) && !is_asked_for_itself(port));
	};

	if (is_faulty(link))
		check.add(Status::warning,
			  "arp_ignore may hide the device's address on " + plane_name(plane),
			  lower_setting(device, links, link, "arp_ignore",
					is_asked_for_itself(link) ? own_addresses_only : 0,
					is_faulty));
}

bool has_ipv4_gid(const Device &device)
{
	return std::ranges::any_of(
		device.gids, [](const Gid &gid) { return IN6_IS_ADDR_V4MAPPED(&gid.address); });
}

constexpr const char *no_ipv4 = "the device has no IPv4 address, so it does not matter";

} // namespace

void check_arp_filters(const Device &device, const Links &links, Findings &findings)
{
	Check check(findings, "rp-filter", device.dev.dev);

	if (!has_ipv4_gid(device))
		return check.finish(no_ipv4);
	for (const mrcnl_plane &plane : device.planes) {
		if (!links[plane.ifindex].uses_arp)
			continue;
		check_filter(check, device, links, plane);
		check_ignoring(check, device, links, plane);
	}
	check.finish("every plane answers ARP for the address that it is asked for");
}

// By default Linux answers ARP on any port for any of its addresses, which is known as ARP flux.
void check_arp_flux(const Device &device, const Links &links, Findings &findings)
{
	Check check(findings, "arp-flux", device.dev.dev);
	std::vector<const Link *> seen;

	if (!has_ipv4_gid(device))
		return check.finish(no_ipv4);
	for (const mrcnl_plane &plane : device.planes) {
		const std::vector<const Link *> ports =
			ports_in_subnet_of(links, links[plane.ifindex]);
		std::string names, settings;

		if (ports.size() == 1 || std::ranges::count(seen, ports.front()))
			continue;
		seen.insert(seen.end(), ports.begin(), ports.end());

		const bool has_source_rules = std::ranges::all_of(
			ports, [&](const Link *port) { return is_the_way_back(links, *port); });

		for (const Link *port : ports) {
			names += (names.empty()	       ? "" :
				  port == ports.back() ? " and " :
							 ", ") +
				 port->name;
			settings += settings_against_flux(links, *port, has_source_rules);
		}
		if (!settings.empty())
			check.add(Status::warning,
				  names + " are in one subnet and speak for each other in ARP, so "
					  "one of them may receive the packets of all",
				  "sysctl" + settings +
					  ", and on each peer \"ip neigh flush\" these addresses");
	}
	check.finish("no port in a plane's subnet answers ARP in its place");
}

} // namespace mrcctl::doctor
