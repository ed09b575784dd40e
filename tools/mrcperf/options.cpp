// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "options.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <array>

#include "../common/amount.h"
#include "pattern.h"

namespace mrcperf {
namespace {

constexpr uint32_t max_psn = (1U << 24) - 1;
// An all-reduce over more would need deeper receive queues than a device has.
constexpr uint32_t max_ranks = 1024;

// Takes a whole decimal number such as 65536, 64K or 64KiB. 64KB, which is 64,000, is refused.
uint64_t size_in(const std::string &text)
{
	const auto powers_of_two = std::span(amounts::size_units).first<8>();

	if (const auto size = amounts::read_amount(text, powers_of_two, max_message);
	    size && text.find_first_of(". xX") == text.npos)
		return *size;
	throw CLI::ValidationError(
		"--size",
		fmt::format("'{}' is not a size from 0 to 2G, such as 100, 64K or 1M", text));
}

// Each word is a size, or a range FIRST..LAST in which sizes double. A range ends with LAST.
std::vector<uint64_t> parse_sizes(const std::vector<std::string> &words)
{
	std::vector<uint64_t> sizes;

	for (const std::string &word : words) {
		const size_t dots = word.find("..");
		const uint64_t first = size_in(word.substr(0, dots));
		const uint64_t last = dots == word.npos ? first : size_in(word.substr(dots + 2));

		if (last < first)
			throw CLI::ValidationError("--size",
						   fmt::format("'{}' runs backwards", word));
		for (uint64_t size = first; size < last; size = size ? 2 * size : 1)
			sizes.push_back(size);
		sizes.push_back(last);
	}
	return sizes;
}

// CLI::Range lets NaN through, and prints its limits with six decimals.
CLI::Validator within(double low, double high)
{
	const auto check = [=](const std::string &text) {
		char *end = nullptr;
		const double value = std::strtod(text.c_str(), &end);

		if (!text.empty() && !*end && value >= low && value <= high)
			return std::string();
		return fmt::format("'{}' is not a number from {} to {}", text, low, high);
	};

	return { check, "" };
}

void add_common(CLI::App &app, Options &options)
{
	app.add_option("-d,--device", options.device, "RDMA device [one with a local address]");
	app.add_option("-x,--gid-index", options.gid_index, "GID index [one that suits the peer]")
		->check(within(0, 255));
	app.add_option("-p,--port", options.port, "TCP port for setting up")
		->check(within(1, 65535))
		->capture_default_str();
	app.add_option("--peer-timeout", options.peer_timeout,
		       "Seconds to bear with an absent or silent peer")
		->check(within(2, 1e6))
		->capture_default_str();
	app.add_option("-i,--interval", options.interval, "Seconds between samples of the rate")
		->check(within(0.01, 1e6))
		->capture_default_str();
	app.add_flag("-j,--json", options.json, "Print the results as JSON");
	app.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

// What @options holds is the default: a count of @things, or else a time.
void add_workload(CLI::App &app, Options &options, const char *sizes, const char *things)
{
	const auto set_sizes = [&](const std::vector<std::string> &words) {
		options.sizes = parse_sizes(words);
	};

	set_sizes({ sizes });
	app.add_option_function<std::vector<std::string>>(
		   "-s,--size", set_sizes, "Sizes, run in turn: 100,64K or, doubling, 8..1M")
		->delimiter(',')
		->allow_extra_args(false)
		->type_name("SIZES")
		->default_str(sizes);
	auto *count =
		app.add_option("-n,--count", options.count, fmt::format("{} of each size", things))
			->check(within(1, 1e18));
	auto *seconds = app.add_option("-t,--seconds", options.seconds, "Time for each size")
				->check(within(0.001, 1e9))
				->each([&](const std::string &) { options.count.reset(); })
				->excludes(count);
	if (options.count)
		count->default_str(std::to_string(*options.count));
	else
		seconds->capture_default_str();
}

void add_wait(CLI::App &app, Options &options)
{
	app.add_option_function<std::string>(
		   "--wait", [&](const std::string &how) { options.spin = how == "spin"; },
		   "How to wait for completions")
		->check(CLI::IsMember({ "spin", "sleep" }))
		->default_str(options.spin ? "spin" : "sleep");
}

void add_timing(CLI::App &app, Options &options)
{
	app.add_option("-w,--warmup", options.warmup, "Untimed iterations before each size")
		->check(within(0, 1e15))
		->capture_default_str();
	add_wait(app, options);
}

void add_qp(CLI::App &app, QpSettings &qp, bool with_ud)
{
	std::vector<std::string> types = { "rc", "mrc", "libmrc" };

	if (with_ud)
		types.emplace_back("ud");
	qp.psn = random_seed() & max_psn;
	app.add_option("--qp", qp.type,
		       "QP type: rc places data in order, the others as it arrives")
		->transform(CLI::IsMember(types, CLI::ignore_case))
		->capture_default_str();
	app.add_option("--psn", qp.psn, "First PSN [random]")->check(within(0, max_psn));
	app.add_option("--mtu", qp.mtu, "Path MTU [the most that all ports allow]")
		->check(CLI::IsMember({ 256, 512, 1024, 2048, 4096 }));
	app.add_option("--timeout", qp.timeout, "QP timeout: 4.096 us * 2^N; 0 never gives up")
		->check(within(0, 31))
		->capture_default_str();
	app.add_option("--retry", qp.retry, "QP retry count")
		->check(within(0, 7))
		->capture_default_str();
	app.add_flag("--dynamic-mpr", qp.dynamic_mpr, "Let the receiver resize the PSN window");
}

// Gives --op, --qp and --size the defaults that suit those of them that were given.
void adapt_defaults(const CLI::App &app, Options &options)
{
	QpSettings &qp = options.qp;

	if (qp.is_ud() && !app.count("--op"))
		qp.op = Op::send;
	if (qp.op != Op::write && !app.count("--qp"))
		qp.type = "rc";
	if (app.count("--size"))
		return;
	if (is_atomic(qp.op))
		options.sizes = { sizeof(uint64_t) };
	else if (qp.is_ud()) // as much as fits a port whose netdev has an MTU of 1500
		options.sizes =
			parse_sizes({ options.command == Command::client ? "1K" : "8..1K" });
}

void check_combination(const Options &options)
{
	const QpSettings &qp = options.qp;
	const auto refuse_if = [](bool wrong, const std::string &option, const char *reason) {
		if (wrong)
			throw CLI::ValidationError(option, reason);
	};
	const std::string op = fmt::format("--op {}", name_of(qp.op));

	refuse_if(qp.is_ud() && qp.op != Op::send, op, "a UD QP can only send; use --qp rc");
	refuse_if(!qp.is_ud() && qp.type != "rc" && qp.op != Op::write, op,
		  "an MRC QP can only write; use --qp rc");
	refuse_if(qp.is_ud() && qp.dynamic_mpr, "--dynamic-mpr", "a UD QP has no PSN window");
	refuse_if(qp.is_ud() && options.unverified, "--no-verify",
		  "a datagram completes whether or not it arrives, so the server must count");
	for (const uint64_t size : options.sizes)
		refuse_if(is_atomic(qp.op) && size != sizeof(uint64_t), "--size",
			  "an atomic always has 8 bytes");
}

void add_op(CLI::App &app, Options &options)
{
	app.add_option_function<std::string>(
		   "-o,--op", [&](const std::string &name) { options.qp.op = *op_named(name); },
		   "The operation; all but write make rc the default QP type")
		->transform(
			CLI::IsMember(std::vector<std::string>(op_names.begin(), op_names.end()),
				      CLI::ignore_case))
		->default_str(name_of(options.qp.op));
	app.callback([&] {
		adapt_defaults(app, options);
		check_combination(options);
	});
}

// The variables of the launcher that started us: Open MPI, MPICH, torchrun or Slurm.
std::pair<const char *, const char *> launcher_variables()
{
	for (const auto &names : { std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
				   { "PMI_RANK", "PMI_SIZE" },
				   { "RANK", "WORLD_SIZE" },
				   { "SLURM_PROCID", "SLURM_NTASKS" } })
		if (getenv(names.first))
			return names;
	return { "RANK", "WORLD_SIZE" };
}

CLI::App &add_command(CLI::App &app, Options &options, Command command, const char *description)
{
	CLI::App &sub = *app.add_subcommand(name_of(command), description);

	options.command = command;
	add_common(sub, options);
	if (command == Command::server || is_collective(command))
		sub.add_option("--bind", options.bind, "Address to listen on [all]");
	if (command == Command::server)
		return sub;

	sub.add_option("host", options.host,
		       is_collective(command) ? "Rank 0's name or address" :
						"The server's name or address")
		->required();
	if (command != Command::client)
		options.qp.type = "libmrc";
	add_qp(sub, options.qp, !is_collective(command));
	return sub;
}

void add_stream(CLI::App &app, Options &options, const char *sizes, double seconds)
{
	options.seconds = seconds;
	add_op(app, options);
	add_workload(app, options, sizes, "Messages");
	app.add_option("--depth", options.depth, "Messages in flight [4 MiB's worth, at most 128]")
		->check(within(1, 65536));
	add_wait(app, options);
	auto *unverified = app.add_flag("--no-verify", options.unverified,
					"Move data that nobody checks, for peak speed");
	app.add_option("--qps", options.qps, "QPs that share the messages, each with its own depth")
		->check(within(1, 65536))
		->needs(unverified)
		->capture_default_str();
}

void add_latency(CLI::App &app, Options &options)
{
	options.count = 1000;
	options.warmup = 10;
	options.spin = true;
	add_op(app, options);
	add_workload(app, options, "8..64K", "Round trips");
	add_timing(app, options);
}

void add_collective(CLI::App &app, Options &options)
{
	const auto [rank, ranks] = launcher_variables();

	app.add_option("-r,--rank", options.rank, "This process's number, from 0")
		->check(within(0, max_ranks - 1))
		->envname(rank)
		->required();
	app.add_option("-N,--ranks", options.ranks, "How many processes take part")
		->check(within(2, max_ranks))
		->envname(ranks)
		->required();
	app.callback([&] {
		if (options.rank >= options.ranks)
			throw CLI::ValidationError("--rank",
						   fmt::format("{} ranks are numbered 0 to {}",
							       options.ranks, options.ranks - 1));
	});
	options.count = 20;
	options.warmup = 5;
	add_workload(app, options, "1K..2M", "Iterations");
	add_timing(app, options);
}

} // namespace

Options parse_options(int argc, char **argv)
{
	CLI::App app("Measure RDMA operations and collectives, and verify every byte.", "mrcperf");
	// Each command has its own defaults.
	std::array<Options, 6> all;
	auto &[server, client, bw, lat, allreduce, alltoall] = all;
	Options chosen;

	app.set_version_flag("-V,--version", "mrcperf " MRC_VERSION);
	app.require_subcommand(1);
	add_command(app, server, Command::server, "Serve one client, bw or lat");
	add_stream(add_command(app, client, Command::client, "Send messages to a server"), client,
		   "64K", 5);
	add_stream(add_command(app, bw, Command::bw, "Measure bandwidth to a server, size by size"),
		   bw, "8..2M", 1);
	add_latency(
		add_command(app, lat, Command::lat, "Measure latency to a server, size by size"),
		lat);
	add_collective(
		add_command(app, allreduce, Command::allreduce, "Be one rank of a ring all-reduce"),
		allreduce);
	add_collective(
		add_command(app, alltoall, Command::alltoall, "Be one rank of an all-to-all"),
		alltoall);

	try {
		app.parse(argc, argv);
	} catch (const CLI::ParseError &error) {
		std::exit(app.exit(error) ? 2 : 0);
	}
	for (const Options &options : all)
		if (app.got_subcommand(name_of(options.command)))
			chosen = options;
	return chosen;
}

} // namespace mrcperf
