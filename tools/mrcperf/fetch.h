// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// READs and atomics, which the client verifies. The server only lays out what they fetch.
//
// READ N starts N % (depth + 1) words into the server's pattern, so it differs throughout from the
// others in flight, and from what its slot held before. Atomic N takes the server's first word from
// word N of that pattern to word N + 1, so one that runs twice or out of turn shows in the next.
#pragma once

#include "stream.h"

namespace mrcperf {

// What the server needs beyond a message's size.
uint64_t fetch_margin(uint32_t depth);

void begin_fetches(const Session &session, const Begin &stream);
void post_fetch(const Session &session, const Offer &target, const Begin &stream, uint64_t message);
void verify_fetch(const Session &session, const Begin &stream, uint64_t message, const ibv_wc &wc);

void fetch_stream(const Session &session, const Offer &target, const Begin &stream);
void serve_fetches(const Session &session, const Begin &stream);

} // namespace mrcperf
