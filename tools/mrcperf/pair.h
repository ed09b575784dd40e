/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A client's or a server's part in a run, from first contact to the last size.
#pragma once

#include "device.h"
#include "report.h"

namespace mrcperf {

// Throws at both ends if either fails.
void run_pair(const Options &options, const Device &device, Report &report);

} // namespace mrcperf
