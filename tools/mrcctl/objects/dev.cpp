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
				{ "state", link_state_name(dev.state) },
				{ "mtu", dev.mtu },
				{ "speed", dev.speed },
				{ "planes", set_bits(dev.planes) } } };

	add_lines(record, describe_settings(dev_settings, dev), line_lengths);
	return record;
}

void show(Context &context)
{
	print_each(context.kernel.list(mrcnl_list_devs, context.args.device_filter()), describe,
		   context.format);
}

void set(Context &context)
{
	const char *name = context.args.name("DEV");
	mrcnl_dev dev = {};
	uint32_t given = take_settings(context.args, dev_settings, dev);
	std::vector<mrcnl_setting> changes = dev_changes(dev, given);

	if (changes.empty())
		throw UsageError("SETTING is missing");
	context.kernel.call(mrcnl_set_dev, name, changes.data(), changes.size());
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the state and settings of one device, or of all.", show },
	{ "set", "DEV SETTING VALUE [SETTING VALUE]...",
	  "Change settings, all or none. They must match the peers and the switches.\n"
	  "  udp-port N                 destination port, 1 to 65535\n"
	  "  dscp-no-trim N             DSCP, 0 to 63, of data that must not be trimmed\n"
	  "  dscp-trimmable N           of data that may be trimmed\n"
	  "  dscp-retransmit N          of data that is sent again\n"
	  "  dscp-trimmed N             that a switch gives to a packet that it trims\n"
	  "  dscp-trimmed-lasthop N     the same, for the last switch of a path\n"
	  "  dscp-control N             of acknowledgements and port status\n"
	  "  max-wimm N                 WriteIMMs in flight, 1 to 1024, for QPs that set none\n"
	  "Each of these takes the other reading of a point on which MRC 1.0 is unclear:\n"
	  "  port-high on|off           the UDP source port is the high half of an EV\n"
	  "  sender-first on|off        a SACK's or NACK's spdcid is its own sender's QPN\n"
	  "  bitmap-msb-first on|off    the top bit of a SACK's bitmap stands for its base\n"
	  "  msn-from-zero on|off       the first MSN and RQMSN are 0\n"
	  "  check-control-pkey on|off  check the P_Key of SACKs, NACKs and probes too",
	  set },
};

} // namespace

const Object dev_object = { "dev", "devices and their wire settings", verbs };

} // namespace mrcctl
