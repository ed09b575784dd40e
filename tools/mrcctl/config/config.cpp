// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "config.h"

namespace mrcctl::config {

const EvFormat *Device::format_of(const mrcnl_profile &profile) const
{
	auto found = formats.find(profile.format);

	return found == formats.end() ? nullptr : &found->second;
}

mrcnl_ev as_configured(mrcnl_ev ev)
{
	ev.denied &= !ev.provisional;
	ev.provisional = false;
	return ev;
}

std::string identity(const mrcnl_ev &ev)
{
	return static_cast<char>(ev.plane) + std::string(std::begin(ev.value), std::end(ev.value));
}

const mrcnl_patch *find_overlap(std::span<const mrcnl_patch> patches, const mrcnl_patch &patch)
{
	for (const mrcnl_patch &other : patches)
		if (patch.offset < other.offset + other.width &&
		    other.offset < patch.offset + patch.width)
			return &other;
	return nullptr;
}

} // namespace mrcctl::config
