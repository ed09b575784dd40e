/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Time and errors, as all of mrcperf uses them.
#pragma once

#include <fmt/core.h>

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

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args)
{
	throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace mrcperf
