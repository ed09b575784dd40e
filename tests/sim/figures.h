// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the experiments share: their kinds of figure, and the fabric that most start from.
#pragma once

#include <algorithm>

#include "experiments.h"
#include "scenario.h"

namespace sim {

inline Figure at_least(std::string name, double share, double target)
{
	return { std::move(name), 100 * share, "%", Figure::Goal::at_least, target };
}

inline Figure below(std::string name, double share, double target)
{
	return { std::move(name), 100 * share, "%", Figure::Goal::below, target };
}

inline Figure share_of(std::string name, double share)
{
	return { std::move(name), 100 * share, "%" };
}

inline Figure no_errors(const std::string &name, u64 errors)
{
	return { name + ": error completions", static_cast<double>(errors), "", Figure::Goal::below,
		 1 };
}

inline double ratio(u64 part, u64 whole)
{
	return static_cast<double>(part) / static_cast<double>(whole);
}

// 4 x 100 Gb/s with an RTT of 12 us, and as many spines as a leaf has hosts, or 4 at least.
inline Scenario datacentre(u64 seed, unsigned leaves = 2, unsigned hosts_per_leaf = 1)
{
	Scenario scenario;

	scenario.seed = seed;
	scenario.topology.leaves = leaves;
	scenario.topology.hosts = leaves * hosts_per_leaf;
	scenario.topology.spines = std::max(hosts_per_leaf, 4U);
	scenario.topology.trim = true;
	return scenario;
}

} // namespace sim
