/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// When a size has had its turn: after --count, or else after --seconds.
#pragma once

#include "base.h"
#include "options.h"

namespace mrcperf {

// The time runs from construction.
class Quota {
public:
	explicit Quota(const Options &options)
		: count_(options.count), end_(after(Clock::now(), options.seconds))
	{
	}

	bool wants_more_than(uint64_t done) const
	{
		return count_ ? done < *count_ : !done || Clock::now() < end_;
	}

	// How many more it wants, if each takes @seconds.
	double left(uint64_t done, double seconds) const
	{
		return count_ ? static_cast<double>(*count_ - done) :
				seconds_between(Clock::now(), end_) / seconds;
	}

private:
	std::optional<uint64_t> count_;
	Time end_;
};

} // namespace mrcperf
