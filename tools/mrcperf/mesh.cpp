// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mesh.h"

#include <arpa/inet.h>

namespace mrcperf {

Mesh::Mesh(Group &group, Connection &connection, const std::vector<uint32_t> &peers,
	   uint32_t receives)
	: group_(group), connection_(connection)
{
	for (const uint32_t rank : peers) {
		qp_of_rank_.resize(std::max<size_t>(qp_of_rank_.size(), rank + 1));
		qp_of_rank_[rank] = peers_.size();
		connection.post_receives(receives, peers_.size());
		peers_.push_back({ rank });
	}
}

void Mesh::connect(const std::vector<Offer> &offers)
{
	for (size_t qp = 0; qp < peers_.size(); qp++) {
		peers_[qp].offer = offers[qp];
		connection_.connect(offers[qp].address, qp);
	}
}

std::span<uint8_t> Mesh::memory(uint64_t offset, uint64_t bytes) const
{
	return connection_.buffer().subspan(offset, bytes);
}

void Mesh::write(uint32_t rank, std::span<const uint8_t> data, uint64_t offset)
{
	const size_t qp = qp_of_rank_[rank];
	Peer &peer = peers_[qp];

	connection_.post(data, peer.offer.buffer + offset, peer.offer.rkey, peer.written++, qp);
	connection_.flush();
	in_flight_++;
}

void Mesh::receive(uint32_t rank)
{
	Peer &peer = peers_[qp_of_rank_[rank]];

	while (peer.received == peer.arrived)
		make_progress();
	peer.received++;
}

void Mesh::drain()
{
	while (in_flight_)
		make_progress();
}

void Mesh::make_progress()
{
	group_.tend();
	try {
		for (const ibv_wc &wc : connection_.await(group_, Time::max()))
			take(wc);
	} catch (const CompletionError &error) {
		fail("on the QP to rank {}: {}", peers_[error.qp].rank, error.what());
	}
}

void Mesh::take(const ibv_wc &wc)
{
	Peer &peer = peers_[qp_of(wc)];

	if (!is_receive(wc)) {
		in_flight_--;
		return;
	}
	if (ntohl(wc.imm_data) != peer.arrived)
		fail("immediate {} came from rank {} in place of {}", ntohl(wc.imm_data), peer.rank,
		     peer.arrived);
	peer.arrived++;
	connection_.post_receives(1, qp_of(wc));
}

} // namespace mrcperf
