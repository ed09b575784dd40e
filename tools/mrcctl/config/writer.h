/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Each object as the lines of YAML that describe it. Two are the same if their lines are.
#pragma once

#include "config.h"

namespace mrcctl::config {

using Lines = std::vector<std::string>;

Lines wire_lines(const mrcnl_dev &dev);
Lines lines_of(const mrcnl_format &format);
// Without its EVs.
Lines lines_of(const mrcnl_profile &profile);
Lines lines_of(const mrcnl_cc &cc);
Lines lines_of(const mrcnl_route &route);

} // namespace mrcctl::config
