/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Takes a tree apart, with errors that name the line.
#pragma once

#include <map>

#include "document.h"
#include "settings.h"

namespace mrcctl::config {

// A key and its value. An empty value has no line of its own, so this has the key's.
struct Entry {
	std::string key;
	int line;
	const Node *node;

	// A single value, or a list of them joined by commas as on the command line.
	std::string text() const;
	// The items of a list, of which there may be at most `most`.
	std::vector<Entry> items(size_t most) const;

	// Runs one of the parsers of text.h.
	template <typename Parser, typename... Args>
	auto parse(Parser parser, Args &&...args) const
	{
		try {
			return parser(key.c_str(), text(), args...);
		} catch (const UsageError &error) {
			throw Error(line, error.what());
		}
	}
};

// Letter case does not matter in keys, and '_' is '-'.
class Mapping {
public:
	// `what` names it in errors, as in "a plane".
	Mapping(const Entry &entry, const char *what);

	// Null if the key is absent.
	const Entry *find(const std::string &key) const;
	const Entry &get(const std::string &key) const;
	// The items under a key that may be absent.
	std::vector<Entry> items(const std::string &key, size_t most) const;
	// The line of a key, or of the mapping if the key is absent.
	int line_of(const std::string &key) const;

	void allow_only(const Words &keys) const;
	// Call it first, since a newer file will have keys that are unknown here.
	void check_version(unsigned newest) const;

	// The settings given, over their defaults. Any other key must be among `others`.
	template <typename Item>
	Item read(Words others) const
	{
		Item item = defaults_of<Item>();

		for (const Setting<Item> &setting : settings_of<Item>())
			others.emplace_back(setting.name);
		allow_only(others);
		for (const Setting<Item> &setting : settings_of<Item>())
			if (const Entry *entry = find(setting.name))
				entry->parse(setting.parse, item);
		for (const Setting<Item> &setting : settings_of<Item>())
			if (setting.required_in_file)
				get(setting.name);
		return item;
	}

private:
	void merge(const Entry &entry);

	std::map<std::string, Entry> entries_;
	const char *what_;
	int line_;
};

} // namespace mrcctl::config
