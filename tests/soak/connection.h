// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Both ends of a connection are in one process, which therefore knows what must be where.
#pragma once

#include "soak.h"

constexpr size_t buffer_size = 256 << 10;

// What the faults never excuse, unlike the errors that the helpers throw.
struct Wrong : std::logic_error {
	using logic_error::logic_error;
};

void require(bool holds, const char *rule);

Host open_host(int number);
// A completion that is due, or nothing if it is an error.
std::optional<ibv_wc> next_completion(ibv_cq *cq);
// Cuts a buffer into at most 16 messages, large and small. Returns where each ends.
std::vector<size_t> cut_buffer(Random &random);
Path random_path(Random &random);

class Connection {
public:
	virtual ~Connection() = default;

	// The bytes that it moved and verified, or nothing if the connection broke.
	virtual std::optional<size_t> send_batch() = 0;
	// Only after a batch, and as the last thing. False if this kind cannot.
	virtual bool deregister_under_traffic() = 0;
};

std::unique_ptr<Connection> connect_writes(int from, int to, Random &random);
std::unique_ptr<Connection> connect_mixed(Traffic kind, int from, int to, Random &random);
std::unique_ptr<Connection> connect_datagrams(int from, int to, Random &random);
