// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads a fuzzer's bytes as a series of choices. Any bytes will do, and after the last come zeros.
#pragma once

#include <initializer_list>

#include "model/proto.h"

namespace fuzz {

using namespace sim;

class Input {
public:
	Input(const u8 *bytes, size_t size) : next_(bytes), end_(bytes + size)
	{
	}

	bool empty() const
	{
		return next_ == end_;
	}

	u8 byte()
	{
		return empty() ? 0 : *next_++;
	}

	bool flag()
	{
		return byte() & 1;
	}

	template <typename T>
	T any()
	{
		u64 value = 0;

		for (size_t i = 0; i < sizeof(T); i++)
			value |= u64{ byte() } << 8 * i;
		return static_cast<T>(value);
	}

	// Both bounds are included.
	u32 between(u32 low, u32 high)
	{
		const u32 span = high - low;
		const u64 value = span <= 0xff ? byte() : span <= 0xffff ? any<u16>() : any<u32>();

		return low + value % (span + 1ULL);
	}

	// Below 2^bits, with every order of magnitude as likely as the next.
	u64 magnitude(unsigned bits)
	{
		const unsigned width = between(0, bits);

		return (0x100ULL + byte()) << width >> 9;
	}

	template <typename T>
	T one_of(std::initializer_list<T> choices)
	{
		return choices.begin()[byte() % choices.size()];
	}

	void fill(u8 *bytes, size_t size)
	{
		while (size--)
			*bytes++ = byte();
	}

private:
	const u8 *next_, *end_;
};

} // namespace fuzz
