// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Measures with padded probes how large a packet each plane carries to a peer.
#pragma once

#include "peer.h"

namespace mrcctl::doctor {

// Sizes are those of the outermost IP packet.
struct ProbedMtu {
	uint32_t plane;
	// The largest that a QP with the device's path MTU sends.
	uint32_t needed;
	// The largest that passed, up to `needed`.
	uint32_t mtu;
	// If that is `needed`, the entropies of any paths that still pass only smaller ones.
	std::vector<uint32_t> narrow_paths;
};

// Leaves out the planes that are down, dead or too lossy to tell, and those on which no padded
// probe is answered. Returns nothing if the driver refuses to probe.
std::vector<ProbedMtu> probe_mtus(const Device &device, Peer &peer);

} // namespace mrcctl::doctor
