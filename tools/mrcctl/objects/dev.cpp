// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

// How many of the settings go on each line.
constexpr size_t line_lengths[] = { 4, 3, 5 };

Record describe(const mrcnl_dev &dev)
{
	Record record = { Line{ { "dev", dev.dev },
				{ "netdev", dev.netdev },
				{ "state", name_of(dev.state, link_state_names) },
				{ "mtu", dev.mtu },
				{ "speed", dev.speed },
				{ "planes", set_bits(dev.planes) } } };

	if (dev.absent)
		record[0].push_back({ "absent", true });
	add_lines(record, describe_settings(dev), line_lengths);
	return record;
}

void set(Context &context)
{
	const char *name = context.args.name("DEV");
	mrcnl_dev dev = {};
	uint32_t given = take_settings(context.args, dev);

	if (!given)
		throw UsageError("SETTING is missing");
	context.kernel.call(mrcnl_set_dev, name, &dev, given);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the state and settings of one device, or of all.",
	  show_by_device<mrcnl_list_devs, describe> },
	{ "set", "DEV SETTING VALUE [SETTING VALUE]...",
	  "Change settings, all or none. They must match the peers and the switches." DEV_SETTINGS_HELP,
	  set },
};

} // namespace

const Object dev_object = { "dev", "devices and their wire settings", verbs };

} // namespace mrcctl
