/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What became of the data that a device sent, by plane and by peer.
#pragma once

#include <map>

#include "kernel.h"
#include "output.h"

namespace mrcctl {

// A device's counts at one moment.
struct Tallies {
	Tallies() = default;
	Tallies(Kernel &kernel, const char *dev);

	std::vector<mrcnl_tally> planes, peers;
	std::vector<mrcnl_qp> qps;
};

struct PlaneTraffic {
	uint64_t sent = 0, resent = 0, marked = 0, trimmed = 0;
	uint64_t rtt_sum = 0, rtt_samples = 0;
	// Now, over all QPs.
	uint64_t bad_evs = 0;
	// Of the data packets that all planes sent.
	double share = 0;

	// In nanoseconds, or 0 if nothing was answered.
	uint64_t rtt() const
	{
		return rtt_samples ? rtt_sum / rtt_samples : 0;
	}
};

// What has happened since `before`, or else in all.
struct Traffic {
	using Planes = std::map<uint32_t, PlaneTraffic>;

	Traffic() = default;
	explicit Traffic(const Tallies &now, const Tallies &before = {});

	Planes planes;
	// By address_text().
	std::map<std::string, Planes> peers;
};

Line describe_totals(const PlaneTraffic &traffic);

} // namespace mrcctl
