/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Commands describe what they found as records, from which both text and JSON are made.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace mrcctl {

using Numbers = std::vector<uint64_t>;
// Named numbers: an object in JSON, and a line for each in text.
using Table = std::vector<std::pair<std::string, uint64_t>>;

struct Field {
	// As on the command line. JSON has '_' in place of '-'.
	std::string key;
	std::variant<uint64_t, std::string, Numbers, Table> value;
};

// One object. Its lines matter only to text, which indents all but the first.
using Line = std::vector<Field>;
using Record = std::vector<Line>;

struct Format {
	bool json = false;
	bool pretty = false;
};

void print(const std::vector<Record> &records, Format format);

} // namespace mrcctl
