/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Time and errors, as all of mrcperf uses them.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace mrcperf {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

inline Time after(Time start, double seconds)
{
	return start +
	       std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_between(Time start, Time end)
{
	return std::chrono::duration<double>(end - start).count();
}

// As poll() wants it. @deadline must be near.
inline int milliseconds_until(Time deadline)
{
	const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());

	return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args)
{
	throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// Another process is at fault, and the text names it.
struct PeerError : std::runtime_error {
	using runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail_for_peer(fmt::format_string<Args...> format, Args &&...args)
{
	throw PeerError(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace mrcperf
