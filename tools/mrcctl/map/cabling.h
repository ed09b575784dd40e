/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What a fabric file adds to the findings: their names, and where a dead port's cable leads.
#pragma once

#include <array>

#include "diagnosis.h"

namespace mrcctl::map {

// The node that a part of a finding is. `host` is the one that runs the survey.
fabric::Node node_of(const fabric::Design &design, uint32_t host, const Finding &finding,
		     Part part);
// The two ports of a link, in the order of its parts.
std::array<fabric::End, 2> ends_of(const fabric::Design &design, uint32_t host,
				   const Finding &link);
// As in p1l0:swp3.
std::string end_name(const fabric::Design &design, fabric::End end);

// Turns those links into miscabled ones that can be shown to lead somewhere else.
void trace_cables(const fabric::Design &design, uint32_t host, const Fabric &fabric,
		  const Examiner &examiner, std::vector<Finding> &findings);

} // namespace mrcctl::map
