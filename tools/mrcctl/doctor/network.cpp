// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether each plane is there and up.
#include <fmt/core.h>

#include "checks.h"

namespace mrcctl::doctor {

std::string plane_name(const mrcnl_plane &plane)
{
	return fmt::format("plane {} ({})", plane.number, plane.netdev);
}

void check_planes(const Device &device, Findings &findings)
{
	Check check(findings, "planes", device.dev.dev);
	Status loss = device.dev.state == MRC_LINK_STATE_UP ? Status::warning : Status::fault;

	if (device.planes.empty())
		check.add(Status::fault, "the device has no plane",
			  fmt::format("mrcctl plane add {} 1 netdev NETDEV", device.dev.dev));
	for (const mrcnl_plane &plane : device.planes) {
		if (plane.denied)
			check.add(loss, plane_name(plane) + " is denied",
				  fmt::format("mrcctl plane allow {} {}", plane.dev, plane.number));
		else if (plane.state != MRC_LINK_STATE_UP)
			check.add(loss, plane_name(plane) + " is down, or has no carrier",
				  fmt::format("ip link set dev {} up, and check its cable",
					      plane.netdev));
	}
	check.finish("every plane is up");
}

} // namespace mrcctl::doctor
