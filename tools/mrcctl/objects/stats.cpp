// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <map>

#include <fmt/core.h>

#include "command.h"

namespace mrcctl {
namespace {

struct PlaneMetric {
	const char *name;
	const char *help;
	uint64_t (*get)(const mrcnl_plane &plane);
};

template <auto member>
uint64_t get(const mrcnl_plane &plane)
{
	return plane.*member;
}

constexpr PlaneMetric plane_metrics[] = {
	{ "up", "1 while the plane can carry data.", get<&mrcnl_plane::state> },
	{ "denied", "1 while the plane is denied.", get<&mrcnl_plane::denied> },
	{ "tx_packets_total", "MRC packets sent on the plane.", get<&mrcnl_plane::tx_packets> },
	{ "tx_bytes_total", "Bytes sent, from the IP header on.", get<&mrcnl_plane::tx_bytes> },
	{ "rx_packets_total", "MRC packets received on the plane.", get<&mrcnl_plane::rx_packets> },
	{ "rx_bytes_total", "Bytes received, from the IP header on.", get<&mrcnl_plane::rx_bytes> },
};

std::string label_value(std::string_view text)
{
	std::string quoted = "\"";

	for (char c : text) {
		if (c == '"' || c == '\\' || c == '\n')
			quoted += '\\';
		quoted += c == '\n' ? 'n' : c;
	}
	return quoted + '"';
}

void print_heading(std::string_view metric, std::string_view help)
{
	fmt::print("# HELP {0} {1}\n# TYPE {0} {2}\n", metric, help,
		   metric.ends_with("_total") ? "counter" : "gauge");
}

// Prometheus wants all the samples of a metric together.
void print_metrics(const std::vector<mrcnl_stats> &counters, const std::vector<mrcnl_plane> &planes)
{
	std::map<std::string_view, std::vector<const mrcnl_stats *>> by_name;

	for (const mrcnl_stats &sample : counters)
		by_name[sample.counter.name].push_back(&sample);
	for (const auto &[name, samples] : by_name) {
		std::string metric = fmt::format("mrc_{}_total", name);

		print_heading(metric, fmt::format("The MRC device's counter {}.", name));
		for (const mrcnl_stats *sample : samples)
			fmt::print("{}{{dev={}}} {}\n", metric, label_value(sample->dev),
				   sample->counter.value);
	}

	for (const PlaneMetric &kind : plane_metrics) {
		std::string metric = fmt::format("mrc_plane_{}", kind.name);

		print_heading(metric, kind.help);
		for (const mrcnl_plane &plane : planes)
			fmt::print("{}{{dev={},plane=\"{}\"}} {}\n", metric, label_value(plane.dev),
				   plane.number, kind.get(plane));
	}
}

void show(Context &context)
{
	const char *filter = context.args.device_filter();
	bool prometheus = context.options.contains("--prometheus");

	if (prometheus && context.format.json)
		throw UsageError("--prometheus cannot go with --json");

	auto counters = context.kernel.list(mrcnl_list_stats, filter);
	std::vector<Record> records;

	if (prometheus)
		return print_metrics(counters, context.kernel.list(mrcnl_list_planes, filter));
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
