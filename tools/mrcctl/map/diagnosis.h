/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Which loops to probe, and what their losses say about the links and switches.
#pragma once

#include <functional>
#include <string>

#include "prober.h"
#include "topology.h"

namespace mrcctl::map {

// From best to worst. A part is unknown if a fault nearer to this host hides it.
enum class Health {
	ok,
	unknown,
	lossy,
	dead
};

inline bool is_faulty(Health health)
{
	return health >= Health::lossy;
}

struct Finding {
	uint32_t plane;
	bool is_switch;
	// As in leaf:1100-spine:2101.
	std::string name;
	Health health;
	// The share of packets that it loses, in each direction if it is a link.
	double loss;
	ProbeResult probes;
	// A switch whose failure would look the same, or "".
	std::string or_switch;
	// The paths that it lies on. any_usid matches all, so with two it is the whole plane.
	Hop affects;
};

using Fabric = std::map<uint32_t, Topology>;
// Sends as many probes round each loop.
using Prober = std::function<std::vector<ProbeResult>(const std::vector<mrcnl_probe> &)>;

struct Limits {
	// A link that loses this share or more is lossy.
	double loss = 0.01;
	// Leave out the links between the spines and other leaves.
	bool near = false;
};

std::vector<Finding> diagnose(const Fabric &fabric, const Limits &limits, const Prober &prober);

} // namespace mrcctl::map
