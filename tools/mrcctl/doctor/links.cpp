// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Kinds of netdev that, as a plane, carry less than they could or nothing.
#include <net/if.h>

#include <linux/if_bonding.h>
#include <linux/if_link.h>

#include <set>

#include <fmt/core.h>

#include "checks.h"

namespace mrcctl::doctor {
namespace {

// All of a QP's packets on a plane have the same addresses, and differ only in the source port.
void check_bond(Check &check, const Links &links, const Link &bond)
{
	const auto ports = std::ranges::count(links.all(), bond.ifindex, &Link::master);
	const bool hashes = bond.mode == BOND_MODE_XOR || bond.mode == BOND_MODE_8023AD;
	const bool sees_ports = bond.hash_policy == BOND_XMIT_POLICY_LAYER34 ||
				bond.hash_policy == BOND_XMIT_POLICY_ENCAP34;
	const bool sees_ip = bond.hash_policy == BOND_XMIT_POLICY_LAYER23 ||
			     bond.hash_policy == BOND_XMIT_POLICY_ENCAP23;

	if (ports < 2)
		return;
	if (hashes && !sees_ports)
		check.add(
			Status::warning,
			fmt::format("bond {} hashes only on {} addresses, so all that goes to one "
				    "peer takes one of its {} ports",
				    bond.name, sees_ip ? "MAC and IP" : "MAC", ports),
			fmt::format("ip link set dev {} type bond xmit_hash_policy layer3+4, and "
				    "have the switch hash on UDP ports too",
				    bond.name));
	else if (bond.mode == BOND_MODE_TLB || bond.mode == BOND_MODE_ALB)
		check.add(Status::warning,
			  fmt::format("bond {} balances by peer, so all that comes from one peer "
				      "takes one of its {} ports",
				      bond.name, ports),
			  fmt::format("take the ports out of {} and make each a plane, or make it "
				      "again with \"mode 802.3ad xmit_hash_policy layer3+4\"",
				      bond.name));
}

// In this mode packets go up the parent's IP layer, and never arrive on the ipvlan as a link.
void check_ipvlan(Check &check, const mrcnl_plane &plane, const Link &link)
{
	if (link.kind == "ipvlan" && link.mode == IPVLAN_MODE_L3S)
		check.add(
			Status::fault,
			plane_name(plane) +
				" is an ipvlan in mode l3s, on which MRC receives nothing",
			fmt::format("ip link set dev {} type ipvlan mode l3, which holds for every "
				    "ipvlan of its parent; or use a macvlan in its place",
				    link.name));
}

void check_master(Check &check, const Device &device, const mrcnl_plane &plane, const Link &master)
{
	if (master.kind != "bond" && master.kind != "bridge")
		return;
	// The driver sends by a netdev above a plane if that has the QP's address.
	if (std::ranges::count(device.gids, master.name, &Gid::netdev) ||
	    (plane.ifindex == device.dev.ifindex && !device.gids.empty()))
		return;
	check.add(Status::warning,
		  fmt::format("{} is a port of {} {}, which has the addresses and routes",
			      plane_name(plane), master.kind, master.name),
		  fmt::format("mrcctl plane delete {0} {1} && mrcctl plane add {0} {1} netdev {2}",
			      plane.dev, plane.number, master.name));
}

} // namespace

void check_links(const Device &device, const Links &links, Findings &findings)
{
	Check check(findings, "links", device.dev.dev);
	std::set<unsigned int> bonds;
	auto note_bond_under = [&](const Link &top) {
		for (const Link *link = &top; link->ifindex; link = &links[link->lower])
			if (link->kind == "bond")
				bonds.insert(link->ifindex);
	};

	for (const mrcnl_plane &plane : device.planes) {
		const Link &link = links[plane.ifindex];

		check_ipvlan(check, plane, link);
		check_master(check, device, plane, links[link.master]);
		note_bond_under(link);
	}
	for (const Gid &gid : device.gids)
		note_bond_under(links[gid.netdev]);
	for (unsigned int bond : bonds)
		check_bond(check, links, links[bond]);
	check.finish("no bond, bridge or ipvlan holds a plane back");
}

} // namespace mrcctl::doctor
