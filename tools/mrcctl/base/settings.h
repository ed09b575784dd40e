/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What can be set in each kind of object, under the names that commands and files share.
#pragma once

#include "text.h"

namespace mrcctl {

// A member of one of the client's structures that one word can give.
template <typename Item>
struct Setting {
	const char *name;
	uint16_t attr;
	// Throws a UsageError.
	void (*parse)(const char *name, std::string_view text, Item &item);
	// to_text() of this parses back.
	Value (*get)(const Item &item);
};

template <typename Item>
using Settings = std::span<const Setting<Item>>;

// These leave out ids, prefixes, and the lists of fields, EVs and patches.
extern const Settings<mrcnl_dev> dev_settings;
extern const Settings<mrcnl_format> format_settings;
extern const Settings<mrcnl_profile> profile_settings;
extern const Settings<mrcnl_field> field_settings;
extern const Settings<mrcnl_cc> cc_settings;
extern const Settings<mrcnl_route> route_settings;
extern const Settings<mrcnl_patch> patch_settings;

// Null if there is none.
template <typename Item>
const Setting<Item> *find_setting(Settings<Item> settings, std::string_view name)
{
	for (const Setting<Item> &setting : settings)
		if (same_word(name, setting.name))
			return &setting;
	return nullptr;
}

// Adds `attr` to the mask `given`, which must not have it yet.
void give_once(uint32_t &given, uint16_t attr, std::string_view name);
[[noreturn]] void unknown_setting(std::string_view name);

// Takes "NAME VALUE" if it comes next, and notes it in `given`.
template <typename Item>
bool accept_setting(Arguments &args, Settings<Item> settings, Item &item, uint32_t &given)
{
	const Setting<Item> *setting = find_setting(settings, args.peek());

	if (!setting)
		return false;
	give_once(given, setting->attr, args.word("SETTING"));
	setting->parse(setting->name, args.value(setting->name), item);
	return true;
}

// Takes settings to the end of the line, and returns their mask.
template <typename Item>
uint32_t take_settings(Arguments &args, Settings<Item> settings, Item &item)
{
	uint32_t given = 0;

	while (!args.empty())
		if (!accept_setting(args, settings, item, given))
			unknown_setting(args.peek());
	return given;
}

template <typename Item>
Line describe_settings(Settings<Item> settings, const Item &item)
{
	Line line;

	for (const Setting<Item> &setting : settings)
		line.push_back({ setting.name, setting.get(item) });
	return line;
}

// Takes "KEYWORD NAME VALUE..." for each item of a list, or "KEYWORD none", if that comes next.
template <typename Item, typename List>
bool accept_list(Arguments &args, const char *keyword, Settings<Item> settings, List &list)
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
		while (accept_setting(args, settings, list.items[list.count], given))
			;
		if (!given)
			throw UsageError(std::string(keyword) + " needs settings, or \"none\"");
		list.count++;
	} while (args.accept(keyword));
	return true;
}

template <typename Item, typename List>
Rows describe_list(const char *keyword, Settings<Item> settings, const List &list)
{
	Rows rows = { {}, keyword };

	for (const Item &item : std::span(list.items, list.count))
		rows.lines.push_back(describe_settings(settings, item));
	return rows;
}

// The settings of `dev` that are in `attrs`, for mrcnl_set_dev().
std::vector<mrcnl_setting> dev_changes(const mrcnl_dev &dev, uint32_t attrs);

} // namespace mrcctl
