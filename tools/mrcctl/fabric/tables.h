/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What a switch or a host's network is to hold, in nobody's syntax.
#pragma once

#include "design.h"

namespace mrcctl::fabric {

// A port that has a cable. Links have link-local addresses, and neighbours find each other.
struct Port {
	End end;
	End far;
	std::string name;
	// With its prefix length.
	std::string address;
	std::string gateway;
};

Port describe_port(const Design &design, End end);

// A host's route by a plane loses to the one by its mrc netdev, to which IPv6 gives 256.
constexpr uint32_t plane_metric(uint32_t plane)
{
	return 1000 + plane;
}

struct Switch {
	// `port` is a place in `ports`.
	struct Route {
		std::string prefix;
		size_t port;
	};

	// A uSID that names a port (uA).
	struct PortSid {
		uint32_t usid;
		size_t port;
	};

	Node node;
	std::string name;
	std::vector<Port> ports;
	std::vector<Route> routes;
	// Without SRv6, what a leaf has no route for goes up these ports, by a hash or by its EV.
	std::vector<size_t> uplinks;
	// Except for what is in this prefix, if it is not empty.
	std::string unreachable;
	std::vector<PortSid> port_sids;
};

Switch describe_switch(const Design &design, Node node);

// The block and a uSID, as a route has them.
std::string sid_prefix(const Design &design, uint32_t usid);
// A host's address, with the length of the prefix of all hosts.
std::string host_address(const Design &design, const Host &host);

} // namespace mrcctl::fabric
