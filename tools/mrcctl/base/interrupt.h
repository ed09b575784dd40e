/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// For commands that run until they are told to stop.
#pragma once

#include <chrono>

namespace mrcctl {

using Clock = std::chrono::steady_clock;

// From now on, SIGINT and SIGTERM only make interrupted() true.
void catch_interrupts();
bool interrupted();

// Returns at the deadline, once interrupted, or when `fd` is readable unless it is -1.
void wait_until(Clock::time_point deadline, int fd = -1);

} // namespace mrcctl
