// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "traffic.h"

#include "text.h"

namespace mrcctl {
namespace {

void add_growth(PlaneTraffic &traffic, const mrcnl_tally &now, const mrcnl_tally &before)
{
	traffic.sent += now.sent - before.sent;
	traffic.resent += now.resent - before.resent;
	traffic.marked += now.marked - before.marked;
	traffic.trimmed += now.trimmed - before.trimmed;
	traffic.rtt_sum += now.rtt_sum - before.rtt_sum;
	traffic.rtt_samples += now.rtt_samples - before.rtt_samples;
}

// `place` gives the planes that a tally counts for.
void add_all(const std::vector<mrcnl_tally> &now, const std::vector<mrcnl_tally> &before,
	     auto place)
{
	std::map<std::pair<uint64_t, uint32_t>, mrcnl_tally> earlier;

	for (const mrcnl_tally &tally : before)
		earlier[{ tally.id, tally.plane }] = tally;
	for (const mrcnl_tally &tally : now) {
		const mrcnl_tally &old = earlier[{ tally.id, tally.plane }];

		// A device that was made anew counts from 0.
		add_growth(place(tally)[tally.plane], tally,
			   old.sent > tally.sent ? mrcnl_tally{} : old);
	}
}

void find_shares(Traffic::Planes &planes)
{
	double total = 0;

	for (const auto &[number, plane] : planes)
		total += static_cast<double>(plane.sent);
	for (auto &[number, plane] : planes)
		plane.share = static_cast<double>(plane.sent) / std::max(total, 1.0);
}

} // namespace

Tallies::Tallies(Kernel &kernel, const char *dev)
	: planes(kernel.list(mrcnl_list_plane_tallies, dev)),
	  peers(kernel.list(mrcnl_list_peer_tallies, dev)), qps(kernel.list(mrcnl_list_qps, dev))
{
}

Traffic::Traffic(const Tallies &now, const Tallies &before)
{
	add_all(now.planes, before.planes, [&](const mrcnl_tally &) -> Planes & { return planes; });
	add_all(now.peers, before.peers, [&](const mrcnl_tally &tally) -> Planes & {
		return peers[address_text(tally.peer)];
	});

	for (const mrcnl_qp &qp : now.qps) {
		uint16_t bad[MRCNL_MAX_PLANES];

		std::memcpy(bad, qp.plane_bad_evs.bytes, sizeof(bad));
		for (auto &[number, plane] : planes) {
			if (!bad[number - 1])
				continue;
			plane.bad_evs += bad[number - 1];
			peers[address_text(qp.remote)][number].bad_evs += bad[number - 1];
		}
	}

	find_shares(planes);
	for (auto &[address, ways] : peers)
		find_shares(ways);
}

Line describe_totals(const PlaneTraffic &traffic)
{
	return { { "sent", traffic.sent },
		 { "share", percentage(traffic.share) },
		 { "rtt", rounded_time(traffic.rtt()) },
		 { "marked", traffic.marked },
		 { "trimmed", traffic.trimmed },
		 { "resent", traffic.resent },
		 { "bad-evs", traffic.bad_evs } };
}

} // namespace mrcctl
