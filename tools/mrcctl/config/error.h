/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <stdexcept>
#include <string>

#include <fmt/core.h>

namespace mrcctl::config {

// What is wrong with a file, or with applying it. Lines count from 1, and 0 is the whole file.
struct Error : std::runtime_error {
	Error(int line, const std::string &reason)
		: std::runtime_error(line ? "line " + std::to_string(line) + ": " + reason : reason)
	{
	}
};

template <typename... Args>
void require(bool condition, int line, fmt::format_string<Args...> reason, Args &&...args)
{
	if (!condition)
		throw Error(line, fmt::format(reason, std::forward<Args>(args)...));
}

} // namespace mrcctl::config
