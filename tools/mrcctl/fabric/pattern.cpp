// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pattern.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "text.h"

namespace mrcctl::fabric {
namespace {

constexpr uint64_t max_operand = 1'000'000;
constexpr uint64_t max_digits = 9;

// Takes `sign` and the number after it off the end of `text`.
uint64_t take_operand(std::string_view what, std::string_view &text, char sign, uint64_t absent,
		      uint64_t max)
{
	std::vector<std::string_view> sides = split(text, sign);

	if (sides.size() != 2)
		return absent;
	text = sides[0];
	return parse_number(fmt::format("the number after \"{}\" in {}", sign, what), sides[1], 0,
			    max);
}

} // namespace

Pattern::Pattern(std::string_view what, std::string_view text, const Words &allowed)
{
	static const std::map<std::string_view, uint32_t Variables::*> variables = {
		{ "n", &Variables::n },	      { "plane", &Variables::plane },
		{ "leaf", &Variables::leaf }, { "downlink", &Variables::downlink },
		{ "peer", nullptr },
	};

	for (size_t open; (open = text.find_first_of("{}")) != text.npos;) {
		size_t close = text.find('}', open);

		if (close == text.npos || close == open)
			throw UsageError(fmt::format("{} has a brace without its partner", what));

		std::string_view field = split(text.substr(open + 1, close - open - 1), '}')[0];
		Part part = { std::string(text.substr(0, open)), nullptr, 1, 0, 0 };

		if (!same_word(field, "peer")) {
			part.digits =
				static_cast<int>(take_operand(what, field, ':', 0, max_digits));
			part.addend = take_operand(what, field, '+', 0, max_operand);
			part.factor = take_operand(what, field, '*', 1, max_operand);
		}

		auto name = std::ranges::find_if(
			allowed, [&](const std::string &known) { return same_word(known, field); });

		if (name == allowed.end())
			throw UsageError(fmt::format("{} may use {{{}}}, but not {{{}}}", what,
						     join(allowed, "}, {"), field));
		part.variable = variables.at(*name);
		parts_.push_back(part);
		text.remove_prefix(close + 1);
	}
	tail_ = text;
}

std::string Pattern::operator()(const Variables &variables) const
{
	std::string name;

	for (const Part &part : parts_) {
		name += part.text;
		if (part.variable)
			name += fmt::format("{:0{}}",
					    variables.*part.variable * part.factor + part.addend,
					    std::max(part.digits, 1));
		else
			name += variables.peer;
	}
	return name + tail_;
}

bool Pattern::uses_peer() const
{
	return std::ranges::any_of(parts_, [](const Part &part) { return !part.variable; });
}

} // namespace mrcctl::fabric
