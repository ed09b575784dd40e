// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Which chain would drop the device's packets, and the rule that lets them by.
#include "verdict.h"

#include <linux/netfilter.h>

#include <algorithm>
#include <regex>

#include <fmt/core.h>

#include "peer.h"

namespace mrcctl::doctor {
namespace {

bool is_on_netdev(const BaseChain &chain)
{
	return chain.name.family == NFPROTO_NETDEV || chain.hook == NF_INET_INGRESS;
}

bool sees(const BaseChain &chain, const Packet &packet)
{
	const uint8_t family = chain.name.family;

	if (is_on_netdev(chain))
		return packet.outgoing == (chain.hook == NF_NETDEV_EGRESS) &&
		       std::ranges::count(chain.netdevs, packet.netdev);
	if (family != NFPROTO_INET && family != (packet.ipv4 ? NFPROTO_IPV4 : NFPROTO_IPV6))
		return false;
	return packet.outgoing ?
		       chain.hook == NF_INET_LOCAL_OUT || chain.hook == NF_INET_POST_ROUTING :
		       chain.hook == NF_INET_PRE_ROUTING || chain.hook == NF_INET_LOCAL_IN;
}

// A plane with no route to the peer's GID goes between the ports' own addresses. The peer's
// is unknown if the firewall has stopped the hello.
std::pair<in6_addr, std::optional<in6_addr>> ends_on(const mrcnl_plane &plane, const Links &links,
						     const Gid &gid, const Peer *peer,
						     bool has_route)
{
	if (!peer)
		return { gid.address, std::nullopt };

	const mrcnl_peer &hello = peer->way(plane).hello;

	if (hello.peer_plane && IN6_ARE_ADDR_EQUAL(&hello.source, &gid.address))
		return { hello.local, hello.remote };
	if (!has_route && peer->listed_planes())
		for (const Address &own : links[plane.ifindex].addresses)
			if (own.is_ipv4() == IN6_IS_ADDR_V4MAPPED(&gid.address))
				return { own.address, std::nullopt };
	return { gid.address, peer->address() };
}

// One each way, for each address on each plane that could carry it.
std::vector<Packet> packets_of(const Device &device, const Links &links, Peer *peer)
{
	const auto port = static_cast<uint16_t>(device.dev.udp_port);
	std::vector<Packet> packets;

	for (const mrcnl_plane &plane : device.planes) {
		for (const Gid &gid : device.gids) {
			const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&gid.address);

			if (peer && IN6_IS_ADDR_V4MAPPED(&peer->address()) != ipv4)
				continue;

			const mrcnl_probe egress =
				peer ? peer->egress(plane, gid.address) : mrcnl_probe{};
			const auto [ours, theirs] =
				ends_on(plane, links, gid, peer, *egress.netdev);
			const std::string netdev = *egress.netdev ? egress.netdev : plane.netdev;
			const bool srv6 = egress.path.length;

			packets.push_back({ ipv4, true, srv6, ours, theirs, port, netdev });
			packets.push_back({ ipv4, false, srv6, theirs, ours, port, netdev });
		}
	}
	return packets;
}

// A name may hold any bytes, and those that mean something to a shell or to nft are left out.
std::string plain(const std::string &name)
{
	static const std::regex odd("[^A-Za-z0-9_./-]");

	return std::regex_replace(name, odd, "_");
}

std::string opening_rule(const Ruleset &ruleset, const BaseChain &chain, const Packet &packet)
{
	static const std::map<uint8_t, const char *> families = { { NFPROTO_INET, "inet" },
								  { NFPROTO_IPV4, "ip" },
								  { NFPROTO_IPV6, "ip6" },
								  { NFPROTO_NETDEV, "netdev" } };
	const auto &[family, table, name] = chain.name;
	const char *ufw = packet.ipv4 ? "ufw-before-input" : "ufw6-before-input";

	// These two would overwrite a rule that was added behind their backs.
	if (table == "firewalld")
		return fmt::format("firewall-cmd --add-port={}/udp, and again with --permanent",
				   packet.port);
	if (ruleset.rules.contains({ family, table, ufw }))
		return fmt::format("ufw allow {} {}/udp", packet.outgoing ? "out" : "in",
				   packet.port);
	return fmt::format("nft insert rule {} {} {} {} accept", families.at(family), plain(table),
			   plain(name),
			   packet.wrapped ? "meta l4proto 41" :
					    fmt::format("udp dport {}", packet.port));
}

void check_chain(Check &check, const Ruleset &ruleset, const BaseChain &chain,
		 const std::vector<Packet> &packets)
{
	std::optional<Packet> victim;
	bool certain = false;

	for (Packet packet : packets) {
		if (!sees(chain, packet))
			continue;
		// The IP layer's chains see what is inside an SRv6 header.
		packet.wrapped &= is_on_netdev(chain);

		const Verdicts verdicts = verdicts_of(ruleset, chain, packet);

		if (verdicts.drop && !certain) {
			victim = packet;
			certain = !verdicts.accept;
		}
	}
	if (victim)
		check.add(certain ? Status::fault : Status::warning,
			  fmt::format("nftables chain {} of table {} {} UDP port {} {} {}",
				      plain(chain.name.name), plain(chain.name.table),
				      certain ? "blocks" : "may block", victim->port,
				      victim->outgoing ? "out of" : "into", victim->netdev),
			  opening_rule(ruleset, chain, *victim));
}

void check_legacy(Check &check, const Device &device, const char *tables, const char *tool)
{
	if (!read_line(fmt::format("/proc/self/net/{}_tables_names", tables)).empty())
		check.add(
			Status::warning,
			fmt::format("{} has tables, which apply to MRC and were not read", tool),
			fmt::format("{} -I INPUT -p udp --dport {} -j ACCEPT, and likewise OUTPUT",
				    tool, device.dev.udp_port));
}

} // namespace

void check_firewall(const Device &device, const Links &links, Peer *peer, Findings &findings)
{
	Check check(findings, "firewall", device.dev.dev);
	const std::optional<Ruleset> ruleset = read_ruleset();

	if (!ruleset)
		return check.add(Status::skipped, "only root can read the firewall");

	const std::vector<Packet> packets = packets_of(device, links, peer);

	for (const BaseChain &chain : ruleset->base_chains)
		check_chain(check, *ruleset, chain, packets);
	check_legacy(check, device, "ip", "iptables-legacy");
	check_legacy(check, device, "ip6", "ip6tables-legacy");
	check.finish(fmt::format("no rule blocks UDP port {}", device.dev.udp_port));
}

} // namespace mrcctl::doctor
