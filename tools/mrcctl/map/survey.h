/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One look at a device's routes, and at the fabric that they lead through.
#pragma once

#include "diagnosis.h"
#include "output.h"

namespace mrcctl::map {

struct Request {
	std::string dev;
	// If a fabric file was given, what it says, and which of its hosts this is.
	std::optional<fabric::Design> design;
	uint32_t host = 0;
	Limits limits;
	// The IP packet that links must pass, or 0 for that of the device's full packets.
	uint32_t size = 0;
	// A watch goes on and on, so it sends only small probes, and only round loops.
	bool watching = false;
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
	// For each plane, the prefixes whose hosts and leaves the routes do not give away.
	std::map<uint32_t, Words> unseen_hosts, unseen_leaves;
};

bool has_srv6_routes(Kernel &kernel, const char *dev);
// Those that the device has QPs with.
std::vector<in6_addr> current_peers(Kernel &kernel, const char *dev);
// Its probes come from `source`, which is also where those go that name no peer.
Examiner make_examiner(Kernel &kernel, const Request &request, const in6_addr &source,
		       uint32_t overhead, uint32_t rounds);

// Throws if the routes give no loops, and says why.
Survey take_survey(Kernel &kernel, const Request &request);

// What a command prints for one link, switch or peer.
struct Report {
	Health health;
	Line line;
};

Record describe(const Request &request, const Finding &finding);
// The state, and the figures that show it.
Line describe_health(Health health, double loss, const Reading &reading);
std::vector<Report> report_links(Kernel &kernel, const Request &request);
// Where the switches choose the way: how each plane reaches each peer.
std::vector<Report> report_peers(Kernel &kernel, const Request &request);

// Surveys until it is interrupted, and keeps the device's traffic off what is faulty.
void watch(Kernel &kernel, const Request &request, Format format);

} // namespace mrcctl::map
