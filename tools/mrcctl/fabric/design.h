/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A two-tier, multi-plane Clos, as a fabric file describes it: see docs/fabric-file.md.
//
// Planes count from 1, and all else from 0. A leaf's first ports are its downlinks, and the rest
// lead to the spines in order. A spine's port N leads to leaf N.
#pragma once

#include <optional>

#include "pattern.h"
#include "text.h"

namespace mrcctl::fabric {

constexpr unsigned version = 1;
// Of leaves, spines, or a leaf's downlinks.
constexpr unsigned count_bits = 10;
constexpr unsigned usid_bits = 16;
constexpr unsigned plane_bits = 4;
// The most that UDP and MRC put round a payload.
constexpr uint32_t transport_headers = 52;

enum class Mode : uint8_t {
	ecmp,
	stev,
	srv6
};

enum class Role : uint8_t {
	host,
	leaf,
	spine
};

// A switch, or a host as one plane sees it.
struct Node {
	Role role;
	uint32_t plane;
	uint32_t n;

	// NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler wrote
	auto operator<=>(const Node &) const = default;
};

// One end of a cable. A host has only port 0 on each plane.
struct End {
	Node node;
	uint32_t port;
};

struct Host {
	std::string name;
	std::string device;
	std::string netdev;
	// By plane, if the file lists them.
	Words ports;
	in6_addr address;
	uint32_t leaf;
	uint32_t downlink;
	// Where the file lists it, or 0; and where its keys are, or else the same.
	int line, name_line, netdev_line, ports_line, address_line;
};

struct Srv6 {
	enum class Srh : uint8_t {
		none,
		copy,
		extend
	};

	Prefix block = parse_prefix("block", "fcbb:bb00::/32");
	// Data goes by port uSIDs (uA), and not by those of the switches (uN).
	bool by_port = false;
	Srh srh = Srh::none;
	// Hosts list their paths, in place of templates.
	bool listed = false;
	uint32_t leaf = 0x4000, spine = 0x8000, downlink = 0xc000, port = 0x0800;
	uint32_t plane_shift = count_bits;

	// For a host, `n` is its downlink.
	uint32_t usid(Role role, uint32_t plane, uint32_t n) const;
	// On any switch of the other tier: the port that should lead to switch `n` of this role.
	uint32_t port_usid(Role to, uint32_t n) const;
	// The block, and then these.
	in6_addr address(std::initializer_list<uint32_t> usids) const;
};

// The bits of an EV that name a spine, which are the top ones of `room`.
struct SpineField {
	unsigned width;
	unsigned room;
};

struct Design {
	Mode mode = Mode::ecmp;
	uint32_t planes = 0, leaves = 0, spines = 0, hosts_per_leaf = 0;
	std::vector<Host> hosts;
	// For each downlink of each leaf, its place in `hosts`.
	std::vector<std::optional<uint32_t>> seats;

	Prefix addresses = parse_prefix("addresses", "fd00:1::/64");
	// If every address is the prefix, the leaf, and the downlink plus 1: the bits of the last.
	std::optional<unsigned> downlink_bits;
	Srv6 srv6;

	Pattern leaf_name{ "p{plane}l{n}" }, spine_name{ "p{plane}s{n}" };
	Pattern host_port{ "eth{plane}" }, switch_port{ "swp{n+1}" }, sonic_port{ "Ethernet{n*8}" };
	std::string sonic_pool = "egress_lossy_pool";

	uint64_t rate = 100'000'000'000; // in bits a second
	bool rate_is_given = false;
	uint64_t delay = 1300; // of one link, in nanoseconds
	uint32_t mtu = 9000;
	bool ecn = true;
	// The bytes of queue between which the chance of a mark rises from 0 to 1.
	uint64_t ecn_min = 0, ecn_max = 0;
	bool trimming = false;

	bool ipv4() const;
	// What the hosts reach through their planes.
	Prefix planes_prefix() const;
	// The addresses of a leaf's hosts, if they are numbered regularly.
	Prefix leaf_prefix(uint32_t leaf) const;
	SpineField spine_field() const;
	// With those of SRv6.
	uint32_t ip_headers() const;
	// The IP packet that carries 4 KiB, or the MTU if that is less.
	uint32_t full_packet() const;

	std::vector<Node> switches() const;
	uint32_t port_count(Node node) const;
	// Empty for a downlink with no host.
	std::optional<End> far_end(End end) const;

	std::string name(Node node) const;
	// As Linux calls it.
	std::string port_name(End end) const;
};

// `address` with `number` added to its low 64 bits.
in6_addr offset_address(in6_addr address, uint64_t number);
bool contains(const Prefix &prefix, const in6_addr &address);

// Reads and checks a file's content, with no I/O. It throws nothing but a config::Error.
Design parse(std::string_view bytes);

} // namespace mrcctl::fabric
