// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "metrics.h"

#include <fmt/core.h>

#include "traffic.h"

namespace mrcctl {
namespace {

struct Plane {
	mrcnl_plane state;
	PlaneTraffic traffic;
};

struct PlaneMetric {
	const char *name;
	const char *help;
	std::string (*get)(const Plane &plane);
};

template <auto member>
std::string of_state(const Plane &plane)
{
	return fmt::format("{}", plane.state.*member);
}

template <auto member>
std::string of_traffic(const Plane &plane)
{
	return fmt::format("{}", plane.traffic.*member);
}

constexpr PlaneMetric plane_metrics[] = {
	{ "up", "1 while the plane can carry data.", of_state<&mrcnl_plane::state> },
	{ "denied", "1 while the plane is denied.", of_state<&mrcnl_plane::denied> },
	{ "tx_packets_total", "MRC packets sent on the plane.",
	  of_state<&mrcnl_plane::tx_packets> },
	{ "tx_bytes_total", "Bytes sent, from the IP header on.",
	  of_state<&mrcnl_plane::tx_bytes> },
	{ "rx_packets_total", "MRC packets received on the plane.",
	  of_state<&mrcnl_plane::rx_packets> },
	{ "rx_bytes_total", "Bytes received, from the IP header on.",
	  of_state<&mrcnl_plane::rx_bytes> },
	{ "sent_total", "Data packets sent on the plane, resends included.",
	  of_traffic<&PlaneTraffic::sent> },
	{ "resent_total",
	  "Data packets sent on the plane that were lost or trimmed, and so were sent again.",
	  of_traffic<&PlaneTraffic::resent> },
	{ "marked_total", "Data packets sent on the plane that met a queue and got an ECN mark.",
	  of_traffic<&PlaneTraffic::marked> },
	{ "trimmed_total", "Data packets sent on the plane that met a full queue and were trimmed.",
	  of_traffic<&PlaneTraffic::trimmed> },
	{ "bad_evs",
	  "Paths of the plane that QPs now avoid for losing packets, summed over the QPs.",
	  of_traffic<&PlaneTraffic::bad_evs> },
	{ "share_ratio",
	  "The plane's share of all data packets that the device has sent. For the present share, "
	  "compare the rates of mrc_plane_sent_total.",
	  of_traffic<&PlaneTraffic::share> },
};

std::string counter_help(std::string_view name)
{
	// The build takes these from docs/counters.md.
	static const std::map<std::string_view, const char *> helps = {
#include "counter_help.inc"
	};
	auto found = helps.find(name);

	return found != helps.end() ? found->second : "A counter that is newer than this mrcctl.";
}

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

void print_heading(std::string_view metric, std::string_view help, std::string_view type)
{
	fmt::print("# HELP {0} {1}\n# TYPE {0} {2}\n", metric, help, type);
}

void print_sample(std::string_view metric, const Plane &plane, const auto &value)
{
	fmt::print("{}{{dev={},plane=\"{}\"}} {}\n", metric, label_value(plane.state.dev),
		   plane.state.number, value);
}

// Prometheus wants all the samples of a metric together.
void print_counters(const std::vector<mrcnl_stats> &counters)
{
	std::map<std::string_view, std::vector<const mrcnl_stats *>> by_name;

	for (const mrcnl_stats &sample : counters)
		by_name[sample.counter.name].push_back(&sample);
	for (const auto &[name, samples] : by_name) {
		std::string metric = fmt::format("mrc_{}_total", name);

		print_heading(metric, counter_help(name), "counter");
		for (const mrcnl_stats *sample : samples)
			fmt::print("{}{{dev={}}} {}\n", metric, label_value(sample->dev),
				   sample->counter.value);
	}
}

void print_planes(const std::vector<Plane> &planes)
{
	for (const PlaneMetric &kind : plane_metrics) {
		std::string metric = fmt::format("mrc_plane_{}", kind.name);

		print_heading(metric, kind.help, metric.ends_with("_total") ? "counter" : "gauge");
		for (const Plane &plane : planes)
			print_sample(metric, plane, kind.get(plane));
	}

	print_heading("mrc_plane_rtt_seconds",
		      "The least time from a data packet to its reply, in each round trip on the "
		      "plane. It grows with the plane's queues.",
		      "summary");
	for (const Plane &plane : planes) {
		print_sample("mrc_plane_rtt_seconds_sum", plane,
			     static_cast<double>(plane.traffic.rtt_sum) / 1e9);
		print_sample("mrc_plane_rtt_seconds_count", plane, plane.traffic.rtt_samples);
	}
}

} // namespace

void print_metrics(Kernel &kernel, const char *dev)
{
	std::map<std::string, Traffic> devices;
	std::vector<Plane> planes;

	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev)) {
		if (!devices.contains(plane.dev))
			devices[plane.dev] = Traffic(Tallies(kernel, plane.dev));
		planes.push_back({ plane, devices[plane.dev].planes[plane.number] });
	}
	print_counters(kernel.list(mrcnl_list_stats, dev));
	print_planes(planes);
}

} // namespace mrcctl
