// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fmt/core.h>

#include "command.h"

namespace mrcctl {
namespace {

struct Setting {
	const char *name;
	uint16_t attr;
	uint32_t mrcnl_dev::*member;
	uint32_t min;
	uint32_t max;
};

constexpr Setting settings[] = {
	{ "udp-port", MRC_A_DEV_UDP_PORT, &mrcnl_dev::udp_port, 1, 65535 },
	{ "dscp-no-trim", MRC_A_DEV_DSCP_NO_TRIM, &mrcnl_dev::dscp_no_trim, 0, 63 },
	{ "dscp-trimmable", MRC_A_DEV_DSCP_TRIMMABLE, &mrcnl_dev::dscp_trimmable, 0, 63 },
	{ "dscp-retransmit", MRC_A_DEV_DSCP_RETRANSMIT, &mrcnl_dev::dscp_retransmit, 0, 63 },
	{ "dscp-trimmed", MRC_A_DEV_DSCP_TRIMMED, &mrcnl_dev::dscp_trimmed, 0, 63 },
	{ "dscp-trimmed-lasthop", MRC_A_DEV_DSCP_TRIMMED_LASTHOP, &mrcnl_dev::dscp_trimmed_lasthop,
	  0, 63 },
	{ "dscp-control", MRC_A_DEV_DSCP_CONTROL, &mrcnl_dev::dscp_control, 0, 63 },
};

constexpr size_t settings_per_line = 4;

Record describe(const mrcnl_dev &dev)
{
	Record record = { Line{ { "dev", dev.dev },
				{ "netdev", dev.netdev },
				{ "state", link_state_name(dev.state) },
				{ "mtu", dev.mtu },
				{ "speed", dev.speed },
				{ "planes", set_bits(dev.planes) } } };

	for (size_t i = 0; i < std::size(settings); i++) {
		if (i % settings_per_line == 0)
			record.emplace_back();
		record.back().push_back({ settings[i].name, dev.*settings[i].member });
	}
	return record;
}

void show(Context &context)
{
	const char *name = context.args.device_filter();
	std::vector<Record> records;

	for (const mrcnl_dev &dev : context.kernel.list(mrcnl_list_devs, name))
		records.push_back(describe(dev));
	print(records, context.format);
}

const Setting &find_setting(std::string_view name)
{
	for (const Setting &setting : settings)
		if (name == setting.name)
			return setting;
	throw UsageError(fmt::format("unknown setting \"{}\"", name));
}

void set(Context &context)
{
	const char *dev = context.args.name("DEV");
	std::vector<mrcnl_setting> changes;

	do {
		const Setting &setting = find_setting(context.args.word("SETTING"));

		for (const mrcnl_setting &change : changes)
			if (change.attr == setting.attr)
				throw UsageError(fmt::format("{} is given twice", setting.name));
		changes.push_back({ setting.attr,
				    context.args.number(setting.name, setting.min, setting.max) });
	} while (!context.args.empty());
	context.kernel.call(mrcnl_set_dev, dev, changes.data(), changes.size());
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the state and settings of one device, or of all.", show },
	{ "set", "DEV SETTING VALUE [SETTING VALUE]...",
	  "Change settings, all or none. They must match the peers and the switches.\n"
	  "  udp-port              destination port, 1 to 65535\n"
	  "  dscp-no-trim          DSCP, 0 to 63, of data that must not be trimmed\n"
	  "  dscp-trimmable        of data that may be trimmed\n"
	  "  dscp-retransmit       of data that is sent again\n"
	  "  dscp-trimmed          that a switch gives to a packet that it trims\n"
	  "  dscp-trimmed-lasthop  the same, for the last switch of a path\n"
	  "  dscp-control          of acknowledgements and endpoint operations",
	  set },
};

} // namespace

const Object dev_object = { "dev", "devices and their wire settings", verbs };

} // namespace mrcctl
