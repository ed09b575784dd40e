// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "arguments.h"

#include <fmt/core.h>

#include "text.h"

namespace mrcctl {

bool Arguments::empty() const
{
	return words_.empty();
}

std::string_view Arguments::peek() const
{
	return empty() ? "" : words_.front();
}

bool Arguments::accept(std::string_view keyword)
{
	if (empty() || peek() != keyword)
		return false;
	words_ = words_.subspan(1);
	return true;
}

void Arguments::expect(std::string_view keyword)
{
	std::string_view found = word(fmt::format("\"{}\"", keyword));

	if (found != keyword)
		throw UsageError(fmt::format("expected \"{}\", not \"{}\"", keyword, found));
}

void Arguments::expect_end() const
{
	if (!empty())
		throw UsageError(fmt::format("unexpected argument \"{}\"", peek()));
}

const char *Arguments::word(std::string_view what)
{
	if (empty())
		throw UsageError(fmt::format("{} is missing", what));

	const char *first = words_.front();

	words_ = words_.subspan(1);
	return first;
}

const char *Arguments::value(std::string_view what)
{
	return word(fmt::format("the value of {}", what));
}

const char *Arguments::name(std::string_view what)
{
	if (peek().size() >= MRCNL_NAME_SIZE)
		throw UsageError(
			fmt::format("{} is longer than {} characters", what, MRCNL_NAME_SIZE - 1));
	return word(what);
}

const char *Arguments::device_filter()
{
	const char *dev = empty() ? nullptr : name("DEV");

	expect_end();
	return dev;
}

uint32_t Arguments::number(std::string_view what, uint32_t min, uint32_t max)
{
	return parse_number(what, value(what), min, max);
}

std::chrono::nanoseconds Arguments::time(std::string_view what)
{
	constexpr std::chrono::nanoseconds most = std::chrono::hours(1);

	return std::chrono::nanoseconds(parse_time(what, value(what), most.count()));
}

} // namespace mrcctl
