/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What can be set in each kind of object, under the names that commands and files share.
// The tables themselves are generated from the netlink spec.
#pragma once

#include "text.h"

namespace mrcctl {

// A member of one of the client's structures that one word can give.
template <typename Item>
struct Setting {
	const char *name;
	uint16_t attr;
	bool required_in_file;
	// Throws a UsageError.
	void (*parse)(const char *name, std::string_view text, Item &item);
	// to_text() of this parses back.
	Value (*get)(const Item &item);
};

template <typename Item>
using Settings = std::span<const Setting<Item>>;

// This leaves out ids, prefixes, and the lists of fields, EVs and patches.
template <typename Item>
Settings<Item> settings_of();
// What a file means by leaving a setting out.
template <typename Item>
Item defaults_of();

#include "settings_gen.h"

// Adds `attr` to the mask `given`, which must not have it yet.
void give_once(uint32_t &given, uint16_t attr, std::string_view name);
[[noreturn]] void unknown_setting(std::string_view name);

// Takes "NAME VALUE" if it comes next, and notes it in `given`.
template <typename Item>
bool accept_setting(Arguments &args, Item &item, uint32_t &given)
{
	for (const Setting<Item> &setting : settings_of<Item>()) {
		if (!same_word(args.peek(), setting.name))
			continue;
		give_once(given, setting.attr, args.word("SETTING"));
		setting.parse(setting.name, args.value(setting.name), item);
		return true;
	}
	return false;
}

// Takes settings to the end of the line, and returns their mask.
template <typename Item>
uint32_t take_settings(Arguments &args, Item &item)
{
	uint32_t given = 0;

	while (!args.empty())
		if (!accept_setting(args, item, given))
			unknown_setting(args.peek());
	return given;
}

// The fields of `line`, and then the settings.
template <typename Item>
Line describe_settings(const Item &item, Line line = {})
{
	for (const Setting<Item> &setting : settings_of<Item>())
		line.push_back({ setting.name, setting.get(item) });
	return line;
}

// Takes "KEYWORD NAME VALUE..." for each item of a list, or "KEYWORD none", if that comes next.
bool accept_list(Arguments &args, const char *keyword, auto &list)
{
	if (!args.accept(keyword))
		return false;
	if (args.accept("none"))
		return true;

	do {
		uint32_t given = 0;

		if (list.count == std::size(list.items))
			throw UsageError(std::string(keyword) + " is given more than " +
					 std::to_string(list.count) + " times");
		while (accept_setting(args, list.items[list.count], given))
			;
		if (!given)
			throw UsageError(std::string(keyword) + " needs settings, or \"none\"");
		list.count++;
	} while (args.accept(keyword));
	return true;
}

Rows describe_list(const char *keyword, const auto &list)
{
	Rows rows = { {}, keyword };

	for (const auto &item : std::span(list.items, list.count))
		rows.lines.push_back(describe_settings(item));
	return rows;
}

} // namespace mrcctl
