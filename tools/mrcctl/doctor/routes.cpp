// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether each plane has a way out, and how to give it one that leaves other traffic where it is.
#include <linux/rtnetlink.h>

#include <bit>

#include <fmt/core.h>

#include "peer.h"
#include "routing.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

// Above the 256 of the route that comes with an IPv6 address. Tables get the same numbers.
constexpr uint32_t plane_metrics = 1000;

// What the checks of one plane work with.
struct Subject {
	const Device &device;
	const Links &links;
	const mrcnl_plane &plane;

	const Link &link() const
	{
		return links[plane.ifindex];
	}

	uint32_t metric() const
	{
		return plane_metrics + plane.number;
	}
};

// A VLAN above the device's netdev has GIDs, whose packets leave by that VLAN.
bool leads_anywhere(const Subject &subject)
{
	std::vector<in6_addr> sources;

	for (const Gid &gid : subject.device.gids)
		sources.push_back(gid.address);
	for (const Address &own : subject.link().addresses)
		sources.push_back(own.address);

	return has_any_route(subject.link(), sources) ||
	       (subject.plane.ifindex == subject.device.dev.ifindex &&
		std::ranges::any_of(subject.device.gids, [&](const Gid &gid) {
			const Link &holder = subject.links[gid.netdev];

			return holder.ifindex && holder.ifindex != subject.plane.ifindex &&
			       has_any_route(holder, sources);
		}));
}

// How the host would send to `target` from the device's first address of that family.
RouteQuery query_for(const Subject &subject, const in6_addr &target)
{
	RouteQuery query = { target, {}, vrf_of(subject.links, subject.link()) };

	for (const Gid &gid : subject.device.gids) {
		if (IN6_IS_ADDR_V4MAPPED(&gid.address) == IN6_IS_ADDR_V4MAPPED(&target)) {
			query.source = gid.address;
			break;
		}
	}
	return query;
}

bool is_the_devices(const Device &device, unsigned int ifindex)
{
	return ifindex == device.dev.ifindex || device.has_gid_on(ifindex) ||
	       std::ranges::count(device.planes, ifindex, &mrcnl_plane::ifindex);
}

// A table that only MRC's lookups for this plane reach. It holds against any other route.
std::string route_by_rule(const Subject &subject, const in6_addr &target, bool srv6)
{
	return fmt::format("ip route add {0} via SWITCH dev {1} table {2} && "
			   "ip {3}rule add to {0} oif {1} ipproto {4} table {2}",
			   address_text(target), subject.plane.netdev, subject.metric(),
			   IN6_IS_ADDR_V4MAPPED(&target) ? "" : "-6 ",
			   srv6 ? "41" : fmt::format("udp dport {}", subject.device.dev.udp_port));
}

// A route to the peer alone would be the most specific, and so take all traffic to it. One with
// the prefix of the host's best route and a higher metric takes none.
std::string route_advice(const Subject &subject, const in6_addr &target, bool srv6)
{
	const std::optional<Route> best = find_route(query_for(subject, target));

	if (!best)
		return fmt::format("ip route add {} via SWITCH dev {} metric {}",
				   address_text(target), subject.plane.netdev, subject.metric());
	if (!is_the_devices(subject.device, best->ifindex))
		return route_by_rule(subject, target, srv6);
	return fmt::format(
		"ip route add {} via SWITCH dev {} metric {}{}",
		prefix_text({ best->prefix.address, best->prefix.length }), subject.plane.netdev,
		std::max(plane_metrics, best->metric) + subject.plane.number,
		best->table == RT_TABLE_MAIN ? "" : fmt::format(" table {}", best->table));
}

void add_no_route(Check &check, const Subject &subject)
{
	const std::string where =
		fmt::format("dev {} metric {}", subject.plane.netdev, subject.metric());

	check.add(
		Status::fault, plane_name(subject.plane) + " has no route, so it will not be used",
		subject.device.dev.own_netdev ?
			"ip route add PREFIX via SWITCH " + where +
				", with the prefix of the mrc netdev's route" :
			"ip address add ADDRESS/LENGTH " + where +
				", in the subnet of the peers' ports; or name a peer to get a route");
}

// The peer's planes that have an address, and that no plane of ours sends to.
uint32_t spare_ports(const Device &device, const Peer &peer)
{
	uint32_t spare = peer.listed_planes().value_or(0);

	for (const mrcnl_plane &plane : device.planes) {
		const mrcnl_peer &hello = peer.way(plane).hello;

		spare &= ~(1U << (hello.peer_plane ? hello.peer_plane : hello.arrival_plane));
	}
	return spare;
}

// The plane has an address and the peer says hello, so what is missing is between their ports.
void add_unpaired(Check &check, const Subject &subject, const Peer &peer, const Address &own)
{
	const mrcnl_plane &plane = subject.plane;
	const uint32_t spare = spare_ports(subject.device, peer);
	const std::vector<in6_addr> &unresolved = peer.way(plane).unresolved;
	const std::string found =
		plane_name(plane) + " reaches none of the peer's ports, so it will not be used";

	if (!unresolved.empty())
		check.add(Status::fault, found + ": " + unanswered_neighbour(unresolved.front()),
			  fmt::format("{}; and check the cable and VLAN of {}",
				      doctor_on_peer(peer), plane.netdev));
	else if (!spare)
		check.add(
			Status::fault, found + ": the peer has no other plane with an address",
			fmt::format(
				"mrcctl plane add DEV {} netdev PORT, on the peer, where that port "
				"needs an address that {} can reach",
				plane.number, address_text(own.address)));
	else
		check.add(
			Status::fault,
			fmt::format(
				"{}: it has no route to the address of the peer's plane {}, or gets "
				"no answer from there",
				found, std::countr_zero(spare)),
			fmt::format(
				"ip {0}route add default via SWITCH dev {1} table {2} && ip {0}rule add "
				"from {3} oif {1} ipproto udp dport {4} table {2}, if that address is "
				"in another subnet; then {5}",
				own.is_ipv4() ? "" : "-6 ", plane.netdev, subject.metric(),
				address_text(own.address), subject.device.dev.udp_port,
				doctor_on_peer(peer)));
}

bool has_route_to(Peer &peer, const Device &device, const mrcnl_plane &plane)
{
	return *peer.egress(plane, in6addr_any).netdev ||
	       std::ranges::any_of(device.gids, [&](const Gid &gid) {
		       return *peer.egress(plane, gid.address).netdev;
	       });
}

// Whether the ports' own addresses, which the hello tells, are the way to go. If so, says why
// they do not serve. A hello starts between the GIDs, so it needs a plane with a route there.
bool explain_by_hello(Check &check, const Subject &subject, Peer &peer)
{
	const Device &device = subject.device;
	const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&peer.address());
	const auto own = std::ranges::find(subject.link().addresses, ipv4, &Address::is_ipv4);
	const uint32_t spare = spare_ports(device, peer);
	auto has_route = [&](const mrcnl_plane &plane) {
		return has_route_to(peer, device, plane);
	};
	auto is_paired = [&](const mrcnl_plane &plane) { return peer.way(plane).hello.peer_plane; };
	const bool is_on_a_port =
		std::ranges::count(device.planes, device.dev.ifindex, &mrcnl_plane::ifindex);

	// Where the GID is on no port, the fabric is as a rule meant to route it on every plane.
	if (std::ranges::none_of(device.planes, has_route) ||
	    (!is_on_a_port && std::ranges::none_of(device.planes, is_paired)))
		return false;
	if (own == subject.link().addresses.end()) {
		if (spare)
			check.add(
				Status::fault,
				fmt::format(
					"{} has no {} address and no route to {}, so it will not be used",
					plane_name(subject.plane), ipv4 ? "IPv4" : "IPv6",
					address_text(peer.address())),
				address_advice(subject.plane, std::countr_zero(spare)));
		return spare;
	}
	if (peer.listed_planes())
		add_unpaired(check, subject, peer, *own);
	else if (!peer.answers())
		check.add(Status::skipped,
			  plane_name(subject.plane) +
				  " has no route to the peer's GID, and only a hello "
				  "can tell if it reaches another of the peer's ports",
			  peer.untested().empty() ? "run this again once the peer answers" :
						    "run this as root");
	return peer.listed_planes() || !peer.answers();
}

// The driver says whether there is a way. The hello and the host's routes only explain why not.
void check_route_to(Check &check, const Subject &subject, Peer &peer)
{
	const mrcnl_plane &plane = subject.plane;
	const mrcnl_bytes path = peer.egress(plane, in6addr_any).path;
	const bool srv6 = path.length;
	in6_addr target = peer.address();

	if (has_route_to(peer, subject.device, plane) ||
	    (!srv6 && explain_by_hello(check, subject, peer)))
		return;
	// Under SRv6, it is the outer destination that needs a route.
	if (srv6)
		std::memcpy(&target, path.bytes, sizeof(target));

	const std::optional<Route> own = find_route({ target, {}, plane.ifindex });
	const std::string address = address_text(target);
	const bool lacks_hello = !srv6 && peer.answers() && !peer.listed_planes();
	const char *reason = lacks_hello ?
				     "; no hello tells of the peer's other addresses, as when it "
				     "is another implementation or an older release" :
				     "";

	if ((own && own->ifindex == plane.ifindex) || is_rejected(query_for(subject, target)))
		check.add(
			Status::fault,
			fmt::format(
				"{} will not be used: the host does not send to {} by its route{}",
				plane_name(plane), address, reason),
			route_by_rule(subject, target, srv6) +
				", if MRC may take another way there than the host's other traffic");
	else
		check.add(Status::fault,
			  fmt::format("{} has no route to {}, so it will not be used{}",
				      plane_name(plane), address, reason),
			  route_advice(subject, target, srv6));
}

} // namespace

// The metric keeps the subnet's route behind any that the host has already.
std::string address_advice(const mrcnl_plane &plane, unsigned int peers_plane)
{
	return fmt::format("ip address add ADDRESS/LENGTH dev {} metric {}, in the subnet of the "
			   "peer's plane {}",
			   plane.netdev, plane_metrics + plane.number, peers_plane);
}

void check_routes(const Device &device, const Links &links, Peer *peer, Findings &findings)
{
	Check check(findings, "routes", device.dev.dev);

	for (const mrcnl_plane &plane : device.planes) {
		const Subject subject = { device, links, plane };

		// A netdev loses its routes when it goes down, which is reported already.
		if (plane.state != MRC_LINK_STATE_UP)
			continue;
		if (peer)
			check_route_to(check, subject, *peer);
		else if (!leads_anywhere(subject))
			add_no_route(check, subject);
	}
	check.finish(
		peer ? "every plane that is up has a route to the peer" :
		       "every plane that is up has a route; name a peer to check the right one");
}

} // namespace mrcctl::doctor
