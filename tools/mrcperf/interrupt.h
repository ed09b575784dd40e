/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Ending a run early but in good order.
#pragma once

namespace mrcperf {

// From now on SIGINT or SIGTERM only sets a flag; another, a second later, kills.
void catch_interrupts();
bool interrupted();

} // namespace mrcperf
