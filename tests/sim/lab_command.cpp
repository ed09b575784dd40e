// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lab_command.h"

#include <sys/resource.h>

#include <fmt/format.h>

#include "fabric_file.h"

namespace sim {
namespace {

CLI::Validator with_unit(const std::map<std::string, u64> &units, const std::string &name)
{
	const auto convert = [units](std::string &text) -> std::string {
		char *unit = nullptr;
		const double number = std::strtod(text.c_str(), &unit);
		const auto found = units.find(CLI::detail::to_lower(unit));
		std::string names;

		if (unit != text.c_str() && number >= 0 && number < 1e9 &&
		    (found != units.end() || text == "0")) {
			const double factor = number ? static_cast<double>(found->second) : 0;

			text = std::to_string(std::llround(number * factor));
			return "";
		}
		for (const auto &[suffix, factor] : units)
			names += suffix.empty() ? "" : " " + suffix;
		return fmt::format("'{}' is not a number with one of the units{}", text, names);
	};

	return { convert, name };
}

const auto as_time =
	with_unit({ { "ns", 1 }, { "us", us }, { "ms", ms }, { "s", second } }, "TIME");
const auto as_rate =
	with_unit({ { "kbit", 1000 }, { "mbit", 1000000 }, { "gbit", 1000000000 } }, "RATE");
const auto as_size = with_unit({ { "", 1 }, { "k", 1 << 10 }, { "m", 1 << 20 } }, "SIZE");

} // namespace

Json counters_of(const Events &events)
{
	Json counters = Json::object();

	for (size_t id = 0; id < event_names.size(); id++)
		counters[event_names[id]] = events.counts[id];
	return counters;
}

LabCommand::LabCommand(CLI::App &app, const std::string &name, const std::string &description)
	: command_(*app.add_subcommand(name, description)), name_(name)
{
	CLI::App &command = command_;

	scenario_.topology.planes = scenario_.topology.spines = 2;
	scenario_.warmup = 2 * second;
	scenario_.duration = 5 * second;
	add_fabric_options(command);
	add_traffic_options(command);
	command.add_option("--seed", scenario_.seed, "replays a run");
	command.add_flag("--json", json_, "print JSON, with every counter");
	command.callback([this] { run(); });
}

void LabCommand::add_fabric_options(CLI::App &command)
{
	Topology &topology = scenario_.topology;

	command.add_option("--fabric", fabric_)->check(CLI::IsMember({ "clos", "pair" }));
	command.add_option("--planes", topology.planes)->check(CLI::Range(1, MRC_MAX_PLANES));
	command.add_option("--leaves", topology.leaves, "in each plane")->check(CLI::Range(1, 64));
	command.add_option("--spines", topology.spines, "in each plane")->check(CLI::Range(1, 64));
	command.add_option("--hosts", topology.hosts, "more are added if the traffic needs them")
		->check(CLI::Range(2, 4096));
	command.add_option("--rate", topology.link.rate, "of each link")
		->check(CLI::PositiveNumber)
		->transform(as_rate);
	command.add_option("--delay", topology.link.delay, "of each link")
		->check(CLI::PositiveNumber)
		->transform(as_time);
	command.add_option("--jitter", topology.link.jitter, "of each link")->transform(as_time);
	command.add_option("--loss", loss_percent_, "percent, on each link")
		->check(CLI::Range(0., 100.));
	command.add_option("--queue", topology.queue, "depth in packets; 0 is one plane's BDP");
	command.add_flag("--trim", topology.trim, "full switch queues trim");
	command.add_flag("--no-ecn", no_ecn_, "no port marks");
	command.add_flag("--ipv4", ipv4_, "in place of IPv6");

	CLI::Option *file = command.add_option(
		"--file", file_, "a fabric file, in place of the options that it excludes");

	for (const char *name : { "--fabric", "--planes", "--leaves", "--spines", "--hosts",
				  "--rate", "--delay", "--queue", "--trim", "--no-ecn", "--ipv4" })
		file->excludes(name);
}

void LabCommand::add_traffic_options(CLI::App &command)
{
	command.add_option("--mtu", scenario_.qp.pmtu, "payload bytes per packet")
		->check(CLI::IsMember({ 256, 512, 1024, 2048, 4096 }));
	command.add_option("--qp", qp_)->check(CLI::IsMember({ "mrc", "rc" }));
	command.add_option("--size", scenario_.message_size, "of each message")
		->check(CLI::Range(0U, MRC_MAX_MESSAGE))
		->transform(as_size);
	command.add_option("--depth", scenario_.depth, "messages outstanding")
		->check(CLI::Range(1U, scenario_.qp.max_messages));
	command.add_option("--warmup", scenario_.warmup, "before the fault and the measurement")
		->transform(as_time);
	command.add_option("--duration", scenario_.duration, "of the measurement")
		->check(CLI::PositiveNumber)
		->transform(as_time);
	command.add_option("--stall", scenario_.stall,
			   "hosts stop for up to this long, 5% of the time")
		->transform(as_time);
	if (name_ == "incast") {
		command.add_option("--senders", senders_)->check(CLI::Range(1, 4095));
		command.add_option("--stagger", scenario_.stagger, "between the senders' starts")
			->transform(as_time);
	}
	if (name_ == "plane-down")
		command.add_option("--end", end_)->check(CLI::IsMember({ "sender", "receiver" }));
}

// The lab's ports are token buckets, and its hosts' ports are like its switches'.
void LabCommand::complete_topology()
{
	Topology &topology = scenario_.topology;

	for (const char *name : { "--rate", "--delay" })
		if (!command_.count(name))
			throw CLI::RequiredError(fmt::format("{} or --file", name));
	topology.pair = fabric_ == "pair";
	if (topology.pair && (topology.hosts > 2 || name_ == "incast" || name_ == "silent-spine"))
		throw CLI::ValidationError("--fabric", "a pair has two hosts and no spine");
	if (name_ == "incast")
		topology.hosts = std::max(topology.hosts, senders_ + 1);
	topology.framing -= ipv4_ ? 20 : 0;
	topology.burst = 2 * topology.frame + static_cast<unsigned>(topology.link.rate / 8000);
	topology.host_queue = std::max(5 * topology.depth(), 16U);
	topology.ecn = topology.host_ecn = !no_ecn_;
}

// A file's ports are real ones, and its times go by its round trip.
void LabCommand::take_file()
{
	constexpr unsigned ethernet_header = 14;
	const FabricFile file(file_);
	Topology &topology = scenario_.topology;
	const double depth = static_cast<double>(file.ecn_max) / 0.8;

	topology.planes = file.planes;
	topology.leaves = file.leaves;
	topology.spines = file.spines;
	topology.hosts = file.host_leaves.size();
	topology.host_leaves = file.host_leaves;
	topology.names_spines = file.names_spines;
	topology.link.rate = static_cast<double>(file.rate);
	topology.link.delay = file.delay;
	topology.frame = ethernet_header + file.packet;
	topology.framing = ethernet_header + file.ip_headers + MRC_UDP_LEN;
	topology.queue = static_cast<unsigned>(std::ceil(depth / topology.frame));
	topology.first_mark = static_cast<double>(file.ecn_min) / depth;
	topology.ecn = file.ecn;
	topology.trim = file.trimming;
	ipv4_ = file.ipv4;

	if (topology.hosts < (name_ == "incast" ? senders_ + 1 : 2))
		throw CLI::ValidationError("--file",
					   "the fabric has too few hosts for this traffic");
	if (!command_.count("--mtu"))
		scenario_.qp.pmtu = file.pmtu;
	else if (scenario_.qp.pmtu > file.pmtu)
		throw CLI::ValidationError("--mtu",
					   fmt::format("the fabric's MTU allows {}", file.pmtu));
	if (!command_.count("--warmup"))
		scenario_.warmup = 10 * topology.rtt();
	if (!command_.count("--duration"))
		scenario_.duration = 10 * topology.rtt();
}

void LabCommand::complete_traffic()
{
	Topology &topology = scenario_.topology;

	if (topology.link.jitter > topology.link.delay)
		throw CLI::ValidationError("--jitter", "needs a delay that is at least as long");
	topology.link.loss = loss_percent_ / 100;
	scenario_.qp.ordered = qp_ == "rc";
	scenario_.qp.flow_label = !ipv4_;
	scenario_.flows = name_ == "incast" ? incast(senders_) : scenario_.flows;
	// A file's first hosts share a leaf, so its last ones stand in for all but host 0.
	for (Flow &flow : scenario_.flows)
		for (unsigned *host : { &flow.from, &flow.to })
			*host = file_.empty() || !*host ? *host : topology.hosts - *host;

	if (name_ == "permutation") {
		scenario_.flows = ring(topology.hosts, scenario_.seed);
	} else if (name_ == "silent-spine") {
		scenario_.fault = [](World &world) { silence(world.fabric.spine_links(1, 0)); };
	} else if (name_ == "plane-down") {
		scenario_.fault = [this](World &world) {
			world.hosts[end_ == "receiver" ? scenario_.flows[0].to : 0].set_plane(
				1, false);
		};
	}
}

void LabCommand::run()
{
	if (file_.empty())
		complete_topology();
	else
		take_file();
	complete_traffic();

	Trial trial(scenario_);
	const Outcome outcome = trial.measure(scenario_.duration);
	const double ceiling = scenario_.topology.ceiling(scenario_.qp.pmtu);
	// Each flow of a permutation has a receiver of its own.
	const double receivers = name_ == "permutation" ? scenario_.topology.hosts : 1;
	const double share = outcome.total() / receivers;
	const Json result{ { "experiment", name_ },
			   { "share", share },
			   { "goodput_bps", share * ceiling },
			   { "ceiling_bps", ceiling },
			   { "flows", outcome.shares },
			   { "jain", outcome.jain() },
			   { "resent", outcome.resent },
			   { "control_per_write", outcome.control },
			   { "errors", outcome.errors },
			   { "counters", counters_of(trial.world.events()) } };

	if (json_)
		fmt::print("{}\n", result.dump());
	else
		fmt::print(
			"{:.1f}% of {:.1f} Mb/s, Jain index {:.3f}, {:.2f}% resent, {:.2f} control "
			"packets per WRITE, {} errors\n",
			100 * share, ceiling / 1e6, outcome.jain(), 100 * outcome.resent,
			outcome.control, outcome.errors);
	if (json_ || name_ != "permutation")
		return;

	rusage usage = {};

	getrusage(RUSAGE_SELF, &usage);
	fmt::print(
		"the slowest of {} flows gets {:.1f}%; simulating {} us took {} s of CPU and {} MiB\n",
		outcome.shares.size(), 100 * outcome.least(),
		(scenario_.warmup + scenario_.duration) / us,
		usage.ru_utime.tv_sec + usage.ru_stime.tv_sec, usage.ru_maxrss / 1024);
}

} // namespace sim
