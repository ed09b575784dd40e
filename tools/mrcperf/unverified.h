/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A stream of plain writes that nobody checks, in which the server takes no part.
#pragma once

#include "stream.h"

namespace mrcperf {

void send_unverified(const Session &session, const Offer &target, const Begin &stream);

} // namespace mrcperf
