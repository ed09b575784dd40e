/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <stdexcept>
#include <string>

namespace mrcctl::config {

// What is wrong with a file, or with applying it. Lines count from 1, and 0 is the whole file.
struct Error : std::runtime_error {
	Error(int line, const std::string &reason)
		: std::runtime_error(line ? "line " + std::to_string(line) + ": " + reason : reason)
	{
	}
};

} // namespace mrcctl::config
