/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Round trips of one size. The server returns each write or SEND, and both ends verify it.
// A READ or an atomic is a round trip by itself.
#pragma once

#include "stream.h"

namespace mrcperf {

// Slots at each end, and receives. The server checks one message while the next may be arriving.
constexpr uint32_t echo_slots = 2;
// So that a late acknowledgement does not hold up an echo.
constexpr uint32_t echo_sends = 4;

void measure_latency(const Session &session, const Offer &target, const Begin &stream);
void echo_stream(const Session &session, const Echo &echo);

} // namespace mrcperf
