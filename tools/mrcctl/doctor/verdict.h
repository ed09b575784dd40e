/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Works out what a chain would do with an MRC packet, without sending one.
#pragma once

#include <netinet/in.h>

#include "nftables.h"

namespace mrcctl::doctor {

// What is left out is not known, and so is the source port, which changes with every packet.
struct Packet {
	bool ipv4;
	bool outgoing;
	bool wrapped; // for SRv6, so that it is IPv6 in IPv6
	std::optional<in6_addr> source, destination;
	uint16_t port;
	std::string netdev;
};

// Both are set if it depends on something that is not known, or on a match that is not understood.
struct Verdicts {
	bool accept = false;
	bool drop = false;
};

Verdicts verdicts_of(const Ruleset &ruleset, const BaseChain &chain, const Packet &packet);

} // namespace mrcctl::doctor
