// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "output.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace mrcctl {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char *indent = "    ";
constexpr const char *indented_line = "\n    ";

Json to_json(const Record &record);

struct ToJson {
	Json operator()(const Quantity &quantity) const
	{
		return std::visit(*this, quantity.number);
	}

	Json operator()(const Table &table) const
	{
		Json object = Json::object();

		for (const auto &[name, number] : table)
			object[name] = number;
		return object;
	}

	Json operator()(const Rows &rows) const
	{
		Json array = Json::array();

		for (const Line &line : rows.lines)
			array.push_back(to_json({ line }));
		return array;
	}

	Json operator()(const auto &value) const
	{
		return value;
	}
};

std::string line_text(const Line &line);

struct ToText {
	std::string operator()(bool on) const
	{
		return on ? "on" : "off";
	}

	std::string operator()(const Quantity &quantity) const
	{
		return quantity.text;
	}

	template <typename Item>
	std::string operator()(const std::vector<Item> &items) const
	{
		return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
	}

	std::string operator()(const Table &table) const
	{
		Words lines;
		size_t width = 0;

		for (const auto &row : table)
			width = std::max(width, row.first.size());
		for (const auto &[name, number] : table)
			lines.push_back(fmt::format("{:{}} {}", name, width, number));
		return join(lines, indented_line);
	}

	std::string operator()(const Rows &rows) const
	{
		Words lines;

		for (const Line &line : rows.lines)
			lines.push_back((rows.label.empty() ? "" : rows.label + ' ') +
					line_text(line));
		return join(lines, indented_line);
	}

	std::string operator()(const auto &value) const
	{
		return fmt::format("{}", value);
	}
};

std::string line_text(const Line &line)
{
	std::string text;

	for (const auto &[key, value] : line) {
		if (!text.empty())
			text += ' ';
		if (!std::holds_alternative<Table>(value) && !std::holds_alternative<Rows>(value))
			text += key + ' ';
		text += to_text(value);
	}
	return text;
}

Json to_json(const Record &record)
{
	Json object = Json::object();

	for (const Line &line : record) {
		for (const Field &field : line) {
			std::string key = field.key;

			std::replace(key.begin(), key.end(), '-', '_');
			object[key] = std::visit(ToJson{}, field.value);
		}
	}
	return object;
}

void print_text(const Record &record)
{
	for (const Line &line : record) {
		std::string text = line_text(line);

		if (!text.empty())
			fmt::print("{}{}\n", &line == &record.front() ? "" : indent, text);
	}
}

void print_json(const Json &json, Format format)
{
	// A netdev's name need not be UTF-8.
	fmt::print("{}\n",
		   json.dump(format.pretty ? 4 : -1, ' ', false, Json::error_handler_t::replace));
}

} // namespace

void print(const std::vector<Record> &records, Format format)
{
	if (!format.json) {
		for (const Record &record : records)
			print_text(record);
		return;
	}

	Json array = Json::array();

	for (const Record &record : records)
		array.push_back(to_json(record));
	print_json(array, format);
}

void print_now(const Record &record, Format format)
{
	if (format.json)
		print_json(to_json(record), format);
	else
		print_text(record);
	if (std::fflush(stdout))
		throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

void add_lines(Record &record, const Line &fields, std::span<const size_t> lengths)
{
	auto next = fields.begin();

	for (size_t length : lengths) {
		auto end = next + std::min<size_t>(length, fields.end() - next);

		record.emplace_back(std::exchange(next, end), end);
	}
	record.emplace_back(next, fields.end());
}

std::string join(const Words &words, const char *separator)
{
	return fmt::format("{}", fmt::join(words, separator));
}

Numbers set_bits(uint32_t mask)
{
	Numbers bits;

	for (unsigned bit = 0; mask; bit++, mask >>= 1)
		if (mask & 1)
			bits.push_back(bit);
	return bits;
}

std::string to_text(const Value &value)
{
	return std::visit(ToText{}, value);
}

} // namespace mrcctl
