// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "output.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace mrcctl {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char *indent = "    ";

struct ToJson {
	Json operator()(const Table &table) const
	{
		Json object = Json::object();

		for (const auto &[name, number] : table)
			object[name] = number;
		return object;
	}

	Json operator()(const auto &value) const
	{
		return value;
	}
};

struct ToText {
	const std::string &key;

	std::string operator()(const Numbers &numbers) const
	{
		std::string list;

		for (uint64_t number : numbers)
			list += fmt::format("{}{}", list.empty() ? "" : ",", number);
		return (*this)(list.empty() ? "none" : list);
	}

	std::string operator()(const Table &table) const
	{
		std::string text;
		size_t width = 0;

		for (const auto &row : table)
			width = std::max(width, row.first.size());
		for (const auto &[name, number] : table) {
			if (!text.empty())
				text += fmt::format("\n{}", indent);
			text += fmt::format("{:{}} {}", name, width, number);
		}
		return text;
	}

	std::string operator()(const auto &value) const
	{
		return fmt::format("{} {}", key, value);
	}
};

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
		const char *gap = &line == &record.front() ? "" : indent;

		for (const Field &field : line) {
			fmt::print("{}{}", gap, std::visit(ToText{ field.key }, field.value));
			gap = " ";
		}
		fmt::print("\n");
	}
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
	// A netdev's name need not be UTF-8.
	fmt::print("{}\n",
		   array.dump(format.pretty ? 4 : -1, ' ', false, Json::error_handler_t::replace));
}

} // namespace mrcctl
