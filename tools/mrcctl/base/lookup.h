/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The objects that a command line names, and the verbs that several kinds have alike.
#pragma once

#include <limits>

#include "command.h"
#include "settings.h"

namespace mrcctl {

uint64_t take_id(Arguments &args, std::string_view what);

// Takes "[DEV [ID]]", which must be last, and returns what that names.
template <typename Item, typename Key>
std::vector<Item> take_selection(Context &context, std::string_view what,
				 int (*list)(mrcnl *, const char *, Item **),
				 int (*get)(mrcnl *, const char *, Key, Item *))
{
	Arguments &args = context.args;
	const char *dev = args.empty() ? nullptr : args.name("DEV");

	if (args.empty())
		return context.kernel.list(list, dev);

	Key key = parse_number(what, args.word(what), 0, std::numeric_limits<Key>::max());

	args.expect_end();
	return { context.kernel.get(get, dev, key) };
}

template <typename Item>
void print_each(const std::vector<Item> &items, Record (*describe)(const Item &), Format format)
{
	std::vector<Record> records;

	for (const Item &item : items)
		records.push_back(describe(item));
	print(records, format);
}

// The verb "show [DEV [ID]]".
template <auto list, auto get, auto describe>
void show_by_id(Context &context)
{
	print_each(take_selection(context, "ID", list, get), describe, context.format);
}

// The verb "show [DEV]".
template <auto list, auto describe>
void show_by_device(Context &context)
{
	print_each(context.kernel.list(list, context.args.device_filter()), describe,
		   context.format);
}

// The verb "set DEV ID [SETTING VALUE]...".
template <typename Item, int (*function)(mrcnl *, const char *, const Item *, uint32_t)>
void set_by_id(Context &context)
{
	const char *dev = context.args.name("DEV");
	Item item = {};

	item.id = take_id(context.args, "ID");
	context.kernel.call(function, dev, &item, take_settings(context.args, item));
}

// The verb "delete DEV ID".
template <int (*function)(mrcnl *, const char *, uint64_t)>
void delete_by_id(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint64_t id = take_id(context.args, "ID");

	context.args.expect_end();
	context.kernel.call(function, dev, id);
}

// How a profile's EVs are written.
struct EvNotation {
	EvNotation(Kernel &kernel, const char *dev, const mrcnl_profile &profile);
	EvNotation(Kernel &kernel, const char *dev, uint64_t profile);

	// Takes at least one EV, to the end of the line.
	std::vector<mrcnl_ev> take_all(Arguments &args) const;

	unsigned bits;
	bool srv6;
};

} // namespace mrcctl
