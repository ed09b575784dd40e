/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Measures a run, and shows it: progress on stderr, results on stdout.
#pragma once

#include "base.h"
#include "options.h"

namespace mrcperf {

struct Path {
	std::string device;
	uint32_t gid_index;
	std::string gid;
	std::string peer_gid;
	QpSettings qp;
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
	void clear_progress() const;
	void print_row() const;
	void print_json(const std::string &error) const;

	const Options &options_;
	bool live_;
	std::optional<Path> path_;
	std::vector<Stream> streams_;
	bool interrupted_ = false;

	bool running_ = false;
	Time began_;
	Sample open_ = {};
};

} // namespace mrcperf
