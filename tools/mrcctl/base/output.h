/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Commands describe what they found as records, from which both text and JSON are made.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace mrcctl {

using Numbers = std::vector<uint64_t>;
// Named numbers: an object in JSON, and a line for each in text.
using Table = std::vector<std::pair<std::string, uint64_t>>;

// A number that text shows in its own way, as in 12us or 0x2a.
struct Quantity {
	std::string text;
	std::variant<uint64_t, int64_t, double> number;
};

using Words = std::vector<std::string>;

struct Field;
using Line = std::vector<Field>;
// Parts of an object: an array of objects in JSON, and a line for each in text.
struct Rows {
	std::vector<Line> lines;
	// Starts each line of the text, if it is not empty.
	std::string label = {};
};

// In text a bool is "on" or "off".
using Value = std::variant<uint64_t, bool, std::string, Quantity, Numbers, Words, Table, Rows>;

struct Field {
	// As on the command line. JSON has '_' in place of '-'.
	std::string key;
	Value value;
};

// One object. Its lines matter only to text, which indents all but the first.
using Record = std::vector<Line>;

struct Format {
	bool json = false;
	bool pretty = false;
};

void print(const std::vector<Record> &records, Format format);
// One of a stream of records, flushed. JSON has an object on a line, and no array.
void print_now(const Record &record, Format format);

// Adds `fields` in lines of these lengths, and any that are left over in one more.
void add_lines(Record &record, const Line &fields, std::span<const size_t> lengths);

std::string join(const Words &words, const char *separator);
// The numbers of the bits that are set.
Numbers set_bits(uint32_t mask);
// As in a command line, so lists have commas. Not for a table or rows.
std::string to_text(const Value &value);

} // namespace mrcctl
