// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the simulator takes from a fabric file. mrcctl's headers and the driver's use the same names
// for different things, so this one includes neither.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sim {

struct FabricFile {
	explicit FabricFile(const std::string &path);

	unsigned planes, leaves, spines;
	std::vector<unsigned> host_leaves;
	uint64_t rate, delay, ecn_min, ecn_max;
	// Of a packet with the most payload that fits, and the IP headers in it.
	unsigned pmtu, packet, ip_headers;
	bool ecn, trimming, ipv4, names_spines;
};

} // namespace sim
