/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Measures paths: what they lose, the largest packet that they pass, and their rate.
#pragma once

#include <functional>
#include <map>

#include "prober.h"

namespace mrcctl::map {

struct Reading {
	ProbeResult probes;
	// If full packets do not pass, the largest that does; or else 0.
	uint32_t mtu = 0;
	// If it is clearly slower than it should be, its bits a second; or else 0.
	uint64_t slow_rate = 0;
};

using Paths = std::vector<mrcnl_probe>;
using Prober = std::function<std::vector<ProbeResult>(const Paths &, const ProbePlan &)>;

struct Expectations {
	// The IP packet that every link must pass. With 0, only losses are measured.
	uint32_t full_packet = 0;
	// Of every link, in bits a second. With 0, a path is compared with the others.
	uint64_t rate = 0;
	// By plane, that of this host's port if it is known.
	std::map<uint32_t, uint64_t> port_rates = {};
};

class Examiner {
public:
	Examiner(Prober prober, const ProbePlan &plan, Expectations expected)
		: prober_(std::move(prober)), plan_(plan), expected_(std::move(expected))
	{
	}

	std::vector<Reading> examine(const Paths &paths);
	// Only whether each leads anywhere. It expects that most do not.
	std::vector<bool> try_out(const Paths &paths) const;

private:
	// A rate at which a train of probes arrived, and whether the path had held it back to that.
	struct Train {
		double rate;
		bool held_back;
	};

	ProbePlan plan_for(const Paths &paths, uint32_t rounds) const;
	std::vector<bool> passes(const Paths &paths, uint32_t tries) const;
	uint32_t find_mtu(const mrcnl_probe &path) const;
	std::vector<size_t> failing(const Paths &paths, const std::vector<size_t> &suspects,
				    uint32_t size, uint32_t tries) const;
	void look_again(const Paths &paths, std::vector<Reading> &readings) const;
	void test_sizes(const Paths &paths, std::vector<Reading> &readings) const;
	Train send_train(mrcnl_probe path) const;
	uint64_t confirm_slow(const mrcnl_probe &path, Train first) const;
	void test_rates(const Paths &paths, std::vector<Reading> &readings);

	Prober prober_;
	ProbePlan plan_;
	Expectations expected_;
	// The longest RTT so far, in nanoseconds.
	uint64_t longest_rtt_ = 0;
};

} // namespace mrcctl::map
