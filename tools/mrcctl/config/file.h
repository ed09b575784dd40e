/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <string>
#include <string_view>

namespace mrcctl::config {

// Stops soon after `limit` bytes. "-" is the standard input.
std::string read_file(const std::string &path, size_t limit);
// Whatever happens, a regular file holds either all of the old content or all of the new.
void replace_file(const std::string &path, std::string_view content);
// The file must not exist.
void create_file(const std::string &path, std::string_view content, bool executable);

} // namespace mrcctl::config
