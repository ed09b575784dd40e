/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The contents of messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace mrcperf {

uint64_t random_seed();

// Each 8-byte word depends on the run, the message and its place in the message,
// so that stale, missing and misplaced data all show. It costs one addition.
class Pattern {
public:
	Pattern(uint64_t seed, uint64_t message);

	void fill(std::span<uint8_t> data) const;
	std::optional<size_t> first_wrong_byte(std::span<const uint8_t> data) const;
	uint8_t byte_at(size_t offset) const;
	uint64_t word_at(size_t index) const;

	// What is left without the first @words.
	Pattern after(uint64_t words) const;
	// Adds word by word.
	Pattern &operator+=(const Pattern &other);

private:
	uint64_t first_word_;
	uint64_t step_;
};

} // namespace mrcperf
