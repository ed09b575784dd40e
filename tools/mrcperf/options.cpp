// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "options.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <random>

namespace mrcperf {
namespace {

constexpr uint64_t max_size = 1ULL << 31;
constexpr uint32_t max_psn = (1U << 24) - 1;

// Rewrites 64K or 64KiB as 65536. Like any CLI11 validator, returns its complaint.
std::string expand_size(std::string &text)
{
	const char *end = text.data() + text.size();
	uint64_t number = 0;
	const auto [rest, error] = std::from_chars(text.data(), end, number);
	const std::string unit = CLI::detail::to_lower(std::string(rest, end));
	int shift = 0;

	for (const std::string prefix : { "", "k", "m", "g" }) {
		const bool matches =
			unit == prefix || unit == prefix + "b" || (shift && unit == prefix + "ib");

		if (error == std::errc() && matches && number <= max_size >> shift) {
			text = std::to_string(number << shift);
			return {};
		}
		shift += 10;
	}
	return fmt::format("'{}' is not a size from 0 to 2G, such as 100, 64K or 1M", text);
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

void add_workload(CLI::App &app, Options &options)
{
	app.add_option("-s,--size", options.sizes, "Message sizes, run in turn: 100,64K,1M [64K]")
		->delimiter(',')
		->allow_extra_args(false)
		->transform(CLI::Validator(expand_size, ""));
	auto *count = app.add_option("-n,--count", options.count, "Messages of each size")
			      ->check(within(1, 1e18));
	app.add_option("-t,--seconds", options.seconds, "Time for each size")
		->check(within(0.001, 1e9))
		->excludes(count)
		->capture_default_str();
	app.add_option("--depth", options.depth, "Messages in flight [4 MiB's worth, at most 128]")
		->check(within(1, 65536));
}

void add_qp(CLI::App &app, QpSettings &qp)
{
	app.add_option("--qp", qp.type, "QP type: rc places data in order, mrc as it arrives")
		->transform(CLI::IsMember({ "rc", "mrc" }, CLI::ignore_case))
		->capture_default_str();
	app.add_option("--psn", qp.psn, "First PSN [random]")->check(within(0, max_psn));
	app.add_option("--mtu", qp.mtu, "Path MTU [the most that both ports allow]")
		->check(CLI::IsMember({ 256, 512, 1024, 2048, 4096 }));
	app.add_option("--timeout", qp.timeout, "QP timeout: 4.096 us * 2^N; 0 never gives up")
		->check(within(0, 31))
		->capture_default_str();
	app.add_option("--retry", qp.retry, "QP retry count")
		->check(within(0, 7))
		->capture_default_str();
	app.add_flag("--dynamic-mpr", qp.dynamic_mpr, "Let the receiver resize the PSN window");
}

} // namespace

Options parse_options(int argc, char **argv)
{
	CLI::App app("Measure RDMA writes, and verify every byte.", "mrcperf");
	auto &server = *app.add_subcommand("server", "Receive and verify one client's messages");
	auto &client = *app.add_subcommand("client", "Send messages to a server");
	Options options;

	options.qp.psn = std::random_device()() & max_psn;
	app.set_version_flag("-V,--version", "mrcperf " MRC_VERSION);
	app.require_subcommand(1);

	add_common(server, options);
	server.add_option("--bind", options.host, "Address to listen on [all]");

	client.add_option("host", options.host, "The server's name or address")->required();
	add_common(client, options);
	add_workload(client, options);
	add_qp(client, options.qp);

	try {
		app.parse(argc, argv);
	} catch (const CLI::ParseError &error) {
		std::exit(app.exit(error) ? 2 : 0);
	}
	options.is_server = server.parsed();
	return options;
}

} // namespace mrcperf
