/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One rank's QPs to the ranks that it exchanges data with.
#pragma once

#include "connection.h"
#include "group.h"

namespace mrcperf {

class Mesh {
public:
	// @peers lists ranks in the order of the QPs of @connection. Posts @receives on each.
	Mesh(Group &group, Connection &connection, const std::vector<uint32_t> &peers,
	     uint32_t receives);

	// Takes each peer's offer, in order.
	void connect(const std::vector<Offer> &offers);
	std::span<uint8_t> memory(uint64_t offset, uint64_t bytes) const;

	// One message, from our memory to an offset in that of @rank.
	void write(uint32_t rank, std::span<const uint8_t> data, uint64_t offset);
	// Waits for the next message from @rank.
	void receive(uint32_t rank);
	// Waits until every write has completed.
	void drain();

private:
	// Counts of messages, which wrap as their immediates do.
	struct Peer {
		uint32_t rank;
		Offer offer = {};
		uint32_t written = 0;
		uint32_t arrived = 0;
		uint32_t received = 0;
	};

	void make_progress();
	void take(const ibv_wc &wc);

	Group &group_;
	Connection &connection_;
	std::vector<Peer> peers_;
	std::vector<size_t> qp_of_rank_;
	size_t in_flight_ = 0;
};

} // namespace mrcperf
