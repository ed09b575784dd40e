// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Every path that a generated host can send on, walked through the generated switches' tables.
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "network.h"
#include "topology.h"
#include "writer.h"

namespace mrcctl::model {
namespace {

// The least and the greatest entropy that a generated profile can give to a spine.
std::array<uint32_t, 2> entropies_of(const config::Profile &profile, uint32_t spine)
{
	std::array<uint32_t, 2> entropies = {};

	for (const mrcnl_field &field : std::span(profile.fields.items, profile.fields.count)) {
		bool is_first = &field == profile.fields.items;

		entropies[0] = entropies[0] << field.width | field.init | (is_first ? spine : 0);
		entropies[1] = entropies[1] << field.width | field.init |
			       (is_first  ? spine :
				field.max ? field.max :
					    field.mask);
	}
	return entropies;
}

const config::Route *route_to(const config::Device &device, const in6_addr &peer)
{
	const config::Route *best = nullptr;

	for (const auto &[text, route] : device.routes)
		if (fabric::contains(prefix_of(route), peer) &&
		    (!best || route.prefix_length > best->prefix_length))
			best = &route;
	return best;
}

Packet packet_for(const config::Device &device, const config::Route *route, const in6_addr &peer,
		  uint32_t plane, uint32_t spine, bool greatest)
{
	if (!route)
		return { .destination = peer, .hash = spine };

	const config::Profile &profile = device.profiles.at(route->profile);

	if (profile.mode == MRC_PROFILE_MODE_EXPLICIT) {
		size_t each = profile.count / device.planes.size();
		const mrcnl_ev &ev = profile.evs.at((plane - 1) * each + spine % each);
		mrcnl_bytes path = { static_cast<uint32_t>(profile.format * sizeof(in6_addr)), {} };

		std::ranges::copy(ev.value, path.bytes);
		return ev.plane == plane ? wrapped(path) : Packet{};
	}

	uint32_t entropy = entropies_of(profile, spine)[greatest];

	if (!route->tmpl.length)
		return { .destination = peer, .entropy = entropy };
	return wrapped(map::to_bytes(
		map::fill_template(*route, { peer, address_bits }, plane, entropy), 0));
}

class Walker {
public:
	Walker(const std::string &file, bool sonic)
		: design_(fabric::parse(file)), network_(generate(file), sonic)
	{
		for (fabric::Node node : design_.switches())
			if (node.role == fabric::Role::spine)
				spines_.push_back(design_.name(node));
	}

	// Returns how many paths led where they should, which is all or else it fails the test.
	size_t walk_all()
	{
		std::set<std::string> walked;
		size_t count = 0;

		for (const fabric::Host &host : design_.hosts) {
			// Hosts of one leaf with the same routes have the same paths from there on.
			bool is_new = walked.insert(shared_part(host)).second;

			for (const fabric::Host &peer : design_.hosts)
				if ((is_new || &peer == &host) && !walk(host, peer, count))
					return count;
		}
		return count;
	}

private:
	std::string shared_part(const fabric::Host &host) const
	{
		config::Device device = network_.devices.at(host.name);

		device.routes.erase(prefix_text({ host.address, address_bits }));
		return fmt::format("{} {}", host.leaf, config::to_yaml({ device }));
	}

	bool walk(const fabric::Host &host, const fabric::Host &peer, size_t &count)
	{
		const config::Device &device = network_.devices.at(host.name);
		const in6_addr &address = network_.addresses.at(peer.name);
		const config::Route *route = route_to(device, address);
		bool crosses = host.leaf != peer.leaf ||
			       (&host == &peer && design_.mode == fabric::Mode::srv6);

		for (const auto &[plane, own] : device.planes) {
			const Network::Port &first = network_.port(host.name, own.netdev);
			const Network::Port &last = network_.port(
				peer.name, network_.devices.at(peer.name).planes.at(plane).netdev);

			for (uint32_t spine = 0; spine < design_.spines; spine++, count++) {
				auto way = network_.walk(
					first, packet_for(device, route, address, plane, spine,
							  (peer.downlink + peer.leaf) % 2));

				if (way.size() == (crosses ? 4U : 2U) && way.back()->far == &last &&
				    (!crosses ||
				     way[2]->node == spines_[(plane - 1) * design_.spines + spine]))
					continue;
				ADD_FAILURE()
					<< host.name << " to " << peer.name << ", plane " << plane
					<< ", spine " << spine << ": " << way.size() << " hops";
				return false;
			}
		}
		return true;
	}

	fabric::Design design_;
	Network network_;
	Words spines_;
};

std::string shape(const char *mode, int planes, int leaves, int spines, int hosts)
{
	return fmt::format(
		"version: 1\nmode: {}\nplanes: {}\nleaves: {}\nspines: {}\nhosts-per-leaf: {}\n",
		mode, planes, leaves, spines, hosts);
}

void expect_sound(const std::string &file)
{
	SCOPED_TRACE(file);
	for (bool sonic : { false, true }) {
		if (!sonic || file.find("stev") == std::string::npos) {
			EXPECT_GT(Walker(file, sonic).walk_all(), 0U) << "SONiC: " << sonic;
		}
	}
}

const std::string own_hosts = "hosts: [{address: \"fd00:1::77\", leaf: 2, downlink: 1}, b, "
			      "{leaf: 2, ports: [x, y]}, {address: \"fd00:1::1:0:0\"}]\n";

TEST(Walk, ThousandHosts)
{
	// All from the first host of each leaf, and each other host's loop.
	EXPECT_EQ(Walker(shape("srv6", 8, 32, 32, 32), false).walk_all(), (32 * 1024 + 992) * 256U);
}

TEST(Walk, PlainIp)
{
	for (const char *mode : { "ecmp", "stev" })
		for (const std::string &more :
		     { std::string(), own_hosts, std::string("hosts: 7\naddresses: 10.0.0.0/16\n"),
		       std::string("addresses: 192.168.0.0/27\n") })
			expect_sound(shape(mode, 2, 3, 3, 5) + more);
}

TEST(Walk, EveryKindOfSrv6)
{
	for (const char *behaviour : { "uN", "uA" })
		for (const char *block : { "fcbb:bb00::/32", "5f00::/16" })
			for (const char *srh : { "none", "copy", "extend" })
				for (const char *paths : { "template", "list" })
					for (const std::string &hosts :
					     { std::string(), own_hosts })
						expect_sound(
							shape("srv6", 2, 3, 3, 3) + hosts +
							fmt::format(
								"srv6: {{behaviour: {}, block: \"{}\", srh: {}, paths: {}}}\n",
								behaviour, block, srh, paths));
}

TEST(Walk, OwnUsidsAndTightPrefixes)
{
	expect_sound(
		shape("srv6", 3, 4, 4, 4) +
		"srv6: {usids: {leaf: 0x40, spine: 0x80, downlink: 0xff00, port: 0xe000, plane-shift: 2}}");
	expect_sound(shape("srv6", 1, 4, 2, 6) + "addresses: fd00::/123");
	expect_sound(shape("srv6", 1, 1, 2, 6) + "addresses: fd00::/112");
	expect_sound(shape("ecmp", 1, 1, 2, 6) + "addresses: 10.0.0.0/24");
}

TEST(Walk, EachCountAtItsLimit)
{
	for (const char *mode : { "ecmp", "stev", "srv6" }) {
		expect_sound(shape(mode, 1, 1, 1, 1));
		expect_sound(shape(mode, 16, 2, 2, 2));
		expect_sound(shape(mode, 1, 2, 1024, 1));
		expect_sound(shape(mode, 1, 2, 1, 1024));
		expect_sound(shape(mode, 1, 1024, 1, 1) + "hosts: [a, {leaf: 1023}, {leaf: 512}]");
	}
	expect_sound(shape("stev", 16, 2, 16, 2) + "addresses: 10.0.0.0/8");
	expect_sound(shape("stev", 1, 2, 1024, 2) + "addresses: 10.0.0.0/8");
}

TEST(Walk, APacketForNobodyIsDropped)
{
	Network network(generate(shape("ecmp", 1, 2, 2, 2)), false);

	for (const char *nobody : { "fd00:1::9", "fd00:1::1:9", "fd00:1::7:1" })
		EXPECT_TRUE(network.walk(network.port("h0", "eth1"), { parse_address("", nobody) })
				    .empty());
}

} // namespace
} // namespace mrcctl::model
