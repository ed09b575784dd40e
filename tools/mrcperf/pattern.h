/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The contents of messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace mrcperf {

// Each 8-byte word depends on the run, the message and its place in the message,
// so that stale, missing and misplaced data all show. It costs one addition.
class Pattern {
public:
	Pattern(uint64_t seed, uint64_t message);

	void fill(std::span<uint8_t> data) const;
	std::optional<size_t> first_wrong_byte(std::span<const uint8_t> data) const;
	uint8_t byte_at(size_t offset) const;

private:
	uint64_t first_word_;
};

} // namespace mrcperf
