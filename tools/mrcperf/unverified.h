/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A stream that nobody checks, in which the server at most replaces receives.
#pragma once

#include "stream.h"

namespace mrcperf {

void send_unverified(const Session &session, const Offer &target, const Begin &stream);

// The first posts @receives on each QP, all into the same memory. The second replaces them as
// they are used, and returns the client's next message.
void start_discarding(Connection &connection, uint32_t receives, size_t qps);
Message discard_sends(const Session &session);

} // namespace mrcperf
