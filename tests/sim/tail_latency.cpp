// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tail_latency.h"

namespace sim {
namespace {

constexpr u32 message_size = 4096;
constexpr size_t exchanges = 10000;

// The sorted times from posting a request to having its response. The QP's very first count too.
std::vector<Time> ping_pong(const Topology &topology, u64 seed, mrc_operation op)
{
	World world(topology, seed);
	Qp &client = world.connect(0, 1, { .ordered = op == MRC_SEND });
	std::vector<Time> times;
	const auto carry = [&](Qp &qp) {
		const u64 goal = qp.ledger.bytes_placed + message_size;

		qp.post({ op, message_size, op == MRC_WRITE });
		qp.ring();
		require(world.clock.run_until([&] { return qp.ledger.bytes_placed == goal; },
					      10 * second),
			"every message arrives");
	};

	set_path_loss(world, 0.01);
	while (times.size() < exchanges) {
		const Time start = world.clock.now();

		carry(client);
		carry(client.far_end());
		times.push_back(world.clock.now() - start);
	}
	std::ranges::sort(times);
	return times;
}

} // namespace

Report tail_latency(u64 seed)
{
	Report report;

	for (const Time nominal : { 12 * us, 200 * us, 20 * ms }) {
		for (const mrc_operation op : { MRC_WRITE, MRC_SEND }) {
			Topology topology = datacentre(seed).topology;

			if (nominal > 12 * us)
				topology.link.delay = nominal / 8;

			const auto rtt = static_cast<double>(topology.rtt());
			const Time tail = ping_pong(topology, seed, op)[exchanges * 999 / 1000 - 1];

			report.figures.push_back({ std::to_string(nominal / us) + " us, " +
							   (op == MRC_SEND ? "SEND" : "WRITE") +
							   ": 99.9%",
						   static_cast<double>(tail) / rtt, "RTTs",
						   Figure::Goal::below, 8 + 200 * us / rtt });
		}
	}
	return report;
}

} // namespace sim
