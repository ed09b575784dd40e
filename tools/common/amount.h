/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Numbers with units, such as 64KiB, as mrcctl and mrcperf read them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace amounts {

struct Unit {
	const char *name;
	uint64_t size;
};

// Those that are printed come first, from the greatest down, and powers of 1,000 last.
inline constexpr Unit size_units[] = {
	{ "GiB", 1 << 30 },	 { "MiB", 1 << 20 },  { "KiB", 1 << 10 }, { "", 1 },
	{ "G", 1 << 30 },	 { "M", 1 << 20 },    { "K", 1 << 10 },	  { "B", 1 },
	{ "GB", 1'000'000'000 }, { "MB", 1'000'000 }, { "KB", 1'000 },
};

inline std::string_view trim(std::string_view text)
{
	text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
	return text.substr(0, text.find_last_not_of(' ') + 1);
}

inline std::optional<uint64_t> read_number(std::string_view text)
{
	bool is_hex = text.starts_with("0x") || text.starts_with("0X");
	const char *last = text.data() + text.size();
	uint64_t value = 0;
	auto [end, error] =
		std::from_chars(text.data() + (is_hex ? 2 : 0), last, value, is_hex ? 16 : 10);

	if (error != std::errc() || end != last)
		return std::nullopt;
	return value;
}

// Takes a number that may have a fraction from the front, and leaves its unit.
inline std::optional<double> take_amount(std::string_view &text)
{
	bool is_hex = text.starts_with("0x") || text.starts_with("0X");
	std::string_view digits =
		text.substr(0, is_hex ? text.find_first_not_of("0123456789abcdefABCDEF", 2) :
					text.find_first_not_of("0123456789."));
	const char *last = digits.data() + digits.size();
	double value = 0;

	text = trim(text.substr(digits.size()));
	if (is_hex)
		return read_number(digits);

	auto [end, error] = std::from_chars(digits.data(), last, value);

	if (error != std::errc() || end != last)
		return std::nullopt;
	return value;
}

// Refuses a fraction of the least unit, which rounding would turn into something else.
inline std::optional<uint64_t> read_amount(std::string_view text, std::span<const Unit> units,
					   uint64_t max)
{
	constexpr double tolerance = 1e-15;
	std::optional<double> amount = take_amount(text);

	if (amount == 0 && text.empty())
		return 0;
	for (const Unit &unit : units) {
		if (!amount || text.size() != strlen(unit.name) ||
		    strncasecmp(text.data(), unit.name, text.size()))
			continue;

		double exact = *amount * unit.size;
		double whole = std::round(exact);

		if (whole <= max && whole < 0x1p63 && std::abs(exact - whole) <= whole * tolerance)
			return whole;
	}
	return std::nullopt;
}

} // namespace amounts
