/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The command line.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mrcperf {

constexpr uint64_t max_message = 1ULL << 31;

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

enum class Op {
	write,
	send,
	read,
	cmp_swap,
	fetch_add
};

constexpr std::array op_names = { "write", "send", "read", "cmp-swap", "fetch-add" };

inline const char *name_of(Op op)
{
	return op_names[static_cast<int>(op)];
}

inline std::optional<Op> op_named(std::string_view name)
{
	for (size_t op = 0; op < op_names.size(); op++)
		if (name == op_names[op])
			return static_cast<Op>(op);
	return std::nullopt;
}

inline bool is_atomic(Op op)
{
	return op == Op::cmp_swap || op == Op::fetch_add;
}

// Whether the data comes back to the end that posts, with no part for the other's process.
inline bool is_fetch(Op op)
{
	return op == Op::read || is_atomic(op);
}

// What the client, or rank 0, decides for all QPs.
struct QpSettings {
	std::string type = "rc";
	uint32_t psn = 0;
	uint32_t mtu = 0; // bytes, or 0 for the most that all ports allow
	uint32_t timeout = 18; // 1 s, so that a slow path is not taken for a dead one
	uint32_t retry = 7;
	bool dynamic_mpr = false;
	// These two travel in a message of their own, Operation.
	Op op = Op::write;
	uint8_t max_rd_atomic = 0;
	// The client's own. Only unverified SENDs can come before their receives.
	uint8_t rnr_retry = 0;

	bool is_ud() const
	{
		return type == "ud";
	}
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
