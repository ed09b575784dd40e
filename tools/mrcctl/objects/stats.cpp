// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../prometheus/metrics.h"
#include "command.h"

namespace mrcctl {
namespace {

void show(Context &context)
{
	const char *filter = context.args.device_filter();
	bool prometheus = context.options.contains("--prometheus");

	if (prometheus && context.format.json)
		throw UsageError("--prometheus cannot go with --json");
	if (prometheus)
		return print_metrics(context.kernel, filter);

	auto counters = context.kernel.list(mrcnl_list_stats, filter);
	std::vector<Record> records;

	for (auto next = counters.begin(); next != counters.end();) {
		std::string dev = next->dev;
		Table table;

		for (; next != counters.end() && next->dev == dev; ++next)
			table.emplace_back(next->counter.name, next->counter.value);
		records.push_back({ Line{ { "dev", dev } }, Line{ { "counters", table } } });
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "show", "[--prometheus] [DEV]",
	  "Show the counters of one device, or of all.\n"
	  "--prometheus prints them, and those of the planes, in Prometheus's text format.",
	  show },
};

} // namespace

const Object stats_object = { "stats", "counters of packets, drops, resends and paths", verbs };

} // namespace mrcctl
