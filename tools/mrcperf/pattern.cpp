// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pattern.h"

#include <endian.h>
#include <sys/random.h>

#include <cstring>

#include "base.h"

namespace mrcperf {
namespace {

// Odd, so that no word repeats, and without a zero byte, so that neighbours differ throughout.
constexpr uint64_t odd_step = 0x9e3779b97f4a7c15;

uint64_t scramble(uint64_t value)
{
	for (int round = 0; round < 3; round++)
		value = (value ^ value >> 32) * odd_step;
	return value ^ value >> 32;
}

} // namespace

uint64_t random_seed()
{
	uint64_t seed;

	if (getrandom(&seed, sizeof(seed), 0) < 0)
		fail("cannot get a random seed: {}", strerror(errno));
	return seed;
}

Pattern::Pattern(uint64_t seed, uint64_t message)
	: first_word_(scramble(seed + message)), step_(odd_step)
{
}

Pattern Pattern::after(uint64_t words) const
{
	Pattern rest = *this;

	rest.first_word_ = word_at(words);
	return rest;
}

Pattern &Pattern::operator+=(const Pattern &other)
{
	first_word_ += other.first_word_;
	step_ += other.step_;
	return *this;
}

uint64_t Pattern::word_at(size_t index) const
{
	return first_word_ + index * step_;
}

uint8_t Pattern::byte_at(size_t offset) const
{
	return word_at(offset / 8) >> offset % 8 * 8;
}

void Pattern::fill(std::span<uint8_t> data) const
{
	const size_t whole = data.size() / 8 * 8;
	const uint64_t step = step_; // which a store of bytes might alias
	uint64_t word = first_word_;

#pragma GCC unroll 8
	for (size_t at = 0; at < whole; at += 8, word += step) {
		const uint64_t bytes = htole64(word);

		std::memcpy(&data[at], &bytes, 8);
	}
	for (size_t at = whole; at < data.size(); at++)
		data[at] = byte_at(at);
}

std::optional<size_t> Pattern::first_wrong_byte(std::span<const uint8_t> data) const
{
	const size_t whole = data.size() / 8 * 8;
	uint64_t word = first_word_, difference = 0;

#pragma GCC unroll 8
	for (size_t at = 0; at < whole; at += 8, word += step_) {
		uint64_t bytes;

		std::memcpy(&bytes, &data[at], 8);
		difference |= le64toh(bytes) ^ word;
	}
	for (size_t at = difference ? 0 : whole; at < data.size(); at++)
		if (data[at] != byte_at(at))
			return at;
	// Data that came right between the two passes was still late.
	return difference ? std::optional<size_t>(0) : std::nullopt;
}

} // namespace mrcperf
