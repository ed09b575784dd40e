// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// map with a fabric file, against the generated tables, with every link faulty in turn.
#include <cmath>

#include <gtest/gtest.h>

#include "cabling.h"
#include "network.h"

namespace mrcctl::map {
namespace {

using Port = model::Network::Port;
using Faults = std::map<std::string, Health>;

constexpr uint32_t full_packet = 4228;
constexpr double rate = 1e9;

struct Link {
	double loss = 0;
	double rate = map::rate;
	uint32_t mtu = 9000;
};

class Survey : public testing::TestWithParam<std::tuple<const char *, bool>> {
protected:
	Survey()
		: file(std::string("version: 1\nmode: srv6\nplanes: 2\nleaves: 3\nspines: 3\n"
				   "hosts-per-leaf: 2\nsrv6: ") +
		       std::get<0>(GetParam())),
		  design(fabric::parse(file)),
		  network(model::generate(file), std::get<1>(GetParam()))
	{
		for (fabric::Node node : design.switches())
			for (uint32_t n = 0; node.role == Role::leaf && n < design.port_count(node);
			     n++)
				leaf_ports.push_back(&port({ node, n }));
	}

	Port &port(fabric::End end)
	{
		bool sonic = std::get<1>(GetParam()) && end.node.role != Role::host;

		return network.port(design.name(end.node), sonic ? design.sonic_port({ end.port }) :
								   design.port_name(end));
	}

	static std::string name_of(const Port *leaf_port)
	{
		return leaf_port->node + '-' + leaf_port->far->node;
	}

	// The ports of a probe and of its answer, which takes the uSIDs that the peer's routes would.
	std::vector<const Port *> way_of(const mrcnl_probe &probe)
	{
		auto way = network.walk(port({ { Role::host, probe.plane, 0 }, 0 }),
					model::wrapped(probe.path));
		std::string reached = way.empty() ? "" : way.back()->far->node;

		if (IN6_IS_ADDR_UNSPECIFIED(&probe.peer))
			return reached == "h0" ? way : decltype(way)();
		if (way.empty() || !IN6_ARE_ADDR_EQUAL(&network.addresses[reached], &probe.peer))
			return {};

		uint32_t host = std::stoi(reached.substr(1)), leaf = design.hosts[host].leaf;
		uint32_t arrival = way.back()->far->name.back() - '0';
		uint32_t plane = probe.answer_plane ? probe.answer_plane : arrival;
		Topology theirs(design, plane, host);
		std::vector<Hop> hops;

		// An entropy that the plane does not have draws any of its spines.
		if (leaf)
			hops.push_back({ theirs.spines.contains(probe.entropy) ?
						 probe.entropy :
						 theirs.spines.begin()->first,
					 design.srv6.usid(Role::leaf, plane, 0) });

		auto back = network.walk(
			port({ { Role::host, probe.answer_by_arrival ? arrival : plane, host },
			       0 }),
			model::wrapped(theirs.path(hops, design.srv6.usid(Role::host, plane, 0))));

		if (back.empty() || back.back()->far->node != "h0")
			return {};
		way.insert(way.end(), back.begin(), back.end());
		return way;
	}

	std::vector<ProbeResult> probe(const Paths &paths, const ProbePlan &plan)
	{
		std::vector<ProbeResult> results;

		for (const mrcnl_probe &path : paths) {
			std::vector<const Port *> way = way_of(path);
			double share = !way.empty(), slowest = rate;

			for (const Port *hop : way) {
				const Link &link = links[links.contains(hop) ? hop : hop->far];

				share *= path.size > link.mtu ? 0 : 1 - link.loss;
				slowest = std::min(slowest, link.rate);
			}

			// The host can send at four times the links' rate.
			double bits = 8e9 * path.size *
				      static_cast<double>(plan.quiet.count() ? results.size() : 0);

			results.push_back({ .sent = plan.rounds,
					    .received = static_cast<uint32_t>(
						    std::lround(share * plan.rounds)),
					    .min_rtt = static_cast<uint64_t>(5000 + bits / slowest -
									     bits / rate / 4),
					    .departure = static_cast<uint64_t>(bits / rate / 4) });
		}
		return results;
	}

	Faults faults()
	{
		Examiner examiner([&](auto paths, auto plan) { return probe(paths, plan); },
				  { .rounds = 200 }, { full_packet });
		Fabric fabric;
		Faults found;

		for (uint32_t plane = 1; plane <= design.planes; plane++) {
			Topology &topology =
				fabric.try_emplace(plane, design, plane, 0).first->second;

			for (const auto &[spine, leaves] : topology.spines)
				topology.entropies[spine] = spine;
		}
		findings = diagnose(fabric, {}, examiner);
		between_phases();
		trace_cables(design, 0, fabric, examiner, findings);
		std::erase_if(findings,
			      [](const Finding &f) { return f.blamed || f.health == Health::ok; });
		hidden = std::erase_if(
			findings, [](const Finding &f) { return f.health == Health::unknown; });
		for (const Finding &finding : findings) {
			Words names;

			for (Part part : finding.parts)
				names.insert(part.role == Role::leaf ? names.begin() : names.end(),
					     design.name(node_of(design, 0, finding, part)));
			found[join(names, "-")] = finding.health;
		}
		return found;
	}

	// Each cable keeps its leaf's end.
	static void swap_cables(Port *a, Port *b)
	{
		std::swap(a->far, b->far);
		a->far->far = a;
		b->far->far = b;
	}

	std::string file;
	fabric::Design design;
	model::Network network;
	std::vector<Port *> leaf_ports;
	std::map<const Port *, Link> links;
	std::vector<Finding> findings;
	size_t hidden = 0;
	std::function<void()> between_phases = [] {};
};

INSTANTIATE_TEST_SUITE_P(Map, Survey,
			 testing::Values(std::tuple{ "{behaviour: uN}", false },
					 std::tuple{ "{behaviour: uN}", true },
					 std::tuple{ "{behaviour: uA, block: \"5f00::/16\"}",
						     false }));

TEST_P(Survey, NamesEachFaultOfEachLinkAndNothingElse)
{
	const std::pair<Link, Health> kinds[] = { { { .loss = 1 }, Health::dead },
						  { { .loss = 0.05 }, Health::lossy },
						  { { .rate = rate / 5 }, Health::slow },
						  { { .mtu = 1500 }, Health::small_mtu } };

	EXPECT_EQ(faults(), Faults());
	for (const Port *link : leaf_ports) {
		for (auto [fault, health] : kinds) {
			links = { { link, fault }, { link->far, fault } };
			ASSERT_EQ(faults(), (Faults{ { name_of(link), health } }));
			EXPECT_EQ(findings[0].reading.mtu,
				  health == Health::small_mtu ? 1500U : 0U);
			EXPECT_NEAR(findings[0].reading.slow_rate,
				    health == Health::slow ? rate / 5 : 0, rate / 1000);
			EXPECT_NEAR(findings[0].loss, fault.loss, 0.005);
			EXPECT_TRUE(!hidden || link->far->node == "h0") << name_of(link);
		}
	}
}

TEST_P(Survey, SeesPastADeadUplink)
{
	for (const Port *link : { leaf_ports[2], leaf_ports[7] })
		links[link] = links[link->far] = { .loss = link == leaf_ports[2] ? 1 : 0.05 };
	EXPECT_EQ(faults(),
		  (Faults{ { "p1l0-p1s0", Health::dead }, { "p1l1-p1s0", Health::lossy } }));
}

TEST_P(Survey, AStrayLossHidesNoLossyLink)
{
	for (const Port *link : { leaf_ports[2], leaf_ports[7] })
		links[link] = links[link->far] = { .loss = link == leaf_ports[2] ? 0.0025 : 0.05 };
	EXPECT_EQ(faults(), (Faults{ { "p1l1-p1s0", Health::lossy } }));
}

TEST_P(Survey, TellsTwoSmallMtusApart)
{
	for (const Port *link : { leaf_ports[2], leaf_ports[8] })
		links[link] = links[link->far] = { .mtu = link == leaf_ports[2] ? 4200U : 1500U };
	ASSERT_EQ(faults(), (Faults{ { "p1l0-p1s0", Health::small_mtu },
				     { "p1l1-p1s1", Health::small_mtu } }));
	EXPECT_EQ(findings[0].reading.mtu, 4200U);
	EXPECT_EQ(findings[1].reading.mtu, 1500U);
}

TEST_P(Survey, TracesAnyTwoSwappedCablesOfOneTier)
{
	for (Port *a : leaf_ports) {
		for (Port *b : leaf_ports) {
			Faults expected = { { name_of(a), Health::miscabled },
					    { name_of(b), Health::miscabled } };

			if (a <= b || a->far->node[0] != b->far->node[0])
				continue;
			swap_cables(a, b);
			EXPECT_EQ(faults(), expected);
			swap_cables(a, b);
		}
	}
}

TEST_P(Survey, AHostThatIsOffOrBootingIsNotMiscabled)
{
	for (const Port *link : leaf_ports)
		if (link->far->node == "h2" || link->far->node == "h3")
			links[link] = links[link->far] = { .loss = 1 };
	between_phases = [&] {
		std::erase_if(links, [](const auto &link) {
			return link.first->node == "h3" || link.first->far->node == "h3";
		});
	};
	EXPECT_EQ(faults(), (Faults{ { "p1l1-h2", Health::dead },
				     { "p2l1-h2", Health::dead },
				     { "p1l1-h3", Health::dead },
				     { "p2l1-h3", Health::dead } }));
}

} // namespace
} // namespace mrcctl::map
