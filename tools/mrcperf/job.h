/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One rank's part in a collective run, from first contact to the last size.
#pragma once

#include "device.h"
#include "report.h"

namespace mrcperf {

// Throws on every rank if any of them fails.
void run_collective(const Options &options, const Device &device, Report &report);

} // namespace mrcperf
