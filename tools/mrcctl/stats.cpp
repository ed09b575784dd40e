// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "command.h"

namespace mrcctl {
namespace {

void show(Context &context)
{
	const char *filter = context.args.device_filter();
	auto counters = context.kernel.list(mrcnl_list_counters, filter);
	std::vector<Record> records;

	for (auto counter = counters.begin(); counter != counters.end();) {
		std::string dev = counter->dev;
		Table table;

		for (; counter != counters.end() && counter->dev == dev; ++counter)
			table.emplace_back(counter->name, counter->value);
		records.push_back({ Line{ { "dev", dev } }, Line{ { "counters", table } } });
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the counters of one device, or of all.", show },
};

} // namespace

const Object stats_object = { "stats", "counters of packets, drops, resends and paths", verbs };

} // namespace mrcctl
