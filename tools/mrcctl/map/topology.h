/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A plane of a two-tier fabric, as far as a host's SRv6 paths give it away.
//
// In 16-bit words every path is a head, no hop or one, and a downlink:
//
//   uN:  block, own leaf | spine, leaf                 | downlink
//   uA:  block           | link to spine, link to leaf | downlink
//
// A hop leads from any leaf to the one that it names, so hops can be chained into loops.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "fabric/design.h"

namespace mrcctl::map {

using Usid = uint32_t;
// In place of a uSID that depends on which host of a prefix is meant.
constexpr Usid any_usid = 0x10000;

// The words of a destination, and those of an SRH if there is one.
using Path = std::vector<Usid>;

Path to_path(const mrcnl_bytes &bytes);
// `words` start with a block of so many, which an SRH repeats. Too many give no path.
mrcnl_bytes to_bytes(Path words, size_t block);
Path block_of(const fabric::Design &design);
// A route's template as the driver fills it in, for the hosts in `peers`.
Path fill_template(const mrcnl_route &route, const Prefix &peers, uint32_t plane, uint32_t entropy);

struct Hop {
	Usid spine;
	Usid leaf;

	// NOLINTNEXTLINE(modernize-use-nullptr): the 0 is one that the compiler wrote
	auto operator<=>(const Hop &) const = default;
};

// Another host. Its leaf is any_usid if it is this host's.
struct FarHost {
	in6_addr address;
	Usid leaf;
	Usid downlink;
};

class Topology {
public:
	// All of one plane of a design, as `host` sees it. Its paths are those of uN.
	Topology(const fabric::Design &design, uint32_t plane, uint32_t host);
	// `own` lead to this host, and there is at least one. Throws if they make no sense.
	Topology(const std::vector<Path> &own, const std::vector<Path> &others);

	// Empty if the path stays below this host's leaf.
	std::optional<Hop> hop_of(const Path &path) const;
	// The hop from another leaf back to this host's.
	Hop home(Usid spine) const;
	// The path through `hops` to this host. The last must lead home.
	mrcnl_bytes loop(const std::vector<Hop> &hops) const;
	// Likewise, but down from the leaf where they end by `last`.
	mrcnl_bytes path(const std::vector<Hop> &hops, Usid last) const;
	// Adds the host that `path` leads to, if it makes sense. One host's paths come together.
	void add_host(const in6_addr &address, const Path &path, uint32_t entropy);

	Usid downlink = 0;
	// Its uSID, or the spines' for the link to it; any_usid if no path has one.
	Usid own_leaf = any_usid;
	// Each spine, and the other leaves that routes reach through it.
	std::map<Usid, std::set<Usid>> spines;
	std::vector<FarHost> hosts;
	// For each spine, an entropy that has another host answer by way of it.
	std::map<Usid, uint32_t> entropies;

private:
	Path flatten(const Path &path) const;
	bool crosses_spine(const Path &own, const std::vector<Path> &all) const;
	void add_other(const Path &path);

	Path head_;
	// The words that an SRH repeats.
	size_t block_ = 2;
	bool names_switches_ = false;
	std::map<Usid, Usid> homes_;
};

} // namespace mrcctl::map
