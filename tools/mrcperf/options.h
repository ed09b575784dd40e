/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mrcperf {

enum class Command {
	server,
	client,
	bw,
	lat,
	allreduce,
	alltoall
};

inline const char *name_of(Command command)
{
	constexpr const char *names[] = {
		"server", "client", "bw", "lat", "allreduce", "alltoall"
	};

	return names[static_cast<int>(command)];
}

inline bool is_collective(Command command)
{
	return command == Command::allreduce || command == Command::alltoall;
}

// What the client, or rank 0, decides for all QPs.
struct QpSettings {
	std::string type = "rc";
	uint32_t psn = 0;
	uint32_t mtu = 0; // bytes, or 0 for the most that all ports allow
	uint32_t timeout = 18; // 1 s, so that a slow path is not taken for a dead one
	uint32_t retry = 7;
	bool dynamic_mpr = false;
};

struct Options {
	Command command = Command::client;
	std::string host; // the server's, or rank 0's
	std::string bind; // where those two listen
	uint16_t port = 18616;
	std::string device;
	std::optional<uint32_t> gid_index;
	double peer_timeout = 60;
	uint32_t rank = 0;
	uint32_t ranks = 2;

	double interval = 1;
	bool json = false;
	bool quiet = false;

	QpSettings qp;
	std::vector<uint64_t> sizes = { 64 << 10 };
	std::optional<uint32_t> depth;
	std::optional<uint64_t> count;
	double seconds = 5;
	uint64_t warmup = 0;
	bool spin = false;
	bool unverified = false;
	uint32_t qps = 1;
};

// Exits after --help or --version, and with status 2 after a mistake.
Options parse_options(int argc, char **argv);

} // namespace mrcperf
