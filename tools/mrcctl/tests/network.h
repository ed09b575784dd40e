/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A network that knows nothing of a design: it is built from the text of the generated files, and
// forwards by their tables.
#pragma once

#include <map>

#include "config.h"
#include "fabric/design.h"

namespace mrcctl::model {

// By path.
using Files = std::map<std::string, std::string>;

Files generate(const std::string &fabric_file);

struct Packet {
	in6_addr destination;
	// Of an SRH that has one left.
	std::optional<in6_addr> segment = {};
	// As the driver names it: the flow label, and then the source port.
	uint32_t entropy = 0;
	// Picks among equal next hops.
	uint32_t hash = 0;
};

// That of an SRv6 path.
Packet wrapped(const mrcnl_bytes &path);

class Network {
public:
	struct Port {
		std::string node, name, address;
		size_t owner;
		// The port at the other end of its cable.
		Port *far = nullptr;
	};

	// With `sonic`, the switches follow their JSON and the hosts their .network files.
	Network(const Files &files, bool sonic);

	Port &port(const std::string &node, const std::string &name);
	// The ports that a packet leaves by until it reaches a host. Empty if it is dropped.
	std::vector<const Port *> walk(const Port &first, Packet packet) const;

	std::map<std::string, config::Device> devices;
	std::map<std::string, in6_addr> addresses;

private:
	using Bits = unsigned __int128;

	struct Hop {
		const Port *port;
		std::string gateway;
	};

	// With a block it is End, or End.X if it has hops. With neither it drops.
	struct Action {
		unsigned block = 0;
		std::vector<Hop> hops;
	};

	// EVs whose bits under `mask` are in a range take a table of their own.
	struct Rule {
		uint32_t mask, first, last;
		std::string table;
	};

	struct Node {
		bool is_host;
		std::map<unsigned, std::map<Bits, Action>, std::greater<>> routes;
		std::vector<Rule> rules;
		std::map<std::string, Action> tables;
	};

	static Bits leading(const in6_addr &address, unsigned length);
	Action &route(size_t node, const std::string &prefix);
	const Action *look_up(const Node &node, const Packet &packet) const;
	void read_cables(const std::string &list, bool sonic);
	void read_script(const std::string &node, const std::string &text);
	void read_route(const std::string &node, const Words &words);
	void read_sonic(const std::string &node, const std::string &text);
	void read_networkd(const std::string &node, const std::string &text);

	std::map<std::string, size_t> numbers_;
	std::vector<Node> nodes_;
	std::map<std::pair<std::string, std::string>, Port> ports_;
};

} // namespace mrcctl::model
