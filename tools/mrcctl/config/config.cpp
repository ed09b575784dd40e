// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "config.h"

namespace mrcctl::config {

const EvFormat *Device::format_of(const mrcnl_profile &profile) const
{
	auto found = formats.find(profile.format);

	return found == formats.end() ? nullptr : &found->second;
}

// These belong to the file's version, and stay as they are if the driver's defaults change.
Device default_device()
{
	Device device{};

	device.udp_port = 4791;
	device.dscp_trimmable = 26;
	device.dscp_retransmit = 27;
	device.dscp_control = 48;
	device.dscp_trimmed = 49;
	device.dscp_trimmed_lasthop = 50;
	device.max_wimm = 32;
	return device;
}

EvFormat default_format()
{
	EvFormat format{};

	format.state = MRC_PROFILE_STATE_ONLINE;
	return format;
}

Profile default_profile()
{
	Profile profile{};

	profile.state = MRC_PROFILE_STATE_ONLINE;
	profile.events = MRC_EV_EVENT_MASK_GOOD | MRC_EV_EVENT_MASK_BAD;
	return profile;
}

Cc default_cc()
{
	Cc cc{};

	cc.state = MRC_PROFILE_STATE_ONLINE;
	return cc;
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

} // namespace mrcctl::config
