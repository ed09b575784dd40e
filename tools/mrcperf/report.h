/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Measures a run, and shows it: progress on stderr, results on stdout.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base.h"
#include "options.h"

namespace mrcperf {

struct Path {
	std::string device;
	uint32_t gid_index;
	std::string gid;
	std::string peer_gid; // empty in a collective
	QpSettings qp;
};

// Of one size, in seconds: round trips of a fetch, or else halves of them.
struct Latency {
	uint32_t size;
	uint64_t messages;
	double min, median, mean, p99, p999, max;
};

// Of one size of a collective.
struct Timing {
	uint64_t size;
	uint64_t elements;
	uint64_t iterations;
	double seconds; // for one iteration
	double bus_factor;
};

class Report {
public:
	explicit Report(const Options &options);

	void connected(const Path &path);

	// One stream of messages. Call update() by next_sample() even if nothing has happened.
	void begin(uint32_t size, uint32_t depth);
	void update(uint64_t verified_messages);
	Time next_sample() const;
	void end();

	// What is measured elsewhere: how far a size has come, and its result.
	void show_count(uint64_t size, uint64_t iterations);
	void add(const Latency &latency);
	void add(const Timing &timing);

	void set_interrupted(bool interrupted);
	// @error is empty if all went well.
	void finish(const std::string &error);

private:
	// Seconds are counted from the stream's beginning.
	struct Sample {
		double start;
		double end;
		uint64_t messages;
	};

	struct Stream {
		uint32_t size;
		uint32_t depth;
		double unix_time;
		uint64_t messages = 0;
		double seconds = 0;
		std::vector<Sample> samples = {};
	};

	void close_sample(double end);
	void show_progress(const Sample &sample) const;
	void show_line(const std::string &text) const;
	void clear_progress() const;
	void print_row() const;
	nlohmann::json describe_streams() const;
	void print_json(const std::string &error) const;

	const Options &options_;
	bool live_;
	std::optional<Path> path_;
	std::vector<Stream> streams_;
	std::vector<Latency> latencies_;
	std::vector<Timing> timings_;
	bool interrupted_ = false;

	bool running_ = false;
	Time began_;
	Sample open_ = {};
	Time last_count_;
};

} // namespace mrcperf
