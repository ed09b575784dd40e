/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "kernel.h"

namespace mrcctl {

enum class Greeting : uint8_t {
	as_a_qp_would,
	always
};

// Has the device learn `peer`'s address on each plane, and waits for that: 3 s at most. Probes
// use those for the next 10 s. `source` may be ::. Returns nothing under SRv6, or for the
// device's own address.
std::vector<mrcnl_peer> greet_peer(Kernel &kernel, const char *dev, const in6_addr &source,
				   const in6_addr &peer, Greeting greeting);

} // namespace mrcctl
