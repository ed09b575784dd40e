/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

namespace mrcctl {

// The command line is wrong, and nothing was asked of the kernel.
struct UsageError : std::runtime_error {
	using std::runtime_error::runtime_error;
};

// The words of a command line, taken from the left. `what` names a word in errors.
class Arguments {
public:
	explicit Arguments(std::span<char *const> words) : words_(words)
	{
	}

	bool empty() const;
	// The next word, or "" at the end.
	std::string_view peek() const;
	// Takes the next word only if it is this one.
	bool accept(std::string_view keyword);
	void expect(std::string_view keyword);
	void expect_end() const;

	const char *word(std::string_view what);
	// The word after the keyword `what`.
	const char *value(std::string_view what);
	// The name of a device or netdev.
	const char *name(std::string_view what);
	// Takes "[DEV]", which must be last. Returns nullptr for every device.
	const char *device_filter();
	// Decimal, or hexadecimal after 0x.
	uint32_t number(std::string_view what, uint32_t min, uint32_t max);
	// Such as 100ms, and at most an hour.
	std::chrono::nanoseconds time(std::string_view what);

private:
	std::span<char *const> words_;
};

} // namespace mrcctl
