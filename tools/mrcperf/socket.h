/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Setting up TCP connections.
#pragma once

#include <cstdint>
#include <string>

namespace mrcperf {

// Both return a connected descriptor. An empty host means every address.
int accept_one(const std::string &host, uint16_t port);
int connect_patiently(const std::string &host, uint16_t port, double seconds);

} // namespace mrcperf
