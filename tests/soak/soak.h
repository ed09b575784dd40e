/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The soak: processes write between the lab's hosts and check every byte, while things break.
#pragma once

#include <atomic>
#include <random>

#include "objects.h"

constexpr int hosts = 4;

using Random = std::mt19937_64;

// In memory that all the processes share.
struct Progress {
	// By sending and receiving host.
	std::atomic<uint64_t> batches[hosts][hosts];
	std::atomic<uint64_t> bytes;
	std::atomic<uint64_t> connections;
	std::atomic<uint64_t> broken_connections;
	std::atomic<uint64_t> deregistrations;
	// A wrong byte, or a write that never ended. The process has said which.
	std::atomic<bool> failed;
};

// Writes from @from to any host, over one connection after another, until it is killed.
[[noreturn]] void send_for_ever(int from, uint64_t seed, Progress &progress);

// Shell commands for one host. Faults on different hosts can be mended in any order.
struct Fault {
	const char *name;
	std::string cause;
	std::string mend;
};

// The @number-th kind, counting round.
Fault fault_of(size_t number, int host, Random &random);
// Deletes a host's namespace. The mending wires the whole fabric anew.
Fault lost_namespace(int host);
