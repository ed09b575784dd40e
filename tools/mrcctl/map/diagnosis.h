/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Which paths to probe, and what their readings say about the links and switches.
#pragma once

#include <string>

#include "examine.h"
#include "topology.h"

namespace mrcctl::map {

using fabric::Role;

// From best to worst. A part is unknown if another fault hides it.
enum class Health {
	ok,
	unknown,
	slow,
	small_mtu,
	lossy,
	dead,
	miscabled
};

inline bool is_faulty(Health health)
{
	return health > Health::unknown;
}

// A switch, or the downlink of a host.
struct Part {
	Role role;
	Usid usid;
};

// As in leaf:1100.
std::string label(Part part);

struct Finding {
	uint32_t plane;
	// A switch, or the ends of a link with the nearer first.
	std::vector<Part> parts;
	Health health;
	// The share of packets that it loses, in each direction if it is a link.
	double loss;
	Reading reading;
	// The paths that it lies on. any_usid matches all, so with two it is the whole plane.
	Hop affects;
	// A switch whose failure would look the same.
	std::optional<Part> or_switch = {};
	// The switch that is named in its place.
	std::optional<Part> blamed = {};
	// Of the link of another host, that host.
	std::optional<in6_addr> peer = {};
	// Of a miscabled link: one of its ports, and where that leads. See cabling.h.
	std::string port = {}, leads_to = {};

	// As in leaf:1100-spine:2101.
	std::string name() const;
};

using Fabric = std::map<uint32_t, Topology>;

struct Limits {
	// A link that loses this share or more is lossy.
	double loss = 0.01;
	// Leave out the links of other leaves.
	bool near = false;
};

struct Verdict {
	Health health;
	// Of what the parent delivers.
	double share;
};

// Of what a path crosses, there and back, beyond a shorter one.
Verdict judge(const Reading &path, const Reading &parent, double threshold);
Verdict judge(const Reading &path, double threshold);

// Every link has a finding. A path with no peer is a loop.
std::vector<Finding> diagnose(const Fabric &fabric, const Limits &limits, Examiner &examiner);

} // namespace mrcctl::map
