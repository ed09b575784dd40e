/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The soak: processes move data between the lab's hosts and check every byte, while things break.
#pragma once

#include <array>
#include <atomic>
#include <random>

#include "objects.h"

constexpr int hosts = 4;

using Random = std::mt19937_64;

// The three in the middle mix every operation of RC.
enum class Traffic {
	writes,
	mixed,
	srq,
	rdma_cm,
	datagrams
};

constexpr std::array traffic_names = { "writes", "mixed operations", "mixed operations with SRQs",
				       "mixed operations by rdma_cm", "datagrams" };

struct Tally {
	std::atomic<uint64_t> bytes;
	std::atomic<uint64_t> connections;
	std::atomic<uint64_t> broken_connections;
};

// In memory that all the processes share.
struct Progress {
	// By sending and receiving host.
	std::atomic<uint64_t> batches[hosts][hosts];
	Tally kinds[traffic_names.size()];
	std::atomic<uint64_t> deregistrations;
	// A wrong byte, or a request that never ended. The process has said which.
	std::atomic<bool> failed;
};

// Sends from @from to any host, over one connection after another, until it is killed.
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
