// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The candidates come from the help texts, so the two cannot drift apart.
#include "complete.h"

#include <fmt/core.h>

#include "text.h"

namespace mrcctl {
namespace {

using Views = std::vector<std::string_view>;

void offer(std::string_view word)
{
	fmt::print("{}\n", word);
}

// In a syntax, upper case stands for what the user fills in.
bool is_literal(std::string_view word)
{
	return !word.empty() && (word.starts_with("--") || std::islower(word.front()));
}

std::string_view bare(std::string_view word)
{
	word.remove_prefix(std::min(word.find_first_not_of('['), word.size()));
	return word.substr(0, word.find_last_not_of("].") + 1);
}

// The words of the syntax, and the "name VALUE" of each indented line of the help.
Views vocabulary(const Verb &verb)
{
	std::string_view help = verb.help;
	Views words;

	for (std::string_view word : split(verb.syntax, ' '))
		words.push_back(bare(word));
	for (size_t at = help.find("\n  "); at != help.npos; at = help.find("\n  ", at + 1)) {
		std::string_view line = help.substr(at + 3);
		Views parts =
			split(line.substr(0, std::min(line.find("  "), line.find('\n'))), ' ');

		words.insert(words.end(), parts.begin(), parts.end());
	}
	return words;
}

// Returns false if `previous` is not a keyword that takes a value.
bool offer_values(const Views &words, std::string_view previous)
{
	auto keyword = std::ranges::find(words, previous);

	if (!is_literal(previous) || words.end() - keyword < 2)
		return false;

	std::string_view value = keyword[1];

	if (value.find('|') == value.npos)
		return !is_literal(value);
	for (std::string_view choice : split(value, '|'))
		if (is_literal(choice))
			offer(choice);
	return true;
}

void offer_arguments(Context &context, const Verb &verb)
{
	Views words = vocabulary(verb);
	Views typed;

	while (!context.args.empty())
		typed.emplace_back(context.args.word("ARGUMENT"));
	for (std::string_view word : words)
		if (word.starts_with("--"))
			offer(word);
	std::erase_if(words, [](std::string_view word) { return word.starts_with("--"); });

	// Arguments that go by position come first.
	size_t positional = 0;

	while (positional < words.size() && !is_literal(words[positional]) &&
	       words[positional] != "SETTING")
		positional++;
	if (typed.size() < positional) {
		if (words[typed.size()] == "DEV")
			for (const mrcnl_dev &dev : context.kernel.list(mrcnl_list_devs, nullptr))
				offer(dev.dev);
		return;
	}

	if (typed.size() > positional && offer_values(words, typed.back()))
		return;
	for (std::string_view word : words)
		if (is_literal(word) && word.find('|') == word.npos)
			offer(word);
}

void offer_verbs(Context &context, const Object &object)
{
	for (const Verb &verb : object.verbs)
		if (!*verb.name || context.args.accept(verb.name))
			return offer_arguments(context, verb);
	if (!context.args.empty())
		return;

	for (const Verb &verb : object.verbs)
		offer(verb.name);
	offer("help");
}

} // namespace

void complete(Context &context, std::span<const Object *const> objects)
{
	for (const char *option : { "--json", "--pretty", "--version", "--help" })
		offer(option);

	context.args.accept("help");
	for (const Object *object : objects)
		if (context.args.accept(object->name))
			return offer_verbs(context, *object);
	if (!context.args.empty())
		return;

	for (const Object *object : objects)
		offer(object->name);
	offer("help");
}

} // namespace mrcctl
