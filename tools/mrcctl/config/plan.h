/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The requests that take a device from one state to another.
#pragma once

#include <functional>

#include "config.h"
#include "kernel.h"

namespace mrcctl::config {

struct Step {
	// add, change, delete, deny, allow or offline.
	std::string action;
	// dev, plane, format, profile, denials (of a profile), cc or route; and which.
	std::string object;
	std::string name;
	// What in the file calls for it.
	int line;
	std::function<void(Kernel &)> run;
};

// Touches only what differs, and adds before it deletes wherever the kernel lets it. The steps
// refer to `to`. Throws an Error if one of `qps` holds a profile that would have to go.
std::vector<Step> plan(const Device &from, const Device &to, const std::vector<mrcnl_qp> &qps);

} // namespace mrcctl::config
