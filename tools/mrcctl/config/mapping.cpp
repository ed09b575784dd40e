// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mapping.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

namespace mrcctl::config {
namespace {

using Kind = Node::Kind;

// No valid key or value comes near this, and errors quote them.
constexpr size_t max_text = 256;

std::string scalar(const Node &node, const std::string &key, int line)
{
	// YAML reads `fcbb::` as the key "fcbb:".
	if (node.kind == Kind::mapping && !node.children.empty() &&
	    node.children[0]->text.ends_with(':'))
		throw Error(node.line, "an address that ends in \"::\" needs quotes");
	if (node.kind == Kind::null)
		throw Error(line, fmt::format("{} has no value", key));
	if (node.kind != Kind::scalar)
		throw Error(line, fmt::format("{} must be a plain value", key));
	if (node.text.size() > max_text || node.text.find('\0') != std::string::npos)
		throw Error(line, fmt::format("{} is too long, or is not text", key));

	size_t first = node.text.find_first_not_of(" \t\n");

	if (first == std::string::npos)
		return "";
	return node.text.substr(first, node.text.find_last_not_of(" \t\n") + 1 - first);
}

std::string key_of(const Node &node)
{
	std::string key = scalar(node, "a key", node.line);

	for (char &c : key)
		c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
	return key;
}

} // namespace

std::string Entry::text() const
{
	std::string joined;

	if (node->kind != Kind::list)
		return scalar(*node, key, line);
	for (const Entry &item : items(MRCNL_MAX_FIELDS))
		joined += (joined.empty() ? "" : ",") + scalar(*item.node, key, line);
	return node->children.empty() ? "none" : joined;
}

std::vector<Entry> Entry::items(size_t most) const
{
	std::vector<Entry> result;

	if (node->kind != Kind::list && node->kind != Kind::null)
		throw Error(line,
			    fmt::format("{} must be a list, with \"- \" before each item", key));
	if (node->children.size() > most)
		throw Error(line, fmt::format("{} has more than {} items", key, most));
	for (const NodePtr &child : node->children)
		result.push_back({ key, child->line, child.get() });
	return result;
}

Mapping::Mapping(const Entry &entry, const char *what) : what_(what), line_(entry.line)
{
	const std::vector<NodePtr> &children = entry.node->children;

	if (entry.node->kind != Kind::mapping)
		throw Error(line_, fmt::format("{} must consist of \"key: value\" pairs", what));

	for (size_t i = 0; i + 1 < children.size(); i += 2) {
		Entry pair = { key_of(*children[i]), children[i]->line, children[i + 1].get() };
		auto [first, added] = entries_.emplace(pair.key, pair);

		if (!added)
			throw Error(pair.line, fmt::format("\"{}\" was already given in line {}",
							   pair.key, first->second.line));
	}
	if (auto merged = entries_.extract("<<"))
		merge(merged.mapped());
}

// YAML's merge key: what is there already stays.
void Mapping::merge(const Entry &entry)
{
	bool several = entry.node->kind == Kind::list;

	for (const Entry &source : several ? entry.items(max_text) : std::vector{ entry })
		entries_.merge(Mapping(source, "what \"<<\" merges").entries_);
}

const Entry *Mapping::find(const std::string &key) const
{
	auto found = entries_.find(key);

	return found == entries_.end() ? nullptr : &found->second;
}

const Entry &Mapping::get(const std::string &key) const
{
	if (const Entry *entry = find(key))
		return *entry;
	throw Error(line_, fmt::format("{} needs \"{}\"", what_, key));
}

std::vector<Entry> Mapping::items(const std::string &key, size_t most) const
{
	const Entry *entry = find(key);

	return entry ? entry->items(most) : std::vector<Entry>();
}

int Mapping::line_of(const std::string &key) const
{
	const Entry *entry = find(key);

	return entry ? entry->line : line_;
}

void Mapping::allow_only(const Words &keys) const
{
	for (const auto &[key, entry] : entries_)
		if (std::ranges::find(keys, key) == keys.end())
			throw Error(entry.line, fmt::format("unknown key \"{}\"; {} has {}", key,
							    what_, join(keys, ", ")));
}

void Mapping::check_version(unsigned newest) const
{
	uint64_t found = get("version").parse(parse_number, 1, UINT32_MAX);

	require(found <= newest, line_of("version"),
		"the file has version {}, and this mrcctl reads up to {}", found, newest);
}

} // namespace mrcctl::config
