// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether the peer answers on each plane, and by a port that no other plane leads to.
#include <bit>

#include <fmt/core.h>

#include "peer.h"
#include "routing.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

// The gateway or the peer's port, if ARP or ND has failed for it.
std::optional<in6_addr> silent_next_hop(const Peer &peer, const mrcnl_plane &plane)
{
	const Way &way = peer.way(plane);

	if (way.unresolved.empty())
		return std::nullopt;
	// Under SRv6 there is no hello, and a plane has only its switch for a neighbour.
	if (!way.hello.plane)
		return way.unresolved.front();

	const std::optional<Route> route =
		find_route({ way.hello.remote, way.hello.local, if_nametoindex(way.hello.netdev) });

	for (const in6_addr &neighbour : way.unresolved)
		if (!route || route->ifindex != if_nametoindex(way.hello.netdev) ||
		    IN6_ARE_ADDR_EQUAL(&neighbour, &route->next_hop))
			return neighbour;
	return std::nullopt;
}

void add_silent_plane(Check &check, const Device &device, const Peer &peer,
		      const mrcnl_plane &plane)
{
	const std::string there = doctor_on_peer(peer);

	if (std::optional<in6_addr> next_hop = silent_next_hop(peer, plane))
		check.add(
			peer.answers() ? Status::warning : Status::fault,
			fmt::format("{} gets no answer: {}", plane_name(plane),
				    unanswered_neighbour(*next_hop)),
			fmt::format("{}; and check the cable and VLAN of {}", there, plane.netdev));
	else if (peer.answers())
		check.add(Status::warning,
			  plane_name(plane) +
				  " gets no answer to probes, though another plane does",
			  there + "; and check that this plane's switches route both ways");
	else
		check.add(
			Status::fault, plane_name(plane) + " gets no answer to probes",
			fmt::format("{}; it needs an MRC device with that address and udp-port {}",
				    there, device.dev.udp_port));
}

void add_silent_paths(Check &check, const Peer &peer, const mrcnl_plane &plane)
{
	const Way &way = peer.way(plane);

	check.add(
		Status::warning,
		fmt::format("{} gets no answer on {} of the {} paths tried, so a link or a switch "
			    "drops packets",
			    plane_name(plane), way.silent.size(),
			    way.silent.size() + way.answering.size()),
		fmt::format("mrcctl probe {} {} plane {} entropy {:#x}, which takes one of them, "
			    "while you watch the switches' counters",
			    plane.dev, address_text(peer.address()), plane.number,
			    way.silent.front()));
}

bool arrives_astray(const mrcnl_peer &hello)
{
	return hello.peer_plane && hello.arrival_plane && hello.peer_plane != hello.arrival_plane;
}

void add_astray(Check &check, const mrcnl_plane &plane, const mrcnl_peer &hello)
{
	const std::string remote = address_text(hello.remote);
	const std::string found = fmt::format(
		"{} sends to {} of the peer's plane {}, and its plane {} takes the packets",
		plane_name(plane), remote, hello.peer_plane, hello.arrival_plane);

	// ND answers only on the port that has the address, so there a switch must have routed it.
	if (!IN6_IS_ADDR_V4MAPPED(&hello.remote))
		return check.add(Status::warning, found,
				 fmt::format("have the switches route {} to the peer's plane {}",
					     remote, hello.peer_plane));
	check.add(Status::warning, found + ", as ARP's defaults allow",
		  fmt::format("sysctl net/ipv4/conf/PORT/arp_ignore=1 "
			      "net/ipv4/conf/PORT/arp_announce=2, on the peer for each of its "
			      "planes; then here \"ip neigh flush dev {}\"",
			      hello.netdev));
}

void add_shared_port(Check &check, const Peer &peer, const mrcnl_plane &first,
		     const mrcnl_plane &second)
{
	const uint32_t port = peer.way(first).hello.arrival_plane;
	const mrcnl_plane &unpaired = peer.way(first).hello.peer_plane ? second : first;
	const uint32_t others = peer.listed_planes().value_or(0) & ~(1U << port);
	std::string remedy = "mrcctl plane add DEV N netdev PORT, on the peer, with an address on "
			     "that port; this is no loss if its one port is as fast as these two";

	if (others && !peer.way(unpaired).hello.peer_plane)
		remedy = address_advice(unpaired, std::countr_zero(others));
	else if (others)
		remedy = fmt::format(
			"{}; its plane {} has an address, and neither of these reaches it",
			doctor_on_peer(peer), std::countr_zero(others));
	check.add(
		Status::warning,
		fmt::format("{} and {} both reach the peer's plane {}, and share that port's rate",
			    plane_name(first), plane_name(second), port),
		remedy);
}

void check_arrival(Check &check, const Device &device, const Peer &peer, const mrcnl_plane &plane)
{
	const mrcnl_peer &hello = peer.way(plane).hello;

	if (arrives_astray(hello))
		return add_astray(check, plane, hello);
	for (const mrcnl_plane &earlier : device.planes) {
		const Way &other = peer.way(earlier);

		if (earlier.number < plane.number && !other.answering.empty() &&
		    hello.arrival_plane && other.hello.arrival_plane == hello.arrival_plane &&
		    !arrives_astray(other.hello))
			return add_shared_port(check, peer, earlier, plane);
	}
}

std::string describe_arrival(const mrcnl_plane &plane, const mrcnl_peer &hello)
{
	if (!hello.arrival_plane)
		return fmt::format("plane {} is answered", plane.number);
	return fmt::format("plane {} reaches its plane {} at {}", plane.number, hello.arrival_plane,
			   address_text(hello.remote));
}

} // namespace

std::string doctor_on_peer(const Peer &peer)
{
	return fmt::format("mrcctl doctor peer {}, on the peer", address_text(peer.source()));
}

std::string unanswered_neighbour(const in6_addr &neighbour)
{
	return fmt::format("{} does not answer {}", address_text(neighbour),
			   IN6_IS_ADDR_V4MAPPED(&neighbour) ? "ARP" : "ND");
}

void check_answers(const Device &device, const Peer &peer, Findings &findings)
{
	Check check(findings, "peer", device.dev.dev);
	std::string arrivals;

	if (!peer.untested().empty())
		return check.add(Status::skipped, "no probe was sent: " + peer.untested());
	for (const mrcnl_plane &plane : device.planes) {
		const Way &way = peer.way(plane);

		if (way.answering.empty()) {
			if (!way.silent.empty())
				add_silent_plane(check, device, peer, plane);
			continue;
		}
		if (!way.silent.empty())
			add_silent_paths(check, peer, plane);
		check_arrival(check, device, peer, plane);
		arrivals += (arrivals.empty() ? "" : ", ") + describe_arrival(plane, way.hello);
	}
	if (!arrivals.empty())
		check.finish(
			"the peer answers: " + arrivals +
			(peer.listed_planes() ? "" : "; without a hello, its ports are unknown"));
	else
		check.finish("no plane that is up has a path to probe", Status::skipped);
}

} // namespace mrcctl::doctor
