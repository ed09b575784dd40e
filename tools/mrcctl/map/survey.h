/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One look at a device's routes, and at the fabric that they lead through.
#pragma once

#include "diagnosis.h"
#include "output.h"

namespace mrcctl::map {

struct Request {
	std::string dev;
	Limits limits;
	// No peer's rate limit applies to a loop.
	ProbePlan plan = { .rounds = 200, .gap = std::chrono::microseconds(20) };
	// Between the surveys of a watch.
	std::chrono::nanoseconds interval = std::chrono::seconds(1);
};

// An EV of a profile that SRv6 routes use.
struct RoutedEv {
	mrcnl_ev ev;
	// Where those routes take it, if that is to another leaf.
	std::set<Hop> hops;
};

struct Survey {
	std::map<uint64_t, std::vector<RoutedEv>> profiles;
	std::vector<Finding> findings;
};

// Throws if the routes give no loops, and says why.
Survey take_survey(Kernel &kernel, const Request &request);
Record describe(const Request &request, const Finding &finding);

// Surveys until it is interrupted, and keeps the device's traffic off what is faulty.
void watch(Kernel &kernel, const Request &request, Format format);

} // namespace mrcctl::map
