// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The diagnosis, against a model of one plane that forwards each loop uSID by uSID.
#include <cmath>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "diagnosis.h"
#include "text.h"

namespace mrcctl::map {
namespace {

constexpr Usid host = 0x3100, first_leaf = 0x1100, first_spine = 0x2100;

struct Model {
	Path block;
	bool names_switches;
	Usid leaves = 3;
	Usid spines = 3;
	// Of packets from one node to another; 0 as the second stands for any.
	std::map<std::pair<Usid, Usid>, double> losses = {};

	Model with_link(Usid a, Usid b, double loss) const
	{
		Model model = *this;

		model.losses[{ a, b }] = model.losses[{ b, a }] = loss;
		return model;
	}

	Path path(Path usids) const
	{
		if (names_switches)
			usids.insert(usids.begin(), first_leaf);
		usids.insert(usids.begin(), block.begin(), block.end());
		usids.resize(8);
		return usids;
	}

	Topology topology() const
	{
		std::vector<Path> own, others = { path({ host + 9 }) };

		for (Usid spine = first_spine; spine < first_spine + spines; spine++) {
			own.push_back(path({ spine, first_leaf, host }));
			for (Usid leaf = 1; leaf < leaves; leaf++)
				others.push_back(path({ spine, first_leaf + leaf, host + leaf }));
		}
		return { own, others };
	}

	double delivery(const mrcnl_bytes &loop) const
	{
		Path words = to_path(loop), nodes = { host };
		double share = 1;

		if (!names_switches)
			nodes.push_back(first_leaf);
		for (size_t i = 0; i < words.size(); i++) {
			if (i % 8 < block.size())
				EXPECT_EQ(words[i], block[i % 8]);
			else if (words[i])
				nodes.push_back(words[i]);
		}
		EXPECT_EQ(nodes.back(), host);
		EXPECT_EQ(nodes[nodes.size() - 2], first_leaf);
		for (const auto &[way, loss] : losses)
			for (size_t i = 1; i < nodes.size(); i++)
				if (way.first == nodes[i - 1] &&
				    (!way.second || way.second == nodes[i]))
					share *= 1 - loss;
		return share;
	}

	// With a seed the losses are drawn, and their figures left out.
	std::string faults(unsigned seed = 0, uint32_t sent = 10000) const
	{
		std::mt19937 random(seed);
		std::string list;
		auto prober = [&](const Paths &loops, const ProbePlan &) {
			std::vector<ProbeResult> results;

			for (const mrcnl_probe &loop : loops) {
				double share = delivery(loop.path);
				uint32_t received =
					seed ? std::binomial_distribution(sent, share)(random) :
					       std::lround(sent * share);

				results.push_back({ .sent = sent, .received = received });
			}
			return results;
		};
		Examiner examiner(prober, {}, {});

		for (const Finding &finding : diagnose({ { 1, topology() } }, {}, examiner))
			if (is_faulty(finding.health) && !finding.blamed)
				list += fmt::format(
					"{}{}{};", finding.name(),
					seed ? "" : fmt::format(" {:.0f}%", 100 * finding.loss),
					finding.or_switch ? " or " + label(*finding.or_switch) :
							    "");
		return list;
	}
};

class EveryLayout : public testing::TestWithParam<int> {
protected:
	Model model = { GetParam() & 1 ? Path{ 0xfcbb } : Path{ 0xfcbb, 0xbb00 }, GetParam() < 2 };
};

INSTANTIATE_TEST_SUITE_P(Map, EveryLayout, testing::Range(0, 4));

TEST_P(EveryLayout, NamesLinks)
{
	EXPECT_EQ(model.faults(), "");
	EXPECT_EQ(model.with_link(0x1100, 0x2101, 1).faults(), "leaf:1100-spine:2101 100%;");
	EXPECT_EQ(model.with_link(0x1100, 0x2101, 0.1).faults(), "leaf:1100-spine:2101 10%;");
	EXPECT_EQ(model.with_link(0x1102, 0x2100, 0.1).faults(), "spine:2100-leaf:1102 10%;");
	EXPECT_EQ(model.with_link(host, 0x1100, 1).faults(),
		  "host:3100-leaf:1100 100% or leaf:1100;");
	EXPECT_EQ(model.with_link(host, 0x1100, 0.1).with_link(0x1101, 0x2102, 0.2).faults(),
		  "host:3100-leaf:1100 10% or leaf:1100;spine:2102-leaf:1101 20%;");
	EXPECT_EQ(model.with_link(0x1100, 0x2101, 0.005).faults(), "");
}

TEST_P(EveryLayout, NamesSwitches)
{
	EXPECT_EQ(model.with_link(0x2101, 0, 1).faults(), "spine:2101 100%;");
	EXPECT_EQ(model.with_link(0x2101, 0, 0.1).faults(), "spine:2101 10%;");
	EXPECT_EQ(model.with_link(0x1102, 0, 1).faults(), "leaf:1102 100%;");
	EXPECT_EQ(model.with_link(0x1100, 0, 0.1).faults(), "leaf:1100 10%;");
}

TEST_P(EveryLayout, SaysWhenItCannotTell)
{
	model.spines = 1;
	EXPECT_EQ(model.with_link(0x2100, 0, 1).faults(),
		  "leaf:1100-spine:2100 100% or spine:2100;");
	EXPECT_EQ(model.with_link(0x1101, 0, 1).faults(),
		  "spine:2100-leaf:1101 100% or leaf:1101;");
}

TEST_P(EveryLayout, ChanceBlamesNoInnocentLink)
{
	for (unsigned seed = 1; seed <= 200; seed++) {
		EXPECT_EQ(model.with_link(0x1100, 0x2101, 0.1).faults(seed, 200),
			  "leaf:1100-spine:2101;");
		EXPECT_EQ(model.with_link(host, 0x1100, 0.1).faults(seed, 200),
			  "host:3100-leaf:1100 or leaf:1100;");
	}
}

Path path(const char *text)
{
	return to_path(parse_path("path", text));
}

std::string loop_text(const Topology &topology, Usid spine)
{
	return to_text(path_words(topology.loop({ topology.home(spine) })));
}

TEST(Topology, ALocalRouteToItselfServesWhereItNamesTheLeaf)
{
	EXPECT_EQ(loop_text({ { path("a:b:11:31::") }, { path("a:b:11:27:15:32::") } }, 0x27),
		  "a:b:11:27:11:31::");
	EXPECT_THROW(Topology({ path("a:b:31::") }, { path("a:b:27:15:32::") }),
		     std::runtime_error);
}

TEST(Topology, ReadsBothKindsOfSrh)
{
	EXPECT_EQ(loop_text({ { path("a:11:27::,a:11:31::") }, { path("a:11:27::,a:15:32::") } },
			    0x27),
		  "a:11:27:11:31::");
	EXPECT_EQ(loop_text({ { path("a:b:27:11:31::,a:b:27:11:31::") }, {} }, 0x27),
		  "a:b:27:11:31::");
}

TEST(Topology, APrefixLeavesItsHostsBitsOpen)
{
	mrcnl_route route{};

	route.tmpl = parse_path("template", "a:b:1000:2000:1000:3000::");
	route.patches = { 4,
			  { { MRC_PATCH_FROM_PLANE, 0, 4, 36, 0 },
			    { MRC_PATCH_FROM_EV, 10, 4, 60, 0 },
			    { MRC_PATCH_FROM_PEER, 8, 8, 72, 0 },
			    { MRC_PATCH_FROM_PEER, 0, 8, 88, -1 } } };
	EXPECT_EQ(fill_template(route, parse_prefix("prefix", "fd00::507"), 2, 0xcc00),
		  path("a:b:1200:2003:1005:3006::"));
	EXPECT_EQ(fill_template(route, parse_prefix("prefix", "fd00::500/120"), 2, 0xcc00),
		  (Path{ 0xa, 0xb, 0x1200, 0x2003, 0x1005, any_usid, 0, 0 }));
}

} // namespace
} // namespace mrcctl::map
