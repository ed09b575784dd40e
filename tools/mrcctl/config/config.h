/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// All that can be set in a device, and the file that holds it: see docs/configuration.md.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "error.h"
#include "mrcnl.h"

namespace mrcctl::config {

constexpr unsigned version = 1;

// `line` is where a file gave it, or 0.
template <typename Item>
struct Located : Item {
	int line = 0;
};

struct Plane {
	std::string netdev;
	bool denied = false;
	int line = 0;
	// The kernel has the plane, but not its netdev.
	bool absent = false;
};

using Ev = Located<mrcnl_ev>;
using EvFormat = Located<mrcnl_format>;
using Cc = Located<mrcnl_cc>;
using Route = Located<mrcnl_route>;

struct Profile : Located<mrcnl_profile> {
	// All of an explicit profile's EVs; of any other, only those that are denied.
	std::vector<Ev> evs;
};

struct Device : Located<mrcnl_dev> {
	explicit Device(const mrcnl_dev &dev = {}) : Located{ dev }
	{
	}

	std::map<uint32_t, Plane> planes;
	std::map<uint64_t, EvFormat> formats;
	std::map<uint64_t, Profile> profiles;
	std::map<uint64_t, Cc> ccs;
	// By prefix_text().
	std::map<std::string, Route> routes;

	// Null if the profile has none.
	const EvFormat *format_of(const mrcnl_profile &profile) const;
};

using Config = std::vector<Device>;

bool is_online(const auto &object)
{
	return object.state == MRC_PROFILE_STATE_ONLINE;
}

// A provisional denial is no part of the configuration.
mrcnl_ev as_configured(mrcnl_ev ev);
// Which EV this is, whether denied or not.
std::string identity(const mrcnl_ev &ev);

// The first of `patches` that writes a bit that `patch` does, or null.
const mrcnl_patch *find_overlap(std::span<const mrcnl_patch> patches, const mrcnl_patch &patch);

// Reads and checks a file's content, with no I/O. It throws nothing but an Error.
// `allow_overlap` is the default of each route's "overlap".
Config parse(std::string_view bytes, bool allow_overlap = false);
std::string to_yaml(const Config &config);

} // namespace mrcctl::config
