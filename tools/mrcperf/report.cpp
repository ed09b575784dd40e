// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "report.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

namespace mrcperf {
namespace {

using Json = nlohmann::json;

constexpr char erase_line[] = "\r\033[K";

double per_second(uint64_t amount, double seconds)
{
	return seconds > 0 ? static_cast<double>(amount) / seconds : 0;
}

std::string scaled(double value, double base, std::initializer_list<const char *> units)
{
	const auto *unit = units.begin();

	for (; value >= base && unit + 1 != units.end(); unit++)
		value /= base;
	return fmt::format("{:.4g} {}", value, *unit);
}

std::string bytes_text(uint64_t bytes)
{
	return scaled(static_cast<double>(bytes), 1024, { "B", "KiB", "MiB", "GiB", "TiB" });
}

std::string rate_text(uint64_t bytes, double seconds)
{
	return scaled(8 * per_second(bytes, seconds), 1000, { "b/s", "kb/s", "Mb/s", "Gb/s" });
}

Json totals(uint64_t messages, uint64_t bytes, double seconds)
{
	return { { "messages", messages },
		 { "bytes", bytes },
		 { "seconds", seconds },
		 { "bits_per_second", 8 * per_second(bytes, seconds) },
		 { "messages_per_second", per_second(messages, seconds) } };
}

Json describe(const Path &path)
{
	return { { "device", path.device },  { "gid_index", path.gid_index },
		 { "gid", path.gid },	     { "peer_gid", path.peer_gid },
		 { "qp", path.qp.type },     { "mtu", path.qp.mtu },
		 { "psn", path.qp.psn },     { "timeout", path.qp.timeout },
		 { "retry", path.qp.retry }, { "dynamic_mpr", path.qp.dynamic_mpr } };
}

} // namespace

Report::Report(const Options &options)
	: options_(options), live_(!options.quiet && isatty(STDERR_FILENO))
{
}

void Report::connected(const Path &path)
{
	path_ = path;
	if (options_.json)
		return;
	fmt::print("{}: {} (GID {}) {} {}, {} QP, MTU {}\n", path.device, path.gid, path.gid_index,
		   options_.is_server ? "from" : "to", path.peer_gid, path.qp.type, path.qp.mtu);
	fflush(stdout);
}

void Report::begin(uint32_t size, uint32_t depth)
{
	const auto unix_time = std::chrono::system_clock::now().time_since_epoch();

	streams_.push_back({ size, depth, std::chrono::duration<double>(unix_time).count() });
	running_ = true;
	began_ = Clock::now();
	open_ = { 0, options_.interval, 0 };
}

Time Report::next_sample() const
{
	return after(began_, open_.end);
}

void Report::close_sample(double end)
{
	open_.end = end;
	if (options_.json)
		streams_.back().samples.push_back(open_);
	open_ = { end, end + options_.interval, 0 };
}

void Report::update(uint64_t verified_messages)
{
	Stream &stream = streams_.back();

	stream.seconds = seconds_between(began_, Clock::now());
	while (stream.seconds > open_.end) {
		show_progress(open_);
		close_sample(open_.end);
	}
	open_.messages += verified_messages - stream.messages;
	stream.messages = verified_messages;
}

void Report::end()
{
	running_ = false;
	close_sample(streams_.back().seconds);
	clear_progress();
	if (!options_.json)
		print_row();
}

void Report::show_progress(const Sample &sample) const
{
	const Stream &stream = streams_.back();

	if (options_.quiet)
		return;
	fmt::print(stderr, "{}{:8.2f} s {:>12} {:>11} verified, in messages of {}{}",
		   live_ ? erase_line : "", sample.end,
		   rate_text(sample.messages * stream.size, options_.interval),
		   bytes_text(stream.messages * stream.size), bytes_text(stream.size),
		   live_ ? "" : "\n");
}

void Report::clear_progress() const
{
	if (live_)
		fputs(erase_line, stderr);
}

void Report::print_row() const
{
	const Stream &stream = streams_.back();
	const uint64_t bytes = stream.messages * stream.size;

	if (streams_.size() == 1)
		fmt::print("{:>10} {:>6} {:>10} {:>11} {:>8} {:>12} {:>11}\n", "size", "depth",
			   "messages", "verified", "seconds", "rate", "messages/s");
	fmt::print("{:10} {:6} {:10} {:>11} {:8.2f} {:>12} {:11.1f}\n", stream.size, stream.depth,
		   stream.messages, bytes_text(bytes), stream.seconds,
		   rate_text(bytes, stream.seconds), per_second(stream.messages, stream.seconds));
	fflush(stdout);
}

void Report::print_json(const std::string &error) const
{
	uint64_t messages = 0, bytes = 0;
	Json results = Json::array();
	double seconds = 0;

	for (const Stream &stream : streams_) {
		Json result =
			totals(stream.messages, stream.messages * stream.size, stream.seconds);

		result["size"] = stream.size;
		result["depth"] = stream.depth;
		result["unix_time"] = stream.unix_time;
		for (const auto &[start, end, count] : stream.samples) {
			Json sample = totals(count, count * stream.size, end - start);

			sample["start"] = start;
			result["intervals"].push_back(std::move(sample));
		}
		results.push_back(std::move(result));
		messages += stream.messages;
		bytes += stream.messages * stream.size;
		seconds += stream.seconds;
	}

	Json run = totals(messages, bytes, seconds);
	run["role"] = options_.is_server ? "server" : "client";
	run["ok"] = error.empty();
	run["error"] = error.empty() ? Json() : Json(error);
	run["interrupted"] = interrupted_;
	run["connection"] = path_ ? describe(*path_) : Json();
	run["results"] = std::move(results);
	fmt::print("{}\n", run.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Report::set_interrupted(bool interrupted)
{
	interrupted_ = interrupted;
}

void Report::finish(const std::string &error)
{
	if (running_)
		end();
	if (options_.json)
		print_json(error);
	if (!error.empty())
		fmt::print(stderr, "mrcperf: {}\n", error);
}

} // namespace mrcperf
