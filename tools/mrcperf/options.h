/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mrcperf {

// What the client decides for both QPs.
struct QpSettings {
	std::string type = "rc";
	uint32_t psn = 0;
	uint32_t mtu = 0; // bytes, or 0 for the most that both ports allow
	uint32_t timeout = 18; // 1 s, so that a slow path is not taken for a dead one
	uint32_t retry = 7;
	bool dynamic_mpr = false;
};

struct Options {
	bool is_server = false;
	std::string host; // the server's; for the server itself, where to listen
	uint16_t port = 18616;
	std::string device;
	std::optional<uint32_t> gid_index;
	double peer_timeout = 60;

	double interval = 1;
	bool json = false;
	bool quiet = false;

	QpSettings qp;
	std::vector<uint64_t> sizes = { 64 << 10 };
	std::optional<uint32_t> depth;
	std::optional<uint64_t> count;
	double seconds = 5;
};

// Exits after --help or --version, and with status 2 after a mistake.
Options parse_options(int argc, char **argv);

} // namespace mrcperf
