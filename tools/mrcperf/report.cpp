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

const char *outcome(const Options &options)
{
	if (!options.unverified)
		return "verified";
	return options.qp.op == Op::write ? "written" : "completed";
}

Json totals(uint64_t messages, uint64_t bytes, double seconds)
{
	return { { "messages", messages },
		 { "bytes", bytes },
		 { "seconds", seconds },
		 { "bits_per_second", 8 * per_second(bytes, seconds) },
		 { "messages_per_second", per_second(messages, seconds) } };
}

double algorithm_bandwidth(const Timing &timing)
{
	return per_second(timing.size, timing.seconds);
}

double bus_bandwidth(const Timing &timing)
{
	return algorithm_bandwidth(timing) * timing.bus_factor;
}

double mean_bus_bandwidth(const std::vector<Timing> &timings)
{
	double mean = 0;

	for (const Timing &timing : timings)
		mean += bus_bandwidth(timing) / timings.size();
	return mean;
}

Json describe(const Latency &latency)
{
	Json result = { { "size", latency.size }, { "messages", latency.messages } };

	result["latency_seconds"] = { { "min", latency.min },	{ "median", latency.median },
				      { "mean", latency.mean }, { "p99", latency.p99 },
				      { "p999", latency.p999 }, { "max", latency.max } };
	return result;
}

Json describe(const Timing &timing)
{
	return { { "size", timing.size },
		 { "elements", timing.elements },
		 { "iterations", timing.iterations },
		 { "seconds_per_iteration", timing.seconds },
		 { "algorithm_bytes_per_second", algorithm_bandwidth(timing) },
		 { "bus_bytes_per_second", bus_bandwidth(timing) } };
}

template <typename Result>
Json describe_all(const std::vector<Result> &results)
{
	Json list = Json::array();

	for (const Result &result : results)
		list.push_back(describe(result));
	return { { "results", std::move(list) } };
}

Json describe(const Path &path)
{
	const Json peer_gid = path.peer_gid.empty() ? Json() : Json(path.peer_gid);

	return { { "device", path.device },    { "gid_index", path.gid_index },
		 { "gid", path.gid },	       { "peer_gid", peer_gid },
		 { "qp", path.qp.type },       { "mtu", path.qp.mtu },
		 { "psn", path.qp.psn },       { "timeout", path.qp.timeout },
		 { "retry", path.qp.retry },   { "dynamic_mpr", path.qp.dynamic_mpr },
		 { "op", name_of(path.qp.op) } };
}

} // namespace

Report::Report(const Options &options)
	: options_(options), live_(!options.quiet && isatty(STDERR_FILENO))
{
}

void Report::connected(const Path &path)
{
	const std::string peer =
		is_collective(options_.command) ?
			fmt::format("in {} of {} ranks", name_of(options_.command),
				    options_.ranks) :
			(options_.command == Command::server ? "from " : "to ") + path.peer_gid;

	path_ = path;
	last_count_ = Clock::now();
	if (options_.json)
		return;
	fmt::print("{}: {} (GID {}) {}, {} QP, MTU {}{}\n", path.device, path.gid, path.gid_index,
		   peer, path.qp.type, path.qp.mtu,
		   path.qp.op == Op::write ? "" : fmt::format(", {}", name_of(path.qp.op)));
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

	show_line(fmt::format("{:8.2f} s {:>12} {:>11} {}, in messages of {}", sample.end,
			      rate_text(sample.messages * stream.size, options_.interval),
			      bytes_text(stream.messages * stream.size), outcome(options_),
			      bytes_text(stream.size)));
}

void Report::show_count(uint64_t size, uint64_t iterations)
{
	const Time now = Clock::now();

	if (now < after(last_count_, options_.interval))
		return;
	last_count_ = now;
	show_line(fmt::format("{:10} iterations of {} verified", iterations, bytes_text(size)));
}

void Report::show_line(const std::string &text) const
{
	if (!options_.quiet)
		fmt::print(stderr, "{}{}{}", live_ ? erase_line : "", text, live_ ? "" : "\n");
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
			   "messages", outcome(options_), "seconds", "rate", "messages/s");
	fmt::print("{:10} {:6} {:10} {:>11} {:8.2f} {:>12} {:11.1f}\n", stream.size, stream.depth,
		   stream.messages, bytes_text(bytes), stream.seconds,
		   rate_text(bytes, stream.seconds), per_second(stream.messages, stream.seconds));
	fflush(stdout);
}

void Report::add(const Latency &latency)
{
	latencies_.push_back(latency);
	last_count_ = Clock::now();
	clear_progress();
	if (options_.json)
		return;
	if (latencies_.size() == 1)
		fmt::print("{:>10} {:>10} {:>11} {:>11} {:>11} {:>11} {:>11}\n", "size", "messages",
			   "min us", "median us", "mean us", "p99 us", "max us");
	fmt::print("{:10} {:10} {:11.2f} {:11.2f} {:11.2f} {:11.2f} {:11.2f}\n", latency.size,
		   latency.messages, latency.min * 1e6, latency.median * 1e6, latency.mean * 1e6,
		   latency.p99 * 1e6, latency.max * 1e6);
	fflush(stdout);
}

void Report::add(const Timing &timing)
{
	timings_.push_back(timing);
	last_count_ = Clock::now();
	clear_progress();
	if (options_.json)
		return;
	if (timings_.size() == 1)
		fmt::print("{:>10} {:>10} {:>10} {:>12} {:>11} {:>11}\n", "size", "elements",
			   "iterations", "time us", "algbw GB/s", "busbw GB/s");
	fmt::print("{:10} {:10} {:10} {:12.1f} {:11.4f} {:11.4f}\n", timing.size, timing.elements,
		   timing.iterations, timing.seconds * 1e6, algorithm_bandwidth(timing) / 1e9,
		   bus_bandwidth(timing) / 1e9);
	fflush(stdout);
}

Json Report::describe_streams() const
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
	run["results"] = std::move(results);
	if (options_.unverified)
		run["verified"] = false;
	return run;
}

void Report::print_json(const std::string &error) const
{
	Json run;

	if (is_collective(options_.command)) {
		run = describe_all(timings_);
		run["ranks"] = options_.ranks;
		run["mean_bus_bytes_per_second"] = mean_bus_bandwidth(timings_);
	} else {
		run = options_.command == Command::lat ? describe_all(latencies_) :
							 describe_streams();
		run["role"] = options_.command == Command::server ? "server" : "client";
	}
	run["command"] = name_of(options_.command);
	run["ok"] = error.empty();
	run["error"] = error.empty() ? Json() : Json(error);
	run["interrupted"] = interrupted_;
	run["connection"] = path_ ? describe(*path_) : Json();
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
	clear_progress();
	if (options_.json && options_.rank == 0)
		print_json(error);
	else if (!timings_.empty() && error.empty())
		fmt::print("Every result was exact. Mean bus bandwidth: {:.4f} GB/s\n",
			   mean_bus_bandwidth(timings_) / 1e9);
	if (!error.empty())
		fmt::print(stderr, "mrcperf: {}\n", error);
}

} // namespace mrcperf
